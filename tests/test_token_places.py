"""Counting letters must put tokens where tokenising their sentence does."""

from itertools import pairwise
from unicodedata import category

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from svmsle.explaining.token_places import token_places
from svmsle.text.tokens import Texts, word_places

# Characters that fold to more letters, to fewer or to none, and words that stand for a shape.
PIECES = [
    *"aZ .,'’-ßİ½…ﬁé好，😀\u0301\u200d\u200f\u00ad\n",
    "مَرحبا",
    "didn't",
    "1,250.5",
    "a@b.example",
    "sooooo",
    "🇫🇷",
]
sentences = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=10).map("".join)


@given(st.lists(sentences, min_size=1, max_size=4), st.integers(1, 3))
def test_places_are_those_of_the_tokeniser(document, stride):
    texts = Texts.of([document], "en")
    expected = [place for sentence in texts.sentences[0] for place in word_places(sentence)]
    # The tokens of one character, such as ½, share its place, and only the last gets an accent that follows it.
    share_a_character = any(later[0] < place[1] for place, later in pairwise(word_places(" ".join(document))))
    assume(
        not (share_a_character and any(category(letter) in ("Mn", "Mc", "Me", "Cf") for letter in "".join(document)))
    )
    starts, stops = token_places(texts, np.arange(0, len(texts.tokens), stride))
    assert list(zip(starts.tolist(), stops.tolist(), strict=True)) == expected[::stride]
