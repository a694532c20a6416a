"""Every kind of page opens cleanly, fits a phone, and keeps users' text as text."""

import numpy as np
import pytest

import cutline
from cutline import Costs
from cutline.core.numbers import amount, percent, rough
from cutline.present.pages import as_html

COSTS = Costs(fn="amount", fp=5)
MARKUP = "<b>모델</b></script>%{x}$a$"


def queue(payments, capacity, **more):
    rows = {"data": payments, "costs": COSTS, "time": "day"} | more
    return cutline.queue("fraud", "score", capacity=capacity, **rows)


def assert_fits(report):
    assert report.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    charts = report.page.locator("figure:visible")
    assert charts.count() == charts.filter(has=report.page.locator(".main-svg")).count() > 0


def test_the_capacity_control_gives_what_a_queue_of_that_capacity_gives(show, payments):
    report = show(queue(payments, {"mon-fri": 30, "sat": 20, "sun": 0}, threshold=0.2), width=390)
    assert_fits(report)
    for size in (12, 45):
        report.set("Capacity", size)
        other = queue(payments, {"mon-fri": size, "sat": size - 10, "sun": 0}, threshold=0.2)
        assert f"That costs {amount(other.total.cost)}." in report.hero
        assert percent(other.total.recall) in report.card("recall")
        for chart, uid, column in [
            ("periods", "caught", "tp"),
            ("periods", "overflow", "missed_for_capacity"),
            ("workload", "alarms", "fp"),
            ("workload", "capacity", "capacity"),
        ]:
            assert report.trace(chart, uid)["y"] == pytest.approx(other.periods[column].to_list())
    assert f"{amount(other.unused_capacity)} unused" in report.card("precision")
    report.page.wait_for_url("**/*#capacity=45")


def test_a_queue_without_costs_has_a_page(show, payments):
    report = show(queue(payments, 10, costs=None), "#capacity=11")
    assert "Needs both costs" in report.card("cost")
    assert f"catch {amount(queue(payments, 11).total.tp)} of" in report.hero


def test_a_comparison_names_the_better_model_in_its_own_letters(show, payments):
    scores = {"old": "weak", MARKUP: "score"}
    report = show(cutline.compare("fraud", scores, data=payments, costs=COSTS), width=390)
    assert_fits(report)
    assert report.headline == f'"{MARKUP}" costs the least'
    legend = report.page.locator("#chart-roc .legendtext").all_text_contents()
    assert legend == ["Random", "old", MARKUP]


def test_models_that_rank_alike_have_no_winner(payments):
    scores = {"a": payments["score"], "b": payments["score"] * 2}
    page = as_html(cutline.compare(payments["fraud"], scores))
    assert "<h1>No model clearly catches the most</h1>" in page
    assert "A clear lead" not in page


@pytest.mark.parametrize("labels", [[0, 0, 0], [1, 1, 1]])
def test_one_class_and_one_score_still_make_a_page(show, labels):
    report = show(cutline.evaluate(labels, [0.5] * 3, costs=Costs(fn=3, fp=1)), width=390)
    assert_fits(report)
    assert report.headline == ("Flag scores of 0.5 or more" if labels[0] else "Flag nothing")
    report.enter(min_recall=0.5)
    assert "NaN" not in report.text("main")


def test_the_theme_can_be_switched_and_paper_is_light(show, evaluation):
    page = show(evaluation).page
    ink = "getComputedStyle(document.querySelector('#chart-roc .xtick text')).fill"
    light = page.evaluate(ink)
    page.get_by_role("button", name="Light or dark").click()
    assert page.evaluate(ink) != light
    page.emulate_media(media="print")
    assert page.evaluate(ink) == light


