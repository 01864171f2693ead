"""The estimator's defaults on the ten movie folds: python -m benchmarks.accuracy"""

import numpy as np
from sklearn.model_selection import PredefinedSplit, cross_validate

from svmsle import SVMsle
from svmsle.experiments import corpora


def main() -> None:
    reviews = corpora.reviews()
    texts, labels = [review.sentences for review in reviews], [review.label for review in reviews]
    marked = np.split(corpora.rationales(reviews), np.cumsum([len(text) for text in texts])[:-1])
    folds = PredefinedSplit([review.number // 100 for review in reviews])
    found = cross_validate(SVMsle(), texts, labels, cv=folds, return_estimator=True, return_indices=True)
    shared = total = 0
    for model, test in zip(found["estimator"], found["indices"]["test"], strict=True):
        for row, explanation in zip(test, model.explain([texts[row] for row in test]), strict=True):
            if marked[row].any():
                shared += marked[row][explanation.extraction].sum()
                total += marked[row].sum() + len(explanation.extraction)
    print(f"accuracy {found['test_score'].mean():.2%}, explanation F1 {2 * shared / total:.3f}")


if __name__ == "__main__":
    main()
