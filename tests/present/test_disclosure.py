"""Whoever is sent a page, and unpacks it, can read no row's score, label or amount from it."""

import base64
import gzip
import html
import json
import re
import zipfile
from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from answers import as_html, live, told
from reports import figures_in, read, without_drawing

import cutline
from cutline import Costs
from cutline.results.answer import context_of

#: Every fixed cost is a multiple of this, so a sum that is none has kept its amounts' digits.
FEE = 50
COSTS = Costs(fn="amount", fp=FEE)
ACTIONS = {
    "approve": {"positive": "amount", "negative": 0},
    "review": {"positive": FEE, "negative": FEE},
    "decline": {"positive": 0, "negative": 4 * FEE},
}


def payments(seed, size=2_000):
    random = np.random.default_rng(seed)
    score = random.beta(0.6, 4, size)
    return pl.DataFrame(
        {
            "fraud": random.random(size) < score,
            "score": score,
            "weak": score + random.normal(0, 0.3, size),
            "credit": 800 - 400 * score,
            "amount": random.lognormal(5.8, 1, size).round(2),
            "weight": random.choice([1, 20], size),
            "day": np.datetime64("2024-03-04") + random.integers(0, 14, size),
            "hour": np.datetime64("2024-03-04", "ms") + 3_600_000 * random.integers(0, 3, size),
            "shop": random.choice(list("abcdef"), size, p=[0.6, 0.36, 0.01, 0.01, 0.01, 0.01]),
        }
    )


ROWS = payments(0)
ON = {"labels": "fraud", "scores": "score", "data": ROWS}
TABLES = {"show": ["clinic", "lending", "budget"], "by": "shop"}
ANSWERS = {
    "evaluate": lambda: cutline.evaluate(**ON, costs=COSTS, top_k=32, min_recall=0.8, **TABLES),
    "weights": lambda: cutline.evaluate(**ON, costs=COSTS, weights="weight"),
    "low scores": lambda: cutline.decide(
        **ON | {"scores": "credit"}, costs=COSTS, lower_is_positive=True
    ),
    "decide": lambda: cutline.decide(**ON, costs=COSTS, current=0.3, min_recall=0.7, **TABLES),
    "by loss": lambda: cutline.decide(**ON, costs=COSTS, rank_by="expected-loss", **TABLES),
    "ranges": lambda: cutline.decide(**ON, costs=Costs("amount", "25..100"), exact=True),
    "segments": lambda: cutline.decide(**ON, costs=COSTS, per_segment="shop", exact=True),
    "compare": lambda: cutline.compare("fraud", ["score", "weak"], data=ROWS, costs=COSTS),
    "queue": lambda: cutline.queue(**ON, costs=COSTS, time="day", capacity=20, by="shop"),
    "live queue": lambda: live(cutline.queue(**ON, costs=COSTS, time="day", capacity=3)),
    "short queue": lambda: cutline.queue(**ON, costs=COSTS, time="hour", capacity=200),
    "triage": lambda: cutline.triage(
        **ON, actions=ACTIONS, capacity={"review": 100}, by="shop", exact=True
    ),
    "review": lambda: cutline.review(
        cutline.decide(**ON, costs=COSTS, exact=True).policy,
        data=ROWS,
        time="day",
        by="shop",
    ),
    "backtest": lambda: cutline.backtest(**ON, costs=COSTS, time="day", every="day", exact=True),
}
#: The keys of an answer's JSON that hold its parts and its sweeps, and not the answer itself.
PARTS = {"periods", "segments", "by_segment", "capacity_table", "capacity_worth", "cutoffs"}
NUMBER = re.compile(r"-?\d[\d,]*\.?\d*")


def floats(text):
    return np.frombuffer(base64.b64decode(text), "<f8")


def numbers(value, skip=()):
    """Every number in some JSON, with those in its texts and its packed arrays."""
    if isinstance(value, dict):
        return [n for key, item in value.items() if key not in skip for n in numbers(item, skip)]
    if isinstance(value, list):
        return [n for item in value for n in numbers(item, skip)]
    if isinstance(value, str) and re.fullmatch(r"(?:[\w+/]{32})+[\w+/]*=*", value):
        return floats(value).tolist()
    if isinstance(value, str):
        return [float(each.replace(",", "")) for each in NUMBER.findall(value)]
    return [] if value is None else [float(value)]


