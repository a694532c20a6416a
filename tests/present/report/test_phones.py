"""A page under a finger, on a narrow screen, and its charts as pictures."""

from itertools import pairwise

import pytest
from PIL import Image

import cutline
from cutline import Costs

ACTIONS = {
    "approve": {"positive": "amount", "negative": 0},
    "review": {"positive": 9, "negative": 2},
    "decline": {"positive": 0, "negative": 14},
}
PAGES = {
    "decide": (cutline.decide, {"costs": Costs(40, 5), "by": "country", "volume": "2M/month"}),
    "queue": (cutline.queue, {"costs": Costs("amount", 5), "time": "day", "capacity": 20}),
    "triage": (cutline.triage, {"actions": ACTIONS, "time": "day", "capacity": {"review": 9}}),
}
CONTROLS = ".controls :is(input, select, button):visible, .draggable .nsewdrag"


def answer_of(kind, payments, **more):
    make, terms = PAGES[kind]
    return make("fraud", "score", data=payments, **terms | more)


@pytest.fixture
def swipe(tab):
    """Return a function that moves a finger from a share of the way across an element."""
    page, _ = tab
    device = page.context.new_cdp_session(page)
    device.send("Emulation.setTouchEmulationEnabled", {"enabled": True})

    def move(element, share, across, down):
        element.evaluate("each => each.scrollIntoView({ block: 'center' })")
        box = element.bounding_box()
        x, y = box["x"] + share * box["width"], box["y"] + box["height"] / 2
        for step in range(9):
            finger = {"x": x + across * step / 8, "y": y + down * step / 8}
            event = {"type": "touchMove" if step else "touchStart", "touchPoints": [finger]}
            device.send("Input.dispatchTouchEvent", event)
        # A finger that rests before it lifts flings nothing.
        page.evaluate("new Promise((done) => setTimeout(done, 120))")
        device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    yield move
    device.send("Emulation.setTouchEmulationEnabled", {"enabled": False})
    device.detach()


@pytest.mark.parametrize("kind", PAGES)
def test_a_scroll_that_starts_on_any_control_changes_nothing(show, swipe, payments, kind):
    report = show(answer_of(kind, payments), width=390)
    before = report.hero, report.command
    for control in report.page.locator(CONTROLS).all():
        for share, across in ((0.15, 0), (0.85, -25)):
            control.evaluate("each => each.scrollIntoView({ block: 'center' })")
            top = report.page.evaluate("scrollY")
            swipe(control, share, across, -120)
            assert report.page.evaluate("scrollY") > top
            assert (report.hero, report.command) == before


@pytest.mark.parametrize("kind", ["decide", "queue"])
def test_a_slider_follows_a_finger_only_sideways(show, swipe, payments, kind):
    report = show(answer_of(kind, payments), width=390)
    slider = report.page.locator("#slider")
    step = slider.input_value()
    swipe(slider, 0.1, 0, 0)
    assert (report.address(), slider.input_value()) == ("", step)
    swipe(slider, 0.1, 60, 3)
    assert "What if" in report.hero


@pytest.mark.parametrize("kind", PAGES)
def test_no_figure_of_a_table_is_cut_by_the_edge_of_a_phone(show, payments, kind):
    report = show(answer_of(kind, payments, currency="EUR"), width=360)
    overflows = "all => all.filter((each) => each.scrollWidth > each.clientWidth + 1).length"
    assert report.page.locator(".scroll").evaluate_all(overflows) == 0
    report.assert_fits()


def test_a_currency_stays_with_its_number_and_won_have_no_cents(show, payments):
    decision = answer_of("decide", payments, costs=Costs("amount*1.37", 5.5), currency="원")
    report = show(decision, width=360, every_score=True)
    report.enter(fp="7.25")
    whole = report.page.locator("#lead .number").all_inner_texts()
    assert [each for each in whole if "원" in each] == [report.text("#card-cost .value")]
    assert "." not in report.text("#card-cost .value")
    assert not [
        line for line in f"{decision}\n{decision.details()}".split("\n") if line[:1] == "원"
    ]


def test_a_minus_sign_stands_before_the_currency_on_an_axis(show, payments):
    report = show(answer_of("decide", payments, costs=Costs(40, 5, tp=-90), currency="€"))
    ticks = report.page.locator("#chart-cost .ytick text").all_text_contents()
    assert any(tick.startswith("−€") for tick in ticks)
    assert not any("€−" in tick for tick in ticks)


def test_each_chart_is_saved_as_a_picture_of_what_it_shows(show, payments, tmp_path):
    def saved(name):
        with report.page.expect_download() as download:
            report.page.locator(f"#figure-{name} .picture").click()
        assert download.value.suggested_filename == f"{name}.png"
        download.value.save_as(tmp_path / "chart.png")
        with Image.open(tmp_path / "chart.png") as picture:
            assert picture.width == 1800
            assert picture.convert("RGBA").getpixel((1, 1)) == (255, 255, 255, 255)
            assert picture.convert("L").getextrema()[0] < 100
            return picture.tobytes()

    decision = answer_of("decide", payments)
    report = show(decision)
    pictures = {name: saved(name) for name in decision.figures()}
    assert len(set(pictures.values())) == len(pictures)
    report.enter(fn="90")
    assert saved("cost") != pictures["cost"]


def test_long_names_take_no_room_from_the_intervals_and_no_ticks_run_together(show, payments):
    names = [f"fraud_probability_model_2026_q3_candidate_{n}" for n in range(4)]
    models = {name: payments["score"] + n * payments["weak"] for n, name in enumerate(names)}
    comparison = cutline.compare(payments["fraud"], models, costs=Costs("25..250", 5))
    page = show(comparison, width=360).page
    low, high = page.evaluate("document.getElementById('chart-differences').layout.xaxis.range")
    ends = [0, *(end for pair in comparison.differences for end in (pair.cost.low, pair.cost.high))]
    assert low < 0 < high
    assert high - low < 2.4 * max(map(abs, ends))
    boxes = [tick.bounding_box() for tick in page.locator("#chart-ratios .xtick text").all()]
    assert len(boxes) == 3
    assert all(a["x"] + a["width"] < b["x"] for a, b in pairwise(boxes))
