"""Where an axis has ticks, and what they say."""

from collections.abc import Sequence
from datetime import datetime

from matplotlib.axis import Axis
from matplotlib.ticker import AutoLocator, Formatter, FuncFormatter, NullFormatter, NullLocator

from cutline.present.chart import Spec
from cutline.present.plotting.text import from_markup, typeset
from cutline.present.plotting.traces import numbers

_PERCENTAGES = {"": False, ".0%": True, ".2~%": True}
_MOST_DECIMALS = 12
_MOST_TICKS = 12


class Figures(Formatter):
    """Writes ticks in full, with separators, their unit, and as many decimals as they need.

    >>> Figures(before="€").format_ticks([-2500, 0, 2500])
    ['-€2,500', '€0', '€2,500']
    >>> Figures(after="%", scale=100).format_ticks([0, 0.025, 0.05])
    ['0.0%', '2.5%', '5.0%']
    """

    def __init__(self, before: str = "", after: str = "", scale: float = 1) -> None:
        self._before, self._after, self._scale = before, after, scale

    def __call__(self, x: float, pos: int | None = None) -> str:
        """Write one value on its own."""
        return self.format_ticks([float(f"{x:.6g}")])[0]

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        """Write the ticks of an axis alike."""
        scaled = [float(value) * self._scale for value in values]
        noise = 1e-12 * max(map(abs, scaled), default=0)
        for decimals in range(_MOST_DECIMALS + 1):
            if all(abs(round(value, decimals) - value) <= noise for value in scaled):
                return [self._labelled(value, f"z,.{decimals}f") for value in scaled]
        return [self._labelled(value, "z.6g") for value in scaled]

    def _labelled(self, value: float, form: str) -> str:
        figure = format(value, form)
        sign = "-" if figure.startswith("-") else ""
        return f"{sign}{self._before}{figure.removeprefix('-')}{self._after}"


def set_ticks(axis: Axis, spec: Spec) -> None:
    """Give an axis the ticks that a chart names, or else round numbers."""
    if "tickvals" in spec:
        names = spec["ticktext"] if "ticktext" in spec else _dates(spec)
        axis.set_ticks(numbers(spec["tickvals"], spec), list(map(from_markup, names)))
        axis.set_minor_locator(NullLocator())
        return
    before, after = (from_markup(spec.get(key, "")) for key in ("tickprefix", "ticksuffix"))
    is_share = _PERCENTAGES[spec.get("tickformat", "")]
    figures = Figures(after="%", scale=100) if is_share else Figures(before, after)
    if spec.get("type") == "log":
        axis.set_major_formatter(FuncFormatter(figures))  # Each tick has its own decimals.
        axis.set_minor_formatter(NullFormatter())
    else:
        axis.set_major_locator(AutoLocator())
        axis.set_major_formatter(figures)


def typeset_ticks(axis: Axis) -> None:
    """Typeset the ticks of an axis, with those that it would make if it were zoomed or resized."""
    ticks = axis.get_major_ticks(max(len(axis.get_majorticklocs()), _MOST_TICKS))
    typeset(label for tick in ticks for label in (tick.label1, tick.label2))


def _dates(spec: Spec) -> list[str]:
    return [datetime.fromisoformat(time).strftime(spec["tickformat"]) for time in spec["tickvals"]]
