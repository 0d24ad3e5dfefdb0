"""Checks that no two files of a unity build's folder give one name to different local things.

Such files may be compiled as one. A second definition is then an error that depends on the batch,
and a second overload could take the first one's calls in silence. So could a local name that hides
one from a header, because lookup inside an unnamed namespace stops at the first match.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

UNITED = (
    "tests/*/*_test.cpp",
    "src/*/**/*.cpp",
    "models/*/**/*.cpp",
    "cli/**/*.cpp",
    "plugins/*/**/*.cpp",
)
HEADERS = [f"{top}/**/*.hpp" for top in ("include", "src", "models", "cli", "plugins")]
COMPILED_ALONE = ("src/cpu/", "plugins/cuda/", "plugins/mpi/", "plugins/sim/", "/generated/")
# Files add to these on purpose, each for types of its own.
OVERLOAD_SETS = {"convert"}
UNNAMED_NAMESPACE = re.compile(r"^namespace \{\n(.*?)^\}  // namespace\n", re.MULTILINE | re.DOTALL)
# clang-format starts a namespace's declarations, and nothing else, in the first column.
DECLARATION = re.compile(
    r"^(?:(?:struct|class|union|enum class|concept) (?:WICK_API )?(\w+)(?: [{:=f]|;)"
    r"|(?!template|static_assert|using|namespace|WICK_)[\w\[][^(={;\n]*[ &*](\w+)(?:\(| =|\{|;))",
    re.MULTILINE,
)


def _declared(code: str) -> set[str]:
    return {kind or value for kind, value in DECLARATION.findall(code)} - OVERLOAD_SETS


def _folder_faults(bodies: dict[str, str], in_headers: set[str]) -> Iterator[str]:
    """`bodies` has the code in the unnamed namespaces of each file."""
    owners: dict[str, list[str]] = defaultdict(list)
    for file, body in bodies.items():
        for name in sorted(_declared(body)):
            owners[name].append(file)
    for name, files in owners.items():
        if len(files) > 1:
            yield f"{' and '.join(files)} each define {name}. Share one, or rename one"
        elif name in in_headers:
            use = re.compile(rf"(?<![\w.:>]){name}\b" + (r"\(" if name.islower() else ""))
            for other in (f for f in bodies if f > files[0] and use.search(bodies[f])):
                yield f"{name} of {files[0]} would hide a header's from {other}. Rename it"


def faults(root: Path) -> Iterator[str]:
    headers = [file for pattern in HEADERS for file in root.glob(pattern)]
    in_headers = _declared("".join(file.read_text() for file in headers))
    folders: dict[Path, dict[str, str]] = defaultdict(dict)
    for file in sorted(file for pattern in UNITED for file in root.glob(pattern)):
        path = file.relative_to(root)
        if not any(part in path.as_posix() for part in COMPILED_ALONE):
            code = "".join(UNNAMED_NAMESPACE.findall(file.read_text()))
            folders[path.parent][path.name] = re.sub(r'//.*|"(?:[^"\\\n]|\\.)*"', "", code)
    for folder, bodies in folders.items():
        yield from (f"{folder}: {fault}" for fault in _folder_faults(bodies, in_headers))


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).resolve().parents[1])) or None)
