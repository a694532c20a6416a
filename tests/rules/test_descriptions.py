"""A policy's description, carried out by hand, does what the policy does."""

import math
import re

import numpy as np
import polars as pl
import pytest
from scipy.optimize import linear_sum_assignment

import cutline
from cutline import Costs
from cutline.present.wording.grid import grid_section
from cutline.results.answer import context_of

NUMBER, NAME = r"(-?[\d.]+)", r'"(\w+)"'
SIDES = {
    "or more": np.greater_equal,
    "or less": np.less_equal,
    "under": np.less,
    "over": np.greater,
}
ACTIONS = {
    "approve": {"positive": "amount + 20", "negative": 0},
    "review": {"positive": "amount*0.1 + 5", "negative": 3},
    "decline": {"positive": 0, "negative": "amount*0.03 + 40"},
}


def payments(seed, digits=3):
    """Calibrated scores, with a whole-number credit score that falls as they rise."""
    rng, size = np.random.default_rng(seed), 6_000
    score = rng.beta(0.4, 2.5, size).round(digits)
    return pl.DataFrame(
        {
            "fraud": rng.random(size) < score,
            "score": score,
            "credit": (850 - 500 * score).round(),
            "amount": rng.lognormal(3.5, 1, size).round(2),
            "day": np.sort(np.datetime64("2024-03-04") + rng.integers(0, 14, size)),
            "country": rng.choice(["KR", "BR"], size),
        }
    )


def worked_out(formula, rows):
    names = {"p": rows["score"].to_numpy(), "amount": rows["amount"].to_numpy()}
    return eval(formula, {"__builtins__": {}}, names) + np.zeros(len(rows))


def places(text, rows):
    """Give each group of rows that competes, with its places."""
    weekly = re.search(r"(\d+) \(Mon-Fri\) and (\d+) \(Sat-Sun\)", text)
    size = int(re.search(r"(?:at most|up to) ([\d,]+)", text)[1].replace(",", ""))
    if " a day" not in text:
        return [(np.ones(len(rows), bool), size)]
    return [
        ((rows["day"] == day).to_numpy(), int(weekly[1 + (day.weekday() > 4)]) if weekly else size)
        for day in rows["day"].unique()
    ]


def first(text, rows, order, among):
    """Return the rows that get places. Of equal rows, the earlier comes first."""
    taken = np.zeros(len(rows), bool)
    for own, size in places(text, rows):
        wanted = np.flatnonzero(own & among)
        taken[wanted[np.argsort(order[wanted], kind="stable")[:size]]] = True
    return taken


def flags(text, rows, scores):
    if formula := re.search(r"its expected saving is (.+)", text):
        values = worked_out(formula[1], rows)
    else:
        values = scores
    if found := re.match(rf"Flag [\w ]+ of {NUMBER} (or \w+)", text):
        return SIDES[found[2]](values, float(found[1]))
    if found := re.match(r"Flag [\w ]+ at or (over|under) a threshold for each", text):
        own = {name: float(at) for at, name in re.findall(rf"{NUMBER} in {NAME}", text)}
        other = float(re.search(rf"{NUMBER} in any other", text)[1])
        cuts = np.array([own.get(name, other) for name in rows["country"]])
        return values >= cuts if found[1] == "over" else values <= cuts
    among = np.ones(len(rows), bool)
    if least := re.search(rf"down to {NUMBER}[,.] ", text):
        among &= values >= float(least[1])
    if least := re.search(rf"of those scoring {NUMBER} (or \w+)", text):
        among &= SIDES[least[2]](scores, float(least[1]))
    return first(text, rows, values if "by lowest" in text else -values, among)


def turn(sentence, rows, scores, left):
    ends, among = [], left.copy()
    for at, side in re.findall(rf"scores of {NUMBER} (or \w+)", sentence):
        among, ends = among & SIDES[side](scores, float(at)), [*ends, float(at)]
    for side, at in re.findall(rf"(under|over) {NUMBER},", sentence):
        among, ends = among & SIDES[side](scores, float(at)), [*ends, float(at)]
    if start := re.search(rf"starting at {NUMBER} and going the same share", sentence):
        start = float(start[1])
        order = (scores - start) / (np.where(scores < start, min(ends), max(ends)) - start)
    else:
        order = -scores if "the highest score first" in sentence else scores
    return first(sentence, rows, order, among)


