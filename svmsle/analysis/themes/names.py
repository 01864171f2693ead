"""Name a theme with a short phrase from its sentences."""

from collections import Counter
from collections.abc import Container
from enum import Enum, auto
from statistics import mode

import numpy as np

from svmsle.analysis.themes.terms import NO_TERM, Role, TopicTerms
from svmsle.engine.corpus import merge_rows
from svmsle.runtime.arrays import Ids, Mask, Vector
from svmsle.runtime.ranges import gather
from svmsle.text.tokens import word_places

# A term that is mostly used outside a topic can be said of anything, as a verdict or the corpus's subject can.
_LEAST_TOPIC_SHARE = 0.2
# Sentences that share no term even this often have too little in common.
_LEAST_COVERAGE = 0.08
_LEAST_KEYWORD_COVERAGE = 0.04
_KEYWORDS = 5
# These uses of a term are enough to find its usual phrase.
_MOST_USES = 300
# A phrase reaches this many tokens from its leading term, and a negation this many beyond the phrase.
_REACH = 3
# A second term joins a name if it is beside this share of the first one's uses.
_USUAL_SHARE = 0.3
# One that is mostly used elsewhere needs this share, which makes a fixed phrase such as "side effects".
_FIXED_SHARE = 0.7
# Few uses of a word are negated by chance, and some negations are out of reach, so this share of them is most.
_NEGATED_SHARE = 0.4
_SPELLINGS = 9  # These are enough to tell the usual one.

# The first token of a phrase, and the one after its last.
Span = tuple[int, int]


class Naming(Enum):
    TOPIC = auto()
    # Its name must suit every side, so it is "staff" and not "friendly staff".
    TOPIC_OF_SIDES = auto()
    REASON = auto()


