"""The rows of language models: prompts and decoding against llama.cpp, and concurrent callers."""

import random
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from harness import SETTLE_SECONDS, Ask, worker
from language_files import gguf_file, llama_peer
from report import Measurement

ROUNDS = 5
DECODED = 32
CHAT_ROW = "chat-8"
# Each kind of row's context, in tokens.
CONTEXTS = {"prompt-{}": 256, "decode-{}": 256, "decode-{}-4096": 4096}
FILES = list(product(("smollm2", "1b"), ("bf16", "q8_0", "q4_0", "q4_k_m")))
LANGUAGE_ROWS = [row.format("-".join(file)) for file in FILES for row in CONTEXTS] + [CHAT_ROW]
# Both sides round activations, but differently. A wrong weight or position moves these by more.
MOST_LOGPROB_GAP = 0.5


@dataclass
class Reply:
    prompt_seconds: float
    decode_seconds: float
    growth: int
    logprobs: dict[int, float]


def generate(ask: Ask, prompt: list[int], decoded: int) -> Reply:
    time.sleep(SETTLE_SECONDS)
    first, more, growth, *pairs = ask(" ".join(map(str, (decoded, *prompt))))
    logprobs = dict(zip(map(int, pairs[::2]), map(float, pairs[1::2]), strict=True))
    return Reply(float(first), float(more), int(growth), logprobs)


def check_logprobs(name: str, ours: Reply, theirs: Reply) -> None:
    gaps = [abs(own - theirs.logprobs.get(token, -1e9)) for token, own in ours.logprobs.items()]
    if (gap := sum(gaps) / len(gaps)) > MOST_LOGPROB_GAP:
        sys.exit(f"{name}: the likeliest tokens' log-probabilities differ by {gap:.2f} on average")


def measure_row(
    name: str, context: int, wick: Ask, peers: dict[str, Ask], least_seconds: Callable[[], float]
) -> Measurement:
    decoded = DECODED if name.startswith("decode") else 0
    draws = random.Random(name)
    measured = Measurement("")
    winners = []
    prompt: list[int] = []
    # The first round warms both sides up, and fills their caches for decoding.
    for round_number in range(ROUNDS + 1):
        if not (prompt and decoded):
            prompt = [draws.randrange(100, 40000) for _ in range(context)]
        theirs = {variant: generate(ask, prompt, decoded) for variant, ask in peers.items()}
        ours = generate(wick, prompt, decoded)
        if round_number == 0:
            for reply in theirs.values():
                check_logprobs(name, ours, reply)
            continue
        seconds, variant = min(
            (reply.decode_seconds if decoded else reply.prompt_seconds, variant)
            for variant, reply in theirs.items()
        )
        winners.append(variant)
        measured.peer_seconds.append(seconds)
        measured.wick_seconds.append(ours.decode_seconds if decoded else ours.prompt_seconds)
        if decoded:
            measured.shares.append(decoded * least_seconds() / ours.decode_seconds)
    best = max(winners, key=winners.count)
    measured.peer = f"llama.cpp ({best})"
    measured.wick_bytes, measured.peer_bytes = ours.growth, theirs[best].growth
    return measured


def measure_file(
    rows: dict[str, int], file: Path, build: Path, bandwidth: Callable[[], float]
) -> Iterator[tuple[str, Measurement]]:
    with ExitStack() as workers:
        wick = workers.enter_context(worker(str(build / "bin/wick_bench"), "generate", str(file)))
        peers = {
            variant: workers.enter_context(worker(*llama_peer(), str(file), variant))
            for variant in ("flash", "plain")
        }
        size = file.stat().st_size
        for name, context in rows.items():
            yield name, measure_row(name, context, wick, peers, lambda: size / bandwidth())


def measure_chat(build: Path) -> Measurement:
    """The times are seconds for each token, over all the callers."""
    measured = Measurement("Wick for one caller")
    file = gguf_file("1b", "q4_k_m", build)
    with worker(str(build / "bin/wick_bench_go"), "chat", str(file)) as ask:
        ask(1)
        for _ in range(ROUNDS):
            measured.peer_seconds.append(float(ask(1)[0]))
            measured.wick_seconds.append(float(ask(8)[0]))
    return measured


def measure_language_models(
    names: list[str], build: Path, bandwidth: Callable[[], float]
) -> Iterator[tuple[str, Measurement]]:
    """Measures those of the named rows that are its own."""
    for model, kind in FILES:
        rows = {row.format(f"{model}-{kind}"): context for row, context in CONTEXTS.items()}
        if chosen := {name: context for name, context in rows.items() if name in names}:
            yield from measure_file(chosen, gguf_file(model, kind, build), build, bandwidth)
    if CHAT_ROW in names:
        yield CHAT_ROW, measure_chat(build)
