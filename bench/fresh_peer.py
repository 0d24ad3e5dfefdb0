"""What PyTorch must do in a process of its own, to have its start or its memory measured.

fresh_peer.py cold-start INPUTS    prints a class and its peak memory
fresh_peer.py ROW VARIANT INPUTS   prints its growth in memory
"""

import sys

import networks
import torch
from harness import peak_memory
from safetensors.torch import load_file


def classify_once(file: str) -> None:
    stored = load_file(file)
    network = networks.cnn().eval()
    network.load_state_dict(stored, strict=False, assign=True)
    with torch.inference_mode():
        print(int(network(stored["x"]).argmax()), peak_memory())


def measure_growth(name: str, variant: str, file: str) -> None:
    from rows import ROWS

    # The first optimizer imports much of PyTorch, which is no part of a row.
    torch.optim.AdamW([torch.zeros(1)])
    idle = peak_memory()
    ROWS[name].variants[variant](load_file(file))
    print(peak_memory() - idle)


if __name__ == "__main__":
    if sys.argv[1] == "cold-start":
        classify_once(sys.argv[2])
    else:
        measure_growth(*sys.argv[1:])
