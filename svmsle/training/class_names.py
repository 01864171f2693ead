"""The names of classes as texts, since a name is evidence too when it is words."""

import re
from itertools import permutations

from svmsle.data.classes import Classes

_JOINTS = re.compile(r"[_\s]+|(?<=\w)[-.](?=\w)|(?<=[a-z])(?=[A-Z])")


def names_as_texts(classes: Classes) -> list[list[str]] | None:
    """A document of one sentence for each class, or None if the names are no words or may deny each other.

    Of `spam` and `not spam`, the second is most like the texts that it should reject.
    """
    if not all(isinstance(name, str) and any(map(str.isalpha, name)) for name in classes.names):
        return None
    names = [_JOINTS.sub(" ", name).strip().lower() for name in classes.names]
    if len(names) == 2 and any(first in second for first, second in permutations(names)):
        return None
    return [[name] for name in names]
