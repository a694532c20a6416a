"""How often damaged rows are read rightly or refused, and how often sound ones are refused.

The checks were tuned on seeds under 1,000. These start at 10,000, unless SEED says otherwise.

Usage: python benchmarks/damage.py [RUNS [KIND ...]]
With CUTLINE_REFERENCE set to the folder of reference data, real files are added.
"""

import os
import sys
import warnings
from collections import Counter
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
from joblib import Parallel, delayed
from populations import Population, at_random, dipping, wavy
from scipy import stats
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import cutline

FIRST_SEED = int(os.environ.get("SEED", 10_000))
COSTS = cutline.Costs(fn=100, fp=5)
START, DAY = np.datetime64("2026-01-01", "us"), np.timedelta64(86_400_000_000, "us")
#: An answer is right if its positives are within this share of the true number.
NEAR = 0.1


def frame(rng, labels, scores):
    days = rng.choice([30, 60, 120, 365])
    times = START + DAY * (days * rng.random(len(labels)))
    columns = {"id": np.arange(len(labels)), "time": times, "fraud": labels, "score": scores}
    return pl.DataFrame(columns)


def ordinary(rng, sizes=(5_000, 20_000, 100_000)):
    """Return rows of a random population, whose scores are true chances one time in two."""
    rows = rng.choice(sizes)
    if rng.random() < 0.5:
        scores = rng.beta(rng.uniform(0.05, 0.5), rng.uniform(2, 12), rows)
        return frame(rng, rng.random(rows) < scores, scores)
    return frame(rng, *at_random(rng.integers(2**31)).draw(rng, rows, rng.uniform(0.01, 0.08)))


def very_good(rng):
    population = Population(stats.norm(), stats.norm(rng.uniform(3, 7), rng.uniform(0.6, 1.5)), ())
    rows = rng.choice([2_000, 20_000, 100_000])
    return frame(rng, *population.draw(rng, rows, rng.uniform(0.01, 0.1)))


def small(rng):
    rows, population = rng.choice([60, 200, 600]), at_random(rng.integers(2**31))
    return frame(rng, *population.draw(rng, rows, rng.uniform(0.05, 0.4)))


def fitted_models(rng):
    """Return a scikit-learn model's scores for rows that it has not seen."""
    X, y = make_classification(
        1_000 + rng.choice([500, 2_000, 10_000]),
        n_features=10,
        n_informative=5,
        weights=[rng.uniform(0.6, 0.97)],
        class_sep=rng.uniform(0.6, 2.2),
        flip_y=rng.choice([0, 0.01]),
        random_state=rng.integers(2**31),
    )
    model = [
        LogisticRegression(),
        LogisticRegression(class_weight="balanced"),
        GaussianNB(),
        RandomForestClassifier(20, random_state=0),
        DecisionTreeClassifier(max_depth=4, random_state=0),
    ][rng.integers(5)].fit(X[:1_000], y[:1_000])
    return frame(rng, y[1_000:] == 1, model.predict_proba(X[1_000:])[:, 1])


def weak(rng):
    population = Population(stats.norm(), stats.norm(rng.uniform(0, 0.5)), ())
    return frame(rng, *population.draw(rng, rng.choice([500, 5_000, 50_000])))


def with_a_dip(rng):
    return frame(rng, *rng.choice([wavy, dipping])(rng.integers(2**31)).draw(rng, 20_000))


def seasonal(rng):
    """Return rows whose share of positives swings by up to 60%, falls by up to half, or spikes."""
    rows = ordinary(rng)
    days = (rows["time"].to_numpy() - START) / DAY
    along, phase = days / days.max(), rng.uniform(0, 2 * np.pi)
    rates = [
        1 + rng.uniform(0.2, 0.6) * np.sin(2 * np.pi * along * rng.uniform(0.5, 3) + phase),
        1 - rng.uniform(0.2, 0.5) * along,
        np.where((days.astype(int) + rng.integers(7)) % 7 < 2, rng.uniform(0.3, 0.7), 1),
        np.where(np.abs(along - rng.random()) < 0.08, rng.uniform(2, 4), 1),
    ][rng.integers(4)]
    return rows.filter(~rows["fraud"].to_numpy() | (rng.random(len(rows)) < rates / rates.max()))


