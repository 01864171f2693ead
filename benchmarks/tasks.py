"""The labelled corpora and their folds: the league's tasks, and the movie reviews of SVMSLE_DATA.

The league is a folder with tasks.json, peers.json and a NAME.jsonl.gz for each corpus, whose lines have `text`,
`label` and `fold`.
"""

import argparse
import gzip
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from svmsle.experiments import corpora

FEW_LABELS = 200
LEAGUE_FOLDS = 5
MOVIE_FOLDS = 10


class Document(NamedTuple):
    """`marked` is what people highlighted: a flag for each sentence of a movie review, or else spans of characters."""

    text: Any
    label: Any
    fold: int
    marked: Any = None
    polarity: Any = None


Split = tuple[list[Document], list[Document]]


def texts_of(documents: list[Document]) -> list[Any]:
    return [document.text for document in documents]


def labels_of(documents: list[Document]) -> list[Any]:
    return [document.label for document in documents]


def splits(documents: list[Document], folds: int, most: int | None = None) -> Iterator[Split]:
    """For each of the first folds, at most `most` training documents in a random order, and the test documents."""
    for fold in range(folds):
        training = [document for document in documents if document.fold != fold]
        order = np.random.default_rng(fold).permutation(len(training))[:most]
        yield [training[place] for place in order], [document for document in documents if document.fold == fold]


def few_labels(training: list[Document], keep_unlabelled: bool) -> list[Document]:
    unlabelled = [document._replace(label=None) for document in training[FEW_LABELS:]] if keep_unlabelled else []
    return training[:FEW_LABELS] + unlabelled


def movie_reviews() -> list[Document]:
    reviews = corpora.reviews()
    ends = np.cumsum([len(review.sentences) for review in reviews])
    marked = np.split(corpora.rationales(reviews), ends[:-1])
    return [
        Document(review.sentences, review.label, review.number // 100, flags)
        for review, flags in zip(reviews, marked, strict=True)
    ]


class League(NamedTuple):
    folder: Path

    @classmethod
    def at(cls, folder: str | None = None) -> "League":
        folder = folder or os.environ.get("SVMSLE_LEAGUE")
        if not folder:
            raise SystemExit("This needs the league's folder: give --league FOLDER, or set SVMSLE_LEAGUE.")
        return cls(Path(folder))

    def tasks(self) -> dict[str, dict[str, Any]]:
        return json.loads((self.folder / "tasks.json").read_text())

    def peer_scores(self, task: str) -> dict[str, Any]:
        return json.loads((self.folder / "peers.json").read_text())[task]

    def names(self) -> list[str]:
        return sorted(path.name.removesuffix(".jsonl.gz") for path in self.folder.glob("*.jsonl.gz"))

    def rows(self, name: str) -> list[Any]:
        with gzip.open(self.folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
            return [json.loads(line) for line in file]

    def corpus(self, name: str) -> list[Document]:
        return [Document(*map(row.get, Document._fields)) for row in self.rows(name)]

    def documents(self, task: str) -> list[Document]:
        """The task's corpus, with the labels grouped as it asks."""
        definition = self.tasks()[task]
        documents = self.corpus(definition["file"])
        if "classes" not in definition:
            return documents
        names = {label: name for name, labels in definition["classes"].items() for label in labels}
        return [document._replace(label=names[document.label]) for document in documents if document.label in names]


def add_league_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--league", metavar="FOLDER", help="the league's corpora (default: SVMSLE_LEAGUE)")
