"""Reads the functions and structs of the hand-written C headers."""

import re
from dataclasses import dataclass
from pathlib import Path

from .schema import SchemaError

NOISE = re.compile(r"/\*.*?\*/|//[^\n]*|^#[^\n]*", re.DOTALL | re.MULTILINE)
FUNCTION = re.compile(
    r"^(?:WICK_API )?(?P<result>(?:const )?\w+\*?)\s+(?P<name>wick_\w+)\((?P<parameters>[^)]*)\);",
    re.MULTILINE,
)
STRUCT = re.compile(r"typedef struct (?P<name>\w+) \{(?P<members>[^}]*)\}")
HANDLE = re.compile(r"typedef wick_handle (\w+);")
CONSTANT = re.compile(r"\b(WICK_\w+) = (-?\d+)")
VARIABLE = re.compile(r"(?P<type>[\w *]+) (?P<name>\w+)(?:\[(?P<length>\w+)\])?")


@dataclass(frozen=True)
class Variable:
    type: str
    name: str
    length: str | None = None


@dataclass(frozen=True)
class Function:
    name: str
    result: str
    parameters: tuple[Variable, ...]


@dataclass(frozen=True)
class Library:
    name: str
    functions: list[Function]
    # The text of each struct's members, by its name.
    structs: dict[str, str]
    handles: set[str]
    constants: dict[str, int]


def variables(text: str, separator: str) -> tuple[Variable, ...]:
    found = []
    for declaration in (" ".join(part.split()) for part in text.split(separator)):
        if declaration in ("", "void"):
            continue
        match = VARIABLE.fullmatch(declaration.replace("struct ", ""))
        if match is None:
            raise SchemaError(f"cannot read the C declaration {declaration!r}")
        found.append(Variable(match["type"], match["name"], match["length"]))
    return tuple(found)


def read_library(name: str, headers: list[Path]) -> Library:
    text = NOISE.sub("", "\n".join(header.read_text() for header in headers))
    return Library(
        name,
        [
            Function(match["name"], match["result"], variables(match["parameters"], ","))
            for match in FUNCTION.finditer(text)
        ],
        {match["name"]: match["members"] for match in STRUCT.finditer(text)},
        set(HANDLE.findall(text)),
        {constant: int(value) for constant, value in CONSTANT.findall(text)},
    )


def read_libraries(root: Path) -> tuple[Library, Library]:
    """The core library, and the models library."""
    include = root / "include/wick"
    core = [*sorted(include.glob("c/*.h")), root / "src/capi/binding/functions.hpp"]
    models = [include / "models.h", *sorted(include.glob("models/*.h"))]
    return read_library("core", core), read_library("models", models)


def read_version(root: Path) -> str:
    text = (root / "include/wick/version.h").read_text()
    return ".".join(re.findall(r"#define WICK_VERSION_[A-Z]+ (\d+)", text))
