"""A real Spark, with two executor processes on the loopback interface."""

import json
import os
import socket
import subprocess
import sys

import numpy as np
import polars as pl
import pyspark
import pytest
from exported import AWKWARD, NO_KEYS, ROWS, applied, decisions, policy_of, spoilt, with_no_times
from matrix import RULES, Cell, answer, expected_cost, outcome
from oracles import assert_alike, draw
from pyspark.sql import SparkSession, functions
from simulated import LATE, blocking, export, month_end, payments

import cutline
from cutline import Costs, InputError
from cutline.sources import spark as source
from cutline.sources.inputs import load

# Py4J leaves its sockets to the garbage collector, and PySpark warns of a pandas that goes unused.
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning",
    "ignore:PySpark does not yet fully support pandas",
    "ignore::pytest.PytestUnraisableExceptionWarning",
)

COSTS = Costs(fn="paid.amount", fp=5)
LOOPBACK = {
    "SPARK_LOCAL_IP": "127.0.0.1",
    "PYSPARK_PYTHON": sys.executable,
    "SPARK_HOME": pyspark.__path__[0],
}


def on(session, frame):
    return session.createDataFrame(frame.to_arrow(compat_level=pl.CompatLevel.oldest()))


def in_spark(session, frame, folder):
    """Return a frame by way of Parquet, which keeps times without a zone as they are."""
    frame.write_parquet(folder / "rows.parquet")
    return session.read.parquet(str(folder / "rows.parquet"))


def fetched(frame):
    table = pl.DataFrame(frame.toArrow())
    return table.columns, table.rows()


@pytest.fixture(scope="module")
def port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def connect(spark, port):
    """A Spark Connect client of the same cluster."""
    from pyspark.sql.connect.session import SparkSession as ConnectSession  # This warns of pandas.

    session = ConnectSession(f"sc://127.0.0.1:{port}")
    session.conf.set("spark.sql.session.timeZone", "Asia/Seoul")
    yield session
    session.client.close()


@pytest.fixture(scope="module")
def spark(tmp_path_factory, port):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {**LOOPBACK, "SPARK_SCALA_VERSION": "2.13"}.items():
            patch.setenv(name, value)
        settings = {
            "spark.ui.enabled": "false",
            "spark.executor.extraJavaOptions": os.environ["SPARK_SUBMIT_OPTS"],
            "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
            "spark.connect.grpc.binding.address": "127.0.0.1",
            "spark.connect.grpc.binding.port": str(port),
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.session.timeZone": "Asia/Seoul",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
            "spark.sql.execution.arrow.maxRecordsPerBatch": "100",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
        }
        session = (
            SparkSession.builder.master("local-cluster[2,1,1024]")
            .config(map=settings)
            .getOrCreate()
        )
        yield session
        session.stop()


@pytest.fixture(scope="module")
def local():
    labels, scores = draw(0, 3000)
    rng = np.random.default_rng(1)
    columns = {
        "y": np.where(labels, "yes", "no"),
        "s": scores.round(2),
        "paid.amount": rng.gamma(2, 40, 3000).round(2),
        "w": rng.integers(1, 4, 3000),
        "at": np.datetime64("2024-03-04", "us")
        + rng.integers(0, 100, 3000) * np.timedelta64(1, "h"),
        "shard": rng.integers(0, 3, 3000),
    }
    return pl.DataFrame(columns).with_columns(pl.col("at").dt.convert_time_zone("Asia/Seoul"))


@pytest.fixture(scope="module")
def remote(spark, local):
    """The same rows, with ties that span partitions, and with some partitions empty."""
    frame = on(spark, local).repartition(5, "shard").localCheckpoint()
    assert 1 < frame.select(functions.spark_partition_id()).distinct().count() < 5
    return frame


def test_every_command_gives_what_memory_gives(remote, local, tmp_path):
    def answers(data):
        rows = {"data": data, "costs": COSTS, "weights": "w"}
        decision = cutline.decide("y", "s", min_recall=0.8, **{**rows, "costs": Costs(100, 5)})
        return [
            cutline.evaluate("y", "s", top_k=900, by="shard", **rows),
            decision,
            cutline.queue(
                "y", "s", time="at", capacity=20, data=data, costs=Costs(100, "paid.amount")
            ),
            cutline.review(decision.policy, data=data, time="at"),
        ]

    for found, expected in zip(answers(remote), answers(local), strict=True):
        assert_alike(found.to_dict(), expected.to_dict())
        assert found.report(tmp_path / "page.html").stat().st_size > 100_000


