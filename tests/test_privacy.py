"""What a saved model gives away."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import tasks
from helpers import INPUTS

from svmsle import SVMsle
from svmsle.data.documents import documents_of

SECRET = "Zorvakine tested hepatitis positive."


def readable(model):
    return [name for name in model.classifier_.featuriser.feature_names() if not name.startswith("[rare")]


def test_details_that_occur_once_cannot_be_read(cli):
    cli("train", INPUTS / "labels" / "private_details.csv", "model")
    shown = cli("inspect", "model", "--all", "--top", 10**6).out + " ".join(readable(SVMsle.load("model")))
    for secret in "zorv", "kine", "4000", "1234", "example":
        assert secret not in shown
        assert secret.encode() not in Path("model").read_bytes().lower()


@pytest.mark.parametrize("options", [{}, {"features": "bigrams", "min_count": 1}, {"features": "words"}])
@pytest.mark.parametrize("is_repeated", [False, True])
def test_two_documents_or_many_copies_of_one_make_nothing_readable(options, is_repeated):
    texts, labels = tasks.task("two")
    texts[0] += [SECRET] * 5
    texts[1] += [SECRET]
    for row in range(2, 8):  # Each word but the name is common, and only their order is the secret.
        texts[row] += ["Positive, hepatitis, tested."]
    model = SVMsle(**options).fit(texts + texts[:1] * 5 * is_repeated, labels + labels[:1] * 5 * is_repeated)
    names = readable(model)
    assert "hepatitis" in names
    assert not [name for name in names if "zor" in name or name in ("tested hepatitis", "hepatitis positive")]
    assert b"zorvakine" not in pickle.dumps(model).lower()


def test_a_hidden_word_still_counts_and_keeps_its_weight_in_a_prior():
    texts, labels = tasks.task("two")
    first = SVMsle(features="words", calibrate=False).fit([*texts, "Zorp."], [*labels, "bad"])
    (explanation,) = first.explain(["Zorp"])
    assert explanation.label == "bad"
    more = [[*text, "Zorp."] for text in texts]
    second = SVMsle(prior=first, C=1e-9, rounds=1, calibrate=False).fit(more, labels)
    assert second.decision_function(["Zorp"]) == pytest.approx(explanation.margin, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Mail ann.lee@mail.example.org today", "mail [address] today"),
        ("See https://example.org/a-b?c=1 now", "see [address] now"),
        ("See www.example.org, twice", "see [address] , twice"),
        ("Call 555-123 4567 or pay with 4000 1234 1234 1234", "call [number] or pay with [number]"),
        ("Order AB123456 came", "order [number] came"),
        ("In 2020 it cost 3.50, said @bob on the www", "in 2020 it cost 3 . 50 , said @ bob on the www"),
    ],
)
def test_long_numbers_and_addresses_become_their_shape(text, words):
    texts = documents_of([[text]], "en").texts
    tokens = texts.tokens[np.append(True, np.diff(texts.tokens) != 0)]
    assert " ".join(texts.words[token] for token in tokens) == words
