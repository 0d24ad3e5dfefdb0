"""The C functions and the by-name table. A typed function packs its arguments for the table."""

import json
import textwrap
from collections.abc import Iterator

from .cpp import NOTICE
from .schema import Enum, Op, Schema, Struct, Value, snake

# For each type: the C type, and the function that packs it.
C_TYPES = {
    "bool": ("wick_bool", "pack_bool"),
    "Flag": ("wick_bool", "pack_bool"),
    "double": ("double", "wick_float"),
    "int64_t": ("int64_t", "wick_int"),
    "optional<int64_t>": ("int64_t", "pack_optional_int"),
    "optional<bool>": ("wick_value", "pack"),
    "optional<double>": ("wick_value", "pack"),
    "Scalar": ("wick_value", "pack"),
    "DType": ("wick_dtype", "pack_dtype"),
    "optional<DType>": ("wick_dtype", "pack_dtype"),
    "Device": ("wick_device", "pack_device"),
    "optional<Device>": ("wick_device", "pack_device"),
    "optional<Generator>": ("wick_generator", "pack_handle"),
    "Tensor": ("wick_tensor", "pack_tensor"),
    "OptionalTensor": ("wick_tensor", "pack_tensor"),
    "Operand": ("wick_tensor", "pack_tensor"),
    "Shape": ("wick_ints", "pack"),
    "Ints": ("wick_ints", "pack"),
    "Floats": ("wick_values", "pack"),
    "string_view": ("const char*", "pack_text"),
    "vector<Tensor>": ("wick_tensors", "pack"),
    "vector<Index>": ("wick_values", "pack"),
}
LISTS = ("wick_ints", "wick_values")
ENUM = ("int64_t", "wick_int")
RESULTS = {"Tensor": "wick_tensor*", "bool": "wick_bool*", "std::vector<Tensor>": "wick_tensors*"}
HELD_TYPES = {"Flag": "bool", "Operand": "HeldOperand", "OptionalTensor": "MaybeTensor"}


def _enumerator(enum: str, value: str) -> str:
    return f"WICK_{snake(enum)}_{snake(value)}".upper()


def _c_type(value: Value, schema: Schema) -> tuple[str, str]:
    return ENUM if value.type in schema.enums else C_TYPES[value.plain_type]


def _default(value: Value, schema: Schema) -> str:
    c_type, default = _c_type(value, schema)[0], value.default or ""
    if value.type in schema.enums:
        return _enumerator(*default.split("::"))
    if c_type in LISTS:
        return "{NULL, 0}"
    if c_type == "wick_value":
        return "{NULL, WICK_VALUE_NONE, 0, 0, 0, NULL}"
    if default == "{}":
        return "0" if c_type in ("wick_tensor", "wick_generator") else "WICK_DEFAULT"
    return {"true": "1", "false": "0"}.get(default, default)


def _comment(text: str) -> str:
    return textwrap.fill(f"/* {text} */", 100, subsequent_indent=" * ")


def _member(option: Value) -> str:
    """Each struct starts with its own `size`."""
    return "sizes" if option.name == "size" else option.name


def _options_type(struct: Struct, schema: Schema) -> str:
    name = f"wick_{snake(struct.name)}"
    members = "".join(f"  {_c_type(m, schema)[0]} {_member(m)};\n" for m in struct.fields)
    defaults = ", ".join(_default(member, schema) for member in struct.fields)
    return (
        f"typedef struct {name} {{\n  size_t size;\n{members}}} {name};\n"
        f"#define {name.upper()}_INIT \\\n  {{sizeof({name}), {defaults}}}\n"
    )


def _forms(op: Op, schema: Schema) -> Iterator[tuple[str, list[tuple[str, str, str]]]]:
    """Each C function's name, and its parameters as type, name and packer."""
    name = "wick_" + op.name.removesuffix("_")
    ending = "_" * op.name.endswith("_")
    typed = [(*_c_type(p, schema), p) for p in op.parameters]
    yield name + ending, [(c_type, p.name, packer) for c_type, packer, p in typed]
    numbers = [p for p in op.parameters if p.plain_type == "Operand" and p is not op.receiver]
    if numbers:
        scalar = [(*C_TYPES["Scalar"], p) if p in numbers else (t, f, p) for t, f, p in typed]
        yield f"{name}_scalar{ending}", [(c_type, p.name, packer) for c_type, packer, p in scalar]


def _results(op: Op, schema: Schema) -> dict[str, str]:
    if op.kind == "in_place":
        return {}
    if op.result in schema.structs:
        return dict.fromkeys(schema.result_names(op, "_result"), "wick_tensor*")
    return {"result": RESULTS[op.result]}


def _signature(name: str, parameters: list[tuple[str, str, str]], op: Op, schema: Schema) -> str:
    listed = [f"{c_type} {parameter}" for c_type, parameter, _ in parameters]
    if op.options:
        listed.append(f"const wick_{snake(op.options.name)}* options")
    listed += [f"{c_type} {result}" for result, c_type in _results(op, schema).items()]
    return f"wick_error* {name}({', '.join(listed)})"


