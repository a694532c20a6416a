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


class Mixture:
    """Rows from one of several distributions, each given as (share, distribution)."""

    def __init__(self, *parts):
        self.shares, self.parts = zip(*parts, strict=True)

    def rvs(self, size, random_state):
        drawn = [part.rvs(size=size, random_state=random_state) for part in self.parts]
        return np.choose(random_state.choice(len(drawn), size, p=self.shares), drawn)

    def sf(self, x):
        return sum(share * part.sf(x) for share, part in zip(self.shares, self.parts, strict=True))


class Graded:
    """A distribution of which only the grade is seen: how many edges a score is above."""

    def __init__(self, scores, edges):
        self.scores, self.edges = scores, edges

    def rvs(self, size, random_state):
        return np.searchsorted(self.edges, self.scores.rvs(size=size, random_state=random_state))

    def sf(self, grade):
        edges = np.concatenate([[-np.inf], self.edges, [np.inf]])
        return self.scores.sf(edges[np.clip(grade + 1, 0, len(edges) - 1).astype(int)])


KINDS = ("mixture", "unequal spread", "skew", "missed block", "grades", "sharp step")


def at_random(seed):
    """Return a population with random settings, of each of `KINDS` in turn."""
    u, kind = np.random.default_rng([7, seed]).uniform, KINDS[seed % len(KINDS)]
    negative, positive = stats.norm(), stats.norm(u(1.2, 2.6), u(0.8, 1.3))
    if kind == "mixture":
        hard, easy = u(0.02, 0.15), u(0.3, 0.7)
        negative = Humps((1 - hard, 0, 1), (hard, u(1, 2.5), u(0.5, 1)))
        positive = Humps((easy, u(2.5, 4), u(0.5, 1)), (1 - easy, u(0.8, 2), u(0.7, 1.2)))
    elif kind == "unequal spread":
        positive = stats.norm(u(1.2, 3), np.exp(u(-0.5, 0.7)))
    elif kind == "skew":
        negative = stats.skewnorm(u(-5, 5))
        positive = stats.skewnorm(u(-5, 5), 0, u(0.9, 1.6))
        positive = stats.skewnorm(
            positive.args[0], negative.mean() - positive.mean() + u(1, 2), positive.args[2]
        )
    elif kind == "missed block":
        missed = u(0.15, 0.5)
        positive = Humps((1 - missed, u(2, 3.5), u(0.6, 1.1)), (missed, u(-0.5, 0.3), u(0.6, 1)))
    elif kind == "grades":
        edges = np.linspace(u(-1.5, -0.5), u(2.5, 3.5), int(u(4, 20)))
        grades = Graded(negative, edges), Graded(positive, edges)
        return Population(*grades, (0, len(edges) + 1), discrete=True)
    elif kind == "sharp step":
        above, edge = u(0.4, 0.85), u(0.8, 2)
        rest = stats.norm(u(0, 0.6))
        positive = Mixture((above, stats.truncnorm(edge, np.inf)), (1 - above, rest))
    return Population(negative, positive, (-6, 10))


def wavy(seed):
    """Return a population of even scores, whose chance has a bump below its last rise."""
    u, edges = np.random.default_rng([12, seed]).uniform, np.linspace(0, 1, 401)
    scores = edges[1:] - 1 / 800
    bump = np.exp(-(((scores - u(0.3, 0.7)) / u(0.04, 0.12)) ** 2) / 2)
    chance = u(0.001, 0.01) + u(0.08, 0.25) * bump + u(0.2, 0.5) * scores ** u(8, 20)
    classes = (stats.rv_histogram((each, edges), density=False) for each in (1 - chance, chance))
    return Population(*classes, (0, 1))


def dipping(seed):
    """Return a population with a block of harmless rows amid the risky ones."""
    u = np.random.default_rng([11, seed]).uniform
    block, where = u(0.04, 0.15), u(1.4, 2.4)
    negative = Humps((1 - block, 0, 1), (block, where, u(0.1, 0.35)))
    low = u(0.25, 0.55)
    positive = Humps((low, where - u(0.6, 1.2), u(0.2, 0.5)), (1 - low, where + u(0.8, 1.5), 0.6))
    return Population(negative, positive, (-6, 10))
