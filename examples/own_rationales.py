"""Teach the explanations with passages that a reader quoted, and measure the gain on other marked reviews."""

import pandas as pd

from svmsle import SVMsle


def agreement(model: SVMsle, marked: pd.DataFrame) -> float:
    """The F1 of the sentences that pull a rating up or down, against the quoted ones."""
    shared = total = 0
    for explanation, quoted in zip(model.explain(marked.text), marked.quoted, strict=True):
        extracted = {sentence.text for sentence in explanation.up + explanation.down}
        shared += len(extracted & set(quoted))
        total += len(extracted) + len(set(quoted))
    return 2 * shared / total


# About a tenth of the reviews quote the sentences that give a reason, between bars. The others have NaN.
reviews = pd.read_csv("data_sample/shop_reviews.csv")
reviews["quoted"] = reviews.reasons.str.split(" | ", regex=False)
test = reviews.dropna(subset="quoted").sample(frac=0.5, random_state=0)
train = reviews.drop(test.index)

untaught = SVMsle(ordinal=True).fit(train.text, train.stars)
taught = SVMsle(ordinal=True).fit(train.text, train.stars, rationales=train.quoted)
print(f"Explanation F1 from the stars alone: {agreement(untaught, test):.2f}")
print(f"With {train.quoted.count()} marked reviews: {agreement(taught, test):.2f}")
print(taught.explain(test.text[:1])[0])