def test_compare_and_entities_give_what_memory_gives(remote, local, monkeypatch):
    def answers(data):
        return [
            cutline.compare("y", ["s", "w"], data=data, costs=COSTS).to_dict(),
            cutline.queue("y", "s", time="at", entity="w", capacity=1, data=data).to_dict(),
        ]

    assert_alike(answers(remote), answers(local))
    monkeypatch.setattr(source, "MOST_ROWS_COLLECTED", 2999)
    with pytest.raises(InputError, match="up to 2,999 rows"):
        answers(remote)


def test_counts_and_clusters_give_what_memory_gives(remote, local):
    terms = {"costs": Costs(100, 5), "counts": "w", "cluster": "at"}
    found, wanted = (cutline.decide("y", "s", data=data, **terms) for data in (remote, local))
    assert_alike(found.policy.to_dict(), wanted.policy.to_dict())


def test_spark_connect_gives_what_memory_gives(connect, local, tmp_path):
    frame = on(connect, local).repartition(2)
    assert ".connect." in type(frame).__module__

    def answers(data):
        return [
            cutline.decide("y", "s", data=data, costs=Costs(100, 5), exact=True).to_dict(),
            cutline.queue("y", "s", time="at", entity="w", capacity=1, data=data).to_dict(),
        ]

    assert_alike(answers(frame), answers(local))
    with pytest.raises(InputError, match="List every value"):
        cutline.evaluate("shard", "s", data=frame)
    for name in ("segments", "queue"):
        result = policy_of(name).apply(data=in_spark(connect, ROWS, tmp_path))
        assert decisions(fetched(result), ROWS) == policy_of(name).apply(data=ROWS).tolist()


@pytest.mark.parametrize(
    "name",
    [
        *("float32", "lower loss", "segments", "weekdays", "lower weeks", "months by loss"),
        *("entities as digits", "entities as names", "entities by loss", "hours with offsets"),
        *("zoned hours", "zoned text", "zoned already", "limited bands", "limited least cost"),
        *("classes", "audit by loss", "logged bands", "live prices", "carried bands"),
    ],
)
def test_apply_stays_in_the_jvm_and_gives_what_memory_gives(name, spark, tmp_path):
    frame, wanted = spoilt(policy_of(name))
    result = policy_of(name).apply(data=in_spark(spark, frame, tmp_path))
    assert decisions(fetched(result), frame) == wanted
    plan = result._jdf.queryExecution().executedPlan().toString()
    assert "Python" not in plan
    assert "InArrow" not in plan


def test_the_exported_query_runs_on_its_test_rows_with_any_names(spark, tmp_path):
    policy = policy_of("calibrated loss")
    policy.save(tmp_path / "p.json", note="*/ ${env:HOME} \\\n; \\")
    names = {"score": "점수 `x`.*/ --", "costs": Costs("it's {a}\\", 9)}
    rows = policy.test_rows(**names)
    in_spark(spark, rows, tmp_path).createOrReplaceTempView("tested")
    query = cutline.Policy.load(tmp_path / "p.json").to_sql("spark", "tested", **names)
    assert decisions(fetched(spark.sql(query)), rows, "row") == rows["wanted"].to_list()


def test_apply_leaves_a_cached_frame_cached(spark):
    frame = spark.range(3).selectExpr("id / 2 AS p").cache()
    assert [row.flagged for row in policy_of("threshold").apply(data=frame).collect()] == [0, 1, 1]
    assert frame.storageLevel.useMemory


def test_each_partition_keeps_its_own_task_and_many_are_merged_in_order(spark, monkeypatch):
    def partition(batches):
        for batch in batches:
            assert pyspark.TaskContext.get().partitionId() == batch["id"][0].as_py() // 10
            yield batch

    monkeypatch.setattr(source, "_PARTITIONS_PER_MERGE", 3)
    rows = spark.range(0, 100, numPartitions=10).mapInArrow(partition, "id long")
    loaded = load({"label": "y", "score": "id"}, None, {"data": rows.selectExpr("id", "id < 9 y")})
    for _ in range(2):
        assert loaded.source.total(lambda batch: batch.scores.tolist()) == list(range(100))


def test_places_are_shared_across_partitions(remote):
    # A tie for the last place goes to the earlier row, so both must see the rows in one order.
    local = pl.DataFrame(remote.toArrow())
    local = local.with_columns(pl.col("at").dt.convert_time_zone("Asia/Seoul"))
    actions = {
        "approve": {"positive": "paid.amount", "negative": 0},
        "review": {"positive": 5, "negative": 3},
        "decline": {"positive": 0, "negative": 20},
    }
    options = {"capacity": {"review": 9}, "time": "at", "rank_by": "expected-loss"}
    found, expected = (
        cutline.triage("y", "s", data=data, actions=actions, **options) for data in (remote, local)
    )
    assert_alike(found.policy.to_dict(), expected.policy.to_dict())


