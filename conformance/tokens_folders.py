"""Compares the tokenizers of whole folders with AutoTokenizer's, before and after saving.

--quick takes five tokenizers and fewer lines, and leaves out format 2.0.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import tokens_tally
import tokens_variants
from abi_models import Named
from huggingface_hub import snapshot_download
from tokenizers import Tokenizer as Theirs
from tokens_abi import Tokenizer
from tokens_lines import lines
from tokens_offsets import added_contents, check_windows, compare_offsets
from tokens_tally import check
from transformers import AutoTokenizer

ROBERTA = "FacebookAI/roberta-base"
MPNET = "sentence-transformers/all-mpnet-base-v2"
FLAN = "google/flan-t5-small"
T5 = "google-t5/t5-small"
NER = "dslim/bert-base-NER"
GPT2 = "openai-community/gpt2"
WHISPER = "openai/whisper-tiny"
MODELS = [
    *(T5, FLAN, MPNET, NER, WHISPER),
    "FacebookAI/xlm-roberta-base",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "facebook/bart-large-mnli",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "intfloat/e5-small-v2",
    "answerdotai/ModernBERT-base",
]
FILES = ["config.json", "tokenizer*.json", "*_tokens*.json", "vocab.*", "merges.txt"]
NEW_TOKENS = {
    "additional_special_tokens": ["<extra>"],
    "pad_token": {"__type": "AddedToken", "content": "<new pad>", "rstrip": True},
}
# The config of each is changed, and a folder that keeps no tokenizer.json gains added_tokens.json.
CHANGED: list[tuple[str, bool, dict[str, Any]]] = [
    (MPNET, False, {}),
    (NER, False, {"do_lower_case": True, "strip_accents": False, "tokenize_chinese_chars": False}),
    (ROBERTA, False, {"add_prefix_space": True}),
    (GPT2, False, NEW_TOKENS),
    (ROBERTA, True, {"add_prefix_space": True, **NEW_TOKENS}),
    ("intfloat/e5-small-v2", True, {"do_lower_case": False}),
]
# The release of `tokenizers` that writes format 2.0 runs in a process of its own.
REWRITE = """
import sys, tokenizers
for path in sys.argv[1:]:
    tokenizers.Tokenizer.from_file(path).save(path + "2")
"""


def download(name: str) -> Path:
    return Path(snapshot_download(name, allow_patterns=FILES, ignore_patterns="*/*"))


def backend_of(folder: Path) -> Any:
    auto: Any = AutoTokenizer.from_pretrained(folder)
    auto.backend_tokenizer.no_truncation()
    auto.backend_tokenizer.no_padding()
    return auto.backend_tokenizer


def compare_ids(kind: str, name: str, ours: Tokenizer, theirs: Any, count: int) -> None:
    for text in lines(count, added_contents(theirs)):
        check(kind, name, text, ours.encode([text], Named())[0], theirs.encode(text).ids)
    check(kind, name, "size", ours.vocab_size(), theirs.get_vocab_size())


def compare_folder(name: str, folder: Path, saved: Path, count: int) -> None:
    ours, theirs = Tokenizer(folder), backend_of(folder)
    compare_ids("lines", name, ours, theirs, count)
    for text in lines(count // 10, added_contents(theirs)):
        ids = theirs.encode(text).ids
        check("decodings", name, ids, ours.decode(ids, Named()), theirs.decode(ids))
    compare_offsets(name, ours, theirs, count // 2)
    check_windows(name, ours, theirs)

    saved.mkdir()
    shutil.copyfile(folder / "config.json", saved / "config.json")
    ours.save_pretrained(saved)
    compare_ids("saved lines", f"{name}, saved", Tokenizer(saved), theirs, count // 10)
    compare_ids("saved lines", f"{name}, saved for transformers", ours, backend_of(saved), 100)


def changed_copy(name: str, keeps_file: bool, changes: dict[str, Any], folder: Path) -> Path:
    left_out = shutil.ignore_patterns("*.safetensors", *([] if keeps_file else ["tokenizer.json"]))
    shutil.copytree(download(name), folder, ignore=left_out, copy_function=shutil.copyfile)
    config = folder / "tokenizer_config.json"
    config.write_text(json.dumps(json.loads(config.read_bytes()) | changes))
    if not keeps_file:
        (folder / "added_tokens.json").write_text('{"Wick": 60001, "unaffable": 60000}')
    return folder


def compare_format_2(scratch: Path) -> None:
    files = {
        name: (download(name) / "tokenizer.json").read_text(encoding="utf-8")
        for name in (T5, FLAN, MPNET, ROBERTA, WHISPER)
    }
    files |= {name: theirs.to_str() for name, theirs in tokens_variants.in_both_formats()}
    paths = [scratch / f"{i}.json" for i in range(len(files))]
    for path, file in zip(paths, files.values(), strict=True):
        path.write_text(file, encoding="utf-8")
    release = subprocess.check_output(["tools/pypi_folder.sh", "tokenizers==1.0.1"], text=True)
    environment = os.environ | {"PYTHONPATH": release.strip()}
    subprocess.run([sys.executable, "-c", REWRITE, *paths], env=environment, check=True)
    for path, (name, file) in zip(paths, files.items(), strict=True):
        rewritten = path.with_suffix(".json2").read_text(encoding="utf-8")
        check("formats", name, "version", json.loads(rewritten)["version"], "2.0")
        ours, theirs = Tokenizer(rewritten), Theirs.from_str(file)
        theirs.no_truncation()
        theirs.no_padding()
        compare_ids("lines in format 2.0", name, ours, theirs, 200)
        ours.save_pretrained(scratch)
        compare_ids("saved lines", f"{name}, from format 2.0", ours, backend_of(scratch), 50)


def main() -> int:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    quick = "--quick" in sys.argv
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        for i, name in enumerate([FLAN, NER, WHISPER] if quick else MODELS):
            compare_folder(name, download(name), scratch / f"saved-{i}", 200 if quick else 600)
        for i, (name, keeps_file, changes) in enumerate(CHANGED[1:3] if quick else CHANGED):
            folder = changed_copy(name, keeps_file, changes, scratch / f"changed-{i}")
            compare_folder(f"{name} with {changes}", folder, folder / "saved", 300)
        if not quick:
            compare_format_2(scratch)
    print(f"AutoTokenizer: {tokens_tally.summary()}")
    return 1 if tokens_tally.differing else 0


if __name__ == "__main__":
    sys.exit(main())
