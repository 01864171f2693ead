"""The commands' arguments. Nothing slow is imported here, so help and usage errors come at once."""

import argparse
import math
from collections.abc import Callable
from typing import Any, NoReturn

from svmsle import __version__
from svmsle.errors import InputError


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: object) -> None:
        super().__init__(add_help=False, allow_abbrev=False, **options)  # type: ignore[arg-type]
        self.add_argument("-h", "-?", "--help", action="help", help="show this help")

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


class UsageError(InputError):
    pass


def _number(convert: Callable[[str], float], accepts: Callable[[float], bool], expected: str) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if accepts(value := convert(text)):
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"expected {expected}, not {text!r}")

    return parse


def _whole(low: int, high: int) -> Callable[[str], float]:
    return _number(int, lambda value: low <= value <= high, f"a whole number from {low} to {high}")


_positive = _number(float, lambda value: 0 < value < math.inf, "a number above 0")


def _size(parser: Parser) -> None:
    parser.add_argument(
        "-l", "--size", type=_whole(1, 99), default=30, metavar="PERCENT",
        help="the most sentences to extract, as a percentage of each document (default 30)",
    )  # fmt: skip


def _model_options(parser: Parser) -> None:
    add = parser.add_argument
    add(
        "-m", "--mode", type=_whole(0, 3), default=3, metavar="0..3",
        help="which features count: 0 the document's, 1 the sentences', 2 both, 3 both with shared weights (default)",
    )  # fmt: skip
    _size(parser)
    add(
        "-n", "--norm", type=_whole(0, 2), default=2, metavar="0..2",
        help="what an extraction's score is divided by: 0 nothing, 1 its size, 2 the root of its size (default)",
    )  # fmt: skip
    add("-i", "--window", action="store_true", help="extract only consecutive sentences")
    add(
        "-e", "--epsilon", type=_positive, default=0.05, metavar="EPS",
        help="how near the optimum the solver must get; smaller is slower (default 0.05)",
    )  # fmt: skip


def _verbosity(parser: Parser) -> None:
    parser.add_argument(
        "-v", dest="verbosity", type=int, default=1, metavar="N", help="0 prints only errors (default 1)"
    )


def _original_options(parser: Parser) -> None:
    _verbosity(parser)
    parser.add_argument("-y", type=int, metavar="N", help="accepted and ignored: it set the original's inner verbosity")


def _reading_options(parser: Parser) -> None:
    add = parser.add_argument_group("reading text").add_argument
    add("--text-column", metavar="NAME", help="the column of texts (default: the one trained on, or text)")
    add("--label-column", metavar="NAME", help="the column of labels (default: the one trained on, or label)")
    add("--encoding", metavar="NAME", help="needed only if it is not UTF-8, UTF-16 or Windows-1252")


def _text_training_options(parser: Parser) -> None:
    _reading_options(parser)
    add = parser.add_argument_group("learning from text").add_argument
    add("--classes", nargs=2, metavar="LABEL", help="use only the documents that have one of these two labels")
    add("--language", metavar="CODE", help="whose rules split sentences, such as de or zh (default en)")
    add("--features", choices=("bigrams", "words"), help="weighted words and bigrams (default), or plain words")
    add(
        "--min-count",
        type=_whole(1, 10**9),
        metavar="N",
        help="how often a feature must be seen (default 1 to 4, by corpus size)",
    )
    add("--lexicon", metavar="FILE", help="lines of a word and its score, for --init lexicon (default: an English one)")
    parser.add_argument(
        "--seed", type=_whole(0, 2**32 - 1), default=0, metavar="N", help="for all that is random (default 0)"
    )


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
        "-c",
        dest="C",
        type=_positive,
        required=True,
        help="how much training errors weigh; try a quarter of the documents",
    )
    _model_options(parser)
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
    add(
        "-c",
        dest="C",
        type=_positive,
        help="how much training errors weigh (default: a quarter of the documents; in mode 0, three times them)",
    )
    add(
        "--rounds",
        type=_whole(1, 10_000),
        metavar="N",
        help="how many rounds (default: held-out documents choose up to 10)",
    )
    add("--valid", metavar="DATA", help="keep the round that is most accurate on these documents")
    add("--init", default="last", metavar="GUESS", help="last (default), first, random, all, lexicon, or a latent file")
    _model_options(parser)
    add(
        "-p", "--prior", metavar="MODEL", help="pull the weights towards this model's; 'flat' fits a mode 0 model first"
    )
    add("--balanced", action="store_true", help="weigh the two classes equally, however many documents each has")
    add("--keep", metavar="FOLDER", help="also write each round's model, latent file and validation predictions here")
    _verbosity(parser)
    _text_training_options(parser)


