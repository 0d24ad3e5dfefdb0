"""Inputs for a model of any family, and transformers' outputs for them in Wick's layout."""

from dataclasses import dataclass, field
from typing import Any

import torch
from families_variants import EOS, TOKENS, VOCABULARY
from relative import close
from torch import Tensor


@dataclass
class Batch:
    given: Tensor
    inputs: dict[str, Tensor] = field(default_factory=dict)

    def expected(self, model: Any) -> dict[str, Tensor]:
        if model.config.model_type == "clip":
            is_text = not self.given.is_floating_point()
            tower = model.get_text_features if is_text else model.get_image_features
            output = tower(self.given, **self.inputs)
        else:
            output = model(self.given, **self.inputs)
        if "start_logits" in output:
            return {"logits": torch.stack([output.start_logits, output.end_logits], 2)}
        names = ["logits", "last_hidden_state", "pooler_output"]
        if model.config.model_type == "vit":
            # Wick keeps the weights of ViT's pooler, and does not run it.
            names.pop()
        return {name: output[name] for name in names if name in output}

    def without_padding(self, x: Tensor) -> Tensor:
        """Nothing reads the states at padding, so the libraries need not agree on them."""
        mask = self.inputs.get("attention_mask")
        has_tokens = mask is not None and x.dim() == 3 and x.shape[1] == mask.shape[1]
        return x * mask[..., None] if mask is not None and has_tokens else x

    def compare(
        self, group: str, what: str, ours: dict[str, Tensor], theirs: dict[str, Tensor]
    ) -> None:
        for name, expected in theirs.items():
            pair = (self.without_padding(x) for x in (ours[name], expected))
            close(group, f"{name} of {what}", next(pair), next(pair))


def _texts(config: Any, architecture: str) -> Batch:
    """One row is whole, one is padded on the left, and one on the right."""
    text = config.get_text_config()
    # MPNet's last bucket starts at a distance of 128.
    count = 150 if config.model_type == "mpnet" else TOKENS
    ids = torch.randint(8, VOCABULARY, (3, count))
    ids[:, -12] = text.eos_token_id if config.model_type == "clip" else EOS
    mask = torch.ones_like(ids)
    mask[1, :3], mask[2, -11:] = 0, 0
    ids[mask == 0] = text.pad_token_id
    inputs = {"attention_mask": mask}
    if config.model_type in ("bert", "roberta", "xlm-roberta"):
        inputs["token_type_ids"] = ids % config.type_vocab_size
    if config.model_type in ("gpt2", "llama", "phi3"):
        inputs["position_ids"] = (mask.cumsum(1) - 1).clamp(min=0)
    if architecture in ("T5Model", "BartModel") or (
        config.is_encoder_decoder and architecture.endswith("Generation")
    ):
        inputs["decoder_input_ids"] = torch.randint(VOCABULARY, (3, 23))
    return Batch(ids, inputs)


def batches_for(model: Any) -> list[Batch]:
    config = model.config
    match config.model_type:
        case "whisper":
            ids = torch.randint(VOCABULARY, (2, 23))
            return [Batch(torch.randn(2, 10, 30), {"decoder_input_ids": ids})]
        case "vit":
            return [Batch(torch.randn(2, config.num_channels, 24, 24))]
        case "dinov2":
            sizes = ((40, 59), (24, 24), (16, 16), (8, 72))
            return [Batch(torch.randn(2, 3, *size)) for size in sizes]
        case "clip":
            return [_texts(config, ""), Batch(torch.randn(2, 3, 24, 24))]
    return [_texts(config, type(model).__name__)]
