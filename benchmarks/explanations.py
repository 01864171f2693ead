"""Measure whether explanations are faithful to the model, and how far people agree with them."""

import argparse
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline

from benchmarks import peers
from benchmarks.accuracy import agreement
from benchmarks.tables import print_header, print_row
from benchmarks.tasks import (
    LEAGUE_FOLDS,
    Document,
    League,
    add_league_argument,
    labels_of,
    movie_reviews,
    splits,
    texts_of,
)
from svmsle import SVMsle
from svmsle.analysis.metrics import Agreement

RANDOM_DRAWS = 5
LIME_SAMPLES = 500  # A tenth of its default, which is meant for hundreds of words and not some thirty sentences.
PEERS_SHARE = 0.3


def fitted(training: list[Document], options: Namespace) -> SVMsle:
    return SVMsle(encoder=options.encoder).fit(texts_of(training), labels_of(training))


def without(sentences: list[str], deleted: Iterable[int]) -> list[str]:
    return [sentences[index] for index in sorted(set(range(len(sentences))).difference(deleted))]


def deletion(options: Namespace) -> None:
    """A document that would lose every sentence is left out, since both deletions would be the same."""
    league, random = League.at(options.league), np.random.default_rng(0)
    corpora = {"movie reviews": movie_reviews()} | {name: league.documents(name) for name in ("restaurants", "hotels")}
    print_header("Corpus", "Documents", "Left out", "Sentences deleted", "Labels changed", "By random ones", "Ratio")
    for name, documents in corpora.items():
        changed, changed_by_chance, left_out, deleted, sentences = list[bool](), list[bool](), 0, 0, 0
        for training, test in splits(documents, options.folds):
            model = fitted(training, options)
            found = [(own.texts or [], own.extraction) for own in model.explain(texts_of(test))]
            kept = [(texts, chosen) for texts, chosen in found if len(chosen) < len(texts)]
            left_out += len(found) - len(kept)
            deleted += sum(len(chosen) for _, chosen in kept)
            sentences += sum(len(texts) for texts, _ in kept)
            labels = model.predict([texts for texts, _ in kept])
            changed.extend(model.predict([without(texts, chosen) for texts, chosen in kept]) != labels)
            for _ in range(RANDOM_DRAWS):
                rests = [without(texts, random.permutation(len(texts))[: len(chosen)]) for texts, chosen in kept]
                changed_by_chance.extend(model.predict(rests) != labels)
        ours, chance = np.mean(changed), np.mean(changed_by_chance)
        shares = (f"{share:.1%}" for share in (deleted / sentences, ours, chance))
        print_row(name, f"{len(changed):,}", left_out, *shares, f"{ours / chance:.1f}")


def flat_ranking(pipeline: Pipeline, sentences: list[str]) -> np.ndarray:
    """The sentences' indexes, from the one that speaks most for the predicted label."""
    margin, *scores = pipeline.decision_function([" ".join(sentences), *sentences])
    return np.argsort(-np.sign(margin) * np.array(scores))


def lime_ranking(pipeline: Pipeline, sentences: list[str]) -> np.ndarray:
    from lime.lime_text import LimeTextExplainer

    explainer = LimeTextExplainer(
        split_expression=r"\n", bow=False, mask_string="", feature_selection="none", random_state=0
    )
    text = "\n".join(sentences)
    label = int(pipeline.predict_proba([text]).argmax())
    found = explainer.explain_instance(text, pipeline.predict_proba, labels=[label], num_samples=LIME_SAMPLES)
    return np.array([index for index, _ in sorted(found.as_map()[label], key=lambda pair: -pair[1])])


def timed_each(explain: Callable[[list[str]], Any], documents: list[Document]) -> tuple[list[Any], str]:
    explain(documents[0].text)  # Imports and loading are left out of the time.
    start = perf_counter()
    found = [explain(document.text) for document in documents]
    return found, f"{1000 * (perf_counter() - start) / len(documents):,.1f} ms"


