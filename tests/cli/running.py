"""What the tests of `wick train` and `wick predict` share."""

import json
import os
import struct
import subprocess
import tempfile
import unittest
import zlib
from html.parser import HTMLParser
from pathlib import Path

PROGRAM = Path(os.environ.get("WICK_BUILD", "build"), "bin/wick").resolve()
# The program would otherwise ask the real hub for any model that is missing.
os.environ["HF_HUB_OFFLINE"] = "1"


def png(width, height, colour_at):
    """A colour is grey and alpha, RGB, or RGB and alpha."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = b"".join(
        b"\0" + bytes(part for x in range(width) for part in colour_at(x, y)) for y in range(height)
    )
    kind = {2: 4, 3: 2, 4: 6}[(len(rows) // height - 1) // width]
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, kind, 0, 0, 0)
    chunks = (header, b"IDAT" + zlib.compress(rows), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


class Page(HTMLParser):
    """A report as a browser would read it."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += [name for name, _ in attrs]

    def handle_data(self, data):
        self.texts.append(data)


class ProgramTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        temporary = tempfile.TemporaryDirectory()
        cls.addClassCleanup(temporary.cleanup)
        cls.folder = Path(temporary.name)

    @classmethod
    def wick(cls, *words, **environment):
        return subprocess.run(
            [PROGRAM, *words],
            cwd=cls.folder,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, **environment},
        )

    def assert_refused(self, result, status, message):
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertIn(message, result.stderr)
        self.assertEqual(result.stdout, "")

    def train(self, data, out, *flags, **environment):
        words = ("train", "--data", data, "--out", out, "--overwrite", "--json")
        result = self.wick(*words, *flags, **environment)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def weights(self, out):
        return (self.folder / out / "model.safetensors").read_bytes()

    def metadata(self, out):
        weights = self.weights(out)
        return json.loads(weights[8 : 8 + int.from_bytes(weights[:8], "little")])["__metadata__"]
