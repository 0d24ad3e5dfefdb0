"""What is checked on each platform."""

import platform as host
import subprocess
from pathlib import Path

from tools.release.check import loading, machines
from tools.release.check.binaries import (
    check_builds_without_a_library,
    check_embedded_library,
    check_signed_for_apple_silicon,
    released_libraries,
)
from tools.release.check.commands import HERE, Machine, expect, report
from tools.release.check.plugins import check_plugins
from tools.release.check.program import check_program, unpack_program
from tools.release.check.user import UserModule
from tools.release.checkout import ROOT
from tools.release.platforms import PLATFORMS, Platform


def _cross_compiling(platform: Platform) -> UserModule:
    builder = machines.go_with_oldest_glibc()
    return UserModule(platform.name, builder, GOOS=platform.goos, GOARCH=platform.goarch)


def _check_binaries(platform: Platform, first_call: Path, machine: Machine) -> None:
    check_embedded_library(platform, first_call)
    loading.report_time(first_call, machine)
    loading.check_chosen_libraries(platform, first_call, machine)
    check_program(platform, machine)


def check_linux() -> None:
    platform = PLATFORMS["linux_amd64"]
    report("With cgo off, in a root that has Go and glibc 2.28, no compiler and no HOME:")
    root = machines.go_with_oldest_glibc()
    user = UserModule(platform.name, root, CGO_ENABLED="0")
    user.test()
    first_call = user.build_first_call()
    _check_binaries(platform, first_call, root)
    check_builds_without_a_library(user)

    report("Without /proc, where the library must go into a file:")
    bare = machines.bare_debian()
    loading.expect_error(first_call, bare, "set XDG_CACHE_HOME")
    bare.run(first_call, TMPDIR=str(user.folder))
    report("with no HOME it takes the temporary folder, or says what to set if that is noexec")
    with_home = bare.having({"HOME": str(user.folder)})
    loading.check_cache_file(platform, first_call, with_home, user.folder / ".cache")

    report("With cgo on:")
    with_cgo = UserModule("cgo", HERE, CGO_ENABLED="1", CC="cc")
    with_cgo.test()
    first_call = with_cgo.build_first_call()
    check_embedded_library(platform, first_call)
    loading.report_time(first_call, HERE)

    report("With cgo off, and this system's plug-ins:")
    check_plugins(user)

    report("In the root again:")
    user.test_wicks_packages()


def check_musl() -> None:
    platform = PLATFORMS["linux_amd64_musl"]
    report("In a root that has Go and musl, no compiler and no HOME:")
    root = machines.go_with_musl()
    user = UserModule(platform.name, root, CGO_ENABLED="0")
    user.test("-tags=wick_musl")
    _check_binaries(platform, user.build_first_call("-tags=wick_musl"), root)

    loading.expect_error(user.build_first_call(), root, "build with -tags wick_musl")
    report("without the tag, it says to add it")

    report("Built on a system with glibc:")
    glibc = machines.go_with_oldest_glibc()
    elsewhere = UserModule("for-musl", glibc, CGO_ENABLED="0")
    elsewhere.test_on(root, "-tags=wick_musl", f"-ldflags=-I={machines.MUSL_LOADER}")
    first_call = elsewhere.build_first_call("-tags=wick_musl")
    loading.expect_error(first_call, glibc, "drop -tags wick_musl")
    report("run on glibc, it says to drop the tag")

    report("On musl again:")
    user.test_wicks_packages("-tags=wick_musl")


def check_arm() -> None:
    platform = PLATFORMS["linux_arm64"]
    report("Cross-compiled, and run under qemu:")
    user = _cross_compiling(platform)
    user.test_on(machines.ARM)
    _check_binaries(platform, user.build_first_call(), machines.ARM)


def check_mac() -> None:
    platform = PLATFORMS["darwin_arm64"]
    report("Cross-compiled and linked. Nothing is run:")
    user = _cross_compiling(platform)
    user.go("test", "-c", "-o", "tour")
    check_embedded_library(platform, user.folder / "tour")
    for name, contents in (
        ("the tour", (user.folder / "tour").read_bytes()),
        ("the library", released_libraries()[platform]),
        ("the program", unpack_program(platform).read_bytes()),
    ):
        check_signed_for_apple_silicon(name, contents)
    report("the tour, the library and the program are signed Mach-O files for Arm")


def check_windows() -> None:
    platform = PLATFORMS["windows_amd64"]
    report("Cross-compiled, and run under wine:")
    user = _cross_compiling(platform)
    with machines.wine() as wine:
        overlay = machines.go_flag_for_wine()
        user.test_on(wine, overlay)
        first_call = user.build_first_call()
        _check_binaries(platform, first_call, wine)
        loading.check_cache_file(platform, first_call, wine, machines.WINE_CACHE)
        # The root has no wine, so Go runs outside it from here on.
        user.builder = Machine((), wine.environment)
        user.test_wicks_packages("-exec=wine", overlay)


def check_windows_engine() -> None:
    subprocess.run([ROOT / "tools/cross/test.sh", "windows_amd64"], check=True)


def check_native() -> None:
    goarch = {"x86_64": "amd64", "aarch64": "arm64"}.get(host.machine(), host.machine().lower())
    name = f"{host.system().lower()}_{goarch}"
    expect(name in PLATFORMS, f"a release has nothing for {name}")
    platform = PLATFORMS[name]
    for cgo in ("0", "1"):
        report(f"On {name} itself, with CGO_ENABLED={cgo}:")
        user = UserModule(f"native-{cgo}", HERE, CGO_ENABLED=cgo, CC="gcc")
        user.test()
        user.test_wicks_packages()
        first_call = user.build_first_call()
        check_embedded_library(platform, first_call)
        loading.report_time(first_call, HERE)
    check_program(platform, HERE)
