"""Small random models of every family, with unusual settings, as transformers saves them."""

import copy
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import transformers

VOCABULARY, TOKENS, BOS, PAD, EOS = 61, 40, 0, 1, 2
Keys = dict[str, Any]

_IDS: Keys = {"vocab_size": VOCABULARY, "bos_token_id": BOS, "pad_token_id": PAD}
_IDS |= {"eos_token_id": EOS}
_WIDTHS: Keys = {"hidden_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4}
_TEXT: Keys = _IDS | _WIDTHS | {"intermediate_size": 40, "max_position_embeddings": 200}
_GROUPED: Keys = _TEXT | {"num_key_value_heads": 2}
_GEMMA: Keys = _GROUPED | {"head_dim": 16, "sliding_window": 7, "query_pre_attn_scalar": 11}
_GEMMA |= {"layer_types": ["sliding_attention", "full_attention"]}
_PICTURE: Keys = _WIDTHS | {"image_size": 24, "patch_size": 8, "intermediate_size": 40}
_BOTH: Keys = _IDS | {"d_model": 48, "decoder_start_token_id": EOS}
_BOTH |= {"encoder_layers": 2, "encoder_attention_heads": 4, "encoder_ffn_dim": 40}
_BOTH |= {"decoder_layers": 3, "decoder_attention_heads": 2, "decoder_ffn_dim": 56}
_T5: Keys = _IDS | {"d_model": 48, "d_kv": 10, "d_ff": 40, "num_layers": 2, "num_heads": 3}
_T5 |= {"relative_attention_num_buckets": 8, "relative_attention_max_distance": 12}
_T5 |= {"decoder_start_token_id": PAD}
SIZES: dict[str, Keys] = {
    **dict.fromkeys(("bert", "roberta", "xlm-roberta", "mpnet"), _TEXT),
    **dict.fromkeys(("llama", "mistral", "qwen2", "qwen3", "phi3"), _GROUPED),
    "distilbert": _IDS | {"dim": 48, "n_layers": 2, "n_heads": 4, "hidden_dim": 40},
    "modernbert": _TEXT | {"local_attention": 8, "cls_token_id": BOS, "sep_token_id": EOS},
    "gpt2": _IDS | _WIDTHS,
    "gemma3_text": _GEMMA,
    "gemma3": {"text_config": _GEMMA, "vision_config": _PICTURE, "mm_tokens_per_image": 9},
    "t5": _T5,
    "bart": _BOTH | {"max_position_embeddings": 80},
    "whisper": _BOTH | {"num_mel_bins": 10, "max_source_positions": 15},
    "vit": _PICTURE,
    "dinov2": _PICTURE,
    "clip": {"text_config": _TEXT, "vision_config": _PICTURE, "projection_dim": 20},
}

_ORIGINAL = {"original_max_position_embeddings": 16}
_YARN: Keys = {"rope_type": "yarn", "factor": 12.5, **_ORIGINAL}
_SCALINGS: list[Keys] = [
    {"rope_type": "default"},
    {"rope_type": "linear", "factor": 4.0},
    {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 0.5, "high_freq_factor": 2.0}
    | _ORIGINAL,
    _YARN,
    _YARN | {"beta_fast": 2.0, "beta_slow": 0.1, "truncate": False, "attention_factor": 1.3},
    _YARN | {"mscale": 0.7, "mscale_all_dim": 1.4},
]
DYNAMIC: Keys = {"rope_parameters": {"rope_type": "dynamic", "factor": 5.0, "rope_theta": 90.0}}
DYNAMIC |= {"max_position_embeddings": 16}
_LAYER_ROPES = {
    "full_attention": {"rope_type": "linear", "factor": 8.0, "rope_theta": 700.0},
    "sliding_attention": {"rope_type": "default", "rope_theta": 30.0},
}


def long_rope(pairs: int, threshold: int = 16) -> Keys:
    factors = {
        "short_factor": [1 + i / 7 for i in range(pairs)],
        "long_factor": [2 + i * 1.5 for i in range(pairs)],
    }
    rope = {"rope_type": "longrope", "rope_theta": 300.0, **factors}
    return {"rope_parameters": rope, "original_max_position_embeddings": threshold}


@dataclass
class Variant:
    architecture: str
    keys: Keys = field(default_factory=dict)
    # The config is rewritten as transformers 4 spelled it, with these keys besides.
    old_keys: Keys | None = None
    # It may be "shards" or "pickle".
    storage: str = ""

    @property
    def kind(self) -> Any:
        return getattr(transformers, self.architecture)

    @property
    def family(self) -> str:
        return str(self.kind.config_class.model_type)

    def write(self, folder: Path) -> Path:
        keys = copy.deepcopy(SIZES[self.family] | self.keys)
        if "Classification" in self.architecture:
            keys.setdefault("num_labels", 5)
        model = self.kind(self.kind.config_class(**keys))
        if self.family == "t5" and not self.keys.get("tie_word_embeddings", True):
            # transformers 5 builds every T5 tied, and unties only a file that has two tables.
            model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.shared.weight))
        # As they start, biases are 0, norms are 1 and attention is even, which hides most mistakes.
        for parameter in model.parameters():
            parameter.data += 0.15 * torch.randn_like(parameter)
        if hasattr(model, "final_logits_bias"):
            model.final_logits_bias.normal_()
        model.save_pretrained(folder, max_shard_size="30KB" if self.storage == "shards" else "1GB")
        if self.storage == "pickle":
            (folder / "model.safetensors").unlink()
            torch.save(model.state_dict(), folder / "pytorch_model.bin")
        if self.old_keys is not None:
            config = _as_of_version_4(json.loads((folder / "config.json").read_text()))
            (folder / "config.json").write_text(json.dumps(config | self.old_keys))
        return folder


