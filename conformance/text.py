"""Compares BERT, GPT-2, Llama, `wick embed` and `wick generate` with transformers."""

import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import abi
import hub
import torch
import transformers
from text_abi import BUILD, Network, new_cache
from text_variants import write_variants
from torch import Tensor
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

TOLERANCE = 1e-4
TOKENS = 64
SENTENCES = [
    "The quick brown fox jumps over the lazy dog.",
    "Ćwierć wieku później, 東京 was still awake 🙂",
    "",
    "for (int i = 0; i < n; ++i)   sum += x[i];",
    "Far longer than the model's limit. " * 50,
]
PROMPTS = {
    hub.GPT2: "The history of the candle begins in ancient Rome, where",
    hub.SMOLLM: "<|im_start|>user\nTell a long story.<|im_end|>\n<|im_start|>assistant\n",
}
# Prints the most bytes that loading adds to the process.
LOAD = """
import ctypes, re, sys
def status(key):
    return 1024 * int(re.search(key + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
load = getattr(ctypes.CDLL(sys.argv[1]), f"wick_{sys.argv[2]}_from_pretrained")
before = status("VmRSS")
assert not load(sys.argv[3].encode(), None, ctypes.c_int64(0), ctypes.byref(ctypes.c_uint64()))
print(status("VmHWM") - before)
"""


@dataclass
class Tally:
    checks: int = 0
    failures: int = 0
    largest: float = 0
    most_memory: float = 0
    notes: list[str] = field(default_factory=list)

    def expect(self, holds: bool, what: str) -> None:
        self.checks += 1
        self.failures += not holds
        if not holds:
            print(f"FAILED {what}")

    def compare(self, ours: Tensor, theirs: Tensor, what: str) -> None:
        error = distance(ours, theirs)
        self.largest = max(self.largest, error)
        self.expect(error <= TOLERANCE, f"{what}: off by {error:.1e}")


def distance(a: Tensor, b: Tensor) -> float:
    return (
        float((a.double() - b.double()).abs().max().detach()) if a.shape == b.shape else torch.inf
    )


def wick(*words: object, given: str = "") -> Any:
    command = [str(word) for word in (BUILD / "bin/wick", *words, "--json")]
    return json.loads(subprocess.check_output(command, input=given, text=True))


def outputs_of(network: Network, **inputs: Any) -> list[Tensor]:
    with abi.scope():
        return [abi.to_torch(output) for output in network.forward(**inputs)]


def logits_by_token(network: Network, ids: Tensor) -> Tensor:
    """The first half goes at once, and the rest one by one."""
    half = ids.shape[1] // 2
    with new_cache() as cache:
        pieces = [ids[:, :half], *torch.split(ids[:, half:], 1, 1)]
        return torch.cat([outputs_of(network, input_ids=x, cache=cache)[0] for x in pieces], 1)


def check_variant(tally: Tally, name: str, folder: Path) -> None:
    is_bert = name.startswith("Bert")
    kind: Any = AutoModel if is_bert else AutoModelForCausalLM
    theirs = kind.from_pretrained(folder)
    ours = Network("bert" if is_bert else "causal_lm", folder)
    ids, mask = torch.randint(61, (2, 40)), torch.ones(2, 40, dtype=torch.int64)
    ids[:, 5], mask[0, 1:4], mask[1, 30:] = 3, 0, 0
    inputs: dict[str, Any] = {"input_ids": ids, "attention_mask": mask}
    inputs |= {"token_type_ids": ids % 2} if is_bert else {"position_ids": mask.cumsum(1) - 1}
    expected = theirs(**inputs)[0]
    upstream = torch.randn_like(expected) / 100
    expected.backward(upstream)
    with abi.scope():
        output, parameters = ours.forward(**inputs)[0], ours.parameters()
        tally.compare(abi.to_torch(output), expected, name)
        grads = abi.grad([output], list(parameters.values()), [abi.from_torch(upstream)], False)
        keys = [key.removeprefix("bert.") for key in parameters]
        for key, grad in zip(keys, grads, strict=True):
            if not key.startswith("pooler."):
                assert grad is not None, key
                tally.compare(abi.to_torch(grad), theirs.get_parameter(key).grad, f"{name} {key}")
    if not is_bert:
        tally.compare(logits_by_token(ours, ids), theirs(ids).logits, f"{name} with a cache")

    (again := folder / "again").mkdir()
    shutil.copy(folder / "config.json", again)
    ours.save(again / "model.safetensors")
    tally.compare(kind.from_pretrained(again)(**inputs)[0], expected, f"{name} saved by Wick")
    if name.startswith("BertFor"):
        whole: Any = getattr(transformers, name.split()[0])
        logits = (whole.from_pretrained(place)(**inputs).logits for place in (again, folder))
        tally.compare(next(logits), next(logits), f"the head of {name} saved by Wick")


