#include <random>

#include "models/onnx_files.hpp"

namespace wick::onnx {
namespace {

Model from(const std::string& bytes, const LoadOptions& options = {.device = test_device()}) {
  return Model::load_bytes(std::as_bytes(std::span(bytes)), options);
}

Net giving(const std::string& tensor_bytes) { return Net().store(tensor_bytes).output("w"); }

Tensor only_output(const Model& model) { return model.run({}).at("w"); }

TEST(OnnxReading, ARefusalListsAllThatIsLacking) {
  const Net branch = Net().node("Guess", {"x"}, {"d"}).output("d");
  Net net;
  net.input("x")
      .store(tensor_header("odd", {0}, 99))
      .node("Teleport", {"x"}, {"a"})
      .node("FusedLinear", {"a"}, {"b"})
      .node("Pad", {"b"}, {"c"}, {{"mode", "spiral"}})
      .node("Relu", {"c", "x"}, {"e"}, {{"leak", 0.1}})
      .node("Cast", {"e"}, {"f"}, {{"to", 98}})
      .node("If", {"f"}, {"y"}, {{"then_branch", branch.inner()}})
      .node("Unneeded", {"y"}, {"z"})
      .output("y");
  EXPECT_FAILS(net.load(), Format,
               "the data needs what Wick lacks: Pad with mode = spiral; Relu with 2 inputs; Relu "
               "with the attribute leak; the dtype number 98; the dtype number 99; the operator "
               "FusedLinear; the operator Guess; the operator Teleport");
}

TEST(OnnxReading, ListedNumbersAreReadAsRawOnesAre) {
  std::string floats = tensor_header("w", {2});
  Writer(floats).add_float(4, 1.5F);
  Writer(floats).add_float(4, -2);
  EXPECT_THAT(only_output(giving(floats).load()), HasValues({1.5, -2}));
  const auto from_int32s = [](int code, std::vector<int> numbers) {
    std::string bytes = tensor_header("w", {2}, code);
    Writer(bytes).add_packed_int32(5, numbers.begin(), numbers.end());
    return only_output(giving(bytes).load());
  };
  EXPECT_THAT(from_int32s(3, {-3, 100}), HasValues({-3, 100}));
  EXPECT_THAT(from_int32s(10, {0x3c00, 0xc000}), HasValues({1, -2}));
  EXPECT_THAT(from_int32s(9, {0, 7}).to(DType::Int64), HasValues({0, 1}));
}

TEST(OnnxReading, WhatAHeaderClaimsIsNotAllocated) {
  EXPECT_FAILS(giving(tensor_header("w", {1 << 20, 1 << 20})).load(), Format,
               R"(the tensor "w" is float32 [1048576, 1048576], but has 0 bytes)");
  EXPECT_FAILS(giving(tensor_header("w", {-1})).load(), Format, "has the shape [-1]");
  EXPECT_FAILS(giving(tensor_header("w", {INT64_MAX, 4})).load(), Format, "has the shape");
  EXPECT_FAILS(giving(tensor_header("w", Shape::filled(65, 1))).load(), Format, "over 64 dim");

  Net huge;
  huge.store("shape", tensor({1 << 20, 1 << 20}))
      .node("ConstantOfShape", {"shape"}, {"zeros"})
      .node("Exp", {"zeros"}, {"w"})
      .output("w");
  reset_peak_memory_stats();
  const int64_t before = memory_stats().allocated_bytes;
  (void)huge.load();
  EXPECT_LT(memory_stats().peak_allocated_bytes - before, 1 << 20);
}

TEST(OnnxReading, AGraphMustBeCompleteAndNotTooDeep) {
  EXPECT_FAILS(Net().node("Neg", {"x"}, {"y"}).load(), Format, R"("x", which nothing makes)");
  EXPECT_FAILS(Net().input("x").node("Neg", {"x"}, {"x"}).load(), Format, R"(are named "x")");
  Net net;
  for (int i = 0; i < 32; ++i) net = Net().node("If", {}, {}, {{"then_branch", net.inner()}});
  EXPECT_FAILS(net.load(), Format, "nested over 32 deep");
  const std::string bytes = net.file();
  EXPECT_FAILS(external_files(std::as_bytes(std::span(bytes))), Format, "nested over 32 deep");
}

TEST(OnnxReading, EachCutIsRefusedAndNoChangedByteCrashes) {
  const std::string whole = small_layer().file();
  for (std::size_t length = 0; length < whole.size(); ++length)
    EXPECT_FAILS(from(whole.substr(0, length)), Format, "the data cannot be read as ONNX: ");
  EXPECT_FAILS(from("version https://git-lfs.github.com/spec/v1"), Format, "Git LFS pointer");

  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat
  int refused = 0;
  for (int i = 0; i < 2000; ++i) {
    std::string bytes = whole;
    bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      (void)from(bytes).forward(ones({1, 2}));
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

class OnnxExternalData : public WithFolder {
 protected:
  Model load_with(const std::map<std::string, std::string>& entries) {
    std::filesystem::create_directory(folder / "model");
    (void)write("model/weights", "skip" + bits_of(tensor({3.0, 4.0})));
    const std::string file = giving(external_tensor("w", {2}, entries)).file();
    return Model::load(write("model/net.onnx", file), {.device = test_device()});
  }
};

TEST_F(OnnxExternalData, ItIsReadFromBesideTheModel) {
  EXPECT_THAT(only_output(load_with({{"location", "weights"}, {"offset", "4"}, {"length", "8"}})),
              HasValues({3, 4}));
  EXPECT_FAILS(load_with({{"location", "gone"}}), Io, "gone");
  EXPECT_FAILS(load_with({{"location", "weights"}, {"offset", "8"}}), Format, "is cut off");
  EXPECT_FAILS(load_with({{"location", "weights"}, {"offset", "-4"}}), Format, R"(is "-4")");
  EXPECT_FAILS(load_with({{"location", "weights"}, {"length", "4"}}), Format, "has 4 bytes");
}

TEST_F(OnnxExternalData, ItIsReadFromNowhereElse) {
  const std::string outside = write("outside", bits_of(tensor({1.0, 2.0})));
  EXPECT_FAILS(load_with({{"location", outside}}), Format, "must be beside it");
  EXPECT_FAILS(load_with({{"location", "../outside"}}), Format, "must be beside it");
  std::filesystem::create_symlink(outside, folder / "model/link");
  EXPECT_FAILS(load_with({{"location", "link"}}), Format, "a link out of its folder");
}

TEST_F(OnnxExternalData, LinksMayLeadWhereTheModelsOwnDoes) {
  for (const char* name : {"blobs", "snapshot"}) std::filesystem::create_directory(folder / name);
  const std::string file = giving(external_tensor("w", {1}, {{"location", "data"}})).file();
  std::filesystem::create_symlink(write("blobs/1", file), folder / "snapshot/net.onnx");
  std::filesystem::create_symlink(write("blobs/2", bits_of(tensor(7.0))), folder / "snapshot/data");
  EXPECT_THAT(only_output(Model::load(folder / "snapshot/net.onnx")), HasValues({7}));
}

TEST_F(OnnxExternalData, AModelInMemoryIsGivenIt) {
  Net net = giving(external_tensor("w", {1}, {{"location", "data"}}));
  const std::string file = net.file();
  EXPECT_THAT(external_files(std::as_bytes(std::span(file))), ElementsAre("data"));
  EXPECT_FAILS(from(file), Io, R"(keeps weights in "data")");
  const std::string data = bits_of(tensor(7.0));
  const LoadOptions options{.external_data = {{"data", std::as_bytes(std::span(data))}}};
  EXPECT_THAT(only_output(from(file, options)), HasValues({7}));
  for (const char* name : {"a", "b", "c", "d"})
    net.store(external_tensor(name, {1}, {{"location", "data"}}));
  EXPECT_FAILS(from(net.file(), options), Format, "more than 4 times over");
}

using OnnxSummary = WithFolder;

TEST_F(OnnxSummary, DescribesAModelThatCannotRun) {
  Net net = small_layer();
  net.produced_by("pen").node("Relu", {"y"}, {"z"}).node("Teleport", {"z"}, {"far"}).output("far");
  const Summary summary = summarize(write("a.onnx", net.file(17)));
  EXPECT_EQ(summary.producer, "pen");
  EXPECT_EQ(summary.opset, 17);
  EXPECT_EQ(to_string(summary.inputs.at(0)), "float32 [batch, 2]");
  EXPECT_EQ(summary.outputs.at(0).name, "y");
  EXPECT_EQ(summary.parameters.size(), 2);
  EXPECT_THAT(summary.parameters.at("b"), HasValues({0.5, 0.5}));
  using testing::Pair;
  EXPECT_THAT(summary.operators,
              ElementsAre(Pair("Add", 1), Pair("MatMul", 1), Pair("Relu", 2), Pair("Teleport", 1)));
  EXPECT_THAT(summary.unsupported, ElementsAre("the operator Teleport"));
  EXPECT_FAILS(summarize(write("b.onnx", "junk")), Format, "b.onnx cannot be read as ONNX");
}

TEST_F(OnnxSummary, ExternalFilesAreListedWithoutOpeningThem) {
  const std::string file = Net().store(external_tensor("w", {2}, {{"location", "data"}})).file();
  EXPECT_THAT(external_files(write("a.onnx", file)), ElementsAre("data"));
}

}  // namespace
}  // namespace wick::onnx
