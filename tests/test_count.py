"""`svmsle count` and `SVMsle.count`, on synthetic answers whose labels are all known."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import SAMPLE, read_csv

from svmsle import DataWarning, InputError, SVMsle

pytestmark = pytest.mark.filterwarnings("error::svmsle.errors.DataWarning")

ROWS = 900
FILLER = [first + second for first in "bcdfgklmnprst" for second in ("ana", "ebo", "ilu", "oki", "ume", "ars")]
CUES = {"bad": ["late", "broken", "rude"], "good": ["quick", "sturdy", "kind"]}


def answers(seed=0):
    """Complaints rise in the second wave. One answer in ten has the other class's cue. A fifth is labelled."""
    random = np.random.default_rng(seed)
    people, waves = np.divmod(np.arange(ROWS), 2)
    is_bad = random.random(ROWS) < np.where(waves, 0.45, 0.15)
    seems_bad = is_bad ^ (random.random(ROWS) < 0.1)
    texts = [
        f"{' '.join(random.choice(FILLER, 6))} {random.choice(CUES['bad' if seems else 'good'])}."
        for seems in seems_bad
    ]
    table = pd.DataFrame({"text": texts, "truth": np.where(is_bad, "bad", "good"), "wave": waves + 1, "person": people})
    return table.assign(label=table.truth.where(random.permutation(ROWS) < ROWS // 5))


@pytest.fixture(scope="module")
def table():
    return answers()


@pytest.fixture(scope="module")
def counts(table):
    return SVMsle().count(table.text, table.label, by=table.wave, groups=table.person)


@pytest.fixture(scope="module")
def model():
    other = answers(1)[:300]
    return SVMsle().fit(other.text, other.truth)


@pytest.fixture
def count(cli):
    """The command's JSON for a table."""

    def run(table, *arguments, ok=True):
        table.to_csv("data.csv", index=False)
        result = cli("count", "data.csv", *arguments, "--format", "json", ok=ok)
        return json.loads(result.out) if ok else result.err

    return run


def share_of(found, label="bad", group=None):
    shares = found["shares"] if isinstance(found, dict) else found.to_dict()["shares"]
    (share,) = (share for share in shares if (share["group"], share["label"]) == (group, label))
    return share


def covers(share, truth):
    return share["low"] <= truth <= share["high"]


def bad_share(table):
    return np.mean(table.truth == "bad")


def test_shares_cover_the_truth_more_narrowly_than_the_sample_does(table, counts):
    labelled = table.dropna()
    alone = SVMsle().count(labelled.text, labelled.label)
    assert share_of(alone)["share"] == pytest.approx(bad_share(labelled))
    whole = share_of(counts)
    assert covers(whole, bad_share(table))
    assert whole["high"] - whole["low"] < 0.9 * (share_of(alone)["high"] - share_of(alone)["low"])
    assert (whole["documents"], whole["labelled"]) == (ROWS, ROWS // 5)
    waves = [share_of(counts, group=wave) for wave in (1, 2)]
    assert covers(waves[0], 0.15) and covers(waves[1], 0.45)
    assert whole["share"] == pytest.approx((waves[0]["share"] + waves[1]["share"]) / 2)
    rise = counts.differences[0]
    assert rise[:3] == (2, 1, "bad")
    assert 0 < rise.low < 0.3 < rise.high


def test_the_command_and_python_agree(table, counts, count):
    found = count(table, "--by", "wave", "--group-column", "person")
    assert list(found["shares"][0]) == ["group", "label", "share", "low", "high", "documents", "labelled"]
    for ours, theirs in zip(found["shares"], counts.to_dict()["shares"], strict=True):
        assert ours == pytest.approx(theirs | {"group": theirs["group"] and str(theirs["group"])})
    assert found["corrected"] and not found["warnings"]
    assert "random sample" in found["notes"][1] and "population" in found["notes"][1]


def test_labels_that_the_texts_do_not_show_gain_nothing_from_being_memorised(table):
    noise = table.label.where(table.label.isna(), np.random.default_rng(0).choice(["bad", "good"], ROWS))
    # Copies of the labelled texts, which a model that had seen them would predict too well.
    texts = pd.concat([table.text, *[table.text[noise.notna()]] * 3])
    estimator = SVMsle()
    share = share_of(estimator.count(texts, [*noise, *[None] * (len(texts) - ROWS)]))
    assert share["high"] - share["low"] > 0.14
    assert not hasattr(estimator, "classifier_")


def test_an_unlabelled_copy_is_as_new_to_its_model_as_the_labelled_text(table):
    labelled = table.dropna()
    found = SVMsle().count([*labelled.text] * 2, [*labelled.label, *[None] * len(labelled)])
    # Equal predictions on both halves leave nothing to correct.
    assert share_of(found)["share"] == pytest.approx(bad_share(labelled), abs=1e-12)


def test_a_stock_answer_in_every_group_does_not_stop_the_training(table):
    texts = table.text.mask(np.arange(ROWS) < 30, "No comment.")
    found = SVMsle().count(texts, table.label, groups=np.arange(ROWS) % 30)
    assert "trained in 5 folds" in found.notes[0]
    assert covers(share_of(found), bad_share(table))


def test_a_model_is_corrected_where_the_shares_have_shifted(table, model):
    shifted = table[(table.truth == "bad") | (table.person < 60)].sample(frac=1, random_state=0)
    uncorrected = model.count(shifted.text)
    assert share_of(uncorrected)["share"] < bad_share(shifted) - 0.1
    assert covers(share_of(model.count(shifted.text, shifted.label)), bad_share(shifted))


def test_with_no_labels_there_is_no_interval(table, model, count, cli):
    model.save("model.npz")
    found = count(table.drop(columns="label"), "model.npz", "--by", "wave")
    assert not found["corrected"] and not found["differences"]
    assert {(share["low"], share["high"], share["labelled"]) for share in found["shares"]} == {(None, None, 0)}
    assert "label 385 rows drawn at random" in found["notes"][0]
    assert "uncorrected" in cli("count", "data.csv", "model.npz").out
    assert "uncorrected" in cli("count", "data.csv", "model.npz", "--output", "counts.csv").err
    assert {row["corrected"] for row in read_csv("counts.csv")} == {"False"}
    assert "385 rows" in cli("count", "data.csv", ok=False).err
    with pytest.raises(InputError, match="not fitted"):
        SVMsle().count(table.text, [None] * ROWS)


def test_rows_that_a_model_learnt_from_do_not_correct_it(table):
    # It learns from nearly every complaint of the first half, so those rows are far from random.
    training = table[(table.person < 225) & ((table.truth == "bad") | (table.person < 40))]
    model = SVMsle().fit(training.text, training.truth)
    only_seen = model.count(table.text, training.truth.reindex(table.index))
    assert share_of(only_seen)["low"] is None
    assert "learnt from all the labelled rows" in only_seen.notes[0]

    share = share_of(model.count(table.text, table.label.fillna(training.truth)))
    assert share["labelled"] == table.label.drop(training.index).count()
    assert covers(share, bad_share(table))
    as_prior = SVMsle(prior=model).count(table.text, table.label.fillna(training.truth))
    assert share_of(as_prior)["labelled"] == share["labelled"]


def test_a_stock_answer_that_the_model_knows_counts_by_its_labels_here(table, model):
    known = answers(1).query("truth == 'good'").text.iloc[0]
    stock = pd.DataFrame({"text": [known] * ROWS, "truth": "bad", "label": ["bad"] * 100 + [None] * (ROWS - 100)})
    both = pd.concat([table, stock])
    assert covers(share_of(model.count(both.text, both.label)), bad_share(both))


def test_chosen_rows_train_but_do_not_correct(table, count):
    is_chosen = table.label.isna() & (table.truth == "bad") & (table.person % 2 == 0)
    selection = np.where(is_chosen, "chosen", np.where(table.label.notna(), "random", None))
    picked = table.assign(label=table.label.mask(is_chosen, "bad"), selection=selection)
    found = count(picked)
    assert covers(share_of(found), bad_share(table))
    assert share_of(found)["labelled"] == ROWS // 5
    assert any(f"the other {is_chosen.sum()}" in note for note in found["notes"])
    for given in selection, selection == "random":
        assert SVMsle().count(picked.text, picked.label, selection=given).to_dict() == found

    unmarked = count(picked.drop(columns="selection"))
    assert not covers(share_of(unmarked), bad_share(table))
    assert "differ from those for the rest" in unmarked["warnings"][0]
    assert not count(picked.replace("random", "chosen"))["corrected"]
    assert "'manual'" in count(picked.replace("chosen", "manual"), ok=False)
    assert count(table.assign(selection="postal"))["corrected"]


def test_the_top_of_a_table_is_doubted_if_the_table_is_in_order(table, model):
    is_top = np.arange(ROWS) < 200
    by_wave = table.sort_values("wave")
    with pytest.warns(DataWarning, match="bunched"):
        model.count(by_wave.text, by_wave.truth.where(is_top))
    shuffled = table.sample(frac=1, random_state=0)
    assert "only if it was shuffled" in str(model.count(shuffled.text, shuffled.truth.where(is_top)).notes)


def test_groups_that_are_sampled_at_their_own_rates_are_weighted(table, model):
    labels = table.truth.where((table.person % 15 == 0) | ((table.wave == 2) & (table.person % 3 > 0)))
    with pytest.warns(DataWarning, match=r"different rates \(30 of 450 in 1"):
        found = model.count(table.text, labels, by=table.wave)
    assert share_of(found)["share"] == pytest.approx(np.mean([share_of(found, group=wave)["share"] for wave in (1, 2)]))

    with pytest.warns(DataWarning, match="0 of 450 in 2.*may be far off"):
        found = model.count(table.text, table.label.where(table.wave == 1), by=table.wave)
    assert share_of(found, group=2)["low"] is None and not found.differences
    assert share_of(found)["low"] is None and covers(share_of(found, group=1), 0.15)
    assert "may be far off" in found._repr_html_()


def test_dates_are_grouped_in_order_and_blanks_are_not_the_whole_table(table, model, count):
    model.save("model.npz")
    dated = table.assign(day=np.resize(["3 Feb 2025", "30 Nov 2024", "1 Jan 2025", "9 Feb 2025", None], ROWS))
    found = count(dated, "model.npz", "--by", "day", "--period", "month")
    assert [share["group"] for share in found["shares"][::2]] == [None, "2024-11", "2025-01", "2025-02", "(blank)"]
    assert [(one["group"], one["against"]) for one in found["differences"][::2]] == [
        ("2025-01", "2024-11"),
        ("2025-02", "2025-01"),
    ]
    found = count(dated, "model.npz", "--by", "day", "--period", "month", "--against", "2025-02")
    assert [(one["group"], one["against"]) for one in found["differences"][::2]] == [
        ("2024-11", "2025-02"),
        ("2025-01", "2025-02"),
    ]
    assert "the groups are: 2024, 2025" in count(dated, "--by", "day", "--period", "year", "--against", "1", ok=False)


def test_empty_texts_are_left_out_and_exported_blanks_are_no_class(table, counts, count):
    empty = pd.DataFrame({"text": ["", " "], "label": ["bad", None], "wave": 3, "person": [-1, -2]})
    found = count(pd.concat([table, empty]).fillna("NA"), "--by", "wave")
    assert {share["label"] for share in found["shares"]} == {"bad", "good"}
    assert {share["group"] for share in found["shares"]} == {None, "1", "2"}
    assert (share_of(found)["documents"], share_of(found)["labelled"]) == (ROWS, ROWS // 5)
    assert "leave out 2 rows with no text" in str(found["notes"])


def test_a_class_of_one_row_and_a_tiny_sample_get_wide_intervals(table):
    labels = table.label.copy()
    labels[labels.first_valid_index()] = "unsure"
    with pytest.warns(DataWarning, match="too few documents"):
        share = share_of(SVMsle().count(table.text, labels), "unsure")
    assert share["low"] < 0.002 and 0.015 < share["high"] < 0.04

    found = SVMsle().count(table.text[:20], ["bad", "good", *[None] * 18])
    assert (share_of(found)["low"], share_of(found)["share"], share_of(found)["high"]) == (0, 0.5, 1)


def test_ratings_get_a_mean(count):
    shop = pd.read_csv(SAMPLE / "shop_reviews.csv")[:500]
    shop["label"] = shop.stars.where(np.random.default_rng(0).random(500) < 0.25)
    found = count(shop, "--ordinal", "--folds", "2", "--by", "month")
    mean = found["means"][0]
    assert covers(mean, shop.stars.mean())
    assert mean["high"] - mean["low"] < 0.9 * 2 * 1.96 * shop.label.sem()
    assert sum(share["share"] for share in found["shares"][:5]) == pytest.approx(1)
    assert found["differences"][0]["label"] is None
    assert found["differences"][0]["difference"] == pytest.approx(found["means"][2]["mean"] - found["means"][1]["mean"])

    # CountedRows with a label of no class stay in the shares, and stay out of the mean.
    found = count(shop, "--ordinal", "--folds", "2", "--classes", "1", "2", "4")
    assert covers(share_of(found, "(other)"), shop.stars.isin([3, 5]).mean())
    assert found["means"][0]["mean"] == pytest.approx(shop.label[shop.label.isin([1, 2, 4])].mean())

    words = shop.assign(label=np.select([shop.stars < 3, shop.stars > 3], ["poor", "fine"], "fair"))
    found = count(words, "--ordinal", "--classes", "poor", "fair", "fine")
    assert found["means"][0]["mean"] == pytest.approx(2 + np.sign(shop.stars - 3).mean())


def test_scores_get_a_mean_of_the_numbers_themselves(table, count):
    scores = ((table.truth == "bad") + np.random.default_rng(0).normal(3, 0.2, ROWS)).round(3) / 100
    partly = table.assign(label=scores.where(table.label.notna()))
    found = count(partly, "--ordinal", "--folds", "2")
    assert not found["shares"] and covers(found["means"][0], scores.mean())
    assert found["means"][0]["high"] - found["means"][0]["low"] < 0.95 * 2 * 1.96 * partly.label.sem()

    model = SVMsle(ordinal=True).fit(table.text[:100], scores[:100])
    counts = model.count(table.text, scores)
    assert counts.means[0].mean == pytest.approx(scores.mean(), abs=1e-12)
    assert f"{counts.means[0].low:.5f} to" in repr(counts) and "<circle" in counts._repr_html_()
    model.save("model.npz")
    assert count(table.assign(label=scores), "model.npz")["means"] == counts.to_dict()["means"]


def test_with_several_labels_a_blank_is_unread_only_if_something_shows_it(table, count):
    listed = table.assign(label=table.label.replace("good", "[]"))
    expected = count(listed, "--multi-label")["shares"]
    assert expected[0]["labelled"] == ROWS // 5 and covers(expected[0], bad_share(table))

    blank = listed.replace("[]", None)
    assert "--blanks unread or --blanks none" in count(blank, "--multi-label", ok=False)
    assert count(blank, "--multi-label", "--blanks", "none")["shares"][0]["labelled"] == ROWS
    selected = blank.assign(selection=np.where(table.label.notna(), "random", None))
    assert count(selected, "--multi-label")["shares"] == expected
    ticks = pd.DataFrame({"text": table.text, "bad": table.label.map({"bad": "1", "good": "0"}).fillna("NA")})
    assert count(ticks, "--multi-label", "--label-column", "bad")["shares"] == expected
    assert count(table, "--multi-label", "--blanks", "unread")["shares"][0]["labelled"] == ROWS // 5

    matrix = pd.DataFrame({"bad": table.label.map({"bad": 1, "good": 0})})
    lists = [{"bad": ["bad"], "good": []}.get(label) for label in table.label]
    for y in matrix, lists:
        assert SVMsle(multi_label=True).count(table.text, y).to_dict()["shares"] == expected
    with pytest.raises(InputError, match="give None for an unread"):
        SVMsle(multi_label=True).count(table.text, blank.label)


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_tables_have_the_figures_and_no_formula(table, model, cli, kind):
    model.save("model.npz")
    table.assign(wave=table.wave.map({1: "=1+1", 2: "b"})).to_csv("data.csv", index=False)
    cli("count", "data.csv", "model.npz", "--by", "wave", "--output", f"counts.{kind}")
    written = {"csv": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}[kind](f"counts.{kind}")
    frame = model.count(table.text, table.label, by=table.wave).to_frame()
    assert written.group[2] == ("'=1+1" if kind == "csv" else "=1+1")
    assert list(written) == list(frame) and frame.group.tolist() == [None, None, 1, 1, 2, 2]
    pd.testing.assert_frame_equal(written.select_dtypes("number"), frame.select_dtypes("number"))
    assert frame.difference[4] == pytest.approx(frame.share[4] - frame.share[2])


def test_names_stay_text_on_the_page_and_in_the_terminal(table, model, cli, tmp_path):
    model.save("model.npz")
    table.assign(wave=table.wave.map({1: "<b>\x1b[31m", 2: "[bold]"})).to_csv("data.csv", index=False)
    shown = cli("count", "data.csv", "model.npz", "--by", "wave").out
    assert "[bold]" in shown and "\x1b" not in shown
    cli("count", "data.csv", "model.npz", "--by", "wave", "--output", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "&lt;b&gt;" in page and "<b>" not in page


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--output", "data.csv"], "data.csv"),
        (["counts.csv"], "give --output"),
        (["--period", "month"], "--by"),
        (["--by", "region"], "no column 'region'"),
        (["--blanks", "none"], "--multi-label"),
        (["model.npz", "--ordinal"], "does not go with a MODEL"),
        (["model.npz", "--label-column", "wave"], "the model's classes are bad, good"),
    ],
)
def test_bad_usage_is_named(table, model, count, arguments, cause):
    model.save("model.npz")
    assert cause in count(table, *arguments, ok=False)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"by": [1, 2]}, "by has shape"),
        ({"period": "year"}, "give by too"),
        ({"against": 1}, "no group 1"),
        ({"selection": ["yes"] * ROWS}, "selection must hold"),
        ({"y": ["neutral"] * ROWS}, "'neutral' is not one of"),
    ],
)
def test_bad_arguments_are_named(table, model, arguments, cause):
    with pytest.raises(InputError, match=cause):
        model.count(table.text, **arguments)
