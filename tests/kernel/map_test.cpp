#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "support/property.hpp"
#include "tensor/make.hpp"

namespace wick {
namespace {

using KernelMap = KernelTest;

struct Unary {
  std::string name;
  Tensor (*op)(const Tensor&);
  double (*exact)(double);
  /// The gated activations cancel where they are small, so their error scales with x.
  bool gated = false;
};

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double tanh_gelu(double x) {
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

const std::vector<Unary> kUnary{
    {"exp", exp, std::exp},
    {"log", log, std::log},
    {"tanh", tanh, std::tanh},
    {"erf", erf, std::erf},
    {"sqrt", sqrt, std::sqrt},
    {"sigmoid", sigmoid, logistic},
    {"sin", sin, std::sin},
    {"cos", cos, std::cos},
    {"expm1", expm1, std::expm1},
    {"log1p", log1p, std::log1p},
    {"abs", abs, std::fabs},
    {"floor", floor, std::floor},
    {"ceil", ceil, std::ceil},
    {"round", [](const Tensor& x) { return round(x); }, std::nearbyint},
    {"trunc", trunc, std::trunc},
    {"rsqrt", rsqrt, [](double x) { return 1 / std::sqrt(x); }},
    {"reciprocal", reciprocal, [](double x) { return 1 / x; }},
    {"relu", relu, [](double x) { return x < 0 ? 0 : x; }},
    {"leaky_relu", [](const Tensor& x) { return leaky_relu(x); },
     [](double x) { return x > 0 ? x : x / 100; }},
    {"silu", silu, [](double x) { return x * logistic(x); }, true},
    {"gelu", [](const Tensor& x) { return gelu(x); },
     [](double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); }, true},
    {"tanh gelu", [](const Tensor& x) { return gelu(x, {Approximate::Tanh}); }, tanh_gelu, true},
};

Shape pick_shape() {
  Shape shape;
  for (int64_t rank = pick(0, 3); rank > 0; --rank)
    shape.insert(shape.begin(), pick_size(shape.empty() ? 70 : 9));
  if (pick(0, 9) == 0) shape = {pick(30, 70), pick_size(1100)};
  return shape;
}

TEST_F(KernelMap, FunctionsMatchLibmAtEveryExponent) {
  std::vector<float> inputs{INFINITY, -INFINITY, NAN, 88.72F, 88.73F, -87.4F, -103.9F, 1, -1};
  for (std::uint64_t bits = 0; bits < (std::uint64_t{1} << 32); bits += 1 << 16) {
    inputs.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(bits + (bits >> 16) % 7919)));
  }
  for (const Unary& unary : kUnary) {
    const std::vector<float> results = unary.op(tensor(inputs)).to_vector<float>();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const double exact = unary.exact(inputs[i]);
      if (results[i] == static_cast<float>(exact) || (std::isnan(results[i]) && std::isnan(exact)))
        continue;
      // Sigmoid's e^-x overflows a little before its result would stop being a subnormal number.
      const double floor = unary.name == "sigmoid" ? 0x1p-127 : 0x1p-149;
      const double tolerance = 2 * 0x1p-23 * std::abs(unary.gated ? inputs[i] : exact) + floor;
      ASSERT_NEAR(results[i], exact, tolerance) << unary.name << " of " << inputs[i];
    }
  }
}

TEST_F(KernelMap, UnaryOpsMatchALoopAndIgnoreLayout) {
  for_all([] {
    const Unary unary = pick_from(kUnary);
    const Tensor x = draw(pick_shape(), pick_float_dtype());
    Array expected(x);
    for (std::size_t i = 0; i < expected.values.size(); ++i) {
      const double input = std::exchange(expected.values[i], unary.exact(expected.values[i]));
      expected.magnitudes[i] = std::abs(unary.gated ? input : expected.values[i]);
    }
    require_near(unary.op(x), expected, 3);
    require(bits_of(unary.op(x)) == bits_of(unary.op(scrambled(x))),
            unary.name + " depends on the layout");
  });
}

TEST_F(KernelMap, FusedGradientsMatchDifferences) {
  for_all([] {
    const Unary unary = pick_from(kUnary);
    if (!unary.gated && unary.name != "tanh" && unary.name != "sigmoid" && unary.name != "relu")
      return;
    const Tensor x = draw({pick_size(70)}, DType::Float32).requires_grad_();
    const Tensor upstream = draw(x.shape(), DType::Float32);
    const Array xs(x);
    const Array ups(upstream);
    Array expected(x.shape());
    for_each_index(x.shape(), [&](const Shape& i) {
      expected.add(i, ups[i] * (unary.exact(xs[i] + 1e-7) - unary.exact(xs[i] - 1e-7)) / 2e-7);
    });
    require_near(grad(unary.op(x), {x}, {{upstream}})[0], expected, 0, 4e-6);
  });
}

struct Ternary {
  Tensor (*op)(const Tensor&, const Tensor&, const Tensor&);
  double (*exact)(double, double, double);
};