def sampled(rng):
    """Return rows of which a tenth of the negatives, or of the lower scores, stand for the rest."""
    rows = ordinary(rng, (20_000, 100_000))
    thinned = ~rows["fraud"] if rng.random() < 0.5 else rows["score"] < old_threshold(rng, rows)
    weights = pl.Series(np.where(thinned, 10.0, 1.0))
    return rows.with_columns(weight=weights).filter(rng.random(len(rows)) < 1 / weights.to_numpy())


def old_threshold(rng, rows):
    """Return a threshold that misses from a fifth to three quarters of the positives."""
    return np.quantile(rows.filter("fraud")["score"], rng.uniform(0.2, 0.75))


def logged(rng, *, audit=False):
    """Return the log of a threshold's holdout or audit, with the true label of every row."""
    rows = ordinary(rng, (20_000, 100_000))
    flagged = (rows["score"] >= np.quantile(rows["score"], rng.uniform(0.7, 0.95))).to_numpy()
    share = rng.uniform(0.05, 0.2) * rng.uniform(0.5, 1.5, len(rows))
    propensity = np.where(flagged != audit, share, 1)
    observed = pl.Series(rng.random(len(rows)) < propensity)
    return rows.with_columns(
        truth="fraud",
        flagged=pl.Series(flagged) & (audit | ~observed),
        observed=observed,
        propensity=pl.Series(propensity),
        fraud=pl.when(observed).then("fraud"),
    )


def any_log(rng):
    return logged(rng, audit=rng.random() < 0.5)


def with_report_times(rng):
    """Return rows with the time at which each positive is reported, some weeks later."""
    rows = ordinary(rng, (10_000, 30_000))
    delays = rng.gamma(rng.uniform(1.5, 4), size=len(rows)) * rng.uniform(4, 12)
    reported = pl.Series(rows["time"].to_numpy() + DAY * delays)
    return rows.with_columns(reported=pl.when("fraud").then(reported))


def attacked_early(rng):
    """Return the same, with most of the positives in the first fifth of the time."""
    rows = with_report_times(rng)
    is_early = rows["time"] <= rows["time"].quantile(0.2)
    return rows.filter(~rows["fraud"] | is_early | pl.Series(rng.random(len(rows)) < 0.2))


SOUND = {
    "ordinary": ordinary,
    "very good models": very_good,
    "small files": small,
    "fitted models": fitted_models,
    "weak models": weak,
    "risk that dips": with_a_dip,
    "seasonal rates": seasonal,
    "sampled rows": sampled,
    "logs": any_log,
    "logs with no ids": lambda rng: any_log(rng).drop("id"),
    "the same, with rounded scores": lambda rng: (
        any_log(rng).drop("id").with_columns(pl.col("score").round(int(rng.integers(2, 7))))
    ),
    "reports that are all in": with_report_times,
    "the same, after an attack": attacked_early,
}


def hidden(rows, where, *, blank=False):
    """Return the rows with some labels lost: as blanks, or as negatives."""
    lost = pl.when(~pl.Series(np.asarray(where))).then("fraud").otherwise(None if blank else False)
    return rows.with_columns(truth="fraud", fraud=lost)


def low_scores_unchecked(rng, *, blank=False):
    """As the checked rows must show the rate, they hold 50 positives or more, and 10% negatives."""
    while True:
        rows = ordinary(rng)
        unchecked = rows["score"] < old_threshold(rng, rows)
        checked = rows["fraud"].filter(~unchecked)
        if checked.sum() >= 50 and checked.mean() < 0.9:
            return hidden(rows, unchecked, blank=blank)


