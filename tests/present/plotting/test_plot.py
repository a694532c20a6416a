"""`plot` draws into the user's own axes and style, and users' text stays text."""

import io
import logging
import re
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from answers import answer
from matplotlib import font_manager, pyplot
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.image import imread

import cutline
from cutline import Costs, InputError
from cutline.core.messages.numbers import PLAIN
from cutline.present.documents import document_of
from cutline.present.plotting import text
from cutline.present.plotting.draw import draw
from cutline.present.plotting.stills import png

RANDOM = np.random.default_rng(0)
SCORES = RANDOM.beta(0.6, 4, 400)
WEAK = SCORES + RANDOM.random(400) / 2
LABELS = RANDOM.random(400) < SCORES
COSTS = Costs(fn=4_000, fp=500)
DECISION = cutline.decide(LABELS, SCORES, costs=COSTS, currency="$")


def axes():
    return Figure().add_subplot()


def shown(ax):
    """Each text as it is rendered. A formula would come apart into its characters."""
    file = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(file, format="svg")
    texts = ElementTree.fromstring(file.getvalue()).findall(".//{*}text")
    return [(each.text or "").lstrip("\u200b") for each in texts]


def legend(ax):
    return [each.get_text() for each in ax.get_legend().get_texts()]


@pytest.mark.parametrize(
    ("kind", "title"),
    [
        ("decide, ranges", "Cost at each threshold"),
        ("evaluate", "Precision and recall at each threshold"),
        ("compare", "Is the difference real?"),
    ],
)
def test_with_no_name_the_main_figure_is_drawn(kind, title):
    ax = axes()
    assert answer(kind).plot(ax=ax) is ax
    assert ax.get_title() == title


def test_with_no_axes_each_plot_is_a_new_pyplot_figure():
    first, second = DECISION.plot(), DECISION.plot("roc")
    assert pyplot.get_fignums()[-2:] == [first.figure.number, second.figure.number]
    pyplot.close(first.figure)
    pyplot.close(second.figure)


def test_a_wrong_name_is_told_the_right_ones_and_opens_no_figure():
    before = pyplot.get_fignums()
    with pytest.raises(InputError, match='no figure "pr"') as error:
        DECISION.plot("pr")
    assert re.findall(r'"(\w+)"', str(error.value))[1:] == list(DECISION.figures())
    with pytest.raises(InputError, match='no figure "cost"'):
        cutline.evaluate(LABELS, SCORES).plot("cost")
    with pytest.raises(InputError, match="no figure to plot"):
        answer("review, wait").plot()
    assert pyplot.get_fignums() == before


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"type": "heatmap"}, "heatmap"),
        ({"opacity": 0.5}, "opacity"),
        ({"fill": "tozeroy"}, "tozeroy"),
        ({"line": {"color": "#000000", "smoothing": 1}}, "smoothing"),
    ],
)
def test_what_cannot_be_drawn_is_refused(change, named):
    chart = document_of(DECISION).charts()["roc"]
    with pytest.raises(NotImplementedError, match=named):
        draw(replace(chart, traces=[chart.traces[0] | change]), PLAIN, axes())
    with pytest.raises(NotImplementedError, match="annotations"):
        draw(replace(chart, layout=chart.layout | {"annotations": []}), PLAIN, axes())


@pytest.mark.parametrize(
    "style", [{}, {"text.parse_math": False}, {"axes.formatter.use_mathtext": True}]
)
def test_names_and_currencies_are_never_formulas_or_tags(style):
    names = ["$a$ & $b^$", "<b>x</b><br>&amp; 5%", r"_first \$"]
    models = dict(zip(names, [SCORES, WEAK, -SCORES + 3 * WEAK], strict=True))
    comparison = cutline.compare(LABELS, models, costs=COSTS, currency="$$")
    with mpl.rc_context(style):
        cost, differences = (shown(comparison.plot(n, axes())) for n in ("cost", "differences"))
    assert set(names) < set(cost)
    assert sum(bool(re.fullmatch(r"\$\$\d+,000", each)) for each in cost) > 2
    assert {*names[1:], f'Extra cost over "{names[0]}"'} < set(differences)


def test_ticks_have_their_units():
    assert {"0%", "100%"} < set(shown(DECISION.plot("roc", axes())))
    days = np.datetime64("2026-03-02") + np.arange(400) % 10
    queue = cutline.queue(LABELS, SCORES, costs=COSTS, currency="EUR", time=days, capacity=5)
    texts = {"02 Mar", "11 Mar", "2026", "0 EUR", "10,000 EUR"}
    assert texts < set(shown(queue.plot("period_cost", axes())))


def korean():
    return cutline.compare(LABELS, {"새 모델": SCORES, "기존": WEAK}, costs=COSTS, currency="₩")


@pytest.mark.skipif("NanumGothic" not in font_manager.get_font_names(), reason="It needs Nanum.")
def test_hangul_and_won_find_a_font_behind_the_users_own(caplog):
    """A missing glyph is a warning, which fails a test."""
    with mpl.rc_context({"font.family": "STIXGeneral"}), caplog.at_level(logging.WARNING):
        ax = korean().plot("cost", axes())
        ax.figure.savefig(io.BytesIO())
    assert legend(ax) == ["새 모델", "기존"]
    assert ax.get_legend().get_texts()[0].get_fontfamily()[0] == "STIXGeneral"
    assert not caplog.records


