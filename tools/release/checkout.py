"""What a release reads from the checkout: its version, its import path and its files."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "build/release"

# Contents, by a relative path with forward slashes.
Files = dict[str, bytes]


def git(*arguments: str | Path, repository: Path = ROOT, given: bytes = b"") -> str:
    command = ["git", "-C", repository, *arguments]
    return subprocess.check_output(command, input=given).decode().strip()


def version() -> str:
    header = (ROOT / "include/wick/version.h").read_text()
    return "v" + ".".join(re.findall(r"#define WICK_VERSION_(?:MAJOR|MINOR|PATCH) (\d+)", header))


def import_path() -> str:
    return (ROOT / "go/go.mod").read_text().split()[1]


def source_files(folder: Path) -> Files:
    """Returns the files under a folder of the checkout that git does not ignore."""
    listed = git("ls-files", "-z", "--cached", "--others", "--exclude-standard", repository=folder)
    names = (name for name in listed.split("\0") if (folder / name).is_file())
    return {name: (folder / name).read_bytes() for name in names}


def licence_files() -> Files:
    return {path.name: path.read_bytes() for path in ROOT.glob("LICEN[CS]E*")}
