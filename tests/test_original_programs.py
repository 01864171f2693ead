import gzip
import json
import os
import re
import resource
import signal
import stat
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import INPUTS, REFERENCE, SAMPLE, SCRIPTS, hear_ctrl_c, objective_in, process

from svmsle.cli import arguments
from svmsle.formats.original.model_file import read_model

CASES = json.loads((REFERENCE / "cases.json").read_text())
TRAIN, TEST, LATENT = REFERENCE / "train.txt", REFERENCE / "test.txt", REFERENCE / "last30.latent"
CLEAN = INPUTS / "clean.dat", INPUTS / "clean.latent"
DECIMAL = r"-?\d+\.\d+"


@pytest.mark.parametrize("name", CASES)
def test_a_recorded_model_gives_the_recorded_output(cli, name):
    model = REFERENCE / f"{name}.model"
    *_, loss, error = cli("classify", TEST, model).out.splitlines()
    assert Path("svm_predictions").read_bytes() == (REFERENCE / f"{name}.predictions").read_bytes()
    assert error == CASES[name]["error_line"]
    assert loss == f"Average loss on test set: {float(error.split()[4][:-1]) / 100:.4f}"
    for command in ["infer"], ["classify", "-a", "-l"]:
        assert cli(*command, TEST, model, "inferred").out == ""
        assert Path("inferred").read_bytes() == (REFERENCE / f"{name}.inferred").read_bytes()
    cli("classify", "-a", TEST, model, "scores")
    ours, theirs = Path("scores").read_text(), (REFERENCE / f"{name}.scores").read_text()
    assert re.sub(DECIMAL, "", ours) == re.sub(DECIMAL, "", theirs)
    np.testing.assert_allclose(
        *(np.array(re.findall(DECIMAL, text), float) for text in (ours, theirs)), atol=2e-6, rtol=0
    )


@pytest.mark.parametrize("name", CASES)
def test_learning_reaches_the_recorded_optimum(cli, name):
    flags = [REFERENCE / flag if flag.endswith(".model") else flag for flag in CASES[name]["flags"].split()]
    output = cli("learn", *flags, "-e", "0.00001", "-w", 0, "-y", 2, TRAIN, REFERENCE / CASES[name]["latent"]).out
    assert objective_in(output) == pytest.approx(CASES[name]["objective"], abs=0.002)
    assert "Zero" not in output
    ours, theirs = (path.read_text().splitlines() for path in (Path("svm_struct_model"), REFERENCE / f"{name}.model"))
    assert ours[:8] == theirs[:8]
    np.testing.assert_allclose(*(np.loadtxt(lines, delimiter=":") for lines in (ours, theirs)), atol=0.02)


@pytest.mark.parametrize(("mode", "polar"), [(1, [1, 0, 0, 0]), (2, [1, 0, 0, 0]), (3, [101, 200, 0, 0])])
def test_a_document_block_that_is_larger_than_the_polarity_block(cli, mode, polar):
    """As SVMsle 1.00 answers: sentences get nothing for ids above sizeLatentPsi, and mode 1 uses any d."""
    header = (REFERENCE / "flat.model").read_text().splitlines()[:8]
    numbers = 7, 2, 1, 4, mode, 30, 2, 0
    lines = [re.sub(r"\d+", str(number), line) for line, number in zip(header, numbers, strict=True)]
    Path("model").write_text("\n".join([*lines, "1:1", "4:100", "5:200", "6:300", "7:400", ""]))
    Path("data").write_text("1 4\n0 1:1\n1 2:1\n2 3:1\n3 4:1\n4 4:1 5:1\n")
    cli("classify", "-a", "data", "model", "out")
    lines = Path("out").read_text().splitlines()
    assert lines[3] == "DOCUMENT POLARITY SCORE: 200.000000"
    assert [float(line.split()[1]) for line in lines[5:9]] == polar


