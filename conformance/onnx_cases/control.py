"""Recipes for branches, loops and sequences."""

from collections.abc import Callable

import numpy as np
import onnx
from onnx import helper

from .case import Case, code_of, recipe


def subgraph(c: Case, dtypes: list[str], build: Callable[..., list[str]]) -> onnx.GraphProto:
    """`build` takes an input of each dtype, adds the nodes, and gives the outputs."""
    names = [c.fresh_name() for _ in dtypes]
    around, c.nodes = c.nodes, []
    results = [c.node("Identity", result) for result in build(*names)]
    nodes, c.nodes = c.nodes, around
    inputs = [
        helper.make_tensor_value_info(name, code_of(dtype), None if "float" in dtype else [])
        for name, dtype in zip(names, dtypes, strict=True)
    ]
    outputs = [helper.make_empty_tensor_value_info(name) for name in results]
    return helper.make_graph(nodes, c.fresh_name(), inputs, outputs)


@recipe("If")
def branch(c: Case) -> None:
    c.dtype, shape = np.dtype("float32"), c.shape()
    x, y = c.node("Neg", c.tensor(shape)), c.tensor(shape)
    first = subgraph(c, [], lambda: [c.node("Add", x, y), c.pick(x, y)])
    second = subgraph(c, [], lambda: [c.pick(x, y), c.node("Mul", x, x)])
    results = c.apply(
        c.tensor(c.pick([], [1]), bool), outputs=2, then_branch=first, else_branch=second
    )
    c.outputs = c.pick(results, results[:1], [results[1], x])


@recipe("Loop")
def loop(c: Case) -> None:
    c.dtype, shape = np.dtype("float32"), c.shape()
    step, last = c.node("Neg", c.tensor(shape)), c.ints(c.between(0, 4))
    has_condition = c.chance(0.7)

    def body(turn: str, going: str, a: str, b: str) -> list[str]:
        again = c.node("Less", turn, last) if has_condition or c.chance() else going
        return [again, c.pick(b, step), c.node("Add", a, step), c.pick(a, turn, step)]

    results = c.apply(
        c.ints(c.between(0, 5)) if not has_condition or c.chance() else "",
        c.given(c.chance(0.9)) if has_condition else "",
        *(c.tensor(shape) for _ in range(2)),
        outputs=3,
        body=subgraph(c, ["int64", "bool", "float32", "float32"], body),
    )
    c.outputs = c.random.sample(results, c.between(1, 3))


@recipe("Scan")
def scan(c: Case) -> None:
    c.opset, c.dtype = max(c.opset, 9), np.dtype("float32")
    shape, length = c.sizes(c.between(0, 2)), c.between(1, 4)
    axes = [c.between(0, len(shape)) for _ in range(2)]
    body = subgraph(
        c, ["float32"] * 3, lambda s, a, b: [c.node("Add", s, a), c.node("Mul", s, b), a]
    )
    results = c.apply(
        c.tensor(shape),
        *(c.tensor([*shape[:axis], length, *shape[axis:]]) for axis in axes),
        outputs=3,
        body=body,
        num_scan_inputs=2,
        scan_input_axes=axes,
        scan_input_directions=c.maybe(c.sizes(2, 0, 1)),
        scan_output_axes=c.maybe([c.axis(len(shape) + 1) for _ in range(2)]),
        scan_output_directions=c.maybe(c.sizes(2, 0, 1)),
    )
    c.outputs = c.random.sample(results, c.between(1, 3))


@recipe(
    "ConcatFromSequence SequenceAt SequenceConstruct SequenceEmpty SequenceErase SequenceInsert "
    "SequenceLength"
)
def sequence(c: Case) -> None:
    c.dtype, shape, count = np.dtype(c.pick("float32", "int64")), c.shape(1), c.between(1, 3)
    if c.name == "SequenceEmpty":
        items, count = c.node("SequenceEmpty", dtype=code_of(c.dtype)), 0
    else:
        items = c.node("SequenceConstruct", *(c.tensor(shape) for _ in range(count)))
    place = c.ints(c.between(-count, count)) if c.chance() else ""
    items = c.node("SequenceInsert", items, c.tensor(shape), place)
    count += 1
    if count > 1 and (c.name == "SequenceErase" or c.chance()):
        place = c.ints(c.between(-count, count - 1)) if c.chance() else ""
        items = c.node("SequenceErase", items, place)
        count -= 1
    stacks = c.pick(0, 1)
    c.outputs = [
        c.node("SequenceLength", items),
        c.node("SequenceAt", items, c.ints(c.between(-count, count - 1))),
        c.node("ConcatFromSequence", items, axis=c.axis(len(shape) + stacks), new_axis=stacks),
    ]


@recipe("SplitToSequence")
def split_to_sequence(c: Case) -> None:
    shape, sizes = c.shape(1), c.sizes(c.between(1, 3))
    axis = c.axis(len(shape))
    shape[axis] = sum(sizes)
    split = c.pick("", "", c.ints(sizes), c.ints(c.between(1, 4)))
    (items,) = c.apply(c.tensor(shape), split, axis=axis, keepdims=c.maybe(0, 1))
    ends = [c.node("SequenceAt", items, c.ints(place)) for place in (0, -1)]
    c.outputs = [c.node("SequenceLength", items), *ends]


@recipe("SequenceMap")
def map_sequences(c: Case) -> None:
    c.dtype, count, width = np.dtype("float32"), c.between(1, 3), c.between(1, 4)
    first = c.node("SequenceConstruct", *(c.tensor([c.between(1, 3), width]) for _ in range(count)))
    second = c.tensor([width])
    if c.chance():
        second = c.node("SequenceConstruct", *(c.tensor([width]) for _ in range(count)))
    body = subgraph(c, ["float32"] * 2, lambda a, b: [c.node("Add", a, b), c.node("Neg", b)])
    for output in body.output:
        output.type.tensor_type.elem_type = code_of(c.dtype)
    lists = c.apply(first, second, outputs=2, body=body)
    c.outputs = [c.node("ConcatFromSequence", items, axis=0) for items in lists]


@recipe("Optional OptionalGetElement OptionalHasElement")
def optional(c: Case) -> None:
    c.dtype, shape = np.dtype("float32"), c.shape()
    x, kind = c.tensor(shape), helper.make_tensor_type_proto(code_of(c.dtype), shape)
    held = c.node("Optional", c.tensor(shape)) if c.chance() else c.node("Optional", type=kind)
    has = c.node("OptionalHasElement", held)
    element = subgraph(c, [], lambda: [c.node("OptionalGetElement", held)])
    c.outputs = [
        has,
        c.node("If", has, then_branch=element, else_branch=subgraph(c, [], lambda: [x])),
    ]
