"""Reading labelled rows as a policy's own were read, wherever the user says nothing else."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from cutline.api.label_inputs import LabelInputs, says_when_labels_come
from cutline.api.rows import LabelledRows, load_labelled
from cutline.assessment.monitoring.scope import POLICY
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option
from cutline.core.rows.origin import EARLIER_SCORE, OUTCOME_ROLES
from cutline.policy import reading, rule_costs
from cutline.policy.history import models_of
from cutline.policy.live import live_terms
from cutline.policy.record import PolicyRecord
from cutline.rules.rule import OVERRIDE
from cutline.sources.actions import GivenCosts


@dataclass(frozen=True)
class PolicyRows:
    """A policy, with what the user said of how to read new rows for it."""

    record: PolicyRecord
    inputs: LabelInputs
    labels_complete: bool

    def load(
        self, roles: Mapping[str, Any], costs: GivenCosts | None, timezone: str | None
    ) -> LabelledRows:
        """Open the rows, given the values or the column of each role, or `None`."""
        record, needs, data = self.record, self.record.rule.needs, self.inputs.get("data")
        of_the_rule = {role: roles[role] for role in ("score", "entity", "per_segment")}
        live, label = live_terms(record), roles["label"]
        if label is None and self.inputs.get("outcomes") is not None:
            label = reading.column(record, "label", None, data)
        # A live cut-off needs no entity, but its team's places are counted in them.
        counts_entities = live is not None and "entity" in record.columns
        entity = of_the_rule.pop("entity") if counts_entities else None
        roles = {
            **{role: roles[role] for role in ("time", "segment", "key")},
            **({} if label is None else {"label": label}),
            **({"entity": entity} if counts_entities else {}),
            **reading.rule_columns(
                record, needs, of_the_rule | {"time": roles["time"] if needs.per else None}, data
            ),
            **rule_costs.columns(record.rule, data),
        }
        if costs is None:
            costs = reading.own_costs(record.costs, data)
            self._check_currency()
        capacity = live[0] if live else needs
        inputs, zone = self._with_defaults, capacity.timezone or record.timezone or timezone
        rows = load_labelled(
            roles,
            costs,
            inputs,
            labels_complete=self.labels_complete,
            timezone=zone,
            usual=self._usual,
            per=capacity.per,
            usual_delay=self._delay,
        )
        # The policy's own holdout and audit are asked for again, so that a revised one keeps them.
        shares: dict[str, dict[str, float]] = {}
        for action, sampling in record.log.samples.items() if record.log else ():
            shares.setdefault(sampling.reason, {})[action] = sampling.share
        return rows.also(options=shares)

    def _usual(self, is_column: Callable[[str], bool]) -> dict[str, str]:
        """Find the policy's own columns, for the roles that the user has said nothing of."""
        columns, roles = self.record.columns, ["label", "count", "cluster", "time", OVERRIDE]
        if live_terms(self.record) and is_column(columns.get("time", "")):
            roles.append("entity")
        if self.inputs.get("outcomes") is not None:
            roles.append("key")
        if not self.labels_complete:
            if is_column("propensity"):  # A log is held to its keys.
                roles.append("key")
            if all(self.inputs.get(role) is None for role in OUTCOME_ROLES):
                roles += [*OUTCOME_ROLES, "taken"]
            if not says_when_labels_come(self.inputs):
                roles.append("label_time")
        found = {r: columns[r] for r in roles if r in columns and is_column(columns[r])}
        return found | self._logged(is_column)

    def _logged(self, is_column: Callable[[str], bool]) -> dict[str, str]:
        """Find what was done with each row and, in a log, by which policy and on which score."""
        record = self.record
        if not is_column(record.rule.decision):
            return {}
        found = {"taken": record.rule.decision}
        if not is_column(POLICY):
            return found
        found |= {role: role for role in (POLICY, "reason") if is_column(role)}
        for column in reversed(list(models_of(record).earlier.values())):
            if column and column != record.columns.get("score") and is_column(column):
                return found | {EARLIER_SCORE: column}
        return found

    @property
    def _delay(self) -> str | None:
        """The policy's label delay, if the user has said nothing of when labels come."""
        if self.labels_complete or says_when_labels_come(self.inputs):
            return None
        return self.record.label_delay

    @property
    def _with_defaults(self) -> LabelInputs:
        record, inputs = self.record, self.inputs.copy()
        lower = record.rule.needs.lower_is_positive
        if inputs.get("lower_is_positive") not in (None, lower):
            raise InputError(
                f"This policy flags {'low' if lower else 'high'} scores. "
                f"Leave out {option('lower_is_positive')}, or decide anew."
            )
        inputs["lower_is_positive"] = lower
        if inputs.get("positive") is None and inputs.get("negative") is None:
            inputs["positive"] = record.positive or None
            inputs["negative"] = record.negative or None
        if inputs.get("weights") is None and inputs.get("data") is not None:
            inputs["weights"] = record.columns.get("weight")
        inputs["currency"] = inputs.get("currency") or record.currency
        return inputs

    def _check_currency(self) -> None:
        own, given = self.record.currency, self.inputs.get("currency")
        if own and given and given != own:
            raise InputError(
                f"The policy's costs are in {own}, and {option('currency', given)} "
                "converts nothing. Leave it out, or give the costs in that currency."
            )
