"""The text networks of the models library, from Python."""

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_uint64
from pathlib import Path

import abi
import torch
from abi import Handle
from abi_models import Named, entries, invoke, made

BUILD = Path(abi.LIBRARY._name).parent.parent
_OBJECT = 6


@contextmanager
def new_cache() -> Iterator[c_uint64]:
    cache = made("key_value_cache_new")
    yield cache
    invoke("free", cache)


class Network:
    """`family` is "bert" or "causal_lm". Call its methods inside an `abi.scope`."""

    def __init__(
        self,
        family: str,
        folder: Path,
        dtype: torch.dtype | None = None,
        quantize: torch.dtype | None = None,
    ) -> None:
        self.family = family
        options = Named(dtype=dtype, quantize=quantize)
        self.handle = made(f"{family}_from_pretrained", bytes(folder), options)

    def __del__(self) -> None:
        abi.LIBRARY.wick_free(getattr(self, "handle", c_uint64()))

    def forward(
        self, input_ids: torch.Tensor, cache: c_uint64 | None = None, **inputs: torch.Tensor
    ) -> list[Handle]:
        """The logits, or the last hidden state and the pooler's output."""
        outputs = [c_uint64() for _ in range(2 if self.family == "bert" else 1)]
        ids = c_uint64(abi.from_torch(input_ids).number)
        arguments: dict[str, object] = {} if cache is None else {"cache": cache.value}
        named = Named(**arguments, **{name: abi.from_torch(x) for name, x in inputs.items()})
        if cache is not None:
            named.values[0].kind = _OBJECT
        invoke(f"{self.family}_forward", self.handle, ids, named, *map(byref, outputs))
        return [Handle(output.value) for output in outputs if output.value]

    def parameters(self) -> dict[str, Handle]:
        return entries(made("module_named_parameters", self.handle))

    def save(self, path: Path) -> None:
        state = made("module_state_dict", self.handle)
        invoke("save", state, bytes(path))
        invoke("free", state)
