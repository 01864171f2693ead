"""Load what a config names, as sources of examples and folds over them."""

import re
import warnings
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from svmsle.data.classes import Classes, Targets
from svmsle.data.documents import TextDocuments, documents_of
from svmsle.data.examples import Examples
from svmsle.data.from_files import LabelledFile, counted, read_like, read_training
from svmsle.data.labels import label_key
from svmsle.errors import DataWarning, FileError, InputError
from svmsle.experiments import corpora, folds, grid
from svmsle.experiments.config import Config, with_keys
from svmsle.experiments.folds import OuterFold, Subset, TuningSplit
from svmsle.formats.original.latent import read_latent
from svmsle.formats.tables.columns import ColumnNames
from svmsle.runtime.arrays import Ids
from svmsle.runtime.ranges import offsets_of
from svmsle.training.folds import Folds


class Dataset(NamedTuple):
    """The sources are read without an encoder."""

    sources: list[LabelledFile]
    folds: list[OuterFold]
    credit: str = ""

    @property
    def classes(self) -> Classes:
        return self.sources[0].examples.classes

    @property
    def is_text(self) -> bool:
        return isinstance(self.sources[0].examples.documents, TextDocuments)

    def examples(self, part: Subset) -> Examples:
        """All those of the part's source."""
        return self.sources[part.source].examples

    def targets(self, part: Subset) -> Targets:
        return self.examples(part).targets[part.picks]


def load(config: Config) -> Dataset:
    loaders = {"sample": _sample, "movie": _movie, "debates": _debates, "custom": _custom}
    data = config.data
    if data.corpus not in loaders:
        raise InputError(f"data.corpus must be one of {', '.join(loaders)}, not {data.corpus!r}")
    if data.corpus != "custom" and any((data.path, data.train, data.valid, data.test, data.folder, data.latent)):
        raise InputError(f"the {data.corpus} corpus has its own files; for yours, use +experiment=custom")
    if config.protocol.kind not in ("cross_validation", "authors"):
        raise InputError(f"protocol.kind must be cross_validation or authors, not {config.protocol.kind!r}")
    try:
        return loaders[data.corpus](config)
    except InputError as error:
        raise InputError(with_keys(str(error))) from error


def _all(number: int, source: LabelledFile) -> Subset:
    return Subset(number, np.arange(len(source.examples)))


def _sample(config: Config) -> Dataset:
    data = replace(config.data, path=str(files("svmsle") / "data_sample" / "reviews.csv"), rationale_column="verdicts")
    return _custom(replace(config, data=data))._replace(credit="Synthetic reviews from a seeded generator.")


def _public(config: Config, texts: list[list[str]], labels: list[str], **hints: Any) -> LabelledFile:
    documents = documents_of(texts, grid.base_recipe(config).language_code)
    classes = Classes.found_in(labels)
    return LabelledFile(Examples.of(documents, classes, classes.targets(labels), **hints))


