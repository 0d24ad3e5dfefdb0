"""Reads the op headers. Anything that it does not understand is an error, never skipped."""

import re
from dataclasses import dataclass, field
from pathlib import Path

AUTOCAST = ("keep", "lower", "float32", "gpu_float32", "gpu_promote")
PLAIN_TYPES = {"bool", "double", "std::int64_t", "Scalar", "DType", "Device"}
PARAMETER_TYPES = PLAIN_TYPES | {
    "Flag",
    "std::optional<std::int64_t>",
    "std::optional<double>",
    "std::string_view",
    "const Tensor&",
    "const OptionalTensor&",
    "const Operand&",
    "const Shape&",
    "const Ints&",
    "const Floats&",
    "const std::vector<Tensor>&",
    "const std::vector<Index>&",
}
OPTION_TYPES = PLAIN_TYPES | {
    "Ints",
    "Floats",
    "OptionalTensor",
    "std::optional<bool>",
    "std::optional<std::int64_t>",
    "std::optional<double>",
    "std::optional<DType>",
    "std::optional<Device>",
    "std::optional<Generator>",
}
RESULT_TYPES = {"Tensor", "bool", "std::vector<Tensor>"}

DOC = r"(?P<doc>(?:[ ]*///.*\n)*)"
FRAME = re.compile(
    r"// (?P<title>.+)\n#pragma once\n(?:#include .+\n|\n)*"
    r"namespace wick \{\n(?P<body>(?s:.*))\}  // namespace wick\n"
)
STRUCT = re.compile(DOC + r"struct (?P<name>\w+) \{\n(?P<body>(?:  .*\n)*)\};\n")
FIELD = re.compile(DOC + r"  (?P<type>\S+) (?P<name>\w+)(?: = (?P<default>.+))?;\n")
ENUM = re.compile(DOC + r"enum class (?P<name>\w+) : std::uint8_t \{(?P<body>[^}]*)\};\n")
OP = re.compile(
    DOC + r"WICK_(?P<kind>OP|VIEW|IN_PLACE)\((?P<name>\w+)(?:, (?P<autocast>\w+))?\)\s+"
    r"(?P<result>\S+)\s+(?P<function>\w+)\((?P<parameters>[^;]*)\);\n"
)
DELETED = re.compile(
    DOC + r"(?P<template>template <.*>\n)?(?P<result>\S+)\s+(?P<function>\w+)"
    r"\(const Tensor& \w+,?\s*(?P<parameters>[^;]*)\) = delete;\n"
)
PARAMETER = re.compile(r"(?P<type>.+?) (?P<name>\w+)(?: = (?P<default>.+))?")
COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{]*\})")


def snake(name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z][a-z])", "_", name).lower()


class SchemaError(Exception):
    """A declaration that breaks the rules."""


@dataclass(frozen=True)
class Value:
    """A parameter, an option or a member of a result."""

    type: str
    name: str
    default: str | None
    doc: str = ""

    @property
    def plain_type(self) -> str:
        return self.type.removeprefix("const ").removesuffix("&").replace("std::", "")


@dataclass(frozen=True)
class Struct:
    name: str
    fields: tuple[Value, ...]
    doc: str = ""

    @property
    def is_options(self) -> bool:
        return self.name.endswith("Options")


@dataclass(frozen=True)
class Enum:
    name: str
    doc: str
    values: dict[str, int]

    @property
    def spellings(self) -> dict[int, str]:
        """What a call by name may give in place of each number."""
        return {number: snake(value) for value, number in self.values.items()}


@dataclass(frozen=True)
class Op:
    name: str
    function: str
    kind: str
    autocast: str
    doc: str
    result: str
    parameters: tuple[Value, ...]
    options: Struct | None

    @property
    def all_parameters(self) -> tuple[Value, ...]:
        return self.parameters + (self.options.fields if self.options else ())

    @property
    def receiver(self) -> Value | None:
        """The parameter that a method is called on: `self`, or else a leading tensor."""
        named = next((p for p in self.parameters if p.name == "self"), self.parameters[0])
        return named if named.type in ("const Tensor&", "const Operand&") else None


@dataclass(frozen=True)
class Deleted:
    """A form of a C++ call that must not compile, without its leading tensor."""

    doc: str
    template: str
    result: str
    function: str
    parameters: str


@dataclass
class Family:
    title: str
    ops: list[Op] = field(default_factory=list)


@dataclass
class Schema:
    families: list[Family] = field(default_factory=list)
    structs: dict[str, Struct] = field(default_factory=dict)
    enums: dict[str, Enum] = field(default_factory=dict)
    deleted: list[Deleted] = field(default_factory=list)

    @property
    def ops(self) -> list[Op]:
        return [op for family in self.families for op in family.ops]

    def result_names(self, op: Op, suffix: str) -> list[str]:
        """The members of an op's result. One that is named as a parameter gets the suffix."""
        taken = {parameter.name for parameter in op.parameters}
        return [m.name + suffix * (m.name in taken) for m in self.structs[op.result].fields]


