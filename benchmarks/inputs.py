"""Write the benchmarks' inputs: python -m benchmarks.inputs FOLDER NAME"""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.tasks import League
from svmsle.engine.blocks import Block, Sparse
from svmsle.engine.corpus import Corpus, unit_rows
from svmsle.engine.settings import Settings
from svmsle.engine.training.guesses import positional
from svmsle.experiments import corpora
from svmsle.formats.original.data_writer import write_corpus
from svmsle.formats.original.latent import guess_lines
from svmsle.reports.safety import csv_bytes

Document = tuple[int, list[str]]


def save(stem: Path, corpus: Corpus) -> None:
    write_corpus(stem.with_suffix(".txt"), corpus)
    stem.with_suffix(".latent").write_bytes(guess_lines(positional("last", corpus.offsets, Settings()), corpus.offsets))


def word_features(stem: Path, documents: Sequence[Document], counted: Sequence[Document] = ()) -> None:
    """The paper's features, with six digits as scripts write them: words seen four times, binary, at unit length."""
    counts = Counter(word for _, sentences in counted or documents for text in sentences for word in text.split())
    ids = {word: number for number, word in enumerate(sorted(word for word in counts if counts[word] >= 4), 1)}

    def pairs(found: set[int], prefix: str = "") -> str:
        value = f"{max(1, len(found)) ** -0.5:.6g}"
        return "".join(f" {prefix}{number}:{value}" for number in sorted(found))

    with open(stem.with_suffix(".txt"), "w") as file:
        for label, sentences in documents:
            rows = [{ids[word] for word in text.split() if word in ids} for text in sentences]
            file.write(f"{label} {len(rows)}\n")
            file.writelines(f"{index}{pairs(row)}{pairs(row, 'S')}\n" for index, row in enumerate(rows))
            file.write(f"{len(rows)}{pairs(set().union(*rows))}\n\n")
    offsets = np.cumsum([0, *(len(sentences) for _, sentences in documents)])
    stem.with_suffix(".latent").write_bytes(guess_lines(positional("last", offsets, Settings()), offsets))


def reviews(first: int = 0, last: int = 1000) -> list[Document]:
    return [(1 if one.label == "pos" else -1, one.sentences) for one in corpora.reviews() if first <= one.number < last]


def debates(stem: Path) -> None:
    speakers = [one for one in corpora.speakers() if one.part == "training_set"]
    word_features(
        stem, [(1 if one.vote == "Y" else -1, [text for part in one.segments for text in part]) for one in speakers]
    )


def short(stem: Path) -> None:
    pieces = [(label, text[start : start + 2]) for label, text in reviews() for start in range(0, len(text), 2)]
    word_features(stem, pieces)


def long(stem: Path, sentences: int) -> None:
    documents, random = reviews(), np.random.default_rng(0)
    pools = {label: [text for own, texts in documents if own == label for text in texts] for label in (1, -1)}
    drawn = [
        (label, [pools[label][pick] for pick in random.choice(len(pools[label]), sentences)]) for label in (1, -1) * 3
    ]
    word_features(stem, drawn, documents)


def hashed(stem: Path, spread: bool) -> None:
    """A million distinct ids, from 1 up or spread over 32 bits. A few common ones carry the label."""
    random, documents, length, width = np.random.default_rng(0), 2000, 25, 1_000_000
    labels, rows = np.resize([1, -1], documents), documents * length
    leaning = np.repeat(labels > 0, length)[:, None] == (random.random((rows, 5)) < 0.53)
    columns = np.hstack([random.permutation(width).reshape(rows, -1), 2 * random.integers(0, 500, (rows, 5)) + leaning])
    matrix = sparse.csr_array(
        (np.ones(columns.size, np.float32), columns.ravel(), np.arange(rows + 1) * columns.shape[1])
    )
    corpus = Corpus.from_matrices(unit_rows(matrix), np.full(documents, length))
    ids = np.arange(1, width + 1) * (4093 if spread else 1)
    blocks = (Block(Sparse.of(own.to_matrix(), ids)) for own in (corpus.polarity, corpus.subjectivity, corpus.document))
    save(stem, Corpus(next(blocks), next(blocks), next(blocks), corpus.offsets, labels.astype(np.int8)))


def dense(stem: Path) -> None:
    random, documents, length, width = np.random.default_rng(0), 1000, 20, 128
    labels = np.resize([1, -1], documents)
    signal = np.outer(np.repeat(labels, length) * (random.random(documents * length) < 0.3), random.normal(size=width))
    matrix = (random.normal(size=signal.shape) + 0.08 * signal) / width**0.5
    save(stem, Corpus.from_matrices(matrix.round(5), np.full(documents, length)).labelled(labels))


def one_word(stem: Path, documents: int) -> None:
    """Documents of one sentence of one word, from 5,000 words that each lean to a label."""
    random, width = np.random.default_rng(0), 5000
    leanings, words = random.random(width), random.integers(width, size=documents)
    labels = np.where(random.random(documents) < leanings[words], 1, -1)
    matrix = sparse.csr_array((np.ones(documents, np.float32), words, np.arange(documents + 1)), (documents, width))
    save(stem, Corpus.from_matrices(matrix, np.ones(documents)).labelled(labels))


