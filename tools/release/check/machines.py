"""Stand-ins for users' machines: roots with a C library and little else, qemu, and wine."""

import getpass
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from tools.release.check.commands import HERE, SCRATCH, WORK, Machine, Word, output_of
from tools.release.checkout import RELEASE, ROOT

_GLIBC = (
    "ld-linux-x86-64.so.2",
    "libc.so.6",
    "libm.so.6",
    "libdl.so.2",
    "libpthread.so.0",
    "librt.so.1",
)
MUSL_LOADER = "/lib/ld-musl-x86_64.so.1"
_WINE = WORK / "wine"
WINE_CACHE = _WINE / "drive_c/users" / getpass.getuser() / "AppData/Local"

ARM = Machine(("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"))


@cache
def go_setting(name: str) -> Path:
    return Path(output_of("go", "env", name))


def _root(name: str, files: dict[str, Path], *folders: Word) -> Machine:
    """Has no HOME, no shell and no compiler, and its /tmp is noexec."""
    root = SCRATCH / "roots" / name
    for path, source in files.items():
        copy = root / path.lstrip("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, copy)
    enter = Path(__file__).with_name("enter_root.sh")
    return Machine((enter, root, WORK, "/dev", *folders, "--"), {"PATH": "/usr/bin:/bin"})


def _root_with_go(name: str, files: dict[str, Path]) -> Machine:
    go_setting("GOCACHE").mkdir(parents=True, exist_ok=True)
    return _root(name, files, "/proc", go_setting("GOROOT"), go_setting("GOCACHE"), RELEASE)


def _glibc(folder: Path) -> dict[str, Path]:
    """Its files go where this system's loader and the oldest one both look."""
    places = ("/lib64", "/lib/x86_64-linux-gnu")
    return {f"{place}/{name}": folder / name for place in places for name in _GLIBC}


@cache
def go_with_oldest_glibc() -> Machine:
    prefix = Path(output_of("tools/conda_prefix.sh", "glibc", "sysroot_linux-64=2.28"))
    system = prefix / "x86_64-conda-linux-gnu/sysroot"
    # iconv loads these, to read a table that is not in UTF-8.
    encodings = (path for path in system.glob("usr/lib64/gconv/**/*") if path.is_file())
    files = {str(path.relative_to(system)): path for path in encodings}
    return _root_with_go("oldest-glibc", files | _glibc(system / "lib64"))


@cache
def go_with_musl() -> Machine:
    return _root_with_go("musl", {MUSL_LOADER: Path(MUSL_LOADER)})


@cache
def bare_debian(*folders: str) -> Machine:
    """Has this system's glibc, which is all that a program needs of Debian's image."""
    return _root("debian", _glibc(Path("/lib/x86_64-linux-gnu")), *folders)


@contextmanager
def wine() -> Iterator[Machine]:
    settings = {"WINEPREFIX": str(_WINE), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}
    linux = HERE.having(settings)
    # Go needs this library, which wine 8 lacks.
    random = _WINE / "drive_c/windows/system32/bcryptprimitives.dll"
    try:
        if not random.exists():
            linux.run("wine", "wineboot", "--init", WINEDLLOVERRIDES="mscoree,mshtml=")
        if not random.exists():
            compiler = Path(output_of("tools/cross/toolchain.sh", "windows_amd64")) / "bin/cc"
            source = ROOT / "tools/release/check/process_prng.c"
            HERE.run(compiler, "-shared", source, "-ladvapi32", "-o", random)
        yield Machine(("wine",), linux.environment)
    finally:
        linux.run("wineserver", "--wait")


def go_flag_for_wine() -> str:
    """Makes os.RemoveAll work as on an older Windows. On wine 8, t.TempDir fails without that."""
    source = SCRATCH / "wine.go"
    source.write_text("package windows\n\nfunc init() { TestDeleteatFallback = true }\n")
    added = go_setting("GOROOT") / "src/internal/syscall/windows/wine.go"
    overlay = SCRATCH / "overlay.json"
    overlay.write_text(json.dumps({"Replace": {str(added): str(source)}}))
    return f"-overlay={overlay}"
