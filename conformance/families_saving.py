"""Checks that transformers and Wick both load the folders that Wick saves."""

import json
from ctypes import c_int64
from pathlib import Path
from typing import Any

import abi
import torch
import transformers
from abi_models import Named, invoke
from families_batches import Batch, batches_for
from families_variants import Variant
from relative import case, same
from tasks_abi import Transformer

LABELS = ["no", "peut-être", 'a "yes"']
# The device that leaves a module where it is.
_CPU = c_int64(-1)


def _auto_class(architecture: str) -> Any:
    if architecture.endswith("ForConditionalGeneration"):
        tasks = {"Whisper": "SpeechSeq2Seq", "Gemma3": "ImageTextToText"}
        task = tasks.get(architecture.partition("For")[0], "Seq2SeqLM")
    else:
        tasks = {"GPT2LMHeadModel": "CausalLM", "T5EncoderModel": "TextEncoding"}
        task = tasks.get(architecture, architecture.partition("For")[2])
    return getattr(transformers, f"AutoModelFor{task}" if task else "AutoModel")


def load_whole(what: str, folder: Path, **options: object) -> Any:
    """Loads with the Auto class for the folder's architecture, which must use all of its keys."""
    (architecture,) = json.loads((folder / "config.json").read_text())["architectures"]
    auto = _auto_class(architecture)
    model, info = auto.from_pretrained(folder, output_loading_info=True, **options)
    problems = {kind: keys for kind, keys in info.items() if keys}
    same("saved folders", what, (type(model).__name__, problems), (architecture, {}))
    return model


@torch.no_grad()
def _check_saved(what: str, ours: Transformer, folder: Path, **options: object) -> Any:
    """Both libraries must get from the folder what `ours` gives."""
    theirs = load_whole(what, folder, **options)
    again = Transformer(folder, **options)
    batch: Batch
    for batch in batches_for(theirs)[:2]:
        held, expected = ours(batch.given, **batch.inputs), batch.expected(theirs)
        batch.compare("saved outputs", what, held, expected)
        batch.compare("saved outputs", f"{what}, again", again(batch.given, **batch.inputs), held)
    return theirs


def check_own_head(variant: Variant, folder: Path) -> None:
    ours = Transformer(folder)
    theirs = _check_saved(str(variant), ours, ours.save(folder / "own"))
    same("saved folders", f"the class of {variant}", type(theirs), variant.kind)


def _check_new_head(what: str, folder: Path, head: str) -> None:
    labels = LABELS if head.endswith("classification") else []
    ours = Transformer(folder, head=head, labels=labels)
    theirs = _check_saved(what, ours, ours.save(folder / head))
    if labels:
        same("saved folders", what, theirs.config.id2label, dict(enumerate(labels)))


def _check_bfloat16(what: str, folder: Path) -> None:
    ours = Transformer(folder)
    invoke("module_to", ours.handle, _CPU, c_int64(abi.DTYPES[torch.bfloat16]))
    saved = ours.save(folder / "bfloat16")
    same("saved folders", what, load_whole(what, saved).dtype, torch.bfloat16)
    # The rounded weights are compared in float32, where the tolerance has a meaning.
    invoke("module_to", ours.handle, _CPU, c_int64(abi.DTYPES[torch.float32]))
    _check_saved(what, ours, saved, dtype=torch.float32)


def _check_lora(what: str, folder: Path) -> None:
    ours = Transformer(folder)
    invoke("module_add_lora", ours.handle, Named(r=3))
    invoke("module_train", ours.handle, c_int64(0))
    with abi.scope(no_grad=True):
        updates = [x for name, x in ours.parameters().items() if "lora_B" in name]
        assert updates, what
        for x in updates:
            noise = torch.randn_like(abi.to_torch(x)) / 20
            abi.call("add_", {"x": x, "other": abi.from_torch(noise)})
    _check_saved(what, ours, ours.save(folder / "lora"))


def _new_heads(family: str) -> list[str]:
    if family in ("clip", "whisper", "gemma3"):
        return []
    if family in ("vit", "dinov2", "gemma3_text"):
        return ["classification"]
    if family in ("t5", "bart"):
        return ["classification", "question_answering"]
    return ["classification", "token_classification"]


def check_changed(variant: Variant, folder: Path) -> None:
    heads = [] if variant.architecture == "T5EncoderModel" else _new_heads(variant.family)
    for head in heads:
        with case(what := f"{variant} with a new {head} head"):
            _check_new_head(what, folder, head)
    with case(what := f"{variant} in bfloat16"):
        _check_bfloat16(what, folder)
    with case(what := f"{variant} after LoRA"):
        _check_lora(what, folder)
