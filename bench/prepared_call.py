"""Calls one op of Wick's many times through the C ABI, with little time spent in Python."""

import ctypes
from ctypes import POINTER, byref, c_int64, c_uint64, c_void_p

import abi
from abi import LIBRARY, Handle, List, Value

for _function in (LIBRARY.wick_call, LIBRARY.wick_grad):
    _function.restype = c_void_p
_GRAD_OPTIONS = (c_int64 * 4)(4 * 8, False, False, True)


def _check(error: int | None) -> None:
    if error:
        raise abi.WickError(LIBRARY.wick_error_message(c_void_p(error)).decode())


def _take(items: int | None, count: int) -> list[int]:
    numbers: list[int] = ctypes.cast(items or 0, POINTER(c_uint64))[:count]
    LIBRARY.wick_buffer_free(c_void_p(items))
    return numbers


def _listed(array: ctypes.Array[c_uint64] | ctypes.Array[Value]) -> List:
    return List(ctypes.addressof(array), len(array))


class PreparedCall:
    """An op and its packed arguments. Calling it gives the numbers of its tensors' handles."""

    def __init__(self, op: str, arguments: dict[str, object]) -> None:
        self._op = op.encode()
        self._kept: list[object] = []
        self.values = abi.pack_arguments(arguments, self._kept)
        self._arguments = _listed(self.values)
        self._result = Value()

    def __call__(self) -> list[int]:
        result = self._result
        _check(LIBRARY.wick_call(self._op, self._arguments, byref(result)))
        if result.kind == abi.TENSOR:
            return [result.integer % 2**64]
        return _take(result.items, result.integer) if result.kind == abi.TENSORS else []


class PreparedGradient:
    """The gradients of a call's first results, by fixed leaves and from fixed upstream tensors."""

    def __init__(self, leaves: list[Handle], upstream: list[Handle]) -> None:
        self._outputs = (c_uint64 * len(upstream))()
        self._arrays = [(c_uint64 * len(h))(*(x.number for x in h)) for h in (leaves, upstream)]
        self._lists = [_listed(array) for array in (self._outputs, *self._arrays)]
        self._results = List()

    def __call__(self, outputs: list[int]) -> list[int]:
        self._outputs[:] = [*outputs[: len(self._outputs)]]
        _check(LIBRARY.wick_grad(*self._lists, _GRAD_OPTIONS, byref(self._results)))
        return _take(self._results.items, self._results.count)
