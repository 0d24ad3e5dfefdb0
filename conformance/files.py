"""Files of tensors against the real torch, numpy and safetensors, in both directions."""

import argparse
import json
import subprocess
import sys
import tempfile
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from ctypes import POINTER, addressof, byref, c_char_p, c_int64, c_uint64, c_void_p, cast
from math import inf
from pathlib import Path
from typing import Any

import file_objects
import file_samples
import hub
import numpy as np
import safetensors.torch
import torch
import transformers
from abi import (
    LIBRARY,
    Handle,
    List,
    Value,
    WickError,
    from_torch,
    invoke,
    pack,
    scope,
    to_torch,
)

Tensors = Mapping[str, torch.Tensor]
PROTOCOLS = range(6)
MEMORY_BOUND = 1.1
# In a process with no PyTorch, whose own peak would hide that of the load.
MEMORY_PROBE = """
import ctypes, re, sys
def peak(): return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
load = ctypes.CDLL(sys.argv[1]).wick_load
load.restype = ctypes.c_void_p
before = peak()
assert not load(sys.argv[2].encode(), None, ctypes.c_int64(0), ctypes.byref(ctypes.c_uint64()))
print(peak() - before)
"""

counts: Counter[str] = Counter()
faults: list[str] = []


def check(holds: bool, fault: str) -> None:
    if not holds:
        faults.append(fault)


def pairs_of(state: c_uint64, function: str) -> dict[str, str]:
    pairs = List()
    invoke(function, state, byref(pairs))
    texts = [text.decode() for text in cast(pairs.items, POINTER(c_char_p))[: pairs.count]]
    LIBRARY.wick_buffer_free(c_void_p(pairs.items))
    return dict(zip(texts[::2], texts[1::2], strict=True))


def load(path: Path, **options: object) -> tuple[Tensors, dict[str, str], dict[str, str]]:
    """The tensors, the metadata, and what was passed over."""
    kept: list[object] = []
    values = (Value * len(options))(*(pack(given, kept) for given in options.values()))
    for value, option in zip(values, options, strict=True):
        value.name = option.encode()
    state, count, tensors = c_uint64(), c_int64(), {}
    invoke("load", bytes(path), List(addressof(values), len(values)), byref(state))
    invoke("state_dict_count", state, byref(count))
    with scope():
        for position in range(count.value):
            name, handle = c_char_p(), c_uint64()
            invoke("state_dict_entry", state, c_int64(position), byref(name), byref(handle))
            tensors[(name.value or b"").decode()] = to_torch(Handle(handle.value))
            LIBRARY.wick_buffer_free(name)
    metadata, skipped = (pairs_of(state, f"state_dict_{part}") for part in ("metadata", "skipped"))
    invoke("free", state)
    return tensors, metadata, skipped


def save(tensors: Tensors, path: Path, **metadata: str) -> None:
    state = c_uint64()
    invoke("state_dict_new", byref(state))
    with scope():
        for name, x in tensors.items():
            invoke("state_dict_set", state, name.encode(), c_uint64(from_torch(x).number))
    for key, value in metadata.items():
        invoke("state_dict_set_metadata", state, key.encode(), value.encode())
    invoke("save", state, bytes(path))
    invoke("free", state)


def bits(x: torch.Tensor) -> torch.Tensor:
    if x.dtype == torch.uint8:
        return x
    flat = torch.empty(x.numel(), dtype=x.dtype)
    flat.view(x.shape).copy_(x.detach())
    return flat.view(torch.uint8)


def compare(label: str, got: Tensors, expected: Tensors) -> None:
    check(got.keys() == expected.keys(), f"{label}: the names {got.keys() ^ expected.keys()}")
    for name in got.keys() & expected.keys():
        x, y = got[name], expected[name]
        same = x.dtype == y.dtype and x.shape == y.shape and torch.equal(bits(x), bits(y))
        check(same, f"{label}: {name} is {x}, not {y}")
    counts["tensors"] += len(expected)


def expect_read(path: Path, expected: Tensors, metadata: Mapping[str, str] | None = None) -> None:
    for mmap in (False, True):
        tensors, found, _ = load(path, mmap=mmap)
        compare(f"{path.name}, mmap={mmap}", tensors, expected)
        if metadata is not None:
            check(found == metadata, f"{path.name}: {set(found.items()) ^ set(metadata.items())}")
    counts["read"] += 1


