import re

import numpy as np
import pandas as pd
import pytest
import tasks
from helpers import INPUTS, read_csv, write_csv

from svmsle import SVMsle
from svmsle.data.classes import FOREIGN, UNLABELLED, Classes
from svmsle.data.from_files import read_training
from svmsle.data.label_checks import misspelt, off_the_scale
from svmsle.errors import DataWarning, InputError
from svmsle.formats.tables.columns import ColumnNames
from svmsle.model.recipe import Recipe


@pytest.mark.parametrize(
    ("labels", "names", "targets"),
    [
        (["10", "2.0", "10.0", " +2"], (2, 10), [1, 0, 1, 0]),
        (["1,5", "2,0", "2,5"], (1.5, 2, 2.5), [0, 1, 2]),
        (["1.1", "1.10", "1.2", "NA"], ("1.1", "1.10", "1.2"), [0, 1, 2, UNLABELLED]),
        (["01", "1", "1.0", "2"], ("01", "1", "2"), [0, 1, 1, 2]),
        (["01", "02"], (1, 2), [0, 1]),
        (["1", "2", "NA", "None", "#N/A"], (1, 2), [0, 1, *[UNLABELLED] * 3]),
        (["TRUE", "FALSE", "NA"], (False, True), [1, 0, UNLABELLED]),
        (
            ["n\u00e9g", "ne\u0301g", "n\u00e9g", "\uff50\uff4f\uff53", "pos\u200e", "pos", "pos"],
            ("n\u00e9g", "pos"),
            [0, 0, 0, 1, 1, 1, 1],
        ),
        (["Pos", "pos ", "Pos", "neg"], ("neg", "Pos"), [1, 1, 1, 0]),
        (["TRUE", False, "true"], (False, True), [1, 0, 1]),
        (["a", "b", "NA", "None", " ", None, np.nan, pd.NA], ("a", "b", "NA", "None"), [0, 1, 2, 3, *[UNLABELLED] * 4]),
        (["EU", "NA"], ("EU", "NA"), [0, 1]),
        (["hate", "none", "spam", "abuse"], ("abuse", "hate", "none", "spam"), [1, 2, 3, 0]),
    ],
)
def test_labels_as_people_type_them(labels, names, targets):
    classes = Classes.found_in(labels)
    assert (classes.names, classes.targets(labels).tolist()) == (names, targets)


def test_groups_take_their_members_and_their_own_names():
    classes = Classes.listed(["pos=4,5", "neg=1, 2"], ["1", "2.0", "3", "5"])
    assert classes.names == ("neg", "pos")
    assert classes.targets([1, "2.0", 3, "4", "POS", None]).tolist() == [0, 0, FOREIGN, 1, 1, UNLABELLED]


def test_ratings_are_ordered_by_number_or_as_listed():
    assert Classes.found_in(["10 stars", "2 stars", "1 star"], ordinal=True).names == ("1 star", "2 stars", "10 stars")
    words = ["poor", "fair", "good"]
    assert Classes.listed(words, words, ordinal=True).names == tuple(words)
    with pytest.raises(InputError, match="ratings need an order"):
        Classes.found_in(words, ordinal=True)


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        (["a=1,2", "b=2,3"], "more than one class"),
        (["a=1", "A=2"], "a name of its own"),
        (["a=1", "b=9"], "its labels are: 1, 2, 3"),
        (["a=1,2"], "two classes or more"),
    ],
)
def test_a_bad_list_of_classes(entries, cause):
    with pytest.raises(InputError, match=cause):
        Classes.listed(entries, ["1", "2", "3"])


@pytest.mark.parametrize(
    ("counts", "ordinal", "strays"),
    [
        ({"negative": 500, "positive": 500, "psoitive": 8}, False, [2]),
        ({"happy": 500, "sad": 500, "unhappy": 8}, False, []),
        ({1: 1, 2: 50, 3: 50, 4: 50}, True, []),
        ({1: 50, 2: 50, 3: 50, 55: 1}, True, [3]),
        ({1: 50, 2: 50, 3: 50, 4: 50, 5: 50, 99: 5}, True, [5]),
        ({1: 50, 2: 50, 3: 50, 54: 1, 55: 1}, True, [3, 4]),
        ({1: 50, 2: 50, 9: 50, 10: 1}, True, []),
        ({1: 45, 7: 250, 8: 250, 9: 250, 10: 250}, True, []),
        ({-99: 500, 1: 50, 2: 50, 3: 50, 4: 50, 5: 50}, True, [0]),
        ({-1: 40, 1: 50, 2: 50, 3: 50, 4: 50, 5: 50, 9: 40}, True, [0, 6]),
        ({-2: 50, -1: 50, 1: 50, 2: 50}, True, []),
        ({"card": 500, "cash": 500, "loan": 1}, False, []),
        ({"positive": 299, "psoitive": 1}, False, [1]),
        ({"type A": 299, "type B": 9}, False, []),
    ],
)
def test_slips_are_told_from_rare_classes(counts, ordinal, strays):
    assert (off_the_scale if ordinal else misspelt)(list(counts), list(counts.values())) == strays


