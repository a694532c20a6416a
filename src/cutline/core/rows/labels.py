"""Which labels are positive."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import lru_cache

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import counted, listing, option, quote

#: The pairs that need no `positive`, which is first. A boolean is the same label as 1 or 0.
_PAIRS = (("1", "0"), ("1", "-1"), ("yes", "no"), ("y", "n"))
_POSITIVES = {positive for positive, _ in _PAIRS}
_BOOLEANS = {"true": "1", "false": "0"}


def _key(label: object) -> str:
    """Return the one spelling of a label, whatever its case, spaces or number format."""
    return _spelling(label.decode(errors="replace") if isinstance(label, bytes) else str(label))


@lru_cache(maxsize=256)
def _spelling(label: str) -> str:
    text = unicodedata.normalize("NFC", label).strip().casefold()
    try:
        return str(Decimal(text).normalize() + 0)
    except (InvalidOperation, ArithmeticError):
        return _BOOLEANS.get(text, text)


def same_label(one: object, other: object) -> bool:
    """Whether two labels are one, whatever their case, spaces or number format."""
    return _key(one) == _key(other)


def _keys(labels: object) -> frozenset[str]:
    if labels is None:
        return frozenset()
    several = isinstance(labels, Iterable) and not isinstance(labels, str | bytes)
    return frozenset(map(_key, labels if several else [labels]))  # type: ignore[call-overload]


@dataclass(frozen=True)
class LabelRule:
    """The labels that the user has named as positive and as negative, if any."""

    positive: frozenset[str]
    negative: frozenset[str]

    @classmethod
    def of(cls, positive: object = None, negative: object = None) -> "LabelRule":
        """Make the rule from a label, or a list of labels, for each class."""
        rule = cls(_keys(positive), _keys(negative))
        if both := sorted(rule.positive & rule.negative):
            raise InputError(
                f"{quote(both[0])} is given for both {option('positive')} and "
                f"{option('negative')}, and letter case does not tell labels apart. "
                "Give each label to one class."
            )
        return rule

    def is_positive(self, label: object) -> bool:
        """Whether a label is positive. The answer is valid only if `check` accepts the labels."""
        if self.positive or self.negative:
            key = _key(label)
            return key in self.positive if self.positive else key not in self.negative
        return _key(label) in _POSITIVES

    def names(self, label: object) -> bool:
        """Whether a label is one of those that were given for either class."""
        return _key(label) in self.positive | self.negative

    def check(self, counts: Mapping[object, int], column: str) -> None:
        """Refuse labels that this rule cannot split into two classes beyond doubt."""
        if not (self.positive or self.negative) and {*map(_key, counts)} <= {*_PAIRS[0]}:
            return
        totals: Counter[str] = Counter()
        shown: dict[str, object] = {}
        for label, rows in sorted(counts.items(), key=lambda item: (-item[1], str(item[0]))):
            totals[_key(label)] += rows
            shown.setdefault(_key(label), label)
        if cure := self._cure([key for key, _ in totals.most_common()], shown):
            order = sorted(totals, key=totals.__getitem__, reverse=len(totals) > 2)
            held = (f"{quote(shown[key])} ({counted(totals[key], 'row')})" for key in order)
            raise InputError(f"{column} holds {listing(held)}.\n{cure}")

    def _cure(self, commonest_first: list[str], shown: Mapping[str, object]) -> str | None:
        found = set(commonest_first)
        unlisted = [key for key in commonest_first if key not in self.positive | self.negative]
        positive, negative = option("positive"), option("negative")
        if not unlisted:
            return None
        if self.positive and self.negative:
            strays = listing(quote(shown[key]) for key in unlisted)
            return f"Add {strays} to {positive} or {negative}, or remove those rows."
        if len(found) > 4 and all(map(str.isdecimal, found)):
            return (
                "These look like counts. If each row is a band of scores, give it one row for each "
                f"class, with that class as its label and its number in {option('counts')}. If "
                f"they are grades, list every value under {positive} or {negative}."
            )
        if len(found) > 2:
            return f"Labels have two classes. List every value under {positive} or {negative}."
        rarest = option("positive", shown[commonest_first[-1]])
        if self.positive or self.negative:
            named = listing(map(quote, sorted(self.positive | self.negative)), "or")
            return f"Neither is {named}. Did you mean {rarest}?" if len(unlisted) > 1 else None
        if any(found <= set(pair) for pair in _PAIRS):
            return None
        return f"Say which one you want to catch: {rarest}"
