"""`cutline export`, and `--live`."""

import databases
import exported
import polars as pl
from exported import ROWS, decisions

from cutline import Policy


def test_the_command_writes_the_query_and_the_test_rows(cli, tmp_path):
    policy = exported.queue(**exported.LOSS)
    policy.save("p.json", note="Agreed by finance")
    query = cli("export p.json --dialect duckdb --table rows --tie-break id").stdout
    for words in ("Check up to 9 cases a day", f"by {policy.review_by}", "Agreed by finance"):
        assert words in query
    assert decisions(databases.in_duckdb(query, ROWS), ROWS) == policy.apply(data=ROWS).tolist()
    cli(
        "export p.json --dialect duckdb --table rows --tie-break id",
        "--output q.sql --test-rows t.csv",
    )
    assert (tmp_path / "q.sql").read_text() == query
    assert pl.read_csv("t.csv", try_parse_dates=True).equals(policy.test_rows())
    assert "--dialect postgres" in cli("export p.json", code=2).stderr
    assert "is an input too" in cli("export p.json --test-rows p.json", code=2).stderr


def test_live_is_one_cut_off_in_every_command(cli):
    ROWS.select("id", "y", "p", "at").write_csv("rows.csv")
    made = "queue rows.csv --label y --score p --time at --capacity 30 --fn-cost 90 --fp-cost 2"
    assert "overflows in" in cli(made, "--live --save live.json").stdout
    assert Policy.load("live.json").capacity is None
    cli(made, "--save queue.json")
    wanted = Policy.load("queue.json").live().apply(data=ROWS).tolist()
    assert "stands in for a queue" in cli("apply queue.json rows.csv --live --output o.csv").stderr
    assert pl.read_csv("o.csv")["flagged"].to_list() == wanted
    query = cli("export queue.json --live --dialect sqlite --table rows").stdout
    assert decisions(databases.in_sqlite(query, ROWS), ROWS) == wanted
