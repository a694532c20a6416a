"""An answer prints in 20 lines, and its details hold all the rest."""

import re

import numpy as np
import polars as pl
import pytest
from answers import KINDS, answer, told
from cases import ROWS
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

import cutline
from cutline.core.messages.findings import Caveat
from cutline.present.document import Document, Section, Table
from cutline.present.documents import document_of
from cutline.present.screen import Screen
from cutline.present.terminal import layout

WORKED = "--label fraud --score score --fn-cost 100 --fp-cost 5"


def one_line(text):
    return " ".join(text.split())


def assert_all_is_said(document, text):
    sentences = [document.headline, *document.summary, *document.alarms, *document.remarks]
    sentences += [*document.notes, *document.next_steps]
    for section in document.sections():
        for block in section.blocks:
            is_table = isinstance(block, Table)
            sentences.append(layout([Section(None, [block])]) if is_table else block)
    for sentence in sentences:
        assert one_line(sentence) in text


@pytest.mark.parametrize("kind", KINDS)
def test_an_answer_prints_in_20_lines_and_its_details_hold_the_rest(kind):
    lines = str(answer(kind)).splitlines()
    assert len(lines) <= 20
    assert max(map(cell_len, lines)) <= 80
    assert any(line.startswith("  ") for line in lines), "It has no table."
    assert lines[-1].endswith("see .details().")
    assert repr(answer(kind)) == str(answer(kind))
    assert_all_is_said(document_of(answer(kind)), told(answer(kind)))


@st.composite
def documents(draw):
    numbers = iter(range(10_000))

    def sentences(most):
        sizes = draw(st.lists(st.integers(1, 60), max_size=most))
        return [f"Sentence {next(numbers)}{' word' * size}." for size in sizes]

    width, height = draw(st.integers(1, 12)), draw(st.integers(1, 30))
    rows = [[f"row {y}", *(f"{next(numbers):9}" for _ in range(width))] for y in range(height)]
    rest = sentences(2)
    return Document(
        title="Any",
        headline="Do this" + " and that" * draw(st.integers(0, 90)),
        summary=sentences(8),
        alarms=sentences(25),
        exhibits=[Section(None, [Table(["", *"x" * width], rows), *sentences(2)])],
        remarks=sentences(6),
        notes=sentences(6),
        next_steps=sentences(2),
        details=lambda: [Section("More", rest)],
    )


@given(documents())
def test_any_document_fits_and_loses_nothing(document):
    screen = Screen.of(document)
    assert len(screen.text().splitlines()) <= 20
    assert_all_is_said(document, one_line(f"{screen.text()} {layout(screen.rest())}"))


def test_a_caveat_gets_room_before_other_notes_and_the_rest_are_counted():
    notes = [f"Note {n}{' word' * 60}." for n in range(9)]
    text = Screen.of(
        Document(title="", headline="Do this", notes=[*notes, Caveat("Mind this." * 5)])
    ).text()
    assert "Mind this." in text
    assert text.count("Note: ") == 5
    assert text.endswith("For 5 more notes and the rest, see .details().")


def test_the_table_is_the_one_that_was_asked_for(worked):
    given = {"data": worked, "costs": cutline.Costs(fn=100, fp=5)}
    assert "mean on new data" in str(cutline.decide("fraud", "score", **given))
    clinic = cutline.decide("fraud", "score", show="clinic", **given)
    assert "sensitivity" in str(clinic)
    assert "mean on new data" in clinic.details()
    assert "By segment" in str(answer("queue, all asked"))


def in_regions(size=20_000):
    rng = np.random.default_rng(0)
    chances = rng.beta(0.5, 8, size)
    regions = {"region": rng.choice([*"NSEW"], size), "shop": rng.choice([*"ab"], size)}
    return pl.DataFrame({"y": rng.random(size) < chances, "s": chances, **regions})


def test_segments_that_were_asked_for_come_before_an_answers_own_table():
    given = {"labels": "y", "scores": "s", "data": in_regions(), "by": "shop"}
    actions = {
        "approve": {"positive": 100, "negative": 0},
        "review": {"positive": 5, "negative": 5},
        "decline": {"positive": 0, "negative": 20},
    }
    triage = cutline.triage(**given, actions=actions)
    decision = cutline.decide(**given, costs=cutline.Costs(fn=100, fp=10), per_segment="region")
    assert all("By segment" in str(each) for each in (triage, decision))
    assert "each segment's threshold" in one_line(str(decision)).rpartition("For ")[2]


