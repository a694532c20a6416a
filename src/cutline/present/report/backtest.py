"""A backtest's page."""

from cutline.core.errors import counted
from cutline.core.numbers import percent
from cutline.present.figures.backtest import charts
from cutline.present.report.page import Card, Page, source
from cutline.present.wording import labels
from cutline.present.wording.backtest import finding, headline, rules, sections
from cutline.results.backtest import Backtest


def page(backtest: Backtest) -> Page:
    """Open on whether retuning pays, and on the three totals."""
    every = backtest.plan.every
    ways = {
        "frozen": ("Frozen", "The first rule, kept throughout"),
        "retuned": ("Retuned", f"Fitted again before each {every}"),
        "hindsight": ("With hindsight", f"Each {every}’s own best: out of reach"),
    }
    return Page(
        "Backtest",
        source(backtest.context.origin),
        headline(backtest),
        [finding(backtest), *rules(backtest), *labels.sentences(backtest.labels)],
        [_card(backtest, way, *words) for way, words in ways.items()],
        charts(backtest),
        sections(backtest),
        backtest.notes,
    )


def _card(backtest: Backtest, way: str, title: str, meaning: str) -> Card:
    point, measure = getattr(backtest, way), backtest.saving_in
    better = {"retune": "retuned", "freeze": "frozen"}.get(backtest.verdict)
    return Card(
        way,
        title,
        "total cost" if measure == "cost" else measure,
        (backtest.context.money.rough if measure == "cost" else percent)(getattr(point, measure)),
        f"{counted(round(point.alerts), 'alert')} catch {percent(point.recall)} of real cases",
        verdict=meaning,
        status="met" if way == better else "none",
    )
