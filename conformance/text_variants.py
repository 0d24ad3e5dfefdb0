"""Small random models, one for each way in which a config or a checkpoint may differ."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import transformers

_SIZES = {"vocab_size": 61, "hidden_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4}
_LLAMA3 = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}
_LINEAR = {"factor": 4.0, "rope_theta": 500.0}

# The class, the keys that it is built with, and the way in which it is saved.
_VARIANTS: list[tuple[str, dict[str, Any], str]] = [
    ("BertModel", {}, ""),
    ("BertModel", {"hidden_act": "gelu_new", "layer_norm_eps": 0.1, "pad_token_id": 3}, "shards"),
    ("BertForMaskedLM", {"hidden_act": "relu", "type_vocab_size": 3}, "pickle"),
    ("BertForSequenceClassification", {"hidden_act": "swish", "pad_token_id": None}, ""),
    ("GPT2LMHeadModel", {"activation_function": "gelu_fast"}, "pickle"),
    ("GPT2LMHeadModel", {"tie_word_embeddings": False, "n_inner": 20}, "shards"),
    ("GPT2LMHeadModel", {"scale_attn_weights": False, "activation_function": "gelu"}, ""),
    ("GPT2LMHeadModel", {"scale_attn_by_inverse_layer_idx": True, "layer_norm_epsilon": 0.1}, ""),
    ("GPT2Model", {"reorder_and_upcast_attn": True}, ""),
    ("LlamaForCausalLM", {"pad_token_id": 3}, "shards"),
    ("LlamaForCausalLM", {"num_key_value_heads": 2, "tie_word_embeddings": True}, "pickle"),
    ("LlamaForCausalLM", {"num_key_value_heads": 1, "head_dim": 20, "rms_norm_eps": 0.1}, ""),
    ("LlamaForCausalLM", {"attention_bias": True, "mlp_bias": True, "hidden_act": "gelu"}, ""),
    ("LlamaForCausalLM", {"rope_parameters": _LLAMA3 | {"rope_theta": 1000.0}}, ""),
    ("LlamaForCausalLM", {"rope_parameters": _LINEAR | {"rope_type": "linear"}}, "old keys"),
    ("LlamaModel", {"tie_word_embeddings": True}, ""),
]


def _save(model: Any, folder: Path, way: str) -> None:
    model.save_pretrained(folder, max_shard_size="30KB" if way == "shards" else "1GB")
    if way == "pickle":
        (folder / "model.safetensors").unlink()
        torch.save(model.state_dict(), folder / "pytorch_model.bin")
    if way == "old keys":
        config = json.loads((folder / "config.json").read_text())
        rope = config.pop("rope_parameters")
        config["rope_theta"] = rope.pop("rope_theta")
        config["rope_scaling"] = {"type": rope.pop("rope_type"), **rope}
        (folder / "config.json").write_text(json.dumps(config))


def write_variants(root: Path) -> Iterator[tuple[str, Path]]:
    """Gives a description and a folder for each."""
    for number, (architecture, keys, way) in enumerate(_VARIANTS):
        torch.manual_seed(number)
        kind = getattr(transformers, architecture)
        tokens = {"bos_token_id": 1, "eos_token_id": 2}
        inner = {} if "GPT2" in architecture else {"intermediate_size": 40}
        model = kind(kind.config_class(**_SIZES, **tokens, **inner, **keys))
        # As they start, biases are 0 and attention is even, which would hide most mistakes.
        for parameter in model.parameters():
            parameter.data += 0.15 * torch.randn_like(parameter)
        _save(model, root / str(number), way)
        yield f"{architecture} {keys} {way}", root / str(number)
