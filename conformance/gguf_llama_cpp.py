"""Runs the files that Wick writes in llama.cpp, and those that llama.cpp quantizes in Wick.

It needs the packages gguf and llama-cpp-python, which takes minutes to compile, so CI leaves it
out. With --perplexity and any of q8_0, q4_0 and q4_k, it measures SmolLM2 instead.
"""

import ctypes
import sys
import tempfile
from pathlib import Path

import gguf
import hub
import llama_cpp
import relative
import torch
from abi_models import Named
from gguf_samples import TEXTS, Sample, convert, samples
from relative import case, fail, same
from tasks_abi import Transformer
from tokens_abi import Tokenizer

FILE_TYPES = {"q8_0": 7, "q4_0": 2, "q4_k": 15, "q5_k": 17, "iq4_nl": 25}
# llama.cpp keeps its KV cache and its table of GELU in float16. With blocks, each library also
# rounds the activations to 8 bits in its own way. A misplaced tensor gives errors of about 1.
FLOAT_TOLERANCE, BLOCK_TOLERANCE = 5e-3, 5e-2
WINDOW, WINDOWS = 512, 4


def their_outputs(file: Path, rows: torch.Tensor, embeds: bool = False) -> torch.Tensor:
    """Each token's logits, or its hidden state."""
    options = {"logits_all": not embeds, "embedding": embeds, "pooling_type": 0, "n_threads": 1}
    model = llama_cpp.Llama(str(file), n_ctx=WINDOW, n_threads_batch=1, verbose=False, **options)
    outputs = []
    for ids in rows.tolist():
        if embeds:
            model.tokenize = lambda *_, ids=ids, **__: ids
            outputs.append(torch.tensor(model.embed("ignored")))
        else:
            model.reset()
            model.eval(ids)
            outputs.append(torch.tensor(model.scores[: len(ids)]))
    return torch.stack(outputs)


def their_quantized(source: Path, target: Path, kind: str) -> Path:
    options = llama_cpp.llama_model_quantize_default_params()
    options.ftype, options.nthread = FILE_TYPES[kind], 1
    if llama_cpp.llama_model_quantize(bytes(source), bytes(target), ctypes.byref(options)):
        raise RuntimeError(f"llama.cpp cannot quantize {source}")
    return target


def types_in(file: Path) -> dict[str, str]:
    """Wick leaves BERT's pooler and classifier as floats."""
    tensors = gguf.GGUFReader(file).tensors
    return {x.name: x.tensor_type.name for x in tensors if not x.name.startswith("cls.")}


def check_outputs(group: str, sample: Sample, file: Path, tolerance: float) -> None:
    embeds = sample.architecture.startswith("Bert")
    # llama.cpp ignores Mistral's window.
    length = sample.keys.get("sliding_window") or 40
    ids = torch.tensor([Tokenizer(file).encode(TEXTS[-1:], Named())[0][:length]])
    ours = Transformer(file)(ids)["last_hidden_state" if embeds else "logits"]
    theirs = their_outputs(file, ids, embeds)
    error = float((ours - theirs).norm() / theirs.norm())
    relative.counts[group] += 1
    relative.largest[group] = max(relative.largest[group], error)
    if not error <= tolerance:
        fail(f"{group}, {sample}: off by {error:.1e}")


def check_sample(sample: Sample, folder: Path) -> None:
    file = convert(folder, folder / "floats.gguf")
    theirs = llama_cpp.Llama(str(file), vocab_only=True, verbose=False)
    for text in TEXTS:
        ids = Tokenizer(file).encode([text], Named())[0]
        same("tokens", f"{text!r} in {sample}", ids, theirs.tokenize(text.encode(), special=True))
    check_outputs("float outputs", sample, file, FLOAT_TOLERANCE)
    ours = convert(folder, folder / "ours.gguf", quantize="q4_k")
    check_outputs("quantized outputs", sample, ours, BLOCK_TOLERANCE)


def check_choices(sample: Sample, folder: Path) -> None:
    file = convert(folder, folder / "floats.gguf")
    for kind in FILE_TYPES:
        ours = convert(folder, folder / "ours.gguf", quantize=kind)
        theirs = their_quantized(file, folder / "theirs.gguf", kind)
        same("choices of types", f"{kind} for {sample}", types_in(ours), types_in(theirs))
        check_outputs("quantized outputs", sample, theirs, BLOCK_TOLERANCE)


def perplexity(logits: torch.Tensor, rows: torch.Tensor) -> float:
    loss = torch.nn.functional.cross_entropy(logits[:, :-1].flatten(0, 1), rows[:, 1:].flatten())
    return float(loss.exp())


def check_perplexity(root: Path, kinds: list[str]) -> None:
    folder = hub.download(hub.SMOLLM)
    halves = convert(folder, root / "f16.gguf", dtype=torch.float16)
    text = Path("/usr/share/common-licenses/GPL-3").read_text()
    ids = Tokenizer(halves).encode([" ".join(text.split())], Named())[0]
    rows = torch.tensor(ids[: WINDOW * WINDOWS]).view(WINDOWS, WINDOW)
    for kind in kinds:
        files = {
            "llama.cpp": their_quantized(halves, root / "theirs.gguf", kind),
            "Wick": convert(folder, root / "ours.gguf", quantize=kind),
        }
        same("choices of types", kind, *map(types_in, files.values()))
        found = []
        for maker, file in files.items():
            model = Transformer(file)
            ours = perplexity(torch.cat([model(row[None])["logits"] for row in rows]), rows)
            theirs = perplexity(their_outputs(file, rows), rows)
            print(f"{kind} by {maker}: {ours:.3f} in Wick, {theirs:.3f} in llama.cpp", flush=True)
            same("perplexities", f"{kind} by {maker}", abs(ours / theirs - 1) < 0.01, True)
            found.append(theirs)
        same("perplexities", f"{kind} by each", found[1] < 1.01 * found[0], True)


def main() -> int:
    llama_cpp._logger.set_verbose(False)
    with tempfile.TemporaryDirectory() as root:
        if sys.argv[1:2] == ["--perplexity"]:
            check_perplexity(Path(root), sys.argv[2:])
            return relative.report("llama.cpp on SmolLM2")
        for number, sample in enumerate(samples()):
            with case(str(sample)):
                check_sample(sample, sample.write(Path(root, str(number))))
            # Only rows of 256 weights take the K formats.
            if sample.tokenizer == "smollm" or not sample.keys:
                with case(f"{sample}, wider"):
                    check_choices(sample, sample.write(Path(root, f"wide{number}"), 256))
    return relative.report("llama.cpp")


if __name__ == "__main__":
    sys.exit(main())
