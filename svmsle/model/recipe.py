"""Every option of training, declared once. The estimator, the commands and the experiments' schema derive from it.

Nothing slow is imported here, so that `--help` comes at once.
"""

import math
import os
import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple

from svmsle.errors import InputError

if TYPE_CHECKING:
    from svmsle.engine.settings import Settings

MOST_ROUNDS = 10
# The paper's extraction size, as a percentage.
DEFAULT_SIZE = 30
GUESSES = ("strongest", "last", "first", "random", "all", "lexicon")
# These take what comes with the documents.
SUPPLIED_GUESSES = ("rationales", "given")
FEATURES = ("auto", "bigrams", "words")


class Domain(NamedTuple):
    """What an option takes, in words and as a test, and how argparse reads it."""

    expected: str
    accepts: Callable[[Any], bool]
    argument: Mapping[str, Any]


class Option(NamedTuple):
    """`flags` are the command's, if it has the option."""

    name: str
    default: Any
    help: str
    in_python: str
    domain: Domain
    flags: tuple[str, ...]
    is_for_text: bool

    def check(self, value: Any) -> None:
        if not (value is None and self.default is None) and not self.domain.accepts(value):
            raise InputError(f"{self.name} must be {self.domain.expected}, not {value!r}")


def whole(low: int, high: int, metavar: str = "N", or_function: bool = False) -> Domain:
    def accepts(value: Any) -> bool:
        is_whole = isinstance(value, Integral) and not isinstance(value, bool)
        return (is_whole and low <= value <= high) or (or_function and callable(value))

    return Domain(f"a whole number from {low} to {high}", accepts, {"type": int, "metavar": metavar})


def _positive(metavar: str) -> Domain:
    def accepts(value: Any) -> bool:
        return isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) < math.inf

    return Domain("a finite number above 0", accepts, {"type": float, "metavar": metavar})


def _switch(sets: bool = True) -> Domain:
    def accepts(value: Any) -> bool:
        return isinstance(value, Hashable) and value in (False, True)

    return Domain("true or false", accepts, {"action": "store_const", "const": sets})


def _one_of(names: tuple[str, ...], metavar: str, unlisted: tuple[str, ...] = ()) -> Domain:
    return Domain(f"one of {', '.join(names)}", lambda value: value in names + unlisted, {"metavar": metavar})


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _is_class_weight(value: Any) -> bool:
    if not isinstance(value, Mapping):
        return isinstance(value, str) and value == "balanced"
    return all(map(_positive("").accepts, value.values()))


_LANGUAGE = Domain(
    "a code such as en, de or zh",
    lambda value: isinstance(value, str) and bool(re.fullmatch(r"[a-z]{2,3}([-_]\w+)*", value.lower())),
    {"metavar": "CODE"},
)
_PRIOR = Domain(
    "'flat', the path of a model or a fitted SVMsle",
    lambda value: _is_path(value) or hasattr(value, "classifier_") or hasattr(value, "featuriser"),
    {"metavar": "MODEL"},
)
_CLASS_WEIGHT = Domain(
    "'balanced' or a dict of numbers above 0", _is_class_weight, {"action": "store_const", "const": "balanced"}
)
_LEXICON = Domain("a dict or a path", lambda value: _is_path(value) or hasattr(value, "items"), {"metavar": "FILE"})
_ENCODER = Domain(
    "True, a model's name or folder, or an object with encode(sentences)",
    lambda value: isinstance(value, bool) or _is_path(value) or hasattr(value, "encode"),
    {"nargs": "?", "const": True, "metavar": "NAME"},
)


def _option(default: Any, domain: Domain, flags: str, help: str, in_python: str = "", is_for_text: bool = False) -> Any:
    """`in_python` adds to the help what only the estimator takes."""
    option = Option("", default, help, in_python, domain, tuple(flags.split()), is_for_text)
    return field(default=default, metadata={"option": option})