def _movie(config: Config) -> Dataset:
    reviews = corpora.reviews()
    rationales = None
    credit = "Movie reviews: Pang and Lee (ACL 2004)."
    if config.data.rationales:
        try:
            rationales = corpora.rationales(reviews)
        except InputError as error:
            raise InputError(f"{error}; to do without rationales, add data.rationales=false 'also=[]'") from error
        credit += " Rationales: Zaidan, Eisner and Piatko (NAACL 2007)."
    source = _public(
        config, [review.sentences for review in reviews], [review.label for review in reviews], rationales=rationales
    )
    names, numbered = folds.named(source.examples, [review.number // 100 for review in reviews])
    return Dataset([source], folds.arranged(names, numbered, config.protocol), credit)


def _debates(config: Config) -> Dataset:
    speakers = corpora.speakers()
    texts = [[sentence for segment in speaker.segments for sentence in segment] for speaker in speakers]
    segments = offsets_of([len(segment) for speaker in speakers for segment in speaker.segments])
    starts = np.isin(np.arange(segments[-1]), segments)
    source = _public(config, texts, [speaker.vote for speaker in speakers], segment_starts=starts)
    train, valid, test = (
        Subset(0, np.flatnonzero([speaker.part == name for speaker in speakers])) for name in corpora.DEBATE_SEGMENTS
    )
    credit = "Floor debates: Thomas, Pang and Lee (EMNLP 2006)."
    return Dataset([source], [OuterFold("0", [TuningSplit(train, valid)], None, test)], credit)


def _custom(config: Config) -> Dataset:
    data = config.data
    match data.path, data.train, data.valid, data.test, data.folder:
        case str(path), None, None, None, None:
            whole = _read(config, path, data.latent)
            return Dataset([whole], _cut(config, path, whole))
        case None, str(train), valid, str(test), None:
            return _given(config, train, valid, test)
        case None, None, None, None, str(folder):
            if data.latent:
                raise InputError("data.folder has its own latent files, train.N, so data.latent does not apply")
            return _authors_layout(config, Path(folder))
    raise InputError("give data.path, or data.train and data.test (and perhaps data.valid), or data.folder")


def _given(config: Config, train: str, valid: str | None, test: str) -> Dataset:
    training = _read(config, train, config.data.latent)
    testing = _read(config, test, like=training)
    if valid is None:
        return Dataset([training, testing], _cut(config, train, training, _all(1, testing)))
    validating = _read(config, valid, like=training)
    fold = OuterFold("0", [TuningSplit(_all(0, training), _all(2, validating))], None, _all(1, testing))
    return Dataset([training, testing, validating], [fold])


def _cut(config: Config, path: str, source: LabelledFile, test: Subset | None = None) -> list[OuterFold]:
    examples = source.examples
    if config.data.fold_column is None:
        names, numbered = folds.stratified(examples, config.protocol.folds, config.seed)
        if test is None:
            numbered.warn_of_untested()
    else:
        names, numbered = _from_column(path, source, config.data.fold_column)
        if examples.groups is not None and _straddles(examples.groups, numbered.numbers):
            raise InputError("data.fold_column puts a group of data.group_column in more than one fold")
        if examples.fingerprints is not None and _straddles(examples.fingerprints, numbered.numbers):
            message = "data.fold_column puts equal texts in different folds, so the scores may be too high"
            warnings.warn(message, DataWarning, stacklevel=2)
    return folds.arranged(names, numbered, config.protocol, test)


def _from_column(path: str, source: LabelledFile, column: str) -> tuple[list[str], Folds]:
    assert source.table is not None
    keys = [label_key(cell) for cell in source.table.others[column]]
    is_blank = np.array([key is None for key in keys])
    if is_blank.any():
        raise FileError(path, f"has nothing in the column {column!r} in {counted(source.table, is_blank)}")
    return folds.named(source.examples, keys)


def _straddles(units: Ids, numbers: Ids) -> bool:
    return len(set(zip(units.tolist(), numbers.tolist(), strict=True))) > len(np.unique(units))


def _authors_layout(config: Config, folder: Path) -> Dataset:
    found = (re.fullmatch(r"train\.(\d+)\.txt", path.name) for path in folder.iterdir())
    numbers = sorted(int(name[1]) for name in found if name)
    if not numbers:
        raise FileError(
            folder, "has no train.0.txt; data.folder is for train.N.txt, valid.N.txt, train.N and test.0.txt"
        )
    has_latent = any((folder / f"train.{number}").exists() for number in numbers)
    sources: list[LabelledFile] = []
    parts: dict[str, Subset] = {}

    def part(name: str, latent: str | None = None, like: LabelledFile | None = None) -> Subset:
        if name not in parts:
            sources.append(_read(config, str(folder / name), latent, like))
            parts[name] = _all(len(sources) - 1, sources[-1])
        return parts[name]

    arranged = []
    for number in numbers:
        train = part(f"train.{number}.txt", str(folder / f"train.{number}") if has_latent else None)
        valid = part(f"valid.{number}.txt", like=sources[0])
        has_own_test = (folder / f"test.{number}.txt").exists()
        test = part(f"test.{number if has_own_test else 0}.txt", like=sources[0])
        arranged.append(OuterFold(str(number), [TuningSplit(train, valid)], None, test))
    return Dataset(sources, arranged)


def _names(columns: Any) -> tuple[str, ...]:
    return tuple(str(name) for name in (columns if isinstance(columns, list) else [columns]) if name is not None)


def _read(config: Config, path: str, latent: str | None = None, like: LabelledFile | None = None) -> LabelledFile:
    """Read a file to train on or, `like` that one, to evaluate on."""
    data = config.data
    labels = _names(data.label_column)
    columns = ColumnNames(
        text_columns=_names(data.text_column),
        label_column=next(iter(labels), None),
        more_label_columns=labels[1:],
        group_column=data.group_column,
        rationale_columns=_names(data.rationale_column),
        other_columns=(data.fold_column,) if data.fold_column else (),
        encoding=data.encoding,
    )
    recipe = grid.base_recipe(config)
    source = read_like(path, like, recipe.language_code) if like else read_training(path, columns, recipe, data.classes)
    if latent is None:
        return source
    guess = read_latent(latent, source.examples.documents.offsets)
    return source._replace(examples=replace(source.examples, given=guess))
