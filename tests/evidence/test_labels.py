"""Labels that are late, hidden or reversed are refused by every function, with a cure."""

import re
import warnings
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from cases import COSTS, FUNCTIONS, POSITIVES, ROWS, SIZE, decide, plain_policy
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

import cutline
from cutline import CutlineWarning, InputError
from cutline.evidence.gate import CHECKS
from cutline.sklearn import DecisionClassifier, scorer

pytestmark = pytest.mark.filterwarnings("error::cutline.CutlineWarning")

RNG = np.random.default_rng(1)
LUCK = pl.Series(RNG.random(SIZE))
DELAYS = pl.Series((RNG.lognormal(np.log(21), 0.5, SIZE) * 86_400e6).astype("timedelta64[us]"))
SCORE, FRAUD = pl.col("score"), pl.col("fraud")
IS_KNOWN = pl.col("day") + DELAYS <= ROWS["day"].max()
LATE = ROWS.with_columns(
    fraud=FRAUD & IS_KNOWN, reported=pl.when(FRAUD & IS_KNOWN).then(pl.col("day") + DELAYS)
)


def known(where):
    return ROWS.with_columns(fraud=FRAUD & where)


#: Each kind of damage: the rows, the arguments that go with them, and what the refusal says.
DAMAGED = {
    "only high scores": (known(SCORE > 0.4), {}, "cut off"),
    "only high scores, but for strays": (known((SCORE > 0.4) | (LUCK < 0.01)), {}, "cut off"),
    "only high scores, blank": (
        ROWS.with_columns(fraud=pl.when(SCORE > 0.4).then("fraud")),
        {"drop_missing": True},
        "no label score clearly safer",
    ),
    "only low scores": (known(SCORE < 0.3), {}, "blocked"),
    "only low scores, but for a holdout": (known((SCORE < 0.05) | (LUCK < 0.05)), {}, "blocked"),
    "late": (LATE, {"time": "day"}, "fades"),
    "late, but for checked cases": (known((SCORE > 0.3) | IS_KNOWN), {"time": "day"}, "fades"),
    "later than the label delay": (LATE, {"time": "day", "label_delay": "3d"}, "fades"),
    "positives with no score": (
        ROWS.with_columns(score=pl.when(~FRAUD | (LUCK < 0.5)).then("score")),
        {"drop_missing": True},
        "cannot be left out",
    ),
}


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("kind", DAMAGED)
def test_every_function_refuses_damaged_labels(function, kind):
    rows, more, cause = DAMAGED[kind]
    with pytest.raises(InputError, match=f"(?s){cause}.*labels_complete=True"):
        FUNCTIONS[function](rows, **more)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_user_may_vouch_for_them(function):
    rows = known(SCORE > 0.4)
    found = FUNCTIONS[function](rows, labels_complete=True).to_dict()
    assert found["positives"] == rows["fraud"].sum()


@pytest.mark.parametrize("function", FUNCTIONS)
def test_sound_rows_get_no_refusal_and_no_warning(function):
    assert FUNCTIONS[function](ROWS, time="day").to_dict()["positives"] == POSITIVES


def test_the_cures_give_the_true_answer():
    checked = (SCORE > 0.4) | (LUCK < 0.2)
    passed = (SCORE < 0.3) | (LUCK < 0.2)
    for rows, more in [
        (LATE, {"time": "day", "label_time": "reported"}),
        (known(checked).with_columns(skipped=~checked), {"blocked": "skipped"}),
        (known(passed).with_columns(stopped=~passed), {"blocked": "stopped"}),
    ]:
        assert decide(rows, **more).threshold == pytest.approx(5 / 105, rel=0.25)
        found = cutline.evaluate("fraud", "score", data=rows, **more)
        assert found.labels.known_positives == rows["fraud"].sum()
        assert found.positives == pytest.approx(POSITIVES, rel=0.1)
        recall = found.interval("recall", threshold=0.2)
        assert (
            recall.low < cutline.evaluate("fraud", "score", data=ROWS).at(0.2).recall < recall.high
        )
        assert "as if every label were in" in " ".join(str(found).split())


