"""The policies that a release stores."""

import polars as pl
from released.rows import ACTIONS, ARRAY_COSTS, CARE, CLASSES, ODD_NAME, ROWS
from released.surface import RELEASED

import cutline
from cutline import Costs, Policy


def policies():
    """Return policies that between them use every feature of the file."""
    fitted = rules() | limits() | ranges() | logs()
    return fitted | made_live(fitted) | carried(fitted) | reviewed(fitted) | named_models()


def decide(label="fraud", score="score", **more):
    return cutline.decide(label, score, data=ROWS, **more).policy


def queue(score="score", time="day", **more):
    return cutline.queue("fraud", score, time=time, data=ROWS, **more).policy


def triage(score="score", data=ROWS, actions=ACTIONS, **more):
    return cutline.triage("fraud", score, data=data, actions=actions, **more).policy


def classes(**more):
    scores = {name: name for name in CLASSES}
    return cutline.triage("state", scores, data=ROWS, actions=CARE, **more).policy


def rules():
    """Return each kind of rule, on each kind of rows."""
    fixed, by_row = Costs(fn=60, fp=15), Costs(fn="amount*0.8", fp=15)
    by_loss = {"rank_by": "expected-loss", "costs": Costs(fn="amount", fp=15, tp=4, tn=-2)}
    labels = {"positive": ["fraud", "chargeback"], "negative": ["ok", "refund"]}
    weekdays = {"mon-fri": 4, "sat": 1, "sun": 0}
    summed, loss = Costs(fn="amount*0.8 + weight + 20", fp=15), {"rank_by": "expected-loss"}
    lower = {"score": "credit", "lower_is_positive": True}
    late = {"time": "day", "label_time": "reported"}
    # Bands that are made on half of the rows overflow on all of them.
    half = ROWS.head(300)
    daily = {"time": "day", "capacity": {"review": 2, "decline": 1}}
    in_all = {"capacity": {"review": 40, "decline": 25}}
    # With an unlimited action on either side, a band's places go first to its middle.
    inner = {
        "actions": ACTIONS | {"verify": {"positive": "amount*0.4 + 15", "negative": 5}},
        "time": "day",
        "capacity": {"verify": 2, "review": 1},
    }
    return {
        "flag-nothing": decide(costs=Costs(fn=1, fp=500, tp=2)),
        "maximize-recall": decide(maximize="recall", min_precision=0.5, max_fpr=0.2, exact=True),
        "confidence": decide(maximize="precision", min_recall=0.8, confidence=0.95),
        "max-alerts-with-weights": decide(costs=fixed, max_alerts=90, weights="weight"),
        "text-labels-at-a-prevalence": decide("status", costs=fixed, prevalence=0.1, **labels),
        "array-costs": decide(costs=ARRAY_COSTS),
        "array-costs-by-loss": decide(costs=ARRAY_COSTS, rank_by="expected-loss"),
        "odd-cost-column": decide(
            costs=Costs(fn=ODD_NAME, fp=15, tp=f"{ODD_NAME}*0.25"), rank_by="expected-loss"
        ),
        "four-costs-by-loss": decide(max_alerts=80, **by_loss),
        "four-costs-by-loss-recalibrated": decide(score="logit", min_recall=0.9, **by_loss),
        "queue-with-threshold": queue(capacity=weekdays, threshold=0.4, costs=fixed),
        "queue-hourly-in-a-zone": queue(time="at", capacity=3, per="hour", timezone="Asia/Kolkata"),
        "queue-weekly": queue(capacity=25, per="week", costs=by_row),
        "queue-monthly-by-entity": queue(capacity=9, per="month", entity="card", costs=by_row),
        "queue-by-entity-and-loss-with-threshold": queue(
            capacity=20, per="week", entity="card", threshold=0.3, **by_loss
        ),
        "lower": decide(costs=summed, currency="EUR", cluster="card", **lower),
        "lower-by-loss": decide(costs=summed, **lower, **loss),
        "lower-queue": queue(capacity=25, per="week", threshold=750, costs=fixed, **lower),
        "guaranteed-fpr": decide(maximize="recall", max_fpr=0.2, confidence=0.95),
        "other-limits": decide(
            costs=by_row, min_npv=0.9, max_alert_rate=0.5, min_value_recall=0.7, counts="count"
        ),
        "maximize-specificity": decide(maximize="specificity", min_recall=0.7),
        "adopted": decide(costs=fixed, threshold=0.3),
        "segments": decide(costs=by_row, per_segment="region", exact=True),
        "segments-lower": decide(costs=by_row, per_segment="region", max_alerts=150, **lower),
        "queue-skipping-caught": queue(capacity=9, per="week", entity="card", skip_caught=True),
        "lower-queue-by-entity-on-weekdays": queue(
            capacity=weekdays, entity="card", skip_caught=True, **lower
        ),
        "queue-by-summed-loss-on-weekdays": queue(capacity=weekdays, costs=summed, **loss),
        "queue-tied": queue("stars", capacity=3, costs=summed),
        "live": queue(capacity=4, costs=fixed).live(),
        "live-by-loss": queue(capacity=weekdays, costs=summed, **loss).live(),
        "late-labels": decide(costs=by_row, **late),
        "label-delay": decide(costs=by_row, time="day", label_delay="10d"),
        "blocked": decide(costs=by_row, blocked="blocked"),
        "late-labels-bands": triage(**late),
        "bands": triage(),
        "bands-two-daily-capacities": triage(**daily),
        "bands-two-inner-daily-capacities": triage(**inner),
        "bands-lower-two-inner-daily-capacities": triage(**inner, **lower),
        "bands-two-capacities": triage(data=half, **in_all),
        "bands-tied-daily-capacity": triage("stars", time="day", capacity={"review": 2}),
        "bands-tied-capacity": triage("stars", half, capacity={"review": 90}),
        "bands-lower-two-daily-capacities": triage(**daily, **lower),
        "least-cost": triage("logit", **loss),
        "least-cost-daily-capacity": triage(time="day", capacity={"review": 2}, **loss),
        "least-cost-two-daily-capacities": triage(**daily, **loss),
        "least-cost-lower-two-capacities": triage(**in_all, **lower, **loss),
        "classes": classes(),
        "classes-capacity": classes(capacity={"admit": 30}, calibrate=False),
    }


