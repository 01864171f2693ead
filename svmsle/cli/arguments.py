"""The commands' arguments. Nothing slow is imported here, so help and usage errors come at once."""

import argparse
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from svmsle import __version__
from svmsle.errors import InputError
from svmsle.formats.tables.columns import ColumnNames
from svmsle.model.recipe import GUESSES, OPTIONS, Domain, Recipe, whole

COLUMN_OPTIONS = ("text_columns", "label_columns", "id_column", "group_column", "rationale_columns", "encoding")


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: object) -> None:
        super().__init__(add_help=False, allow_abbrev=False, **options)  # type: ignore[arg-type]
        self.add_argument("-h", "-?", "--help", action="help", help="show this help")

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")

    def right_order(self, arguments: list[str]) -> str:
        """Advice, if an option with no fixed number of values may have swallowed a file's name."""
        for action in self._get_optional_actions():
            if action.nargs in ("+", "?") and not set(action.option_strings).isdisjoint(arguments[:-1]):
                flag = action.option_strings[-1]
                files = " ".join(str(file.metavar) for file in self._get_positional_actions() if file.required)
                return f"; {flag} takes what follows it, so the files come first: {self.prog} {files} {flag} ..."
        return ""


class _Once(argparse.Action):
    """A repeated option would otherwise use its last value in silence."""

    def __call__(self, parser: Any, options: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        if getattr(options, self.dest) not in (None, value):
            parser.error(f"{flag} is given more than once, but takes one value")
        setattr(options, self.dest, value)


class UsageError(InputError):
    pass


def _checked(domain: Domain) -> dict[str, Any]:
    """The arguments of `add_argument` for an option that takes these values."""
    if "type" not in domain.argument:
        return dict(domain.argument)

    def parse(text: str) -> Any:
        try:
            if domain.accepts(value := domain.argument["type"](text)):
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"expected {domain.expected}, not {text!r}")

    return {**domain.argument, "type": parse}


def _recipe_options(add: Callable[..., Any], names: Iterable[str]) -> None:
    """One that is not given is None, so that it can be told from one that is given its default."""
    for option in map(OPTIONS.__getitem__, names):
        help = option.help.removesuffix(".")
        if option.default is not None and not isinstance(option.default, bool):
            help += f" (default {option.default})"
        add(*option.flags, dest=option.name, help=help[0].lower() + help[1:], **_checked(option.domain))


def recipe_of(options: argparse.Namespace, **fixed: Any) -> Recipe:
    given = {name: value for name in OPTIONS if (value := getattr(options, name, None)) is not None}
    if "lexicon" in given and given.get("init") != "lexicon":
        raise UsageError("--lexicon is only for --init lexicon")
    try:
        return Recipe(**given | fixed)
    except InputError as error:
        raise UsageError(str(error)) from error


def _verbosity(parser: Parser) -> None:
    parser.add_argument(
        "-v", dest="verbosity", type=int, default=1, metavar="N", help="0 prints only errors (default 1)"
    )


def _original_options(parser: Parser) -> None:
    _verbosity(parser)
    parser.add_argument("-y", type=int, metavar="N", help="accepted and ignored: it set the original's inner verbosity")


def _reading_options(parser: Parser) -> Callable[..., Any]:
    add = parser.add_argument_group("reading text").add_argument
    add(
        "--text-column", dest="text_columns", action="append", metavar="NAME",
        help="a column of texts; repeat it for a title and a body (default: those trained on, or text)",
    )  # fmt: skip
    add(
        "--label-column", dest="label_columns", action="append", metavar="NAME",
        help="the column of labels; with several labels, repeat it for tick columns (default: as trained, or label)",
    )  # fmt: skip
    add("--encoding", metavar="NAME", help="needed only if it is not UTF-8, UTF-16 or Windows-1252")
    return add


def _id_column(add: Callable[..., Any]) -> None:
    add(
        "--id-column",
        action=_Once,
        metavar="NAME",
        help="the column of ids (default: id if there is one, else the row number)",
    )


def _classes(add: Callable[..., Any]) -> None:
    add(
        "--classes", nargs="+", action="extend", metavar="CLASS",
        help="use only these labels, or groups of them such as neg=1,2 pos=4,5; for ratings, from low to high",
    )  # fmt: skip


