"""Runs the wick program as a user would, on a small data set that it can learn in a second."""

import gzip
import json
import os
import pty
import random
import re
import struct
import subprocess

from running import PROGRAM, ProgramTest, png


def idx(shape, data):
    return struct.pack(f">HBB{len(shape)}I", 0, 8, len(shape), *shape) + data


def picture(label, noise):
    """A bright band, whose row gives the class away."""
    return bytes(200 * (i // 56 == label + 2) + noise.randrange(50) for i in range(784))


class Program(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.write_data("data")
        cls.trained = cls.wick(
            "train", "--data", "data", "--out", "cnn", "--json", "--threads", "1"
        )

    @classmethod
    def write_data(cls, name):
        folder = cls.folder / name
        folder.mkdir()
        noise = random.Random(0)
        for part, count in (("train", 1300), ("t10k", 50)):
            labels = bytes(i % 10 for i in range(count))
            pictures = idx((count, 28, 28), b"".join(picture(label, noise) for label in labels))
            (folder / f"{part}-images-idx3-ubyte.gz").write_bytes(gzip.compress(pictures, 1))
            # The last test label is wrong, so that the report has a mistake to show.
            (folder / f"{part}-labels-idx1-ubyte").write_bytes(idx((count,), labels[:-1] + b"\0"))
        return folder

    def test_json_is_one_object_and_progress_is_plain_lines(self):
        result = json.loads(self.trained.stdout)
        self.assertEqual(result["test_accuracy"], 49 / 50)
        self.assertGreater(result["seconds"], 0)
        self.assertRegex(self.trained.stderr, r"loss \d\.\d+  \d+ images/s  \d+:\d\d left\n")
        self.assertNotIn("\x1b", self.trained.stderr)

    def test_the_weights_are_the_same_bytes_on_any_number_of_threads(self):
        expected = (self.folder / "cnn/model.safetensors").read_bytes()
        for flag, value, same in (
            ("--threads", "3", True),
            ("--threads", "7", True),
            ("--seed", "1", False),
        ):
            self.wick("train", "--data", "data", "--out", value, flag, value)
            self.assertEqual(
                (self.folder / value / "model.safetensors").read_bytes() == expected, same
            )

    def test_the_simulated_gpu_trains_as_the_cpu_does(self):
        flags = ("train", "--data", "data", "--model", "mlp", "--epochs", "1", "--json")
        cpu, sim = (self.wick(*flags, "--out", name, "--device", name) for name in ("cpu", "sim"))
        self.assertIn("on sim:0 (Simulated GPU)", sim.stderr)
        losses = [json.loads(run.stdout)["test_loss"] for run in (cpu, sim)]
        self.assertAlmostEqual(*losses, delta=1e-4)
        full = self.wick(*flags, "--out", "full", "--device", "sim", WICK_SIM_MEMORY="3000000")
        self.assertEqual(full.returncode, 1)
        self.assertIn("sim:0 is out of memory", full.stderr)

    def test_the_report_stands_alone(self):
        page = (self.folder / "cnn/report.html").read_text()
        self.assertEqual(page.count("<svg"), 3)
        self.assertEqual(sum(map(int, re.findall(r'">(\d+)</td>', page))), 50)
        self.assertEqual(re.findall(r'(?:src|href)="(.{22})', page), ["data:image/png;base64,"])

    def test_a_path_does_not_name_the_classes(self):
        self.write_data("fashion-shop-digits")
        self.train("fashion-shop-digits", "digits", "--model", "mlp", "--epochs", "1")
        self.assertEqual(self.metadata("digits")["class.0"], "0")

    def test_each_run_gets_a_folder_of_its_own(self):
        words = ("train", "--data", "data", "--model", "mlp", "--epochs", "1", "--json")
        folders = {json.loads(self.wick(*words).stdout)["out"] for _ in range(2)}
        self.assertEqual(folders, {f"runs/{f.name}" for f in (self.folder / "runs").iterdir()})
        self.assertEqual(len(folders), 2)

    def test_a_terminal_gets_a_bar(self):
        screen, terminal = pty.openpty()
        command = [PROGRAM, "train", "--data", "data", "--model", "mlp", "--out", "bar"]
        subprocess.run(
            command, cwd=self.folder, stdout=terminal, stderr=terminal, env={"TERM": "xterm"}
        )
        self.assertRegex(os.read(screen, 4096).decode(), "\r\x1b\\[Kepoch 1/3 █+░+")
        os.close(screen)
        os.close(terminal)

    def test_predict_reads_pgm_and_idx(self):
        pixels = picture(7, random.Random(1))
        files = {
            "binary.pgm": b"P5\n# a comment\n28 28\n255\n" + pixels,
            "deep.pgm": b"P5 28 28 65535\n" + bytes(p for p in pixels for _ in range(2)),
            "text.pgm": b"P2 28 28 255 " + " ".join(map(str, pixels)).encode(),
            "one.idx": idx((28, 28), pixels),
            "grey.png": png(28, 28, lambda x, y: (pixels[y * 28 + x],) * 3),
        }
        for name, content in files.items():
            (self.folder / name).write_bytes(content)
        lines = self.wick(
            "predict", "cnn", *files, "data/t10k-images-idx3-ubyte.gz"
        ).stdout.splitlines()
        self.assertEqual(
            [int(line.split("\t")[1]) for line in lines], [7] * 5 + list(range(10)) * 5
        )
        self.assertEqual(len({line.split("\t")[3] for line in lines[:5]}), 1)
        large = png(84, 56, lambda x, y: (255 - pixels[y // 2 * 28 + x // 3],) * 3)
        (self.folder / "dark.png").write_bytes(large)
        self.assertIn("dark.png\t7\t", self.wick("predict", "cnn", "dark.png", "--invert").stdout)

    def test_predict_names_a_bad_file(self):
        for content, message in (
            (b"P5 28 28 255 short", "is cut off"),
            (b"P5 9 9 255 ", "is 9 x 9 pixels"),
            (b"GIF89a", "is not a PNG, JPEG, WebP, PGM or IDX file"),
            (idx((2,), b"ab"), "holds uint8 [2]"),
        ):
            (self.folder / "bad").write_bytes(content)
            self.assert_refused(self.wick("predict", "cnn", "bad"), 1, f"bad {message}")
        self.assert_refused(self.wick("predict", "cnn", "absent"), 1, "absent: No such file")
        self.assert_refused(
            self.wick("predict", "data", "bad"), 1, "model.safetensors: No such file"
        )

    def test_bad_flags_are_named(self):
        for flag, value in (
            ("--epochs", "0"),
            ("--epochs", "1.5"),
            ("--seed", "-1"),
            ("--threads", "many"),
            ("--device", "gpu"),
            ("--model", "rnn"),
            ("--lr", "nan"),
            ("--test-share", "1"),
            ("--speed", "9"),
        ):
            self.assert_refused(self.wick("train", flag, value), 2, flag)
        self.assert_refused(self.wick("fly"), 2, "fly")
        self.assert_refused(self.wick(), 2, "train")

    def test_bad_data_stops_before_anything_is_written(self):
        file = self.write_data("cut") / "t10k-images-idx3-ubyte.gz"
        file.write_bytes(file.read_bytes()[:-100])
        self.assert_refused(
            self.wick("train", "--data", "cut", "--out", "x"), 1, f"{file.name} is cut off"
        )
        self.assert_refused(
            self.wick("train", "--data", "absent", "--out", "x"), 1, "no train-images"
        )
        self.assertFalse((self.folder / "x").exists())
        blocked = self.wick("train", "--data", "data", "--out", "cnn/report.html")
        self.assert_refused(blocked, 1, "cannot make the folder")

    def test_info_follows_the_environment(self):
        self.assertIn("threads  5\n", self.wick("info", WICK_NUM_THREADS="5").stdout)
        self.assert_refused(self.wick("info", WICK_NUM_THREADS="0"), 1, 'WICK_NUM_THREADS is "0"')
        self.assert_refused(self.wick("info", WICK_CPU="fast"), 1, 'WICK_CPU is "fast"')
        one_cpu = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), PROGRAM, "info"]
        self.assertIn(b"threads  1\n", subprocess.check_output(one_cpu))
