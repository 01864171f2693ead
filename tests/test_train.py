import os
import pty
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
import tiny_encoder
from helpers import DATA, INPUTS, REFERENCE, SAMPLE, SCRIPTS, read_jsonl, reviews, write_csv

from svmsle import SVMsle
from svmsle.cli.arguments import parse
from svmsle.cli.main import run
from svmsle.model import storage

TRAIN, NEW, TEXT = SAMPLE / "reviews.csv", SAMPLE / "new_reviews.csv", INPUTS / "text"
TEXTS, LABELS = reviews("new_reviews.csv")


def table(labels, texts=TEXTS):
    return write_csv("a.csv", [["text", "label"], *zip(texts, labels, strict=True)])


def test_it_agrees_with_the_estimator_and_ends_with_held_out_figures(cli):
    output = cli("train", NEW, "model").out
    expected = SVMsle().fit(TEXTS, LABELS).decision_function(TEXTS)
    assert SVMsle.load("model").decision_function(TEXTS).tolist() == expected.tolist()
    assert re.search(r"(?m)^neg +30 +30( +[\d.]+%){3}$", output)
    assert re.search(r"accuracy: [\d.]+% \(.* to .*\); the commonest class \(neg\) has 50.0%", output)
    assert "objective" not in output


def test_verbosity(cli):
    for flags in ["-v"], ["-v", 2]:
        assert "objective" in cli("train", NEW, "model", *flags).out
    assert cli("train", "-v", 0, NEW, "model").out == ""


@pytest.mark.parametrize("line", ["DATA --classes A B lost", "--classes A B DATA M", "-v DATA M", "--encoder DATA M"])
def test_an_option_that_swallows_a_file_is_a_usage_error_and_overwrites_nothing(line, cli):
    Path("lost").write_text("mine")
    result = cli("train", *line.replace("DATA", "DATA" if line[0] == "-" else str(NEW)).split(), ok=False)
    assert (result.status, Path("lost").read_text()) == (2, "mine")
    assert "the files come first: svmsle train DATA MODEL -" in result.err


def test_options_of_a_fixed_length_can_stand_anywhere():
    options = parse("svmsle", ["train", "-c", "1", "DATA", "--ordinal", "M", "--classes", "-1", "1", "-v"])
    assert (options.data, options.model, options.C, options.classes) == ("DATA", "M", 1, ["-1", "1"])


def test_two_of_several_classes_under_other_column_names(cli):
    rows = [["Speech", "Party"], *zip(TEXTS, LABELS, strict=True), [TEXTS[0], "other"]]
    train = "train", write_csv("a.csv", rows), "model", "--text-column", "speech", "--label-column", "party"
    assert "'other' in 1 row (62)" in cli(*train).err
    assert "its labels are: pos, neg, other" in cli(*train, "--classes", "pos", "ngeative", ok=False).err
    assert "60 documents, classes neg and pos" in cli(*train, "--classes", "POS", "neg").out
    for data in "a.csv", NEW:
        assert "on 60 documents" in cli("evaluate", data, "model").out


def test_a_column_of_ids_is_not_classes(cli):
    assert "look like ids" in cli("train", table(range(60)), "model", ok=False).err


def test_a_loaded_model_has_its_classes_in_scikit_learns_order(cli):
    labels = [{"pos": "Positive", "neg": "negative"}[label] for label in LABELS]
    cli("train", table(labels), "model")
    model = SVMsle.load("model")
    assert model.classes_.tolist() == ["Positive", "negative"]
    assert model.score(TEXTS, labels) > 0.9


def test_repeated_noise_is_not_learnt(cli):
    result = cli("train", TEXT / "noise_repeated.csv", "model")
    assert 30 < float(re.search(r"accuracy: ([\d.]+)%", result.out)[1]) < 70
    assert "120 of 180 texts repeat" in result.err
    assert "no better than always answering the commonest class" in result.err


