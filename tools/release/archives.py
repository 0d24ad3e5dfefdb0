"""Writes archives that hold no dates or owners, so that the same files give the same bytes."""

import gzip
import io
import tarfile
import zipfile
from collections.abc import Collection
from pathlib import Path

from tools.release.checkout import Files, licence_files, version
from tools.release.platforms import Platform


def write_zip(path: Path, folder: str, files: Files) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, contents in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(f"{folder}/{name}"), contents, zipfile.ZIP_DEFLATED)


def write_tar(path: Path, folder: str, files: Files, executables: Collection[str]) -> None:
    with (
        gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as archive,
    ):
        for name, contents in sorted(files.items()):
            entry = tarfile.TarInfo(f"{folder}/{name}")
            entry.size = len(contents)
            entry.mode = 0o755 if name in executables else 0o644
            archive.addfile(entry, io.BytesIO(contents))


def program_folder(platform: Platform) -> str:
    return f"wick-{version()}-{platform.name}"


def program_archive(platform: Platform) -> str:
    return program_folder(platform) + (".zip" if platform.goos == "windows" else ".tar.gz")


def write_program_archive(release: Path, platform: Platform, built: Path) -> Path:
    program = platform.executable("wick")
    files = {name: (built / name).read_bytes() for name in (program, "NOTICES")} | licence_files()
    path = release / program_archive(platform)
    if path.suffix == ".zip":
        write_zip(path, program_folder(platform), files)
    else:
        write_tar(path, program_folder(platform), files, executables={program})
    return path