def explain(parser: Parser) -> None:
    """Classify documents and show the sentences that explain each label."""
    add = parser.add_argument
    add("data", metavar="DATA", help="a table, a folder, a .txt file, - for standard input, or a feature file")
    add("model", metavar="MODEL", help="a trained model; its kind decides whether DATA is text")
    add("output", metavar="OUTPUT", nargs="?", help="a .html, .jsonl, .csv or .txt file (default: the terminal)")
    add("--format", choices=("html", "jsonl", "csv", "txt"), help="use this format, whatever OUTPUT is called")
    _reading_options(parser)


def featurize(parser: Parser) -> None:
    """Turn text into the original's feature and latent files."""
    add = parser.add_argument
    add("data", metavar="DATA", help="a table, or a folder with a subfolder for each class")
    add("folder", metavar="OUT_DIR", help="gets NAME.txt, NAME.latent, NAME.sentences.jsonl and the vocabulary")
    add("--name", help="what to call the files (default: the name of DATA)")
    add("--vocabulary", metavar="FILE", help="apply this vocabulary.npz, or a text model's, and learn none")
    add(
        "--init",
        default="last",
        choices=("last", "first", "random", "all", "lexicon"),
        help="the latent file's guess (default last)",
    )
    _size(parser)
    _text_training_options(parser)


def inspect(parser: Parser) -> None:
    """Show a model's settings and its strongest polarity and subjectivity features."""
    parser.add_argument("model", metavar="MODEL", help="a trained model")
    parser.add_argument("--top", type=_whole(1, 10**9), default=15, metavar="N", help="how many of each (default 15)")


COMMANDS = {command.__name__: command for command in (train, explain, inspect, featurize, learn, classify, infer)}


def parse(program: str, arguments: list[str], command: str | None = None) -> argparse.Namespace:
    """Parse for `svmsle`, or for a program that is one of its commands."""
    if command is None and arguments[:1] and arguments[0] in COMMANDS:
        program, command, arguments = f"{program} {arguments[0]}", arguments[0], arguments[1:]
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
    return parser.parse_intermixed_args(arguments)


def refuse(options: argparse.Namespace, names: tuple[str, ...], reason: str) -> None:
    """Raise for the first of these options that was given."""
    for name in names:
        if getattr(options, name, None) is not None:
            raise UsageError(f"--{name.replace('_', '-')} {reason}")


def feature_options(options: argparse.Namespace) -> dict[str, Any]:
    """Those that were given, as arguments of a `Recipe`."""
    return {name: value for name in FEATURES if (value := getattr(options, name)) is not None}


def refuse_unused_lexicon(options: argparse.Namespace) -> None:
    if options.init != "lexicon":
        refuse(options, ("lexicon",), "needs --init lexicon")


def named_columns(options: argparse.Namespace) -> dict[str, str]:
    """A text model records these, so that they need not be given again."""
    return {role: name for role in ("text", "label") if (name := getattr(options, f"{role}_column"))}


READING = ("text_column", "label_column", "encoding")
FEATURES = ("language", "features", "min_count")
