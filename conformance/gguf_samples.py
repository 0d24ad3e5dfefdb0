"""Small random models with tokenizers, for the checks of GGUF, and Wick's converter."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from abi_models import Named, invoke
from families_variants import Keys, Variant, long_rope
from tokenizers import (
    Regex,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

CORPUS = Path(__file__).parents[1].joinpath("docs/tutorial.md").read_text()
TEXTS = [
    "Hello world",
    "The model's 12345 weights aren't  trained,\n\n\tyet: x = 3.14!",
    "Naïve café, 你好 🙂",
    "a",
    CORPUS[:1500],
]
TEMPLATE = "{% for message in messages %}{{ message.content }}</s>{% endfor %}"
# The table of words has some rows more than the tokenizer has tokens, as in many real models.
TOKENS, ROWS = 500, 520
_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}DIGITS"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_SPECIAL = ["<s>", "<unk>", "</s>"]


def convert(source: Path, target: Path, **options: object) -> Path:
    invoke("convert_to_gguf", bytes(source), bytes(target), Named(**options))
    return target


def _with_bos(tokenizer: Any) -> None:
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])


def _byte_level(kind: str) -> Any:
    tokenizer = Tokenizer(models.BPE(ignore_merges=kind == "llama-bpe"))
    steps = {
        "gpt-2": [],
        "smollm": [pre_tokenizers.Digits(individual_digits=True)],
        "llama-bpe": [pre_tokenizers.Split(Regex(_WORDS.replace("DIGITS", "{1,3}")), "isolated")],
        "qwen2": [pre_tokenizers.Split(Regex(_WORDS.replace("DIGITS", "")), "isolated")],
    }[kind]
    last = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=kind in ("gpt-2", "smollm"))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*steps, last])
    tokenizer.decoder = decoders.ByteLevel()
    if kind == "qwen2":
        tokenizer.normalizer = normalizers.NFC()
    if kind == "llama-bpe":
        _with_bos(tokenizer)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    options = {"special_tokens": _SPECIAL, "initial_alphabet": alphabet, "show_progress": False}
    tokenizer.train_from_iterator([CORPUS], trainers.BpeTrainer(vocab_size=TOKENS, **options))
    return tokenizer


def _sentence_piece(prefixes: bool) -> Any:
    """As transformers converts one: each way to cut a token in two is a merge."""
    trained = Tokenizer(models.BPE())
    trained.pre_tokenizer = pre_tokenizers.Metaspace()
    trainer = trainers.BpeTrainer(vocab_size=TOKENS - 259, show_progress=False)
    trained.train_from_iterator(CORPUS.split(), trainer)
    pieces = sorted(trained.get_vocab(), key=trained.token_to_id)
    tokens = [*_SPECIAL, *(f"<0x{byte:02X}>" for byte in range(256)), *pieces]
    cuts = ((piece[:i], piece[i:]) for piece in pieces for i in range(1, len(piece)))
    merges = [cut for cut in cuts if set(cut) <= set(pieces)]
    ids = {token: i for i, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.BPE(ids, merges, unk_token="<unk>", byte_fallback=True))
    tokenizer.add_special_tokens(_SPECIAL)
    marking = [normalizers.Prepend("▁")] * prefixes + [normalizers.Replace(" ", "▁")]
    tokenizer.normalizer = normalizers.Sequence(marking)
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    tokenizer.decoder = decoders.Sequence(steps + [decoders.Strip(" ", 1)] * prefixes)
    _with_bos(tokenizer)
    return tokenizer


def _word_piece(lowercase: bool) -> Any:
    tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=lowercase)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    special = ["[CLS]", "[PAD]", "[SEP]", "[UNK]"]
    options = {"special_tokens": special, "show_progress": False}
    tokenizer.train_from_iterator([CORPUS], trainers.WordPieceTrainer(vocab_size=TOKENS, **options))
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    return tokenizer


def _tokenizer(kind: str) -> Any:
    if kind in ("cased", "uncased"):
        return _word_piece(kind == "uncased")
    return _sentence_piece(kind == "spm") if kind.startswith("spm") else _byte_level(kind)


@dataclass
class Sample:
    architecture: str
    tokenizer: str
    keys: Keys

    def __str__(self) -> str:
        return f"{self.architecture} with {self.tokenizer} and {self.keys}"

    def write(self, folder: Path, width: int = 64) -> Path:
        """The weights are small, so that rounding an activation changes the result little."""
        sizes = {"vocab_size": ROWS, "hidden_size": width, "intermediate_size": 2 * width}
        variant = Variant(self.architecture, sizes | self.keys)
        model = variant.kind.from_pretrained(variant.write(folder))
        with torch.no_grad():
            for parameter in model.parameters():
                parameter.mul_(5 / width**0.5 if parameter.dim() == 2 else 1)
        model.save_pretrained(folder)
        _tokenizer(self.tokenizer).save(str(folder / "tokenizer.json"))
        config = {"tokenizer_class": "PreTrainedTokenizerFast"}
        if not self.architecture.startswith("Bert"):
            config |= {"bos_token": "<s>", "eos_token": "</s>", "chat_template": TEMPLATE}
        (folder / "tokenizer_config.json").write_text(json.dumps(config))
        return folder


def _rope(kind: str, **keys: object) -> Keys:
    return {"rope_parameters": {"rope_type": kind, "rope_theta": 500.0, **keys}}


def samples() -> Iterator[Sample]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    llama3: Keys = {"factor": 32.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
    tied = {"tie_word_embeddings": True}
    yield Sample("LlamaForCausalLM", "smollm", {"num_hidden_layers": 9})
    yield Sample("LlamaForCausalLM", "spm", {"attention_bias": True, "mlp_bias": True})
    yield Sample("LlamaForCausalLM", "gpt-2", _rope("linear", factor=4.0))
    for length, theta in ((8192, 5e5), (16, 500.0)):
        rope = _rope("llama3", **llama3, original_max_position_embeddings=length, rope_theta=theta)
        yield Sample("LlamaForCausalLM", "llama-bpe", tied | rope)
    yield Sample("MistralForCausalLM", "spm", {"sliding_window": None, "head_dim": 32})
    yield Sample("MistralForCausalLM", "spm", {"sliding_window": 7})
    yield Sample("Qwen2ForCausalLM", "qwen2", tied)
    yield Sample("Qwen3ForCausalLM", "qwen2", {"head_dim": 32})
    yarn = _rope("yarn", factor=12.5, original_max_position_embeddings=16, attention_factor=1.3)
    yield Sample("Qwen3ForCausalLM", "qwen2", {"head_dim": 32} | yarn)
    local = {"rope_type": "default", "rope_theta": 30.0}
    ropes = {"full_attention": _rope("linear", factor=8.0)["rope_parameters"]}
    gemma: Keys = {"query_pre_attn_scalar": 16, "final_logit_softcapping": 3.0}
    gemma |= {"rope_parameters": ropes | {"sliding_attention": local}}
    yield Sample("Gemma3ForCausalLM", "spm without a prefix", gemma)
    yield Sample("Phi3ForCausalLM", "spm", {})
    yield Sample("Phi3ForCausalLM", "spm", long_rope(4) | {"partial_rotary_factor": 0.5})
    yield Sample("GPT2LMHeadModel", "gpt-2", {})
    yield Sample("BertModel", "uncased", {})
    yield Sample("BertForSequenceClassification", "cased", {})
