"""The arguments with which each op is timed, under its name in PyTorch's table of ops, op_db.

Arguments are in op_db's order. Most cases have about a million elements in their largest tensor.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

IMAGES = (8, 32, 64, 64)
MATRIX = (1024, 1024)
SEQUENCES = (32, 64, 512)
VOLUMES = (4, 16, 16, 32, 32)
COUNT = math.prod(IMAGES)


@dataclass(frozen=True)
class Maker:
    """Makes a case's tensors. The default shape is that of a batch of images."""

    dtype: torch.dtype = torch.float32
    channels_last: bool = False
    requires_grad: bool = False

    def laid_out(self, x: Tensor) -> Tensor:
        if not self.channels_last or x.dim() < 4:
            return x
        return x.movedim(1, -1).contiguous().movedim(-1, 1)

    def given(self, x: Tensor) -> Tensor:
        return self.laid_out(x.to(self.dtype)).requires_grad_(self.requires_grad)

    def x(self, *shape: int) -> Tensor:
        if self.dtype == torch.int64:
            return self.integers(1, 1000, *shape)
        return self.given(
            torch.randn(shape or IMAGES, dtype=self.dtype if self.dtype.is_complex else None)
        )

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return self.given(torch.empty(shape or IMAGES).uniform_(low, high))

    def positive(self, *shape: int) -> Tensor:
        return self.uniform(0.1, 4, *shape)

    def share(self, *shape: int) -> Tensor:
        return self.uniform(0.01, 0.99, *shape)

    def distinct(self, *shape: int) -> Tensor:
        """For the ops that may break a tie either way."""
        count = math.prod(shape or IMAGES)
        return self.given((torch.randperm(count) - count // 2).view(shape or IMAGES) / 1024)

    def holed(self, *shape: int) -> Tensor:
        """Distinct numbers, a tenth of which are NaN."""
        x = self.distinct(*shape).detach()
        return self.given(x.masked_fill(torch.rand(x.shape) < 0.1, math.nan))

    def complex(self, *shape: int) -> Tensor:
        return Maker(torch.complex64, self.channels_last, self.requires_grad).x(*shape)

    def integers(self, low: int, high: int, *shape: int) -> Tensor:
        return self.laid_out(torch.randint(low, high, shape or IMAGES))

    def mask(self, *shape: int) -> Tensor:
        return self.integers(0, 2, *shape) == 1

    def signs(self, *shape: int) -> Tensor:
        return (2 * self.integers(0, 2, *shape) - 1).to(self.dtype)


Arguments = tuple[tuple[Any, ...], dict[str, Any]]
Case = Callable[[Maker], Arguments]
# The key is the op's name, less "nn.functional.", and then perhaps a colon and a label.
CASES: dict[str, Case] = {}
# These touch no element, so they would only time the two bindings.
UNTIMED = {"empty", "empty_like", "empty_strided", "new_empty"}


def of(*args: Any, **kwargs: Any) -> Arguments:
    return args, kwargs


def add_cases(names: str, case: Callable[..., Arguments], *extra: object) -> None:
    """`extra` goes to `case` after the maker, since a lambda would not keep a loop's variable."""
    CASES.update(dict.fromkeys(names.split(), lambda maker: case(maker, *extra)))


# Elementwise functions of one tensor.
add_cases(
    """abs angle asinh atan ceil cos cosh deg2rad erf erfc exp exp2 expm1 floor frac neg rad2deg
    nan_to_num round sgn sign signbit sin sinh square tanh trunc isfinite isinf isnan isneginf
    isposinf celu elu gelu hardshrink hardsigmoid hardswish hardtanh leaky_relu logsigmoid mish relu
    relu6 selu sigmoid silu softplus softshrink softsign""",
    lambda m: of(m.x()),
)
add_cases(
    "digamma lgamma log log10 log1p log2 reciprocal rsqrt sinc sqrt", lambda m: of(m.positive())
)
add_cases("acos asin atanh erfinv tan", lambda m: of(m.uniform(-0.99, 0.99)))
add_cases(
    """i0 special.i0e special.i1 special.i1e special.bessel_j0 special.bessel_j1 special.erfcx
    special.ndtr special.log_ndtr frexp rrelu""",
    lambda m: of(m.x()),
)
add_cases("special.entr special.ndtri", lambda m: of(m.share()))
add_cases("polygamma", lambda m: of(m.positive(), 2))
add_cases("mvlgamma", lambda m: of(m.uniform(1.1, 9), 3))
add_cases("acosh", lambda m: of(m.uniform(1.1, 9)))
add_cases("logit", lambda m: of(m.share()))
add_cases("logical_not", lambda m: of(m.mask()))
add_cases("bitwise_not", lambda m: of(m.integers(0, 1000)))
add_cases("gelu:tanh", lambda m: of(m.x(), approximate="tanh"))
add_cases("round:decimals", lambda m: of(m.x(), decimals=2))
add_cases("threshold", lambda m: of(m.x(), 0.1, -1.0))
add_cases("prelu", lambda m: of(m.x(), m.share(32)))
add_cases("glu", lambda m: of(m.x(), 1))
add_cases("clamp", lambda m: of(m.x(), -1, 1))
add_cases("clamp_min clamp_max fill mul:number", lambda m: of(m.x(), 0.5))
add_cases("pow:2", lambda m: of(m.x(), 2))
add_cases("pow:3", lambda m: of(m.x(), 3))
add_cases("pow:number", lambda m: of(m.positive(), 1.7))
add_cases("conj real imag view_as_real", lambda m: of(m.complex()))
add_cases("view_as_complex", lambda m: of(m.x(COUNT // 2, 2)))

# Elementwise functions of several.
add_cases(
    """add sub mul atan2 complex copysign eq ne lt le gt ge fmax fmin maximum minimum heaviside
    hypot logaddexp nextafter isclose""",
    lambda m: of(m.x(), m.x()),
)
add_cases("div floor_divide fmod remainder xlogy", lambda m: of(m.x(), m.positive()))
add_cases("logaddexp2 ldexp", lambda m: of(m.x(), m.x()))
add_cases("special.xlog1py", lambda m: of(m.x(), m.positive()))
add_cases("float_power igamma igammac", lambda m: of(m.positive(), m.positive()))
add_cases("special.zeta", lambda m: of(m.uniform(1.1, 9).detach(), m.positive()))
add_cases("pow polar", lambda m: of(m.positive(), m.x()))
add_cases("add:broadcast mul:broadcast", lambda m: of(m.x(), m.x(32, 1, 1)))
add_cases("logical_and logical_or logical_xor", lambda m: of(m.mask(), m.mask()))
add_cases(
    "bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift gcd lcm",
    lambda m: of(m.integers(1, 1000), m.integers(1, 32)),
)
add_cases("equal allclose", lambda m: of(x := m.x(), x.clone()))
add_cases("addcmul addcdiv", lambda m: of(m.x(), m.x(), m.positive(), value=0.5))
add_cases("lerp", lambda m: of(m.x(), m.x(), 0.3))
add_cases("where", lambda m: of(m.x(), m.mask(), m.x()))
add_cases("masked_fill", lambda m: of(m.x(), m.mask(), 0.5))

# Reductions, scans and sorts: along the channels of images, and along the rows of a matrix.
_ALONG_A_DIMENSION = """sum mean nansum nanmean var std var_mean std_mean amax amin aminmax max min
    argmax argmin logsumexp softmax log_softmax cumsum logcumsumexp cummax cummin diff count_nonzero
    linalg.vector_norm normalize"""
for _name in _ALONG_A_DIMENSION.split():
    add_cases(_name, lambda m: of(m.x(), dim=1))
    add_cases(f"{_name}:rows", lambda m: of(m.x(*MATRIX), dim=1))
add_cases("sum:all mean:all var:all max:all argmax:all linalg.vector_norm:all", lambda m: of(m.x()))
add_cases("sum:pixels mean:pixels", lambda m: of(m.x(), dim=(2, 3)))
add_cases("sum:columns amax:columns", lambda m: of(m.x(*MATRIX), dim=0))
add_cases(
    "sum:short amax:short argmax:short softmax:short", lambda m: of(m.x(COUNT // 4, 4), dim=1)
)
add_cases("prod cumprod", lambda m: of(m.uniform(0.5, 1.5), dim=1))
add_cases("any all", lambda m: of(m.mask(), dim=1))
add_cases("sort argsort median mode", lambda m: of(m.distinct(), dim=1))
add_cases("sort:rows median:rows", lambda m: of(m.distinct(*MATRIX), dim=1))
add_cases("topk kthvalue", lambda m: of(m.distinct(*MATRIX), 10, 1))
add_cases("quantile", lambda m: of(m.distinct(*MATRIX), 0.3, dim=1))
add_cases("unique unique_consecutive bincount", lambda m: of(m.integers(0, 1000, COUNT)))
add_cases("isin", lambda m: of(m.integers(0, 10000), m.integers(0, 10000, 1000)))
add_cases("histc", lambda m: of(m.integers(0, 100).float(), bins=100, min=-0.5, max=99.5))
add_cases("searchsorted", lambda m: of(m.x(1024).sort().values, m.x(*MATRIX)))
add_cases("bucketize", lambda m: of(m.x(*MATRIX), m.x(100).sort().values))
add_cases("cov corrcoef", lambda m: of(m.x(128, 8192)))
add_cases("trace", lambda m: of(m.x(*MATRIX)))

# Indexing.
add_cases("gather", lambda m: of(m.x(), 1, m.integers(0, 32)))
add_cases("gather:rows", lambda m: of(m.x(*MATRIX), 1, m.integers(0, 1024, *MATRIX)))
add_cases("take_along_dim", lambda m: of(m.x(), m.integers(0, 32), 1))
add_cases("take", lambda m: of(m.x(), m.integers(0, COUNT, COUNT)))
add_cases("index_select", lambda m: of(m.x(), 1, m.integers(0, 32, 32)))
add_cases("index_select:rows", lambda m: of(m.x(16384, 64), 0, m.integers(0, 16384, 16384)))
add_cases("__getitem__", lambda m: of(m.x(*MATRIX), m.integers(0, 1024, 1024)))
add_cases("__getitem__:pairs", lambda m: of(m.x(*MATRIX), tuple(m.integers(0, 1024, 2, COUNT))))
add_cases("__getitem__:mask masked_select", lambda m: of(m.x(), m.mask()))
add_cases("masked_scatter", lambda m: of(m.x(), m.mask(), m.x(COUNT)))
add_cases("nonzero argwhere", lambda m: of(m.mask()))
add_cases("scatter", lambda m: of(m.x(), 1, m.laid_out(torch.rand(IMAGES).argsort(1)), m.x()))
add_cases("scatter_add", lambda m: of(m.x(), 1, m.integers(0, 32), m.x()))
add_cases(
    "scatter_add:rows", lambda m: of(m.x(*MATRIX), 1, m.integers(0, 1024, *MATRIX), m.x(*MATRIX))
)
for _name in ("mean", "prod", "amax"):
    add_cases(
        f"scatter_reduce:{_name}",
        lambda m, how: of(m.x(), 1, m.integers(0, 32), m.x(), how),
        _name,
    )
add_cases("index_add index_copy", lambda m: of(m.x(), 1, torch.randperm(32), m.x()))
add_cases(
    "index_add:rows", lambda m: of(m.x(4096, 64), 0, m.integers(0, 4096, 16384), m.x(16384, 64))
)
add_cases("index_fill", lambda m: of(m.x(), 1, torch.randperm(32)[:16], 0.5))
add_cases("index_put", lambda m: of(m.x(*MATRIX), (torch.randperm(1024),), m.x(*MATRIX)))
add_cases("embedding", lambda m: of(m.x(4096, 256), m.integers(0, 4096, 32, 128)))
add_cases("embedding_bag", lambda m: of(m.x(4096, 256), m.integers(0, 4096, 256, 16)))
add_cases("one_hot", lambda m: of(m.integers(0, 128, 8192), num_classes=128))

# Copies and rearrangements.
add_cases("clone contiguous tril triu rot90", lambda m: of(m.x()))
add_cases("to", lambda m: of(m.x(), torch.bfloat16))
add_cases("cat stack", lambda m: of([m.x(), m.x()], 1))
add_cases("hstack vstack", lambda m: of([m.x(), m.x()]))
add_cases("flip", lambda m: of(m.x(), (3,)))
add_cases("roll", lambda m: of(m.x(), (3, 3), (2, 3)))
add_cases("repeat tile", lambda m: of(m.x(8, 32, 32, 32), (1, 1, 2, 2)))
add_cases("repeat_interleave", lambda m: of(m.x(8, 32, 64, 32), 2, 3))
add_cases("pixel_shuffle pixel_unshuffle", lambda m: of(m.x(), 2))
add_cases("nn.functional.unfold", lambda m: of(m.x(8, 16, 32, 32), 3, padding=1))
add_cases("diag diag_embed", lambda m: of(m.x(1024)))
add_cases("block_diag", lambda m: of(m.x(512, 512), m.x(512, 512)))
for _name in ("constant", "reflect", "replicate", "circular"):
    add_cases(f"pad:{_name}", lambda m, how: of(m.x(), (2, 2, 2, 2), how), _name)

# Views. The benchmark makes a contiguous copy of each, as they would otherwise touch no element.
add_cases("view", lambda m: of(m.x(), (8, 32, 4096)))
add_cases("reshape", lambda m: of(m.x(), MATRIX))
add_cases("flatten squeeze mT", lambda m: of(m.x()))
add_cases("unflatten", lambda m: of(m.x(), 1, (4, 8)))
add_cases("unsqueeze unbind", lambda m: of(m.x(), 1))
add_cases("permute", lambda m: of(m.x(), (0, 2, 3, 1)))
add_cases("transpose movedim", lambda m: of(m.x(), 1, 2))
add_cases("t", lambda m: of(m.x(*MATRIX)))
add_cases("diagonal", lambda m: of(m.x(COUNT // 64, 8, 8), 0, 1, 2))
add_cases("select", lambda m: of(m.x(), 0, 1))
add_cases("narrow", lambda m: of(m.x(), 1, 4, 24))
add_cases("chunk split tensor_split", lambda m: of(m.x(), 4, 1))
add_cases("split_with_sizes", lambda m: of(m.x(), (8, 24), 1))
add_cases("expand broadcast_to", lambda m: of(m.x(32, 1, 1), IMAGES))
add_cases("expand_as", lambda m: of(m.x(32, 1, 1), m.x().detach()))
add_cases("broadcast_tensors", lambda m: of(m.x(1024, 1), m.x(1024)))
add_cases("meshgrid", lambda m: of(m.x(1024), m.x(1024), indexing="ij"))
add_cases("unfold", lambda m: of(m.x(COUNT // 2), 0, 256, 128))
add_cases("as_strided", lambda m: of(m.x(COUNT), MATRIX, (1, 1024)))

# Creation and random numbers.
add_cases("zeros ones randn", lambda m: of(IMAGES))
add_cases("zeros_like ones_like rand_like randn_like", lambda m: of(m.x()))
add_cases("uniform exponential zero_", lambda m: of(m.x().detach()))
add_cases("cauchy log_normal", lambda m: of(m.x().detach()))
add_cases("geometric", lambda m: of(m.x().detach(), 0.2))
add_cases("alpha_dropout", lambda m: of(m.x(), p=0.1, training=True))
add_cases("full", lambda m: of(IMAGES, 0.5))
add_cases("full_like", lambda m: of(m.x(), 0.5))
add_cases("eye", lambda m: of(1024))
add_cases("arange", lambda m: of(COUNT))
add_cases("linspace logspace", lambda m: of(0, 1, COUNT))
add_cases("tril_indices triu_indices", lambda m: of(*MATRIX))
add_cases("randint", lambda m: of(0, 1000, IMAGES))
add_cases("randint_like", lambda m: of(m.x(), 1000))
add_cases("normal", lambda m: of(m.x().detach(), m.positive().detach()))
add_cases("bernoulli", lambda m: of(m.share().detach()))
add_cases("multinomial", lambda m: of(m.share(*MATRIX), 1))
add_cases("dropout dropout2d", lambda m: of(m.x(), p=0.1))
add_cases("dropout3d", lambda m: of(m.x(*VOLUMES), p=0.1))

# Products and distances.
add_cases("mm matmul", lambda m: of(m.x(1024, 256), m.x(256, 1024)))
add_cases("addmm", lambda m: of(m.x(1024), m.x(1024, 256), m.x(256, 1024)))
add_cases("linear", lambda m: of(m.x(32, 128, 256), m.x(256, 256), bias=m.x(256)))
add_cases("bmm", lambda m: of(m.x(64, 128, 64), m.x(64, 64, 128)))
add_cases("bmm:small", lambda m: of(m.x(COUNT // 16, 4, 4), m.x(COUNT // 16, 4, 4)))
add_cases("baddbmm", lambda m: of(m.x(64, 128, 128), m.x(64, 128, 64), m.x(64, 64, 128)))
add_cases("mv", lambda m: of(m.x(*MATRIX), m.x(1024)))
add_cases("addmv", lambda m: of(m.x(1024), m.x(*MATRIX), m.x(1024)))
add_cases("dot", lambda m: of(m.x(COUNT), m.x(COUNT)))
add_cases("outer", lambda m: of(m.x(1024), m.x(1024)))
add_cases("kron", lambda m: of(m.x(32, 32), m.x(32, 32)))
add_cases("cross linalg.cross", lambda m: of(m.x(COUNT // 3, 3), m.x(COUNT // 3, 3), dim=1))
add_cases("einsum", lambda m: of([m.x(8, 8, 128, 64), m.x(8, 8, 128, 64)], "bhqd,bhkd->bhqk"))
add_cases("tensordot", lambda m: of(m.x(), m.x(64, 64, 128)))
add_cases("bilinear", lambda m: of(m.x(512, 64), m.x(512, 64), m.x(32, 64, 64)))
add_cases("cdist", lambda m: of(m.x(1024, 64), m.x(1024, 64)))
add_cases("cdist:1", lambda m: of(m.x(256, 64), m.x(256, 64), p=1))
add_cases("cosine_similarity pairwise_distance", lambda m: of(m.x(*MATRIX), m.x(*MATRIX)))
add_cases("scaled_dot_product_attention", lambda m: of(*(m.x(4, 8, 256, 64) for _ in range(3))))
add_cases(
    "scaled_dot_product_attention:dropout",
    lambda m: of(*(m.x(4, 8, 256, 64) for _ in range(3)), dropout_p=0.1),
)

# Convolution, pooling, normalization and resampling.
add_cases("conv1d conv_transpose1d", lambda m: of(m.x(*SEQUENCES), m.x(64, 64, 3), padding=1))
add_cases("conv2d", lambda m: of(m.x(), m.x(32, 32, 3, 3), bias=m.x(32), padding=1))
add_cases("conv2d:grouped", lambda m: of(m.x(), m.x(32, 8, 3, 3), padding=1, groups=4))
add_cases("conv2d:depthwise", lambda m: of(m.x(), m.x(32, 1, 5, 5), padding=2, groups=32))
add_cases(
    "conv_transpose2d", lambda m: of(m.x(8, 64, 32, 32), m.x(64, 32, 4, 4), stride=2, padding=1)
)
add_cases("conv3d conv_transpose3d", lambda m: of(m.x(*VOLUMES), m.x(16, 16, 3, 3, 3), padding=1))
for _axes, _shape in enumerate((SEQUENCES, IMAGES, VOLUMES), 1):
    add_cases(
        f"max_pool{_axes}d avg_pool{_axes}d", lambda m, shape: of(m.distinct(*shape), 2), _shape
    )
    add_cases(
        f"adaptive_max_pool{_axes}d adaptive_avg_pool{_axes}d",
        lambda m, shape: of(m.distinct(*shape), 7),
        _shape,
    )
add_cases(
    "batch_norm", lambda m: of(m.x(), None, None, weight=m.x(32), bias=m.x(32), training=True)
)
add_cases("group_norm", lambda m: of(m.x(), 8, weight=m.x(32), bias=m.x(32)))
add_cases("instance_norm", lambda m: of(m.x(), weight=m.x(32), bias=m.x(32)))
add_cases("layer_norm", lambda m: of(m.x(4096, 256), (256,), weight=m.x(256), bias=m.x(256)))
add_cases("rms_norm", lambda m: of(m.x(4096, 256), (256,), weight=m.x(256)))
for _name, _shape in {
    **dict.fromkeys(("nearest", "nearest-exact", "bilinear", "bicubic"), (8, 32, 32, 32)),
    "linear": (32, 64, 256),
    "trilinear": (4, 16, 8, 16, 16),
}.items():
    add_cases(
        f"interpolate:{_name}",
        lambda m, how, shape: of(m.x(*shape), scale_factor=2.0, mode=how),
        _name,
        _shape,
    )
add_cases("interpolate:area", lambda m: of(m.x(), size=(24, 24), mode="area"))
add_cases(
    "interpolate:antialias", lambda m: of(m.x(), size=(24, 24), mode="bilinear", antialias=True)
)
add_cases(
    "grid_sample",
    lambda m: of(
        m.x(),
        Maker(m.dtype, False, m.requires_grad).uniform(-1, 1, 8, 64, 64, 2),
        align_corners=False,
    ),
)

# Losses.
add_cases("mse_loss l1_loss smooth_l1_loss huber_loss", lambda m: of(m.x(), m.x().detach()))
add_cases("binary_cross_entropy", lambda m: of(m.share(), m.share().detach()))
add_cases(
    "binary_cross_entropy_with_logits poisson_nll_loss", lambda m: of(m.x(), m.share().detach())
)
add_cases("kl_div", lambda m: of(m.x(), m.share().detach(), reduction="batchmean"))
add_cases("gaussian_nll_loss", lambda m: of(m.x(), m.x().detach(), m.positive()))
add_cases("nll_loss", lambda m: of(m.x(COUNT // 16, 16), m.integers(0, 16, COUNT // 16)))
add_cases("cross_entropy", lambda m: of(m.x(*MATRIX), m.integers(0, 1024, 1024)))
add_cases("cross_entropy:pixels", lambda m: of(m.x(), m.integers(0, 32, 8, 64, 64)))
add_cases("margin_ranking_loss", lambda m: of(m.x(), m.x(), m.signs()))
add_cases("cosine_embedding_loss", lambda m: of(m.x(*MATRIX), m.x(*MATRIX), m.signs(1024)))
add_cases("triplet_margin_loss", lambda m: of(*(m.x(*MATRIX) for _ in range(3))))
add_cases(
    "ctc_loss",
    lambda m: of(
        torch.randn(128, 32, 256).log_softmax(2).requires_grad_(m.requires_grad),
        m.integers(1, 256, 32, 24),
        torch.full((32,), 128),
        torch.full((32,), 24),
    ),
)

# Fourier transforms: batches of short signals and one long signal, of smooth and prime lengths.
for _name, _shape in {
    "256": (4096, 256),
    "400": (2560, 400),
    "4096": (256, 4096),
    "long": (COUNT,),
    "prime": (1024, 1009),
    "long-prime": (1000003,),
}.items():
    add_cases(f"fft.fft:{_name}", lambda m, shape: of(m.complex(*shape)), _shape)
    add_cases(f"fft.rfft:{_name}", lambda m, shape: of(m.x(*shape)), _shape)
add_cases("fft.fft:real fft.ihfft fft.rfft2 fft.ihfft2", lambda m: of(m.x(*MATRIX)))
add_cases("fft.ifft fft.fft2 fft.ifft2", lambda m: of(m.complex(*MATRIX)))
add_cases("fft.irfft fft.hfft fft.irfft2 fft.hfft2", lambda m: of(m.complex(1024, 513)))
add_cases("fft.fft2:images", lambda m: of(m.complex(256, 64, 64)))
add_cases("fft.fftn fft.ifftn", lambda m: of(m.complex(64, 128, 128)))
add_cases("fft.rfftn fft.ihfftn", lambda m: of(m.x(64, 128, 128)))
add_cases("fft.irfftn fft.hfftn", lambda m: of(m.complex(64, 128, 65)))
add_cases("fft.fftshift fft.ifftshift", lambda m: of(m.x(*MATRIX)))
add_cases(
    "stft",
    lambda m: of(m.x(8, 48000), 400, 160, window=torch.hann_window(400), return_complex=True),
)
add_cases("istft", lambda m: of(m.complex(8, 201, 301), 400, 160, window=torch.hann_window(400)))
add_cases(
    """signal.windows.bartlett signal.windows.blackman signal.windows.cosine signal.windows.hamming
    signal.windows.general_hamming signal.windows.hann signal.windows.kaiser
    signal.windows.nuttall""",
    lambda m: of(4096),
)
add_cases("signal.windows.exponential", lambda m: of(4096, tau=512.0))
add_cases("signal.windows.gaussian", lambda m: of(4096, std=512.0))
add_cases("signal.windows.general_cosine", lambda m: of(4096, a=[0.42, 0.5, 0.08]))

# Integrals, derivatives and statistics of samples.
add_cases("trapezoid cumulative_trapezoid gradient", lambda m: of(m.x(*MATRIX)))
add_cases("nanmedian", lambda m: of(m.holed(*MATRIX), dim=1))
add_cases("nanmedian:all", lambda m: of(m.holed(*MATRIX)))
add_cases("nanquantile", lambda m: of(m.holed(*MATRIX), 0.3, dim=1))
add_cases("histogram", lambda m: of(m.integers(0, 100).float(), 100, range=(-0.5, 99.5)))

# Shorthands for views, copies and scatters.
add_cases("ravel atleast_1d atleast_2d atleast_3d fliplr flipud", lambda m: of(m.x()))
add_cases("reshape_as", lambda m: of(m.x(), m.x(*MATRIX).detach()))
add_cases("view_as", lambda m: of(m.x(*MATRIX), m.x(COUNT).detach()))
add_cases("hsplit vsplit dsplit channel_shuffle", lambda m: of(m.x(), 4))
add_cases("dstack column_stack", lambda m: of([m.x(), m.x()]))
add_cases("new_zeros new_ones", lambda m: of(m.x(1), IMAGES))
add_cases("new_full", lambda m: of(m.x(1), IMAGES, 0.5))
add_cases("slice", lambda m: of(m.x(), 1, 4, 28))
add_cases("sum_to_size", lambda m: of(m.x(), (32, 1, 64)))
add_cases("cartesian_prod", lambda m: of(m.x(1024), m.x(512)))
add_cases("combinations diagflat", lambda m: of(m.x(1024)))
add_cases("unravel_index", lambda m: of(m.integers(0, COUNT, COUNT // 4), IMAGES))
add_cases("put", lambda m: of(m.x(*MATRIX), torch.randperm(COUNT)[: COUNT // 4], m.x(COUNT // 4)))
add_cases("select_scatter", lambda m: of(m.x(), m.x(32, 64, 64), 0, 1))
add_cases("slice_scatter", lambda m: of(m.x(), m.x(8, 24, 64, 64), 1, 4, 28))
add_cases("diagonal_scatter", lambda m: of(m.x(*MATRIX), m.x(1024)))
for _name in ("mean", "prod", "amax"):
    add_cases(
        f"index_reduce:{_name}",
        lambda m, how: of(m.x(4096, 64), 0, m.integers(0, 4096, 16384), m.x(16384, 64), how),
        _name,
    )


def _pooled(m: Maker, shape: tuple[int, ...]) -> Arguments:
    pool = getattr(torch.nn.functional, f"max_pool{len(shape) - 2}d")
    maxima, indices = pool(torch.randn(shape), 2, return_indices=True)
    return of(m.x(*maxima.shape), m.laid_out(indices), 2)


# Rarer layers and losses.
for _axes, _shape in enumerate((SEQUENCES, IMAGES, VOLUMES), 1):
    add_cases(f"max_unpool{_axes}d", _pooled, _shape)
add_cases("tanhshrink", lambda m: of(m.x()))
add_cases("softmin", lambda m: of(m.x(*MATRIX), 1))
add_cases("local_response_norm", lambda m: of(m.x(), 5))
add_cases("pdist", lambda m: of(m.x(512, 64)))
add_cases("hinge_embedding_loss soft_margin_loss", lambda m: of(m.x(), m.signs()))
add_cases("multi_margin_loss", lambda m: of(m.x(*MATRIX), m.integers(0, 1024, 1024)))
add_cases("multilabel_margin_loss", lambda m: of(m.x(1024, 128), m.integers(-1, 128, 1024, 128)))
add_cases("multilabel_soft_margin_loss", lambda m: of(m.x(*MATRIX), m.share(*MATRIX).detach()))
add_cases(
    "linear_cross_entropy", lambda m: of(m.x(1024, 128), m.x(8192, 128), m.integers(0, 8192, 1024))
)

# The cases that are also timed in other dtypes, contiguous and with no gradient.
_ARITHMETIC = "add mul neg abs eq where sum:rows cumsum:rows cat index_select:rows"
_FUNCTIONS = "div sqrt exp log sin tanh sigmoid mean mm"
_LAYERS = "relu gelu softmax:rows layer_norm amax:rows"
OTHER_DTYPES = {
    torch.float64: f"{_ARITHMETIC} {_FUNCTIONS} {_LAYERS} erf pow conv2d",
    torch.bfloat16: f"{_ARITHMETIC} {_FUNCTIONS} {_LAYERS}",
    torch.float16: "add mul exp sum:rows",
    torch.int64: f"{_ARITHMETIC} amax:rows lt maximum",
    torch.complex64: f"{_ARITHMETIC} {_FUNCTIONS}",
}
