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

    def _input(self, x: Tensor) -> Tensor:
        return self.laid_out(x.to(self.dtype)).requires_grad_(self.requires_grad)

    def x(self, *shape: int) -> Tensor:
        if self.dtype == torch.int64:
            return self.integers(1, 1000, *shape)
        return self._input(
            torch.randn(shape or IMAGES, dtype=self.dtype if self.dtype.is_complex else None)
        )

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return self._input(torch.empty(shape or IMAGES).uniform_(low, high))

    def positive(self, *shape: int) -> Tensor:
        return self.uniform(0.1, 4, *shape)

    def share(self, *shape: int) -> Tensor:
        return self.uniform(0.01, 0.99, *shape)

    def distinct(self, *shape: int) -> Tensor:
        """For the ops that may break a tie either way."""
        count = math.prod(shape or IMAGES)
        return self._input((torch.randperm(count) - count // 2).view(shape or IMAGES) / 1024)

    def holed(self, *shape: int) -> Tensor:
        """Distinct numbers, a tenth of which are NaN."""
        x = self.distinct(*shape).detach()
        return self._input(x.masked_fill(torch.rand(x.shape) < 0.1, math.nan))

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


def _of(*args: Any, **kwargs: Any) -> Arguments:
    return args, kwargs


def _add(names: str, case: Callable[..., Arguments], *extra: object) -> None:
    """`extra` goes to `case` after the maker, since a lambda would not keep a loop's variable."""
    CASES.update(dict.fromkeys(names.split(), lambda maker: case(maker, *extra)))


# Elementwise functions of one tensor.
_add(
    """abs angle asinh atan ceil cos cosh deg2rad erf erfc exp exp2 expm1 floor frac neg rad2deg
    nan_to_num round sgn sign signbit sin sinh square tanh trunc isfinite isinf isnan isneginf
    isposinf celu elu gelu hardshrink hardsigmoid hardswish hardtanh leaky_relu logsigmoid mish relu
    relu6 selu sigmoid silu softplus softshrink softsign""",
    lambda m: _of(m.x()),
)
_add("digamma lgamma log log10 log1p log2 reciprocal rsqrt sinc sqrt", lambda m: _of(m.positive()))
_add("acos asin atanh erfinv tan", lambda m: _of(m.uniform(-0.99, 0.99)))
_add(
    """i0 special.i0e special.i1 special.i1e special.bessel_j0 special.bessel_j1 special.erfcx
    special.ndtr special.log_ndtr frexp rrelu""",
    lambda m: _of(m.x()),
)
_add("special.entr special.ndtri", lambda m: _of(m.share()))
_add("polygamma", lambda m: _of(m.positive(), 2))
_add("mvlgamma", lambda m: _of(m.uniform(1.1, 9), 3))
_add("acosh", lambda m: _of(m.uniform(1.1, 9)))
_add("logit", lambda m: _of(m.share()))
_add("logical_not", lambda m: _of(m.mask()))
_add("bitwise_not", lambda m: _of(m.integers(0, 1000)))
_add("gelu:tanh", lambda m: _of(m.x(), approximate="tanh"))
_add("round:decimals", lambda m: _of(m.x(), decimals=2))
_add("threshold", lambda m: _of(m.x(), 0.1, -1.0))
_add("prelu", lambda m: _of(m.x(), m.share(32)))
_add("glu", lambda m: _of(m.x(), 1))
_add("clamp", lambda m: _of(m.x(), -1, 1))
_add("clamp_min clamp_max fill mul:number", lambda m: _of(m.x(), 0.5))
_add("pow:2", lambda m: _of(m.x(), 2))
_add("pow:3", lambda m: _of(m.x(), 3))
_add("pow:number", lambda m: _of(m.positive(), 1.7))
_add("conj real imag view_as_real", lambda m: _of(m.complex()))
_add("view_as_complex", lambda m: _of(m.x(COUNT // 2, 2)))

# Elementwise functions of several.
_add(
    """add sub mul atan2 complex copysign eq ne lt le gt ge fmax fmin maximum minimum heaviside
    hypot logaddexp nextafter isclose""",
    lambda m: _of(m.x(), m.x()),
)
_add("div floor_divide fmod remainder xlogy", lambda m: _of(m.x(), m.positive()))
_add("logaddexp2 ldexp", lambda m: _of(m.x(), m.x()))
_add("special.xlog1py", lambda m: _of(m.x(), m.positive()))
_add("float_power igamma igammac", lambda m: _of(m.positive(), m.positive()))
_add("special.zeta", lambda m: _of(m.uniform(1.1, 9).detach(), m.positive()))
_add("pow polar", lambda m: _of(m.positive(), m.x()))
_add("add:broadcast mul:broadcast", lambda m: _of(m.x(), m.x(32, 1, 1)))
_add("logical_and logical_or logical_xor", lambda m: _of(m.mask(), m.mask()))
_add(
    "bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift gcd lcm",
    lambda m: _of(m.integers(1, 1000), m.integers(1, 32)),
)
_add("equal allclose", lambda m: _of(x := m.x(), x.clone()))
_add("addcmul addcdiv", lambda m: _of(m.x(), m.x(), m.positive(), value=0.5))
_add("lerp", lambda m: _of(m.x(), m.x(), 0.3))
_add("where", lambda m: _of(m.x(), m.mask(), m.x()))
_add("masked_fill", lambda m: _of(m.x(), m.mask(), 0.5))

# Reductions, scans and sorts: along the channels of images, and along the rows of a matrix.
_ALONG_A_DIMENSION = """sum mean nansum nanmean var std var_mean std_mean amax amin aminmax max min
    argmax argmin logsumexp softmax log_softmax cumsum logcumsumexp cummax cummin diff count_nonzero
    linalg.vector_norm normalize"""
for _name in _ALONG_A_DIMENSION.split():
    _add(_name, lambda m: _of(m.x(), dim=1))
    _add(f"{_name}:rows", lambda m: _of(m.x(*MATRIX), dim=1))
_add("sum:all mean:all var:all max:all argmax:all linalg.vector_norm:all", lambda m: _of(m.x()))
_add("sum:pixels mean:pixels", lambda m: _of(m.x(), dim=(2, 3)))
_add("sum:columns amax:columns", lambda m: _of(m.x(*MATRIX), dim=0))
_add("sum:short amax:short argmax:short softmax:short", lambda m: _of(m.x(COUNT // 4, 4), dim=1))
_add("prod cumprod", lambda m: _of(m.uniform(0.5, 1.5), dim=1))
_add("any all", lambda m: _of(m.mask(), dim=1))
_add("sort argsort median mode", lambda m: _of(m.distinct(), dim=1))
_add("sort:rows median:rows", lambda m: _of(m.distinct(*MATRIX), dim=1))
_add("topk kthvalue", lambda m: _of(m.distinct(*MATRIX), 10, 1))
_add("quantile", lambda m: _of(m.distinct(*MATRIX), 0.3, dim=1))
_add("unique unique_consecutive bincount", lambda m: _of(m.integers(0, 1000, COUNT)))
_add("isin", lambda m: _of(m.integers(0, 10000), m.integers(0, 10000, 1000)))
_add("histc", lambda m: _of(m.integers(0, 100).float(), bins=100, min=-0.5, max=99.5))
_add("searchsorted", lambda m: _of(m.x(1024).sort().values, m.x(*MATRIX)))
_add("bucketize", lambda m: _of(m.x(*MATRIX), m.x(100).sort().values))
_add("cov corrcoef", lambda m: _of(m.x(128, 8192)))
_add("trace", lambda m: _of(m.x(*MATRIX)))

# Indexing.
_add("gather", lambda m: _of(m.x(), 1, m.integers(0, 32)))
_add("gather:rows", lambda m: _of(m.x(*MATRIX), 1, m.integers(0, 1024, *MATRIX)))
_add("take_along_dim", lambda m: _of(m.x(), m.integers(0, 32), 1))
_add("take", lambda m: _of(m.x(), m.integers(0, COUNT, COUNT)))
_add("index_select", lambda m: _of(m.x(), 1, m.integers(0, 32, 32)))
_add("index_select:rows", lambda m: _of(m.x(16384, 64), 0, m.integers(0, 16384, 16384)))
_add("__getitem__", lambda m: _of(m.x(*MATRIX), m.integers(0, 1024, 1024)))
_add("__getitem__:pairs", lambda m: _of(m.x(*MATRIX), tuple(m.integers(0, 1024, 2, COUNT))))
_add("__getitem__:mask masked_select", lambda m: _of(m.x(), m.mask()))
_add("masked_scatter", lambda m: _of(m.x(), m.mask(), m.x(COUNT)))
_add("nonzero argwhere", lambda m: _of(m.mask()))
_add("scatter", lambda m: _of(m.x(), 1, m.laid_out(torch.rand(IMAGES).argsort(1)), m.x()))
_add("scatter_add", lambda m: _of(m.x(), 1, m.integers(0, 32), m.x()))
_add("scatter_add:rows", lambda m: _of(m.x(*MATRIX), 1, m.integers(0, 1024, *MATRIX), m.x(*MATRIX)))
for _name in ("mean", "prod", "amax"):
    _add(
        f"scatter_reduce:{_name}",
        lambda m, how: _of(m.x(), 1, m.integers(0, 32), m.x(), how),
        _name,
    )
_add("index_add index_copy", lambda m: _of(m.x(), 1, torch.randperm(32), m.x()))
_add("index_add:rows", lambda m: _of(m.x(4096, 64), 0, m.integers(0, 4096, 16384), m.x(16384, 64)))
_add("index_fill", lambda m: _of(m.x(), 1, torch.randperm(32)[:16], 0.5))
_add("index_put", lambda m: _of(m.x(*MATRIX), (torch.randperm(1024),), m.x(*MATRIX)))
_add("embedding", lambda m: _of(m.x(4096, 256), m.integers(0, 4096, 32, 128)))
_add("embedding_bag", lambda m: _of(m.x(4096, 256), m.integers(0, 4096, 256, 16)))
_add("one_hot", lambda m: _of(m.integers(0, 128, 8192), num_classes=128))

# Copies and rearrangements.
_add("clone contiguous tril triu rot90", lambda m: _of(m.x()))
_add("to", lambda m: _of(m.x(), torch.bfloat16))
_add("cat stack", lambda m: _of([m.x(), m.x()], 1))
_add("hstack vstack", lambda m: _of([m.x(), m.x()]))
_add("flip", lambda m: _of(m.x(), (3,)))
_add("roll", lambda m: _of(m.x(), (3, 3), (2, 3)))
_add("repeat tile", lambda m: _of(m.x(8, 32, 32, 32), (1, 1, 2, 2)))
_add("repeat_interleave", lambda m: _of(m.x(8, 32, 64, 32), 2, 3))
_add("pixel_shuffle pixel_unshuffle", lambda m: _of(m.x(), 2))
_add("nn.functional.unfold", lambda m: _of(m.x(8, 16, 32, 32), 3, padding=1))
_add("diag diag_embed", lambda m: _of(m.x(1024)))
_add("block_diag", lambda m: _of(m.x(512, 512), m.x(512, 512)))
for _name in ("constant", "reflect", "replicate", "circular"):
    _add(f"pad:{_name}", lambda m, how: _of(m.x(), (2, 2, 2, 2), how), _name)

# Views. The benchmark makes a contiguous copy of each, as they would otherwise touch no element.
_add("view", lambda m: _of(m.x(), (8, 32, 4096)))
_add("reshape", lambda m: _of(m.x(), MATRIX))
_add("flatten squeeze mT", lambda m: _of(m.x()))
_add("unflatten", lambda m: _of(m.x(), 1, (4, 8)))
_add("unsqueeze unbind", lambda m: _of(m.x(), 1))
_add("permute", lambda m: _of(m.x(), (0, 2, 3, 1)))
_add("transpose movedim", lambda m: _of(m.x(), 1, 2))
_add("t", lambda m: _of(m.x(*MATRIX)))
_add("diagonal", lambda m: _of(m.x(COUNT // 64, 8, 8), 0, 1, 2))
_add("select", lambda m: _of(m.x(), 0, 1))
_add("narrow", lambda m: _of(m.x(), 1, 4, 24))
_add("chunk split tensor_split", lambda m: _of(m.x(), 4, 1))
_add("split_with_sizes", lambda m: _of(m.x(), (8, 24), 1))
_add("expand broadcast_to", lambda m: _of(m.x(32, 1, 1), IMAGES))
_add("expand_as", lambda m: _of(m.x(32, 1, 1), m.x().detach()))
_add("broadcast_tensors", lambda m: _of(m.x(1024, 1), m.x(1024)))
_add("meshgrid", lambda m: _of(m.x(1024), m.x(1024), indexing="ij"))
_add("unfold", lambda m: _of(m.x(COUNT // 2), 0, 256, 128))
_add("as_strided", lambda m: _of(m.x(COUNT), MATRIX, (1, 1024)))

# Creation and random numbers.
_add("zeros ones randn", lambda m: _of(IMAGES))
_add("zeros_like ones_like rand_like randn_like", lambda m: _of(m.x()))
_add("uniform exponential zero_", lambda m: _of(m.x().detach()))
_add("cauchy log_normal", lambda m: _of(m.x().detach()))
_add("geometric", lambda m: _of(m.x().detach(), 0.2))
_add("alpha_dropout", lambda m: _of(m.x(), p=0.1, training=True))
_add("full", lambda m: _of(IMAGES, 0.5))
_add("full_like", lambda m: _of(m.x(), 0.5))
_add("eye", lambda m: _of(1024))
_add("arange", lambda m: _of(COUNT))
_add("linspace logspace", lambda m: _of(0, 1, COUNT))
_add("tril_indices triu_indices", lambda m: _of(*MATRIX))
_add("randint", lambda m: _of(0, 1000, IMAGES))
_add("randint_like", lambda m: _of(m.x(), 1000))
_add("normal", lambda m: _of(m.x().detach(), m.positive().detach()))
_add("bernoulli", lambda m: _of(m.share().detach()))
_add("multinomial", lambda m: _of(m.share(*MATRIX), 1))
_add("dropout dropout2d", lambda m: _of(m.x(), p=0.1))
_add("dropout3d", lambda m: _of(m.x(*VOLUMES), p=0.1))

# Products and distances.
_add("mm matmul", lambda m: _of(m.x(1024, 256), m.x(256, 1024)))
_add("addmm", lambda m: _of(m.x(1024), m.x(1024, 256), m.x(256, 1024)))
_add("linear", lambda m: _of(m.x(32, 128, 256), m.x(256, 256), bias=m.x(256)))
_add("bmm", lambda m: _of(m.x(64, 128, 64), m.x(64, 64, 128)))
_add("bmm:small", lambda m: _of(m.x(COUNT // 16, 4, 4), m.x(COUNT // 16, 4, 4)))
_add("baddbmm", lambda m: _of(m.x(64, 128, 128), m.x(64, 128, 64), m.x(64, 64, 128)))
_add("mv", lambda m: _of(m.x(*MATRIX), m.x(1024)))
_add("addmv", lambda m: _of(m.x(1024), m.x(*MATRIX), m.x(1024)))
_add("dot", lambda m: _of(m.x(COUNT), m.x(COUNT)))
_add("outer", lambda m: _of(m.x(1024), m.x(1024)))
_add("kron", lambda m: _of(m.x(32, 32), m.x(32, 32)))
_add("cross linalg.cross", lambda m: _of(m.x(COUNT // 3, 3), m.x(COUNT // 3, 3), dim=1))
_add("einsum", lambda m: _of([m.x(8, 8, 128, 64), m.x(8, 8, 128, 64)], "bhqd,bhkd->bhqk"))
_add("tensordot", lambda m: _of(m.x(), m.x(64, 64, 128)))
_add("bilinear", lambda m: _of(m.x(512, 64), m.x(512, 64), m.x(32, 64, 64)))
_add("cdist", lambda m: _of(m.x(1024, 64), m.x(1024, 64)))
_add("cdist:1", lambda m: _of(m.x(256, 64), m.x(256, 64), p=1))
_add("cosine_similarity pairwise_distance", lambda m: _of(m.x(*MATRIX), m.x(*MATRIX)))
_add("scaled_dot_product_attention", lambda m: _of(*(m.x(4, 8, 256, 64) for _ in range(3))))
_add(
    "scaled_dot_product_attention:dropout",
    lambda m: _of(*(m.x(4, 8, 256, 64) for _ in range(3)), dropout_p=0.1),
)

# Convolution, pooling, normalization and resampling.
_add("conv1d conv_transpose1d", lambda m: _of(m.x(*SEQUENCES), m.x(64, 64, 3), padding=1))
_add("conv2d", lambda m: _of(m.x(), m.x(32, 32, 3, 3), bias=m.x(32), padding=1))
_add("conv2d:grouped", lambda m: _of(m.x(), m.x(32, 8, 3, 3), padding=1, groups=4))
_add("conv2d:depthwise", lambda m: _of(m.x(), m.x(32, 1, 5, 5), padding=2, groups=32))
_add("conv_transpose2d", lambda m: _of(m.x(8, 64, 32, 32), m.x(64, 32, 4, 4), stride=2, padding=1))
_add("conv3d conv_transpose3d", lambda m: _of(m.x(*VOLUMES), m.x(16, 16, 3, 3, 3), padding=1))
for _axes, _shape in enumerate((SEQUENCES, IMAGES, VOLUMES), 1):
    _add(f"max_pool{_axes}d avg_pool{_axes}d", lambda m, shape: _of(m.distinct(*shape), 2), _shape)
    _add(
        f"adaptive_max_pool{_axes}d adaptive_avg_pool{_axes}d",
        lambda m, shape: _of(m.distinct(*shape), 7),
        _shape,
    )
_add("batch_norm", lambda m: _of(m.x(), None, None, weight=m.x(32), bias=m.x(32), training=True))
_add("group_norm", lambda m: _of(m.x(), 8, weight=m.x(32), bias=m.x(32)))
_add("instance_norm", lambda m: _of(m.x(), weight=m.x(32), bias=m.x(32)))
_add("layer_norm", lambda m: _of(m.x(4096, 256), (256,), weight=m.x(256), bias=m.x(256)))
_add("rms_norm", lambda m: _of(m.x(4096, 256), (256,), weight=m.x(256)))
for _name, _shape in {
    **dict.fromkeys(("nearest", "nearest-exact", "bilinear", "bicubic"), (8, 32, 32, 32)),
    "linear": (32, 64, 256),
    "trilinear": (4, 16, 8, 16, 16),
}.items():
    _add(
        f"interpolate:{_name}",
        lambda m, how, shape: _of(m.x(*shape), scale_factor=2.0, mode=how),
        _name,
        _shape,
    )
_add("interpolate:area", lambda m: _of(m.x(), size=(24, 24), mode="area"))
_add("interpolate:antialias", lambda m: _of(m.x(), size=(24, 24), mode="bilinear", antialias=True))
_add(
    "grid_sample",
    lambda m: _of(
        m.x(),
        Maker(m.dtype, False, m.requires_grad).uniform(-1, 1, 8, 64, 64, 2),
        align_corners=False,
    ),
)

# Losses.
_add("mse_loss l1_loss smooth_l1_loss huber_loss", lambda m: _of(m.x(), m.x().detach()))
_add("binary_cross_entropy", lambda m: _of(m.share(), m.share().detach()))
_add("binary_cross_entropy_with_logits poisson_nll_loss", lambda m: _of(m.x(), m.share().detach()))
_add("kl_div", lambda m: _of(m.x(), m.share().detach(), reduction="batchmean"))
_add("gaussian_nll_loss", lambda m: _of(m.x(), m.x().detach(), m.positive()))
_add("nll_loss", lambda m: _of(m.x(COUNT // 16, 16), m.integers(0, 16, COUNT // 16)))
_add("cross_entropy", lambda m: _of(m.x(*MATRIX), m.integers(0, 1024, 1024)))
_add("cross_entropy:pixels", lambda m: _of(m.x(), m.integers(0, 32, 8, 64, 64)))
_add("margin_ranking_loss", lambda m: _of(m.x(), m.x(), m.signs()))
_add("cosine_embedding_loss", lambda m: _of(m.x(*MATRIX), m.x(*MATRIX), m.signs(1024)))
_add("triplet_margin_loss", lambda m: _of(*(m.x(*MATRIX) for _ in range(3))))
_add(
    "ctc_loss",
    lambda m: _of(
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
    _add(f"fft.fft:{_name}", lambda m, shape: _of(m.complex(*shape)), _shape)
    _add(f"fft.rfft:{_name}", lambda m, shape: _of(m.x(*shape)), _shape)
_add("fft.fft:real fft.ihfft fft.rfft2 fft.ihfft2", lambda m: _of(m.x(*MATRIX)))
_add("fft.ifft fft.fft2 fft.ifft2", lambda m: _of(m.complex(*MATRIX)))
_add("fft.irfft fft.hfft fft.irfft2 fft.hfft2", lambda m: _of(m.complex(1024, 513)))
_add("fft.fft2:images", lambda m: _of(m.complex(256, 64, 64)))
_add("fft.fftn fft.ifftn", lambda m: _of(m.complex(64, 128, 128)))
_add("fft.rfftn fft.ihfftn", lambda m: _of(m.x(64, 128, 128)))
_add("fft.irfftn fft.hfftn", lambda m: _of(m.complex(64, 128, 65)))
_add("fft.fftshift fft.ifftshift", lambda m: _of(m.x(*MATRIX)))
_add("stft", lambda m: _of(m.x(8, 48000), 400, 160, window=torch.hann_window(400), return_complex=True))
_add("istft", lambda m: _of(m.complex(8, 201, 301), 400, 160, window=torch.hann_window(400)))
for _name in "bartlett blackman cosine general_hamming hamming hann kaiser nuttall".split():
    _add(f"signal.windows.{_name}", lambda m: _of(4096))
_add("signal.windows.exponential", lambda m: _of(4096, tau=512.0))
_add("signal.windows.gaussian", lambda m: _of(4096, std=512.0))
_add("signal.windows.general_cosine", lambda m: _of(4096, a=[0.42, 0.5, 0.08]))

# Integrals, derivatives and statistics of samples.
_add("trapezoid cumulative_trapezoid gradient", lambda m: _of(m.x(*MATRIX)))
_add("nanmedian", lambda m: _of(m.holed(*MATRIX), dim=1))
_add("nanmedian:all", lambda m: _of(m.holed(*MATRIX)))
_add("nanquantile", lambda m: _of(m.holed(*MATRIX), 0.3, dim=1))
_add("histogram", lambda m: _of(m.integers(0, 100).float(), 100, range=(-0.5, 99.5)))

# Shorthands for views, copies and scatters.
_add("ravel atleast_1d atleast_2d atleast_3d fliplr flipud", lambda m: _of(m.x()))
_add("view_as reshape_as", lambda m: _of(m.x(), m.x(*MATRIX).detach()))
_add("hsplit vsplit dsplit channel_shuffle", lambda m: _of(m.x(), 4))
_add("dstack column_stack", lambda m: _of([m.x(), m.x()]))
_add("new_zeros new_ones", lambda m: _of(m.x(1), IMAGES))
_add("new_full", lambda m: _of(m.x(1), IMAGES, 0.5))
_add("slice", lambda m: _of(m.x(), 1, 4, 28))
_add("sum_to_size", lambda m: _of(m.x(), (32, 1, 64)))
_add("cartesian_prod", lambda m: _of(m.x(1024), m.x(512)))
_add("combinations diagflat", lambda m: _of(m.x(1024)))
_add("unravel_index", lambda m: _of(m.integers(0, COUNT, COUNT // 4), IMAGES))
_add("put", lambda m: _of(m.x(*MATRIX), torch.randperm(COUNT)[: COUNT // 4], m.x(COUNT // 4)))
_add("select_scatter", lambda m: _of(m.x(), m.x(32, 64, 64), 0, 1))
_add("slice_scatter", lambda m: _of(m.x(), m.x(8, 24, 64, 64), 1, 4, 28))
_add("diagonal_scatter", lambda m: _of(m.x(*MATRIX), m.x(1024)))
for _name in ("mean", "prod", "amax"):
    _add(
        f"index_reduce:{_name}",
        lambda m, how: _of(m.x(4096, 64), 0, m.integers(0, 4096, 16384), m.x(16384, 64), how),
        _name,
    )


def _pooled(m: Maker, shape: tuple[int, ...]) -> Arguments:
    pool = getattr(torch.nn.functional, f"max_pool{len(shape) - 2}d")
    maxima, indices = pool(torch.randn(shape), 2, return_indices=True)
    return _of(m.x(*maxima.shape), m.laid_out(indices), 2)


# Rarer layers and losses.
for _axes, _shape in enumerate((SEQUENCES, IMAGES, VOLUMES), 1):
    _add(f"max_unpool{_axes}d", _pooled, _shape)
_add("tanhshrink", lambda m: _of(m.x()))
_add("softmin", lambda m: _of(m.x(*MATRIX), 1))
_add("local_response_norm", lambda m: _of(m.x(), 5))
_add("pdist", lambda m: _of(m.x(512, 64)))
_add("hinge_embedding_loss soft_margin_loss", lambda m: _of(m.x(), m.signs()))
_add("multi_margin_loss", lambda m: _of(m.x(*MATRIX), m.integers(0, 1024, 1024)))
_add("multilabel_margin_loss", lambda m: _of(m.x(1024, 128), m.integers(-1, 128, 1024, 128)))
_add("multilabel_soft_margin_loss", lambda m: _of(m.x(*MATRIX), m.share(*MATRIX).detach()))
_add("linear_cross_entropy", lambda m: _of(m.x(1024, 128), m.x(8192, 128), m.integers(0, 8192, 1024)))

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
