"""Builds programs against an installed copy, as its users do."""

import os
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WICK_BUILD", "build")).resolve()
COMPILER = [os.environ.get("CXX", "c++"), "-std=c++20", "-Wall", "-Wextra", "-Werror"]


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        temporary = tempfile.TemporaryDirectory()
        cls.addClassCleanup(temporary.cleanup)
        cls.folder = Path(temporary.name)
        cls.prefix = cls.folder / "prefix"
        cls.call("cmake", "--install", BUILD, "--prefix", cls.prefix)
        package = next(cls.prefix.rglob("wick.pc"))
        cls.flags = shlex.split(cls.call("pkg-config", "--cflags", "--libs", package))

    @classmethod
    def call(cls, *command):
        result = subprocess.run(command, cwd=cls.folder, capture_output=True, text=True)
        if result.returncode != 0:
            raise AssertionError(f"{command} failed:\n{result.stdout}{result.stderr}")
        return result.stdout

    def test_the_examples_pass_through_the_cmake_package(self):
        self.call(
            "cmake",
            "-GNinja",
            "-S",
            ROOT / "examples",
            "-B",
            "examples",
            f"-DCMAKE_PREFIX_PATH={self.prefix}",
        )
        self.call("cmake", "--build", "examples")
        self.assertIn("the inner sizes 3 and 2 differ", self.call("examples/tour"))
        self.assertIn("loss 0.00", self.call("examples/xor"))

    def test_the_programs_in_the_docs_run_through_pkg_config(self):
        pages = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
        snippets = re.findall(r"```cpp\n(.*?)```", pages, re.DOTALL)
        self.assertGreater(len(snippets), 3)
        fragments = "".join(f"{{\n{s}}}\n" for s in snippets if "int main" not in s)
        frame = "#include <wick/wick.hpp>\n#include <iostream>\nusing namespace wick;\n"
        frame += "const Device device = Device::sim();\n"
        for program in [
            f"{frame}int main() {{\n{fragments}}}",
            *(s for s in snippets if "int main" in s),
        ]:
            (self.folder / "snippet.cpp").write_text(program)
            self.call(*COMPILER, "snippet.cpp", *self.flags, "-o", "snippet")
            self.call("env", f"WICK_PLUGIN_DIR={BUILD}/lib", "./snippet")

    def test_every_declared_function_is_exported(self):
        symbols = self.call(
            "nm", "--dynamic", "--demangle", "--defined-only", next(self.prefix.rglob("libwick.so"))
        )
        headers = "".join(h.read_text() for h in (self.prefix / "include/wick/ops").iterdir())
        functions = set(re.findall(r"WICK_\w+\(.*\)\s+\S+ (\w+)\(", headers))
        self.assertGreater(len(functions), 100)
        self.assertEqual({f for f in functions if f" wick::{f}(" not in symbols}, set())
        declared = "".join(h.read_text() for h in self.prefix.rglob("*.h"))
        c_functions = set(re.findall(r"WICK_API [^(;]*\b(wick_\w+)\(", declared))
        self.assertEqual(c_functions, set(re.findall(r" T (wick_\w+)\n", symbols)))
        self.assertNotRegex(symbols, r" (hwy|wick::cpu)::")

    def test_the_program_runs(self):
        self.assertIn("devices  cpu", self.call(self.prefix / "bin/wick", "info"))

    def test_the_plugin_is_installed_and_nothing_else_needs_cuda(self):
        built = (BUILD / "lib/libwick_cuda.so").exists()
        plugins = [path.name for path in self.prefix.rglob("libwick_*")]
        self.assertEqual(plugins, ["libwick_cuda.so"] * built)
        for file in (next(self.prefix.rglob("libwick.so")), self.prefix / "bin/wick"):
            self.assertNotIn("libcu", self.call("readelf", "--dynamic", file))

    def test_a_static_program_links_quietly_and_says_why_it_has_no_gpu(self):
        (self.folder / "static.cpp").write_text(
            "#include <wick/wick.h>\n#include <cstdio>\n"
            "int main() { std::puts(wick_error_message(wick_check_device(WICK_SIM))); }"
        )
        package = next(self.prefix.rglob("wick-static.pc"))
        flags = shlex.split(self.call("pkg-config", "--cflags", "--libs", package))
        self.call(*COMPILER, "static.cpp", *flags, "-Wl,--fatal-warnings", "-o", "static")
        printed = self.call("env", f"WICK_PLUGIN_DIR={BUILD}/lib", "./static")
        self.assertIn("this program is linked statically", printed)

    def test_mistakes_do_not_compile(self):
        lines = {
            "(void)x.sum(0, true);": True,
            "(void)x.sum(0, 1);": False,
            "(void)x.sum(true);": False,
            "x[0] += x;": True,
            "x[0] = x;": False,
            "x.exp_();": True,
            "x.exp();": False,
            "wick::exp(x);": False,
            "const wick::NoGrad named;": True,
            "wick::NoGrad();": False,
            "wick::ThreadLimit{1};": False,
            "if (x == x) return;": False,
            "auto moved = std::move(layer);": True,
            "auto copied = layer;": False,
        }
        parameters = "[[maybe_unused]] wick::Tensor& x, [[maybe_unused]] wick::nn::Linear& layer"
        functions = [f"void f{i}({parameters}) {{ {line} }}" for i, line in enumerate(lines)]
        for number, (line, compiles) in enumerate(lines.items()):
            if compiles:
                continue
            good = [f for f, fine in zip(functions, lines.values(), strict=True) if fine]
            (self.folder / "mistake.cpp").write_text(
                "\n".join(["#include <wick/wick.hpp>", functions[number], *good])
            )
            result = subprocess.run(
                [*COMPILER, "-c", "mistake.cpp", self.flags[0]],
                cwd=self.folder,
                capture_output=True,
                text=True,
            )
            self.assertEqual(
                set(re.findall(r"mistake.cpp:(\d+):\d+: error", result.stderr)), {"2"}, line
            )
