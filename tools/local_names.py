"""Checks that no two files of a unity build's folder give one name to different local things.

Such files may be compiled as one. A second definition is then an error that depends on the batch,
and a second overload could take the first one's calls in silence.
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
COMPILED_ALONE = ("src/cpu/", "plugins/cuda/", "plugins/mpi/", "plugins/sim/", "/generated/")
# Files add to these on purpose, each for types of its own.
OVERLOAD_SETS = {"convert"}
UNNAMED_NAMESPACE = re.compile(r"^namespace \{\n(.*?)^\}  // namespace\n", re.MULTILINE | re.DOTALL)
# clang-format starts a namespace's declarations, and nothing else, in the first column.
DECLARATION = re.compile(
    r"^(?:(?:struct|class|enum class|concept) (\w+)(?: [{:=f]|;)"
    r"|(?!template|static_assert|using|namespace|WICK_)[\w\[][^(={;\n]*[ &*](\w+)(?:\(| =|\{|;))",
    re.MULTILINE,
)


def local_names(source: str) -> set[str]:
    bodies = "".join(UNNAMED_NAMESPACE.findall(source))
    return {kind or value for kind, value in DECLARATION.findall(bodies)} - OVERLOAD_SETS


def faults(root: Path) -> Iterator[str]:
    owners: dict[tuple[Path, str], list[str]] = defaultdict(list)
    for file in sorted(file for pattern in UNITED for file in root.glob(pattern)):
        path = file.relative_to(root)
        if not any(part in path.as_posix() for part in COMPILED_ALONE):
            for name in sorted(local_names(file.read_text())):
                owners[path.parent, name].append(path.name)
    for (folder, name), files in owners.items():
        if len(files) > 1:
            yield f"{folder}: {' and '.join(files)} each define {name}. Share one, or rename one"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).resolve().parents[1])) or None)