def test_stars_are_grouped_or_rated(cli):
    result = cli("train", TEXT / "stars.csv", "model", "--classes", "neg=1,2", "pos=4,5")
    assert "12 documents, classes neg and pos" in result.out
    assert "too few documents to hold any out" in result.out
    assert "left out 1 row" in result.err
    assert "required: MODEL" in cli("train", TEXT / "stars.csv", "--classes", "a=1,2", "b=3", "c=4,5", ok=False).err
    stars = table([1 + number // 2 % 2 + 2 * (label == "pos") for number, label in enumerate(LABELS)])
    assert "add --ordinal" in cli("train", stars, "model").err
    assert re.search("mean absolute error: .*\n.*weighted kappa: ", cli("train", stars, "model", "--ordinal").out)


def test_three_classes(cli):
    assert "wrote no latent files" in cli("train", TEXT / "three_classes.csv", "model", "--keep", "kept").err
    assert storage.load("kept/model.1").classes.names == ("billing", "delivery", "login")
    cli("explain", TEXT / "three_classes.csv", "model", "out.jsonl")
    first = read_jsonl("out.jsonl")[0]
    assert (first["label"], first["sentences"][0]["text"]) == ("billing", "My invoice was charged twice.")


@pytest.mark.parametrize(
    ("name", "flags", "classes"),
    [
        ("label_lists.jsonl", "", "neg and pos"),
        ("fasttext.txt", "", "neg and pos"),
        ("no_header.tsv", "--text-column 1 --label-column 2", "0 and 1"),
        ("nested.jsonl", "--label-column ratings.overall", "1 and 5"),
        (
            "nested_export.json",
            "--text-column data.text --label-column annotations.result.value.choices",
            "neg and pos",
        ),
    ],
)
def test_files_as_people_have_them(cli, name, flags, classes):
    assert f"12 documents, classes {classes}" in cli("train", TEXT / name, "model", *flags.split()).out
    assert f"12 documents, classes {classes}" in cli("evaluate", TEXT / name, "model").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([TEXT / "no_header.tsv"], "no header"),
        ([TEXT / "file_per_class"], "class folders"),
        ([NEW, "--valid", REFERENCE / "test.txt"], "both be text"),
        ([NEW, "-p", REFERENCE / "flat.model"], "both be text"),
        ([NEW, "--encoder"], "the files come first: svmsle train DATA MODEL --encoder"),
        ([NEW, "--init", "lst"], "neither a file nor"),
        ([NEW, "--lexicon", "words.tsv"], "only for --init lexicon"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(cli, arguments, cause):
    assert cause in cli("train", *arguments, "model", ok=False).err
    assert os.listdir() == []


def test_labels_stay_text_on_the_terminal(cli):
    data = TEXT / "escapes.csv"
    for command in (
        ["train", data, "m"],
        ["evaluate", data],
        ["evaluate", data, "m", "--format", "json"],
        ["inspect", "m"],
    ):
        result = cli(*command)
        assert not re.search("[\x1b\x9b\x07\u202e]", result.out + result.err)
        assert "[red]" in result.out


def test_self_training_takes_the_rows_with_no_label(cli):
    data = table(LABELS[:40] + [""] * 20)
    assert "--self-train would learn" in cli("train", data, "model").err
    assert "40 documents and 20 with no label" in cli("train", data, "model", "--self-train").out


def test_kept_predictions_are_those_of_the_kept_model(cli):
    output = cli("train", TRAIN, "model", "--valid", NEW, "--keep", "kept", "--balanced").out
    number = re.search(r"Saved round (\d+)", output)[1]
    assert Path("model").read_bytes() == Path(f"kept/model.{number}").read_bytes()
    signs = [line.split()[0] for line in Path(f"kept/predictions.{number}").read_text().splitlines()]
    assert [{"1": "pos", "-1": "neg"}[sign] for sign in signs] == SVMsle.load("model").predict(TEXTS).tolist()
    assert "400 documents" in cli("train", TRAIN, "again", "--init", f"kept/latent.{number}", "--rounds", 1).out


def test_a_download_is_announced_before_it_starts(capfd, monkeypatch, tmp_path):
    def fetch(*_, **__):
        raise ConnectionError("cut off")

    monkeypatch.setattr("svmsle.features.encoders.hub._on_disk", lambda *_: None)
    monkeypatch.setattr("svmsle.features.encoders.hub._fetch", fetch)
    monkeypatch.setattr("huggingface_hub.model_info", lambda *_, **__: None)
    assert run(["train", str(NEW), str(tmp_path / "model"), "--encoder"]) == 1
    assert re.match(r"svmsle: downloading the encoder intfloat/e5-small-v2.*\n.*cut off", capfd.readouterr().err)


@pytest.mark.slow
def test_a_model_with_an_encoder_works_in_every_command(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("SVMSLE_CACHE", str(tmp_path / "cache"))
    cli("train", "--encoder", tiny_encoder.build(tmp_path / "tiny"), NEW, "model")
    assert re.search("encoder .*tiny\n.*only part of the score", cli("inspect", "model").out)
    assert "on 60 documents" in cli("evaluate", NEW, "model").out
    cli("featurize", NEW, "out", "--vocabulary", "model")
    listed = Path("out/new_reviews.features.csv").read_text().splitlines()[-1]
    assert "encoder axis" in listed
    assert f" {listed.split(',')[0]}:" in Path("out/new_reviews.txt").read_text()


@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar(tmp_path):
    reader, writer = pty.openpty()
    command = [SCRIPTS / "svmsle", "train", NEW, tmp_path / "model", "--init", "lexicon", "-p", "flat", "--balanced"]
    shown, environment = b"", os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stderr=writer, stdout=subprocess.DEVNULL, env=environment) as training:
        os.close(writer)
        # A terminal that nobody reads fills up and blocks. Linux ends one with an error.
        with suppress(OSError), open(reader, "rb", buffering=0) as screen:
            while chunk := screen.read(1 << 16):
                shown += chunk
    assert training.returncode == 0
    assert re.search(rb"pass \d+, gap", shown)


def titled(name="a.csv", title="title"):
    rows = [(text.split(".")[0], text, label) for text, label in zip(TEXTS, LABELS, strict=True)]
    return write_csv(name, [[title, "text", "stars"], *rows])


TITLED = "--text-column", "title", "--text-column", "text", "--label-column", "stars"


def test_a_remembered_text_column_does_not_drop_out_silently(cli):
    cli("train", titled(), "model", *TITLED)
    assert "has no column 'title'" in cli("explain", titled("b.csv", "headline"), "model", ok=False).err
    assert "Accuracy" in cli("explain", "b.csv", "model", "--text-column", "text").out


def test_indexes_beside_a_title_are_refused_as_ambiguous(cli):
    error = cli("train", TRAIN, "model", "--rationale-column", "verdicts", *TITLED[2:4] * 2, ok=False).err
    assert "with several text columns" in error


def test_our_own_predictions_are_not_taken_for_labels(cli):
    cli("train", NEW, "model")
    cli("explain", write_csv("new.csv", [["text"], *zip(TEXTS)]), "model", "predicted.csv")
    assert "Accuracy" not in cli("explain", "predicted.csv", "model").out
    assert "own predictions" in cli("train", "predicted.csv", "other", ok=False).err


def test_slips_in_the_arguments_lose_and_leak_nothing(cli):
    before = titled("b.csv"), Path("b.csv").read_bytes()
    assert "would be overwritten" in cli("train", titled(), "b.csv", *TITLED, ok=False).err
    assert Path(before[0]).read_bytes() == before[1]
    assert "both the labels and a text" in cli("train", "a.csv", "m", *TITLED, "--text-column", "stars", ok=False).err
    assert (
        "has learnt from 60 of the 60 texts that check it"
        in cli("train", "a.csv", "m", *TITLED, "--valid", "b.csv").err
    )
    assert "is a table and not a model" in cli("explain", "m", "a.csv", ok=False).err


def test_na_is_no_group_and_too_few_groups_are_named(cli):
    def trained(groups):
        write_csv("a.csv", [["text", "label", "author"], *zip(TEXTS, LABELS, groups, strict=True)])
        return cli("train", "a.csv", "model", "--group-column", "author")

    assert "These 60 held-out documents" in trained(["NA"] * 60).out
    assert "too few groups" in trained(["a"] * 30 + ["b"] * 30).err


def test_what_a_prior_has_learnt_from_is_not_held_out(cli, text_model):
    texts, labels = reviews(count=40)
    both = table(labels + LABELS, texts + TEXTS)
    result = cli("train", both, "model", "-p", text_model)
    assert ("These 60 held-out documents" in result.out, result.err) == (True, "")
    assert "the prior learnt from 40 of these texts" in cli("evaluate", both, "-p", text_model, "--folds", 2).err
    assert "too few are new" in cli("train", TRAIN, "model", "-p", text_model).err
    assert (
        "the prior has no record"
        in cli(
            "train",
            table([{"pos": "good", "neg": "bad"}[label] for label in LABELS]),
            "model",
            "-p",
            DATA / "models/two-2.npz",
        ).err
    )


def test_a_zip_is_not_taken_for_a_feature_file(cli):
    Path("a.csv.zip").write_bytes(b"PK\3\4\0\0")
    assert "is not a folder or a .txt, .csv" in cli("train", "a.csv.zip", "model", ok=False).err
