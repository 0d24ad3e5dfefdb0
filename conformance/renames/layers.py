"""Renames of convolution, pooling, normalization, embedding and attention."""

from typing import Any

from abi import Unsupported

from .call import Arguments, Call, Rename, by_name


def _convolution(name: str) -> Rename:
    def rename(args: list[Any], kwargs: Arguments) -> Call:
        if isinstance(padding := kwargs.get("padding"), str):
            if padding not in ("same", "valid"):
                raise Unsupported(f"Wick has no padding called {padding}")
            kwargs |= {"padding": 0, "same_padding": padding == "same"}
        return Call(name, args, kwargs)

    return rename


def _pool(name: str, parameters: str) -> Rename:
    def rename(args: list[Any], kwargs: Arguments) -> Call:
        named = by_name(parameters, args[1:], kwargs)
        if isinstance(sizes := named.get("output_size"), list | tuple):
            named["output_size"] = [-1 if size is None else size for size in sizes]
        with_indices = named.pop("return_indices", False)
        return Call(f"{name}_with_indices" if with_indices else name, args[:1], named)

    return rename


def _embedding(name: str) -> Rename:
    """The table passes the weight first."""
    return lambda args, kwargs: Call(name, args[::-1], kwargs)


POOLS = {
    "max_pool": "kernel_size stride padding dilation ceil_mode return_indices",
    "adaptive_avg_pool": "output_size",
    "adaptive_max_pool": "output_size return_indices",
}
RENAMES: dict[str, Rename] = {
    **{f"conv{axes}d": _convolution(f"conv{axes}d") for axes in (1, 2, 3)},
    **{
        f"{kind}{axes}d": _pool(f"{kind}{axes}d", parameters)
        for kind, parameters in POOLS.items()
        for axes in (1, 2, 3)
    },
    **{name: _embedding(name) for name in ("embedding", "embedding_bag")},
}
