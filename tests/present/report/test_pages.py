"""Every kind of page opens cleanly, fits a phone, and keeps users' text as text."""

import re
from typing import get_args

import numpy as np
import polars as pl
import pytest
from answers import as_html, live

import cutline
from cutline import Costs
from cutline.core.messages.numbers import amount, rough
from cutline.present.pages import page
from cutline.present.report import render, widths
from cutline.present.wording.names import count
from cutline.results.fields import Field

COSTS = Costs(fn="amount", fp=5)
MARKUP = "<b>모델</b></script>%{x}$a$"


def compare(payments, scores):
    return cutline.compare("fraud", scores, data=payments, costs=COSTS)


def test_a_comparison_names_the_better_model_in_its_own_letters_and_the_money(show, payments):
    comparison = compare(payments, {"old": "weak", MARKUP: "score"})
    report = show(comparison, width=390)
    report.assert_fits()
    assert f"{report.headline}." == comparison.verdict
    assert report.headline.startswith(f'"{MARKUP}" ')
    assert f"should save {rough(comparison.differences[0].cost.value)} (" in report.hero
    legend = report.page.locator("#chart-roc .legendtext").all_text_contents()
    assert legend == ["Random", MARKUP, "old"]


def test_too_few_positives_give_one_verdict(payments):
    rows = pl.concat([payments.filter("fraud").head(8), payments.filter(~pl.col("fraud"))])
    comparison = compare(rows.with_columns(noise=pl.col("card")), {"a": "score", "b": "noise"})
    content = page(comparison)
    assert content.document.heading == 'This data cannot tell "b" and "a" apart in cost'
    assert [card.verdict for card in content.cards] == ["", "", "No clear lead"]


@pytest.mark.parametrize(
    "stem", ["fraud_probability_model_2026_q3_" * 2, "사기 확률 예측 모델 " * 6]
)
def test_long_names_stay_distinct_and_leave_room_for_the_chart_and_on_paper(show, payments, stem):
    ends = {"champion": "score", "challenger": "score", "legacy": "weak", "baseline": "card"}
    report = show(
        compare(payments, {stem + end: column for end, column in ends.items()}), width=390
    )
    report.assert_fits()
    assert re.search('challenger" and ".*champion" lead in cost', report.headline)
    assert re.search('legacy" and ".*baseline" are clearly behind', report.hero)
    legend = report.page.locator("#chart-roc .legendtext").all_text_contents()[1:]
    ranked = ["challenger", "champion", "legacy", "baseline"]
    assert all(text.endswith(end) for text, end in zip(legend, ranked, strict=True)), legend
    for chart, height in (("roc", 200), ("differences", 100)):
        plot = report.page.locator(f"#chart-{chart} .nsewdrag").bounding_box()
        assert plot["width"] > 220
        assert plot["height"] > height
    report.page.set_viewport_size({"width": 688, "height": 800})
    report.page.emulate_media(media="print")
    for table in report.page.locator("table").all():
        box = table.bounding_box()
        assert box["x"] + box["width"] <= 688


def test_close_shares_are_written_with_enough_digits(payments):
    blurred = payments["score"] + np.where(payments["fraud"] & (payments["card"] == 3), -1, 0)
    comparison = cutline.compare(
        payments["fraud"], {"a": payments["score"], "b": blurred}, top_k=900
    )
    card = page(comparison).cards[0]
    assert card.value not in card.detail


def test_weights_are_given_as_the_reason_for_fractions(payments):
    content = page(cutline.decide("fraud", "score", data=payments, costs=COSTS, weights="weight"))
    assert "Counts have fractions because each row counts as its weight." in content.lead
    assert not re.search(r"\.\d0\b", content.lead[0] + content.cards[0].detail)


def test_the_fields_tables_and_the_saving_against_today_have_their_place(show, payments):
    segment = np.where(payments["weight"] < 1, MARKUP, "rest")
    options = {"current": 0.5, "currency": "<i>", "by": segment, "show": get_args(Field)}
    decision = cutline.decide("fraud", "score", data=payments, costs=COSTS, **options)
    report = show(decision, width=390, every_score=True)
    report.assert_fits()
    assert f"this saves <i>{rough(decision.saving.value)} (" in report.hero
    assert f"new rows: <i>{rough(decision.forecast_cost.low)} to" in report.card("cost")
    for title in ("What changes from 0.5?", "How accurate", "each cut-off", "the money go", MARKUP):
        assert title in report.text(".featured")
    assert report.page.locator("main :is(i, b)").count() == 0
    figures = decision.figures()
    assert list(figures)[:4] == ["saving", "decision_curve", "reliability", "cutoffs"]
    assert figures["saving"].data[0].x == (decision.saving.value,)
    risk, flagged = figures["decision_curve"].data[2].x[22], payments.filter(pl.col("score") >= 0.2)
    benefit = (flagged["fraud"].sum() - (~flagged["fraud"]).sum() / 4) / payments.height
    assert (risk, figures["decision_curve"].data[2].y[22]) == pytest.approx((0.2, benefit))

    report.enter(fp=9)
    other = cutline.evaluate("fraud", "score", data=payments, costs=Costs("amount", 9))
    saved = amount(other.at(0.5).cost - other.min_cost().cost)
    assert f"it saves <i>{saved} against today’s threshold of 0.5" in report.hero
    assert "Original settings" in report.text("#figure-saving")


