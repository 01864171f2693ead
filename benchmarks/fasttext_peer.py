"""fastText as an estimator, so that it is timed by the same code as the others, preprocessing included."""

import tempfile
from pathlib import Path

import fasttext

_PREFIX = "__label__"


def _prepared(text: str) -> str:
    """As in its tutorial: lower case, with spaces around punctuation. Replacing is faster than a pattern."""
    text = text.lower().replace("\n", " ")
    for mark in ".!?,'/()":
        text = text.replace(mark, f" {mark} ")
    return text


class FastText:
    def fit(self, texts: list[str], labels: list[str]) -> "FastText":
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            file.writelines(f"{_PREFIX}{label} {_prepared(text)}\n" for text, label in zip(texts, labels, strict=True))
            file.flush()
            self.model = fasttext.train_supervised(file.name, wordNgrams=2, dim=10, lr=0.8, thread=2, verbose=0)
        return self

    def predict(self, texts: list[str]) -> list[str]:
        labels, _ = self.model.predict([_prepared(text) for text in texts])
        return [best.removeprefix(_PREFIX) for (best,) in labels]

    def __getstate__(self) -> bytes:
        with tempfile.NamedTemporaryFile() as file:
            self.model.save_model(file.name)
            return Path(file.name).read_bytes()

    def __setstate__(self, state: bytes) -> None:
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(state)
            self.model = fasttext.load_model(file.name)
