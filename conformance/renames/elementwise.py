"""Renames of elementwise ops."""

from typing import Any

from .call import Arguments, Call, Rename, by_name, called


def _clamp(args: list[Any], kwargs: Arguments) -> Call:
    bounds = by_name("min max", args[1:], kwargs)
    bounds = {name: bound for name, bound in bounds.items() if bound is not None}
    return Call(f"clamp_{next(iter(bounds))}" if len(bounds) == 1 else "clamp", args[:1], bounds)


RENAMES: dict[str, Rename] = {
    "clamp": _clamp,
    "logsigmoid": called("log_sigmoid"),
    "where": lambda args, kwargs: Call("where", [args[1], args[0], *args[2:]], kwargs),
}
