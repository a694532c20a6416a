"""What was done with each row: as a log says or, with no log, as the rule does."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cutline.assessment.performance import Performance
from cutline.core.money.costs import TWO_ACTIONS
from cutline.core.numeric.arrays import Bools, Floats, Integers, sums_by
from cutline.core.rows.groups import Groups
from cutline.core.rows.labels import LabelRule, same_label
from cutline.core.rows.sample import Sample
from cutline.rules.allocation import ACTION
from cutline.rules.logged import LogPlan
from cutline.rules.rule import OVERRIDE, Needs

_TAKEN, _REASON = "taken", "reason"
_YES_OR_NO = ("1", "0", "yes", "no", "y", "n")


@dataclass(frozen=True, eq=False)
class ActionsTaken:
    """Gives the action that was chosen for each row, and says which rows a sample drew.

    A row that was held out counts under the action that it was held out of, so that it can be set
    against a promise. What it cost to let it through is counted apart.
    """

    needs: Needs
    #: Gives the position of the action that the rule under review gives each row.
    replayed: Callable[[Sample], Integers]
    #: The position of each action that a log names, or `None` if the rule is replayed.
    logged: Mapping[str, int] | None
    #: The positions of the actions with a holdout, the one that hides most outcomes first.
    held_out_of: Sequence[int] = ()
    is_audited: bool = False

    @classmethod
    def of(cls, replay: Performance, plan: LogPlan | None) -> "ActionsTaken":
        """Read the log that some rows hold, if its actions are the rule's."""
        needs, source, columns = replay.rule.needs, replay.data.source, replay.data.origin.columns
        logged = None
        if _TAKEN in columns and "entity" not in needs.roles:
            names = source.fold(lambda rows: set(rows.groups[_TAKEN].members()), operator.or_)
            logged = _positions(names, needs.actions)
        taken = cls(needs, replay.row_actions, logged)
        if "propensity" not in columns:
            return taken
        planned = np.isin(needs.actions, list(plan.samples if plan else ()))
        hidden = source.total(taken.without_outcome)
        # An earlier policy in the log may have had a holdout that this one lacks.
        is_sampled = planned | (hidden > 0) if _REASON in columns else planned
        order = np.argsort(-hidden, kind="stable").tolist()
        held = [action for action in order if is_sampled[action] and action != needs.default]
        return replace(taken, held_out_of=held, is_audited=bool(is_sampled[needs.default]))

    def chosen(self, rows: Sample) -> Integers:
        """Return the position of each row's action, before any holdout."""
        return rows.kept(self, partial(self._chosen, rows))

    def _chosen(self, rows: Sample) -> Integers:
        if self.logged is None:
            return np.asarray(self.replayed(rows), dtype=np.intp)
        taken = rows.groups[_TAKEN]
        actions = np.array([self.logged.get(name, 0) for name in taken.names], np.intp)[taken.codes]
        if not self.held_out_of:
            return actions
        if _REASON in rows.groups:
            is_held = rows.groups[_REASON].are("holdout")
        else:
            is_held = _is_drawn(rows) & (actions == self.needs.default) & (not self.is_audited)
        if len(self.held_out_of) == 1:
            return np.where(is_held, self.held_out_of[0], actions)
        ruled = self.replayed(rows)
        wanted = np.where(np.isin(ruled, self.held_out_of), ruled, self.held_out_of[0])
        return np.where(is_held, wanted, actions)

    def overrides(self, rows: Sample) -> dict[str, Groups]:
        """Return the rows' forced actions by their role, if the rows or their log have those."""
        if OVERRIDE in rows.groups:
            return {OVERRIDE: rows.groups[OVERRIDE]}
        if self.logged is None or _REASON not in rows.groups:
            return {}
        codes = rows.groups[_REASON].are("override") * (1 + self.chosen(rows))
        return {OVERRIDE: Groups(codes, ["", *self.needs.actions])}

    def held_out(self, rows: Sample, chosen: Integers) -> Bools:
        """Return the rows that got the default action in place of the chosen one."""
        return _is_drawn(rows) & np.isin(chosen, self.held_out_of)

    def audited(self, rows: Sample, chosen: Integers) -> Bools:
        """Return the passed rows that were checked all the same."""
        return _is_drawn(rows) & np.equal(chosen, self.needs.default) & self.is_audited

    def is_unobserved(self, actions: Sequence[int], rows: Sample) -> Bools:
        """Return the rows of some actions that have no outcome."""
        return np.asarray(rows.unobserved & np.isin(self.chosen(rows), actions))

    def without_outcome(self, rows: Sample) -> Floats:
        """Count each action's rows that have no outcome."""
        hidden = rows.row_weights * rows.unobserved
        return sums_by(self.chosen(rows), hidden, len(self.needs.actions))

    def treated(self, rows: Sample) -> Sample:
        """Return the rows as lines that each have their action."""
        given = Groups(self.chosen(rows), self.needs.actions)
        return replace(rows, groups={**rows.groups, ACTION: given})


def _is_drawn(rows: Sample) -> Bools:
    if rows.propensities is None:
        return np.zeros(len(rows), dtype=bool)
    return np.asarray((rows.propensities < 1) & ~rows.unobserved)


def _positions(names: set[str], actions: Sequence[str]) -> dict[str, int] | None:
    """Return the action of each name in a log, unless some name is of none."""
    found = {}
    for name in names:
        alike = list(map(partial(same_label, name), actions))
        if any(alike):
            found[name] = actions.index(name) if name in actions else alike.index(True)
        elif actions == TWO_ACTIONS and any(same_label(name, each) for each in _YES_OR_NO):
            found[name] = int(LabelRule.of().is_positive(name))
        else:
            return None
    return found