def limits():
    """Return rules with several actions that have limits, weekdays or segments."""
    loss = {"rank_by": "expected-loss"}
    daily = {"time": "day", "capacity": {"review": 2}}
    weekdays = {"time": "day", "capacity": {"review": {"mon-fri": 3, "sat": 1, "sun": 0}}}
    two = {"time": "day", "capacity": {"review": {"mon-fri": 2, "sat-sun": 1}, "decline": 1}}
    rate, lower = {"max_rate": {"decline": 0.03}}, {"score": "credit", "lower_is_positive": True}
    return {
        "bands-limits": triage(min_recall=0.8, **rate),
        "bands-weekdays": triage(**weekdays),
        "bands-lower-two-capacities-on-weekdays": triage(**two, **lower),
        "bands-daily-max-rate": triage(**daily, **rate),
        "bands-daily-min-recall": triage(min_recall=0.8, **daily),
        "bands-hourly-in-a-zone": triage(
            time="at", per="hour", timezone="Asia/Kolkata", capacity={"review": 3, "decline": 1}
        ),
        "least-cost-limits": triage(min_recall=0.8, cost_factor={"decline": 2}, **rate, **loss),
        "least-cost-weekdays": triage(**weekdays, **loss),
        "least-cost-two-capacities-on-weekdays": triage("logit", **two, **loss),
        "least-cost-daily-max-rate": triage(**daily, **rate, **loss),
        "least-cost-daily-min-recall": triage(min_recall=0.8, **daily, **loss),
        "least-cost-segments": triage(per_segment="region"),
        "least-cost-segments-on-weekdays": triage(per_segment="region", **weekdays, **rate),
        "classes-daily-max-rate": classes(
            time="day", capacity={"admit": 1}, max_rate={"retest": 0.2}
        ),
    }


def ranges():
    """Return rules whose costs are ranges."""
    costs = Costs(fn="amount*0.5..0.9 + 20", fp="10..20")
    actions = ACTIONS | {"review": {"positive": "amount*0.1 + 15", "negative": "8..16"}}
    return {
        "ranges": decide(costs=costs),
        "ranges-queue": queue(capacity=4, costs=costs),
        "ranges-queue-by-entity": queue(capacity=20, per="week", entity="card", costs=costs),
        "ranges-queue-by-loss-on-weekdays": queue(
            capacity={"mon-fri": 4, "sat-sun": 1}, costs=costs, rank_by="expected-loss"
        ),
        "ranges-bands-daily": triage(actions=actions, time="day", capacity={"review": 2}),
    }