def _as_of_version_4(config: Keys) -> Keys:
    for key in ("layer_types", "_sliding_window_pattern", "scale_decoder_outputs"):
        config.pop(key, None)
    config["torch_dtype"] = config.pop("dtype")
    rope = config.pop("rope_parameters", {})
    if "rope_type" in rope:
        config["rope_theta"], kind = rope.pop("rope_theta"), rope.pop("rope_type")
        if "partial_rotary_factor" in rope:
            config["partial_rotary_factor"] = rope.pop("partial_rotary_factor")
        config["rope_scaling"] = None if kind == "default" else {"type": kind, **rope}
    return config


def _with_heads(name: str, heads: str, keys: Keys) -> Iterator[Variant]:
    return (Variant(name + head, keys) for head in heads.split())


def _encoders() -> Iterator[Variant]:
    heads = "Model ForMaskedLM ForSequenceClassification ForTokenClassification"
    heads += " ForQuestionAnswering"
    odd: Keys = {"hidden_act": "gelu_new", "layer_norm_eps": 0.1, "type_vocab_size": 3}
    for name in ("Bert", "Roberta", "XLMRoberta", "MPNet"):
        yield from _with_heads(name, heads, odd)
    yield from _with_heads("DistilBert", heads, {"activation": "relu"})
    biases: Keys = {f"{part}_bias": True for part in ("attention", "mlp", "norm", "classifier")}
    yield from _with_heads("ModernBert", heads, biases | {"classifier_activation": "silu"})
    for name in ("Bert", "Roberta", "DistilBert", "ModernBert"):
        yield Variant(f"{name}ForMaskedLM", {"tie_word_embeddings": False})
    yield Variant("BertModel", {"hidden_act": "swish"}, storage="shards")
    yield Variant("BertForMaskedLM", {"hidden_act": "relu"}, storage="pickle")
    yield Variant("RobertaModel", {"pad_token_id": 4})
    yield Variant("DistilBertModel", {"sinusoidal_pos_embds": True})
    yield Variant("ModernBertForSequenceClassification", {"classifier_pooling": "mean"})
    yield Variant("ModernBertModel", {"rope_parameters": _LAYER_ROPES, "local_attention": 11})
    old = {"global_rope_theta": 900.0, "local_rope_theta": 20.0, "global_attn_every_n_layers": 2}
    yield Variant("ModernBertForMaskedLM", {"num_hidden_layers": 4, "decoder_bias": False}, old)