def test_it_works_inside_a_notebook(show, evaluation):
    notebook = show(f"<!doctype html><meta charset=utf-8><h1>Notes</h1>{evaluation._repr_html_()}")
    frame = notebook.page.frame_locator("iframe")
    frame.locator("html[data-drawn]").wait_for(state="attached")
    frame.get_by_label("Minimum precision").fill("0.5")
    assert frame.locator("#headline").inner_text() == "Flag scores of 0.2659 or more"
    assert notebook.page.locator("h1").all_inner_texts() == ["Notes"]


def test_a_page_of_many_segments_stays_small():
    random = np.random.default_rng(0)
    labels, scores = random.random((2, 1_000))
    page = as_html(cutline.evaluate(labels < 0.3, scores, thresholds=0.5, by=np.arange(1_000) // 2))
    assert "Only the first 400 of 500 rows are shown." in page


def test_the_same_answer_gives_the_same_file_and_a_bad_path_is_refused(evaluation, tmp_path):
    first, second = (evaluation.report(tmp_path / name).read_bytes() for name in ("a", "b"))
    assert first == second
    with pytest.raises(cutline.InputError, match="Cannot write"):
        evaluation.report(tmp_path / "missing" / "page.html")


def test_a_review_opens_on_its_verdict_and_on_the_broken_floor(show, payments):
    decision = cutline.decide("fraud", "score", data=payments, costs=COSTS, min_recall=0.7)
    drifted = payments.with_columns(score=payments["score"] / 3)
    review = cutline.review(decision.policy, data=drifted, time="day")
    report = show(review, width=390)
    assert_fits(report)
    assert report.headline == "Revise the policy"
    assert "Not met: at least 70% caught" in report.card("recall")
    assert f"Promised {percent(decision.expected_recall.value)}" in report.card("recall")
    assert amount(review.delivered.cost) in report.card("cost")
    steps = report.page.locator("#chart-change .ytick text").all_text_contents()
    assert len(steps) == 6
    assert f"Delivered{rough(review.delivered.cost)}" in steps


def test_reviews_of_a_queue_and_of_a_policy_without_costs_have_pages(payments):
    free = cutline.decide("fraud", "score", data=payments, maximize="recall", max_alerts=200)
    for policy in (free.policy, queue(payments, 20).policy):
        assert "<h1>Keep the policy</h1>" in as_html(cutline.review(policy, data=payments))


def test_a_page_stays_small_where_every_score_is_on_the_convex_hull():
    chance = np.random.default_rng(0).random(80_000)
    labels, weights = np.repeat([1, 0], len(chance)), np.concatenate([chance, 1 - chance])
    evaluation = cutline.evaluate(labels, np.tile(chance, 2), weights=weights, costs=Costs(5, 1))
    assert len(as_html(evaluation).encode()) < 6_000_000


@pytest.mark.parametrize("rank_by", ["score", "expected-loss"])
def test_a_triage_page_shows_each_class_under_each_action(show, payments, rank_by):
    actions = {
        "approve": {"positive": "amount", "negative": 0},
        MARKUP: {"positive": 4, "negative": 3},
        "decline": {"positive": 0, "negative": 20},
    }
    options = {"actions": actions, "capacity": {MARKUP: 200}, "rank_by": rank_by}
    answer = cutline.triage("fraud", "score", data=payments, **options)
    report = show(answer, width=390)
    assert_fits(report)
    assert MARKUP in report.headline
    assert MARKUP in report.page.locator("#chart-actions .ytick").all_text_contents()
    counts = [amount(n) for own in answer.actions.values() for n in own.counts.values()]
    assert report.page.locator("#chart-actions .textpoint").all_text_contents() == counts


def test_a_page_of_segments_says_when_one_threshold_does_as_well(show, payments):
    segment = np.where(payments["weight"] < 1, MARKUP, "rest")
    answer = cutline.decide("fraud", "score", data=payments, costs=COSTS, per_segment=segment)
    report = show(answer, width=390)
    assert_fits(report)
    assert "does as well" in report.hero
    assert MARKUP in report.page.locator(".ytick").all_text_contents()
