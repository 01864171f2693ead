import json
import os
import pickle
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tiny_encoder
from helpers import process
from tiny_encoder import SENTENCES, HashingEncoder, computed, edit

from svmsle.errors import InputError
from svmsle.features.encoders import encoder as batching
from svmsle.features.encoders import hardware, hub, identity, open_encoder, pretrained, reopen_encoder
from svmsle.features.encoders.networks.windows import Window, cut_into_windows, pool_windows
from svmsle.features.encoders.prefixes import prefix_for

pytestmark = pytest.mark.usefixtures("vector_cache")

COMMIT = "a" * 40


@pytest.fixture
def offline_hub(tmp_path, monkeypatch):
    """An empty hub cache, and a hub that cannot be reached. `requests` lists the attempts."""
    state = SimpleNamespace(folder=tmp_path / "hub", requests=[])

    def unreachable(name, revision, timeout):
        state.requests.append((name, timeout))
        raise ConnectionError("no route")

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(state.folder))
    monkeypatch.setattr("huggingface_hub.model_info", unreachable)
    return state


def publish(model, hub_cache, commit):
    repository = hub_cache / "models--lab--tiny"
    (repository / "refs").mkdir(parents=True, exist_ok=True)
    (repository / "refs" / "main").write_text(commit)
    return shutil.copytree(model, repository / "snapshots" / commit)


def test_an_object_encodes_each_distinct_sentence_once():
    model, progress = HashingEncoder(), []
    encoder = open_encoder(model, "en")
    vectors = encoder.encode(SENTENCES * 2, lambda *counts: progress.append(counts))
    encoder.encode([SENTENCES[0], "new"])
    assert sorted(model.seen) == sorted([*SENTENCES, "new"])
    assert progress == [(0, 4), (4, 4)]
    np.testing.assert_array_equal(vectors, HashingEncoder().encode(SENTENCES * 2), strict=True)


def test_memory_between_calls_is_bounded(monkeypatch):
    monkeypatch.setattr(batching, "REMEMBERED_BYTES", 200)
    encoder = open_encoder(HashingEncoder(), "en")
    assert [computed(encoder, SENTENCES), computed(encoder, SENTENCES)] == [4, 4]


def test_an_object_is_pickled_but_neither_described_nor_cached(vector_cache):
    encoder = open_encoder(HashingEncoder(), "en")
    np.testing.assert_array_equal(encoder.encode(SENTENCES), pickle.loads(pickle.dumps(encoder)).encode(SENTENCES))
    assert not vector_cache.exists()
    with pytest.raises(InputError, match=r"pickle the model.*folder"):
        encoder.describe()


@pytest.mark.parametrize(
    "output",
    [None, [1, 2], [[1]], [[1], [1, 2]], [[], []], [["1"], ["2"]], [[1], [np.nan]], [[1], [1e300]], [[1j]] * 2],
)
def test_an_objects_output_is_checked(output):
    with pytest.raises(InputError, match="a row of finite numbers for each sentence"):
        open_encoder(SimpleNamespace(encode=lambda sentences: output), "en").encode(["a", "b"])


def test_an_object_keeps_to_one_width():
    encoder = open_encoder(SimpleNamespace(encode=lambda sentences: [[1] * len(sentences[0])]), "en")
    encoder.encode(["a"])
    with pytest.raises(InputError, match="1 and then 2"):
        encoder.encode(["ab"])


@pytest.mark.parametrize("choice", [None, False, 3, "", b"name", HashingEncoder])
def test_a_choice_that_is_no_encoder(choice):
    with pytest.raises(InputError, match="encoder must be True"):
        open_encoder(choice, "en")


def test_odd_sentences_work_in_silence(copy, capfd):
    encoder = open_encoder(copy, "en")
    capfd.readouterr()
    vectors = encoder.encode(["", " ", "cut \ud83d", "\0", "好" * 500, "good " * 500])
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=0.002)
    assert encoder.encode([]).shape == (0, tiny_encoder.WIDTH)
    assert capfd.readouterr() == ("", "")


def test_the_end_of_a_long_sentence_counts(tiny):
    start = "good " * tiny_encoder.LONGEST
    first, second = open_encoder(tiny, "en").encode([start + "good " * 60, start + "awful " * 60])
    assert np.linalg.norm(first - second) > 0.1


@pytest.mark.parametrize("text", ["one two three four five six seven " * 9, "好坏" * 99, "a" + " " * 99])
def test_windows_fit_and_lose_nothing(text):
    windows = cut_into_windows(["short", text], lambda texts: [list(map(ord, text)) for text in texts], 20)
    assert windows[0] == Window(0, "short", list(b"short"))
    assert max(len(window.ids) for window in windows) <= 20
    assert sorted("".join(window.text for window in windows[1:]).replace(" ", "")) == sorted(text.replace(" ", ""))


