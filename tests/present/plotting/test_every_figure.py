"""Every figure of every answer plots, with the page's own data, and fits on 4 by 3 inches."""

import base64
import functools
import gzip
import html
import json
import re
from datetime import datetime
from itertools import combinations

import numpy as np
import pytest
from answers import KINDS, answer, as_html
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.container import BarContainer, ErrorbarContainer
from matplotlib.dates import date2num
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle
from numpy.testing import assert_allclose, assert_array_equal

import cutline

RANDOM = np.random.default_rng(0)
SCORES = RANDOM.beta(0.6, 4, 3_000)
LABELS = RANDOM.random(3_000) < SCORES
DAYS = np.datetime64("2024-01-01") + RANDOM.choice([*range(60), *range(70, 130)], 3_000)
CHANCES = RANDOM.dirichlet([6, 2, 1], 600)
WON = {"costs": cutline.Costs(400_000, 50_000), "currency": "₩"}
MORE = {
    "many days, with a gap": lambda: cutline.queue(LABELS, SCORES, time=DAYS, capacity=5, **WON),
    "late labels": lambda: cutline.review(
        cutline.decide(LABELS, SCORES, **WON).policy,
        LABELS,
        SCORES,
        time=DAYS,
        label_time=np.where(LABELS, DAYS + RANDOM.integers(0, 20, 3_000), np.datetime64("NaT")),
        as_of="2024-05-10",
    ),
    "classes": lambda: cutline.triage(
        [RANDOM.choice(["well", "ill", "urgent"], p=row) for row in CHANCES],
        CHANCES,
        actions={
            "send home": {"well": 0, "ill": 5, "urgent": 50},
            "retest": {"well": 2, "ill": 2, "urgent": 10},
            "admit": {"well": 8, "ill": 4, "urgent": 0},
        },
    ),
}


@functools.cache
def made(kind):
    return MORE[kind]() if kind in MORE else answer(kind)


def charts_of_the_page(found):
    packed = re.search(r'id="packed-data">([^<]*)', as_html(found, every_score=True))[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))["charts"]


def places(values):
    if any(isinstance(value, str) for value in values):
        return date2num([datetime.fromisoformat(value) for value in values])
    return np.array(values, dtype=float)


def words(markup):
    return html.unescape(re.sub("</?b>", "", markup).replace("<br>", "\n"))


def read(texts):
    return [text.get_text().replace(r"\$", "$") for text in texts]


def of_type(artists, kind):
    return [artist for artist in artists if isinstance(artist, kind)]


def assert_whiskers(trace, along, container):
    (lines,) = of_type(container.get_children(), LineCollection)
    ends = np.array(lines.get_segments())[:, :, "xy".index(along)]
    error, value = trace[f"error_{along}"], places(trace[along])
    assert_allclose(ends.T, [value - error["arrayminus"], value + error["array"]], atol=1e-9)


def assert_waterfall(trace, bars, ax):
    *steps, total = bars
    assert_allclose([bar.get_width() for bar in steps], trace["x"][:-1], atol=1e-6)
    assert_allclose([bar.get_x() for bar in steps], [0, *np.cumsum(trace["x"][:-2])])
    assert (total.get_x(), total.get_width()) == (0, pytest.approx(sum(trace["x"])))
    assert read(ax.get_yticklabels()) == list(map(words, trace["y"]))


