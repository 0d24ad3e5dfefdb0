// Pooling over regions of interest (RoIs). Each bin of a region is a bag of weighted pixels, which
// are listed on the host and combined by `embedding_bag`. The gradient reaches only the features.
#include <algorithm>
#include <cmath>

#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

/// The limit on a region's bins, or samples, along one axis. It bounds the lists on the host.
constexpr int64_t kMostSamplesOnAxis = 2048;

/// A row or a column of pixels, and its share in a bin.
struct AxisTap {
  int64_t pixel;
  double weight;
};

/// The taps of each bin along one axis of a region.
using AxisBins = std::vector<std::vector<AxisTap>>;

/// Collects the bins of one region after another, and pools them a chunk at a time.
class RegionPooler {
 public:
  RegionPooler(const Tensor& x, BagMode mode) : shape_(x.shape()), mode_(mode) {
    check_rank(x, 4, 4, "the input");
    positive(x.numel(), "the number of features");
    pixels_ = x.movedim(1, -1).contiguous().flatten(0, 2);
  }

  void add(int64_t image, const AxisBins& rows, const AxisBins& columns) {
    if (image < 0 || image >= shape_[0])
      fail(ErrorKind::Index, "a region is in image {} of a batch of {}", image, shape_[0]);
    for (const std::vector<AxisTap>& down : rows) {
      for (const std::vector<AxisTap>& across : columns) {
        starts_.push_back(std::ssize(indices_));
        for (const AxisTap& y : down) {
          for (const AxisTap& x : across) {
            indices_.push_back((image * shape_[2] + y.pixel) * shape_[3] + x.pixel);
            weights_.push_back(y.weight * x.weight);
          }
        }
        if ((std::ssize(indices_) + std::ssize(starts_)) * shape_[1] >= kChunkElements) pool();
      }
    }
  }

  /// Returns [regions, channels, height, width].
  Tensor finish(int64_t regions, int64_t height, int64_t width) && {
    if (regions == 0) return zeros({0, shape_[1], height, width}, like_pixels());
    if (!starts_.empty()) pool();
    return cat(pooled_).view({regions, height, width, shape_[1]}).movedim(-1, 1);
  }

 private:
  /// A chunk reads this many features, which is 16 MB where they have to be copied.
  static constexpr int64_t kChunkElements = 1 << 22;

  [[nodiscard]] TensorOptions like_pixels() const { return {pixels_.dtype(), pixels_.device()}; }

  void pool() {
    Tensor indices = tensor(indices_, {.device = pixels_.device()});
    Tensor table = pixels_;
    EmbeddingBagOptions options{.offsets = tensor(starts_, {.device = pixels_.device()}),
                                .mode = mode_};
    const Tensor weights = tensor(weights_, like_pixels());
    if (mode_ == BagMode::Sum) {
      options.per_sample_weights = weights;
    } else {
      table = pixels_.index_select(0, indices) * weights.unsqueeze(1);
      indices = positions(indices.numel(), indices.device());
    }
    pooled_.push_back(embedding_bag(indices, table, options));
    starts_.clear();
    indices_.clear();
    weights_.clear();
  }

  Shape shape_;
  BagMode mode_;
  /// A row of channels for each pixel of the batch.
  Tensor pixels_;
  std::vector<int64_t> starts_;
  std::vector<int64_t> indices_;
  std::vector<double> weights_;
  std::vector<Tensor> pooled_;
};

/// Returns the regions on the host, in a dtype in which ONNX Runtime would scale them.
Tensor regions_of(const Call& c, int64_t numbers) {
  const Tensor& given = c.given(1);
  check_rank(given, 2, 2, "the regions");
  check_count(given.size(1), numbers, "each region");
  return given.detach().to(Device::cpu(), accumulator_dtype(given.dtype()));
}

void check_samples(double count) {
  if (!(count <= kMostSamplesOnAxis)) {
    fail(ErrorKind::Value, "a region would take {} samples along one axis, and the limit is {}",
         count, kMostSamplesOnAxis);
  }
}

/// Each of `samples` points in a bin is interpolated linearly. One that is over a pixel outside the
/// image counts as 0.
AxisBins aligned_bins(double start, double bin_size, int64_t bins, double samples, int64_t size,
                      bool averages) {
  check_samples(static_cast<double>(bins) * std::max(samples, 1.0));
  AxisBins all(bins);
  const auto last = static_cast<double>(size - 1);
  for (int64_t bin = 0; bin < bins; ++bin) {
    for (double sample = 0; sample < samples; ++sample) {
      const double at = start + (static_cast<double>(bin) + (sample + 0.5) / samples) * bin_size;
      if (!(at >= -1 && at <= last + 1)) {
        all[bin].push_back({0, 0});
        continue;
      }
      const double inside = std::clamp(at, 0.0, last);
      const double low = std::floor(inside);
      const double share = averages ? 1 / samples : 1;
      all[bin].push_back({static_cast<int64_t>(low), (low + 1 - inside) * share});
      all[bin].push_back({static_cast<int64_t>(std::min(low + 1, last)), (inside - low) * share});
    }
  }
  return all;
}

