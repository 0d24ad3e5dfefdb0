"""Writes build/release: the program for each platform, and a GOPROXY folder with the Go module."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from tools.release import proxy, tag
from tools.release.archives import write_program_archive
from tools.release.checkout import RELEASE, ROOT, import_path, version
from tools.release.module import module_files
from tools.release.platforms import PLATFORMS, Platform


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m tools.release", description=__doc__)
    parser.add_argument("platforms", nargs="*", help=f"some of {', '.join(PLATFORMS)}")
    parser.add_argument("--tag", action="store_true", help="also make the release tag")
    parser.add_argument(
        "--built", type=Path, metavar="FOLDER", help="build nothing, and pack FOLDER/PLATFORM/"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.platforms) - set(PLATFORMS):
        parser.error(f"there is no platform {min(unknown)}. Choose from {', '.join(PLATFORMS)}")
    if arguments.tag and arguments.platforms:
        parser.error("a tag holds every platform, so name none")
    return arguments


def build(platform: Platform) -> Path:
    # `make release-check` runs the C++ tests for Windows, and builds no C++ itself.
    flags = ["--tests"] if platform.goos == "windows" else []
    subprocess.run([ROOT / "tools/cross/build.sh", platform.name, *flags], check=True)
    return ROOT / "build/cross" / platform.name / "out"


def find_built(platform: Platform, parent: Path) -> Path:
    folder = parent / platform.name
    for name in (platform.library, platform.executable("wick"), "NOTICES"):
        if not (folder / name).is_file():
            sys.exit(f"{folder} lacks {name}, which tools/cross/build.sh {platform.name} makes")
    return folder


def main() -> None:
    arguments = parse_arguments()
    if arguments.tag:
        tag.check_taggable(ROOT)
    built = {
        platform: find_built(platform, arguments.built) if arguments.built else build(platform)
        for platform in (PLATFORMS[name] for name in arguments.platforms or PLATFORMS)
    }

    shutil.rmtree(RELEASE, ignore_errors=True)
    RELEASE.mkdir(parents=True)
    for platform, folder in built.items():
        print(write_program_archive(RELEASE, platform, folder))
    module = module_files(built)
    proxy.add_module(RELEASE / "proxy", import_path(), version(), module)
    proxy.add_purego(RELEASE / "proxy")
    print(f"{RELEASE / 'proxy'} has {import_path()}@{version()}")
    if arguments.tag:
        tag.make_tag(ROOT, module)
        print(f"Made the tag {version()}. To publish it: git push origin {version()}")


main()
