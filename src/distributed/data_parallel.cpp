// Distributed data parallel, with bucketed all-reduces that overlap backward. Each gradient is
// scaled by this rank's weight and copied into its bucket as soon as it is ready. Buckets are sent
// in a fixed order, so ranks may use different parameters.
#include <wick/distributed.hpp>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <sstream>

#include "autograd/history.hpp"
#include "distributed/data_parallel_access.hpp"
#include "distributed/group.hpp"
#include "distributed/world.hpp"
#include "ops/elementwise.hpp"

namespace wick::distributed {
namespace {

constexpr double kFirstBucketMegabytes = 1;

/// Returns one line for each tensor, with the properties on which all ranks must agree.
std::string model_signature(const nn::Module& model) {
  std::string listing;
  for (const StateDict& tensors : {model.named_parameters(), model.named_buffers()}) {
    for (const auto& [name, x] : tensors)
      listing += text("\"{}\" as {}{}\n", name, describe(x), x.requires_grad() ? ", to train" : "");
  }
  return listing;
}

/// Empty if they are the same.
std::string first_difference(const std::string& own, const std::string& rank_zeros) {
  std::array<std::istringstream, 2> listings{std::istringstream(own),
                                             std::istringstream(rank_zeros)};
  while (listings[0] || listings[1]) {
    std::array<std::string, 2> lines;
    for (const int i : {0, 1}) {
      if (!std::getline(listings.at(i), lines.at(i))) lines.at(i) = "nothing more";
    }
    if (lines[0] != lines[1]) return text("has {}, where rank 0 has {}", lines[0], lines[1]);
  }
  return {};
}

void check_same_model(Group& group, const std::string& own) {
  group.agree_on("the start of a DistributedDataParallel");
  int64_t length = std::ssize(own);
  group.network().broadcast(&length, sizeof length, 0);
  std::string rank_zeros = own;
  rank_zeros.resize(length);
  group.network().broadcast(rank_zeros.data(), length, 0);
  for (int rank = 0;
       const std::string& difference : group.gather_texts(first_difference(own, rank_zeros))) {
    if (!difference.empty())
      fail(ErrorKind::Value, "the models differ: rank {} {}", rank, difference);
    ++rank;
  }
}

struct Bucket {
  /// The gradients, in the dtype that the all-reduce uses.
  Tensor values;
  /// The slots before this one are in this bucket or an earlier one.
  std::size_t end;
};

/// Where one parameter's gradient goes.
struct Slot {
  Tensor parameter;
  Tensor values;
};

struct Plan {
  /// The signature of the parameters that the plan was made for.
  std::string signature;
  std::vector<Slot> slots;
  std::vector<Bucket> buckets;
};

std::string signature_of(const std::vector<Tensor>& parameters) {
  std::string signature;
  for (const Tensor& x : parameters) signature += x.requires_grad() ? describe(x) + ';' : ";";
  return signature;
}

Plan plan_for(const std::vector<Tensor>& parameters, double cap_megabytes) {
  Plan plan{signature_of(parameters), {}, {}};
  // Backward usually reaches the parameters in reverse order.
  for (const Tensor& x : std::views::reverse(parameters)) {
    if (x.requires_grad()) plan.slots.push_back({x, {}});
  }
  for (std::size_t first = 0; first < plan.slots.size();) {
    const double cap =
        1e6 * (first == 0 ? std::min(cap_megabytes, kFirstBucketMegabytes) : cap_megabytes);
    const DType dtype = accumulator_dtype(plan.slots[first].parameter.dtype());
    const Device device = plan.slots[first].parameter.device();
    std::size_t end = first;
    int64_t count = 0;
    for (; end < plan.slots.size() && static_cast<double>(count * element_size(dtype)) < cap;
         ++end) {
      const Tensor& x = plan.slots[end].parameter;
      if (accumulator_dtype(x.dtype()) != dtype || x.device() != device) break;
      count += x.numel();
    }
    const Tensor& values = plan.buckets.emplace_back(allocate({count}, dtype, device), end).values;
    for (int64_t offset = 0; first < end; offset += plan.slots[first++].parameter.numel()) {
      const Shape& shape = plan.slots[first].parameter.shape();
      plan.slots[first].values = alias(values, {shape, contiguous_strides(shape), offset});
    }
  }
  return plan;
}

/// The averaging of one backward pass.
class GradientReduction : detail::Pinned {
 public:
  GradientReduction(Group& group, const Plan& plan, double weight)
      : group_(group),
        plan_(plan),
        weight_(weight),
        filled_(plan.slots.size()),
        counts_(plan.slots.size() + 1) {
    counts_.back() = weight;
  }

