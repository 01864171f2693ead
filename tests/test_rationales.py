import numpy as np
import pandas as pd
import pytest
import tasks

from svmsle import InputError, SVMsle
from svmsle.data.rationales import from_cell, rationale_mask
from svmsle.text.tokens import Texts

TEXT = "He drove carefully. The bus was full. It wasn't clean. Nobody spoke."


def marked(entries, sources):
    texts = Texts.of(sources, "en")
    mask = rationale_mask(entries, texts.offsets, texts.sentences, sources)
    return [np.flatnonzero(flags).tolist() for flags in np.split(mask, texts.offsets[1:-1])]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("full", [1]),
        (["FULL!", "spoke"], [1, 3]),
        ("it wasn’t  clean", [2]),
        ("was full. It wasn't", [1, 2]),
        ('"drove carefully" and “Nobody spoke”', [0, 3]),
        ([0, 0, 1, 1], [2, 3]),
        (np.array([0.0, 1.0, 0.0, 0.0]), [1]),
        ([False, True, False, False], [1]),
        ([0, 0, 0, 0], []),
        ([0, 1], [0, 1]),
        ({3, 1}, [1, 3]),
        (2, [2]),
        (["full", 3], [1, 3]),
        *((nothing, []) for nothing in (None, np.nan, pd.NA, "", [])),
    ],
)
def test_a_mark_lands_on_its_sentences(entry, expected):
    assert marked([entry], [TEXT]) == [expected]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("care", "not a passage"),
        ([4], "not the index of one of its 4 sentences"),
        ([-1], "not the index"),
        ([1.5], "not the index"),
        ([0, 1, 0], "mask of length 3, but there are 4"),
        ([0, 0], "mask of length 2, but there are 4"),
        ([True], "mask of length 1"),
    ],
)
def test_a_mark_that_fits_nothing_names_its_document(entry, cause):
    with pytest.raises(InputError, match=f"document 1: .*{cause}"):
        marked([None, entry], [TEXT, TEXT])


def test_a_list_that_could_be_a_mask_or_indexes_is_read_as_the_others_are():
    sources = [TEXT, "Good. Bad.", "Good. Bad.", "Good."]
    assert marked([[0, 1, 0, 0], [0, 1], [1, 0], [0]], sources) == [[1], [1], [0], []]
    assert marked([[3], [0, 1], [1, 0], [0]], sources) == [[3], [0, 1], [0, 1], [0]]
    assert marked([None, [0, 1], [1, 0], [1]], sources) == [[], [1], [0], [0]]


def test_marks_by_line_or_quotation_land_when_the_splitter_cuts_differently():
    text = "We came. We saw.\nThe soup was cold! So was the tea.\nWe left."
    assert len(Texts.of([text], "en").sentences[0]) == 5
    for entry in [1], [0, 0, 1, 1, 0], "The soup was cold! So was the tea.":
        assert marked([entry], [text]) == [[2, 3]]
    with pytest.raises(InputError, match="3 lines"):
        marked([[4]], [text])
    with pytest.raises(InputError, match="mask of length 3, but there are 5 sentences"):
        marked([[0, 1, 0]], [text])
    assert marked([[1]], [text.splitlines()]) == [[1]]


def test_markup_moves_no_mark():
    text = "We came &amp; saw. We sat.\nIt&#39;s <b>cold</b>.\nWe left."
    assert marked([[1], "It&#39;s <b>cold</b>.", "It's cold"], [text] * 3) == [[2]] * 3


def test_a_passage_needs_no_spaces_and_a_whole_sentence_is_preferred():
    assert marked(["很脏"], [["我们来了。", "房间很脏。"]]) == [[1]]
    assert marked(["Great."], ["It was not great. Great."]) == [[1]]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("1 3", [1, 3]),
        ("[1, 3]", [1, 3]),
        (2.0, [2]),
        ("0;1;0;0", [1]),
        ("full | spoke", [1, 3]),
        ("", []),
        (None, []),
        ("NA", []),
        (repr(["Nobody spoke.", "It wasn't", "He drove"]), [0, 2, 3]),
    ],
)
def test_cells_as_people_type_them(cell, expected):
    assert marked([from_cell(cell)], [TEXT]) == [expected]


def test_features_take_indexes_but_no_passages():
    assert rationale_mask([[1]], np.array([0, 3]), [None]).tolist() == [False, True, False]
    with pytest.raises(InputError, match="has no text"):
        rationale_mask(["full"], np.array([0, 3]), [None])


def test_rationales_teach_what_labels_cannot():
    def is_wanted(sentence, label):
        return tasks.is_reason(sentence, label) and sentence.split()[1] in tasks.THINGS[:3]

    def f1(model):
        pairs = [
            (index in explanation.extraction, is_wanted(sentence, explanation.label))
            for explanation in model.explain(tasks.task("two", seed=1)[0])
            for index, sentence in enumerate(explanation.texts)
        ]
        return 2 * np.all(pairs, axis=1).sum() / np.sum(pairs)

    texts, labels = tasks.classes({"bad": 100, "good": 100})
    marks = [[is_wanted(sentence, label) for sentence in text] for text, label in zip(texts, labels, strict=True)]
    assert f1(SVMsle().fit(texts, labels, rationales=marks)) > f1(SVMsle().fit(texts, labels)) + 0.08
