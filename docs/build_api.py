"""Print docs/api.md from the numpydoc docstrings of the public names. `make api` runs this."""

import inspect
from collections.abc import Iterator
from typing import Any

from docstring_parser import Docstring, DocstringStyle, parse

import svmsle
from svmsle.analysis.themes import Theme
from svmsle.reports.counts import Counts

INTRODUCTION = """# API

`make api` builds this page from the docstrings. [The Python interface](python.md) has examples. Every name is imported
from `svmsle`, except `Theme` and `Counts`, which `SVMsle.themes` and `SVMsle.count` return."""
FIRST = ("SVMsle", "Explanation", "Theme", "Counts", "Corpus", "read_corpus")
# The rest of a Corpus is for the engine.
ONLY = {"Corpus": ["from_matrices"]}


def page() -> str:
    public = {name: getattr(svmsle, name) for name in svmsle.__all__} | {"Theme": Theme, "Counts": Counts}
    parts = [INTRODUCTION]
    for name in dict.fromkeys([*FIRST, *public]):
        parts.append(f"## {name}")
        if inspect.isclass(public[name]):
            parts += describe_class(name, public[name])
        else:
            parts += describe_function(name, public[name])
    return "\n\n".join(parts) + "\n"


def describe_class(name: str, kind: type) -> Iterator[str]:
    members = {member: getattr(kind, member) for member in ONLY.get(name) or own_members(kind)}
    docstring = docstring_of(kind)
    yield prose(docstring)
    yield from parameters(docstring, kind)
    attributes = [
        (entry.arg_name, entry.type_name, entry.description) for entry in docstring.params if entry.args[0] != "param"
    ]
    attributes += [(member, "", own.__doc__) for member, own in members.items() if isinstance(own, property)]
    yield from table(("Attribute", "Type", "Meaning"), attributes)
    for member, own in members.items():
        if inspect.isroutine(own):
            yield f"### {name}.{member}"
            yield from describe_function(member, own)


def own_members(kind: type) -> list[str]:
    """In the order of the source, without those that scikit-learn adds."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("svmsle.")]
    return [name for base in ours for name in vars(base) if not name.startswith(("_", "set_"))]


def describe_function(name: str, function: Any) -> Iterator[str]:
    signature, docstring = inspect.signature(function), docstring_of(function)
    bare = [own.replace(annotation=own.empty) for own in signature.parameters.values() if own.name != "self"]
    yield f"`{name}{inspect.Signature(bare)}`"
    yield prose(docstring)
    yield from parameters(docstring, function)
    if docstring.returns:
        yield f"Returns: {docstring.returns.type_name}. {docstring.returns.description or ''}".strip()


def parameters(docstring: Docstring, owner: Any) -> Iterator[str]:
    rows = []
    for entry in docstring.params:
        if entry.args[0] == "param":
            default = inspect.signature(owner).parameters[entry.arg_name].default
            shown = "" if default is inspect.Parameter.empty else f"`{default!r}`"
            has_type = not (entry.type_name or "").startswith(("default=", "optional"))
            rows.append((entry.arg_name, entry.type_name if has_type else "", shown, entry.description))
    yield from table(("Parameter", "Type", "Default", "Meaning"), rows)


def docstring_of(owner: Any) -> Docstring:
    return parse(owner.__doc__, DocstringStyle.NUMPYDOC)


def prose(docstring: Docstring) -> str:
    return "\n\n".join(filter(None, [docstring.short_description, docstring.long_description]))


def table(header: tuple[str, ...], rows: list[Any]) -> Iterator[str]:
    """Nothing if there are no rows, and no column that is empty."""
    if not rows:
        return
    named = [(f"`{name}`", *rest) for name, *rest in rows]
    columns = [(title, "---", *cells) for title, *cells in zip(header, *named, strict=True) if any(cells)]
    lines = ("| " + " | ".join(cell or "" for cell in row) + " |" for row in zip(*columns, strict=True))
    yield "\n".join(line.replace("\n", " ") for line in lines)


if __name__ == "__main__":
    print(page(), end="")
