"""Wick's optimizers and schedules from Python. They must be used inside an `abi.scope`."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from ctypes import byref, c_char_p, c_double, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any

import abi
from abi import List, Value, invoke, pack
from torch import Tensor

HANDLE = 6
_Function = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_void_p)
abi.LIBRARY.wick_frame_return_number.restype = c_void_p
# The library may call one for as long as any schedule lives.
_functions: list[object] = []


class _Frame(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("lists", List * 3), ("index", c_int64)]


class _Callback(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("call", _Function)]


class Object:
    """Owns the handle that a function of the library gives."""

    handle = c_uint64()

    def __init__(self, function: str, *arguments: object) -> None:
        self.handle = c_uint64()
        invoke(function, *arguments, byref(self.handle))

    def __del__(self) -> None:
        invoke("free", self.handle)


def _callback(function: Callable[[int], float]) -> _Callback:
    def call(_: int, frame: int) -> Any:
        number = c_double(function(_Frame.from_address(frame).index))
        return abi.LIBRARY.wick_frame_return_number(c_void_p(frame), number)

    _functions.append(_Function(call))
    return _Callback(ctypes.sizeof(_Callback), _functions[-1])


def _listing(items: Any, kept: list[object]) -> List:
    kept.append(items)
    return List(ctypes.addressof(items), len(items))


def _value(given: object, kept: list[object]) -> Value:
    if callable(given):
        kept.append(given := Object("closure_new", byref(_callback(given))))
    match given:
        case Object():
            return Value(kind=HANDLE, integer=given.handle.value)
        case Tensor():
            return pack(abi.from_torch(given), kept)
        case list() | tuple():
            items = _values(given, {}, kept)
            return Value(kind=abi.LIST, integer=items.count, items=items.items)
    return pack(given, kept)


def _values(args: Sequence[object], kwargs: Mapping[str, object], kept: list[object]) -> List:
    given = [*args, *kwargs.values()]
    values = (Value * len(given))(*(_value(item, kept) for item in given))
    for place, name in enumerate(kwargs, len(args)):
        values[place].name = name.encode()
    return _listing(values, kept)


def _tensors(handles: Sequence[abi.Handle], kept: list[object]) -> List:
    return _listing((c_uint64 * len(handles))(*(handle.number for handle in handles)), kept)


def set_grad(parameter: abi.Handle, grad: Tensor | None) -> None:
    number = 0 if grad is None else abi.from_torch(grad).number
    invoke("tensor_set_grad", c_uint64(parameter.number), c_uint64(number))


def backward(y: abi.Handle, upstream: Tensor) -> None:
    invoke("backward", c_uint64(y.number), c_uint64(abi.from_torch(upstream).number), None)


def clip_grad_norm(parameters: Sequence[abi.Handle], max_norm: float, **options: object) -> Tensor:
    kept: list[object] = []
    norm = c_uint64()
    listed, named = _tensors(parameters, kept), _values((), options, kept)
    invoke("clip_grad_norm_", listed, c_double(max_norm), named, byref(norm))
    return abi.to_torch(abi.Handle(norm.value))


def clip_grad_value(parameters: Sequence[abi.Handle], value: float) -> None:
    kept: list[object] = []
    invoke("clip_grad_value_", _tensors(parameters, kept), c_double(value))


class Optimizer(Object):
    def __init__(self, kind: str, parameters: Sequence[abi.Handle], **options: object) -> None:
        kept: list[object] = []
        listed = _tensors(parameters, kept)
        super().__init__("optimizer_new", kind.encode(), listed, _values((), options, kept))

    def add_param_group(self, parameters: Sequence[abi.Handle], **options: object) -> None:
        kept: list[object] = []
        listed = _tensors(parameters, kept)
        invoke("optimizer_add_param_group", self.handle, listed, _values((), options, kept))

    def step(self) -> None:
        invoke("optimizer_step", self.handle)

    def step_with(self, closure: Callable[[], float]) -> Tensor:
        loss, callback = c_uint64(), _callback(lambda _: closure())
        invoke("optimizer_step_closure", self.handle, byref(callback), byref(loss))
        return abi.to_torch(abi.Handle(loss.value))

    def state_dict(self) -> dict[str, Tensor]:
        state, count = Object("optimizer_state_dict", self.handle), c_int64()
        invoke("state_dict_count", state.handle, byref(count))
        entries = {}
        for position in range(count.value):
            name, tensor = c_char_p(), c_uint64()
            invoke("state_dict_entry", state.handle, c_int64(position), byref(name), byref(tensor))
            entries[(name.value or b"").decode()] = abi.to_torch(abi.Handle(tensor.value))
            abi.LIBRARY.wick_buffer_free(name)
        return entries


class Schedule(Object):
    def __init__(self, kind: str, optimizer: Optimizer, *args: object, **options: object) -> None:
        kept: list[object] = []
        arguments = _values(args, options, kept)
        super().__init__("lr_scheduler_new", kind.encode(), optimizer.handle, arguments)

    def step(self, metric: float | None = None) -> None:
        if metric is None:
            invoke("lr_scheduler_step", self.handle)
        else:
            invoke("lr_scheduler_step_metric", self.handle, c_double(metric))
