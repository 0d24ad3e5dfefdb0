"""One random graph with its inputs, and the table of recipes that draw them."""

import random
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import TensorProto, defs, helper, numpy_helper
from onnx_abi import BFLOAT16

Array = NDArray[Any]
Shape = Sequence[int]
Recipe = Callable[["Case"], object]

RECIPES: dict[str, Recipe] = {}
# The newest is the last that ONNX Runtime takes.
OPSETS = range(7, 28)
FLOATS = [np.dtype("float32"), np.dtype("float16"), np.dtype("float64"), BFLOAT16]
INTEGERS = [np.dtype(name) for name in ("int64", "int32", "int16", "int8", "uint8")]
DTYPES = [*FLOATS, *INTEGERS, np.dtype("bool")]
INFINITIES = (np.inf, -np.inf, 0.0, -0.0)
NOT_FINITE = (np.nan, *INFINITIES)
EXTREMES = (*NOT_FINITE, 1.0, -1.0, 0.5, -2.5, 1e-7, 1e-30, 25.0, -25.0, 100.0, -100.0, 6e4, -1e30)


def recipe(names: str) -> Callable[[Recipe], Recipe]:
    """Registers a function for each name: an operator's, or a fusion's in lower case."""

    def register(function: Recipe) -> Recipe:
        RECIPES.update(dict.fromkeys(names.split(), function))
        return function

    return register


def code_of(dtype: DTypeLike) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


@cache
def opsets_of(operator: str) -> list[int]:
    return [opset for opset in OPSETS if defs.has(operator, opset)]


