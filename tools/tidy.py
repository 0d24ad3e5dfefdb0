"""Runs clang-tidy on each file of a build, except those that have passed in just this state."""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parents[1]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "wick/tidy"


@cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def fingerprint(entry: dict[str, str], version: bytes) -> str:
    """Covers the flags, the settings and each file that is read, but not where the checkout is."""
    command = shlex.split(entry["command"])
    del command[command.index("-o") : command.index("-o") + 2]
    rule = subprocess.check_output([*command, "-M"], cwd=entry["directory"], text=True)
    files = [Path(entry["directory"], name) for name in shlex.split(rule.replace("\\\n", " "))[1:]]
    files += [f for parent in Path(entry["file"]).parents if (f := parent / ".clang-tidy").exists()]
    flags = entry["command"].replace(str(ROOT), "").replace(" -Werror", "").encode()
    return hashlib.sha256(b"".join([version, flags, *map(digest, files)])).hexdigest()


def passes(build: Path, version: bytes, entry: dict[str, str]) -> bool:
    mark = PASSED / fingerprint(entry, version)
    if mark.exists():
        return True
    command = [TIDY, "--quiet", "-p", str(build), entry["file"]]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    mark.touch()
    return True


def main(build: Path) -> str | None:
    entries = json.loads((build / "compile_commands.json").read_text())
    entries = [entry for entry in entries if "/generated/" not in entry["file"]]
    # Clang cannot read CUDA 13's headers. The kernels are checked as the simulation compiles them.
    entries = [entry for entry in entries if " -x cu " not in entry["command"]]
    # clang-tidy would run every command that it finds for a file, so it gets a list of its own.
    listing = build / "tidy"
    listing.mkdir(exist_ok=True)
    (listing / "compile_commands.json").write_text(json.dumps(entries))
    version = subprocess.check_output([TIDY, "--version"]).partition(b"Host CPU")[0]
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(partial(passes, listing, version), entries)).count(False)
    return f"clang-tidy: {failed} of {len(entries)} files have findings" if failed else None


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