def passages(stem: Path, count: int, first: int = 0, last: int = 800) -> None:
    """Overlapping passages of about 1.3 kB from some of the reviews.

    The stars are made up from the label, for timing alone, and `some_labels` has a label in every fifth row.
    """
    documents, random, rows = reviews(first, last), np.random.default_rng(0), []
    for row, pick in enumerate(random.integers(len(documents), size=count)):
        sign, sentences = documents[pick]
        start, text = random.integers(len(sentences)), ""
        while len(text) < 1220:
            text, start = f"{text} {sentences[start % len(sentences)]}", start + 1
        label, stars = "pos" if sign > 0 else "neg", 3 + sign * (len(sentences) % 3)
        rows.append((text.strip(), label, stars, "" if row % 5 else label))
    stem.with_suffix(".csv").write_bytes(csv_bytes(("text", "label", "stars", "some_labels"), rows))


def news(stem: Path, halved: bool) -> None:
    """The league's German news with its nine topics, or with those put into two groups."""
    documents = League.at().corpus("german_news")
    topics = sorted({document.label for document in documents})
    names = {topic: f"group {number % 2}" if halved else topic for number, topic in enumerate(topics)}
    rows = [(document.text, names[document.label]) for document in documents]
    stem.with_suffix(".csv").write_bytes(csv_bytes(("text", "label"), rows))


def league_table(stem: Path) -> None:
    """A task of the league in a random order, with the ratings of reviews grouped into two classes."""
    league = League.at()
    if stem.name == "banking77":
        rows = [(row["text"], row["label"]) for row in League(league.folder / "few").rows(stem.name)]
    else:
        rows = [(document.text, document.label) for document in league.documents(stem.name)]
    order = np.random.default_rng(0).permutation(len(rows))
    stem.with_suffix(".csv").write_bytes(csv_bytes(("text", "label"), [rows[place] for place in order]))


def intents(stem: Path, classes: int, for_each: int) -> None:
    """Made-up queries: seven words as common as in the reviews, and four of their class's own twelve."""
    random = np.random.default_rng(0)
    tokens = np.array([word for _, sentences in reviews(0, 100) for text in sentences for word in text.split()])
    cues = random.choice(np.unique(tokens), (classes, 12))
    rows = [
        (" ".join(random.permutation([*random.choice(tokens, 7), *random.choice(cues[label], 4)])), f"intent {label}")
        for label in random.permutation(np.repeat(np.arange(classes), for_each))
    ]
    stem.with_suffix(".csv").write_bytes(csv_bytes(("text", "label"), rows))


def short_texts(stem: Path, count: int) -> None:
    """The starts of two sentences of one review, about 110 bytes. `some_labels` has a label in 1,000 rows."""
    random = np.random.default_rng(0)
    documents = [
        ("pos" if sign > 0 else "neg", [" ".join(text.split()[:11]).rstrip(" .") + "." for text in sentences])
        for sign, sentences in reviews()
    ]
    rows = []
    picks = random.integers(len(documents), size=count).tolist()
    for row, (pick, places) in enumerate(zip(picks, random.random((count, 2)).tolist(), strict=True)):
        label, starts = documents[pick]
        text = " ".join(starts[int(place * len(starts))] for place in places)
        rows.append((text, label, "" if row % (count // 1000) else label))
    stem.with_suffix(".csv").write_bytes(csv_bytes(("text", "label", "some_labels"), rows))


MAKERS: dict[str, Callable[[Path], None]] = {
    "movies": lambda stem: word_features(stem, reviews(0, 800), reviews()),
    "movies10": lambda stem: word_features(stem, reviews(0, 800) * 10, reviews()),
    "movies200": lambda stem: word_features(stem, reviews(900, 1000), reviews()),
    "debates": debates,
    "short": short,
    "long2000": lambda stem: long(stem, 2_000),
    "long20000": lambda stem: long(stem, 20_000),
    "million": lambda stem: hashed(stem, spread=False),
    "hashed": lambda stem: hashed(stem, spread=True),
    "dense": dense,
    "words50000": lambda stem: one_word(stem, 50_000),
    "words500000": lambda stem: one_word(stem, 500_000),
    **{f"texts{count}": partial(passages, count=count) for count in (200, 1_000, 2_500, 10_000, 25_000)},
    "unseen25000": lambda stem: passages(stem, 25_000, 800, 1000),
    "unseen50000": lambda stem: passages(stem, 50_000, 800, 1000),
    "unseen250000": lambda stem: passages(stem, 250_000, 800, 1000),
    **dict.fromkeys(("hotels", "speakers", "banking77", "german_news", "chinese", "arabic"), league_table),
    **{f"short{count}": partial(short_texts, count=count) for count in (100_000, 1_000_000)},
    "intents150": lambda stem: intents(stem, 150, 150),
    "intents1000": lambda stem: intents(stem, 1000, 30),
    "news9": lambda stem: news(stem, halved=False),
    "news2": lambda stem: news(stem, halved=True),
}

if __name__ == "__main__":
    MAKERS[sys.argv[2]](Path(sys.argv[1], sys.argv[2]))