def _training_options(parser: Parser) -> Callable[..., Any]:
    """Returns what adds to the options for reading."""
    add = _reading_options(parser)
    _classes(add)
    add(
        "--group-column",
        action=_Once,
        metavar="NAME",
        help="rows with the same value, such as an author, are held out together",
    )
    add(
        "--rationale-column", dest="rationale_columns", action="append", metavar="NAME",
        help="sentences that a reader marked: quotations, or indexes from 0; repeat it for each tick column",
    )  # fmt: skip
    for title, is_for_text in ("learning", False), ("learning from text", True):
        names = [name for name, option in OPTIONS.items() if option.flags and option.is_for_text == is_for_text]
        _recipe_options(parser.add_argument_group(title).add_argument, names)
    return add


def learn(parser: Parser) -> None:
    """Learn a model for one round, with each document's extraction fixed."""
    add = parser.add_argument
    add("data", metavar="DATA", help="the feature file to learn from")
    add("latent", metavar="LATENT", help="the file of extractions; with -m 0 it is not opened")
    add(
        "model",
        metavar="MODEL",
        nargs="?",
        default="svm_struct_model",
        help="where to write (default svm_struct_model)",
    )
    add(
        "-c", dest="C", required=True, help="how much training errors weigh; try a quarter of the documents",
        **_checked(OPTIONS["C"].domain),
    )  # fmt: skip
    _recipe_options(add, ["mode", "size", "norm", "window", "epsilon"])
    add("-p", "--prior", metavar="MODEL", help="pull the weights towards this model's")
    add("-w", type=int, metavar="N", help="accepted and ignored: it chose among the original's algorithms")
    _original_options(parser)


def infer(parser: Parser) -> None:
    """Write each document's best extraction for its true label, as a latent file."""
    add = parser.add_argument
    add("data", metavar="DATA", help="the feature file")
    add("model", metavar="MODEL", help="a model learnt from feature files")
    add(
        "output",
        metavar="OUTPUT",
        nargs="?",
        default="svm_predictions",
        help="where to write (default svm_predictions)",
    )
    _original_options(parser)
    parser.set_defaults(infer=True, all_scores=False)


def classify(parser: Parser) -> None:
    """Write each document's predicted label and the sentences that explain it."""
    infer(parser)
    parser.add_argument("-a", dest="all_scores", action="store_true", help="also write every sentence's scores")
    parser.add_argument(
        "-l", dest="infer", action="store_true", help="write the extractions for the true labels instead"
    )
    parser.set_defaults(infer=False)


def train(parser: Parser) -> None:
    """Train a model, alternating learning and extraction, from text or a feature file."""
    add = parser.add_argument
    add("data", metavar="DATA", help="a table, a folder with a subfolder for each class, or a feature file")
    add("model", metavar="MODEL", help="where to write the model")
    add("--valid", metavar="DATA", help="choose the round and the threshold on these documents")
    add("--keep", metavar="FOLDER", help="also write each round's model, latent file and validation predictions here")
    add(
        "-v", dest="verbosity", type=int, nargs="?", default=1, const=2, metavar="N",
        help="alone or with 2, also show each round; 0 prints only errors and warnings",
    )  # fmt: skip
    _ray(add)
    _training_options(parser)


def evaluate(parser: Parser) -> None:
    """Score a model on labelled documents or, without one, cross-validate beside a tf-idf baseline."""
    add = parser.add_argument
    add("data", metavar="DATA", help="a table, a folder with a subfolder for each class, or a feature file")
    add("model", metavar="MODEL", nargs="?", help="a trained model; without one, the options of train apply")
    add("--format", choices=("txt", "json"), default="txt", help="tables (the default) or one JSON object")
    _by(add, "also give the figures for each value of this column")
    add(
        "--predictions", metavar="FILE",
        help="write each prediction to a .csv, .xlsx or .parquet table, or the labels that may be wrong to .html",
    )  # fmt: skip
    add("--folds", help="how many folds to cross-validate in (default 5)", **_checked(whole(2, 1000)))
    _ray(add)
    _id_column(_training_options(parser))


TABLE_FORMATS = ("csv", "xlsx", "parquet")
EXPLANATION_FORMATS = ("html", "jsonl", *TABLE_FORMATS, "txt")
THEME_FORMATS = ("html", *TABLE_FORMATS, "txt")


