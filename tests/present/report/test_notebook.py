"""In a notebook an answer is a light summary with still figures, in the terminal's own words."""

import html

import pytest

import cutline
from cutline import Costs
from cutline.metrics.disclosure import hiding_rows
from cutline.present.pages import page
from cutline.present.plotting.stills import thumbnail
from cutline.results.answer import context_of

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
    assert content.document.heading in said
    assert content.lead[0][1:] in said
    assert len(summary) < 60_000
    assert "<script" not in summary

    notebook = show(f"<!doctype html><meta charset=utf-8>{summary}").page
    assert html.unescape(notebook.locator("h3").inner_text()) == content.document.heading
    assert notebook.locator("b").count() == 0
    assert notebook.get_by_role("img").count() >= 1


def test_the_main_still_comes_first_and_the_browser_can_show_it(show, evaluation):
    notebook = show(f"<!doctype html><meta charset=utf-8>{evaluation._repr_html_()}").page
    main, other = notebook.get_by_role("img").all()
    assert main.get_attribute("alt").startswith("Cost at each threshold: A row raises an alert")
    assert main.evaluate("image => image.naturalWidth") > main.bounding_box()["width"]
    assert other.get_attribute("src") != main.get_attribute("src")


def test_the_stills_are_of_the_pages_coarser_curve(evaluation):
    def still(*, hide):
        with hiding_rows(hide=hide):
            return thumbnail(page(evaluation).charts["cost"], context_of(evaluation).money)

    summary = evaluation._repr_html_()
    assert still(hide=True) in summary
    assert still(hide=False) not in summary
