"""Runs ONNX's own node tests, from the onnx package, with and without the work at load time.

Each must pass, or be refused with an error. Arguments pick the tests whose names contain them.
"""

import re
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

import abi
import numpy as np
import onnx
import torch
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.backend.test.case.test_case import TestCase
from onnx.reference import ReferenceEvaluator
from onnx_abi import Model, tensor_of

LEAST_OPERATORS = 130
_OURS = "FLOAT UINT8 INT8 INT16 INT32 INT64 BOOL FLOAT16 DOUBLE COMPLEX64 COMPLEX128 BFLOAT16"
DTYPES = {getattr(TensorProto, name) for name in _OURS.split()}


def tensor_from(value: object) -> torch.Tensor:
    is_stored = isinstance(value, TensorProto)
    return tensor_of(numpy_helper.to_array(value) if is_stored else np.asarray(value))


def has_our_dtypes(graph: onnx.GraphProto) -> bool:
    """A sequence or an optional counts, so that being refused one is held against an operator."""
    declared = (value.type for value in (*graph.input, *graph.output))
    return all(t.tensor_type.elem_type in DTYPES for t in declared if t.HasField("tensor_type"))


def attainable(test: TestCase, tests: dict[str, TestCase]) -> TestCase:
    """A few "expanded" tests expect what no engine can be held to. They get other values."""
    given = test.data_sets[0][0]
    if re.search("small_(log_probability|loss).*_expanded", test.name):
        # They expect log1p's digits of log(1 + 3e-8), but their nodes round that sum to 1. ONNX's
        # own reference gives 0 for these graphs.
        model, inputs = test.model, given
    elif test.name == "test_attention_4d_causal_fp16_expanded":
        # It expects NumPy's own roundings inside a float16 softmax, to one step. This takes the
        # operator that the nodes spell out, in float64.
        model = tests[test.name.removesuffix("_expanded")].model
        inputs = [x.astype(np.float64) for x in given]
    else:
        return test
    feed = {x.name: value for x, value in zip(model.graph.input, inputs, strict=True)}
    wanted = [y.astype(given[0].dtype) for y in ReferenceEvaluator(model).run(None, feed)]
    return replace(test, data_sets=[(given, wanted)])


def differences(test: TestCase, optimize: bool) -> Iterator[str]:
    graph, model = test.model.graph, Model(test.model.SerializeToString(), optimize)
    for given, wanted in test.data_sets:
        inputs = {x.name: tensor_from(value) for x, value in zip(graph.input, given, strict=True)}
        with abi.scope(no_grad=True):
            results = {name: abi.to_torch(y) for name, y in model.run(inputs).items()}
        for output, value in zip(graph.output, wanted, strict=True):
            actual, expected = results[output.name], tensor_from(value)
            # ONNX's runner allows bfloat16 two steps of rounding.
            rtol = 2**-6 if expected.dtype == torch.bfloat16 else test.rtol
            exact = not (expected.is_floating_point() or expected.is_complex())
            try:
                torch.testing.assert_close(
                    actual,
                    expected,
                    rtol=rtol * (not exact),
                    atol=test.atol * (not exact),
                    equal_nan=True,
                )
            except AssertionError as error:
                yield f"{output.name}: {' '.join(str(error).split())}"


def outcome_of(test: TestCase) -> tuple[str, str]:
    graph = test.model.graph
    try:
        wrong = [text for optimize in (True, False) for text in differences(test, optimize)]
    except abi.WickError as error:
        return "refused" if has_our_dtypes(graph) else "refused for a dtype", str(error)
    if any(node.op_type.startswith("Random") for node in graph.node):
        return "not compared, being random", ""
    return ("wrong", wrong[0]) if wrong else ("passed", "")


def main(words: list[str]) -> str | None:
    totals: Counter[str] = Counter()
    by_operator: defaultdict[str, set[str]] = defaultdict(set)
    tests = {test.name: test for test in collect_testcases()}
    for test in tests.values():
        if words and not any(word in test.name for word in words):
            continue
        graph = test.model.graph
        outcome, reason = outcome_of(test)
        if outcome == "wrong" and outcome_of(attainable(test, tests))[0] == "passed":
            outcome = "passed against the reference"
        totals[outcome] += 1
        # The others spell out an operator's definition in simpler ones.
        if len(graph.node) == 1 and "_expanded" not in test.name:
            by_operator[graph.node[0].op_type].add(outcome)
        if outcome == "wrong" or (words and outcome == "refused"):
            print(f"{test.name}: {outcome}: {reason}")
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
    # The tests' own code overflows and divides by zero on purpose.
    warnings.simplefilter("ignore", RuntimeWarning)
    sys.exit(main(sys.argv[1:]))
