"""Short answers that many documents give word for word, such as "Did not answer"."""

import numpy as np

from svmsle.analysis.themes.terms import Role, TopicTerms
from svmsle.runtime.arrays import Ids
from svmsle.text.copies import fingerprints

# People write the same few words by chance, but not this often.
_FEWEST_COPIES = 5
_LEAST_SHARE = 0.02
# A longer text that recurs is a copy, and not an answer that came ready.
_MOST_TOKENS = 15


def stock_answers(terms: TopicTerms) -> list[Ids]:
    """The documents that give each one. A bare verdict or punctuation is none."""
    texts = terms.texts
    bounds = texts.spans[texts.offsets]
    _, answers, counts = np.unique(fingerprints(texts), return_inverse=True, return_counts=True)
    found = []
    with_text = np.count_nonzero(np.diff(texts.offsets))
    for answer in np.flatnonzero(counts >= max(_FEWEST_COPIES, _LEAST_SHARE * with_text)):
        documents = np.flatnonzero(answers == answer)
        roles = set(terms.roles[bounds[documents[0]] : bounds[documents[0] + 1]].tolist()) - {Role.PUNCTUATION}
        is_verdict = Role.VERDICT in roles and roles.isdisjoint([Role.CONTENT, Role.CHARACTER])
        if roles and not is_verdict and np.diff(bounds)[documents].min() <= _MOST_TOKENS:
            found.append(documents)
    return found
