"""A column's groups and their order."""

from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

from svmsle.analysis.grouping import Grouping
from svmsle.errors import DataWarning, InputError


def test_numbers_come_before_dates_words_and_blanks():
    cells = ["wave 10", None, "10", "2024-03-01", " b", "9", "B", "wave 2", np.nan, "", pd.NA, np.int64(0), -1.5]
    grouping = Grouping.of(cells)
    assert grouping.values == [-1.5, 0, "9", "10", "2024-03-01", "b", "wave 2", "wave 10", None]
    assert grouping.numbers.tolist() == [7, 8, 3, 4, 5, 2, 5, 6, 8, 8, 8, 1, 0]
    assert grouping.sizes.tolist() == [1, 1, 1, 1, 1, 2, 1, 1, 4]


def test_cells_are_compared_as_labels_are():
    assert Grouping.of([1, "1", 1.0, "NA", 2]).values == [1, 2, None]
    assert Grouping.of(["NA", "EU"]).values == ["EU", "NA"]


@pytest.mark.parametrize(
    "in_order",
    [
        ["13/01/2024", "01/02/2024", "02/01/2025"],
        ["01/13/2024", "02/01/2024", "01/02/2025"],
        ["02.01.2024", "01.02.2024"],
        ["December 2023", "Jan 2024", "April 2024"],
        ["January", "February", "April"],
        ["Sept. 3, 2024", "1 October 2024"],
    ],
)
def test_dates_are_in_order(in_order):
    assert Grouping.of(in_order[::-1]).values == in_order


@pytest.mark.parametrize(
    ("period", "values"),
    [
        ("week", ["2024-W52", "2025-W01", None]),
        ("month", ["2024-12", "2025-01", None]),
        ("year", ["2024", "2025", None]),
    ],
)
def test_dates_are_joined_by_period(period, values):
    cells = [
        "2025-01-02T23:59:00Z",
        date(2024, 12, 29),
        datetime(2024, 12, 28, 9),
        pd.NaT,
        20250103,
        "1/5/2025 9:00 PM",
    ]
    grouping = Grouping.of([*cells, "12/27/2024"], period)
    assert grouping.values == values
    assert grouping.numbers.tolist() == [1, 0, 0, 2, 1, 1, 0]


@pytest.mark.parametrize("cells", [["01/02/2024", "03/04/2024"], ["13/01/2024", "01/13/2024"]])
def test_ambiguous_dates_are_not_guessed(cells):
    with pytest.raises(InputError, match="day or the month"):
        Grouping.of(cells, "month")
    with pytest.warns(DataWarning, match="day or the month"):
        assert len(Grouping.of(cells).values) == 2


def test_an_ambiguity_that_changes_no_group_is_no_mistake():
    assert Grouping.of(["01/02/2024", "03/04/2023"], "year").values == ["2023", "2024"]


@pytest.mark.parametrize(("cell", "period"), [("soon", "year"), ("2024-03", "week"), (2024, "month"), (202411, "week")])
def test_what_is_not_a_date_within_a_period_is_named(cell, period):
    with pytest.raises(InputError, match=str(cell)):
        Grouping.of(["2024-03-01", cell], period)


def test_an_unknown_period_is_named():
    with pytest.raises(InputError, match="week, month, year"):
        Grouping.of(["2024-03-01"], "day")
