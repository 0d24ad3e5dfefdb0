"""Tokenizers that are put together from the steps that the real models here do not use."""

import base64
import json
from collections.abc import Iterator
from typing import Any

import hub
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, processors, trainers
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre
from tokens_lines import lines
from transformers import CLIPTokenizer, GemmaTokenizer

LLAMA3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
QWEN = LLAMA3.replace("{1,3}", "")
REGEXES = [
    LLAMA3,
    r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+|\p{Lu}+| ?[\p{P}\p{S}]+",
    r" ?[^(\s|[.,!?…。、।])]+",
    r"\w+|\W\d|[\u3040-\u30ff\x21\v]{,2}",
    r"^.|.$|\b|(?<=a)\p{^L}",
    r"\p{Han}+|\p{Cyrillic}|[\w-]{3}",
]
BEHAVIORS = ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]

Variants = Iterator[tuple[str, Any]]


def assemble(model: Any, **steps: Any) -> Any:
    tokenizer = Tokenizer(model)
    for stage, step in steps.items():
        setattr(tokenizer, stage, step)
    return tokenizer


def transparent(**steps: Any) -> Any:
    """Its ids are the bytes of each word and then a mark, so they hide no difference."""
    vocab = {token: i for i, token in enumerate(BYTES)}
    model = models.BPE(vocab, [], byte_fallback=True, end_of_word_suffix="\x02")
    return assemble(model, **steps)


def marks_words(tokenizer: Any) -> bool:
    """The mark of a transparent tokenizer is in no text, so it has no offsets to compare."""
    return getattr(tokenizer.model, "end_of_word_suffix", None) == "\x02"


def charsmap() -> Any:
    """SentencePiece's usual rules."""
    file = json.loads((hub.download("google-t5/t5-small", False) / "tokenizer.json").read_bytes())
    return norm.Precompiled(base64.b64decode(file["normalizer"]["precompiled_charsmap"]))


def trained(trainer: Any, model: Any, **steps: Any) -> Any:
    tokenizer = assemble(model, **steps)
    tokenizer.train_from_iterator(lines(500), trainer)
    return tokenizer


def bpe_trainer(**settings: Any) -> Any:
    return trainers.BpeTrainer(vocab_size=1000, show_progress=False, **settings)


def changed(tokenizer: Any, **model_settings: object) -> Any:
    file = json.loads(tokenizer.to_str())
    file["model"].update(model_settings)
    return Tokenizer.from_str(json.dumps(file))


def named(stage: str, steps: list[Any]) -> Variants:
    return ((repr(step), transparent(**{stage: step})) for step in steps)


def by_character() -> Variants:
    """The steps that look characters up in Unicode's tables."""
    forms = [norm.NFD(), norm.NFKC(), norm.StripAccents(), norm.BertNormalizer()]
    yield from named("normalizer", [*forms, norm.Lowercase()])
    yield "Precompiled", transparent(normalizer=charsmap())
    splits = [pre.BertPreTokenizer(), pre.Whitespace(), pre.Digits(True)]
    yield from named("pre_tokenizer", splits)
    kinds = [r"\s", r"\d", r"\w", r"\p{N}", r"\p{P}", r"\p{S}", r"\p{Mn}", r"\p{M}", r"\p{Lu}"]
    for kind in [*kinds, r"\p{Ll}", r"\p{Lo}", r"\p{L}"]:
        yield kind, transparent(normalizer=norm.Replace(Regex(kind), ""))


