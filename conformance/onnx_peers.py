"""What ONNX Runtime and ONNX's reference make of a random case. None means that they refuse it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnxruntime
from onnx.reference import ReferenceEvaluator
from onnx_abi import BFLOAT16
from onnx_cases import Case
from onnx_cases.case import FLOATS, Array

# It is applied to each input and initializer.
Conversion = Callable[[Array], Array]

# Some kernels warn through the process's logger, and not the session's.
onnxruntime.set_default_logger_severity(3)


def run_peer(c: Case, convert: Conversion) -> list[Array] | None:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        model = c.model(convert).SerializeToString()
        session = onnxruntime.InferenceSession(model, options, enable_fallback=False)
        return list(session.run(None, {name: convert(x) for name, x in c.fed.items()}))
    except Exception:  # Its errors have no common class.
        return None


def peer_results(c: Case) -> tuple[list[Array] | None, np.dtype[Any] | None]:
    """Where ONNX Runtime has no kernel for the dtype, it computes in the one given second."""
    if c.dtype != BFLOAT16 and (results := run_peer(c, lambda x: x)) is not None:
        return results, None
    stand_in = np.dtype("float32" if c.dtype in FLOATS else "int32")
    if c.dtype == np.bool_ or (c.dtype.itemsize > 4 and c.has_special_values):
        return None, None
    return run_peer(c, lambda x: x.astype(stand_in) if x.dtype == c.dtype else x), stand_in


def reference_results(c: Case, convert: Conversion) -> list[Array] | None:
    feed = {name: convert(x) for name, x in c.fed.items()}
    try:
        return [np.asarray(y) for y in ReferenceEvaluator(c.model(convert)).run(None, feed)]
    except Exception:  # It fails in many ways on what it lacks.
        return None
