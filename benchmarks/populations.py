"""Populations of scores whose true recall and false positive rate are known at any threshold."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

PREVALENCE = 0.05


class Humps:
    """A mixture of normal distributions, each given as (share, mean, deviation)."""

    def __init__(self, *humps):
        self.shares, self.means, self.deviations = np.array(humps).T

    def rvs(self, size, random_state):
        hump = random_state.choice(len(self.shares), size, p=self.shares)
        return random_state.normal(self.means[hump], self.deviations[hump])

    def sf(self, x):
        return stats.norm.sf(np.asarray(x)[..., None], self.means, self.deviations) @ self.shares


@dataclass(frozen=True)
class Population:
    negative: object
    positive: object
    span: tuple
    discrete: bool = False
    #: How the cost of a miss varies by row, if it does.
    amounts: object = None

    def draw(self, rng, rows, prevalence=PREVALENCE):
        labels = rng.random(rows) < prevalence
        scores = self.negative.rvs(size=rows, random_state=rng).astype(float)
        scores[labels] = self.positive.rvs(size=labels.sum(), random_state=rng)
        return labels, scores

    def truth(self, threshold):
        """Return the population's recall and precision, and the shares of misses and alarms."""
        below = np.ceil(threshold) - 1 if self.discrete else threshold
        recall, fpr = self.positive.sf(below), self.negative.sf(below)
        hits, alarms = PREVALENCE * recall, (1 - PREVALENCE) * fpr
        precision = hits / np.maximum(hits + alarms, 1e-300)
        return {"recall": recall, "precision": precision, "fn": PREVALENCE - hits, "fp": alarms}

    @property
    def thresholds(self):
        return np.linspace(*self.span, 20_001)


POPULATIONS = {
    "normal": Population(stats.norm(), stats.norm(1.5), (-4, 6)),
    "unequal spread": Population(stats.norm(), stats.norm(2, 1.6), (-4, 8)),
    "skewed": Population(stats.beta(0.6, 12), stats.beta(1.5, 4), (0, 1)),
    "heavy tails": Population(stats.t(5), stats.t(5, 2.8, 1.3), (-6, 12)),
    "two humps": Population(stats.norm(), Humps((0.6, 3.2, 0.7), (0.4, 0.4, 1)), (-4, 6)),
    "sharp edge": Population(stats.uniform(), Humps((0.5, 0.95, 0.02), (0.5, 0.5, 0.2)), (0, 1)),
    "row costs": Population(stats.norm(), stats.norm(2), (-4, 6), amounts=stats.lognorm(1)),
    "discrete": Population(stats.binom(12, 0.25), stats.binom(12, 0.5), (0, 13), discrete=True),
}
