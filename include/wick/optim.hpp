#pragma once

#include <wick/tensor.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace wick::detail {
class StepState;
}

namespace wick::optim {

/// Updates parameters from their gradients. Its state follows a parameter that is cast or moved.
class WICK_API Optimizer {
 public:
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;
  virtual ~Optimizer() = default;

  /// Updates each parameter that has a gradient. Cancellation never stops it half way.
  void step();
  /// Drops the gradients, or fills them with zeros.
  void zero_grad(bool set_to_none = true);

  [[nodiscard]] const std::vector<Tensor>& parameters() const { return parameters_; }
  [[nodiscard]] double lr() const { return rates_->lr; }
  void set_lr(double lr);
  /// Sets SGD's momentum or Adam's first beta, for schedules. For others it is an error.
  virtual void set_momentum(double momentum);

 protected:
  /// The parameters must be leaves, and each may come only once.
  Optimizer(std::vector<Tensor> parameters, double lr);
  Optimizer(Optimizer&&) noexcept = default;
  Optimizer& operator=(Optimizer&&) noexcept = default;

  /// Changes `parameter`, which is number `index`, in place. Recording is off. Both tensors are
  /// dense, and have the same strides.
  virtual void update(std::size_t index, const Tensor& parameter, const Tensor& grad) = 0;

 private:
  friend class GradScaler;
  friend class detail::StepState;
  friend class SGD;
  friend class AdamW;

  struct Update {
    std::size_t index;
    Tensor parameter;
    Tensor grad;
  };
  struct Rates {
    double lr = 0;
    double momentum = 0;
  };

  /// In both, nothing changes if the bool `skip` is set.
  void step_unless(const OptionalTensor& skip);
  virtual void update_all(const std::vector<Update>& updates, const OptionalTensor& skip);

  std::vector<Tensor> parameters_;
  /// Shared with the graphs that have captured a step.
  std::shared_ptr<Rates> rates_ = std::make_shared<Rates>();
};

struct SGDOptions {
  double lr = 1e-3;
  double momentum = 0;
  double dampening = 0;
  double weight_decay = 0;
  bool nesterov = false;
  bool maximize = false;
};

class WICK_API SGD : public Optimizer {
 public:
  explicit SGD(std::vector<Tensor> parameters, const SGDOptions& options = {});

  void set_momentum(double momentum) override;

 private:
  void update(std::size_t index, const Tensor& parameter, const Tensor& grad) override;
  void update_all(const std::vector<Update>& updates, const OptionalTensor& skip) override;

  SGDOptions options_;
  std::shared_ptr<detail::StepState> state_;
};

struct AdamWOptions {
  double lr = 1e-3;
  std::array<double, 2> betas = {0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 1e-2;
};

class WICK_API AdamW : public Optimizer {
 public:
  explicit AdamW(std::vector<Tensor> parameters, const AdamWOptions& options = {});

  void set_momentum(double momentum) override;

 private:
  void update(std::size_t index, const Tensor& parameter, const Tensor& grad) override;
  void update_all(const std::vector<Update>& updates, const OptionalTensor& skip) override;

  AdamWOptions options_;
  std::shared_ptr<detail::StepState> state_;
};

}  // namespace wick::optim
