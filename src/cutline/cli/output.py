"""Results to standard output; notes and errors to standard error."""

import json
import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from cutline.cli.flags import OutputFlags, SaveFlags
from cutline.present.document import Document
from cutline.present.documents import document_of
from cutline.present.formats.writing import write
from cutline.present.screen import Screen
from cutline.present.terminal import layout, wrapped
from cutline.results.answer import Answer, Printed


def show_answer(
    answer: Answer[Any],
    output: OutputFlags,
    written: Iterable[str | Path | None] = (),
    saving: SaveFlags | None = None,
) -> None:
    """Write the report if one was asked for, then print the answer and its notes."""
    paths = [path for path in written if path]
    if output.report:
        saved = saving.written() if saving else None
        write(answer, output.report, every_score=output.every_score, saved=saved)
    if output.json:
        print_json(answer.to_dict())
    else:
        document = document_of(answer)
        print_document(replace(document, how_to_save="") if paths else document, output.details)
    _tell_notes(answer, [*paths, output.report])


def print_document(document: Document, details: bool) -> None:
    """Print an answer's first screen, and then its `details` if those were asked for."""
    screen, styled = Screen.of(document), sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    print(screen.text(notes=False, pointer=not details, styled=styled), flush=True)
    if details:
        print(f"\n{layout(screen.rest(notes=False), styled=styled)}", flush=True)


def print_result(result: Printed, written: Iterable[str | Path | None] = (), *, json: bool) -> None:
    """Print a result that is no answer, then its notes and the files that were written."""
    if json:
        print_json(result.to_dict())
    else:
        print(result, flush=True)
    _tell_notes(result, written)


def _tell_notes(result: Printed, written: Iterable[str | Path | None]) -> None:
    notes = [f"Note: {note}" for note in getattr(result, "notes", ())]
    tell([*notes, *(f"Wrote {path}" for path in written if path)])


def print_json(value: dict[str, Any]) -> None:
    """Print one strict JSON object."""
    print(json.dumps(value, indent=2, allow_nan=False), flush=True)


def tell(messages: Iterable[str]) -> None:
    """Print messages for the user, apart from the result."""
    for message in messages:
        print(*wrapped(message), sep="\n", file=sys.stderr)
