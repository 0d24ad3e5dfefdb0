"""ONNX Runtime's side of the rows int8-… and int4-…. It takes the arguments of onnx_peer.py."""

import logging
import sys
from pathlib import Path
from typing import Any

import onnx
import onnx_peer
import pretrained
import torch
import transformers
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from tensor_files import load_file
from torch import Tensor, nn


class Gpt2States(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = transformers.GPT2Model.from_pretrained(
            pretrained.weights_file(pretrained.GPT2).parent
        )

    def forward(self, x: Tensor) -> Tensor:
        states: Tensor = self.model(
            x, attention_mask=torch.ones_like(x), use_cache=False
        ).last_hidden_state
        return states


class OneBatch:
    """What the quantizer calibrates on."""

    def __init__(self, x: Tensor) -> None:
        self.batches = iter([{"x": x.numpy()}])

    def get_next(self) -> dict[str, Any] | None:
        return next(self.batches, None)


def write_model(name: str, folder: Path) -> None:
    file, x = folder / "exported", load_file(folder / "inputs")["x"]
    if "minilm" in name:
        published = "onnx/model_quantized.onnx"
        source = pretrained.download("Xenova/all-MiniLM-L6-v2", published) / published
        file.write_bytes(source.read_bytes())
    elif "gpt2" in name:
        torch.onnx.export(Gpt2States().eval(), (x,), file, input_names=["x"], dynamo=False)
        level = 4 if name.endswith("rounded") else 0
        quantizer = MatMulNBitsQuantizer(
            with_plain_products(onnx.load(file)),
            block_size=32,
            is_symmetric=True,
            accuracy_level=level,
        )
        quantizer.process()
        quantizer.model.save_model_to_file(str(file))
    else:
        onnx_peer.export_network(name.replace("int8", "onnx"), x, folder / "floats.onnx")
        quantization.quantize_static(
            folder / "floats.onnx",
            file,
            OneBatch(x),
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
        )


def with_plain_products(model: onnx.ModelProto) -> onnx.ModelProto:
    """The 4-bit quantizer takes no Gemm, which is what GPT-2's layers are exported as."""
    wrapped = quantization.onnx_model.ONNXModel(model)
    wrapped.replace_gemm_with_matmul()
    plain: onnx.ModelProto = wrapped.model
    return plain


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    if len(sys.argv) > 3:
        onnx_peer.serve(sys.argv[1], Path(sys.argv[2]), sys.argv[3].partition("/")[2])
    else:
        write_model(sys.argv[1], Path(sys.argv[2]))
        print("ONNX-Runtime/exported")
