"""Compares tokenizers that have no tokenizer.json with the file that was left out.

SentencePiece models of kinds that no small published model has are trained here, and compared with
SentencePiece itself. --quick leaves out the largest vocabularies.
"""

import importlib
import io
import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import hub
import tokenizers
import tokens_tally
from abi_models import Named
from huggingface_hub import snapshot_download
from tokens_abi import Tokenizer
from tokens_folders import backend_of
from tokens_lines import CONTROLS, PHRASES, lines
from tokens_tally import check

FILES = ["config.json", "tokenizer*.json", "*_tokens*.json", "vocab.*", "merges.txt", "*.model"]
LLAMA = {
    "model_type": "bpe",
    "byte_fallback": True,
    "normalization_rule_name": "identity",
    "remove_extra_whitespaces": False,
    "allow_whitespace_only_pieces": True,
}
TRAINED: dict[str, dict[str, Any]] = {
    "Unigram": {"user_defined_symbols": ["-", "."]},
    "Unigram with bytes": {"byte_fallback": True},
    "BPE": {"model_type": "bpe"},
    "Llama's BPE": LLAMA,
    "Gemma's BPE": LLAMA | {"add_dummy_prefix": False, "user_defined_symbols": ["\n", "▁▁", "<a"]},
}


def compare(name: str, ours: Tokenizer, theirs: Any, count: int) -> None:
    for text in lines(count, ["</s>", "[SEP]"]):
        check("lines", name, text, ours.encode([text], Named())[0], theirs.encode(text).ids)
    pair = theirs.encode(*PHRASES[:2])
    check("pairs", name, "ids", ours.encode(PHRASES[:2], Named())[0], pair.ids)
    check("sizes", name, "size", ours.vocab_size(), theirs.get_vocab_size())


def compare_published(name: str, copy: Path) -> None:
    folder = Path(snapshot_download(name, allow_patterns=FILES, ignore_patterns="*/*"))
    shutil.copytree(folder, copy, ignore=shutil.ignore_patterns("tokenizer.json", "model.*"))
    # transformers 5 drops ALBERT's charsmap, which the model was trained with.
    file = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    theirs = file if name == hub.ALBERT else backend_of(folder)
    compare(name, Tokenizer(copy), theirs, 300)
    compare(f"{name}, whole", Tokenizer(folder), theirs, 100)


def compare_class(name: str, source: str, copy: Path) -> None:
    """Puts a published vocabulary under another class, which AutoTokenizer then builds from it."""
    copy.mkdir()
    for file in ("vocab.txt", "vocab.json", "merges.txt"):
        if (original := hub.download(source, weights=False) / file).exists():
            shutil.copyfile(original, copy / file)
    roles = {"cls": "<s>", "bos": "<s>", "sep": "</s>", "eos": "</s>"}
    roles |= {role: f"<{role}>" for role in ("unk", "pad", "mask")}
    config = {f"{role}_token": token for role, token in roles.items() if source == hub.ROBERTA}
    (copy / "tokenizer_config.json").write_text(json.dumps(config | {"tokenizer_class": name}))
    compare(name, Tokenizer(copy), backend_of(copy), 200)


def compare_trained(name: str, settings: dict[str, Any], folder: Path) -> None:
    sentencepiece = importlib.import_module("sentencepiece")
    model = io.BytesIO()
    corpus = Path("docs/guide.md").read_text(encoding="utf-8").splitlines() + PHRASES[:4]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(corpus),
        model_writer=model,
        vocab_size=700,
        hard_vocab_limit=False,
        minloglevel=2,
        num_threads=1,
        **settings,
    )
    folder.mkdir()
    (folder / "tokenizer.model").write_bytes(model.getvalue())
    ours = Tokenizer(folder)
    theirs = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    # As in transformers, a space at the start is no second mark, and a charsmap takes a character
    # with its marks as one. These texts have neither.
    texts = [*Path("docs/download.md").read_text(encoding="utf-8").split("\n\n"), *PHRASES[:4]]
    for text in map(str.strip, texts):
        ids = theirs.encode(text)
        check("trained lines", name, text, ours.encode([text], Named())[0], ids)
        if theirs.unk_id() not in ids:
            check("decodings", name, ids, ours.decode(ids, Named()), theirs.decode(ids))


def compare_pipelines(folder: Path) -> None:
    """The stages that DeBERTa's class and `tokenizers`' own Unigram trainer write."""
    source = hub.download(hub.ALBERT, weights=False) / "tokenizer.json"
    folder.mkdir()
    shutil.copyfile(source, folder / "tokenizer.json")
    config = {"tokenizer_class": "DebertaV2Tokenizer", "unk_token": "<unk>", "split_by_punct": True}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    theirs = backend_of(folder)
    compare("DeBERTa-v2's stages", Tokenizer(theirs.to_str()), theirs, 200)
    theirs.normalizer = tokenizers.normalizers.Nmt()
    ours = Tokenizer(theirs.to_str())
    compare("Nmt", ours, theirs, 200)
    text = "a".join([*map(chr, range(256)), *CONTROLS])
    check("lines", "Nmt", text, ours.encode([text], Named())[0], theirs.encode(text).ids)


def main() -> int:
    quick = "--quick" in sys.argv
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        for i, name in enumerate([hub.T5, hub.ALBERT, *([] if quick else [hub.WHISPER, hub.XLM])]):
            compare_published(name, scratch / f"published-{i}")
        for i, (name, settings) in enumerate(TRAINED.items()):
            compare_trained(name, settings, scratch / f"trained-{i}")
        if not quick:
            for name in ("DebertaTokenizer", "Qwen2Tokenizer", "LongformerTokenizer"):
                compare_class(name, hub.ROBERTA, scratch / name)
            compare_class("MobileBertTokenizer", hub.MINILM, scratch / "MobileBert")
            compare_pipelines(scratch / "pipelines")
    print(f"Vocabulary files: {tokens_tally.summary()}")
    return 1 if tokens_tally.differing else 0


if __name__ == "__main__":
    sys.exit(main())
