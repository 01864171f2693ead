"""`svmsle explain`."""

import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from svmsle.cli.arguments import READING, UsageError, refuse
from svmsle.errors import FileError
from svmsle.formats.files import STANDARD_OUTPUT, check_writable, is_stream, is_text, status_stream, whole_file
from svmsle.learning.classifier import Classifier
from svmsle.reports import files
from svmsle.reports.records import Explanations


def explain(options: Namespace) -> None:
    output = STANDARD_OUTPUT if options.output in (None, "-") else options.output
    check_writable(output, options.data, options.model)
    kind = options.format or ("txt" if is_stream(output) else Path(output).suffix.lower().removeprefix("."))
    if kind not in ("html", "jsonl", "csv", "txt"):
        raise UsageError(f"{output} does not end in .html, .jsonl, .csv or .txt; rename it, or give --format")
    classifier = Classifier.load(options.model)
    explanations = _of_text(classifier, options) if classifier.vocabulary else _of_features(classifier, options)
    with whole_file(output) as file:
        file.writelines(_render(kind, explanations, classifier, options.data, output))
    status = sys.stdout if kind == "txt" else status_stream(output)
    if labelled := sum(found.true_label is not None for found in explanations):
        correct = labelled - sum(found.is_mistake for found in explanations)
        print(f"Accuracy: {correct / labelled:.2%} ({correct:,} of {labelled:,} labelled documents)", file=status)


def _of_features(classifier: Classifier, options: Namespace) -> Explanations:
    from svmsle.formats.original.data import read_corpus

    refuse(options, READING, f"is for text, but {options.model} was trained on features")
    path = "/dev/stdin" if options.data == "-" else options.data
    if is_text(path):
        raise FileError(options.model, f"was trained on features, so it cannot explain the text in {options.data}")
    corpus = read_corpus(path)
    return classifier.explain(corpus, range(1, len(corpus) + 1), corpus.labels)


def _of_text(classifier: Classifier, options: Namespace) -> Explanations:
    from svmsle.cli.reading import read_unlabelled

    ids, texts, truth = read_unlabelled(options, classifier)
    return classifier.explain(texts, ids, truth)


def _render(kind: str, explanations: Explanations, classifier: Classifier, source: str, output: str) -> Iterable[bytes]:
    if kind == "jsonl":
        return files.json_lines(explanations)
    if kind == "csv":
        return [files.csv_table(explanations)]
    if kind == "html":
        from svmsle.reports.html import page_html

        title = f"Explanations for {'standard input' if source == '-' else Path(source).resolve().name}"
        return map(str.encode, page_html(explanations, classifier.classes, title))
    from svmsle.reports import terminal

    screen = terminal.console()
    colour = output == STANDARD_OUTPUT and screen.is_terminal and not screen.no_color
    return map(str.encode, terminal.explanation_lines(explanations, colour))