def assert_traces(ax, traces):
    """Each trace is the next artist of its sort, and no artist is left over."""
    whiskers = of_type(ax.containers, ErrorbarContainer)
    caps = [cap for each in whiskers for cap in each.lines[1]]
    lines = [line for line in ax.lines if line.get_transform() is ax.transData and line not in caps]
    bars, areas = of_type(ax.containers, BarContainer), of_type(ax.collections, PolyCollection)
    fills, texts, base = of_type(ax.patches, Polygon), list(ax.texts), 0
    for trace in traces:
        if trace["type"] == "waterfall":
            assert_waterfall(trace, bars.pop(0), ax)
            continue
        x, y = places(trace["x"]), places(trace["y"])
        if not len(x):
            continue
        if trace["type"] == "bar":
            own = bars.pop(0)
            assert_allclose([bar.get_x() + bar.get_width() / 2 for bar in own], x, rtol=1e-12)
            assert_allclose([bar.get_height() for bar in own], y)
            assert_allclose([bar.get_y() for bar in own], base)
            base = base + np.nan_to_num(y)
        elif "stackgroup" in trace:
            (outline,) = areas.pop(0).get_paths()
            top = base + np.nan_to_num(y)
            for at, low, high in np.broadcast(x[1:-1], (top - y)[1:-1], top[1:-1]):
                assert outline.contains_point((at, (low + high) / 2)) or not high > low
                assert not outline.contains_point((at, high + 1e-3))
                assert not outline.contains_point((at, low - 1e-3)) or np.isnan(low)
            base = top
        elif trace["mode"] == "text":
            own, texts = texts[: len(x)], texts[len(x) :]
            assert_array_equal([text.get_position() for text in own], np.c_[x, y])
            assert read(own) == list(map(words, trace["text"]))
        elif "fill" in trace:
            assert_array_equal(fills.pop(0).get_xy()[: len(x)], np.c_[x, y])
        else:
            assert_array_equal(lines.pop(0).get_xydata(), np.c_[x, y])
        for along in "xy":
            if f"error_{along}" in trace:
                assert_whiskers(trace, along, whiskers.pop(0))
    assert not [*lines, *bars, *areas, *fills, *texts, *whiskers]


def assert_layout(ax, layout):
    for axis, ends, own in (
        (ax.xaxis, ax.get_xlim(), layout["xaxis"]),
        (ax.yaxis, ax.get_ylim(), layout["yaxis"]),
    ):
        is_log = own.get("type") == "log"
        assert axis.get_scale() == ("log" if is_log else "linear")
        assert read([axis.label])[0].split() == words(own.get("title", {}).get("text", "")).split()
        if "range" in own:
            assert_allclose(np.log10(ends) if is_log else ends, own["range"])
        if "ticktext" in own:
            assert_allclose(axis.get_ticklocs(), own["tickvals"])
            assert read(axis.get_ticklabels()) == list(map(words, own["ticktext"]))
    in_bars = [bar for each in of_type(ax.containers, BarContainer) for bar in each]
    boxes = [box.get_bbox().extents for box in of_type(ax.patches, Rectangle) if box not in in_bars]
    shapes = [shape for shape in layout.get("shapes", []) if shape["type"] == "rect"]
    assert_allclose(boxes, [[s["x0"], s["y0"], s["x1"], s["y1"]] for s in shapes], atol=1e-12)


def assert_fits(ax):
    """No text leaves the figure or touches another, and the legend is off the data."""
    ax.figure.draw_without_rendering()
    parts = [ax.title, ax.xaxis.label, ax.yaxis.label, *ax.texts]
    for axis in (ax.xaxis, ax.yaxis):
        low, high = sorted(axis.get_view_interval())
        ticks = zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
        parts += [text for at, text in ticks if low <= at <= high]
    parts = [part for part in parts if part.get_text()]
    if legend := ax.get_legend():
        assert not legend.get_window_extent().overlaps(ax.bbox)
        parts.append(legend)
    boxes = {part: part.get_window_extent().padded(-1) for part in parts}
    for part, box in boxes.items():
        assert all(ax.figure.bbox.contains(*corner) for corner in box.corners()), part
    for one, other in combinations(boxes, 2):
        assert not boxes[one].overlaps(boxes[other]), (one, other)


@pytest.mark.parametrize("kind", [*KINDS, *MORE])
def test_a_plot_holds_what_the_plotly_figure_and_the_page_hold(kind):
    found = made(kind)
    page = charts_of_the_page(found)
    for name, figure in found.figures().items():
        ax = found.plot(name, ax=Figure((4, 3)).add_subplot())
        assert_traces(ax, figure.to_dict()["data"])
        assert_traces(ax, page[name]["data"])
        assert_layout(ax, page[name]["layout"])
        assert ax.get_title().split() == words(figure.layout.title.text).split()
        assert_fits(ax)


def test_those_answers_have_every_figure_that_the_manual_names(request):
    manual = (request.config.rootpath / "docs/report.md").read_text("utf-8")
    rows = manual.partition("| answer | figures |")[2].partition("\n\n")[0].splitlines()[2:]
    named = {name for row in rows for name in re.findall(r"`(\w+)`", row.split("|")[2])}
    assert {name for kind in [*KINDS, *MORE] for name in made(kind).figures()} == named
