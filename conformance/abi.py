"""Wick's C ABI from Python: tensors through DLPack, and ops by name."""

import ctypes
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import POINTER, byref, c_char_p, c_double, c_int64, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import EllipsisType

import torch
from torch.utils.dlpack import from_dlpack

LIBRARY = ctypes.CDLL(str(Path(os.environ.get("WICK_BUILD", "build"), "lib/libwick.so").resolve()))
LIBRARY.wick_error_message.restype = c_char_p
PYTHON = ctypes.pythonapi
PYTHON.PyCapsule_GetPointer.restype = c_void_p
PYTHON.PyCapsule_New.restype = ctypes.py_object
# A capsule keeps the address of its name.
CAPSULE, USED_CAPSULE = b"dltensor_versioned", b"used_dltensor_versioned"

NONE, BOOL, INT, FLOAT, COMPLEX, TENSOR, _, DTYPE, DEVICE, LIST, _, TENSORS = range(12)
SLICE, NEW_AXIS, ELLIPSIS, TEXT = range(12, 16)
_NAMES = "uint8 int8 int16 int32 int64 half float double chalf cfloat cdouble bool"
DTYPES = {getattr(torch, name): code for code, name in enumerate(_NAMES.split())}
DTYPES |= {torch.bfloat16: 15, torch.uint16: 27, torch.uint32: 28, torch.uint64: 29}


class WickError(Exception):
    """An error that the library gave."""


class Unsupported(Exception):
    """An argument that cannot be put to the library."""


@dataclass(frozen=True)
class Handle:
    """A tensor of Wick's. It lasts until the end of its `scope`."""

    number: int


class NewAxis:
    """`None` in an index."""


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str


class Value(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("kind", c_int64),
        ("integer", c_int64),
        ("real", c_double),
        ("imag", c_double),
        ("items", c_void_p),
    ]


class List(ctypes.Structure):
    _fields_ = [("items", c_void_p), ("count", c_int64)]


class _ParameterInfo(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("name", c_char_p), ("type", c_char_p)]


class _OpInfo(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        *((name, c_char_p) for name in ("name", "doc", "kind", "result_type")),
        ("count", c_int64),
        ("parameters", POINTER(POINTER(_ParameterInfo))),
    ]


def invoke(name: str, *arguments: object) -> None:
    function = getattr(LIBRARY, f"wick_{name}")
    function.restype = c_void_p
    if error := function(*arguments):
        message = LIBRARY.wick_error_message(c_void_p(error)).decode()
        LIBRARY.wick_error_free(c_void_p(error))
        raise WickError(message)


@cache
def ops() -> dict[str, list[Parameter]]:
    found = {}
    for number in range(LIBRARY.wick_op_count()):
        info = POINTER(_OpInfo)()
        invoke("op_get_info", c_int64(number), byref(info))
        parameters = (p[0] for p in info[0].parameters[: info[0].count])
        found[info[0].name.decode()] = [
            Parameter(p.name.decode(), p.type.decode()) for p in parameters
        ]
    return found


@contextmanager
def scope(no_grad: bool = False) -> Iterator[None]:
    # The first members of its options: their size, keep_tensors and grad_mode.
    invoke("scope_begin", (c_int64 * 3)(24, 0, int(no_grad)))
    try:
        yield
    finally:
        invoke("scope_end")


def from_torch(x: torch.Tensor, requires_grad: bool = False) -> Handle:
    if x.dtype not in DTYPES or x.layout != torch.strided or x.is_conj() or x.is_neg():
        raise Unsupported(f"a {x.dtype} tensor, {x.layout}, or one that is lazily conjugated")
    if x.is_meta:
        raise Unsupported("Wick has no meta device")
    capsule = ctypes.py_object(x.detach().__dlpack__(max_version=(1, 0)))
    managed = c_void_p(PYTHON.PyCapsule_GetPointer(capsule, CAPSULE))
    PYTHON.PyCapsule_SetName(capsule, USED_CAPSULE)
    handle = c_uint64()
    invoke("from_dlpack", managed, byref(handle))
    if requires_grad:
        invoke("tensor_set_requires_grad", handle, c_int64(1))
    return Handle(handle.value)


