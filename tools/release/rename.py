"""Changes the Go module's import path throughout the checkout. It needs gofmt."""

import argparse
import re
import subprocess

from tools.release.checkout import ROOT, import_path, source_files

HOST_AND_PATH = re.compile(r"[a-z0-9][a-z0-9-]*(\.[a-z0-9-]+)+(/[\w-]+(\.[\w-]+)*)+", re.ASCII)
FOLDER_ON_GITHUB = re.compile(r"github\.com/[^/]+/[^/]+/(?!v\d+$).+")


def parse_path() -> str:
    parser = argparse.ArgumentParser(prog="make import-path", description=__doc__)
    parser.add_argument("path", help="such as github.com/OWNER/wick")
    path: str = parser.parse_args().path
    if not HOST_AND_PATH.fullmatch(path):
        parser.error(f'"{path}" is not an import path, such as github.com/OWNER/wick')
    if FOLDER_ON_GITHUB.fullmatch(path):
        parser.error("a release tag has the module at its root, so name the repository alone")
    return path


def main() -> None:
    new = parse_path()
    old = re.compile(rb"(?<![\w.-])" + re.escape(import_path()).encode() + rb"(?![\w-])")
    changed = []
    for name, contents in source_files(ROOT).items():
        if old.search(contents) and b"\0" not in contents:
            (ROOT / name).write_bytes(old.sub(new.encode(), contents))
            changed.append(name)
    # The new path may sort differently among the imports.
    go_files = [name for name in changed if name.endswith(".go")]
    subprocess.run(["gofmt", "-w", *go_files], cwd=ROOT, check=True)
    print(f"Changed {len(changed)} files. Now revise what these lines say:", flush=True)
    subprocess.run(["git", "--no-pager", "grep", "-n", "placeholder", "*.md"], cwd=ROOT)


main()