def test_a_segment_under_a_floor_is_marked_beside_its_own_threshold():
    rows = in_regions().with_columns(s=pl.when(region="N").then(pl.col("s") / 4).otherwise("s"))
    terms = {"costs": cutline.Costs(fn=100, fp=10), "per_segment": "region", "min_recall": 0.8}
    decision = cutline.decide("y", "s", data=rows, **terms)
    marked = re.findall(r"^  (\w) .* R$", str(decision), re.M)
    assert marked == [each.segment for each in decision.segments if each.recall < 0.8] != []
    assert "R: under the recall floor." in str(decision)


def test_segments_that_share_one_threshold_name_it_once():
    terms = {"costs": cutline.Costs(fn=100, fp=10), "per_segment": "region"}
    decision = cutline.decide("y", "s", data=in_regions(), **terms)
    assert set(decision.thresholds.values()) == {decision.threshold}
    assert re.match(r'Flag scores of [\d.]+ or more in every "region":', str(decision))
    assert "0 (0 to 0)" not in one_line(str(decision))


def test_the_line_on_expected_loss_is_printed_however_much_else_there_is():
    for kind in ("decide", "evaluate, all asked", "queue, all asked"):
        assert "ranking by expected loss would save" in one_line(str(answer(kind)))


def test_printing_a_triage_fits_no_other_rule(monkeypatch):
    from cutline.fitting.actions import ActionFit

    triage = answer.__wrapped__("triage")
    monkeypatch.setattr(ActionFit, "variant", lambda *_: pytest.fail("It fitted a rival."))
    assert "On as many new rows" in str(triage)


def test_the_flag_prints_the_details_after_the_answer(cli, worked):
    short, long = (cli(f"decide {worked} {WORKED}", *flag).stdout for flag in ([], ["--details"]))
    *answer, pointer = short.splitlines()
    assert pointer == "For the rest, add --details."
    assert long.splitlines()[: len(answer)] == answer
    assert "How much does the exact threshold matter?" in long
    assert "--details" not in long


def test_a_rule_that_was_just_saved_is_not_said_to_need_saving(cli, worked):
    assert "--save" in cli(f"decide {worked} {WORKED}").stdout
    assert "--save" not in cli(f"decide {worked} {WORKED} --save p.json").stdout
    assert "--save" in cli(f"review p.json {worked}").stdout
    assert "--save" not in cli(f"review p.json {worked} --save p.json").stdout


def test_the_demo_fits_too(cli):
    printed = cli("demo").stdout
    assert len(printed.splitlines()) <= 20
    assert all(each in printed for each in ("0.07389", "3,405", "0.832571", "0.2579", "top 30"))


WON = {"data": ROWS.gather_every(5).with_columns(pl.col("amount") * 100_000), "currency": "KRW"}
DEAR = cutline.Costs(fn="amount", fp=500_000)


def test_large_sums_are_never_cut_and_a_long_table_keeps_the_chosen_row():
    decision = cutline.decide("fraud", "score", costs=DEAR, show="lending", **WON)
    (marked,) = (line for line in str(decision).splitlines() if " *  " in line)
    assert f"{decision.point.cost:,.0f}" in marked
    assert str(decision).count("cut-off  ") == 1
    assert f"{decision.expected_cost.high:,.0f}" in decision.details()
    assert "..." not in told(decision)


def test_a_guarantee_and_the_segments_that_miss_it_are_on_the_screen():
    shop = (ROWS["id"] // 5 % 17).gather_every(5)
    limit = {"min_recall": 0.95, "confidence": 0.95, "current": 0.5}
    decision = cutline.decide("fraud", "score", costs=DEAR, by=shop, **limit, **WON)
    lines = str(decision).splitlines()
    failing = [each for each in decision.segments if each.missed_floors]
    rows = [line for line in lines if re.match(r"  \d+ ", line)]
    assert "With 95% confidence, the recall floor holds" in one_line(str(decision))
    assert sum(row.endswith(" R") for row in rows) == min(len(failing), len(rows)) > 0
    assert "R: under the recall floor." in lines


def test_a_cost_at_the_middle_of_a_range_is_always_said_to_be():
    rough = cutline.Costs(fn="20..2000", fp=5)
    asked = {"threshold": 0.6, "min_recall": 0.8, "by": "country", "show": "clinic"}
    decision = cutline.decide("fraud", "score", costs=rough, **asked, **WON)
    assert "at the middle of each range" in one_line(str(decision))


def test_an_evaluation_answers_what_was_asked_and_names_what_it_has_no_room_for():
    alone = cutline.evaluate("fraud", "score", thresholds=0.1, by="country", **WON)
    assert str(alone).startswith(f"At a threshold of 0.1, {alone.at(0.1).alerts:,} alerts")
    last = one_line(str(answer("evaluate, all asked"))).rpartition("For ")[2]
    assert all(name in last for name in ("the segments", "the intervals", "the clinic tables"))
