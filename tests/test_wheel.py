import os
import re
import shutil
import sys

import pytest
import tiny_encoder
from helpers import ROOT, SAMPLE, isolated, process


@pytest.mark.slow
def test_a_wheel_works_in_an_empty_environment(tmp_path, vector_cache):
    """Needs a package index. The paths have spaces and accents, and the commands run far from the source."""
    source, environment, work = (tmp_path / name for name in ("source", "un env", "données"))
    shutil.copytree(ROOT, source, symlinks=True, ignore=shutil.ignore_patterns(".*", "*.egg-info", "build", "outputs"))
    process(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
    shutil.rmtree(source)
    process(sys.executable, "-m", "venv", environment)
    process(environment / "bin" / "python", "-m", "pip", "install", "--no-compile", *tmp_path.glob("svmsle-*.whl"))
    shutil.copytree(SAMPLE, work)

    def run(program, *arguments, ok=True):
        variables = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "PYTHON"))}
        return process(*isolated(), environment / "bin" / program, *arguments, ok=ok, cwd=work, env=variables)

    assert "compiling" in run("svm_sle_learn", "-c", 50, "train.txt", "train.init.last25", "le modèle").err
    classified = run("svm_sle_classify", "test.txt", "le modèle")
    assert ("Zero/one-error" in classified.out, classified.err) == (True, "")
    run("svmsle", "train", "reviews.csv", "modèle.npz", "--init", "lexicon")
    assert "Accuracy" in run("svmsle", "explain", "new_reviews.csv", "modèle.npz", "page.html").out
    ratings = ["--text-column", "title", "--text-column", "text", "--label-column", "stars", "--ordinal"]
    assert "kappa" in run("svmsle", "train", "shop_reviews.csv", "shop.npz", *ratings).out
    run("svmsle", "explain", "new_shop_reviews.csv", "shop.npz", "labels.xlsx")
    run("svmsle", "themes", "shop_reviews.csv", "shop.npz", "themes.html", "--by", "product")
    assert "delivery" in (work / "themes.html").read_text()
    run("svmsle", "train", "survey.csv", "codes.npz", "--multi-label")
    run("svmsle", "explain", "survey.csv", "codes.npz", "evidence.html")
    assert "95% interval" in run("svmsle", "count", "survey.csv", "--multi-label", "--by", "wave").out
    run("svmsle", "train", "reviews.csv", "encoded.npz", "--encoder", tiny_encoder.build(tmp_path / "tiny"))
    assert "Accuracy" in run("svmsle", "explain", "new_reviews.csv", "encoded.npz", "encoded.html").out
    listing = "from svmsle.labelling import routes; print(*(routes.files('svmsle.labelling') / 'page').iterdir())"
    assert {"index.html", "label.css", "main.js"} <= set(re.findall(r"page/(\S+)", run("python", "-c", listing).out))
    assert "mode 3" in run("python", "-m", "svmsle.run", "+experiment=sample", "+sweep=c_by_mode").out
