"""llama.cpp's side of the language model rows, in a process of its own.

llama_peer.py quantize SOURCE TARGET TYPE
llama_peer.py FILE VARIANT, which answers as generation.hpp describes, but with 64 likeliest ids.
"""

import ctypes
import os
import re
import sys
import time
from pathlib import Path

import llama_cpp
import numpy as np
from numpy.typing import NDArray


def peak_memory() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def quantize(source: str, target: str, kind: str) -> None:
    settings = llama_cpp.llama_model_quantize_default_params()
    settings.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{kind.upper()}")
    if llama_cpp.llama_model_quantize(source.encode(), target.encode(), ctypes.byref(settings)):
        sys.exit(f"llama.cpp could not quantize {source}")


class Model:
    def __init__(self, file: str, variant: str) -> None:
        threads = int(os.environ["OMP_NUM_THREADS"])
        self.llama = llama_cpp.Llama(
            file,
            n_ctx=4352,
            n_threads=threads,
            n_threads_batch=threads,
            flash_attn=variant == "flash",
            # With a mapped file, the peak would count the weights again when they are repacked.
            use_mmap=False,
            verbose=False,
        )

    def logits_after(self, kept: int, ids: list[int]) -> NDArray[np.float32]:
        """Keeps the first tokens of the KV cache, and adds these."""
        self.llama.n_tokens = kept
        self.llama.eval(ids)
        logits = llama_cpp.llama_get_logits_ith(self.llama.ctx, -1)
        return np.ctypeslib.as_array(logits, (self.llama.n_vocab(),))


def serve(file: str, variant: str) -> None:
    idle = peak_memory()
    model = Model(file, variant)
    cached: list[int] = []
    for line in sys.stdin:
        decoded, *prompt = map(int, line.split())
        kept = len(prompt) - 1 if prompt == cached else 0
        start = time.perf_counter()
        logits = model.logits_after(kept, prompt[kept:])
        first_seconds = time.perf_counter() - start
        cached = prompt
        logprobs = logits - np.logaddexp.reduce(logits.astype(np.float64))
        likeliest = [word for i in np.argsort(-logprobs)[:64] for word in (i, logprobs[i])]
        token = prompt[-1]
        start = time.perf_counter()
        for position in range(len(prompt) - 1, len(prompt) - 1 + decoded):
            token = int(model.logits_after(position, [token]).argmax())
        seconds = time.perf_counter() - start
        print(first_seconds, seconds, peak_memory() - idle, *likeliest, flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "quantize":
        quantize(*sys.argv[2:])
    else:
        serve(*sys.argv[1:])
