"""The commands that the docs tell their readers to type."""

import os
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

from tools.snippets import ROOT, lay_out_files, snippets

PROGRAM = Path(os.environ.get("WICK_BUILD", "build"), "bin/wick").resolve()
# A quotation may go on over several lines.
LINES = [
    line
    for snippet in snippets("sh")
    for line in re.findall(r"^[^#\n](?:'[^']*'|[^#\n])*", snippet, re.MULTILINE)
]
CALLS = [
    line.replace("build/bin/wick", "wick")
    for line in LINES
    if re.search(r"(^|\s|bin/)wick \w", line)
]


class Commands(unittest.TestCase):
    def test_the_targets_and_scripts_in_the_docs_exist(self):
        targets = {line.split()[1] for line in LINES if line.startswith("make ")}
        self.assertIn("train", targets)
        rules = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
        self.assertLessEqual(targets, set(rules))
        for script in re.findall(r"\b(?:tools|conformance)/\S+", "\n".join(LINES)):
            self.assertTrue((ROOT / script).exists(), script)

    def test_the_program_has_the_flags_in_the_docs(self):
        self.assertGreater(len(CALLS), 15)
        for call in CALLS:
            command, *words = shlex.split(call.split("wick ", 1)[1])
            usage = subprocess.check_output([PROGRAM, command, "--help"], text=True)
            self.assertIn(f"wick {command}", usage)
            flags = {word for word in words if word.startswith("--")}
            self.assertLessEqual(flags, set(re.findall(r"--[\w-]+", usage)), call)

    @unittest.skipUnless("WICK_SNIPPET_FILES" in os.environ, "it needs models and files")
    def test_the_calls_in_the_docs_succeed(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        lay_out_files(folder)
        environment = {**os.environ, "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
        # Other tests have the whole default run, and the runs on several ranks.
        for call in (c for c in CALLS if c.startswith("wick ") and c.strip() != "wick train"):
            result = subprocess.run(
                ["sh", "-ec", call], cwd=folder, env=environment, capture_output=True, text=True
            )
            self.assertEqual(result.returncode, 0, f"{call}\n{result.stderr}")
