"""Compares every family with transformers, on small random models. --quick takes a sample."""

import sys
import tempfile
import warnings
from collections.abc import Container
from pathlib import Path
from typing import Any

import abi
import relative
import torch
import transformers
from families_batches import Batch, batches_for
from families_generation import check_generation
from families_saving import check_changed, check_own_head
from families_variants import TOKENS, Variant, variants
from relative import case, close, same
from tasks_abi import Transformer
from text_abi import new_cache
from transformers.core_model_loading import revert_weight_conversion


def peer_name(name: str, names: Container[str]) -> str:
    """ViT's names always have their prefix in Wick, and a masked-LM head's bias has two names."""
    spellings = (name, name.removeprefix("vit."), name.removesuffix("bias") + "decoder.bias")
    return next((spelling for spelling in spellings if spelling in names), name)


def check_gradients(what: str, ours: Transformer, theirs: Any, batch: Batch) -> None:
    theirs.zero_grad()
    if theirs.config.model_type == "whisper":
        # Its constructor freezes these sinusoids, and from_pretrained forgets that.
        theirs.get_encoder().embed_positions.requires_grad_(False)
    expected = batch.expected(theirs)
    upstream = [batch.without_padding(torch.randn_like(x)) for x in expected.values()]
    torch.autograd.backward(list(expected.values()), upstream)
    named = theirs.named_parameters(remove_duplicate=False)
    # Wick's parameters have the names that are in the files.
    wanted = revert_weight_conversion(theirs, {n: p.grad for n, p in named if p.grad is not None})
    # A key's bias has a gradient of exactly zero, for which both libraries give rounding errors.
    least = max(float(grad.abs().max()) for grad in wanted.values()) / 100
    with abi.scope():
        outputs = ours.forward(batch.given, None, **batch.inputs)
        own = {name: x for name, x in ours.parameters().items() if abi.requires_grad(x)}
        lent = [abi.from_torch(x) for x in upstream]
        grads = abi.grad([outputs[name] for name in expected], list(own.values()), lent, False)
        found = {name: abi.to_torch(x) for name, x in zip(own, grads, strict=True) if x}
    found = {peer_name(name, wanted): x for name, x in found.items()}
    count = sum(p.grad is not None for p in theirs.parameters())
    same("sets of gradients", what, (len(found), found.keys() - wanted.keys()), (count, set()))
    for name in found.keys() & wanted.keys():
        close("gradients", f"{name} of {what}", found[name], wanted[name], least)


@torch.no_grad()
def check_cache(what: str, ours: Transformer, theirs: Any, batch: Batch) -> None:
    """Feeds the decoder pieces that are shorter and longer than its windows."""
    has_encoder = "decoder_input_ids" in batch.inputs
    total = batch.inputs.get("decoder_input_ids", batch.given).shape[1]
    pieces, start = [], 0
    with new_cache() as cache:
        for end in (5, 6, 7, 19, *range(20, total + 1)):
            inputs, given = dict(batch.inputs), batch.given
            for name in inputs.keys() & {"decoder_input_ids", "position_ids"}:
                inputs[name] = inputs[name][:, start:end]
            if not has_encoder:
                given = given[:, start:end]
                inputs["attention_mask"] = inputs["attention_mask"][:, :end]
            pieces.append(ours(given, cache=cache, **inputs)["logits"])
            start = end
    batch.compare("cached outputs", what, {"logits": torch.cat(pieces, 1)}, batch.expected(theirs))


def rescales(config: Any) -> bool:
    """Such a RoPE depends on the length, so pieces differ from the whole in transformers too."""
    rope = getattr(config, "rope_parameters", None) or {}
    crosses = rope.get("original_max_position_embeddings", 0) < TOKENS
    return rope.get("rope_type") in ("dynamic", "longrope") and crosses


def check_variant(variant: Variant, folder: Path) -> None:
    what = str(variant)
    ours, theirs = Transformer(folder), variant.kind.from_pretrained(folder)
    for batch in batches_for(theirs):
        with torch.no_grad():
            batch.compare(
                "outputs", what, ours(batch.given, **batch.inputs), batch.expected(theirs)
            )
        check_gradients(what, ours, theirs, batch)
        if theirs.can_generate() and not rescales(theirs.config):
            check_cache(what, ours, theirs, batch)


def main() -> int:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    warnings.filterwarnings("ignore", module="transformers")
    # The models are so small that threads would only wait for each other.
    torch.set_num_threads(1)
    quick = "--quick" in sys.argv
    families: set[str] = set()
    with tempfile.TemporaryDirectory() as root:
        for number, variant in enumerate(variants()):
            torch.manual_seed(number)
            folder = variant.write(Path(root, str(number)))
            relative.counts["models"] += 1
            with case(str(variant)):
                check_variant(variant, folder)
                if not quick or variant.family not in families:
                    check_own_head(variant, folder)
                    check_changed(variant, folder)
            families.add(variant.family)
        check_generation(Path(root), quick)
    return relative.report("families")


if __name__ == "__main__":
    sys.exit(main())
