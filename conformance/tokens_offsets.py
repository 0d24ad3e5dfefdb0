"""Compares offsets with those of `tokenizers`, and counts the tokens of windows with it."""

import itertools
from typing import Any

from abi_models import Named
from tokens_abi import Encoding, Tokenizer
from tokens_lines import lines
from tokens_tally import check


def added_contents(theirs: Any) -> list[str]:
    return [token.content for token in theirs.get_added_tokens_decoder().values()]


def in_bytes(encoding: Any, texts: list[str]) -> Encoding:
    """The ids, the offsets in bytes, the words and the sequences."""
    starts = [[0, *itertools.accumulate(len(c.encode()) for c in text)] for text in texts]
    added = encoding.special_tokens_mask
    sequences = [-1 if skip else i for skip, i in zip(added, encoding.sequence_ids, strict=True)]
    offsets = [
        starts[sequence][at]
        for sequence, span in zip(sequences, encoding.offsets, strict=True)
        for at in span
    ]
    words = [-1 if word is None else word for word in encoding.word_ids]
    return encoding.ids, offsets, words, sequences


def compare_offsets(name: str, ours: Tokenizer, theirs: Any, count: int) -> None:
    def compare(texts: list[str], options: Named) -> None:
        ids, _, _, *places = ours.encode_with_offsets(texts, options)
        check("offsets", name, texts, (ids, *places), in_bytes(theirs.encode(*texts), texts))

    texts = lines(count, added_contents(theirs))
    theirs.no_truncation()
    theirs.no_padding()
    for text in texts:
        compare([text], Named())
    for side in ("left", "right"):
        theirs.enable_truncation(20, direction=side)
        theirs.enable_padding(direction=side, pad_id=1, length=20)
        options = Named(
            max_length=20, truncation_side=side, padding="max_length", padding_side=side, pad_id=1
        )
        for pair in itertools.pairwise(texts[: count // 10]):
            compare(list(pair), options)
    theirs.no_truncation()
    theirs.no_padding()


def check_windows(name: str, ours: Tokenizer, theirs: Any) -> None:
    mixed = "\n".join(lines(100, added_contents(theirs)))
    spaceless = "東京タワーへ行きます你好世界ภาษาไทยน้ำ" * 40
    for document, (most, overlap) in itertools.product([mixed, spaceless], [(48, 0), (100, 30)]):
        data = document.encode()
        windows = ours.split(document, Named(max_tokens=most, overlap=overlap))
        counts = [len(theirs.encode(data[start:end].decode())) for start, end in windows]
        check("windows", name, "tokens over the limit", [n for n in counts if n > most], [])
        ends = [0, *(end for _, end in windows)]
        starts = [*(start for start, _ in windows), len(data)]
        left_out = b"".join(data[end:start] for end, start in zip(ends, starts, strict=True))
        check("windows", name, "text left out", left_out.decode().strip(), "")
