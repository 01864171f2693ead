"""Several labels for a document, and labels that are only present or absent."""

import json
import pickle
from functools import cache, partial
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import tasks
from helpers import INPUTS, SAMPLE, read_csv, read_jsonl, write_csv
from scipy import sparse
from sklearn import metrics
from sklearn.model_selection import cross_val_predict
from tiny_encoder import HashingEncoder

from svmsle import Corpus, DataWarning, InputError, SVMsle
from svmsle.analysis.metrics import evaluate
from svmsle.cli import model_input
from svmsle.data.codes import Codes
from svmsle.data.documents import documents_of
from svmsle.data.examples import Examples
from svmsle.data.partly_labelled import with_evident_unread_as_none
from svmsle.model.kinds import kind_of
from svmsle.training.folds import Folds

NAMES = ["lost", "bad", "good"]
LABELS = INPUTS / "labels"


def coded(count=200, seed=0, fillers=4):
    random = np.random.default_rng(seed)
    Y = pd.DataFrame((random.random((count, 3)) < [0.2, 0.35, 0.4]).astype(int), columns=NAMES)
    return [tasks.document(random, [name for name in NAMES if row[name]], fillers) for _, row in Y.iterrows()], Y


def listed(Y):
    return [[name for name in Y if row[name]] for _, row in Y.iterrows()]


@cache
def model():
    return SVMsle().fit(*coded())


def reasons(text, name):
    return [index for index, sentence in enumerate(text) if tasks.is_reason(sentence, name)]


def table(path, cells, header=("label",), seed=0):
    texts, Y = coded(seed=seed)
    rows = [[" ".join(text), *cells(labels)] for text, labels in zip(texts, listed(Y), strict=True)]
    return write_csv(path, [["text", *header], *rows])


def test_it_follows_scikit_learns_conventions():
    new, Y = coded(100, seed=1)
    predicted, scores, probabilities = model().predict(new), model().decision_function(new), model().predict_proba(new)
    assert model().classes_.tolist() == NAMES
    assert predicted.shape == scores.shape == probabilities.shape == (100, 3)
    assert np.array_equal(predicted, scores > 0)
    assert model().score(new, Y) == model().score(new, Y[NAMES[::-1]]) == metrics.accuracy_score(Y, predicted) > 0.95
    assert probabilities.mean(axis=0) == pytest.approx(Y.mean().to_numpy(), abs=0.02)
    assert cross_val_predict(SVMsle(), new, Y.to_numpy(), cv=2).shape == (100, 3)


@pytest.mark.parametrize(
    "form", [np.array, sparse.csr_array, lambda Y: Y.astype(bool), lambda Y: Y.to_numpy().tolist()]
)
def test_every_form_of_matrix_gives_the_same_model(form):
    texts, Y = coded()
    assert np.array_equal(SVMsle().fit(texts, form(Y)).predict_proba(texts), model().predict_proba(texts))


def test_lists_of_labels_need_the_option():
    texts, Y = coded()
    with pytest.raises(InputError, match="multi_label=True"):
        SVMsle().fit(texts, listed(Y))
    with pytest.raises(InputError, match=r"lists several labels.*multi_label=True"):
        SVMsle().fit(texts, [";".join(labels) or "none of them" for labels in listed(Y)])
    found = SVMsle(multi_label=True).fit(texts, listed(Y))
    assert [set(explanation.labels) for explanation in found.explain(texts)] == list(map(set, listed(Y)))


@pytest.mark.parametrize("options", [{}, {"encoder": HashingEncoder()}, {"mode": 1}, {"features": "words"}])
def test_a_present_label_has_its_sentences_and_an_absent_one_has_none(options):
    fitted = SVMsle(**options).fit(*coded()) if options else model()
    new, Y = coded(60, seed=1)
    for text, explanation in zip(new, fitted.explain(new, Y), strict=True):
        assert not explanation.is_mistake
        found = {name: [sentence.index for sentence in shown] for name, shown in explanation.evidence.items()}
        assert found == {name: reasons(text, name) for name in explanation.labels}
    for name in NAMES:
        assert [one.extraction for one in fitted.explain(new, label=name)] == [reasons(text, name) for text in new]


