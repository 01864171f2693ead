import hashlib
import io
import json
import os
import runpy
import shutil
import sys
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, SAMPLE, Result, read_csv, reviews, write_csv

from svmsle import InputError, SVMsle
from svmsle.cli.messages import exit_status
from svmsle.experiments import archives, corpora, provenance
from svmsle.experiments.folds import Part
from svmsle.experiments.results import paired_p_value

QUICK = "training.rounds=3", "grid.C_per_document=[0.1,0.5]", "grid.flat_C_per_document=3"
TEXTS, LABELS = reviews(count=180)


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    """Run `python -m svmsle.run` serially in this process, into the folder `out`."""
    from svmsle.run import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def call(*overrides, ok=True, out="out"):
        folder = "sweep" if "-m" in overrides else "run"
        monkeypatch.setattr(sys, "argv", ["run", *map(str, overrides), "executor=serial", f"hydra.{folder}.dir={out}"])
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
    summary, trials = read_csv("out/summary.csv"), read_csv("out/trials.csv")
    assert [(row["mode"], row["init"]) for row in summary] == [("0", ""), ("1", "last"), ("2", "last"), ("3", "last")]
    flat, *_, smoothed = summary
    assert float(smoothed["test_accuracy"]) > float(flat["test_accuracy"]) + 0.1
    assert (float(smoothed["p_value"]) < 0.01, float(smoothed["explanation_f1"]) > 0.8, flat["explanation_f1"]) == (
        1,
        1,
        "",
    )
    assert f"{float(smoothed['test_accuracy']):.2%}" in output

    own = [row for row in trials if row["mode"] == "3"]
    chosen = [row for row in own if row["chosen"] == "True"]
    assert [row["fold"] for row in chosen] == ["0", "1", "2", "3"]
    for row in chosen:
        assert float(row["valid_accuracy"]) == max(float(o["valid_accuracy"]) for o in own if o["fold"] == row["fold"])
    accuracies = [float(row["test_accuracy"]) for row in chosen]
    assert [float(smoothed[key]) for key in ("test_accuracy", "test_accuracy_std")] == pytest.approx(
        [np.mean(accuracies), np.std(accuracies, ddof=1)]
    )
    page = Path("out/report.html").read_text()
    assert (page.count('<img src="data:'), page.count("<article"), "Synthetic" in page) == (3, 6, True)
    record = json.loads(Path("out/run.json").read_text())
    assert (record["seed"], len(record["data_sha256"]), record["versions"]["numpy"]) == (0, 64, np.__version__)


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
        run("+experiment=custom", *layout, *QUICK, "grid.init=lexicon", "grid.prior=[none,flat]", out=out)
        trials = read_csv(f"{out}/trials.csv")
        fold = trials[-1]["fold"]  # The one whose test part is the last 60 reviews.
        accuracies = [row.pop("test_accuracy") for row in trials]
        models = sorted(Path(out, "models").glob(f"*/fold{fold}.npz"))
        margins = [SVMsle.load(path).decision_function(TEXTS[120:]).tolist() for path in models]
        found.append(([row for row in trials if row["fold"] == fold], margins, accuracies))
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


def test_a_group_stays_in_one_fold(run, monkeypatch):
    from svmsle.experiments import datasets

    loaded, load = [], datasets.load
    monkeypatch.setattr(datasets, "load", lambda config: loaded.append(load(config)) or loaded[0])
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


def test_a_rerun_does_only_what_is_missing_and_reuses_nothing_stale(run, monkeypatch):
    base = (
        "+experiment=custom",
        f"data.path={table('a.csv', range(180))}",
        "protocol.kind=authors",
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


def test_a_multirun_ends_with_one_table(run):
    assert run("-m", "+experiment=sample", "grid.mode=3", "grid.size=20,50", *QUICK).out.count("All runs") == 1
    combined = read_csv("out/summary.csv")
    assert [(row["job"], row["size"]) for row in combined] == [("0", "20"), ("1", "50")]
    assert combined[1]["test_accuracy"] == read_csv("out/1/summary.csv")[0]["test_accuracy"]


@pytest.mark.parametrize(("name", "rows"), [("c_by_mode", 4), ("extraction_size", 6), ("paper_table", 13)])
def test_the_ready_sweeps(run, name, rows):
    run("+experiment=sample", f"+sweep={name}", "protocol.folds=3", *QUICK)
    assert len(read_csv("out/summary.csv")) == rows


def test_a_users_own_experiment_file(run):
    os.makedirs("mine/experiment")
    body = f"name: mine\ndata: {{path: {SAMPLE / 'train.txt'}}}\ngrid: {{mode: 1}}\n"
    for text, ok in (
        (body, False),
        ("# @package _global_\ngird: 1\n" + body, False),
        ("# @package _global_\n" + body, True),
    ):
        Path("mine/experiment/mine.yaml").write_text(text)
        run("--config-dir", "mine", "+experiment=mine", *QUICK, ok=ok)
    assert read_csv("out/summary.csv")[0]["mode"] == "1"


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
        (["+experiment=custom"], "give data.path"),
        (["+experiment=custom", "data.path=absent.csv"], "No such file"),
    ],
)
def test_a_bad_config_names_its_cause_before_any_trial(run, overrides, cause):
    errors = run(*overrides, ok=False).err
    assert cause in errors
    assert "trial" not in errors


def test_the_permutation_test_pairs_by_document():
    part, right, wrong = Part(0, np.arange(4)), np.ones(4, bool), np.zeros(4, bool)
    assert paired_p_value([part] * 9, [right] * 9, [wrong] * 9, 0) == pytest.approx(2 / 16, abs=0.01)
    apart = [Part(0, np.arange(4) + 4 * run) for run in range(9)]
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


def test_the_sample_is_what_its_generator_makes(tmp_path):
    runpy.run_path(ROOT / "data_sample" / "generate.py")["main"](tmp_path)
    assert len(made := list(tmp_path.iterdir())) == 5
    assert all(path.read_bytes() == (SAMPLE / path.name).read_bytes() for path in made)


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