def lime(options: Namespace) -> None:
    """The peers only rank sentences, so they take a fixed share and then as many as svmsle took."""
    training, test = next(splits(movie_reviews(), 1))
    sample = [document for document in test if document.marked.any()][: options.documents]
    model = fitted(training, options)
    pipeline = make_pipeline(peers.word_features(), peers.logistic_model())
    pipeline.fit(peers.whole_texts(training), labels_of(training))

    def print_agreement(method: str, extractions: list[Any], time: str) -> Agreement:
        total = Agreement.total(list(map(agreement, sample, extractions)))
        print_row(method, *(f"{measure:.3f}" for measure in (total.precision, total.recall, total.f1)), time)
        return total

    print_header(f"On {len(sample)} movie reviews", "Precision", "Recall", "F1", "Time for a document")
    ours, time = timed_each(lambda text: model.explain([text])[0].extraction, sample)
    total = print_agreement("svmsle, with its vectors cached" if options.encoder else "svmsle", ours, time)
    print_row("As many random sentences", "", "", f"{total.f1_of_random:.3f}", "")
    for method, rank in ("A flat model's top sentences", flat_ranking), (f"LIME, {LIME_SAMPLES} samples", lime_ranking):
        rankings, time = timed_each(partial(rank, pipeline), sample)
        shares = [ranking[: max(1, round(PEERS_SHARE * len(ranking)))] for ranking in rankings]
        print_agreement(f"{method}: {PEERS_SHARE:.0%} of each document", shares, time)
        as_many = [ranking[: len(own)] for ranking, own in zip(rankings, ours, strict=True)]
        print_agreement(f"{method}: as many as svmsle", as_many, time)


def highlighted_characters(document: Document, sentences: list[str]) -> Iterator[np.ndarray]:
    """For each sentence, whether people highlighted each character. Its spacing may differ from the text's."""
    flags, end = np.zeros(len(document.text), np.bool_), 0
    for start, stop in document.marked:
        flags[start:stop] = True
    for sentence in sentences:
        own = np.zeros(len(sentence), np.bool_)
        for letter in re.finditer(r"\w", sentence):
            end = document.text.index(letter[0], end) + 1
            own[letter.start()] = flags[end - 1]
        yield own


def words(options: Namespace) -> None:
    marked, extracted, every = list[np.bool_](), list[np.bool_](), list[np.bool_]()
    for training, test in splits(League.at(options.league).documents("restaurants"), options.folds):
        read = [document for document in test if document.marked]
        for document, explanation in zip(read, fitted(training, options).explain(texts_of(read)), strict=True):
            for index, flags in enumerate(highlighted_characters(document, explanation.texts or [])):
                hits = [flags[w.start : w.stop].any() for w in explanation.words(index) if re.search(r"\w", w.text)]
                every.extend(hits)
                if index in explanation.extraction:
                    extracted.extend(hits)
                    marked.extend(flags[word.start : word.stop].any() for word in explanation.marked_words(index))
    print_header("Words of `restaurants`", "How many", "Highlighted by people")
    for title, hits in ("Marked words", marked), ("Any word of our sentences", extracted), ("Any word (chance)", every):
        print_row(title, f"{len(hits):,}", f"{np.mean(hits):.1%}")


def polarity(options: Namespace) -> None:
    """A model of `restaurants` reads `spot_restaurants`. Chance gives the same answers to random sentences."""
    league, signs = League.at(options.league), {"neg": -1, "pos": 1}
    model, documents = fitted(league.documents("restaurants"), options), league.corpus("spot_restaurants")
    for_label, against, leanings = [], [], []
    explained = (model.explain(texts_of(documents), label=label) for label in (None, "pos", "neg"))
    for document, own, positive, negative in zip(documents, *explained, strict=True):
        for_label += [(signs[own.speaks_for(index)], document.polarity[index]) for index in own.extraction]
        against += [(signs[own.speaks_for(index)], document.polarity[index]) for index in own.opposition]
        leanings += list(zip(np.sign(positive.scores - negative.scores), document.polarity, strict=True))
    everyone = Counter(theirs for _, theirs in leanings)
    polar = [(ours, theirs) for ours, theirs in leanings if theirs]
    print_header("Sentences of `spot_restaurants`", "How many", "People agree", "Call it neutral", "Chance agreement")
    for title, pairs, pool in (
        ("`sentences`", for_label, everyone),
        ("`against`", against, everyone),
        ("All that people call positive or negative, by their scores", polar, Counter(sign for _, sign in polar)),
    ):
        ours, theirs = np.array(pairs).reshape(-1, 2).T
        chance = np.mean([pool[sign] for sign in ours]) / pool.total()
        shares = np.mean(ours == theirs), np.mean(theirs == 0), chance
        print_row(title, len(pairs), *(f"{share:.1%}" for share in shares))


GROUPS = {group.__name__: group for group in (deletion, words, polarity, lime)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.explanations", description=__doc__)
    add_league_argument(parser)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS), help="the tables to make")
    parser.add_argument("--encoder", action="store_true", help="add the default encoder")
    folds = range(1, LEAGUE_FOLDS + 1)
    parser.add_argument("--folds", type=int, choices=folds, default=LEAGUE_FOLDS, help="test only the first folds")
    parser.add_argument("--documents", type=int, default=100, metavar="N", help="for LIME (default 100, at most 200)")
    options = parser.parse_args()
    for name in options.only:
        GROUPS[name](options)


if __name__ == "__main__":
    main()
