"""`svmsle inspect`."""

from argparse import Namespace
from itertools import zip_longest

import numpy as np

from svmsle.engine.settings import Mode
from svmsle.engine.space import Weights, union
from svmsle.learning.classifier import Classifier
from svmsle.reports import terminal
from svmsle.reports.safety import printable


def inspect(options: Namespace) -> None:
    classifier = Classifier.load(options.model)
    model, (negative, positive) = classifier.model, classifier.classes
    facts = model.settings.as_numbers()
    facts |= {name: value for name, value in (classifier.parameters or {}).items() if name in ("C", "rounds")}
    if classifier.vocabulary:
        facts |= {"language": classifier.language, "features": len(classifier.vocabulary)}
    print(printable(", ".join(f"{name} {value}" for name, value in facts.items())))

    ids = union(model.polarity.ids, model.document.ids)
    polarities = {
        Mode.FLAT: {"Polarity": model.document},
        Mode.SENTENCES: {"Polarity": model.polarity},
        Mode.COMBINED: {"Sentence polarity": model.polarity, "Document polarity": model.document},
        Mode.SMOOTHED: {"Polarity": Weights(ids, model.polarity.at(ids) + model.document.at(ids))},
    }
    for title, weights in polarities[model.settings.mode].items():
        # A feature's value is its scale, so this is what its presence adds to a score.
        scales = classifier.vocabulary.scales[weights.ids - 1] if classifier.vocabulary else 1
        _show(
            title,
            (f"for {positive}", f"for {negative}"),
            Weights(weights.ids, weights.values * scales),
            classifier,
            options.top,
        )
    if model.settings.mode != Mode.FLAT:
        _show("Subjectivity", ("for extracting", "against extracting"), model.subjectivity, classifier, options.top)


def _show(title: str, sides: tuple[str, str], weights: Weights, classifier: Classifier, top: int) -> None:
    names = classifier.feature_names

    def strongest(sign: int) -> list[tuple[str, str]]:
        order = np.argsort(-sign * weights.values, kind="stable")[:top]
        found = zip(weights.ids[order].tolist(), weights.values[order].tolist(), strict=True)
        return [
            (names[feature - 1] if names else f"id {feature}", f"{value:+.3g}")
            for feature, value in found
            if sign * value > 0
        ]

    print(f"\n{title}")
    rows = zip_longest(strongest(1), strongest(-1), fillvalue=("", ""))
    terminal.print_table((sides[0], "weight", sides[1], "weight"), ((*first, *second) for first, second in rows))
