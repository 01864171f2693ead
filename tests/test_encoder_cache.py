import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from tiny_encoder import SENTENCES, computed

from svmsle.errors import InputError
from svmsle.features.encoders import cached_rows, open_encoder
from svmsle.features.encoders.cached_rows import CachedRows

pytestmark = pytest.mark.usefixtures("vector_cache")


def numbered(numbers, width=8):
    return {str(number): number.to_bytes(width) for number in numbers}


def test_the_cache_is_private_and_holds_no_text(copy, vector_cache):
    open_encoder(copy, "en").encode(SENTENCES)
    assert vector_cache.stat().st_mode & 0o777 == 0o700
    assert {path.stat().st_mode & 0o777 for path in vector_cache.iterdir()} == {0o600}
    assert not any(b"zanzibar" in path.read_bytes() for path in vector_cache.iterdir())


def test_the_cache_can_be_turned_off(copy, vector_cache, monkeypatch):
    monkeypatch.setenv("SVMSLE_CACHE_MB", "0")
    assert [computed(open_encoder(copy, "en"), SENTENCES) for _ in range(2)] == [4, 4]
    assert not vector_cache.exists()


def test_a_bound_must_be_a_number(monkeypatch):
    monkeypatch.setenv("SVMSLE_CACHE_MB", "2GB")
    with pytest.raises(InputError, match=r"SVMSLE_CACHE_MB.*2GB"):
        CachedRows().read(["key"])


def test_the_oldest_rows_go_to_keep_the_bound_and_other_files_stay(vector_cache, monkeypatch):
    monkeypatch.setenv("SVMSLE_CACHE_MB", "1")
    vector_cache.mkdir(parents=True)
    (vector_cache / "thesis.rows").write_bytes(bytes(10**6))
    for start in range(0, 4000, 500):
        for path in vector_cache.iterdir():  # The clock of files is too coarse to tell these writes apart.
            os.utime(path, (0, path.stat().st_mtime - 1))
        CachedRows().write(numbered(range(start, start + 500), 768))
    assert CachedRows().read(["0", "2999", "3000", "3999"]) == numbered([3000, 3999], 768)
    assert (vector_cache / "thesis.rows").exists()


def test_many_small_writes_are_merged_and_lose_nothing(vector_cache):
    rows = CachedRows()
    for number in range(100):
        rows.write(numbered([number, 1000]))
    assert len(list(vector_cache.iterdir())) < 2 * cached_rows.MERGED_FILES
    expected = numbered([*range(100), 1000])
    assert rows.read([*expected, "absent"]) == CachedRows().read(list(expected)) == expected


def test_writers_that_merge_at_once_lose_nothing():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: CachedRows().write(numbered([number])), range(120)))
    assert CachedRows().read(list(numbered(range(120)))) == numbered(range(120))


def test_damage_to_any_byte_is_a_miss_and_never_a_wrong_row(vector_cache):
    rows = numbered(range(3))
    CachedRows().write(rows)
    [path] = vector_cache.iterdir()
    content = path.read_bytes()
    for place in range(len(content)):
        for damaged in content[:place], content[:place] + bytes([content[place] ^ 0x40]) + content[place + 1 :]:
            path.write_bytes(damaged)
            assert CachedRows().read(list(rows)).items() < rows.items()
    CachedRows().write(rows)
    assert CachedRows().read(list(rows)) == rows


def test_a_cache_that_is_deleted_under_a_reader_is_a_miss(vector_cache):
    rows = CachedRows()
    rows.write(numbered([1]))
    assert rows.read(["1"]) == numbered([1])
    shutil.rmtree(vector_cache)
    assert rows.read(["1"]) == {}


@pytest.mark.parametrize("share", [0, 0.5, 0.999])
def test_a_damaged_converted_model_is_converted_again(tiny, copy, vector_cache, tmp_path, share):
    expected = open_encoder(copy, "en").encode(SENTENCES)
    [path] = vector_cache.glob("*.network")
    sound = bytearray(path.read_bytes())
    start = int(share * len(sound))
    path.write_bytes(sound[:start] + b"\xff" * 64 + sound[start + 64 :])
    for rows in vector_cache.glob("*.rows"):
        rows.unlink()
    vectors = open_encoder(shutil.copytree(tiny, tmp_path / "another"), "en").encode(SENTENCES)
    np.testing.assert_array_equal(vectors, expected)
    assert b"\xff" * 64 not in path.read_bytes()


def test_an_unwritable_cache_is_one_message(copy, tmp_path):
    (tmp_path / "cache").write_text("a file")
    with pytest.warns(UserWarning, match="SVMSLE_CACHE") as caught:
        assert computed(open_encoder(copy, "en"), SENTENCES) == 4
    assert len({str(warning.message) for warning in caught}) == 1
