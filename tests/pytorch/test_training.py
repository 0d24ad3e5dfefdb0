"""The default training run, judged by PyTorch. Run it through tools/with_pytorch.sh."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import unittest
from contextlib import chdir
from pathlib import Path

import safetensors.torch
import torch

from tools.snippets import snippets

PEAK_OF_CHILD = """
import resource, subprocess, sys
subprocess.check_call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
DATA = Path("/usr/share/datasets/fashion-mnist")
PROGRAM = Path(os.environ.get("WICK_BUILD", "build"), "bin/wick")


class DefaultRun(unittest.TestCase):
    def test_it_learns_within_its_memory_and_pytorch_agrees(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        # A child's peak memory starts from its parent's, so a small process stands between.
        command = [sys.executable, "-c", PEAK_OF_CHILD, PROGRAM, "train", "--json", "--out", folder]
        result, kilobytes = subprocess.check_output(command).splitlines()
        accuracy, peak_bytes = json.loads(result)["test_accuracy"], 1024 * int(kilobytes)
        self.assertGreaterEqual(accuracy, 0.91)
        self.assertLess(peak_bytes, 400e6)

        def read(name, header):
            content = bytearray(gzip.decompress((DATA / f"t10k-{name}-ubyte.gz").read_bytes()))
            return torch.frombuffer(content, dtype=torch.uint8, offset=header)

        (loading,) = snippets("python", "program")
        names = {"nn": torch.nn, "safetensors": safetensors}
        with chdir(folder):
            exec(loading, names)
        network = names["cnn"].eval()
        with torch.inference_mode():
            batches = (read("images-idx3", 16).view(-1, 1, 28, 28) / 255).split(500)
            classes = torch.cat([network(batch).argmax(1) for batch in batches])
        self.assertEqual(int((classes == read("labels-idx1", 8)).sum()), round(10000 * accuracy))

        safetensors.torch.save_file(network.state_dict(), folder / "model.safetensors")
        lines = subprocess.check_output(
            [PROGRAM, "predict", folder, DATA / "t10k-images-idx3-ubyte.gz"]
        )
        self.assertEqual(
            [int(line.split(b"\t")[1]) for line in lines.splitlines()], classes.tolist()
        )
        print(f"accuracy {accuracy}, peak memory {peak_bytes / 1e6:.0f} MB")
