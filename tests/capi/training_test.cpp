#include <array>

#include "support/c_abi.hpp"

namespace wick {
namespace {

/// The values last until the end of the full expression.
wick_values values(std::initializer_list<wick_value> items) {
  return {items.begin(), std::ssize(items)};
}

wick_value list(std::initializer_list<wick_value> items) {
  return {nullptr, WICK_VALUE_LIST, std::ssize(items), 0, 0, items.begin()};
}

wick_value handle(wick_handle object) {
  return wick_value_of(WICK_VALUE_HANDLE, static_cast<int64_t>(object));
}

class CTraining : public CAbi {
 protected:
  void TearDown() override {
    for (const wick_handle object : objects_) OK(wick_free(object));
    CAbi::TearDown();
  }

  /// Calls a function whose output is an object, which lasts to the end of the test.
  template <class Function, class... Arguments>
  wick_handle made(Function function, Arguments... arguments) {
    wick_handle& object = objects_.emplace_back();
    OK(function(arguments..., &object));
    return object;
  }

  wick_closure closure(wick_error* (*call)(uintptr_t, wick_frame*)) {
    const wick_callback callback{sizeof callback, call, nullptr, 0};
    return made(wick_closure_new, &callback);
  }

  static wick_tensor parameter(double value, double grad) {
    const wick_tensor x = make({value});
    OK(wick_tensor_set_requires_grad(x, 1));
    OK(wick_tensor_set_grad(x, make({grad})));
    return x;
  }

  /// The first field of each batch of an epoch.
  std::vector<double> epoch_of(wick_data_loader loader) {
    const wick_epoch epoch = made(wick_data_loader_begin, loader);
    std::vector<double> all;
    wick_tensors batch{};
    while (outcome(wick_epoch_next(epoch, &batch)) == "ok" && batch.count > 0) {
      for (const double value : values_of(batch.items[0])) all.push_back(value);
      wick_buffer_free(batch.items);
    }
    return all;
  }

  void own(std::span<const wick_handle> objects) {
    objects_.insert(objects_.end(), objects.begin(), objects.end());
  }