def test_late_and_blocked_labels_give_what_memory_gives(spark):
    rows = blocking(export(payments(0, months=6, rows=500), month_end(5)), 0.5, 0.6)
    rows = rows.with_columns(pl.col("time", "reported").dt.replace_time_zone("Asia/Seoul"))
    frame = on(spark, rows)

    def answers(data):
        given = {"data": data, "costs": Costs("amount", 5), "blocked": "blocked", **LATE}
        decision = cutline.decide("fraud", "score", **given)
        review = cutline.review(decision.policy, data=data, by="country", since="2025-05-01")
        return [decision.to_dict(), review.to_dict()]

    assert_alike(answers(frame.repartition(2).localCheckpoint()), answers(rows))


@pytest.mark.parametrize("kind", sorted({rule.kind for rule in RULES.values()}))
def test_each_kind_of_rule_on_tied_scores_gives_what_memory_gives(kind, spark):
    cell = Cell(next(name for name, rule in RULES.items() if rule.kind == kind), tied=True)
    found = cell.fit(lambda frame: on(spark, frame).repartition(2, "shop").localCheckpoint())
    assert_alike(outcome(found), outcome(answer(cell)))
    assert_alike(expected_cost(found), expected_cost(answer(cell)))


def test_large_partitions_go_through_the_kernel(spark):
    rows = spark.range(0, 1_200_000, numPartitions=2).selectExpr(
        "id % 100 = 0 as y", "id % 9973 as s"
    )
    ids = np.arange(1_200_000)
    assert (
        cutline.evaluate("y", "s", data=rows).roc_auc
        == cutline.evaluate(ids % 100 == 0, ids % 9973).roc_auc
    )


def test_a_task_that_is_retried_counts_once(remote, local, tmp_path):
    def fails_once(batches):
        yield from batches
        task = pyspark.TaskContext.get()
        if task.partitionId() == 1 and task.attemptNumber() == 0:
            (tmp_path / "failed").touch()
            raise RuntimeError("lost after all its rows were read")

    flaky = remote.select("y", "s").repartition(2).mapInArrow(fails_once, "y string, s double")
    found, expected = (cutline.evaluate("y", "s", data=data) for data in (flaky, local))
    assert (found.rows, found.roc_auc) == (expected.rows, expected.roc_auc)
    assert (tmp_path / "failed").exists()


def test_a_source_that_changes_between_passes_is_caught(remote):
    shifting = remote.withColumn(
        "s", functions.unix_micros(functions.current_timestamp()) % 1_000_003
    )
    with pytest.raises(InputError, match="rows changed"):
        cutline.evaluate("y", "s", data=shifting)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda rows: cutline.evaluate("y", "s", data=rows.groupBy("y")), "plain DataFrame"),
        (lambda rows: policy_of("threshold").apply(data=rows), 'no column "p"'),
        (lambda rows: policy_of("threshold").apply([0.5], data=rows), "name of a column"),
        (
            lambda rows: policy_of("threshold").apply("s", data=rows.withColumn("Flagged", rows.w)),
            "already has a column",
        ),
        (lambda rows: cutline.evaluate("y", [0.5], data=rows), "name of a column"),
        (lambda rows: cutline.evaluate("y", "z", data=rows), "no column"),
        (lambda rows: cutline.evaluate("shard", "y", data=rows), "not a number"),
        (lambda rows: cutline.evaluate("shard", "s", data=rows), "List every value"),
        (lambda rows: cutline.evaluate("y", "s", data=rows.limit(0)), "no rows"),
    ],
)
def test_refusals_reach_the_driver_by_name(remote, call, message):
    with pytest.raises(InputError, match=message):
        call(remote)


def test_a_job_that_fails_names_its_cause(spark, tmp_path):
    (tmp_path / "ragged.csv").write_text("y,s\n1,0.5\n0,0.2,9\n")
    rows = spark.read.csv(str(tmp_path / "ragged.csv"), header=True, mode="FAILFAST")
    with pytest.raises(InputError, match=r"could not count the rows: .*0,0.2,9"):
        cutline.evaluate("y", "s", data=rows)


def test_the_command_runs_on_spark(worked, tmp_path):
    flags = ["--label", "fraud", "--score", "score", "--fn-cost", "100", "--fp-cost", "5", "--json"]
    command = [sys.executable, "-m", "cutline", "evaluate", worked, *flags, "--spark", "local[1]"]
    run = subprocess.run(
        command, env=os.environ | LOOPBACK, cwd=tmp_path, capture_output=True, check=True
    )
    expected = cutline.evaluate("fraud", "score", data=worked, costs=Costs(100, 5))
    assert json.loads(run.stdout) == expected.to_dict()


