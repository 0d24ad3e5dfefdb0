"""Calls into the models library, from Python."""

import ctypes
from ctypes import byref, c_char_p, c_int64, c_uint64
from pathlib import Path

import abi

LIBRARY = ctypes.CDLL(str(Path(abi.LIBRARY._name).with_name("libwick_models.so")))


def invoke(name: str, *arguments: object) -> None:
    function = getattr(LIBRARY, f"wick_{name}")
    function.restype = ctypes.c_void_p
    if error := function(*arguments):
        message = abi.LIBRARY.wick_error_message(ctypes.c_void_p(error)).decode()
        abi.LIBRARY.wick_error_free(ctypes.c_void_p(error))
        raise abi.WickError(message)


class Named(abi.List):
    """Arguments by name."""

    def __init__(self, **arguments: object) -> None:
        self.kept: list[object] = []
        packed = [abi.pack(given, self.kept) for given in arguments.values()]
        self.values = (abi.Value * len(packed))(*packed)
        for value, name in zip(self.values, arguments, strict=True):
            value.name = name.encode()
        super().__init__(ctypes.addressof(self.values), len(packed))


def made(name: str, *arguments: object) -> c_uint64:
    handle = c_uint64()
    invoke(name, *arguments, byref(handle))
    return handle


def entries(state: c_uint64) -> dict[str, abi.Handle]:
    """It frees the state."""
    count, name, tensor = c_int64(), c_char_p(), c_uint64()
    invoke("state_dict_count", state, byref(count))
    found = {}
    for position in range(count.value):
        invoke("state_dict_entry", state, c_int64(position), byref(name), byref(tensor))
        found[(name.value or b"").decode()] = abi.Handle(tensor.value)
        abi.LIBRARY.wick_buffer_free(name)
    invoke("free", state)
    return found
