"""Load what a config names, as sources of examples and folds over them."""

import re
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmsle.engine.corpus import offsets_of
from svmsle.errors import FileError, InputError
from svmsle.experiments import corpora, folds
from svmsle.experiments.config import Config, Data
from svmsle.experiments.folds import Fold, Part, Split
from svmsle.formats.documents import Layout, read_labelled
from svmsle.formats.files import is_text
from svmsle.formats.labels import label_key, signs_of
from svmsle.formats.original.data import read_corpus, read_training_corpus
from svmsle.formats.original.latent import read_latent
from svmsle.learning.examples import Examples, rationale_mask
from svmsle.learning.options import check_language
from svmsle.text.tokens import Texts


class Dataset(NamedTuple):
    sources: list[Examples]
    folds: list[Fold]
    classes: tuple[Any, Any]
    credit: str = ""


class _File(NamedTuple):
    examples: Examples
    classes: tuple[Any, Any]
    groups: NDArray[Any] | None = None
    fold_numbers: NDArray[Any] | None = None


def load(config: Config) -> Dataset:
    loaders = {"sample": _sample, "movie": _movie, "debates": _debates, "custom": _custom}
    data = config.data
    if data.corpus not in loaders:
        raise InputError(f"data.corpus must be one of {', '.join(loaders)}, not {data.corpus!r}")
    if data.corpus != "custom" and any((data.path, data.train, data.valid, data.test, data.folder, data.latent)):
        raise InputError(f"the {data.corpus} corpus has its own files; for yours, use +experiment=custom")
    if config.protocol.kind not in ("cross_validation", "authors"):
        raise InputError(f"protocol.kind must be cross_validation or authors, not {config.protocol.kind!r}")
    dataset = loaders[data.corpus](config)
    for fold in dataset.folds:
        if any(np.ptp(dataset.sources[train.source].labels[train.picks]) == 0 for train, _ in fold.tuning):
            raise InputError(f"fold {fold.name} would train on one class only; use more folds, or other groups")
    return dataset


def _all(source: int, examples: Examples) -> Part:
    return Part(source, np.arange(len(examples)))


def _sample(config: Config) -> Dataset:
    data = replace(config.data, path=str(files("svmsle") / "data_sample" / "reviews.csv"), rationale_column="verdicts")
    return _custom(replace(config, data=data))._replace(credit="Synthetic reviews from a seeded generator.")


