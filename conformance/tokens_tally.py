"""Counts the comparisons of tokenizers, and prints the first that differ."""

from collections import Counter

compared: Counter[str] = Counter()
differing: Counter[str] = Counter()


def check(kind: str, name: str, given: object, ours: object, theirs: object) -> None:
    compared[kind] += 1
    if ours != theirs:
        differing[name] += 1
        if differing[name] <= 2:
            print(
                f"{name}, {kind} of {given!a:.300}\n  Wick: {ours!a:.300}\n  real: {theirs!a:.300}"
            )


def summary() -> str:
    counts = ", ".join(f"{count} {kind}" for kind, count in compared.items())
    return f"{counts}; {differing.total()} differ"
