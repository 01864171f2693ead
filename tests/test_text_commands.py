import html
import io
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import REFERENCE, SAMPLE, SCRIPTS, process, read_csv, read_jsonl, reviews, write_csv

from svmsle import SVMsle, read_corpus

TRAIN, NEW = SAMPLE / "reviews.csv", SAMPLE / "new_reviews.csv"
TEXTS, LABELS = reviews("new_reviews.csv")
HOSTILE = "=cmd|<script>x</script>\x1b[2J\x9b\u202e[bold] I found the acting wonderful"


def test_train_and_explain_agree_with_the_estimator(cli, text_model):
    output = cli("explain", NEW, text_model, "out.jsonl").out
    estimator = SVMsle().fit(*reviews())
    assert read_jsonl("out.jsonl") == [
        {"id": number, "label": one.label, "margin": one.margin, "sentences": [s._asdict() for s in one.sentences]}
        for number, one in enumerate(estimator.explain(TEXTS), 1)
    ]
    assert output.startswith(f"Accuracy: {estimator.score(TEXTS, LABELS):.2%}")


def test_explain_takes_a_table_a_folder_a_file_and_standard_input(cli, text_model, monkeypatch):
    os.mkdir("plain")
    Path("plain/one.txt").write_text(TEXTS[0], "utf-16")
    write_csv("table.csv", [["Text"], [TEXTS[0]]])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXTS[0].encode())))
    found = {}
    for data in "table.csv", "plain", "plain/one.txt", "-":
        assert cli("explain", data, text_model, "out.jsonl").out == ""
        (line,) = read_jsonl("out.jsonl")
        found[data] = line.pop("id"), line
    assert [name for name, _ in found.values()] == [1, "one.txt", "one.txt", "-"]
    assert all(line == found["-"][1] and line["sentences"] for _, line in found.values())


def test_two_of_several_classes_under_other_column_names(cli):
    rows = [["Speech", "Party"], *zip(TEXTS, LABELS, strict=True), [TEXTS[0], "other"]]
    train = "train", write_csv("a.csv", rows), "model", "--text-column", "speech", "--label-column", "party"
    assert "--classes A B" in cli(*train, ok=False).err
    assert "its labels are: pos, neg, other" in cli(*train, "--classes", "pos", "ngeative", ok=False).err
    assert "60 documents, classes neg and pos" in cli(*train, "--classes", "POS", "neg").out
    for data in "a.csv", NEW:
        assert "(60 of 60 labelled" in cli("explain", data, "model", "out.jsonl").out


def test_explain_drops_no_document(cli, text_model):
    write_csv("a.csv", [["text", "label"], ["", "pos"], [TEXTS[0], ""], [TEXTS[0], "POS"], [TEXTS[1], "neutral"]])
    result = cli("explain", "a.csv", text_model, "out.csv")
    assert [row["true_label"] for row in read_csv("out.csv")] == ["pos", "", "pos", ""]
    assert "(1 of 2 labelled documents)" in result.out
    assert "(neutral) are not neg or pos" in result.err


def test_the_page_puts_mistakes_first_and_needs_no_network(cli, text_model):
    write_csv("a.csv", [["text", "label"], *[[TEXTS[0], "pos"]] * 150, [TEXTS[0], "neg"]])
    cli("explain", "a.csv", text_model, "out.html")
    page = Path("out.html").read_text()
    assert re.findall(r"document (\d+)<", page) == ["151", *map(str, range(1, 151))]
    assert (page.count("<details"), page.count("<details open")) == (3, 2)
    assert not re.search(r"src=|href=|<script|url\(", page)
    shown = html.unescape(re.sub("<[^>]*>", "", re.search(r'<p dir="auto">(.*?)</p>', page, re.DOTALL)[1]))
    assert shown.split() == TEXTS[0].split()


def test_users_text_stays_text(cli):
    rows = [
        [text, {"pos": "@<i>\x1b[red]", "neg": "-x"}[label]] for text, label in zip(*reviews(count=100), strict=True)
    ]
    trained = cli("train", write_csv("a.csv", [["text", "label"], *rows]), "model").out
    os.mkdir("new")
    Path("new/+<u>\x07.txt").write_text(HOSTILE)
    for name in "out.html", "out.csv", "out.jsonl":
        cli("explain", "new", "model", name)
    assert read_jsonl("out.jsonl")[0]["sentences"][0]["text"] == HOSTILE
    assert not re.search("<script|<i>|<u>", Path("out.html").read_text())
    (row,) = read_csv("out.csv")
    assert [row[name][0] for name in ("id", "label", "sentences")] == ["'", "'", "'"]
    screen = trained + cli("explain", "new", "model").out + cli("inspect", "model").out
    screen += cli("explain", "\x1b[2J.csv", "model", ok=False).err
    assert not re.search("[\x1b\x9b\x07\u202e]", screen)
    assert screen.count("[red]") >= 2
    assert "[bold]" in screen


