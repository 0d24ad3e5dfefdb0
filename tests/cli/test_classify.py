"""Runs `wick classify` on a ViT whose answer follows from its head's bias alone."""

import json
import math
import os
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

from running import PROGRAM

LABELS = ['an "ant"', "bée", "cat\x1b[2J"]


def png():
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(b"\0a")) + chunk(b"IEND", b"")
    )


def weights():
    shapes = {
        "vit.embeddings.cls_token": [1, 1, 1],
        "vit.embeddings.position_embeddings": [1, 2, 1],
    }
    layers = {"vit.embeddings.patch_embeddings.projection": [1, 3, 1, 1], "vit.layernorm": [1]}
    linears = [f"attention.attention.{name}" for name in ("query", "key", "value")]
    for name in [*linears, "attention.output.dense", "intermediate.dense", "output.dense"]:
        layers[f"vit.encoder.layer.0.{name}"] = [1, 1]
    for name in ("before", "after"):
        layers[f"vit.encoder.layer.0.layernorm_{name}"] = [1]
    for name, shape in {**layers, "classifier": [3, 1]}.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    header, size = {}, 0
    for name, shape in shapes.items():
        start, size = size, size + 4 * math.prod(shape)
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [start, size]}
    text = json.dumps(header).encode()
    bias = struct.pack("<3f", *map(math.log, (0.1, 0.6, 0.3)))
    return struct.pack("<Q", len(text)) + text + bytes(size - len(bias)) + bias


class Classify(unittest.TestCase):
    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)
        sizes = "hidden_size num_hidden_layers num_attention_heads intermediate_size"
        config = dict.fromkeys([*sizes.split(), "image_size", "patch_size"], 1)
        config |= {"model_type": "vit", "id2label": dict(enumerate(LABELS))}
        (self.folder / "config.json").write_text(json.dumps(config))
        (self.folder / "preprocessor_config.json").write_text('{"size": 1}')
        (self.folder / "model.safetensors").write_bytes(weights())
        (self.folder / "a.png").write_bytes(png())
        (self.folder / "cut.png").write_bytes(png()[:-20])

    def classify(self, *arguments):
        return subprocess.run(
            [PROGRAM, "classify", *arguments],
            cwd=self.folder,
            env={**os.environ, "HF_HUB_CACHE": str(self.folder)},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )

    def test_lines_show_the_best_first_without_control_characters(self):
        done = self.classify(".", "a.png", "--top-k", "2", "--threads", "1")
        self.assertEqual(done.stdout, "a.png\n  60.00%  bée\n  30.00%  cat [2J\n")
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_json_has_an_object_for_each_picture(self):
        first, second = json.loads(self.classify(".", "a.png", "./a.png", "--json").stdout)
        self.assertEqual((first["file"], second["file"]), ("a.png", "./a.png"))
        found = [(p["index"], p["label"], round(p["probability"], 5)) for p in first["predictions"]]
        self.assertEqual(found, [(1, LABELS[1], 0.6), (2, LABELS[2], 0.3), (0, LABELS[0], 0.1)])

    def test_a_file_of_labels_replaces_the_configs(self):
        for end in ("\n", "\r\n", "\r"):
            (self.folder / "labels.txt").write_text("x\ny\nz\n", newline=end)
            done = self.classify(".", "a.png", "--top-k", "1", "--labels", "labels.txt")
            self.assertEqual(done.stdout, "a.png\n  60.00%  y\n")

    def test_classes_without_names_get_one_hint(self):
        path = self.folder / "config.json"
        path.write_text(
            json.dumps(json.loads(path.read_text()) | {"id2label": None, "num_labels": 3})
        )
        (self.folder / "[1]").write_bytes(png())
        done = self.classify(".", "a.png", "[1]", "--top-k", "1")
        self.assertEqual(done.stdout, "a.png\n  60.00%  1\n[1]\n  60.00%  1\n")
        self.assertEqual((done.returncode, done.stderr.count("--labels")), (0, 1))

    def test_a_broken_picture_is_named_and_the_others_are_still_done(self):
        done = self.classify(".", "cut.png", "a.png", "--json")
        self.assertEqual(done.returncode, 1)
        self.assertIn("cut.png is a broken PNG file: it is cut off", done.stderr)
        self.assertEqual([result["file"] for result in json.loads(done.stdout)], ["a.png"])

    def test_a_missing_model_gets_the_command_to_download_it(self):
        done = self.classify("some/model", "a.png")
        self.assertEqual(done.returncode, 1)
        self.assertIn("wick download some/model", done.stderr)

    def test_flags_for_other_models_are_refused(self):
        for flag in ("--label=x", "--multi-label", "--long-texts=average", "--adapter=."):
            done = self.classify(".", "a.png", flag)
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(flag.split("=")[0] + " is for", done.stderr)

    def test_embed_takes_pictures_for_this_model(self):
        command = [PROGRAM, "embed", ".", "a.png", "a.png", "--json"]
        self.assertEqual(json.loads(subprocess.check_output(command, cwd=self.folder)), [[0], [0]])

    def test_bad_flags_are_bad_usage(self):
        self.assertEqual(self.classify(".", "a.png", "--top-k", "0").returncode, 2)
        self.assertEqual(self.classify(".").returncode, 2)