class Received:
    """A page as its recipient can take it apart."""

    def __init__(self, text):
        packed = re.search(r'id="packed-data">([^<]*)', text)[1]
        self.data = json.loads(gzip.decompress(base64.b64decode(packed)))
        self.body = re.search(r"<main.*</main>", text, re.S)[0]
        self.live, self.charts = self.data.get("live", {}), self.data["charts"]

    def columns(self, *headings):
        """The cells under some headings, in every table."""
        for table in re.findall(r"<table.*?</table>", self.body, re.S):
            header, *rows = (
                [html.unescape(cell) for cell in re.findall(r"<t[hd](?: [^>]*)?>(.*?)</t", row)]
                for row in re.findall(r"<tr.*?</tr>", table, re.S)
            )
            yield from (row[at] for row in rows for at, h in enumerate(header) if h in headings)

    def drawn(self, axis, *titles):
        """The values of every trace along an axis that has one of some titles."""
        for chart in self.charts.values():
            if chart["layout"][f"{axis}axis"].get("title", {}).get("text") in titles:
                # The height of the shading is that of the axis, and is no sum of money.
                own = (t for t in chart["data"] if (t.get("uid"), axis) != ("allowed", "y"))
                yield from (n for trace in own for n in numbers(trace[axis]))

    @property
    def money(self):
        views = self.live.get("views", [])
        if isinstance(views, dict):
            views = [view for own in views.values() for view in own.values()]
        worst = re.findall(r"worst \w+ were.*", self.body)
        return [
            *numbers(self.live.get("curve", {}).get("money")),
            *numbers((self.live.get("periods") or {}).get("layers", {}).get("cost")),
            *numbers([[view.get("cost"), view["cards"]["cost"]["value"]] for view in views]),
            *self.drawn("y", "Total cost", "Cost", "Saved"),
            *numbers(list(self.columns("cost", "frozen", "retuned", "hindsight"))),
            *numbers(re.findall(r"\((.*?)\)", " ".join(worst))),
        ]


@cache
def sent(kind):
    answer = ANSWERS[kind]()
    return answer, Received(as_html(answer))


def reported_alerts(answer):
    """The rows that each threshold of the answer itself flags, and both ends."""

    def thresholds(value):
        if isinstance(value, dict):
            yield from [value["threshold"]] if value.get("threshold") is not None else []
            own = (item for key, item in value.items() if key not in {*PARTS, "decision_curve"})
            yield from (each for item in own for each in thresholds(item))
        elif isinstance(value, list):
            yield from (each for item in value for each in thresholds(item))

    return {0, ROWS.height, *flagged(answer, thresholds(answer.to_dict()))}


def flagged(answer, thresholds):
    if context_of(answer).direction.lower_is_positive:
        return [(ROWS["credit"] <= each).sum() for each in thresholds]
    return [(ROWS["score"] >= each).sum() for each in thresholds]


def assert_steps(rows, reported):
    """Only two reported answers may lie under five rows apart."""
    rows = np.unique([*rows, *reported])
    for low, high in pairwise(rows):
        assert high - low >= 5 or {low, high} <= set(reported), (low, high)


@pytest.mark.parametrize("kind", ANSWERS)
def test_no_number_on_a_page_is_the_score_of_a_row(kind):
    answer, page = sent(kind)
    found = np.array(numbers([page.data, page.body, answer._repr_html_()]))
    found = found[np.isfinite(found)]
    for column in ("score", "weak", "credit"):
        assert not np.isin(found.round(11), ROWS[column].to_numpy().round(11)).any()


@pytest.mark.parametrize("kind", ANSWERS)
def test_all_money_but_that_of_the_reported_answers_is_rounded(kind):
    answer, page = sent(kind)
    money = np.array(page.money)
    assert len(money) > 5
    reported = numbers(answer.to_dict(), PARTS)
    if kind.endswith("queue"):
        sizes = [answer.best_capacity, answer.place_worth.between[1], 0]
        reported += answer.capacity_table.filter(pl.col("capacity").is_in(sizes))["cost"].to_list()
    weights = ROWS["weight"] if kind == "weights" else 1
    total = (ROWS["amount"] * ROWS["fraud"] * weights).sum()
    # A sum may differ from a reported one by whole fees, or be that one without its cents.
    sums = np.array([0, total, *(cost for cost in reported if cost > 1_000)])
    left = (money[:, None] - sums) % FEE
    is_reported = (np.minimum(left, FEE - left) < 1e-6) | (money[:, None] == sums.round())
    assert money[~is_reported.any(axis=1)].tolist() == []


