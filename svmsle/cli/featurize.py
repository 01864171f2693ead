"""`svmsle featurize`."""

import warnings
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import orjson

from svmsle.cli.arguments import FEATURES, feature_options, named_columns, refuse, refuse_unused_lexicon
from svmsle.cli.reading import read_examples, read_unlabelled
from svmsle.engine.settings import Settings
from svmsle.errors import FileError
from svmsle.formats.files import check_writable, is_text, whole_file, write_bytes
from svmsle.formats.original.data_writer import write_corpus
from svmsle.formats.original.latent import guess_lines
from svmsle.learning.classifier import Classifier
from svmsle.learning.examples import Examples
from svmsle.learning.fitting import Featurised, Recipe
from svmsle.reports.safety import csv_bytes, printable

VOCABULARY = "vocabulary.npz"


def featurize(options: Namespace) -> None:
    refuse_unused_lexicon(options)
    folder = Path(options.folder)
    name = options.name or ("input" if options.data == "-" else Path(options.data).resolve().stem)
    if folder.resolve().is_relative_to(Path(options.data).resolve()):
        raise FileError(folder, "is inside DATA, where its files would be read as documents; give another folder")
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}{suffix}" for suffix in (".txt", ".latent", ".sentences.jsonl")]
    for path in paths:
        check_writable(path, options.data, options.lexicon)

    examples, featuriser = _apply(options, folder, name) if options.vocabulary else _learn(options, folder, name)
    texts, guessed = (
        examples.documents,
        examples.with_lexicon(options.lexicon) if options.init == "lexicon" else examples,
    )
    guess = guessed.first_guess(options.init, Settings(size=options.size), options.seed)
    write_corpus(paths[0], featuriser.features(texts).labelled(examples.labels))
    write_bytes(paths[1], guess_lines(guess, texts.offsets))
    with whole_file(paths[2]) as file:
        file.writelines(orjson.dumps({"text": sentences}) + b"\n" for sentences in getattr(texts, "sentences", ()))
    negative, positive = featuriser.classes
    print(printable(f"Wrote {len(examples):,} documents to {paths[0]}, with {negative} as -1 and {positive} as 1."))
    print(
        printable(f"Their first guess is {paths[1]}, and their vocabulary {options.vocabulary or folder / VOCABULARY}.")
    )


def _learn(options: Namespace, folder: Path, name: str) -> tuple[Examples, Classifier]:
    if options.data == "-" or not is_text(options.data):
        raise FileError(options.data, "is not a labelled table or folder; for other text, give --vocabulary")
    saved, listed = folder / VOCABULARY, folder / "vocabulary.csv"
    check_writable(listed, options.data, options.lexicon)
    recipe = Recipe(**feature_options(options))
    examples, classes = read_examples(options.data, options, recipe.language)
    recorded = {"source": printable(name), "columns": named_columns(options)}
    featuriser = replace(Featurised.of(examples, recipe, classes).blank, parameters=recorded)
    content = featuriser.npz_bytes()
    others = [path.stem for path in folder.glob("*.latent") if path.stem != name]
    if others and saved.exists() and saved.read_bytes() != content:
        cause = f"gave {others[0]}.txt its feature ids, which a new vocabulary would not match"
        raise FileError(saved, f"{cause}; pass it as --vocabulary, or give another folder")
    write_bytes(saved, content)
    write_bytes(listed, csv_bytes(("id", "feature"), enumerate(featuriser.feature_names, 1), "utf-8-sig"))
    return examples, featuriser


def _apply(options: Namespace, folder: Path, name: str) -> tuple[Examples, Classifier]:
    refuse(options, (*FEATURES, "classes"), "is fixed by --vocabulary")
    path = Path(options.vocabulary)
    featuriser = Classifier.load(path / VOCABULARY if path.is_dir() else path, trained=False)
    if featuriser.vocabulary is None:
        raise FileError(path, "holds no vocabulary, since it was trained on features")
    saved = folder / VOCABULARY
    if saved.exists() and (Classifier.load(saved, trained=False).parameters or {}).get("source") == printable(name):
        raise FileError(folder / f"{name}.txt", "is the training data of this folder; give another --name or folder")
    _, texts, labels = read_unlabelled(options, featuriser)
    if labels.min() == 0 and labels.max() == 1:
        warnings.warn(
            "every document is written unlabelled: with only the labels 1 and 0, 0 would mean -1", stacklevel=1
        )
        labels[:] = 0
    return Examples(texts, labels), featuriser
