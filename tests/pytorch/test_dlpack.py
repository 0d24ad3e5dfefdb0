"""Passes tensors between PyTorch and the C ABI, in both forms of DLPack, with no copy."""

import ctypes
import os
import unittest
from pathlib import Path

import torch

wick = ctypes.CDLL(Path(os.environ.get("WICK_BUILD", "build"), "lib/libwick.so").resolve())
python = ctypes.pythonapi
python.PyCapsule_GetPointer.restype = ctypes.c_void_p
python.PyCapsule_New.restype = ctypes.py_object
FORMS = {"": (b"dltensor_versioned", (1, 0)), "_legacy": (b"dltensor", None)}
USED = b"used"


def call(name, *arguments):
    function = getattr(wick, f"wick_{name}")
    function.restype = ctypes.c_void_p
    assert function(*arguments) is None, name


def into_wick(x, form):
    capsule = ctypes.py_object(x.__dlpack__(max_version=FORMS[form][1]))
    managed = ctypes.c_void_p(python.PyCapsule_GetPointer(capsule, FORMS[form][0]))
    python.PyCapsule_SetName(capsule, USED)
    handle = ctypes.c_uint64()
    call(f"from_dlpack{form}", managed, ctypes.byref(handle))
    return handle


def capsule_of(handle, form):
    managed = ctypes.c_void_p()
    call(f"to_dlpack{form}", handle, ctypes.byref(managed))
    call("free", handle)
    return python.PyCapsule_New(managed, FORMS[form][0], None)


class DLPack(unittest.TestCase):
    def test_every_dtype_goes_there_and_back(self):
        names = "bool uint8 int8 int16 int32 int64 half bfloat16 float double chalf cfloat cdouble"
        for form in FORMS:
            for name in names.split():
                x = (torch.arange(12) % 5).to(getattr(torch, name)).view(3, 4).t()[1:]
                expected = (x.to(torch.cdouble) ** 2).real.round().to(x.dtype).to(torch.cdouble)
                handle = into_wick(x, form)
                call("mul_", handle, handle)
                y = torch.from_dlpack(capsule_of(handle, form))
                self.assertEqual(
                    (y.data_ptr(), y.stride(), y.dtype), (x.data_ptr(), x.stride(), x.dtype)
                )
                self.assertTrue(torch.equal(x.to(torch.cdouble), expected), name)
