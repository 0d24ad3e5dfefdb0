"""Runs ONNX's own node tests, from the onnx package, with and without the work at load time.

None may give a wrong value. Of those without strings, optionals or types narrower than a byte, 90%
must pass. Arguments pick the tests whose names contain them, and list those that are refused.
"""

import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import abi
import numpy as np
import onnx
import torch
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.backend.test.case.test_case import TestCase
from onnx.reference import ReferenceEvaluator
from onnx_abi import BFLOAT16, Model, tensor_of

LEAST_SHARE = 0.9
# The names of the element types that are strings, or have fewer than 8 bits.
LEFT_OUT = re.compile(r"STRING|U?INT[1-7]|FLOAT[1-7]E.*")
RANDOM = ("Random", "Bernoulli", "Multinomial")


def tensors_from(name: str, value: object) -> dict[str, torch.Tensor]:
    """Wick takes a sequence as its items, and widens the types that are no dtypes of its own."""
    if value is None:
        return {}
    if isinstance(value, list):
        return {
            k: x
            for i, item in enumerate(value)
            for k, x in tensors_from(f"{name}.{i}", item).items()
        }
    x = numpy_helper.to_array(value) if isinstance(value, TensorProto) else np.asarray(value)
    if x.dtype.isbuiltin != 1 and x.dtype != BFLOAT16:
        x = x.astype({"i": np.int8, "u": np.uint8}.get(x.dtype.name[0], np.float32))
    return {name: tensor_of(x)}


def named_tensors(
    declared: Iterable[onnx.ValueInfoProto], values: Iterable[object]
) -> dict[str, torch.Tensor]:
    pairs = zip(declared, values, strict=True)
    return {k: x for info, value in pairs for k, x in tensors_from(info.name, value).items()}


def element_types(graph: onnx.GraphProto) -> set[str]:
    """Those of its inputs and outputs. An optional counts as a type."""
    names = set()
    for value in (*graph.input, *graph.output):
        kind = (
            value.type.sequence_type.elem_type
            if value.type.HasField("sequence_type")
            else value.type
        )
        is_optional = kind.HasField("optional_type")
        names.add(
            "OPTIONAL" if is_optional else TensorProto.DataType.Name(kind.tensor_type.elem_type)
        )
    return names


def counts(graph: onnx.GraphProto) -> bool:
    types = element_types(graph)
    has_optionals = "OPTIONAL" in types or any("Optional" in node.op_type for node in graph.node)
    return not has_optionals and not any(map(LEFT_OUT.fullmatch, types))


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


def is_random(graph: onnx.GraphProto) -> bool:
    """Then only the shapes and the dtypes can be compared."""
    return any(node.op_type.startswith(RANDOM) for node in graph.node)


def differences(test: TestCase, optimize: bool) -> Iterator[str]:
    graph, model = test.model.graph, Model(test.model.SerializeToString(), optimize)
    for given, wanted in test.data_sets:
        with abi.scope(no_grad=True):
            outputs = model.run(named_tensors(graph.input, given))
            results = {name: abi.to_torch(y) for name, y in outputs.items()}
        expected_results = named_tensors(graph.output, wanted)
        if set(results) != set(expected_results):
            yield f"the outputs are {sorted(results)}"
            continue
        for name, expected in expected_results.items():
            actual = results[name]
            if is_random(graph):
                actual, expected = torch.zeros_like(actual), torch.zeros_like(expected)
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
                yield f"{name}: {' '.join(str(error).split())}"


def outcome_of(test: TestCase) -> tuple[str, str]:
    graph = test.model.graph
    if "STRING" in element_types(graph):
        return "not run, having strings", ""
    try:
        wrong = [text for optimize in (True, False) for text in differences(test, optimize)]
    except abi.WickError as error:
        return "refused", str(error)
    if wrong:
        return "wrong", wrong[0]
    return "not compared, being random" if is_random(graph) else "passed", ""


def main(words: list[str]) -> str | None:
    counted: Counter[str] = Counter()
    others: Counter[str] = Counter()
    tests = {test.name: test for test in collect_testcases()}
    for test in tests.values():
        if words and not any(word in test.name for word in words):
            continue
        outcome, reason = outcome_of(test)
        if outcome == "wrong" and outcome_of(attainable(test, tests))[0] == "passed":
            outcome = "passed against the reference"
        (counted if counts(test.model.graph) else others)[outcome] += 1
        if outcome == "wrong" or (words and outcome == "refused"):
            print(f"{test.name}: {outcome}: {reason}")
    share = counted["passed"] / max(counted.total(), 1)
    print(f"ONNX {onnx.__version__}: {share:.1%} pass, of {counted.total()} tests that count.")
    for label, outcomes in (("Those", counted), ("The others", others)):
        print(f"{label}:", ", ".join(f"{times} {outcome}" for outcome, times in outcomes.items()))
    if counted["wrong"] or others["wrong"]:
        return "a result is wrong"
    return None if words or share >= LEAST_SHARE else f"that is under {LEAST_SHARE:.0%}"


if __name__ == "__main__":
    # The tests' own code overflows and divides by zero on purpose.
    warnings.simplefilter("ignore", RuntimeWarning)
    sys.exit(main(sys.argv[1:]))