def test_with_no_font_for_hangul_each_character_is_warned_of_once(monkeypatch, caplog, recwarn):
    monkeypatch.setattr(text, "get_font_names", lambda: ["DejaVu Sans"])
    comparison = korean()
    recwarn.clear()
    comparison.plot("cost", axes()).figure.savefig(io.BytesIO())
    assert len(recwarn) == len("새모델기존")
    assert not caplog.records


def test_the_users_style_holds_and_nothing_global_changes():
    own = {"axes.titlesize": 17, "font.family": "serif", "lines.linewidth": 4, "axes.grid": True}
    with mpl.style.context(["dark_background", own]):
        before = dict(mpl.rcParams.copy())
        curve, boxes = (DECISION.plot(name, axes()) for name in ("cost", "confusion"))
        assert dict(mpl.rcParams.copy()) == before
    assert (curve.title.get_fontsize(), curve.title.get_fontfamily()[0]) == (17, "serif")
    assert (curve.lines[0].get_linewidth(), to_hex(curve.get_facecolor())) == (4, "#000000")
    assert curve.get_xgridlines()[0].get_visible()
    texts = [curve.title, *curve.get_legend().get_texts(), *boxes.texts]
    assert {to_hex(each.get_color()) for each in texts} == {"#ffffff"}


def test_the_user_can_retitle_with_a_formula():
    ax = DECISION.plot(ax=axes())
    ax.set_xlabel(r"$\tau$")
    assert r"$\tau$" not in shown(ax)


def test_other_axes_are_untouched_and_no_text_reaches_them():
    (ax, beside), (under, _) = Figure((8, 6)).subplots(2, 2)
    beside.plot([1, 2], label="mine")
    before = [(each.get_position().bounds, each.get_xlim()) for each in (beside, under)]
    DECISION.plot("cost", ax)
    assert [(each.get_position().bounds, each.get_xlim()) for each in (beside, under)] == before
    assert beside.get_legend() is None
    assert not ax.get_tightbbox().count_overlaps([beside.get_tightbbox(), under.get_tightbbox()])


def test_answers_on_one_axes_are_told_apart_and_all_in_view():
    ax = DECISION.plot("roc", axes())
    for scores in (WEAK, WEAK + SCORES):
        cutline.decide(LABELS, scores, costs=COSTS).plot("roc", ax)
    curves = [line for line in ax.lines if line.get_label().startswith("Model")]
    assert [line.get_label() for line in curves] == ["Model", "Model (2)", "Model (3)"]
    assert len({line.get_color() for line in curves}) == 3
    assert legend(ax).count("Random") == 1
    assert {"Model", "Model (3)", "Decision", "Decision (2)"} < set(legend(ax))

    ax = DECISION.plot("cost", axes())
    cheap = cutline.decide(LABELS, SCORES, costs=Costs(40, 5))
    low, high = cheap.plot("cost", ax).get_ylim()
    assert low < cheap.point.cost < DECISION.point.cost < high


def test_a_still_is_white_and_the_same_in_any_style():
    chart = document_of(DECISION).charts()["cost"]
    picture = png(chart, PLAIN)
    with mpl.style.context(["dark_background", {"font.size": 30, "savefig.bbox": "tight"}]):
        assert png(chart, PLAIN) == picture
        assert mpl.rcParams["font.size"] == 30
    pixels = imread(io.BytesIO(picture))
    assert pixels.shape[1] == 6.5 * 200
    assert (pixels[0] == 1).all()


def test_matplotlib_is_imported_only_for_a_picture_and_pyplot_only_for_a_new_figure(tmp_path):
    code = """import sys, cutline
answer = cutline.evaluate([1, 0, 1, 0], [0.9, 0.6, 0.4, 0.1], costs=cutline.Costs(5, 1))
str(answer), answer.details(), answer.report("page.html")
assert "matplotlib" not in sys.modules
answer._repr_html_()
assert "matplotlib" in sys.modules and "matplotlib.pyplot" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_no_text_overlaps_after_a_tight_layout():
    grid = Figure((10, 7)).subplots(2, 2).ravel()
    for ax, name in zip(grid, ["cost", "roc", "gains", "precision_recall"], strict=True):
        DECISION.plot(name, ax)
    grid[0].figure.tight_layout()
    boxes = [ax.get_tightbbox() for ax in grid]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 4


def test_axes_in_the_wrong_place_or_number_are_refused_with_the_cure():
    grid = Figure().subplots(1, 2)
    with pytest.raises(cutline.InputError, match="ax="):
        DECISION.plot(grid[0])
    with pytest.raises(cutline.InputError, match="one Matplotlib Axes"):
        DECISION.plot(ax=grid)


def test_a_comparison_with_costs_plots_the_cost():
    found = cutline.compare(LABELS, {"new": SCORES, "old": WEAK}, costs=COSTS)
    assert found.plot(ax=axes()).get_title() == found.plot("cost", axes()).get_title()
