"""The same rows give the same answer from memory, a file, a stream and Spark."""

import os
import sys
import uuid
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import dateutil.tz
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest
from exported import policy_of
from oracles import assert_alike
from pyspark.ml.functions import array_to_vector

import cutline
from cutline import Costs, InputError
from cutline.sources import batched, inputs, spark_files

pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning",
    "ignore:PySpark does not yet fully support pandas",
    "ignore::pytest.PytestUnraisableExceptionWarning",
)

TIMES = [datetime(2024, 3, 4, 10, tzinfo=UTC) + timedelta(hours=3 * at) for at in range(6)]
SCORES = [0.9, 0.6, 0.8, 0.3, 0.7, 0.1]
CLEAN = {
    "y": [1, 0, 1, 0, 1, 1],
    "s": SCORES,
    "loss": [1200, 1300, 1400, 1_200_000, 7, 9000],
    "t": TIMES,
    "g": ["a b", "a b", "é", "é", "a b", "é"],
}
#: Other ways to hold the same columns. The first three rows and the last three are read apart.
AWKWARD = {
    "text": {
        "s": [f"[{score}]" for score in SCORES],
        "loss": ["1.200", "1.300", "1.400", "1.200.000", "7", "9.000"],
        "t": [str(int(time.timestamp())) for time in TIMES],
        "g": ["a\xa0b", "a b ", "é", "e\u0301", "a  b", "é"],
    },
    "typed": {
        "s": [[1 - score, score] for score in SCORES],
        "loss": [Decimal(loss) for loss in CLEAN["loss"]],
    },
}


@pytest.fixture(scope="module")
def session():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_HOME", pyspark.__path__[0])
        patch.setitem(spark_files._SETTINGS, "spark.ui.enabled", "false")
        session = spark_files._session("local[2]")
        yield session
        session.stop()


