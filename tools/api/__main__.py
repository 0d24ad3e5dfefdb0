"""Compares the build with the snapshot under api/. With --write, it first rewrites that."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from tools.api import headers, rules

ROOT = Path(__file__).resolve().parents[2]


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, cwd=ROOT, text=True)


def program_lines(*command: str) -> Iterator[str]:
    text = output_of("build/bin/wick", *command, "--help")
    name = " ".join(("wick", *command))
    yield name
    sections = dict(re.findall(r"^(\w[\w ]*):\n((?:  .*\n)+)", text, re.MULTILINE))
    for title, body in sections.items():
        for position, word in enumerate(re.findall(r"^  (\S+)", body, re.MULTILINE)):
            if title == "Subcommands":
                yield from program_lines(word)
            elif title == "Positionals":
                yield f"{name} argument {position}: {word}"
            else:
                yield from (f"{name} {flag}" for flag in word.split(","))


def faults(writes: bool) -> Iterator[str]:
    go = output_of("tools/with_go.sh", "--pinned", "go", "run", "-C", "go", "./internal/apilist")
    present = {
        "cpp": headers.cpp_lines(),
        "c": headers.c_lines(),
        "go": set(go.splitlines()),
        "program": set(program_lines()),
    }
    for language, lines in present.items():
        path = ROOT / f"api/{language}.txt"
        if writes:
            path.write_text("".join(f"{line}\n" for line in sorted(lines)))
        for fault in rules.differences(set(path.read_text().splitlines()), lines):
            yield f"api/{path.name}: {fault}"
    by_name = "".join(path.read_text() for path in ROOT.glob("[sm]*/capi/**/*.cpp"))
    yield from rules.gaps_between_languages(present["cpp"], present["c"], present["go"], by_name)
    for library in ("build/lib/libwick.so", "build/lib/libwick_models.so"):
        symbols = output_of("nm", "--dynamic", "--defined-only", "--demangle", "-j", library)
        yield from rules.unlisted_exports(symbols, present["cpp"], present["c"])


if __name__ == "__main__":
    sys.exit("\n".join(faults(sys.argv[1:] == ["--write"])) or None)
