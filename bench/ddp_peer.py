"""train-cnn in PyTorch's DistributedDataParallel, on two ranks of one thread each, over Gloo.

ddp_peer.py LAYOUT INPUTS RESULTS   speaks as wick_bench does
"""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import networks
import torch
from harness import ALLOCATOR, timer_of
from rows import LAYOUTS, train
from tensor_files import load_file, save_file
from torch import distributed
from torch.nn.parallel import DistributedDataParallel


def serve(layout: str, inputs_file: Path, results_file: Path, rank: int) -> None:
    torch.set_num_threads(1)
    meeting = results_file.with_suffix(".meeting").as_uri()
    distributed.init_process_group("gloo", meeting, world_size=2, rank=rank)
    inputs = load_file(inputs_file)
    inputs |= {key: inputs[key].chunk(2)[rank] for key in ("x", "target")}
    # Its quickest settings. Wick does not send the buffers at each step either.
    wrap = partial(
        DistributedDataParallel, forward_sync_buffers=False, gradient_as_bucket_view=True
    )
    # The check is in float64, since PyTorch's channels-last float32 tips a maximum on these inputs.
    wide = {key: x.double() if x.is_floating_point() else x for key, x in inputs.items()}
    results, _ = train(lambda: networks.cnn().double(), LAYOUTS[layout], wide, wrap)
    _, step = train(networks.cnn, LAYOUTS[layout], inputs, wrap)
    if rank == 0:
        save_file({key: x.float() for key, x in results.items()}, results_file)
        print(0, flush=True)
    while True:
        count = torch.tensor(int(sys.stdin.readline() or 0) if rank == 0 else 0)
        distributed.broadcast(count, 0)
        if count == 0:
            break
        seconds = timer_of(step)(int(count))
        if rank == 0:
            print(seconds, flush=True)
    distributed.destroy_process_group()


def main() -> None:
    if "RANK" in os.environ:
        serve(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), int(os.environ["RANK"]))
        return
    settings = {**os.environ, **ALLOCATOR, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, *sys.argv]
    ranks = [subprocess.Popen(command, env={**settings, "RANK": rank}) for rank in "01"]
    sys.exit(max(rank.wait() for rank in ranks))


if __name__ == "__main__":
    main()
