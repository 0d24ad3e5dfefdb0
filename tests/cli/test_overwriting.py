"""No command replaces what it reads, someone else's file, or another run's results."""

import json
import shutil
import signal
import struct
import subprocess

from running import PROGRAM, ProgramTest, png
from test_onnx import message, model, safetensors

TRAIN = ("train", "--data", "rows.csv", "--target", "y", "--threads", "1", "--epochs")


def model_with_external_data(location):
    """y = x + w, where w is in another file."""
    kind = message(1, message(1, 1, 2, message(1, message(1, 1), 1, message(1, 2))))
    graph = message(
        *(1, message(1, "x", 1, "w", 2, "y", 4, "Add")),
        *(5, message(1, 2, 2, 1, 8, "w", 13, message(1, "location", 2, location), 14, 1)),
        *(11, message(1, "x", 2, kind), 12, message(1, "y", 2, kind)),
    )
    return message(1, 8, 7, graph, 8, message(2, 18))


class Overwriting(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        files = {
            "rows.csv": ("a,y\n" + "".join(f"{i / 7},{i > 20}\n" for i in range(40))).encode(),
            "add.onnx": model("Add"),
            "outer.onnx": model_with_external_data("w.npy"),
            "w.npy": struct.pack("<2f", 10, 20),
            "x.safetensors": safetensors("x", [1, 2], 1, 2),
            "w.safetensors": safetensors("w", [2], 1, 2),
            "index.json": json.dumps({"weight_map": {"x": "x.safetensors"}}).encode(),
        }
        for name in ("a/0", "a/1", "b/0", "b/1"):
            files[f"photos/{name}.png"] = png(8, 8, lambda x, y: (x, y, 0))
        for name, content in files.items():
            (cls.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (cls.folder / name).write_bytes(content)
        (cls.folder / "soft.npz").symlink_to("x.safetensors")
        (cls.folder / "hard.npz").hardlink_to(cls.folder / "x.safetensors")
        cls.wick(*TRAIN, "1", "--out", "done")

    def contents(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}

    def assert_changes_nothing(self, words, reason):
        with self.subTest(words):
            before = self.contents()
            result = self.wick(*words)
            self.assertTrue(self.contents() == before)
            self.assert_refused(result, 1, reason)
            self.assertEqual(result.stderr.count("\n"), 1)

    def test_convert_and_run_keep_their_inputs(self):
        x, w = "x.safetensors", "w.safetensors"
        for words in (
            ("convert", x, x, "--select", "x"),
            ("convert", x, f"photos/../{x}"),
            ("convert", x, "soft.npz"),
            ("convert", x, "hard.npz"),
            ("convert", "index.json", x),
            ("run", "add.onnx", "--in", x, "--out", x),
            ("run", "add.onnx", "--in", "index.json", "--out", x),
            ("run", "add.onnx", "--in", x, "--weights", w, "--out", w),
            ("run", "outer.onnx", "--in", x, "--out", "w.npy"),
        ):
            self.assert_changes_nothing(words, "would replace the input")

    def test_a_trace_replaces_only_a_trace(self):
        run = ("run", "outer.onnx", "--in", "index.json", "--out", "y.npy")
        for words, trace in (
            ((*TRAIN, "1"), "rows.csv"),
            ((*TRAIN, "1", "--out", "photos"), "photos/result.json"),
            (("train", "--data", "photos"), "photos/a/0.png"),
            (("predict", "done", "rows.csv"), "done/model.safetensors"),
            (run, "w.npy"),
            (run, "x.safetensors"),
            (run, "./y.npy"),
            (("classify", "done", "photos/a/0.png"), "photos/a/0.png"),
            (("embed", "done", "hi"), "done/model.safetensors"),
            (("generate", "done", "hi"), "done/model.safetensors"),
        ):
            self.assert_changes_nothing(
                (*words, "--profile", "--trace", trace), f"--trace {trace} would replace"
            )
        for _ in range(2):
            self.assertIn("The trace is in wick-trace.json", self.wick(*run, "--profile").stderr)

    def test_a_run_keeps_the_files_of_others(self):
        for name, content in (
            ("report.html", b"<!doctype html><title>Sales</title>"),
            ("result.json", b'{"task": "mine"}'),
            ("model.safetensors", safetensors("w", [1], 1)),
            ("checkpoint.safetensors", safetensors("w", [1], 1)),
        ):
            out = self.folder / f"has-{name}"
            out.mkdir()
            (out / name).write_bytes(content)
            for flags in ((), ("--resume",), ("--overwrite",)):
                words = (*TRAIN, "1", "--out", out, *flags)
                self.assert_changes_nothing(words, f"{name}, which `wick train` did not write")
        shutil.copytree(self.folder / "done", self.folder / "base")
        (self.folder / "base/config.json").write_text("{}")
        words = ("train", "--data", "photos", "--pretrained", "base", "--out", "base")
        self.assert_changes_nothing((*words, "--overwrite"), "would replace the input")

    def test_a_read_only_result_is_found_before_training(self):
        self.wick(*TRAIN, "1", "--out", "kept")
        (self.folder / "kept/model.safetensors").chmod(0o444)
        self.assert_changes_nothing((*TRAIN, "2", "--out", "kept", "--overwrite"), "read-only")

    def test_a_second_run_into_a_folder_is_refused(self):
        command = [PROGRAM, *TRAIN, "1000000", "--checkpoint-every", "1e6", "--out", "busy"]
        with subprocess.Popen(command, cwd=self.folder, stderr=subprocess.PIPE, text=True) as first:
            try:
                next(line for line in first.stderr if line.startswith("Training"))
                first.send_signal(signal.SIGSTOP)
                for flags in ((), ("--resume",), ("--overwrite",)):
                    second = self.wick(*TRAIN, "1", "--out", "busy/.", *flags)
                    self.assert_refused(second, 1, "another run is using busy")
            finally:
                first.kill()
        self.assertEqual(self.wick(*TRAIN, "1", "--out", "busy").returncode, 0)