def _ray_address(text: str) -> str:
    """Anything else is most likely a file that came after a bare --ray."""
    host, _, port = text.rpartition(":")
    if text in ("auto", "local") or (host and port.isdecimal()):
        return text
    raise argparse.ArgumentTypeError(f"expected HOST:PORT or auto, not {text!r}")


def endings(formats: tuple[str, ...]) -> str:
    """Such as ".html, .csv or .txt"."""
    return f".{', .'.join(formats[:-1])} or .{formats[-1]}"


def _output(add: Callable[..., Any], formats: tuple[str, ...]) -> None:
    add("--output", action=_Once, metavar="FILE", help=f"a {endings(formats)} file (default: the terminal)")
    add("--format", choices=formats, help="use this format, whatever the output is called")


def _by(add: Callable[..., Any], help: str = "compare the values of this column, such as products or dates") -> None:
    add("--by", action=_Once, metavar="COLUMN", help=help)
    add("--period", choices=("week", "month", "year"), help="group the dates of --by")


def _ray(add: Callable[..., Any]) -> None:
    add(
        "--ray", nargs="?", const="local", type=_ray_address, metavar="ADDRESS",
        help="spread the work over the Ray cluster at HOST:PORT or, without one, over a Ray on this machine",
    )  # fmt: skip


def explain(parser: Parser) -> None:
    """Classify documents and show the sentences that explain each label."""
    add = parser.add_argument
    add("data", metavar="DATA", help="a table, a folder, a .txt file, - for standard input, or a feature file")
    add("model", metavar="MODEL", help="a trained model; its kind decides whether DATA is text")
    add("output", metavar="OUTPUT", nargs="?", help=f"a {endings(EXPLANATION_FORMATS)} file (default: the terminal)")
    add("--format", choices=EXPLANATION_FORMATS, help="use this format, whatever OUTPUT is called")
    add("--label", metavar="NAME", help="explain this class, whatever is predicted")
    add(
        "--min-precision", type=float, metavar="P",
        help="label only where held-out documents were right this often, such as 0.95, and decline the rest",
    )  # fmt: skip
    add("--words", action="store_true", help="add the marked words and their scores to JSONL or a table")
    add("--by-sentence", action="store_true", help="give a table one row for each sentence")
    _ray(add)
    _id_column(_reading_options(parser))


def themes(parser: Parser) -> None:
    """Find what documents are about and, with a model, the reasons that recur for each class."""
    add = parser.add_argument
    add("data", metavar="DATA", help="a table, a folder, a .txt file, or - for standard input")
    add("model", metavar="MODEL", nargs="?", help="a model trained on text, which tells each sentence's side")
    add("third_file", metavar="OUTPUT", nargs="?", help="the same as --output")
    _output(add, THEME_FORMATS)
    rows = parser.add_mutually_exclusive_group().add_argument
    rows("--by-sentence", action="store_true", help="give a table one row for each sentence, with its themes")
    rows("--by-document", action="store_true", help="give a table one row for each document, with its themes")
    _by(add)
    add("--topics", help="make about this many topics (default: the data decides)", **_checked(whole(2, 200)))
    add(
        "--encoder", help="find topics with a pretrained encoder: the best for the language, a hub name or a folder",
        **_checked(OPTIONS["encoder"].domain),
    )  # fmt: skip
    add = _reading_options(parser)
    _id_column(add)
    _recipe_options(add, ["language"])


def label(parser: Parser) -> None:
    """Label documents on a local page, with a model that learns as you go and picks what to show next."""
    add = parser.add_argument
    add("data", metavar="DATA", help="a table or a folder of texts, with or without labels; it is never changed")
    add("labels", metavar="LABELS", help="the .csv file to write, or to resume; it gets every row of DATA")
    add("--classes", nargs="+", action="extend", metavar="CLASS", help="to start with; the page can add more")
    _recipe_options(add, ["multi_label", "ordinal", "encoder", "language"])
    add("--ignore-labels", action="store_const", const=True, help="do not start from the labels that DATA has")
    add("--drop-changed", action="store_true", help="go on without the labels of texts that DATA no longer has")
    add("--port", default=0, help="listen on this port (default: a free one)", **_checked(whole(0, 65535)))
    add("--no-browser", action="store_true", help="only print the page's address")
    _id_column(_reading_options(parser))


