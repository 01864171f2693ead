"""An output never replaces an input, and never lands among them."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from helpers import SAMPLE, process

from svmsle import InputError
from svmsle.formats.files import check_writable


@pytest.mark.parametrize(
    "command",
    [
        "explain parts model.npz parts/part-0.csv",
        "explain parts model.npz parts/part-1.csv",
        "themes parts model.npz parts/part-0.csv",
        "evaluate parts --predictions parts/part-0.csv",
        "train parts parts/model.npz",
        "train parts new.npz --keep parts/rounds",
        "train reviews.csv parts/model.npz --valid parts",
        "featurize parts parts/features",
    ],
)
def test_no_command_writes_into_a_folder_that_it_reads(cli, text_model, command):
    os.mkdir("parts")
    shutil.copy(text_model, "model.npz")
    for copy in "reviews.csv", "parts/part-0.csv":
        shutil.copy(SAMPLE / "reviews.csv", copy)
    assert "is inside the input parts" in cli(*command.split(), ok=False).err
    assert os.listdir("parts") == ["part-0.csv"]
    assert Path("parts/part-0.csv").read_bytes() == (SAMPLE / "reviews.csv").read_bytes()


def test_a_folder_named_as_a_first_guess_is_no_input(cli):
    os.mkdir("last")
    cli("train", SAMPLE / "reviews.csv", "last/model.npz", "--init", "last")
    assert os.listdir("last") == ["model.npz"]


def test_links_hide_no_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in "texts/pos", "elsewhere", "texts 2":
        os.makedirs(folder)
    for file in "texts/pos/a.txt", "linked.txt", "free.txt":
        Path(file).touch()
    links = {
        "texts/neg": "../elsewhere",
        "texts/pos/b.txt": "../../linked.txt",
        "alias": "texts",
        "shortcut.txt": "texts/pos/a.txt",
    }
    for link, target in links.items():
        os.symlink(target, link)
    for output in "alias/out.csv", "elsewhere/out.csv", "linked.txt", "shortcut.txt", "texts 2/../texts/pos/out.csv":
        with pytest.raises(InputError, match="is inside the input texts"):
            check_writable(output, "texts")
    for output in "texts 2/out.csv", "texts.csv", "texts/../free.txt":
        check_writable(output, "texts")


def test_standard_input_is_an_input_too(tmp_path):
    shutil.copy(SAMPLE / "reviews.csv", path := tmp_path / "a.csv")
    with path.open() as file:
        result = process(sys.executable, "-m", "svmsle", "explain", "-", "model.npz", path, stdin=file, ok=False)
    assert "is also an input" in result.err
