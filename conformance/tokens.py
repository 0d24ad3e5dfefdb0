"""Compares Wick's tokenizers with Hugging Face's: ids, masks, types, offsets and decoded text."""

import argparse
import itertools
import os
import random
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import hub
import tokens_tally
import tokens_variants
from abi_models import Named
from tokenizers import Tokenizer as Theirs
from tokens_abi import Encoding, Tokenizer
from tokens_lines import is_character, lines
from tokens_offsets import check_windows, compare_offsets
from tokens_tally import check
from transformers import AutoTokenizer

MODELS = [
    hub.MINILM,
    hub.GPT2,
    hub.SMOLLM,
    "google-bert/bert-base-cased",
    "FacebookAI/roberta-base",
]
# These leave out empty planes and the insides of long runs: ideographs, syllables and private use.
DENSE = [
    range(0x3500),
    range(0x4D00, 0x4F00),
    range(0x9F00, 0xAD00),
    range(0xD700, 0xE100),
    range(0xF800, 0x13500),
    range(0x14300, 0x17100),
    range(0x18700, 0x20100),
    range(0xE0000, 0xE0200),
]


def lists_of(encoding: Any) -> Encoding:
    return encoding.ids, encoding.attention_mask, encoding.type_ids


def compare_decoding(name: str, ours: Tokenizer, theirs: Any, rows: Sequence[list[int]]) -> None:
    options = [Named(skip_special_tokens=skip) for skip in (False, True)]
    # The real BPEDecoder panics when it is given no token.
    may_be_empty = "BPEDecoder" not in repr(theirs.decoder)
    for i, ids in enumerate(rows):
        skip = may_be_empty and i % 2 == 1
        if ids or may_be_empty:
            text = theirs.decode(ids, skip_special_tokens=skip)
            check("decodings", name, ids, ours.decode(ids, options[skip]), text)
            if i % 25 == 0:
                check("streams", name, ids, ours.stream(ids, options[skip]), text)


def compare_lines(name: str, ours: Tokenizer, theirs: Any, count: int) -> list[list[int]]:
    texts = lines(count, [token.content for token in theirs.get_added_tokens_decoder().values()])
    options = Named()
    rows = []
    for text in texts:
        expected = lists_of(theirs.encode(text))
        check("lines", name, text, ours.encode([text], options), expected)
        rows.append(expected[0])
    return rows


