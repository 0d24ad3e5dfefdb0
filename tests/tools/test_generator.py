"""The generator must bind what is declared, and refuse what breaks its rules."""

import shutil
import tempfile
import unittest
from pathlib import Path

from tools.opgen import c, cpp, go
from tools.opgen.__main__ import ROOT, generate
from tools.opgen.go_options import Options
from tools.opgen.schema import SchemaError, read_schema

LAYER = """// Gates.
#pragma once

namespace wick::nn {

struct GateOptions {
  /// How wide the gate opens.
  double opening = 0.5;
  Ints stride = 1;
};

struct GateInputs {
  /// Closes the gate.
  OptionalTensor closed = {};
};

struct GateResult {
  Tensor passed;
  Tensor held;
};

/// Lets `width` elements pass.
class WICK_API Gate : public Module {
 public:
  explicit Gate(std::int64_t width, const GateOptions& options = {});
  [[nodiscard]] GateResult forward(const Tensor& x, const GateInputs& inputs = {}) const;

  Tensor weight;
};

}  // namespace wick::nn
"""


def schema_of(body):
    with tempfile.TemporaryDirectory() as folder:
        header = f"// Title\n#pragma once\n\nnamespace wick {{\n\n{body}\n}}  // namespace wick\n"
        Path(folder, "family.hpp").write_text(header)
        return read_schema(Path(folder))


class Ops(unittest.TestCase):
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
            "how string, options ...FindOption) (valuesResult, variance, counts *Tensor)",
            go.ops(schema, Options("module", set())),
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
                f"struct {name}Options {{\n  /// Doc.\n  {kind} mode = {{}};\n}};\n/// Doc.\n"
                f"WICK_OP({name}, keep) Tensor {name}(const std::vector<Tensor>& tensors, "
                f"const {name}Options& options = {{}});\n"
                for name, kind in (("f", first), ("g", second))
            )
            options = Options("module", {"E", "F"})
            go.ops(schema_of(enums + ops), options)
            self.assertIn(f"func WithMode(value {wanted})", options.package_file("wick", []))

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


class Classes(unittest.TestCase):
    def generate_with(self, name, text):
        with tempfile.TemporaryDirectory() as folder:
            for part in ("include", "go", "src/capi/binding"):
                shutil.copytree(ROOT / part, Path(folder, part))
            Path(folder, name).write_text(text)
            return generate(Path(folder))

    def test_one_declaration_gives_c_and_go_and_the_reference(self):
        files = self.generate_with("include/wick/nn/gate.hpp", LAYER)
        for name, wanted in (
            ("src/capi/generated/makers.cpp", '{"Gate", wick::nn::make_Gate}'),
            ("src/capi/generated/makers.cpp", "return {made.passed, made.held};"),
            ("src/capi/generated/options.hpp", "WICK_OPTION(opening)"),
            ("go/nn/constructors_generated.go", "type Gate struct{ weighted }"),
            ("go/nn/constructors_generated.go", "NewGate(width int, options ...GateOption) *Gate"),
            (
                "go/nn/constructors_generated.go",
                "...GateForwardOption) (passed, held *wick.Tensor)",
            ),
            ("go/nn/options_generated.go", "sets the option opening. How wide the gate opens."),
            ("go/internal/option/types_generated.go", "func (WithStride) forNnGate() {}"),
            ("docs/nn.md", "| `double opening = 0.5` | How wide the gate opens. |"),
        ):
            self.assertIn(wanted, files[name])
        markers = files["go/internal/option/types_generated.go"]
        self.assertEqual(markers.count(") forNnGate() {}"), 3)

    def test_faults_are_named(self):
        for old, new, message in (
            ("/// Lets `width` elements pass.\n", "", "Gate needs a /// comment"),
            ("  /// How wide the gate opens.\n", "", "the option opening needs a /// comment"),
            ("opening = 0.5", "opening", "only plain members, with initialisers"),
            ("std::int64_t width", "float width", "Go has no form for width"),
            ("  Tensor weight;", "  using Module::Module;", "must declare its constructor"),
        ):
            with self.assertRaisesRegex(SchemaError, message):
                self.generate_with("include/wick/nn/gate.hpp", LAYER.replace(old, new))

    def test_a_hand_written_call_cannot_list_an_unknown_option(self):
        call = "// Options: [WithWings].\nfunc Fly(options ...FlyOption) {\n}\n"
        with self.assertRaisesRegex(SchemaError, "lists WithWings, which is no option"):
            self.generate_with("go/fly.go", call)
