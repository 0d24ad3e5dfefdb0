#pragma once

#include <wick/tensor.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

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
  [[nodiscard]] double lr() const { return lr_; }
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
  std::vector<Tensor> parameters_;
  double lr_ = 0;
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

  SGDOptions options_;
  std::vector<Tensor> momentum_buffers_;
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
  struct State {
    std::int64_t step = 0;
    Tensor exp_avg;
    Tensor exp_avg_sq;
  };

  void update(std::size_t index, const Tensor& parameter, const Tensor& grad) override;

  AdamWOptions options_;
  std::vector<State> states_;
};

}  // namespace wick::optim