def compare_pipeline(name: str, file: str, count: int) -> None:
    ours, theirs = Tokenizer(file), Theirs.from_str(file)
    # As in transformers, a file's own truncation and padding wait to be asked for.
    theirs.no_truncation()
    theirs.no_padding()
    rows = compare_lines(name, ours, theirs, count)
    size = theirs.get_vocab_size()
    rng = random.Random(0)
    # Ids at random, as a model may give them, break characters apart.
    rows += [rng.choices(range(rng.choice([300, size])), k=8) for _ in range(count // 5)]
    compare_decoding(name, ours, theirs, rows)

    check("lookups", name, "size", ours.vocab_size(), size)
    for number in [*range(0, size, 50), size - 1]:
        token = theirs.id_to_token(number)
        found = ours.id_to_token(number), ours.token_to_id(token)
        check("lookups", name, number, found, (token, number))
    if not tokens_variants.marks_words(theirs):
        compare_offsets(name, ours, theirs, count // 10)
    check_windows(name, ours, theirs)
    compare_lengths(name, ours, theirs)


def compare_lengths(name: str, ours: Tokenizer, theirs: Any) -> None:
    rng = random.Random(0)
    texts = lines(200)
    strategies, sides = ["longest_first", "only_first", "only_second"], ["left", "right"]
    cases = itertools.product(strategies, [1, 2], [False, True], sides, sides)
    for strategy, width, special, cut_side, pad_side in cases:
        length, multiple = rng.randint(5, 60), rng.choice([1, 8])
        padding = rng.choice(["longest", "max_length"])
        theirs.enable_truncation(length, strategy=strategy, direction=cut_side)
        theirs.enable_padding(
            direction=pad_side,
            pad_id=3,
            length=length if padding == "max_length" else None,
            pad_to_multiple_of=multiple,
        )
        options = Named(
            add_special_tokens=special,
            truncation=strategy,
            max_length=length,
            truncation_side=cut_side,
            padding=padding,
            padding_side=pad_side,
            pad_id=3,
            pad_to_multiple_of=multiple,
        )
        rows = []
        for row in (rng.sample(texts, width) for _ in range(6)):
            # Both must refuse a pair that the strategy cannot make short enough.
            encoding = attempt(partial(theirs.encode, *row, add_special_tokens=special))
            expected = None if encoding is None else lists_of(encoding)
            check("truncations", name, row, attempt(partial(ours.encode, row, options)), expected)
            if expected:
                rows.append(row)
        if rows:
            inputs = [tuple(row) if width == 2 else row[0] for row in rows]
            batch = list(map(lists_of, theirs.encode_batch(inputs, add_special_tokens=special)))
            check("batches", name, rows, ours.encode_batch(rows, options), batch)


def attempt(action: Callable[[], Any]) -> Any:
    """None if it is refused as too long."""
    try:
        return action()
    except Exception as error:
        if "truncat" not in str(error).lower():
            raise
        return None


def compare_length_settings() -> None:
    """The lengths, sides and ids that a file has, once a call asks to truncate and pad."""
    theirs = tokens_variants.transparent()
    for side, length in itertools.product(["left", "right"], [None, 21]):
        theirs.enable_truncation(30, direction=side)
        theirs.enable_padding(
            direction=side, pad_id=5, pad_type_id=2, length=length, pad_to_multiple_of=4
        )
        ours = Tokenizer(theirs.to_str())
        padding = "longest" if length is None else "max_length"
        asked = Named(truncation="longest_first", padding=padding, pad_to_multiple_of=4)
        for pair in itertools.pairwise(line[:12] for line in lines(100)):
            expected = lists_of(theirs.encode(*pair))
            check("truncations", "a file's settings", pair, ours.encode(pair, asked), expected)


def compare_defaults(name: str) -> None:
    """Against AutoTokenizer, which also reads tokenizer_config.json."""
    folder = hub.download(name, weights=False)
    ours = Tokenizer(folder)
    theirs: Any = AutoTokenizer.from_pretrained(folder)
    choices: list[dict[str, str]] = [{}, {"truncation": "longest_first"}]
    if theirs.pad_token is not None:
        choices.append({"padding": "max_length"})
    for text, options in itertools.product(["hi", "some words " * 5000], choices):
        expected = theirs(text, verbose=False, **options).input_ids
        check("defaults", name, options, ours.encode([text], Named(**options))[0], expected)


def compare_characters(codes: Sequence[int]) -> None:
    for name, theirs in tokens_variants.by_character():
        ours = Tokenizer(theirs.to_str())
        # A letter between them shows where a step splits.
        between = "a" if theirs.pre_tokenizer else ""
        for start in range(0, len(codes), 64):
            text = between.join(map(chr, codes[start : start + 64]))
            expected = theirs.encode_batch_fast([text])[0].ids
            check("runs of characters", name, text, ours.encode([text], Named())[0], expected)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every-character", action="store_true", help="takes some minutes")
    every = parser.parse_args().every_character
    os.environ["TOKENIZERS_PARALLELISM"] = "false"

    for name in MODELS:
        file = (hub.download(name, weights=False) / "tokenizer.json").read_text(encoding="utf-8")
        compare_pipeline(name, file, 10_000)
        compare_defaults(name)
    for name, theirs in tokens_variants.whole_pipelines():
        compare_pipeline(name, theirs.to_str(), 1000)
    for name, theirs in tokens_variants.single_steps():
        compare_lines(name, Tokenizer(theirs.to_str()), theirs, 300)
    for name, theirs in [*tokens_variants.single_steps(), *tokens_variants.added_tokens()]:
        unmarked = tokens_variants.changed(theirs, end_of_word_suffix=None)
        compare_offsets(name, Tokenizer(unmarked.to_str()), unmarked, 100)
    compare_length_settings()
    chosen = {*range(0, 0x110000, 1 if every else 211), *itertools.chain(*DENSE)}
    codes = sorted(filter(is_character, chosen))
    compare_characters(codes)

    print(f"tokenizers: {len(codes)} code points, {tokens_tally.summary()}")
    return 1 if tokens_tally.differing else 0


if __name__ == "__main__":
    sys.exit(main())
