"""Reads the layers, initialisers, optimizers, schedules and samplers from their headers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .schema import (
    COMMA_OUTSIDE_BRACES,
    DOC,
    ENUM,
    PARAMETER,
    Enum,
    Schema,
    SchemaError,
    Struct,
    Value,
    doc_of,
    read_enum,
)

HEADERS = (
    "nn/*.hpp",
    *(f"optim/{name}.hpp" for name in ("optimizer", "fused", "composed", "lbfgs", "clipping")),
    *("schedules.hpp", "grad_scaler.hpp", "data.hpp"),
)
# These hold other modules or are only bases, so each language has its own.
UNBOUND_HEADERS = ("containers.hpp", "copy.hpp", "module.hpp", "op_layers.hpp", "sequential.hpp")

TITLE = re.compile(r"(?:// .*\n)+")
NAMESPACE = re.compile(r"^namespace ([\w:]+) \{\n(.*?)^\}  // namespace \1$", re.M | re.S)
CLASS = re.compile(
    "^" + DOC + r"(?P<template>template <.*>\n)?(?P<keyword>class|struct) WICK_API (?P<name>\w+)"
    r"(?P<bases>[^{;]*)\{(?P<body>\}|\n(?s:.*?)\n\});",
    re.M,
)
STRUCT = re.compile("^" + DOC + r"struct (?P<name>\w+) \{\n(?P<body>(?:(?:  .*)?\n)*?)\};", re.M)
FIELD = re.compile(
    "^" + DOC + r"  (?!friend)(?P<type>\w[\w:<>, ]*) (?P<name>\w+)(?: = (?P<default>.+))?;", re.M
)
INITIALISER = re.compile(
    "^" + DOC + r"WICK_API Tensor (?P<name>\w+)\((?P<parameters>[^;]*)\);", re.M
)
FORWARD = re.compile(
    DOC + r"  \[\[nodiscard\]\] (?:virtual )?(?P<result>\w+)\s+forward\((?P<parameters>[^)]*)\)"
    r"\s+const(?! override)"
)
OUTER_ENUM = re.compile("^" + ENUM.pattern, re.M)
ACCESS = re.compile(r"^ (public|protected|private):$", re.M)


@dataclass(frozen=True)
class Signature:
    """Parameters, of which the last may be a struct whose members are given by name."""

    parameters: tuple[Value, ...]
    struct: Struct | None

    @property
    def required(self) -> list[Value]:
        return [parameter for parameter in self.parameters if parameter.default is None]

    @property
    def options(self) -> list[Value]:
        defaulted = [parameter for parameter in self.parameters if parameter.default is not None]
        return defaulted + list(self.struct.fields if self.struct else ())


@dataclass(frozen=True)
class Forward:
    """A `forward` that overrides none, and the class that declares it."""

    owner: str
    doc: str
    signature: Signature
    result: Struct | None


@dataclass(frozen=True)
class Constructor:
    """Something that C and Go make, or for an initialiser call, by its name."""

    kind: str
    namespace: str
    name: str
    doc: str
    signature: Signature
    ancestors: tuple[str, ...] = ()
    has_weight: bool = False
    forward: Forward | None = None


@dataclass
class Header:
    title: str
    introduction: str
    namespace: str = ""
    constructors: list[Constructor] = field(default_factory=list)
    structs: dict[str, Struct] = field(default_factory=dict)
    enums: dict[str, Enum] = field(default_factory=dict)

    @property
    def package(self) -> str:
        return self.namespace.split("::")[1]

    @property
    def loose_options(self) -> list[Struct]:
        """The options of the calls that C and Go spell by hand, such as a loader's."""
        taken = {c.signature.struct.name for c in self.constructors if c.signature.struct}
        return [s for s in self.structs.values() if s.is_options and s.name not in taken]


@dataclass(frozen=True)
class _Class:
    name: str
    doc: str
    is_template: bool
    # Every word of its base clause and its template's head, where a base can be an argument.
    base_words: tuple[str, ...]
    public: str


def _classes(text: str) -> Iterator[_Class]:
    for match in CLASS.finditer(text):
        first, *rest = ACCESS.split(match["body"])
        sections = [("public" if match["keyword"] == "struct" else "private", first)]
        sections += zip(rest[::2], rest[1::2], strict=True)
        public = "".join(section for access, section in sections if access == "public")
        words = re.findall(r"\w+", match["bases"] + (match["template"] or ""))
        yield _Class(match["name"], doc_of(match), bool(match["template"]), tuple(words), public)


def _structs(text: str) -> Iterator[Struct]:
    for match in STRUCT.finditer(text):
        members = FIELD.finditer(match["body"])
        fields = tuple(Value(m["type"], m["name"], m["default"], doc_of(m)) for m in members)
        struct = Struct(match["name"], fields, doc_of(match))
        unread = re.sub(r"  friend .*", "", FIELD.sub("", match["body"])).strip()
        if struct.is_options and (unread or any(member.default is None for member in fields)):
            raise SchemaError(f"{struct.name} may have only plain members, with initialisers")
        yield struct


