"""Checks a platform's archive of the wick program, against transformers' embeddings."""

import json
import shutil
from pathlib import Path

from tools.release.archives import program_archive, program_folder
from tools.release.check.commands import SCRATCH, WORK, Machine, expect, output_of, report
from tools.release.checkout import RELEASE, version
from tools.release.platforms import Platform

# tests/go/release/embedding_test.go has the same name and tolerance.
MODEL = WORK / "modèle"
TOLERANCE = 1e-4


def prepare_model() -> None:
    if not (MODEL / "expected.json").exists():
        output_of("tools/with_transformers.sh", "python", "conformance/release_embedding.py", MODEL)


def unpack_program(platform: Platform) -> Path:
    shutil.unpack_archive(RELEASE / program_archive(platform), SCRATCH)
    folder = SCRATCH / program_folder(platform)
    expect((folder / "NOTICES").stat().st_size > 0, "the program's notices are empty")
    return folder / platform.executable("wick")


def check_program(platform: Platform, machine: Machine) -> None:
    program = unpack_program(platform)
    printed = machine.run(program, "--version").strip()
    expect(f"v{printed}" == version(), f"the program is {printed}, and the release {version()}")

    expected = json.loads((MODEL / "expected.json").read_text())
    model = Path("..", MODEL.name)
    vectors = json.loads(machine.run(program, "embed", model, *expected["texts"], "--json"))
    for ours, theirs in zip(vectors, expected["vectors"], strict=True):
        agrees = all(abs(a - b) <= TOLERANCE for a, b in zip(ours, theirs, strict=True))
        expect(agrees, "wick embed differs from transformers")
    report("the program embeds as transformers does")