def test_vouching_goes_with_labels_that_are_said_to_come_late():
    rows = LATE.with_columns(
        fraud=FRAUD & (SCORE > 0.4), reported=pl.when(SCORE > 0.4).then("reported")
    )
    late = {"time": "day", "label_time": "reported"}
    with pytest.raises(InputError, match="cut off"):
        decide(rows, **late)
    assert decide(rows, labels_complete=True, **late).labels.complete < 1


def test_a_review_that_is_refused_saves_nothing(cli):
    LATE.write_csv("late.csv")
    plain_policy().save("policy.json")
    before = Path("policy.json").read_bytes()
    for command in ("review policy.json late.csv", "decide late.csv --label fraud --score score"):
        refusal = cli(command, "--fn-cost 100 --fp-cost 5 --time day --save policy.json", code=2)
        assert "--label-time" in refusal.stderr
        assert not refusal.stdout
    assert Path("policy.json").read_bytes() == before


def test_a_policy_that_was_made_with_times_looks_for_late_labels_by_itself():
    with pytest.raises(InputError, match="fades"):
        cutline.review(decide(time="day").policy, data=LATE)


def test_reports_that_stop_before_the_day_of_reading_are_refused():
    late = {"time": "day", "label_time": "reported"}
    with pytest.raises(InputError, match="reports stop") as refusal:
        decide(LATE, as_of="2026-08-01", **late)
    day = re.search('as_of="(.*?)"', str(refusal.value))[1]
    assert decide(LATE, as_of=day, **late).threshold == pytest.approx(5 / 105, rel=0.25)


DAYS = (pl.col("day") - ROWS["day"].min()).dt.total_days()


@pytest.mark.parametrize(
    "share",
    [
        0.65 + 0.35 * (DAYS * np.pi / 60).cos(),
        pl.when(DAYS % 7 >= 2).then(1).otherwise(0.2),
        pl.when(DAYS < 20).then(1).otherwise(0.2),
    ],
    ids=["season", "quiet last days of each week", "an early attack"],
)
def test_a_rate_that_has_seasons_is_not_refused(share):
    rows = ROWS.filter(~FRAUD | (share > LUCK)).filter(DAYS < 58)
    with warnings.catch_warnings(action="ignore", category=CutlineWarning):
        assert decide(rows, time="day").point.tp > 0


def test_a_lesser_fall_is_a_warning_at_the_callers_line():
    rows = ROWS.filter(~FRAUD | (DAYS < 45) | (LUCK < 0.5))
    with pytest.warns(CutlineWarning, match="taken to have truly fallen") as caught:
        decision = decide(rows, time="day")
    assert [str(each.message) for each in caught] == list(decision.notes)
    assert caught[0].filename.endswith("cases.py")


@pytest.mark.parametrize("function", FUNCTIONS)
def test_reversed_scores_are_refused_where_a_rule_is_chosen(function):
    rows = ROWS.with_columns(score=1 - SCORE)
    if function == "evaluate":
        with pytest.warns(CutlineWarning, match="reversed"):
            assert FUNCTIONS[function](rows).roc_auc < 0.1
        return
    with pytest.raises(InputError, match="are reversed"):
        FUNCTIONS[function](rows)


def test_an_evaluation_recommends_no_threshold_on_reversed_scores():
    with pytest.warns(CutlineWarning, match="reversed"):
        found = FUNCTIONS["evaluate"](ROWS.with_columns(score=1 - SCORE), costs=COSTS)
    assert str(found).startswith("The scores run the wrong way")
    assert "Flag " not in str(found)


def test_the_cure_for_reversed_scores_works():
    found = decide(ROWS.with_columns(score=1 - SCORE), lower_is_positive=True)
    assert found.point.cost == pytest.approx(decide().point.cost, rel=0.002)


@pytest.mark.parametrize("models", [["score", "other"], ["other", "score"]])
def test_a_comparison_names_the_model_that_is_reversed(models):
    with pytest.raises(InputError, match='Model "other"'):
        cutline.compare("fraud", models, data=ROWS.with_columns(other=-SCORE), costs=COSTS)