def test_featurize_and_the_original_programs_agree_with_the_estimator(cli):
    cli("featurize", TRAIN, "out")
    cli("featurize", NEW, "out", "--vocabulary", "out/vocabulary.npz")
    cli("learn", "-c", 70, "out/reviews.txt", "out/reviews.latent", "model")
    cli("classify", "out/new_reviews.txt", "model", "predictions")
    estimator = SVMsle(C=70, rounds=1).fit(*reviews())
    for line, one in zip(Path("predictions").read_text().splitlines(), estimator.explain(TEXTS), strict=True):
        label, *indexes = map(int, line.split())
        assert (label > 0, sorted(set(indexes) - {-1})) == (one.label == "pos", one.extraction)
    through_files = SVMsle.load("model").decision_function(read_corpus("out/new_reviews.txt"))
    assert through_files == pytest.approx(estimator.decision_function(TEXTS), abs=1e-9)
    assert " ".join(read_jsonl("out/new_reviews.sentences.jsonl")[0]["text"]) == TEXTS[0]
    assert [row["feature"].lstrip("'") for row in read_csv("out/vocabulary.csv")] == [
        name.lstrip("'") for name in estimator.classifier_.feature_names
    ]
    assert "pass it as --vocabulary" in cli("featurize", NEW, "out", ok=False).err
    assert "only a vocabulary" in cli("explain", NEW, "out/vocabulary.npz", ok=False).err


def test_featurize_overwrites_nothing_that_is_still_needed(cli):
    os.mkdir("other")
    for name in "other/reviews.csv", "other/vocabulary.csv":
        Path(name).write_bytes(NEW.read_bytes())
    for _ in range(2):
        cli("featurize", TRAIN, "out")
        cli("featurize", "other/reviews.csv", "out", "--vocabulary", "out", "--name", "test")
    assert "is the training data" in cli("featurize", "other/reviews.csv", "out", "--vocabulary", "out", ok=False).err
    assert "test.txt its feature ids" in cli("featurize", "other/reviews.csv", "out", ok=False).err
    assert "also an input" in cli("featurize", "other/vocabulary.csv", "other", ok=False).err


def test_a_loaded_model_has_its_classes_in_scikit_learns_order(cli):
    labels = [{"pos": "Positive", "neg": "negative"}[label] for label in LABELS]
    cli("train", write_csv("a.csv", [["text", "label"], *zip(TEXTS, labels, strict=True)]), "model")
    model = SVMsle.load("model")
    assert (model.classes_.tolist(), model.score(TEXTS, labels)) == (["Positive", "negative"], 1)
    assert SVMsle(prior="model", C=1e-9).fit(TEXTS, labels).score(TEXTS, labels) == 1


def test_a_table_that_is_named_txt_gets_a_hint(cli, text_model):
    write_csv("a.txt", [["text", "label"], ["Good", "pos"]], "utf-16", delimiter="\t")
    assert "name it .csv or .tsv" in cli("train", "a.txt", "model", ok=False).err
    assert "looks like a table" in cli("explain", "a.txt", text_model, ok=False).err


@pytest.mark.parametrize("mode", range(4))
def test_inspect_shows_the_strongest_features(cli, mode):
    cli("train", TRAIN, "model", "-m", mode, "--features", "words", "--rounds", 3)
    output = cli("inspect", "model", "--top", 10).out
    assert re.search(r"(?m)^(wonderful|brilliant|charming|lovely) +\+", output)
    assert re.search(r" (dreadful|dull|awful|tedious) +-", output)
    assert ("Subjectivity" in output) == (mode > 0)


def test_a_feature_model_explains_and_is_inspected_by_number(cli):
    assert "65.00%" in cli("explain", REFERENCE / "test.txt", REFERENCE / "smoothed.model", "out.jsonl").out
    assert [(found["index"], found["text"]) for found in read_jsonl("out.jsonl")[2]["sentences"]] == [
        (0, None),
        (2, None),
        (6, None),
    ]
    cli("explain", REFERENCE / "test.txt", REFERENCE / "smoothed.model", "out.html")
    assert "[sentence 6]</mark>" in Path("out.html").read_text()
    assert "id 5 " in cli("inspect", REFERENCE / "smoothed.model").out


def test_mismatched_kinds_are_errors(cli, text_model):
    features, feature_model = REFERENCE / "test.txt", REFERENCE / "flat.model"
    assert "trained on features" in cli("explain", NEW, feature_model, ok=False).err
    assert "is a feature file" in cli("explain", features, text_model, ok=False).err
    assert "trained on text" in cli("classify", features, text_model, ok=False).err
    assert "both be text" in cli("train", TRAIN, "model", "--valid", features, ok=False).err
    assert "both be text" in cli("train", TRAIN, "model", "-p", feature_model, ok=False).err
    assert "does not end in" in cli("explain", NEW, text_model, "out.xlsx", ok=False).err
    assert os.listdir() == []


def test_explain_will_not_overwrite_its_input(cli, text_model):
    Path("a.csv").write_bytes(NEW.read_bytes())
    assert "also an input" in cli("explain", "a.csv", text_model, "./a.csv", ok=False).err
    assert Path("a.csv").read_bytes() == NEW.read_bytes()


def test_a_terminal_gets_a_progress_bar(tmp_path):
    reader, writer = pty.openpty()
    command = [SCRIPTS / "svmsle", "train", NEW, tmp_path / "model", "--init", "lexicon", "-p", "flat", "--balanced"]
    subprocess.run(command, stderr=writer, stdout=subprocess.DEVNULL, check=True, env=os.environ | {"TERM": "xterm"})
    assert re.search(rb"pass \d+, gap", os.read(reader, 1 << 16))


def test_a_closed_pipe_is_quiet(text_model):
    script = f"'{SCRIPTS}/svmsle' explain '{TRAIN}' '{text_model}' | head -1"
    assert process("sh", "-c", script).err == ""
