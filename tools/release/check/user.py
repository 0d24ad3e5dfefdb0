"""A user's Go module, which gets Wick from the release's proxy folder and from nowhere else."""

import re
import shutil
from pathlib import Path

from tools.release.check.commands import SCRATCH, Machine, Word, expect, report
from tools.release.check.machines import go_setting
from tools.release.checkout import RELEASE, ROOT, import_path

_TESTS = (ROOT / "tests/go/tour_test.go", ROOT / "tests/go/release/embedding_test.go")


def go_environment() -> dict[str, str]:
    return {
        "GOPROXY": (RELEASE / "proxy").as_uri(),
        # The checksum database knows neither an unpublished Wick nor Debian's copy of purego.
        "GOSUMDB": "off",
        "GOMODCACHE": str(SCRATCH / "modules"),
        "GOCACHE": str(go_setting("GOCACHE")),
        "GOTMPDIR": str(SCRATCH),
        "GOENV": "off",
        "GOTOOLCHAIN": "local",
        "GOFLAGS": "-modcacherw -buildvcs=false",
        # Go's index assumes that a version never changes, but this one does until it is published.
        "GODEBUG": "goindex=0",
    }


class UserModule:
    def __init__(self, name: str, builder: Machine, **settings: str) -> None:
        """Starts from an empty folder. Go runs on `builder`, with `settings` in its environment."""
        self.folder = SCRATCH / name
        self.builder = builder
        self.settings = go_environment() | settings
        self.folder.mkdir()
        self.go("mod", "init", "user")
        self.go("get", import_path())
        for test in _TESTS:
            shutil.copy(test, self.folder)
        shutil.copytree(ROOT / "tests/go/release/first_call", self.folder / "first_call")
        self.go("mod", "tidy")

    def go(self, *arguments: Word, **settings: str) -> str:
        go = go_setting("GOROOT") / "bin/go"
        return self.builder.having(self.settings | settings).run(go, *arguments, folder=self.folder)

    def test(self, *flags: str) -> None:
        check_tour(self.go("test", *flags, "-count=1", "-v"))

    def test_on(self, machine: Machine, *flags: str) -> None:
        # Only Windows needs the suffix, and the others do not mind it.
        self.go("test", *flags, "-c", "-o", "tour.exe")
        check_tour(machine.run(self.folder / "tour.exe", "-test.v", folder=self.folder))

    def test_wicks_packages(self, *flags: str) -> None:
        printed = self.go("test", *flags, "-count=1", "-short", "-vet=off", f"{import_path()}/...")
        passed = len(re.findall(r"^ok\s", printed, re.MULTILINE))
        expect(passed > 0, f"no package was tested:\n{printed}")
        report(f"the short tests of Wick's own {passed} packages pass")

    def build_first_call(self, *flags: str) -> Path:
        self.go("build", *flags, "-o", "first_call.exe", "./first_call")
        return self.folder / "first_call.exe"


def check_tour(printed: str) -> None:
    """A test that was skipped, or left out of the build, has not passed."""
    source = "".join(test.read_text(encoding="utf-8") for test in _TESTS)
    tests = re.findall(r"^func (Test\w+)", source, re.MULTILINE)
    for test in tests:
        expect(f"--- PASS: {test} " in printed, f"{test} did not pass:\n{printed}")
    [difference] = re.findall("the largest difference.*", printed)
    report(f"{len(tests)} tests of the tour and the embedding pass: {difference}")
