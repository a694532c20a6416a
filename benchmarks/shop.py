"""A small shop's reviews, against the truth.

    python benchmarks/shop.py [trials] [first seed] [PART ...] [DELAY ...]

The shop has 26,000 payments a month, of which 2% are fraud. A live triage sends 25 a day to review
and declines about 100 a month, of which it lets 5% through. Its log is one table, and the
chargebacks and the analysts' verdicts are two more. Each review is given the whole log.
"""

import sys
import warnings

import numpy as np
import polars as pl
from payments import COUNTRIES, DAY, START, month_end
from scipy.special import expit, logit

import cutline

ROWS_A_MONTH, RATE, PLACES, ATTACKED = 26_000, 0.02, 25, "BR"
#: How far apart the classes lie under each model, and the power that distorts its chances.
MODELS = {"old": (2.0, 1.5), "new": (2.4, 0.6)}
ACTIONS = {
    "approve": {"positive": "amount + 15", "negative": 0},
    "review": {"positive": "amount*0.1 + 4", "negative": 4},
    "decline": {"positive": 0, "negative": "amount*0.3 + 12"},
}
RULE = {
    "actions": ACTIONS,
    "rank_by": "expected-loss",
    "capacity": {"review": PLACES},
    "time": "time",
}
#: The days until a chargeback, by its amount. The constants were tuned on the first alone.
DELAYS = {
    "power": lambda rng, a: 18 * (a / 55) ** 0.35 * rng.lognormal(0, 0.55, len(a)),
    "flat gamma": lambda rng, a: rng.gamma(3, 7, len(a)),
    "step": lambda rng, a: np.where(a > 120, 34, 16) * rng.weibull(2, len(a)),
    "two waves": lambda rng, a: (
        (a / 55) ** 0.2
        * np.where(rng.random(len(a)) < 0.35, rng.exponential(4, len(a)), rng.gamma(9, 3.5, len(a)))
    ),
}


class Shop:
    """Three months of history to make a policy on, and then a log that grows month by month."""

    def __init__(self, seed, delay="power", knows_delays=True):
        self.rng, self.delay, self.months = np.random.default_rng(seed), DELAYS[delay], []
        past = pl.concat([self.payments(month) for month in (-3, -2, -1)])
        past = past.with_columns(action=pl.lit("approve"), observed=True, score="old")
        given = {"data": past.rename({"truth": "fraud"})}
        if knows_delays:
            given = tables(self.reported(past), month_end(-1), ["id", "time", "amount", "score"])
        sample = {"holdout": {"decline": 0.05}, "key": "id"}
        self.policy = cutline.triage("fraud", "score", **given, **RULE, **sample).policy.live()

    def payments(self, month, rows=ROWS_A_MONTH, attack=False):
        """Return a month with both models' scores, each model's true chances, and the labels."""
        rng, (near, far) = self.rng, (apart for apart, _ in MODELS.values())
        ends = (START + np.array([month, month + 1])).astype("datetime64[us]")
        fraud, columns = rng.random(rows) < RATE, {}
        signals = {"new": rng.normal(size=rows) + far * fraud}
        noise = rng.normal(0, (1 - (near / far) ** 2) ** 0.5, rows)
        signals["old"] = signals["new"] * near / far + noise
        for name, (apart, power) in MODELS.items():
            chance = expit(logit(RATE) + apart * signals[name] - apart**2 / 2)
            columns |= {name: chance**power, f"true {name}": chance}
        country = rng.choice(list(COUNTRIES), rows, p=list(COUNTRIES.values()))
        if attack:  # Fraud that looks like any other payment.
            fraud |= (country == ATTACKED) & (rng.random(rows) < 0.1)
        return pl.DataFrame(
            {
                "id": rng.integers(0, 2**60, rows),
                "time": np.sort(ends[0] + (ends[1] - ends[0]) * rng.random(rows)),
                "amount": rng.lognormal(4, 1, rows).round(2),
                "country": country,
                "truth": fraud,
                **columns,
            }
        )

    def reported(self, rows):
        """Return the rows with when any fraud that gets an outcome will be known."""
        days = self.delay(self.rng, rows["amount"].to_numpy())
        days = np.where(rows["action"] == "review", self.rng.lognormal(-3, 0.5, len(rows)), days)
        known = pl.Series(rows["time"].to_numpy() + DAY * days)
        return rows.with_columns(reported=pl.when(pl.col("truth") & pl.col("observed")).then(known))

    def run(self, rows, model="old"):
        """Log some payments under the policy in use."""
        rows = rows.with_columns(score=model)
        self.months.append(self.reported(rows.hstack(self.policy.log(data=rows))))
        return self.months[-1]

    def review(self, month, day=None, since=None, **more):
        """Review a month on its last day, or on another."""
        columns = ["id", "time", "amount", "country", "score", "action", "reason"]
        columns += ["observed", "propensity", "policy"]
        given = tables(pl.concat(self.months), month_end(month) if day is None else day, columns)
        since = month_end(month - 1) + 1 if since is None else since
        return cutline.review(self.policy, **given, since=since, by="country", **more)


