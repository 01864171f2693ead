"""The runtimes on their own: batches, forks, devices, static models and what the plain install lacks."""

import os
import sys

import numpy as np
import pytest
import tiny_encoder
from helpers import process
from safetensors.numpy import save_file
from tiny_encoder import SENTENCES, VOCABULARY, WIDTH, edit, list_modules, varied_sentences

from svmsle.errors import InputError
from svmsle.features.encoders import open_encoder, reopen_encoder
from svmsle.features.encoders.networks import choosing
from svmsle.features.encoders.networks.architectures import layout_of
from svmsle.features.encoders.safety import ALLOWED_SETTINGS

pytestmark = pytest.mark.usefixtures("vector_cache")


@pytest.fixture
def plain_install(monkeypatch):
    monkeypatch.setattr(choosing, "_has_extra", lambda: False)


@pytest.fixture(params=["built in", pytest.param("PyTorch", marks=pytest.mark.slow)])
def on_either_runtime(request, copy, monkeypatch):
    """A model's folder, with no cache for its vectors."""
    monkeypatch.setenv("SVMSLE_CACHE_MB", "0")
    if request.param == "PyTorch":
        pytest.importorskip("sentence_transformers")
        edit(copy / "config.json", hidden_act="mish")
    return copy


def test_a_vector_depends_on_neither_its_batch_nor_the_threads(on_either_runtime, monkeypatch):
    sentences = [*varied_sentences(200), "good bad " * 50]
    monkeypatch.setenv("SVMSLE_THREADS", "3")
    encoder = open_encoder(on_either_runtime, "en")
    together = encoder.encode(sentences)
    monkeypatch.setenv("SVMSLE_THREADS", "1")
    alone = [reopen_encoder(encoder.describe()).encode([sentence])[0] for sentence in sentences[::10]]
    # Floats may differ in the last bit that is stored.
    np.testing.assert_allclose(alone, together[::10], rtol=0 if encoder.describe()["precision"] == "int8" else 2**-10)


FORKING = """
import os, signal, sys
from svmsle.features.encoders import open_encoder
sentences = [f"the film is very good {number} " * 3 for number in range(100)]
expected = open_encoder(sys.argv[1], "en").encode(sentences)
child = os.fork()
signal.alarm(60)
assert abs(open_encoder(sys.argv[1], "en").encode(sentences) - expected).max() < 0.001
if child:
    print("the child gave", os.waitpid(child, 0)[1])
"""


def test_a_forked_child_and_its_parent_go_on_encoding(on_either_runtime):
    result = process(sys.executable, "-c", FORKING, on_either_runtime, env=os.environ | {"SVMSLE_THREADS": "2"})
    assert result.out == "the child gave 0\n"


def test_int8_is_close_to_floats(tiny):
    encoder = open_encoder(tiny, "en")
    exact = reopen_encoder(encoder.describe() | {"precision": "float32"})
    # Without VNNI, sums of products can saturate, so single values may be further off than the whole vector.
    found, expected = (each.encode(SENTENCES).astype(float) for each in (encoder, exact))
    distances = np.linalg.norm(found[:, None] - expected, axis=2)
    assert distances.argmin(axis=1).tolist() == list(range(len(SENTENCES)))
    assert distances.diagonal().max() < 0.25


def test_the_converter_takes_arrays_and_leaves_them_as_they_were():
    import ctranslate2

    from svmsle.features.encoders.networks.conversion import convert

    weights = tiny_encoder.weights()
    files = convert(layout_of(tiny_encoder.CONFIG), weights, "int8")
    output = ctranslate2.Encoder("tiny", files=files).forward_batch([[2, 5, 3]])
    assert output.last_hidden_state.shape == [1, 3, WIDTH]
    np.testing.assert_equal(weights, tiny_encoder.weights())
    weights["encoder.layer.1.output.dense.weight"][0, 0] = np.nan
    with pytest.raises(InputError, match="NaN"):
        convert(layout_of(tiny_encoder.CONFIG), weights, "int8")


