"""Compares embeddings with sentence-transformers', before and after Wick saves the model."""

from pathlib import Path
from typing import Any

import hub
import torch
from abi import WickError
from abi_models import Named
from relative import close, same
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from tasks_abi import Model
from tasks_samples import TEXTS, manual, small_model

_PROMPTS = {"query": "Represent this question: ", "document": "passage:"}
_POOLINGS = ("cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken")
# The width of every small model.
_WIDTH = 48


def check_embedding(root: Path, folder: Path, prompts: bool = False) -> None:
    ours = Model("embedder", folder, long_texts="truncate")
    saved = ours.save(root / "saved")
    texts = [*TEXTS, "  Spaces around.\n", manual(600)]
    choices: list[dict[str, Any]] = [{}]
    if prompts:
        choices += [{"prompt_name": "document"}, {"prompt": "Find Zoë's: "}, {"prompt": ""}]
    else:
        # Some of the built models add no special tokens, and Wick refuses a text with no tokens.
        texts.append("")
    for place, own in ((folder, ours), (saved, Model("embedder", saved, long_texts="truncate"))):
        theirs = SentenceTransformer(str(place), device="cpu")
        for options in choices:
            expected = theirs.encode(texts, convert_to_tensor=True, **options)
            found = own.tensor("embed_with", texts, Named(**options))
            close("embeddings", f"{place} {options}", found, expected)
            if place == saved:
                before = ours.tensor("embed_with", texts, Named(**options))
                close("embeddings", f"{place} {options}, against the original", found, before)


def _check_built(root: Path, backbone: Path, after: list[Any], **settings: Any) -> None:
    first = modules.Transformer(str(backbone), max_seq_length=64)
    built = SentenceTransformer(modules=[first, *after], device="cpu", prompts=_PROMPTS, **settings)
    built.save(str(root / "built"), create_model_card=False)
    check_embedding(root, root / "built", prompts=True)


def _check_chat_template_refused(root: Path, backbone: Path) -> None:
    """sentence-transformers would wrap each text as a user's message."""
    message = ""
    try:
        _check_built(root, backbone, [modules.Pooling(_WIDTH)])
    except WickError as error:
        message = str(error)
    same("refusals", message, "chat template" in message, True)


def check_built_embedders(root: Path) -> None:
    backbones = {
        "bert": small_model("BertModel", hub.MINILM, root / "bert"),
        "t5": small_model("T5EncoderModel", hub.T5, root / "t5"),
        "qwen3": small_model("Qwen3Model", hub.SMOLLM, root / "qwen3"),
        "gemma3": small_model(
            "Gemma3TextModel", hub.ROBERTA, root / "gemma3", use_bidirectional_attention=True
        ),
    }
    _check_chat_template_refused(root / "chat", backbones["qwen3"])
    (backbones["qwen3"] / "chat_template.jinja").unlink()
    for name, backbone in backbones.items():
        for included in (True, False):
            every = modules.Pooling(_WIDTH, _POOLINGS[::-1], include_prompt=included)
            _check_built(root / f"{name}-include_prompt-{included}", backbone, [every])
        after = [
            modules.Pooling(_WIDTH, "lasttoken" if name == "qwen3" else "mean"),
            modules.Dense(_WIDTH, 70),
            modules.Dense(70, 30, bias=False, activation_function=torch.nn.Identity()),
            modules.Normalize(),
        ]
        settings = {"default_prompt_name": "query", "truncate_dim": 17}
        _check_built(root / f"{name}-dense", backbone, after, **settings)
