import os
import pickle
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from helpers import split_sentences
from hypothesis import given
from hypothesis import strategies as st

from svmsle.text import tokens
from svmsle.text.tokens import Texts, word_places, words_of

# Characters that compose, expand, vanish or change their kind when they are normalised.
AWKWARD = "aB1 '’.!-=\n\0\xa0\xadßİ½…´™ﬁ好かｶﾞ\u3099กำุ่\u0301\u0338\u0345"
AWKWARD += "\u200b\u200d\ufe0f❤\u1100\u1161\u11a8가ㅏ\u1025\u102e\ud800"
STRINGS = st.text(st.sampled_from(AWKWARD) | st.characters(), max_size=40) | st.text(st.sampled_from(AWKWARD))
DOCUMENTS = st.lists(STRINGS | st.lists(STRINGS, max_size=3), max_size=5)


def words_by_sentence(texts):
    return [[texts.words[token] for token in texts.tokens[start:stop]] for start, stop in pairwise(texts.spans)]


def content(texts):
    return list(texts.sentences), words_by_sentence(texts), texts.offsets.tolist(), texts.paragraph_starts.tolist()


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
    assert words_by_sentence(Texts.of([text], "en")) == [words.split()]


@given(DOCUMENTS)
def test_a_sentence_has_the_tokens_of_its_string(documents):
    texts = Texts.of(documents, "en")
    expected = [split_sentences(one, "en") if isinstance(one, str) else one for one in documents]
    assert list(texts.sentences) == expected
    assert np.diff(texts.offsets).tolist() == list(map(len, expected))
    valid = [sentence.encode(errors="replace").decode() for own in expected for sentence in own]
    assert words_by_sentence(texts) == list(map(words_of, valid))


@pytest.mark.slow
def test_every_character_is_tokenised_as_words_of_does():
    characters = [chr(code) for code in range(0x20000) if not 0xD800 <= code < 0xE000]
    sentences = [f"a{one}b'{one}{one}={one}\u0301 か{one}\u1161 \u1100{one}" for one in characters]
    words = words_by_sentence(Texts.of([[sentence] for sentence in sentences], "en"))
    assert words == list(map(words_of, sentences))
    assert [len(word_places(sentence)) for sentence in sentences] == list(map(len, words))


@given(DOCUMENTS)
def test_batches_change_nothing(documents):
    whole = Texts.of(documents, "en")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokens, "_BATCH", 5)
        batched = Texts.of(iter(documents), "en")
    assert (content(batched), batched.words) == (content(whole), whole.words)


@pytest.mark.parametrize("picks", [[3, 0, 0, 2, 1], [], [-1]])
def test_picked_documents_are_as_if_read_alone_and_pickle(picks):
    documents = ["One. Two\n\nThree", [], ["<b>Given.\nAs is ", ""], "<p>Last.</p>"]
    texts = Texts.of(documents, "en")
    picked = texts[np.array(picks, np.int64)]
    if len(picks) > 1:
        assert picked.words is texts.words
    else:  # A small part keeps only the words that it uses.
        assert sorted(picked.words) == [".", "last"] * len(picks)
    assert content(pickle.loads(pickle.dumps(picked))) == content(Texts.of([documents[pick] for pick in picks], "en"))


def test_sentences_are_a_sequence():
    sentences = Texts.of(["A b. C d.", "", ["e"]], "en").sentences
    assert (len(sentences), sentences[-1], sentences[:2]) == (3, ["e"], [["A b.", "C d."], []])
    with pytest.raises(IndexError):
        sentences[3]


@pytest.mark.parametrize(
    ("document", "starts"),
    [
        ("Title\n\nOne. Two.\n- three\n- four", [1, 1, 0, 1, 1]),
        ("<p>One. Two.</p><p>Three.</p>", [1, 0, 1]),
        (
            "Whatever the advert may claim, it is not\ngood at all, and neither is the new lid.\nThe box was brown.",
            [1, 0],
        ),
        (["One.", "Two."], [1, 0]),
    ],
)
def test_paragraph_starts(document, starts):
    assert Texts.of([document, [], document], "en").paragraph_starts.tolist() == starts * 2


def test_another_process_without_the_compiler_gets_the_same():
    documents = ["Dr. Lee came.It is, whatever they say, not\ngood at all! :) 好。ดีมาก\n\n1. “Ça” va…", ["a b"]]
    script = f"""from svmsle.text.tokens import Texts
texts = Texts.of({documents!a}, "en")
print(ascii((list(texts.sentences), texts.sentence_keys().tolist())))"""
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", script]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    texts = Texts.of(documents, "en")
    assert result.stdout.strip() == ascii((list(texts.sentences), texts.sentence_keys().tolist())), result.stderr


@pytest.mark.parametrize(
    ("sentence", "marked"),
    [
        ("Don't STOP-me!", ["Don't", "STOP", "-", "me", "!"]),
        ("Straße, cafe\u0301 ﬁne soft\xadly’s ❤️", ["Straße", ",", "cafe\u0301", "ﬁne", "soft\xadly’s", "❤️"]),
        ("好ok… ดี", ["好", "ok", "…", "…", "…", "ด", "ี"]),
    ],
)
def test_word_places(sentence, marked):
    assert [sentence[start:stop] for start, stop in word_places(sentence)] == marked


@given(STRINGS)
def test_every_token_has_a_place_in_order(sentence):
    places = word_places(sentence)
    assert len(places) == len(words_of(sentence))
    assert places == sorted(places)
    assert all(0 <= start < stop <= len(sentence) for start, stop in places)
