"""A real browser, offline, that fails a test on any console error or request."""

import shutil
from functools import partial
from importlib import resources

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import cutline

_ENTER = """entries => {
  for (const [id, value] of Object.entries(entries)) {
    const input = document.getElementById(id);
    input.value = value ?? "";
    input.dispatchEvent(new Event("input"));
  }
}"""


class Report:
    """An open page, read as a person would read it."""

    def __init__(self, page, path):
        self.page, self.path = page, path

    def set(self, label, value):
        self.page.get_by_label(label, exact=True).fill(str(value))

    def enter(self, **settings):
        """Set several controls at once, by their ids."""
        self.page.evaluate(_ENTER, settings)

    def text(self, selector):
        return self.page.evaluate("s => document.querySelector(s).innerText", selector)

    @property
    def hero(self):
        return self.text(".hero")

    @property
    def headline(self):
        return " ".join(self.text("h1").split()).removesuffix(".")

    @property
    def command(self):
        """The command that Copy would give, or "" where the page offers none."""
        return self.page.locator("#command").text_content()

    def type(self, label, text):
        """Replace a field's text, one key at a time."""
        field = self.page.get_by_label(label, exact=True)
        field.select_text()
        field.press_sequentially(text)

    def click(self, name):
        self.page.get_by_role("button", name=name).click()

    def address(self):
        """Return the fragment, once the page has had time to write it."""
        self.page.evaluate("new Promise((done) => setTimeout(done, 150))")
        return self.page.evaluate("location.hash")

    def assert_fits(self):
        """Nothing is wider than the screen, and every chart in view is drawn."""
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        charts = self.page.locator("figure:visible")
        assert charts.count() == charts.filter(has=self.page.locator(".main-svg")).count()

    def card(self, key):
        return self.text(f"#card-{key}")

    def drawn(self):
        self.page.wait_for_selector("html[data-drawn]", state="attached")

    def trace(self, chart, uid):
        self.drawn()
        script = """([chart, uid]) => {
          const { x, y, text } = document.getElementById(chart).data.find((t) => t.uid === uid);
          return { x, y, text };
        }"""
        return self.page.evaluate(script, [f"chart-{chart}", uid])


@pytest.fixture(scope="module")
def tab():
    """One tab and the faults seen in it."""
    path = shutil.which("chromium")
    assert path, "These tests need chromium on PATH. `make test` installs it."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
        page, faults = browser.new_page(offline=True), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda m: m.type in ("error", "warning") and faults.append(m.text))
        local = ("file:", "data:", "blob:")
        page.on("request", lambda r: r.url.startswith(local) or faults.append(r.url))
        yield page, faults
        browser.close()


@pytest.fixture
def show(tab, tmp_path_factory):
    """Return a function that opens an answer's page, or any HTML."""
    page, faults = tab
    faults.clear()
    page.emulate_media(media="null", color_scheme="light")
    # Chromium keeps plotly.js compiled for as long as the tab and the address stay the same.
    path = tmp_path_factory.getbasetemp() / "report.html"
    report = Report(page, path)

    def open_page(answer, fragment="", width=1280, **options):
        page.set_viewport_size({"width": width, "height": 800})
        if isinstance(answer, str):
            path.write_text(answer, encoding="utf-8")
            page.goto(path.as_uri())
            return report
        page.goto(answer.report(path, **options).as_uri())
        report.drawn()
        if fragment:
            page.goto(path.as_uri() + fragment)
            page.reload()
            report.drawn()
        return report

    yield open_page
    assert not faults


@pytest.fixture
def show_every_score(show):
    """Return a function that opens the page with an answer's full curve."""
    return partial(show, every_score=True)


@pytest.fixture(scope="session")
def example():
    """The arguments that read the worked example."""
    path = resources.files("cutline") / "data" / "worked_example.csv"
    return {"labels": "fraud", "scores": "score", "data": str(path)}


@pytest.fixture
def evaluation(example):
    return cutline.evaluate(**example, costs=cutline.Costs(fn=100, fp=5))


@pytest.fixture(scope="session")
def payments():
    """Two weeks of payments with tied, calibrated scores, amounts and weights."""
    random, rows = np.random.default_rng(1), 3_000
    score = random.beta(0.5, 4, rows).round(2)
    return pl.DataFrame(
        {
            "fraud": random.random(rows) < score,
            "score": score,
            "weak": score + random.normal(0, 0.4, rows),
            "amount": random.lognormal(3.5, 1, rows).round(2),
            "weight": random.choice([0.1, 0.7, 1, 3], rows),
            "day": np.datetime64("2024-03-04") + random.integers(0, 14, rows),
            "card": random.integers(0, 300, rows),
            "country": random.choice(["KR", "BR", "FR"], rows),
        }
    )
