"""The platforms for which a release has a library and a program."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Platform:
    goos: str
    goarch: str
    musl: bool = False

    @property
    def name(self) -> str:
        return f"{self.goos}_{self.goarch}" + ("_musl" if self.musl else "")

    @property
    def library(self) -> str:
        return {"linux": "libwick.so", "darwin": "libwick.dylib", "windows": "wick.dll"}[self.goos]

    def executable(self, name: str) -> str:
        return f"{name}.exe" if self.goos == "windows" else name

    @property
    def build_constraint(self) -> str:
        # Go takes Android for a kind of Linux, and iOS for a kind of Darwin.
        system = {
            "linux": ["linux", "!android", "wick_musl" if self.musl else "!wick_musl"],
            "darwin": ["darwin", "!ios"],
            "windows": ["windows"],
        }[self.goos]
        return " && ".join([self.goarch, *system, "!wick_static"])


PLATFORMS = {
    platform.name: platform
    for platform in (
        Platform("linux", "amd64"),
        Platform("linux", "amd64", musl=True),
        Platform("linux", "arm64"),
        Platform("darwin", "arm64"),
        Platform("windows", "amd64"),
    )
}
