"""Simulated payments with known truth, and the exports that an analyst would pull of them."""

import numpy as np
import polars as pl

ROWS_A_MONTH = 20_000
COUNTRIES = {"US": 0.4, "DE": 0.25, "GB": 0.15, "BR": 0.1, "KR": 0.06, "NZ": 0.04}
START = np.datetime64("2025-01")
DAY = np.timedelta64(86_400_000_000, "us")

#: Each gives the days that it takes to report rows with these scores.
DELAYS = {
    "lognormal": lambda rng, s: rng.lognormal(np.log(21), 0.7, len(s)),
    "exponential": lambda rng, s: rng.exponential(25, len(s)),
    "gamma": lambda rng, s: rng.gamma(4, 10, len(s)),
    "uniform": lambda rng, s: rng.uniform(5, 60, len(s)),
    "two waves": lambda rng, s: np.where(
        rng.random(len(s)) < 0.4, rng.exponential(3, len(s)), rng.gamma(12, 3.5, len(s))
    ),
    "checked at once": lambda rng, s: np.where(s >= 0.06, 0, rng.gamma(3, 10, len(s))),
}


def month_end(month, later=0):
    """Return the last day of a month, counted from 0, or so many days after it."""
    return (START + month + 1).astype("datetime64[D]") - 1 + later


def payments(rng, first, months, delay="lognormal", shift=0.0, attack=None, rows=ROWS_A_MONTH):
    """Return payments with their true labels. Without `shift`, scores are true probabilities."""
    size = rows * months
    ends = (START + np.array([first, first + months])).astype("datetime64[us]")
    time = ends[0] + (ends[1] - ends[0]) * rng.random(size)
    fraud = rng.random(size) < 0.03
    signal = rng.normal(size=size) + 2 * fraud + shift
    score = 1 / (1 + np.exp(2 - 2 * signal) * 0.97 / 0.03)
    country = rng.choice(list(COUNTRIES), size, p=list(COUNTRIES.values()))
    if attack:  # Fraud that looks like any other payment.
        fraud |= (country == attack) & (rng.random(size) < 0.05)
    reported = time + DAY * DELAYS[delay](rng, score)
    return pl.DataFrame(
        {
            "time": time,
            "country": country,
            "amount": rng.lognormal(4, 0.8, size),
            "score": score,
            "fraud": fraud,
            "reported": np.where(fraud, reported, np.datetime64("NaT", "us")),
        }
    )


def export(rows, day):
    """Return the rows as they stood at the end of a day."""
    known = (pl.col("reported") < np.datetime64(day + 1, "us").item()).fill_null(False)
    return rows.with_columns(fraud=known, reported=pl.when(known).then("reported"))


def blocking(rng, rows, flagged, holdout):
    """Return the rows as they stand if all but a random share of those flagged were stopped."""
    blocked = pl.Series(flagged & (rng.random(len(rows)) >= holdout))
    return rows.with_columns(
        blocked=blocked,
        fraud=pl.col("fraud") & ~blocked,
        reported=pl.when(~blocked).then("reported"),
    )
