"""Giving every row of a source its action, where rows in different batches compete for places.

Only the rows that gain most can get a place. They are gathered and given their actions together,
and every other row gets its best unlimited action where it lies.
"""

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cutline.core.arrays import Bools, Floats, Integers
from cutline.core.groups import Groups
from cutline.core.sample import Sample
from cutline.core.source import Source, by_key
from cutline.rules.actions import ActionRule, Options
from cutline.rules.places import NO_GAIN, best_rows

#: For each period, a gain for each limited action.
Bars = Mapping[Any, Floats]


@dataclass(frozen=True)
class ActionRun:
    """The rows that competed for a place, with their actions."""

    rule: ActionRule
    #: The gain that it took to compete, and the least that got a place.
    entry: Bars
    cutoffs: Bars
    contenders: list[tuple[Sample, Integers]]

    @classmethod
    def of(cls, rule: ActionRule, source: Source) -> "ActionRun":
        """Share out the places."""
        if not rule.capacities:
            return cls(rule, {}, {}, [])
        places = sum(rule.capacities.values())

        def merge(left: list[Floats], right: list[Floats]) -> list[Floats]:
            return [_top(np.append(*both), places) for both in zip(left, right, strict=True)]

        tops = source.fold(partial(_top_gains, rule, places), by_key(merge))
        entry = {p: np.array([own.min(initial=np.inf) for own in top]) for p, top in tops.items()}
        batches = source.fold(partial(_contenders, rule, entry), operator.add)
        options = Options(
            *(
                np.concatenate(part, axis=-1)
                for part in zip(*map(rule.options, batches), strict=True)
            )
        )
        periods = _joined([rows.periods_or_all(rule.per) for rows in batches], list(entry))
        chosen = rule.choose(options, periods)
        placed = np.where(chosen == np.array(rule.limited)[:, None], options.gains, np.inf)
        cutoffs = {p: placed[:, rows].min(axis=1) for p, rows in periods.members().items()}
        actions = np.split(chosen, np.cumsum([len(rows) for rows in batches])[:-1])
        return cls(rule, entry, cutoffs, list(zip(batches, actions, strict=True)))


def settled(rule: ActionRule, entry: Bars, rows: Sample) -> tuple[Sample, Integers]:
    """Return the rows that did not compete, with their actions."""
    options = rule.options(rows)
    if not rule.capacities:
        return rows, options.fallback
    others = np.flatnonzero(~_competes(rule, entry, rows, options))
    return rows[others], options.fallback[others]


def by_cutoffs(rule: ActionRule, cutoffs: Bars, rows: Sample) -> Integers:
    """Return the actions of any rows by their gains alone, so that a tie at a capacity all fits."""
    options = rule.options(rows)
    if not rule.capacities:
        return options.fallback
    margins = options.gains - _bars(rule, cutoffs, rows)
    limited = np.array(rule.limited)[margins.argmax(axis=0)]
    return np.where(margins.max(axis=0) >= 0, limited, options.fallback)


def _top(gains: Floats, most: int) -> Floats:
    return gains[best_rows(gains, most)]


def _top_gains(rule: ActionRule, places: int, rows: Sample) -> dict[Any, list[Floats]]:
    gains, periods = rule.options(rows).gains, rows.periods_or_all(rule.per).members()
    return {period: [_top(each[own], places) for each in gains] for period, own in periods.items()}


def _bars(rule: ActionRule, bars: Bars, rows: Sample) -> Floats:
    periods, none = rows.periods_or_all(rule.per), np.full(len(rule.limited), np.inf)
    table = np.array([bars.get(name, none) for name in periods.names]).reshape(-1, len(none))
    return table[periods.codes].T


def _competes(rule: ActionRule, entry: Bars, rows: Sample, options: Options) -> Bools:
    reaching = (options.gains >= _bars(rule, entry, rows)) & (options.gains > NO_GAIN)
    return np.asarray(reaching.any(axis=0))


def _contenders(rule: ActionRule, entry: Bars, rows: Sample) -> list[Sample]:
    return [rows[np.flatnonzero(_competes(rule, entry, rows, rule.options(rows)))]]


def _joined(parts: list[Groups], names: list[Any]) -> Groups:
    position = {name: at for at, name in enumerate(names)}
    codes = [
        np.array([position[n] for n in part.names], dtype=np.intp)[part.codes] for part in parts
    ]
    return Groups(np.concatenate(codes), names)
