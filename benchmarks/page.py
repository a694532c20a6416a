"""Time the report's controls in Chromium, on a page made from 10 million weighted, priced rows.

With --what-if, measure instead what a what-if on a page's coarser curve gives up.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

import cutline
from cutline.metrics.disclosure import hiding_rows
from cutline.results.answer import context_of
from cutline.results.fields import fields_of

#: Each control's id, and the range over which it is moved.
CONTROLS = {
    "fn": (0.5, 3),
    "fp": (2, 9),
    "min_precision": (0.02, 0.2),
    "min_recall": (0.05, 0.3),
    "max_alerts": (100_000, 900_000),
    "slider": (10_000, 19_000),
}
#: The rows of each kind of file, the log-odds of a positive at the middle score, and the files.
FILES = [(500, -2.5, 60), (2_000, -2.5, 60), (2_000, -4, 60), (20_000, -4, 20), (1_000_000, -5, 3)]
#: What a what-if multiplies the cost of a miss by.
MULTIPLES = (0.25, 0.5, 0.8, 1.25, 2, 4)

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


def what_if_losses(rows: int, odds: float, seed: int, *, varies: bool) -> list[tuple[float, float]]:
    """Return each what-if's true cost above the least, and the error in the cost that it shows."""
    random = np.random.default_rng(seed)
    scores = 1 / (1 + np.exp(-odds - 1.5 * random.normal(size=rows)))
    labels = random.random(rows) < scores
    misses = random.lognormal(3.5, 1, rows).round(2) if varies else 55

    def evaluate(multiple: float) -> cutline.Evaluation:
        return cutline.evaluate(labels, scores, costs=cutline.Costs(misses * multiple, 5))

    original = evaluate(1)
    with hiding_rows():
        curve = context_of(original).curve(fields_of(original).reported)
    found = []
    for multiple in MULTIPLES:
        shown = multiple * curve.counts.spent("fn") + curve.counts.spent("fp")
        truth = evaluate(multiple)
        cost = truth.at(curve.thresholds[shown.argmin()]).cost
        found.append((cost / truth.min_cost().cost - 1, abs(shown.min() / cost - 1)))
    return found


def measure_what_ifs() -> None:
    print(f"{'mean (95th percentile)':<38}{'above --exact':>16}{'error shown':>16}")
    for varies in (False, True):
        for rows, odds, files in FILES:
            found = [what_if_losses(rows, odds, seed, varies=varies) for seed in range(files)]
            columns = np.concatenate(found).T
            cells = (f"{c.mean():.2%} ({np.quantile(c, 0.95):.2%})".rjust(16) for c in columns)
            name = f"{rows:,} rows, log-odds {odds}, {'amounts' if varies else 'fixed'}"
            print(f"{name:<38}{''.join(cells)}")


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
    parser.add_argument("--what-if", action="store_true")
    arguments = parser.parse_args()
    if arguments.what_if:
        measure_what_ifs()
        return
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