def pair_for(path):
    if path.suffix == ".dat":
        own = path.with_suffix(".latent")
        return path, own if own.exists() else CLEAN[1]
    return (path.with_suffix(".dat") if path.with_suffix(".dat").exists() else CLEAN[0]), path


def outcome(cli, data, latent):
    objective = objective_in(cli("learn", "-c", 10, data, latent, "model").out)
    return objective, cli("classify", "-a", data, "model", "out").out, Path("out").read_text()


def inputs(folder):
    return pytest.mark.parametrize("path", sorted((INPUTS / folder).iterdir()), ids=lambda path: path.name)


@inputs("same")
def test_imperfect_input_gives_the_clean_result(cli, path):
    assert outcome(cli, *pair_for(path)) == outcome(cli, *CLEAN)


@inputs("works")
def test_unusual_input_trains_and_classifies(cli, path):
    objective, output, _ = outcome(cli, *pair_for(path))
    assert 0 < objective < 10
    assert output.endswith(" 4 total)\n")
    assert Path("model").stat().st_size < 1500
    assert ("# id_offset:1\n" in Path("model").read_text()) == path.name.startswith("id0")


ERRORS = {
    "count_mismatch.latent": "line 1: the count is 2, but 1 indexes",
    "count_too_big.dat": "line 7: the document '-1 4' on line 7 ends early",
    "count_too_small.dat": "line 10: 'S1:0.5' is a subjectivity feature on the document line",
    "duplicate_index.latent": "line 1: the index 0 is repeated",
    "empty.latent": "has 0 extractions, but the data has 4",
    "empty_file.dat": "is empty",
    "huge_id_2pow32_plus5.dat": "line 9: the feature id in '4294967301:1'",
    "index_999.latent": "line 1: the index 999 is out of range",
    "index_equals_n.latent": "line 1: the index 3 is out of range",
    "label_2_for_positive.dat": "line 1: the label '2'",
    "label_True.dat": "line 1: expected a document's label",
    "missing_docline_all.dat": "line 1: the document '1 3' on line 1 ends early",
    "missing_docline_one.dat": "line 7: the document '-1 3' on line 7 ends early",
    "model_truncated.model": "line 14: the model is cut short",
    "negative_id.dat": "line 9: the feature id in '-3:0.25'",
    "no_count.latent": "line 4: the count is 3, but 0 indexes",
    "one_class_only.dat": "every document has the label 1",
    "subj_on_docline.dat": "line 11: 'S1:1' is a subjectivity feature on the document line",
    "too_long.latent": "line 5: has 6 extractions",
    "too_short.latent": "has 2 extractions, but the data has 4",
    "truncated_after_header.dat": "line 18: the document '-1 4' on line 18 ends early",
    "truncated_mid_doc.dat": "line 18: the document '-1 4' on line 18 ends early",
    "value_1e39.dat": "line 8: the value in '2:1e39'",
    "value_decimal_comma.dat": "line 9: the value in '3:0,25'",
    "value_inf.dat": "line 8: the value in '2:inf'",
    "value_missing.dat": "line 9: the value in '3:'",
    "value_nan.dat": "line 8: the value in '2:nan'",
}


@inputs("errors")
def test_bad_input_is_one_line_that_names_the_place_and_cause(cli, path):
    Path("out").write_text("precious")
    command = ["classify", CLEAN[0], path] if path.suffix == ".model" else ["learn", "-c", 10, *pair_for(path)]
    assert f"{path}: {ERRORS[path.name]}" in cli(*command, "out", ok=False).err
    assert Path("out").read_text() == "precious"
    assert os.listdir() == ["out"]


def test_gzipped_files_give_the_clean_result(cli):
    for path in CLEAN:
        Path(path.name).write_bytes(gzip.compress(path.read_bytes()))
    assert outcome(cli, "clean.dat", "clean.latent") == outcome(cli, *CLEAN)


