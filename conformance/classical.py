"""Compares classical models with ONNX Runtime: real exports, and random nodes of ai.onnx.ml.

Wick must give the same labels and values, with and without its work at load time.
"""

import argparse
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any

import abi
import numpy as np
import onnxruntime
from classical_nodes import RECIPES, Draw
from classical_samples import Array, samples
from onnx import ModelProto
from onnx_abi import Model, array_of, tensor_of

CASES, QUICK_CASES = 400, 40
# It is relative to each value, and to the largest. ONNX Runtime sums in float32, and so does Wick.
TOLERANCE = 2e-5

Feed = dict[str, Array]


def peer_results(file: bytes, feed: Feed) -> dict[str, Any]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(file, options, enable_fallback=False)
    names = (output.name for output in session.get_outputs())
    return dict(zip(names, session.run(None, feed), strict=True))


def indices_of(words: Array, labels: list[str]) -> Array:
    places = {label: i for i, label in enumerate(labels)}
    return np.array([places.get(word, -1) for word in words.flat]).reshape(words.shape)


def expected_tensors(model: Model, results: dict[str, Any]) -> Iterator[tuple[str, Array]]:
    """Puts ONNX Runtime's results in the form that Wick gives them."""
    for name, y in results.items():
        if isinstance(y, list) and isinstance(y[0], dict):
            rows = ({str(label): p for label, p in row.items()} for row in y)
            yield name, np.array([[row[c] for c in model.labels(name)] for row in rows], np.float32)
        elif isinstance(y, list):
            yield from ((f"{name}.{i}", item) for i, item in enumerate(y))
        else:
            yield name, indices_of(y, model.labels(name)) if y.dtype == object else y


def difference(actual: Array, expected: Array) -> str | None:
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype} {actual.shape}, not {expected.dtype} {expected.shape}"
    tolerance = TOLERANCE if expected.dtype.kind == "f" else 0
    largest = np.abs(expected[np.isfinite(expected)]).max(initial=0.1)
    close = np.isclose(actual, expected, tolerance, tolerance * largest, equal_nan=True)
    if close.all():
        return None
    place = tuple(map(int, np.argwhere(~close)[0]))
    return f"{actual[place]} at {place}, not {expected[place]}"


def differences(file: ModelProto, feed: Feed) -> Iterator[str]:
    content = file.SerializeToString()
    results = peer_results(content, feed)
    for optimize in (False, True):
        model = Model(content, optimize)
        inputs = {
            name: tensor_of(indices_of(x, model.labels(name)) if x.dtype == object else x)
            for name, x in feed.items()
        }
        with abi.scope(no_grad=True):
            outputs = {name: array_of(abi.to_torch(y)) for name, y in model.run(inputs).items()}
        for name, expected in expected_tensors(model, results):
            if wrong := difference(outputs[name], expected):
                yield f"{name} is {wrong}"


def agrees(title: str, file: ModelProto, feed: Feed) -> bool:
    try:
        wrong = next(differences(file, feed), None)
    except abi.WickError as error:
        wrong = f"refused: {error}"
    if wrong:
        print(f"{title}: {wrong}", flush=True)
    return not wrong


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="draw fewer nodes")
    cases = QUICK_CASES if parser.parse_args().quick else CASES
    # The estimators draw from NumPy's global generator.
    np.random.seed(0)
    exports = Counter(
        agrees(f"Sample {i}, a {type(sample.model).__name__} of {target}", file, feed)
        for i, sample in enumerate(samples())
        for target, file, feed in sample.exports()
    )
    nodes = Counter(
        agrees(f"{name} {seed}", *Draw(name, seed).model())
        for name in RECIPES
        for seed in range(cases)
    )
    print(
        f"Classical models against ONNX Runtime {onnxruntime.__version__}:",
        f"{exports[True]} of {exports[True] + exports[False]} exports agree,",
        f"and {nodes[True]} of {nodes[True] + nodes[False]} random nodes",
    )
    return "a result is wrong" if exports[False] or nodes[False] else None


if __name__ == "__main__":
    # The estimators warn that they stop early, and NumPy warns of the cases' NaNs.
    warnings.simplefilter("ignore")
    sys.exit(main())
