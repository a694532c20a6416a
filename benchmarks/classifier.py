"""Held-out cost of DecisionClassifier beside scikit-learn's TunedThresholdClassifierCV.

Usage: python benchmarks/classifier.py [SEEDS]
"""

import sys

import numpy as np
from joblib import Parallel, delayed
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import TunedThresholdClassifierCV

from cutline import Costs
from cutline.sklearn import DecisionClassifier

COSTS, TRAINING, HELD_OUT = Costs(fn=100, fp=5), 2_000, 100_000


def cost(labels, flags):
    return COSTS.total(fn=np.sum(labels > flags), fp=np.sum(labels < flags))


def run(seed):
    features, labels = make_classification(
        TRAINING + HELD_OUT, 10, n_informative=5, weights=[0.95], random_state=seed
    )
    model, scoring = LogisticRegression(), make_scorer(cost, greater_is_better=False)
    rivals = [
        DecisionClassifier(model, costs=COSTS, labels_complete=True),
        TunedThresholdClassifierCV(model, scoring=scoring),
        model,
    ]
    fitted = (rival.fit(features[:TRAINING], labels[:TRAINING]) for rival in rivals)
    return [cost(labels[TRAINING:], rival.predict(features[TRAINING:])) for rival in fitted]


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    ours, *others = np.array(Parallel(-1)(delayed(run)(seed) for seed in range(seeds))).T
    for name, theirs in zip(("TunedThresholdClassifierCV", "a cut at 0.5"), others, strict=True):
        ratios = ours / theirs
        margin = 1.96 * ratios.std(ddof=1) / np.sqrt(seeds)
        print(
            f"Against {name}: {ratios.mean():.3f} ± {margin:.3f} of the cost, "
            f"cheaper on {np.mean(ratios < 1):.0%} of {seeds} seeds"
        )