def tables(rows, day, columns):
    """Return the arguments that give the log and its two tables of outcomes, at a day's end."""
    end = np.datetime64(day + 1, "us").item()
    rows = rows.filter(pl.col("time") < end)
    known = pl.col("reported") < end
    is_reviewed = pl.col("action") == "review"
    chargebacks = rows.filter(known & ~is_reviewed).select("id", "reported")
    verdicts = rows.filter(is_reviewed & (known | ~pl.col("truth")))
    outcomes = [chargebacks, verdicts.select("id", "reported", fraud="truth")]
    return {
        "data": rows.select(columns),
        "outcomes": outcomes,
        "label_time": "reported",
        "as_of": day,
    }


def cost(rows, actions, chance="truth"):
    """Return what some actions cost: by the true labels, or on average by some chances."""
    chance, amount = rows[chance].to_numpy().astype(float), rows["amount"].to_numpy()
    costs = {
        "approve": chance * (amount + 15),
        "review": chance * amount * 0.1 + 4,
        "decline": (1 - chance) * (amount * 0.3 + 12),
    }
    return float(sum(own @ (np.asarray(actions) == name) for name, own in costs.items()))


def against(estimate, truth):
    """Return an estimate's relative error, its size, and whether its interval covers the truth."""
    error = estimate.value / truth - 1
    return [error, abs(error), estimate.low <= truth <= estimate.high]


def calm(seed, delay, knows_delays=True):
    """Review the first month, or the fourth, on its last day."""
    shop, last = Shop(seed, delay, knows_delays), 3 * (seed % 2) * knows_delays
    for month in range(last + 1):
        rows = shop.run(shop.payments(month))
    review, truth = shop.review(last), cost(rows, rows["action"])
    said = [review.verdict == "keep", review.verdict == "wait", bool(review.alarms)]
    return [*said, *against(review.actual_cost, truth), *against(review.projected_cost, truth)]


def blind(seed, delay):
    """Review the first month of a policy that was made on complete labels, and holds no delays."""
    return calm(seed, delay, knows_delays=False)


def attack(seed, delay):
    """Return whether the country alone is named by each day, and the cost at the month's end."""
    shop = Shop(seed, delay)
    for month in range(2):
        shop.run(shop.payments(month))
    rows, named = shop.run(shop.payments(2, attack=True)), []
    for day in (month_end(1) + 13, month_end(1) + 20, month_end(2)):
        review = shop.review(2, day)
        named.append({c for c in COUNTRIES if f'"{c}"' in " ".join(review.alarms)} == {ATTACKED})
    return [*named, *against(review.actual_cost, cost(rows, rows["action"]))]


