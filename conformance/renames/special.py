"""Renames of special functions and of the samplers that fill a tensor."""

from .call import Call, Rename, by_name, called

SPECIAL = "bessel_j0 bessel_j1 entr erfcx i0e i1 i1e log_ndtr ndtr ndtri xlog1py zeta"

RENAMES: dict[str, Rename] = {
    **{f"special.{name}": called(name) for name in SPECIAL.split()},
    **{name: called(f"{name}_") for name in ("cauchy", "geometric", "log_normal")},
    # The table's entry takes the tensor first.
    "polygamma": lambda args, kwargs: Call("polygamma", [], by_name("input n", args, kwargs)),
}