def test_it_comes_back_whole_and_needs_no_batch(tmp_path):
    new = [*coded(8, seed=1)[0], "", "zxqv"]
    model().save(tmp_path / "model")
    expected = [explanation.to_dict() for explanation in model().explain(new)]
    for again in SVMsle.load(tmp_path / "model"), pickle.loads(pickle.dumps(model())):
        assert [again.explain([text])[0].to_dict() | {"id": row} for row, text in enumerate(new)] == expected
    assert expected[-1] == {"id": 9, "labels": [], "probabilities": None, "sentences": []}


def test_results_do_not_depend_on_the_threads(monkeypatch):
    texts, Y = coded(60)
    many = np.tile(Y, 7)
    found = []
    for threads in "1", "3":
        monkeypatch.setenv("SVMSLE_THREADS", threads)
        found.append(SVMsle().fit(texts, many).predict_proba(texts))
    assert np.array_equal(*found)


def test_rare_labels_are_on_both_sides_of_each_fold():
    _, Y = coded(100)
    targets = np.column_stack([Y, np.arange(100) < 5, np.arange(100) >= 98]).astype(int)
    examples = Examples.of(documents_of([f"text {row}" for row in range(100)], "en"), Codes(tuple(range(5))), targets)
    folds = Folds.stratified(examples, 5, seed=0)
    assert [targets[folds.held_out(fold), 3].sum() for fold in folds.used] == [1] * 5
    assert all(targets[folds.training(fold)].any(axis=0).all() for fold in folds.used)


def test_a_label_that_no_document_or_every_document_has():
    texts, Y = coded()
    with pytest.warns(DataWarning, match="too few documents to be learnt well: 'never'"):
        fitted = SVMsle().fit(texts, Y.assign(never=0, always=1))
    assert fitted.predict(coded(seed=1)[0])[:, 3:].mean(axis=0).tolist() == [0, 1]