@torch.no_grad()
def check_embeddings(tally: Tally) -> None:
    folder = hub.download(hub.MINILM)
    tokenizer: Any = AutoTokenizer.from_pretrained(folder)
    inputs = tokenizer(
        SENTENCES, padding=True, truncation=True, max_length=256, return_tensors="pt"
    )
    expected = AutoModel.from_pretrained(folder)(**inputs)
    hidden, pooled = outputs_of(Network("bert", folder), **inputs)
    # Nothing reads the states at padding, which float32 rounds by up to 1e-4 in transformers too.
    tokens = inputs.attention_mask.bool()
    tally.compare(hidden[tokens], expected.last_hidden_state[tokens], "MiniLM's hidden states")
    tally.compare(pooled, expected.pooler_output, "MiniLM's pooler")
    # The mean and then the norm, as its modules.json says.
    sums = (expected.last_hidden_state * inputs.attention_mask[..., None]).sum(1)
    lines = "\n".join(SENTENCES)
    vectors = torch.tensor(wick("embed", hub.MINILM, "--long-texts=truncate", given=lines))
    tally.compare(vectors, torch.nn.functional.normalize(sums), "wick embed")


@torch.no_grad()
def check_generation(tally: Tally, name: str) -> None:
    folder = hub.download(name)
    theirs: Any = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    tokenizer: Any = AutoTokenizer.from_pretrained(folder)
    prompt = tokenizer(PROMPTS[name], return_tensors="pt")
    for count, penalty in ((TOKENS // 4, 1.3), (TOKENS, 1.0)):
        ids = theirs.generate(**prompt, max_new_tokens=count, repetition_penalty=penalty)
        new = ids[0, -count:].tolist()
        flags = ("--dtype=float32", f"--max-tokens={count}", f"--repetition-penalty={penalty}")
        got = wick("generate", name, PROMPTS[name], *flags)
        tally.expect(got["prompt_ids"] + got["ids"] == ids[0].tolist(), f"{name}: {got}, not {new}")
        tally.expect(got["text"] == tokenizer.decode(new), f"{name}: the text {got['text']!r}")
    check_logits(tally, name, theirs, ids)


def check_logits(tally: Tally, name: str, theirs: Any, ids: Tensor) -> None:
    """Where float32 cannot reach the tolerance, float64 must, and Wick must round about as well."""
    folder = hub.download(name)
    ours = Network("causal_lm", folder, torch.float32)
    logits = torch.stack([outputs_of(ours, input_ids=ids)[0], logits_by_token(ours, ids)])
    single = theirs(ids).logits.expand_as(logits)
    exact = theirs.double()(ids).logits.expand_as(logits)
    double = outputs_of(Network("causal_lm", folder, torch.float64), input_ids=ids)[0]
    tally.compare(double, exact[0], f"{name} in float64")

    apart, our_error = distance(logits, single), distance(logits, exact)
    their_error = distance(single, exact)
    # Two results that each round by half of the tolerance can differ by all of it.
    if apart > TOLERANCE and their_error > TOLERANCE / 2:
        tally.notes.append(
            f"{name} misses {TOLERANCE:.0e} in float32 with {apart:.1e}: from float64, "
            f"transformers is {their_error:.1e} off and Wick {our_error:.1e}"
        )
        tally.expect(our_error <= 2 * their_error, tally.notes[-1])
    else:
        tally.compare(logits, single, f"{name} in float32")

    if name == hub.SMOLLM:
        half = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16)(ids).logits
        default = logits_by_token(Network("causal_lm", folder), ids)
        errors = [float((x - exact).abs().mean()) for x in (default, half)]
        tally.expect(errors[0] <= errors[1], f"{name} in bfloat16: mean errors of {errors}")


def check_int8(tally: Tally) -> None:
    """Against Wick's own float32, on the prose of Python's reference manual."""
    pages = [" ".join(page.split()) for _, page in sorted(topics.items()) if len(page) > 4000]
    folder = hub.download(hub.GPT2)
    tokenizer: Any = AutoTokenizer.from_pretrained(folder)
    batch = tokenizer(pages[:8], truncation=True, max_length=512, return_tensors="pt").input_ids

    def perplexity(quantize: torch.dtype | None) -> float:
        network = Network("causal_lm", folder, quantize=quantize)
        with abi.scope(no_grad=True):
            logits = (outputs_of(network, input_ids=ids[None, :-1])[0][0] for ids in batch)
            losses = list(map(torch.nn.functional.cross_entropy, logits, batch[:, 1:]))
        return float(torch.stack(losses).mean().exp())

    rise = perplexity(torch.int8) / perplexity(None) - 1
    tally.notes.append(f"in int8, GPT-2's perplexity changes by {rise:+.2%}")
    tally.expect(0 < abs(rise) <= 0.02, tally.notes[-1])

    sentences = "\n".join(sorted({s for page in pages for s in page.split(". ")[:10]}))
    exact, quantized = (
        torch.tensor(wick("embed", hub.MINILM, "--long-texts=truncate", *flags, given=sentences))
        for flags in ((), ("--quantize", "int8"))
    )
    least = float(torch.cosine_similarity(exact.double(), quantized.double()).min())
    tally.notes.append(f"{len(exact)} of MiniLM's embeddings keep a cosine of {least:.4f} or more")
    tally.expect(0.995 <= least < 1 - 1e-9, tally.notes[-1])


def check_memory(tally: Tally, name: str, family: str) -> None:
    """In a process of its own, so that no memory is at hand from earlier."""
    folder = hub.download(name)
    command = [
        sys.executable,
        "-c",
        LOAD,
        str(BUILD / "lib/libwick_models.so"),
        family,
        str(folder),
    ]
    share = int(subprocess.check_output(command)) / (folder / "model.safetensors").stat().st_size
    tally.most_memory = max(tally.most_memory, share)
    tally.expect(0.5 < share <= 1.1, f"{name} takes {share:.0%} of its file to load")


def main() -> int:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tally = Tally()
    with tempfile.TemporaryDirectory() as root:
        for name, folder in write_variants(Path(root)):
            check_variant(tally, name, folder)
    check_embeddings(tally)
    for name in PROMPTS:
        check_generation(tally, name)
    check_int8(tally)
    for name, family in ((hub.MINILM, "bert"), (hub.GPT2, "causal_lm"), (hub.SMOLLM, "causal_lm")):
        check_memory(tally, name, family)
    summary = (
        f"text: {tally.checks} checks, {tally.failures} failed; largest error {tally.largest:.1e}; "
        f"loading takes at most {tally.most_memory:.0%} of a file"
    )
    print("; ".join([summary, *tally.notes]))
    return int(tally.failures > 0)


if __name__ == "__main__":
    sys.exit(main())