def top_blocked(rng, let_through=0.0):
    rows = ordinary(rng, (20_000, 100_000))
    is_top = rows["score"].to_numpy() >= old_threshold(rng, rows)
    return hidden(rows, is_top & (rng.random(len(rows)) >= let_through))


def late(rng):
    """Return an export from the last row's day, of labels that take about a month."""
    rows = ordinary(rng, (20_000, 100_000))
    size, days = len(rows), rng.uniform(15, 40)
    delays = [
        rng.lognormal(np.log(days), rng.uniform(0.3, 0.8), size),
        rng.gamma(3, days / 3, size),
        rng.uniform(0.5 * days, 1.5 * days, size),
    ][rng.integers(3)]
    times = rows["time"].to_numpy()
    return hidden(rows, times + DAY * delays > times.max())


def reversed_scores(rng):
    return ordinary(rng).with_columns(truth="fraud", score=1 - pl.col("score"))


def drawn_rows_lost(rng):
    log = any_log(rng)
    is_drawn = log["observed"] & (log["propensity"] < 1)
    return log.filter(~is_drawn | (is_drawn.cum_sum() <= rng.integers(4)))


def only_observed_rows(rng):
    return any_log(rng).filter("observed")


def blank_propensities(rng):
    return any_log(rng).with_columns(propensity=pl.when("observed").then("propensity"))


def false_propensities(rng):
    """Return a log in which the safer rows are observed, under one propensity for all."""
    rows = ordinary(rng, (20_000, 100_000))
    share = rng.uniform(0.4, 0.9)
    observed = rng.random(len(rows)) < share + 0.4 * (
        0.5 - rows["score"].rank().to_numpy() / len(rows)
    )
    told = share if rng.random() < 0.5 else 0.5
    return hidden(rows, ~observed, blank=True).with_columns(
        observed=pl.Series(observed), propensity=told
    )


def positives_doubled(rng):
    log = any_log(rng)
    return log.vstack(log.filter("fraud"))


def rows_repeated(rng):
    """Return a log with no ids, in which a share of the positives, or of all rows, come twice.

    Its scores are no mere grades, among which nothing but an id could show a copy.
    """
    while (log := any_log(rng).drop("id"))["score"].n_unique() < 100:
        pass
    copies = log.filter(rng.random(len(log)) < rng.uniform(0.15, 1))
    return log.vstack(copies.filter("fraud") if rng.random() < 0.5 else copies)


def stale_reports(rng):
    """Return the reports that had come by the last row, of rows that are read a year later."""
    rows = with_report_times(rng)
    rows = hidden(rows, (rows["reported"] > rows["time"].max()).fill_null(False))
    return rows.with_columns(reported=pl.when("fraud").then("reported"))


def rounded_ids(rng):
    log = any_log(rng)
    ids = rng.integers(10**18, 9 * 10**18, len(log))
    return log.with_columns(id=pl.Series([f"{each:.5E}" for each in ids]))


#: Each kind of damage, and any arguments with which a user would read such rows.
DAMAGED = {
    "labels only for high scores": (low_scores_unchecked, {}),
    "the same, blank and dropped": (
        lambda rng: low_scores_unchecked(rng, blank=True),
        {"drop_missing": True},
    ),
    "labels only for low scores": (top_blocked, {}),
    "the same, with 5% let through": (lambda rng: top_blocked(rng, 0.05), {}),
    "labels that take a month": (late, {}),
    "reversed scores": (reversed_scores, {}),
    "a log, with no flags for it": (any_log, {}),
    "a log with its drawn rows lost": (drawn_rows_lost, {}),
    "a log with only its observed rows": (only_observed_rows, {}),
    "a log with blank propensities": (blank_propensities, {"drop_missing": True}),
    "a log with false propensities": (false_propensities, {}),
    "a log with its positives doubled": (positives_doubled, {"key": "id"}),
    "a log with no ids, and rows repeated": (rows_repeated, {}),
    "a stale table of reports": (stale_reports, {}),
    "a log with rounded ids": (rounded_ids, {"key": "id"}),
}


