"""Compares chat templates with transformers' apply_chat_template.

The arguments are folders, which are searched for *.jinja. --quick takes every eighth template.
"""

import json
import re
import sys
import tempfile
from collections.abc import Callable
from ctypes import byref
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import abi
import chat_samples
import hub
import tokens_tally
from abi_models import Named, invoke
from chat_samples import Chat, Message, say
from tokenizers import AddedToken, decoders, models, normalizers, pre_tokenizers, trainers
from tokenizers import Tokenizer as Backend
from tokens_abi import Tokenizer, string, take_ints, text_from
from tokens_tally import check, compared
from transformers import PreTrainedTokenizerFast

OPTIONS = ("add_generation_prompt", "continue_final_message", "chat_template")
# What looks like a control token in a template's text.
TAG = re.compile(r"<[|\uff5c/]?[A-Za-z][\w\u2581:]*[|\uff5c]?>|\[/?[A-Z_]{3,}\]")
REFUSED = "refused"


def openai_json(messages: list[Message]) -> str:
    """OpenAI's API has a call's arguments as a string of JSON."""
    copy = json.loads(json.dumps(messages))
    for message in copy:
        for call in message.get("tool_calls", []):
            call["function"]["arguments"] = json.dumps(call["function"]["arguments"])
    return json.dumps(copy)


def apply(ours: Tokenizer, chat: Chat, tokenize: bool) -> str | list[int]:
    messages, keywords = chat
    options = {key: value for key, value in keywords.items() if key in OPTIONS}
    variables = {key: value for key, value in keywords.items() if key not in OPTIONS}
    if "tools" in variables:
        options["tools"] = json.dumps(variables.pop("tools"))
    given = ours.handle, string(openai_json(messages))
    named = Named(**options, variables=json.dumps(variables))
    if not tokenize:
        return text_from("tokenizer_render_chat_template", *given, named)
    ids = abi.List()
    invoke("tokenizer_apply_chat_template", *given, named, byref(ids))
    return take_ints(ids)


def outcome(refusal: type[Exception], run: Callable[[], Any]) -> Any:
    try:
        return run()
    except refusal:
        return REFUSED


def compare(kind: str, name: str, ours: Tokenizer, theirs: Any, chat: Chat, tokenize: bool) -> bool:
    """Returns whether transformers takes the chat."""
    keywords = {**chat[1], "tokenize": tokenize, "return_dict": False}
    # A template may print the time, which may change between the two calls.
    for _ in range(3):
        expected = outcome(Exception, lambda: theirs.apply_chat_template(chat[0], **keywords))
        got = outcome(abi.WickError, lambda: apply(ours, chat, tokenize))
        if got == expected:
            break
    check("refusals" if expected == REFUSED else kind, name, chat, got, expected)
    return bool(expected != REFUSED)


def small_backend(byte_level: bool) -> Backend:
    """A BPE like GPT-2's, or one like Llama 2's, whose ids depend on where a text is cut."""
    backend = Backend(models.BPE(unk_token=None if byte_level else "<unk>"))
    alphabet = [chr(code) for code in range(32, 127)]
    if byte_level:
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        backend.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
    else:
        steps = [normalizers.Prepend("\u2581"), normalizers.Replace(" ", "\u2581")]
        backend.normalizer = normalizers.Sequence(steps)
    trainer = trainers.BpeTrainer(
        vocab_size=600, initial_alphabet=alphabet, special_tokens=["<unk>"], show_progress=False
    )
    lines = [f"user\n{m['content']}\n\n" for chat in chat_samples.CHATS for m in chat[0]]
    backend.train_from_iterator(lines, trainer)
    return backend


def with_template(backend: Backend, source: str) -> tuple[Tokenizer, Any]:
    """Each tag in the template becomes a token. Only those that have a bar are marked special."""
    backend = Backend.from_str(backend.to_str())
    tags = sorted(set(TAG.findall(source)) - {"<b>", "</b>"})
    backend.add_tokens([AddedToken(tag, special="|" in tag, normalized=True) for tag in tags])
    theirs: Any = PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<s>", eos_token="</s>"
    )
    theirs.chat_template = source
    with tempfile.TemporaryDirectory() as folder:
        theirs.save_pretrained(folder)
        return Tokenizer(Path(folder)), theirs


def check_injection(name: str, ours: Tokenizer, theirs: Any) -> None:
    """Puts every added token, between two marks, into each place that a caller controls."""
    added = theirs.get_added_vocab()
    text = "".join(f"\u27e6{token}\u27e7" for token in added)
    asks = say("assistant", "", tool_calls=[chat_samples.call(1, "f", {text: text})])
    tools = [chat_samples.tool("f", text, x={"type": "string", "description": text})]
    chats: list[Chat] = [
        ([say("user", text)], {}),
        ([say("system", text), say("user", text), say(text, "")], {}),
        ([say("user", text), asks, chat_samples.result(1, text, text)], {"tools": tools}),
    ]
    control = set(added.values())
    for chat in chats:
        ids = outcome(abi.WickError, partial(apply, ours, chat, tokenize=True))
        if ids == REFUSED:
            continue
        runs = [theirs.decode(list(run)) for _, run in groupby(ids, control.__contains__)]
        leaks = [
            token
            for before, token, after in zip(runs, runs[1:], runs[2:], strict=False)
            if before.endswith("\u27e6") and after.startswith("\u27e7")
        ]
        check("hostile chats", name, chat, (leaks, "".join(runs)), ([], apply(ours, chat, False)))


def compare_template(path: Path, backends: list[Backend]) -> None:
    source = path.read_text()
    pairs = [with_template(backend, source) for backend in backends]
    took_any = False
    for number, chat in enumerate(chat_samples.CHATS):
        if compare("prompts", path.name, *pairs[0], chat, tokenize=False):
            took_any = True
            compare("lists of ids", path.name, *pairs[number % 2], chat, tokenize=True)
    check_injection(path.name, *pairs[0])
    compared["templates" if took_any else "templates that transformers never renders"] += 1


def main() -> int:
    backends = [small_backend(byte_level=True), small_backend(byte_level=False)]
    pair = with_template(backends[0], "")
    printed = [f"{{{{ {line} }}}}" for line in chat_samples.EXPRESSIONS.strip().splitlines()]
    for source in printed + chat_samples.STATEMENTS:
        keywords = {"chat_template": source, **chat_samples.VARIABLES}
        compare("snippets", source, *pair, ([say("user", "")], keywords), tokenize=False)

    # AutoTokenizer would rebuild this model's pipeline, where Wick follows its file.
    folder = hub.download(hub.SMOLLM, weights=False)
    smollm = Tokenizer(folder), PreTrainedTokenizerFast.from_pretrained(folder)
    for chat in chat_samples.CHATS:
        compare("lists of ids", hub.SMOLLM, *smollm, chat, tokenize=True)

    folders = [Path(argument) for argument in sys.argv[1:] if argument != "--quick"]
    paths = sorted(path for folder in folders for path in folder.rglob("*.jinja"))
    distinct = list({path.read_text(): path for path in paths}.values())
    if not distinct:
        sys.exit("chat_templates.py: name a folder that has *.jinja files")
    for path in distinct[:: 8 if "--quick" in sys.argv else 1]:
        compare_template(path, backends)
    print(f"chat templates: {tokens_tally.summary()}")
    return 1 if tokens_tally.differing else 0


if __name__ == "__main__":
    sys.exit(main())
