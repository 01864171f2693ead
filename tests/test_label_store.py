"""LABELS, its journal and the random sample, with no server. All texts and labels are synthetic."""

import errno
import json
import os
import random
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import numpy as np
import pytest
from helpers import read_csv, reviews, write_csv
from hypothesis import given
from hypothesis import strategies as st

from svmsle.data.from_files import read_training
from svmsle.errors import DataWarning, InputError
from svmsle.formats.documents import ColumnNames, read_documents
from svmsle.formats.formulas import guarded, unguarded, without_formula
from svmsle.labelling.learning.messages import Knowledge
from svmsle.labelling.session import Session
from svmsle.labelling.storage import mirror as mirror_module
from svmsle.labelling.storage import recovery
from svmsle.labelling.storage.opening import open_store
from svmsle.labelling.word_search import Query, WordIndex
from svmsle.model import storage
from svmsle.model.recipe import Recipe

TEXTS = [f"Visit {number} was fine. The room had view {number}." for number in range(12)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(mirror_module, "_SECONDS_TO_SETTLE", 0)
    write_data(TEXTS)


def write_data(texts):
    write_csv("data.csv", [["text", "city"], *([text, f"city of {text[:8]}"] for text in texts)])


def rewrite(rows, path="labels.csv", **options):
    """As a spreadsheet saves it."""
    write_csv(path, [list(rows[0]), *(list(row.values()) for row in rows)], **options)


def labels_by_text():
    return {row["text"]: row["label"] for row in read_csv("labels.csv") if row["label"]}


class Desk:
    """A session whose suggestions the test makes."""

    def __init__(self, store, mirror):
        self.store = store
        self.mirror = mirror
        self.knowledge = Knowledge()
        self.session = Session(store, SimpleNamespace(knowledge=self.knowledge))

    def label(self, row, *labels, marks=None, guessed=False):
        key = self.store.sheet.keys[row]
        serial = self.store.history.serials.get(key, 0)
        self.session.label(key, serial, labels, marks or {}, guessed, False, uuid4().hex)

    def skip(self, row):
        key = self.store.sheet.keys[row]
        self.session.skip(key, self.store.history.serials.get(key, 0), uuid4().hex)

    def undo(self):
        self.session.undo(self.store.history.steps[-1].serial, uuid4().hex)

    @property
    def current(self):
        return self.store.row_of.get(self.session.current())

    @property
    def order(self):
        return [self.store.row_of[key] for key in self.store.order.keys]

    def selection(self):
        self.mirror.write()
        return [row["selection"] for row in read_csv("labels.csv")]


@contextmanager
def labelling(classes=("bad", "good"), crashes=False, data="data.csv", drops_changed=False, **options):
    store, mirror = open_store(data, "labels.csv", options, classes, drops_changed=drops_changed)
    try:
        mirror.write()
        yield Desk(store, mirror)
        if not crashes:
            mirror.write()
    finally:
        store.close()


def resume(**options):
    with labelling(**options) as desk:
        return " ".join(desk.mirror.notes)


def test_labels_has_every_row_with_its_columns():
    before = Path("data.csv").read_bytes()
    with labelling() as desk:
        first = desk.current
        desk.label(first, "good", marks={"good": [1]})
        desk.label(desk.order[-1], "bad")
    rows = read_csv("labels.csv")
    assert [{"text": row["text"], "city": row["city"]} for row in rows] == read_csv("data.csv")
    cells = [(row["label"], row["rationale"], row["selection"]) for row in rows]
    assert cells[first] == ("good", f"“The room had view {first}.”", "random")
    assert cells[desk.order[-1]] == ("bad", "", "chosen")
    assert cells.count(("", "", "")) == 10
    assert Path("data.csv").read_bytes() == before


@given(st.text("'=+-@;\t\n\r \"1a(|."))
def test_a_guarded_cell_is_no_formula_and_can_be_restored(text):
    assert without_formula(guarded(text)) == guarded(text)
    assert unguarded(guarded(text)) == text


def test_awkward_texts_and_names_are_safe_in_a_spreadsheet_and_read_back_unchanged():
    texts = ["=1+1", "'=1+1", "- a;=cmd|x", "  spaced\r\n@SUM(A1)", 'back\\"slash\\', "\u202bשלום\u202c", "-5"]
    write_csv("data.csv", [["text", "=note"], *([text, "+x"] for text in texts)], quoting=1)
    with labelling(classes=["=bad", "+ good"]) as desk:
        for row in range(len(texts)):
            desk.label(row, ["=bad", "+ good"][row % 2])
    rows = read_csv("labels.csv")
    assert all(without_formula(cell) == cell for row in rows for cell in [*row, *row.values()])
    table = read_documents("labels.csv", ColumnNames(other_columns=("=note",)))
    assert (table.texts, table.labels[:2], table.others["=note"][0]) == (texts, ["=bad", "+ good"], "+x")
    assert resume(classes=[]) == ""


@pytest.mark.parametrize("multi_label", [False, True])
def test_train_finds_exactly_the_marked_sentences(multi_label):
    sentences = [
        "It was so.",
        "5.",
        "N/A",
        "Use &amp;lt;b&amp;gt; now.",
        "It was so | or not.",
        '"Yes," she said.',
        "End.",
    ]
    write_data(["\n\n".join(sentences) + f" Case {number}." for number in range(len(sentences))])
    with labelling(multi_label=multi_label) as desk:
        for row in range(len(sentences)):
            name = ["bad", "good"][row % 2]
            desk.label(row, name, marks={name: [row]})
    columns = ColumnNames(rationale_columns=("rationale",))
    marks = read_training("labels.csv", columns, Recipe(multi_label=multi_label)).examples.rationales
    assert np.array_equal(marks.reshape(7, 8, -1).any(axis=2), np.eye(7, 8))


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_commands_take_labels_with_no_option(cli, multi_label):
    texts, labels = reviews(count=80)
    rows = ([text[:20], text, "0.5", "x", "reject"] for text in texts)
    write_csv("data.csv", [["title", "body", "margin", "true_label", "answer"], *rows])
    with labelling(["neg", "pos"], multi_label=multi_label, text_columns=["title", "body"]) as desk:
        for row in desk.order[:30] + desk.order[-30:]:
            given = [] if multi_label and row % 5 == 0 else [labels[row]]
            desk.label(row, *given, marks={labels[row]: [1]})
    assert multi_label == ("[]" in [row["label"] for row in read_csv("labels.csv")])
    assert "60 documents" in cli("train", "labels.csv", "model.npz").out
    model = storage.load("model.npz")
    assert (model.classes.are_codes, model.origin.text_columns) == (multi_label, ("title", "body"))
    assert len(model.sentence_rule.taught.ids)
    assert "60 documents" in cli("evaluate", "labels.csv", "--folds", 2).out
    shares = json.loads(cli("count", "labels.csv", "--format", "json", "--folds", 2).out)["shares"]
    assert {(share["documents"], share["labelled"]) for share in shares} == {(80, 30)}
    assert "Left out 20" in cli("evaluate", "labels.csv", "model.npz").out
    if not multi_label:
        cli("explain", "labels.csv", "model.npz", "explained.csv")
        assert "own predictions" in cli("train", "explained.csv", "other.npz", "--text-column", "body", ok=False).err


def test_ratings_keep_the_order_of_their_classes(cli):
    write_data(reviews(count=30)[0])
    with labelling(["poor", "fair", "unused", "good"], ordinal=True) as desk:
        for row in range(30):
            desk.label(row, ["poor", "fair", "good"][row % 3])
    cli("train", "labels.csv", "model.npz")
    model = storage.load("model.npz")
    assert (model.kind.is_rating, model.classes.names) == (True, ("poor", "fair", "good"))


def test_columns_of_data_with_our_names_are_kept_and_its_labels_are_the_start():
    rows = [["A.", "GOOD", "my words", "random"], ["B.", "", "", "x"], ["C.", "bad", "", ""]]
    write_csv("data.csv", [["text", "Label", "rationale", "selection"], *rows])
    with labelling() as desk:
        desk.label(2, "good")
    resume()
    found = read_csv("labels.csv")
    assert [list(row.values())[:4] for row in found] == rows
    assert list(found[0])[1:4] == ["input_Label", "input_rationale", "input_selection"]
    assert [(row["label"], row["rationale"]) for row in found] == [("good", ""), ("", ""), ("good", "")]


def test_labels_of_data_that_are_not_among_the_classes_need_a_decision():
    write_csv("data.csv", [["text", "label"], ["A.", "5"]])
    with pytest.raises(InputError, match=r"'5' are not among --classes.*--ignore-labels"):
        resume()
    assert os.listdir() == ["data.csv"]
    resume(ignore_labels=True)
    resume()
    assert labels_by_text() == {}


def test_a_folder_and_lists_of_sentences_get_a_text_column():
    Path("texts/good").mkdir(parents=True)
    Path("texts/good/a.txt").write_text("Lovely.")
    resume(data="texts")
    assert labels_by_text() == {"Lovely.": "good"}
    for name in "labels.csv", "labels.csv.journal":
        os.remove(name)
    Path("data.jsonl").write_text('{"text": ["one", "two"], "label": ["bad", "good"]}\n')
    resume(data="data.jsonl", multi_label=True)
    assert labels_by_text() == {"one\n\ntwo": '["bad","good"]'}


def test_nothing_of_the_user_is_overwritten():
    write_csv("labels.csv", [["text", "label"], ["A.", "x"]])
    with pytest.raises(InputError, match="did not write it"):
        resume()
    with pytest.raises(InputError, match="is also an input"):
        resume(data="labels.csv")
    assert labels_by_text() == {"A.": "x"}


def test_only_one_process_labels_a_file():
    with labelling(), pytest.raises(InputError, match="in use by another svmsle label"):
        resume()


def test_labels_follow_their_rows_when_data_is_reordered_and_other_cells_change():
    rows = [[number, TEXTS[number % 4], "old"] for number in range(12)]
    write_csv("data.csv", [["id", "text", "note"], *rows])
    with labelling() as desk:
        for row in 1, 5, 6:
            desk.label(row, "bad" if row == 5 else "good")
    write_csv("data.csv", [["note", "text", "id"], *(["new", text, number] for number, text, _ in rows[::-1])])
    resume()
    found = {row["id"]: row["label"] for row in read_csv("labels.csv") if row["label"]}
    assert found == {"1": "good", "5": "bad", "6": "good"}


def test_labels_follow_their_texts_when_data_gains_a_column_even_across_a_crash():
    with labelling() as desk:
        desk.label(3, "good")
    write_csv("data.csv", [["text", "year"], *([text, 2024] for text in TEXTS[::-1])])
    open_store("data.csv", "labels.csv", {})[0].close()
    resume()
    assert labels_by_text() == {TEXTS[3]: "good"}


def test_a_text_that_is_only_encoded_or_wrapped_otherwise_keeps_its_label():
    write_data(["The café\nwas fine."])
    with labelling() as desk:
        desk.label(0, "good")
    write_data(["The cafe\u0301\r\nwas fine. "])
    resume()
    assert list(labels_by_text().values()) == ["good"]


def test_an_edited_text_stops_the_command_until_its_label_is_dropped():
    with labelling() as desk:
        desk.label(3, "good")
        desk.label(4, "bad")
    before = Path("labels.csv").read_bytes()
    write_data([text.replace("3 was", "3 was not").replace("7 was", "7 is") for text in TEXTS])
    with pytest.raises(InputError, match=r"text of 1 document with a label \(row 5 of labels.csv\)"):
        resume()
    assert Path("labels.csv").read_bytes() == before
    assert "labels.backup-1.csv" in resume(drops_changed=True)
    assert Path("labels.backup-1.csv").read_bytes() == before
    assert (resume(), labels_by_text()) == ("", {TEXTS[4]: "bad"})


def test_edits_in_a_spreadsheet_are_taken_in():
    with labelling() as desk:
        for row in 0, 1, 2:
            desk.label(row, "good")
    rows = [row | {"remark": ""} for row in read_csv("labels.csv")]
    rows[0]["label"] = "Bad "
    rows[1]["label"] = ""
    rows[5] |= {"label": "unsure", "remark": "ask"}
    rewrite(
        [
            {name.replace("label", "Label").replace("row", "Row"): cell for name, cell in row.items()}
            for row in rows[::-1]
        ],
        delimiter=";",
        encoding="utf-16",
    )
    assert "of 3 documents" in resume()
    assert labels_by_text() == {TEXTS[0]: "bad", TEXTS[2]: "good", TEXTS[5]: "unsure"}
    assert [row["remark"] for row in read_csv("labels.csv")][4:7] == ["", "ask", ""]
    assert not Path("labels.backup-1.csv").exists()


def test_the_blanks_that_r_writes_are_no_class():
    with labelling() as desk:
        desk.label(0, "good")
    rewrite([{name: cell or "NA" for name, cell in row.items()} for row in read_csv("labels.csv")])
    with pytest.warns(DataWarning, match="taken for no label"):
        assert resume() == ""
    assert labels_by_text() == {TEXTS[0]: "good"}


def test_a_spreadsheet_that_saves_an_old_version_loses_no_later_answer():
    with labelling() as desk:
        desk.label(0, "good")
        desk.label(1, "good")
        desk.mirror.write()
        opened = read_csv("labels.csv")
        desk.label(1, "bad")
        desk.label(2, "bad")
        for edit in "bad", "good":
            opened[0]["label"] = edit
            rewrite(opened)
            desk.mirror.write()
            assert labels_by_text() == {TEXTS[0]: edit, TEXTS[1]: "bad", TEXTS[2]: "bad"}
        assert "lacked the latest answers for 2 documents" in desk.mirror.notes[-1]


def test_other_edits_are_kept_in_a_copy_and_an_unreadable_file_is_left_alone():
    with labelling() as desk:
        rows = read_csv("labels.csv")
        rows[0]["city"] = "mended"
        rewrite(rows)
        desk.mirror.write()
        assert read_csv("labels.backup-1.csv") == rows
        Path("labels.csv").write_text("something else")
        desk.label(0, "good")
        with pytest.raises(InputError, match="will not overwrite it"):
            desk.mirror.write()
        os.remove("labels.csv")
    assert labels_by_text() == {TEXTS[0]: "good"}


def test_labels_alone_is_enough_to_resume():
    with labelling(multi_label=True) as desk:
        desk.label(desk.current, "good", marks={"good": [0]})
        desk.label(desk.order[-1])
    before = [list(row.values())[:-1] for row in read_csv("labels.csv")]
    os.remove("labels.csv.journal")
    resume()
    assert [list(row.values())[:-1] for row in read_csv("labels.csv")] == before


def test_a_command_catches_up_after_a_crash_or_says_why_it_cannot(cli, monkeypatch):
    monkeypatch.setattr(recovery, "_SECONDS_OF_PATIENCE", 0)
    with labelling(crashes=True) as desk:
        for row in range(10):
            desk.label(row, ["bad", "good"][row % 2])
        assert "its page says why" in cli("train", "labels.csv", "model.npz", ok=False).err
    with open("labels.csv.journal", "ab") as journal:
        journal.write(b'{"kind":"answer","answ')
    stale = read_csv("labels.csv")
    rewrite(stale[:-1])
    assert "run svmsle label again" in cli("train", "labels.csv", "model.npz", ok=False).err
    rewrite(stale)
    assert "10 documents" in cli("train", "labels.csv", "model.npz").out
    with labelling() as desk:
        desk.label(11, "bad")
    assert (resume(), len(labels_by_text())) == ("", 11)


def test_an_answer_that_did_not_reach_the_disk_does_not_count(monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with labelling() as desk:
        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr(os, "fsync", fail)
            desk.label(0, "good")
        assert desk.store.history.counts.labelled == 0
    resume()
    assert labels_by_text() == {}


def test_a_damaged_journal_is_named_with_its_line():
    resume()
    with open("labels.csv.journal", "ab") as journal:
        journal.write(b"[1]\n")
    with pytest.raises(InputError, match="journal: line 2: is damaged"):
        resume()


def test_renaming_reaches_labels_marks_and_undo_and_outlasts_the_same_command():
    with labelling(multi_label=True) as desk:
        desk.label(0, "good", marks={"good": [0]})
        desk.label(0, "bad")
        desk.store.rename_class("good", "fine; really", "1")
        desk.undo()
        for name, cause in ("BAD", "already a class"), (" ", "needs a name"), ("[1, 2]", "list of labels"):
            with pytest.raises(InputError, match=cause):
                desk.store.add_class(name, "2")
        with pytest.raises(InputError, match="cannot be removed"):
            desk.store.remove_class("fine; really", "3")
    with labelling() as desk:
        assert desk.store.classes == ["bad", "fine; really"]
    row = read_csv("labels.csv")[0]
    assert (row["label"], row["rationale"]) == ('["fine; really"]', '{"fine; really":["Visit 0 was fine."]}')


def test_one_document_in_four_is_drawn_and_the_rest_are_suggested():
    write_data([f"Text {number}." for number in range(100)])
    with labelling() as desk:
        order = desk.order
        desk.knowledge.suggestions = dict.fromkeys(order[50:])
        shown = []
        for _ in range(12):
            shown.append(desk.current)
            desk.label(desk.current, "good")
    assert shown[::4] == order[:3]
    assert [row for place, row in enumerate(shown) if place % 4] == order[50:59]


def test_rows_that_were_chosen_or_skipped_still_take_their_turn():
    with labelling() as desk:
        first, chosen, guessed, skipped, last = desk.order[:5]
        desk.label(chosen, "good")
        desk.label(guessed, "good", guessed=True)
        desk.skip(skipped)
        desk.label(first, "bad")
        assert [desk.selection()[row] for row in (first, chosen, guessed)] == ["random", "random", "chosen"]
        assert desk.current == guessed
        desk.label(guessed, "bad")
        assert desk.current == skipped
        desk.skip(skipped)
        desk.label(last, "good")
        desk.label(skipped, "good")
        assert desk.selection().count("random") == 5
        for _ in range(3):
            desk.undo()
        assert (desk.selection().count("random"), desk.current) == (3, skipped)


def test_the_sample_is_fair_when_suggestions_take_a_rare_class_first(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    in_sample = []
    for table in range(30):
        write_data([f"Table {table}, text {number}." for number in range(100)])
        with labelling() as desk:
            desk.knowledge.suggestions = dict.fromkeys(range(100))
            for _ in range(60):
                desk.label(desk.current, "bad" if desk.current < 20 else "good")
        in_sample += [row["label"] == "bad" for row in read_csv("labels.csv") if row["selection"] == "random"]
        for name in "labels.csv", "labels.csv.journal":
            os.remove(name)
    assert np.mean(in_sample) == pytest.approx(0.2, abs=0.04)


def test_new_rows_join_the_sample_before_it_counts_again():
    with labelling() as desk:
        for _ in range(6):
            desk.label(desk.current, "good")
        drawn = [TEXTS[row] for row in desk.order[:6]]
    texts = TEXTS + [f"Later {number}." for number in range(12)]
    random.Random(0).shuffle(texts)
    write_data(texts)
    with labelling() as desk:
        assert desk.selection().count("random") < 6
        desk.knowledge.suggestions = dict.fromkeys(desk.order[::-1])
        while not all(desk.selection()[texts.index(text)] == "random" for text in drawn):
            assert texts[desk.current].startswith("Later")
            desk.label(desk.current, "bad")
        assert "chosen" not in desk.selection()


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("rat", [0]),
        ("RAT*", [0, 1]),
        ("didn’t", [1]),
        ('"a rat"', [0]),
        ('"rat a"', []),
        ("rat a", [0]),
        ("好房间", [2]),
        ("", []),
    ],
)
def test_words_are_found_whole(query, rows):
    index = WordIndex(["A rat! No Straße.", "Rather, I didn't.", "很好。房间很大。"])
    assert index.rows(Query(query)) == rows


def test_hits_are_traced_back_to_the_text():
    assert Query('strasse "a rat"').pieces("ﬁne Straße, a rat.") == ["ﬁne ", "Straße", ", ", "a rat", "."]


def test_a_skipped_draw_stays_in_the_sample_but_a_guess_that_was_not_confirmed_does_not():
    with labelling() as desk:
        skipped, guessed, last = desk.order[:3]
        desk.label(guessed, "good", guessed=True)
        desk.skip(skipped)
        desk.skip(guessed)
        desk.label(last, "bad")
        assert [desk.selection()[row] for row in (skipped, guessed, last)] == ["random", "chosen", "random"]


def test_labels_that_are_ignored_are_not_shown_either():
    write_csv("data.csv", [["text", "label", "city"], ["A.", "5", "Rome"]])
    with labelling(ignore_labels=True) as desk:
        assert desk.store.sheet.details(0) == [("city", "Rome")]
