import hashlib
import io
import json
import os
import re
import shutil
import sys
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
import tiny_encoder
from helpers import SAMPLE, Result, process, read_csv, reviews, write_csv

from svmsle import InputError, SVMsle
from svmsle.cli.messages import exit_status
from svmsle.experiments import archives, corpora, datasets, provenance, trials
from svmsle.experiments.folds import Subset
from svmsle.experiments.results import paired_p_value
from svmsle.model.recipe import OPTIONS

QUICK = "training.rounds=3", "grid.C_per_document=[0.1,0.5]", "grid.flat_C_per_document=3"
PRIORS = "grid.init=lexicon", "grid.prior=[none,flat]", "features.kind=bigrams"
TEXTS, LABELS = reviews(count=180)
# Scripts may rely on these columns and their order.
SUMMARY_COLUMNS = """mode init prior size norm window runs C round valid_accuracy test_accuracy test_accuracy_std
    test_accuracy_by_segment p_value explanation_f1 explanation_f1_on models"""
TRIAL_COLUMNS = """fold split mode init prior size norm window C C_per_document round objective gap passes changed
    train_accuracy valid_accuracy valid_f1 test_accuracy converged chosen"""


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    """Run `python -m svmsle.run` serially in this process, into the folder `out`."""
    from svmsle.run import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def call(*overrides, ok=True, out="out"):
        monkeypatch.setattr(sys, "argv", ["run", *map(str, overrides), "executor=serial", f"hydra.run.dir={out}"])
        try:
            status = exit_status("run", main)
        except SystemExit as exit:
            status = exit.code
        result = Result(status, *capfd.readouterr())
        assert (status == 0) == ok, result.err
        assert "Traceback" not in result.err
        return result

    return call


def test_the_sample_experiment(run):
    output = run("+experiment=sample", *QUICK).out
    summary, rounds = read_csv("out/summary.csv"), read_csv("out/trials.csv")
    assert list(summary[0])[:17] == SUMMARY_COLUMNS.split()
    assert list(rounds[0])[:21] == TRIAL_COLUMNS.split()
    assert [(row["mode"], row["init"]) for row in summary] == [("0", ""), ("1", "last"), ("2", "last"), ("3", "last")]
    flat, *_, smoothed = summary
    assert float(smoothed["test_accuracy"]) > float(flat["test_accuracy"]) + 0.1
    assert float(smoothed["p_value"]) < 0.01
    assert float(smoothed["explanation_f1"]) > 0.8
    assert flat["explanation_f1"] == ""
    assert f"{float(smoothed['test_accuracy']):.2%}" in output

    own = [row for row in rounds if row["mode"] == "3"]
    chosen = [row for row in own if row["chosen"] == "True"]
    assert [row["fold"] for row in chosen] == ["0", "1", "2", "3"]
    for row in chosen:
        assert float(row["valid_accuracy"]) == max(float(o["valid_accuracy"]) for o in own if o["fold"] == row["fold"])
    accuracies = [float(row["test_accuracy"]) for row in chosen]
    assert [float(smoothed[key]) for key in ("test_accuracy", "test_accuracy_std")] == pytest.approx(
        [np.mean(accuracies), np.std(accuracies, ddof=1)]
    )
    page = Path("out/report.html").read_text()
    assert (page.count("<figure"), page.count("<article"), "Synthetic" in page) == (3, 6, True)
    best = max(summary, key=lambda row: float(row["valid_accuracy"]))
    lead = 100 * (float(best["test_accuracy"]) - float(flat["test_accuracy"]))
    assert f"is mode {best['mode']}, with a test accuracy of {float(best['test_accuracy']):.1%}" in page
    assert f"from mode 0, {lead:+.1f} points, is more than chance" in page
    assert f"{len(reviews()[0])} documents in 2 classes. Each of 4 runs" in page
    assert "<dt>mode 3</dt>" in page
    record = json.loads(Path("out/run.json").read_text())
    assert (record["seed"], len(record["data_sha256"]), record["versions"]["numpy"]) == (0, 64, np.__version__)


def test_a_report_draws_no_plot_in_which_nothing_varies(run):
    run("+experiment=sample", *QUICK, "training.rounds=1", "grid.mode=3")
    assert re.findall("<figcaption>Validation accuracy by (\\w+)", Path("out/report.html").read_text()) == ["C"]


