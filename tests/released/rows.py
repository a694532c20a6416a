"""The rows that every release is recorded on. The records depend on them, so they never change."""

from datetime import UTC, date, datetime, timedelta

import polars as pl

from cutline import Costs

ODD_NAME = "net-loss + handling fee"


def _rows(count=600):
    """Yield rows with ties, from a linear congruential generator that no library can change."""
    state = 2024

    def below(limit):
        nonlocal state
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        return (state >> 33) % limit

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


ROWS = pl.DataFrame(list(_rows()))
ARRAY_COSTS = Costs(fn=ROWS["amount"].to_list(), fp=15)


def costs_for(policy):
    """Return the costs to hand a policy again, if they were arrays, which no file holds."""
    miss = (policy.to_dict()["costs"] or {}).get("fn")
    return ARRAY_COSTS if isinstance(miss, dict) and miss["column"] is None else None


def flagged_by(policy):
    """Return the positions of the rows that a policy flags."""
    by_loss = policy.to_dict()["rule"]["rank_by"] == "expected-loss"
    flags = policy.apply(data=ROWS, costs=costs_for(policy) if by_loss else None)
    return {row for row, flag in enumerate(flags) if flag}


def to_mask(positions):
    """Write row positions as a hexadecimal number, in which bit i stands for row i."""
    return f"{sum(1 << row for row in positions):x}"


def from_mask(mask):
    return {row for row in range(ROWS.height) if int(mask, 16) >> row & 1}