  ~GradientReduction() {
    for (const HookHandle& hook : hooks_) hook.remove();
    // The queued work refers to this object, so it must finish first.
    for (const std::future<void>& work : posted_) {
      if (work.valid()) work.wait();
    }
  }

  void run(const Tensor& loss) {
    try {
      // The hooks are registered for each pass, so that they run after any of the user's.
      for (std::size_t i = 0; i < plan_.slots.size(); ++i) {
        hooks_.push_back(plan_.slots[i].parameter.register_hook([this, i](const Tensor& grad) {
          fill(i, grad);
          send_full_buckets();
          return Tensor();
        }));
      }
      if (!(weight_ >= 0) || std::isinf(weight_))
        fail(ErrorKind::Value, "backward: the weight must be finite and not negative, not {}",
             weight_);
      if (weight_ > 0) loss.backward();
      for (std::size_t i = 0; i < plan_.slots.size(); ++i) {
        if (!filled_[i]) fill(i, {});
      }
      send_full_buckets();
    } catch (const std::exception& error) {
      // The other ranks are waiting for the next bucket, so they get the failure in its place.
      post(text("a backward that has failed ({})", error.what()), [] {});
      throw;
    }
    post("the end of a backward", [this] {
      group_.network().all_reduce(counts_.data(), std::ssize(counts_), DType::Float64,
                                  kernel::Combination::Sum);
    });
    for (std::future<void>& work : posted_) work.get();
    hand_out();
  }

 private:
  /// `fresh` is what backward is about to add to the parameter's gradient, if anything.
  void fill(std::size_t i, const Tensor& fresh) {
    const NoGrad no_grad;
    const auto& [parameter, values] = plan_.slots[i];
    Tensor total = parameter.grad();
    if (fresh.defined()) total = total.defined() ? total + fresh : fresh;
    if (total.defined() && weight_ > 0) {
      map(values, Formula::Mul, values.dtype(), {total, setting_for(values, weight_)});
      counts_[i] = 1;
    } else {
      zero_(values);
    }
    filled_[i] = true;
  }

  void send_full_buckets() {
    while (next_slot_ < filled_.size() && filled_[next_slot_]) ++next_slot_;
    while (sent_.size() < plan_.buckets.size() && plan_.buckets[sent_.size()].end <= next_slot_) {
      const Tensor& values = plan_.buckets[sent_.size()].values;
      const std::string call = text("bucket {} of gradients, {}, for the parameters {}",
                                    sent_.size(), describe(values), plan_.signature);
      post(call, [this, parcel = sent_.emplace_back(values)] {
        const DType number = real_dtype(parcel.values().dtype());
        group_.transport_for(parcel.values().device())
            .all_reduce(parcel.data(), parcel.values().nbytes() / element_size(number), number,
                        kernel::Combination::Sum);
      });
    }
  }

  /// All ranks fail at the same call, and so skip the same ones after it.
  void post(const std::string& call, const std::function<void()>& work) {
    const Override name(thread_state().op, "backward");
    posted_.push_back(group_.post([this, call, work] {
      if (std::exchange(has_failed_, true)) return;
      group_.agree_on(call);
      work();
      has_failed_ = false;
    }));
  }

  void hand_out() const {
    const Op op("backward");
    if (counts_.back() == 0) fail(ErrorKind::Value, "every rank has a weight of 0");
    const NoGrad no_grad;
    const Uninterrupted whole;
    for (std::size_t i = 0; i < sent_.size(); ++i) {
      if (!sent_[i].values().is_same(plan_.buckets[i].values))
        copy_(plan_.buckets[i].values, sent_[i].values());
    }
    for (std::size_t i = 0; i < plan_.slots.size(); ++i) {
      const auto& [parameter, values] = plan_.slots[i];
      if (counts_[i] == 0) {
        parameter.set_grad({});
        continue;
      }
      if (!parameter.grad().defined())
        parameter.set_grad(allocate_like(parameter, parameter.dtype()));
      map(parameter.grad(), Formula::Div, values.dtype(), parameter.dtype(),
          {values, setting_for(values, counts_.back())});
    }
  }

