"""Time the report's controls in Chromium, on a page made from 10 million weighted, priced rows."""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

import cutline

#: Each control's id, and the range over which it is moved.
CONTROLS = {
    "fn": (0.5, 3),
    "fp": (2, 9),
    "min_precision": (0.02, 0.2),
    "min_recall": (0.05, 0.3),
    "max_alerts": (100_000, 900_000),
    "slider": (10_000, 19_000),
}

# A task queued from the page's next frame runs once that frame has been laid out and painted.
CHANGE = """async ([id, value]) => {
  const task = () => new Promise((done) => setTimeout(done));
  const input = document.getElementById(id);
  const start = performance.now();
  input.value = value;
  input.dispatchEvent(new Event("input"));
  const numbers = performance.now() - start;
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const screen = performance.now() - start;
  while (!("drawn" in document.documentElement.dataset)) await task();
  return [numbers, screen, performance.now() - start];
}"""


def write_report(path: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    labels = random.random(rows) < 0.01
    scores = 1 / (1 + np.exp(4 - random.normal(size=rows) - 2 * labels))
    costs = cutline.Costs(fn=random.lognormal(4, 1, rows), fp=5)
    evaluation = cutline.evaluate(labels, scores, costs=costs, weights=random.random(rows) * 2)
    start = time.perf_counter()
    evaluation.report(path)
    seconds = time.perf_counter() - start
    print(f"{rows:,} rows: a page of {path.stat().st_size / 1e6:.2f} MB in {seconds:.1f} s")


def time_controls(page: Page, repeats: int) -> None:
    print(f"{'median (worst) ms':<18}{'numbers':>12}{'on screen':>12}{'every chart':>12}")
    for control, (low, high) in CONTROLS.items():
        values = np.linspace(low, high, repeats).round(3).tolist()
        times = [page.evaluate(CHANGE, [control, value]) for value in values]
        stages = zip(*times, strict=True)
        cells = (f"{statistics.median(each):.0f} ({max(each):.0f})".rjust(12) for each in stages)
        print(f"{control:<18}{''.join(cells)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=15)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder) / "report.html"
        write_report(path, arguments.rows)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900}, offline=True)
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("html[data-drawn]")
        print(f"Chromium {browser.version} draws it all in {time.perf_counter() - start:.1f} s")
        time_controls(page, arguments.repeats)
        print("Scrolled down, with four charts or more on screen:")
        page.evaluate("document.getElementById('chart-tradeoff').scrollIntoView()")
        time_controls(page, arguments.repeats)


if __name__ == "__main__":
    main()
