"""Wick's tokenizers from Python, through the C ABI."""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char_p, c_int64, c_uint64, c_void_p
from pathlib import Path

import abi
from abi_models import Named, invoke

# The ids, the attention mask and the type ids.
Encoding = tuple[list[int], ...]


class String(ctypes.Structure):
    _fields_ = [("items", c_char_p), ("count", c_int64)]


def string(text: str) -> String:
    data = text.encode()
    return String(data, len(data))


def text_from(name: str, *arguments: object) -> str:
    result = abi.List()
    invoke(name, *arguments, byref(result))
    data = ctypes.string_at(result.items, result.count)
    abi.LIBRARY.wick_buffer_free(c_void_p(result.items))
    return data.decode()


def take_ints(result: abi.List) -> list[int]:
    values = ctypes.cast(result.items, POINTER(c_int64))[: result.count]
    abi.LIBRARY.wick_buffer_free(c_void_p(result.items))
    return values


class Tokenizer:
    def __init__(self, source: str | Path) -> None:
        """From the text of a tokenizer.json, or from a model's folder."""
        self.handle = c_uint64()
        if isinstance(source, Path):
            invoke("tokenizer_from_pretrained", bytes(source), byref(self.handle))
        else:
            invoke("tokenizer_from_json", string(source), byref(self.handle))

    def encode(self, texts: Sequence[str], options: Named) -> Encoding:
        """One text, or a pair."""
        lists = [abi.List() for _ in range(3)]
        name = "tokenizer_encode" if len(texts) == 1 else "tokenizer_encode_pair"
        invoke(name, self.handle, *map(string, texts), options, *map(byref, lists))
        return tuple(map(take_ints, lists))

    def encode_with_offsets(self, texts: Sequence[str], options: Named) -> Encoding:
        """Also gives the offsets, as a start and an end in turn, the words and the sequences."""
        given = (String * len(texts))(*map(string, texts))
        lists = [abi.List() for _ in range(6)]
        listed = abi.List(ctypes.addressof(given), len(texts))
        invoke("tokenizer_encode_with_offsets", self.handle, listed, options, *map(byref, lists))
        return tuple(map(take_ints, lists))

    def split(self, document: str, options: Named) -> list[tuple[int, int]]:
        result = abi.List()
        invoke("tokenizer_split", self.handle, string(document), options, byref(result))
        bounds = take_ints(result)
        return list(zip(bounds[::2], bounds[1::2], strict=True))

    def save_pretrained(self, folder: Path) -> None:
        invoke("tokenizer_save_pretrained", self.handle, bytes(folder))

    def encode_batch(self, rows: Sequence[Sequence[str]], options: Named) -> list[Encoding]:
        columns = [(String * len(rows))(*map(string, texts)) for texts in zip(*rows, strict=True)]
        lists = [abi.List(ctypes.addressof(column), len(rows)) for column in columns]
        handles = [c_uint64() for _ in range(3)]
        name = "tokenizer_encode_batch" if len(columns) == 1 else "tokenizer_encode_pair_batch"
        with abi.scope():
            invoke(name, self.handle, *lists, options, *map(byref, handles))
            tensors = [abi.to_torch(abi.Handle(handle.value)).tolist() for handle in handles]
        return list(zip(*tensors, strict=True))

    def decode(self, ids: Sequence[int], options: Named) -> str:
        array = (c_int64 * len(ids))(*ids)
        listed = abi.List(ctypes.addressof(array), len(ids))
        return text_from("tokenizer_decode", self.handle, listed, options)

    def stream(self, ids: Sequence[int], options: Named) -> str:
        """Joins the pieces, each of which must be valid UTF-8."""
        stream = c_uint64()
        invoke("decode_stream_new", self.handle, options, byref(stream))
        pieces = [text_from("decode_stream_step", stream, c_int64(i)) for i in ids]
        pieces.append(text_from("decode_stream_finish", stream))
        abi.invoke("free", stream)
        return "".join(pieces)

    def id_to_token(self, number: int) -> str:
        return text_from("tokenizer_id_to_token", self.handle, c_int64(number))

    def token_to_id(self, token: str) -> int:
        number = c_int64()
        invoke("tokenizer_token_to_id", self.handle, string(token), byref(number))
        return number.value

    def vocab_size(self) -> int:
        size = c_int64()
        invoke("tokenizer_vocab_size", self.handle, byref(size))
        return size.value
