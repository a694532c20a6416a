"""What every answer can do. This is the one seam from results to `present`."""

import os
from abc import abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from cutline.core.messages.findings import Note
from cutline.core.messages.numbers import PLAIN, Money
from cutline.core.output.result import Result, flattened
from cutline.results.context import Context

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes
    from plotly.graph_objects import Figure

C = TypeVar("C", bound=Context, covariant=True)


class Printed(Result):
    """A result that can say itself in words."""

    def __str__(self) -> str:
        from cutline.present.text import as_text

        return as_text(self)

    def __repr__(self) -> str:
        return str(self)


class _Text(str):
    """Text that a notebook or a prompt shows as lines, with no quotes or escapes."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


class Answer(Printed, Generic[C]):
    """A command's whole result. It prints in at most 20 lines, and has details and a page."""

    @property
    @abstractmethod
    def _context(self) -> C:
        """What presenting the answer needs besides its public attributes."""

    def _repr_html_(self) -> str:
        from cutline.present.pages import inline

        return inline(self)

    def details(self) -> str:
        """Return, as text, all that printing the answer leaves out."""
        from cutline.present.text import details

        return _Text(details(self))

    @abstractmethod
    def to_frame(self) -> "pl.DataFrame":
        """Return the answer's main table as a Polars frame."""

    def metrics(self) -> dict[str, float]:
        """Return the answer's finite figures by name, as `mlflow.log_metrics` takes them."""
        return flattened(self.to_dict())

    def figures(self) -> dict[str, "Figure"]:
        """Return the answer's Plotly figures, by name. They draw every score, as no page does."""
        from cutline.present.pages import figures

        return figures(self)

    def plot(self, name: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw one of the answer's figures with Matplotlib, and return the Axes.

        The plot follows your Matplotlib style. It draws every score, as no page does.

        Args:
            name: A key of `figures()`, such as "roc". Without it the main figure is drawn, which
                for a decision or an evaluation with costs is the cost at each threshold.
            ax: The Axes to draw on. Without it, pyplot makes a new figure.

        Examples:
            >>> import cutline
            >>> from matplotlib.figure import Figure
            >>> answer = cutline.evaluate([1, 0, 1, 0], [0.9, 0.6, 0.4, 0.1])
            >>> answer.plot("roc", ax=Figure().add_subplot()).get_title()
            'ROC curve'
        """
        from cutline.present.pages import plot

        return plot(self, name, ax)

    def report(self, path: str | os.PathLike[str], *, every_score: bool = False) -> Path:
        """Write the answer as a page or a document, and return its path.

        Args:
            path: The file to write. Its suffix chooses the format: .html for one page that needs
                no network, .docx for Word, .xlsx for Excel, or .md for Markdown, whose pictures
                are written beside it.
            every_score: Put the full curve in the page, from which a reader can work out each
                row's score, label and amount. Without it the page is fit to be sent on: its curves
                step by at least 5 rows, and money that varies by row is rounded.
        """
        from cutline.present.formats.writing import write

        write(self, path, every_score=every_score)
        return Path(path)


def context_of(answer: Answer[C]) -> C:
    """Return what a presenter may know of an answer besides its public attributes.

    This is a function, so that an answer offers its users only what the manual names.
    """
    return answer._context  # noqa: SLF001


def worded(notes: Iterable[Note], money: Money = PLAIN) -> tuple[str, ...]:
    """Return reasons, alarms or notes as the sentences that a result holds."""
    from cutline.present.wording.findings import sentence

    return tuple(sentence(note, money) for note in notes)
