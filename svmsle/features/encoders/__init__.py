"""Turn sentences into vectors with a pretrained model. PyTorch is imported only when a vector has to be computed."""

from svmsle.features.encoders.encoder import Encoder
from svmsle.features.encoders.opening import EncoderChoice, open_encoder, reopen_encoder

__all__ = ["Encoder", "EncoderChoice", "open_encoder", "reopen_encoder"]
