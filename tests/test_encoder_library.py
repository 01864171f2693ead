"""The runtimes against sentence-transformers, and the one that runs on it. These need the `encoder` extra."""

import os
import sys
import warnings
from importlib.util import find_spec

import numpy as np
import pytest
import tiny_encoder
from helpers import process
from tiny_encoder import LONGEST, VOCABULARY, WIDTH, edit

from svmsle.errors import InputError
from svmsle.features.encoders import hub, open_encoder, pretrained, reopen_encoder
from svmsle.features.encoders.networks import choosing

pytestmark = [
    pytest.mark.skipif(not find_spec("sentence_transformers"), reason="the encoder extra is not installed"),
    pytest.mark.usefixtures("vector_cache"),
]

SENTENCES = [*tiny_encoder.SENTENCES, " The Café was  GOOD ", "好 [MASK] <mask>"]
# The cache rounds to float16.
STORED = {"rtol": 0.001, "atol": 0.0001}


def library_vectors(folder, sentences=SENTENCES, **options):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(folder), device="cpu").encode(sentences, **options)


def assert_built_in_is_the_library(folder):
    description = open_encoder(folder, "en").describe()
    assert description["precision"] == "int8"
    vectors = reopen_encoder(description | {"precision": "float32"}).encode(SENTENCES)
    np.testing.assert_allclose(vectors, library_vectors(folder), **STORED)


def tokeniser_for(model_type):
    import transformers
    from tokenizers.pre_tokenizers import ByteLevel

    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    if model_type == "roberta":
        tokens = [*specials, *sorted(ByteLevel.alphabet()), "th"]
        return transformers.RobertaTokenizer({token: index for index, token in enumerate(tokens)}, [("t", "h")])
    if model_type == "xlm-roberta":
        pieces = [*specials, *"▁abcdefghijklmnopqrstuvwxyz", *(f"▁{word}" for word in tiny_encoder.WORDS)]
        return transformers.XLMRobertaTokenizer([(piece, -1.0) for piece in pieces])
    return transformers.BertTokenizer(VOCABULARY)


def save_transformer(folder, model_type, dtype="float32", **options):
    """A random model that the transformers library made and saved."""
    import torch
    from transformers import AutoConfig, AutoModel

    tokeniser = tokeniser_for(model_type)
    tokeniser.model_max_length = LONGEST - 2
    tokeniser.save_pretrained(folder)
    sizes = {key: value for key, value in tiny_encoder.CONFIG.items() if key != "model_type"}
    if model_type == "distilbert":
        sizes["hidden_dim"] = sizes.pop("intermediate_size")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = AutoModel.from_config(AutoConfig.for_model(model_type, **sizes | {"vocab_size": len(tokeniser)}))
        for parameter in model.parameters():
            parameter.data += 0.15 * torch.randn_like(parameter)
    model.to(getattr(torch, dtype)).save_pretrained(folder, **options)
    edit(folder / "config.json", dtype="float32")
    return folder


@pytest.fixture
def without_bfloat16(monkeypatch):
    monkeypatch.setattr("svmsle.features.encoders.hardware.has_bfloat16", lambda: False)


@pytest.mark.parametrize("model_type", ["bert", "distilbert", "roberta", "xlm-roberta"])
def test_each_built_in_architecture(tmp_path, model_type):
    assert_built_in_is_the_library(save_transformer(tmp_path / "model", model_type))


@pytest.mark.parametrize("options", [{"dtype": "bfloat16"}, {"dtype": "float16"}, {"max_shard_size": "20KB"}])
def test_weights_in_half_precision_or_in_shards(tmp_path, options):
    assert_built_in_is_the_library(save_transformer(tmp_path / "model", "bert", **options))


def test_bfloat16_rounds_the_weights_as_pytorch_does(tmp_path):
    description = open_encoder(save_transformer(tmp_path / "whole", "bert"), "en").describe()
    vectors = reopen_encoder(description | {"precision": "bfloat16"}).encode(SENTENCES)
    rounded = save_transformer(tmp_path / "rounded", "bert", dtype="bfloat16")
    np.testing.assert_allclose(vectors, library_vectors(rounded), **STORED)


@pytest.mark.parametrize("model_type", ["bert", "roberta"])
def test_a_tokeniser_that_is_only_a_vocabulary(tmp_path, model_type):
    folder = save_transformer(tmp_path / "model", model_type)
    tokeniser_for(model_type).backend_tokenizer.model.save(str(folder))
    (folder / "tokenizer.json").unlink()
    assert_built_in_is_the_library(folder)


