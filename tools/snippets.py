"""The code in the docs, as programs.

A snippet that names a model, a picture or a sound is only compiled, unless WICK_SNIPPET_FILES names
a folder with those files, as `make conformance` has it.
"""

import os
import re
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_NEEDS_FILES = re.compile(
    r'"(photo\.jpg|speech\.wav|(net|iris)\.onnx|photos|'
    r"(timm|google|sentence-transformers|openai(-community)?|HuggingFaceTB|"
    r"cross-encoder|distilbert|dslim|facebook|Xenova)/)"
)


def snippets(language: str, page: str = "*") -> list[str]:
    pages = [*ROOT.glob(f"{page}.md"), *ROOT.glob(f"docs/{page}.md")]
    text = "".join(each.read_text() for each in sorted(pages))
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def can_run(snippet: str) -> bool:
    return "WICK_SNIPPET_FILES" in os.environ or not _NEEDS_FILES.search(snippet)


def lay_out_files(folder: Path) -> None:
    if files := os.environ.get("WICK_SNIPPET_FILES"):
        shutil.copytree(files, folder, dirs_exist_ok=True)
