// The element types that are no dtypes: strings, narrow types and sparse tensors.
#include "models/onnx/format/narrow_types.hpp"
#include "models/onnx_fields.hpp"

namespace wick::onnx {
namespace {

std::string strings_tensor(const std::string& name, const Names& words) {
  return tensor_header(name, {std::ssize(words)}, 8) + repeated_field(6, words);
}

Tensor stored_as(const std::string& tensor_bytes) {
  return Net().store(tensor_bytes).output("w").load().run({}).at("w");
}

TEST(OnnxStrings, AnOutputHoldsIndicesIntoItsOwnLabels) {
  Net net;
  net.input("scores")
      .store(strings_tensor("unused", {"dog", "yak"}))
      .store(strings_tensor("classes", {"cat", "dog", "ant"}))
      .node("ArgMax", {"scores"}, {"best"}, {{"axis", 1}, {"keepdims", 0}})
      .node("Gather", {"classes", "best"}, {"picked"})
      .node("Cast", {"picked"}, {"y"}, {{"to", 8}})
      .output("y");
  const Model model = net.load();
  EXPECT_THAT(model.outputs().at(0).labels, ElementsAre("cat", "dog", "ant"));
  EXPECT_EQ(model.outputs().at(0).dtype, DType::Int64);
  EXPECT_THAT(model(eye(3).flip(0)), HasValues({2, 1, 0}));
}

TEST(OnnxStrings, AnInputsLabelsAreWhatItIsComparedWith) {
  Net net;
  net.store(strings_tensor("unused", {"blue"}))
      .store(strings_tensor("colours", {"red", "blue"}))
      .node("Flatten", {"x"}, {"column"})
      .node("Equal", {"column", "colours"}, {"y"})
      .output("y");
  const Model model = loaded(file_with(net, input_field("x", tensor_type(8))));
  EXPECT_THAT(model.inputs().at(0).labels, ElementsAre("red", "blue"));
  EXPECT_THAT(model(tensor({1, -1, 0})).to(DType::Int64), HasValues({0, 1, 0, 0, 1, 0}));
  for (const int index : {-2, 2})
    EXPECT_FAILS(model(tensor({index})), Index, "must hold indices of its 2 labels");
}

TEST(OnnxStrings, WhatWouldBeWrongOnCodesIsRefusedUnlessItIsDead) {
  const std::string inputs = input_field("a", tensor_type(8)) + input_field("b", tensor_type(8));
  const auto with_node = [&](const char* type, const Names& operands, const Settings& settings,
                             const char* output = "y") {
    return loaded(
        file_with(Net().input("x").node(type, operands, {"y"}, settings).output(output), inputs));
  };
  EXPECT_FAILS(with_node("Cast", {"a"}, {{"to", 1}}), Format, "Cast with strings");
  EXPECT_FAILS(with_node("Cast", {"x"}, {{"to", 8}}), Format, "Cast with strings");
  EXPECT_FAILS(with_node("Unique", {"a"}, {}), Format, "Unique with strings");
  EXPECT_FAILS(with_node("Equal", {"a", "b"}, {}), Format, "Equal with strings");
  EXPECT_FAILS(with_node("Identity", {"a"}, {}), Format, "passed on to an output");
  EXPECT_EQ(with_node("Cast", {"a"}, {{"to", 1}}, "x").outputs().size(), 1);
}

TEST(OnnxNarrowTypes, TheyAreWidenedOnLoading) {
  EXPECT_THAT(stored_as(raw_tensor("w", {3}, 17, "\x7e\xb8\x01")), HasValues({448, -1, 0x1p-9}));
  EXPECT_THAT(stored_as(raw_tensor("w", {3}, 22, "\x8f\x07")),
              IsNear(tensor({-1, -8, 7}, {DType::Int8})));
  EXPECT_THAT(stored_as(raw_tensor("w", {4}, 25, "\xe4")),
              IsNear(tensor({0, 1, 2, 3}, {DType::UInt8})));
  EXPECT_THAT(stored_as(raw_tensor("w", {2}, 23, "\xf1")), HasValues({0.5, -6}));
  // The codes 31 and 40, packed and listed.
  EXPECT_THAT(stored_as(raw_tensor("w", {2}, 27, "\x1f\x0a")), HasValues({7.5, -1}));
  EXPECT_THAT(stored_as(tensor_header("w", {2}, 27) + bytes_field(5, "\x1f\x28")),
              HasValues({7.5, -1}));
  EXPECT_FAILS(stored_as(raw_tensor("w", {3}, 22, "\x01")), Format, "but has 1 bytes");
}

TEST(OnnxNarrowTypes, WideUnsignedNumbersHaveAListOfTheirOwn) {
  const Tensor x = stored_as(tensor_header("w", {1}, 12) + integer_field(11, 4'000'000'000));
  EXPECT_EQ(x.dtype(), DType::UInt32);
  EXPECT_EQ(x.item<int64_t>(), 4'000'000'000);
}

TEST(OnnxNarrowTypes, ACastRoundsToEvenAndSaturates) {
  const Tensor x = tensor({17.0, 19.0, -17.1, 464.0, 465.0, -kInf, kNaN});
  EXPECT_THAT(result_of("Cast", {x}, {{"to", 17}}), HasValues({16, 20, -18, 448, 448, -448, kNaN}));
  EXPECT_THAT(result_of("Cast", {x}, {{"to", 17}, {"saturate", 0}}),
              HasValues({16, 20, -18, 448, kNaN, kNaN, kNaN}));
  EXPECT_THAT(narrowed(tensor({61439.0, 61440.0}), ElementType::Float8E5M2, {false}),
              HasValues({57344, kInf}));
  EXPECT_THAT(narrowed(tensor({2.0, 2.5, 3.0}), ElementType::Float8E8M0), HasValues({2, 4, 4}));
  EXPECT_THAT(narrowed(tensor({7, 8, -9}), ElementType::Int4), HasValues({7, -8, 7}));
}

TEST(OnnxNarrowTypes, CastLikeKnowsTheTypeOfAWidenedValue) {
  Net net;
  net.input("x")
      .store(raw_tensor("w", {1}, 19, "\x01"))
      .node("Flatten", {"w"}, {"like"})
      .node("CastLike", {"x", "like"}, {"y"})
      .output("y");
  EXPECT_THAT(net.load()(tensor({11.5})), HasValues({12}));
}

TEST(OnnxSparse, ItBecomesDenseWithinALimit) {
  const auto dense = [](const Tensor& indices, int64_t rows) {
    const std::string sparse =
        bytes_field(1, raw_tensor("w", {2}, 1, bits_of(tensor({5.0, 7.0})))) +
        bytes_field(2, raw_tensor("", indices.shape(), 7, bits_of(indices))) +
        integer_field(3, rows) + integer_field(3, 2);
    return loaded(file_with(Net().output("w"), bytes_field(15, sparse))).run({}).at("w");
  };
  EXPECT_THAT(dense(tensor({1, 2}), 2), HasValues({0, 5, 7, 0}));
  EXPECT_THAT(dense(tensor({{0, 0}, {1, 1}}), 2), HasValues({5, 0, 0, 7}));
  EXPECT_FAILS(dense(tensor({{0, 0}, {0, 2}}), 2), Format, "has the index 2");
  EXPECT_FAILS(dense(tensor({1}), 2), Format, "of 2 values has the indices [1]");
  EXPECT_FAILS(dense(tensor({1, 2}), int64_t{1} << 40), Format, "sparse tensors would take over");
}

}  // namespace
}  // namespace wick::onnx
