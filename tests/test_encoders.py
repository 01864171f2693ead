import json
import os
import pickle
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tiny_encoder
from tiny_encoder import HashingEncoder

from svmsle.errors import InputError
from svmsle.features.encoders import encoder as batching
from svmsle.features.encoders import hub, identity, open_encoder, pretrained, reopen_encoder
from svmsle.features.encoders.cache import Cache
from svmsle.features.encoders.prefixes import prefix_for
from svmsle.features.encoders.windows import Window, cut_into_windows, pool_windows

needs_extra = pytest.mark.skipif(not find_spec("sentence_transformers"), reason="the encoder extra is not installed")

SENTENCES = ["the film is very good", "awful", "the plot was not bad, and the food was fine", "zanzibar"]
COMMIT = "a" * 40


@pytest.fixture(autouse=True)
def database(tmp_path, monkeypatch):
    monkeypatch.setenv("SVMSLE_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("SVMSLE_CACHE_MB", raising=False)
    return tmp_path / "cache" / "vectors" / "cache.db"


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    pytest.importorskip("sentence_transformers")
    return tiny_encoder.build(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def copy(tiny, tmp_path):
    return shutil.copytree(tiny, tmp_path / "copy")


@pytest.fixture
def offline_hub(tmp_path, monkeypatch):
    """An empty hub cache, and a hub that cannot be reached. `requests` lists the attempts."""
    constants = pytest.importorskip("huggingface_hub.constants")
    state = SimpleNamespace(folder=tmp_path / "hub", requests=[])

    def unreachable(name, revision, timeout):
        state.requests.append((name, timeout))
        raise ConnectionError("no route")

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(state.folder))
    monkeypatch.setattr("huggingface_hub.model_info", unreachable)
    return state


def publish(model, hub_cache, commit):
    repository = hub_cache / "models--lab--tiny"
    (repository / "refs").mkdir(parents=True, exist_ok=True)
    (repository / "refs" / "main").write_text(commit)
    return shutil.copytree(model, repository / "snapshots" / commit)


def edit(path, **changes):
    content = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(content | changes))


def computed(encoder, sentences):
    """How many of the sentences had to be encoded."""
    totals = [0]
    encoder.encode(sentences, lambda done, total: totals.append(total))
    return totals[-1]


def library_vectors(folder, sentences, **options):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(folder)).encode(sentences, **options)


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


def test_an_object_is_pickled_but_neither_described_nor_cached(database):
    encoder = open_encoder(HashingEncoder(), "en")
    np.testing.assert_array_equal(encoder.encode(SENTENCES), pickle.loads(pickle.dumps(encoder)).encode(SENTENCES))
    assert not database.exists()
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


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setattr(identity, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install .*\[encoder\]"):
        open_encoder(True, "en")


@pytest.mark.parametrize("has_bfloat16", [True, False])
def test_vectors_are_the_librarys(copy, monkeypatch, has_bfloat16):
    monkeypatch.setattr("svmsle.features.encoders.network.has_bfloat16", lambda device: has_bfloat16)
    monkeypatch.setattr("svmsle.features.encoders.network.CPU_TOKENS", 24)
    vectors = open_encoder(copy, "en").encode(SENTENCES)
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, library_vectors(copy, SENTENCES), atol=0.01 if has_bfloat16 else 0.0005)


def test_a_plain_transformers_folder_is_pooled_by_its_mean(copy):
    for name in ("modules.json", "sentence_bert_config.json", "config_sentence_transformers.json"):
        (copy / name).unlink()
    np.testing.assert_allclose(open_encoder(copy, "en").encode(SENTENCES), library_vectors(copy, SENTENCES), atol=0.05)


