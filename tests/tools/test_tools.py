"""The generator and the checks must refuse what breaks their rules."""

import tempfile
import unittest
from pathlib import Path

from tools import layering
from tools.api import rules
from tools.opgen import c, cpp, go
from tools.opgen.schema import SchemaError, read_schema


def schema_of(body):
    with tempfile.TemporaryDirectory() as folder:
        header = f"// Title\n#pragma once\n\nnamespace wick {{\n\n{body}\n}}  // namespace wick\n"
        Path(folder, "family.hpp").write_text(header)
        return read_schema(Path(folder))


class Generator(unittest.TestCase):
    def test_a_method_is_called_on_self_and_takes_options_by_overload(self):
        schema = schema_of(
            "struct PickOptions {\n  double p = 1;\n};\n/// Picks.\nWICK_OP(pick_one, keep)\n"
            "Tensor pick(const Tensor& mask, const Operand& self, const PickOptions& options = {});"
        )
        self.assertIn(
            "[[nodiscard]] Tensor pick(const Tensor& mask) const;", cpp.method_declarations(schema)
        )
        self.assertIn("return wick::pick(mask, *this, options);", cpp.method_definitions(schema))

    def test_a_result_has_any_members_and_an_enum_may_be_positional(self):
        schema = schema_of(
            "enum class Side : std::uint8_t { Left = 0, FarRight = 2 };\n"
            "struct Found {\n  Tensor values;\n  Tensor var;\n  Tensor counts;\n};\n"
            "/// Finds.\nWICK_OP(find, keep) Found find(const Tensor& x, const Tensor& values,\n"
            "  std::string_view how, Side side = Side::FarRight, const Ints& dims = {0, 1});"
        )
        self.assertIn(
            "Side side = Side{2}, const Ints& dims = {0, 1}) const", cpp.method_declarations(schema)
        )
        self.assertIn(
            "const char* how, int64_t side, wick_ints dims, wick_tensor* values_result, "
            "wick_tensor* var, wick_tensor* counts)",
            c.header(schema),
        )
        self.assertIn('Enumerator{2, "far_right"}', c.enumerators(schema))
        self.assertIn(
            "how string, options ...Option) (valuesResult, variance, counts *Tensor)",
            go.ops(schema),
        )

    def test_a_go_option_takes_each_type_that_its_name_has(self):
        enums = "".join(f"enum class {name} : std::uint8_t {{ X = 0 }};\n" for name in "EF")
        for first, second, wanted in (
            ("Ints", "std::int64_t", "...int"),
            ("Floats", "double", "...float64"),
            ("E", "E", "E"),
            ("E", "F", "Enum"),
            ("double", "OptionalTensor", "any"),
            ("Ints", "E", "...any"),
        ):
            ops = "".join(
                f"struct {name}Options {{\n  {kind} mode = {{}};\n}};\n/// Doc.\n"
                f"WICK_OP({name}, keep) Tensor {name}(const std::vector<Tensor>& tensors, "
                f"const {name}Options& options = {{}});\n"
                for name, kind in (("f", first), ("g", second))
            )
            self.assertIn(f"func WithMode(value {wanted})", go.options(schema_of(enums + ops)))

    def test_faults_are_named(self):
        good = "/// Doc.\nWICK_OP(f, keep) Tensor f(const Tensor& x);\n"
        for body, message in (
            (good + good, "the name f is taken"),
            (good.replace("/// Doc.\n", ""), "needs a /// comment"),
            (good.replace("const Tensor& x", "float x"), "x cannot be a float"),
            (good.replace("keep", "often"), "autocast policy"),
            (good.replace("(f,", "(f_,"), "work in place"),
            ("Tensor f(const Tensor& x);", "this is no op"),
            ("struct FOptions {\n  double p;\n};", "needs an initialiser"),
            ("struct One {\n  Tensor x;\n};", "two members or more"),
            ("enum class E : std::uint8_t { A };", "needs its number"),
        ):
            with self.assertRaisesRegex(SchemaError, message):
                schema_of(body)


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
            ("models/text/a.cpp", '#include "models/hub/json.hpp"\n#include "base/fail.hpp"', 0),
            ("models/hub/a.cpp", '#include "models/text/configs.hpp"', 1),
            ("models/text/a.cpp", '#include "tensor/impl.hpp"', 1),
            ("models/text/a.cpp", '#include "capi/handles.hpp"', 1),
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