def test_unlabelled_documents_are_classified_but_not_counted_or_learnt(cli):
    cli("learn", "-c", 10, *CLEAN, "model")
    Path("some").write_text(CLEAN[0].read_text().replace("\n1 2\n", "\n0 2\n"))
    Path("none").write_text(re.sub(r"(?m)^-?1 (\d)$", r"0 \1", CLEAN[0].read_text()))
    assert " 3 total)" in cli("classify", "some", "model", "out").out
    assert cli("classify", "none", "model", "out").out == ""
    assert len(Path("out").read_text().splitlines()) == 4
    assert "line 13: label 0 means unlabelled" in cli("infer", "some", "model", "out", ok=False).err
    assert "line 13: label 0 means unlabelled" in cli("learn", "-c", 1, "some", CLEAN[1], ok=False).err


def test_mode_0_never_opens_the_latent_file_and_v_0_is_silent(cli):
    assert cli("learn", "-c", 1, "-m", 0, "-v", 0, TRAIN, "absent", "model").out == ""
    assert cli("classify", "-v", 0, TEST, "model").out == ""


def test_a_small_c_does_not_round_to_zeros(cli):
    cli("learn", "-c", 1e-7, TRAIN, LATENT, "model")
    assert 0 < np.abs(read_model("model").document.values).max() < 1e-7


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "required: -c"),
        (["-c", 0], "above 0"),
        (["-c", "nan"], "above 0"),
        (["-c", 1, "-m", 4], "0 to 3"),
        (["-c", 1, "-l", 100], "1 to 99"),
        (["-c", 1, "-p", "absent"], "absent: No such file"),
        (["-c", 1, "-p", TRAIN], "is not a model"),
    ],
)
def test_bad_usage_is_an_error(cli, flags, cause):
    assert cause in cli("learn", *flags, TRAIN, LATENT, ok=False).err


@pytest.mark.parametrize("command", arguments.COMMANDS)
def test_help_explains_every_argument(command):
    parser = arguments.Parser()
    arguments.COMMANDS[command](parser)
    assert all(action.help for action in parser._actions)
    assert "Zero" not in parser.format_help()


@pytest.mark.parametrize(
    ("model", "cause"), [("absent/model", "cannot be written"), (".", "is a folder"), ("data", "also an input")]
)
def test_a_bad_output_is_reported_before_the_data_is_read(cli, model, cause):
    Path("data").write_text("not a feature file")
    assert cause in cli("learn", "-c", 1, "data", LATENT, model, ok=False).err
    assert cause in cli("train", "data", model, ok=False).err


def test_rewriting_a_model_keeps_its_link_and_permissions(cli):
    Path("real").touch(0o600)
    Path("link").symlink_to("real")
    cli("learn", "-c", 1, TRAIN, LATENT, "link")
    assert Path("link").is_symlink()
    assert Path("real").read_text().startswith("# sizePsi")
    assert stat.S_IMODE(Path("real").stat().st_mode) == 0o600


