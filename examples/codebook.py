"""Code a survey with a codebook, with and without twenty marked answers for each code, and quote the evidence."""

import json
from collections import Counter
from pathlib import Path

import pandas as pd
from sklearn.metrics import f1_score

from svmsle import SVMsle

MARKED_FOR_EACH_CODE = 20


def ticks(answers: pd.DataFrame) -> pd.DataFrame:
    """A column of 0 and 1 for each code."""
    return answers.label.str.get_dummies("; ").drop(columns="[]")


def first_marks(answers: pd.DataFrame) -> list[dict[str, str]]:
    """As if a reader had marked the sentence in only the first answers of each code."""
    seen = Counter()
    kept = []
    for marks in answers.marks:
        seen.update(list(marks))
        kept.append({code: passage for code, passage in marks.items() if seen[code] <= MARKED_FOR_EACH_CODE})
    return kept


def evidence_f1(model: SVMsle, answers: pd.DataFrame) -> float:
    """How well the sentences that are given for each true code agree with the marked ones."""
    shared = total = 0
    for code in model.classes_:
        coded = answers[[code in marks for marks in answers.marks]]
        for explanation, marks in zip(model.explain(coded.text, label=code), coded.marks, strict=True):
            shared += sum(sentence.text in marks[code] for sentence in explanation.sentences)
            total += len(explanation.sentences) + 1
    return 2 * shared / total


survey = pd.read_csv("data_sample/survey.csv")
coded = survey.dropna(subset="label").assign(marks=lambda answers: answers.marks.map(json.loads))
is_test = coded.person % 3 == 0  # Both answers of a person fall on one side.
train, test = coded[~is_test], coded[is_test]

plain = SVMsle().fit(train.text, ticks(train), groups=train.person)
marked = SVMsle().fit(train.text, ticks(train), groups=train.person, rationales=first_marks(train))
for name, model in {"codes alone": plain, "marks too": marked}.items():
    codes_f1 = f1_score(ticks(test), model.predict(test.text), average="micro")
    print(f"From {name}: F1 {codes_f1:.2f} for the codes, and {evidence_f1(model, test):.2f} for their sentences")

uncoded = survey[survey.label.isna()]
quotations = pd.DataFrame(
    {"person": person, "wave": wave, "code": code, "quotation": sentence.text, "score": sentence.score}
    for code in marked.classes_
    for person, wave, explanation in zip(
        uncoded.person, uncoded.wave, marked.explain(uncoded.text, label=code), strict=True
    )
    if code in explanation.labels
    for sentence in explanation.sentences
)
Path("outputs").mkdir(exist_ok=True)
quotations.to_csv("outputs/quotations.csv", index=False)
print(quotations.loc[quotations.groupby("code").score.idxmax(), ["code", "quotation"]].to_string(index=False))
print("Wrote outputs/quotations.csv, with the evidence for every code of the uncoded answers")
