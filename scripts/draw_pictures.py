"""Draw the manual's pictures in docs/images, from the rows that the manual's own examples make."""

import re
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from matplotlib.figure import Figure

import cutline

DOCS = Path(__file__).resolve().parents[1] / "docs"


def write_example_files(page: str) -> None:
    """Run the page's first Python example, which writes its files in the current folder."""
    examples = re.findall(r"^```python\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.M | re.S)
    exec(examples[0], {})


def draw(answer, file: str, name: str | None = None) -> None:
    """Save the answer's figure of that name, or its main one, in docs/images."""
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    answer.plot(name, ax=figure.subplots())
    figure.savefig(DOCS / "images" / file, dpi=100)


with TemporaryDirectory() as folder, chdir(folder):
    write_example_files("tutorial.md")
    march = {"labels": "fraud", "scores": "score", "data": pl.read_csv("march.csv")}
    costs = cutline.Costs(fn="amount", fp=5)
    draw(cutline.evaluate(**march, costs=costs), "cost-curve.png")

    capacity = [30, 30, 30, 30, 30, 10, 10]
    queue = cutline.queue(**march, costs=costs, time="day", capacity=capacity)
    draw(queue, "queue.png", "capacity_recall")

    actions = {
        "approve": {"positive": "amount + 20", "negative": 0},
        "review": {"positive": "amount*0.1 + 5", "negative": 3},
        "decline": {"positive": 0, "negative": "amount*0.03 + 40"},
    }
    triage = cutline.triage(
        **march, actions=actions, rank_by="expected-loss", capacity={"review": 40}, time="day"
    )
    draw(triage, "actions.png")

    write_example_files("review.md")
    review = cutline.review(
        cutline.Policy.load("shop.json"),
        data="log.csv",
        outcomes=["chargebacks.csv", "verdicts.csv"],
        since="2026-05-01",
        by="country",
    )
    draw(review, "review.png", "change")
