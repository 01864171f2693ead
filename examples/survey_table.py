"""From a two-wave survey, of which a random quarter is coded, to a table with intervals that a paper could print."""

from pathlib import Path

import pandas as pd

from svmsle import SVMsle

survey = pd.read_csv("data_sample/survey.csv")

# A cell lists an answer's codes. It has [] where there are none, and is blank where no one has read the answer.
# Each person answers twice, so the two answers are not independent.
counts = SVMsle(multi_label=True).count(survey.text, survey.label, by=survey.wave, groups=survey.person)


def cell(value: float, low: float, high: float, sign: str = "") -> str:
    return f"{100 * value:{sign}z.1f} [{100 * low:z.1f}, {100 * high:z.1f}]"


table = pd.DataFrame()
for share in counts.shares:
    if share.group is not None:
        table.loc[share.label, f"Wave {share.group}"] = cell(share.share, share.low, share.high)
for change in counts.differences:
    table.loc[change.label, "Change"] = cell(change.difference, change.low, change.high, sign="+")

whole = counts.shares[0]
caption = (
    f"Percentage of answers with each code, and its change in points, with 95\\% intervals. Of {whole.documents:,} "
    f"answers, a random {whole.labelled:,} were coded, and correct a classifier by prediction-powered inference. "
    "Intervals are clustered by person."
)
print(table.to_string(), *counts.notes, sep="\n")

Path("outputs").mkdir(exist_ok=True)
table.to_latex("outputs/survey_table.tex", caption=caption, column_format="lrrr")
counts.to_frame().to_csv("outputs/survey_counts.csv", index=False)
print("Wrote outputs/survey_table.tex and outputs/survey_counts.csv")