@pytest.mark.parametrize("kind", ["evaluate", "weights", "low scores", "decide", "ranges"])
def test_all_the_thresholds_on_a_page_lie_five_rows_apart(kind):
    answer, page = sent(kind)
    thresholds = [
        *numbers([page.live["curve"][name] for name in ("thresholds", "short")]),
        *page.drawn("x", "Threshold"),
        *page.drawn("y", "Threshold"),
        *numbers(list(page.columns("cut-off"))),
    ]
    if "decision_curve" in page.charts:
        thresholds += page.charts["decision_curve"]["data"][2]["x"]
    assert len(set(thresholds)) > 100
    assert_steps(flagged(answer, thresholds), reported_alerts(answer))


@pytest.mark.parametrize("kind", ["by loss", "compare"])
def test_the_curves_of_other_rankings_step_by_five_rows(kind):
    answer, page = sent(kind)
    if kind == "compare":
        points = [[model.point] for model in answer.models.values()]
    else:
        points = [[answer.point, answer.file_optimum]]
        assert floats(page.live["curve"]["measures"]["alerts"]).tolist() == numbers(
            page.charts["gains"]["data"][1]["x"]
        )
    for line, own in zip(page.charts["gains"]["data"][1:], points, strict=False):
        assert_steps(line["x"], {0, ROWS.height, *(point.alerts for point in own)})


def test_differences_along_the_curve_give_no_amount():
    answer, page = sent("evaluate")
    curve, frauds = page.live["curve"], ROWS.filter("fraud").sort("score", descending=True)
    hits, missed = floats(curve["measures"]["tp"]).astype(int), floats(curve["money"]["fn"])
    alone = np.flatnonzero(np.diff(hits) == 1)
    amounts = frauds["amount"].to_numpy()[hits[alone]]
    errors = np.abs(-np.diff(missed)[alone] / amounts - 1)
    assert len(alone) > 20
    assert errors.min() > 0.001
    assert np.median(errors) > 0.3
    # Rounding cannot hide an amount that is far larger than the rest, so it never stands alone.
    assert amounts.max() < 7 * frauds["amount"].median() < frauds["amount"].max()
    assert answer.min_cost().cost in page.charts["cost"]["data"][1]["y"]


@pytest.mark.parametrize("kind", ["queue", "short queue"])
def test_the_capacities_of_a_queue_lie_five_rows_apart(kind):
    answer, page = sent(kind)
    alerts = dict(answer.capacity_table.select("capacity", "alerts").rows())
    sizes = [*page.live["sizes"], *page.drawn("x", "Capacity per day")]
    sizes += numbers(list(page.columns("capacity")))
    own = [0, context_of(answer).rule.size, answer.best_capacity, answer.place_worth.between[1]]
    assert len(page.live["sizes"]) > 20
    assert_steps([alerts[size] for size in sizes], {alerts[size] for size in own})
    assert page.live["periods"] is None


def test_the_bands_of_a_triage_pool_five_rows():
    negative, positive = (
        np.nan_to_num(np.array(trace["y"], dtype=float))
        for trace in sent("triage")[1].charts["bands"]["data"]
    )
    rows = negative + positive
    assert (rows.sum(), rows[rows > 0].min() >= 5) == (ROWS.height, True)


@pytest.mark.parametrize("weight", [1, 100])
def test_a_band_of_reliability_with_one_row_is_pooled(weight):
    scores = np.append(np.linspace(0.05, 0.45, 400), 0.987654321)
    weights = np.append(np.ones(400), weight)
    answer = cutline.evaluate(np.arange(401) % 4 == 0, scores, weights=weights, show="clinic")
    assert answer.figures()["reliability"].data[1].x[-1] == pytest.approx(scores[-1])
    page = Received(as_html(answer))
    assert max(page.charts["reliability"]["data"][1]["x"]) < 0.9
    assert max(numbers(list(page.columns("mean score")))) < 0.9
    assert "0.9877" not in answer._repr_html_()


def test_a_page_with_every_score_holds_the_rows_and_says_so():
    answer, _ = sent("evaluate")
    text = as_html(answer, every_score=True)
    curve = Received(text).live["curve"]
    assert floats(curve["thresholds"])[1:].tolist() == sorted(ROWS["score"], reverse=True)
    amounts = (ROWS["amount"] * ROWS["fraud"]).sort(descending=True).to_numpy()
    assert -np.sort(np.diff(floats(curve["money"]["fn"]))) == pytest.approx(amounts, abs=1e-6)
    assert "a reader can work out single rows" in text
    assert answer.figures()["cost"].data[1].x[1] == ROWS["score"].max()


def test_a_notebook_rounds_what_a_page_rounds():
    answer, _ = sent("queue")
    exact = [f"{cost:,.2f}" for cost in answer.periods["cost"] if cost % 1]
    assert all(cost in told(answer) for cost in exact)
    assert not any(cost in answer._repr_html_() for cost in exact)