def expect_refusal(path: Path, *phrases: str) -> None:
    try:
        load(path)
        faults.append(f"{path.name} was not refused")
    except WickError as error:
        check(all(phrase in str(error) for phrase in phrases), f"{path.name}: {error}")
    counts["refused"] += 1


def torch_files(
    folder: Path, name: str, value: object, protocols: range = PROTOCOLS
) -> Iterator[Path]:
    for protocol in protocols:
        for zipped in (True, False):
            path = folder / f"{name}-{protocol}-{'zip' if zipped else 'stream'}.pt"
            torch.save(value, path, pickle_protocol=protocol, _use_new_zipfile_serialization=zipped)
            yield path


def check_pytorch(folder: Path) -> None:
    tensors = file_samples.every_dtype_and_layout() | file_samples.special_tensors()
    for path in torch_files(folder, "tensors", tensors):
        expect_read(path, tensors, {})
        loaded = load(path)[0]
        check(loaded["tail"].data_ptr() == loaded["whole"][5:].data_ptr(), f"{path.name}: no view")
    for path in torch_files(folder, "bare", torch.eye(3)):
        expect_read(path, {"tensor": torch.eye(3)}, {})
    checkpoint = file_samples.training_checkpoint()
    for path in torch_files(folder, "training", checkpoint):
        expect_read(path, dict(file_samples.dotted(checkpoint)))
        compare(path.name, load(path, select="model")[0], checkpoint["model"])
    values, metadata = file_samples.plain_values()
    for path in torch_files(folder, "values", values):
        expect_read(path, {}, metadata)
    arrays = file_samples.arrays()
    for path in torch_files(folder, "arrays", arrays):
        expect_read(path, file_samples.as_tensors(arrays), {})

    torch.serialization.set_crc32_options(False)
    torch.save(tensors, folder / "no-checksums.pt")
    torch.serialization.set_crc32_options(True)
    expect_read(folder / "no-checksums.pt", tensors)
    with (
        zipfile.ZipFile(folder / "tensors-2-zip.pt") as source,
        zipfile.ZipFile(folder / "deflated.pt", "w", zipfile.ZIP_DEFLATED) as deflated,
    ):
        for entry in source.namelist():
            deflated.writestr(entry, source.read(entry))
    expect_read(folder / "deflated.pt", tensors)


def expect_skipped(path: Path, names: Iterable[str]) -> None:
    found = load(path)[2]
    check(found.keys() == set(names), f"{path.name}: passed over {found}")


def check_float8(folder: Path) -> None:
    def expect_widened(path: Path, tensors: Tensors) -> None:
        # A NaN has no value to keep.
        for mmap in (False, True):
            got = {n: x.nan_to_num(7, inf, -inf) for n, x in load(path, mmap=mmap)[0].items()}
            wide = {n: x.float().bfloat16().nan_to_num(7, inf, -inf) for n, x in tensors.items()}
            compare(path.name, got, wide)
        counts["read"] += 1

    tensors = file_samples.every_float8()
    views = tensors | {"view": tensors["e5m2"][3:].t()}
    for path in torch_files(folder, "float8", views):
        expect_widened(path, views)
    common = {name: tensors[name] for name in ("e4m3fn", "e5m2")}
    safetensors.torch.save_file(common, folder / "f8")
    expect_widened(folder / "f8", common)
    (folder / "f8.json").write_text(json.dumps({"weight_map": dict.fromkeys(common, "f8")}))
    expect_widened(folder / "f8.json", common)