def test_a_full_disk_leaves_the_old_model(tmp_path):
    (model := tmp_path / "model").write_text("precious")
    result = process(
        *(SCRIPTS / "svm_sle_learn", "-c", 1, TRAIN, LATENT, model),
        ok=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    assert result.err == f"svm_sle_learn: error: {model}: cannot be written: File too large\n"
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_the_old_model(tmp_path, number):
    (model := tmp_path / "model").write_text("precious")
    os.mkfifo(pipe := tmp_path / "data")
    running = subprocess.Popen(
        [SCRIPTS / "svm_sle_learn", "-c", "1", pipe, LATENT, model], stderr=subprocess.PIPE, preexec_fn=hear_ctrl_c
    )
    with open(pipe, "wb"):  # Returns once the program is reading.
        time.sleep(0.1)
        running.send_signal(number)
        errors = running.communicate(timeout=60)[1]
    assert running.returncode != 0
    assert b"Traceback" not in errors
    assert (sorted(os.listdir(tmp_path)), model.read_text()) == (["data", "model"], "precious")


def test_the_console_scripts_work_in_pipes(tmp_path):
    model = process(
        SCRIPTS / "svm_sle_learn", "-c", 20, "/dev/stdin", LATENT, "/dev/stdout", input=TRAIN.read_text()
    ).out
    classify = [SCRIPTS / "svm_sle_classify", TEST, "/dev/stdin"]
    assert process(*classify, "/dev/null", input=model).out.splitlines()[-1].startswith("Zero/one-error")
    with open(tmp_path / "log", "w") as log:
        subprocess.run([*classify, "/dev/stdout"], input=model, text=True, stdout=log, check=True)
    assert len((tmp_path / "log").read_text().splitlines()) == 22
    assert "usage: svm_sle_classify" in process(classify[0], "-?").out


def test_commands_on_feature_files_import_nothing_heavy(tmp_path):
    for command in (
        ["train", SAMPLE / "train.txt", "model"],
        ["learn", "-c", 1, TRAIN, LATENT],
        ["classify", TEST, "model"],
    ):
        imports = process(SCRIPTS / "python", "-X", "importtime", "-m", "svmsle", *command, cwd=tmp_path).err
        assert re.search(r"\| +numba\n", imports)
        assert not re.search(
            r"\| +(ray|hydra|sklearn|pandas|sentencex|scipy.sparse|scipy.optimize|svmsle.text|flask)\n",
            imports,
        )


def test_train_equals_learn_and_infer_by_turns(cli):
    tight = "-c", 20, "-e", 1e-6
    table = cli("train", TRAIN, "model", *tight, "--rounds", 3, "--init", LATENT, "--keep", "kept", "-v").out
    assert Path("model").read_bytes() == Path("kept/model.3").read_bytes()
    latent = LATENT
    for number, row in enumerate(table.splitlines()[2:5], 1):
        objective = objective_in(cli("learn", *tight, TRAIN, latent, "alone").out)
        assert float(row.split()[1]) == pytest.approx(objective, abs=1e-4)
        cli("infer", TRAIN, f"kept/model.{number}", "inferred")
        latent = Path(f"kept/latent.{number}")
        assert Path("inferred").read_bytes() == latent.read_bytes()


def test_train_keeps_the_best_round_on_validation_data(cli):
    output = cli("train", TRAIN, "model", "-c", 20, "-e", 0.001, "--valid", TEST, "--keep", "kept", "-v").out
    accuracies = [float(row.split()[-1].rstrip("%")) for row in output.partition("Saved")[0].splitlines()[2:]]
    kept = int(re.search(r"Saved round (\d+)", output)[1])
    assert accuracies[kept - 1] == max(accuracies) > min(accuracies)
    cli("classify", TEST, "model", "out")
    assert Path("out").read_bytes() == Path(f"kept/predictions.{kept}").read_bytes()


def test_train_chooses_its_round_on_held_out_documents_then_uses_them_all(cli):
    output = cli("train", SAMPLE / "train.txt", "chosen", "--init", SAMPLE / "train.init.last25").out
    assert "held-out" in output
    assert "200 documents, classes -1 and 1, C = 50." in output
    kept = re.search(r"Saved round (\d+)", output)[1]
    cli("train", SAMPLE / "train.txt", "fixed", "--init", SAMPLE / "train.init.last25", "--rounds", kept)
    assert Path("chosen").read_bytes() == Path("fixed").read_bytes()


@pytest.mark.parametrize(
    "flags", ["--text-column x", "--language en", "--init lexicon", "--ordinal", "--self-train", "--encoder"]
)
def test_a_text_option_on_a_feature_file_is_an_error(cli, flags):
    assert "is for text" in cli("train", TRAIN, "model", *flags.split(), ok=False).err
