import io
import json
import os
import pty
import re
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest
from helpers import INPUTS, REFERENCE, SAMPLE, process, read_csv, read_jsonl, reviews, write_csv

from svmsle import SVMsle
from svmsle.cli import explain_batches

TEXT, NEW = INPUTS / "text", SAMPLE / "new_reviews.csv"
TEXTS, LABELS = reviews("new_reviews.csv")
MIXED = "I found the acting wonderful. Overall I thought it was lovely and witty. I found the script dull."
HOSTILE = "=cmd|<script>x</script>\x1b[2J\x9b\u202e[bold] I found the acting wonderful"
EXPLAIN = [sys.executable, "-m", "svmsle", "explain"]
FIRST_COLUMNS = ["id", "label", "margin", "true_label", "indexes", "sentences"]


def read_table(path):
    if path.endswith(".parquet"):
        return pq.read_table(path).to_pylist()
    if path.endswith(".xlsx"):
        header, *rows = openpyxl.load_workbook(path).active.values
        return [dict(zip(header, row, strict=True)) for row in rows]
    return read_csv(path)


def texts_of(sentences):
    return [sentence["text"] for sentence in sentences]


@pytest.fixture
def small_batches(monkeypatch):
    def shrink():
        monkeypatch.setattr(explain_batches, "BATCH_BYTES", 2000)
        monkeypatch.setattr(explain_batches, "SMALL_BATCH_BYTES", 2000)

    return shrink


def test_explain_agrees_with_the_estimator(cli, text_model):
    output = cli("explain", NEW, text_model, "out.jsonl").out
    estimator = SVMsle.load(text_model)
    assert read_jsonl("out.jsonl") == [
        {
            "id": row,
            "label": one.label,
            "margin": one.margin,
            "probability": one.probability,
            "sentences": [sentence._asdict() for sentence in one.sentences],
            "against": [sentence._asdict() for sentence in one.against],
        }
        for row, one in enumerate(estimator.explain(TEXTS), 2)
    ]
    assert output.startswith(f"Accuracy: {estimator.score(TEXTS, LABELS):.2%}")


