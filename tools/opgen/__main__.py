"""Writes the generated files, or with --check, fails if any is stale."""

import argparse
import sys
from pathlib import Path

from . import c, cpp, go, reference
from .schema import SchemaError, read_schema

ROOT = Path(__file__).resolve().parents[2]
OUTPUTS = {
    "include/wick/generated/op_types.hpp": cpp.forward_declarations,
    "include/wick/generated/tensor_methods.inc": cpp.method_declarations,
    "src/ops/generated/tensor_methods.cpp": cpp.method_definitions,
    "src/ops/generated/autocast.hpp": cpp.autocast,
    "include/wick/generated/ops.h": c.header,
    "src/capi/generated/functions.cpp": c.functions,
    "src/capi/generated/table.cpp": c.table,
    "src/capi/generated/enumerators.hpp": c.enumerators,
    "go/ops_generated.go": go.ops,
    "go/options_generated.go": go.options,
    "docs/ops.md": reference.page,
}


def main() -> str | None:
    parser = argparse.ArgumentParser(prog="opgen", description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    try:
        schema = read_schema(ROOT / "include/wick/ops")
    except SchemaError as error:
        return f"opgen: {error}"
    stale = []
    for name, generate in OUTPUTS.items():
        path, text = ROOT / name, generate(schema)
        if path.exists() and path.read_text() == text:
            continue
        if check:
            stale.append(name)
        else:
            path.write_text(text)
    return f"opgen: run `make generate` to update {', '.join(stale)}" if stale else None


if __name__ == "__main__":
    sys.exit(main())
