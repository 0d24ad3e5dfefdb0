"""Converts small random models to GGUF, and compares what Wick reads back with transformers.

The gguf package gives the tensors' names and the quantized values independently. Agreement with
llama.cpp itself is for gguf_llama_cpp.py.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import abi
import gguf
import relative
import tokenizers
import torch
import transformers
from abi_models import Named, entries, made
from gguf_samples import ROWS, TEXTS, Sample, convert, samples
from relative import case, close, same
from tasks_abi import Transformer
from tokens_abi import Tokenizer

IDS = torch.randint(3, ROWS, (1, 40), generator=torch.Generator().manual_seed(0))


def check_tokens(sample: Sample, folder: Path, file: Path) -> None:
    ours, theirs = Tokenizer(file), tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    same("tokens", f"the size in {sample}", ours.vocab_size(), theirs.get_vocab_size())
    for text in (*TEXTS, "  two spaces", "one</s> two[SEP]three"):
        ids = theirs.encode(text).ids
        same("tokens", f"{text!r} in {sample}", ours.encode([text], Named())[0], ids)
        decoded = ours.decode(ids, Named(skip_special_tokens=True))
        same("tokens", f"decoding {text!r} in {sample}", decoded, theirs.decode(ids))


@torch.no_grad()
def check_outputs(group: str, sample: Sample, ours: Transformer, theirs: Any) -> None:
    name = "last_hidden_state" if sample.architecture == "BertModel" else "logits"
    close(group, str(sample), ours(IDS)[name], theirs(IDS)[name])


@torch.no_grad()
def take_weights(model: Any, file: Path) -> None:
    """Gives transformers' model the file's values, without Wick."""
    reader = gguf.GGUFReader(file)
    name = reader.fields["general.architecture"].contents()
    kind = next(kind for kind, known in gguf.MODEL_ARCH_NAMES.items() if known == name)
    names = gguf.get_tensor_name_map(kind, model.config.num_hidden_layers)
    tensors = {tensor.name: tensor for tensor in reader.tensors}
    for own, parameter in model.named_parameters():
        key = names.get_name(own.removeprefix("bert."), try_suffixes=(".weight", ".bias"))
        if name == "bert" and own.removeprefix("bert.").startswith(("pooler", "classifier")):
            continue
        x = torch.tensor(gguf.dequantize(tensors[key].data, tensors[key].tensor_type))
        if name == "llama" and (".attn_q." in key or ".attn_k." in key):
            heads = x.view(len(x) // model.config.head_dim, model.config.head_dim // 2, 2, -1)
            x = heads.transpose(1, 2).reshape(x.shape)
        if name == "gpt2" and key.startswith("blk.") and x.dim() == 2:
            x = x.T
        parameter.copy_(x - 1 if name == "gemma3" and key.endswith("norm.weight") else x)


def blocks_of(model: Transformer) -> dict[str, list[list[int]]]:
    with abi.scope():
        state = entries(made("module_state_dict", model.handle))
        return {name: abi.to_torch(x).tolist() for name, x in state.items() if ".weight_" in name}


def check_sample(sample: Sample, folder: Path) -> None:
    theirs = getattr(transformers, sample.architecture).from_pretrained(folder)
    file = convert(folder, folder / "floats.gguf")
    check_tokens(sample, folder, file)
    check_outputs("float outputs", sample, Transformer(file), theirs)

    file = convert(folder, folder / "blocks.gguf", quantize="q4_k")
    take_weights(theirs, file)
    check_outputs("dequantized outputs", sample, Transformer(file, dtype=torch.float32), theirs)
    held = Transformer(file)
    direct = Transformer(folder, quantize="q4_k")
    same("quantized weights", str(sample), blocks_of(direct) == blocks_of(held) != {}, True)
    again = {
        "saving": Transformer(held.save(folder / "saved")),
        "converting again": Transformer(convert(file, folder / "again.gguf")),
    }
    for way, model in again.items():
        states = (each(IDS)["last_hidden_state"] for each in (model, held))
        same("quantized outputs", f"{way}, {sample}", torch.equal(*states), True)


def main() -> int:
    with tempfile.TemporaryDirectory() as root:
        for number, sample in enumerate(samples()):
            with case(str(sample)):
                check_sample(sample, sample.write(Path(root, str(number))))
    return relative.report("GGUF models")


if __name__ == "__main__":
    sys.exit(main())
