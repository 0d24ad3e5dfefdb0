"""The benchmark's table, its means and its chart."""

import math
from dataclasses import dataclass, field
from statistics import geometric_mean, median

from harness import duration

# The rows whose ratios have a geometric mean, by the starts of their names.
GROUPS = {
    "training": ("train-",),
    "inference": ("infer-", "serve-"),
    "ONNX files": ("onnx-",),
    "products": ("linear-", "conv"),
    "large tensors": ("add", "exp", "tanh", "sum", "argmax", "softmax", "layer-", "transpose-"),
}
OUTSIDE_THE_MEANS = ("train-cnn-unfused", "train-cnn-ddp", "add-small", "add-small-go")


@dataclass
class Measurement:
    peer: str
    wick_seconds: list[float] = field(default_factory=list)
    peer_seconds: list[float] = field(default_factory=list)
    shares: list[float] = field(default_factory=list)
    wick_bytes: int = 0
    peer_bytes: int = 0

    @property
    def ratios(self) -> list[float]:
        return [p / w for p, w in zip(self.peer_seconds, self.wick_seconds, strict=True)]


def _print_line(*cells: str) -> None:
    print("| " + " | ".join(map(str.ljust, cells, (21, 8, 8, 6, 11, 8, 11, 24))) + " |", flush=True)


def print_header() -> None:
    _print_line("row", "Wick", "peer", "ratio", "spread", "of limit", "MB, both", "peer's best")
    _print_line(*["---"] * 8)


def print_row(name: str, measured: Measurement) -> dict[str, object]:
    """It gives the row's record for bench.json."""
    wick, peer, ratio = map(median, (measured.wick_seconds, measured.peer_seconds, measured.ratios))
    spread = min(measured.ratios), max(measured.ratios)
    share = median(measured.shares) if measured.shares else None
    _print_line(
        *(name, duration(wick), duration(peer), f"{ratio:.3g}", f"{spread[0]:.3g}-{spread[1]:.3g}"),
        "" if share is None else f"{share:.0%}",
        " / ".join(
            f"{size / 1e6:.0f}" for size in (measured.wick_bytes, measured.peer_bytes) if size
        ),
        measured.peer,
    )
    return {
        "row": name,
        "wick_seconds": wick,
        "peer": measured.peer,
        "peer_seconds": peer,
        "ratio": ratio,
        "ratio_spread": spread,
        "share_of_limit": share,
        "wick_bytes": measured.wick_bytes,
        "peer_bytes": measured.peer_bytes,
    }


def print_means(rows: dict[str, Measurement]) -> None:
    for group, starts in GROUPS.items():
        names = [name for name in rows if name.startswith(starts) and name not in OUTSIDE_THE_MEANS]
        if len(names) > 1:
            mean = geometric_mean(median(rows[name].ratios) for name in names)
            print(f"The geometric mean of {len(names)} rows of {group} is {mean:.3g}.")


def chart(rows: dict[str, Measurement]) -> str:
    """An SVG with a bar from 1 to each ratio, and a line over its spread, on a scale of logs."""
    ticks, pitch, top = (0.5, 1, 2, 4, 8, 16), 18, 44
    bottom = top + pitch * len(rows)

    def across(ratio: float) -> int:
        return round(270 + 90 * math.log2(min(max(ratio, ticks[0]), ticks[-1])))

    def text(x: int, y: int, words: str, anchor: str) -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>'

    parts = [
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(across(1), 16, "The peer's time over Wick's: Wick is ahead to the right", "start"),
    ]
    for tick in ticks:
        parts.append(f'<path d="M{across(tick)} {top - 4}V{bottom}" stroke="#ddd"/>')
        parts.append(text(across(tick), top - 8, f"{tick:g}", "middle"))
    for y, (name, measured) in zip(
        range(top + pitch // 2, bottom, pitch), rows.items(), strict=True
    ):
        ratio, low, high = (summary(measured.ratios) for summary in (median, min, max))
        colour = "#3b82c4" if ratio >= 1 else "#d9822b"
        parts += [
            text(across(ticks[0]) - 10, y + 4, name, "end"),
            f'<path d="M{across(1)} {y}H{across(ratio)}" stroke="{colour}" stroke-width="12"/>',
            f'<path d="M{across(low)} {y}H{across(high)}" stroke="#222"/>',
            text(across(max(high, 1)) + 6, y + 4, f"{ratio:.3g}", "start"),
        ]
    size = f'width="690" height="{bottom + 10}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])
