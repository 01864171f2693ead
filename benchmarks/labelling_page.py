"""Drive `svmsle label` in Chromium, with a corpus's own labels as the answers.

`speed` times the first and each later document of a large table. `hotels` goes from no labels to a count.
"""

import argparse
import csv
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.tables import print_header, print_row
from benchmarks.tasks import Document, League, add_league_argument

ROWS = 50_000
CLASSES = ("unhappy", "mixed", "happy")
CLASS_OF_STARS = {1: 0, 2: 0, 3: 1, 4: 2, 5: 2}
SVMSLE = [sys.executable, "-m", "svmsle"]
# From a key's press until the frame that shows the next document.
TIMER = """
window.waits = [];
let pressed;
addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
const note = () => requestAnimationFrame(() => waits.push(performance.now() - pressed));
new MutationObserver(note).observe(document.getElementById("document"), { attributeFilter: ["data-key"] });
"""


def write_table(path: Path, documents: Sequence[Document]) -> None:
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(document.text for document in documents)])


@contextmanager
def labelling(browser: Browser, folder: Path, options: list[str]) -> Iterator[tuple[Page, float]]:
    """The page, and the seconds from the command's start to the first document."""
    page = browser.new_page()
    start = time.perf_counter()
    command = [*SVMSLE, "label", str(folder / "data.csv"), str(folder / "labels.csv"), "--classes", *CLASSES, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            page.goto(re.findall(r"http\S+", server.stdout.readline())[0])
            page.wait_for_selector(".sentence")
            yield page, time.perf_counter() - start
        finally:
            page.close()
            server.terminate()
            server.communicate()


def answer(page: Page, documents: Sequence[Document], count: int, pause: float) -> None:
    for _ in range(count):
        time.sleep(pause)
        row = int(page.inner_text(".details dd"))
        key = page.get_attribute("#document", "data-key")
        page.keyboard.press(str(CLASS_OF_STARS[documents[row].label] + 1))
        page.wait_for_selector(f'#document:not([data-key="{key}"])')


def spliced(reviews: list[Document]) -> list[Document]:
    """Synthetic reviews, each of two real ones with the same stars, and a sentence that no cache has."""
    random = np.random.default_rng(0)
    by_stars = {stars: [review for review in reviews if review.label == stars] for stars in CLASS_OF_STARS}
    documents = []
    for number in range(ROWS):
        first = reviews[random.integers(len(reviews))]
        second = by_stars[first.label][random.integers(len(by_stars[first.label]))]
        documents.append(first._replace(text=f"{first.text} {second.text} We had room {number}."))
    return documents


def speed(browser: Browser, reviews: list[Document], options: argparse.Namespace) -> None:
    documents = spliced(reviews)
    print_header("Run", "First document (s)", "Next: median (ms)", "95%", "Slowest", "The page's last line", "Load")
    for name, flags in ("n-grams", []), ("encoder", ["--encoder"]):
        with TemporaryDirectory() as temporary:
            folder = Path(temporary)
            os.environ["SVMSLE_CACHE"] = str(folder / "cache")
            write_table(folder / "data.csv", documents)
            for run in name, f"{name}, resumed":
                with labelling(browser, folder, flags) as (page, first):
                    page.evaluate(f"() => {{ {TIMER} }}")
                    answer(page, documents, options.labels // 2, options.pause)
                    waits = np.quantile(page.evaluate("waits"), [0.5, 0.95, 1]).round().astype(int)
                    print_row(run, f"{first:.1f}", *waits, page.inner_text("#summary"), f"{os.getloadavg()[0]:.1f}")


def hotels(browser: Browser, reviews: list[Document], options: argparse.Namespace) -> None:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_table(folder / "data.csv", reviews)
        with labelling(browser, folder, ["--encoder"]) as (page, _):
            answer(page, reviews, options.labels, options.pause)
            print(page.inner_text("#summary"))
        command = [*SVMSLE, "count", str(folder / "labels.csv"), "--encoder", "--format", "json"]
        shares = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["shares"]
    truth = Counter(CLASSES[CLASS_OF_STARS[review.label]] for review in reviews)
    print_header("Class", "True share", "Count", "95% interval", "Labels that correct it")
    for found in shares:
        interval = f"{found['low']:.1%} to {found['high']:.1%}"
        true_share = truth[found["label"]] / len(reviews)
        print_row(found["label"], f"{true_share:.1%}", f"{found['share']:.1%}", interval, found["labelled"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.labelling_page", description=__doc__)
    parser.add_argument("job", choices=("speed", "hotels"))
    parser.add_argument("--labels", type=int, default=300, help="how many answers to give (default 300)")
    parser.add_argument("--pause", type=float, default=0.4, help="seconds before each answer (default 0.4)")
    add_league_argument(parser)
    options = parser.parse_args()
    reviews = League.at(options.league).corpus("hotels")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        (speed if options.job == "speed" else hotels)(browser, reviews, options)


if __name__ == "__main__":
    main()
