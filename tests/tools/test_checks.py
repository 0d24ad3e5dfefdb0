"""The checks must refuse what breaks their rules."""

import tempfile
import unittest
from pathlib import Path

from tools import layering, local_names
from tools.api import rules


class Api(unittest.TestCase):
    def test_the_snapshot_must_be_just_what_is_present(self):
        for listed, present, faults in (
            ("ab", "ab", []),
            ("a", "ab", [("new", "b")]),
            ("ab", "a", [("gone", "b")]),
            ("ab", "ac", [("gone", "b"), ("new", "c")]),
        ):
            found = rules.differences(set(listed), set(present))
            self.assertEqual([(line.split()[0].strip(","), line[-1]) for line in found], faults)

    def test_a_gap_between_the_languages_is_named(self):
        cpp = {"wick::save()", "wick::load()", "wick::nn::Linear class", "wick::nn::GRU class"}
        gaps = rules.gaps_between_languages(cpp, {"wick_save()"}, {"nn.NewGRU func()"}, "")
        self.assertEqual(list(gaps), ["C lacks load", "Go lacks NewLinear"])

    def test_an_export_must_be_public_or_private_to_the_release(self):
        symbols = (
            "wick::Tensor::dim() const@@WICK_0\nvtable for wick::Tensor@@WICK_0\n"
            "wick::capi::erase()@@WICK_PRIVATE_0.1.0\nwick::cpu::release()@@WICK_0\n"
        )
        found = rules.unlisted_exports(symbols, {"wick::Tensor class"}, set())
        self.assertEqual(list(found), ["exported, but not public: wick::cpu::release()"])


class Layering(unittest.TestCase):
    def test_each_rule_can_fail(self):
        for name, text, count in (
            ("src/ops/a.cpp", '#include "tensor/impl.hpp"\n#include <wick/ops.hpp>', 0),
            ("src/tensor/a.cpp", '#include "ops/op.hpp"', 1),
            ("src/cpu/simd/a.hpp", "#include <wick/tensor.hpp>", 1),
            ("src/cpu/a.cpp", '#include "../ops/op.hpp"', 1),
            ("src/io/a.cpp", "#include <sys/mman.h>", 1),
            ("src/ops/a.cpp", "impl(x).storage->data", 1),
            ("src/other/a.cpp", "", 1),
            ("src/nn/a.cpp", "#include <wick/models/bert.hpp>", 1),
            ("include/wick/a.hpp", "#include <fmt/core.h>", 1),
            ("models/tasks/a.cpp", '#include "models/hub/json.hpp"\n#include "base/fail.hpp"', 0),
            ("models/hub/a.cpp", '#include "models/tasks/configs.hpp"', 1),
            ("models/tasks/a.cpp", '#include "tensor/impl.hpp"', 1),
            ("models/tasks/a.cpp", '#include "capi/handles.hpp"', 1),
            ("models/capi/a.cpp", '#include "capi/handles.hpp"', 0),
            ("models/other/a.cpp", "", 1),
            ("cli/a.hpp", '#include "a.hpp"\n#include <wick/io.hpp>\n#include <sys/file.h>', 0),
            ("cli/a.cpp", '#include "base/fail.hpp"', 1),
            ("cli/a.cpp", "#include <models/hub/json.hpp>", 1),
            ("cli/a.cpp", '#include "../cli/a.cpp"', 1),
        ):
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, name).parent.mkdir(parents=True)
                Path(folder, name).write_text(text)
                self.assertEqual(len(list(layering.faults(Path(folder)))), count, name)


class LocalNames(unittest.TestCase):
    def test_a_name_must_not_clash_with_or_hide_one_of_a_neighbour(self):
        for other, body, count in (
            ("src/ops/b.cpp", "double scale(double x) { return x; }", 1),
            ("src/ops/b.cpp", "struct Walk {\n  int at;\n};", 1),
            ("src/ops/b.cpp", "int shift(int x) {\n  int scale = 2;\n}", 0),
            ("src/ops/b.cpp", "int twice(int x) { return scale(x); }", 1),
            ("src/ops/b.cpp", "int twice(Map x) { return x.scale(2); }", 0),
            ("src/nn/b.cpp", "int scale(int x) { return x; }", 0),
        ):
            with tempfile.TemporaryDirectory() as folder:
                first = "int scale(int x) { return x; }\nclass Walk {};"
                for name, text in (("src/ops/a.cpp", first), (other, body)):
                    Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                    Path(folder, name).write_text(f"namespace {{\n{text}\n}}  // namespace\n")
                Path(folder, "src/ops/scale.hpp").write_text("double scale(double x);\n")
                self.assertEqual(len(list(local_names.faults(Path(folder)))), count, body)
