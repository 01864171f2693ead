"""The ways of turning text into features. The weights were chosen on the league and the movie reviews."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Style:
    """A weight of 0 leaves those features out. The defaults give the paper's binary words at unit length."""

    bigrams: bool = False
    # A term's scale is |naive-Bayes log-count ratio| ** ratio_power × idf ** idf_power.
    ratio_power: float = 0.0
    idf_power: float = 0.0
    # Character n-grams, which carry what is known of a word over to its other forms.
    letters: float = 0.0
    # Added to a row's squared length, so that a row of weak terms stays weak.
    softness: float = 0.0
    # Whether a document counts a term once for each sentence that has it, which tells a topic from a mention.
    repeats: bool = False
    # A document feature that stands in for the bias that the paper's model lacks.
    constant: float = 0.0
    # The English lexicon, in the polarity and document features and in the subjectivity features.
    valence: float = 0.0
    intensity: float = 0.0
    # Whether the lexicon weighs by how much of its variance the classes explain, with `valence` at the most.
    tests_valence: bool = False
    # An encoder's vectors, likewise. They tell an opinion from a fact better than words do.
    polar_vectors: float = 0.3
    subjective_vectors: float = 1.0
    # How many of the vectors' main axes are kept, and the power of its variance that each is divided by. At 0.5,
    # noise would count as much as the main axes. With 0 axes, the vectors are only centred.
    axes: int = 128
    whitening: float = 0.2
    # The factors on the two sentence blocks, which say how much the extraction weighs beside the whole document.
    polarity: float = 1.0
    subjectivity: float = 1.0


WORDS = Style()
# The whole ratio would overfit the terms that few documents have.
BIGRAMS = Style(bigrams=True, ratio_power=0.5)

# The whole document decides, which suits short texts and topics.
BROAD = Style(
    bigrams=True,
    ratio_power=0.35,
    idf_power=0.65,
    letters=0.55,
    repeats=True,
    constant=0.5,
    valence=0.15,
    polarity=0.25,
    subjectivity=0.25,
)
# The extraction decides, which suits long texts in which most sentences are beside the point.
FOCUSED = Style(bigrams=True, ratio_power=0.5, idf_power=0.3, letters=0.55, constant=0.5, valence=0.02, intensity=0.3)
# Training scales each term for each label, so the features are the same for all.
POOLED = Style(bigrams=True, letters=0.55)
FLAT = Style(bigrams=True, ratio_power=0.35, idf_power=0.8, letters=1.0, constant=0.5, valence=0.5, tests_valence=True)

# A few documents span few axes, and a class's name lies off them.
FLAT_ENCODED = replace(FLAT, valence=0.3, polar_vectors=0.75, axes=0)
# A codebook's many codes need more axes than one verdict does.
POOLED_ENCODED = replace(POOLED, idf_power=0.5, polar_vectors=0.6, axes=256, whitening=0.05)
BROAD_ENCODED = replace(BROAD, polar_vectors=0.35, polarity=0.3, subjectivity=0.3)
FOCUSED_ENCODED = replace(FOCUSED, letters=0.0, valence=0.0, subjective_vectors=1.25)