def bands(text, rows, scores):
    given, aside = np.full(len(rows), "", object), np.zeros(len(rows), bool)
    for sentence in text.split(". "):
        left = (given == "") & ~aside
        if sentence.startswith("Put back"):
            aside[:] = False
        elif "et aside for" in sentence:
            aside |= turn(sentence, rows, scores, left)
        elif "at most" in sentence:
            given[turn(sentence, rows, scores, left)] = re.search(NAME, sentence)[1]
        else:
            steps = re.findall(rf"{NAME} to (?:other )?scores of {NUMBER} (or \w+)", sentence)
            for action, at, side in steps:
                given[(given == "") & SIDES[side](scores, float(at))] = action
            given[given == ""] = re.search(rf"{NAME} to (the rest|every row)", sentence)[1]
    return given


def least_cost(text, rows):
    table = re.search(r"With p for a row's score, (.+?)(?:\. To keep|$)", text)[1]
    parts = (re.match(rf"{NAME} costs (.+)", part) for part in re.split(", | and ", table))
    costs = {part[1]: worked_out(part[2], rows) for part in parts}
    for extra, action in re.findall(rf"(\S+) to the cost of {NAME}", text):
        costs[action] = costs[action] + worked_out(extra, rows)
    quotas = dict(re.findall(rf"{NAME} to (at most [^\":]+)", text))
    free = [action for action in costs if action not in quotas]
    least = np.array([costs[action] for action in free])
    given = np.array(free, object)[least.argmin(axis=0)]
    savings = {action: np.maximum(least.min(axis=0) - costs[action], 0) for action in quotas}
    for groups in zip(*(places(quota, rows) for quota in quotas.values()), strict=True):
        own = np.flatnonzero(groups[0][0])
        seats = [a for a, (_, size) in zip(quotas, groups, strict=True) for _ in range(size)]
        gains = np.array([savings[action][own] for action in seats])
        for seat, row in zip(*linear_sum_assignment(gains, maximize=True), strict=True):
            if gains[seat, row] > 0:
                given[own[row]] = seats[seat]
    return given


def by_hand(text, rows, column):
    scores = rows[column].to_numpy()
    if text.startswith(("Flag", "Check")):
        return flags(text, rows, scores)
    return least_cost(text, rows) if " costs " in text else bands(text, rows, scores)


def at_the_boundaries(text, column, seed):
    """New rows, a few of them at each number that the description gives, and just beside it."""
    rows, rng = payments(seed, digits=9).sample(1_500, seed=0), np.random.default_rng(seed)
    numbers = {float(each) for each in re.findall(r"(?<![\w*])\d+(?:\.\d+)?", text)}
    edges = [math.nextafter(n, way) for n in numbers for way in (-math.inf, n, math.inf)]
    edges = [edge for edge in edges if (0 <= edge <= 1) == (column == "score")] * 3
    scores = rows[column].to_numpy() + (rng.random(len(rows)) if column == "credit" else 0)
    scores[rng.choice(len(rows), len(edges), replace=False)] = edges
    countries = rng.choice(["KR", "BR", "NZ"], len(rows))
    return rows.with_columns(pl.Series(column, scores), country=pl.Series(countries))


COSTS, LOSS = {"costs": Costs("amount", 5, tp=2)}, {"rank_by": "expected-loss"}
DAILY, THREE = {"time": "day"}, {"actions": ACTIONS}
WEEKLY = {"mon-fri": 30, "sat-sun": 10}
RULES = {
    "threshold": (cutline.decide, COSTS),
    "segments": (cutline.decide, COSTS | {"per_segment": "country"}),
    "queue": (cutline.queue, DAILY | {"capacity": WEEKLY}),
    "queue from a score": (cutline.queue, DAILY | {"capacity": 80, "threshold": None}),
    "bands": (cutline.triage, THREE),
    "a file's places": (cutline.triage, THREE | {"capacity": {"review": 200}}),
    "daily places": (cutline.triage, THREE | DAILY | {"capacity": {"review": 20}}),
    "weekdays": (cutline.triage, THREE | DAILY | {"capacity": {"review": WEEKLY}}),
    "the top action's places": (cutline.triage, THREE | DAILY | {"capacity": {"decline": 3}}),
    "two capacities": (cutline.triage, THREE | DAILY | {"capacity": {"review": 20, "decline": 3}}),
    "places and a ceiling": (
        cutline.triage,
        THREE | DAILY | {"capacity": {"review": 20}, "max_rate": {"decline": 0.01}},
    ),
}
BY_LOSS = {
    "threshold": (cutline.decide, COSTS),
    "queue": (cutline.queue, COSTS | DAILY | {"capacity": 40}),
    "actions": (cutline.triage, THREE),
    "limits": (cutline.triage, THREE | {"max_rate": {"review": 0.2}, "min_recall": 0.95}),
    "daily places": (cutline.triage, THREE | DAILY | {"capacity": {"review": WEEKLY}}),
    "two capacities": (cutline.triage, THREE | DAILY | {"capacity": {"review": 20, "decline": 3}}),
}


