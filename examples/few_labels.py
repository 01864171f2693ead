"""Learn from a few labelled reviews and many unlabelled ones, and list those to label next."""

from pathlib import Path

import pandas as pd

from svmsle import SVMsle

LABELLED = 60

reviews = pd.read_csv("data_sample/reviews.csv")
test = pd.read_csv("data_sample/new_reviews.csv")
labelled, unlabelled = reviews[:LABELLED], reviews[LABELLED:]

# With so few labels, encoder=True is worth trying too.
alone = SVMsle().fit(labelled.text, labelled.label)
labels = list(labelled.label) + [None] * len(unlabelled)
self_trained = SVMsle(self_train=True).fit(reviews.text, labels)
print(f"Accuracy from {LABELLED} labels: {alone.score(test.text, test.label):.1%}")
print(f"With {len(unlabelled)} unlabelled reviews too: {self_trained.score(test.text, test.label):.1%}")

suggested = SVMsle().suggest(reviews.text, labels, 20)
Path("outputs").mkdir(exist_ok=True)
reviews.iloc[suggested][["text"]].assign(label="").to_csv("outputs/to_label.csv", index=False)
print("Wrote outputs/to_label.csv, with the reviews that are most worth labelling next")
