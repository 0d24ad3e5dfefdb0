"""Runs ONNX's own node tests, from the onnx package, with and without the work at load time.

Each must pass, or be refused with an error. Arguments pick the tests whose names contain them.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import abi
import onnx
import torch
from onnx import TensorProto, numpy_helper
from onnx_abi import Model

TESTS = Path(onnx.__file__).parent / "backend/test/data/node"
LEAST_OPERATORS = 130
# Those of ONNX's own runner.
RTOL, ATOL = 1e-3, 1e-7
_OURS = "FLOAT UINT8 INT8 INT16 INT32 INT64 BOOL FLOAT16 DOUBLE COMPLEX64 COMPLEX128 BFLOAT16"
DTYPES = {getattr(TensorProto, name) for name in _OURS.split()}


def tensor_in(file: Path) -> torch.Tensor:
    stored = onnx.load_tensor(file)
    values = numpy_helper.to_array(stored).copy()
    if stored.data_type == TensorProto.BFLOAT16:
        return torch.from_numpy(values.view("int16")).view(torch.bfloat16)
    return torch.from_numpy(values)


def has_our_dtypes(graph: onnx.GraphProto) -> bool:
    """A sequence or an optional counts, so that being refused one is held against an operator."""
    declared = (value.type for value in (*graph.input, *graph.output))
    return all(t.tensor_type.elem_type in DTYPES for t in declared if t.HasField("tensor_type"))


def differences(folder: Path, graph: onnx.GraphProto, optimize: bool) -> Iterator[str]:
    model = Model(folder / "model.onnx", optimize)
    for data in folder.glob("test_data_set_*"):
        inputs = {x.name: tensor_in(data / f"input_{i}.pb") for i, x in enumerate(graph.input)}
        with abi.scope(no_grad=True):
            results = {name: abi.to_torch(y) for name, y in model.run(inputs).items()}
        for i, output in enumerate(graph.output):
            actual, expected = results[output.name], tensor_in(data / f"output_{i}.pb")
            # ONNX's runner allows bfloat16 two steps of rounding.
            rtol = 2**-6 if expected.dtype == torch.bfloat16 else RTOL
            exact = not (expected.is_floating_point() or expected.is_complex())
            try:
                torch.testing.assert_close(
                    actual,
                    expected,
                    rtol=rtol * (not exact),
                    atol=ATOL * (not exact),
                    equal_nan=True,
                )
            except AssertionError as error:
                yield f"{output.name}: {' '.join(str(error).split())}"


def outcome_of(folder: Path, graph: onnx.GraphProto) -> tuple[str, str]:
    try:
        wrong = [
            text for optimize in (True, False) for text in differences(folder, graph, optimize)
        ]
    except abi.WickError as error:
        reason = str(error).removeprefix(f"{folder}/model.onnx ")
        return "refused" if has_our_dtypes(graph) else "refused for a dtype", reason
    if any(node.op_type.startswith("Random") for node in graph.node):
        return "not compared, being random", ""
    return ("wrong", wrong[0]) if wrong else ("passed", "")


def main(words: list[str]) -> str | None:
    totals: Counter[str] = Counter()
    by_operator: defaultdict[str, set[str]] = defaultdict(set)
    for folder in sorted(TESTS.iterdir()):
        if words and not any(word in folder.name for word in words):
            continue
        graph = onnx.load(folder / "model.onnx").graph
        outcome, reason = outcome_of(folder, graph)
        totals[outcome] += 1
        # The others spell out an operator's definition in simpler ones.
        if len(graph.node) == 1 and "_expanded" not in folder.name:
            by_operator[graph.node[0].op_type].add(outcome)
        if outcome == "wrong" or (words and outcome == "refused"):
            print(f"{folder.name}: {outcome}: {reason}")
    tried = {name: seen for name, seen in by_operator.items() if "passed" in seen}
    in_part = sorted(name for name, seen in tried.items() if seen & {"refused", "wrong"})
    whole = len(tried) - len(in_part)
    print(
        f"ONNX {onnx.__version__}'s node tests:", ", ".join(f"{n} {o}" for o, n in totals.items())
    )
    print(f"{whole} operators pass every test with our dtypes. In part: {', '.join(in_part)}.")
    if totals["wrong"]:
        return "a result is wrong"
    return None if words or whole >= LEAST_OPERATORS else f"that is fewer than {LEAST_OPERATORS}"


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