def test_windows_are_weighed_by_tokens_and_keep_their_length():
    windows = [Window(1, "", [0] * 9), Window(0, "", [0] * 3), Window(0, "", [0] * 4)]
    pooled = pool_windows(windows, np.array([[7, 7], [1, 0], [0, 1]], np.float32))
    np.testing.assert_allclose(pooled, [[0.6, 0.8], [7, 7]], rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "prefix"),
    [
        ("intfloat/e5-small-v2", "query "),
        ("intfloat/e5-base-v2", "query: "),
        ("/models/Multilingual_E5_base", "query: "),
        (f"/hub/models--intfloat--e5-base/snapshots/{COMMIT}", "query: "),
        ("intfloat/multilingual-e5-large-instruct", "Instruct: Classify the given text\nQuery: "),
        ("nomic-ai/modernbert-embed-base", "classification: "),
        ("sentence-transformers/all-MiniLM-L6-v2", ""),
        ("/e5/phase5", ""),
    ],
)
def test_a_family_has_its_prefix(name, prefix, tmp_path):
    assert prefix_for(name, tmp_path) == prefix


def test_the_prefix_reaches_the_model_and_the_cache(tiny, tmp_path):
    open_encoder(tiny, "en").encode(SENTENCES)
    vectors = open_encoder(shutil.copytree(tiny, tmp_path / "e5-tiny"), "en").encode(SENTENCES)
    np.testing.assert_array_equal(vectors, open_encoder(tiny, "en").encode([f"query: {text}" for text in SENTENCES]))


def test_a_models_default_prompt_is_given_once(tiny, copy):
    edit(copy / "config_sentence_transformers.json", prompts={"film": "plot: "}, default_prompt_name="film")
    encoder = open_encoder(copy, "en")
    assert encoder.describe()["prefix"] == "plot: "
    expected = open_encoder(tiny, "en").encode([f"plot: {text}" for text in SENTENCES])
    np.testing.assert_array_equal(encoder.encode(SENTENCES), expected)


def test_spread_gets_a_small_function_that_loads_once_and_keeps_no_vectors(copy, vector_cache, monkeypatch):
    monkeypatch.setattr(batching, "BATCH_SENTENCES", 1)
    loads = pretrained.loaded_network.cache_info().misses
    sent = []

    def spread(function, batches):
        sent.append(pickle.dumps(function))
        results = [pickle.loads(sent[0])(batch) for batch in batches]
        assert not list(vector_cache.glob("*.rows"))
        return results

    encoder = open_encoder(copy, "en")
    vectors = encoder.encode(SENTENCES, spread=spread)
    assert max(len(sent[0]), len(pickle.dumps(encoder))) < 1000
    assert pretrained.loaded_network.cache_info().misses == loads + 1
    monkeypatch.setenv("SVMSLE_CACHE_MB", "0")
    np.testing.assert_array_equal(vectors, open_encoder(copy, "en").encode(SENTENCES))


@pytest.mark.parametrize(
    ("cached", "unused"), [(SENTENCES, "ctranslate2"), (["another"], "safetensors"), ([], "sentence_transformers")]
)
def test_another_process_has_the_same_bits_and_imports_only_what_it_needs(copy, tmp_path, monkeypatch, cached, unused):
    if cached:
        open_encoder(copy, "en").encode(cached)
    program = (
        "import sys; from svmsle.features.encoders import open_encoder\n"
        "open_encoder(sys.argv[1], 'en').encode(sys.argv[3:]).tofile(sys.argv[2])\n"
        f"assert not {{'torch', 'transformers', {unused!r}}} & set(sys.modules)"
    )
    process(sys.executable, "-c", program, copy, tmp_path / "second", *SENTENCES)
    monkeypatch.setenv("SVMSLE_CACHE_MB", "0")
    assert (tmp_path / "second").read_bytes() == open_encoder(copy, "en").encode(SENTENCES).tobytes()


def test_an_interrupted_run_resumes(tiny, monkeypatch):
    def interrupt(done, total):
        if done == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(batching, "BATCH_SENTENCES", 1)
    monkeypatch.setenv("SVMSLE_THREADS", "1")
    with pytest.raises(KeyboardInterrupt):
        open_encoder(tiny, "en").encode(SENTENCES, interrupt)
    assert computed(open_encoder(tiny, "en"), SENTENCES) == 1