class _Reader:
    def __init__(self, texts: list[str], ops: Schema) -> None:
        self.classes = {found.name: found for text in texts for found in _classes(text)}
        self.ops = ops

    def ancestors(self, name: str) -> list[str]:
        bases = [word for word in self.classes[name].base_words if word in self.classes]
        return [name, *(above for base in bases for above in self.ancestors(base))]

    def signature(self, text: str, header: Header) -> Signature:
        parameters = []
        for each in filter(None, map(str.split, COMMA_OUTSIDE_BRACES.split(text))):
            parsed = PARAMETER.fullmatch(" ".join(each))
            if parsed is None:
                raise SchemaError(f"a parameter has no name: {text}")
            parameters.append(Value(parsed["type"], parsed["name"], parsed["default"]))
        structs = self.ops.structs | header.structs
        if parameters and parameters[-1].plain_type in structs:
            return Signature(tuple(parameters[:-1]), structs[parameters[-1].plain_type])
        return Signature(tuple(parameters), None)

    def forward(self, ancestors: list[str], header: Header) -> Forward | None:
        """`Layer`'s own comes last, because a layer may declare a second one with more inputs."""
        for name in sorted(ancestors, key=lambda name: name == "Layer"):
            if match := FORWARD.search(self.classes[name].public):
                signature = self.signature(match["parameters"], header)
                return Forward(name, doc_of(match), signature, header.structs.get(match["result"]))
        return None

    def constructor(self, found: _Class, header: Header) -> Constructor | None:
        name, ancestors = found.name, self.ancestors(found.name)
        declared = re.search(rf"^  (?:explicit )?{name}\(([^)]*)\)", found.public, re.M)
        kind = _kind(ancestors, declared[1] if declared else "")
        if kind is None or found.is_template or name.endswith("Base"):
            return None
        if not found.doc:
            raise SchemaError(f"{name} needs a /// comment")
        if re.search(r"using (\w+)\S*::\1;", found.public):
            raise SchemaError(f"{name} must declare its constructor, to name its parameters")
        signature = self.signature(declared[1] if declared else "", header)
        # What is optimized or scheduled is not passed by name.
        if kind in ("optimizer", "schedule"):
            signature = Signature(signature.parameters[1:], signature.struct)
        public = "".join(self.classes[above].public for above in ancestors)
        return Constructor(
            kind,
            header.namespace,
            name,
            found.doc,
            signature,
            tuple(ancestors),
            has_weight="Tensor weight;" in public,
            forward=self.forward(ancestors, header) if kind == "layer" else None,
        )

    def initialisers(self, text: str, header: Header) -> Iterator[Constructor]:
        for match in INITIALISER.finditer(text):
            if not doc_of(match):
                raise SchemaError(f"{match['name']} needs a /// comment")
            whole = self.signature(match["parameters"], header)
            rest = Signature(whole.parameters[1:], whole.struct)
            yield Constructor("initialiser", header.namespace, match["name"], doc_of(match), rest)

    def header(self, text: str) -> Header:
        head = TITLE.match(text)
        if head is None:
            raise SchemaError("expected a comment with a title on the first line")
        title, _, introduction = " ".join(head[0].replace("// ", "").split()).partition(".")
        header = Header(title, introduction.strip())
        blocks = [(name, body) for name, body in NAMESPACE.findall(text) if name != "wick::detail"]
        header.namespace, body = blocks[0][0], "".join(body for _, body in blocks)
        header.structs = {struct.name: struct for struct in _structs(body)}
        header.enums = {match["name"]: read_enum(match) for match in OUTER_ENUM.finditer(body)}
        made = [self.constructor(found, header) for found in _classes(body)]
        header.constructors = [constructor for constructor in made if constructor]
        if header.namespace == "wick::nn::init":
            header.constructors += self.initialisers(body, header)
        return header


def _kind(ancestors: list[str], parameters: str) -> str | None:
    for base, kind in (("Module", "layer"), ("Optimizer", "optimizer"), ("Sampler", "sampler")):
        if base in ancestors[1:]:
            return kind
    is_schedule = parameters.startswith("Optimizer&") and ancestors[0] != "LRScheduler"
    return "schedule" if is_schedule else None


def read_classes(folder: Path, ops: Schema) -> list[Header]:
    texts = {path: path.read_text() for glob in HEADERS for path in sorted(folder.glob(glob))}
    reader = _Reader(list(texts.values()), ops)
    headers = []
    for path, text in texts.items():
        if path.name in UNBOUND_HEADERS:
            continue
        try:
            headers.append(reader.header(text))
        except SchemaError as error:
            raise SchemaError(f"{path}: {error}") from None
    return headers


def constructors(headers: list[Header], kind: str) -> list[Constructor]:
    return [each for header in headers for each in header.constructors if each.kind == kind]