def answer_of(make, terms, column="score", digits=3):
    if "threshold" in terms:
        terms = terms | {"threshold": 0.3 if column == "score" else 700}
    lower = column == "credit"
    return make("fraud", column, data=payments(0, digits), lower_is_positive=lower, **terms)


def with_any_live(policy, terms):
    return [policy, policy.live()] if "time" in terms else [policy]


def assert_carried_out(policy, rows, column):
    text = policy.history[-1].description
    assert by_hand(text, rows, column).tolist() == np.asarray(policy.apply(data=rows)).tolist()


@pytest.mark.parametrize("column", ["score", "credit"])
@pytest.mark.parametrize("kind", RULES)
def test_a_rule_on_scores_at_and_beside_its_boundaries(kind, column):
    make, terms = RULES[kind]
    for policy in with_any_live(answer_of(make, terms, column).policy, terms):
        rows = at_the_boundaries(policy.history[-1].description, column, 1)
        assert_carried_out(policy, rows, column)


@pytest.mark.parametrize("kind", BY_LOSS)
def test_a_rule_by_expected_loss(kind):
    make, terms = BY_LOSS[kind]
    for policy in with_any_live(answer_of(make, terms | LOSS).policy, terms):
        rows = at_the_boundaries(policy.history[-1].description, "score", 2)
        assert_carried_out(policy, rows, "score")


@pytest.mark.parametrize("kind", RULES)
def test_long_thresholds_have_one_short_spelling_that_treats_the_rows_alike(kind, tmp_path):
    make, terms = RULES[kind]
    answer = answer_of(make, terms, digits=17)
    answer.policy.save(tmp_path / "policy.json")
    policy = cutline.Policy.load(tmp_path / "policy.json")
    text = policy.history[-1].description
    assert not re.search(r"\d{9}", text)
    assert text == context_of(answer).description == answer.to_dict()["rule"]
    review = cutline.review(policy, data=payments(5, 17))
    query = policy.to_sql("duckdb", "payments").replace("--", "")
    for said in (answer, policy, query, f"{review} {review.details()}"):
        assert text in " ".join(str(said).split())
    assert_carried_out(policy, payments(0, 17), "score")


@pytest.mark.parametrize("column", ["score", "credit"])
@pytest.mark.parametrize("more", [{}, LOSS])
def test_each_cell_of_the_grid_is_of_the_rows_that_its_line_and_column_name(column, more):
    def within(name, values):
        low = re.match(rf"(?:amount )?{NUMBER} (or more|to under)", name)
        sides = [("or more", low[1])] if low else []
        sides += re.findall(rf"(under|over) {NUMBER}", name)
        sides += [("or less", at) for at in re.findall(rf"(?:^|to ){NUMBER}(?: or less)?$", name)]
        return np.all([SIDES[side](values, float(at)) for side, at in sides], axis=0)

    rows = payments(0, digits=9).with_columns(credit=850 - 500 * pl.col("score"))
    terms = THREE | DAILY | more | {"capacity": {"review": 20}, "max_rate": {"decline": 0.01}}
    triage = cutline.triage(
        "fraud", column, data=rows, lower_is_positive=column != "score", **terms
    )
    given, table = np.asarray(triage.policy.apply(data=rows)), grid_section(triage).table
    counted = 0
    for name, *cells in table.rows:
        for heading, cell in zip(table.header[1:], cells, strict=True):
            own = within(name, rows[column].to_numpy()) & within(heading, rows["amount"].to_numpy())
            assert bool(cell) == own.any()
            if cell:
                action, *share = cell.split()
                found = np.mean(given[own] == action)
                assert found == (pytest.approx(int(share[0][:-1]) / 100, abs=0.01) if share else 1)
            counted += own.sum()
    assert counted == len(rows)