def test_weights_priors_validation_self_training_and_features_all_work():
    (texts, Y), (new, truth) = coded(), coded(80, seed=1)
    partly = Y.astype(float).where(pd.Series(np.arange(200) < 80), axis=0)
    for fitted in (
        SVMsle(class_weight="balanced").fit(texts, Y, sample_weight=np.arange(200) % 3),
        SVMsle().fit(texts, Y, validation=coded(80, seed=2)),
        SVMsle(self_train=True).fit(texts, partly),
        SVMsle(prior=model()).fit(*coded(40, seed=3)),
        SVMsle(size=30).fit(texts, Y),
    ):
        assert fitted.score(new, truth) > 0.85
    rows = np.array([[tasks.is_reason(sentence, name) for name in NAMES] for text in texts for sentence in text], float)
    corpus = Corpus.from_matrices(rows, list(map(len, texts)))
    assert SVMsle().fit(corpus, Y).score(corpus, Y) == 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda texts, Y: SVMsle().fit(texts, Y * 2), "must hold 0 and 1"),
        (lambda texts, Y: SVMsle().fit(texts, Y.assign(lost=np.nan)), "missing cells beside others"),
        (lambda texts, Y: SVMsle(ordinal=True).fit(texts, Y), "cannot be multi-label"),
        (lambda texts, Y: SVMsle(rounds=3).fit(texts, Y), "rounds is for the paper's"),
        (lambda texts, Y: SVMsle().fit(texts, Y, rationales=[[0]] * 200), "must say which it is for"),
        (lambda texts, Y: SVMsle().fit(texts, Y, rationales=[{"odd": [0]}] * 200), "not one of its labels"),
        (lambda texts, Y: model().score(texts, Y.to_numpy()[:, :2]), "has 2 columns"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call(*coded())


def test_marks_teach_which_of_two_sentences_is_the_evidence():
    def with_echo(count, seed):
        texts, Y = coded(count, seed)
        return [[*text, "Zorp zorp."] if is_bad else text for text, is_bad in zip(texts, Y.bad, strict=True)], Y

    (texts, Y), (new, truth) = with_echo(200, 0), with_echo(60, 1)
    marks = [{name: reasons(text, name) for name in NAMES} for text in texts[:60]] + [None] * 140
    untaught, taught = (SVMsle().fit(texts, Y, rationales=given).explain(new, label="bad") for given in (None, marks))
    assert sum(len(text) - 1 in one.extraction for text, one in zip(new, untaught, strict=True)) == truth.bad.sum()
    assert [one.extraction for one in taught] == [reasons(text, "bad") for text in new]


@pytest.mark.parametrize("names", [("fine", "fraud"), ("ok", "fraud")])
def test_of_two_classes_the_lack_of_the_other_has_no_evidence(names, tmp_path):
    def task(seed):
        random = np.random.default_rng(seed)
        words = [f"w{number}" for number in range(300)]
        texts = [[" ".join(random.choice(words, 6)) for _ in range(8)] for _ in range(300)]
        for text in texts[::3]:
            text[random.integers(8)] = tasks.reason(random, "lost")
        return texts, [names[row % 3 == 0] for row in range(300)]

    SVMsle().fit(*task(0)).save(tmp_path / "model")
    new, truth = task(1)
    explanations = SVMsle.load(tmp_path / "model").explain(new, truth)
    assert not any(explanation.is_mistake or explanation.against for explanation in explanations)
    assert [explanation.extraction for explanation in explanations] == [reasons(text, "lost") for text in new]


def test_the_measures_are_scikit_learns():
    random = np.random.default_rng(0)
    truth = (random.random((300, 4)) < 0.3).astype(int)
    predicted = truth ^ (random.random((300, 4)) < 0.1)
    found = evaluate(truth, predicted, kind_of(Codes(tuple("abcd"))))
    for way in "micro", "macro":
        f1 = found.means["micro_f1"] if way == "micro" else found.macro_f1
        ours = found.means[f"{way}_precision"].value, found.means[f"{way}_recall"].value, f1.value
        assert ours == pytest.approx(metrics.precision_recall_fscore_support(truth, predicted, average=way)[:3])
        assert f1.low < f1.value < f1.high < f1.low + 0.1
    assert [scores.f1.value for scores in found.classes.values()] == pytest.approx(
        metrics.f1_score(truth, predicted, average=None)
    )


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (["a;b", "b ; a", "A", "", None], ("a", "b")),
        (["a|b", "b,a", "a", "[]", None], ("a", "b")),
        (['["a", "b"]', "['b', 'a']", ["a"], [], None], ("a", "b")),
        (["x#1;y, z", "y, z;x#1", "x#1", " ", None], ("x#1", "y, z")),
    ],
)
def test_cells_list_labels_in_many_ways(cells, names):
    codes = Codes.in_cells(cells, None, blanks_are_unlabelled=False)
    assert codes.names == names
    assert codes.targets(cells).tolist() == [[1, 1], [1, 1], [1, 0], [0, 0], [-1, -1]]


@pytest.mark.parametrize("join", [";".join, " | ".join, "#".join, ", ".join, json.dumps, str])
def test_a_column_that_lists_labels_needs_the_flag(join, cli):
    data = table("a.csv", lambda labels: [join(labels)])
    assert "--multi-label" in cli("train", data, "model", ok=False).err
    assert "micro-F1: 100.0%" in cli("train", data, "model", "--multi-label").out
    assert SVMsle.load("model").classes_.tolist() == sorted(NAMES)


