"""Publish the policy file's JSON Schema."""

import json
from pathlib import Path

from cutline.policy.storage import schema

target = Path(__file__).parents[1] / "docs/policy.schema.json"
target.write_text(json.dumps(schema(), indent=2) + "\n")