def test_a_wrong_column_is_answered_with_the_key(run):
    said = run("+experiment=custom", f"data.path={table('a.csv', range(30))}", "data.label_column=mood", ok=False).err
    assert "(choose with data.label_column)" in said


def table(name, rows, flip=()):
    labels = [{"pos": "neg", "neg": "pos"}[LABELS[row]] if row in flip else LABELS[row] for row in rows]
    cells = [(TEXTS[row], label, row // 60, f"author {row % 12}") for row, label in zip(rows, labels, strict=True)]
    return write_csv(name, [("text", "label", "fold", "author"), *cells])


@pytest.mark.parametrize(
    "layout",
    [
        ["data.path=all.csv", "data.fold_column=fold"],
        ["data.path=all.csv", "data.fold_column=fold", "protocol.kind=authors"],
        ["data.train=train.csv", "data.test=test.csv"],
        ["data.train=train.csv", "data.valid=valid.csv", "data.test=test.csv"],
    ],
)
def test_changing_the_test_labels_changes_no_choice_and_no_prediction(run, layout):
    found = []
    for out, flip in ("plain", ()), ("flipped", range(120, 170)):
        for name, rows in {
            "all": range(180),
            "train": range(90),
            "valid": range(90, 120),
            "test": range(120, 180),
        }.items():
            table(f"{name}.csv", rows, flip)
        run("+experiment=custom", *layout, *QUICK, *PRIORS, out=out)
        rounds = read_csv(f"{out}/trials.csv")
        fold = rounds[-1]["fold"]  # The one whose test part is the last 60 reviews.
        accuracies = [row.pop("test_accuracy") for row in rounds]
        models = sorted(Path(out, "models").glob(f"*/fold{fold}.npz"))
        margins = [SVMsle.load(path).decision_function(TEXTS[120:]).tolist() for path in models]
        found.append(([row for row in rounds if row["fold"] == fold], margins, accuracies))
    assert found[0][:2] == found[1][:2]
    assert len(found[0][1]) == 3
    assert found[0][2] != found[1][2]


def test_a_refit_is_the_estimator_on_the_whole_training_part(run):
    run("+experiment=custom", f"data.path={table('a.csv', range(180))}", "data.fold_column=fold", "grid.mode=3", *QUICK)
    (row,) = (row for row in read_csv("out/trials.csv") if (row["fold"], row["chosen"]) == ("2", "True"))
    estimator = SVMsle(C=float(row["C"]), rounds=int(row["round"])).fit(TEXTS[:120], LABELS[:120])
    (saved,) = Path("out/models").glob("*/fold2.npz")
    assert SVMsle.load(saved).decision_function(TEXTS).tolist() == estimator.decision_function(TEXTS).tolist()
    assert (row["split"], float(row["test_accuracy"])) == ("refit", estimator.score(TEXTS[120:], LABELS[120:]))


def saved(row, fold):
    return SVMsle.load(Path("out", row["models"], f"fold{fold}.npz"))


@pytest.fixture
def fits(monkeypatch):
    """The examples and the recipe of each call of `fit`."""
    calls, fit = [], trials.fit

    def watched(examples, featuriser, recipe, *others, **named):
        calls.append((examples, recipe))
        return fit(examples, featuriser, recipe, *others, **named)

    monkeypatch.setattr(trials, "fit", watched)
    return calls


@pytest.fixture
def loaded(monkeypatch):
    found, load = [], datasets.load

    def watched(config):
        found.append(load(config))
        return found[-1]

    monkeypatch.setattr(datasets, "load", watched)
    return found


def given_parts(valid=True):
    parts = {"train": range(90), "test": range(120, 180)} | ({"valid": range(90, 120)} if valid else {})
    return "+experiment=custom", *(f"data.{name}={table(f'{name}.csv', rows)}" for name, rows in parts.items())


def test_by_default_a_model_is_the_estimators_and_the_measures_are_scikit_learns(run, fits):
    from sklearn.metrics import f1_score, precision_score, recall_score

    output = run(*given_parts(valid=False), "grid.mode=3").out
    (row,) = read_csv("out/summary.csv")
    estimator = SVMsle().fit(TEXTS[:90], LABELS[:90])
    assert saved(row, 0).decision_function(TEXTS).tolist() == estimator.decision_function(TEXTS).tolist()
    assert len(fits) == 1
    truth, predicted = LABELS[120:], estimator.predict(TEXTS[120:])
    expected = {
        "macro_f1": f1_score(truth, predicted, average="macro"),
        "precision_pos": precision_score(truth, predicted, pos_label="pos"),
        "recall_neg": recall_score(truth, predicted, pos_label="neg"),
        "commonest_share": max(map(truth.count, set(truth))) / 60,
    }
    assert {name: float(row[name]) for name in expected} == pytest.approx(expected)
    assert 0.6 < float(row["baseline_test_accuracy"]) <= 1
    assert f"{float(row['baseline_test_accuracy']):.2%}" in output.partition("tf-idf baseline")[2].splitlines()[0]


def test_rationales_only_score_unless_they_are_the_first_guess(run, fits):
    rows = read_csv(SAMPLE / "reviews.csv")[:180]
    for name, own in ("train", rows[:120]), ("test", rows[120:]):
        write_csv(f"{name}.csv", [rows[0].keys(), *(row.values() for row in own)])
    files = "data.train=train.csv", "data.test=test.csv", "data.rationale_column=verdicts"
    run("+experiment=custom", *files, "grid.mode=3", "grid.init=[last,rationales]")
    assert [(recipe.init, examples.rationales is not None) for examples, recipe in fits] == [
        ("last", False),
        ("rationales", True),
    ]
    row = read_csv("out/summary.csv")[0]
    explanations = saved(row, 0).explain(TEXTS[120:])
    marked = [set(map(int, own["verdicts"].split())) for own in rows[120:]]
    shared = sum(len(marks & set(own.extraction)) for marks, own in zip(marked, explanations, strict=True))
    extracted, sentences = (sum(len(getattr(own, name)) for own in explanations) for name in ("extraction", "texts"))
    share = sum(map(len, marked)) / sentences
    expected = shared / extracted, shared / sum(map(len, marked)), 2 * share / (1 + share)
    assert [float(row[f"explanation_{name}"]) for name in ("precision", "recall", "f1_of_all")] == pytest.approx(
        expected
    )
    assert float(row["explanation_f1_of_random"]) < float(row["explanation_f1"])


def test_the_saved_model_is_that_of_the_chosen_round(run):
    run(*given_parts(), "grid.mode=3", "features.kind=words", "grid.init=first", "training.calibrate=false", *QUICK)
    (row,) = (row for row in read_csv("out/trials.csv") if row["chosen"] == "True")
    model = saved(read_csv("out/summary.csv")[0], 0)
    again = SVMsle(C=float(row["C"]), rounds=int(row["round"]), features="words", init="first", calibrate=False)
    assert model.decision_function(TEXTS) == pytest.approx(again.fit(TEXTS[:90], LABELS[:90]).decision_function(TEXTS))
    assert model.score(TEXTS[90:120], LABELS[90:120]) == float(row["valid_accuracy"])
    assert model.score(TEXTS[120:], LABELS[120:]) == float(row["test_accuracy"])


@pytest.mark.parametrize("tuning", [(), QUICK, (*QUICK, "protocol.kind=authors")])
def test_valid_accuracy_is_unweighted_in_both_tables(run, tuning):
    uneven = table("a.csv", [row for row in range(180) if LABELS[row] == "pos" or row % 5 < 2])
    options = "protocol.folds=3", "grid.mode=3", "features.kind=words", "training.balanced=true"
    run("+experiment=custom", f"data.path={uneven}", *options, *tuning)
    rounds, plain = read_csv("out/trials.csv"), []
    for chosen in (row for row in rounds if row["chosen"] == "True"):
        same = ("fold", "C_per_document")
        checks = [row for row in rounds if row["split"] != "refit" and all(row[key] == chosen[key] for key in same)]
        # A final run in which nothing changes any more stops short of the round that was chosen.
        first = int(chosen["round"])
        last = 10 if chosen["changed"] == "0" else first
        assert chosen["valid_accuracy"] in [
            row["valid_accuracy"] for row in checks if first <= int(row["round"]) <= last
        ]
        plain.append(float(chosen["valid_accuracy"]))
    assert float(read_csv("out/summary.csv")[0]["valid_accuracy"]) == pytest.approx(np.mean(plain))
    assert min(plain) < 1


def test_a_flat_prior_is_fitted_once_for_a_split_unless_it_would_see_held_out_documents(run, fits):
    options = "grid.mode=3", "grid.prior=flat", "features.kind=words"
    run(*given_parts(), *options, "grid.C=[5,20]", "training.rounds=1", "training.calibrate=false")
    assert [recipe.mode for _, recipe in fits] == [0, 3, 3]
    (row,) = read_csv("out/summary.csv")
    alone = SVMsle(C=float(row["C"]), rounds=1, prior="flat", features="words", calibrate=False)
    margins = alone.fit(TEXTS[:90], LABELS[:90]).decision_function(TEXTS)
    assert saved(row, 0).decision_function(TEXTS) == pytest.approx(margins)
    assert saved(row, 0).prior == "flat"
    fits.clear()
    run(*given_parts(valid=False), *options)
    assert [recipe.prior for _, recipe in fits] == ["flat"]


def test_a_grid_over_featurisers_compares_them(run):
    run(*given_parts(valid=False), "features.kind=[words,bigrams]", "training.rounds=1")
    summary = read_csv("out/summary.csv")
    assert [row["features"] for row in summary] == ["words", "bigrams"] * 2
    assert [bool(row["p_value"]) for row in summary] == [False, False, True, True]
    for row in summary:
        estimator = SVMsle(mode=int(row["mode"]), features=row["features"], rounds=1).fit(TEXTS[:90], LABELS[:90])
        assert saved(row, 0).decision_function(TEXTS).tolist() == estimator.decision_function(TEXTS).tolist()


def shop(count=300):
    rows = read_csv(SAMPLE / "shop_reviews.csv")[:count]
    path = write_csv("shop.csv", [rows[0].keys(), *(row.values() for row in rows)])
    return "+experiment=custom", f"data.path={path}", "protocol.folds=3", "grid.mode=3", "data.text_column=[title,text]"


def test_ratings(run):
    output = run(*shop(), "data.label_column=stars", "training.ordinal=true").out
    (row,) = read_csv("out/summary.csv")
    assert 1 - float(row["test_accuracy"]) - 0.01 < float(row["mean_absolute_error"]) < 1
    assert min(float(row["kappa"]), float(row["baseline_kappa"])) > 0.4
    assert ("MAE" in output, "f1_3" in row, saved(row, 0).ordinal) == (True, True, True)


def test_many_classes_and_grouped_ones(run):
    run(*shop(), "data.label_column=product", "grid.C_per_document=[0.1,1]")
    (row,) = read_csv("out/summary.csv")
    assert float(row["f1_blender"]) > 0.5
    assert (row["kappa"], len(saved(row, 0).classes_) > 2) == ("", True)
    result = run(*shop(), "data.label_column=stars", "data.classes=['neg=1,2','pos=4,5']")
    assert "left out" in result.err
    assert saved(read_csv("out/summary.csv")[0], 0).classes_.tolist() == ["neg", "pos"]


def test_equal_texts_share_a_fold_and_unlabelled_ones_only_train(run, loaded):
    rows = [*zip(TEXTS[:90], LABELS, strict=False), *zip(TEXTS[:30], LABELS, strict=False)]
    path = write_csv("a.csv", [("text", "label"), *rows, *((text, "") for text in TEXTS[80:120])])
    run("+experiment=custom", f"data.path={path}", "protocol.folds=3", "grid.mode=0", "training.self_train=true")
    texts = np.array([*TEXTS[:90], *TEXTS[:30], *TEXTS[80:120]])
    assert sorted(np.concatenate([fold.test.picks for fold in loaded[0].folds])) == list(range(120))
    for fold in loaded[0].folds:
        assert not set(texts[fold.test.picks]) & set(texts[fold.train.picks])
        assert set(TEXTS[90:120]) <= set(texts[fold.train.picks])


def test_a_lexicon_that_no_setting_uses_and_a_trials_warning_are_said(run):
    files = f"data.train={table('a.csv', range(14))}", f"data.test={table('b.csv', range(20, 40))}"
    errors = run("+experiment=custom", *files, "protocol.folds=3", "data.lexicon=words.tsv").err
    assert errors.count("data.lexicon is not used") == errors.count("too few documents to calibrate") == 1


def test_an_encoder_runs_before_the_trials_and_its_weights_are_in_their_key(run, monkeypatch, tmp_path):
    from svmsle.features.encoders import pretrained
    from svmsle.runtime.executors import Serial

    monkeypatch.setenv("SVMSLE_CACHE", str(tmp_path / "cache"))
    events, fit, load = [], trials.fit, pretrained.loaded_network
    monkeypatch.setattr(trials, "fit", lambda *given, **named: events.append("fit") or fit(*given, **named))
    monkeypatch.setattr(pretrained, "loaded_network", lambda *given: events.append("encode") or load(*given))
    monkeypatch.setattr(Serial, "spread", lambda _, *work: events.append("spread") or map(*work))
    tiny_encoder.build(tmp_path / "tiny")
    own = "+experiment=custom", f"data.path={table('a.csv', range(60))}", "protocol.folds=3", "grid.mode=3"
    assert "sentences encoded" in run(*own, "features.encoder=[null,tiny]").err
    assert [event for event, _ in groupby(events)] == ["spread", "encode", "fit"]
    plain, encoded = read_csv("out/summary.csv")
    estimator = saved(encoded, 0)
    assert (plain["encoder"], encoded["encoder"], estimator.encoder) == ("", "tiny", "tiny")
    assert estimator.decision_function(TEXTS[:9]).tolist() != saved(plain, 0).decision_function(TEXTS[:9]).tolist()
    assert "Reused 6 finished" in run(*own, "features.encoder=[null,tiny]").out
    tiny_encoder.build(tmp_path / "tiny", seed=1)
    assert "Reused 3 finished" in run(*own, "features.encoder=[null,tiny]").out


def test_a_group_stays_in_one_fold(run, loaded):
    run(
        "+experiment=custom",
        f"data.path={table('a.csv', range(180))}",
        "data.group_column=Author",
        "grid.mode=0",
        *QUICK,
    )
    for fold in loaded[0].folds:
        groups = [set(part.picks % 12) for part in (*fold.tuning[0], fold.test)]
        assert sum(map(len, groups)) == len(set.union(*groups)) == 12


def test_a_class_of_one_group_is_said_to_be_untested(run):
    pairs = enumerate(zip(TEXTS[:150], LABELS, strict=False))
    cells = [(text, *(("other", 0) if row < 30 else (label, row))) for row, (text, label) in pairs]
    path = write_csv("a.csv", [("text", "label", "g"), *cells])
    said = run("+experiment=custom", f"data.path={path}", "data.group_column=g", "grid.mode=0", *QUICK).err
    assert "30 of the documents were never held out" in said
    assert read_csv("out/summary.csv")[0]["recall_other"] == ""


def test_folds_of_the_users_own_keep_their_names_order_and_groups(run):
    cells = [
        (text, label, f"f/{number // 2 % 3 + 8}", number % 7)
        for number, (text, label) in enumerate(zip(TEXTS, LABELS, strict=True))
    ]
    own = (
        "+experiment=custom",
        f"data.path={write_csv('a.csv', [('text', 'label', 'fold', 'g'), *cells])}",
        "data.fold_column=fold",
    )
    run("+experiment=sample", "grid.mode=0", *QUICK)
    run(*own, "protocol.kind=authors", "grid.mode=0", *QUICK)
    assert sorted(os.listdir("out/models/mode-0")) == ["foldf%2F8.npz", "foldf%2F9.npz"]
    assert "more than one fold" in run(*own, "data.group_column=g", ok=False).err


def test_only_the_training_file_needs_rationales(run):
    files = f"data.train={SAMPLE / 'reviews.csv'}", f"data.test={table('test.csv', range(60))}"
    run("+experiment=custom", *files, "data.rationale_column=verdicts", "grid.mode=3", "grid.init=rationales", *QUICK)
    assert read_csv("out/summary.csv")[0]["init"] == "rationales"


def test_the_authors_layout_with_its_latent_files(run, cli):
    os.mkdir("data")
    names = {
        "train.{}.txt": "train.txt",
        "train.{}": "train.init.last25",
        "valid.{}.txt": "test.txt",
        "test.0.txt": "test.txt",
    }
    for number in 0, 1:
        for name, source in names.items():
            shutil.copy(SAMPLE / source, Path("data", name.format(number)))
    run("+experiment=custom", "data.folder=data", "grid.mode=3", "grid.C=50", "training.rounds=1")
    (row,) = read_csv("out/summary.csv")
    assert (row["init"], row["runs"]) == ("given", "2")
    cli("learn", "-c", 50, "data/train.1.txt", "data/train.1", "model")
    assert Path("model").read_bytes() == Path("out", row["models"], "fold1.model").read_bytes()


@pytest.mark.slow
def test_a_rerun_does_only_what_is_missing_and_reuses_nothing_stale(run, monkeypatch):
    base = (
        "+experiment=custom",
        f"data.path={table('a.csv', range(180))}",
        "protocol.kind=authors",
        "features.kind=bigrams",
        "grid.init=last",
        "grid.mode=3",
        *QUICK,
    )
    assert "Reused" not in run(*base).out
    before = Path("out/trials.csv").read_bytes()
    first, second, *_ = Path("out/trials").iterdir()
    first.unlink()
    second.write_bytes(second.read_bytes()[:100])
    assert "Reused 6 finished" in run(*base).out
    assert Path("out/trials.csv").read_bytes() == before
    assert "Reused 8 finished" in run(*base, "grid.init=[last,lexicon]").out
    for change in "training.epsilon=0.04", "features.kind=words", "seed=1":
        assert "Reused" not in run(*base, change).out
    with monkeypatch.context() as patched:
        patched.setattr(provenance, "source_digest", lambda: "edited")
        assert "Reused" not in run(*base).out
    Path("a.csv").write_text(Path("a.csv").read_text().replace("baker", "cook", 1))
    assert "Reused" not in run(*base).out


def test_a_failed_trial_is_reported_and_keeps_the_others(run):
    result = run(
        "+experiment=sample",
        "grid.mode=[0,3]",
        *QUICK,
        "grid.flat_C_per_document=1e305",
        "grid.C_per_document=[1,1e305]",
        ok=False,
    )
    assert result.err.count("a trial failed: fold") == 8
    assert [row["mode"] for row in read_csv("out/summary.csv")] == ["3"]
    assert "overflows" in Path("out/report.html").read_text()


def test_a_run_in_which_everything_fails_still_reports(run, monkeypatch):
    monkeypatch.setattr(trials, "baseline_predictions", lambda *_: 1 / 0)
    errors = run(*given_parts(), "grid.mode=0", "grid.C=1e308", ok=False).err
    assert "the baseline failed" in errors
    assert (read_csv("out/summary.csv"), "Failed trials" in Path("out/report.html").read_text()) == ([], True)


@pytest.mark.slow
def test_a_multirun_ends_with_one_table_and_resumes(run):
    sweep = "-m", "+experiment=sample", "grid.mode=3", "grid.size=20,50", *QUICK
    assert run(*sweep).out.count("All runs") == 1
    combined = read_csv("out/summary.csv")
    assert [(row["job"], row["size"]) for row in combined] == [("0", "20"), ("1", "50")]
    assert combined[1]["test_accuracy"] == read_csv("out/1/summary.csv")[0]["test_accuracy"]
    assert run(*sweep).out.count("Reused 8 finished") == 2


@pytest.mark.parametrize(("name", "rows"), [("c_by_mode", 4), ("extraction_size", 6), ("paper_table", 13)])
def test_the_ready_sweeps(run, name, rows):
    run("+experiment=sample", f"+sweep={name}", "protocol.folds=3", "grid.C=50", "training.rounds=1")
    assert len(read_csv("out/summary.csv")) == rows


HEADER, BODY = "# @package _global_\n", f"name: mine\ndata:\n  path: {SAMPLE / 'train.txt'}\ngrid: {{mode: 0}}\n"


def run_file(run, content, ok):
    os.makedirs("mine/experiment")
    Path("mine/experiment/mine.yaml").write_bytes(content)
    return run("--config-dir", "mine", "+experiment=mine", "grid.C=10", ok=ok)


@pytest.mark.parametrize(
    "text", [HEADER + BODY, "\ufeff" + (HEADER + BODY).replace("\n", "\r\n"), "# @package\t_global_\n" + BODY]
)
def test_a_users_own_experiment_file(run, text):
    run_file(run, text.encode(), ok=True)
    assert [row["mode"] for row in read_csv("out/summary.csv")] == ["0"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (BODY.encode(), "must start with the line '# @package _global_'"),
        (f"{HEADER}gird: 1\n{BODY}".encode(), "gird"),
        ((HEADER + BODY).replace("  ", "\t").encode(), "mine.yaml: line 4: has a tab"),
        (f"{HEADER}name:\tmine\nname: again".encode(), "mine.yaml: line "),
        ((HEADER + BODY).encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_experiment_file_gets_one_line(run, content, cause):
    (line,) = run_file(run, content, ok=False).err.splitlines()
    assert cause in line


def test_every_option_has_a_key():
    """Even one that the experiments have never heard of."""
    script = """
from svmsle.model import recipe
recipe.OPTIONS["patience"] = recipe.OPTIONS["epsilon"]._replace(name="patience", default=7)
from svmsle.experiments.config import KEYS, Config
print(Config().training.patience, sum(Config().at(key) == recipe.OPTIONS[name].default for name, key in KEYS.items()))
"""
    # class_weight is training.balanced, which the new option makes up for in the count.
    assert process(sys.executable, "-c", script).out.split() == ["7", str(len(OPTIONS))]


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ([], "choose an experiment"),
        (["+experiment=sample", "grid.mdoe=3"], "mdoe"),
        (["+experiment=sample", "+grid.mdoe=3"], "mdoe"),
        (["+experiment=sample", "also=[{mdoe:3}]"], "mdoe"),
        (["+experiment=sample", "grid.C=[[1,2]]"], "list of values"),
        (["+experiment=sample", "protocol.kind=typo"], "cross_validation or authors"),
        (["+experiment=sample", "grid.mode=7"], "0 to 3"),
        (["+experiment=sample", "grid.C=[0]"], "above 0"),
        (["+experiment=sample", "grid.init=given"], "data.latent"),
        (["+experiment=sample", "features.kind=letters"], "bigrams, words"),
        (["+experiment=sample", "data.path=a.csv"], "+experiment=custom"),
        (["+experiment=sample", "training.ordinal=3"], "true or false"),
        (["+experiment=sample", "features.encoder=/no/such/folder"], "encoder"),
        (["+experiment=sample", "training.tune=true"], "features.encoder=true"),
        (["+experiment=sample", "data.classes=[a=1,b=2]"], "[a="),
        (["+experiment=absent"], "movie_cv"),
        (["+experiment=custom", f"data.path={SAMPLE / 'train.txt'}", "features.kind=words"], "is for text"),
        (["+experiment=custom", f"data.path={SAMPLE / 'train.txt'}", "grid.init=lexicon"], "is for text"),
        (["+experiment=custom"], "give data.path"),
        (["+experiment=custom", "data.path=absent.csv"], "No such file"),
    ],
)
def test_a_bad_config_names_its_cause_before_any_trial(run, overrides, cause):
    errors = run(*overrides, ok=False).err
    assert cause in errors
    assert "trial" not in errors
    assert errors.count("\n") == 1


def test_the_permutation_test_pairs_by_document():
    part, right, wrong = Subset(0, np.arange(4)), np.ones(4, bool), np.zeros(4, bool)
    assert paired_p_value([part] * 9, [right] * 9, [wrong] * 9, 0) == pytest.approx(2 / 16, abs=0.01)
    apart = [Subset(0, np.arange(4) + 4 * run) for run in range(9)]
    assert paired_p_value(apart, [right] * 9, [wrong] * 9, 0) == 1e-4
    assert paired_p_value([part], [right], [right], 0) == 1


def test_rationales_align_with_a_retouched_review():
    sentences = ["it is dull .", "...", "a fine cast , though .", "the end ."]
    assert corpora.align(sentences, "It is dull. A <POS> fine cast </POS>, tho. The end").tolist() == [0, 0, 1, 0]


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves made-up archives on loopback, and points the movie corpus at them."""
    (served := tmp_path / "served").mkdir()
    httpd = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("SVMSLE_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def offer(count, checksum=None):
        if count:
            with tarfile.open(served / "reviews.tar.gz", "w:gz") as archive:
                for name in [
                    "../../escape.txt",
                    *(f"t/{c}/cv{n:03}_1.txt" for c in ("pos", "neg") for n in range(count)),
                ]:
                    member = tarfile.TarInfo(name)
                    member.size = 4
                    archive.addfile(member, io.BytesIO(b"a .\n"))
            checksum = checksum or hashlib.sha256((served / "reviews.tar.gz").read_bytes()).hexdigest()
        address = f"http://127.0.0.1:{httpd.server_port}/reviews.tar.gz"
        monkeypatch.setattr(corpora, "MOVIES", archives.Archive(address, checksum))
        return address

    yield offer
    httpd.shutdown()
    httpd.server_close()


def test_a_missing_archive_is_downloaded_once(server, tmp_path):
    server(1000)
    assert len(corpora.reviews()) == 2000
    shutil.rmtree(tmp_path / "served")
    assert len(corpora.reviews()) == 2000
    assert [path.name for path in tmp_path.rglob("*")] == ["cache", "reviews.tar.gz"]


@pytest.mark.parametrize(
    ("count", "checksum", "cause"), [(1000, "0" * 64, "wrong checksum"), (9, None, "not the expected corpus")]
)
def test_a_wrong_download_is_not_kept(server, tmp_path, count, checksum, cause):
    server(count, checksum)
    with pytest.raises(InputError, match=cause):
        corpora.reviews()
    assert not (tmp_path / "cache").exists()


def test_without_data_the_run_says_what_to_do(run, server, tmp_path):
    address = server(0)
    errors = run("+experiment=movie", ok=False).err
    assert all(hint in errors for hint in (address, str(tmp_path / "cache"), "+experiment=sample"))
    assert not Path("out/summary.csv").exists()


@pytest.mark.corpora
def test_the_public_corpora_load_whole():
    movies = corpora.reviews()
    assert sum(len(review.sentences) for review in movies) == 64_720
    assert corpora.rationales(movies).sum() == pytest.approx(14_420, abs=20)
    parts = [speaker.part for speaker in corpora.speakers()]
    assert [parts.count(part) for part in corpora.DEBATE_SEGMENTS] == [1175, 113, 411]


@pytest.mark.corpora
@pytest.mark.slow
def test_extraction_beats_the_flat_model_on_the_movie_reviews(run):
    run("+experiment=movie", "grid.mode=[0,3]", "also=[]", *QUICK, "grid.C_per_document=0.25")
    flat, smoothed = read_csv("out/summary.csv")
    assert 0.86 < float(flat["test_accuracy"]) < float(smoothed["test_accuracy"])
    assert (smoothed["runs"], smoothed["explanation_f1_on"]) == ("9", "validation")


@pytest.mark.corpora
@pytest.mark.slow
def test_the_debates_are_counted_by_speaker_and_by_segment(run):
    run("+experiment=debates", *QUICK)
    for row in read_csv("out/summary.csv"):
        for column, count in ("test_accuracy", 411), ("test_accuracy_by_segment", 860):
            assert float(row[column]) > 0.7
            assert float(row[column]) * count == pytest.approx(round(float(row[column]) * count))


def test_several_labels_for_a_document(run):
    rows = [row for row in read_csv(SAMPLE / "survey.csv") if row["label"]]
    path = write_csv("coded.csv", [rows[0].keys(), *(row.values() for row in rows)])
    output = run("+experiment=custom", f"data.path={path}", "training.multi_label=true", "protocol.folds=3").out
    row = read_csv("out/summary.csv")[-1]
    assert float(row["f1_late delivery"]) > 0.9
    assert "micro-F1" in output
    assert saved(row, 0).classes_.tolist() == ["good value", "late delivery", "rude support"]


def test_an_encoder_is_given_the_sentences_that_the_trials_have(run, fits, tmp_path):
    """Stripping markup a second time would take the tags that these texts speak of for real ones."""
    rows = [
        (f"<p>Type &lt;b&gt;one&lt;/b&gt; here.</p><p>{text}</p>", label)
        for text, label in zip(TEXTS[:60], LABELS, strict=False)
    ]
    path = write_csv("a.csv", [("text", "label"), *rows])
    encoder = tiny_encoder.build(tmp_path / "tiny")
    run("+experiment=custom", f"data.path={path}", "protocol.folds=3", "grid.mode=3", f"features.encoder={encoder}")
    documents = fits[0][0].documents
    assert {sentences[0] for sentences in documents.texts.sentences} == {"Type <b>one</b> here."}
    assert len(documents.vectors) == documents.offsets[-1]
