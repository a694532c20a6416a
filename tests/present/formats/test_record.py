"""A report keeps on record the costs, the limits and the policy that was really saved."""

from pathlib import Path

import pytest
from answers import answer
from cases import ROWS
from reports import read

import cutline
from cutline.results.answer import context_of
from cutline.results.policy import record_of

pytestmark = pytest.mark.usefixtures("undrawn")
COLUMNS = "rows.csv --label fraud --score score --fn-cost 100 --fp-cost 5"


def histories(found):
    return [[row[0] for row in table[1:]] for table in found.tables if table[0][0] == "id"]


def test_a_decision_records_its_costs_limits_and_policy(tmp_path):
    decision = answer("decide, all asked")
    found = read(decision.report(tmp_path / "r.docx"))
    assert found.tables[0][1:3] == [["a miss", 'its "amount"'], ["a false alarm", "5"]]
    assert "The recall floor is 0.7: at least 70% caught." in found.paragraphs
    assert histories(found) == [[decision.policy.id]]


@pytest.mark.parametrize("suffix", [".html", ".md", ".docx", ".xlsx"])
def test_a_report_holds_the_id_and_not_the_salt(suffix, tmp_path):
    decision = answer("decide, all asked")
    path = decision.report(tmp_path / f"r{suffix}")
    text = path.read_text("utf-8") if suffix == ".html" else read(path).text
    assert decision.policy.id in text
    assert str(record_of(decision.policy).log.salt) not in text


def test_a_live_answer_records_its_live_policy_and_its_capacity(tmp_path):
    triage = answer("triage, all asked")
    found = read(triage.report(tmp_path / "r.md"))
    assert histories(found) == [[triage.policy.live().id]] != [[triage.policy.id]]
    assert 'Under the capacity, "review" takes 8 (Mon-Fri)' in found.text
    assert [row[0] for row in found.tables[0]] == ["action", "approve", "review", "decline"]


def test_a_review_records_the_old_policy_and_any_that_would_follow(tmp_path):
    revise, wait = answer("review, revise"), answer("review, wait")
    old = context_of(revise).policy.id
    assert histories(read(revise.report(tmp_path / "r.md"))) == [[old], [old, revise.policy.id]]
    assert histories(read(wait.report(tmp_path / "r.md"))) == [[old]]


def test_an_answer_with_no_policy_records_costs_and_assumptions(tmp_path):
    found = read(answer("evaluate").report(tmp_path / "r.md"))
    assert {"No costs were given.", "Assumptions"} <= set(found.paragraphs)
    assert histories(found) == []


@pytest.mark.parametrize("command", ["decide", "queue --time day --capacity 10 --live"])
def test_the_command_records_the_policy_as_its_file_holds_it(cli, command):
    ROWS.gather_every(20).write_csv("rows.csv")
    cli("decide", COLUMNS, "--threshold 0.5 --save p.json --note Earlier")
    more = "--save p.json --note Agreed --model gbm-7 --review-by 2099-01-02 --report r.md"
    cli(command, COLUMNS, more)
    saved, found = cutline.Policy.load("p.json"), read(Path("r.md"))
    first = saved.history[0].id
    assert histories(found) == [[first, saved.id]]
    assert {"Its note: Agreed", f"The note of {first}: Earlier"} <= set(found.paragraphs)
    assert f'Its id is {saved.id}, and its model is "gbm-7".' in found.text
    assert "reviewed by 2099-01-02" in found.text
    assert "Once agreed, save it" not in found.text