def _movie(config: Config) -> Dataset:
    reviews, classes = corpora.reviews(), ("neg", "pos")
    credit = "Movie reviews: Pang and Lee (ACL 2004)."
    rationales = None
    if config.data.rationales:
        try:
            rationales = corpora.rationales(reviews)
        except InputError as error:
            raise InputError(f"{error}; to do without rationales, add data.rationales=false 'also=[]'") from error
        credit += " Rationales: Zaidan, Eisner and Piatko (NAACL 2007)."
    texts = Texts.of([review.sentences for review in reviews], "en")
    examples = Examples(texts, signs_of([review.label for review in reviews], classes), rationales=rationales)
    numbers = np.array([review.number // 100 for review in reviews])
    return Dataset([examples], folds.from_numbers(numbers, config.protocol), classes, credit)


def _debates(_: Config) -> Dataset:
    speakers, classes = corpora.speakers(), ("N", "Y")
    texts = Texts.of([[sentence for segment in speaker.segments for sentence in segment] for speaker in speakers], "en")
    starts = np.zeros(texts.offsets[-1], np.bool_)
    starts[offsets_of([len(segment) for speaker in speakers for segment in speaker.segments])[:-1]] = True
    examples = Examples(texts, signs_of([speaker.vote for speaker in speakers], classes), starts=starts)
    train, valid, test = (
        Part(0, np.flatnonzero([speaker.part == name for speaker in speakers])) for name in corpora.DEBATE_SEGMENTS
    )
    credit = "Floor debates: Thomas, Pang and Lee (EMNLP 2006)."
    return Dataset([examples], [Fold("0", [Split(train, valid)], None, test)], classes, credit)


def _custom(config: Config) -> Dataset:
    data = config.data
    match data.path, data.train, data.valid, data.test, data.folder:
        case str(path), None, None, None, None:
            whole = _read(path, data, data.latent)
            return Dataset([whole.examples], _cut(whole, config), whole.classes)
        case None, str(train), valid, str(test), None:
            return _given(config, train, valid, test)
        case None, None, None, None, str(folder):
            if data.latent:
                raise InputError("data.folder has its own latent files, train.N, so data.latent does not apply")
            return _authors_layout(Path(folder), data)
    raise InputError("give data.path, or data.train and data.test (and perhaps data.valid), or data.folder")


def _given(config: Config, train: str, valid: str | None, test: str) -> Dataset:
    if len({is_text(path) for path in (train, valid, test) if path}) > 1:
        raise InputError("data.train, data.valid and data.test must all be text, or all be feature files")
    training = _read(train, config.data, config.data.latent)
    plain = replace(config.data, group_column=None, fold_column=None)
    sources = [
        training.examples,
        *(_read(path, plain, None, training.classes).examples for path in (test, valid) if path),
    ]
    whole, testing, *validating = (_all(*source) for source in enumerate(sources))
    if validating:
        return Dataset(sources, [Fold("0", [Split(whole, validating[0])], None, testing)], training.classes)
    return Dataset(sources, _cut(training, config, testing), training.classes)


def _cut(file: _File, config: Config, test: Part | None = None) -> list[Fold]:
    numbers, groups = file.fold_numbers, file.groups
    if numbers is None:
        numbers = folds.stratified(file.examples.labels, config.protocol.folds, config.seed, groups)
    elif groups is not None and len(set(zip(groups, numbers, strict=True))) > len(set(groups)):
        raise InputError("data.fold_column puts a group of data.group_column in more than one fold")
    return folds.from_numbers(numbers, config.protocol, test)


def _authors_layout(folder: Path, data: Data) -> Dataset:
    numbers = sorted(
        int(name[1]) for path in folder.iterdir() if (name := re.fullmatch(r"train\.(\d+)\.txt", path.name))
    )
    if not numbers:
        raise FileError(
            folder, "has no train.0.txt; data.folder is for train.N.txt, valid.N.txt, train.N and test.0.txt"
        )
    has_latent = any((folder / f"train.{number}").exists() for number in numbers)
    sources: list[Examples] = []
    parts: dict[str, Part] = {}

    def part(name: str, latent: str | None = None) -> Part:
        if name not in parts:
            classes = None if name.startswith("train") else (-1, 1)
            sources.append(_read(str(folder / name), data, latent, classes).examples)
            parts[name] = _all(len(sources) - 1, sources[-1])
        return parts[name]

    arranged = []
    for number in numbers:
        train = part(f"train.{number}.txt", str(folder / f"train.{number}") if has_latent else None)
        test = part(own if (folder / (own := f"test.{number}.txt")).exists() else "test.0.txt")
        arranged.append(Fold(str(number), [Split(train, part(f"valid.{number}.txt"))], None, test))
    return Dataset(sources, arranged, (-1, 1))


def _read(path: str, data: Data, latent: str | None, classes: tuple[Any, Any] | None = None) -> _File:
    """Read a file to train on or, given the classes, to evaluate on."""
    if is_text(path):
        read = _read_text(path, data, classes)
    elif any(
        (data.text_column, data.label_column, data.group_column, data.fold_column, data.rationale_column, data.classes)
    ):
        raise FileError(path, "is a feature file, so it has no columns or classes to choose")
    else:
        read = _File(Examples.of(read_corpus(path, labelled=True) if classes else read_training_corpus(path)), (-1, 1))
    if latent is None:
        return read
    return read._replace(examples=replace(read.examples, given=read_latent(latent, read.examples.documents.offsets)))


def _read_text(path: str, data: Data, classes: tuple[Any, Any] | None) -> _File:
    columns = tuple(filter(None, (data.group_column, data.fold_column)))
    marked = (data.rationale_column,) if data.rationale_column else ()
    # Documents that are only evaluated on need no rationales.
    required, optional = (columns, marked) if classes else (columns + marked, ())
    layout = Layout(data.text_column, data.label_column, data.encoding, required, optional, only_classes=data.classes)
    documents, labels, classes = read_labelled(path, layout, classes)
    texts = Texts.of(documents.texts, check_language(data.language))

    def keys(column: str | None) -> NDArray[Any] | None:
        if column is None:
            return None
        values = [label_key(cell) for cell in documents.others[column]]
        if None in values:
            raise FileError(path, f"row {documents.places[values.index(None)]} has nothing in the column {column!r}")
        return np.array(values)

    rationales = None
    if data.rationale_column in documents.others:
        entries = [_rationales(cell) for cell in documents.others[data.rationale_column]]
        try:
            rationales = rationale_mask(entries, texts.offsets, texts.sentences)
        except InputError as error:
            raise FileError(path, str(error)) from error
    return _File(
        Examples(texts, labels, rationales=rationales), classes, keys(data.group_column), keys(data.fold_column)
    )


def _rationales(cell: Any) -> Any:
    """A cell holds a list, or indexes as people type them, or one quoted passage."""
    if isinstance(cell, str | int | float) and re.fullmatch(r"[\d\s,;.\[\]]*", str(cell)):
        return [float(index) for index in re.findall(r"\d+(?:\.\d+)?", str(cell))]
    return cell
