"""A review's page says its verdict, the real reason for it, and which rule is which."""

import numpy as np
import polars as pl
from answers import as_html, told

import cutline
from cutline import Costs
from cutline.core.messages.numbers import amount, percent, rough
from cutline.present.pages import page
from cutline.results.answer import context_of

COSTS = Costs(fn="amount", fp=5)


def decide(rows, costs=COSTS, **more):
    return cutline.decide("fraud", "score", data=rows, costs=costs, **more)


def test_it_opens_on_its_verdict_and_on_the_broken_floor(show, payments):
    decision = decide(payments, min_recall=0.7)
    drifted = payments.with_columns(score=payments["score"] / 3)
    review = cutline.review(decision.policy, data=drifted, time="day")
    report = show(review, width=390)
    report.assert_fits()
    assert report.headline == "Revise the policy"
    assert "Not met: at least 70% caught" in report.card("recall")
    assert f"Promised {percent(decision.expected_recall.value)}" in report.card("recall")
    assert amount(review.delivered.cost) in report.card("cost")
    steps = report.page.locator("#chart-change .ytick text").all_text_contents()
    assert len(steps) == 5
    assert f"Delivered{rough(review.delivered.cost)}" in steps


def test_the_old_rule_and_the_new_are_named_on_the_first_screen(show, payments):
    old = decide(payments, Costs(10, 5))
    review = cutline.review(old.policy, data=payments, costs=Costs(80, 5))
    report = show(review)
    for key, threshold in (("old", old.threshold), ("new", review.fresh.threshold)):
        rule = report.page.locator(f"#rule-{key}")
        assert rule.inner_text().startswith(
            f"THE {key.upper()} RULE\n\nFlag scores of {threshold} "
        )
        assert f"The {key} rule: Flag scores of {threshold} or more." in told(review)
        assert rule.bounding_box()["y"] < 400


def test_a_policy_that_is_kept_gives_the_real_reason(payments):
    unchanged = cutline.review(decide(payments).policy, data=payments)
    assert "Nothing clearly changed." in told(unchanged)
    assert "moved the cost" not in as_html(unchanged)
    old = decide(payments, Costs(40, 5))
    review = cutline.review(old.policy, data=payments, costs=Costs(62, 5))
    saving, least = review.saving.value, context_of(review).material_saving
    assert (review.verdict, 0 < saving < least) == ("keep", True)
    content = page(review)
    assert f"save about {rough(saving)}, under the {rough(least)} that" in content.lead[0]
    assert f"save about {rough(saving)}" in content.cards[-1].verdict


def test_a_cut_in_capacity_is_a_cost_and_not_a_saving(payments):
    old = cutline.queue("fraud", "score", data=payments, time="day", capacity=60, costs=COSTS)
    review = cutline.review(old.policy, data=payments, capacity=10)
    card, loss = page(review).cards[-1], rough(-review.saving.value)
    assert (card.verdict, card.status) == (f"Deciding anew would cost about {loss} more", "none")
    assert f"a fresh rule would cost about {loss} more" in " ".join(str(review).split())


def test_a_queue_and_a_policy_without_costs_have_pages(payments):
    free = decide(payments, None, maximize="recall", max_alerts=200)
    queue = cutline.queue("fraud", "score", data=payments, time="day", capacity=20, costs=COSTS)
    for policy in (free.policy, queue.policy):
        assert page(cutline.review(policy, data=payments)).document.headline == "Keep the policy"
        assert "Keep the policy</h1>" in as_html(cutline.review(policy, data=payments))


def test_four_hundred_days_are_a_trend_with_a_label_that_can_be_read(show, payments):
    days = np.datetime64("2024-01-01") + np.arange(payments.height) % 400
    rows = payments.with_columns(day=pl.Series(days))
    review = cutline.review(decide(rows).policy, data=rows, time="day")
    report = show(review)
    assert str(review.periods.sort("cost")["period"][-1]) in report.hero
    assert report.page.locator(".long tbody tr").count() == 400
    trend = next(t for t in review.figures()["periods"].data if t.mode == "lines")
    middle = review.periods[92:108]
    assert np.isclose(trend.y[100], middle["tp"].sum() / middle["alerts"].sum())

    report.page.emulate_media(color_scheme="dark")
    report.page.locator("#chart-periods .points path").nth(50).hover(force=True)
    label = report.page.locator("#chart-periods .hovertext")
    assert "Precision" in label.text_content()
    assert label.locator(".name").count() == 0
