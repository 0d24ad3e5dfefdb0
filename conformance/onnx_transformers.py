"""Tiny transformers with random weights, exported for ONNX Runtime's optimizers to rewrite."""

from dataclasses import dataclass, field
from pathlib import Path

import torch
from onnx_cases.case import Array
from torch import Tensor, nn

SIZES = {"hidden_size": 32, "num_attention_heads": 4, "num_hidden_layers": 2}


@dataclass(frozen=True)
class Transformer:
    # The optimizer's name for the family.
    kind: str
    config: dict[str, int] = field(default_factory=dict)


TRANSFORMERS = {
    "bart": Transformer("bart", {"encoder_ffn_dim": 64, "decoder_layers": 1}),
    "gpt2": Transformer("gpt2"),
    "llama": Transformer("gpt2", {"intermediate_size": 64, "num_key_value_heads": 2}),
    "t5": Transformer("t5", {"d_kv": 8, "d_ff": 64}),
    "vit": Transformer("vit", {"intermediate_size": 64, "image_size": 32, "patch_size": 8}),
}


class LastHiddenState(nn.Module):
    def __init__(self, network: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.network, self.names = network, names

    def forward(self, *inputs: Tensor) -> Tensor:
        y: Tensor = self.network(**dict(zip(self.names, inputs, strict=True))).last_hidden_state
        return y


def export_transformer(name: str, file: Path) -> dict[str, Array]:
    """Returns its inputs. Of an encoder and a decoder, it exports the encoder."""
    # It takes seconds, and the quick checks do not need it.
    import transformers

    config = transformers.AutoConfig.for_model(name, **SIZES, **TRANSFORMERS[name].config)
    config.use_cache = False
    network = transformers.AutoModel.from_config(config, attn_implementation="eager").eval()
    if config.is_encoder_decoder:
        network = network.get_encoder()
    inputs = {
        "input_ids": torch.randint(3, 1000, (2, 11)),
        "attention_mask": (torch.arange(11) < torch.tensor([[11], [7]])).long(),
    }
    if name == "vit":
        inputs = {"pixel_values": torch.randn(2, 3, 32, 32)}
    torch.onnx.export(
        LastHiddenState(network, list(inputs)).eval(),
        tuple(inputs.values()),
        file,
        input_names=list(inputs),
        dynamic_axes={
            key: {0: "batch"} | ({} if name == "vit" else {1: "tokens"}) for key in inputs
        },
        opset_version=17,
        dynamo=False,
    )
    return {key: x.numpy() for key, x in inputs.items()}