/// As in ONNX Runtime and ONNX's tests, the mode "max" takes the largest weighted pixel, and not
/// the largest interpolated sample.
Tensor roi_align(const Call& c) {
  const Tensor x = c[0];
  const bool averages = c.word("mode", "avg") == "avg";
  RegionPooler pooler(x, averages ? BagMode::Sum : BagMode::Max);
  const int64_t height = positive(c.integer("output_height", 1), "output_height");
  const int64_t width = positive(c.integer("output_width", 1), "output_width");
  const bool centres = c.word("coordinate_transformation_mode", "half_pixel") == "half_pixel";
  // Each corner is (x, y).
  const Tensor corners = regions_of(c, 4) * c.real("spatial_scale", 1) - (centres ? 0.5 : 0);
  const Tensor extents = corners.narrow(1, 2, 2) - corners.narrow(1, 0, 2);
  const std::vector<double> starts = corners.narrow(1, 0, 2).to_vector<double>();
  const std::vector<double> bin_sizes = ((centres ? extents : clamp_min(extents, 1)) /
                                         tensor({width, height}, {.device = Device::cpu()}))
                                            .to_vector<double>();
  const std::vector<int64_t> images = c.given(2).to_vector<int64_t>();
  check_count(images.size(), corners.size(0), "batch_indices");
  const auto ratio = static_cast<double>(c.integer("sampling_ratio", 0));
  const auto bins = [&](std::size_t i, int64_t count, int64_t size) {
    const double samples = ratio > 0 ? ratio : std::ceil(bin_sizes[i]);
    return aligned_bins(starts[i], bin_sizes[i], count, samples, size, averages);
  };
  for (std::size_t i = 0; i < images.size(); ++i)
    pooler.add(images[i], bins(2 * i + 1, height, x.size(2)), bins(2 * i, width, x.size(3)));
  return std::move(pooler).finish(std::ssize(images), height, width);
}

/// Splits the whole pixels from `first` to `last` into bins, which may share their edges.
AxisBins snapped_bins(float first, float last, int64_t bins, int64_t size) {
  check_samples(static_cast<double>(bins));
  const float start = std::round(first);
  const float bin_size = std::max(std::round(last) - start + 1, 1.0F) / static_cast<float>(bins);
  const auto inside = [&](double pixel) {
    return static_cast<int64_t>(pixel > 0 ? std::min(pixel, static_cast<double>(size)) : 0);
  };
  AxisBins all(bins);
  for (int64_t bin = 0; bin < bins; ++bin) {
    const int64_t end = inside(start + std::ceil(static_cast<float>(bin + 1) * bin_size));
    for (int64_t i = inside(start + std::floor(static_cast<float>(bin) * bin_size)); i < end; ++i)
      all[bin].push_back({i, 1});
  }
  return all;
}

Tensor max_roi_pool(const Call& c) {
  const Tensor x = c[0];
  RegionPooler pooler(x, BagMode::Max);
  const auto& pooled = c.attribute<Shape>("pooled_shape");
  check_count(pooled.size(), 2, "pooled_shape");
  positive(std::ranges::min(pooled), "pooled_shape");
  const Tensor regions = regions_of(c, 5);
  const std::vector<int64_t> images = regions.select(1, 0).to_vector<int64_t>();
  const std::vector<float> corners =
      (regions.narrow(1, 1, 4) * c.real("spatial_scale", 1)).to_vector<float>();
  for (std::size_t i = 0; i < images.size(); ++i) {
    pooler.add(images[i],
               snapped_bins(corners[4 * i + 1], corners[4 * i + 3], pooled[0], x.size(2)),
               snapped_bins(corners[4 * i], corners[4 * i + 2], pooled[1], x.size(3)));
  }
  return std::move(pooler).finish(std::ssize(images), pooled[0], pooled[1]);
}

}  // namespace

Operators region_operators() {
  return {
      {"RoiAlign", 3,
       "coordinate_transformation_mode=half_pixel|output_half_pixel mode=avg|max output_height "
       "output_width sampling_ratio spatial_scale",
       in_float32<roi_align>},
      {"MaxRoiPool", 2, "pooled_shape spatial_scale", max_roi_pool},
  };
}

}  // namespace wick::onnx