  Group& group_;
  const Plan& plan_;
  double weight_;
  std::vector<bool> filled_;
  std::size_t next_slot_ = 0;
  /// For each slot, the number of ranks that have a gradient. The last entry is the sum of the
  /// weights.
  std::vector<double> counts_;
  std::vector<HookHandle> hooks_;
  std::vector<StagingBuffer> sent_;
  std::vector<std::future<void>> posted_;
  /// Only the group's thread touches it.
  bool has_failed_ = false;
};

}  // namespace

struct DistributedDataParallel::Reducer {
  /// Null in a world of one.
  std::shared_ptr<Group> group;
  std::vector<Tensor> parameters;
  std::vector<Tensor> buffers;
  double cap_megabytes;
  Plan plan = {};
};

DistributedDataParallel::DistributedDataParallel(const nn::Module& model,
                                                 const DistributedDataParallelOptions& options) {
  const Op op("DistributedDataParallel");
  if (!(options.bucket_cap_mb > 0))
    fail(ErrorKind::Value, "bucket_cap_mb must be positive, not {}", options.bucket_cap_mb);
  reducer_ = std::make_unique<Reducer>(get_world_size() > 1 ? current_group() : nullptr,
                                       model.parameters(), model.buffers(), options.bucket_cap_mb);
  if (!reducer_->group) return;
  Group& group = *reducer_->group;
  group.post([&, listing = model_signature(model)] { check_same_model(group, listing); }).get();
  for (const Tensor& parameter : reducer_->parameters) broadcast(parameter);
  broadcast_buffers();
}

DistributedDataParallel::DistributedDataParallel(DistributedDataParallel&& other) noexcept =
    default;
DistributedDataParallel& DistributedDataParallel::operator=(
    DistributedDataParallel&& other) noexcept = default;
DistributedDataParallel::~DistributedDataParallel() = default;

DistributedDataParallel::Reducer& DistributedDataParallel::reducer() const {
  if (!reducer_) fail(ErrorKind::Value, "DistributedDataParallel: it has been moved from");
  return *reducer_;
}

void DistributedDataParallel::backward(const Tensor& loss, double weight) {
  Reducer& own = reducer();
  if (!own.group) {
    // Without this check, each rank would silently train alone.
    if (group_for_call() && get_world_size() > 1) {
      fail(ErrorKind::Value,
           "backward: this DistributedDataParallel was made before init_process_group");
    }
    loss.backward();
    return;
  }
  try {
    prepare_call([&] {
      if (thread_state().capture != nullptr)
        fail(ErrorKind::Value, "backward: a graph cannot capture a collective");
      // The model may have been moved, cast or frozen since.
      if (own.plan.signature != signature_of(own.parameters))
        own.plan = plan_for(own.parameters, own.cap_megabytes);
    });
    GradientReduction(*own.group, own.plan, weight).run(loss);
  } catch (...) {
    // A rank whose own backward succeeded would step on its own gradients, and drift apart.
    for (const Tensor& parameter : own.parameters) {
      if (autograd::Sink* sink = autograd::existing_sink(parameter))
        sink->mark(autograd::Sink::Damage::Partial);
    }
    throw;
  }
}

void DistributedDataParallel::broadcast_buffers() const {
  for (const Tensor& buffer : reducer().buffers) broadcast(buffer);
}

}  // namespace wick::distributed

std::vector<const wick::Tensor*> wick::detail::DataParallelAccess::places_of(
    const distributed::DistributedDataParallel& parallel) {
  const auto& own = parallel.reducer();
  std::vector<const Tensor*> places;
  for (const Tensor& parameter : own.parameters) places.push_back(&parameter);
  for (const Tensor& buffer : own.buffers) places.push_back(&buffer);
  for (const auto& slot : own.plan.slots) places.push_back(&slot.parameter);
  return places;
}