def single_steps() -> Variants:
    yield from named(
        "normalizer",
        [
            *(
                norm.NFC(),
                norm.NFD(),
                norm.NFKC(),
                norm.NFKD(),
                norm.Prepend("▁"),
                norm.BertNormalizer(),
            ),
            *(norm.Strip(), norm.Strip(left=False), norm.Strip(right=False)),
            *(norm.Replace("  ", "_"), norm.Replace(Regex(r"\s*"), " ")),
            norm.BertNormalizer(clean_text=False, strip_accents=False),
            norm.BertNormalizer(handle_chinese_chars=False, strip_accents=True, lowercase=False),
            norm.Sequence([norm.NFD(), norm.Lowercase(), norm.StripAccents()]),
        ],
    )
    yield "Precompiled", transparent(normalizer=charsmap())
    splits = [pre.Whitespace(), pre.WhitespaceSplit(), pre.Digits(), pre.ByteLevel(True)]
    splits += [pre.Split(Regex(regex), "isolated") for regex in REGEXES]
    for behavior in BEHAVIORS:
        splits += [pre.Punctuation(behavior), pre.Split(" ", behavior)]
        splits += [pre.Split(Regex(r"\s|a*"), behavior, invert) for invert in (False, True)]
    splits += [pre.Sequence([pre.Punctuation(), pre.Metaspace(prepend_scheme="first")])]
    yield from named("pre_tokenizer", splits)


def byte_level() -> Variants:
    trainer = bpe_trainer(initial_alphabet=pre.ByteLevel.alphabet(), special_tokens=["<s>"])
    for name, regex in (("Llama 3", LLAMA3), ("Qwen", QWEN)):
        split = [pre.Split(Regex(regex), "isolated"), pre.ByteLevel(False, use_regex=False)]
        tokenizer = trained(trainer, models.BPE(), pre_tokenizer=pre.Sequence(split))
        tokenizer.normalizer = norm.NFC() if name == "Qwen" else None
        template = processors.TemplateProcessing("<s> $A", "<s> $A <s>:1 $B:1", [("<s>", 0)])
        tokenizer.post_processor = processors.Sequence([processors.ByteLevel(), template])
        tokenizer.decoder = decoders.ByteLevel()
        # Without some of its merges, a word that is a token may not merge into it.
        merges = json.loads(tokenizer.to_str())["model"]["merges"]
        del merges[::3]
        yield name, changed(tokenizer, merges=merges, ignore_merges=name == "Llama 3")


def sentence_piece() -> Variants:
    trainer = bpe_trainer(special_tokens=["<unk>", "<s>"], limit_alphabet=200)
    base = trained(trainer, models.BPE(unk_token="<unk>"), pre_tokenizer=pre.Metaspace())
    for scheme in ("always", "first", "never"):
        base.pre_tokenizer = pre.Metaspace(prepend_scheme=scheme)
        base.decoder = decoders.Metaspace(prepend_scheme=scheme)
        yield f"Metaspace {scheme}", changed(base, fuse_unk=scheme == "first")
    vocab = base.get_vocab()
    # One byte has no token, so that some characters are still unknown.
    for token in BYTES[:0xE0] + BYTES[0xE1:]:
        vocab.setdefault(token, len(vocab))
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    base.decoder = decoders.Sequence([*steps, decoders.Strip(" ", 1, 0)])
    base.pre_tokenizer = pre.Metaspace(prepend_scheme="first", split=False)
    yield "Llama 2", changed(base, vocab=vocab, byte_fallback=True, fuse_unk=True)
    base.pre_tokenizer = None
    base.normalizer = norm.Sequence([norm.Prepend("▁"), norm.Replace(" ", "▁")])
    yield "Llama 2, older", changed(base, vocab=vocab, byte_fallback=True, fuse_unk=True)
    base.decoder = decoders.Sequence(
        [decoders.Strip("▁", 2, 0), *steps, decoders.Replace("e ", "")]
    )
    yield "steps after Fuse", changed(base, vocab=vocab, byte_fallback=True)


def marked_words() -> Variants:
    for marks, decoder in (
        ({"end_of_word_suffix": "</w>"}, decoders.BPEDecoder()),
        ({"continuing_subword_prefix": "##"}, decoders.WordPiece(cleanup=False)),
    ):
        trainer = bpe_trainer(special_tokens=["<unk>"], limit_alphabet=200, **marks)
        model = models.BPE(unk_token="<unk>", **marks)
        yield str(marks), trained(trainer, model, pre_tokenizer=pre.Whitespace(), decoder=decoder)


