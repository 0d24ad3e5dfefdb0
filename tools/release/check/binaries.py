"""Checks what a user's binary holds."""

import struct
from functools import cache
from pathlib import Path

from tools.release.check.commands import expect, report
from tools.release.check.user import UserModule
from tools.release.checkout import RELEASE, Files, import_path, version
from tools.release.module import PACKAGE, embedded_name
from tools.release.platforms import PLATFORMS, Platform
from tools.release.proxy import read_module

MOST_BYTES_ADDED = 18_000_000


@cache
def released_module() -> Files:
    return read_module(RELEASE / "proxy", import_path(), version())


def released_libraries() -> dict[Platform, bytes]:
    names = {platform: f"{PACKAGE}/{embedded_name(platform)}" for platform in PLATFORMS.values()}
    files = released_module()
    return {platform: files[name] for platform, name in names.items() if name in files}


def check_embedded_library(platform: Platform, binary: Path) -> None:
    contents = binary.read_bytes()
    for other, library in released_libraries().items():
        copies = contents.count(library)
        expect(copies == (other == platform), f"{binary} has {copies} libraries for {other.name}")
    added = len(released_libraries()[platform])
    expect(added < MOST_BYTES_ADDED, f"the library adds {added} bytes to a binary")
    report(
        f"its own library alone is in a binary: {added / 1e6:.1f} of {len(contents) / 1e6:.1f} MB"
    )


def check_builds_without_a_library(user: UserModule) -> None:
    for goos, goarch, tags in (
        ("linux", "amd64", "wick_static"),
        ("linux", "arm64", "wick_musl"),
        ("android", "arm64", ""),
        ("ios", "arm64", ""),
        ("darwin", "amd64", ""),
        ("windows", "arm64", ""),
    ):
        listing = (
            "list",
            "-e",
            f"-tags={tags}",
            "-f={{.EmbedFiles}}",
            f"{import_path()}/{PACKAGE}",
        )
        files = user.go(*listing, GOOS=goos, GOARCH=goarch).strip()
        expect(files == "[]", f"{goos}/{goarch} with the tags [{tags}] embeds {files}")
    report("a static build, and a platform with no library of its own, embed none")


def check_signed_for_apple_silicon(name: str, contents: bytes) -> None:
    """macOS runs no Mach-O file on Arm without a signature."""
    mach_o_64, arm64, lc_code_signature = 0xFEEDFACF, 0x0100000C, 0x1D
    magic, cpu, _, _, count = struct.unpack_from("<5I", contents)
    expect((magic, cpu) == (mach_o_64, arm64), f"{name} is not a Mach-O file for Arm")
    offset = 32  # The load commands follow the header.
    commands = []
    for _ in range(count):
        command, size = struct.unpack_from("<2I", contents, offset)
        commands.append(command)
        offset += size
    expect(lc_code_signature in commands, f"{name} is not signed")
