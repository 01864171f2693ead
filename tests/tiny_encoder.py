"""Encoders for tests, made on the spot."""

import string
import tempfile
import zlib

import numpy as np

WIDTH = 32
LONGEST = 64
WORDS = "the a is was and not very good great fine bad awful poor film food plot service query".split()  # noqa: SIM905


def build(folder, seed=0):
    """Save a small random sentence-transformers model in the folder, and return the folder."""
    import torch
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Normalize, Pooling, Transformer
    from transformers import BertConfig, BertModel, BertTokenizer

    characters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *characters, *string.punctuation]
    tokens += [f"##{character}" for character in characters]
    vocabulary = {token: index for index, token in enumerate(dict.fromkeys(tokens))}
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=WIDTH,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=WIDTH,
        max_position_embeddings=LONGEST,
    )
    with tempfile.TemporaryDirectory() as plain, torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        BertModel(config).save_pretrained(plain)
        BertTokenizer(vocab=vocabulary, model_max_length=LONGEST).save_pretrained(plain)
        model = SentenceTransformer(modules=[Transformer(plain), Pooling(WIDTH), Normalize()], device="cpu")
        model.save(str(folder), create_model_card=False)
    return folder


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