@pytest.fixture
def on_spark(session, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda path: spark_files.read_file("local[2]", os.fspath(path), {})[0]


def answer(data, score="s", timezone="Asia/Seoul", by="g"):
    given = {"costs": Costs("loss", 1), "timezone": timezone, "by": by}
    found = cutline.queue("y", score, time="t", capacity=1, data=data, **given).to_dict()
    return {key: found[key] for key in ("total", "periods", "segments")}


def assert_same_as_clean(*sources):
    expected, *found = (
        cutline.evaluate("y", "s", data=data, by="g", thresholds=0.5) for data in (CLEAN, *sources)
    )
    for each in found:
        assert_alike(each.to_dict(), expected.to_dict())


@pytest.mark.parametrize("form", AWKWARD)
def test_all_four_agree(on_spark, monkeypatch, form):
    expected, score = answer(CLEAN), "s[1]" if form == "typed" else "s"
    table = pa.table(CLEAN | AWKWARD[form])
    Path("t").mkdir()
    for at in (0, 3):
        pq.write_table(
            table.slice(at, 3), f"t/[{at}].parquet", use_deprecated_int96_timestamps=True
        )
    frame = pl.DataFrame(table)
    for data in (table, table.to_batches()[0], table.to_pandas(), frame, "t", on_spark("t")):
        assert_alike(answer(data, score), expected)
    monkeypatch.setattr(inputs, "MOST_ROWS_HELD", 0)
    monkeypatch.setattr(inputs, "BATCH_ROWS", 3)
    monkeypatch.setattr(batched, "BATCH_ROWS", 3)
    for data in (frame.lazy(), "t"):
        assert_alike(answer(data, score), expected)


def test_every_kind_of_zone_gives_its_own_days(on_spark, session):
    expected = answer(CLEAN)
    table = pa.table(CLEAN | {"t": pa.array(TIMES, pa.timestamp("us", "+09:00"))})
    pq.write_table(table, "t.parquet")
    frame = pd.DataFrame(CLEAN)
    zones = (dateutil.tz.gettz("Asia/Seoul"), dateutil.tz.tzoffset(None, 9 * 3600), "+09:00")
    remote = on_spark("t.parquet")
    session.conf.set("spark.sql.session.timeZone", "GMT+09:00")
    frames = [frame.assign(t=frame["t"].dt.tz_convert(zone)) for zone in zones]
    try:
        for data in (table, "t.parquet", remote, *frames):
            assert_alike(answer(data, timezone=None), expected)
    finally:
        session.conf.set("spark.sql.session.timeZone", "UTC")


def test_what_spark_writes_reads_the_same_locally(on_spark, session):
    pairs = pa.table(CLEAN | {"s": AWKWARD["typed"]["s"]})
    frame = session.createDataFrame(pairs).withColumn("s", array_to_vector("s"))
    frame.write.partitionBy("g").parquet(str(Path("t").absolute()))
    for data in (frame, "t"):
        assert_alike(answer(data, "s[1]"), answer(CLEAN))
    with pytest.raises(InputError, match=r'"s\[1\]" is the second'):
        answer(frame)


def test_a_delta_table_gives_its_current_rows_on_spark(on_spark):
    frame = pl.DataFrame(CLEAN)
    frame.write_delta("t", delta_write_options={"partition_by": "g"})
    assert on_spark("t").count() == 6
    frame.write_delta("t", mode="overwrite")
    assert_same_as_clean("t", on_spark("t"))
    with pytest.raises(InputError, match="delta"):  # This Spark has no connector.
        on_spark(Path("t").absolute().as_uri())


def test_csv_parts_are_read_by_name_on_spark(on_spark):
    frame = pl.DataFrame(CLEAN).with_columns(memo=pl.lit("two\nlines"))
    Path("t").mkdir()
    frame[:3].write_csv("t/0.csv")
    frame[3:].select(reversed(frame.columns)).write_csv("t/1.csv")
    assert_same_as_clean("t", on_spark("t"))
    Path("t/2.csv").write_text("y,s,n\n1,0.5,a\n0,0,5,a\n")
    for data in ("t/2.csv", on_spark("t/2.csv")):
        with pytest.raises(InputError, match="0,0,5,a"):
            cutline.evaluate("y", "s", data=data)


def test_too_much_for_the_driver_is_named_with_its_cure(session):
    settings = session.sparkContext._jsc.sc().conf()
    settings.set("spark.driver.maxResultSize", "100k")
    try:
        with pytest.raises(InputError, match=r"^[^\n]*\nRaise spark.driver.maxResultSize[^\n]*$"):
            cutline.evaluate("y", "id", data=session.range(50_000).selectExpr("id", "id % 2 y"))
    finally:
        settings.remove("spark.driver.maxResultSize")


def test_a_policy_matches_segments_on_spark_as_it_does_in_memory(session):
    names = ["*/  --", "*/\xa0--", "\t*/ \u3000-- ", "*/--"]
    rows, policy = pa.table({"p": [0.08] * 4, "region": names}), policy_of("segments")
    found = policy.apply(data=session.createDataFrame(rows)).toArrow()["flagged"].to_pylist()
    assert found == policy.apply(data=rows).tolist() == [True, True, True, False]


def test_a_column_that_is_not_used_stops_nothing(tmp_path):
    unused = {
        "zoned": pa.array(TIMES, pa.timestamp("us", "+05:30")),
        "wide": pa.array([Decimal(1)] * 6, pa.decimal256(76, 38)),
    }
    pq.write_table(table := pa.table(CLEAN | unused), tmp_path / "t.parquet")
    twins = pd.concat([pd.DataFrame(CLEAN), pd.DataFrame([[1, 2]] * 6, columns=["x", "x"])], axis=1)
    for data in (table, tmp_path / "t.parquet", twins):
        assert_alike(answer(data), answer(CLEAN))


def test_rarer_types_are_read():
    wide = pl.DataFrame(CLEAN).cast({"y": pl.Int128, "loss": pl.Int128})
    decimals = pa.array(map(Decimal, CLEAN["loss"]), pa.decimal256(76, 38))
    for data in (wide, pa.table(CLEAN | {"loss": decimals})):
        assert_alike(answer(data), answer(CLEAN))

    def segments(by):
        return {each["segment"] for each in answer(CLEAN, by=by)["segments"]}

    ids = [uuid.UUID(int=at % 2) for at in range(6)]
    for by in (ids, pd.Series(ids), pl.Series(ids), pa.array([i.bytes for i in ids], pa.uuid())):
        assert segments(by) == set(map(str, ids))
    assert segments(pd.cut(pd.Series(SCORES), [0, 0.5, 1])) == {"(0.0, 0.5]", "(0.5, 1.0]"}
