"""Reading and writing the policy file. It is written in the newest format, and read in any."""

import json
import os
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import quote
from cutline.core.output.atomic import replacing
from cutline.policy import edits, format1, format3, migrations
from cutline.policy.history import saved_over, up_to_date
from cutline.policy.history_entry import HistoryEntry
from cutline.policy.record import PolicyRecord
from cutline.version import __version__

FORMAT = 4
#: A longer file is read only if it names a format that has a history, which grows without limit.
MOST_BYTES = 2 << 20
_HAS_HISTORY = re.compile(rb'"format"\s*:\s*([4-9]|[1-9]\d+)\s*,')
_FAULTS_SHOWN = 5


@with_config(ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, title="cutline policy"))
@dataclass(frozen=True)
class Document(PolicyRecord):
    __doc__ = PolicyRecord.__doc__

    format: Literal[4] = field(kw_only=True)
    #: The cutline that wrote the file.
    version: str = field(kw_only=True)
    checksums: Mapping[str, str] = field(kw_only=True)


_ADAPTER = TypeAdapter(Document)
_HISTORY = TypeAdapter(tuple[HistoryEntry, ...])


def document(record: PolicyRecord) -> dict[str, Any]:
    """Return a policy as its file holds it."""
    whole = Document(**_fields(record), format=4, version=__version__, checksums={})
    written = {"format": FORMAT, "version": __version__, **_ADAPTER.dump_python(whole, mode="json")}
    return written | {"checksums": edits.checksums(written)}


def schema() -> dict[str, Any]:
    """Return the JSON Schema of the newest format."""
    return _ADAPTER.json_schema()


def write(record: PolicyRecord, path: str | os.PathLike[str]) -> None:
    """Write a policy as indented JSON, with every digit of every number.

    The file keeps the history of any policy that it held.
    """
    record = saved_over(up_to_date(record), _replaced(path).history)
    text = json.dumps(document(record), indent=2, ensure_ascii=False)
    with replacing(path) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8", newline="\n")


def replaced_policy(path: str | os.PathLike[str]) -> str | None:
    """Say which policy a save to this path would replace, and refuse to replace any other file."""
    return _replaced(path).description


class _Replaced(NamedTuple):
    description: str | None = None
    history: tuple[HistoryEntry, ...] = ()


def _replaced(path: str | os.PathLike[str]) -> _Replaced:
    target = Path(path).expanduser()
    if not (target.is_file() and target.stat().st_size):
        return _Replaced()
    try:
        held = _parsed(path, _text(path))
    except InputError:
        held = None
    if not (isinstance(held, dict) and {"format", "rule", "review_by"} <= held.keys()):
        raise InputError(
            f"{path} exists and is not a cutline policy, so it is not replaced.\n"
            "Save the policy under another name, such as policy.json."
        )
    try:
        old = read(path)
    except InputError:
        return _Replaced("a policy that this cutline cannot read", _sound_history(path, held))
    return _Replaced(f"the policy of {old.created}, whose rule was: {old.description}", old.history)


def _sound_history(path: str | os.PathLike[str], held: dict[str, Any]) -> tuple[HistoryEntry, ...]:
    """Return the history of a file that is faulty elsewhere, or refuse to lose one that is."""
    if not isinstance(held.get("history"), list):
        return ()
    if isinstance(held.get("checksums"), dict) and not edits.changed_field(held, ["history"]):
        with suppress(ValidationError):
            return _HISTORY.validate_json(json.dumps(held["history"]), strict=True)
    raise InputError(
        f"{path} holds a history that this cutline cannot read, and that would be lost, so it is "
        "not replaced.\nRestore the file, or save the policy under another name."
    )


def read(path: str | os.PathLike[str]) -> PolicyRecord:
    """Read a policy of any released format, or refuse it, naming the field at fault."""
    text = _text(path)
    stored = _parsed(path, text)
    version = stored.get("format") if isinstance(stored, dict) else None
    if type(version) is not int or version < 1:
        raise _invalid(path, f'The field "format" must be a whole number, such as {FORMAT}.')
    if version > FORMAT:
        raise InputError(
            f'The field "format" of {path} is {version}, and this cutline reads formats up to '
            f"{FORMAT}. Upgrade cutline to use it."
        )
    try:
        record = _record(version, text, stored)
    except ValidationError as error:
        faults = (_fault(each, stored) for each in error.errors()[:_FAULTS_SHOWN])
        raise _invalid(path, *faults) from error
    except InputError as error:
        raise _invalid(path, f'"rule": {error}') from error
    edited = edits.contradiction(record)
    if version == FORMAT:
        edited = edited or edits.changed_field(stored)
    else:
        edited = edited or migrations.names_another_rule(record)
    if edited:
        raise InputError(f"{path} was edited by hand. {edited}\n{edits.CURE}")
    if not record.history:
        raise _invalid(path, 'The field "history" must end in the policy\'s own entry.')
    return up_to_date(record)


def _record(version: int, text: str, stored: dict[str, Any]) -> PolicyRecord:
    if version == 1:
        return migrations.from_format1(format1.Document.model_validate_json(text))
    if version < FORMAT:
        old = format3.Document.model_validate_json(text)
        return migrations.from_format3(old, stored, _validated)
    return _validated(stored)


def _validated(stored: dict[str, Any]) -> PolicyRecord:
    return PolicyRecord(**_fields(_ADAPTER.validate_json(json.dumps(stored))))


def _fields(record: PolicyRecord) -> dict[str, Any]:
    return {each.name: getattr(record, each.name) for each in fields(PolicyRecord)}


def _parsed(path: str | os.PathLike[str], text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_no_repeats)
    except json.JSONDecodeError as error:
        before = re.findall(r'"(\w+)"\s*:', text[: error.pos])
        near = f", after the field {quote(before[-1])}" if before else ""
        raise InputError(
            f"{path} is cut off or is not valid JSON: line {error.lineno}{near} ({error.msg}).\n"
            "Mend it, or restore it from version control."
        ) from error
    except (ValueError, RecursionError) as error:
        raise _invalid(path, str(error)) from error


def _invalid(path: str | os.PathLike[str], *faults: str) -> InputError:
    """Return the error for a file that is JSON but no sound policy."""
    cure = "Mend it, or save the policy again."
    return InputError("\n".join([f"{path} is not a valid policy.", *faults, cure]))


def _text(path: str | os.PathLike[str]) -> str:
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(MOST_BYTES + 1)
            if len(content) > MOST_BYTES and not _HAS_HISTORY.search(content):
                raise InputError(
                    f"{path} is over 2 MB and does not start as a policy does. "
                    "Give the file that was saved."
                )
            content += file.read()
        return content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read the policy {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text, as a policy is. Save it as UTF-8.") from error


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if repeated := [name for name, times in Counter(n for n, _ in pairs).items() if times > 1]:
        raise ValueError(f"The field {quote(repeated[0])} is given twice.")
    return dict(pairs)


def _fault(error: Any, fields: Any) -> str:
    steps, kind = [], None
    for step in error["loc"]:
        # Pydantic also names the member of a union that it tried, which is no field of the file.
        if step in ("(number)", "(object)", kind):
            kind = None
            continue
        steps.append(str(step))
        fields = fields.get(step) if isinstance(fields, dict) else None
        kind = fields.get("kind") if isinstance(fields, dict) else None
    message = error["msg"].removeprefix("Value error, ").removesuffix(".")
    if error["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        message = "a policy has no such field"
    return f"{quote('.'.join(steps))}: {message}." if steps else f"{message}."
