// The kernels that move elements, or weigh a few of them: flips, borders, masks and resampling.
#include <cmath>

#include "support/property.hpp"

namespace wick {
namespace {

using KernelMoving = KernelTest;

Tensor pick_moved() {
  const Shape shape{pick(1, 2), pick_size(20), pick_size(9), pick_size(70)};
  if (pick(0, 3) > 0) return draw(shape, pick_float_dtype());
  return scrambled(
      randint(0, 100, shape, {.dtype = pick_from<DType>({DType::Int8, DType::Int64})}));
}

/// Fails the case unless each element of `y` is the one of `x` that `source` leads to.
void require_moved(const Tensor& y, const Tensor& x, const std::function<Shape(Shape)>& source) {
  const Array xs(x);
  Array expected(y.shape());
  for_each_index(y.shape(), [&](const Shape& index) { expected.add(index, xs[source(index)]); });
  require_near(y, expected, 0);
}

TEST_F(KernelMoving, FlipsMatchALoop) {
  for_all([] {
    const Tensor x = pick_moved();
    Shape dims;
    for (int64_t dim = 0; dim < x.dim(); ++dim) {
      if (pick_flag()) dims.push_back(dim);
    }
    require_moved(x.flip(dims), x, [&](Shape index) {
      for (const int64_t dim : dims) index[dim] = x.size(dim) - 1 - index[dim];
      return index;
    });
  });
}

TEST_F(KernelMoving, BordersMatchALoop) {
  for_all([] {
    const Tensor x = pick_moved();
    const auto mode = pick_from<PadMode>({PadMode::Reflect, PadMode::Replicate, PadMode::Circular});
    Shape widths;
    for (const int dim : {3, 3, 2, 2}) widths.push_back(pick(0, x.size(dim) - 1));
    require_moved(pad(x, widths, {mode}), x, [&](Shape index) {
      for (const int dim : {2, 3}) {
        const int64_t at = index[dim] - widths[dim == 3 ? 0 : 2];
        const int64_t last = x.size(dim) - 1;
        if (mode == PadMode::Reflect) index[dim] = last - std::abs(last - std::abs(at));
        if (mode == PadMode::Replicate) index[dim] = std::clamp<int64_t>(at, 0, last);
        if (mode == PadMode::Circular) index[dim] = (at + last + 1) % (last + 1);
      }
      return index;
    });
  });
}

TEST_F(KernelMoving, MasksListTheirElementsInOrder) {
  for_all([] {
    const Shape shape = pick(0, 19) == 0 ? Shape{3, 210, 130} : Shape{pick_size(9), pick_size(70)};
    const Tensor x = draw(shape, DType::Float32);
    const Tensor mask = scrambled(rand(shape) < pick_from<double>({0, 0.02, 0.5, 1}));
    const Array xs(x);
    const Array chosen(mask);
    std::vector<int64_t> positions;
    std::vector<double> values;
    for_each_index(shape, [&](const Shape& index) {
      if (chosen[index] == 0) return;
      positions.insert(positions.end(), index.begin(), index.end());
      values.push_back(xs[index]);
    });
    require(nonzero(mask).to_vector<int64_t>() == positions, "nonzero differs");
    require(x.index({mask}).to_vector<double>() == values, "the selection differs");
  });
}

/// The weights with which linear interpolation makes `to` samples of `from`, as a dense matrix.
Tensor tent_weights(int64_t from, int64_t to) {
  const Tensor centres = (arange(to).to(DType::Float64) + 0.5) * from / to - 0.5;
  return relu(1 - (centres.clamp(0, from - 1).unsqueeze(1) - arange(from)).abs());
}

TEST_F(KernelMoving, BilinearResizingIsTwoDenseProducts) {
  for_all([] {
    const Tensor x = draw({pick(1, 2), pick_size(20), pick_size(9), pick_size(40)}, DType::Float32)
                         .requires_grad_();
    const Shape size{pick_size(12), pick_size(50)};
    const Tensor y = interpolate(x, {.size = size, .mode = Interpolation::Bilinear});
    const Tensor expected = tent_weights(x.size(2), size[0])
                                .matmul(x.to(DType::Float64))
                                .matmul(tent_weights(x.size(3), size[1]).t());
    require_near(y, Array(expected), 0, 1e-4);
    const Tensor upstream = draw(y.shape(), y.dtype());
    require_near(grad(y, {x}, {{upstream}})[0],
                 Array(grad(expected, {x}, {{upstream.to(DType::Float64)}})[0]), 0, 1e-4);
  });
}

TEST_F(KernelMoving, WeightedBagsMatchALoop) {
  for_all([] {
    const Tensor table = draw({pick_size(9), pick_size(140)}, pick_float_dtype());
    const Tensor indices = randint(0, table.size(0), {pick_size(9), pick_size(6)});
    const Tensor weights = draw(indices.shape(), table.dtype());
    const std::vector<Array> given{Array(table), Array(indices), Array(weights)};
    Array expected({indices.size(0), table.size(1)});
    for_each_index({indices.size(0), table.size(1), indices.size(1)}, [&](const Shape& i) {
      const Shape entry{i[0], i[2]};
      expected.add({i[0], i[1]}, given[2][entry] * given[0][{std::lround(given[1][entry]), i[1]}]);
    });
    require_near(
        embedding_bag(indices, table, {.mode = BagMode::Sum, .per_sample_weights = weights}),
        expected, 4);
  });
}

}  // namespace
}  // namespace wick
