"""What a caller asks of a file."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from cutline.core.errors import InputError, option, quote

Kind = Literal["number", "label", "text", "time", "time or none"]
Mark = Literal[".", ","]
Order = Literal["dmy", "mdy"]

#: For each role, the column's name as the user typed it, and what it should hold.
Wanted = Mapping[str, tuple[str, Kind]]


@dataclass(frozen=True)
class ReadOptions:
    """The user's answers to what a file cannot say for itself."""

    sheet: str | None = None
    encoding: str | None = None
    decimal: Mark | None = None
    date_order: Order | None = None

    def __post_init__(self) -> None:
        _check_choice("decimal", self.decimal, ".", ",")
        _check_choice("date_order", self.date_order, "dmy", "mdy")
        if self.sheet is not None and not isinstance(self.sheet, str):
            raise InputError(f"Give the sheet's name as text, as in {option('sheet', 'Sheet1')}.")
        try:
            io.TextIOWrapper(io.BytesIO(), encoding=self.codec).close()
        except (LookupError, TypeError, ValueError):
            raise InputError(
                f"There is no text encoding called {quote(self.encoding)}. "
                f"Name one such as {option('encoding', 'cp1252')}."
            ) from None

    @property
    def codec(self) -> str:
        """The encoding of text files."""
        return "utf-8" if self.encoding is None else self.encoding


def _check_choice(name: str, value: object, first: str, second: str) -> None:
    if value not in (None, first, second):
        raise InputError(
            f"{option(name)} cannot be {quote(value)}. "
            f"Use {option(name, first)} or {option(name, second)}."
        )