def test_weights_under_older_names_are_the_same_model(tiny, copy):
    renamed = {
        "bert." + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): array
        for name, array in tiny_encoder.weights().items()
    }
    save_file(renamed, copy / "model.safetensors")
    np.testing.assert_array_equal(
        open_encoder(copy, "en").encode(SENTENCES), open_encoder(tiny, "en").encode(SENTENCES)
    )


@pytest.mark.usefixtures("plain_install")
def test_code_that_an_auto_map_names_is_not_run(tiny, copy):
    edit(copy / "config.json", auto_map={"AutoModel": "modelling.Model"})
    (copy / "modelling.py").write_text("raise SystemExit")
    np.testing.assert_array_equal(
        open_encoder(copy, "en").encode(SENTENCES), open_encoder(tiny, "en").encode(SENTENCES)
    )


@pytest.mark.usefixtures("plain_install")
@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("config.json", {"model_type": "mpnet"}, "architecture is 'mpnet'"),
        ("config.json", {"position_embedding_type": "alibi"}, "attention"),
        ("config.json", {"hidden_act": "mish"}, "activation"),
        ("tokenizer_config.json", {"tokenizer_class": "BertJapaneseTokenizer"}, "BertJapaneseTokenizer"),
        ("sentence_bert_config.json", {"modality_config": ALLOWED_SETTINGS["modality_config"][-1]}, "chat template"),
        ("2_Normalize/config.json", {"module_input_name": "token_embeddings"}, "Normalize module"),
    ],
)
def test_what_needs_the_extra_says_why(copy, name, settings, cause):
    edit(copy / name, **settings)
    with pytest.raises(InputError, match=rf"needs PyTorch, as .*{cause}.*pip install .*\[encoder\]"):
        open_encoder(copy, "en")


@pytest.mark.usefixtures("plain_install")
def test_a_platform_without_ctranslate2_is_told_so(copy, monkeypatch):
    description = open_encoder(copy, "en").describe()
    monkeypatch.setattr(choosing, "_has_ctranslate2", lambda: False)
    with pytest.raises(InputError, match=r"CTranslate2 is not installed.*\[encoder\]"):
        open_encoder(copy, "en")
    with pytest.raises(InputError, match=r"cannot run in int8 here, as CTranslate2"):
        reopen_encoder(description).encode(SENTENCES)


@pytest.mark.usefixtures("plain_install")
def test_a_named_gpu_without_pytorch_is_a_warning(tiny, monkeypatch):
    monkeypatch.setenv("SVMSLE_DEVICE", "cuda")
    with pytest.warns(UserWarning, match=r"not cuda .*\[encoder\]"):
        encoder = open_encoder(tiny, "en")
    with pytest.warns(UserWarning, match="int8, which is for processors"):
        assert encoder.encode(SENTENCES).shape == (4, WIDTH)


@pytest.mark.usefixtures("plain_install")
@pytest.mark.parametrize("is_listed", [True, False])
def test_a_static_model_gives_the_mean_of_its_rows(tmp_path, is_listed):
    generator = np.random.default_rng(0)
    table = generator.normal(size=(9, 5)).astype(np.float16)
    mapping = generator.integers(9, size=len(VOCABULARY))
    factors = generator.random(len(VOCABULARY))
    save_file({"embeddings": table, "mapping": mapping, "weights": factors}, tmp_path / "model.safetensors")
    tiny_encoder.tokeniser().save(str(tmp_path / "tokenizer.json"))
    edit(tmp_path / "config.json", model_type="model2vec", normalize=True)
    if is_listed:
        list_modules(tmp_path, StaticEmbedding=".", Normalize="1_Normalize")
    ids = [VOCABULARY["good"], VOCABULARY["film"]]
    expected = factors[ids] @ table[mapping[ids]]
    vectors = open_encoder(tmp_path, "en").encode(["Good film", ""])
    np.testing.assert_allclose(vectors, [expected / np.linalg.norm(expected), np.zeros(5)], atol=0.001)
