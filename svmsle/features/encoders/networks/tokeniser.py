"""Build a transformer's tokeniser without the transformers library, so that it gives the same ids."""

from pathlib import Path
from typing import Any

from svmsle.features.encoders.folder import TOKENISER, matching, read_json, transformer_settings

WORDPIECE_CLASSES = ("BertTokenizer", "DistilBertTokenizer", "ElectraTokenizer")
BYTE_PAIR_CLASSES = ("RobertaTokenizer",)
UNIGRAM_CLASSES = ("XLMRobertaTokenizer", "CamembertTokenizer")
# These are whatever tokenizer.json says.
GENERAL_CLASSES = ("PreTrainedTokenizer", "TokenizersBackend")
_CLASS_OF_MODEL = {
    "bert": "BertTokenizer",
    "distilbert": "DistilBertTokenizer",
    "roberta": "RobertaTokenizer",
    "xlm-roberta": "XLMRobertaTokenizer",
    "camembert": "CamembertTokenizer",
}


def obstacle(place: Path) -> str | None:
    """Why only transformers can build this tokeniser, if that is so."""
    kind = _class_name(place)
    if _uses_chat_template(place):
        return "it has a chat template"
    if kind not in (*WORDPIECE_CLASSES, *BYTE_PAIR_CLASSES, *UNIGRAM_CLASSES, *GENERAL_CLASSES):
        return f"its tokeniser is a {kind:.60}"
    if not (place / TOKENISER).exists() and not _vocabulary_files(place):
        return f"it has no {TOKENISER}"
    return None


def load_tokeniser(place: Path) -> Any:
    """It neither cuts nor pads. The folder must have no `obstacle`."""
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    kind = _class_name(place)
    settings = read_json(place / "tokenizer_config.json")
    tokeniser = Tokenizer.from_file(str(place / TOKENISER)) if (place / TOKENISER).exists() else _from_vocabulary(place)
    tokeniser.no_truncation()
    tokeniser.no_padding()
    # Where the two files disagree, transformers follows the class and the settings in tokenizer_config.json.
    if kind in WORDPIECE_CLASSES and isinstance(tokeniser.model, models.WordPiece):
        tokeniser.normalizer = normalizers.BertNormalizer(
            handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
            strip_accents=settings.get("strip_accents"),
            lowercase=settings.get("do_lower_case", True),
        )
    elif kind in BYTE_PAIR_CLASSES and isinstance(tokeniser.model, models.BPE):
        tokeniser.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=settings.get("add_prefix_space", False))
    elif kind in UNIGRAM_CLASSES and isinstance(tokeniser.model, models.Unigram):
        marking = pre_tokenizers.Metaspace(
            prepend_scheme="always" if settings.get("add_prefix_space", True) else "never"
        )
        tokeniser.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), marking])
    if transformer_settings(place).get("do_lower_case"):
        later = [] if tokeniser.normalizer is None else [tokeniser.normalizer]
        tokeniser.normalizer = normalizers.Sequence([normalizers.Lowercase(), *later])
    return tokeniser


def _uses_chat_template(place: Path) -> bool:
    """A sentence-transformers model says so itself. A plain one uses any template that it has."""
    if (place / "modules.json").exists():
        return "message" in (transformer_settings(place).get("modality_config") or {})
    return bool(read_json(place / "tokenizer_config.json").get("chat_template") or matching(place, ("*.jinja",)))


def _class_name(place: Path) -> str:
    config = read_json(place / "config.json")
    named = read_json(place / "tokenizer_config.json").get("tokenizer_class") or config.get("tokenizer_class")
    return str(named or _CLASS_OF_MODEL[config["model_type"]]).removesuffix("Fast")


def _vocabulary_files(place: Path) -> list[str]:
    """The files that are all of the tokeniser, in a model from before tokenizer.json. Added tokens would be more."""
    kind = _class_name(place)
    if kind not in (*WORDPIECE_CLASSES, *BYTE_PAIR_CLASSES):
        return []
    names = ["vocab.txt"] if kind in WORDPIECE_CLASSES else ["vocab.json", "merges.txt"]
    is_whole = all((place / name).exists() for name in names) and not read_json(place / "added_tokens.json")
    return [str(place / name) for name in names] if is_whole else []


def _from_vocabulary(place: Path) -> Any:
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    files = _vocabulary_files(place)
    if _class_name(place) in WORDPIECE_CLASSES:
        tokeniser: Any = Tokenizer(models.WordPiece.from_file(*files))
        tokeniser.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        first, last, *others = "[CLS]", "[SEP]", "[UNK]", "[PAD]", "[MASK]"
    else:
        tokeniser = Tokenizer(models.BPE.from_file(*files))
        first, last, *others = "<s>", "</s>", "<unk>", "<pad>", "<mask>"
    tokeniser.post_processor = processors.BertProcessing(
        (last, tokeniser.token_to_id(last)), (first, tokeniser.token_to_id(first))
    )
    tokeniser.add_special_tokens(
        [token for token in (first, last, *others) if tokeniser.token_to_id(token) is not None]
    )
    return tokeniser
