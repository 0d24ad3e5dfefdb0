"""Builds programs against an installed copy, as its users do."""

import os
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

from tools.snippets import can_run, lay_out_files, snippets

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WICK_BUILD", "build")).resolve()
COMPILER = [os.environ.get("CXX", "c++"), "-std=c++20", "-Wall", "-Wextra", "-Werror"]

AROUND_THE_C_SNIPPET = """#include <stdio.h>
#include <stdlib.h>
#include <wick/wick.h>
static void check(wick_error* error) { if (error) exit(1); }
int main(void) {
  wick_tensor x, weight, y;
  const char* text;
  check(wick_ones((wick_ints){(int64_t[]){1, 1, 2, 2}, 4}, NULL, &x));
  check(wick_ones((wick_ints){(int64_t[]){1, 1, 3, 3}, 4}, NULL, &weight));
  SNIPPET
  check(wick_tensor_to_string(y, &text));
  puts(text);
}
"""


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        temporary = tempfile.TemporaryDirectory()
        cls.addClassCleanup(temporary.cleanup)
        cls.folder = Path(temporary.name)
        cls.prefix = cls.folder / "prefix"
        cls.call("cmake", "--install", BUILD, "--prefix", cls.prefix)
        cls.flags = cls.flags_of("wick")

    @classmethod
    def flags_of(cls, package):
        path = f"PKG_CONFIG_PATH={next(cls.prefix.rglob('pkgconfig'))}"
        return shlex.split(cls.call("env", path, "pkg-config", "--cflags", "--libs", package))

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
        found = snippets("cpp")
        self.assertGreater(len(found), 3)
        lay_out_files(self.folder)
        fragments = "".join(
            f"if ({int(can_run(s))}) {{\n{s}}}\n" for s in found if "int main" not in s
        )
        frame = "#include <wick/wick.hpp>\n#include <wick/models.hpp>\n"
        frame += "#include <fstream>\n#include <iostream>\n#include <thread>\n"
        frame += "using namespace wick;\n"
        frame += "const Device device = Device::sim();\n"
        programs = {s: can_run(s) for s in found if "int main" in s}
        for program, runs in {f"{frame}int main() {{\n{fragments}}}": True, **programs}.items():
            (self.folder / "snippet.cpp").write_text(program)
            self.call(*COMPILER, "snippet.cpp", *self.flags_of("wick-models"), "-o", "snippet")
            if runs:
                self.call("env", f"WICK_PLUGIN_DIR={BUILD}/lib", "./snippet")

    def test_the_c_in_the_docs_runs(self):
        (snippet,) = snippets("c")
        (self.folder / "snippet.c").write_text(AROUND_THE_C_SNIPPET.replace("SNIPPET", snippet))
        self.call("cc", "-std=c99", "-pedantic-errors", "snippet.c", *self.flags, "-o", "snippet")
        self.assertEqual(self.call("./snippet").count("2."), 4)

    def test_the_builds_in_the_docs_work(self):
        fetching, finding = snippets("cmake")
        # The check of installing builds the examples in this way, which takes minutes.
        examples = (ROOT / "examples/CMakeLists.txt").read_text()
        for line in fetching.replace("(app ", "(tour ").splitlines():
            self.assertIn(line, examples)
        (self.folder / "app.cpp").write_text(
            "#include <wick/wick.hpp>\n#include <iostream>\n"
            "int main() { std::cout << wick::ones({2}); }\n"
        )
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.22)\nproject(app CXX)\n"
            f"add_executable(app app.cpp)\n{finding}"
        )
        self.call("cmake", "-GNinja", "-Bapp", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.call("cmake", "--build", "app")
        path = f"PKG_CONFIG_PATH={next(self.prefix.rglob('pkgconfig'))}"
        self.call("env", path, "sh", "-ec", *snippets("sh", "building"))
        for program in ("app/app", "./a.out"):
            self.assertEqual(self.call(program), "tensor([1., 1.])")

    def test_the_models_library_links_from_c_and_from_cmake_both_ways(self):
        project = self.folder / "models"
        project.mkdir()
        (project / "main.c").write_text(
            "#include <wick/models.h>\n#include <stdio.h>\nint main(void) {\n"
            'const char* f; puts(wick_error_message(wick_find_model("no/such", &f))); }\n'
        )
        (project / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.22)\nproject(user C CXX)\nfind_package(wick)\n"
            'set(CMAKE_C_FLAGS "-std=c99 -pedantic-errors")\n'
            "foreach(name wick_models wick_models_static)\nadd_executable(${name} main.c)\n"
            "target_link_libraries(${name} wick::${name})\nendforeach()\n"
        )
        self.call("cmake", "-GNinja", "-Smodels", "-Bmodels", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.call("cmake", "--build", "models")
        for name in ("wick_models", "wick_models_static"):
            self.assertIn("wick download no/such", self.call(project / name))

    def test_every_declared_function_is_exported(self):
        libraries = [next(self.prefix.rglob(f"lib{name}.so")) for name in ("wick", "wick_models")]
        symbols = self.call("nm", "--dynamic", "--demangle", "--defined-only", *libraries)
        headers = "".join(h.read_text() for h in (self.prefix / "include/wick/ops").iterdir())
        functions = set(re.findall(r"WICK_\w+\(.*\)\s+\S+ (\w+)\(", headers))
        self.assertGreater(len(functions), 100)
        self.assertEqual({f for f in functions if f" wick::{f}(" not in symbols}, set())
        declared = "".join(h.read_text() for h in self.prefix.rglob("*.h"))
        c_functions = set(re.findall(r"WICK_API [^(;]*\b(wick_\w+)\(", declared))
        c_functions |= {"wick_binding_core", "wick_binding_models"}
        self.assertEqual(c_functions, set(re.findall(r" T (wick_\w+)@@", symbols)))
        for library in libraries:
            self.assertIn(f"soname: [{library.name}.0]", self.call("readelf", "--dynamic", library))

    def test_the_program_runs(self):
        self.assertIn("devices  cpu", self.call(self.prefix / "bin/wick", "info"))

    def test_the_plugins_are_installed_and_nothing_else_needs_cuda_or_mpi(self):
        built = {f for f in ("libwick_cuda.so", "libwick_mpi.so") if (BUILD / "lib" / f).exists()}
        plugins = {
            path.name for path in self.prefix.rglob("libwick_*") if "models" not in path.name
        }
        self.assertEqual(plugins, built)
        for file in (next(self.prefix.rglob("libwick.so")), self.prefix / "bin/wick"):
            self.assertNotRegex(self.call("readelf", "--dynamic", file), "libcu|libmpi|libnccl")

    def test_the_core_needs_none_of_the_models_dependencies(self):
        needed = self.call("readelf", "--dynamic", next(self.prefix.rglob("libwick.so")))
        self.assertNotRegex(needed, "jpeg|png|pcre")

    def test_a_static_program_links_quietly_and_says_why_it_has_no_gpu(self):
        (self.folder / "static.cpp").write_text(
            "#include <wick/wick.h>\n#include <cstdio>\n"
            "int main() { std::puts(wick_error_message(wick_check_device(WICK_SIM))); }"
        )
        flags = self.flags_of("wick-static")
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
            "auto copied = wick::nn::deep_copy(layer);": True,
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
