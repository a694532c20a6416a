"""Applying a capacity to rows that may be only part of a period."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cutline.assessment.usual_period import UsualPeriod, extents
from cutline.core.arguments import checks
from cutline.core.messages.errors import InputError
from cutline.core.messages.findings import Caveat
from cutline.core.messages.wording import counted, listing, option, quote, speaks_flags
from cutline.core.rows.sample import Sample
from cutline.policy.record import PolicyRecord

#: A period may be a part if its rows, or the time that they span, are under this share of a quiet
#: period's. More finds shorter gaps, and also doubts days that are merely very quiet.
_PART = 0.6
#: A sign that has less to go on must be this strong.
_SMALL_PART = 0.25
#: Fewer rows than this may span little time by chance.
_MANY = 30


def with_places_left(policy: PolicyRecord, capacity: Any) -> PolicyRecord:
    """Return the policy with only so many places to give out: a number, or one for each action."""
    rule = policy.rule
    if rule.capacity is None:
        raise InputError(f"This policy has no capacity. Leave out {option('capacity')}.")
    limited = list(rule.capacity.places)
    given = capacity if isinstance(capacity, Mapping) else {limited[0]: capacity}
    if given.keys() != set(limited):
        example = ",".join(f"{action}=12" for action in limited)
        raise InputError(
            f"{option('capacity')} must give the places left for {listing(map(quote, limited))}, "
            f"as in {example if rule.decision == 'action' else 12}."
        )
    left = {action: (checks.whole("capacity", places),) * 7 for action, places in given.items()}
    return replace(policy, rule=rule.with_places(left))


def check_periods(policy: PolicyRecord, rows: Sample, *, has_places_left: bool) -> list[str]:
    """Refuse to give a whole period's places to a part of it, and note ends that may be parts."""
    per = policy.rule.needs.per
    if per is None or not len(rows):
        return []
    periods = dict(sorted(extents(rows, per).items()))
    if has_places_left:
        if len(periods) > 1:
            raise InputError(
                f"{option('capacity')} is the places left in one {per}, and these rows lie in "
                f"{len(periods):,}.\nApply the policy to each {per}'s rows in turn."
            )
        return []
    usual = policy.usual_period or UsualPeriod(None, None)
    short, sure = [], 0
    for start in dict.fromkeys([min(periods), max(periods)]):
        own = UsualPeriod.of_one(periods[start], start, per)
        may_be_part, is_sure = _is_part(own, usual, is_alone=len(periods) == 1)
        if may_be_part:
            short.append(f"the {per} of {start} ({counted(periods[start].rows, 'row')})")
            sure += is_sure
    if not short:
        return []
    cause = (
        f"These rows seem to be only part of {' and of '.join(short)}. Each run gives out a whole "
        f"{per}'s capacity, so several runs in one {per} would pass it."
    )
    live = option("live", True) if speaks_flags.get() else "policy.live()"
    if sure == len(periods):
        raise InputError(
            f"{cause}\nGive whole {per}s, or decide rows as they come with {live}, or say how many "
            f"places are left for these rows with {option('capacity')}."
        )
    return [Caveat(f"{cause} If the rest is still to come, give whole {per}s, or use {live}.")]


def _is_part(own: UsualPeriod, usual: UsualPeriod, *, is_alone: bool) -> tuple[bool, bool]:
    """Say whether a period's rows may be only a part of it, and whether they surely are."""
    share = own.rows / usual.rows if own.rows and usual.rows else None
    is_few = share is not None and share < _PART
    if own.span is None:  # Few rows alone may be quiet days, unless they are all that there is.
        return is_few, is_alone and share is not None and share < _SMALL_PART
    spanned = own.span / (usual.span or 1)
    if usual.span is None:  # The team's usual hours are not known.
        is_brief = spanned < _SMALL_PART and (share is None or share < _SMALL_PART)
        return is_few or is_brief, is_brief
    is_brief = spanned < _PART and (is_few or (own.rows or 0) >= _MANY)
    return is_few or is_brief, is_brief
