// The CTC loss and its gradient, by the forward-backward algorithm in log space, from Graves and
// others, "Connectionist temporal classification". Threads split the sequences, and each time step
// updates all states at once with the vector routine of `logaddexp`.
#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "cpu/check_index.hpp"
#include "cpu/families.hpp"
#include "cpu/formula_routines.hpp"
#include "cpu/parallel.hpp"
#include "cpu/simd/routines.hpp"
#include "kernel/formulas.hpp"

namespace wick::cpu {
namespace {

/// Positions in the list of inputs.
enum CtcInput : std::uint8_t {
  LogProbs,
  States,
  InputLengths,
  TargetLengths,
  Alphas,
  Losses,
  Grads
};

template <class T>
class CtcSequence {
 public:
  CtcSequence(const Operands& operands, int64_t number)
      : operands_(operands),
        number_(number),
        classes_(operands.in(LogProbs).sizes[2]),
        room_(operands.in(States).sizes[1]),
        states_(operands.in(States).as<int64_t>() + number * room_),
        count_(2 * operands.in(TargetLengths).as<int64_t>()[number] + 1),
        steps_(operands.in(InputLengths).as<int64_t>()[number]),
        jumps_(count_) {
    for (int64_t s = 0; s < count_; ++s) check_index(states_[s], classes_);
  }

  /// Stores each step's forward variables (alpha): the log-probability of being in each state.
  void forward() {
    std::vector<T> previous(count_, kLogZero);
    previous[0] = 0;
    for (int64_t t = 0; t < steps_; ++t) {
      T* alphas = alphas_at(operands_.out(1), t);
      follow_transitions(alphas, previous.data(), /*backward=*/false);
      for (int64_t s = 0; s < count_; ++s)
        previous[s] = alphas[s] += row_at(operands_.in(LogProbs), t)[states_[s]];
    }
    // A path ends on the last label or on the blank after it.
    const T on_label = count_ > 1 ? previous[count_ - 2] : kLogZero;
    operands_.out(0).as<T>()[number_] =
        0 - kernel::formulas::LogAddExp::apply(previous[count_ - 1], on_label);
  }

  /// As in PyTorch, the gradient includes the probabilities, which the backward pass of a
  /// `log_softmax` cancels. A sequence that cannot be aligned has none.
  void backward() {
    const T loss = operands_.in(Losses).as<T>()[number_];
    const T grad = operands_.in(Grads).as<T>()[number_];
    const int64_t steps = std::isinf(loss) ? 0 : steps_;
    for (int64_t t = steps; t < operands_.out().sizes[0]; ++t)
      std::fill_n(row_at(operands_.out(), t), classes_, T(0));
    // The backward variables (beta) leave out their own step's emission, and `later` includes it.
    std::vector<T> later(count_, kLogZero);
    std::vector<T> betas(count_);
    std::vector<T> shares(count_);
    later.back() = 0;
    const MapRoutine exp = formula_routine<T>(kernel::Formula::Exp);
    for (int64_t t = steps - 1; t >= 0; --t) {
      const T* log_probs = row_at(operands_.in(LogProbs), t);
      const T* alphas = alphas_at(operands_.in(Alphas), t);
      follow_transitions(betas.data(), later.data(), /*backward=*/true);
      for (int64_t s = 0; s < count_; ++s) {
        shares[s] = alphas[s] + betas[s] + loss;
        later[s] = betas[s] + log_probs[states_[s]];
      }
      T* row = row_at(operands_.out(), t);
      exp(shares.data(), std::array<const void*, 1>{shares.data()}.data(), count_,
          Residence::Cache);
      exp(row, std::array<const void*, 1>{log_probs}.data(), classes_, Residence::Cache);
      for (int64_t s = 0; s < count_; ++s) row[states_[s]] -= shares[s];
      routines<T>().shift_and_scale(row, classes_, /*shift=*/0, grad);
    }
  }

 private:
  static constexpr T kLogZero = -std::numeric_limits<T>::infinity();

  [[nodiscard]] T* row_at(const View& view, int64_t t) const {
    return view.as<T>() + (t * view.sizes[1] + number_) * classes_;
  }
  [[nodiscard]] T* alphas_at(const View& view, int64_t t) const {
    return view.as<T>() + (number_ * view.sizes[1] + t) * room_;
  }

  /// Sums the paths into each state: those that stay, that advance by one, and that jump over a
  /// blank between two labels that differ.
  void follow_transitions(T* sums, const T* from, bool backward) {
    const int64_t way = backward ? 1 : -1;
    const auto exists = [&](int64_t s) { return s >= 0 && s < count_; };
    for (int64_t s = 0; s < count_; ++s) {
      const int64_t far = s + 2 * way;
      sums[s] = exists(s + way) ? from[s + way] : kLogZero;
      jumps_[s] = exists(far) && states_[far] != states_[s] ? from[far] : kLogZero;
    }
    const MapRoutine add = formula_routine<T>(kernel::Formula::LogAddExp);
    add(sums, std::array<const void*, 2>{sums, jumps_.data()}.data(), count_, Residence::Cache);
    add(sums, std::array<const void*, 2>{sums, from}.data(), count_, Residence::Cache);
  }

  const Operands& operands_;
  int64_t number_;
  int64_t classes_;
  /// The states that the longest target has, and then this one's.
  int64_t room_;
  const int64_t* states_;
  int64_t count_;
  int64_t steps_;
  std::vector<T> jumps_;
};

}  // namespace

void run(const kernel::Ctc& ctc, const Operands& operands) {
  const View& log_probs = operands.in(LogProbs);
  const int64_t work = 16 * log_probs.sizes[0] * operands.in(States).sizes[1];
  visit_float(log_probs.dtype, [&]<class T>(T) {
    parallel_for(log_probs.sizes[1], grain_for(work), [&](int64_t begin, int64_t end) {
      for (int64_t number = begin; number < end; ++number) {
        CtcSequence<T> sequence(operands, number);
        ctc.backward ? sequence.backward() : sequence.forward();
      }
    });
  });
}

}  // namespace wick::cpu
