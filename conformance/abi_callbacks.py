"""Python functions from tensors to tensors, as callbacks of Wick's C ABI."""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import POINTER, c_size_t, c_uint64, c_void_p

import abi
from abi import Handle, List

_Call = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_void_p)


class _Frame(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("inputs", List)]


class Callback(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("call", _Call)]


def callback(function: Callable[[list[Handle]], Sequence[Handle]]) -> Callback:
    """The library may call it for as long as the result lives."""

    def call(_: int, frame: int) -> None:
        inputs = _Frame.from_address(frame).inputs
        numbers = ctypes.cast(inputs.items or 0, POINTER(c_uint64))[: inputs.count]
        for result in function([Handle(number) for number in numbers]):
            abi.invoke("frame_return", c_void_p(frame), c_uint64(result.number))

    return Callback(ctypes.sizeof(Callback), _Call(call))


def tensor_list(handles: Sequence[Handle]) -> List:
    numbers = (c_uint64 * len(handles))(*(handle.number for handle in handles))
    listing = List(ctypes.addressof(numbers), len(numbers))
    listing.kept = numbers
    return listing
