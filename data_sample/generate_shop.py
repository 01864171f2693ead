"""Write the synthetic shop reviews in this folder: python data_sample/generate_shop.py [FOLDER]

No person wrote or rated them. Each gives a few of the reasons in shop_wording.toml, among filler and bare verdicts.
"""

import random
import re
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

from svmsle.reports.safety import csv_bytes

SEED, TRAINING, NEW = 2025, 1200, 100
WORDING = tomllib.loads(Path(__file__).with_name("shop_wording.toml").read_text(encoding="utf-8"))
MARKED_SHARE = 0.1


class Rating(NamedTuple):
    """Its share of the reviews, the numbers of reasons that it draws from, and the verdicts likewise."""

    share: int
    complaints: tuple[int, ...]
    praise: tuple[int, ...]
    verdicts: tuple[str, ...]


RATINGS = {
    1: Rating(16, (1, 2, 2, 3, 3), (0,), ("bad",)),
    2: Rating(10, (1, 2, 2, 2), (0, 1, 1), ("bad", "bad", "middling")),
    3: Rating(12, (1, 1, 1, 2), (1,), ("middling",)),
    4: Rating(22, (0, 1, 1, 1), (1, 2, 2, 2), ("good", "good", "good", "middling")),
    5: Rating(40, (0,) * 14 + (1,), (1, 2, 2, 3, 3), ("good",)),
}


class Review(NamedTuple):
    """`reasons` has the sentence that gives each reason."""

    product: str
    month: str
    title: str
    text: str
    stars: int
    reasons: dict[str, str]


def worded(draw: random.Random, templates: list[str], product: str) -> str:
    text = re.sub(r"\[(.*?)\]", lambda choices: draw.choice(choices[1].split("|")), draw.choice(templates))
    return text.format(product=product)


def drawn_reasons(draw: random.Random, weights: dict[str, float], month: str, count: int) -> list[str]:
    left = {reason: weight * WORDING["months"][month].get(reason, 1) for reason, weight in weights.items()}
    reasons = []
    for _ in range(count):
        [reason] = draw.choices(list(left), list(left.values()))
        reasons.append(reason)
        del left[reason]
    return reasons


def review(draw: random.Random) -> Review:
    products, filler = WORDING["products"], WORDING["filler"]
    [product] = draw.choices(list(products), [own["share"] for own in products.values()])
    [stars] = draw.choices(list(RATINGS), [rating.share for rating in RATINGS.values()])
    month, rating = draw.choice(list(WORDING["months"])), RATINGS[stars]
    verdicts = WORDING["verdicts"][draw.choice(rating.verdicts)]
    if draw.random() < 0.04:  # Some people give no reason at all.
        return Review(product, month, "", worded(draw, verdicts, product), stars, {})

    complaints = drawn_reasons(draw, products[product]["complaints"], month, draw.choice(rating.complaints))
    praise = drawn_reasons(draw, products[product]["praise"], month, draw.choice(rating.praise))
    if "late delivery" in complaints and "fast delivery" in praise:
        praise.remove("fast delivery")
    leading, others = (praise, complaints) if stars > 3 and praise else (complaints, praise)
    reasons = {reason: worded(draw, WORDING["reasons"][reason][1:], product) for reason in leading + others}

    sentences = list(reasons.values())
    for aside in draw.sample(filler["asides"], draw.choice((0, 0, 1, 1, 2, 3))):
        sentences.insert(draw.randint(0, len(sentences)), worded(draw, [aside], product))
    if draw.random() < 0.6:
        sentences.insert(0, worded(draw, filler["openings"], product))
    if draw.random() < 0.6:
        sentences.insert(draw.choice((0, len(sentences), len(sentences))), worded(draw, verdicts, product))

    [titles] = draw.choices([WORDING["reasons"][leading[0]][:1], verdicts, filler["titles"]], (4, 3, 3))
    return Review(product, month, worded(draw, titles, product).rstrip("."), " ".join(sentences), stars, reasons)


def reviews() -> list[Review]:
    """No two have the same text: a repeat gets more filler."""
    draw = random.Random(SEED)
    drawn = [review(draw) for _ in range(TRAINING + NEW)]
    distinct: dict[str, Review] = {}
    for one in drawn:
        text = one.text
        while text in distinct:
            text = f"{one.text} {worded(draw, WORDING['filler']['asides'], one.product)}"
        distinct[text] = one._replace(text=text)
    return list(distinct.values())


def main(folder: Path) -> None:
    draw, rows = random.Random(SEED), []
    for number, one in enumerate(reviews(), 10_001):
        quoted = sorted(one.reasons.values(), key=one.text.index) if draw.random() < MARKED_SHARE else []
        rows.append((f"R{number}", one.product, one.month, one.title, one.text, one.stars, " | ".join(quoted)))
    header = "id", "product", "month", "title", "text", "stars", "reasons"
    (folder / "shop_reviews.csv").write_bytes(csv_bytes(header, rows[:TRAINING]))
    (folder / "new_shop_reviews.csv").write_bytes(csv_bytes(header, rows[TRAINING:]))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