class Case:
    """The same name and seed always give the same graph."""

    def __init__(self, name: str, seed: int) -> None:
        self.name = name
        self.random = random.Random(f"{name} {seed}")
        self.numpy = np.random.default_rng(self.random.getrandbits(64))
        self.nodes: list[onnx.NodeProto] = []
        self.fed: dict[str, Array] = {}
        self.stored: dict[str, Array] = {}
        self.outputs: list[str] = []
        self.names = 0
        is_operator = defs.has(name)
        opsets = opsets_of(name) if is_operator else list(range(11, OPSETS.stop))
        self.opset: int = self.pick(*opsets, *opsets[-10:])
        dtypes = self.dtypes_of(0) if is_operator else FLOATS
        self.dtype: np.dtype[Any] = self.pick(*dtypes, *dtypes[:2], dtypes[0])
        self.has_special_values = self.chance(0.3)
        self.has_extremes = False
        # Only the shapes and dtypes of random draws can be compared.
        self.is_random = False
        RECIPES[name](self)
        self.outputs = self.outputs or [output for output in self.nodes[-1].output if output]

    def dtypes_of(self, position: int) -> list[np.dtype[Any]]:
        """Those of Wick's that the operator's schema allows for an input."""
        schema = defs.get_schema(self.name, self.opset)
        allowed = schema.inputs[position].types if schema.inputs else ()
        spelled = {d: TensorProto.DataType.Name(code_of(d)).lower() for d in DTYPES}
        return [d for d in DTYPES if f"tensor({spelled[d]})" in allowed] or DTYPES

    def pick(self, *choices: Any) -> Any:
        return self.random.choice(choices)

    def maybe(self, *choices: Any) -> Any:
        """None leaves an attribute out, so that its default is tried."""
        return self.pick(None, *choices)

    def chance(self, probability: float = 0.5) -> bool:
        return self.random.random() < probability

    def between(self, least: int, most: int) -> int:
        return self.random.randint(least, most)

    def sizes(self, count: int, least: int = 1, most: int = 4) -> list[int]:
        return [self.between(least, most) for _ in range(count)]

    def shape(self, least_rank: int = 0, most_rank: int = 4, empty: bool = True) -> list[int]:
        shape = self.sizes(self.between(least_rank, most_rank))
        if shape and self.chance(0.2):
            shape[self.axis(len(shape))] = self.pick(9, 17, 40, 0 if empty else 1)
        return shape

    def broadcasting_to(self, shape: Shape) -> list[int]:
        kept = shape[self.pick(0, self.between(0, len(shape))) :]
        return [1 if self.chance(0.25) else size for size in kept]

    def axis(self, rank: int) -> int:
        return self.between(-rank if self.opset >= 11 else 0, rank - 1)

    def axes(self, rank: int, least: int = 1) -> list[int]:
        chosen = self.random.sample(range(rank), self.between(min(least, rank), rank))
        return [axis - rank if self.opset >= 11 and self.chance() else axis for axis in chosen]

    def values(
        self,
        shape: Shape,
        dtype: DTypeLike | None = None,
        scale: float = 1,
        special: Sequence[float] = (),
    ) -> Array:
        """Integers that take special values take their dtype's limits, and large ones."""
        dtype = np.dtype(self.dtype if dtype is None else dtype)
        if dtype == np.bool_:
            return np.array(self.numpy.random(shape) < 0.5)
        strewn: Sequence[float] = special
        if dtype in INTEGERS:
            least, most = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
            reach = max(int(9 * scale), 1)
            x = np.array(self.numpy.integers(max(-reach, least), min(reach, most), shape))
            strewn = (least, most, most // 3, least // 5) if special is EXTREMES else ()
        else:
            x = np.array(self.numpy.standard_normal(shape) * scale)
        if strewn and self.has_special_values:
            self.has_extremes |= special is EXTREMES
            places = self.numpy.random(shape) < self.pick(0.05, 0.3, 1)
            x = np.where(places, self.numpy.choice(strewn[: self.between(1, 20)], shape), x)
        return x.astype(dtype)

    def fresh_name(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def constant(self, values: Any, dtype: DTypeLike | None = None) -> str:
        name = self.fresh_name()
        self.stored[name] = np.array(values, self.dtype if dtype is None else dtype)
        return name

    def given(self, values: Any, dtype: DTypeLike | None = None, stored: float = 0.3) -> str:
        """An input or an initializer, since the passes treat the two differently."""
        name, x = self.fresh_name(), np.array(values, dtype)
        (self.stored if self.chance(stored) else self.fed)[name] = x
        return name

    def ints(self, values: Any) -> str:
        return self.given(values, np.int64, stored=0.7)

    def tensor(self, shape: Shape, dtype: DTypeLike | None = None, **how: Any) -> str:
        return self.given(self.values(shape, dtype, **how))

    def weight(self, shape: Shape, **how: Any) -> str:
        return self.given(self.values(shape, **how), stored=0.85)

    def positive(self, shape: Shape, dtype: DTypeLike | None = None) -> str:
        values = self.numpy.uniform(0.5, 2, shape)
        return self.given(values, self.dtype if dtype is None else dtype, stored=0.85)

    def loudness(self) -> float:
        """A scale for values. The squares of the larger ones overflow float16."""
        return float(self.pick(1, 1, 300, 1e-3))

    def nodes_of(self, operator: str, *inputs: str, outputs: int, **attributes: Any) -> list[str]:
        """Attributes that the operator lacks in this opset are left out."""
        is_standard = defs.has(operator)
        known = defs.get_schema(operator, self.opset).attributes if is_standard else attributes
        kept = {key: value for key, value in attributes.items() if key in known and value != []}
        names, given = [self.fresh_name() for _ in range(outputs)], list(inputs)
        while given and not given[-1]:
            given.pop()
        domain, _, name = operator.rpartition(".")
        self.nodes.append(helper.make_node(name, given, names, domain=domain or None, **kept))
        return names

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        return self.nodes_of(operator, *inputs, outputs=1, **attributes)[0]

    def apply(self, *inputs: str, outputs: int = 1, **attributes: Any) -> list[str]:
        """Adds a node of the operator that the case is named for."""
        return self.nodes_of(self.name, *inputs, outputs=outputs, **attributes)

    def with_axes(self, operator: str, x: str, axes: list[int] | None, **attributes: Any) -> str:
        """Older opsets have the axes as an attribute, and newer ones as an input."""
        if axes is None or "axes" in defs.get_schema(operator, self.opset).attributes:
            return self.node(operator, x, axes=axes, **attributes)
        return self.node(operator, x, self.constant(axes, np.int64), **attributes)

    def attribute(self, name: str, default: Any = None) -> Any:
        """Of the last node. Text is decoded."""
        found = [helper.get_attribute_value(a) for a in self.nodes[-1].attribute if a.name == name]
        value = found[0] if found else default
        return value.decode() if isinstance(value, bytes) else value

    def input(self, position: int) -> Array:
        """Of the last node."""
        return (self.fed | self.stored)[self.nodes[-1].input[position]]

    def model(self, convert: Callable[[Array], Array] = lambda x: x) -> onnx.ModelProto:
        """Its outputs have no declared types."""
        inputs = [
            helper.make_tensor_value_info(name, code_of(convert(x).dtype), x.shape)
            for name, x in self.fed.items()
        ]
        outputs = [helper.make_empty_tensor_value_info(name) for name in self.outputs]
        stored = [numpy_helper.from_array(convert(x), name) for name, x in self.stored.items()]
        graph = helper.make_graph(self.nodes, self.name, inputs, outputs, stored)
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)