#define CASE(op, exact)                                                                          \
  Ternary {                                                                                      \
    [](const Tensor& a, const Tensor& b, [[maybe_unused]] const Tensor& c) { return op; },       \
        [](double a, double b, [[maybe_unused]] double c) { return static_cast<double>(exact); } \
  }

double larger(double a, double b) { return std::isnan(a + b) ? kNaN : std::fmax(a, b); }

const std::vector<Ternary> kBroadcasting{
    CASE(a + b, a + b),
    CASE(a - b, a - b),
    CASE((a * b), (a * b)),
    CASE(a / b, a / b),
    CASE(add(a, b, {.alpha = 4}), a + 4 * b),
    CASE(a == b, a == b),
    CASE(a != b, a != b),
    CASE(a < b, a < b),
    CASE(a >= b, a >= b),
    CASE(maximum(a, b), larger(a, b)),
    CASE(minimum(a, b), -larger(-a, -b)),
    CASE(clamp(a, b, c), -larger(-larger(a, b), -c)),
    CASE(where(a > 0, b, c), a > 0 ? b : c),
};

TEST_F(KernelMap, BroadcastingOpsMatchALoop) {
  for_all([] {
    const Ternary ternary = pick_from(kBroadcasting);
    const Shape shape = pick_shape();
    const DType dtype = pick_float_dtype();
    const auto operand = [&] {
      Shape part = shape;
      for (int64_t& size : part) size = pick(0, 3) == 0 ? 1 : size;
      if (!part.empty() && pick(0, 3) == 0) part.erase(part.begin());
      // Few distinct values, so that ties occur, and some NaN.
      const Tensor values = randint(-8, 8, part, {.dtype = dtype}) / 4;
      return scrambled(values.masked_fill(values == -2, kNaN));
    };
    const std::vector<Tensor> inputs{operand(), operand(), operand()};
    const Tensor y = ternary.op(inputs[0], inputs[1], inputs[2]).expand(shape);
    const std::vector<Array> arrays(inputs.begin(), inputs.end());
    Array expected(shape);
    for_each_index(shape, [&](const Shape& i) {
      expected.add(i, ternary.exact(arrays[0][i], arrays[1][i], arrays[2][i]));
    });
    require_near(y, expected, 1);
  });
}

TEST_F(KernelMap, CopiesPutEachElementInItsPlace) {
  for_all([] {
    const Shape shape =
        pick_flag() ? pick_shape() : Shape{pick(1, 2), pick_size(140), pick_size(140)};
    const Tensor x = draw(shape, DType::Float32);
    const Tensor y = scrambled(zeros(shape)).copy_(x);
    const Tensor cast = scrambled(zeros(shape, {DType::Float64})).copy_(x);
    // On a GPU, each one's whole storage is brought over as it lies.
    const auto on_host = [](const Tensor& t) {
      if (t.device().is_cpu()) return t;
      const Layout run{{extent(t.shape(), t.strides())}, {1}, t.storage_offset()};
      return alias(alias(t, run).to(Device::cpu()), {t.shape(), t.strides()});
    };
    const std::array host{on_host(x), on_host(y), on_host(cast)};
    for_each_index(shape, [&](const Shape& index) {
      const auto offset = [&](const Tensor& t) {
        int64_t at = 0;
        for (std::size_t dim = 0; dim < index.size(); ++dim) at += index[dim] * t.strides()[dim];
        return at;
      };
      const float value = host[0].const_strided_data_ptr<float>()[offset(x)];
      if (host[1].const_strided_data_ptr<float>()[offset(y)] == value &&
          host[2].const_strided_data_ptr<double>()[offset(cast)] == value)
        return;
      require(false, "the copy differs at " + to_string(index));
    });
  });
}

TEST_F(KernelMap, RunsOfHalfFloatsConvertAsSingleOnesDo) {
  if (!test_device().is_cpu()) GTEST_SKIP() << "only the CPU has two ways";
  constexpr int kCount = 1 << 16;
  std::vector<std::uint16_t> patterns(kCount);
  std::iota(patterns.begin(), patterns.end(), 0);
  // A step of 2 takes the scalar loop.
  const auto apart = [](const Tensor& x) { return stack({x, x}, 1).select(1, 0); };
  for (const DType dtype : {DType::BFloat16, DType::Float16}) {
    const Tensor halves = from_blob(static_cast<void*>(patterns.data()), {kCount}, dtype);
    EXPECT_THAT(halves.to(DType::Float32), IsNear(apart(halves).to(DType::Float32)));
  }
  for (const unsigned low : {0, 0x7fff, 0x8000, 0x8001, 0xffff}) {
    std::vector<float> values;
    for (const unsigned high : patterns) values.push_back(std::bit_cast<float>(high << 16U | low));
    const Tensor floats = from_blob(values.data(), {kCount});
    const Tensor scalar = apart(floats.to(DType::BFloat16).zero_()).copy_(floats);
    EXPECT_TRUE(bits_of(floats.to(DType::BFloat16)) == bits_of(scalar)) << low;
  }
}

}  // namespace
}  // namespace wick