COUNT_FORMATS = ("html", "json", *TABLE_FORMATS, "txt")


def count(parser: Parser) -> None:
    """Estimate each class's share, with its interval, from a table in which a random sample is labelled."""
    add = parser.add_argument
    add("data", metavar="DATA", help="a table in which some rows have a label, and the others a blank")
    add("model", metavar="MODEL", nargs="?", help="a trained model; without one, the options of train apply")
    _output(add, COUNT_FORMATS)
    _by(add)
    add("--against", action=_Once, metavar="VALUE", help="compare each group with this one, not with the one before")
    add(
        "--blanks", choices=("unread", "none"),
        help="with several labels, whether a row whose labels are blank is unread or has none of them",
    )  # fmt: skip
    add("--folds", help="how many models to train without MODEL (default 5)", **_checked(whole(2, 1000)))
    _training_options(parser)


def featurize(parser: Parser) -> None:
    """Turn text into the original's feature and latent files."""
    add = parser.add_argument
    add("data", metavar="DATA", help="a table, or a folder with a subfolder for each class")
    add("folder", metavar="OUT_DIR", help="gets NAME.txt, NAME.latent, NAME.sentences.jsonl and the vocabulary")
    add("--name", help="what to call the files (default: the name of DATA)")
    add("--vocabulary", metavar="FILE", help="apply this vocabulary.npz, or a text model's, and learn none")
    _classes(_reading_options(parser))
    add("--init", metavar="GUESS", help=f"the first guess: {', '.join(GUESSES)} (default last)")
    add(
        "-l", "--size", help="how many sentences it has, as a percentage of each document (default 30)",
        **_checked(OPTIONS["size"].domain),
    )  # fmt: skip
    add(
        "--features", metavar="KIND",
        help="bigrams (the default), words, or auto for the broad style, which adds runs of letters",
    )  # fmt: skip
    _recipe_options(add, ["min_count", "language", "lexicon", "random_state"])


def inspect(parser: Parser) -> None:
    """Show a model's settings and its strongest polarity and subjectivity features."""
    parser.add_argument("model", metavar="MODEL", help="a trained model")
    parser.add_argument("--top", default=15, help="how many of each (default 15)", **_checked(whole(1, 10**9)))
    parser.add_argument("--all", action="store_true", help="include punctuation and every bigram")


COMMANDS = {
    command.__name__: command
    for command in (label, train, evaluate, explain, count, themes, inspect, featurize, learn, classify, infer)
}


def parse(program: str, arguments: list[str], command: str | None = None) -> argparse.Namespace:
    """Parse for `svmsle`, or for a program that is one of its commands."""
    if command is None and arguments[:1] and arguments[0] in COMMANDS:
        program = f"{program} {arguments[0]}"
        command = arguments[0]
        arguments = arguments[1:]
    if command is None:
        parser = Parser(prog=program, description="Classify documents and extract the sentences that explain why.")
        parser.add_argument("--version", action="version", version=f"svmsle {__version__}")
        subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
        for name, declare in COMMANDS.items():
            subparsers.add_parser(name, help=declare.__doc__)
        parser.parse_args(arguments)
        parser.error("the command must come first")
    parser = Parser(prog=program, description=COMMANDS[command].__doc__)
    COMMANDS[command](parser)
    parser.set_defaults(command=command)
    try:
        return parser.parse_intermixed_args(arguments)
    except UsageError as error:
        raise UsageError(f"{error}{parser.right_order(arguments)}") from error


def refuse(options: argparse.Namespace, names: Iterable[str], reason: str) -> None:
    """Raise for the first of these options that was given."""
    for name in names:
        if getattr(options, name, None) is not None:
            flag = OPTIONS[name].flags[-1] if name in OPTIONS else f"--{name.replace('_', '-')}"
            raise UsageError(f"{flag.replace('columns', 'column')} {reason}")


def columns_of(options: argparse.Namespace) -> ColumnNames:
    given: dict[str, Any] = {name: getattr(options, name, None) for name in COLUMN_OPTIONS}
    label, *more = given.pop("label_columns") or [None]
    for name in "text_columns", "rationale_columns":
        given[name] = tuple(given[name] or ())
    return ColumnNames(**given, label_column=label, more_label_columns=tuple(more))