@pytest.mark.parametrize(
    ("model_type", "name", "settings"),
    [
        ("bert", "tokenizer_config.json", {"do_lower_case": False}),
        ("bert", "tokenizer_config.json", {"strip_accents": False}),
        ("roberta", "tokenizer_config.json", {"add_prefix_space": True}),
        ("roberta", "sentence_bert_config.json", {"do_lower_case": True}),
        ("bert", "config.json", {"hidden_act": "gelu_new"}),
        ("bert", "config.json", {"hidden_act": "silu", "layer_norm_eps": 0.1}),
        ("bert", "config_sentence_transformers.json", {"truncate_dim": 7}),
    ],
)
def test_settings_are_followed(copy, model_type, name, settings):
    edit(save_transformer(copy, model_type) / name, **settings)
    assert_built_in_is_the_library(copy)


@pytest.mark.parametrize("include_prompt", [True, False])
def test_every_pooling(copy, include_prompt):
    modes = ["weightedmean", "cls", "max", "mean", "mean_sqrt_len_tokens", "lasttoken"]
    edit(copy / "1_Pooling" / "config.json", pooling_mode=modes, include_prompt=include_prompt)
    edit(copy / "config_sentence_transformers.json", prompts={"film": "the plot: "}, default_prompt_name="film")
    assert_built_in_is_the_library(copy)


@pytest.mark.parametrize("activation", ["Identity", "Tanh", "ReLU", "Sigmoid"])
def test_a_dense_module_is_applied_and_its_activation_checked(tiny, tmp_path, activation):
    import torch
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense

    folder = tmp_path / "dense"
    torch.manual_seed(0)
    dense = Dense(WIDTH, 5, bias=activation != "Identity", activation_function=getattr(torch.nn, activation)())
    SentenceTransformer(str(tiny)).append(dense).save(str(folder), create_model_card=False)
    assert_built_in_is_the_library(folder)
    edit(folder / "3_Dense" / "config.json", activation_function="torch.hub.load")
    with pytest.raises(InputError, match="could load other code"):
        open_encoder(folder, "en")


def test_a_static_model_that_the_library_saved(tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    table = tiny_encoder.weights()["embeddings.word_embeddings.weight"]
    model = SentenceTransformer(modules=[StaticEmbedding(tokeniser_for("bert"), table)], device="cpu")
    model.save(str(tmp_path / "static"), create_model_card=False)
    np.testing.assert_allclose(
        open_encoder(tmp_path / "static", "en").encode(SENTENCES), model.encode(SENTENCES), **STORED
    )


@pytest.mark.parametrize("has_bfloat16", [True, False])
def test_another_architecture_runs_on_pytorch(copy, monkeypatch, has_bfloat16):
    monkeypatch.setattr("svmsle.features.encoders.hardware.has_bfloat16", lambda: has_bfloat16)
    encoder = open_encoder(save_transformer(copy, "mpnet"), "en")
    assert encoder.describe()["precision"] == ("bfloat16" if has_bfloat16 else "float32")
    np.testing.assert_allclose(encoder.encode(SENTENCES), library_vectors(copy), atol=0.02 if has_bfloat16 else 0.0005)


def test_pytorch_does_not_make_up_absent_weights(copy):
    edit(save_transformer(copy, "mpnet") / "config.json", num_hidden_layers=3)
    with pytest.raises(InputError, match=r"lacks weights.*layer\.2"):
        open_encoder(copy, "en").encode(SENTENCES)


@pytest.mark.usefixtures("without_bfloat16")
def test_an_auto_map_is_passed_over_if_transformers_has_the_architecture(copy):
    expected = library_vectors(save_transformer(copy, "nomic_bert"))
    edit(copy / "config.json", auto_map={"AutoConfig": "modelling.Config", "AutoModel": "modelling.Model"})
    (copy / "modelling.py").write_text("raise SystemExit")
    np.testing.assert_allclose(open_encoder(copy, "en").encode(SENTENCES), expected, **STORED)
    edit(copy / "config.json", model_type="unheard_of")
    with pytest.raises(InputError, match="only in its own code, which is not run"):
        open_encoder(copy, "en").encode(SENTENCES)


@pytest.mark.usefixtures("without_bfloat16")
def test_a_model_saved_with_a_chat_template(tmp_path):
    from sentence_transformers import SentenceTransformer

    plain = save_transformer(tmp_path / "plain", "bert")
    (plain / "chat_template.jinja").write_text("the film is {{ messages[-1]['content'] }} and not a plot")
    SentenceTransformer(str(plain)).save(str(tmp_path / "chat"), create_model_card=False)
    assert '"message"' in (tmp_path / "chat" / "sentence_bert_config.json").read_text()
    encoder = open_encoder(tmp_path / "chat", "en")
    np.testing.assert_allclose(encoder.encode(SENTENCES), library_vectors(tmp_path / "chat"), **STORED)
    # It fits the model only without the template.
    first, second = encoder.encode(["good " * (LONGEST - 5) + ending for ending in ("good", "awful")])
    assert not np.array_equal(first, second)


@pytest.mark.usefixtures("without_bfloat16")
def test_pytorch_stands_in_where_there_is_no_ctranslate2(copy, monkeypatch):
    monkeypatch.setenv("SVMSLE_CACHE_MB", "0")
    shallow = open_encoder(copy, "en").describe() | {"precision": "float32", "depth": 1}
    expected = reopen_encoder(shallow).encode(SENTENCES)
    monkeypatch.setattr(choosing, "_has_ctranslate2", lambda: False)
    pretrained.loaded_network.cache_clear()
    np.testing.assert_allclose(open_encoder(copy, "en").encode(SENTENCES), library_vectors(copy), **STORED)
    np.testing.assert_allclose(reopen_encoder(shallow).encode(SENTENCES), expected, **STORED)


@pytest.fixture
def devices(monkeypatch):
    """PyTorch's view of the devices, which is forgotten afterwards."""
    from svmsle.features.encoders.networks import devices

    try_device = devices.try_device
    try_device.cache_clear()
    monkeypatch.delenv("SVMSLE_DEVICE")
    monkeypatch.setattr("svmsle.features.encoders.hardware.has_cuda", lambda: True)
    yield devices
    try_device.cache_clear()


def test_a_gpu_that_cannot_be_driven_gives_way_with_pytorchs_explanation(tiny, devices, monkeypatch):
    import torch

    def first_kernel(*shape, device):
        warnings.warn("sm_61 is not compatible with\nthe current PyTorch installation", stacklevel=1)
        raise RuntimeError("no kernel image is available\nCompile with TORCH_USE_CUDA_DSA")

    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda check_available: torch.device("cuda"))
    monkeypatch.setattr(torch, "ones", first_kernel)
    with pytest.warns(
        UserWarning, match="not cuda .sm_61 is not compatible with the current.*no kernel image"
    ) as caught:
        encoder = open_encoder(tiny, "en")
        encoder.encode(SENTENCES)
    assert (len(caught), encoder.describe()["precision"]) == (1, "int8")


