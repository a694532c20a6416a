"""Publish the policy file's JSON Schema."""

import json
from pathlib import Path

from cutline.decisions.policy.document import Document

target = Path(__file__).parents[1] / "docs/policy.schema.json"
target.write_text(json.dumps(Document.model_json_schema(), indent=2) + "\n")