def doc_of(match: re.Match[str]) -> str:
    return " ".join(line.strip().removeprefix("/// ") for line in match["doc"].splitlines())


def _struct(match: re.Match[str]) -> Struct:
    if FIELD.sub("", match["body"]):
        raise SchemaError(f"{match['name']} has more than plain members")
    members = FIELD.finditer(match["body"])
    return Struct(
        match["name"], tuple(Value(m["type"], m["name"], m["default"], doc_of(m)) for m in members)
    )


def read_enum(match: re.Match[str]) -> Enum:
    entries = [entry.split("=") for entry in match["body"].split(",") if entry.strip()]
    if any(len(entry) != 2 for entry in entries):
        raise SchemaError(f"each value of {match['name']} needs its number")
    return Enum(
        match["name"], doc_of(match), {name.strip(): int(number) for name, number in entries}
    )


def _check_struct(struct: Struct, schema: Schema) -> None:
    allowed = OPTION_TYPES | schema.enums.keys() if struct.is_options else {"Tensor"}
    if not struct.is_options and len(struct.fields) < 2:
        raise SchemaError(f"{struct.name} is a result, so it needs two members or more")
    for member in struct.fields:
        if member.type not in allowed:
            raise SchemaError(f"{struct.name}::{member.name} cannot be a {member.type}")
        if struct.is_options and member.default is None:
            raise SchemaError(f"{struct.name}::{member.name} needs an initialiser")


def _parameters(match: re.Match[str], schema: Schema) -> tuple[tuple[Value, ...], Struct | None]:
    parameters = []
    for text in COMMA_OUTSIDE_BRACES.split(match["parameters"]):
        parsed = PARAMETER.fullmatch(" ".join(text.split()))
        if parsed is None:
            raise SchemaError(f"{match['name']} has a parameter with no name")
        parameters.append(Value(parsed["type"], parsed["name"], parsed["default"]))
    last = parameters[-1]
    options = schema.structs.get(last.type.removeprefix("const ").removesuffix("&"))
    if options is not None and (parameters.pop().name, last.default) != ("options", "{}"):
        raise SchemaError(f"the options of {match['name']} must be declared as `options = {{}}`")
    if not parameters:
        raise SchemaError(f"{match['name']} needs a parameter beside its options")
    for parameter in parameters:
        if parameter.type not in PARAMETER_TYPES | schema.enums.keys():
            raise SchemaError(f"{match['name']}: {parameter.name} cannot be a {parameter.type}")
    return tuple(parameters), options


def _op(match: re.Match[str], schema: Schema) -> Op:
    name, kind = match["name"], match["kind"].lower()
    known = {op.name for op in schema.ops}
    if name in known:
        raise SchemaError(f"the name {name} is taken")
    if (kind == "in_place") != name.endswith("_"):
        raise SchemaError(f"{name}: the ops that work in place, and only those, end in _")
    if (match["autocast"] in AUTOCAST) != (kind == "op"):
        raise SchemaError(f"{name}: WICK_OP alone takes an autocast policy, one of {AUTOCAST}")
    if match["result"] not in RESULT_TYPES and match["result"] not in schema.structs:
        raise SchemaError(f"{name} cannot return a {match['result']}")
    doc = doc_of(match) or (
        f"`{name[:-1]}`, in place." if kind == "in_place" and name[:-1] in known else ""
    )
    if not doc:
        raise SchemaError(f"{name} needs a /// comment")
    autocast = match["autocast"] or "keep"
    return Op(
        name, match["function"], kind, autocast, doc, match["result"], *_parameters(match, schema)
    )


def _deleted(match: re.Match[str]) -> Deleted:
    parameters = " ".join(match["parameters"].split())
    template = match["template"] or ""
    return Deleted(doc_of(match), template, match["result"], match["function"], parameters)


def _read_body(body: str, schema: Schema) -> None:
    while body := body.lstrip("\n"):
        if match := OP.match(body):
            schema.families[-1].ops.append(_op(match, schema))
        elif match := DELETED.match(body):
            schema.deleted.append(_deleted(match))
        elif match := STRUCT.match(body):
            schema.structs[match["name"]] = _struct(match)
        elif match := ENUM.match(body):
            schema.enums[match["name"]] = read_enum(match)
        else:
            line = next(line for line in body.splitlines() if not line.startswith("///"))
            raise SchemaError(f"this is no op, struct or enum: {line}")
        body = body[match.end() :]


def read_schema(folder: Path) -> Schema:
    schema = Schema()
    for header in sorted(folder.glob("*.hpp")):
        try:
            frame = FRAME.fullmatch(header.read_text())
            if frame is None:
                raise SchemaError("expected a title, #pragma once, includes and namespace wick")
            schema.families.append(Family(frame["title"]))
            _read_body(frame["body"], schema)
        except SchemaError as error:
            raise SchemaError(f"{header}: {error}") from None
    for struct in schema.structs.values():
        _check_struct(struct, schema)
    return schema
