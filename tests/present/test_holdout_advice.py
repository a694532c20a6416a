"""`triage` says what a holdout is for, where an action may hide outcomes and none is drawn."""

import pytest
from cases import ACTIONS, ROWS

import cutline


def screen(last="decline", costs=ACTIONS["decline"], **more):
    actions = {"approve": ACTIONS["approve"], "review": ACTIONS["review"], last: costs}
    return str(cutline.triage("fraud", "score", data=ROWS[::6], actions=actions, **more))


@pytest.mark.parametrize("name", ["decline", "Block", "auto_reject"])
@pytest.mark.parametrize("more", [{}, {"capacity": {"review": 9}, "time": "day", "by": "country"}])
def test_it_is_said_on_the_first_screen(name, more):
    text = screen(name, **more)
    assert f'If "{name}" hides a row\'s outcome, use holdout to let' in " ".join(text.split())
    assert len(text.splitlines()) <= 20


@pytest.mark.parametrize(
    "terms",
    [
        {"holdout": {"decline": 0.05}, "key": "id"},
        {"last": "call the bank"},
        {"costs": {"positive": 1000, "negative": 1000}},
    ],
)
def test_it_is_not_said_with_a_holdout_or_where_no_row_is_stopped(terms):
    assert "hides a row's" not in screen(**terms)
