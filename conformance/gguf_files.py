"""Reads what the gguf package writes, and compares the values with its own, bit for bit."""

import sys
import tempfile
from pathlib import Path

import gguf
import numpy as np
import relative
from abi import WickError
from files import load
from relative import case, same

# The package cannot dequantize these either.
UNSUPPORTED = ("Q8_1", "Q8_K", "Q1_0")
INTEGERS_AND_DOUBLES = {"I8": "i1", "I16": "i2", "I32": "i4", "I64": "i8", "F64": "f8"}
# The rows end in an incomplete panel of Wick's interleaved order.
SHAPE = (3, 15, 512)


def write(path: Path, tensors: dict[str, np.ndarray], **options: object) -> None:
    writer = gguf.GGUFWriter(path, "none", **options)
    writer.add_array("numbers", [1, -2])
    writer.add_string("text", "naïve")
    for name, data in tensors.items():
        writer.add_tensor(name, data, raw_dtype=gguf.GGMLQuantizationType[name])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def random_bytes(name: str) -> np.ndarray:
    shape = gguf.quant_shape_to_byte_shape(SHAPE, gguf.GGMLQuantizationType[name])
    return np.asarray(np.random.default_rng(0).integers(0, 256, shape), np.uint8)


def bits(values: np.ndarray) -> bytes:
    """Random bytes make some scales NaN, whose payloads mean nothing."""
    return np.where(np.isnan(values), 1, values).astype(values.dtype).tobytes()


def check_values(what: str, path: Path, tensors: dict[str, np.ndarray]) -> None:
    ours, metadata, _ = load(path)
    same("files", what, (metadata["numbers"], metadata["text"]), ("[1, -2]", "naïve"))
    same("files", what, list(ours), list(tensors))
    for name, data in tensors.items():
        if name in INTEGERS_AND_DOUBLES:
            found, wanted = ours[name].numpy(), data.view(INTEGERS_AND_DOUBLES[name])
        else:
            found = ours[name].float().numpy()
            wanted = gguf.dequantize(data, gguf.GGMLQuantizationType[name])
        same("tensors", f"{name} in {what}", (found.shape, bits(found)), (SHAPE, bits(wanted)))


def refusal(path: Path) -> str:
    try:
        load(path)
    except WickError as error:
        return str(error)
    return "no error"


def main() -> int:
    np.seterr(all="ignore")
    names = [kind.name for kind in gguf.GGMLQuantizationType if kind.name not in UNSUPPORTED]
    tensors = {name: random_bytes(name) for name in names}
    with tempfile.TemporaryDirectory() as root, case("GGUF files"):
        path = Path(root, "all.gguf")
        write(path, tensors)
        check_values("one file", path, tensors)
        write(path, tensors, split_max_tensors=len(tensors) // 2 + 1)
        check_values("a split file", Path(root, "all-00001-of-00002.gguf"), tensors)
        for name in UNSUPPORTED:
            write(path, {name: random_bytes(name)})
            same("refusals", name, f"type {name.lower()}," in refusal(path), True)
        write(path, {"F32": random_bytes("F32")}, endianess=gguf.GGUFEndian.BIG)
        same("refusals", "big-endian", "big-endian" in refusal(path), True)
    return relative.report("GGUF files")


if __name__ == "__main__":
    sys.exit(main())