def traffic(seed, delay):
    """Return the load on twice the traffic, whether that is revised, and the load afterwards."""
    shop = Shop(seed, delay)
    shop.run(shop.payments(5))
    shop.run(shop.payments(6, 2 * ROWS_A_MONTH))
    review = shop.review(6)
    is_broken = review.verdict == "revise" and review.limits["capacity:review"].broken
    shop.policy = review.policy
    after = shop.run(shop.payments(7, 2 * ROWS_A_MONTH))
    return [review.load["review"], is_broken, (after["action"] == "review").sum() / 31]


def carried(shop, rows):
    """Carry the policy to the new model, whose scores are logged in the same column."""
    shop.policy = shop.policy.carry("score", old_score="old", data=rows.with_columns(score="new"))


def retrain(seed, delay):
    """Review two months of the old model and one of the new together."""
    shop = Shop(seed, delay)
    for month in range(2):
        rows = shop.run(shop.payments(month))
    carried(shop, rows)
    shop.run(shop.payments(2), "new")
    review, rows = shop.review(2, since=month_end(-1) + 1), pl.concat(shop.months)
    said = [review.verdict == "keep", bool(review.alarms)]
    return [*against(review.actual_cost, cost(rows, rows["action"])), *said]


def year(seed, delay):
    """Follow every verdict, through May's attack and July's retrain. Costs are means."""
    shop, spent, least, verdicts = Shop(seed, delay), 0.0, 0.0, []
    for month in range(12):
        model = "old" if month < 6 else "new"
        if month == 6:
            carried(shop, shop.months[-1])
        rows = shop.run(shop.payments(month, attack=month == 4), model)
        terms = {"data": rows.select("truth", f"true {model}", "time", "amount"), **RULE}
        best = cutline.triage(
            "truth", f"true {model}", calibrate=False, labels_complete=True, **terms
        )
        spent += cost(rows, rows["action"], "true new")
        least += cost(rows, best.policy.live().apply(data=rows), "true new")
        review = shop.review(month)
        verdicts.append([review.verdict == each for each in ("keep", "revise", "wait")])
        shop.policy = shop.policy if review.verdict == "wait" else review.policy
    return [spent / least - 1, *np.mean(verdicts, axis=0)]


ERRORS = "off by {:+.1%}, or {:.1%} either way; covers {:.1%}"
CALM = f"keeps {{:.1%}}, waits {{:.1%}}, alarms {{:.1%}}; actual {ERRORS}; projected {ERRORS}"
PARTS = {
    "calm": (calm, 1, CALM),
    "blind": (blind, 2, CALM),
    "attack": (attack, 2, f"named by day 13 {{:.0%}}, 20 {{:.0%}}, 31 {{:.0%}}; actual {ERRORS}"),
    "traffic": (traffic, 5, "{:.1f} reviews a day, broken {:.0%}; afterwards {:.1f}"),
    "retrain": (retrain, 2, f"actual {ERRORS}; keeps {{:.0%}}, alarms {{:.0%}}"),
    "year": (year, 10, "{:.1%} dearer; keeps {:.0%}, revises {:.0%}, waits {:.0%}"),
}


def main(trials=50, first=1_000, *parts):
    warnings.simplefilter("ignore", cutline.CutlineWarning)
    delays = [each for each in parts if each in DELAYS] or list(DELAYS)
    for name in [each for each in parts if each in PARTS] or PARTS:
        trial, fewer, words = PARTS[name]
        runs, found = max(int(trials) // fewer, 1), []
        for at, delay in enumerate(delays):
            start = int(first) + at * runs
            found.append(
                np.mean([trial(seed, delay) for seed in range(start, start + runs)], axis=0)
            )
            print(f"{name}, {delay}, {runs} runs: {words.format(*found[-1])}", flush=True)
        if len(delays) > 1:
            print(f"{name}, all: {words.format(*np.mean(found, axis=0))}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
