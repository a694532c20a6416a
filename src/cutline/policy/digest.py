"""A hash of plain data that layout, the order of keys and the last digits do not change."""

import hashlib
import json
from typing import Any


def digest(value: Any, digits: int) -> str:
    """Return the SHA-256 of a value's JSON, with every number rounded to so many digits."""

    def rounded(number: str) -> float:
        return float(f"{float(number):.{digits}g}") + 0.0

    # Some tools write 5.0 as 5, and the order of a sum changes its last digits.
    plain = json.loads(json.dumps(value), parse_int=rounded, parse_float=rounded)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()
