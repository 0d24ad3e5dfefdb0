// A convolution as an operation graph in cuDNN's backend API, and the execution plans that can run
// it. Given a description of a GPU's properties, none of this needs a real one.
#pragma once

#include <cudnn.h>

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "gpu/convolution.hpp"

namespace wick::gpu::cuda {

void check(cudnnStatus_t status, const char* what);

/// A shared handle to a cuDNN backend descriptor. It keeps alive the descriptors that it refers to.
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

  /// Writes up to `most` of an attribute's values, and returns how many it has.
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
  /// This keeps alive the graph that the plan was built from.
  Descriptor graph;
  Descriptor configuration;
  Descriptor plan;
  int64_t workspace_bytes;
};

Descriptor describe_operation(const Convolution::Problem& problem);

/// Calls `take` with each plan that meets the problem's precision, in the order of cuDNN's
/// heuristics, until it returns true. Returns whether it did.
bool offer_plans(const Target& target, const Convolution::Problem& problem, bool deterministic,
                 const std::function<bool(const ConvolutionPlan&)>& take);

/// The variant pack, which holds the addresses for one run.
Descriptor describe_addresses(const Convolution& call, void* workspace);

}  // namespace wick::gpu::cuda
