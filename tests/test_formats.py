import gzip
import io
import resource
import zipfile
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from helpers import DATA, INPUTS, REFERENCE, SCRIPTS, process, random_corpus
from hypothesis import example, given
from hypothesis import strategies as st
from strategies import free_guess, model_settings, mutated, seeds

from svmsle import Corpus, InputError, read_corpus
from svmsle.engine.blocks import Block, Sparse
from svmsle.engine.corpus import LARGEST_ID
from svmsle.engine.model import Model
from svmsle.engine.settings import Settings
from svmsle.engine.space import Weights
from svmsle.engine.training.loop import rounds
from svmsle.formats import files
from svmsle.formats.original.data_writer import write_corpus
from svmsle.formats.original.latent import guess_lines, read_latent
from svmsle.formats.original.model_file import as_the_original_scores, model_bytes, read_model
from svmsle.model import storage

CLEAN = (INPUTS / "clean.dat").read_bytes()
FRAGMENTS = [
    *(b"\n", b"\r", b" ", b"#", b":", b"S", b"-", b".", b"e", b"0", b"-1", b"\n1 0\n", b"nan", b"\x1f\x8b"),
    *(b"9" * 30, b"1e999", b"1e-999", b"3e38", b"4294967295", b"9999999", b"1:3e38 1:3e38 "),
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("formats") / "file"


def entries(corpus):
    def listed(block):
        matrix = block.to_matrix()
        return matrix.indptr.tolist(), block.ids[matrix.indices].tolist(), matrix.data.tolist()

    blocks = corpus.polarity, corpus.subjectivity, corpus.document
    return corpus.labels.tolist(), corpus.offsets.tolist(), *map(listed, blocks)


def answer(read, path):
    """What was read, or the one-line error. Any other exception fails the test."""
    try:
        return read(path)
    except InputError as error:
        assert str(error).startswith(str(path))
        return str(error)


@given(seeds, st.sampled_from([7, 50, 1 << 20]), st.sampled_from([b"\n", b"\r\n", b"\r"]))
def test_a_corpus_survives_writing_and_reading_in_chunks(path, seed, chunk, line_end):
    corpus, random = random_corpus(seed, documents=12), np.random.default_rng(seed)
    if seed % 2:  # Values of any size, and ids up to the largest.
        matrix = corpus.polarity.to_matrix().copy()
        matrix.data *= np.float32(10) ** random.integers(-35, 35, matrix.nnz)
        ids = np.sort(random.choice(LARGEST_ID + 1, matrix.shape[1], False))
        corpus = replace(corpus, subjectivity=Block(Sparse.of(matrix, ids)))
    write_corpus(path, corpus)
    path.write_bytes(path.read_bytes().replace(b"\n", line_end))
    with patch.object(files, "CHUNK", chunk):
        assert entries(read_corpus(path)) == entries(corpus)


@given(st.floats(-1e38, 1e38), st.sampled_from(["{!r}", "{:.30f}", "{:+.8E}", "{:g}", "{:.0f}."]))
def test_values_are_read_as_python_reads_them(path, value, form):
    path.write_text(f"1 0\n0 1:{form.format(value)}")
    assert read_corpus(path).document.to_matrix().sum() == np.float32(float(form.format(value)))


@given(mutated(CLEAN, FRAGMENTS))
@example(b"1 1\n0 1:3e38 1:3e38\n1\n")
def test_mutated_data_gives_a_sound_corpus_or_an_error(path, content):
    path.write_bytes(content)
    corpus = answer(read_corpus, path)
    if not isinstance(corpus, str):
        for block in corpus.polarity, corpus.subjectivity, corpus.document:
            block.to_matrix().check_format()
            assert block.to_matrix().has_canonical_format
            assert np.isfinite(block.to_matrix().data).all()


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_an_error_deep_in_a_file_has_the_right_line(path, line_end):
    path.write_bytes(((CLEAN + b"\n") * 40 + b"1 1\n0 3:x\n1\n").replace(b"\n", line_end))
    with patch.object(files, "CHUNK", 100), pytest.raises(InputError, match=f"line {24 * 40 + 2}: the value"):
        read_corpus(path)


@given(seeds)
def test_extractions_survive_writing_and_reading(path, seed):
    corpus = random_corpus(seed)
    guess = free_guess(seed, corpus, Settings())
    path.write_bytes(guess_lines(guess, corpus.offsets))
    assert [part.tolist() for part in read_latent(path, corpus.offsets)] == [part.tolist() for part in guess]


@given(mutated(b"2 0 1\n1 -1\n0\n3 4 2 0\n", FRAGMENTS))
def test_a_mutated_latent_file_gives_extractions_or_an_error(path, content):
    path.write_bytes(content)
    guess = answer(lambda path: read_latent(path, np.array([0, 3, 5, 5, 10])), path)
    assert isinstance(guess, str) or (guess.chosen.shape, guess.counts.shape) == ((10,), (4,))


blocks = st.dictionaries(st.integers(0, 9) | st.integers(0, LARGEST_ID), st.floats(-1e100, 1e100), max_size=6).map(
    lambda found: Weights(np.array(sorted(found), np.int64), np.array([found[key] for key in sorted(found)], float))
)


@given(model_settings, blocks, blocks, blocks)
def test_a_model_survives_writing_and_reading_exactly(path, settings, polarity, subjectivity, document):
    model = Model(settings, polarity, subjectivity, document)
    path.write_bytes(model_bytes(model))
    again = read_model(path).as_prior()
    assert again.settings == as_the_original_scores(model).settings
    for ours, theirs, used in zip(model.weights, again.weights, settings.mode.blocks, strict=True):
        if used:
            assert theirs.at(ours.ids).tolist() == ours.values.tolist()
            assert np.count_nonzero(theirs.values) == np.count_nonzero(ours.values)


def test_a_model_file_scores_as_in_the_original_and_is_a_prior_as_it_was_written(path):
    one, two = (Weights(np.array([id_]), np.ones(1)) for id_ in (1, 2))
    written = Model(Settings(), polarity=one, document=two)
    path.write_bytes(model_bytes(written))
    corpus = Corpus.from_matrices([[0, 1], [1, 0]], [1, 1]).labelled([1, -1])
    assert read_model(path).predict(corpus).margins.tolist() == [1, 1]
    assert model_bytes(read_model(path)) == path.read_bytes()
    learnt = next(rounds(corpus, Settings(), None, 1e-9, prior=read_model(path))).model
    assert learnt.polarity.values == pytest.approx([1, 0], abs=1e-6)


def test_a_model_cut_anywhere_is_refused(path):
    content = (REFERENCE / "smoothed.model").read_bytes()
    for length in range(len(content)):
        path.write_bytes(content[:length])
        with pytest.raises(InputError):
            read_model(path)


def check_model(path):
    classifier = answer(storage.load, path)
    if not isinstance(classifier, str):
        assert np.isfinite(classifier.scorer.models[0].predict(random_corpus(0)).margins).all()


@given(mutated((REFERENCE / "smoothed.model").read_bytes(), FRAGMENTS))
def test_a_mutated_model_predicts_or_is_an_error(path, content):
    path.write_bytes(content)
    check_model(path)


@given(st.data())
def test_a_mutated_npz_predicts_or_is_an_error(path, data):
    source = DATA / "models" / "text-1.npz"
    if data.draw(st.booleans()):
        path.write_bytes(data.draw(mutated(source.read_bytes(), FRAGMENTS)))
    else:  # Damage inside a member, under a correct checksum.
        with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
            victim = data.draw(st.sampled_from(old.namelist()))
            for name in old.namelist():
                new.writestr(name, data.draw(mutated(old.read(name), FRAGMENTS)) if name == victim else old.read(name))
    check_model(path)


def zipped(name, content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


def claims_a_huge_array():
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    return zipped("header.npy", header.getvalue())


def huge_model():
    return (REFERENCE / "flat.model").read_bytes().replace(b"sizeDocPsi:30", b"sizeDocPsi:%d" % 10**12)


HOSTILE = {
    "sentences": ("data", lambda: b"1 1000000000\n0 1:1\n", "from 0 to 10,000,000"),
    "line": ("data", lambda: b"1 1\n0 " + b"1:1 " * (20 << 20), "more than 64 MB"),
    "gzip of blank lines": ("data", lambda: gzip.compress(b"\n" * (1 << 24)) * 600, "more than 64 MB"),
    "gzip of documents": ("data", lambda: gzip.compress(b"1 0\n0 1:1 2:1 3:1\n" * (1 << 20)) * 500, "unpacks to more"),
    "gzip of a model": ("model", lambda: gzip.compress(b"#\n" * (1 << 23)) * 600, "unpacks to more"),
    "weights": ("model", huge_model, "claims feature ids outside"),
    "npz": ("model", lambda: zipped("header.npy", bytes(300 << 20)), "unpacks to more"),
    "array": ("model", claims_a_huge_array, "is a damaged"),
}


@pytest.mark.parametrize("name", HOSTILE)
@pytest.mark.slow
def test_a_file_past_a_limit_is_refused_within_2_gb(tmp_path, name):
    role, make, cause = HOSTILE[name]
    (tmp_path / role).write_bytes(make())
    paths = {"data": REFERENCE / "test.txt", "model": REFERENCE / "flat.model", role: tmp_path / role}
    result = process(
        *(SCRIPTS / "svm_sle_classify", *paths.values(), "/dev/null"),
        ok=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30)),
    )
    assert cause in result.err
    assert result.err.count("\n") == 1