def test_a_dense_module_is_applied_and_its_activation_checked(tiny, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense

    folder = tmp_path / "dense"
    SentenceTransformer(str(tiny)).append(Dense(tiny_encoder.WIDTH, 5)).save(str(folder), create_model_card=False)
    vectors = open_encoder(folder, "en").encode(SENTENCES)
    np.testing.assert_allclose(vectors, library_vectors(folder, SENTENCES), atol=0.01)
    edit(folder / "3_Dense" / "config.json", activation_function="torch.hub.load")
    with pytest.raises(InputError, match="could load other code"):
        open_encoder(folder, "en")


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
    windows = cut_into_windows(["short", text], lambda texts: list(map(len, texts)), 20)
    assert windows[0] == Window(0, "short", 5)
    assert max(window.tokens for window in windows) <= 20
    assert sorted("".join(window.text for window in windows[1:]).replace(" ", "")) == sorted(text.replace(" ", ""))


def test_windows_are_weighed_by_tokens_and_keep_their_length():
    windows = [Window(1, "", 9), Window(0, "", 3), Window(0, "", 4)]
    pooled = pool_windows(windows, np.array([[7, 7], [1, 0], [0, 1]], np.float32))
    np.testing.assert_allclose(pooled, [[0.6, 0.8], [7, 7]], rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "prefix"),
    [
        ("intfloat/e5-small-v2", "query: "),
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
    np.testing.assert_allclose(vectors, library_vectors(tiny, SENTENCES, prompt="query: "), atol=0.01)


def test_a_models_default_prompt_is_given_once(copy):
    edit(copy / "config_sentence_transformers.json", prompts={"own": "plot: "}, default_prompt_name="own")
    encoder = open_encoder(copy, "en")
    assert encoder.describe()["prefix"] == "plot: "
    np.testing.assert_allclose(encoder.encode(SENTENCES), library_vectors(copy, SENTENCES), atol=0.01)


def test_spread_gets_a_small_function_that_loads_once_and_leaves_the_cache_alone(copy, monkeypatch):
    monkeypatch.setattr(batching, "BATCH_SENTENCES", 1)
    loads = pretrained.loaded_network.cache_info().misses
    sent = []

    def spread(function, batches):
        sent.append(pickle.dumps(function))
        with monkeypatch.context() as worker:
            worker.delattr(Cache, "read")
            worker.delattr(Cache, "write")
            return [pickle.loads(sent[0])(batch) for batch in batches]

    encoder = open_encoder(copy, "en")
    vectors = encoder.encode(SENTENCES, spread=spread)
    assert max(len(sent[0]), len(pickle.dumps(encoder))) < 1000
    assert pretrained.loaded_network.cache_info().misses == loads + 1
    np.testing.assert_allclose(vectors, library_vectors(copy, SENTENCES), atol=0.01)


def test_cached_vectors_have_the_same_bits_and_need_no_pytorch(tiny, tmp_path):
    fresh = open_encoder(tiny, "en").encode(SENTENCES)
    program = (
        "import sys; from svmsle.features.encoders import open_encoder\n"
        "encoder = open_encoder(sys.argv[1], 'en'); encoder.describe()\n"
        "encoder.encode(sys.argv[3:]).tofile(sys.argv[2])\n"
        "assert not {'torch', 'transformers', 'sentence_transformers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, tiny, tmp_path / "cached", *SENTENCES], check=True)
    assert (tmp_path / "cached").read_bytes() == fresh.tobytes()


def test_an_interrupted_run_resumes(tiny, monkeypatch):
    def interrupt(done, total):
        if done == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(batching, "BATCH_SENTENCES", 1)
    with pytest.raises(KeyboardInterrupt):
        open_encoder(tiny, "en").encode(SENTENCES, interrupt)
    assert computed(open_encoder(tiny, "en"), SENTENCES) == 1


def test_the_cache_is_private_and_holds_no_text(tiny, database):
    encoder = open_encoder(tiny, "en")
    encoder.encode(SENTENCES)
    assert database.stat().st_mode & 0o777 == 0o600
    assert database.parent.stat().st_mode & 0o777 == 0o700
    assert not any(b"zanzibar" in path.read_bytes() for path in database.parent.iterdir())


def test_the_cache_can_be_turned_off(tiny, database, monkeypatch):
    monkeypatch.setenv("SVMSLE_CACHE_MB", "0")
    assert [computed(open_encoder(tiny, "en"), SENTENCES) for _ in range(2)] == [4, 4]
    assert not database.parent.exists()


def test_a_bound_must_be_a_number(monkeypatch):
    monkeypatch.setenv("SVMSLE_CACHE_MB", "2GB")
    with pytest.raises(InputError, match=r"SVMSLE_CACHE_MB.*2GB"):
        Cache().read([b"key"])


def test_the_cache_drops_its_oldest_rows_to_keep_its_bound(database, monkeypatch):
    monkeypatch.setenv("SVMSLE_CACHE_MB", "1")
    cache, row = Cache(), bytes(768)
    for start in range(0, 4000, 1000):
        cache.write({b"%d" % number: row for number in range(start, start + 1000)})
    assert cache.read([b"0", b"3999"]) == [None, row]
    with closing(sqlite3.connect(database)) as connection:
        [[size]] = connection.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
    assert size < 1.1e6


def test_several_writers_share_a_new_cache():
    keys = [b"%d" % number for number in range(8)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: Cache().write({key: key}), keys))
    assert Cache().read(keys) == keys


def test_a_row_that_is_damaged_or_pickled_is_a_miss(database):
    import diskcache

    cache = Cache()
    cache.write({b"sound": b"row", b"damaged": b"row"})
    with diskcache.Cache(database.parent) as plain:
        plain[b"damaged"] = b"\0\0\0\0row"
        plain[b"pickled"] = Path("object")
    assert cache.read([b"sound", b"damaged", b"pickled"]) == [b"row", None, None]


def test_a_damaged_database_is_replaced(tiny, database):
    database.parent.mkdir(parents=True)
    database.write_bytes(b"not a database" * 999)
    assert [computed(open_encoder(tiny, "en"), SENTENCES) for _ in range(2)] == [4, 0]


def test_an_unwritable_cache_is_one_warning(tiny, tmp_path):
    (tmp_path / "cache").write_text("a file")
    with pytest.warns(UserWarning, match="SVMSLE_CACHE") as caught:
        assert computed(open_encoder(tiny, "en"), SENTENCES) == 4
    assert len(caught) == 1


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


@pytest.mark.parametrize("change", [{"name": 3}, {"revision": "../other"}, {"prefix": None}])
def test_a_damaged_description(change):
    with pytest.raises(InputError, match="damaged"):
        reopen_encoder({"name": "lab/tiny", "revision": COMMIT, "fingerprint": "0", "prefix": ""} | change)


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
        ("config.json", {"auto_map": {"AutoModel": "own.Model"}}),
        ("config.json", {"attn_implementation": "lab/kernel"}),
        ("config.json", {"text_config": {"quantization_config": {"quant_method": "fp8"}}}),
        ("adapter_config.json", {"base_model_name_or_path": "lab/other"}),
        ("sentence_bert_config.json", {"model_args": {"weights_only": False}}),
        ("sentence_bert_config.json", {"tokenizer_name_or_path": "lab/other"}),
        ("sentence_bert_config.json", {"modality_config": {"text": {"method": "save_pretrained"}}}),
    ],
)
def test_settings_that_choose_code_are_refused(copy, name, settings):
    edit(copy / name, **settings)
    with pytest.raises(InputError, match="could load other code"):
        open_encoder(copy, "en")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("modules.json", '[{"type": "own.Module", "path": ""}]', "needs the module 'own.Module'"),
        ("modules.json", '[{"type": "sentence_transformers.models.Transformer", "path": "../x"}]', "path inside"),
        ("modules.json", '[{"type": "sentence_transformers.models.Transformer", "path": ""}]', "pooling"),
        ("modules.json", "{}", "should be a list"),
        ("config.json", "{", "cannot be read"),
        ("config.json", None, "no config.json"),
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


def test_absent_weights_are_not_made_up(copy):
    edit(copy / "config.json", num_hidden_layers=2)
    with pytest.raises(InputError, match=r"lacks weights.*layer\.1"):
        open_encoder(copy, "en").encode(SENTENCES)


@needs_extra
@pytest.mark.parametrize("choice", ["./absent", "/no/such/folder", Path("absent")])
def test_a_missing_folder_is_not_sought_on_the_hub(choice, offline_hub):
    with pytest.raises(InputError, match="neither a folder nor"):
        open_encoder(choice, "en")
    assert offline_hub.requests == []


@needs_extra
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
    np.testing.assert_allclose(vectors, library_vectors(tiny, SENTENCES), atol=0.01)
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


@needs_extra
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


@needs_extra
@pytest.mark.slow
def test_the_english_model():
    sentences = ["A wonderful film.", "I loved this movie.", "The invoice is due on Monday."]
    encoder = open_encoder(True, "en")
    vectors = encoder.encode(sentences)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.05
    folder = hub.snapshot("intfloat/e5-small-v2", encoder.describe()["revision"])
    np.testing.assert_allclose(vectors, library_vectors(folder, sentences, prompt="query: "), atol=0.003)
