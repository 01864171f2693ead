"""The synthetic sample."""

import csv
import runpy
from collections import Counter
from pathlib import Path

SAMPLE = Path(__file__).parents[1] / "data_sample"


def test_the_sample_is_what_its_generators_make(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(SAMPLE)
    for script in "generate.py", "generate_shop.py", "generate_survey.py":
        runpy.run_path(SAMPLE / script)["main"](tmp_path)
    made = list(tmp_path.iterdir())
    assert len(made) == 8
    assert [path.name for path in made if path.read_bytes() != (SAMPLE / path.name).read_bytes()] == []


def test_shop_reviews_are_varied_and_quote_their_own_reasons():
    with open(SAMPLE / "shop_reviews.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len({row["id"] for row in rows}) == len({row["text"] for row in rows}) == len(rows)
    stars = Counter(row["stars"] for row in rows)
    assert stars["5"] > 3 * stars["2"] > 0
    marked = [row for row in rows if row["reasons"]]
    assert 0.07 < len(marked) / len(rows) < 0.13
    assert all(quoted in row["text"] for row in marked for quoted in row["reasons"].split(" | "))
