"""Runs `wick inspect` and `wick convert` on files that it makes by hand."""

import argparse
import datetime
import json
import math
import os
import pickle
import struct
import subprocess
import tempfile
import unittest
import zipfile
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

PROGRAM = Path(os.environ.get("WICK_BUILD", "build"), "bin/wick").resolve()


class Files(unittest.TestCase):
    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)
        self.write(
            "model",
            {"net.module.fc": ("BF16", [2], 4), "net.n": ("I8", [], 1), "q": ("F4", [0, 3], 0)},
            b"\x80\x3f\x00\x40\x07",
            note="a\nb",
        )

    def write(self, name, tensors, data, **metadata):
        """A safetensors file. The data that is not given is a hole, which takes no disk."""
        header, end = {"__metadata__": metadata}, 0
        for key, (dtype, shape, size) in tensors.items():
            header[key] = {"dtype": dtype, "shape": shape, "data_offsets": [end, end := end + size]}
        text = json.dumps(header).encode()
        with (self.folder / name).open("wb") as file:
            file.write(struct.pack("<Q", len(text)) + text + data)
            file.truncate(8 + len(text) + end)

    def wick(self, *words, status=0):
        result = subprocess.run([PROGRAM, *words], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def test_inspect_prints_a_table(self):
        self.assertEqual(
            self.wick("inspect", "model").stdout.splitlines(),
            [
                "net.module.fc  bfloat16  [2]",
                "net.n          int8      []",
                "q              F4        [0, 3]  (a dtype that Wick lacks)",
                "safetensors: 3 tensors, 3 elements",
                "",
                "metadata:",
                "  note = a\\u000ab",
            ],
        )

    def test_inspect_reads_no_data(self):
        self.write("huge", {"w": ("F32", [2**19, 2**19], 2**40)}, b"")
        self.assertEqual(
            json.loads(self.wick("inspect", "huge", "--json").stdout),
            {
                "format": "safetensors",
                "tensors": [{"name": "w", "dtype": "float32", "shape": [2**19, 2**19]}],
                "metadata": {},
            },
        )

    def test_control_characters_never_reach_the_terminal(self):
        name = "é\x1b[2J\x9b\x7f"
        self.write("odd", {name: (name, [0], 0)}, b"", **{name: name})
        listing = self.wick("inspect", "odd", "--json").stdout
        self.assertEqual(json.loads(listing)["metadata"], {name: name})
        refusal = self.wick("convert", "odd", "out.npz", status=1).stderr
        for shown in (listing, refusal, self.wick("inspect", "odd").stdout):
            self.assertIn("é\\u001b[2J\\u009b\\u007f", shown)
            self.assertTrue(shown.replace("\n", "").isprintable(), shown)

    def test_inspect_reads_each_protocol_and_lists_what_is_passed_over(self):
        value = {"args": argparse.Namespace(lr=0.1), "seen": {2}, "half": Fraction(1, 2)}
        for protocol in range(6):
            with zipfile.ZipFile(self.folder / "run.pt", "w") as archive:
                archive.writestr("run/data.pkl", pickle.dumps(value, protocol))
            listing = json.loads(self.wick("inspect", "run.pt", "--json").stdout)
            self.assertEqual(listing["metadata"], {"args.lr": "0.1", "seen": "[2]"})
            self.assertEqual(listing["skipped"], {"half": "a pickled fractions.Fraction"})
        table = self.wick("inspect", "run.pt").stdout
        self.assertTrue(table.endswith("passed over:\n  half: a pickled fractions.Fraction\n"))
        refusal = self.wick("convert", "run.pt", "out.npz", status=1).stderr
        self.assertIn('has no tensor to load: "half" is a pickled fractions.Fraction', refusal)

    def test_versions_and_dates_are_metadata(self):
        zone = datetime.timezone(-datetime.timedelta(hours=3, minutes=30))
        times = {
            "day": datetime.date(2024, 2, 29),
            "naive": datetime.datetime(2024, 12, 31, 23, 59, 1, 999_000, fold=1),
            "utc": datetime.datetime(2024, 1, 2, tzinfo=datetime.timezone.utc),
            "time": datetime.time(1, 2, 3, tzinfo=zone, fold=1),
        }
        others = {"took": datetime.timedelta(1, 2), "rate": Decimal("0.10")}
        wanted = {key: value.isoformat() for key, value in times.items()}
        wanted |= {"took": "timedelta(1, 2, 0)", "rate": "0.10"}
        version = b"\x80\x02ctorch.torch_version\nTorchVersion\nX\x03\0\0\x002.1\x85\x81."
        cases = [(pickle.dumps(times | others, protocol), wanted) for protocol in range(6)]
        for pickled, metadata in (*cases, (version, {"value": "2.1"})):
            with zipfile.ZipFile(self.folder / "run.pt", "w") as archive:
                archive.writestr("run/data.pkl", pickled)
            listing = json.loads(self.wick("inspect", "run.pt", "--json").stdout)
            self.assertEqual(listing["metadata"], metadata)

    def test_convert_says_what_it_passed_over(self):
        self.wick("convert", "model", "in.npz", "--select", "net.n")
        with zipfile.ZipFile(self.folder / "in.npz", "a") as archive:
            archive.writestr("notes", "hello")
        self.assertEqual(
            self.wick("convert", "in.npz", "out.safetensors").stderr,
            'wick: passed over "notes": a file that is not a NumPy array\n',
        )

    def test_convert_makes_no_value_infinite(self):
        tensors = {"mask": ("F32", [2], 8), "big": ("F32", [2], 8)}
        self.write("wide", tensors, struct.pack("<4f", -math.inf, 65504, math.inf, -1e6))
        words = ("convert", "wide", "out.npy", "--dtype", "float16", "--select")
        self.assertIn(
            '"big" in wide has values too large', self.wick(*words, "big", status=1).stderr
        )
        self.assertFalse((self.folder / "out.npy").exists())
        self.wick(*words, "mask")
        written = (self.folder / "out.npy").read_bytes()
        self.assertTrue(written.endswith(struct.pack("<2e", -math.inf, 65504)))

    def test_a_name_in_brackets_is_taken_as_it_is(self):
        self.write("[[aa]]", {"[a,b]": ("I8", [], 1)}, b"1")
        self.wick("convert", "[[aa]]", "out.safetensors", "--select=[a,b]")
        self.assertIn("[a,b]  int8", self.wick("inspect", "out.safetensors").stdout)

    def test_a_prefix_that_no_name_has_is_noted(self):
        words = ("convert", "model", "out.safetensors", "--select", "net", "--strip-prefix")
        self.assertIn('no name starts with "net."', self.wick(*words, "net.").stderr)
        self.assertEqual(self.wick(*words, "module", "--rename", "fc=head").stderr, "")

    def test_convert_selects_renames_and_casts(self):
        flags = ("--select", "net", "--strip-prefix", "module.", "--dtype", "float32")
        names = ("--rename", "fc=head", "--rename", "n=count")
        result = self.wick("convert", *names, "model", "out.npz", *flags)
        self.assertEqual(result.stdout, "wrote 2 tensors to out.npz\n")
        self.assertIn("hold no metadata", result.stderr)
        with zipfile.ZipFile(self.folder / "out.npz") as archive:
            self.assertEqual(archive.namelist(), ["head.npy", "count.npy"])
            self.assertTrue(archive.read("head.npy").endswith(struct.pack("<2f", 1, 2)))
            self.assertTrue(archive.read("count.npy").endswith(b"\n\x07"))

    def test_convert_keeps_metadata(self):
        self.wick("convert", "model", "out.safetensors", "--select", "net")
        self.wick("convert", "out.safetensors", "n.safetensors", "--select", "n")
        listing = json.loads(self.wick("inspect", "n.safetensors", "--json").stdout)
        self.assertEqual(listing["tensors"], [{"name": "n", "dtype": "int8", "shape": []}])
        self.assertEqual(listing["metadata"], {"note": "a\nb"})

    def test_a_refused_conversion_writes_nothing(self):
        for words, status, message in (
            (["out.onnx"], 1, "model cannot be read as ONNX"),
            (["out.pt"], 2, "ends in none of them"),
            (["out.npz", "--rename", "a"], 2, "OLD=NEW"),
            (["out.npz", "--dtype", "int8"], 2, "not a floating dtype"),
            (["out.npz"], 1, '"q" in model is F4'),
            (["out.npz", "--select", "net"], 1, "cannot hold: cast it first, with --dtype"),
            (["out.npz"], 1, "name it with --select"),
            (["out.npy", "--select", "net"], 1, "holds one tensor"),
        ):
            self.assertIn(message, self.wick("convert", "model", *words, status=status).stderr)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["model"])


if __name__ == "__main__":
    unittest.main()
