// Greedy non-maximum suppression (NMS). It reads its inputs on the host, in float32.
#include <algorithm>
#include <cmath>

#include "base/thread_state.hpp"
#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

struct Corners {
  float top;
  float left;
  float bottom;
  float right;

  [[nodiscard]] float area() const { return (bottom - top) * (right - left); }
};

/// A box is two opposite corners in either order, or a centre and then a size.
Corners corners_of(const float* box, bool is_centred) {
  if (is_centred)
    return {box[1] - box[3] / 2, box[0] - box[2] / 2, box[1] + box[3] / 2, box[0] + box[2] / 2};
  return {std::min(box[0], box[2]), std::min(box[1], box[3]), std::max(box[0], box[2]),
          std::max(box[1], box[3])};
}

/// The boxes that one class has kept so far. Each coordinate has an array of its own, so that the
/// comparisons with a candidate vectorise.
class KeptBoxes {
 public:
  void add(const Corners& box) {
    top_.push_back(box.top);
    left_.push_back(box.left);
    bottom_.push_back(box.bottom);
    right_.push_back(box.right);
    area_.push_back(box.area());
  }

  [[nodiscard]] int64_t size() const { return std::ssize(area_); }

  /// Whether the intersection over union (IoU) of `box` and any of them is above `threshold`.
  [[nodiscard]] bool suppress(const Corners& box, float threshold) const {
    // The inner loop has no branch, so the search can stop only between blocks.
    constexpr int64_t kBlock = 32;
    const auto [top, left, bottom, right] = box;
    const float area = box.area();
    for (int64_t first = 0; first < size(); first += kBlock) {
      const int64_t end = std::min(first + kBlock, size());
      int overlaps = 0;
      for (int64_t i = first; i < end; ++i) {
        const float height = shared(top, bottom, top_[i], bottom_[i]);
        const float width = shared(left, right, left_[i], right_[i]);
        const float both = height * width;
        overlaps |= static_cast<int>(height > 0) & static_cast<int>(width > 0) &
                    static_cast<int>(both / (area + area_[i] - both) > threshold);
      }
      if (overlaps != 0) return true;
    }
    return false;
  }

 private:
  /// The length that two intervals share. It is negative if there is a gap between them.
  static float shared(float begin, float end, float other_begin, float other_end) {
    return std::min(end, other_end) - std::max(begin, other_begin);
  }

  std::vector<float> top_;
  std::vector<float> left_;
  std::vector<float> bottom_;
  std::vector<float> right_;
  std::vector<float> area_;
};

struct Suppression {
  /// Returns the boxes that one class keeps, from the highest score down.
  [[nodiscard]] std::vector<int64_t> select(const float* boxes,
                                            std::span<const float> scores) const {
    // Pairs of a score and a negated index, so that the earlier of two equal boxes is the greater.
    std::vector<std::pair<float, int64_t>> heap;
    for (int64_t i = 0; i < std::ssize(scores); ++i) {
      if (least_score && !(scores[i] > *least_score)) continue;
      heap.emplace_back(std::isnan(scores[i]) ? -INFINITY : scores[i], -i);
    }
    // A heap spares sorting the candidates that are left when the class is full.
    std::ranges::make_heap(heap);
    KeptBoxes kept;
    std::vector<int64_t> selected;
    for (; !heap.empty() && kept.size() < most_boxes; heap.pop_back()) {
      check_cancellation();
      std::ranges::pop_heap(heap);
      const int64_t index = -heap.back().second;
      const Corners box = corners_of(boxes + 4 * index, is_centred);
      if (kept.suppress(box, most_overlap)) continue;
      kept.add(box);
      selected.push_back(index);
    }
    return selected;
  }

  int64_t most_boxes;
  float most_overlap;
  std::optional<float> least_score;
  bool is_centred;
};

Tensor non_max_suppression(const Call& c) {
  const auto on_host = [&](std::size_t input) {
    return c.given(input).detach().to(Device::cpu(), DType::Float32).contiguous();
  };
  const Tensor boxes = on_host(0);
  const Tensor scores = on_host(1);
  if (scores.dim() != 3 || boxes.shape() != Shape{scores.size(0), scores.size(2), 4}) {
    fail(ErrorKind::Shape,
         "the boxes and the scores must be [batch, boxes, 4] and [batch, classes, boxes], not {} "
         "and {}",
         boxes.shape(), scores.shape());
  }
  const Suppression how{c.integer_or(2, 0), c.has(3) ? on_host(3).item<float>() : 0,
                        c.has(4) ? std::optional(on_host(4).item<float>()) : std::nullopt,
                        c.flag("center_point_box")};
  if (!(how.most_overlap >= 0 && how.most_overlap <= 1))
    fail(ErrorKind::Value, "iou_threshold must be from 0 to 1, not {}", how.most_overlap);

  const int64_t classes = scores.size(1);
  const int64_t count = scores.size(2);
  std::vector<int64_t> rows;
  for (int64_t row = 0; row * count < scores.numel(); ++row) {
    const int64_t image = row / classes;
    const std::span of_class(scores.const_data_ptr<float>() + row * count, count);
    for (const int64_t box :
         how.select(boxes.const_data_ptr<float>() + image * count * 4, of_class))
      rows.insert(rows.end(), {image, row % classes, box});
  }
  return tensor(rows, {.device = c.given(0).device()}).view({std::ssize(rows) / 3, 3});
}

}  // namespace

Operators suppression_operators() {
  return {{"NonMaxSuppression", 5, "center_point_box=0|1", non_max_suppression}};
}

}  // namespace wick::onnx