def test_tick_columns_are_remembered_and_can_each_have_rationales(cli):
    def ticks(labels):
        return [{"lost": "x", "bad": 1, "good": "TRUE"}[name] if name in labels else "" for name in NAMES]

    flags = [word for name in NAMES for word in ("--label-column", name)]
    cli("train", table("a.csv", ticks, NAMES), "model", "--multi-label", *flags)
    found = json.loads(cli("evaluate", table("b.csv", ticks, NAMES, seed=1), "model", "--format", "json").out)
    assert (list(found["classes"]), found["micro_f1"] > 0.97, found["confusion"]) == (NAMES, True, None)

    texts, Y = coded()
    header = ["text", *NAMES, *(f"why {name}" for name in NAMES)]
    rows = [
        [" ".join(text), *row, *("|".join(text[at] for at in reasons(text, name)) for name in NAMES)]
        for text, row in zip(texts, Y.to_numpy(), strict=True)
    ]
    marks = [word for name in header[4:] for word in ("--rationale-column", name)]
    cli("train", write_csv("c.csv", [header, *rows]), "taught", "--multi-label", *flags, *marks)
    assert len(SVMsle.load("taught").classifier_.sentence_rule.taught.ids)
    rows[3][1] = "maybe"
    assert (
        "'lost' has 'maybe'"
        in cli("train", write_csv("d.csv", [header, *rows]), "m", "--multi-label", *flags, ok=False).err
    )


def test_the_small_files(cli):
    assert "--multi-label" in cli("train", LABELS / "joined_labels.csv", "model", ok=False).err
    cli("train", LABELS / "joined_labels.csv", "model", "--multi-label")
    assert SVMsle.load("model").classes_.tolist() == ["fault", "praise"]
    tick = "train", LABELS / "tick_column.csv", "model", "--label-column", "Fault"
    assert "blanks" in cli(*tick, ok=False).err
    assert "the label Fault" in cli(*tick, "--multi-label").out
    assert "All labels right: 100" in cli("explain", LABELS / "tick_column.csv", "model").out


def test_every_command_and_format(cli):
    cli("train", table("a.csv", lambda labels: [";".join(labels)]), "model", "--multi-label", "--keep", "kept")
    new = write_csv(
        "new.csv", [["text"], ["The bed was filthy. The bus stops outside. The towel was stolen."], [tasks.FILLERS[0]]]
    )
    for output in "out.jsonl", "out.csv", "out.html", "out.xlsx", "out.parquet":
        cli("explain", new, "model", output, "--words")
    both, neither = read_jsonl("out.jsonl")
    assert (both["labels"], neither["labels"], neither["sentences"]) == (["bad", "lost"], [], [])
    assert [(sentence["index"], sentence["label"]) for sentence in both["sentences"]] == [(0, "bad"), (2, "lost")]
    row = read_csv("out.csv")[0]
    assert (row["labels"], row["has_good"], row["sentences_lost"]) == ("bad; lost", "0", "The towel was stolen.")
    cli("explain", new, "model", "rows.csv", "--by-sentence")
    assert [row["speaks_for"] for row in read_csv("rows.csv")] == ["bad", "", "lost", ""]
    assert "for lost:" in cli("explain", new, "model").out
    assert "for bad:" not in cli("explain", new, "model", "--label", "lost").out
    assert "stolen" in cli("inspect", "model").out
    assert (
        "tf-idf baseline" in cli("evaluate", "a.csv", "--multi-label", "--folds", 2, "--predictions", "folds.csv").out
    )
    assert np.mean([row["label"] == row["true_label"] for row in read_csv("folds.csv")]) > 0.9


def test_blank_rows_are_unread_where_others_spell_out_that_they_have_no_code(cli):
    result = cli("train", SAMPLE / "survey.csv", "model.npz", "--multi-label")
    assert "300 documents" in result.out
    assert "skipped 900 rows" in result.err
    assert "Left out 900 with no label" in cli("evaluate", SAMPLE / "survey.csv", "model.npz").out


def test_python_takes_the_same_rows_for_unread():
    survey = pd.read_csv(SAMPLE / "survey.csv")
    with pytest.raises(InputError, match="missing labels"):
        SVMsle(multi_label=True).fit(survey.text, survey.label)
    coded = survey.dropna(subset="label")
    model = SVMsle(multi_label=True).fit(coded.text, coded.label)
    assert model.score(survey.text, survey.label) == model.score(coded.text, coded.label) > 0.9


