import numpy as np
import pytest
from helpers import write_csv

from svmsle.data.from_files import Columns, read_examples
from svmsle.data.labels import FOREIGN, UNLABELLED, Classes, stray_classes
from svmsle.errors import DataWarning, InputError
from svmsle.model.recipe import Recipe


@pytest.mark.parametrize(
    ("labels", "names", "targets"),
    [
        (["10", "2.0", "10.0", " +2"], (2, 10), [1, 0, 1, 0]),
        (["1,5", "1.5", "2"], (1.5, 2), [0, 0, 1]),
        (
            ["n\u00e9g", "ne\u0301g", "n\u00e9g", "\uff50\uff4f\uff53", "pos\u200e", "pos", "pos"],
            ("n\u00e9g", "pos"),
            [0, 0, 0, 1, 1, 1, 1],
        ),
        (["Pos", "pos ", "Pos", "neg"], ("neg", "Pos"), [1, 1, 1, 0]),
        (["TRUE", False, "true"], (False, True), [1, 0, 1]),
        (["a", "b", "NA", "None", "", None, np.nan], ("a", "b"), [0, 1, *[UNLABELLED] * 5]),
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
        ({"positive": 299, "psoitive": 1}, False, [1]),
        ({"type A": 299, "type B": 9}, False, []),
    ],
)
def test_slips_are_told_from_rare_classes(counts, ordinal, strays):
    assert stray_classes(list(counts), np.repeat(range(len(counts)), list(counts.values())), ordinal) == strays


def test_rows_with_no_text_or_label_are_skipped_aloud(tmp_path):
    rows = [["Good", "pos"], ["Bad", "neg"], [" ", "pos"], ["No label", ""], [], ["From R", "NA"], ["Short"]]
    with pytest.warns(DataWarning) as caught:
        data = read_examples(write_csv(tmp_path / "a.csv", [["text", "label"], *rows]), Columns(), Recipe())
    assert (data.table.texts, data.examples.targets.tolist()) == (["Good", "Bad"], [1, 0])
    assert [str(own.message).partition(": ")[2] for own in caught] == [
        "skipped 1 row (4) with no text",
        "skipped 3 rows (5, 7, 8) with no label; train --self-train would learn from them too",
    ]
