// A convolution as a graph of cuDNN's, and the plans that can run it. None of this needs a GPU, if
// it is given a description of one.
#pragma once

#include <cudnn.h>

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "gpu/convolution.hpp"

namespace wick::gpu::cuda {

void check(cudnnStatus_t status, const char* what);

/// A handle to one of cuDNN's backend descriptors. It keeps those that it refers to.
class Descriptor {
 public:
  explicit Descriptor(cudnnBackendDescriptorType_t type);

  [[nodiscard]] cudnnBackendDescriptor_t get() const { return handle_.get(); }

  Descriptor& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, int64_t count,
                  const void* values);
  Descriptor& set(cudnnBackendAttributeName_t name, std::span<const int64_t> values);
  Descriptor& set(cudnnBackendAttributeName_t name, int64_t value);
  Descriptor& set(cudnnBackendAttributeName_t name, const Descriptor& part);
  Descriptor& finalize();

  /// Gives how many values there are, of which up to `most` are written.
  int64_t read(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, int64_t most,
               void* values) const;

 private:
  std::vector<Descriptor> parts_;
  std::shared_ptr<void> handle_;
};

/// The GPU to plan for: a handle, or else a descriptor of its properties.
struct Target {
  cudnnHandle_t handle = nullptr;
  const Descriptor* properties = nullptr;
};

struct ConvolutionPlan {
  /// Keeps what the plan was made from.
  Descriptor graph;
  Descriptor plan;
  int64_t workspace_bytes;
};

Descriptor describe_operation(const Convolution::Problem& problem);

/// Offers plans that respect the problem's precision, the likely fastest first, until `take` has
/// had enough and gives true. Gives whether it did.
bool offer_plans(const Target& target, const Convolution::Problem& problem, bool deterministic,
                 const std::function<bool(const ConvolutionPlan&)>& take);

/// The addresses for one run.
Descriptor describe_addresses(const Convolution& call, void* workspace);

}  // namespace wick::gpu::cuda
