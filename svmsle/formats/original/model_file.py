"""The original's model file: a header, then a `position:weight` line for each weight."""

import re
from dataclasses import dataclass, replace

import numpy as np

from svmsle.engine.corpus import LARGEST_ID
from svmsle.engine.model import Model
from svmsle.engine.settings import Mode, Settings
from svmsle.engine.space import Weights
from svmsle.errors import FileError, InputError
from svmsle.formats.files import FilePath, read_whole
from svmsle.formats.original.numbers import NUMBER, check_lines, pairs
from svmsle.runtime import parallel
from svmsle.runtime.ranges import offsets_of

LARGEST_FILE = 1 << 30
_LINES_AT_ONCE = 20_000  # Few enough to stay in the processor's cache.

_SIZES = ("sizeLatentPsi", "sizeLatentPsiSubj", "sizeDocPsi")
_SETTINGS = ("feature_mode", "latent_size_mode", "norm_mode", "window_mode")
_HEADER = re.compile(rb"(?:[ \t]*+(?:#[^\n]*+)?+\n)*+")
_FIELD = re.compile(rb"#[ \t]*+(\w++)[ \t]*+:[ \t]*+(-?\d{1,18})[ \t]*+\n")


@dataclass(frozen=True, eq=False)
class _Cancelled(Model):
    """A model whose polarity weights above `last_sentence_id` are there only to cancel d in sentences."""

    last_sentence_id: int = -1

    def as_prior(self) -> Model:
        learnt = self.polarity.ids <= self.last_sentence_id
        polarity = Weights(self.polarity.ids[learnt], self.polarity.values[learnt])
        return Model(self.settings, polarity, self.subjectivity, self.document)


def as_the_original_scores(model: Model) -> Model:
    """A model that scores as the original would score these weights. As a prior it is unchanged.

    In mode 1, the original uses any document weights that a prior left in the model. In mode 3, a
    sentence's feature counts for nothing if its id is above all those that training sentences had.
    """
    settings = model.settings
    polarity, subjectivity, document = model.weights
    if settings.mode == Mode.SENTENCES and document.values.any():
        return replace(model, settings=replace(settings, mode=Mode.COMBINED))
    last_sentence_id = int(polarity.ids.max(initial=-1))
    above = document.ids > last_sentence_id
    if settings.mode != Mode.SMOOTHED or not above.any():
        return model
    polarity = polarity.updated(Weights(document.ids[above], -document.values[above]))
    return _Cancelled(settings, polarity, subjectivity, document, last_sentence_id)


def model_bytes(model: Model) -> bytes:
    model = model.as_prior()  # Reading the file cancels the same weights again.
    # Position 0 is not a feature, so a model that weighs id 0 moves every id up by one.
    shift = int(
        any(used and 0 in block.ids[:1] for block, used in zip(model.weights, model.settings.mode.blocks, strict=True))
    )
    sizes = [int(block.ids[-1]) + shift if len(block.ids) else 0 for block in model.weights]
    starts = offsets_of(sizes)
    # List every position, as the original does, unless the ids are too sparse for that.
    lists_all = starts[-1] < 1000 + 4 * sum(len(block.ids) for block in model.weights)
    batches = [(0, Weights(np.zeros(1, np.int64), np.zeros(1)))] if lists_all else []
    for block, start, size in zip(model.weights, starts, sizes, strict=False):
        first = block.ids.searchsorted(1 - shift)
        ids = np.arange(1 - shift, size + 1 - shift) if lists_all else block.ids[first:]
        values = block.at(ids)
        for at in range(0, len(ids), _LINES_AT_ONCE):
            batches.append((start + shift, Weights(ids[at : at + _LINES_AT_ONCE], values[at : at + _LINES_AT_ONCE])))
    fields = dict(zip(_SIZES + _SETTINGS, [*sizes, *model.settings.as_numbers().values()], strict=True))
    header = f"# sizePsi: {starts[-1]}\n" + "".join(f"# {name}:{value:d}\n" for name, value in fields.items())
    if shift:
        header += "# id_offset:1\n"
    lines = parallel.stream(lambda batch: _weight_lines(*batch), batches)
    return b"".join([header.encode(), *lines])


def _weight_lines(offset: int, weights: Weights) -> bytes:
    return pairs(weights.ids + offset, weights.values, before=b"", after=b"\n")[0]


def read_model(path: FilePath) -> Model:
    content = read_whole(path, LARGEST_FILE)
    header = _HEADER.findall(content[: 1 << 16])[0]
    fields = {name.decode(): int(value) for name, value in _FIELD.findall(header)}
    for name in ("sizePsi", *_SIZES, *_SETTINGS):
        if name not in fields:
            raise FileError(path, f"is not a model in the original's format: it has no '# {name}:' line")
    sizes = [fields[name] for name in _SIZES]
    shift = fields.get("id_offset", 0)
    if shift not in (0, 1) or not all(0 <= size <= LARGEST_ID + shift for size in sizes):
        raise FileError(path, f"the header claims feature ids outside 0 to {LARGEST_ID:,}")
    if sum(sizes) != fields["sizePsi"]:
        raise FileError(path, f"sizePsi is {fields['sizePsi']:,}, but the three blocks add up to {sum(sizes):,}")
    try:
        settings = Settings.checked(*(fields[name] for name in _SETTINGS))
    except InputError as error:
        raise FileError(path, str(error)) from error

    weights = _read_weights(path, content, len(header), sum(sizes))
    starts = offsets_of(sizes)
    # Each block keeps its highest id, listed or not.
    weights = Weights(np.unique(starts), np.zeros(len(set(starts)))).updated(weights)
    cuts = np.searchsorted(weights.ids, starts, side="right")
    blocks = [slice(cuts[block], cuts[block + 1]) for block in range(3)]
    stored = [
        Weights(weights.ids[block] - start - shift, weights.values[block])
        for block, start in zip(blocks, starts, strict=False)
    ]
    return as_the_original_scores(Model(settings, *stored))


def _read_weights(path: FilePath, content: bytes, start: int, last: int) -> Weights:
    def cut_short() -> FileError:
        cause = f"the model is cut short: it must end with position {last} and a newline"
        return FileError(path, cause, len(content.rstrip().splitlines()))

    if not content.endswith(b"\n") or start == len(content):
        raise cut_short()
    check_lines(path, content, rb"\d++:[ \t]*+" + NUMBER, "position:weight", start)
    positions, values = np.fromstring(content[start:].replace(b":", b" "), sep=" ").reshape(-1, 2).T
    wrong = (positions > last) | (np.abs(values) > 1e200) | (np.diff(positions, prepend=-1) <= 0)
    if wrong.any():
        colons = np.flatnonzero(np.frombuffer(content, np.uint8, offset=start) == ord(":"))
        line = content.count(b"\n", 0, start + colons[wrong.argmax()]) + 1
        raise FileError(path, f"positions must rise from 0 to {last}, and weights must be under 1e200", line)
    if positions[-1] != last:
        raise cut_short()
    return Weights(positions.astype(np.int64), np.ascontiguousarray(values))
