"""What the program says when CUDA cannot be used. The drivers here are small fakes."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ.get("WICK_BUILD", "build")).resolve()
HAS_PLUGIN = (BUILD / "lib/libwick_cuda.so").exists()

ROOT = Path(__file__).resolve().parents[2]
# It includes the table's header as C. It has no functions, so a library that used it would crash.
MOCK_PLUGIN = """
#include "kernel/plugin_table.h"
const struct wick_plugin* wick_plugin_table(void) {{
  static const struct wick_plugin table = {{{table_version}, "{release}", "another", 0, 0, 0}};
  return &table;
}}
"""


class WithoutAGpu(unittest.TestCase):
    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)

    def make_library(self, name, source):
        command = [os.environ.get("CXX", "c++"), "-shared", "-fPIC", "-xc", "-", "-o", name]
        command += ["-std=c11", "-I", ROOT / "src", "-I", ROOT / "include"]
        subprocess.run(command, input=source, text=True, cwd=self.folder, check=True)

    def refusal(self, version, **environment):
        source = f"int cuDriverGetVersion(int* version) {{ *version = {version}; return 0; }}"
        self.make_library("libcuda.so.1", source)
        environment = {**os.environ, "LD_LIBRARY_PATH": str(self.folder), **environment}

        def run(*words):
            command = [BUILD / "bin/wick", *words]
            return subprocess.run(
                command, cwd=self.folder, env=environment, capture_output=True, text=True
            )

        info, train = run("info"), run("train", "--device", "cuda")
        self.assertEqual((info.returncode, train.returncode), (0, 1))
        self.assertIn("devices  cpu\n", info.stdout)
        self.assertIn(train.stderr.removeprefix("wick: "), info.stdout)
        self.assertFalse((self.folder / "runs").exists())
        return train.stderr

    def test_version_0_is_no_driver_and_the_plugin_stays_unloaded(self):
        self.make_library(
            "libwick_cuda.so", "void abort(); __attribute__((constructor)) void f() { abort(); }"
        )
        self.assertIn(
            "cuda:0 is not available: no NVIDIA driver was found",
            self.refusal(0, WICK_PLUGIN_DIR=str(self.folder)),
        )

    def test_a_plugin_that_is_missing_broken_or_foreign(self):
        here = {"WICK_PLUGIN_DIR": str(self.folder)}
        self.assertIn(f"libwick_cuda.so is not in {self.folder}", self.refusal(13000, **here))
        (self.folder / "libwick_cuda.so").write_text("not a library")
        self.assertIn("libwick_cuda.so does not load: ", self.refusal(13000, **here))
        shutil.copy(self.folder / "libcuda.so.1", self.folder / "libwick_cuda.so")
        self.assertIn("is not a plug-in of Wick's", self.refusal(13000, **here))

    def test_a_plugin_of_another_build_is_refused_with_advice(self):
        release = subprocess.check_output([BUILD / "bin/wick", "--version"], text=True).strip()
        current = "WICK_PLUGIN_TABLE_VERSION"
        for source, cause in (
            ("void wick_open_plugin(void) {}", "is a plug-in of an older Wick"),
            ("void wick_join_network(void) {}", "is a plug-in of an older Wick"),
            (MOCK_PLUGIN.format(table_version=current, release="9.9.9"), "of Wick 9.9.9"),
            (MOCK_PLUGIN.format(table_version=99, release=release), "version 99 of the plug-in"),
            (MOCK_PLUGIN.format(table_version=current, release=release), "from other sources"),
        ):
            for name, environment, flags in (
                ("libwick_sim.so", {}, ["--device", "sim"]),
                ("libwick_mpi.so", {"PMIX_RANK": "1"}, []),
            ):
                with self.subTest(cause, name=name):
                    self.make_library(name, source)
                    result = subprocess.run(
                        [BUILD / "bin/wick", "train", *flags],
                        cwd=self.folder,
                        env={**os.environ, "WICK_PLUGIN_DIR": str(self.folder), **environment},
                        capture_output=True,
                        text=True,
                    )
                    self.assertEqual(result.returncode, 1)
                    advice = f"replace it with the plug-in that was built with this Wick {release}"
                    parts = map(re.escape, (str(self.folder / name), cause, advice))
                    self.assertRegex(result.stderr, ".*".join(parts))

    def test_the_simulation_cannot_pass_for_cuda(self):
        shutil.copy(BUILD / "lib/libwick_sim.so", self.folder / "libwick_cuda.so")
        self.assertIn(
            "the plug-in is for sim", self.refusal(13000, WICK_PLUGIN_DIR=str(self.folder))
        )

    @unittest.skipUnless(HAS_PLUGIN, "the CUDA plug-in is not built")
    def test_an_old_driver_is_named_with_its_version(self):
        self.assertIn("the NVIDIA driver is too old: it has CUDA 11.4", self.refusal(11040))

    @unittest.skipUnless(HAS_PLUGIN, "the CUDA plug-in is not built")
    def test_a_driver_that_does_not_work(self):
        self.assertIn("the NVIDIA driver does not start: ", self.refusal(99000))
