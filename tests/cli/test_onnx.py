import json
import pickle
import struct
import zipfile

from running import ProgramTest


def message(*fields):
    """From numbers and values. All that these tests write is under 16,384."""

    def varint(n):
        return bytes([n]) if n < 128 else bytes([n % 128 + 128, n // 128])

    def field(number, value):
        if isinstance(value, int):
            return varint(number * 8) + varint(value)
        value = value.encode() if isinstance(value, str) else value
        return varint(number * 8 + 2) + varint(len(value)) + value

    return b"".join(field(*pair) for pair in zip(fields[::2], fields[1::2], strict=True))


def model(operator):
    """y = operator(x, [10, 20])"""
    kind = message(1, message(1, 1, 2, message(1, message(2, "batch"), 1, message(1, 2))))
    graph = message(
        *(1, message(1, "x", 1, "w", 2, "y", 4, operator)),
        *(5, message(1, 2, 2, 1, 8, "w", 9, struct.pack("<2f", 10, 20))),
        *(11, message(1, "x", 2, kind), 12, message(1, "y", 2, kind)),
    )
    return message(1, 8, 2, "tests", 7, graph, 8, message(2, 18), 14, message(1, "a", 2, "\x1b"))


def lookup_graph():
    """Looks up a number for each token, in a table that lies outside the file."""
    ids = message(1, message(1, 7))
    table = message(1, 4, 1, 1, 2, 1, 8, "table", 13, message(1, "location", 2, "table"), 14, 1)
    graph = message(
        *(1, message(1, "table", 1, "input_ids", 2, "last_hidden_state", 4, "Gather"), 5, table),
        *(11, message(1, "input_ids", 2, ids)),
        *(12, message(1, "last_hidden_state", 2, message(1, message(1, 1)))),
    )
    return message(1, 8, 7, graph, 8, message(2, 18))


def safetensors(name, shape, *values):
    entry = {"dtype": "F32", "shape": shape, "data_offsets": [0, 4 * len(values)]}
    header = json.dumps({name: entry}).encode()
    return struct.pack("<Q", len(header)) + header + struct.pack(f"<{len(values)}f", *values)


class Onnx(ProgramTest):
    def setUp(self):
        files = {
            "add.onnx": model("Add"),
            "no-extension": model("Add"),
            "odd.onnx": model("Odd"),
            "cut.onnx": model("Add")[:40],
            "x": safetensors("x", [1, 2], 1, 2),
            "unnamed": safetensors("tensor", [1, 2], 3, 4),
            "wide": safetensors("x", [1, 3], 1, 2, 3),
            "tuned": safetensors("w", [2], 100, 200),
        }
        for name, content in files.items():
            (self.folder / name).write_bytes(content)

    def outputs(self, *flags):
        result = self.wick("run", "add.onnx", "--out", "y.npy", *flags)
        self.assertEqual(
            result.stdout, "y  float32 [1, 2]\nwrote 1 tensor to y.npy\n", result.stderr
        )
        return struct.unpack("<2f", (self.folder / "y.npy").read_bytes()[-8:])

    def test_inspect_describes_a_model(self):
        self.assertEqual(
            self.wick("inspect", "no-extension").stdout,
            "ONNX, operator set 18, from tests\ninputs:\n  x  float32 [batch, 2]\n"
            "outputs:\n  y  float32 [batch, 2]\nparameters: 2 in 1 tensor\nnodes: 1 Add\n"
            "\nmetadata:\n  a = \\u001b\n",
        )
        found = json.loads(self.wick("inspect", "add.onnx", "--json").stdout)
        self.assertEqual(
            found["inputs"], [{"name": "x", "dtype": "float32", "shape": ["batch", 2]}]
        )
        self.assertEqual(found["tensors"], [{"name": "w", "dtype": "float32", "shape": [2]}])
        self.assertEqual((found["operators"], found["lacking"]), ({"Add": 1}, []))

    def test_inspect_describes_a_model_that_cannot_run_and_says_why(self):
        result = self.wick("inspect", "odd.onnx")
        self.assertEqual(result.returncode, 1)
        self.assertIn("nodes: 1 Odd", result.stdout)
        self.assertIn("odd.onnx needs what Wick lacks: the operator Odd", result.stderr)

    def test_run_takes_and_writes_files(self):
        self.assertEqual(self.outputs("--in", "x"), (11, 22))
        self.assertEqual(self.outputs("--in", "unnamed"), (13, 24))
        self.assertEqual(self.outputs("--in", "x", "--weights", "tuned"), (101, 202))

    def test_convert_writes_weights_into_a_copy(self):
        result = self.wick("convert", "add.onnx", "tuned.onnx", "--weights", "tuned")
        self.assertEqual(result.stdout, "wrote 1 weight to tuned.onnx\n", result.stderr)
        expected = model("Add").replace(struct.pack("<2f", 10, 20), struct.pack("<2f", 100, 200))
        self.assertEqual((self.folder / "tuned.onnx").read_bytes(), expected)
        for words, status, reason in (
            (("add.onnx", "--weights", "tuned"), 1, "would replace the input"),
            (("none.onnx", "--weights", "x"), 1, '"w"'),
            (("none.onnx", "--dtype", "float16"), 2, "keeps its file's dtypes"),
            (("none.onnx", "--rename", "w=v"), 2, "apply to the file of --weights"),
            (("none.npz", "--weights", "tuned"), 2, "--weights is for"),
        ):
            self.assert_refused(self.wick("convert", "add.onnx", *words), status, reason)
        self.assertFalse((self.folder / "none.onnx").exists())

    def test_convert_extracts_the_weights(self):
        result = self.wick("convert", "no-extension", "w.npy")
        self.assertEqual(result.stdout, "wrote 1 tensor to w.npy\n", result.stderr)
        self.assertTrue((self.folder / "w.npy").read_bytes().endswith(struct.pack("<2f", 10, 20)))

    def test_a_mistaken_file_is_told_the_way_out(self):
        blocked = message(1, message(2, "y", 4, "Conv", 7, "com.microsoft.nchwc"))
        files = {
            "net.ort": b"\x14\0\0\0ORTM\x0c\0\x10\0",
            "model.pkl": pickle.dumps({"steps": []}),
            "packed.joblib": b"\x78\x5e" * 8,
            "blocked.onnx": message(
                1, 8, 7, blocked + message(12, message(1, "y")), 8, message(2, 18)
            ),
        }
        for name, content in files.items():
            (self.folder / name).write_bytes(content)
        with zipfile.ZipFile(self.folder / "net.pt2", "w") as archive:
            archive.writestr("net/archive_format", "pt2")
        out = ("--out", "none.npz")
        for words, reason in (
            (("inspect", "net.ort"), "own .ort format"),
            (("run", "net.ort", *out), "own .ort format"),
            (("inspect", "net.pt2"), "torch.export.load"),
            (("run", "net.pt2", *out), "torch.onnx.export"),
            (("convert", "x", "none.onnx"), "no graph that Wick runs"),
            (("inspect", "model.pkl"), "skl2onnx"),
            (("inspect", "packed.joblib"), "skl2onnx"),
            (("run", "blocked.onnx", *out), "ORT_ENABLE_EXTENDED"),
            (("predict", "add.onnx", "x"), "wick run add.onnx"),
            (("convert", "add.onnx", "none.onnx", "--weights", "x"), 'model:\n  x lacks "w"\n'),
        ):
            self.assert_refused(self.wick(*words), 1, reason)

    def test_strings_are_refused_with_the_way_to_pass_them(self):
        graph = message(
            *(1, message(1, "x", 1, "cat", 2, "y", 4, "Equal")),
            *(5, message(2, 8, 6, "cat", 8, "cat")),
            *(11, message(1, "x", 2, message(1, message(1, 8))), 12, message(1, "y")),
        )
        (self.folder / "cat.onnx").write_bytes(message(1, 8, 7, graph, 8, message(2, 19)))
        header = b"{'descr': '|S3', 'fortran_order': False, 'shape': (1,)}\n"
        array = b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + b"cat"
        (self.folder / "x.npy").write_bytes(array)
        with zipfile.ZipFile(self.folder / "x.npz", "w") as archive:
            archive.writestr("x.npy", array)
        for name in ("x.npy", "x.npz"):
            result = self.wick("run", "cat.onnx", "--in", name, "--out", "none.npz")
            self.assert_refused(result, 1, "int64 indices into its labels")

    def test_inspect_lists_the_labels_of_strings(self):
        pets = message(1, 2, 2, 8, 6, "cat", 6, "dog", 8, "pets")
        graph = message(5, pets, 12, message(1, "pets"))
        (self.folder / "pets.onnx").write_bytes(message(1, 8, 7, graph, 8, message(2, 18)))
        self.assertIn('2 labels: "cat", "dog"', self.wick("inspect", "pets.onnx").stdout)
        found = json.loads(self.wick("inspect", "pets.onnx", "--json").stdout)
        self.assertEqual(found["outputs"][0]["labels"], ["cat", "dog"])

    def test_bad_input_is_named_and_nothing_is_written(self):
        for words, status, reason in (
            (("add.onnx", "--in", "wide"), 1, 'the input "x" must be float32 [batch, 2], not'),
            (("add.onnx",), 1, 'the input "x" is missing'),
            (("cut.onnx", "--in", "x"), 1, "cut.onnx cannot be read as ONNX: it is cut off"),
            (("x", "--in", "x"), 1, "x cannot be read as ONNX"),
        ):
            self.assert_refused(self.wick("run", *words, "--out", "none.npz"), status, reason)
        self.assertFalse((self.folder / "none.npz").exists())
        self.assert_refused(self.wick("run", "add.onnx", "--out", "y.txt"), 2, "ends in none")
