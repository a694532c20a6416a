"""Format 2 of the policy file: the fields of `PolicyRecord`, as they are."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter, with_config

from cutline.policy.record import PolicyRecord


@with_config(ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, title="format 2"))
@dataclass(frozen=True)
class Format2(PolicyRecord):
    __doc__ = PolicyRecord.__doc__

    format: Literal[2] = field(kw_only=True)


ADAPTER = TypeAdapter(Format2)
#: The fields that are written only where they are set.
_OPTIONAL = ("currency", "label_delay_days", "live")


def from_format2(text: str) -> PolicyRecord:
    """Return the policy that JSON of format 2 holds."""
    return PolicyRecord(**_fields(ADAPTER.validate_json(text)))


def to_format2(record: PolicyRecord) -> dict[str, Any]:
    """Return a policy in format 2, in JSON's types."""
    unused = {name for name in _OPTIONAL if getattr(record, name) is None}
    whole = Format2(**_fields(record), format=2)
    return {"format": 2, **ADAPTER.dump_python(whole, mode="json", exclude=unused)}


def _fields(record: PolicyRecord) -> dict[str, Any]:
    return {each.name: getattr(record, each.name) for each in fields(PolicyRecord)}