@pytest.mark.parametrize("suffix", [".md", ".docx", ".xlsx"])
@pytest.mark.parametrize("kind", ANSWERS)
def test_a_document_holds_no_number_that_its_page_does_not(kind, suffix, tmp_path, monkeypatch):
    charts, (answer, page) = without_drawing(monkeypatch), sent(kind)
    path = answer.report(tmp_path / f"report{suffix}")
    held = read(path)
    cells = [cell for table in held.tables for row in table[1:] for cell in row]
    shown = np.abs(figures_in([html.unescape(page.body)]))
    assert np.isin(np.abs(figures_in(cells)).round(11), shown.round(11)).all()
    money = context_of(answer).money
    assert all(chart.spec(money) in page.charts.values() for chart in charts)

    if suffix == ".md":
        raw = path.read_text("utf-8")
    else:
        with zipfile.ZipFile(path) as file:
            raw = " ".join(file.read(n).decode() for n in file.namelist() if n.endswith(".xml"))
    found = np.array(numbers(raw))
    found = found[found < 1e9].round(11)
    for column in ("score", "weak", "credit"):
        assert not np.isin(found, ROWS[column].to_numpy().round(11)).any()
    # A short number, such as a row's height or a rate, may be some row's amount by chance.
    amounts = ROWS.filter("fraud", pl.col("amount") > 100, pl.col("amount") % 1 > 0)["amount"]
    assert not np.isin(found, amounts.to_numpy()).any()


def test_a_document_with_every_score_draws_the_rows_and_says_so(tmp_path, monkeypatch):
    charts, (answer, _) = without_drawing(monkeypatch), sent("evaluate")
    held = read(answer.report(tmp_path / "report.md", every_score=True))
    assert "a reader may work out single rows" in held.text
    assert ROWS["score"].max() in numbers([chart.spec()["data"] for chart in charts])


@pytest.mark.parametrize("suffix", [".html", ".md"])
def test_a_segment_of_one_row_is_left_out_with_the_next_smallest(suffix, tmp_path, monkeypatch):
    without_drawing(monkeypatch)
    names = ["Jeju"] + ["Busan"] * 9 + ["Seoul"] * (ROWS.height - 10)
    rows = ROWS.with_columns(city=pl.Series(names))
    answer = cutline.decide("fraud", "score", data=rows, costs=Costs(100, 5), by="city")
    text = answer.report(tmp_path / f"report{suffix}").read_text("utf-8")
    assert [name in text for name in ("Jeju", "Busan", "Seoul")] == [False, False, True]
    assert "2 small segments are left out" in text
    assert "Jeju" in told(answer)


def with_a_town_of_one():
    """The town's one row is a positive that no rule flags, so it misses any floor on recall."""
    rows = ROWS.sort("fraud", "score", descending=[True, False])
    return rows.with_columns(
        city=pl.Series(["Jeju"] + ["Busan"] * 9 + ["Seoul"] * (len(rows) - 10))
    )


BY_CITY = {
    "budget": lambda on: cutline.decide(**on, costs=COSTS, show="budget", min_recall=0.5),
    "lending": lambda on: cutline.decide(**on, costs=COSTS, show="lending"),
    "evaluate": lambda on: cutline.evaluate(**on, costs=COSTS, show=["budget", "lending"]),
    "queue": lambda on: cutline.queue(**on, time="day", capacity=3, min_recall=0.5),
    "triage": lambda on: cutline.triage(**on, actions=ACTIONS),
}


@pytest.mark.parametrize("kind", BY_CITY)
def test_no_part_of_a_page_names_a_segment_of_one_row(kind, tmp_path, monkeypatch):
    without_drawing(monkeypatch)
    answer = BY_CITY[kind](ON | {"data": with_a_town_of_one(), "by": "city"})
    text = answer.report(tmp_path / "report.md").read_text("utf-8")
    assert [name in text for name in ("Jeju", "Busan", "Seoul")] == [False, False, True]
    assert "Jeju" in told(answer)


def test_the_smallest_segments_keep_only_their_thresholds(tmp_path, monkeypatch):
    without_drawing(monkeypatch)
    answer = cutline.decide(**ON | {"data": with_a_town_of_one()}, costs=COSTS, per_segment="city")
    lines = answer.report(tmp_path / "report.md").read_text("utf-8").splitlines()
    figures = {
        name: len(re.findall(r"\| [^|]*\d", line))
        for name in ("Jeju", "Busan", "Seoul")
        for line in lines
        if line.startswith(f"| {name} |")
    }
    assert figures == {"Jeju": 1, "Busan": 1, "Seoul": 6}