def test_rows_with_no_text_or_label_are_skipped_aloud(tmp_path):
    rows = [["Good", "pos"], ["Bad", "neg"], [" ", "pos"], ["No label", ""], [], ["Spaces", "  "], ["Short", ""]]
    with pytest.warns(DataWarning) as caught:
        data = read_training(write_csv(tmp_path / "a.csv", [["text", "label"], *rows]), ColumnNames(), Recipe())
    assert (data.table.texts, data.examples.targets.tolist()) == (["Good", "Bad"], [1, 0])
    assert [str(warning.message).partition(": ")[2] for warning in caught] == [
        "skipped 1 row (4) with no text",
        "skipped 3 rows (5, 7, 8) with no label; train --self-train would learn from them too",
    ]


LABELS = INPUTS / "labels"


def test_a_comma_among_whole_numbers_is_no_decimal():
    for ordinal in False, True:
        with pytest.raises(InputError, match="'1,2' could be two labels or a decimal"):
            Classes.found_in(["1", "2", "3", "1,2"], ordinal)
    assert Classes.found_in(["1", "1,5", "2", "2,5"], ordinal=True).names == (1, 1.5, 2, 2.5)


@pytest.mark.parametrize(
    ("name", "classes", "warning"),
    [
        ("class_called_none.csv", 3, "'None' in .* is taken for a class; if it means no label, "),
        ("dotted_codes.csv", 3, None),
        ("rare_classes.csv", 5, "too few documents to be learnt well"),
    ],
)
def test_files_and_python_find_the_same_classes(name, classes, warning, cli, recwarn):
    rows = read_csv(LABELS / name)
    said = cli("train", LABELS / name, "model").err
    model = SVMsle().fit([row["text"] for row in rows], [row["label"] for row in rows])
    assert SVMsle.load("model").classes_.tolist() == model.classes_.tolist()
    assert len(model.classes_) == classes
    if warning:
        assert re.search(warning, said)
        assert any(re.search(warning, str(caught.message)) for caught in recwarn)


def test_listing_the_other_classes_leaves_a_mark_out(cli):
    rows = read_csv(LABELS / "class_called_none.csv")
    others = sorted({row["label"] for row in rows} - {"None"})
    assert "taken for a class" not in cli("train", LABELS / "class_called_none.csv", "model", "--classes", *others).err
    assert SVMsle.load("model").classes_.tolist() == others


def test_a_code_for_no_answer_is_no_rating(cli):
    error = cli("train", LABELS / "missing_code.csv", "model", "--ordinal", ok=False).err
    assert re.search("-99 in .*--classes", error)
    cli("train", LABELS / "missing_code.csv", "model", "--ordinal", "--classes", *"12345")
    assert SVMsle.load("model").classes_.tolist() == [1, 2, 3, 4, 5]
    with pytest.raises(InputError, match="-99 in the documents 0"):
        SVMsle(ordinal=True).fit(tasks.ratings()[0], [-99, *tasks.ratings()[1][1:]])


def test_python_compares_labels_as_files_do():
    texts, labels = tasks.task("two")
    typed = [label.upper() + " " if row % 7 == 0 else label for row, label in enumerate(labels)]
    model = SVMsle().fit(texts, typed)
    assert model.decision_function(texts).tolist() == tasks.model_of("two").decision_function(texts).tolist()
    assert model.score(texts, typed) == model.score(texts, labels) > 0.9
    with pytest.raises(InputError, match="missing labels"):
        SVMsle().fit(texts, ["", *labels[1:]])
    with pytest.raises(InputError, match="'goood' in the documents 0; correct it"):
        SVMsle().fit(texts, ["goood", *labels[1:]])


def test_equal_texts_with_different_labels_are_named(tmp_path):
    rows = [["text", "label"], ["Good", "pos"], ["Bad", "neg"], ["good", "neg"], ["Bad", "neg"]]
    with pytest.warns(DataWarning) as caught:
        read_training(write_csv(tmp_path / "a.csv", rows), ColumnNames(), Recipe())
    assert str(caught[-1].message).endswith("equal texts have different labels in 2 rows (2, 4)")


def test_a_repeated_column_option_is_refused(cli, text_model):
    repeated = "--label-column", "label", "--label-column", "text"
    assert "need --multi-label" in cli("train", LABELS / "dotted_codes.csv", "model", *repeated, ok=False).err
    assert "more than once" in cli("evaluate", LABELS / "dotted_codes.csv", text_model, *repeated, ok=False).err
