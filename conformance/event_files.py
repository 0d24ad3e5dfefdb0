"""Reads Wick's event files with TensorBoard's own reader, and compares them with PyTorch's."""

import io
import math
import sys
import tempfile
from collections.abc import Callable, Iterator
from ctypes import c_double, c_int64, c_uint64
from functools import partial
from typing import Any

import abi
import numpy as np
import torch
from abi_models import invoke, made
from PIL import Image
from tallies import Check, run_checks
from tensorboard.backend.event_processing import event_accumulator, plugin_event_accumulator
from tensorboard.util.tensor_util import make_ndarray
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

TAG = "train/größe 損失"


class Writer:
    """Wick's writer, with the methods of PyTorch's."""

    def __init__(self, folder: str) -> None:
        self.handle = made("summary_writer_new", folder.encode())

    def _add(self, kind: str, tag: str, value: object, step: int) -> None:
        invoke(f"summary_writer_add_{kind}", self.handle, tag.encode(), value, c_int64(step))

    def add_scalar(self, tag: str, value: float, step: int) -> None:
        self._add("scalar", tag, c_double(value), step)

    def add_histogram(self, tag: str, values: Tensor, step: int) -> None:
        self._add("histogram", tag, c_uint64(abi.from_torch(values).number), step)

    def add_image(self, tag: str, image: Tensor, step: int) -> None:
        self._add("image", tag, c_uint64(abi.from_torch(image).number), step)

    def close(self) -> None:
        invoke("summary_writer_close", self.handle)
        invoke("free", self.handle)


def read_back(writer_class: Any, *runs: Callable[[Any], None], served: bool = False) -> Any:
    """Each run has a writer of its own. With `served`, events are converted as for the browser."""
    with tempfile.TemporaryDirectory() as folder:
        for log in runs:
            log(writer := writer_class(folder))
            writer.close()
        module = plugin_event_accumulator if served else event_accumulator
        keep_all = {"histograms": 0, "images": 0, "scalars": 0, "tensors": 0}
        return module.EventAccumulator(folder, size_guidance=keep_all).Reload()


def scalars_agree() -> None:
    values = (0.1, -3.0, 0.0, 1e-40, 3e38, math.inf, -math.inf, math.nan)

    def log(first: int, writer: Any) -> None:
        for step, value in enumerate(values, first):
            writer.add_scalar(TAG, value, step)

    # The second file continues the first, as after a resumed run.
    runs = (partial(log, 0), partial(log, 2**40))
    ours = read_back(Writer, *runs).Scalars(TAG)
    theirs = read_back(SummaryWriter, *runs).Scalars(TAG)
    assert len(ours) == 2 * len(values), f"there are {len(ours)} events"
    actual, expected = ([(event.step, event.value) for event in run] for run in (ours, theirs))
    np.testing.assert_array_equal(actual, expected)
    assert abs(ours[0].wall_time - theirs[0].wall_time) < 600, "the time is not in Unix seconds"


def histograms_agree(values: Tensor) -> None:
    def logged(writer_class: Any, given: Tensor) -> Any:
        events = read_back(writer_class, lambda writer: writer.add_histogram(TAG, given, 3))
        return events.Histograms(TAG)[0].histogram_value

    wide = values.double()
    ours, theirs = logged(Writer, values), logged(SummaryWriter, wide[wide.isfinite()])
    for name in ("min", "max", "num", "sum", "sum_squares", "bucket_limit", "bucket"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-9, err_msg=name)


def histogram_is_served(values: Tensor) -> None:
    """PyTorch refuses these, or drops those beyond its bins. Each finite one must be counted."""

    def log(writer: Writer) -> None:
        writer.add_histogram(TAG, values, 0)
        writer.add_scalar("later", 1, 0)

    events = read_back(Writer, log, served=True)
    buckets = make_ndarray(events.Tensors(TAG)[0].tensor_proto).reshape(-1, 3)
    assert buckets[:, 2].sum() == values.isfinite().sum(), f"the buckets are {buckets}"
    assert np.isfinite(buckets).all(), f"the buckets are {buckets}"
    assert len(events.Tensors("later")) == 1, "the next event is lost"
    assert len(read_back(Writer, log).CompressedHistograms(TAG)) == 1, "it has no distribution"


def images_agree(image: Tensor) -> None:
    def logged(writer_class: Any, given: Tensor, mode: str) -> Any:
        event = read_back(writer_class, lambda w: w.add_image(TAG, given, 3)).Images(TAG)[0]
        pixels = Image.open(io.BytesIO(event.encoded_image_string)).convert(mode)
        return event.step, event.height, event.width, np.array(pixels).tolist()

    channels = image if image.dim() == 3 else image[None]
    # PyTorch has no grey with alpha.
    theirs = channels[[0, 0, 0, 1]] if len(channels) == 2 else channels
    assert logged(Writer, image, "RGBA") == logged(SummaryWriter, theirs, "RGBA"), "they differ"


def all_checks() -> Iterator[tuple[str, str, Check]]:
    yield "scalars", "two files", scalars_agree
    for name, values in {
        "normal": torch.randn(40, 50),
        "transposed": torch.rand(7, 9, dtype=torch.float64).t(),
        "several chunks": torch.randn(2**20 + 9),
        "zeros": torch.zeros(5),
        "one number": torch.tensor(-2.5),
        "integers": torch.arange(-5, 300),
        "bfloat16": torch.randn(100).bfloat16(),
        "not finite": torch.tensor([1, math.nan, math.inf, -4]),
    }.items():
        yield "histograms", name, partial(histograms_agree, values)
    for given in ([], [math.nan], [-1e30, 0, 1e30]):
        yield "histograms", str(given), partial(histogram_is_served, torch.tensor(given))
    for shape in ((5, 7), (1, 5, 7), (2, 5, 7), (3, 5, 7), (4, 1, 1)):
        for image in (torch.rand(shape) * 1.4 - 0.2, torch.randint(256, shape).byte()):
            yield "images", f"{shape}, {image.dtype}", partial(images_agree, image)


if __name__ == "__main__":
    sys.exit(run_checks(all_checks()))
