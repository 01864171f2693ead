"""Name a theme with a short phrase from its sentences."""

from collections import Counter
from collections.abc import Container

import numpy as np

from svmsle.analysis.themes.terms import NO_TERM, Role, Terms
from svmsle.runtime.arrays import Ids, Mask, Vector
from svmsle.runtime.ranges import gather
from svmsle.text.tokens import word_places

# A term that is mostly used outside a topic can be said of anything, as a verdict or the corpus's subject can.
_LEAST_TOPIC_SHARE = 0.2
# Sentences that share no term even this often have too little in common.
_LEAST_COVERAGE = 0.08
_KEYWORDS = 5
# These uses of a term are enough to find its usual phrase.
_MOST_USES = 300
# A phrase reaches this many tokens from its leading term, and a negation this many beyond the phrase.
_REACH = 3
# A second term joins a name if it is beside this share of the first one's uses.
_USUAL_SHARE = 0.2

# The first token of a phrase, and the one after its last.
Span = tuple[int, int]


class Namer:
    """`is_barred` marks the terms that only restate the label."""

    def __init__(self, terms: Terms, sentences: list[str], is_barred: Mask) -> None:
        self._terms = terms
        self._sentences = sentences
        self._is_barred = is_barred
        self._totals = np.maximum(terms.presence.sum(axis=0), 1)

    def phrases(self, rows: Ids, topic_rows: Ids, taken: Container[str]) -> list[str]:
        """A name for some of a topic's sentences, and then other words that are typical of them.

        It is empty if nothing names them.
        """
        counts = self._terms.presence[rows].sum(axis=0)
        topic_shares = self._terms.presence[topic_rows].sum(axis=0) / self._totals
        can_name = (counts >= 2) & (topic_shares >= _LEAST_TOPIC_SHARE) & ~self._is_barred
        merits = counts * np.sqrt(topic_shares) * can_name
        ranked = np.argsort(-merits, kind="stable")[: min(np.count_nonzero(merits), 2 * _KEYWORDS)].tolist()
        tokens = gather(self._terms.texts.spans, rows)[0]
        terms_at = self._terms.at[tokens]
        uses = {term: tokens[terms_at == term][:_MOST_USES].tolist() for term in ranked}
        # A second term says which of the topic's themes this is, as "rude" does for the staff.
        can_follow = (counts / self._totals >= _LEAST_TOPIC_SHARE) & ~self._is_barred

        for term in ranked:
            if counts[term] < _LEAST_COVERAGE * len(rows):
                continue
            start, stop = self._usual(
                self._negated(self._with_companion(uses[term], can_follow * counts / self._totals))
            )
            name = self._spelling((start, stop))
            if name.casefold() not in taken:
                others = [other for other in ranked if other not in self._terms.at[start:stop]][:_KEYWORDS]
                return [name, *(self._spelling(self._usual(list(map(self._span_at, uses[other])))) for other in others)]
        return []

    def _with_companion(self, places: list[int], weights: Vector) -> list[Span]:
        """The uses of a term, or those beside its usual companion if it has one."""
        at = self._terms.at
        beside: dict[int, dict[int, Span]] = {}
        for place in places:
            start, stop = self._span_at(place)
            for other in self._within_reach(start - 1, -1) + self._within_reach(stop, 1):
                if at[other] not in (NO_TERM, at[place]) and weights[at[other]]:
                    span = min(start, other), max(stop, self._span_at(other)[1])
                    beside.setdefault(int(at[other]), {}).setdefault(place, span)
        usual = [term for term in sorted(beside) if len(beside[term]) >= max(2, _USUAL_SHARE * len(places))]
        if not usual:
            return list(map(self._span_at, places))
        return list(beside[max(usual, key=lambda term: len(beside[term]) * np.sqrt(weights[term]))].values())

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
        return negated if len(negated) > len(plain) else plain

    def _usual(self, spans: list[Span]) -> Span:
        """One with the commonest wording, and of those the shortest."""
        texts = self._terms.texts
        wordings = {span: tuple(texts.words[token] for token in texts.tokens[slice(*span)]) for span in spans}
        counts = Counter(wordings.values())
        usual = min(counts, key=lambda words: (-counts[words], len(words), words))
        # A word keeps its capital only if it is always written with one.
        return max((span for span in spans if wordings[span] == usual), key=self._spelling)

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
        is_capital_by_place = start == first and text[1:2].islower() and self._terms.language != "de"
        return text[0].lower() + text[1:] if is_capital_by_place else text
