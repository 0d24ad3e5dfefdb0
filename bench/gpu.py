"""Times the training and linear rows on a GPU, beside PyTorch, both eagerly and as graphs.

`make gpu-check` runs it. Beside the simulated device, PyTorch uses the CPU and has no graphs.
"""

import argparse
import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import torch
from harness import Timer, check_agreement, count_for_a_round, timer_of, worker
from report import duration, verdict
from rows import ROWS
from tensor_files import Tensors, load_file, save_file
from torch.nn import functional

ROUNDS = 5
ROUND_SECONDS = 0.05
NAMES = [n for n in ROWS if n.startswith(("train", "linear")) and n != "linear-bf16"]

Call = Callable[[], object]


def peer_calls(name: str, inputs: Tensors, ours: Tensors) -> list[Call]:
    """Each of the peer's variants, checked against Wick's results with TF32 off on both sides."""
    torch.backends.cudnn.allow_tf32 = False
    if name.startswith("linear"):
        call = partial(functional.linear, inputs["x"], inputs["w"])
        made: list[tuple[Tensors, Call]] = [({"y": call()}, call)]
    else:
        made = [variant(inputs) for variant in ROWS[name].variants.values()]
    for theirs, _ in made:
        check_agreement(name, ours, {key: value.cpu() for key, value in theirs.items()})
    torch.backends.cudnn.allow_tf32 = True
    return [call for _, call in made]


def captured(call: Call) -> Call:
    with torch.cuda.stream(side := torch.cuda.Stream()):  # type: ignore[no-untyped-call]
        side.wait_stream(torch.cuda.default_stream())
        for _ in range(3):
            call()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        call()
    return graph.replay


def compare(ours: Timer, theirs: list[Timer]) -> dict[str, float]:
    counts = [count_for_a_round(timer, ROUND_SECONDS) for timer in (ours, *theirs)]
    rounds = [
        (ours(counts[0]), min(timer(n) for timer, n in zip(theirs, counts[1:], strict=True)))
        for _ in range(ROUNDS)
    ]
    ratios = [peer / wick for wick, peer in rounds]
    wick, peer = (median(side) for side in zip(*rounds, strict=True))
    return {
        "wick_seconds": wick,
        "peer_seconds": peer,
        "ratio": median(ratios),
        "least_ratio": min(ratios),
        "most_ratio": max(ratios),
    }


def measure(name: str, program: Path, device: str, folder: Path) -> dict[str, dict[str, float]]:
    on_gpu = device == "cuda"
    torch.manual_seed(0)
    inputs = ROWS[name].inputs()
    save_file(inputs, folder / "inputs")
    inputs = {key: value.to("cuda" if on_gpu else "cpu") for key, value in inputs.items()}
    timed = partial(timer_of, wait=torch.cuda.synchronize) if on_gpu else timer_of
    command = (str(program), name, str(folder / "inputs"), str(folder / "results"), device)
    with worker(*command) as ask, torch.inference_mode(name.startswith("linear")):
        ask(None)
        calls = peer_calls(name, inputs, load_file(folder / "results"))

        def ours(mode: str) -> Timer:
            return lambda count: float(ask(f"{count} {mode}")[0])

        eager = compare(ours("eager"), [timed(call) for call in calls])
        replays = [captured(call) for call in calls] if on_gpu else calls
        return {"eager": eager, "graph": compare(ours("graph"), [timed(call) for call in replays])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--device", choices=("cuda", "sim"), default="cuda")
    parser.add_argument("--rows", default="", help="names with commas between; the default is all")
    arguments = parser.parse_args()
    names = [name for name in arguments.rows.replace(" ", "").split(",") if name] or NAMES
    if unknown := [name for name in names if name not in NAMES]:
        parser.error(f"there is no row {', '.join(unknown)}. The rows are {', '.join(NAMES)}")

    torch.backends.cudnn.benchmark = True
    card = torch.cuda.get_device_name() if arguments.device == "cuda" else "A rehearsal"
    print(f"{card}. PyTorch {torch.__version__}.\n")
    print("| row | both sides | Wick | PyTorch | ratio | spread | Wick is |\n" + "|---" * 7 + "|")
    records = []
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            program = arguments.build / "bin/wick_bench"
            modes = measure(name, program, arguments.device, Path(folder))
        for mode, f in modes.items():
            times = f"{duration(f['wick_seconds'])} | {duration(f['peer_seconds'])}"
            ratios = f"{f['ratio']:.3g} | {f['least_ratio']:.3g}-{f['most_ratio']:.3g}"
            word = verdict([f["least_ratio"], f["most_ratio"]])
            print(f"| {name} | {mode} | {times} | {ratios} | {word} |", flush=True)
            records.append({"row": name, "mode": mode, "card": card, **f})
    (arguments.build / "bench.json").write_text(json.dumps(records, indent=2) + "\n")


if __name__ == "__main__":
    main()