def frozen():
    features = ROWS.select("score").to_numpy()
    return FrozenEstimator(LogisticRegression().fit(features, ROWS["fraud"].to_numpy())), features


def test_the_classifier_passes_the_gate_and_a_scorer_only_scores():
    (model, features), cut = frozen(), known(SCORE > 0.4)["fraud"].to_numpy()
    for labels in (cut, ~ROWS["fraud"].to_numpy()):
        with pytest.raises(InputError, match=r"(?s)(cut off|reversed).*to cutline.decide"):
            DecisionClassifier(model, costs=COSTS).fit(features, labels)
        for limits in ({}, {"min_recall": 0.9}):
            assert scorer("min_cost", costs=COSTS, **limits)(model, features, labels) < 0
    vouched = DecisionClassifier(model, costs=COSTS, labels_complete=True).fit(features, cut)
    assert vouched.decision_.point.recall > 0.99


def test_predictions_and_training_rows_are_named():
    features, labels = ROWS.select("score", "amount").head(3000), ROWS["fraud"].head(3000)
    with pytest.warns(CutlineWarning, match="predict_proba"):
        cutline.decide(labels, features["score"] > 0.5, costs=COSTS)
    forest = RandomForestClassifier(50, random_state=0).fit(features.to_numpy(), labels)
    with pytest.warns(CutlineWarning, match="trained on"):
        cutline.decide(labels, forest.predict_proba(features.to_numpy())[:, 1], costs=COSTS)


def test_a_command_prints_a_caveat_once(cli):
    ROWS.head(3000).with_columns(score=(SCORE > 0.5).cast(int)).write_csv("rows.csv")
    said = cli("evaluate rows.csv --label fraud --score score").stderr
    assert said.count("Every score is 0 or 1") == 1


def test_the_manual_has_a_row_for_each_check():
    manual = (Path(__file__).parents[2] / "docs/checks.md").read_text("utf-8")
    rows = dict(re.findall(r"^\| \*\*(.*?)\*\* \|(.*)", manual, re.M))
    assert {name: "Vouch" in row for name, row in rows.items()} == {
        each.name: each.can_vouch for each in CHECKS
    }


def test_no_sentence_says_that_the_answer_beside_it_is_wrong():
    for path in Path(cutline.__file__).parent.rglob("*"):
        if path.suffix in (".py", ".js", ".html"):
            text = re.sub(r'"\s+f?"', "", path.read_text("utf-8"))
            assert not re.search(r"(answer|figures?) (is|are) wrong|a wrong answer", text), path


@pytest.mark.parametrize(
    ("name", "label", "score", "more"),
    [
        *(("asah", "outcome", s, {"positive": "Poor"}) for s in ("s100b", "ndka", "wfns")),
        ("two_class_example", "truth", "Class1", {"positive": "Class1"}),
        *(
            ("bank_marketing", "subscribed", s, {"time": "date"})
            for s in ("score_logit", "score_gbm")
        ),
        ("fraud_days", "fraud", "score", {"time": "timestamp"}),
        ("worked_example", "fraud", "score", {}),
        ("df_binary", "cancer", "cancerpredmarker", {}),
    ],
)
def test_no_reference_file_is_refused_or_warned_of(reference, name, label, score, more):
    found = cutline.decide(label, score, data=reference / f"data/{name}.csv", costs=COSTS, **more)
    assert found.point.tp > 0


def test_the_delay_that_a_refusal_suggests_leaves_rows_to_judge():
    day = pl.col("day")
    rows = ROWS.filter(day < day.min() + pl.duration(days=40))
    rows = rows.with_columns(pl.col("fraud") & (day < day.max() - pl.duration(days=10)))
    with pytest.raises(InputError, match='label_delay="20d"'):
        decide(rows, time="day")
    assert decide(rows, time="day", label_delay="20d").threshold == pytest.approx(5 / 105, rel=0.4)
    with pytest.raises(InputError, match="a longer label_delay"):
        decide(rows, time="day", label_delay="1d")


def test_too_few_positives_to_decide_on_are_a_warning():
    with pytest.warns(cutline.CutlineWarning, match="too few to decide on"):
        decide(ROWS.head(100))
