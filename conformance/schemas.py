"""Generates 1,000 texts under 20 JSON schemas, and has the jsonschema package validate them.

A text may be invalid only if it has reached the limit on tokens, and its finish reason says so. The
models are tiny and random, so that they try far more of each grammar than a trained one would.
"""

import json
import sys
import tempfile
from ctypes import byref, c_int64, c_uint64
from pathlib import Path

import abi
import hub
import jsonschema
import tokenizers
import torch
import transformers
from abi_models import Named, invoke, made
from relative import case, counts, fail, report, same
from schemas_samples import SCHEMAS, Schema
from tasks_abi import Model
from tokens_abi import string, take_ints, text_from

_END_OF_TEXT, _MAX_TOKENS = 1, 2
_LIMIT = 200
_VALIDATOR = jsonschema.Draft202012Validator


def _byte_fallback_tokenizer() -> tokenizers.Tokenizer:
    """As Llama 2's, with a first space that decoding strips, but with a small vocabulary."""
    learner = tokenizers.Tokenizer(tokenizers.models.BPE())
    learner.normalizer = tokenizers.normalizers.Replace(" ", "▁")
    texts = [json.dumps(schema, ensure_ascii=False) for schema in SCHEMAS.values()]
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=500, show_progress=False)
    learner.train_from_iterator(texts, trainer)
    learned = json.loads(learner.to_str())["model"]
    tokens = ["</s>", *(f"<0x{byte:02X}>" for byte in range(256)), *learned["vocab"]]
    ids = {token: i for i, token in enumerate(tokens)}
    merges = [tuple(pair) for pair in learned["merges"]]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(ids, merges, byte_fallback=True))
    tokenizer.add_special_tokens(["</s>"])
    steps = tokenizers.decoders
    tokenizer.decoder = steps.Sequence(
        [steps.Replace("▁", " "), steps.ByteFallback(), steps.Fuse(), steps.Strip(" ", 1, 0)]
    )
    return tokenizer


def _random_model(tokenizer: tokenizers.Tokenizer, folder: Path) -> Model:
    """Token 0 ends a text. The model has more rows than the tokenizer has tokens."""
    size = tokenizer.get_vocab_size()
    sizes = {"vocab_size": size + 9, "n_embd": 8, "n_layer": 1, "n_head": 1}
    config = transformers.GPT2Config(
        **sizes, bos_token_id=0, eos_token_id=0, tie_word_embeddings=False, initializer_range=0.3
    )
    model = transformers.GPT2LMHeadModel(config)
    # One constant feature favours the tokens that close values, so that most texts finish.
    texts = tokenizer.decode_batch([[i] for i in range(size)])
    closing = [i for i, text in enumerate(texts) if text.startswith(('"', "]", "}", ","))]
    with torch.no_grad():
        model.transformer.ln_f.weight[0], model.transformer.ln_f.bias[0] = 0, 1
        model.lm_head.weight[closing, 0] += torch.tensor(size / len(closing) / 3).log()
    model.save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    return Model("text_generator", folder)


def _check(model: Model, prompt: str, name: str, schema: Schema, **options: object) -> bool:
    """Returns whether the text was finished."""
    named = Named(json_schema=json.dumps(schema), max_tokens=_LIMIT, **options)
    stream = made("text_generator_stream", model.handle, string(prompt), named)
    text = "".join(iter(lambda: text_from("text_stream_next", stream), ""))
    reason, ids = c_int64(), abi.List()
    invoke("text_stream_finish_reason", stream, byref(reason))
    invoke("text_stream_ids", stream, byref(ids))
    invoke("free", stream)
    ending = (reason.value, len(take_ints(ids)))
    if reason.value != _END_OF_TEXT:
        same("texts cut at the limit", f"{name}: {text!r}", ending, (_MAX_TOKENS, _LIMIT))
        return False
    try:
        value = json.loads(text)
        # This fails on half of a surrogate pair.
        json.dumps(value, ensure_ascii=False).encode()
        validator = _VALIDATOR(schema, format_checker=_VALIDATOR.FORMAT_CHECKER)
        errors = [error.message for error in validator.iter_errors(value)]
    except ValueError as error:
        errors = [str(error)]
    same("finished texts", f"{name}: {text!r}", errors, [])
    return True


def _check_random_models(root: Path) -> None:
    byte_level = hub.download(hub.SMOLLM, weights=False) / "tokenizer.json"
    models = [
        _random_model(tokenizers.Tokenizer.from_file(str(byte_level)), root / "byte-level"),
        _random_model(_byte_fallback_tokenizer(), root / "byte-fallback"),
    ]
    for name, schema in SCHEMAS.items():
        with case(name):
            # The large vocabulary is slow to sample from, so it writes only a fifth of the texts.
            # An empty prompt gives no text, so the decoder strips the first space of the output.
            finished = sum(
                _check(models[min(i % 5, 1)], "a" if i % 2 else "", name, schema, top_k=0)
                for i in range(50)
            )
            if finished < 25:
                fail(f"{name}: only {finished} of 50 texts finished, which tests too little")


def _check_trained_model() -> None:
    model = Model("text_generator", hub.download(hub.SMOLLM))
    for name, schema in SCHEMAS.items():
        request = f"Give an example of this JSON schema: {json.dumps(schema)}"
        prompt = f"<|im_start|>user\n{request}<|im_end|>\n<|im_start|>assistant\n"
        with case(f"SmolLM2, {name}"):
            _check(model, prompt, f"SmolLM2, {name}", schema)
            counts["of them by SmolLM2"] += 1


def main() -> int:
    # The package passes any string in a format whose checker is not installed.
    formats = {"date", "time", "date-time", "email", "ipv4", "ipv6", "uuid", "uri"}
    assert formats <= _VALIDATOR.FORMAT_CHECKER.checkers.keys()
    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    invoke("manual_seed", c_uint64(0))
    with tempfile.TemporaryDirectory() as root:
        _check_random_models(Path(root))
    if "--quick" not in sys.argv:
        _check_trained_model()
    return report("schemas")


if __name__ == "__main__":
    sys.exit(main())