def added_tokens() -> Variants:
    for normalized in (False, True):
        tokenizer = transparent(normalizer=norm.BertNormalizer(), pre_tokenizer=pre.Metaspace())
        tokenizer.post_processor = processors.BertProcessing(("<0x01>", 1), ("<0x02>", 2))
        tokenizer.add_special_tokens([AddedToken("<S>", normalized=normalized, rstrip=True)])
        flags: dict[str, dict[str, bool]] = {
            "<L>": {"lstrip": True},
            "<L>ong": {"lstrip": True, "rstrip": True},
            "ing": {"single_word": True},
            "Café": {"single_word": True, "lstrip": True},
            **{content: {} for content in ("世界", "  ", "\n\n", "<0x41>")},
        }
        tokenizer.add_tokens([AddedToken(c, normalized=normalized, **f) for c, f in flags.items()])
        tokenizer.add_tokens([AddedToken("FOX", normalized=not normalized)])
        yield f"added tokens, {normalized=}", tokenizer


def unigram() -> Variants:
    trainer = trainers.UnigramTrainer(
        vocab_size=1500, special_tokens=["<unk>"], unk_token="<unk>", show_progress=False
    )
    steps = {"pre_tokenizer": pre.Metaspace(), "decoder": decoders.Metaspace()}
    base = trained(trainer, models.Unigram(), **steps)
    # Whole scores make ties, and leave no rounding to differ in.
    pieces = json.loads(base.to_str())["model"]["vocab"]
    vocab = [[token, float(round(score))] for token, score in pieces if "é" not in token]
    yield "Unigram", changed(base, vocab=vocab)
    vocab += [[token, 0.0] for token in BYTES[:0xE0] + BYTES[0xE1:] if token not in dict(pieces)]
    base.normalizer = norm.Sequence([charsmap(), norm.Strip(), norm.Replace(Regex(" {2,}"), "▁")])
    base.pre_tokenizer = pre.Metaspace(prepend_scheme="first", split=False)
    yield "Unigram with bytes", changed(base, vocab=vocab, byte_fallback=True)


def clip_and_gemma() -> Variants:
    """The stages are those of transformers' own classes."""
    alphabet = pre.ByteLevel.alphabet()
    trainer = bpe_trainer(initial_alphabet=alphabet, end_of_word_suffix="</w>")
    model = models.BPE(end_of_word_suffix="</w>")
    lists = json.loads(trained(trainer, model, pre_tokenizer=pre.ByteLevel()).to_str())["model"]
    vocab = lists["vocab"] | {"<|startoftext|>": 1000, "<|endoftext|>": 1001}
    yield "CLIP", CLIPTokenizer(vocab, list(map(tuple, lists["merges"]))).backend_tokenizer
    special = ["<pad>", "<eos>", "<bos>", "<unk>", "<mask>", *BYTES]
    trainer = bpe_trainer(special_tokens=special, limit_alphabet=200)
    base = trained(trainer, models.BPE(), pre_tokenizer=pre.Metaspace())
    lists = json.loads(base.to_str())["model"]
    merges = list(map(tuple, lists["merges"]))
    yield "Gemma", GemmaTokenizer(lists["vocab"], merges).backend_tokenizer


def trimmed() -> Variants:
    trainer = bpe_trainer(initial_alphabet=pre.ByteLevel.alphabet(), special_tokens=["<s>"])
    tokenizer = trained(trainer, models.BPE(), pre_tokenizer=pre.ByteLevel(True))
    tokenizer.add_tokens([AddedToken("<mask>", lstrip=True, rstrip=True)])
    tokenizer.post_processor = processors.RobertaProcessing(("<s>", 0), ("<s>", 0))
    yield "trimmed offsets", tokenizer


def in_both_formats() -> Variants:
    for family in (byte_level, sentence_piece, trimmed):
        yield from family()


def whole_pipelines() -> Variants:
    families = byte_level, sentence_piece, marked_words, added_tokens, unigram, clip_and_gemma
    for family in (*families, trimmed):
        yield from family()
