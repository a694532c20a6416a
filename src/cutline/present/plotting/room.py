"""Room for an Axes' title, labels and legend, within its own part of the figure."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.gridspec import SubplotSpec
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
from matplotlib.transforms import Bbox

from cutline.core.numeric.arrays import Floats

#: The space that is kept clear round the edge, in inches.
_MARGIN = 0.04
#: The axes keep at least this share of their part's width and height.
_LEAST = 0.2


def make_room(ax: Axes) -> None:
    """Run the figure's layout engine. If it has none, shrink this subplot until its text fits."""
    figure, cell = ax.figure.figure, ax.get_subplotspec()
    engine = figure.get_layout_engine()
    if isinstance(engine, ConstrainedLayoutEngine | TightLayoutEngine):
        engine.execute(figure)
    elif cell is not None:
        whole = ax.get_tightbbox(for_layout_only=True) or ax.bbox
        within = _WithinPart(cell, (ax.bbox.get_points() - whole.get_points()) / figure.dpi)
        ax.set_axes_locator(within)  # type: ignore[arg-type]
        ax.apply_aspect(within(ax))


def _part(ax: Axes, cell: SubplotSpec) -> Bbox:
    """Return a subplot's pixels: up to the figure's edge, or half way to the next subplot."""
    bottoms, tops, lefts, rights = cell.get_gridspec().get_grid_positions(ax.figure)  # type: ignore[arg-type]
    across = [0, *(rights[:-1] + lefts[1:]) / 2, 1]
    down = [1, *(bottoms[:-1] + tops[1:]) / 2, 0]
    rows, columns = cell.rowspan, cell.colspan
    corners = across[columns.start], down[rows.stop], across[columns.stop], down[rows.start]
    return Bbox.from_extents(*corners).transformed(ax.figure.transSubfigure)


@dataclass(frozen=True, eq=False)
class _WithinPart:
    """An axes locator that keeps a subplot's text in its part, wherever the grid is moved to."""

    cell: SubplotSpec
    #: How far the text reaches past the lower left and the upper right corner, in inches.
    reach: Floats

    def __call__(self, ax: Axes, renderer: object = None) -> Bbox:
        to_pixels, dpi = ax.figure.transSubfigure, ax.figure.dpi
        own = ax.get_position(original=True).transformed(to_pixels)
        part = _part(ax, self.cell.get_topmost_subplotspec()).padded(-_MARGIN * dpi)
        low, high = part.get_points() + self.reach * dpi
        fitted = Bbox([np.maximum(own.p0, low), np.minimum(own.p1, high)])
        has_room = fitted.width >= _LEAST * part.width and fitted.height >= _LEAST * part.height
        return (fitted if has_room else own).transformed(to_pixels.inverted())

    def get_subplotspec(self) -> SubplotSpec:
        """Return the subplot's cell, without which `tight_layout` passes over the axes."""
        return self.cell
