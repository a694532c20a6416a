"""The pages of a review with late labels, and of a backtest."""

import polars as pl
from simulated import COSTS, LATE, decide, export, month_end, payments

import cutline
from cutline.core.messages.numbers import rough

MARKUP = "<b>모델</b></script>%{x}$a$"
PAST = payments(0, months=6)


def assert_sound(report):
    assert report.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert report.page.locator("b", has_text="모델").count() == 0


def test_alarms_come_first_and_keep_a_segment_as_text(show):
    rows = payments(1, first=6, rows=10_000, attack="BR")
    rows = export(rows.with_columns(pl.col("country").replace("BR", MARKUP)), month_end(6, 30))
    policy = decide(export(PAST, month_end(5)), **LATE).policy
    review = cutline.review(policy, data=rows, by="country", time="time", per="week")
    report = show(review, width=390)
    assert_sound(report)
    assert MARKUP in report.text("body").split("Keep the policy")[0]
    assert f"Promised {rough(review.promised['cost'].value)}" in report.card("cost")


def test_a_page_whose_labels_say_nothing_yet_shows_no_outcome(show):
    rows = export(payments(1, first=6), day := month_end(6, -24))
    report = show(cutline.review(decide(PAST).policy, data=rows, as_of=day, **LATE), width=390)
    assert_sound(report)
    assert report.headline.startswith("Wait")
    assert report.page.locator("figure").count() == 0
    assert all("Not judged yet" in report.card(key) for key in ("precision", "recall", "cost"))


def test_a_backtest_shows_its_totals_and_periods(show):
    rows = export(PAST, month_end(5)).rename({"score": MARKUP})
    backtest = cutline.backtest("fraud", MARKUP, data=rows, costs=COSTS, **LATE)
    report = show(backtest, width=390)
    assert_sound(report)
    assert MARKUP in report.page.locator("body").text_content()
    for way in ("frozen", "retuned", "hindsight"):
        assert rough(getattr(backtest, way).cost) in report.card(way)
    drawn = report.page.evaluate("document.getElementById('chart-periods').data.at(-1).y")
    shares = report.page.evaluate("document.getElementById('chart-labels').data[0].y")
    assert shares == backtest.periods["complete"].to_list()
    assert drawn == [50 * round(cost / 50) for cost in backtest.periods["cost"][:-1]]