def test_a_description_reopens_lazily(copy, monkeypatch):
    monkeypatch.chdir(copy.parent)
    encoder = open_encoder(copy.name, "en")
    description = json.loads(json.dumps(encoder.describe()))
    monkeypatch.chdir(copy)
    np.testing.assert_array_equal(reopen_encoder(description).encode(SENTENCES), encoder.encode(SENTENCES))
    monkeypatch.chdir(copy.parent)
    shutil.rmtree(copy)
    reopened = reopen_encoder(description)
    assert reopened.describe() == description
    with pytest.raises(InputError, match="which is missing"):
        reopened.encode(SENTENCES)


@pytest.mark.parametrize(
    "change",
    [{"name": 3}, {"revision": "../other"}, {"prefix": None}, {"precision": "int4"}, {"depth": 0}, {"depth": "2"}],
)
def test_a_damaged_description(change):
    with pytest.raises(InputError, match="damaged"):
        reopen_encoder({"name": "lab/tiny", "revision": COMMIT, "fingerprint": "0", "prefix": ""} | change)


def test_precision_and_depth_are_recorded_and_have_their_own_vectors(tiny):
    description = open_encoder(tiny, "en").describe()
    assert (description["precision"], description["depth"]) == ("int8", tiny_encoder.LAYERS)
    variants = [reopen_encoder(description | change) for change in ({}, {"precision": "float32"}, {"depth": 1})]
    assert [computed(encoder, SENTENCES) for encoder in variants] == [4, 4, 4]
    assert len({encoder.encode(SENTENCES).tobytes() for encoder in variants}) == 3


@pytest.mark.parametrize(("has_bfloat16", "precision"), [(True, "bfloat16"), (False, "float32")])
def test_a_description_without_precision_or_depth_gets_floats_and_every_layer(
    tiny, monkeypatch, has_bfloat16, precision
):
    monkeypatch.setattr(hardware, "has_bfloat16", lambda: has_bfloat16)
    monkeypatch.setattr(hardware, "has_cuda", lambda: False)
    description = open_encoder(tiny, "en").describe()
    earlier = reopen_encoder({key: description[key] for key in ("name", "revision", "fingerprint", "prefix")})
    stated = reopen_encoder(description | {"precision": precision})
    np.testing.assert_array_equal(earlier.encode(SENTENCES), stated.encode(SENTENCES))


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "1_Pooling/config.json"])
def test_a_changed_model_is_noticed_even_when_its_vectors_are_cached(copy, name, monkeypatch):
    monkeypatch.setattr(identity, "LARGE_FILE_BYTES", 0)
    encoder = open_encoder(copy, "en")
    encoder.encode(SENTENCES)
    before, content = (copy / name).stat(), (copy / name).read_bytes()
    (copy / name).write_bytes(content.replace(b" ", b"\t", 1))
    os.utime(copy / name, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(InputError, match="other weights or settings"):
        reopen_encoder(encoder.describe()).encode(SENTENCES)


def test_other_weights_have_their_own_vectors(tiny, tmp_path):
    open_encoder(tiny, "en").encode(SENTENCES)
    assert computed(open_encoder(tiny_encoder.build(tmp_path / "other", seed=1), "en"), SENTENCES) == 4


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("config.json", {"attn_implementation": "lab/kernel"}),
        ("config.json", {"text_config": {"quantization_config": {"quant_method": "fp8"}}}),
        ("adapter_config.json", {"base_model_name_or_path": "lab/other"}),
        ("sentence_bert_config.json", {"model_args": {"weights_only": False}}),
        ("sentence_bert_config.json", {"tokenizer_name_or_path": "lab/other"}),
        ("sentence_bert_config.json", {"modality_config": {"text": {"method": "save_pretrained"}}}),
        ("sentence_bert_config.json", {"modality_config": {"message": {"method": "save_pretrained"}}}),
    ],
)
def test_settings_that_choose_code_are_refused(copy, name, settings):
    edit(copy / name, **settings)
    with pytest.raises(InputError, match="could load other code"):
        open_encoder(copy, "en")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("modules.json", '[{"type": "lab.Module", "path": ""}]', "needs the class lab.Module"),
        ("modules.json", '[{"type": "sentence_transformers.models.Transformer", "path": "../x"}]', "path inside"),
        ("modules.json", '[{"type": "sentence_transformers.models.Transformer", "path": ""}]', "pooling"),
        ("modules.json", "{}", "should be a list"),
        ("config.json", "{", "cannot be read"),
        ("config.json", None, "no config.json"),
        ("1_Pooling/config.json", None, "pooling has no config.json"),
        ("tokenizer.json", "{", "cannot be loaded"),
        ("tokenizer.json", None, "no tokenizer.json"),
        ("model.safetensors", None, "pickled weights are not loaded"),
        ("model.safetensors", "cut short", "cannot be loaded"),
    ],
)
def test_a_bad_folder_is_named_in_one_line(copy, name, content, message):
    (copy / name).unlink()
    if content is not None:
        (copy / name).write_text(content)
    with pytest.raises(InputError, match=message) as caught:
        open_encoder(copy, "en").encode(SENTENCES)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"num_hidden_layers": 3}, r"lacks weights.*layer\.2"),
        ({"intermediate_size": 7}, r"has the shape \(64, 32\)"),
        ({"num_attention_heads": 5}, "among 5 heads"),
        ({"hidden_size": None}, "a count for hidden_size"),
    ],
)
def test_weights_that_do_not_fit_the_config_are_refused(copy, settings, message):
    edit(copy / "config.json", **settings)
    with pytest.raises(InputError, match=message):
        open_encoder(copy, "en").encode(SENTENCES)