def _decoders() -> Iterator[Variant]:
    heads = "Model ForCausalLM ForSequenceClassification ForTokenClassification"
    gpt2 = {"scale_attn_by_inverse_layer_idx": True, "layer_norm_epsilon": 0.1, "n_inner": 20}
    yield from _with_heads("GPT2", heads.replace("ForCausalLM", "LMHeadModel"), gpt2)
    yield Variant("GPT2LMHeadModel", {"tie_word_embeddings": False, "scale_attn_weights": False})
    yield from _with_heads("Llama", heads, {"attention_bias": True, "mlp_bias": True})
    yield from _with_heads("Mistral", heads, {"sliding_window": 7, "head_dim": 20})
    windows = {"use_sliding_window": True, "sliding_window": 6, "max_window_layers": 1}
    yield from _with_heads("Qwen2", heads, windows | {"rms_norm_eps": 0.1})
    yield from _with_heads("Qwen3", heads, windows | {"head_dim": 8, "attention_bias": True})
    yield from _with_heads("Phi3", heads, {"sliding_window": 9})
    yield Variant("Qwen2ForCausalLM", windows | {"tie_word_embeddings": True}, {})
    yield Variant("Qwen2ForCausalLM", {}, {"sliding_window": 5, "max_window_layers": 0})
    yield Variant("MistralForCausalLM", {"sliding_window": None}, storage="shards")

    gemma = {"rope_parameters": _LAYER_ROPES, "final_logit_softcapping": 3.0}
    yield from _with_heads("Gemma3", "TextModel ForCausalLM TextForSequenceClassification", gemma)
    old: Keys = {"rope_theta": 700.0, "rope_local_base_freq": 30.0, "sliding_window_pattern": 2}
    old |= {"rope_scaling": {"rope_type": "linear", "factor": 8.0}}
    yield Variant("Gemma3ForCausalLM", {"attention_bias": True, "attn_logit_softcapping": 2.0}, old)
    yield Variant("Gemma3TextModel", {"use_bidirectional_attention": True, "sliding_window": 20})
    yield Variant("Gemma3ForConditionalGeneration", {"text_config": _GEMMA | gemma})


def _ropes() -> Iterator[Variant]:
    spellings: list[Keys | None] = [None, {}]
    for old in spellings:
        for scaling in _SCALINGS:
            rope = {"rope_parameters": scaling | {"rope_theta": 500.0}}
            yield Variant("LlamaForCausalLM", rope, old)
        yield Variant("LlamaForCausalLM", DYNAMIC, old)
        yield Variant("Qwen3ForCausalLM", {"rope_parameters": _YARN | {"rope_theta": 80.0}}, old)
        yield Variant("Phi3ForCausalLM", long_rope(6), old)
        yield Variant("Phi3ForCausalLM", long_rope(6, 64), old)
        yield Variant("Phi3ForCausalLM", long_rope(3) | {"partial_rotary_factor": 0.5}, old)
        yield Variant("Phi3ForCausalLM", {"partial_rotary_factor": 0.5}, old)


def _encoder_decoders() -> Iterator[Variant]:
    heads = "Model ForConditionalGeneration ForSequenceClassification ForQuestionAnswering"
    yield from _with_heads("T5", f"{heads} EncoderModel", {"num_decoder_layers": 3})
    gated = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    yield Variant("T5ForConditionalGeneration", gated)
    yield Variant("T5ForConditionalGeneration", gated, {"tie_word_embeddings": False})
    yield Variant("T5EncoderModel", {"feed_forward_proj": "gated-silu"})
    yield from _with_heads("Bart", heads, {"scale_embedding": True, "activation_function": "relu"})
    yield Variant("BartForConditionalGeneration", storage="pickle")
    yield from _with_heads("Whisper", "Model ForConditionalGeneration", {"scale_embedding": True})
    yield Variant("WhisperForConditionalGeneration", {"tie_word_embeddings": False})


def _pictures() -> Iterator[Variant]:
    heads = "Model ForImageClassification"
    yield from _with_heads("ViT", heads, {"qkv_bias": False, "num_channels": 2})
    yield from _with_heads("Dinov2", heads, {"layerscale_value": 0.5, "mlp_ratio": 2})
    yield Variant("Dinov2Model", {"use_swiglu_ffn": True, "use_mask_token": False})
    yield Variant("CLIPModel", {"text_config": _TEXT | {"eos_token_id": 7, "hidden_act": "gelu"}})
    # The first configs gave 2 as the end token, by mistake.
    yield Variant("CLIPModel")


def variants() -> list[Variant]:
    return [*_encoders(), *_decoders(), *_ropes(), *_encoder_decoders(), *_pictures()]
