// Group norm and instance norm, forward and backward, in either layout. Each direction reduces
// every channel of a sample, combines the channels of a group in double, and makes one elementwise
// pass while the data is still in the cache.
//
// With x̂ the normalised input and g = dy * weight, dx = (g - mean(g) - x̂ * mean(g * x̂)) * invstd,
// where the means are over the group.
#include <cmath>
#include <vector>

#include "cpu/channel_sums.hpp"
#include "cpu/families.hpp"

namespace wick::cpu {
namespace {

/// Some whole groups of one sample, which are the unit of work: one group if x is contiguous, and
/// all of them if its channels are innermost.
template <class T>
class Groups {
 public:
  Groups(const kernel::GroupNorm& norm, const Operands& operands)
      : operands_(operands),
        eps_(norm.eps),
        means_(norm.backward ? operands.in(2) : operands.out(1)),
        invstds_(norm.backward ? operands.in(3) : operands.out(2)),
        positions_(operands.in().sizes[2]),
        channels_last_(!operands.in().contiguous || positions_ == 1),
        group_size_(operands.in().sizes[1] / means_.sizes[1]),
        groups_(channels_last_ ? means_.sizes[1] : 1),
        channels_(groups_ * group_size_),
        terms_(4 * channels_) {}

  [[nodiscard]] int64_t tasks() const { return means_.count / groups_; }

  void forward(int64_t task) {
    const T* x = data_of(operands_.in(), task);
    T* y = data_of(operands_.out(), task);
    channels_last_ ? measure_rows(x, task) : measure_planes(x, task);
    const ChannelAffine<T> affine = affine_of(task, operands_.in(2).as<T>());
    if (!channels_last_) {
      routines<T>().normalize_planes(y, x, positions_, affine);
      return;
    }
    parallel_for(positions_, grain_for(channels_), [&](int64_t begin, int64_t end) {
      routines<T>().normalize(y + begin * channels_, x + begin * channels_, end - begin, affine);
    });
  }

  void backward(int64_t task) {
    const T* x = data_of(operands_.in(0), task);
    const T* dy = data_of(operands_.in(4), task);
    T* dx = data_of(operands_.out(), task);
    const ChannelAffine<T> affine = affine_of(task, nullptr);
    std::vector<double> sums(2 * channels_);
    if (channels_last_) {
      sums = gradient_sums(dy, x, positions_, affine);
    } else {
      routines<T>().plane_grad_sums(sums.data(), dy, x, positions_, affine);
    }
    T* offsets = &terms_[2 * channels_];
    T* slopes = &terms_[3 * channels_];
    for (int64_t group = 0; group < groups_; ++group) {
      const double invstd = invstds_.as<T>()[task * groups_ + group];
      double offset = 0;
      double slope = 0;
      for (int64_t c = group * group_size_; c < (group + 1) * group_size_; ++c) {
        operands_.out(1).as<T>()[task * channels_ + c] =
            static_cast<T>(sums[channels_ + c] * invstd);
        operands_.out(2).as<T>()[task * channels_ + c] = static_cast<T>(sums[c]);
        offset += sums[c] * affine.scale[c];
        slope += sums[channels_ + c] * affine.scale[c];
      }
      std::fill_n(offsets + group * group_size_, group_size_, static_cast<T>(offset / count()));
      std::fill_n(slopes + group * group_size_, group_size_,
                  static_cast<T>(slope * invstd * invstd / count()));
    }
    if (!channels_last_) {
      routines<T>().group_norm_grad[0](dx, dy, x, positions_, affine, slopes);
      return;
    }
    parallel_for(positions_, grain_for(channels_), [&](int64_t begin, int64_t end) {
      const int64_t at = begin * channels_;
      routines<T>().group_norm_grad[1](dx + at, dy + at, x + at, end - begin, affine, slopes);
    });
  }

 private:
  [[nodiscard]] T* data_of(const View& view, int64_t task) const {
    return view.as<T>() + task * channels_ * positions_;
  }
  [[nodiscard]] double count() const { return static_cast<double>(group_size_ * positions_); }

  void measure_planes(const T* x, int64_t task) const {
    const RowMoments<T> moments = routines<T>().moments(x, channels_ * positions_, eps_);
    means_.as<T>()[task] = moments.mean;
    invstds_.as<T>()[task] = moments.invstd;
  }

  /// Each channel's moments are about its own first element, and are moved to the group's mean.
  void measure_rows(const T* x, int64_t task) const {
    const std::vector<double> sums = shifted_moments(x, positions_, channels_);
    const auto rows = static_cast<double>(positions_);
    for (int64_t group = 0; group < groups_; ++group) {
      const int64_t first = group * group_size_;
      double total = 0;
      for (int64_t c = first; c < first + group_size_; ++c)
        total += sums[c] + rows * (double{x[c]} - x[first]);
      const double mean = x[first] + total / count();
      double squares = 0;
      for (int64_t c = first; c < first + group_size_; ++c) {
        const double shift = x[c] - mean;
        squares += sums[channels_ + c] + shift * (2 * sums[c] + rows * shift);
      }
      means_.as<T>()[task * groups_ + group] = static_cast<T>(mean);
      invstds_.as<T>()[task * groups_ + group] =
          static_cast<T>(1 / std::sqrt(std::max(squares, 0.0) / count() + eps_));
    }
  }

  /// Spreads the groups' statistics over their channels. The weight joins the scale.
  ChannelAffine<T> affine_of(int64_t task, const T* bias) {
    const T* weight = operands_.in(1).as<T>();
    const int64_t first = task * channels_ % operands_.in().sizes[1];
    for (int64_t group = 0, c = 0; group < groups_; ++group) {
      for (; c < (group + 1) * group_size_; ++c) {
        terms_[c] = means_.as<T>()[task * groups_ + group];
        terms_[channels_ + c] = invstds_.as<T>()[task * groups_ + group] *
                                (weight != nullptr ? weight[first + c] : T(1));
        terms_[2 * channels_ + c] = bias != nullptr ? bias[first + c] : T(0);
      }
    }
    return {terms_.data(), &terms_[channels_], &terms_[2 * channels_], channels_, /*relu=*/false};
  }

  const Operands& operands_;
  double eps_;
  const View& means_;
  const View& invstds_;
  int64_t positions_;
  bool channels_last_;
  /// The channels in a group, and the groups and the channels in a task.
  int64_t group_size_;
  int64_t groups_;
  int64_t channels_;
  /// Each channel's mean, scale and shift, and in backward its slope.
  std::vector<T> terms_;
};

}  // namespace

void run(const kernel::GroupNorm& norm, const Operands& operands) {
  visit_float(operands.in().dtype, [&]<class T>(T) {
    const auto run_tasks = [&](int64_t begin, int64_t end) {
      Groups<T> groups(norm, operands);
      for (int64_t task = begin; task < end; ++task)
        norm.backward ? groups.backward(task) : groups.forward(task);
    };
    const int64_t tasks = Groups<T>(norm, operands).tasks();
    // With few samples of channels-last images, the threads share the rows of each instead.
    if (!operands.in().contiguous && tasks < 2 * available_threads()) return run_tasks(0, tasks);
    parallel_for(tasks, grain_for(2 * operands.in().count / tasks), run_tasks);
  });
}

}  // namespace wick::cpu