def test_a_token_beyond_the_weights_is_refused(copy):
    model = json.loads((copy / "tokenizer.json").read_text())["model"]
    model["vocab"]["zanzibar"] = len(model["vocab"])
    edit(copy / "tokenizer.json", model=model)
    with pytest.raises(InputError, match="more tokens than its weights"):
        open_encoder(copy, "en").encode(SENTENCES)


@pytest.mark.parametrize("choice", ["./absent", "/no/such/folder", Path("absent")])
def test_a_missing_folder_is_not_sought_on_the_hub(choice, offline_hub):
    with pytest.raises(InputError, match="neither a folder nor"):
        open_encoder(choice, "en")
    assert offline_hub.requests == []


@pytest.mark.parametrize(
    ("language", "name"),
    [("en", "intfloat/e5-small-v2"), ("de", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")],
)
def test_without_a_network_one_short_request_is_made(language, name, offline_hub):
    with pytest.raises(InputError, match=r"not on this machine.*run once with a network"):
        open_encoder(True, language)
    assert offline_hub.requests == [(name, hub.PATIENCE_SECONDS)]


def test_a_downloaded_model_works_offline_at_its_recorded_revision(tiny, offline_hub):
    publish(tiny, offline_hub.folder, COMMIT)
    description = open_encoder("lab/tiny", "en").describe()
    assert (description["name"], description["revision"]) == ("lab/tiny", COMMIT)
    edit(publish(tiny, offline_hub.folder, "b" * 40) / "1_Pooling" / "config.json", pooling_mode="cls")
    vectors = reopen_encoder(description).encode(SENTENCES)
    np.testing.assert_array_equal(vectors, open_encoder(tiny, "en").encode(SENTENCES))
    assert offline_hub.requests == []


def test_a_revision_that_is_gone_gives_way_to_the_same_weights_only(tiny, offline_hub, monkeypatch):
    from huggingface_hub.errors import RevisionNotFoundError

    def gone(name, revision, timeout):
        raise RevisionNotFoundError("gone", response=SimpleNamespace(headers={}, request=None))

    monkeypatch.setattr("huggingface_hub.model_info", gone)
    latest = publish(tiny, offline_hub.folder, COMMIT)
    description = open_encoder("lab/tiny", "en").describe() | {"revision": "c" * 40}
    assert computed(reopen_encoder(description), SENTENCES) == 4
    edit(latest / "1_Pooling" / "config.json", pooling_mode="cls")
    with pytest.raises(InputError, match="'lab/tiny' has other weights"):
        reopen_encoder(description).encode(SENTENCES)


def test_a_partial_download_is_not_taken_for_the_model(tiny, offline_hub):
    (publish(tiny, offline_hub.folder, COMMIT) / "modules.json").unlink()
    with pytest.raises(InputError, match="could not be downloaded"):
        open_encoder("lab/tiny", "en")


def test_only_the_needed_files_are_downloaded():
    from huggingface_hub.utils import filter_repo_objects

    needed = [
        "config.json",
        "model.safetensors",
        "tokenizer.json",
        "1_Pooling/config.json",
        "2_Dense/model.safetensors",
    ]
    others = ["pytorch_model.bin", "own.py", "onnx/config.json", "onnx/sentencepiece.bpe.model", "openvino/model.bin"]
    assert list(filter_repo_objects(needed + others, allow_patterns=hub.WANTED, ignore_patterns=hub.UNWANTED)) == needed