@pytest.mark.parametrize("labels", [[0, 0, 0], [1, 1, 1]])
def test_one_class_and_one_score_still_make_a_page(show, labels):
    report = show(cutline.evaluate(labels, [0.5] * 3, costs=Costs(fn=3, fp=1)), width=390)
    report.assert_fits()
    assert report.headline == ("Flag scores of 0.5 or more" if labels[0] else "Flag nothing")
    assert report.page.locator("input, #command").count() == 0
    assert "NaN" not in report.text("main")


def test_the_theme_can_be_switched_and_paper_is_light(show, evaluation):
    page = show(evaluation).page
    ink = "getComputedStyle(document.querySelector('#chart-roc .xtick text')).fill"
    light = page.evaluate(ink)
    page.get_by_role("button", name="Light or dark").click()
    assert page.evaluate(ink) != light
    page.emulate_media(media="print")
    assert page.evaluate(ink) == light


def test_a_table_of_very_many_rows_says_where_it_ends(monkeypatch):
    monkeypatch.setattr(widths, "MOST_TABLE_ROWS", 400)
    monkeypatch.setitem(render.templates().globals, "most_rows", 400)
    labels, scores = np.random.default_rng(0).random((2, 2_500))
    page = as_html(cutline.evaluate(labels < 0.3, scores, thresholds=0.5, by=np.arange(2_500) // 5))
    assert "Only the first 400 of 500 rows are shown." in page


def test_the_same_answer_gives_the_same_file_and_a_bad_path_is_refused(evaluation, tmp_path):
    first, second = (
        evaluation.report(tmp_path / name).read_bytes() for name in ("a.html", "b.HTM")
    )
    assert first == second
    with pytest.raises(cutline.InputError, match="Cannot write"):
        evaluation.report(tmp_path / "missing" / "page.html")


def test_a_page_stays_small_where_every_score_is_on_the_convex_hull():
    chance = np.random.default_rng(0).random(80_000)
    labels, weights = np.repeat([1, 0], len(chance)), np.concatenate([chance, 1 - chance])
    evaluation = cutline.evaluate(labels, np.tile(chance, 2), weights=weights, costs=Costs(5, 1))
    for every_score in (False, True):
        assert len(as_html(evaluation, every_score=every_score).encode()) < 6_000_000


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
    report.assert_fits()
    assert MARKUP in report.headline
    assert f"{MARKUP[:13]}…" in report.page.locator("#chart-actions .ytick").all_text_contents()
    counts = [count(n) for own in answer.actions.values() for n in own.counts.values()]
    assert report.page.locator("#chart-actions .textpoint").all_text_contents() == counts


def test_a_page_of_segments_says_when_one_threshold_does_as_well(show, payments):
    segment = np.where(payments["weight"] < 1, MARKUP, "rest")
    answer = cutline.decide("fraud", "score", data=payments, costs=COSTS, per_segment=segment)
    report = show(answer, width=390)
    report.assert_fits()
    assert "does as well" in report.hero
    assert MARKUP in report.page.locator(".ytick").all_text_contents()


def test_the_bands_are_drawn_where_apply_gives_their_actions(payments):
    actions = {
        "approve": {"positive": 100, "negative": 0},
        "text": {"positive": 60, "negative": 1},
        "review": {"positive": 10, "negative": 5},
        "decline": {"positive": 0, "negative": 30},
    }
    terms = {"capacity": {"review": 6, "text": 12}, "max_rate": {"decline": 0.01}, "time": "day"}
    triage = cutline.triage("fraud", "score", data=payments, actions=actions, **terms)
    for answer in (triage, live(triage)):
        policy = answer.policy if answer is triage else answer.policy.live()
        given, scores = np.asarray(policy.apply(data=payments)), payments["score"].to_numpy()
        boxes = {box.name.split()[0]: box for box in answer.figures()["bands"].layout.shapes}
        for action in set(given):
            own = scores[given == action]
            assert boxes[action].x0 <= own.min() <= own.max() <= boxes[action].x1
