"""The benchmark's table, its means and its chart."""

import math
from dataclasses import dataclass, field
from statistics import geometric_mean, median

# The rows whose ratios have a geometric mean, by the starts of their names.
GROUPS = {
    "training": ("train-",),
    "networks as users write them": ("user-",),
    "sparse gradients": ("sparse-",),
    "inference": ("infer-", "serve-"),
    "prompts": ("prompt-",),
    "decoding": ("decode-",),
    "ONNX files": ("onnx-",),
    "quantized ONNX files": ("int8-", "int4-"),
    "trees": ("trees-",),
    "products": ("linear-", "conv"),
    "large tensors": ("add", "exp", "tanh", "sum", "argmax", "softmax", "layer-", "transpose-"),
    "ordinary ops": ("op-",),
}
OUTSIDE_THE_MEANS = ("train-cnn-unfused", "train-cnn-ddp", "add-small", "add-small-go")
COLOURS = {"ahead": "#3b82c4", "level": "#999", "behind": "#d9822b"}


def duration(seconds: float) -> str:
    unit, size = next(
        (u, s) for u, s in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)) if seconds >= s
    )
    return (
        f"{seconds / size:.3g} {unit}" if seconds / size < 999 else f"{seconds / size:.0f} {unit}"
    )


def verdict(ratios: list[float]) -> str:
    """Rounds on both sides of 1 show no difference, whatever their median."""
    if min(ratios) > 1:
        return "ahead"
    return "behind" if max(ratios) < 1 else "level"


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
    widths = (40 if cells[0].startswith("op-") else 24, 8, 8, 6, 13, 7, 11, 20, 24)
    print("| " + " | ".join(map(str.ljust, cells, widths)) + " |", flush=True)


def print_header(with_details: bool = True) -> None:
    titles = ["row", "Wick", "peer", "ratio", "spread", "Wick is"]
    titles += ["utilisation", "peak MB, Wick / peer", "peer's best"] * with_details
    _print_line(*titles)
    _print_line(*["---"] * len(titles))


def print_row(name: str, measured: Measurement, with_details: bool = True) -> dict[str, object]:
    """It gives the row's record for bench.json."""
    wick, peer, ratio = map(median, (measured.wick_seconds, measured.peer_seconds, measured.ratios))
    spread = min(measured.ratios), max(measured.ratios)
    share = median(measured.shares) if measured.shares else None
    sizes = (measured.wick_bytes, measured.peer_bytes)
    details = [
        "" if share is None else f"{share:.0%}",
        " / ".join(f"{size / 1e6:.0f}" for size in sizes if size),
        measured.peer,
    ]
    _print_line(
        *(name, duration(wick), duration(peer), f"{ratio:.3g}", f"{spread[0]:.3g}-{spread[1]:.3g}"),
        verdict(measured.ratios),
        *details * with_details,
    )
    return {
        "row": name,
        "wick_seconds": wick,
        "peer": measured.peer,
        "peer_seconds": peer,
        "ratio": ratio,
        "ratio_spread": spread,
        "verdict": verdict(measured.ratios),
        "share_of_limit": share,
        "wick_bytes": measured.wick_bytes,
        "peer_bytes": measured.peer_bytes,
    }


def print_means(rows: dict[str, Measurement]) -> None:
    for group, starts in GROUPS.items():
        names = [name for name in rows if name.startswith(starts) and name not in OUTSIDE_THE_MEANS]
        if len(names) > 1:
            mean = geometric_mean(median(rows[name].ratios) for name in names)
            verdicts = [verdict(rows[name].ratios) for name in names]
            counts = ", ".join(f"{verdicts.count(word)} {word}" for word in COLOURS)
            print(f"The geometric mean of {len(names)} rows of {group} is {mean:.3g}: {counts}.")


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
        word = verdict(measured.ratios)
        colour = COLOURS[word]
        parts += [
            text(across(ticks[0]) - 10, y + 4, name, "end"),
            f'<path d="M{across(1)} {y}H{across(ratio)}" stroke="{colour}" stroke-width="12"/>',
            f'<path d="M{across(low)} {y}H{across(high)}" stroke="#222"/>',
            text(
                across(max(high, 1)) + 6,
                y + 4,
                word if word == "level" else f"{ratio:.3g}",
                "start",
            ),
        ]
    size = f'width="690" height="{bottom + 10}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])
