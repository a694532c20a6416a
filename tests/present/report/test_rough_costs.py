"""What a page says of ranges, and of a threshold that breaks a limit."""

import re

import cutline
from cutline import Costs

MIDDLE = "Sums of money are at the middle of each range: $79.06 for a miss ($25 to $250)."


def rough(example, **more):
    return cutline.decide(**example, costs=Costs("25..250", 5), currency="$", **more)


def test_the_range_and_its_middle_are_given_in_money(show, example):
    report = show(rough(example))
    assert MIDDLE in report.hero
    report.enter(fp="6")
    assert MIDDLE in report.hero
    report.click("Pin these settings")
    assert "miss $25 to $250, false alarm $6" in report.text("#pins")


def test_the_up_key_leaves_a_range_and_a_mistyped_field_as_they_are(show, example):
    field = show(rough(example)).page.get_by_label("Cost of a miss, in $")
    for text in ("25..250", "25.."):
        field.fill(text)
        field.press("ArrowUp")
        assert field.input_value() == text


def test_a_second_figure_for_the_same_threshold_comes_with_the_reason(show, example):
    decision = rough(example)
    report = show(decision)
    report.enter(threshold=report.headline.split()[3])
    assert re.search(r"On this page, it costs at worst \d+% more", report.hero)
    assert f"The original’s {decision.worst_regret:.0%} is for new data" in report.hero


def test_a_typed_range_gets_the_word_on_what_to_pin_down_that_its_command_gives(show, example):
    report = show(cutline.decide(**example, costs=Costs(100, 5)), every_score=True)
    report.enter(fn="25..250", fp="4..6")
    said = str(cutline.decide(**example, costs=Costs("25..250", "4..6"), exact=True))
    pattern = r"Pin down the (.+) first: knowing it would bring that down to ([\d.]+)%"
    page, command = (re.search(pattern, " ".join(text.split())) for text in (report.hero, said))
    assert page[1] == command[1] == "25 to 250 in the cost of a miss"
    assert abs(float(page[2]) - float(command[2])) <= 1


def test_a_threshold_that_is_cheaper_by_breaking_a_floor_says_so(show, example):
    report = show(cutline.decide(**example, costs=Costs(100, 5), min_precision=0.5, threshold=0.1))
    assert "because it breaks the precision floor" in report.card("cost")
