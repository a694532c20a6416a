"""Which columns a caller asks for, and how their cells are to be read."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from cutline.core.arguments import checks
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option, quote

Kind = Literal["number", "label", "text", "key", "time", "time or none"]
Mark = Literal[".", ","]
Order = Literal["dmy", "mdy"]


class Field(NamedTuple):
    """A column as the user named it, what it should hold, and which element if it holds lists."""

    name: str
    kind: Kind
    element: int | None = None


Wanted = Mapping[str, Field]


@dataclass(frozen=True)
class ReadOptions:
    """The options on reading a file: its sheet, encoding, decimal mark and date order."""

    sheet: str | None = None
    encoding: str | None = None
    decimal: Mark | None = None
    date_order: Order | None = None

    def __post_init__(self) -> None:
        checks.choice("decimal", self.decimal or ".", (".", ","))
        checks.choice("date_order", self.date_order or "dmy", ("dmy", "mdy"))
        if self.sheet is not None and not isinstance(self.sheet, str):
            raise InputError(f"Give the sheet's name as text, as in {option('sheet', 'Sheet1')}.")
        try:
            io.TextIOWrapper(io.BytesIO(), encoding=self.codec).close()
        except (LookupError, TypeError, ValueError):
            raise InputError(
                f"There is no text encoding called {quote(self.encoding)}. "
                f"Name one such as {option('encoding', 'cp1252')}."
            ) from None

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> "ReadOptions":
        """Pick the options on reading a file out of a function's arguments."""
        return cls(**{name: options.get(name) for name in cls.__annotations__})

    @property
    def codec(self) -> str:
        """The encoding of text files."""
        return "utf-8" if self.encoding is None else self.encoding
