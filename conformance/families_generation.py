"""Compares greedy generation and beam search with transformers', on small random models."""

import json
from itertools import product
from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers
from families_variants import DYNAMIC, EOS, VOCABULARY, Keys, Variant, long_rope
from relative import case, same
from tasks_abi import Model

_SEARCHED = [
    Variant("GPT2LMHeadModel", {"tie_word_embeddings": False}),
    Variant("BartForConditionalGeneration"),
    Variant("T5ForConditionalGeneration", {"feed_forward_proj": "gated-gelu"}),
    Variant("MistralForCausalLM", {"sliding_window": 5}),
]
_GREEDY = [
    Variant("Phi3ForCausalLM", long_rope(6)),
    Variant("LlamaForCausalLM", DYNAMIC),
    *(Variant(f"{name}ForCausalLM") for name in ("Llama", "Qwen2", "Qwen3", "Gemma3", "Phi3")),
    Variant("Gemma3ForConditionalGeneration"),
]
# With several end tokens, a random model's beams end at many lengths.
_ENDS = [EOS, 11, 23, 37]
_RULES: list[Keys] = [
    {},
    {"no_repeat_ngram_size": 1},
    {"no_repeat_ngram_size": 2, "min_length": 18},
    {"min_new_tokens": 7, "repetition_penalty": 1.6},
    {"forced_bos_token_id": 9, "forced_eos_token_id": EOS, "eos_token_id": EOS},
    {"suppress_tokens": list(range(30, 50)), "begin_suppress_tokens": list(range(20))},
    {"max_new_tokens": None, "max_length": 15, "no_repeat_ngram_size": 3, "eos_token_id": EOS},
]
_SEARCHES: list[Keys] = [
    *(rules | {"num_beams": beams} for rules, beams in product(_RULES, (1, 3))),
    *(
        {"num_beams": 4, "length_penalty": penalty, "early_stopping": stopping}
        for penalty, stopping in product((-0.5, 0.0, 1.0, 2.0), (False, True, "never"))
    ),
]


def write_tokenizer(folder: Path) -> None:
    """The word for each id is its number."""
    words = {str(i): i for i in range(VOCABULARY)}
    plain = tokenizers.Tokenizer(tokenizers.models.WordPiece(words, unk_token="3"))
    plain.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    transformers.PreTrainedTokenizerFast(tokenizer_object=plain).save_pretrained(folder)


def new_ids(model: Any, prompt: list[int], **options: object) -> list[int]:
    """As Wick gives them: without the prompt, the decoder's start token and the end token."""
    ids = torch.tensor([prompt])
    whole = model.generate(ids, attention_mask=torch.ones_like(ids), **options)[0].tolist()
    new: list[int] = whole[1 if model.config.is_encoder_decoder else len(prompt) :]
    ends = model.generation_config.eos_token_id
    return new[:-1] if new[-1] in (ends if isinstance(ends, list) else [ends]) else new


def _check(variant: Variant, folder: Path, searches: list[Keys], lengths: list[int]) -> None:
    variant.write(folder)
    write_tokenizer(folder)
    file = folder / "generation_config.json"
    plain = json.loads(file.read_text()) | {"_from_model_config": False, "max_new_tokens": 24}
    for search in searches:
        file.write_text(json.dumps(plain | {"eos_token_id": _ENDS} | search))
        with case(what := f"{variant} with {search}"):
            ours = Model("text_generator", folder)
            for length in lengths:
                # Dynamic RoPE remembers the longest text that a model of transformers has seen.
                theirs = variant.kind.from_pretrained(folder)
                prompt = torch.randint(4, VOCABULARY, (length,)).tolist()
                group = "beam searches" if search.get("num_beams", 1) > 1 else "greedy texts"
                found = ours.generate(" ".join(map(str, prompt)))[1]
                # At LongRoPE's threshold, transformers 5.9 empties its cache and then runs only the
                # last token, so it forgets the text. Without a cache it does as it means to.
                cached = "original_max_position_embeddings" not in variant.keys
                expected = new_ids(theirs, prompt, use_cache=cached)
                same(group, f"{what} after {prompt}", found, expected)


def check_generation(root: Path, quick: bool) -> None:
    torch.manual_seed(0)
    for i, variant in enumerate(_SEARCHED):
        searches = _SEARCHES[i :: len(_SEARCHED) + 1] if quick else _SEARCHES
        _check(variant, root / f"searched-{i}", searches, [6] if quick else [1, 6, 12])
    # These start before, at and after the length at which a RoPE changes.
    searches = [{"min_new_tokens": 24, "num_beams": n} for n in ((1,) if quick else (1, 2))]
    for i, variant in enumerate(_GREEDY):
        _check(variant, root / f"greedy-{i}", searches, [9] if quick else [9, 16, 17, 30])