class Namer:
    """`is_barred` marks the terms that only restate the label, and `is_counted` the sentences that can have a topic."""

    def __init__(self, terms: TopicTerms, sentences: list[str], is_barred: Mask, is_counted: Mask) -> None:
        self._terms = terms
        self._sentences = sentences
        self._is_barred = is_barred
        presence = terms.presence.multiply(is_counted[:, None]).tocsr()
        self._totals = np.maximum(presence.sum(axis=0), 1)
        in_documents = merge_rows(presence, terms.texts.offsets) > 0
        self._document_shares = in_documents.sum(axis=0) / max(np.count_nonzero(np.diff(terms.texts.offsets)), 1)

    def phrases(self, rows: Ids, topic_rows: Ids, taken: Container[str], naming: Naming) -> list[str]:
        """A name for some of a topic's sentences, and then other words that are typical of them.

        It is empty if nothing names them.
        """
        at = self._terms.at
        counts = self._terms.presence[rows].sum(axis=0)
        topic_shares = self._terms.presence[topic_rows].sum(axis=0) / self._totals
        can_name = (counts >= max(2, _LEAST_KEYWORD_COVERAGE * len(rows))) & (topic_shares >= _LEAST_TOPIC_SHARE)
        merits = counts * np.sqrt(topic_shares) * can_name * ~self._is_barred
        ranked = np.argsort(-merits, kind="stable")[: min(np.count_nonzero(merits), 2 * _KEYWORDS)].tolist()
        tokens = gather(self._terms.texts.spans, rows)[0]
        uses = {term: _spread_over(tokens[at[tokens] == term]) for term in ranked}
        # A second term says which of the topic's themes this is, as "rude" does for the staff.
        theme_shares = counts / self._totals
        usual_share = _FIXED_SHARE if naming is Naming.TOPIC_OF_SIDES else _USUAL_SHARE

        for term in ranked:
            if counts[term] < _LEAST_COVERAGE * len(rows):
                continue
            spans = self._usual(self._negated(self._with_companion(uses[term], theme_shares, usual_share)))
            start, stop = spans[0]
            # A word that is all over the corpus, such as "hotel" or "worried", can name a topic but is no reason.
            is_subject = self._document_shares[term] > topic_shares[term]
            if naming is Naming.REASON and is_subject and np.count_nonzero(at[start:stop] != NO_TERM) == 1:
                return []
            name = self._usual_spelling(spans)
            if name.casefold() not in taken:
                phrases = [name]
                for keyword in (self._keyword(uses[other]) for other in ranked if other not in at[start:stop]):
                    if not any(keyword in phrase for phrase in phrases):
                        phrases.append(keyword)
                return phrases[: 1 + _KEYWORDS]
        return []

    def _keyword(self, places: list[int]) -> str:
        return self._usual_spelling(self._usual(self._negated(list(map(self._span_at, places)))))

    def _with_companion(self, places: list[int], theme_shares: Vector, usual_share: float) -> list[Span]:
        """The uses of a term, or those beside its usual companion if it has one."""
        at = self._terms.at
        beside: dict[int, dict[int, Span]] = {}
        for place in places:
            start, stop = self._span_at(place)
            for other in self._within_reach(start - 1, -1) + self._within_reach(stop, 1):
                if at[other] not in (NO_TERM, at[place]) and not self._is_barred[at[other]]:
                    span = min(start, other), max(stop, self._span_at(other)[1])
                    beside.setdefault(int(at[other]), {}).setdefault(place, span)

        length = self._span_at(places[0])[1] - places[0]

        def is_usual(term: int) -> bool:
            # The farther a term stands, the likelier it is there by chance.
            distance = min(stop - start for start, stop in beside[term].values()) / length - 1
            is_telling = theme_shares[term] >= _LEAST_TOPIC_SHARE * distance
            return len(beside[term]) >= max(2, (usual_share if is_telling else _FIXED_SHARE) * len(places))

        usual = list(filter(is_usual, sorted(beside)))
        if not usual:
            return list(map(self._span_at, places))
        return list(beside[max(usual, key=lambda term: len(beside[term]) * np.sqrt(theme_shares[term]))].values())

    def _negated(self, spans: list[Span]) -> list[Span]:
        """The uses with their negation if most have one, and else those that have none."""
        roles = self._terms.roles
        plain = []
        negated = []
        for start, stop in spans:
            before = [place for place in self._within_reach(start - 1, -1) if roles[place] == Role.NEGATION]
            # German and others put it last, as in "funktioniert nicht".
            after = self._within_reach(stop, 1)
            if Role.NEGATION in roles[start:stop]:
                negated.append((start, stop))
            elif before:
                negated.append((before[0], stop))
            elif after and roles[after[-1]] == Role.NEGATION and not self._continues(after[-1]):
                negated.append((start, after[-1] + 1))
            else:
                plain.append((start, stop))
        return negated if len(negated) >= _NEGATED_SHARE * len(spans) else plain

    def _usual(self, spans: list[Span]) -> list[Span]:
        """Those with one wording, which is common and short."""
        texts = self._terms.texts
        wordings = [tuple(texts.words[token] for token in texts.tokens[start:stop]) for start, stop in spans]
        counts = Counter(wordings)
        usual = min(counts, key=lambda words: (-counts[words] / len(words) ** 2, words))
        return [span for span, words in zip(spans, wordings, strict=True) if words == usual]

    def _usual_spelling(self, spans: list[Span]) -> str:
        return mode(map(self._spelling, spans[:_SPELLINGS]))

    def _within_reach(self, first: int, step: int) -> list[int]:
        """The tokens from one on, short of punctuation, a verdict or the sentence's edge."""
        spans = self._terms.texts.spans
        row = self._row_of(first - step)
        places = []
        for place in range(first, first + step * _REACH, step):
            if not spans[row] <= place < spans[row + 1] or self._terms.roles[place] in (Role.PUNCTUATION, Role.VERDICT):
                break
            places.append(place)
        return places

    def _continues(self, place: int) -> bool:
        """Whether another word of its clause follows a token."""
        following = place + 1
        is_in_sentence = following < self._terms.texts.spans[self._row_of(place) + 1]
        return is_in_sentence and self._terms.roles[following] != Role.PUNCTUATION

    def _span_at(self, place: int) -> Span:
        return place, place + (2 if self._terms.roles[place] == Role.CHARACTER else 1)

    def _row_of(self, place: int) -> int:
        return int(self._terms.texts.spans.searchsorted(place, "right")) - 1

    def _spelling(self, span: Span) -> str:
        """As the text has it, but without the capital that only starts a sentence."""
        texts = self._terms.texts
        start, stop = span
        row = self._row_of(start)
        first = texts.spans[row]
        sentence = self._sentences[row]
        places = word_places(sentence)
        if len(places) != texts.spans[row + 1] - first:  # Lines were joined inside a word.
            gap = "" if self._terms.roles[start] == Role.CHARACTER else " "
            return gap.join(texts.words[token] for token in texts.tokens[start:stop])
        text = " ".join(sentence[places[start - first][0] : places[stop - 1 - first][1]].split())
        is_capital_by_place = start == first and text[1:2].islower() and self._terms.languages.main != "de"
        return text[0].lower() + text[1:] if is_capital_by_place else text


def _spread_over(places: Ids) -> list[int]:
    """The first uses alone would be those of the most typical sentences, which are all alike."""
    return places[:: 1 + len(places) // _MOST_USES].tolist()
