"""The words for each kind of finding.

In a sentence, `{cost:money}` writes a fact with one of the writers below, `{rows:#row}` counts
it, and `{--label_delay:90d}` spells an option as this user would type it.
"""

from collections.abc import Callable
from string import Formatter
from typing import Any

from cutline.core.messages.findings import Caveat, Finding, Note
from cutline.core.messages.numbers import Money, amount, percent, rough, typed
from cutline.core.messages.wording import capitalised, counted, listing, option, quote

SENTENCES = {
    # The rows.
    "coarse": "Scores were rounded to {cuts:,} thresholds. Counts at a threshold are exact, but a "
    "better one may lie between two of them.",
    "restated": "Figures are restated at a prevalence of {prevalence:.4g}: the "
    "{observed:#negative} in the data stand for {negatives:,.0f}.",
    "one_class": "There are no {lacking}s, so the measures that need them are undefined. Counts "
    "and costs still hold.",
    "too_few": "With {rows:#{label}} there are too few to decide on: take this threshold as a "
    "first guess, and decide again with {wanted} or more.",
    "thin_class": "The class {label:quote} has only {rows:#row}, too few to judge what it "
    "costs. Decide again with {wanted} or more.",
    # A fitted rule.
    "forced": "{rows:#row has/rows have} a forced action. The figures include them, and the rule "
    "was chosen, under any limits, on the others.",
    "trivial": "To give every row {action:quote} would cost {cost:money}, less than the "
    "{own:money} of this rule.",
    "dear_rows": "{rows:#row carries/rows carry} {share:percent} of the cost, so it will swing "
    "widely from one file to the next.",
    "floors_hold_overall": "The floors hold overall, but not in {missing} of {segments} segments.",
    "floors_missed": "The floors are missed in {missing} of {segments} segments.",
    "idle_bands": "With {--per_segment} the rule goes by expected loss, and has no bands.",
    "idle_exact": "{--exact:True} changes nothing here, as only bands are smoothed.",
    "idle_calibrate": "{--calibrate:False} changes nothing here, as bands are never calibrated.",
    "straddling_ties": "In {periods:#{per}} a tie lies across the capacity, so the figures are the "
    "mean over its orders: from {worst:,} to {best:#hit}.",
    "empty_periods": "Left out {periods:#{per}} with no rows between the first and the last. "
    "Their capacity is not counted as unused.",
    "part_periods": "The rows cover only part of {periods:#{per}}, and the figures give each a "
    "whole {per}'s places. A year's figures and the live rule count only the part.",
    "few_periods": "Under {wanted} whole {per}s are too few periods for a range on the cost.",
    # A review's verdict.
    "queue_overrun": "The policy queues {queued:,} cases where the team can now check {room:,}.",
    "action_overrun": "The policy gives {action:quote} to more rows than the {room:,} that now "
    "fit.",
    "over_capacity": "{action:quote} gets {load:rough} cases {period}, clearly over its capacity "
    "of {room:rough}.",
    "over_amount": "There are {value:,.0f} {label}, clearly over the ceiling of {limit:,.0f}.",
    "under_floor": "{label:capital} is {value:.4g}, clearly under its floor of {limit:g}.",
    "over_ceiling": "The {label} is {value:.4g}, clearly over its ceiling of {limit:g}.",
    "would_save": "A fresh decision would save about {saving:money} ({low:money} to {high:money}).",
    "would_raise": "A fresh decision would raise {measure} by about {saving:.3g} ({low:.3g} to "
    "{high:.3g}).",
    "known_gain": "{gain} That was so when the policy was made, and is no reason to revise.",
    "unsure": "A fresh decision may be much better, but there is too little data to be sure.",
    "one_period": "One {per} is too few to tell a saving from noise.",
    "margins": "No guarantee can rest on estimated labels, so a fresh decision has none. It keeps "
    "a margin instead: {asks:list}.",
    "no_fresh_decision": "No fresh decision can be made. {cause}",
    "other_actions": "{rows:#row} got another action than this policy gives, as they would under "
    "an earlier one. The figures are of what was done, and the verdict is on this policy.",
    "old_terms": "The kept policy still holds its old costs and capacity. Decide anew to change "
    "them.",
    "poor_model": "Precision and recall are both far below the promise. No threshold mends that: "
    "look at the model.",
    # Alarms.
    "overall": "{change:capital}",
    "in_segment": "In segment {segment:quote}, {change}",
    "cost_changed": "the cost is {value:money}, clearly {side} the {promised:money} that was "
    "promised for as many rows.",
    "rate_changed": "the {rate} rate is {value:.2%}, clearly {side} the {promised:.2%} that the "
    "policy was made for.",
    "departed": "{rows} have {known:rough} known positives, clearly {side} than the {due:rough} "
    "expected by now.",
    "off_the_rule": "{rows:#row} that the log gives to this policy got another action than its "
    "rule gives. Check the score column, and the query or the code that runs it.",
    "alert_rate_drift": "The alert rate is {value:.2%}, far from the {promised:.2%} that the "
    "policy expected. The scores or the cases may have changed. If the model was retrained, move "
    "the policy to it with carry.",
    "score_drift": "{value:.2%} of the cases reach the policy's usual cut-off, far from the "
    "{promised:.2%} that did. The scores may have changed. If the model was retrained, move the "
    "policy to it with carry.",
    "review_soon": "{sign} Review the policy soon.",
    # A backtest.
    "under_way": "The {way} rule breaks a limit. {breach}",
    "no_first_rule": "Left out {periods:#{every}} before any rule could be fitted.",
    "rule_kept": "The last rule was kept for {periods:#{every}} in which none could be fitted. "
    "{cause}",
    "never_retuned_labels": "The first rule was kept for {periods:#{every}} in which none could be "
    "fitted, as there were too few labels. {cause}",
    "never_retuned_limits": "The first rule was kept for {periods:#{every}} in which none could be "
    "fitted within the limits. {cause}",
}

#: The kinds that bear on an answer's truth, and so are also warnings.
_CAVEATS = {"too_few", "thin_class", "unsure"}


class _Wording(Formatter):
    def __init__(self, money: Money) -> None:
        self._writers: dict[str, Callable[[Any], str]] = {
            "money": money.rough,
            "capital": capitalised,
            "list": listing,
            **{write.__name__: write for write in (amount, percent, quote, rough, typed)},
        }

    def sentence(self, finding: Finding) -> str:
        return self.vformat(SENTENCES[finding.kind], (), finding.facts)

    def get_value(self, key: Any, args: Any, kwargs: Any) -> Any:
        if key.startswith("--"):
            return lambda value: option(key.removeprefix("--"), value)
        return self.sentence(fact) if isinstance(fact := kwargs[key], Finding) else fact

    def format_field(self, value: Any, format_spec: str) -> Any:
        if callable(value):
            return value({"": None, "True": True, "False": False}.get(format_spec, format_spec))
        if format_spec.startswith("#"):
            return counted(value, *format_spec.removeprefix("#").split("/"))
        write = self._writers.get(format_spec)
        return write(value) if write else format(value, format_spec)


def sentence(note: Note, money: Money) -> str:
    """Put a note into words."""
    if isinstance(note, str):
        return note
    words = _Wording(money).sentence(note)
    return Caveat(words) if note.kind in _CAVEATS else words