@pytest.mark.parametrize(
    ("cells", "unread"),
    [
        (["a", "", "a;b"], []),
        (["a", "", "[]"], [1]),
        (["0;2", "", "0"], []),
        ([{"a": "x", "b": ""}, {"a": "", "b": ""}], []),
        ([{"a": 1, "b": 0}, {"a": "NA", "b": "NA"}, {"a": None, "b": None}], [1, 2]),
        (["", ""], [0, 1]),
    ],
)
def test_which_blank_cells_are_unread(cells, unread):
    assert [row for row, cell in enumerate(with_evident_unread_as_none(cells)) if cell is None] == unread


@pytest.mark.parametrize("comes_last", [False, True])
def test_blank_rows_are_unread_in_every_batch(cli, monkeypatch, comes_last):
    rows = sorted(read_csv(SAMPLE / "survey.csv"), key=lambda row: row["label"] != "[]", reverse=comes_last)
    data = write_csv("a.csv", [rows[0].keys(), *(row.values() for row in rows)])
    cli("train", data, "model.npz", "--multi-label")
    monkeypatch.setattr(model_input, "read_rows", partial(model_input.read_rows, batch_bytes=20_000))
    assert "Left out 900 with no label" in cli("evaluate", data, "model.npz").out


def test_a_text_with_no_evidence_has_blank_ticks_and_is_not_called_declined(cli):
    cli("train", SAMPLE / "survey.csv", "model.npz", "--multi-label")
    data = write_csv("new.csv", [("id", "text"), (1, "Delivery was a week late."), (2, "")])
    summary = cli("explain", data, "model.npz", "out.csv", "--min-precision", 0.5, "--label", "good value").out
    assert "Labelled 1 of 2 documents, and declined 0." in summary
    found = [(row["has_late delivery"], row["explained"]) for row in read_csv("out.csv")]
    assert found == [("1", "good value"), ("", "good value")]


def test_a_code_called_na_is_no_blank_once_it_is_listed(cli):
    cells = {"The north was cold.": "NA", "The east was dry.": "EU", "Nothing to add.": "[]", "Not read yet.": ""}
    data = write_csv("a.csv", [("text", "label"), *((f"{text} {n}", cells[text]) for text in cells for n in range(10))])
    assert "skipped 20 rows" in cli("train", data, "model.npz", "--multi-label").err
    assert "skipped 10 rows" in cli("train", data, "model.npz", "--multi-label", "--classes", "NA", "EU").err
    found = json.loads(cli("evaluate", data, "model.npz", "--format", "json").out)
    assert (found["left_out"], found["classes"]["NA"]["count"]) == (10, 10)


@pytest.mark.parametrize(("is_listed", "labelled"), [(False, 300), (True, 1200)])
def test_counting_takes_na_for_a_blank(is_listed, labelled):
    survey = pd.read_csv(SAMPLE / "survey.csv")
    selection = is_listed | survey.label.notna()
    model = SVMsle(multi_label=True)
    with_na, with_blanks = (
        model.count(survey.text, survey.label.fillna(cell), selection=selection) for cell in ("NA", "")
    )
    assert with_na.shares == with_blanks.shares
    assert with_na.shares[0].labelled == labelled


def test_a_table_with_no_blank_is_read_once(cli, monkeypatch):
    rows = [row for row in read_csv(SAMPLE / "survey.csv") if row["label"]]
    data = write_csv("a.csv", [rows[0].keys(), *(row.values() for row in rows)])
    cli("train", data, "model.npz", "--multi-label")
    monkeypatch.setattr(model_input, "read_rows", partial(model_input.read_rows, batch_bytes=5000))
    monkeypatch.setattr(model_input, "stream_documents", reader := Mock(wraps=model_input.stream_documents))
    assert "on 300 documents" in cli("evaluate", data, "model.npz").out
    assert reader.call_count == 1


@pytest.mark.parametrize("command", [("train", "a.csv", "model"), ("count", "a.csv"), ("label", "a.csv", "labels.csv")])
def test_several_columns_of_labels_need_the_flag(cli, command):
    write_csv("a.csv", [("text", "a", "b"), ("Late.", 1, 0)])
    result = cli(*command, "--label-column", "a", "--label-column", "b", ok=False)
    assert result.err.endswith("error: several columns of labels need --multi-label\n")
