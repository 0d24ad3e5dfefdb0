// Patch addressing for implicit GEMM convolution. No im2col matrix is built: a patch is a pointer
// to its first pixel, plus a list of tap offsets that all patches share. Only zero padding needs a
// copy, and that is made for one band of rows at a time, so that it stays in the cache.
#pragma once

#include <algorithm>
#include <vector>

#include "cpu/allocator.hpp"
#include "cpu/images.hpp"
#include "cpu/simd/routines.hpp"
#include "kernel/kernels.hpp"

namespace wick::cpu {

/// One spatial axis of a cross-correlation. Result i goes to position `first + i * result_step`,
/// and is the sum over the taps of the source at `i * source_step + offset`. Offsets ascend, and
/// may point into the padding.
struct Axis {
  struct Tap {
    int64_t offset;
    /// The tap's position in the filter, along this axis.
    int64_t index;
  };

  int64_t count;
  int64_t first;
  int64_t result_step;
  int64_t source_step;
  std::vector<Tap> taps;

  static Axis forward(const kernel::Window& window, int64_t outputs) {
    Axis axis{outputs, 0, 1, window.stride, {}};
    for (int64_t i = 0; i < window.size; ++i)
      axis.taps.push_back({i * window.dilation - window.padding, i});
    return axis;
  }

  /// The axis for the input's gradient, at the positions that equal `phase` modulo the stride.
  /// These all use the same taps, so each phase is a dense convolution, with no zeros inserted into
  /// dy.
  static Axis backward(const kernel::Window& window, int64_t inputs, int64_t phase) {
    Axis axis{ceil_div(inputs - phase, window.stride), phase, window.stride, 1, {}};
    for (int64_t i = window.size; i-- > 0;) {
      const int64_t distance = phase + window.padding - i * window.dilation;
      if (distance % window.stride == 0) axis.taps.push_back({distance / window.stride, i});
    }
    return axis;
  }

  [[nodiscard]] int64_t lowest() const { return taps.empty() ? 0 : taps.front().offset; }

  /// How many source positions a line of `results` outputs spans.
  [[nodiscard]] int64_t span(int64_t results) const {
    return (results - 1) * source_step + (taps.empty() ? 0 : taps.back().offset) - lowest() + 1;
  }

  [[nodiscard]] bool stays_within(int64_t size) const {
    return lowest() >= 0 && lowest() + span(count) <= size;
  }
};

/// The output pixels of one task: either some rows of one image, or several whole images.
struct Band {
  int64_t image;
  int64_t images;
  int64_t row;
  int64_t rows;
};

template <class T>
class Patches {
 public:
  /// A band has about `pixels` results, or one row if that is more.
  Patches(const Images<T>& source, const Axis& down, const Axis& across, int64_t pixels)
      : source_(source),
        down_(down),
        across_(across),
        padded_(!down.stays_within(source.height) || !across.stays_within(source.width)),
        width_(padded_ ? across.span(across.count) : source.width),
        bands_per_image_(ceil_div(down.count, std::max<int64_t>(pixels / across.count, 1))),
        band_images_(std::clamp<int64_t>(pixels / (down.count * across.count), 1, source.count)) {}

  [[nodiscard]] int64_t bands() const {
    return ceil_div(source_.count, band_images_) * bands_per_image_;
  }

  [[nodiscard]] Band band(int64_t index) const {
    const int64_t image = index / bands_per_image_ * band_images_;
    const int64_t part = index % bands_per_image_;
    const int64_t row = down_.count * part / bands_per_image_;
    return {image, std::min(band_images_, source_.count - image), row,
            down_.count * (part + 1) / bands_per_image_ - row};
  }

  [[nodiscard]] int64_t most_pixels() const { return band_images_ * most_rows() * across_.count; }

  /// The elements that `locate` needs for a padded copy.
  [[nodiscard]] int64_t scratch_size() const {
    const int64_t rows = checked_mul(band_images_, down_.span(most_rows()));
    return padded_ ? checked_mul(checked_mul(rows, width_), source_.channels) : 0;
  }

  /// Each tap's offset from a patch's pointer, in row-major order, with the given length.
  [[nodiscard]] std::vector<Segment> taps(int64_t length) const {
    std::vector<Segment> segments;
    for (const Axis::Tap& h : down_.taps) {
      for (const Axis::Tap& w : across_.taps) {
        const int64_t pixel = (h.offset - down_.lowest()) * width_ + w.offset - across_.lowest();
        segments.push_back({pixel * source_.channels, length});
      }
    }
    return segments;
  }

  /// Lists the pointer of each patch in a band, in row-major order. If there is padding, it first
  /// copies those `channels` of the band's source rows into `scratch`, and the pointers lead there.
  std::span<const T*> locate(const Band& band, Segment channels, T* scratch,
                             const T** patches) const {
    const int64_t top = band.row * down_.source_step + down_.lowest();
    const int64_t height = down_.span(band.rows);
    const int64_t row_size = width_ * source_.channels;
    const T** next = patches;
    for (int64_t image = band.image; image < band.image + band.images; ++image) {
      const T* corner = padded_ ? scratch : source_.pixel(image, top, across_.lowest());
      for (int64_t row = top; padded_ && row < top + height; ++row, scratch += row_size) {
        copy_padded_row(scratch, image, row, channels);
      }
      for (int64_t i = 0; i < band.rows; ++i) {
        const T* start = corner + i * down_.source_step * row_size;
        for (int64_t j = 0; j < across_.count; ++j)
          *next++ = start + j * across_.source_step * source_.channels;
      }
    }
    return {patches, next};
  }

 private:
  [[nodiscard]] int64_t most_rows() const { return ceil_div(down_.count, bands_per_image_); }

  void copy_padded_row(T* to, int64_t image, int64_t row, Segment channels) const {
    const int64_t left = across_.lowest();
    const bool has_row = row >= 0 && row < source_.height;
    // These are the columns of the copy that lie inside the image.
    const int64_t begin = has_row ? std::clamp<int64_t>(-left, 0, width_) : width_;
    const int64_t end = std::clamp<int64_t>(source_.width - left, begin, width_);
    const Target& simd = target();
    const T zero = 0;
    // With all the channels, neighbouring pixels are one run.
    const bool joins = channels.length == source_.channels;
    for (int64_t column = 0, count = 0; column < width_; column += count) {
      const bool inside = column >= begin && column < end;
      const int64_t padding_end = column < begin ? begin : width_;
      const int64_t stop = inside ? end : padding_end;
      count = joins ? stop - column : 1;
      T* run = to + column * source_.channels + channels.offset;
      if (inside) {
        simd.copy_bytes(run, source_.pixel(image, row, left + column) + channels.offset,
                        count * channels.length * sizeof(T));
      } else {
        simd.fill_elements(run, &zero, sizeof(T), count * channels.length);
      }
    }
  }

  Images<T> source_;
  const Axis& down_;
  const Axis& across_;
  /// Whether any patch reaches outside the image, so that bands are read from a padded copy.
  bool padded_;
  /// The pixels in a row of the source, or of its padded copy.
  int64_t width_;
  int64_t bands_per_image_;
  int64_t band_images_;
};

}  // namespace wick::cpu
