import json
import math
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import dense, write_csv
from hypothesis import given
from hypothesis import strategies as st
from strategies import mutated

from svmsle import InputError
from svmsle.features.vocabulary import Vocabulary
from svmsle.formats.decoding import read_text
from svmsle.formats.documents import Layout, read_documents, read_labelled
from svmsle.text.lexicon import read_lexicon, sentence_polarity
from svmsle.text.sentences import split_sentences
from svmsle.text.tokens import Texts, words_of

TEXTS = ["Très bien, café; “fine”.", "NA", 'Two\nlines, and a "quote".', "=1+1", "null"]
LABELS = ["pos", "neg", "pos", "neg", "pos"]
ROWS = [["text", "label"], *zip(TEXTS, LABELS, strict=True)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("text")


def content(path, **layout):
    documents, signs, classes = read_labelled(path, Layout(**layout))
    return documents.ids, documents.texts, signs.tolist(), classes


def excel(path, rows):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this workbook"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
        for cell in sheet[sheet.max_row]:
            cell.data_type = "s" if isinstance(cell.value, str) else cell.data_type
    book.save(path)


FRAME = pd.DataFrame({"text": TEXTS, "label": LABELS})
SAVED = {
    "semicolons.csv": lambda path: write_csv(path, ROWS, delimiter=";"),
    "tabs.csv": lambda path: write_csv(path, ROWS, delimiter="\t"),
    "bom.CSV": lambda path: write_csv(path, ROWS, "utf-8-sig"),
    "unicode.tsv": lambda path: write_csv(path, ROWS, "utf-16", delimiter="\t"),
    "windows.csv": lambda path: write_csv(path, ROWS, "cp1252"),
    "mac.csv": lambda path: write_csv(path, ROWS, lineterminator="\r", quoting=1),
    "title.csv": lambda path: write_csv(path, [["Text", ""], ["Reviews; 2026, by label"], [], *ROWS]),
    "empty rows.csv": lambda path: write_csv(path, [*ROWS[:2], [], ["", " "], *ROWS[2:], ["", ""]]),
    "names.csv": lambda path: write_csv(path, [["Text", " LABEL ", ""], *ROWS[1:]]),
    "spelling.csv": lambda path: write_csv(path, [ROWS[0], [TEXTS[0], "Pos"], [TEXTS[1], "neg "], *ROWS[3:]]),
    "index.csv": FRAME.to_csv,
    "book.xlsx": lambda path: excel(path, [["Reviews"], [], *ROWS[:3], [None, None], *ROWS[3:]]),
    "records.json": lambda path: FRAME.to_json(path, orient="records"),
    "columns.json": FRAME.to_json,
    "lists.json": lambda path: path.write_text(json.dumps(FRAME.to_dict("list")), "utf-16"),
    "lines.json": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "lines.jsonl": lambda path: FRAME.rename(columns=str.title).to_json(path, orient="records", lines=True),
    "frame.parquet": FRAME.to_parquet,
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_as_people_save_it_reads_as_the_clean_one(tmp_path, name):
    SAVED[name](tmp_path / name)
    assert content(tmp_path / name) == ([1, 2, 3, 4, 5], TEXTS, [1, -1, 1, -1, 1], ("neg", "pos"))


def test_numbers_as_labels_are_compared_and_ordered_as_numbers(tmp_path):
    path = write_csv(tmp_path / "a.csv", [ROWS[0], ["a", "10"], ["b", "2.0"], ["c", "10.0"], ["d", " +2"]])
    assert content(path)[2:] == ([1, -1, 1, -1], (2, 10))


def test_labels_that_look_alike_are_one_class(tmp_path):
    labels = "n\u00e9g", "ne\u0301g", "\uff50\uff4f\uff53", "pos\u200e", "pos", "pos", "n\u00e9g"
    path = write_csv(tmp_path / "a.csv", [ROWS[0], *(["a", label] for label in labels)])
    assert content(path)[2:] == ([-1, -1, 1, 1, 1, 1, -1], ("n\u00e9g", "pos"))


def test_unquoted_tabs_keep_their_quotation_marks(tmp_path):
    (path := tmp_path / "a.tsv").write_text('text\tlabel\n"Unclosed\tpos\n"Fine" he said\tneg\nA 5"\tneg\n')
    assert content(path)[1] == ['"Unclosed', '"Fine" he said', 'A 5"']


def test_one_ragged_line_does_not_make_unquoted_tabs_quoted(tmp_path):
    (path := tmp_path / "a.tsv").write_text('text\tlabel\n"Great\tpos\nbad\tneg\n12"\tneg\nshort\n"Two\nlines"\tpos\n')
    assert read_documents(path, Layout()).texts == ['"Great', "bad", '12"', "short", "Two\nlines"]


def test_a_header_can_be_a_long_question_on_two_lines(tmp_path):
    question = "In your own words, what did you think\nof the film that you saw?"
    path = write_csv(tmp_path / "a.csv", [["id", question], [1, "Fine"]])
    assert read_documents(path, Layout(text_column=question.replace("\n", " "))).texts == ["Fine"]


def test_excel_sheets_and_formulas(tmp_path):
    book = openpyxl.Workbook()
    for sheet, text in (book.active, "old"), (book.create_sheet("new"), "=) great"):
        for row in ["text"], [text], ['=IF(B1,"","")']:
            sheet.append(row)
    book.save(tmp_path / "both.xlsx")
    book.active, book["Sheet"].sheet_state = 1, "hidden"
    book.save(tmp_path / "one.xlsx")
    assert read_documents(tmp_path / "one.xlsx", Layout()).texts == ["=) great"]
    with pytest.raises(InputError, match="the sheets Sheet, new all have"):
        read_documents(tmp_path / "both.xlsx", Layout())


def test_one_bad_byte_in_utf_8_is_an_error_and_not_another_encoding(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("text,label\nvoilà,1\n".encode() + b"caf\xe9,0\n")
    with pytest.raises(InputError, match="line 3: has a byte that is not UTF-8"):
        content(path)


def test_true_and_false_are_booleans(tmp_path):
    assert content(write_csv(tmp_path / "a.csv", [ROWS[0], ["a", "TRUE"], ["b", "false"]]))[2:] == (
        [1, -1],
        (False, True),
    )


def test_a_single_column_needs_no_quotes_and_keeps_an_empty_text(tmp_path):
    (path := tmp_path / "a.csv").write_text('text\nGood, very; good\n""\n\n"Two\nlines"\n')
    assert read_documents(path, Layout()).texts == ["Good, very; good", "", "Two\nlines"]


def test_rows_with_no_text_or_label_are_skipped_aloud(tmp_path):
    path = write_csv(tmp_path / "a.csv", [*ROWS, [" ", "pos"], ["No label", ""], [], ["From R", "NA"], ["Short"]])
    with pytest.warns(UserWarning, match="skipped 4 rows with no text or no label: rows 7, 8, 10, 11"):
        assert content(path)[1] == TEXTS
    assert len(read_documents(path, Layout()).texts) == 9


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "review;stars\na;1\n", "no column 'text'; its columns are: 'review', 'stars'"),
        ("a.csv", "text,stars\na,1\n", "no column 'label'; its columns are: 'text', 'stars'"),
        ("a.csv", "Text,TEXT,label\na,b,1\n", "2 columns named 'text'"),
        ("a.csv", "label,text\n1,fine\n0,bad, very bad\n", "line 3: has 3 cells"),
        ("a.csv", 'text,label\nfine,1\n"open,0\nswallowed,1\n', "line 3: a quotation mark"),
        ("a.csv", "text,label\na,x\nb,y\nc,z\n", "'x' \\(1\\), 'y' \\(1\\), 'z' \\(1\\); keep two"),
        ("a.csv", "text,label\na,x\n", "needs two classes"),
        ("a.csv", "text,label\n", "holds no documents"),
        ("a.csv", "", "is empty"),
        ("a.csv", "t\0e\0x\0t\0", "give its encoding"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"text": ', "not valid JSON: .* line 2"),
        ("a.json", '[{"text": [1], "label": 1}]', "row 1 is neither"),
        pytest.param("a.json", "[" * 100_000, "not valid JSON", id="deep"),
        ("a.xlsx", "text,label", "not a readable .xlsx"),
        ("a.parquet", "text,label", "not a readable Parquet"),
    ],
)
def test_a_bad_table_names_its_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        content(tmp_path / name)


@given(
    st.data(),
    st.sampled_from(["semicolons.csv", "unicode.tsv", "columns.json", "lines.jsonl", "book.xlsx", "frame.parquet"]),
)
def test_a_mutated_table_is_read_or_refused(folder, data, name):
    if not (clean := folder / name).exists():
        SAVED[name](clean)
    fragments = [b'"', b",", b";", b"\t", b"\n", b"\r", b"\0", b"[", b"{}", b"null", b"\\ud800", b"1e999"]
    (path := folder / f"mutated-{name}").write_bytes(data.draw(mutated(clean.read_bytes(), fragments)))
    try:
        with warnings.catch_warnings(action="ignore"):
            _, texts, signs, _ = content(path)
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert len(Texts.of(texts, "en")) == len(signs)


@given(
    st.text(st.characters(codec="utf-8", min_codepoint=1, exclude_characters="\ufeff")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_unicode_is_never_taken_for_another_encoding(folder, text, encoding):
    (folder / "text").write_bytes(text.encode(encoding))
    assert read_text(folder / "text") == text


def test_another_encoding_can_be_named(tmp_path):
    path = write_csv(tmp_path / "a.csv", [ROWS[0], ["хорошо", 1], ["плохо", 0]], "cp1251")
    assert content(path, encoding="cp1251")[1] == ["хорошо", "плохо"]


def test_a_folder_is_labelled_by_its_subfolders(tmp_path):
    for name, text in {"Pos/a.txt": "Good", "neg/deep/b": "Bad", "neg/.DS_Store": "\0", "neg/Thumbs.db": "\0"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert content(tmp_path) == (["Pos/a.txt", "neg/deep/b"], ["Good", "Bad"], [1, -1], ("neg", "Pos"))
    (tmp_path / "model.npz").write_bytes(b"PK\0\x81")
    with pytest.warns(UserWarning, match="beside the class folders"):
        assert content(tmp_path)[1] == ["Good", "Bad"]


def test_sentences():
    assert split_sentences("Dr. Lee is fun. Really<br /><BR>Yes\r\nNo", "en") == [
        "Dr. Lee is fun.",
        "Really",
        "Yes",
        "No",
    ]
    assert split_sentences("Très bad :( I left. Dull plot. Good music :-) Go.", "en") == [
        "Très bad :( I left.",
        "Dull plot.",
        "Good music :-) Go.",
    ]
    assert split_sentences("很好。不好！", "zh") == ["很好。", "不好！"]
    assert split_sentences("Am 3. Mai kam er. Gut.", "de") == ["Am 3. Mai kam er.", "Gut."]
    assert split_sentences("This one is short. " * 3000, "en") == ["This one is short."] * 3000


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don’t STOP-me!", "don't stop - me !"),
        ("Cafe\u0301 ＡＢ soft\u00adly", "café ab softly"),
        ("Очень хорошо", "очень хорошо"),
        ("बहुत अच्छा", "बहुत अच्छा"),
        ("电影ok好看 すごい", "电 影 ok 好 看 す ご い"),
        ("ดีมาก 👍", "ด ี ม า ก 👍"),
    ],
)
def test_words(text, words):
    assert words_of(text) == words.split()


def test_features_follow_their_definition():
    documents = [["a b a b", "c a"], ["b c", "rare"], [], ["a b c", "c"]]
    labels = np.array([1, -1, -1, 1], np.int8)
    vocabulary, corpus = Vocabulary.fit(Texts.of(documents, "en"), labels, "bigrams", 2)
    assert vocabulary.names == ["a", "b", "c", "a b", "b c"]

    def present(*sentences):
        return np.array([any(f" {name} " in f" {sentence} " for sentence in sentences) for name in vocabulary.names])

    def unit(vector):
        return [0, *(vector / (math.hypot(*vector) or 1))]

    counts = [
        1 + sum(present(*own) for own, label in zip(documents, labels, strict=True) if label == y) for y in (1, -1)
    ]
    scales = np.sqrt(np.abs(np.log((counts[0] / counts[0].sum()) / (counts[1] / counts[1].sum()))))
    sentences = [sentence for own in documents for sentence in own]
    for again in corpus, vocabulary.apply(Texts.of(documents, "en")):
        np.testing.assert_allclose(dense(again.polarity), [unit(scales * present(s)) for s in sentences], 1e-6)
        np.testing.assert_allclose(dense(again.subjectivity), [unit(present(s)[:3]) for s in sentences], 1e-6)
        np.testing.assert_allclose(dense(again.document), [unit(scales * present(*own)) for own in documents], 1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "good\t\uff11\nnot bad\t0.5\nawful\t\u22121\n",
        "Word;Score\r\ngood;1\r\n;\r\nnot bad;0,5\r\nawful;-1\r\n",
        '# mine\ngood positive\n"not bad", .5\nawful,NEG,note\n',
    ],
)
def test_lexicons_as_people_write_them(tmp_path, text):
    (tmp_path / "lexicon").write_text(text)
    assert read_lexicon(tmp_path / "lexicon") == {"good": 1, "not bad": 0.5, "awful": -1}


@pytest.mark.parametrize("text", ["id,word,score\n1,great,2\n", "great\tpositive\t1\ngreat\tnegative\t0\n"])
def test_a_lexicon_in_another_layout_is_refused(tmp_path, text):
    (tmp_path / "lexicon").write_text(text)
    with pytest.raises(InputError, match="a word first"):
        read_lexicon(tmp_path / "lexicon")


def test_lexicon_entries_match_whole_phrases_inside_a_sentence():
    texts = Texts.of([["Not bad, good", "not", "bad", "电影好看"]], "en")
    assert sentence_polarity(texts, {"GOOD": 1, "not bad": 0.5, "好看": 2}).tolist() == [1.5, 0, 0, 2]
    assert np.sign(sentence_polarity(Texts.of([["I love it", "I hate it"]], "en"), None)).tolist() == [1, -1]
