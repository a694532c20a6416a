"""In a notebook an answer is a light summary with still figures, in the terminal's own words."""

import html

import pytest

import cutline
from cutline import Costs
from cutline.present.pages import page

MARKUP = "<b>모델</b></script>$a$"
COSTS = Costs(fn="amount", fp=5)
ACTIONS = {
    "approve": {"positive": "amount", "negative": 0},
    MARKUP: {"positive": 4, "negative": 3},
    "decline": {"positive": 0, "negative": 20},
}
ANSWERS = {
    "evaluate": lambda **rows: cutline.evaluate(**rows, costs=COSTS),
    "decide": lambda **rows: cutline.decide(**rows, costs=COSTS, min_recall=0.8),
    "segments": lambda **rows: cutline.decide(**rows, costs=COSTS, per_segment="country"),
    "queue": lambda **rows: cutline.queue(**rows, costs=COSTS, time="day", capacity=20),
    "triage": lambda **rows: cutline.triage(**rows, actions=ACTIONS, capacity={MARKUP: 99}),
    "backtest": lambda **rows: cutline.backtest(**rows, costs=COSTS, time="day", every="day"),
    "compare": lambda data, **_: cutline.compare(
        "fraud", {MARKUP: "score", "b": "weak"}, data=data, costs=COSTS
    ),
    "review": lambda **rows: cutline.review(
        cutline.decide(**rows, costs=COSTS).policy, data=rows["data"], time="day"
    ),
}


@pytest.mark.parametrize("kind", ANSWERS)
def test_each_answer_is_light_and_says_what_the_terminal_says(show, payments, kind):
    answer = ANSWERS[kind](labels="fraud", scores="score", data=payments)
    summary, content = answer._repr_html_(), page(answer)
    said = " ".join(str(answer).split())
    assert content.headline in said
    assert content.lead[0][1:] in said
    assert len(summary) < 60_000
    assert "<script" not in summary

    notebook = show(f"<!doctype html><meta charset=utf-8>{summary}").page
    assert html.unescape(notebook.locator("h3").inner_text()) == content.headline
    assert notebook.locator("b").count() == 0
    assert notebook.get_by_role("img").count() >= 1


def test_a_sketch_puts_the_answer_where_its_axes_say(show, evaluation):
    notebook = show(f"<!doctype html><meta charset=utf-8>{evaluation._repr_html_()}").page
    chart = notebook.get_by_role("img", name="Cost at each threshold")
    dot = chart.locator("circle").last.bounding_box()

    def centre(box, axis, size):
        return box[axis] + box[size] / 2

    def read(axis, size, low, high):
        ends = [
            centre(chart.get_by_text(t, exact=True).bounding_box(), axis, size) for t in (low, high)
        ]
        low, high = (float(text.replace(",", "")) for text in (low, high))
        return low + (centre(dot, axis, size) - ends[0]) / (ends[1] - ends[0]) * (high - low)

    assert read("x", "width", "0", "0.8") == pytest.approx(0.07389, abs=0.005)
    assert read("y", "height", "4,000", "8,000") == pytest.approx(3405, abs=40)
