"""A comparison says the same whatever the order of its models, and over the whole of a range."""

import numpy as np
import pytest

import cutline
from cutline import Costs
from cutline.present.documents import document_of


def crossing(size=20_000):
    """One model is sure of a few cases, and another ranks all of them fairly well."""
    rng = np.random.default_rng(0)
    labels = rng.random(size) < 0.05
    is_plain = labels & (rng.random(size) < 0.45)
    return labels, {
        "sharp": rng.normal(size=size) + 5 * is_plain + 0.3 * labels,
        "broad": rng.normal(size=size) + 1.9 * labels,
        "twin": rng.normal(size=size) + 1.9 * labels,
        "poor": rng.normal(size=size) + 0.5 * labels,
    }


LABELS, MODELS = crossing()


def compared(names, **terms):
    return cutline.compare(LABELS, {name: MODELS[name] for name in names}, **terms)


def said(comparison):
    return " ".join(str(comparison).split())


@pytest.mark.parametrize("names", [["sharp", "broad"], ["twin", "broad"], list(MODELS)])
@pytest.mark.parametrize(
    "terms",
    [
        {},
        {"costs": Costs(60, 5)},
        {"costs": Costs("10..400", 5)},
        {"maximize": "recall", "min_precision": 0.05},
    ],
)
def test_the_order_of_the_models_changes_nothing(names, terms):
    one, other = compared(names, **terms), compared(names[::-1], **terms)
    assert str(one) == str(other)
    assert document_of(one).cards() == document_of(other).cards()
    assert one.to_frame().equals(other.to_frame())
    pairs = {(pair.b, pair.a): pair for pair in other.differences}
    for pair in one.differences:
        for name in ("roc_auc", "average_precision", "recall", "cost"):
            own, reverse = getattr(pair, name), getattr(pairs[pair.a, pair.b], name)
            assert own is None or (own.low, own.high) == pytest.approx(
                (-reverse.high, -reverse.low)
            )


def test_every_card_is_of_the_advised_model_under_its_own_rule():
    comparison = compared(["sharp", "broad"], costs=Costs(400, 5))
    precision, recall, cost = document_of(comparison).cards()
    own = cutline.decide(LABELS, MODELS["broad"], costs=Costs(400, 5)).point
    assert all('"broad"' in card.meaning for card in (precision, recall, cost))
    assert (precision.value, recall.value) == (f"{own.precision:.0%}", f"{own.recall:.0%}")


def test_the_headline_never_praises_the_auc_of_the_dearer_model():
    comparison = compared(["broad", "sharp"], costs=Costs(10, 5))
    assert comparison.models["broad"].roc_auc > comparison.models["sharp"].roc_auc
    assert said(comparison).startswith('"sharp" is cheaper than "broad", though its AUC is worse.')


def test_with_no_clear_lead_it_says_what_to_do():
    comparison = compared(["twin", "broad"], costs=Costs(60, 5))
    assert f'Keep the model in use. If none is, take "{comparison.leaders[0]}"' in said(comparison)


def test_a_model_is_behind_only_if_it_is_so_over_the_whole_range():
    comparison = compared(MODELS, costs=Costs("10..120", 5), currency="$")
    cheapest = {min(each.costs, key=each.costs.get) for each in comparison.scenarios}
    assert "sharp" in cheapest
    assert len(cheapest) > 1
    assert comparison.behind == ("poor",)
    assert f"The lead changes at about ${5 * comparison.crossings[0]:.0f} for a miss." in said(
        comparison
    )
