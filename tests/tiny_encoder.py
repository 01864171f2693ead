"""Encoders for tests, made on the spot and without PyTorch."""

import json
import string
import zlib

import numpy as np

WIDTH = 32
LAYERS = 2
LONGEST = 64
WORDS = "the a is was and not very good great fine bad awful poor film food plot service query".split()  # noqa: SIM905
SENTENCES = ["the film is very good", "awful", "the plot was not bad, and the food was fine", "zanzibar"]
SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
_CHARACTERS = string.ascii_lowercase + string.digits
_TOKENS = [*SPECIAL_TOKENS, *WORDS, *_CHARACTERS, *string.punctuation, *(f"##{letter}" for letter in _CHARACTERS)]
VOCABULARY = {token: index for index, token in enumerate(dict.fromkeys(_TOKENS))}
CONFIG = {
    "model_type": "bert",
    "vocab_size": len(VOCABULARY),
    "hidden_size": WIDTH,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": 2,
    "intermediate_size": 2 * WIDTH,
    "max_position_embeddings": LONGEST,
}


def build(folder, seed=0):
    """Save a small random BERT as a sentence-transformers model in the folder, and return the folder."""
    from safetensors.numpy import save_file

    list_modules(folder, Transformer="", Pooling="1_Pooling", Normalize="2_Normalize")
    edit(folder / "config.json", **CONFIG)
    edit(folder / "sentence_bert_config.json", max_seq_length=LONGEST)
    edit(folder / "1_Pooling" / "config.json", word_embedding_dimension=WIDTH, pooling_mode_mean_tokens=True)
    save_file(weights(seed), folder / "model.safetensors")
    tokeniser().save(str(folder / "tokenizer.json"))
    return folder


def weights(seed=0):
    generator = np.random.default_rng(seed)
    arrays = {}

    def add(name, *shape, centre=0.0, spread=0.15):
        arrays[name] = generator.normal(centre, spread, shape).astype(np.float32)

    add("embeddings.word_embeddings.weight", len(VOCABULARY), WIDTH, spread=1)
    add("embeddings.position_embeddings.weight", LONGEST, WIDTH)
    add("embeddings.token_type_embeddings.weight", 2, WIDTH)
    norms = ["embeddings.LayerNorm"]
    linears = dict.fromkeys(["self.query", "self.key", "self.value", "output.dense"], (WIDTH, WIDTH))
    linears = {f"attention.{name}": shape for name, shape in linears.items()}
    linears |= {"intermediate.dense": (2 * WIDTH, WIDTH), "output.dense": (WIDTH, 2 * WIDTH)}
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        norms += [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]
        for name, shape in linears.items():
            add(f"{layer}.{name}.weight", *shape)
            add(f"{layer}.{name}.bias", shape[0])
    for name in norms:
        add(f"{name}.weight", WIDTH, centre=1)
        add(f"{name}.bias", WIDTH)
    return arrays


def tokeniser():
    from tokenizers import BertWordPieceTokenizer

    return BertWordPieceTokenizer(VOCABULARY)


def list_modules(folder, **paths):
    entries = [
        {"idx": index, "name": str(index), "path": path, "type": f"sentence_transformers.models.{kind}"}
        for index, (kind, path) in enumerate(paths.items())
    ]
    folder.mkdir(exist_ok=True)
    (folder / "modules.json").write_text(json.dumps(entries))


def edit(path, **changes):
    """Change a JSON file's keys, or make the file."""
    content = json.loads(path.read_text()) if path.exists() else {}
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content | changes))


def computed(encoder, sentences):
    """How many of the sentences had to be encoded."""
    totals = [0]
    encoder.encode(sentences, lambda done, total: totals.append(total))
    return totals[-1]


def varied_sentences(count):
    generator = np.random.default_rng(0)
    return [" ".join(generator.choice(WORDS, generator.integers(1, 9))) for _ in range(count)]


class HashingEncoder:
    """Sums a fixed random vector for each word, without PyTorch. `seen` lists every sentence that it was given."""

    def __init__(self, width=WIDTH):
        self.width = width
        self.seen = []

    def encode(self, sentences):
        self.seen += sentences
        vectors = np.zeros((len(sentences), self.width), np.float32)
        for row, sentence in enumerate(sentences):
            words = [word.strip(string.punctuation) for word in sentence.lower().split()]
            for word in words:
                generator = np.random.default_rng(zlib.crc32(word.encode()))
                vectors[row] += generator.normal(size=self.width) / len(words) ** 0.5
        return vectors
