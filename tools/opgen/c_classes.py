"""The tables through which C makes and runs what is not an op, by name.

Each function stands in the namespace of its class, so that types are found as in the header.
"""

from collections.abc import Iterable

from .c import enumerators_function
from .classes import Constructor, Forward, Header, Signature, constructors
from .cpp import NOTICE
from .schema import Schema, Struct, Value

# These have two forms of `forward`, between which capi/layers.cpp chooses.
HAND_WRITTEN_FORWARDS = {"MaxPoolBase", "ConvTransposeBase"}
# For each kind: the result, the parameter before the arguments, and the body's last line.
KINDS = {
    "layer": ("std::unique_ptr<Module>", "", "return std::make_unique<{name}>({values});"),
    "initialiser": ("void", "const Tensor& x", "{name}({values});"),
    "optimizer": (
        "std::unique_ptr<Optimizer>",
        "const std::vector<Tensor>& parameters",
        "return std::make_unique<{name}>({values});",
    ),
    "schedule": ("capi::Schedule::Scheduler", "Optimizer& optimizer", "return {name}({values});"),
    "sampler": ("Sampler", "", "return {name}({values});"),
}


def _in_namespace(name: str, lines: Iterable[str]) -> list[str]:
    return [f"namespace {name} {{\n", *lines, f"}}  // namespace {name}\n"]


def _bind_options(struct: Struct) -> str:
    members = "".join(f",\n      WICK_OPTION({member.name})" for member in struct.fields)
    return (
        "template <class... Leading>\n"
        f"void bind_options(wick_values values, {struct.name}& options, const Leading&... leading)"
        f" {{\n  capi::bind_arguments(values, leading...{members});\n}}\n"
    )


def _structs_in_use(headers: list[Header]) -> list[Struct]:
    every = [each for header in headers for each in header.constructors]
    signatures = [each.signature for each in every]
    signatures += [each.forward.signature for each in every if each.forward]
    loose = [struct for header in headers for struct in header.loose_options]
    return [signature.struct for signature in signatures if signature.struct] + loose


def options(headers: list[Header], ops: Schema) -> str:
    used = _structs_in_use(headers)
    lines = [f"{NOTICE}#pragma once\n", "#include <wick/nn.hpp>\n", '#include "capi/makers.hpp"\n']
    lines += _in_namespace("wick", (_bind_options(s) for s in ops.structs.values() if s in used))
    for header in headers:
        functions = [enumerators_function(enum) for enum in header.enums.values()]
        functions += [_bind_options(s) for s in header.structs.values() if s in used]
        if functions:
            lines += _in_namespace(header.namespace, functions)
    return "\n".join(lines)


def _reading(
    signature: Signature, layers: set[str], indent: str
) -> tuple[list[str], str, list[str]]:
    """The declarations of some locals, the call that fills them, and the values to pass on."""

    def binding(parameter: Value) -> str:
        maker = "needed" if parameter.default is None else "option"
        return f'capi::{maker}("{parameter.name}", {parameter.name})'

    declarations, values = [], []
    for parameter in signature.parameters:
        held = parameter.type.removeprefix("const ").removesuffix("&")
        values.append("*" * (held in layers) + parameter.name)
        start = parameter.default or ("0" if held == "Scalar" else "{}")
        held = f"std::shared_ptr<{held}>" if held in layers else held
        declarations.append(f"{indent}{held} {parameter.name} = {start};")
    bindings = [binding(parameter) for parameter in signature.parameters]
    if signature.struct is None:
        return declarations, f"capi::bind_arguments({', '.join(['arguments', *bindings])});", values
    declarations.append(f"{indent}{signature.struct.name} options;")
    call = f"bind_options({', '.join(['arguments', 'options', *bindings])});"
    return declarations, call, [*values, "options"]


def _maker(constructor: Constructor, layers: set[str]) -> str:
    result, first, last = KINDS[constructor.kind]
    declarations, read, values = _reading(constructor.signature, layers, "  ")
    parameters = ", ".join(filter(None, (first, "wick_values arguments")))
    passed = ", ".join(first.split()[-1:] + values)
    return "\n".join(
        [
            f"static {result} make_{constructor.name}({parameters}) {{",
            *declarations,
            f"  {read}",
            f"  {last.format(name=constructor.name, values=passed)}\n}}\n",
        ]
    )


def _forward_case(forward: Forward) -> str:
    declarations, read, values = _reading(forward.signature, set(), "    ")
    members = [f"made.{member.name}" for member in forward.result.fields] if forward.result else []
    return "\n".join(
        [
            f"  if (const auto* known = dynamic_cast<const {forward.owner}*>(&module)) {{",
            *declarations,
            f"    capi::as_forward([&] {{ {read} }});",
            f"    const auto made = (*known)({', '.join(values)});",
            f"    return {{{', '.join(members or ['made'])}}};\n  }}",
        ]
    )


def _forwards(layers: list[Constructor]) -> list[str]:
    found = {each.forward.owner: each.forward for each in layers if each.forward}
    # A layer that declares a second `forward` must be tried before its base.
    owners = sorted(found.keys() - HAND_WRITTEN_FORWARDS, key=lambda name: (name == "Layer", name))
    return [
        "static std::vector<Tensor> run_forward(const Module& module, wick_values arguments) {",
        *(_forward_case(found[owner]) for owner in owners),
        '  fail(ErrorKind::Value, "this module only holds others, and has no forward");\n}\n',
    ]


def copiers(headers: list[Header]) -> str:
    """Lets `deep_copy` copy each built-in layer that it finds behind a pointer."""
    lines = [NOTICE, "#include <wick/nn.hpp>\n", '#include "nn/copy.hpp"\n']
    body = [f"  register_copy<{layer.name}>();" for layer in constructors(headers, "layer")]
    lines += _in_namespace("wick::nn", ["void register_layer_copies() {", *body, "}\n"])
    return "\n".join(lines)


def makers(headers: list[Header]) -> str:
    layers = constructors(headers, "layer")
    names = {layer.name for layer in layers}
    lines = [NOTICE, '#include "capi/generated/options.hpp"\n']
    for header in headers:
        if header.constructors:
            functions = (_maker(constructor, names) for constructor in header.constructors)
            lines += _in_namespace(header.namespace, functions)
    lines += _in_namespace("wick::nn", _forwards(layers))
    tables = []
    for kind in KINDS:
        row = f"{kind.capitalize()}Maker"
        tables.append(f"std::span<const {row}> {kind}_makers() {{")
        tables.append(f"  static constexpr auto kMakers = std::to_array<{row}>({{")
        for each in constructors(headers, kind):
            tables.append(f'      {{"{each.name}", {each.namespace}::make_{each.name}}},')
        tables.append("  });\n  return kMakers;\n}\n")
    tables.append(
        "std::vector<Tensor> call_forward(const nn::Module& module, wick_values arguments) {"
    )
    tables.append("  return nn::run_forward(module, arguments);\n}\n")
    return "\n".join(lines + _in_namespace("wick::capi", tables))