def check_objects(folder: Path) -> None:
    # PyTorch cannot write every module with protocol 0.
    for name, module in file_objects.modules().items():
        state = module.state_dict()
        for path in torch_files(folder, name, module, PROTOCOLS[1:]):
            expect_read(path, state)
            check(list(load(path)[0]) == list(state), f"{path.name}: the order differs")

    model = file_objects.Detector().half()
    others = file_objects.passed_over(model) | {"code": file_samples.MakesFolder(folder / "ran")}
    random = np.random.get_state()
    checkpoint = {"model": model, "ema": model, "state": random} | others
    tensors = dict(file_samples.dotted(dict.fromkeys(("model", "ema"), model.state_dict())))
    tensors["state.1"] = torch.from_numpy(random[1])
    outside = [f"{part}.{name}" for part in ("model", "ema") for name in ("stride", "transient")]
    for path in torch_files(folder, "objects", checkpoint, PROTOCOLS[1:]):
        expect_read(path, tensors)
        expect_skipped(path, [*others, *outside])
        check(load(path)[1]["model.names.0"] == "cat", f"{path.name}: no class names")
    check(not (folder / "ran").exists(), "a pickle's code ran")

    holders, tensors = file_objects.holders()
    # Python cannot pickle slots with protocols 0 and 1.
    for path in torch_files(folder, "holders", holders, PROTOCOLS[2:]):
        expect_read(path, tensors)
        expect_skipped(path, ["average", "pair"])

    arrays = file_objects.other_arrays()
    np.savez(folder / "mixed.npz", x=np.ones(2, "f4"), **arrays)
    expect_read(folder / "mixed.npz", {"x": torch.ones(2)})
    expect_skipped(folder / "mixed.npz", arrays)


def check_torchscript(folder: Path) -> None:
    jit: Any = torch.jit
    path = folder / "script.pt"
    model = file_objects.Detector().eval()
    normed = torch.nn.utils.parametrizations.weight_norm(torch.nn.Linear(2, 2))
    x = torch.ones(3, 2)
    for script in (jit.script(model), jit.trace(model, x), jit.trace(normed, x)):
        script.save(path)
        expect_read(path, jit.load(path).state_dict())
    # As gotch and tch save their variables: one module, with the whole path in each name.
    store = torch.nn.Module()
    store._parameters = {name: torch.nn.Parameter(torch.randn(2)) for name in ("a|w", "a.b", "0")}
    jit.script(store).save(path)
    expect_read(path, {name.replace("|", "."): x for name, x in store.named_parameters()})
    holder: Any = torch.nn.Module()
    holder.x = torch.randn(2)
    jit.script(holder).save(path)
    expect_read(path, {"x": holder.x})
    layer = torch.nn.Linear(2, 3, bias=False).eval()
    jit.freeze(jit.script(layer)).save(path)
    expect_read(path, {"constants.0": layer.weight})
    jit.script(torch.ao.nn.quantized.Linear(2, 2)).save(path)  # type: ignore[no-untyped-call]
    expect_refusal(path, "packed weights")


def check_unusual_tensors(folder: Path) -> None:
    tensors = file_samples.quantized()
    for path in torch_files(folder, "quantized", tensors, PROTOCOLS[2:]):
        expect_read(path, {name: x.dequantize() for name, x in tensors.items()}, {})
    for name, (value, phrase) in file_samples.unloadable().items():
        checkpoint = {"bad": value, "good": {"w": torch.ones(2)}}
        for path in torch_files(folder, name, checkpoint, PROTOCOLS[2:]):
            expect_read(path, {"good.w": torch.ones(2)})
            skipped = load(path)[2]
            check(any(phrase in what for what in skipped.values()), f"{path.name}: {skipped}")


def check_numpy(folder: Path) -> None:
    arrays = file_samples.arrays()
    tensors = file_samples.as_tensors(arrays)
    for write in (np.savez, np.savez_compressed):
        write(folder / "all.npz", **arrays)
        expect_read(folder / "all.npz", tensors, {})
    for name, array in arrays.items():
        for version in (1, 2, 3):
            with (folder / "one.npy").open("wb") as file:
                np.lib.format.write_array(file, array, (version, 0))
            expect_read(folder / "one.npy", {"tensor": tensors[name]}, {})
        save({name: tensors[name]}, folder / "ours.npy")
        expect_written(
            {name: torch.from_numpy(np.load(folder / "ours.npy"))}, {name: tensors[name]}
        )
    check_written_npz(folder, tensors)
    check_written_npz(folder, {})


def expect_written(got: Tensors, expected: Tensors) -> None:
    compare("a file that Wick wrote", got, expected)
    counts["written"] += 1


