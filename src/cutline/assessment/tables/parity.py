"""How often each group is flagged and passed, and how often wrongly, against a reference."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from cutline.assessment.groups import Flags, GroupCounts
from cutline.assessment.variation import Variation, own_clusters
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import listing, option, quote
from cutline.core.numeric.arrays import ratio
from cutline.core.output.result import Result, tidy
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source, by_key
from cutline.metrics.estimate import Estimate
from cutline.metrics.intervals import percentile
from cutline.metrics.posterior import Posterior
from cutline.metrics.scored import ScoredData
from cutline.rules.threshold import Known

#: A smaller group may be passed most by chance, so it is no reference unless it is the largest.
LEAST_REFERENCE = 100


@dataclass(frozen=True)
class Group(Result):
    """One group's size and rates, with 95% intervals."""

    group: str
    rows: float
    alert_rate: Estimate
    #: Its pass rate over that of the `reference`, by default the large group passed most.
    pass_ratio: Estimate
    reference: bool
    #: Its recall and its false-positive rate, less those of the reference.
    recall_gap: Estimate
    fpr_gap: Estimate


def parity(
    segments: Mapping[str, GroupCounts], data: ScoredData, cases: Source, flags: Flags, seed: int
) -> tuple[Group, ...]:
    """Return each segment's rates under a rule, the largest segment first."""
    clustered = {}
    if segments and data.is_clustered:
        clustered = cases.fold(partial(_clusters, flags=flags), by_key(Variation.__add__))
    rates, draws = {}, {}
    for place, (name, own) in enumerate(segments.items()):
        # Each group has draws of its own, and any mix of the classes: the base rate is the whole's.
        resampling = replace(data.resampling(seed + place, replicates=4000), stratified=False)
        clusters = clustered[name].clusters(own.split) if clustered else ()
        posterior = Posterior(own.split, resampling, clusters=clusters)
        rates[name] = posterior.estimate("alert_rate", float(own.counts.alert_rate))
        draws[name] = {rate: posterior.draws(rate) for rate in ("alert_rate", "recall", "fpr")}
    sizes = {name: own.split.rows.sum() for name, own in segments.items()}
    large = [name for name in sizes if sizes[name] >= min(LEAST_REFERENCE, max(sizes.values()))]
    top = min(large, key=lambda name: (rates[name].value, -sizes[name]), default="")
    if segments and (wanted := data.origin.options.get("reference")) is not None:
        top = _named(wanted, segments)

    def gap(name: str, rate: str) -> Estimate:
        value = float(getattr(segments[name].counts, rate) - getattr(segments[top].counts, rate))
        return percentile(value, draws[name][rate] - draws[top][rate], 0.95, (-1, 1))

    def group(name: str) -> Group:
        value = float(ratio(1 - rates[name].value, 1 - rates[top].value))
        passed = (1 - draws[each]["alert_rate"] for each in (name, top))
        share, rows = (
            percentile(value, ratio(*passed), 0.95, (0, np.inf)),
            segments[name].counts.rows,
        )
        gaps = gap(name, "recall"), gap(name, "fpr")
        return Group(name, tidy(rows), rates[name], share, name == top, *gaps)

    return tuple(sorted(map(group, segments), key=lambda each: -each.rows))


def _clusters(rows: Sample, flags: Flags) -> dict[str, Variation]:
    members = rows.groups["segment"].members().items()
    return {n: Variation.of(rows[own], flags, {"cluster": own_clusters}) for n, own in members}


def _named(wanted: Any, segments: Mapping[str, GroupCounts]) -> str:
    if (name := Known(segments)(str(wanted).strip())) is None:
        raise InputError(
            f"{option('reference')} is {quote(str(wanted))}, which is no group. "
            f"The groups are {listing(map(quote, segments))}."
        )
    return name