def test_a_named_device_is_checked(copy, devices, monkeypatch):
    monkeypatch.setenv("SVMSLE_DEVICE", "gpu")
    with pytest.raises(InputError, match=r"SVMSLE_DEVICE must be.*'gpu'"):
        open_encoder(copy, "en")
    monkeypatch.setenv("SVMSLE_DEVICE", "cuda:99")
    with pytest.warns(UserWarning, match="the processor encodes, and not cuda:99"):
        vectors = open_encoder(save_transformer(copy, "mpnet"), "en").encode(SENTENCES)
    np.testing.assert_allclose(vectors, library_vectors(copy), atol=0.02)


def test_with_a_gpu_a_model_is_in_floats_and_no_worker_encodes(copy, devices, monkeypatch):
    # To PyTorch this is the processor, and to svmsle another device.
    monkeypatch.setattr(devices, "try_device", lambda named: ("cpu:0", None))
    encoder = open_encoder(copy, "en")
    vectors = encoder.encode(SENTENCES, spread=lambda function, batches: pytest.fail("the work was spread"))
    assert encoder.describe()["precision"] == "float32"
    np.testing.assert_allclose(vectors, library_vectors(copy), **STORED)


@pytest.mark.slow
def test_the_built_in_runtime_leaves_pytorchs_threads_and_the_environment_alone(tiny):
    program = (
        "import os, sys, torch; from svmsle.features.encoders import open_encoder\n"
        "torch.set_num_threads(3); torch.get_num_threads(); open_encoder(sys.argv[1], 'en').encode(['good'])\n"
        "print(torch.get_num_threads(), 'CT2_FORCE_CPU_ISA' in os.environ)"
    )
    variables = {name: value for name, value in os.environ.items() if not name.startswith("CT2")}
    assert process(sys.executable, "-c", program, tiny, env=variables).out == "3 False\n"


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "de"])
def test_the_default_models(language):
    sentences = ["A wonderful film.", "I loved this movie.", "The invoice is due on Monday.", "Schöne  Grüße, 世界 😀"]
    encoder = open_encoder(True, language)
    description = encoder.describe()
    folder = hub.snapshot(description["name"], description["revision"])
    expected = library_vectors(folder, sentences, prompt=description["prefix"])
    errors = np.linalg.norm(encoder.encode(sentences) - expected, axis=1)
    assert errors.max() < 0.2 * np.linalg.norm(expected[0] - expected[2])
    np.testing.assert_allclose(
        reopen_encoder(description | {"precision": "float32"}).encode(sentences), expected, **STORED
    )
