#include <wick/wick.h>

#include <array>
#include <cmath>
#include <thread>

#include "capi/dlpack.hpp"
#include "support/c_abi.hpp"

namespace wick {
namespace {

TEST_F(CAbi, TypedFunctionsTakeOptionsAndGiveEachKindOfResult) {
  const wick_tensor x = make({1, 5, 3});
  wick_add_options options = WICK_ADD_OPTIONS_INIT;
  options.alpha = wick_int(10);
  OK(wick_add_scalar(x, wick_float(0.5), &options, &y));
  OK(wick_mul_(y, x));
  EXPECT_THAT(values_of(y), ElementsAre(6, 50, 24));

  wick_tensor indices = 0;
  OK(wick_max_dim(x, 0, 0, &y, &indices));
  EXPECT_THAT(values_of(indices), ElementsAre(1));
  OK(wick_argmin(x, WICK_DEFAULT, 0, &y));
  EXPECT_THAT(values_of(y), ElementsAre(0));
  wick_tensors pieces{};
  OK(wick_split(x, 2, 0, &pieces));
  OK(wick_cat(pieces, 0, &y));
  wick_buffer_free(pieces.items);
  wick_bool same = 0;
  OK(wick_equal(x, y, &same));
  EXPECT_EQ(same, 1);

  const std::array<int64_t, 4> shape{1, 1, 1, 3};
  wick_tensor image = 0;
  OK(wick_view(x, {shape.data(), 4}, &image));
  const wick_conv_options defaults = WICK_CONV_OPTIONS_INIT;
  OK(wick_conv2d(image, image, &defaults, &y));
  EXPECT_THAT(values_of(y), ElementsAre(35));
}

TEST_F(CAbi, AValueThatDoesNotFitIsNeitherReadNorWritten) {
  std::array<std::uint8_t, 2> bytes{7, 7};
  REFUSED(wick_tensor_read(make({1, 300}), bytes.data(), 2, WICK_UINT8), VALUE, "300");
  EXPECT_THAT(bytes, ElementsAre(7, 7));

  OK(wick_to_dtype(make({1, 300}), WICK_UINT8, nullptr, &y));
  for (const double bad : {256.0, -1.0, std::nan(""), HUGE_VAL}) {
    const std::array values{2.0, bad};
    REFUSED(wick_tensor_write(y, values.data(), 2, WICK_FLOAT64), VALUE, "does not fit in uint8");
  }
  const std::array<double, 4> pairs{2, 0, 3, 1};
  REFUSED(wick_tensor_write(y, pairs.data(), 2, WICK_COMPLEX128), VALUE, "imaginary");
  EXPECT_THAT(values_of(y), ElementsAre(1, 300 - 256));

  const std::array fractions{255.9, -0.9};
  OK(wick_tensor_write(y, fractions.data(), 2, WICK_FLOAT64));
  EXPECT_THAT(values_of(y), ElementsAre(255, 0));
}

TEST_F(CAbi, APointerNeedsRowMajorOrderUnlessItIsStrided) {
  const std::array<int64_t, 2> shape{2, 2};
  wick_tensor square = 0;
  OK(wick_ones({shape.data(), 2}, nullptr, &square));
  OK(wick_t(square, &y));
  void* data = nullptr;
  void* strided = nullptr;
  REFUSED(wick_tensor_data(y, 0, &data), VALUE, "use wick_tensor_strided_data");
  OK(wick_tensor_data(square, 0, &data));
  OK(wick_tensor_strided_data(y, 0, &strided));
  EXPECT_EQ(strided, data);
}

TEST_F(CAbi, ABlobIsViewedWhereItLiesAndEndsOnce) {
  static int ends = 0;
  std::array numbers{1.0, 2.0, 3.0};
  const int64_t two = 2;
  wick_blob_options options{sizeof options, {&two, 1}, [](uintptr_t by) { ends += by; }, 1, 0};
  REFUSED(wick_from_blob(numbers.data(), {&two, 1}, 99, &options, &y), DTYPE, "99");
  OK(wick_from_blob(numbers.data(), {&two, 1}, WICK_FLOAT64, &options, &y));
  OK(wick_neg_(y));
  EXPECT_THAT(numbers, ElementsAre(-1, 2, -3));
  EXPECT_EQ(ends, 0);
  OK(wick_free(y));
  EXPECT_EQ(ends, 1);

  int64_t bytes = 0;
  OK(wick_element_size(WICK_COMPLEX64, &bytes));
  EXPECT_EQ(bytes, 8);
}

TEST_F(CAbi, TypedFunctionsTakeTextAndListsOfFloats) {
  const wick_tensor x = make({1, 5});
  OK(wick_einsum("i->", {&x, 1}, &y));
  EXPECT_THAT(values_of(y), ElementsAre(6));
  REFUSED(wick_einsum(nullptr, {&x, 1}, &y), VALUE, "equation is missing");

  const std::array<int64_t, 3> shape{1, 1, 2};
  wick_tensor line = 0;
  OK(wick_view(x, {shape.data(), 3}, &line));
  const wick_value twice = wick_float(2);
  wick_interpolate_options options = WICK_INTERPOLATE_OPTIONS_INIT;
  options.scale_factor = {&twice, 1};
  options.mode = WICK_INTERPOLATION_LINEAR;
  OK(wick_interpolate(line, &options, &y));
  EXPECT_THAT(values_of(y), ElementsAre(1, 2, 4, 5));
  options.mode = 99;
  REFUSED(wick_interpolate(line, &options, &y), VALUE, "it is one of nearest, nearest_exact");
}

TEST_F(CAbi, AnOlderCallersShorterStructGetsTheDefaults) {
  wick_tensor_options options = WICK_TENSOR_OPTIONS_INIT;
  options.device = 99;
  options.size = offsetof(wick_tensor_options, device);
  OK(wick_eye(1, &options, &y));
  options.size = sizeof options + 8;
  REFUSED(wick_eye(1, &options, &y), VALUE, "older than the header");
  options.size = 0;
  REFUSED(wick_eye(1, &options, &y), VALUE, "sizeof");
  REFUSED(wick_check_version(WICK_VERSION_MAJOR, WICK_VERSION_MINOR + 1), VALUE,
          "install a newer one");
}

TEST_F(CAbi, BadHandlesAndPointersAreErrors) {
  const wick_tensor x = make({1});
  const wick_tensor freed = make({1});
  OK(wick_free(freed));
  const wick_tensor in_its_slot = make({2});
  REFUSED(wick_free(freed), FREED, "has been freed");
  REFUSED(wick_exp(freed, &y), FREED, "exp: the tensor has been freed");
  EXPECT_THAT(values_of(in_its_slot), ElementsAre(2));
  for (const wick_handle forged :
       {wick_handle{1}, UINT64_MAX, x + (wick_handle{9} << 32), x + 100'000}) {
    REFUSED(wick_exp(forged, &y), VALUE, "is not a handle");
    REFUSED(wick_free(forged), VALUE, "is not a handle");
  }
  REFUSED(wick_optimizer_step(x), VALUE, "this is a tensor handle");
  REFUSED(wick_exp(0, &y), VALUE, "x is missing");
  REFUSED(wick_exp(x, nullptr), VALUE, "null pointer");
  REFUSED(wick_zeros({nullptr, 2}, nullptr, &y), VALUE, "a list has 2 items");
  REFUSED(wick_to_dtype(x, 262, nullptr, &y), DTYPE, "262 is not");
  REFUSED(wick_tensor_read(x, nullptr, 1, WICK_FLOAT32), VALUE, "null");
  REFUSED(wick_tensor_get_info(x, nullptr), VALUE, "null pointer");
  REFUSED(wick_load(nullptr, {}, &y), VALUE, "null pointer");
  REFUSED(wick_call(nullptr, {}, nullptr), VALUE, "null pointer");
  REFUSED(wick_tensor_register_hook(x, nullptr, &y), VALUE, "null pointer");
  REFUSED(wick_frame_return(nullptr, x), VALUE, "not the frame");
  REFUSED(wick_from_dlpack(nullptr, &y), VALUE, "null pointer");
}

TEST_F(CAbi, ScopesBelongToTheirThread) {
  OK(wick_scope_begin(nullptr));
  const wick_tensor kept = make({1});
  const wick_tensor escaped = make({2});
  const wick_tensor dropped = make({3});
  OK(wick_tensor_keep(kept));
  OK(wick_tensor_escape(escaped, nullptr));
  std::jthread([] {
    REFUSED(wick_scope_end(), VALUE, "no scope to end");
    OK(wick_scope_begin(nullptr));
    make({4});
  }).join();
  OK(wick_scope_end());
  REFUSED(wick_neg(dropped, &y), FREED, "end of its scope");
  EXPECT_THAT(values_of(escaped), ElementsAre(2));
  OK(wick_free(kept));
}

TEST_F(CAbi, ACallbackIsReleasedOnceAndItsErrorKeepsItsTag) {
  static int releases = 0;
  const auto refuse = [](uintptr_t /*user*/, wick_frame* /*frame*/) {
    REFUSED(wick_scope_end(), VALUE, "no scope to end");
    OK(wick_scope_begin(nullptr));
    return wick_error_new(WICK_ERROR_IO, "mine", 42);
  };
  const wick_callback callback{sizeof callback, refuse, [](uintptr_t) { ++releases; }, 0};
  const wick_tensor x = make({1});
  wick_hook hook = 0;
  REFUSED(wick_tensor_register_hook(x, &callback, &hook), AUTOGRAD, "does not require");
  EXPECT_EQ(releases, 1);
  OK(wick_tensor_set_requires_grad(x, 1));
  OK(wick_tensor_register_hook(x, &callback, &hook));
  wick_error* error = wick_backward(x, 0, nullptr);
  EXPECT_EQ(wick_error_tag(error), 42U);
  REFUSED(error, IO, "mine");
  OK(wick_free(hook));
  OK(wick_free(x));
  EXPECT_EQ(releases, 2);
}

TEST_F(CAbi, DLPackHonoursOffsetsFlagsAndVersions) {
  static int deleted = 0;
  std::array<float, 3> memory{1, 2, 3};
  int64_t size = 2;
  const dlpack::Array array{memory.data(), dlpack::kCpu, 0, 1, dlpack::TypeCode::Float, 32, 1,
                            &size,         nullptr,      4};
  dlpack::Versioned managed{
      1, 7, nullptr, [](dlpack::Versioned*) { ++deleted; }, dlpack::kReadOnly, array};
  OK(wick_from_dlpack(&managed, &y));
  EXPECT_THAT(values_of(y), ElementsAre(2, 3));
  REFUSED(wick_zero_(y), VALUE, "read-only");
  void* exported = nullptr;
  REFUSED(wick_to_dlpack_legacy(y, &exported), VALUE, "read-only");
  OK(wick_free(y));
  managed.array.bits = 8;
  REFUSED(wick_from_dlpack(&managed, &y), DTYPE, "8 bits");
  managed.major = 2;
  REFUSED(wick_from_dlpack(&managed, &y), FORMAT, "2.7");
  EXPECT_EQ(deleted, 3);

  dlpack::Legacy legacy{array, nullptr, nullptr};
  OK(wick_from_dlpack_legacy(&legacy, &y));
  OK(wick_zero_(y));
  EXPECT_THAT(memory, ElementsAre(1, 0, 0));
  OK(wick_free(y));
}

TEST_F(CAbi, AScopeSetsAutocastAndAStream) {
  wick_stream side = 0;
  OK(wick_stream_new(WICK_SIM, &side));
  wick_scope_options options{};
  options.size = sizeof options;
  options.stream = side;
  options.autocast = 7;
  REFUSED(wick_scope_begin(&options), VALUE, "7 is not an autocast mode");
  const Stream usual = Stream::current(Device::sim());
  options.autocast = WICK_AUTOCAST_ON;
  options.autocast_device = WICK_SIM;
  OK(wick_scope_begin(&options));
  EXPECT_EQ(autocast_dtype(DeviceType::Sim), DType::Float16);
  EXPECT_NE(Stream::current(Device::sim()), usual);
  OK(wick_scope_end());
  EXPECT_EQ(autocast_dtype(DeviceType::Sim), std::nullopt);
  EXPECT_EQ(Stream::current(Device::sim()), usual);
  REFUSED(wick_graph_replay(side), VALUE, "stream");
  OK(wick_free(side));
}

TEST_F(CAbi, AGraphReplaysWhatItsCallbackDid) {
  OK(wick_to(make({1, 2}), WICK_SIM - 1, nullptr, &y));
  const auto step = [](uintptr_t x, wick_frame* /*frame*/) { return wick_square_(x); };
  const wick_callback callback{sizeof callback, step, nullptr, y};
  wick_graph graph = 0;
  REFUSED(wick_graph_capture(WICK_SIM, &callback, &graph), DEVICE, "cannot capture work on sim:1");
  OK(wick_graph_capture(WICK_SIM - 1, &callback, &graph));
  OK(wick_graph_replay(graph));
  OK(wick_graph_replay(graph));
  EXPECT_THAT(values_of(y), ElementsAre(1, 16));
  OK(wick_free(graph));
}

TEST_F(CAbi, DLPackCarriesAGpusTensorsInBothDirections) {
  wick_tensor x = 0;
  OK(wick_to(make({1, 2}), WICK_SIM - 1, nullptr, &x));
  void* exported = nullptr;
  OK(wick_to_dlpack(x, &exported));
  EXPECT_EQ(static_cast<dlpack::Versioned*>(exported)->array.device_id, 1);
  EXPECT_TRUE(Stream::current(Device::sim(1)).query());
  OK(wick_from_dlpack(exported, &y));
  OK(wick_neg_(y));
  OK(wick_free(y));
  EXPECT_TRUE(Stream::current(Device::sim(1)).query());
  EXPECT_THAT(values_of(x), ElementsAre(-1, -2));
}

}  // namespace
}  // namespace wick
