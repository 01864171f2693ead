import numpy as np
from hypothesis import strategies as st

from svmsle.engine.model import Extractions, Model
from svmsle.engine.settings import Settings
from svmsle.engine.space import NO_WEIGHTS, Weights

seeds = st.integers(0, 2**31)
model_settings = st.builds(
    Settings.checked, st.integers(0, 3), st.sampled_from([1, 30, 50, 75, 99]), st.integers(0, 2), st.booleans()
)


def random_model(seed, settings, whole_numbers=False):
    """It lacks some of a random corpus's ids, and has some that the corpus lacks."""
    random = np.random.default_rng(seed + 1)

    def block():
        ids = np.append(np.flatnonzero(random.random(6) < 0.8), 6)
        return Weights(ids, random.integers(-2, 3, len(ids)) * 1.0 if whole_numbers else random.normal(size=len(ids)))

    return Model(settings, block(), block(), block() if settings.mode.blocks[2] else NO_WEIGHTS)


def free_guess(seed, corpus, settings):
    """Extractions of any size, as users' latent files have."""
    random = np.random.default_rng(seed + 2)
    lengths = np.diff(corpus.offsets) * (settings.mode != 0)
    chosen = [random.random(length) < 0.5 for length in lengths]
    return Extractions(np.concatenate(chosen), np.array([own.sum() + random.integers(2) for own in chosen]))


@st.composite
def mutated(draw, content, fragments):
    """The content with a few stretches replaced by random bytes or by fragments of its format."""
    content = bytearray(content)
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(content)))
        content[start : start + draw(st.sampled_from([0, 1, 1, 3, 20, 10_000]))] = draw(
            st.binary(max_size=3) | st.sampled_from(fragments)
        )
    return bytes(content)
