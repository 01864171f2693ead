"""From star ratings to honest scores, and a workbook of explained predictions and themes."""

from pathlib import Path

import pandas as pd
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import GroupKFold, cross_val_predict

from svmsle import SVMsle


def read_reviews(path: str) -> pd.DataFrame:
    reviews = pd.read_csv(path)
    return reviews.assign(document=reviews.title.fillna("") + "\n\n" + reviews.text)


reviews = read_reviews("data_sample/shop_reviews.csv")
new = read_reviews("data_sample/new_shop_reviews.csv")

# Reviews of one product are alike, so each product is scored by a model that has not seen it.
held_out = cross_val_predict(
    SVMsle(ordinal=True), reviews.document, reviews.stars, groups=reviews["product"], cv=GroupKFold(3)
)
error = mean_absolute_error(reviews.stars, held_out)
error_of_median = (reviews.stars - reviews.stars.median()).abs().mean()
print(
    f"On unseen products, it is off by {error:.2f} stars. Always guessing the median is off by {error_of_median:.2f}."
)

model = SVMsle(ordinal=True).fit(reviews.document, reviews.stars)
explanations = model.explain(new.document)
predictions = new[["id", "product", "stars"]].assign(
    predicted=[one.label for one in explanations],
    probability=[one.probability for one in explanations],
    praise=[" ".join(sentence.text for sentence in one.up) for one in explanations],
    complaints=[" ".join(sentence.text for sentence in one.down) for one in explanations],
)

themes = pd.DataFrame(
    {"pulls": theme.speaks_for, "theme": theme.name, "all": theme.share, **theme.shares}
    for theme in model.themes(reviews.document, by=reviews["product"])
)
print(themes.round(2).to_string(index=False))

Path("outputs").mkdir(exist_ok=True)
with pd.ExcelWriter("outputs/star_ratings.xlsx") as workbook:
    predictions.to_excel(workbook, sheet_name="predictions", index=False)
    themes.to_excel(workbook, sheet_name="themes", index=False)
print("Wrote outputs/star_ratings.xlsx")
