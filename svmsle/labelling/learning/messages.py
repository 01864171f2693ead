"""What the server and the learning process tell each other. Documents go by their rows in DATA."""

from typing import Any, NamedTuple

from svmsle.labelling.storage.answers import Answer, LabelNames
from svmsle.model.recipe import Recipe


class Start(NamedTuple):
    """The first message. `order` has the rows in their random order."""

    texts: list[str]
    order: list[int]
    recipe: Recipe


class NewAnswers(NamedTuple):
    """Each answer comes with a number that says when its row was first labelled. `reached` is the sample's size."""

    classes: list[str]
    answers: dict[int, tuple[Answer, int]]
    reached: int


class Question(NamedTuple):
    """Asks for a method of the learner to be called."""

    number: int
    method: str
    argument: Any


class Reply(NamedTuple):
    number: int
    value: Any


class News(NamedTuple):
    """The new value of a field of `Knowledge`."""

    name: str
    value: Any


class Guess(NamedTuple):
    """`reasons` has the indexes of the sentences that speak for each label. An uncalibrated model gives no chance."""

    labels: LabelNames
    probability: float | None
    reasons: dict[str, list[int]]


class Suspect(NamedTuple):
    row: int
    labels: LabelNames
    rival: LabelNames
    belief: float
    against: list[int]


class Review(NamedTuple):
    """`checked` counts the labels that the `suspects` were found among."""

    checked: int
    suspects: list[Suspect]


class Knowledge:
    """The latest that the learning process has said. Scores are as the page takes them."""

    def __init__(self) -> None:
        # The rows to label next, in order, each with its guess if there is a model.
        self.suggestions: dict[int, Guess | None] = {}
        self.trained_on = 0
        self.encoded = 0
        self.is_checking = False
        self.score: dict[str, Any] | None = None
        self.curve: dict[str, Any] | None = None
        self.review: Review | None = None
        self.problem: str | None = None
