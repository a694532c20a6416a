"""A queue's page: its capacities, its periods and its segments."""

import numpy as np
import polars as pl
import pytest

import cutline
from cutline import Costs
from cutline.core.messages.numbers import amount, percent, rough

MARKUP = "<b>모델</b></script>%{x}$a$"


def queue(payments, capacity, **more):
    rows = {"data": payments, "costs": Costs(fn="amount", fp=5), "time": "day"} | more
    return cutline.queue("fraud", "score", capacity=capacity, **rows)


def test_the_capacity_control_gives_what_a_queue_of_that_capacity_gives(show, payments):
    report = show(
        queue(payments, {"mon-fri": 30, "sat": 20, "sun": 0}, threshold=0.2),
        width=390,
        every_score=True,
    )
    report.assert_fits()
    for size in (12, 45):
        report.set("Capacity", size)
        other = queue(payments, {"mon-fri": size, "sat": size - 10, "sun": 0}, threshold=0.2)
        assert report.headline.startswith(f"Check up to {size} (Mon-Fri), {size - 10} (Sat) and 0")
        assert f"at a cost of {amount(other.total.cost)}." in report.hero
        assert percent(other.total.recall) in report.card("recall")
        for chart, uid, column in [
            ("periods", "caught", "tp"),
            ("periods", "overflow", "missed_for_capacity"),
            ("period_cost", "cost", "cost"),
            ("workload", "alarms", "fp"),
            ("workload", "capacity", "capacity"),
        ]:
            assert report.trace(chart, uid)["y"] == pytest.approx(other.periods[column].to_list())
    assert f"{amount(other.unused_capacity)} unused" in report.card("precision")
    assert report.address() == "#capacity=45"
    for text in ("0", "2.5", ""):
        report.set("Capacity", text)
        assert ("Enter a whole number" in report.hero, report.command) == (True, "")


def test_a_queue_without_costs_has_a_page(show, payments):
    report = show(queue(payments, 10, costs=None), "#capacity=11")
    assert "Needs both costs" in report.card("cost")
    assert f"catch {queue(payments, 11).total.tp:g} of" in report.hero


def test_every_capacity_of_a_queue_that_skips_the_caught_is_a_run_of_its_own(payments):
    options = {"entity": "card", "skip_caught": True}
    table = queue(payments, 10, **options).capacity_table
    assert table["capacity"].to_list() == [5, 10, 15, 20]
    for size, cost, saving in table.select("capacity", "cost", "next_saving").rows():
        own, larger = (queue(payments, size + more, **options).total.cost for more in (0, 1))
        assert (cost, saving) == pytest.approx((own, own - larger))


def test_the_first_screen_names_the_worst_days_the_span_and_the_segments_that_miss(show, payments):
    late = (payments["score"] < 0.3).to_numpy()
    answer = queue(payments, 40, by=np.where(late, MARKUP, "rest"), min_recall=0.5)
    report = show(answer, every_score=True)
    day, cost = answer.periods.sort("cost").select("period", "cost").row(-1)
    assert f"the worst days were {day} ({amount(cost)})" in report.hero
    saving = (queue(payments, 40).total.cost - queue(payments, 50).total.cost) / 10
    assert f"{rough(abs(saving))}{' to the cost' * (saving < 0)} over 14 days" in report.hero
    assert f'Not met in "{MARKUP}": at least 50% caught' in report.card("recall")


def test_four_hundred_days_can_all_be_read_and_days_without_rows_are_gaps(show, payments):
    days = np.datetime64("2024-01-01") + np.arange(payments.height) % 400
    days = np.where(days >= np.datetime64("2024-06-01"), days + 90, days)
    answer = queue(payments.with_columns(day=pl.Series(days)), 2)
    report = show(answer, width=390, every_score=True)
    report.assert_fits()
    names = report.page.locator(".long tbody th").all_text_contents()
    assert names == [str(day) for day in answer.periods["period"]]
    assert "periods are in" not in report.text(".details")
    for size in (2, 3):
        report.set("Capacity", size)
        drawn = report.page.evaluate("""() => {
          const { x, y } = document.getElementById("chart-workload").calcdata[1][0].trace;
          return x.filter((_, i) => !Number.isFinite(y[i]));
        }""")
        assert drawn == ["2024-06-01", "2024-08-29"]
    ticks = report.page.locator("#chart-periods g.xtick").all_text_contents()
    assert (ticks[0], ticks[-1]) == ("01 Jan2024", f"{answer.periods['period'][-1]:%d %b%Y}")
