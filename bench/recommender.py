"""A training step of five embedding tables with row-sparse gradients, as in recommender.cpp."""

from collections.abc import Callable
from itertools import cycle

import torch
from tensor_files import Tensors
from torch import Tensor
from torch.nn import functional

TABLES, ROWS, WIDTH, BATCH = 5, 1_000_000, 32, 4096
OPTIMIZERS: dict[str, Callable[[list[Tensor]], torch.optim.Optimizer]] = {
    "sgd": torch.optim.SGD,
    "adagrad": torch.optim.Adagrad,
    "adam": torch.optim.SparseAdam,
}


def inputs() -> Tensors:
    """There are 64 batches, so that a step does not find its rows in the caches."""
    return {
        "x": torch.randint(ROWS, (64, TABLES, BATCH)),
        "target": 10 * torch.randn(BATCH, 1),
    }


def train(kind: str, given: Tensors) -> tuple[Tensors, Callable[[], object]]:
    block = torch.arange(1000 * WIDTH).view(1000, WIDTH)
    tables = [
        ((block + i).sin() / 100).repeat(ROWS // len(block), 1).requires_grad_()
        for i in range(TABLES)
    ]
    head = torch.arange(TABLES * WIDTH).cos().view(1, -1).detach().requires_grad_()
    optimizers = OPTIMIZERS[kind](tables), torch.optim.SGD([head])
    batches = cycle(given["x"])

    def step() -> Tensor:
        for optimizer in optimizers:
            optimizer.zero_grad()
        pairs = zip(next(batches), tables, strict=True)
        features = [functional.embedding(indices, table, sparse=True) for indices, table in pairs]
        loss = functional.mse_loss(functional.linear(torch.cat(features, 1), head), given["target"])
        torch.autograd.backward(loss)
        for optimizer in optimizers:
            optimizer.step()
        return loss

    first_rows = given["x"][0, 0]
    before = tables[0].detach()[first_rows]
    step()
    moved = tables[0].detach()[first_rows] - before
    step()
    return {"moved": moved, "loss": step().detach()}, step
