from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest

from svmsle.errors import InputError
from svmsle.text.lexicon import english_lexicon, read_lexicon, sentence_polarity
from svmsle.text.tokens import Texts


@pytest.fixture
def read(tmp_path):
    def write_and_read(text):
        (tmp_path / "lexicon").write_text(text, "utf-8")
        return read_lexicon(tmp_path / "lexicon")

    return write_and_read


@pytest.mark.parametrize(
    "text",
    [
        "good\t\uff11\nnot bad\t0.5\nawful\t\u22121\n",
        "Word;Score\r\ngood;1\r\n;\r\nnot bad;0,5\r\nawful;-1\r\n",
        "# My words,\nword,score\ngood,1\nnot bad,0.5\nawful,-1\n",
        '# mine\ngood positive\n"not bad", .5\nawful,NEG,note\n',
    ],
)
def test_lexicons_as_people_write_them(read, text):
    assert read(text) == {"good": 1, "not bad": 0.5, "awful": -1}


@pytest.mark.parametrize("text", ["1,great,2\n", "great\tpositive\t1\ngreat\tnegative\t0\n"])
def test_a_lexicon_in_another_layout_is_refused(read, text):
    with pytest.raises(InputError, match="a word first"):
        read(text)


def test_a_word_before_a_tab_keeps_its_numbers_and_marks(read):
    assert read("top 10\t2\n(-;\t1\n") == {"top 10": 2, "(-;": 1}


def test_a_first_entry_without_a_score_is_not_a_heading():
    with pytest.raises(InputError, match="line 1: expected a word and its score, but found 'loved"):
        read_lexicon(Path(__file__).parent / "data" / "inputs" / "text" / "lexicon_na.tsv")


@pytest.mark.parametrize("heading", ["My words", "id,word,score", "loved,postive"])
def test_any_other_heading_must_be_a_comment(read, heading):
    with pytest.raises(InputError, match=r"line 1: .*put '# ' in front"):
        read(f"{heading}\nhated,-2\n")


@pytest.mark.parametrize("entry", ["loved,", "loved,NaN", "loved;#N/A", "loved\t2..5", "loved\t?", "loved NA"])
def test_a_bad_score_after_the_heading_is_refused(read, entry):
    with pytest.raises(InputError, match="line 2: expected a word and its score"):
        read(f"word,score\n{entry}\nhated,-2\n")


@pytest.mark.parametrize("unit", [" ", ",", "\t", "1", " 1", ",pos", '"', "a "])
def test_a_long_line_is_refused_in_one_pass(read, unit):
    """Quadratic time would take many minutes at this length."""
    with pytest.raises(InputError, match=r"line 1|not a lexicon"):
        read(f"a{unit * 200_000}x".replace(",pos", ",posx"))


def test_the_english_lexicon_is_vaders():
    assert english_lexicon() == read_lexicon(str(files("vaderSentiment") / "vader_lexicon.txt"))


def test_lexicon_entries_match_whole_phrases_inside_a_sentence():
    texts = Texts.of([["Not bad, good", "not", "bad", "电影好看"]], "en")
    assert sentence_polarity(texts, {"GOOD": 1, "not bad": 0.5, "好看": 2}).tolist() == [1.5, 0, 0, 2]
    assert np.sign(sentence_polarity(Texts.of([["I love it", "I hate it"]], "en"), None)).tolist() == [1, -1]