@pytest.mark.parametrize(("name", "form"), AWKWARD)
@pytest.mark.filterwarnings("ignore:The policy has not seen")
def test_awkward_columns_get_on_spark_what_apply_gives(name, form, spark, tmp_path):
    policy, frame = policy_of(name), ROWS.head(500).with_columns(AWKWARD[name, form])
    result = policy.apply(data=in_spark(spark, frame, tmp_path))
    assert decisions(fetched(result), frame) == applied(policy, frame)


@pytest.mark.parametrize("client", ["spark", "connect"])
def test_outcomes_are_joined_as_in_memory(client, request, tmp_path):
    session = request.getfixturevalue(client)
    whole = pl.DataFrame(export(payments(0, months=5, rows=2000), month_end(4)))
    whole = whole.with_columns(
        pl.col("time", "reported").dt.replace_time_zone("Asia/Seoul"), id=pl.int_range(pl.len())
    )
    rows = whole.drop("fraud", "reported")
    chargebacks = whole.filter("fraud").select(
        pl.col("id").cast(float), "reported", why=pl.lit("a")
    )
    whole.head(50).select("id", "fraud", "reported").write_csv(tmp_path / "verdicts.csv")
    remote = on(session, rows)

    def opened(data, listed):
        roles = {"label": "fraud", "score": "score", "key": "id", **LATE}
        return load(roles, None, {"data": data, "outcomes": [listed, tmp_path / "verdicts.csv"]})

    found = opened(remote, on(session, chargebacks))
    assert found.source.total(lambda some: some.labels.sum()) == len(chargebacks)
    assert found.notes == opened(rows, chargebacks).notes
    joined = found.source.collect("a test")
    assert joined.keys.cast(int).to_list() == whole["id"].to_list()
    assert joined.labels.tolist() == whole["fraud"].to_list()
    assert joined.label_delays.tolist() == (whole["reported"] - whole["time"]).to_list()


def test_a_decision_on_outcomes_is_that_on_their_labels(spark, local):
    rows = local.with_row_index("id").cast({"id": pl.Int64})
    frauds = rows.filter(y="yes").select("id")
    data = on(spark, rows.drop("y"))
    found = cutline.decide("y", "s", data=data, outcomes=frauds, key="id", costs=COSTS)
    expected = cutline.decide("y", "s", data=rows, costs=COSTS)
    assert_alike(found.to_dict()["expected_cost"], expected.to_dict()["expected_cost"])
    assert found.threshold == expected.threshold


def test_a_bad_join_is_refused_on_spark(spark, monkeypatch):
    rows = on(spark, pl.DataFrame({"id": ["1", "2", "2.0", "03"], "score": [0.1, 0.2, 0.3, 0.4]}))
    roles = {"label": "fraud", "score": "score", "key": "id"}
    for key, message in {2: "1 key repeats", 3: "leading zeros", 4: "matches nothing"}.items():
        with pytest.raises(InputError, match=message):
            load(roles, None, {"data": rows, "outcomes": {"id": [key]}})
    none_yet = load(roles, None, {"data": rows, "outcomes": {"id": []}})
    assert none_yet.source.collect("a test").labels.tolist() == [False] * 4
    monkeypatch.setattr(source, "MOST_ROWS_COLLECTED", 3)
    with pytest.raises(InputError, match="An outcome table is brought to the driver"):
        load(roles, None, {"data": rows, "outcomes": rows.select("id")})


@pytest.mark.parametrize("name", ["queue", "hours", "Berlin days"])
def test_a_value_that_is_no_time_gets_null_on_spark(name, spark, tmp_path):
    frame, wanted = with_no_times(policy_of(name))
    result = policy_of(name).apply(data=in_spark(spark, frame, tmp_path))
    assert decisions(fetched(result), frame) == wanted


@pytest.mark.parametrize("form", [form for form in NO_KEYS if form != "times of day"])
def test_a_key_with_no_spelling_gets_no_draw_on_spark(form, spark, tmp_path):
    policy, frame = policy_of("holdout"), ROWS.head(200).with_columns(payment=NO_KEYS[form])
    rows = in_spark(spark, frame, tmp_path)
    rows.createOrReplaceTempView("keyed")
    assert decisions(fetched(spark.sql(policy.to_sql("spark", "keyed"))), frame) == [None] * 200
    if form in ("timestamps", "bytes", "booleans"):
        with pytest.raises(cutline.InputError, match="holds values of type"):
            policy.apply(data=rows)
