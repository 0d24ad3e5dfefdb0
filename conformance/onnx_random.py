"""Compares each operator, and each fusion pass, with ONNX Runtime on seeded random graphs.

Wick must give the same values, with and without its work at load time, or refuse with an error.
"""

import argparse
import re
import sys
import warnings
from collections import Counter
from typing import Any

import abi
import numpy as np
import onnxruntime
import torch
from onnx import TensorProto, defs, helper
from onnx_abi import BFLOAT16, Model, array_of, tensor_of
from onnx_cases import RECIPES, Case
from onnx_cases.case import FLOATS, Array, opsets_of
from onnx_departures import departures_of
from onnx_peers import peer_results

# Relative to 1 plus the value, or to the largest value where sums may cancel. Each is a few
# roundings of its dtype. That of float64 is bounded by attributes, which are float32.
TOLERANCES = {FLOATS[0]: 5e-5, FLOATS[1]: 2e-3, FLOATS[2]: 1e-6, BFLOAT16: 1.6e-2}
# A graph of several nodes is rounded after each, where ONNX Runtime keeps float32 between them.
ROUNDINGS_IN_A_GRAPH = 8
CASES, QUICK_CASES = 250, 30
# A fusion has many more forms than an operator.
MORE_FOR_A_FUSION = 8


def transposed_in_memory(x: Array) -> torch.Tensor:
    return tensor_of(x.T).permute(tuple(reversed(range(x.ndim))))


def wick_results(c: Case, optimize: bool) -> list[Array]:
    model = c.model()
    for output in model.graph.output:
        output.type.tensor_type.elem_type = TensorProto.FLOAT
    lay_out = tensor_of if optimize else transposed_in_memory
    inputs = {name: lay_out(x) for name, x in c.fed.items()}
    with abi.scope(no_grad=True):
        results = Model(model.SerializeToString(), optimize).run(inputs)
        return [array_of(abi.to_torch(results[name])) for name in c.outputs]


def difference(
    c: Case, actual: Array, expected: Array, stand_in: np.dtype[Any] | None
) -> str | None:
    if stand_in is not None and (expected.dtype, actual.dtype) == (stand_in, c.dtype):
        expected = expected.astype(c.dtype)
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype} {actual.shape}, not {expected.dtype} {expected.shape}"
    if c.is_random:
        return None
    if expected.dtype in FLOATS:
        involved = [expected.dtype, stand_in, *([c.dtype] if len(c.nodes) > 1 else [])]
        tolerance = max(TOLERANCES[d] for d in involved if d is not None and d in FLOATS)
        tolerance *= ROUNDINGS_IN_A_GRAPH if len(c.nodes) > 1 and c.dtype == np.float16 else 1
        wide = expected.astype(np.float64)
        largest = np.abs(wide[np.isfinite(wide)]).max(initial=0)
        floor = 1 if c.has_extremes else max(largest, 1e-2)
        close = np.isclose(actual.astype(np.float64), wide, tolerance, tolerance * floor, True)
    else:
        close = actual == expected
    if np.all(close):
        return None
    place = tuple(map(int, np.argwhere(~close)[0]))
    return f"{actual[place]} at {place}, not {expected[place]}"


def first_difference(
    c: Case, runs: list[list[Array]], expected: list[Array], stand_in: np.dtype[Any] | None = None
) -> str | None:
    pairs = (pair for results in runs for pair in zip(results, expected, strict=True))
    return next(filter(None, (difference(c, *pair, stand_in) for pair in pairs)), None)


def outcome_of(c: Case) -> tuple[str, str]:
    expected, stand_in = peer_results(c)
    if expected is None:
        return "refused by ONNX Runtime", ""
    runs, refusal = [], None
    for optimize in (False, True):
        try:
            runs.append(wick_results(c, optimize))
        except abi.WickError as error:
            refusal = str(error)
            if runs:
                return "wrong", f"it fails only after the passes: {refusal}"
    if (wrong := first_difference(c, runs, expected, stand_in)) is None:
        return ("passed", "") if refusal is None else ("refused", refusal)
    for departure in departures_of(c):
        witness = departure.witness(c, runs[0])
        if witness is not None and first_difference(c, runs, witness, stand_in) is None:
            return "excused", f"{departure.operators}: {departure.reason}"
    return "wrong", wrong


def operators_of_wick() -> set[str]:
    """A model that has every operator is refused with the list of those that Wick lacks."""
    every = {schema.name for schema in defs.get_all_schemas() if not schema.domain}
    nodes = [helper.make_node(name, [], [name]) for name in every]
    outputs = [helper.make_empty_tensor_value_info(name) for name in every]
    try:
        Model(helper.make_model(helper.make_graph(nodes, "all", [], outputs)).SerializeToString())
    except abi.WickError as error:
        return every - set(re.findall(r"the operator (\w+)", str(error)))
    return every


def describe(c: Case) -> str:
    nodes = "; ".join(helper.printable_node(node) for node in c.nodes)
    values = (
        f"{name} {x.dtype}{list(x.shape)}" + (f"={x.ravel().tolist()}" if x.size <= 8 else "")
        for name, x in (c.fed | c.stored).items()
    )
    return f"opset {c.opset}: {nodes}; {', '.join(values)}"


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="operators or fusions; refusals are then listed")
    parser.add_argument("--quick", action="store_true", help="draw fewer cases")
    parser.add_argument("--seed", type=int, default=0, help="the number of the first case")
    arguments = parser.parse_args()
    # ONNX Runtime lacks the newest operators and ImageDecoder, so only the node tests cover those.
    comparable = set(filter(opsets_of, operators_of_wick())) - {"ImageDecoder"}
    problems = [f"{name} has no recipe" for name in sorted(comparable - set(RECIPES))]
    totals: Counter[str] = Counter()
    excuses: Counter[str] = Counter()
    for name in arguments.names or RECIPES:
        count = QUICK_CASES if arguments.quick else CASES
        count *= MORE_FOR_A_FUSION if name.islower() else 1
        outcomes: Counter[str] = Counter()
        for seed in range(arguments.seed, arguments.seed + count):
            c = Case(name, seed)
            outcome, reason = outcome_of(c)
            outcomes[outcome] += 1
            if outcome == "excused":
                excuses[reason] += 1
            if outcome == "wrong" or (arguments.names and outcome == "refused"):
                print(f"{name} {seed}: {outcome}: {reason}\n    {describe(c)}", flush=True)
        if outcomes["passed"] < count / 5:
            problems.append(f"under a fifth of {name}'s cases passed: {dict(outcomes)}")
        totals += outcomes
    for reason, times in excuses.most_common():
        print(f"{times} excused, for ONNX Runtime's {reason}")
    summary = ", ".join(f"{times} {outcome}" for outcome, times in totals.most_common())
    print(f"Random graphs against ONNX Runtime {onnxruntime.__version__}: {summary}")
    if totals["wrong"]:
        problems.append("a result is wrong")
    return "\n".join(problems) or None


if __name__ == "__main__":
    # NumPy warns of each overflow and NaN, which the cases make on purpose.
    warnings.simplefilter("ignore", RuntimeWarning)
    sys.exit(main())
