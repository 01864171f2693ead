"""Turn sentences into vectors with a pretrained model. A runtime is imported only when it is needed."""

from svmsle.features.encoders.encoder import Encoder
from svmsle.features.encoders.opening import EncoderChoice, open_encoder, reopen_encoder

__all__ = ["Encoder", "EncoderChoice", "open_encoder", "reopen_encoder"]
