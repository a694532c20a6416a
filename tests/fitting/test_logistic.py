"""The one logistic solver, against scikit-learn."""

import numpy as np
import pytest
from scipy.special import expit, logit, softmax
from sklearn.linear_model import LogisticRegression

import cutline
from cutline.fitting.logistic import Binomial, DenseDesign, Multinomial, fit_logistic
from cutline.fitting.mixed_model import _SegmentDesign

ROWS = 400
RNG = np.random.default_rng(0)
TERMS = np.column_stack([RNG.normal(size=(ROWS, 3)), np.ones(ROWS)])
LABELS = RNG.random(ROWS) < expit(TERMS @ [2, -1, 0, -1])
WEIGHTS = RNG.lognormal(0, 1, ROWS)


def by_sklearn(terms, labels, ridge):
    model = LogisticRegression(C=1 / ridge, fit_intercept=False, solver="newton-cg", tol=1e-12)
    return model.fit(terms, labels, sample_weight=WEIGHTS).coef_


def fitted(terms, penalty, *prior_means, offset=0.0, start=0.0):
    model = Binomial(DenseDesign(terms), WEIGHTS * LABELS, WEIGHTS, offset)
    return fit_logistic(model, np.full(ROWS, start), penalty, *prior_means, tolerance=1e-14)


@pytest.mark.parametrize("start", [0.0, -15.0, 15.0])
@pytest.mark.parametrize("ridge", [1e-6, 1, 100])
def test_a_weighted_ridge_fit_is_that_of_sklearn_from_any_start(ridge, start):
    found = fitted(TERMS, ridge * np.eye(4), start=start)
    assert found.coefficients == pytest.approx(by_sklearn(TERMS, LABELS, ridge)[0], abs=1e-7)
    assert found.log_odds == pytest.approx(TERMS @ found.coefficients)


def test_a_penalty_matrix_is_a_ridge_on_other_axes():
    axes = np.eye(4) + np.tril(np.ones((4, 4)))
    found = fitted(TERMS, np.linalg.inv(axes @ axes.T))
    wanted = axes @ by_sklearn(TERMS @ axes, LABELS, 1)[0]
    assert found.coefficients == pytest.approx(wanted, abs=1e-7)


def test_an_offset_and_a_prior_mean_that_cancel_only_shift_the_coefficients():
    shift = np.array([1, 2, -3, 0.5])
    found = fitted(TERMS, 10 * np.eye(4), shift, offset=-TERMS @ shift)
    assert found.coefficients == pytest.approx(by_sklearn(TERMS, LABELS, 10)[0] + shift, abs=1e-7)


def test_several_models_are_fitted_as_each_is_alone():
    designs, ridges = np.array([TERMS, TERMS**3]), np.array([1, 30])
    found = fitted(designs, ridges[:, None, None] * np.eye(4))
    for own, terms, ridge in zip(found.coefficients, designs, ridges, strict=True):
        assert own == pytest.approx(by_sklearn(terms, LABELS, ridge)[0], abs=1e-7)


def test_the_covariance_of_one_rate_is_that_of_its_log_odds():
    variance = fitted(np.ones((ROWS, 1)), np.zeros((1, 1))).covariance.item()
    assert variance == pytest.approx(1 / (WEIGHTS @ LABELS) + 1 / (WEIGHTS @ ~LABELS))


@pytest.mark.parametrize("size", [3, 5])
def test_several_classes_are_fitted_as_sklearn_fits_them(size):
    rng = np.random.default_rng(size)
    outcomes = rng.multinomial(1, softmax(TERMS @ rng.normal(size=(4, size)), axis=1)).T
    model, start = Multinomial(TERMS.T, WEIGHTS * outcomes), np.zeros(outcomes.shape)
    found = fit_logistic(model, start, 2 * np.eye(4 * size), tolerance=1e-14, iterations=10)
    wanted = by_sklearn(TERMS, outcomes.argmax(axis=0), 2)
    assert found.coefficients == pytest.approx(wanted.ravel(), abs=1e-7)


def test_the_design_by_segment_has_the_products_of_its_full_matrix():
    design = _SegmentDesign.of(np.linspace(-3, 3, 9), 4, curved=True)
    full = np.column_stack([design.predict(unit).ravel() for unit in np.eye(len(design.blocks))])
    values = WEIGHTS[:36].reshape(4, 9)
    assert design.totals(values) == pytest.approx(full.T @ values.ravel())
    assert design.information(values) == pytest.approx(full.T * values.ravel() @ full)


@pytest.mark.parametrize("score", [1e-8, 0.5, 1 - 1e-8])
def test_scores_that_are_far_off_get_the_intercept_that_mends_them(score):
    found = cutline.evaluate(LABELS, np.full(ROWS, score)).reliability
    assert found.intercept == pytest.approx(logit(LABELS.mean()) - logit(score))