def logs():
    """Return rules with a holdout, an audit or overrides."""
    costs, loss = Costs(fn="amount", fp=15), {"rank_by": "expected-loss"}
    drawn = {"holdout": 0.3, "audit": 0.2, "key": "id"}
    two = {"costs": costs, "override": "forced", **drawn}
    several = {**drawn, "holdout": {"decline": 0.3}, "override": "forced_action"}
    weekdays = {"mon-fri": 3, "sat-sun": 1}
    return {
        "holdout": decide(costs=costs, holdout=0.3, key="id"),
        "audit": decide(maximize="recall", min_precision=0.5, audit=0.2, key="id"),
        "overrides": decide(costs=costs, override="forced"),
        "logged": decide(**two),
        "logged-segments": decide(per_segment="region", **two),
        "logged-late-labels": decide(time="day", label_time="reported", **two),
        "logged-queue": queue(capacity=4, threshold=0.1, **two),
        "logged-queue-by-loss-on-weekdays": queue(capacity=weekdays, **two, **loss),
        "logged-bands": triage(**several),
        "logged-bands-daily": triage(time="day", capacity={"review": 2, "decline": 1}, **several),
        "logged-least-cost-on-weekdays": triage(
            time="day", capacity={"review": weekdays}, **several, **loss
        ),
    }


def named_models():
    """Return a queue with a salted holdout and a live rule, as its history grows."""
    drawn = {"holdout": 0.3, "audit": 0.2, "key": "id"}
    first = queue(capacity=4, costs=Costs(fn="amount", fp=15), model="v1", **drawn)
    second = first.carry("logit", data=ROWS, model="v2")
    revised = cutline.review(second, data=ROWS, capacity=2, labels_complete=True).policy
    return {
        "named-model": first,
        "named-model-carried": second,
        "named-model-carried-revised": revised,
        "named-model-carried-revised-live": revised.live(),
    }


def made_live(fitted):
    names = [
        *("bands-two-daily-capacities", "bands-weekdays", "bands-daily-max-rate"),
        *("bands-daily-min-recall", "bands-lower-two-capacities-on-weekdays"),
        *("least-cost-daily-capacity", "least-cost-weekdays", "least-cost-daily-max-rate"),
        *("least-cost-daily-min-recall", "least-cost-segments-on-weekdays"),
        *("classes-daily-max-rate", "ranges-queue", "ranges-bands-daily"),
        *("logged-queue", "logged-queue-by-loss-on-weekdays"),
        *("logged-bands-daily", "logged-least-cost-on-weekdays"),
    ]
    return {f"{name}-live": fitted[name].live() for name in names}


def carried(fitted):
    """Return policies that were carried to another score, some of them after `live`."""
    names = [
        *("segments", "logged", "logged-queue", "logged-queue-by-loss-on-weekdays"),
        *("logged-bands-daily", "logged-least-cost-on-weekdays", "least-cost-segments-on-weekdays"),
    ]
    first = Policy.load(RELEASED / "format-1/queue-weekly.json")
    sources = {name: fitted[name] for name in names} | {
        "logged-queue-live": fitted["logged-queue"].live(),
        "logged-bands-daily-live": fitted["logged-bands-daily"].live(),
        "logged-least-cost-on-weekdays-live": fitted["logged-least-cost-on-weekdays"].live(),
        "format-1-queue": first,
        "format-1-queue-with-a-note": Policy.load(RELEASED / "format-1/queue.json"),
    }
    return {f"{name}-carried": each.carry("old_score", data=ROWS) for name, each in sources.items()}


def reviewed(fitted):
    """Return policies that a review kept, and that one revised."""

    def after(verdict, policy, data=ROWS, **more):
        review = cutline.review(policy, data=data, **more)
        if review.verdict != verdict:
            raise SystemExit(f"This review was to say {verdict}:\n{review}")
        return review.policy

    noted = Policy.load(RELEASED / "format-1/queue.json").carry("logit", data=ROWS)
    drifted = ROWS.with_columns(pl.col("score") / 4)
    return {
        "format-1-queue-carried-kept": after("keep", noted),
        "logged-kept": after("keep", fitted["logged"]),
        "logged-bands-daily-kept": after("keep", fitted["logged-bands-daily"]),
        "logged-revised": after("revise", fitted["logged"], drifted),
        "logged-queue-revised": after("revise", fitted["logged-queue"], capacity=2),
        "bands-weekdays-revised": after("revise", fitted["bands-weekdays"], drifted),
    }