def check_written_npz(folder: Path, tensors: Tensors) -> None:
    save(tensors, folder / "ours.npz")
    with np.load(folder / "ours.npz") as archive:
        expect_written(file_samples.as_tensors(archive), tensors)
    expect_read(folder / "ours.npz", tensors, {})


def check_safetensors(folder: Path) -> None:
    lacked = (torch.complex32, torch.complex128)
    tensors = {
        n: x for n, x in file_samples.every_dtype_and_layout().items() if x.dtype not in lacked
    }
    metadata = {"format": "pt", "note": 'é "\n'}
    path = folder / "one.safetensors"
    safetensors.torch.save_file(
        {n: x.contiguous().clone() for n, x in tensors.items()}, path, metadata
    )
    expect_read(path, tensors, metadata)
    save(tensors, path, **metadata)
    expect_written(safetensors.torch.load_file(path), tensors)
    with safetensors.safe_open(path, "pt") as file:  # type: ignore[no-untyped-call]
        check(file.metadata() == metadata, f"safetensors reads the metadata {file.metadata()}")


def check_shards(folder: Path) -> None:
    config = transformers.GPT2Config(n_layer=2, n_embd=16, n_head=2, tie_word_embeddings=False)
    model = transformers.GPT2Model(config)
    model.save_pretrained(folder, max_shard_size="20KB")
    index = folder / "model.safetensors.index.json"
    expect_read(index, model.state_dict())
    # Transformers no longer writes PyTorch's shards, but the hub is full of them.
    shards = json.loads(index.read_text())["weight_map"]
    for shard in set(shards.values()):
        stray = {"stray": torch.ones(1)}
        torch.save(safetensors.torch.load_file(folder / shard) | stray, folder / f"{shard}.bin")
    index = folder / "pytorch_model.bin.index.json"
    index.write_text(json.dumps({"weight_map": {n: f"{shard}.bin" for n, shard in shards.items()}}))
    expect_read(index, model.state_dict())


def memory_ratio(path: Path) -> float:
    probe = [sys.executable, "-c", MEMORY_PROBE, LIBRARY._name, str(path)]
    ratio = int(subprocess.check_output(probe)) / path.stat().st_size
    check(0.9 < ratio <= MEMORY_BOUND, f"loading {path} took {ratio:.3f} times its size")
    return ratio


def check_memory(folder: Path) -> float:
    # Just over a size class of the allocator, and just over a huge page.
    save({str(i): torch.ones(2**21 + 1) for i in range(12)}, folder / "awkward.safetensors")
    gpt2 = hub.download(hub.GPT2) / "model.safetensors"
    return max(memory_ratio(folder / "awkward.safetensors"), memory_ratio(gpt2))


def check_large(folder: Path) -> None:
    """An entry of over 4 GB, one that starts past 4 GB, and more entries than 16 bits count."""
    pattern = torch.arange(251, dtype=torch.uint8)
    tensors = {"huge": pattern.repeat(2**32 // 251 + 1000), "after": torch.arange(5.0)}
    path = folder / "large"
    for zipped in (True, False):
        torch.save(tensors, path, _use_new_zipfile_serialization=zipped)
        expect_read(path, tensors)
    for write in (np.savez, np.savez_compressed):
        with path.open("wb") as file:
            write(file, huge=tensors["huge"].numpy(), after=tensors["after"].numpy())
        expect_read(path, tensors)
    path.unlink()
    check_written_npz(folder, tensors)
    many = {str(i): torch.tensor(i) for i in range(70_000)}
    check_written_npz(folder, many)
    torch.save(many, path)
    expect_read(path, many)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="also files of over 4 GB")
    large = parser.parse_args().large
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part in (
            check_pytorch,
            check_float8,
            check_objects,
            check_torchscript,
            check_unusual_tensors,
            check_numpy,
            check_safetensors,
            check_shards,
        ):
            part(folder)
        ratio = check_memory(folder)
        if large:
            check_large(folder)
    for fault in faults:
        print(fault)
    print(
        f"files: {counts['read']} read, {counts['written']} written, {counts['refused']} refused; "
        f"{counts['tensors']} tensors compared bit for bit, {len(faults)} differences; "
        f"a load takes at most {ratio:.3f} times its file in memory"
    )
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
