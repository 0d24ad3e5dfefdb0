"""Recipes for Fourier transforms, windows, mel filters and counts of n-grams."""

import numpy as np

from .case import Case, code_of, recipe


@recipe("DFT")
def fourier_transform(c: Case) -> None:
    inverse, onesided = c.maybe(0, 1), c.maybe(0, 1)
    parts = (2 if inverse else 1) if onesided else c.pick(1, 2)
    shape = [*c.sizes(c.between(2, 3), 2, 9), parts]
    axis = c.maybe(c.between(1, len(shape) - 2), -2)
    c.apply(
        c.tensor(shape),
        c.ints(c.between(2, 17)) if c.chance() else "",
        c.ints(axis) if c.opset >= 20 and axis is not None else "",
        axis=axis,
        inverse=inverse,
        onesided=onesided,
    )


@recipe("STFT")
def short_time_fourier_transform(c: Case) -> None:
    onesided, length, has_window = c.maybe(0, 1), c.between(2, 20), c.chance()
    parts = c.pick([1], [2]) if onesided == 0 and not has_window else c.pick([1], [1], [])
    c.apply(
        c.tensor([c.between(1, 3), c.between(20, 50), *parts]),
        c.ints(c.between(1, 9)),
        c.weight([length]) if has_window else "",
        c.ints(length) if not has_window or c.chance() else "",
        onesided=onesided,
    )


@recipe("BlackmanWindow HammingWindow HannWindow")
def window(c: Case) -> None:
    size = c.given(c.between(3, 40), c.pick(np.int32, np.int64))
    c.apply(size, periodic=c.maybe(0, 1), output_datatype=c.maybe(code_of(np.float32)))


@recipe("MelWeightMatrix")
def mel_weights(c: Case) -> None:
    rate = c.pick(8000, 16000, 22050)
    c.apply(
        *(c.ints(n) for n in (c.pick(3, 8, 40), c.pick(16, 63, 400), rate)),
        *(c.given(edge, np.float32) for edge in (c.pick(0, 20, 125), c.pick(3800, rate / 2))),
    )


@recipe("TfIdfVectorizer")
def ngrams(c: Case) -> None:
    pool: list[int] = []
    starts, total = [], 0
    for n in (1, 2, 3):
        distinct = sorted({tuple(c.sizes(n, 0, 2)) for _ in range(c.between(n // 3, 6))})
        starts.append(len(pool))
        pool += [item for gram in distinct for item in gram]
        total += len(distinct)
    shortest = c.between(1, 3)
    c.apply(
        c.given(c.numpy.integers(0, 4, c.pick([12], [3, 9], [2, 1])), c.pick(np.int32, np.int64)),
        mode=c.pick("TF", "IDF", "TFIDF"),
        min_gram_length=shortest,
        max_gram_length=c.between(shortest, 3),
        max_skip_count=c.between(0, 3),
        ngram_counts=starts,
        ngram_indexes=c.random.sample(range(total), total),
        pool_int64s=pool,
        weights=c.maybe(c.numpy.uniform(0.5, 2, total).tolist()),
    )
