"""Runs the checks' commands, here or on a stand-in for another machine."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tools.release.checkout import ROOT

WORK = ROOT / "build/release-check"
# Everything under this folder is made afresh in each run.
SCRATCH = WORK / "scratch"
# Anything else that Go or Wick reads from the environment could hide a missing step.
_FOREIGN = ("GO", "CGO_", "WICK_", "PKG_CONFIG", "LD_", "DYLD_")
_SECONDS_UNTIL_HUNG = 1200

Word = str | Path


class Failure(Exception):
    pass


def expect(holds: object, complaint: str) -> None:
    if not holds:
        raise Failure(complaint)


def report(fact: str) -> None:
    print(f"  {fact}", flush=True)


def plain_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(_FOREIGN)}


@dataclass(frozen=True)
class Machine:
    """Runs a command after a prefix, such as an emulator, and with no environment but its own."""

    prefix: Sequence[Word] = ()
    environment: Mapping[str, str] = field(default_factory=plain_environment)

    def having(self, variables: Mapping[str, str]) -> "Machine":
        return Machine(self.prefix, {**self.environment, **variables})

    def run(self, *command: Word, folder: Path = SCRATCH, status: int = 0, **variables: str) -> str:
        """Returns all that the command printed, if it exits with the given status."""
        words = [str(word) for word in (*self.prefix, *command)]
        result = subprocess.run(
            words,
            cwd=folder,
            env={**self.environment, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS_UNTIL_HUNG,
        )
        expect(
            result.returncode == status,
            f"{shlex.join(words)} exited with {result.returncode}:\n{result.stdout}",
        )
        return result.stdout


def output_of(*command: Word) -> str:
    """Runs one of the project's tools, whose progress goes to the terminal."""
    return subprocess.check_output(command, cwd=ROOT, text=True).strip()


HERE = Machine()