def test_explain_takes_a_table_a_folder_a_file_and_standard_input(cli, text_model, monkeypatch):
    os.mkdir("plain")
    Path("plain/one.txt").write_text(TEXTS[0], "utf-16")
    write_csv("table.csv", [["Text"], [TEXTS[0]]])
    write_csv("table.txt", [["text", "label"], [TEXTS[0], ""]], "utf-16", delimiter="\t")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXTS[0].encode())))
    found = {}
    for data in "table.csv", "table.txt", "plain", "plain/one.txt", "-":
        assert cli("explain", data, text_model, "out.jsonl").out == ""
        (line,) = read_jsonl("out.jsonl")
        found[data] = line.pop("id"), line
    assert [name for name, _ in found.values()] == [2, 2, "one.txt", "one.txt", "-"]
    assert all(line == found["-"][1] and line["sentences"] for _, line in found.values())


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv", "out.txt", "out.html"])
def test_batches_leave_no_trace(cli, text_model, small_batches, output):
    rows = [["text", "label"], ["", "pos"], *zip(TEXTS, LABELS, strict=True), ["", "odd"], [TEXTS[0], "odd"]]
    command = "explain", write_csv("a.csv", rows), text_model, output, "--words"
    whole = cli(*command), Path(output).read_bytes()
    small_batches()
    assert (cli(*command), Path(output).read_bytes()) == whole
    assert whole[0].err.count("warning") == 2


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv", "out.xlsx", "out.parquet", "out.html"])
def test_a_late_error_leaves_the_old_output(cli, text_model, small_batches, output):
    Path("a.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in [*TEXTS, [1, 2]]))
    Path(output).write_text("old")
    small_batches()
    assert "line 61" in cli("explain", "a.jsonl", text_model, output, ok=False).err
    assert (Path(output).read_text(), sorted(os.listdir())) == ("old", ["a.jsonl", output])


def test_ids_are_the_tables_own(cli, text_model):
    cli("explain", TEXT / "own_ids.csv", text_model, "out.jsonl")
    assert [line["id"] for line in read_jsonl("out.jsonl")] == [3, 1, 2]
    cli("explain", TEXT / "own_ids.csv", text_model, "out.csv")
    assert [(row["id"], "input_id" in row) for row in read_csv("out.csv")] == [(own, False) for own in "312"]
    write_csv("a.csv", [["id", "key", "text"], [5, "007", MIXED]])
    cli("explain", "a.csv", text_model, "out.csv", "--id-column", "key")
    assert [(row["id"], row["input_id"], row["key"]) for row in read_csv("out.csv")] == [("007", "5", "007")]


def test_ids_that_would_spoil_a_join_are_named(cli, text_model):
    rows = [["id", "key", "text"], *([own, key, "It is great."] for key, own in enumerate(["a", "b", "a", ""]))]
    warning = cli("explain", write_csv("a.csv", rows), text_model, "out.csv").err
    assert "blank or repeats an earlier one in 2 documents (rows 4, 5)" in warning
    assert cli("explain", "a.csv", text_model, "out.csv", "--id-column", "key").err == ""
    write_csv("b.csv", [["id", "text"], ["@jo", "It is great."], ["-4", "It is dull."]])
    assert "some ids (@jo) got an apostrophe" in cli("explain", "b.csv", text_model, "out.csv").err
    assert cli("explain", "b.csv", text_model, "out.xlsx").err == ""


def test_a_folder_of_tables_is_not_read_as_documents(cli, text_model):
    os.mkdir("months")
    write_csv("months/may.csv", [["text"], [MIXED]])
    assert "holds tables (may.csv)" in cli("explain", "months", text_model, ok=False).err


def test_a_document_with_no_evidence_has_no_label(cli):
    cli("train", TEXT / "train.csv", "model")
    result = cli("explain", TEXT / "no_evidence.csv", "model", "out.jsonl")
    *blank, last = read_jsonl("out.jsonl")
    nothing = {"label": None, "margin": None, "probability": None, "sentences": [], "against": []}
    assert blank == [{"id": own, **nothing} for own in (1, 2, 3, 4)]
    assert last["label"] is not None
    assert re.fullmatch(r".*no label for 4 documents .*\(rows 2, 3, 4, 5\)\n", result.err)
    assert cli("explain", TEXT / "no_evidence.csv", "model").out.count("no label") == 4


def test_accuracy_hides_no_document(cli, text_model):
    rows = [["", "pos"], ["", "neg"], [TEXTS[0], ""], [TEXTS[0], "POS"], [TEXTS[1], "neutral"]]
    result = cli("explain", write_csv("a.csv", [["text", "label"], *rows]), text_model, "out.csv")
    found = [(row["label"], row["true_label"]) for row in read_csv("out.csv")]
    assert found == [("", "pos"), ("", "neg"), ("pos", ""), ("pos", "pos"), ("neg", "")]
    assert result.out == "Accuracy: 33.33% (1 of 3 labelled documents), counting as wrong the 2 with no evidence\n"
    assert "(neutral) are not neg or pos" in result.err


def test_mostly_unknown_words_get_one_warning(cli, text_model, small_batches):
    small_batches()
    write_csv("a.csv", [["text"], *[["the фильм был очень хорош"]] * 200])
    assert cli("explain", "a.csv", text_model, "out.jsonl").err.count("does not know 80% of the words") == 1


def test_the_models_columns_and_grouping_apply(cli):
    stars = [{"neg": "12", "pos": "45"}[label][row % 4 // 2] for row, label in enumerate(LABELS)]
    rows = [["Title", "Body", "Stars"], *(["A film", *row] for row in zip(TEXTS, stars, strict=True))]
    columns = "--text-column", "title", "--text-column", "body", "--label-column", "stars"
    cli("train", write_csv("a.csv", rows), "model", *columns, "--classes", "neg=1,2", "pos=4,5")
    for data in "a.csv", NEW:
        assert " of 60 labelled" in cli("explain", data, "model", "out.csv").out
        assert [row["true_label"] for row in read_csv("out.csv")] == LABELS
    cli("explain", "a.csv", "model", "out.csv", "--by-sentence")
    first = read_csv("out.csv")[0]
    assert (first["sentence"], list(first)[-2:]) == ("A film", ["probability", "Stars"])


def test_both_sides_and_a_chosen_class(cli, text_model):
    Path("a.txt").write_text(MIXED)
    (plain,) = map(json.loads, cli("explain", "a.txt", text_model, "--format", "jsonl").out.splitlines())
    cli("explain", "a.txt", text_model, "out.jsonl", "--label", "NEG")
    (chosen,) = read_jsonl("out.jsonl")
    assert (plain["label"], texts_of(plain["against"])) == ("pos", ["I found the script dull."])
    assert chosen == plain | {"explained": "neg", "sentences": plain["against"], "against": plain["sentences"]}
    assert "classes: neg, pos" in cli("explain", "a.txt", text_model, "--label", "good", ok=False).err


def test_marked_words_have_their_places_and_exact_scores(cli, text_model):
    Path("a.txt").write_text(MIXED)
    cli("explain", "a.txt", text_model, "out.jsonl", "--words")
    words = read_jsonl("out.jsonl")[0]["words"]
    (expected,) = SVMsle.load(text_model).explain([MIXED])
    assert {"wonderful", "dull"} <= {word["text"] for word in words}
    for word in words:
        index = word.pop("sentence")
        assert expected.texts[index][word["start"] : word["stop"]] == word["text"]
        assert word in [own._asdict() for own in expected.words(index)]
    cli("explain", "a.txt", text_model, "out.csv", "--words")
    (row,) = read_csv("out.csv")
    assert ("wonderful (+" in row["words"], "dull (+" in row["against_words"]) == (True, True)


def test_the_terminal_is_legible_without_colour(cli, text_model):
    Path("a.txt").write_text(MIXED)
    screen = cli("explain", "a.txt", text_model).out
    assert re.match(r"a.txt: pos \(probability .*\n  for pos:\n +0 \+\S+  I found .*wonderful\.?\*", screen)
    assert re.search(r"\n  against, for neg:\n +2 \S+  I found .*dull\.?\*", screen)
    assert "\x1b" not in screen


def test_three_classes(cli):
    cli("train", TEXT / "three_classes.csv", "model")
    assert "100.00%" in cli("explain", TEXT / "three_classes.csv", "model", "out.jsonl").out
    for line in read_jsonl("out.jsonl"):
        reason = {"billing": "invoice", "delivery": "parcel", "login": "password"}[line["label"]]
        assert [reason in text for text in texts_of(line["sentences"])] == [True]
        assert line["probabilities"][line["label"]] == line["probability"] == max(line["probabilities"].values())
        assert (sum(line["probabilities"].values()), "up" in line) == (pytest.approx(1), False)
    cli("explain", TEXT / "three_classes.csv", "model", "out.csv")
    assert all(row[f"probability_{row['label']}"] == row["probability"] for row in read_csv("out.csv"))


def test_ratings_have_sentences_that_pull_up_and_down(cli):
    good, bad = "The food was lovely.", "The room was filthy."
    texts = {1: f"{bad} The bed was awful.", 2: f"{good} {bad}", 3: f"{good} The view was great."}
    rows = [[f"We came on day {day}. {text}", stars] for day in range(12) for stars, text in texts.items()]
    cli("train", write_csv("a.csv", [["text", "label"], *rows]), "model", "--ordinal")
    cli("explain", "a.csv", "model", "out.jsonl")
    low, middle, high = read_jsonl("out.jsonl")[:3]
    assert [line["label"] for line in (low, middle, high)] == [1, 2, 3]
    assert (low["down"], low["up"], high["up"], high["down"]) == (low["sentences"], [], high["sentences"], [])
    assert low["down"]
    assert high["up"]
    cli("explain", "a.csv", "model", "out.parquet")
    first = read_table("out.parquet")[0]
    assert (first["label"], first["down"], first["up"]) == (1, first["sentences"], "")
    assert {"  pulls up:", "  pulls down:"} <= set(cli("explain", "a.csv", "model").out.splitlines())


def test_boilerplate_is_never_the_explanation(cli):
    cli("train", TEXT / "boilerplate.csv", "model")
    cli("explain", TEXT / "boilerplate.csv", "model", "out.jsonl")
    for line in read_jsonl("out.jsonl"):
        assert [text.split()[-1] for text in texts_of(line["sentences"])] in (["filthy."], ["lovely."])


def test_fasttext_lines_and_wrapped_text(cli):
    cli("train", TEXT / "train.csv", "model")
    assert " of 12 labelled" in cli("explain", TEXT / "fasttext.txt", "model", "out.jsonl").out
    cli("explain", TEXT / "wrapped.txt", "model", "out.csv", "--by-sentence")
    assert [row["sentence"] for row in read_csv("out.csv")] == [
        "The kettle came on Monday.",
        "Whatever the advert may claim, it is not good at all, and neither is the lid that goes with it.",
        "The box was brown.",
    ]


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx", "out.parquet"])
def test_tables_keep_the_inputs_columns_after_ours(cli, text_model, output):
    header = ["hotel", "text", "label", "Margin", "input_Margin"]
    cli("explain", write_csv("a.csv", [header, ["Ritz", MIXED, "Neg", "wide", "slim"]]), text_model, output)
    (row,) = read_table(output)
    ours = [*FIRST_COLUMNS, "probability", "against_indexes", "against"]
    assert list(row) == [*ours, "hotel", "text", "input_label", "input_input_Margin", "input_Margin"]
    assert list(row.values())[len(ours) :] == ["Ritz", MIXED, "Neg", "wide", "slim"]
    assert (row["label"], row["true_label"], row["against_indexes"]) == ("pos", "neg", "2")
    assert float(row["margin"]) == pytest.approx(SVMsle.load(text_model).decision_function([MIXED])[0])


def test_one_row_to_a_sentence(cli, text_model):
    write_csv("a.csv", [["text", "hotel"], [f"The farmer arrives. {MIXED}", "Ritz"], ["", "Savoy"]])
    cli("explain", "a.csv", text_model, "out.jsonl")
    cli("explain", "a.csv", text_model, "out.parquet", "--by-sentence")
    line, rows = read_jsonl("out.jsonl")[0], read_table("out.parquet")
    expected = [*((2, index, "Ritz") for index in range(4)), (3, None, "Savoy")]
    assert [(row["id"], row["index"], row["hotel"]) for row in rows] == expected
    for role, key, side in ("for", "sentences", "pos"), ("against", "against", "neg"):
        chosen = [row for row in rows if row["role"] == role]
        assert [{"index": row["index"], "text": row["sentence"], "score": row["score"]} for row in chosen] == line[key]
        assert {row["speaks_for"] for row in chosen} == {side}
    assert "text" not in rows[0]


def test_users_text_stays_text(cli):
    cli("train", TEXT / "escapes.csv", "model")
    os.mkdir("new")
    Path("new/+<u>\x07.txt").write_text(f"{HOSTILE} good")
    for data in TEXT / "escapes.csv", "new":
        shown = [cli("explain", data, "model", "--format", kind) for kind in ("txt", "csv", "jsonl", "html")]
        assert not re.search("[\x00\x1b\x9b\x07\u202e]", "".join(result.out + result.err for result in shown))
        assert not re.search("<img|<script>[ax]|<u>|<b>x", shown[-1].out)
        cli("explain", data, "model", "out.csv")
        assert not [cell for row in read_csv("out.csv") for cell in row.values() if re.match(r"\s*[=@+]", cell)]
        cli("explain", data, "model", "out.xlsx")
        assert "f" not in {cell.data_type for row in openpyxl.load_workbook("out.xlsx").active for cell in row}
    assert json.loads(shown[2].out)["label"] == "=1+1<b>x</b>\x1b[31m"
    assert "[bold]" in shown[0].out.replace("*", "")


@pytest.mark.parametrize("kind", ["jsonl", "csv", "xlsx", "parquet", "txt", "html"])
def test_lone_surrogates(cli, text_model, kind):
    record = {
        "id": "a\ud83d",
        "text": "I found the acting \ud83d wonderful \udc00.",
        "label": "\ud83d",
        "\ud83d": "\ud83d",
    }
    Path("a.jsonl").write_text(json.dumps(record))
    cli("explain", "a.jsonl", text_model, f"out.{kind}", "--words")
    written = str(read_table(f"out.{kind}")) if kind in ("xlsx", "parquet") else Path(f"out.{kind}").read_text()
    assert "wonderful" in written


def test_a_feature_model_explains_by_number(cli):
    command = "explain", REFERENCE / "test.txt", REFERENCE / "smoothed.model"
    assert "65.00%" in cli(*command, "out.jsonl").out
    third = read_jsonl("out.jsonl")[2]
    found = [(sentence["index"], sentence["text"]) for sentence in third["sentences"]]
    assert (third["id"], found) == (3, [(0, None), (2, None), (6, None)])
    cli(*command, "out.html")
    assert "sentence 6" in Path("out.html").read_text()
    assert re.search(r"(?m)^ +6 [-+]\d\.\d\d$", cli(*command).out)
    cli(*command, "out.csv", "--by-sentence")
    assert Counter(row["id"] for row in read_csv("out.csv") if row["role"] == "for")["3"] == 3


def test_mistaken_requests_are_errors(cli, text_model):
    features, feature_model = REFERENCE / "test.txt", REFERENCE / "flat.model"
    for arguments, message in [
        ((NEW, feature_model), "trained on features"),
        ((features, text_model), "is a feature file"),
        ((features, feature_model, "--text-column", "a"), "--text-column is for text"),
        ((features, feature_model, "--words"), "--words needs a model of text"),
        ((NEW, text_model, "out.docx"), "does not end in"),
        ((NEW, text_model, "out.jsonl", "--by-sentence"), "is for tables"),
        ((NEW, text_model, "--ray", "out.csv"), "the files come first"),
        ((NEW, text_model, "out.csv", "--id-column", "key"), "has no column 'key'"),
        (("absent.csv", text_model, "out.csv"), "absent.csv: No such file"),
    ]:
        assert message in cli("explain", *arguments, ok=False).err
    assert os.listdir() == []


def test_explain_will_not_overwrite_its_input(cli, text_model):
    Path("a.csv").write_bytes(NEW.read_bytes())
    assert "also an input" in cli("explain", "a.csv", text_model, "./a.csv", ok=False).err
    assert Path("a.csv").read_bytes() == NEW.read_bytes()


def test_a_closed_pipe_is_quiet(text_model):
    result = process("sh", "-c", '"$@" | head -1', "sh", *EXPLAIN, SAMPLE / "reviews.csv", text_model)
    assert (result.out[:3], result.err) == ("2: ", "")


def test_explain_imports_no_library_that_it_does_not_use(text_model, tmp_path):
    """Numba itself imports `scipy.linalg`."""
    result = process(sys.executable, "-X", "importtime", *EXPLAIN[1:], NEW, text_model, tmp_path / "out.jsonl")
    assert "| orjson" in re.sub(r"\| +", "| ", result.err)
    unused = r"\| +((?:sklearn|scipy\.(?:sparse|special|optimize)|ray|hydra|torch|pyarrow|openpyxl)\b.*)"
    assert re.findall(unused, result.err) == []


def on_a_terminal(*arguments, stream):
    """What `explain` shows if one of its streams is a terminal, and its bar waits for nothing."""
    script = "import svmsle.reports.progress as bar, svmsle.cli.main as cli; bar.PATIENCE_SECONDS = 0; cli.main()"
    reader, writer = pty.openpty()
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, stream: writer}
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"}
    shown = b""
    with subprocess.Popen([sys.executable, "-c", script, "explain", *arguments], env=environment, **streams):
        os.close(writer)
        with suppress(OSError), open(reader, "rb", buffering=0) as screen:  # Linux ends a terminal with an error.
            while chunk := screen.read(1 << 16):
                shown += chunk
    return shown


@pytest.mark.slow
def test_a_terminal_gets_colour_and_a_progress_bar(text_model, tmp_path):
    assert re.search(rb"\x1b\[1;4;34m[^\x1b]*wonderful", on_a_terminal(NEW, text_model, stream="stdout"))
    assert b"reading documents" in on_a_terminal(NEW, text_model, tmp_path / "out.csv", stream="stderr")


PEAK = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) // 10**6)
sys.exit(status != 0)
"""


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "output"), [(300_000, "out.jsonl"), (100_000, "out.csv")])
@pytest.mark.parametrize("texts", [TEXTS, ["dull"]], ids=["reviews", "words"])
def test_memory_is_bounded(text_model, tmp_path, texts, rows, output):
    cells = ([f"{texts[row % len(texts)]} w{row}"] for row in range(rows))
    data = write_csv(tmp_path / "a.csv", [["text"], *cells])
    assert int(process(sys.executable, "-c", PEAK, *EXPLAIN, data, text_model, tmp_path / output).out) < 600


def test_a_flat_model_has_the_whole_text_in_its_one_row_of_sentences(cli):
    cli("train", SAMPLE / "reviews.csv", "flat.npz", "--mode", 0)
    data = write_csv(
        "a.csv", [("id", "text", "shop"), (1, "A fine film. See it.", "a"), (2, "", "b"), (3, "Dull.", "c")]
    )
    cli("explain", data, "flat.npz", "out.csv", "--by-sentence")
    rows = read_csv("out.csv")
    found = [(row["index"], row["sentence"], row["shop"]) for row in rows]
    assert found == [("", "A fine film. See it.", "a"), ("", "", "b"), ("", "Dull.", "c")]
    assert "text" not in rows[0]
