"""Checks build/release from empty Go modules, on each platform or a stand-in for it."""

import argparse
import shutil
import subprocess
import sys
import time
from collections.abc import Callable

from tools.release.archives import program_archive
from tools.release.check import docs, parts, publishing
from tools.release.check.commands import SCRATCH, Failure, expect
from tools.release.check.program import prepare_model
from tools.release.checkout import RELEASE
from tools.release.platforms import PLATFORMS

PARTS: dict[str, Callable[[], None]] = {
    "linux_amd64": parts.check_linux,
    "linux_amd64_musl": parts.check_musl,
    "linux_arm64": parts.check_arm,
    "darwin_arm64": parts.check_mac,
    "windows_amd64": parts.check_windows,
    "windows-c++": parts.check_windows_engine,
    "docs": docs.check_docs,
    "tag": publishing.check_tag,
    "import-path": publishing.check_import_path,
}
# This part needs no stand-in, so it is the one that runs on a Mac, on Windows or on Arm.
NATIVE = {"native": parts.check_native}


def passes(name: str, check: Callable[[], None]) -> bool:
    print(f"==== {name}", flush=True)
    start = time.monotonic()
    try:
        if name in PLATFORMS:
            archive = RELEASE / program_archive(PLATFORMS[name])
            expect(archive.exists(), f"the release lacks {name}. Run make release")
        check()
    except (Failure, OSError, subprocess.SubprocessError) as failure:
        print(f"  FAILED: {failure}", flush=True)
        return False
    print(f"  passed in {time.monotonic() - start:.0f} s", flush=True)
    return True


def main() -> None:
    known = PARTS | NATIVE
    parser = argparse.ArgumentParser(prog="make release-check", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(known)}")
    names = list(dict.fromkeys(parser.parse_args().parts or PARTS))
    if unknown := set(names) - set(known):
        parser.error(f"there is no part {min(unknown)}. Choose from {', '.join(known)}")
    if not (RELEASE / "proxy").is_dir():
        sys.exit("There is no release to check. Run make release")

    if SCRATCH.exists():
        shutil.rmtree(SCRATCH)
    SCRATCH.mkdir(parents=True)
    prepare_model()
    if failed := [name for name in names if not passes(name, known[name])]:
        sys.exit(f"Failed: {', '.join(failed)}")
    print(f"Passed: {', '.join(names)}")


main()
