"""The transformer and the tasks on it, from Python."""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char_p, c_double, c_int64, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import abi
import torch
from abi_models import Named, entries, invoke, made
from tokens_abi import String, string, take_ints, text_from

_OBJECT = 6
_SPAN = (c_int64, c_int64, c_int64, c_double)
_SEGMENT = (c_double, c_double, c_int64, c_int64)
_PREDICTION = (c_int64, c_double)


def _struct(members: Sequence[Any]) -> Any:
    fields = [(str(i), member) for i, member in enumerate(members)]
    return type("Struct", (ctypes.Structure,), {"_fields_": fields})


def _take(result: abi.List, members: Sequence[Any]) -> list[tuple[Any, ...]]:
    """Frees a list of structs, and returns the members of each."""
    items = ctypes.cast(result.items, POINTER(_struct(members)))[: result.count]
    rows = [tuple(getattr(item, str(i)) for i in range(len(members))) for item in items]
    abi.LIBRARY.wick_buffer_free(c_void_p(result.items))
    return rows


def take_texts(result: abi.List) -> list[str]:
    return [text.decode() for (text,) in _take(result, [c_char_p])]


class _Array(abi.List):
    def __init__(self, kind: Any, items: Sequence[object]) -> None:
        self.kept = (kind * len(items))(*items)
        super().__init__(ctypes.addressof(self.kept), len(items))


def _lent(given: object) -> object:
    match given:
        case str():
            return string(given)
        case torch.Tensor():
            return c_uint64(abi.from_torch(given).number)
        case [torch.Tensor(), *_]:
            return _Array(c_uint64, [_lent(x) for x in given])
        case [str(), *_]:
            return _Array(String, [_lent(text) for text in given])
    return given


class Model:
    """Whatever wick_KIND_from_pretrained loads."""

    def __init__(self, kind: str, folder: Path, **options: object) -> None:
        self.kind = kind
        self.handle = made(f"{kind}_from_pretrained", bytes(folder), Named(**options))

    def __del__(self) -> None:
        abi.LIBRARY.wick_free(getattr(self, "handle", c_uint64()))

    def call(self, method: str, *arguments: object) -> None:
        with abi.scope():
            invoke(f"{self.kind}_{method}", self.handle, *map(_lent, arguments))

    def tensor(self, method: str, *arguments: object) -> torch.Tensor:
        with abi.scope():
            result = made(f"{self.kind}_{method}", self.handle, *map(_lent, arguments))
            return abi.to_torch(abi.Handle(result.value))

    def save(self, folder: Path) -> Path:
        owner = self.kind if self.kind == "text_generator" else "model"
        invoke(f"{owner}_save_pretrained", self.handle, bytes(folder))
        return folder

    def classify(self, given: object, **options: object) -> list[tuple[Any, ...]]:
        """The index and the probability of each prediction."""
        result = abi.List()
        self.call("classify", given, Named(**options), byref(result))
        return _take(result, _PREDICTION)

    def tag(self, texts: Sequence[str]) -> list[tuple[Any, ...]]:
        """The label, the text's index, the start, the end and the score of each entity."""
        spans, labels = abi.List(), abi.List()
        self.call("tag", texts, byref(spans), byref(labels))
        pairs = zip(take_texts(labels), _take(spans, _SPAN), strict=True)
        return [(label, *span) for label, span in pairs]

    def answer(self, question: str, passage: str, **options: object) -> tuple[int, int, float]:
        span = _struct(_SPAN)()
        self.call("answer", question, passage, Named(**options), byref(span))
        return getattr(span, "1"), getattr(span, "2"), getattr(span, "3")

    def generate(self, prompt: str, **options: object) -> tuple[list[int], list[int], str]:
        """The prompt's ids, the new ids without an end token, and their text."""
        stream = made("text_generator_stream", self.handle, string(prompt), Named(**options))
        text = "".join(iter(lambda: text_from("text_stream_next", stream), ""))
        given, new = abi.List(), abi.List()
        invoke("text_stream_prompt_ids", stream, byref(given))
        invoke("text_stream_ids", stream, byref(new))
        invoke("free", stream)
        return take_ints(given), take_ints(new), text

    def transcribe(
        self, samples: torch.Tensor, rate: int, **options: object
    ) -> tuple[str, list[tuple[float, float, str]]]:
        """The language, and the start, the end and the text of each segment."""
        text, language, segments = abi.List(), abi.List(), abi.List()
        results = (byref(x) for x in (text, language, segments))
        self.call("transcribe", samples, c_int64(rate), Named(**options), *results)
        whole, code = (b"".join(c for (c,) in _take(x, [ctypes.c_char])) for x in (text, language))
        timed = [(t0, t1, whole[a:b].decode()) for t0, t1, a, b in _take(segments, _SEGMENT)]
        return code.decode(), timed


class Transformer(Model):
    def __init__(self, folder: Path, **options: object) -> None:
        super().__init__("transformer", folder, **options)

    def forward(
        self, given: torch.Tensor, cache: c_uint64 | None = None, **inputs: torch.Tensor
    ) -> dict[str, abi.Handle]:
        """Call it inside an `abi.scope`. The results have transformers' names."""
        outputs = {name: c_uint64() for name in ("last_hidden_state", "pooler_output", "logits")}
        arguments: dict[str, object] = {} if cache is None else {"cache": cache.value}
        named = Named(**arguments, **{name: abi.from_torch(x) for name, x in inputs.items()})
        if cache is not None:
            named.values[0].kind = _OBJECT
        results = map(byref, outputs.values())
        invoke("transformer_forward", self.handle, _lent(given), named, *results)
        return {name: abi.Handle(x.value) for name, x in outputs.items() if x.value}

    def __call__(self, given: torch.Tensor, **inputs: Any) -> dict[str, torch.Tensor]:
        with abi.scope(no_grad=True):
            return {name: abi.to_torch(x) for name, x in self.forward(given, **inputs).items()}

    def parameters(self) -> dict[str, abi.Handle]:
        return entries(made("module_named_parameters", self.handle))