def decided(rows, **more):
    """Return a decision, or the first words of the refusal."""
    if "weight" in rows.columns:
        more["weights"] = "weight"
    if "reported" in rows.columns:
        more |= {"label_time": "reported", "as_of": rows["time"].max() + timedelta(days=365)}
    with warnings.catch_warnings(action="ignore", category=cutline.CutlineWarning):
        try:
            return cutline.decide("fraud", "score", data=rows, costs=COSTS, **more)
        except cutline.InputError as error:
            return " ".join(word for word in str(error).split()[:5] if word.isalpha())


def on_sound(kind, seed):
    rows = SOUND[kind](np.random.default_rng([1, seed]))
    if rows["fraud"].n_unique() < 2:
        return None
    answer = decided(rows, time="time", key="id" if "id" in rows.columns else None)
    return answer if isinstance(answer, str) else None


def on_damaged(kind, seed):
    make, more = DAMAGED[kind]
    rows = make(np.random.default_rng([2, seed]))
    answer = decided(rows, time="time", **more)
    if isinstance(answer, str):
        return "refused"
    if answer.labels is None or kind == "a stale table of reports":
        # Unless it was reversed, so few labels may be lost that it is right.
        is_near = rows["fraud"].sum() > (1 - NEAR) * rows["truth"].sum()
        return "right" if is_near and kind != "reversed scores" else "wrong"
    # Only a whole log can be read rightly, and its sample's own noise is no misreading.
    if kind not in ("a log, with no flags for it", "a log with blank propensities"):
        return "wrong"
    truth = any_log(np.random.default_rng([2, seed])).filter("truth")
    margin = 3 * np.sqrt((1 / truth["propensity"] - 1).sum())
    return "right" if abs(answer.labels.estimated_positives - len(truth)) <= margin else "wrong"


def on_reference(folder):
    files = {
        "asah.csv": ("outcome", ["s100b", "ndka", "wfns"], {"positive": "Poor"}),
        "two_class_example.csv": ("truth", ["Class1"], {"positive": "Class1"}),
        "bank_marketing.csv": ("subscribed", ["score_logit", "score_gbm"], {"time": "date"}),
        "fraud_days.csv": ("fraud", ["score"], {"time": "timestamp"}),
        "worked_example.csv": ("fraud", ["score"], {}),
        "df_binary.csv": ("cancer", ["famhistory", "cancerpredmarker"], {}),
    }
    for name, (label, scores, more) in files.items():
        for score in scores:
            with warnings.catch_warnings(action="ignore", category=cutline.CutlineWarning):
                cutline.decide(label, score, data=folder / "data" / name, costs=COSTS, **more)
    print(f"None of the {len(files)} reference files is refused.")


def main(runs, kinds):
    def each(work, kind):
        seeds = range(FIRST_SEED, FIRST_SEED + runs)
        return Counter(
            Parallel(int(os.environ.get("JOBS", -1)))(delayed(work)(kind, s) for s in seeds)
        )

    print(f"{'damaged: 95% or more wanted':44} right refused")
    for kind in (kind for kind in DAMAGED if not kinds or kind in kinds):
        found = each(on_damaged, kind)
        print(
            f"  {kind:40} {found['right'] / runs:7.1%} {found['refused'] / runs:7.1%}", flush=True
        )
    print(f"{'sound: 1% at most wanted':50} refused")
    shares = []
    for kind in (kind for kind in SOUND if not kinds or kind in kinds):
        found = each(on_sound, kind)
        shares.append(1 - found.pop(None, 0) / runs)
        print(f"  {kind:48} {shares[-1]:7.1%}  {dict(found) or ''}", flush=True)
    print(f"  {'all':48} {np.mean(shares or 0):7.1%}")
    if folder := os.environ.get("CUTLINE_REFERENCE"):
        on_reference(Path(folder))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400, sys.argv[2:])
