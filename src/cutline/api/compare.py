"""`cutline.compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

from cutline.api.loading import tally
from cutline.core import checks
from cutline.core.costs import Costs
from cutline.core.errors import InputError, option
from cutline.core.source import InMemory
from cutline.results import comparison
from cutline.results.comparison import Comparison
from cutline.sources.costs import by_action
from cutline.sources.inputs import Inputs, load
from cutline.sources.validation import OTHER_SCORE

MOST_MODELS = 20


def compare(
    labels: Any,
    scores: Mapping[str, Any] | Sequence[str],
    *,
    costs: Costs | None = None,
    top_k: float | None = None,
    seed: int = 0,
    **inputs: Unpack[Inputs],
) -> Comparison:
    """Compare two or more models on the same rows.

    Args:
        labels, costs, seed, **inputs: As for `evaluate`.
        scores: Each model's name and scores, or with `data` a list of columns.
        top_k: The number of alerts at which to compare recall. By default it is the first
            model's at its own threshold, or without costs the number of positives.

    >>> c = compare([1, 0, 1, 0], {"old": [4, 3, 2, 1], "new": [4, 2, 3, 1]})
    >>> c.differences[0].roc_auc.value, c.verdict
    (-0.25, 'This data cannot tell "old" and "new" apart.')
    """
    models = _models(scores)
    alerts = None if top_k is None else checks.amount("top_k", top_k, zero=False)
    first, *others = models
    roles = {
        "label": labels,
        "score": models[first],
        **{OTHER_SCORE + n: models[n] for n in others},
    }
    loaded = load(roles, by_action(costs), inputs)
    sample = loaded.source.collect("compare")
    tallied = {
        name: tally(replace(loaded, source=InMemory(replace(sample, scores=own, other_scores={}))))
        for name, own in {first: sample.scores, **sample.other_scores}.items()
    }
    return comparison.compare(tallied, alerts, checks.whole("seed", seed))


def _models(scores: Any) -> dict[str, Any]:
    if isinstance(scores, Mapping):
        models = {str(name): column for name, column in scores.items()}
    elif isinstance(scores, list | tuple) and all(isinstance(name, str) for name in scores):
        models = {name: name for name in scores}
    else:
        raise InputError('Give the scores by name, such as {"old": old_scores, "new": new_scores}.')
    if not 2 <= len(models) <= MOST_MODELS or len(models) < len(scores):
        raise InputError(
            f"A comparison takes from 2 to {MOST_MODELS} models with different names. "
            f"Give {option('score')} once for each."
        )
    return models