def header(schema: Schema) -> str:
    lines = [
        _comment(NOTICE[3:].strip() + " wick.h includes it."),
        _comment(
            "Start options from their _INIT macro. An empty list or a NONE value in them is "
            "the default. A _scalar function takes numbers where its namesake takes tensors. "
            "Of several results, one that the op leaves undefined is 0."
        ),
        "",
    ]
    for enum in schema.enums.values():
        values = ",\n".join(f"  {_enumerator(enum.name, v)} = {n}" for v, n in enum.values.items())
        lines.append(f"enum {{\n{values}\n}};\n")
    lines += [_options_type(s, schema) for s in schema.structs.values() if s.is_options]
    for op in schema.ops:
        lines.append(_comment(op.doc))
        lines += [f"WICK_API {_signature(*form, op, schema)};" for form in _forms(op, schema)]
        lines.append("")
    return "\n".join(lines)


def functions(schema: Schema) -> str:
    lines = [NOTICE, '#include "capi/typed_call.hpp"\n', "using namespace wick::capi;\n"]
    for number, op in enumerate(schema.ops):
        for name, parameters in _forms(op, schema):
            lines.append(_signature(name, parameters, op, schema) + " {")
            values = [f"{packer}({parameter})" for _, parameter, packer in parameters]
            if op.options:
                options = f"wick_{snake(op.options.name)}"
                lines.append(f"  {options} given = {options.upper()}_INIT;")
                lines.append(
                    "  if (wick_error* error = read_options(options, given)) return error;"
                )
                for member in op.options.fields:
                    c_type, packer = _c_type(member, schema)
                    packer = "pack_optional" if c_type in LISTS else packer
                    values.append(f"{packer}(given.{_member(member)})")
            results = ", ".join(_results(op, schema))
            lines.append(
                f"  return call_typed({number}, {{{', '.join(values)}}}, {{{results}}});\n}}\n"
            )
    return "\n".join(lines)


def _thunk(op: Op, schema: Schema) -> str:
    lines = [f"void call_{op.name}(const Arguments& arguments, Results& results) {{"]
    for parameter in op.parameters:
        held = HELD_TYPES.get(
            parameter.plain_type, parameter.type.removeprefix("const ").removesuffix("&")
        )
        start = parameter.default or ("0" if held == "Scalar" else "{}")
        lines.append(f"  {held} {parameter.name} = {start};")
    names = [parameter.name for parameter in op.parameters]
    targets = names + [f"options.{member.name}" for member in op.all_parameters[len(names) :]]
    if op.options:
        lines.append(f"  {op.options.name} options;")
        names.append("options")
    lines.append(f"  arguments.read({', '.join(targets)});")
    call = f"wick::{op.function}({', '.join(names)})"
    if op.kind == "in_place":
        lines.append(f"  {call};\n  results.set_none();")
    elif op.result in schema.structs:
        members = ", ".join(f"made.{member.name}" for member in schema.structs[op.result].fields)
        lines.append(f"  const {op.result} made = {call};")
        lines.append(f"  results.set(std::vector{{{members}}});")
    else:
        lines.append(f"  results.set({call});")
    return "\n".join([*lines, "}\n"])


def enumerators_function(enum: Enum) -> str:
    listed = ", ".join(f'capi::Enumerator{{{n}, "{text}"}}' for n, text in enum.spellings.items())
    return (
        f"constexpr auto enumerators_of({enum.name} /*type*/) {{\n"
        f"  return std::array{{{listed}}};\n}}\n"
    )


def enumerators(schema: Schema) -> str:
    lines = [
        f"{NOTICE}#pragma once\n\n#include <wick/generated/op_types.hpp>\n",
        '#include <array>\n\n#include "capi/enumerator.hpp"\n\nnamespace wick::capi {\n',
    ]
    lines += map(enumerators_function, schema.enums.values())
    return "\n".join([*lines, "}  // namespace wick::capi\n"])


def table(schema: Schema) -> str:
    lines = [NOTICE, "#include <wick/ops.hpp>\n", '#include "capi/op_table.hpp"\n']
    lines.append("namespace wick::capi {\nnamespace {\n")
    described: dict[str, str] = {}
    rows = []
    for op in schema.ops:
        pointers = []
        for position, parameter in enumerate(op.all_parameters):
            default = json.dumps(parameter.default) if parameter.default else "nullptr"
            option = int(position >= len(op.parameters))
            info = f'"{parameter.name}", "{parameter.plain_type}", {default}, {option}'
            if info not in described:
                described[info] = f"kParameter{len(described)}"
                lines.append(f"constexpr auto {described[info]} = parameter_info({info});")
            pointers.append("&" + described[info])
        lines.append(f"constexpr std::array k_{op.name}{{{', '.join(pointers)}}};")
        lines.append(_thunk(op, schema))
        result = op.result.replace("std::", "")
        facts = f'"{op.name}", {json.dumps(op.doc)}, "{op.kind}", "{result}", k_{op.name}'
        rows.append(f"    {{op_info({facts}), call_{op.name}}},")
    lines += [f"constexpr std::array<OpEntry, {len(rows)}> kOps{{{{", *rows, "}};\n"]
    lines.append("}  // namespace\n\nstd::span<const OpEntry> op_table() { return kOps; }\n")
    return "\n".join([*lines, "}  // namespace wick::capi\n"])
