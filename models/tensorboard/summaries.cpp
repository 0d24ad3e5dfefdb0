#include "models/tensorboard/summaries.hpp"

#include <wick/autograd.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>
#include <wick/text.hpp>
#include <wick/vision/io.hpp>

#include <protozero/pbf_writer.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/fail.hpp"

namespace wick::tensorboard {
namespace {

// The field numbers of TensorBoard's summary.proto and histogram.proto.
constexpr std::uint32_t kSummaryValue = 1;
enum ValueField : std::uint8_t { Tag = 1, SimpleValue = 2, Image = 4, Histo = 5 };
enum ImageField : std::uint8_t { Height = 1, Width = 2, Colorspace = 3, EncodedImage = 4 };
enum HistogramField : std::uint8_t { Min = 1, Max, Num, Sum, SumSquares, BucketLimit, Bucket };

template <class Write>
std::string summary_of(std::string_view tag, const Write& write_value) {
  if (tag.empty() || valid_utf8_length(tag) != tag.size())
    fail(ErrorKind::Value, "a tag must be UTF-8 text and not empty, unlike {}", quoted_name(tag));
  std::string encoded;
  {
    protozero::pbf_writer summary(encoded);
    protozero::pbf_writer value(summary, kSummaryValue);
    value.add_string(Tag, tag.data(), tag.size());
    write_value(value);
  }
  return encoded;
}

/// Each bin's right edge. As in PyTorch, the edges grow by a tenth from 1e-12 to 1e20, on both
/// sides of 0. The outermost bins take all that lies beyond.
const std::vector<double>& bin_limits() {
  static const std::vector<double> kLimits = [] {
    std::vector<double> positive{1e-12};
    while (positive.back() * 1.1 < 1e20) positive.push_back(positive.back() * 1.1);
    std::vector<double> limits(positive.rbegin(), positive.rend());
    for (double& limit : limits) limit = -limit;
    limits.push_back(0);
    limits.insert(limits.end(), positive.begin(), positive.end());
    limits.push_back(std::numeric_limits<double>::max());
    return limits;
  }();
  return kLimits;
}

void write_histogram(protozero::pbf_writer& histogram, const std::vector<double>& values) {
  histogram.add_double(Num, static_cast<double>(values.size()));
  if (values.empty()) return;
  const std::vector<double>& limits = bin_limits();
  const auto bin_of = [&](double value) {
    return std::upper_bound(limits.begin(), limits.end() - 1, value) - limits.begin();
  };
  std::vector<double> counts(limits.size());
  for (const double value : values) ++counts[bin_of(value)];
  const auto [least, most] = std::ranges::minmax(values);
  histogram.add_double(Min, least);
  histogram.add_double(Max, most);
  histogram.add_double(Sum, std::accumulate(values.begin(), values.end(), 0.0));
  histogram.add_double(SumSquares,
                       std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
  // One empty bin is kept in front, because its limit is the left edge of the first full one.
  const std::ptrdiff_t first = std::max<std::ptrdiff_t>(bin_of(least) - 1, 0);
  const std::ptrdiff_t end = bin_of(most) + 1;
  histogram.add_packed_double(BucketLimit, limits.begin() + first, limits.begin() + end);
  histogram.add_packed_double(Bucket, counts.begin() + first, counts.begin() + end);
}

Tensor real_on_cpu(const Tensor& x) {
  if (is_complex(x.dtype())) fail(ErrorKind::DType, "the tensor must be real, not {}", x.dtype());
  return x.detach().to(Device::cpu());
}

}  // namespace

std::string scalar_summary(std::string_view tag, double value) {
  return summary_of(tag, [&](protozero::pbf_writer& out) {
    out.add_float(SimpleValue, static_cast<float>(value));
  });
}

std::string histogram_summary(std::string_view tag, const Tensor& values) {
  std::vector<double> finite = real_on_cpu(values).to(DType::Float64).to_vector<double>();
  std::erase_if(finite, [](double value) { return !std::isfinite(value); });
  return summary_of(tag, [&](protozero::pbf_writer& out) {
    protozero::pbf_writer histogram(out, Histo);
    write_histogram(histogram, finite);
  });
}

std::string image_summary(std::string_view tag, const Tensor& image) {
  Tensor pixels = real_on_cpu(image.dim() == 2 ? image.unsqueeze(0) : image);
  if (pixels.dim() != 3 || pixels.size(0) > 4 || pixels.numel() == 0) {
    fail(ErrorKind::Shape,
         "an image must be [height, width] or [1 to 4, height, width], and not empty, unlike {}",
         image.shape());
  }
  if (pixels.dtype() != DType::UInt8)
    pixels = clamp(nan_to_num(pixels.to(DType::Float32) * 255), 0, 255).to(DType::UInt8);
  const std::vector<std::uint8_t> png = vision::encode_png(pixels);
  return summary_of(tag, [&](protozero::pbf_writer& out) {
    protozero::pbf_writer picture(out, Image);
    picture.add_int64(Height, pixels.size(1));
    picture.add_int64(Width, pixels.size(2));
    picture.add_int64(Colorspace, pixels.size(0));
    picture.add_bytes(EncodedImage, std::string(png.begin(), png.end()));
  });
}

}  // namespace wick::tensorboard
