"""Read the columns in use from a Parquet file, a few rows at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from svmsle.errors import FileError
from svmsle.formats.files import CHUNK, check_expansion, damage_in
from svmsle.formats.input_file import InputFile
from svmsle.formats.tables.nested import reach, without_numbers
from svmsle.formats.tables.table import Row, StoredCell, Table, Wanted, name_key

_MOST_ROWS_AT_ONCE = 1024
# What a row and a value take as Python objects, however well they pack.
_ROW_BYTES = 100
_VALUE_BYTES = 8


def open_parquet(input_file: InputFile, wanted: Wanted) -> Table:
    with _blaming_the_file(input_file):
        file = _open(input_file)
        in_file = file.schema_arrow.names
        inner_names = [name for field in file.schema_arrow for name in _inner_names(field.name, field.type)]
        class_names = dict(_class_names(_features(file), []))
    holders = {name: name for name in in_file}
    for name in wanted.names:
        unnumbered = without_numbers(name)
        if (
            "." in name
            and unnumbered in map(name_key, in_file + inner_names)
            and name_key(name) not in map(name_key, in_file)
        ):
            holders[name] = next(top for top in in_file if f"{unnumbered}.".startswith(f"{name_key(top)}."))
    header = in_file + [name for name in holders if name not in in_file]
    done = 0

    def rows(places: list[int]) -> Iterator[Row]:
        nonlocal done
        names = [header[place] for place in places]
        columns = list(dict.fromkeys(holders[name] for name in names))
        done = 0
        with _blaming_the_file(input_file):
            batch_size = _checked_batch_size(input_file, file, columns)
            for batch in file.iter_batches(batch_size, columns=columns, use_threads=False):
                arrays = {name: batch.column(batch.schema.names.index(name)) for name in columns}
                cells = {name: _as_objects(array) for name, array in arrays.items()}
                for name in set(names) - set(columns):
                    cells[name] = [reach({holders[name]: cell}, name) for cell in cells[holders[name]]]
                for name, array in arrays.items() if wanted.keeps_all else ():
                    cells[name] = [StoredCell(value, array, place) for place, value in enumerate(cells[name])]
                yield from enumerate(zip(*(cells[name] for name in names), strict=True), done + 1)
                done += len(batch)

    return Table(
        header=header,
        file_places=range(len(in_file)),
        rows=rows,
        progress=lambda: done / max(file.metadata.num_rows, 1),
        class_names=class_names,
    )


def _open(input_file: InputFile, **options: Any) -> pq.ParquetFile:
    return pq.ParquetFile(
        input_file.file, buffer_size=CHUNK, pre_buffer=False, page_checksum_verification=True, **options
    )


@contextmanager
def _blaming_the_file(input_file: InputFile) -> Iterator[None]:
    try:
        yield
    except FileError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise FileError(input_file.path, f"is not a readable Parquet file ({damage_in(error)})") from error


def _is_list(data_type: pa.DataType) -> bool:
    return pa.types.is_list(data_type) or pa.types.is_large_list(data_type) or pa.types.is_fixed_size_list(data_type)


def _inner_names(name: str, data_type: pa.DataType) -> Iterator[str]:
    if _is_list(data_type):
        yield from _inner_names(name, data_type.value_type)
    elif pa.types.is_struct(data_type):
        for field in data_type:
            yield f"{name}.{field.name}"
            yield from _inner_names(f"{name}.{field.name}", field.type)


def _features(file: pq.ParquetFile) -> Any:
    """How Hugging Face's `datasets` describes the columns."""
    described = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
    return reach(described, "info.features")


def _class_names(feature: Any, steps: list[str]) -> Iterator[tuple[str, list[str]]]:
    if isinstance(feature, list):
        for item in feature:
            yield from _class_names(item, steps)
    elif not isinstance(feature, dict):
        return
    elif feature.get("_type") == "ClassLabel":
        yield name_key(".".join(steps)), list(feature.get("names") or ())
    elif isinstance(feature.get("_type"), str):  # A list has its items' description under "feature".
        yield from _class_names(feature.get("feature"), steps)
    else:
        for name, inner in feature.items():
            yield from _class_names(inner, [*steps, name])


def _checked_batch_size(input_file: InputFile, file: pq.ParquetFile, columns: list[str]) -> int:
    """How many rows are safe to read at once. Refuses a file that unpacks past the limit, before any work.

    The sizes that a file declares count a repeated value once, so the columns are measured too.
    """
    leaves = [
        leaf
        for leaf in range(file.metadata.num_columns)
        if any(f"{file.schema.column(leaf).path}.".startswith(f"{name}.") for name in columns)
    ]
    groups = [file.metadata.row_group(group) for group in range(file.num_row_groups)]
    chunks = [group.column(leaf) for group in groups for leaf in leaves]
    declared = sum(chunk.total_uncompressed_size + _VALUE_BYTES * chunk.num_values for chunk in chunks)
    check_expansion(input_file.path, input_file.size, declared + _ROW_BYTES * file.metadata.num_rows)

    widest_row = 1
    as_dictionaries = _open(input_file, metadata=file.metadata, read_dictionary=leaves)
    for index, group in enumerate(groups):
        for leaf in leaves:
            chunk = group.column(leaf)
            if chunk.has_dictionary_page and chunk.physical_type == "BYTE_ARRAY" and group.num_rows:
                first_row = next(as_dictionaries.reader.iter_batches(1, [index], [leaf], use_threads=False))
                widest_row = max(widest_row, _longest_entry(first_row.column(0)) * chunk.num_values // group.num_rows)
    check_expansion(input_file.path, input_file.size, widest_row)

    batch_size = max(1, min(_MOST_ROWS_AT_ONCE, 8 * CHUNK // widest_row))
    measured = 0
    for batch in file.iter_batches(batch_size, columns=columns, use_threads=False):
        measured += sum(_decoded(column).nbytes for column in batch.columns)
        check_expansion(input_file.path, input_file.size, measured)
    return batch_size


def _longest_entry(array: pa.Array) -> int:
    """The length of the longest value in the dictionary of a column, which may be nested."""
    if pa.types.is_dictionary(array.type):
        return max(map(len, array.dictionary.cast(pa.large_binary()).to_pylist()), default=0)
    if pa.types.is_struct(array.type):
        return max(map(_longest_entry, array.flatten()))
    return _longest_entry(array.values) if _is_list(array.type) else 0


def _decoded(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def _as_objects(column: pa.Array) -> list[Any]:
    data_type = _in_microseconds(column.type)
    return (column if data_type == column.type else column.cast(data_type, safe=False)).to_pylist()


def _in_microseconds(data_type: pa.DataType) -> pa.DataType:
    """Python's times have no nanoseconds, and pyarrow asks for pandas to hold them."""
    if _is_list(data_type) and _in_microseconds(data_type.value_type) != data_type.value_type:
        return pa.large_list(_in_microseconds(data_type.value_type))
    if pa.types.is_struct(data_type):
        return pa.struct([field.with_type(_in_microseconds(field.type)) for field in data_type])
    if getattr(data_type, "unit", None) != "ns":
        return data_type
    if pa.types.is_timestamp(data_type):
        return pa.timestamp("us", data_type.tz)
    return pa.duration("us") if pa.types.is_duration(data_type) else pa.time64("us")
