"""A function of the C headers must reach Go with the right types, or be refused."""

import tempfile
import unittest
from pathlib import Path

from tools.opgen import binding
from tools.opgen.__main__ import ROOT
from tools.opgen.c_abi import read_library
from tools.opgen.frames import Frames
from tools.opgen.schema import SchemaError, read_schema

OPS = read_schema(ROOT / "include/wick/ops")
HEADER = """
typedef wick_handle wick_gate;
/* Opens it. */
WICK_API wick_error* wick_gate_open(wick_gate gate, const char* name, const void* bytes,
                                    int64_t count, wick_texts* keys, wick_gate* opened);
WICK_API wick_bool wick_gates_exist(void);
"""


def read(header):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "gate.h").write_text(header)
        library = read_library("models", [Path(folder, "gate.h")])
    return library, Frames((library,))


def fingerprint(header):
    library, frames = read(header)
    return binding.fingerprint((library,), frames, OPS)


class Binding(unittest.TestCase):
    def test_outputs_become_results(self):
        go = binding.callers(*read(HEADER), "1.2.3", "hash")
        self.assertIn(
            "func GateOpen(gate *Object, name string, bytes []byte) "
            "(keys []string, opened *Object, err error) {",
            go,
        )
        self.assertIn("func GatesExist() (result bool) {", go)
        for step in ("checkTexts(name)", "runtime.KeepAlive(gate)", "opened.keepCallbacksOf(gate)"):
            self.assertIn(step, go)

    def test_an_entry_passes_the_members_of_its_frame(self):
        self.assertIn(
            "head->error = wick_gate_open(frame.gate, frame.name, frame.bytes, frame.count, "
            "&frame.keys, &frame.opened);",
            binding.table(*read(HEADER), "1.2.3", "hash"),
        )

    def test_a_type_changes_the_fingerprint_and_a_comment_does_not(self):
        self.assertEqual(fingerprint(HEADER), fingerprint(HEADER.replace("Opens", "Unlocks")))
        self.assertNotEqual(fingerprint(HEADER), fingerprint(HEADER.replace("wick_bool", "double")))

    def test_a_type_that_go_lacks_is_refused(self):
        with self.assertRaisesRegex(SchemaError, "Go has no type for float"):
            fingerprint("WICK_API void wick_gate_set(float width);")
