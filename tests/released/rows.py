"""The rows that every release is recorded on.

The records depend on them, so no value ever changes. A release may add columns.
"""

from datetime import UTC, date, datetime, timedelta

import polars as pl

from cutline import Costs

ODD_NAME = "net-loss + handling fee"
CLASSES = ["well", "ill", "urgent"]


def _draws(state):
    """Return a linear congruential generator, which no library can change."""

    def below(limit):
        nonlocal state
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        return (state >> 33) % limit

    return below


def _rows(count=600):
    """Yield rows with ties."""
    below = _draws(2024)
    for _ in range(count):
        percent = 1 + below(99) * below(99) * (50 + below(50)) // 9900
        fraud = below(100) < percent
        yield {
            "fraud": int(fraud),
            "status": ("fraud", "chargeback")[below(2)] if fraud else ("ok", "refund")[below(2)],
            "score": percent / 100,
            "old_score": (percent + below(100)) / 200,
            "logit": (percent - 100) / 16,
            "amount": (1 + below(40) * below(40)) / 4,
            ODD_NAME: 5 + below(90),
            "weight": below(6) / 2,
            "day": date(2024, 3, 4) + timedelta(days=below(42)),
            "at": datetime(2024, 3, 4, tzinfo=UTC) + timedelta(minutes=below(30 * 60)),
            "card": f"c{below(60)}",
            "region": ("north", "south", "west")[below(3)],
        }


def _widened(rows):
    """Add columns from a second generator, which leaves the first one's draws as they were."""
    below = _draws(2025)
    for row in rows:
        percent = round(row["score"] * 100)
        delay, is_urgent = timedelta(days=below(4) * below(4)), below(100) < percent
        urgent = percent * percent // 100
        yield row | {
            "credit": 850 - 5 * percent,
            "stars": percent // 15,
            "reported": row["day"] + delay if row["fraud"] else None,
            "blocked": int(below(2) == 0 and percent >= 25),
            "fold": below(3),
            "count": 1 + below(4),
            "state": CLASSES[row["fraud"] * (1 + is_urgent)],
            "well": (100 - percent) / 100,
            "ill": (percent - urgent) / 100,
            "urgent": urgent / 100,
        }


def _with_keys(rows):
    """Add a key, and overrides for two actions and for several, which are mostly empty."""
    for number, row in enumerate(rows):
        yield row | {
            "id": 1000 + number,
            "forced": {0: "flag", 1: "pass"}.get(number % 40),
            "forced_action": {0: "decline", 1: "approve", 2: "review"}.get(number % 60),
        }


ROWS = pl.DataFrame(list(_with_keys(_widened(_rows()))))
ARRAY_COSTS = Costs(fn=ROWS["amount"].to_list(), fp=15)


#: On these rows' scores, each action is the cheapest somewhere.
ACTIONS = {
    "approve": {"positive": "amount + 20", "negative": 0},
    "review": {"positive": "amount*0.1 + 15", "negative": 12},
    "decline": {"positive": 0, "negative": "amount*0.03 + 22"},
}
CARE = {
    "send home": {"well": 0, "ill": 9, "urgent": 50},
    "retest": {"well": 2, "ill": 2, "urgent": 20},
    "admit": {"well": 8, "ill": 4, "urgent": 0},
}
