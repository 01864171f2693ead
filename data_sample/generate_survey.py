"""Write the synthetic survey in this folder: python data_sample/generate_survey.py [FOLDER]

No person answered or coded it. Each customer is asked in two waves, and the answers are worded as the shop reviews are.
"""

import json
import random
import sys
from pathlib import Path
from typing import NamedTuple

from generate_shop import WORDING, worded

from svmsle.reports.safety import csv_bytes

SEED = 2026
PEOPLE = 600
LABELLED = 300
WAVES = (1, 2)
# How likely an answer is to have each code, in each wave.
CHANCES = {"late delivery": (0.20, 0.35), "rude support": (0.12, 0.12), "good value": (0.40, 0.30)}
# How often a person's leaning on a code is the same as in the wave before.
LOYALTY = 0.6


class Answer(NamedTuple):
    person: int
    wave: int
    text: str
    # The sentence that shows each of its codes.
    marks: dict[str, str]


def answers_of(draw: random.Random, person: int) -> list[Answer]:
    product = draw.choice(list(WORDING["products"]))
    uncoded = [reason for reason in WORDING["reasons"] if reason not in CHANCES]
    leanings = {code: draw.random() for code in CHANCES}
    answers = []
    for place, wave in enumerate(WAVES):
        codes = [code for code in CHANCES if leanings[code] < CHANCES[code][place]]
        reasons = codes + draw.sample(uncoded, 2)
        draw.shuffle(reasons)
        sentences = {reason: worded(draw, WORDING["reasons"][reason][1:], product) for reason in reasons}
        answers.append(Answer(person, wave, " ".join(sentences.values()), {code: sentences[code] for code in codes}))
        leanings = {code: leaning if draw.random() < LOYALTY else draw.random() for code, leaning in leanings.items()}
    return answers


def main(folder: Path) -> None:
    draw = random.Random(SEED)
    answers = [answer for person in range(1, PEOPLE + 1) for answer in answers_of(draw, person)]
    sample = set(draw.sample(range(len(answers)), LABELLED))
    rows = []
    for row, answer in enumerate(answers):
        coding = ("; ".join(answer.marks) or "[]", json.dumps(answer.marks)) if row in sample else ("", "")
        rows.append((answer.person, answer.wave, answer.text, *coding))
    (folder / "survey.csv").write_bytes(csv_bytes(("person", "wave", "text", "label", "marks"), rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