def from_torch_with_storage(x: torch.Tensor, requires_grad: bool = False) -> Handle:
    """DLPack passes only the memory that a tensor spans, so this passes a view of all of it."""
    count = x.untyped_storage().nbytes() // x.element_size()
    storage = from_torch(x.detach().as_strided((count,), (1,), 0))
    layout = {"shape": x.shape, "strides": x.stride(), "storage_offset": x.storage_offset()}
    view = call("as_strided", {"x": storage, **layout})
    assert isinstance(view, Handle)
    invoke("tensor_set_requires_grad", c_uint64(view.number), c_int64(requires_grad))
    return view


def to_torch(handle: Handle) -> torch.Tensor:
    managed = c_void_p()
    invoke("to_dlpack", c_uint64(handle.number), byref(managed))
    return from_dlpack(PYTHON.PyCapsule_New(managed, CAPSULE, None))


def pack(given: object, kept: list[object]) -> Value:
    def listing(kind: int, items: Sequence[object]) -> Value:
        values = (Value * len(items))(*(pack(item, kept) for item in items))
        kept.append(values)
        return Value(kind=kind, integer=len(items), items=ctypes.addressof(values))

    match given:
        case None:
            return Value(kind=NONE)
        case bool():
            return Value(kind=BOOL, integer=given)
        case int() if -(2**63) <= given < 2**63:
            return Value(kind=INT, integer=given)
        case float():
            return Value(kind=FLOAT, real=given)
        case complex():
            return Value(kind=COMPLEX, real=given.real, imag=given.imag)
        case Handle(number):
            return Value(kind=TENSOR, integer=number)
        case torch.dtype() if given in DTYPES:
            return Value(kind=DTYPE, integer=DTYPES[given])
        case torch.device() if given.type == "cpu":
            return Value(kind=DEVICE, integer=-1)
        case list() | tuple():
            return listing(LIST, given)
        case slice():
            return listing(SLICE, (given.start, given.stop, given.step))
        case NewAxis():
            return Value(kind=NEW_AXIS)
        case EllipsisType():
            return Value(kind=ELLIPSIS)
        case str():
            letters = ctypes.create_string_buffer(given.encode())
            kept.append(letters)
            return Value(kind=TEXT, integer=len(letters) - 1, items=ctypes.addressof(letters))
    raise Unsupported(f"the argument {given!r}")


def take_handles(items: int | None, count: int) -> list[Handle | None]:
    numbers = ctypes.cast(items or 0, POINTER(c_uint64))[:count]
    LIBRARY.wick_buffer_free(c_void_p(items))
    return [Handle(number) if number else None for number in numbers]


def pack_arguments(arguments: dict[str, object], kept: list[object]) -> ctypes.Array[Value]:
    """`kept` gets the objects that the values point to."""
    values = (Value * len(arguments))(*(pack(given, kept) for given in arguments.values()))
    for value, name in zip(values, arguments, strict=True):
        value.name = name.encode()
    return values


def call(op: str, arguments: dict[str, object]) -> object:
    """Gives a handle, a list of them, a bool, or None for an op that works in place."""
    kept: list[object] = []
    values = pack_arguments(arguments, kept)
    result = Value()
    invoke("call", op.encode(), List(ctypes.addressof(values), len(values)), byref(result))
    if result.kind == TENSORS:
        return take_handles(result.items, result.integer)
    if result.kind == TENSOR:
        return Handle(result.integer % 2**64)
    return bool(result.integer) if result.kind == BOOL else None


def requires_grad(handle: Handle) -> bool:
    # wick_tensor_info, up to that member.
    info = (c_int64 * 7)(7 * 8)
    invoke("tensor_get_info", c_uint64(handle.number), info)
    return bool(info[6])


def grad(
    outputs: Sequence[Handle], inputs: Sequence[Handle], upstream: Sequence[Handle], again: bool
) -> list[Handle | None]:
    """None for an input that no output depends on. With `again`, the pass is recorded."""
    arrays = [(c_uint64 * len(h))(*(x.number for x in h)) for h in (outputs, inputs, upstream)]
    options = (c_int64 * 4)(4 * 8, again, again, True)
    results = List()
    invoke("grad", *(List(ctypes.addressof(a), len(a)) for a in arrays), options, byref(results))
    return take_handles(results.items, results.count)
