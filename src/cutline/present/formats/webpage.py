"""A page as one HTML file."""

from pathlib import Path

from cutline.core.messages.numbers import Money
from cutline.present.report.page import Page
from cutline.present.report.render import render


def files(page: Page, money: Money, path: Path) -> dict[Path, bytes]:
    """Return the page, with its charts and controls inside it."""
    return {path: render(page, money).encode(errors="replace")}
