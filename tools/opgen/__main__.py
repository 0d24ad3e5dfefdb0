"""Writes the generated files, or with --check, fails if any is stale."""

import argparse
import sys
from pathlib import Path

from . import binding, c, c_classes, class_reference, cpp, go, go_classes, reference
from .c_abi import read_libraries, read_version
from .classes import Header, read_classes
from .frames import Frames
from .go_options import Options
from .schema import Schema, SchemaError, read_schema

ROOT = Path(__file__).resolve().parents[2]
FROM_OPS = {
    "include/wick/generated/op_types.hpp": cpp.forward_declarations,
    "include/wick/generated/tensor_methods.inc": cpp.method_declarations,
    "src/ops/generated/tensor_methods.cpp": cpp.method_definitions,
    "src/ops/generated/autocast.hpp": cpp.autocast,
    "include/wick/generated/ops.h": c.header,
    "src/capi/generated/functions.cpp": c.functions,
    "src/capi/generated/table.cpp": c.table,
    "src/capi/generated/enumerators.hpp": c.enumerators,
    "docs/ops.md": reference.page,
}


def go_files(folder: Path, ops: Schema, headers: list[Header]) -> dict[str, str]:
    options = Options((folder / "go.mod").read_text().split()[1], set(ops.enums))
    # The calls come first, because they say which options there are.
    files = {"ops_generated.go": go.ops(ops, options)}
    for package in dict.fromkeys(header.package for header in headers):
        made = go_classes.package_file(package, headers, options)
        files[f"{package}/constructors_generated.go"] = made
    options.add_hand_written(folder)
    files["options_generated.go"] = options.package_file("wick", go.enums(ops))
    for package in sorted({call.package for call in options.calls} - {"wick"}):
        enums = go_classes.enums(package, headers)
        files[f"{package}/options_generated.go"] = options.package_file(package, enums)
    files["internal/option/types_generated.go"] = options.internal_file()
    return files


def binding_files(root: Path, ops: Schema) -> dict[str, str]:
    libraries = read_libraries(root)
    frames = Frames(libraries)
    release = read_version(root), binding.fingerprint(libraries, frames, ops)
    files = {}
    for library, folder in zip(libraries, ("src", "models"), strict=True):
        files[f"{folder}/capi/generated/entries.cpp"] = binding.table(library, frames, *release)
        callers = binding.callers(library, frames, *release)
        files[f"go/internal/abi/{library.name}_generated.go"] = callers
    return files


def generate(root: Path) -> dict[str, str]:
    """The text of each generated file, by its path."""
    ops = read_schema(root / "include/wick/ops")
    headers = read_classes(root / "include/wick", ops)
    return {
        **{name: write(ops) for name, write in FROM_OPS.items()},
        "src/capi/generated/options.hpp": c_classes.options(headers, ops),
        "src/capi/generated/makers.cpp": c_classes.makers(headers),
        "src/nn/generated/copiers.cpp": c_classes.copiers(headers),
        "docs/nn.md": class_reference.layers(headers, ops),
        "docs/optim.md": class_reference.training(headers, ops),
        **binding_files(root, ops),
        **{f"go/{name}": text for name, text in go_files(root / "go", ops, headers).items()},
    }


def main() -> str | None:
    parser = argparse.ArgumentParser(prog="opgen", description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    try:
        files = generate(ROOT)
    except SchemaError as error:
        return f"opgen: {error}"
    stale = []
    for name, text in files.items():
        path = ROOT / name
        if path.exists() and path.read_text() == text:
            continue
        if check:
            stale.append(name)
        else:
            path.write_text(text)
    return f"opgen: run `make generate` to update {', '.join(stale)}" if stale else None


if __name__ == "__main__":
    sys.exit(main())
