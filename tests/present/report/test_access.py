"""The main paths by keyboard alone, in Chromium, Firefox and WebKit, and axe-core's findings."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

import cutline
from cutline import Costs

AXE = Path(sys.prefix) / "node_modules" / "axe-core" / "axe.min.js"
COSTS = Costs(fn="amount", fp=5)

#: A free port to be driven on, no telemetry, and no way out to any network.
PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
}
KEYS = {"Tab": "\ue004", "Enter": "\ue007", "ArrowUp": "\ue013", "ArrowRight": "\ue014"}


def eventually(condition):
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline, "Firefox did not get there."
        time.sleep(0.1)
    return found


class Firefox:
    """Drives Firefox by its own protocol, Marionette: JSON, each message after its length."""

    def __init__(self, stream):
        self.stream = stream
        self.receive()
        self.call("WebDriver:NewSession")

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def call(self, name, **parameters):
        message = json.dumps([0, 1, name, parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert error is None, error
        return result

    def evaluate(self, script):
        return self.call("WebDriver:ExecuteScript", script=f"return {script}", args=[])["value"]

    def open(self, path):
        self.call("WebDriver:Navigate", url=path.as_uri())
        eventually(lambda: self.evaluate("'drawn' in document.documentElement.dataset"))

    def press(self, key):
        strokes = [{"type": way, "value": KEYS.get(key, key)} for way in ("keyDown", "keyUp")]
        self.call(
            "WebDriver:PerformActions", actions=[{"type": "key", "id": "k", "actions": strokes}]
        )


class WebKit(Firefox):
    """Drives WebKitGTK by the same commands, over HTTP."""

    def __init__(self, port):
        self.port, self.session = port, ""
        self.session = "/" + self.post("", capabilities={})["value"]["sessionId"]

    def post(self, path, **body):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=90)) as link:
            link.request("POST", f"/session{self.session}{path}", json.dumps(body))
            answer = link.getresponse()
            assert answer.status == 200, answer.read()
            return json.load(answer)

    def call(self, name, **parameters):
        paths = {"ExecuteScript": "/execute/sync", "Navigate": "/url", "PerformActions": "/actions"}
        return self.post(paths[name.removeprefix("WebDriver:")], **parameters)


class Chromium:
    def __init__(self, show):
        self.show = show

    def open(self, path):
        report = self.show(path.read_text(encoding="utf-8"))
        report.drawn()
        self.evaluate, self.press = report.page.evaluate, report.page.keyboard.press


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    path, profile = shutil.which("firefox-esr"), tmp_path_factory.mktemp("firefox")
    assert path, "These tests need firefox-esr on PATH. `make test` installs it."
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    line = [path, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            written = profile / "MarionetteActivePort"
            port = eventually(lambda: written.exists() and written.read_text())
            with (
                socket.create_connection(("127.0.0.1", int(port)), 90) as link,
                link.makefile("rwb") as stream,
            ):
                yield Firefox(stream)
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def webkit():
    if not (shutil.which("WebKitWebDriver") and shutil.which("xvfb-run")):
        pytest.skip("WebKit is optional: install webkit2gtk-driver, xvfb and xauth")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def listens():
        with socket.socket() as link:
            return link.connect_ex(("127.0.0.1", port)) == 0

    line = ["xvfb-run", "-a", "WebKitWebDriver", f"--port={port}"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(line, start_new_session=True, **quiet) as process:
        try:
            eventually(listens)
            yield WebKit(port)
        finally:
            os.killpg(process.pid, signal.SIGTERM)


@pytest.fixture(params=["chromium", "firefox", "webkit"])
def browser(request):
    if request.param != "chromium":
        return request.getfixturevalue(request.param)
    return Chromium(request.getfixturevalue("show"))


def text(browser, name):
    return browser.evaluate(f"document.getElementById('{name}').textContent")


def use(browser, name, *keys):
    """Tab on to an element, and press some keys there."""
    for _ in range(20):
        if (
            browser.evaluate("document.activeElement.id || document.activeElement.ariaLabel")
            == name
        ):
            break
        browser.press("Tab")
    else:
        pytest.fail(f"Tab does not reach {name}.")
    for key in keys:
        browser.press(key)


def test_a_meeting_by_keyboard(browser, evaluation, tmp_path):
    browser.open(evaluation.report(tmp_path / "page.html", every_score=True))
    assert browser.evaluate("document.querySelectorAll('.chart > .plot-container').length") == 7
    use(browser, "min_precision", *"49", "ArrowUp")
    assert text(browser, "headline") == "Flag scores of 0.2659 or more"
    use(browser, "threshold", *"0.2624")
    assert "--min-precision 0.5 --threshold 0.2624 --save" in text(browser, "command")
    use(browser, "slider", "ArrowRight")
    assert evaluation.at(float(text(browser, "shown"))).alerts == evaluation.at(0.2624).alerts - 1
    use(browser, "release", "Enter")
    use(browser, "pin-name", *"Ops", "Enter")
    assert "As seen by Ops" in text(browser, "pins")
    use(browser, "Remove Ops", "Enter")
    use(browser, "undo", "Enter")
    assert "0.2659" in text(browser, "pins")
    use(browser, "copy", "Enter")
    assert browser.evaluate("String(getSelection())") == text(browser, "command")


def test_a_queue_by_keyboard(browser, payments, tmp_path):
    queue = cutline.queue("fraud", "score", data=payments, time="day", capacity=20, costs=COSTS)
    browser.open(queue.report(tmp_path / "page.html"))
    use(browser, "capacity", *"30")
    use(browser, "slider", "ArrowRight")
    assert text(browser, "headline") == "Check up to 31 cases a day, by score"
    assert "--capacity 31 " in text(browser, "command")


def serious_findings(report):
    assert AXE.exists(), "These tests need axe-core. `make test` installs it."
    report.page.evaluate(AXE.read_text(encoding="utf-8"))
    found = report.page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })")
    return [
        (each["id"], each["nodes"][0]["html"])
        for each in found["violations"]
        if each["impact"] in ("serious", "critical")
    ]


def test_axe_finds_nothing_serious_on_a_live_page(show, example):
    decision = cutline.decide(**example, costs=Costs(100, 5), min_recall=0.6)
    report = show(decision, "#min_precision=30&threshold=0.1&pin=name%3DRisk&pin=fn%3Dx")
    assert serious_findings(report) == []
    report.page.emulate_media(color_scheme="dark")
    report.set("Cost of a miss", "x")
    assert serious_findings(report) == []


def test_axe_finds_nothing_serious_on_a_review_with_alarms(show, payments):
    policy = cutline.decide("fraud", "score", data=payments, costs=COSTS, min_recall=0.7).policy
    drifted = payments.with_columns(score=payments["score"] / 3)
    assert serious_findings(show(cutline.review(policy, data=drifted, time="day"), width=390)) == []


def test_several_actions_by_keyboard(browser, payments, tmp_path):
    actions = {"approve": (30, 0), "review": (9, 2), "decline": (0, 14)}
    table = {name: {"positive": own[0], "negative": own[1]} for name, own in actions.items()}
    terms = {"data": payments, "time": "day", "capacity": {"review": 20}}
    browser.open(
        cutline.triage("fraud", "score", actions=table, **terms).report(tmp_path / "a.html")
    )
    use(browser, "capacity-0", *"10")
    assert "at most 10 rows a day" in text(browser, "headline")


def test_rough_costs_by_keyboard(browser, example, tmp_path):
    decision = cutline.decide(**example, costs=Costs("25..250", 5))
    browser.open(decision.report(tmp_path / "r.html", every_score=True))
    use(browser, "fp", *"2..9")
    wanted = cutline.decide(**example, costs=Costs("25..250", "2..9"), exact=True)
    assert f"at worst it costs {wanted.worst_regret:.0%} more" in text(browser, "lead")
    assert "--fn-cost 25..250 --fp-cost 2..9 --exact" in text(browser, "command")


@pytest.mark.parametrize(("across", "down", "moves"), [(6, -160, False), (90, 3, True)])
def test_a_finger_that_scrolls_changes_nothing(show, evaluation, across, down, moves):
    report = show(evaluation, width=390)
    area = report.page.locator("#chart-cost .nsewdrag")
    area.scroll_into_view_if_needed()
    box, before = area.bounding_box(), report.headline
    session = report.page.context.new_cdp_session(report.page)
    x, y = box["x"] + box["width"] / 3, box["y"] + box["height"] / 2
    for step, kind in enumerate(["touchStart", *["touchMove"] * 20, "touchEnd"]):
        at = [{"x": x + across * step / 20, "y": y + down * step / 20}] * (kind != "touchEnd")
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": at})
    session.detach()
    assert (report.headline != before) == moves
