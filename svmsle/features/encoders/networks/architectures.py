"""The transformers that the built-in runtime knows: their sizes, and the names of their weights."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from svmsle.errors import InputError


class Names(NamedTuple):
    """All but `layer` are inside a layer."""

    layer: str
    query_key_value: tuple[str, ...]
    attention_output: str
    attention_norm: str
    widening: str
    narrowing: str
    output_norm: str


BERT_NAMES = Names(
    layer="encoder.layer",
    query_key_value=("attention.self.query", "attention.self.key", "attention.self.value"),
    attention_output="attention.output.dense",
    attention_norm="attention.output.LayerNorm",
    widening="intermediate.dense",
    narrowing="output.dense",
    output_norm="output.LayerNorm",
)
DISTILBERT_NAMES = Names(
    layer="transformer.layer",
    query_key_value=("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    attention_output="attention.out_lin",
    attention_norm="sa_layer_norm",
    widening="ffn.lin1",
    narrowing="ffn.lin2",
    output_norm="output_layer_norm",
)
ROBERTAS = ("roberta", "xlm-roberta", "camembert")
MODEL_TYPES = ("bert", "distilbert", *ROBERTAS)
# CTranslate2's name for each activation of transformers.
ACTIVATIONS = {
    "gelu": "GELU",
    "gelu_new": "GELUTanh",
    "gelu_fast": "GELUTanh",
    "gelu_pytorch_tanh": "GELUTanh",
    "relu": "RELU",
    "silu": "SWISH",
    "swish": "SWISH",
}
# DistilBERT's words for BERT's settings.
_SYNONYMS = {
    "n_layers": "num_hidden_layers",
    "n_heads": "num_attention_heads",
    "dim": "hidden_size",
    "hidden_dim": "intermediate_size",
    "activation": "hidden_act",
}


class Layout(NamedTuple):
    names: Names
    layers: int
    heads: int
    width: int
    inner_width: int
    tokens: int
    positions: int
    first_position: int
    token_types: int
    activation: str
    epsilon: float


def obstacle(config: Mapping[str, Any]) -> str | None:
    """What in a config.json is beyond the built-in runtime, if anything is."""
    if config.get("model_type") not in MODEL_TYPES:
        return f"its architecture is {config.get('model_type')!r:.40}"
    if config.get("is_decoder") or config.get("position_embedding_type") not in (None, "absolute"):
        return "its attention is not the usual kind"
    if str(_in_berts_words(config).get("hidden_act", "gelu")) not in ACTIVATIONS:
        return "its activation is an unusual one"
    return None


def layout_of(config: Mapping[str, Any]) -> Layout:
    """The config must have no `obstacle`."""
    settings = _in_berts_words(config)
    is_distilled = config["model_type"] == "distilbert"

    def size(key: str, default: int | None = None, least: int = 1) -> int:
        value = settings.get(key, default)
        if not isinstance(value, int) or value < least:
            raise InputError(f"the encoder's config.json should give a count for {key}, not {value!r:.40}")
        return value

    layout = Layout(
        names=DISTILBERT_NAMES if is_distilled else BERT_NAMES,
        layers=size("num_hidden_layers"),
        heads=size("num_attention_heads"),
        width=size("hidden_size"),
        inner_width=size("intermediate_size"),
        tokens=size("vocab_size"),
        positions=size("max_position_embeddings", 512),
        # A RoBERTa keeps the first positions for padding.
        first_position=size("pad_token_id", 1, least=0) + 1 if config["model_type"] in ROBERTAS else 0,
        token_types=0 if is_distilled else size("type_vocab_size", 2),
        activation=ACTIVATIONS[settings.get("hidden_act", "gelu")],
        epsilon=settings.get("layer_norm_eps", 1e-12),
    )
    if layout.width % layout.heads:
        raise InputError(f"the encoder's config.json cannot share a width of {layout.width} among {layout.heads} heads")
    return layout


def _in_berts_words(config: Mapping[str, Any]) -> Mapping[str, Any]:
    if config["model_type"] != "distilbert":
        return config
    return {_SYNONYMS.get(key, key): value for key, value in config.items()}
