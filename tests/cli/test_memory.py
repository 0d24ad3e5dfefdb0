"""What the program says when memory runs out."""

import json
import resource
import struct
import subprocess

from running import PROGRAM, ProgramTest

LIMIT = 200 << 20


class Memory(ProgramTest):
    def limited(self, *words):
        return subprocess.run(
            [PROGRAM, *words],
            cwd=self.folder,
            capture_output=True,
            text=True,
            env={"WICK_NUM_THREADS": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (LIMIT, LIMIT)),
        )

    def write_sparse(self, name, start, size):
        with (self.folder / name).open("wb") as file:
            file.write(start)
            file.truncate(len(start) + size)

    def test_a_failed_allocation_names_what_was_being_done(self):
        for name in "ab":
            (self.folder / "photos" / name).mkdir(parents=True)
            self.write_sparse(f"photos/{name}/0.png", b"\x89PNG\r\n\x1a\n", LIMIT)
        result = self.limited("train", "--data", "photos")
        self.assert_refused(result, 1, "wick: ran out of memory while reading photos\n")

    def test_a_tensor_that_does_not_fit_also_gives_its_size(self):
        entry = {"dtype": "U8", "shape": [LIMIT], "data_offsets": [0, LIMIT]}
        header = json.dumps({"w": entry}).encode()
        self.write_sparse("large", struct.pack("<Q", len(header)) + header, LIMIT)
        result = self.limited("convert", "large", "out.npy")
        self.assert_refused(result, 1, "ran out of memory while reading large")
        self.assertIn(f"{LIMIT} bytes", result.stderr)
        result = self.limited("predict", "large", "rows.csv")
        self.assert_refused(result, 1, "out of memory while running `wick predict large rows.csv`")
