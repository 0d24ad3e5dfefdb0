"""Renames of losses."""

from typing import Any

import torch
from abi import Handle, from_torch

from .call import Arguments, Call, Rename


def _ctc_loss(args: list[Any], kwargs: Arguments) -> Call:
    lengths = [x if isinstance(x, Handle) else from_torch(torch.tensor(x)) for x in args[2:4]]
    return Call("ctc_loss", [*args[:2], *lengths, *args[4:]], kwargs)


def _kl_div(args: list[Any], kwargs: Arguments) -> Call:
    if kwargs.get("reduction") == "batchmean":
        kwargs["reduction"] = "batch_mean"
    return Call("kl_div", args, kwargs)


def _linear_cross_entropy(args: list[Any], kwargs: Arguments) -> Call:
    if (options := kwargs.pop("options", None)) is not None:
        kwargs["batch_chunk_size"] = options.batch_chunk_size
    return Call("linear_cross_entropy", args, kwargs)


RENAMES: dict[str, Rename] = {
    "ctc_loss": _ctc_loss,
    "kl_div": _kl_div,
    "linear_cross_entropy": _linear_cross_entropy,
}
