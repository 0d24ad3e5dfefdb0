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
#include <span>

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

/// The counts and the sums of the finite values that it has been given.
class Histogram {
 public:
  void add(double value) {
    if (!std::isfinite(value)) return;
    ++counts_[bin_of(value)];
    ++count_;
    least_ = std::min(least_, value);
    most_ = std::max(most_, value);
    sum_ += value;
    sum_of_squares_ += value * value;
  }

  void write(protozero::pbf_writer& out) const {
    out.add_double(Num, count_);
    if (count_ == 0) return;
    out.add_double(Min, least_);
    out.add_double(Max, most_);
    out.add_double(Sum, sum_);
    out.add_double(SumSquares, sum_of_squares_);
    // One empty bin is kept in front, because its limit is the left edge of the first full one.
    const std::ptrdiff_t first = std::max<std::ptrdiff_t>(bin_of(least_) - 1, 0);
    const std::ptrdiff_t end = bin_of(most_) + 1;
    out.add_packed_double(BucketLimit, limits_.begin() + first, limits_.begin() + end);
    out.add_packed_double(Bucket, counts_.begin() + first, counts_.begin() + end);
  }

 private:
  [[nodiscard]] std::ptrdiff_t bin_of(double value) const {
    return std::upper_bound(limits_.begin(), limits_.end() - 1, value) - limits_.begin();
  }

  std::span<const double> limits_ = bin_limits();
  std::vector<double> counts_ = std::vector<double>(limits_.size());
  double count_ = 0;
  double least_ = std::numeric_limits<double>::max();
  double most_ = std::numeric_limits<double>::lowest();
  double sum_ = 0;
  double sum_of_squares_ = 0;
};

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
  // A large table goes in chunks, because whole it would take 16 more bytes for each element.
  constexpr std::int64_t kChunk = 1 << 20;
  const Tensor flat = real_on_cpu(values).flatten();
  Histogram histogram;
  for (std::int64_t start = 0; start < flat.numel(); start += kChunk) {
    const Tensor chunk = flat.narrow(0, start, std::min(kChunk, flat.numel() - start));
    for (const double value : chunk.to(DType::Float64).to_vector<double>()) histogram.add(value);
  }
  return summary_of(tag, [&](protozero::pbf_writer& out) {
    protozero::pbf_writer message(out, Histo);
    histogram.write(message);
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
  // A message of 2 GB cannot be parsed, and readers would stop there.
  if (png.size() + tag.size() > 2'000'000'000)
    fail(ErrorKind::Value, "an image of {} takes more than an event's 2 GB", image.shape());
  return summary_of(tag, [&](protozero::pbf_writer& out) {
    protozero::pbf_writer picture(out, Image);
    picture.add_int64(Height, pixels.size(1));
    picture.add_int64(Width, pixels.size(2));
    picture.add_int64(Colorspace, pixels.size(0));
    picture.add_bytes(EncodedImage, std::string(png.begin(), png.end()));
  });
}

}  // namespace wick::tensorboard
