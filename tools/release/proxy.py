"""A folder of modules that GOPROXY can name, laid out as `go help goproxy` describes."""

import json
import re
import subprocess
import zipfile
from pathlib import Path

from tools.release.archives import write_zip
from tools.release.checkout import ROOT, Files

PUREGO = "github.com/ebitengine/purego"


def _versions_folder(proxy: Path, module: str) -> Path:
    # The protocol spells a capital as "!" and the small letter, for file systems that ignore case.
    return proxy / re.sub("([A-Z])", r"!\1", module).lower() / "@v"


def add_module(proxy: Path, module: str, version: str, files: Files) -> None:
    folder = _versions_folder(proxy, module)
    folder.mkdir(parents=True)
    (folder / "list").write_text(f"{version}\n")
    (folder / f"{version}.info").write_text(json.dumps({"Version": version}))
    (folder / f"{version}.mod").write_bytes(files["go.mod"])
    write_zip(folder / f"{version}.zip", f"{module}@{version}", files)


def read_module(proxy: Path, module: str, version: str) -> Files:
    with zipfile.ZipFile(_versions_folder(proxy, module) / f"{version}.zip") as archive:
        prefix = f"{module}@{version}/"
        return {name.removeprefix(prefix): archive.read(name) for name in archive.namelist()}


def add_purego(proxy: Path) -> None:
    """Adds Debian's copy, which stands in for the version that go.mod requires."""
    source = Path(subprocess.check_output([ROOT / "tools/purego_source.sh"], text=True).strip())
    words = (ROOT / "go/go.mod").read_text().split()
    required = words[words.index(PUREGO) + 1]
    packaged = source.with_name("version").read_text().strip()
    if packaged != required:
        print(f"Warning: in the checks, Debian's purego {packaged} stands in for {required}")
    paths = (path for path in source.rglob("*") if path.is_file())
    files = {path.relative_to(source).as_posix(): path.read_bytes() for path in paths}
    add_module(proxy, PUREGO, required, files)
