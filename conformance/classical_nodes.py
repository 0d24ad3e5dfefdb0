"""Seeded random nodes of ai.onnx.ml, with the forms and values that exporters seldom write."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper, numpy_helper

Array = NDArray[Any]
Attributes = dict[str, Any]
FEATURES = 4
TRANSFORMS = ("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT")
MODES = tuple(f"BRANCH_{mode}" for mode in ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ", "MEMBER"))
NUMBERS = ("float32", "float64", "int32", "int64")
WORDS = ("ant", "bee", "cat", "", "élan")
# Inputs and thresholds share these few values, so that they are often equal.
LEVELS = (-np.inf, -2.0, -0.5, -0.0, 0.0, 0.1, 1.0, 2.0, 3.0, np.inf)


class Draw:
    """One node of the operator `name`, with its inputs."""

    def __init__(self, name: str, seed: int) -> None:
        self.name, self.random = name, np.random.default_rng(seed)
        self.version, self.outputs = 3, [TensorProto.FLOAT]
        self.rows = self.pick((1, 3, 21))
        self.inputs: list[Array] = []
        self.attributes = RECIPES[name](self)

    def pick(self, choices: Any) -> Any:
        return choices[self.random.integers(len(choices))]

    def flag(self) -> bool:
        return bool(self.random.integers(2))

    def floats(self, count: int) -> list[float]:
        return [float(x) for x in self.random.normal(size=count).astype(np.float32)]

    def feed(self, dtypes: tuple[str, ...] = NUMBERS, with_extremes: bool = False) -> Array:
        dtype = np.dtype(self.pick(dtypes))
        levels = (*LEVELS, np.nan) if with_extremes and dtype.kind == "f" else LEVELS[1:-1]
        is_vector = self.rows == 1 and not self.name.startswith("Tree") and self.flag()
        shape = (FEATURES,) if is_vector else (self.rows, FEATURES)
        self.inputs.append(self.random.choice(levels, shape).astype(dtype))
        return self.inputs[-1]

    def feed_words(self) -> None:
        self.inputs.append(self.random.choice(np.array(WORDS, object), (self.rows, 2)))

    def labels(self, count: int, integers: str) -> Attributes:
        words = self.flag()
        self.outputs.insert(0, TensorProto.STRING if words else TensorProto.INT64)
        return {"classlabels_strings": WORDS[:count]} if words else {integers: (7, 3, 0, 1)[:count]}

    def model(self) -> tuple[ModelProto, dict[str, Array]]:
        feed = {f"x{i}": x for i, x in enumerate(self.inputs)}
        types = {name: helper.np_dtype_to_tensor_dtype(x.dtype) for name, x in feed.items()}
        outputs = {f"y{i}": code for i, code in enumerate(self.outputs)}
        domain = "com.microsoft" if self.name == "CDist" else "ai.onnx.ml"
        node = helper.make_node(self.name, types, outputs, domain=domain, **self.attributes)
        declared = (
            [helper.make_tensor_value_info(*value, None) for value in values.items()]
            for values in (types, outputs)
        )
        sets = [helper.make_opsetid("", 18), helper.make_opsetid(domain, self.version)]
        graph = helper.make_graph([node], self.name, *declared)
        return helper.make_model(graph, opset_imports=sets, ir_version=9), feed


def _scaler(d: Draw) -> Attributes:
    d.feed()
    count = d.pick((1, FEATURES))
    return {"offset": d.floats(count), "scale": d.floats(count)}


def _normalizer(d: Draw) -> Attributes:
    d.feed()[..., :] *= d.random.random(FEATURES) < 0.6
    return {"norm": d.pick(("MAX", "L1", "L2"))}


def _imputer(d: Draw) -> Attributes:
    count = d.pick((1, FEATURES))
    if d.feed(("float32", "int64"), True).dtype == np.int64:
        d.outputs = [TensorProto.INT64]
        return {"imputed_value_int64s": range(5, 5 + count), "replaced_value_int64": d.pick((0, 2))}
    replaced = d.pick((np.nan, 0.1, None))
    return {"imputed_value_floats": d.floats(count), "replaced_value_float": replaced}


def _binarizer(d: Draw) -> Attributes:
    d.feed(("float32",))
    return {"threshold": d.pick((0.1, None))}


def _feature_vectorizer(d: Draw) -> Attributes:
    dtype = d.pick(NUMBERS)
    for _ in range(d.pick((1, 3))):
        d.feed((dtype,))
    return {"inputdimensions": [d.pick((1, FEATURES, 6)) for _ in d.inputs]}


def _array_feature_extractor(d: Draw) -> Attributes:
    d.outputs = [helper.np_dtype_to_tensor_dtype(d.feed().dtype)]
    d.inputs.append(d.random.integers(FEATURES, size=d.pick(((), (3,), (2, 3)))))
    return {}


def _distances(d: Draw) -> Attributes:
    d.version, dtype = 1, np.dtype(d.pick(NUMBERS[:2]))
    d.inputs = [d.random.normal(size=(rows, FEATURES)).astype(dtype) for rows in (d.rows, 5)]
    d.outputs = [helper.np_dtype_to_tensor_dtype(dtype)]
    return {"metric": d.pick(("euclidean", "sqeuclidean"))}


def _one_hot_encoder(d: Draw) -> Attributes:
    if d.flag():
        d.feed_words()
        return {"cats_strings": WORDS[:0:-1]}
    d.feed(("float32", "float64", "int64"), True)
    return {"cats_int64s": (2, 0, -2, 9)}


def _either_way(d: Draw) -> Attributes:
    words = d.flag()
    d.feed_words() if words else d.feed(("int64",))
    d.outputs = [TensorProto.INT64 if words else TensorProto.STRING]
    return {"default_int64": d.pick((9, None)), "default_string": d.pick(("cat", None))}


def _category_mapper(d: Draw) -> Attributes:
    words = [d.pick(WORDS) for _ in range(4)]
    return {**_either_way(d), "cats_strings": words, "cats_int64s": (2, 0, 2, -2)}


def _label_encoder(d: Draw) -> Attributes:
    d.version = d.pick((1, 2, 4))
    if d.version == 1:
        return {**_either_way(d), "classes_strings": [d.pick(WORDS) for _ in range(3)]}
    pools = {"floats": (*LEVELS, np.nan), "int64s": (-2, 0, 1, 5), "strings": WORDS}
    keys, values = d.pick(list(pools)), d.pick(list(pools))
    d.feed_words() if keys == "strings" else d.feed((NUMBERS[3 * (keys == "int64s")],), True)
    d.outputs = [getattr(TensorProto, values[:-1].upper())]
    return {
        f"keys_{keys}": [d.pick(pools[keys]) for _ in range(5)],
        f"values_{values}": [d.pick(pools[values]) for _ in range(5)],
        f"default_{values[:-1]}": d.pick((pools[values][1], None)),
    }


def _linear_regressor(d: Draw) -> Attributes:
    d.feed(("float32",))
    targets = d.pick((1, 3))
    # The scores stay away from 0.5, where ONNX Runtime's probit loses half of its digits.
    return {
        "targets": targets,
        "coefficients": [x / 200 for x in d.floats(targets * FEATURES)],
        "intercepts": d.pick(([0.8] * targets, [0.2] * targets, [-1.0] * targets)),
        "post_transform": d.pick(TRANSFORMS),
    }


def _linear_classifier(d: Draw) -> Attributes:
    d.feed()
    columns = d.pick((1, 2, 4))
    return {
        **d.labels(max(columns, 2), "classlabels_ints"),
        "coefficients": d.floats(columns * FEATURES),
        "intercepts": d.floats(columns),
        "post_transform": d.pick(TRANSFORMS[:-1]),
    }


def _support_vectors(d: Draw, count: int) -> Attributes:
    return {
        "kernel_type": d.pick(("LINEAR", "POLY", "RBF", "SIGMOID")),
        "kernel_params": (0.125, 0.5, float(d.pick((2, 3, 4)))),
        "support_vectors": d.floats(count * FEATURES) or None,
    }


def _svm_regressor(d: Draw) -> Attributes:
    d.feed(("float32",))
    count = d.pick((0, 1, 9))
    return {
        **_support_vectors(d, count),
        "n_supports": count,
        "coefficients": d.floats(count or FEATURES),
        "rho": d.floats(1),
        "one_class": int(d.flag()),
        "post_transform": d.pick(TRANSFORMS),
    }


def _svm_classifier(d: Draw) -> Attributes:
    d.feed()
    classes = d.pick((2, 3, 4))
    is_linear = d.pick((True, False, False, False))
    counts = [] if is_linear else [d.pick((1, 2, 5)) for _ in range(classes)]
    pairs = 1 if is_linear else classes * (classes - 1) // 2
    calibrated = not is_linear and d.flag()
    return {
        **d.labels(classes, "classlabels_ints"),
        **_support_vectors(d, sum(counts)),
        "vectors_per_class": counts or None,
        "coefficients": d.floats(sum(counts) * (classes - 1) or classes * FEATURES),
        "rho": d.floats(pairs),
        **{name: d.floats(pairs) for name in ("prob_a", "prob_b") if calibrated},
        "post_transform": d.pick(TRANSFORMS[:-1]),
    }


def _branch(d: Draw, modes: tuple[str, ...]) -> Attributes:
    return {
        "featureids": d.pick(range(FEATURES)),
        "modes": d.pick(modes),
        "values": d.pick(LEVELS),
        "missing_value_tracks_true": int(d.flag()),
    }


def _columns(prefix: str, rows: list[Attributes]) -> Attributes:
    return {f"{prefix}_{key}": [row[key] for row in rows] for key in rows[0]}


def _numbered_trees(
    d: Draw, prefix: str, targets: Callable[[], list[int]], low: float
) -> Attributes:
    """Each is laid out as a heap. Sixteenths add up exactly in any order."""
    nodes, votes = [], []
    modes = d.pick((MODES[:-1], (d.pick(MODES[:-1]),)))
    for tree in range(d.pick((1, 3, 11))):
        branches = d.pick((0, 1, 6, 20))
        for i in range(2 * branches + 1):
            place = {"treeids": tree, "nodeids": i}
            children = {"truenodeids": 2 * i + 1, "falsenodeids": 2 * i + 2}
            nodes.append({**place, **_branch(d, modes), **children})
            if i >= branches:
                nodes[-1] |= {"modes": "LEAF", "truenodeids": 0, "falsenodeids": 0}
                weights = np.arange(low, 0.5, 1 / 16).tolist()
                votes += [{**place, "ids": t, "weights": d.pick(weights)} for t in targets()]
    lists = _columns("nodes", nodes) | _columns(prefix, votes)
    if d.inputs[0].dtype == np.float64 and d.flag():
        for name in ("nodes_values", f"{prefix}_weights"):
            lists[f"{name}_as_tensor"] = numpy_helper.from_array(np.array(lists.pop(name)))
    return lists


def _tree_regressor(d: Draw) -> Attributes:
    d.feed(NUMBERS[:2], True)
    targets = d.pick((1, 3))
    return {
        **_numbered_trees(d, "target", lambda: d.random.integers(targets, size=2).tolist(), -0.5),
        "n_targets": targets,
        "aggregate_function": d.pick(("SUM", "AVERAGE", "MIN", "MAX")),
        "base_values": d.pick((d.floats(targets), None)),
        "post_transform": d.pick(TRANSFORMS),
    }


def _tree_classifier(d: Draw) -> Attributes:
    d.feed(NUMBERS, True)
    classes = d.pick((2, 2, 4))
    voted = d.pick(([0], [1], [0, 1])) if classes == 2 else list(range(classes))
    is_sparse = classes > 2 and d.flag()
    bases = d.pick((0, 1, 2) if classes == 2 else (0, classes))
    return {
        **d.labels(classes, "classlabels_int64s"),
        **_numbered_trees(
            d, "class", lambda: [d.pick(voted)] if is_sparse else voted, d.pick((0, -0.5))
        ),
        "base_values": d.floats(bases) or None,
        "post_transform": d.pick(TRANSFORMS[:-1]),
    }


def _tree_ensemble(d: Draw) -> Attributes:
    dtype = d.feed(NUMBERS[:2], True).dtype
    d.version, d.outputs = 5, [helper.np_dtype_to_tensor_dtype(dtype)]
    nodes: list[Attributes] = []
    roots, members, leaves, targets = [], [], 0, d.pick((1, 3))
    for _ in range(d.pick((1, 3, 11))):
        roots.append(len(nodes))
        branches = d.pick((1, 6, 20))
        for i in range(branches):
            nodes.append(_branch(d, MODES))
            for side, child in (("true", 2 * i + 1), ("false", 2 * i + 2)):
                is_leaf = child >= branches
                index = leaves if is_leaf else roots[-1] + child
                nodes[-1] |= {f"{side}nodeids": index, f"{side}leafs": int(is_leaf)}
                leaves += is_leaf
            if nodes[-1]["modes"] == MODES[-1]:
                members += [*d.random.choice((1, 2, 3, 40), d.pick((1, 3)), False), np.nan]
    lists = _columns("nodes", nodes)
    tensors = {
        "nodes_modes": np.array([MODES.index(mode) for mode in lists["nodes_modes"]], np.uint8),
        "nodes_splits": np.array(lists.pop("nodes_values"), dtype),
        "leaf_weights": (d.random.integers(-8, 8, leaves) / 16).astype(dtype),
        "membership_values": np.array(members, dtype),
    }
    return {
        **lists,
        **{name: numpy_helper.from_array(x) for name, x in tensors.items() if x.size},
        "leaf_targetids": [d.pick(range(targets)) for _ in range(leaves)],
        "tree_roots": roots,
        "n_targets": targets,
        "aggregate_function": d.pick(range(4)),
        "post_transform": d.pick(range(5)),
    }


RECIPES: dict[str, Callable[[Draw], Attributes]] = {
    "Scaler": _scaler,
    "Normalizer": _normalizer,
    "Imputer": _imputer,
    "Binarizer": _binarizer,
    "FeatureVectorizer": _feature_vectorizer,
    "ArrayFeatureExtractor": _array_feature_extractor,
    "CDist": _distances,
    "OneHotEncoder": _one_hot_encoder,
    "CategoryMapper": _category_mapper,
    "LabelEncoder": _label_encoder,
    "LinearRegressor": _linear_regressor,
    "LinearClassifier": _linear_classifier,
    "SVMRegressor": _svm_regressor,
    "SVMClassifier": _svm_classifier,
    "TreeEnsembleRegressor": _tree_regressor,
    "TreeEnsembleClassifier": _tree_classifier,
    "TreeEnsemble": _tree_ensemble,
}
