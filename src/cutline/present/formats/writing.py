"""Writing a report in the format that its name asks for, whole or not at all."""

import os
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import quote
from cutline.core.output.atomic import replacing, together
from cutline.core.rows.origin import Origin
from cutline.metrics.disclosure import hiding_rows
from cutline.present.controls.command import saving_like
from cutline.present.document import Document
from cutline.present.documents import document_of
from cutline.present.report.page import Page
from cutline.present.wording.recommendation import how_to_save
from cutline.present.wording.record import record_sections
from cutline.results.answer import Answer, context_of
from cutline.results.policy import Policy, record_of

#: The module of each format, which is imported only when it is used. Its `files` takes a page, how
#: to write money and the report's path, and gives the bytes of each file.
_MODULES = {
    ".html": "webpage",
    ".htm": "webpage",
    ".md": "markdown",
    ".docx": "word",
    ".xlsx": "workbook",
}


def check_suffix(path: str | os.PathLike[str]) -> None:
    """Refuse a name that promises a format which cutline does not write."""
    given = Path(path)
    if given.suffix.lower() not in _MODULES:
        name = f"{given.stem or 'report'}.html"
        raise InputError(
            f"Cannot write {path}: a report's name must end in .html for a page, .docx for Word, "
            f".xlsx for Excel or .md for Markdown. Use a name such as {quote(name)}. "
            "For a PDF, print the page or the Word file."
        )


def write(
    answer: Answer[Any],
    path: str | os.PathLike[str],
    *,
    every_score: bool,
    saved: Policy | None = None,
) -> None:
    """Write an answer's report. It records the policy that was `saved`, if one was."""
    check_suffix(path)
    target, context = Path(path), context_of(answer)
    _refuse_inputs(target, context.origin)
    layout = import_module(f"{__package__}.{_MODULES[target.suffix.lower()]}")
    with hiding_rows(hide=not every_score):
        document = _once_saved(answer, saved) if saved else document_of(answer)
        files = layout.files(Page.of(document, context.origin), context.money, target)
    with together():
        for name, content in files.items():
            with replacing(name) as scratch:
                scratch.write_bytes(content)


def _once_saved(answer: Answer[Any], saved: Policy) -> Document:
    """Return an answer's document with the policy that was saved, and no advice to save one."""
    document = document_of(answer)
    advice = (document.how_to_save, how_to_save(on_page=True))
    remarks = [remark for remark in document.page_remarks if remark not in advice]
    controls = document.controls
    return replace(
        document,
        page_remarks=remarks,
        record=partial(record_sections, answer, saved),
        controls=(lambda: saving_like(record_of(saved), controls())) if controls else None,
    )


def _refuse_inputs(path: Path, origin: Origin) -> None:
    target = path.expanduser()
    named = (origin.file, origin.options.get("actions"), *origin.options.get("outcomes", ()))
    inputs = [Path(name).expanduser() for name in named if name]
    if target.is_file() and any(map(target.samefile, filter(Path.is_file, inputs))):
        raise InputError(f"{path} is an input too. Give the report a name of its own.")