@dataclass(repr=False, eq=False)
class Options:
    """The options as they were given. None leaves one to follow from the data."""

    C: float | None = _option(
        None, _positive("C"), "-c", "How much the mean training loss weighs. By default it follows the data."
    )
    _: KW_ONLY
    C_per_document: float | None = _option(
        None, _positive("C"), "", "C as a multiple of the number of documents, if C itself is not given."
    )
    mode: int = _option(
        3,
        whole(0, 3, "0..3"),
        "-m --mode",
        "Which features count: 0 the document's, 1 the sentences', 2 both, 3 both with shared weights.",
    )
    size: int | Callable[[int], int] | None = _option(
        None,
        whole(1, 99, "PERCENT", or_function=True),
        "-l --size",
        "The most sentences to extract, as a percentage of each document. By default a text gets as many as it has "
        "reasons, and a document of features 30 percent.",
        in_python="Also a function of the sentence count.",
    )
    norm: int | Callable[[int], float] = _option(
        2,
        whole(0, 2, "0..2", or_function=True),
        "-n --norm",
        "What an extraction's score is divided by: 0 nothing, 1 its size, 2 the root of its size.",
        in_python="Also a function from the size to a factor.",
    )
    window: bool = _option(False, _switch(), "-i --window", "Extract only consecutive sentences.")
    rounds: int | None = _option(
        None,
        whole(1, 10_000),
        "--rounds",
        f"How many rounds of learning. By default held-out documents choose up to {MOST_ROUNDS}.",
    )
    init: str | None = _option(
        None,
        _one_of(GUESSES, "GUESS", SUPPLIED_GUESSES),
        "--init",
        f"The first guess at the extractions: {', '.join(GUESSES)} or, for a command, a latent file. By default "
        "it follows the data.",
    )
    prior: Any = _option(
        None, _PRIOR, "-p --prior", "Pull the weights towards this model's. 'flat' fits a mode 0 model first."
    )
    class_weight: str | Mapping[Any, float] | None = _option(
        None,
        _CLASS_WEIGHT,
        "--balanced",
        "Make the classes equally important, however many documents each has.",
        in_python="Give 'balanced', or a dict of weights.",
    )
    ordinal: bool = _option(
        False,
        _switch(),
        "--ordinal",
        "Treat the labels as ordered ratings or, if they are many numbers, as scores to predict.",
    )
    multi_label: bool = _option(
        False,
        _switch(),
        "--multi-label",
        "A document can have several labels or none, which its cell lists or its tick columns show.",
        in_python="A matrix of 0 and 1 for y is taken so in any case.",
    )
    self_train: bool = _option(False, _switch(), "--self-train", "Learn from the documents with no label as well.")
    calibrate: bool = _option(
        True,
        _switch(sets=False),
        "--no-calibration",
        "Whether held-out documents set the threshold and the probabilities. Without that, the threshold is 0.",
    )
    features: str = _option(
        "auto",
        _one_of(FEATURES, "KIND"),
        "--features",
        "auto suits the features to the data, bigrams are weighted words and bigrams, and words are plain words.",
        is_for_text=True,
    )
    tune: bool = _option(
        False,
        _switch(),
        "--tune",
        "Fine-tune the encoder, or the default one, and keep the result if held-out documents gain. It takes minutes, "
        "and needs the encoder extra.",
        is_for_text=True,
    )
    encoder: Any = _option(
        None,
        _ENCODER,
        "--encoder",
        "Add a pretrained encoder's sentence vectors: the default one for the language, a hub name or a folder.",
        in_python="Give True for the default, or any object with encode(sentences).",
        is_for_text=True,
    )
    min_count: int | None = _option(
        None,
        whole(1, 10**9),
        "--min-count",
        "How often a word or bigram must be seen. By default 1 to 4, as the corpus grows.",
        is_for_text=True,
    )
    language: str = _option("en", _LANGUAGE, "--language", "The texts' language, such as de or zh.", is_for_text=True)
    lexicon: Any = _option(
        None,
        _LEXICON,
        "--lexicon",
        "Words and their scores, for the lexicon first guess. The default is English.",
        is_for_text=True,
    )
    epsilon: float = _option(
        0.05, _positive("EPS"), "-e --epsilon", "How near the optimum the solver must get. Smaller is slower."
    )
    random_state: Any = _option(0, whole(0, 2**32 - 1), "--seed", "Seeds all that is random.")


OPTIONS = {entry.name: entry.metadata["option"]._replace(name=entry.name) for entry in fields(Options)}


@dataclass(unsafe_hash=True)
class Recipe(Options):
    """Options that have been checked. A model stores them whole."""

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            option.check(getattr(self, name))
        if self.lexicon is not None and self.init != "lexicon":
            raise InputError("a lexicon is only for the lexicon first guess; set init to lexicon too")
        if self.tune and self.prior not in (None, "flat"):
            raise InputError("a prior's weights suit only its own encoder, so give a prior or tune, and not both")
        if self.tune and not self.has_encoder:
            self.encoder = True

    @property
    def language_code(self) -> str:
        """Such as pt for pt-BR."""
        return re.split("[-_]", self.language.lower())[0]

    @property
    def has_encoder(self) -> bool:
        return self.encoder is not None and self.encoder is not False

    def settings(self) -> "Settings":
        from svmsle.engine.settings import Settings

        return Settings.checked(self.mode, self.size or DEFAULT_SIZE, self.norm, self.window)

    def refuse_text_options(self) -> None:
        given = [
            name
            for name, option in OPTIONS.items()
            if option.is_for_text and _differs(getattr(self, name), option.default)
        ]
        if self.init == "lexicon":
            given.append("the lexicon first guess")
        if given:
            raise InputError(f"{given[0]} is for text, but the documents are features")

    def latent_options(self) -> list[str]:
        """Those that were given and that only the paper's alternating rounds have."""
        given = {
            "rounds": (self.rounds or 1) > 1,
            "init": self.init not in (None, "rationales"),
            "norm": self.norm != OPTIONS["norm"].default,
            "a flat prior": isinstance(self.prior, str) and self.prior == "flat",
        }
        return [name for name, is_given in given.items() if is_given]

    def refuse_latent_options(self) -> None:
        if given := self.latent_options():
            raise InputError(f"{given[0]} is for the paper's rounds of extraction, and several labels need none")

    def as_json(self) -> dict[str, Any]:
        """A fitted prior is not kept."""
        return {name: _as_json(getattr(self, name)) for name in OPTIONS}

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "Recipe":
        options: dict[str, Any] = {
            name: dict(value) if isinstance(value, list) else value for name, value in record.items()
        }
        return cls(**options)


def _differs(value: Any, default: Any) -> bool:
    return value is not None and value is not False if default is None else value != default


def _as_json(value: Any) -> Any:
    """A mapping becomes pairs, because its keys need not be strings."""
    if hasattr(value, "items"):
        return [(_as_json(key), _as_json(member)) for key, member in value.items()]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    plain = value.item() if hasattr(value, "item") else value
    return plain if isinstance(plain, str | int | float) else None
