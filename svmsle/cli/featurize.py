"""`svmsle featurize`."""

import warnings
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from svmsle.cli.arguments import UsageError, columns_of, recipe_of, refuse
from svmsle.cli.model_input import featurised_whole
from svmsle.data.classes import Targets
from svmsle.data.documents import sentences_of
from svmsle.data.examples import Examples
from svmsle.data.from_files import read_training
from svmsle.engine.corpus import Corpus, Labels
from svmsle.engine.model import labels_of
from svmsle.errors import DataWarning, FileError, abridged
from svmsle.features.text import TextFeaturiser
from svmsle.formats.files import check_apart, check_writable, is_text, whole_file, write_bytes
from svmsle.formats.original.data_writer import write_corpus
from svmsle.formats.original.latent import guess_lines
from svmsle.model import storage
from svmsle.model.classifier import Classifier, Origin
from svmsle.model.kinds import Kind, TwoClasses
from svmsle.model.recipe import GUESSES, Recipe
from svmsle.model.rule import Rule
from svmsle.model.scorers import LatentModels
from svmsle.reports.safety import csv_bytes, json_line, printable
from svmsle.training.first_guess import first_guess, with_lexicon_polarity
from svmsle.training.plans import plans_for

VOCABULARY = "vocabulary.npz"


class _Contents(NamedTuple):
    """`corpus` has the labels that the file will have."""

    examples: Examples
    corpus: Corpus
    vocabulary: Classifier


def featurize(options: Namespace) -> None:
    recipe = _recipe(options)
    folder = Path(options.folder)
    name = options.name or ("input" if options.data == "-" else Path(options.data).resolve().stem)
    check_apart(folder, options.data)
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}{suffix}" for suffix in (".txt", ".latent", ".sentences.jsonl")]
    for path in paths:
        check_writable(path, options.data, options.lexicon)

    features = _apply(options, folder, name) if options.vocabulary else _learn(options, recipe, folder, name)
    guess = _guess_lines(features, recipe)
    if not options.vocabulary:
        _save_vocabulary(features.vocabulary, folder, name)
    write_corpus(paths[0], features.corpus)
    write_bytes(paths[1], guess)
    with whole_file(paths[2]) as file:
        file.writelines(json_line({"text": sentences}) for sentences in sentences_of(features.examples.documents))
    names = features.vocabulary.classes.names
    labels = f"{names[0]} as -1 and {names[1]} as 1" if features.corpus.labels.any() else "0 for no label"
    print(printable(f"Wrote {len(features.corpus):,} documents to {paths[0]}, with {labels}."))
    vocabulary = options.vocabulary or folder / VOCABULARY
    print(printable(f"Their first guess is {paths[1]}, and their vocabulary {vocabulary}."))


def _recipe(options: Namespace) -> Recipe:
    if options.init not in (None, *GUESSES):
        raise UsageError(f"--init must be one of {', '.join(GUESSES)}, not {options.init!r}")
    return recipe_of(options, features=options.features or "bigrams", init=options.init or "last")


def _learn(options: Namespace, recipe: Recipe, folder: Path, name: str) -> _Contents:
    if options.data == "-" or not is_text(options.data):
        raise FileError(options.data, "is not a labelled table or folder; for other text, give --vocabulary")
    for file in VOCABULARY, "vocabulary.csv":
        check_writable(folder / file, options.data, options.lexicon)
    data = read_training(options.data, columns_of(options), recipe, options.classes)
    examples = data.examples
    classes = examples.classes
    if len(classes) > 2:
        raise FileError(
            options.data,
            f"has {len(classes)} classes ({abridged(classes.names)}), but the original's files hold two; "
            "choose or group them, as in --classes A B or --classes neg=1,2 pos=4,5",
        )
    # These files hold the sentences themselves, so the vocabulary hides no word.
    plan = plans_for(recipe, TextFeaturiser(recipe.language_code, hides_words=False), examples)[0]
    featuriser, corpus = plan.featuriser.fit(examples)
    origin = Origin(plan.preset.name, source=printable(name))
    vocabulary = Classifier(featuriser, LatentModels(()), Rule.plain(plan.kind), recipe=recipe, origin=origin)
    labelled = corpus.labelled(plan.kind.signs(examples.targets, 0))
    return _Contents(examples, labelled, vocabulary.remembering(data.columns))


def _save_vocabulary(vocabulary: Classifier, folder: Path, name: str) -> None:
    saved = folder / VOCABULARY
    others = [path.stem for path in folder.glob("*.latent") if path.stem != name]
    if others and saved.exists() and not _have_same_features(vocabulary, storage.load(saved, trained=False)):
        cause = f"gave {others[0]}.txt its feature ids, which a new vocabulary would not match"
        raise FileError(saved, f"{cause}; pass it as --vocabulary, or give another folder")
    storage.save(vocabulary, saved)
    _list_features(vocabulary, folder / "vocabulary.csv")


def _list_features(vocabulary: Classifier, path: Path) -> None:
    names = vocabulary.text_featuriser("--vocabulary").feature_names()
    write_bytes(path, csv_bytes(("id", "feature"), enumerate(names, 1), "utf-8-sig"))


def _have_same_features(first: Classifier, second: Classifier) -> bool:
    record, arrays = first.featuriser.state()
    other_record, others = second.featuriser.state()
    return record == other_record and all(np.array_equal(array, others[name]) for name, array in arrays.items())


def _apply(options: Namespace, folder: Path, name: str) -> _Contents:
    refuse(options, ("features", "min_count", "language", "classes"), "is fixed by --vocabulary")
    path = Path(options.vocabulary)
    saved = folder / VOCABULARY
    vocabulary = storage.load(path / VOCABULARY if path.is_dir() else path, trained=False)
    vocabulary.text_featuriser("--vocabulary")
    if saved.exists() and storage.load(saved, trained=False).origin.source == printable(name):
        raise FileError(folder / f"{name}.txt", "is the training data of this folder; give another --name or folder")
    # A model has no list of its ids beside it, as a vocabulary has.
    listed = folder / f"{name}.features.csv"
    if vocabulary.is_trained:
        check_writable(listed, options.data, options.lexicon)
    _, targets, documents, corpus = featurised_whole(options, vocabulary)
    if vocabulary.is_trained:
        _list_features(vocabulary, listed)
    examples = Examples.of(documents, vocabulary.classes, targets)
    return _Contents(examples, corpus.labelled(_signs(targets, vocabulary.kind)), vocabulary)


def _signs(targets: Targets, kind: Kind) -> Labels:
    classes = kind.classes
    targets = classes.strata(targets)
    signs = np.where(targets >= 0, labels_of(targets > 0), np.int8(0))
    if not isinstance(kind, TwoClasses) and signs.any():
        reason = f"the model has {len(classes)} classes, and the original's files hold one of two"
    elif signs.min() == 0 and signs.max() == 1:
        reason = "with only the labels 1 and 0, 0 would mean -1"
    else:
        return signs
    warnings.warn(f"every document is written unlabelled: {reason}", DataWarning, stacklevel=1)
    return np.zeros_like(signs)


def _guess_lines(features: _Contents, recipe: Recipe) -> bytes:
    examples, corpus, _ = features
    if recipe.init == "lexicon":
        examples = with_lexicon_polarity(examples, recipe.lexicon)
    guess = first_guess(examples, corpus, str(recipe.init), recipe.settings(), recipe.random_state)
    return guess_lines(guess, corpus.offsets)