 private:
  std::vector<wick_handle> objects_;
};

TEST_F(CTraining, ADataSetGivesOneExample) {
  const wick_tensor rows = make({5, 7});
  const wick_dataset dataset = made(wick_dataset_from_tensors, wick_tensors{&rows, 1});
  wick_tensors fields{};
  OK(wick_dataset_get(dataset, 1, 0, &fields));
  EXPECT_THAT(values_of(fields.items[0]), ElementsAre(7));
  wick_buffer_free(fields.items);
  REFUSED(wick_dataset_get(dataset, 2, 0, &fields), INDEX, "no example 2 among 2");
}

TEST_F(CTraining, GroupsClippingAndStateReachAnOptimizer) {
  const std::array x{parameter(0, 6), parameter(0, -8)};
  const wick_optimizer sgd = made(wick_optimizer_new, "SGD", wick_tensors{x.data(), 1},
                                  values({wick_named("lr", wick_int(1))}));
  REFUSED(wick_optimizer_add_param_group(sgd, {&x[1], 1}, values({wick_named("eps", wick_int(1))})),
          VALUE, "has no option eps");
  OK(wick_optimizer_add_param_group(sgd, {&x[1], 1}, values({wick_named("lr", wick_int(2))})));
  const wick_state_dict state = made(wick_optimizer_state_dict, sgd);
  OK(wick_optimizer_set_group_lr(sgd, 1, 100));
  REFUSED(wick_optimizer_set_group_lr(sgd, -1, 1), INDEX, "there is no group -1 among 2");
  OK(wick_optimizer_load_state_dict(sgd, state));

  OK(wick_clip_grad_norm_({x.data(), 2}, 20, {}, &y));
  EXPECT_THAT(values_of(y), ElementsAre(10));
  OK(wick_clip_grad_value_({x.data(), 2}, 7));
  OK(wick_optimizer_step(sgd));
  EXPECT_THAT(values_of(x[0]), ElementsAre(-6));
  EXPECT_THAT(values_of(x[1]), ElementsAre(14));
}

TEST_F(CTraining, SchedulesTakeClosuresListsAndOtherSchedules) {
  const wick_tensor x = parameter(0, 0);
  const wick_optimizer adam = made(wick_optimizer_new, "Adam", wick_tensors{&x, 1},
                                   values({wick_named("lr", wick_int(8))}));
  const wick_closure ramp = closure([](uintptr_t, wick_frame* frame) {
    return wick_frame_return_number(frame, static_cast<double>(frame->index) / 2);
  });
  const int64_t milestone = 1;
  const wick_value milestones{nullptr, WICK_VALUE_INTS, 1, 0, 0, &milestone};
  const wick_lr_scheduler rise =
      made(wick_lr_scheduler_new, "LambdaLR", adam, values({handle(ramp)}));
  const wick_lr_scheduler fall =
      made(wick_lr_scheduler_new, "MultiStepLR", adam, values({milestones}));
  const wick_lr_scheduler both =
      made(wick_lr_scheduler_new, "SequentialLR", adam,
           values({list({handle(rise), handle(fall)}), list({wick_int(2)})}));
  const wick_state_dict start = made(wick_lr_scheduler_state_dict, both);
  double lr = 0;
  for (const double expected : {4.0, 8.0, 0.8}) {
    OK(wick_lr_scheduler_step(both));
    OK(wick_optimizer_get_group_lr(adam, 0, &lr));
    EXPECT_EQ(lr, expected);
  }
  OK(wick_lr_scheduler_load_state_dict(both, start));
  int64_t steps = -1;
  OK(wick_lr_scheduler_steps(both, &steps));
  EXPECT_EQ(steps, 0);

  const wick_lr_scheduler plateau =
      made(wick_lr_scheduler_new, "ReduceLROnPlateau", adam, wick_values{});
  OK(wick_lr_scheduler_step_metric(plateau, 1));
  REFUSED(wick_lr_scheduler_step(plateau), VALUE, "steps only on a metric");
  REFUSED(wick_lr_scheduler_step_metric(both, 1), VALUE, "only ReduceLROnPlateau");
  REFUSED(wick_lr_scheduler_load_state_dict(plateau, start), VALUE, "lacks");
  const wick_closure silent =
      closure([](uintptr_t, wick_frame*) -> wick_error* { return nullptr; });
  REFUSED(wick_lr_scheduler_new("LambdaLR", adam, values({handle(silent)}), &y), VALUE,
          "returned 0 numbers");
}

TEST_F(CTraining, ACheckpointCallsTwiceAndReleasesOnce) {
  struct Counts {
    int calls = 0;
    int releases = 0;
  };
  static Counts counts;
  counts = {};
  const auto square = [](uintptr_t, wick_frame* frame) {
    ++counts.calls;
    wick_tensor result = 0;
    wick_error* error = wick_square(frame->inputs.items[0], &result);
    return error != nullptr ? error : wick_frame_return(frame, result);
  };
  const wick_callback callback{sizeof callback, square, [](uintptr_t) { ++counts.releases; }, 0};
  const wick_tensor x = parameter(3, 0);
  wick_tensors results{};
  OK(wick_checkpoint(&callback, {&x, 1}, &results));
  OK(wick_backward(results.items[0], 0, nullptr));
  wick_buffer_free(results.items);
  OK(wick_tensor_get_grad(x, &y));
  EXPECT_THAT(values_of(y), ElementsAre(6));
  EXPECT_EQ(counts.calls, 2);
  EXPECT_EQ(counts.releases, 1);
  REFUSED(wick_checkpoint(&callback, {&x, 1}, nullptr), VALUE, "null pointer");
  EXPECT_EQ(counts.releases, 2);
}

TEST_F(CTraining, SplitsSamplersAndCollationsFeedALoaderWithWorkers) {
  const wick_tensor rows = make({10, 11, 12, 13, 14});
  const wick_dataset all = made(wick_dataset_from_tensors, wick_tensors{&rows, 1});
  std::array<wick_dataset, 6> parts{};
  OK(wick_k_fold(all, 2, {}, parts.data(), &parts[2]));
  OK(wick_random_split(all, values({wick_float(0.8), wick_float(0.2)}), {}, &parts[4]));
  own(parts);
  int64_t size = 0;
  OK(wick_dataset_size(parts[4], &size));
  EXPECT_EQ(size, 4);
  OK(wick_subset_indices(parts[0], &y));
  EXPECT_THAT(values_of(y), ElementsAre(3, 4));
  REFUSED(wick_subset_indices(all, &y), VALUE, "not a subset");

  const wick_value weights = wick_value_of(WICK_VALUE_TENSOR, static_cast<int64_t>(make({0, 1})));
  const wick_sampler second =
      made(wick_sampler_new, "WeightedRandomSampler", values({weights, wick_int(3)}));
  EXPECT_THAT(epoch_of(made(wick_data_loader_new, parts[0],
                            values({wick_named("sampler", handle(second))}))),
              ElementsAre(14, 14, 14));

  const wick_closure last = closure([](uintptr_t, wick_frame* frame) {
    return wick_frame_return(frame, frame->inputs.items[frame->examples - 1]);
  });
  const wick_data_loader loader =
      made(wick_data_loader_new, all,
           values({wick_named("batch_size", wick_int(2)), wick_named("collate_fn", handle(last)),
                   wick_named("num_workers", wick_int(2))}));
  EXPECT_THAT(epoch_of(loader), ElementsAre(11, 13, 14));
}

}  // namespace
}  // namespace wick
