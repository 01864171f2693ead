"""`svmsle label` as a process, driven through Chromium. All texts and labels are synthetic."""

import http.client
import json
import os
import re
import resource
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from helpers import ROOT, read_csv, reviews, write_csv
from playwright.sync_api import expect

from svmsle.labelling.privacy import Gate

TEXTS = [f"Visit {number} was fine. The room had view {number}. We left." for number in range(30)]
# The first run compiles.
PATIENCE = 120
expect.set_options(timeout=1000 * PATIENCE)
limits_files = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to make writing fail")


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def labelled():
    return {row["text"]: row["label"] for row in read_csv("labels.csv") if row["label"]}


class Server:
    def __init__(self, *options):
        command = [sys.executable, "-m", "svmsle", "label", "data.csv", "labels.csv", *map(str, options)]
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)
        self.address = re.search(r"http\S+", self.process.stdout.readline())[0]
        self.port = urlsplit(self.address).port

    def stop(self):
        self.process.terminate()
        said = self.process.communicate(timeout=PATIENCE)[0]
        assert self.process.returncode == 0
        return said

    def limit_files_to(self, size):
        resource.prlimit(self.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    def request(self, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        whole = path if path.startswith("/") else urlsplit(self.address).path + path
        headers = {"Content-Type": "application/json"} | {name.replace("_", "-"): headers[name] for name in headers}
        connection.request("POST" if body else "GET", whole, body and json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv("data.csv", [["text", "city"], *([text, "Oslo"] for text in TEXTS)])
    servers = []

    def started(*options):
        servers.append(Server(*options))
        return servers[-1]

    yield started
    for server in servers:
        server.process.kill()
        server.process.communicate()


@pytest.fixture
def visit(browser):
    """Opens a tab, which must throw no error, break no policy and ask no one else for anything."""
    problems = []
    context = browser.new_context()
    context.set_default_timeout(1000 * PATIENCE)

    def open_tab(server):
        tab = context.new_page()
        tab.on("pageerror", problems.append)
        tab.on("console", lambda said: None if "Failed to load" in said.text else problems.append(said.text))
        tab.on("request", lambda sent: None if sent.url.startswith(server.address) else problems.append(sent.url))
        tab.goto(server.address)
        tab.wait_for_selector(".sentence, #finished:visible")
        return tab

    yield open_tab
    context.close()
    assert problems == []


def shown(tab):
    return " ".join(tab.locator(".sentence").all_inner_texts())


def press(tab, *keys):
    """Press keys that lead to another document, and give the text that they were for."""
    text = shown(tab)
    before = tab.get_attribute("#document", "data-key")
    for key in keys:
        tab.keyboard.press(key)
    tab.wait_for_selector(f'#document:not([data-key="{before}"])')
    return text


def test_labelling_from_no_classes_by_keyboard_alone(start, visit):
    server = start()
    tab = visit(server)
    expect(tab.locator("#find-class")).to_be_focused()
    # The second name starts like the first, and is typed while that is still being saved.
    held = []
    tab.route("**/api/classes", lambda route, _: held.append(route), times=1)
    tab.keyboard.type("good for nothing\ngood")
    expect(tab.locator("#find-class")).to_have_value("good")
    until(lambda: tab.title() and held)
    held[0].continue_()
    expect(tab.locator("#find-class")).to_have_attribute("placeholder", re.compile("Esc to begin"))
    tab.keyboard.press("Enter")
    expect(tab.locator("#choices [data-label]")).to_have_count(2)
    tab.keyboard.press("Escape")
    expect(tab.locator(".details")).to_have_text("cityOslo")
    first = press(tab, "j", "j", "Space", "2")
    mistaken = press(tab, "2")
    press(tab, "u")
    assert press(tab, "1") == mistaken
    skipped = press(tab, "s")
    new = press(tab, *"fthing", "Enter")
    typed = press(tab, *"fgoo", "ArrowDown", "ArrowDown", "Enter")

    tab.keyboard.press("c")
    tab.locator("#class-list input").first.fill("poor")
    tab.keyboard.press("Enter")
    expect(tab.locator("#choices [data-label]").first).to_have_attribute("data-label", "poor")
    tab.keyboard.press("Escape")
    tab.keyboard.press("p")
    expect(tab.locator("#skipped p")).to_have_text(skipped)
    tab.keyboard.press("/")
    expect(tab.locator("[name=query]")).to_be_focused()
    sought = next(text for text in TEXTS if text not in (first, mistaken, skipped, new, typed))
    tab.keyboard.type(f'"visit {sought.split()[1]}"\n')
    expect(tab.locator("#results a")).to_be_focused()
    tab.keyboard.press("Enter")
    expect(tab.locator("#document")).to_be_focused()
    tab.keyboard.press("3")
    expect(tab.locator("#search-status")).to_have_text("No unlabelled document matches.")

    assert "labels for 5 of 30 documents" in server.stop()
    assert labelled() == {first: "good", mistaken: "poor", new: "thing", typed: "good", sought: "thing"}
    marked = [row["rationale"] for row in read_csv("labels.csv") if row["rationale"]]
    assert marked == [f"“The room had view {first.split()[1]}.”"]


@pytest.mark.slow
def test_ticks_and_their_marks_outlast_a_reload(start, visit):
    server = start("--classes", "staff", "view", "--multi-label")
    tab = visit(server)
    tab.locator(".sentence").first.click()
    tab.keyboard.press("1")
    tab.get_by_role("checkbox", name="view").click()
    tab.locator(".sentence").nth(1).click()
    tab.reload()
    expect(tab.get_by_role("checkbox", checked=True)).to_have_count(2)
    both = press(tab, "Enter")
    neither = press(tab, "Enter")
    server.stop()
    assert labelled() == {both: '["staff","view"]', neither: "[]"}
    (row,) = (row for row in read_csv("labels.csv") if row["text"] == both)
    number = both.split()[1]
    assert json.loads(row["rationale"]) == {
        "staff": [f"Visit {number} was fine."],
        "view": [f"The room had view {number}."],
    }


@pytest.mark.slow
def test_a_second_tab_and_a_lost_reply_neither_lose_nor_double_an_answer(start, visit):
    server = start("--classes", "bad", "good")
    tab = visit(server)
    other = visit(server)
    contested = press(tab, "2")
    other.keyboard.press("1")
    expect(other.locator("#failure")).to_contain_text("another tab")
    expect(other.locator("#document .svmsle-label")).to_have_text("good")

    def lose_reply(route):
        route.fetch()
        route.abort()

    tab.route("**/api/label", lose_reply)
    tab.keyboard.press("1")
    expect(tab.locator("#failure")).to_contain_text("Not saved")
    tab.unroute("**/api/label")
    repeated = press(tab, "1")
    expect(tab.locator("#failure")).to_be_hidden()
    waiting = shown(tab)
    tab.reload()
    expect(tab.locator("#summary")).to_contain_text("2 of 30")
    expect(tab.locator(".sentence").first).to_be_visible()
    assert shown(tab) == waiting
    until(lambda: labelled() == {contested: "good", repeated: "bad"})
    press(tab, "u")
    until(lambda: labelled() == {contested: "good"})


@limits_files
@pytest.mark.slow
def test_a_failing_disk_a_kill_and_a_reordered_table(start, visit, cli):
    server = start("--classes", "bad", "good")
    tab = visit(server)
    given = {press(tab, "1"): "bad"}
    until(lambda: labelled() == given)

    server.limit_files_to(os.path.getsize("labels.csv.journal") + 20)
    waiting = shown(tab)
    tab.keyboard.press("2")
    expect(tab.locator("#failure")).to_contain_text("Not saved: File too large")
    assert shown(tab) == waiting

    # Now the journal has room, but the table has none.
    server.limit_files_to(os.path.getsize("labels.csv") - 1)
    given |= {press(tab, key): label for key, label in [("2", "good"), ("1", "bad"), ("2", "good")]}
    expect(tab.locator("#file-problem")).to_contain_text("labels.csv is out of date")
    (learner,) = psutil.Process(server.process.pid).children()
    server.process.kill()
    tab.keyboard.press("1")
    expect(tab.locator("#failure")).to_contain_text("Not saved")
    expect(tab.locator("#offline")).to_be_visible()
    until(lambda: not learner.is_running() or learner.status() == psutil.STATUS_ZOMBIE)
    assert len(labelled()) == 1
    assert "4 documents" in cli("train", "labels.csv", "model.npz").out

    write_csv("data.csv", [["text", "city"], *([text, "Oslo"] for text in TEXTS[::-1])])
    server = start()
    tab = visit(server)
    given[press(tab, "2")] = "good"
    server.stop()
    assert labelled() == given
    assert len(given) == 5

    Path("data.csv").write_text(Path("data.csv").read_text().replace(waiting, "It was awful."))
    assert "no longer has the text of 1 document" in cli("label", "data.csv", "labels.csv", ok=False).err


def test_only_the_page_itself_is_answered(start):
    server = start("--classes", "bad", "good")
    listening = [found.laddr for found in psutil.Process(server.process.pid).net_connections() if not found.raddr]
    assert listening == [("127.0.0.1", server.port)]
    key = json.loads(server.request("api/document")[1])["document"]["key"]
    answer = {
        "request": "1",
        "key": key,
        "serial": 0,
        "labels": ["bad"],
        "marks": {},
        "guessed": False,
        "reviewed": False,
    }
    for path in "/", "/api/document", "/wrong/api/document", "/%C3%A9/":
        assert server.request(path)[0] == 403
    for headers in (
        {"Host": "example.org"},
        {"Host": "localhost.example.org"},
        {"Origin": "http://example.org"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
    ):
        assert server.request("api/document", **headers)[0] == server.request("api/label", answer, **headers)[0] == 403
    assert server.request("api/label", answer, Content_Type="text/plain")[0] == 415
    assert server.request("files/..%2Froutes.py")[0] == 404
    for slip in {"labels": "bad"}, {"labels": ["bad", "good"]}, {"marks": {"bad": [9]}}, {"serial": None}:
        assert server.request("api/label", answer | slip)[0] == 400
    assert json.loads(server.request("api/status")[1])["status"]["labelled"] == 0
    # As through an SSH tunnel.
    assert server.request("api/label", answer, Host="localhost:9999", Origin="http://localhost:9999")[0] == 200


def test_the_address_that_a_browser_is_started_with_works_once():
    from flask import Flask

    gate = Gate()
    gate.guard(app := Flask(__name__))
    path = f"/{gate.ticket()}"
    assert app.test_client().get(path).location == f"/{gate.token}/"
    assert app.test_client().get(path).status_code == 403


def test_markup_stays_text_and_right_to_left_text_fits_a_dark_phone(start, visit):
    hostile = "&lt;img src=x onerror=alert(1)&gt; </script> {{7*7}}"
    text = f"WiFi كان الفندق رائعا والغرفة نظيفة جدا.\n\n{hostile} {'x' * 200}"
    write_csv("data.csv", [["text", "<i>note</i>"], [text, "<script>alert(1)</script>"]])
    names = ["<img src=x onerror=alert(2)>", "__proto__", "ممتاز"]
    server = start("--classes", *names, "--language", "ar")
    tab = visit(server)
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.emulate_media(color_scheme="dark")
    expect(tab.locator("#choices .name")).to_have_text(names)
    expect(tab.locator("#document")).to_contain_text("<img src=x onerror=alert(1)>")
    expect(tab.locator(".details")).to_have_text("<i>note</i><script>alert(1)</script>")
    paragraphs = tab.locator("#document p").evaluate_all("nodes => nodes.map(node => [node.dir, node.lang])")
    assert paragraphs == [["rtl", "ar"], ["ltr", "ar"]]
    expect(tab.locator("body")).to_have_css("background-color", "rgb(18, 18, 18)")
    for view, part in (
        ("search?query=img", ".hit"),
        ("classes", "#class-list form"),
        ("progress", ".tile"),
        ("label", ".sentence"),
    ):
        tab.goto(f"{server.address}#{view}")
        expect(tab.locator(part).first).to_be_visible()
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360
        assert tab.locator("img, i, body script").count() == 0
    expect(tab.locator("#document")).to_be_focused()
    tab.locator(".sentence").first.click()
    tab.keyboard.press("2")
    expect(tab.locator("#finished")).to_be_visible()
    server.stop()
    (row,) = read_csv("labels.csv")
    assert (row["text"], row["label"], row["rationale"][:5]) == (text, "__proto__", "“WiFi")


@pytest.mark.slow
def test_the_model_guesses_scores_reviews_and_searches_by_meaning(start, visit, tiny, vector_cache):
    fillers = [text.partition(".")[0] + "." for text in reviews(count=140)[0]]
    verdicts = {"bad": "It was awful and dirty.", "good": "It was lovely and clean."}
    truth = ["bad", "good"] * 70
    texts = [f"{filler} Stay {row}. {verdicts[truth[row]]}" for row, filler in enumerate(fillers)]
    given = ["good", *truth[1:110], *[""] * 30]
    write_csv("data.csv", [["text", "label"], *zip(texts, given, strict=True)])
    server = start("--encoder", tiny)
    tab = visit(server)
    until(lambda: json.loads(server.request("api/status")[1])["status"]["trainedOn"])

    guessed = []
    for _ in range(8):
        text = shown(tab)
        label = truth[texts.index(text)]
        if tab.locator("#document .badge").count():
            key = tab.get_attribute("#document", "data-key")
            assert json.loads(server.request(f"api/guess?key={key}")[1]) == {"guess": None}
            assert tab.locator("#accept, #document .svmsle-for").count() == 0
            press(tab, "1" if label == "bad" else "2")
        else:
            expect(tab.locator("#guess b")).to_have_text(label)
            expect(tab.locator("#document .svmsle-for").last).to_have_text(verdicts[label])
            guessed.append(press(tab, "Enter"))
    assert len(guessed) >= 4

    tab.keyboard.press("r")
    first = tab.locator(".suspect").first
    expect(first.locator(".text")).to_have_text(texts[0])
    expect(first.locator("mark").last).to_have_text(verdicts["bad"])
    expect(first).to_be_focused()
    tab.keyboard.press("s")
    expect(first).to_contain_text("Kept good")
    tab.keyboard.press("u")
    expect(first.get_by_role("button", name="Change to bad")).to_be_visible()
    tab.keyboard.press("a")
    until(lambda: labelled().items() <= dict(zip(texts, truth, strict=True)).items() and len(labelled()) > 110)

    tab.keyboard.press("p")
    expect(tab.locator("#curve circle")).to_have_count(3)
    sample = sum(row["selection"] == "random" for row in read_csv("labels.csv"))
    assert 10 <= sample < 110
    expect(tab.locator("#score-note")).to_contain_text(f"On the {sample} documents drawn at random")

    tab.goto(f"{server.address}#search?query=Stay 77.&by=meaning&among=all")
    expect(tab.locator("#results .hit").first).to_have_text("Stay 77.")


@pytest.mark.slow
def test_labelling_goes_on_when_the_model_fails(start, visit):
    server = start("--classes", "bad", "good")
    tab = visit(server)
    psutil.Process(server.process.pid).children()[0].kill()
    expect(tab.locator("#model-problem")).to_contain_text("has ended")
    given = {press(tab, "1"): "bad" for _ in range(3)}
    server.stop()
    assert labelled() == given
