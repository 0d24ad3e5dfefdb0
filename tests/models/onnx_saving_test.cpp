#include "models/onnx_fields.hpp"

namespace wick::onnx {
namespace {

class OnnxSaving : public WithFolder {
 protected:
  static Model from_file(const std::filesystem::path& path) {
    return Model::load(path, {.device = test_device()});
  }

  static void set(const Model& model, const std::string& name, const Tensor& values) {
    model.state_dict().at(name).copy_(values);
  }

  /// Saves the model, and returns the bytes.
  std::string saved(const Model& model) {
    model.save(folder / "tuned.onnx");
    return read(folder / "tuned.onnx");
  }

  /// y = x * w + b, where the file has w and b as given.
  static Net affine(const std::string& w, const std::string& b) {
    Net net;
    net.input("x").store(w).store(b).node("Mul", {"x", "w"}, {"p"});
    return net.node("Add", {"p", "b"}, {"y"}).output("y");
  }

  static std::string floats(const std::string& name, const Tensor& x) {
    return raw_tensor(name, x.shape(), 1, bits_of(x));
  }
};

TEST_F(OnnxSaving, NoWriterReplacesAFileOfAnotherFormat) {
  Model model = loaded(file_with(affine(floats("w", ones({2})), floats("b", ones({2}))), "", ""));
  for (const char* name : {"victim.onnx", "VICTIM2.ONNX"}) {
    const std::filesystem::path path = write(name, "kept");
    EXPECT_FAILS(save(model.state_dict(), path), Value, "Model::save");
    EXPECT_FAILS(save_checkpoint(path, {{"model", model}}), Value, "Model::save");
    EXPECT_EQ(read(path), "kept");
  }
  for (const char* name : {"a.safetensors", "a.npz", "a.npy", "a.pt", "a.gguf"}) {
    EXPECT_FAILS(model.save(write(name, "kept")), Value, "end it in .onnx");
    EXPECT_EQ(read(folder / name), "kept");
  }
}

TEST_F(OnnxSaving, OnlyTheWeightsChange) {
  const auto file_for = [](const Tensor& w) {
    const std::string listed = tensor_header("b", {2}) + bytes_field(4, bits_of(-w));
    return file_with(affine(floats("w", w), listed), "", bytes_field(6, "A doc string"));
  };
  const std::string original = file_for(tensor({1.0, 2.0}));
  const auto check = [&](Model model) {
    EXPECT_EQ(saved(model), original);
    model.to(DType::Float64);
    set(model, "w", tensor({3.0, 4.0}));
    set(model, "b", tensor({-3.0, -4.0}));
    EXPECT_EQ(saved(model), file_for(tensor({3.0, 4.0})));
  };
  check(from_file(write("net.onnx", original)));
  check(loaded(std::string(original)));
}

TEST_F(OnnxSaving, AListInASubgraphMayChangeItsLength) {
  const auto file_for = [](int first) {
    std::string halves;
    for (int i = 0; i < 100; ++i) append_varint(halves, first);
    Net branch;
    branch.store(tensor_header("w", {100}, 10) + bytes_field(5, halves));
    branch.node("Mul", {"x", "w"}, {"p"}).output("p");
    Net net;
    net.input("x", {}, DType::Float16).input("c", {}, DType::Bool);
    return net.node("If", {"c"}, {"y"}, {{"then_branch", branch.inner()}}).output("y").file();
  };
  Model model = loaded(file_for(0));
  model.to(DType::Float32);
  set(model, "w", tensor(-2.0));
  EXPECT_EQ(saved(model), file_for(0xc000));
  set(model, "w", tensor(1e5));
  EXPECT_FAILS(saved(model), Value, R"("w" has a value that is too large for float16)");
  EXPECT_EQ(read(folder / "tuned.onnx"), file_for(0xc000));
}

TEST_F(OnnxSaving, WeightsInConstantNodesAreWrittenThere) {
  const auto file_for = [](const Tensor& w) {
    const std::string value = bytes_field(1, "value") + bytes_field(5, floats("", w));
    return file_with(Net().input("x").node("MatMul", {"x", "w"}, {"y"}).output("y"),
                     bytes_field(1, node_proto("Constant", {}, {"w"}, {value})));
  };
  const Model model = loaded(file_for(eye(2)));
  set(model, "w", ones({2, 2}));
  EXPECT_EQ(saved(model), file_for(ones({2, 2})));
}

TEST_F(OnnxSaving, VectorsThatWereStoredOnceAreStoredApartOnceTheyDiffer) {
  Net net;
  net.input("x").store("w", ones({2})).node("Identity", {"w"}, {"b"});
  net.node("Mul", {"x", "w"}, {"p"}).node("Add", {"p", "b"}, {"y"}).output("y");
  for (const int format : {3, 8}) {
    const std::string original = file_with(net, "", integer_field(1, format));
    const Model model = loaded(original);
    EXPECT_EQ(saved(model), original);
    set(model, "w", tensor({2.0, 3.0}));
    EXPECT_THAT(loaded(saved(model))(ones({2})), HasValues({3, 4}));
  }
}

TEST_F(OnnxSaving, ExternalDataGoesIntoAFileOfItsOwn) {
  // The two weights share their bytes, and the constant is in another file.
  Net net = affine(external_tensor("w", {2}, {{"location", "one"}, {"checksum", "stale"}}),
                   external_tensor("b", {2}, {{"location", "./one"}, {"offset", "0"}}));
  net.store(external_tensor("c", {}, {{"location", "two"}, {"offset", "4"}})).output("c");
  const std::string file = net.file();
  const std::string one = bits_of(tensor({1.0, 2.0}));
  const std::string two = "skip" + bits_of(tensor(7.0));
  const auto check = [&](const Model& model) {
    set(model, "b", tensor({10.0, 20.0}));
    EXPECT_THAT(saved(model), testing::Not(testing::HasSubstr("stale")));
    EXPECT_THAT(external_files(folder / "tuned.onnx"), ElementsAre("tuned.onnx.data"));
    const StateDict outputs = from_file(folder / "tuned.onnx").run({{"x", ones({2})}});
    EXPECT_THAT(outputs.at("y"), HasValues({11, 22}));
    EXPECT_THAT(outputs.at("c"), HasValues({7}));
  };
  const auto bytes = [](const std::string& text) { return std::as_bytes(std::span(text)); };
  check(Model::load_bytes(
      bytes(file),
      {test_device(), true, {{"one", bytes(one)}, {"./one", bytes(one)}, {"two", bytes(two)}}}));
  (void)write("one", one);
  (void)write("two", two);
  check(from_file(write("net.onnx", file)));
  EXPECT_EQ(read(folder / "one"), one);
}

TEST_F(OnnxSaving, TheOriginalsMustBeThereAndAreNeverReplaced) {
  const std::string file =
      affine(external_tensor("w", {2}, {{"location", "old.data"}}), floats("b", ones({2}))).file();
  (void)write("old.data", bits_of(ones({2})));
  const Model model = from_file(write("net.onnx", file));
  EXPECT_FAILS(model.save(folder / "net.onnx"), Io, "the model was loaded from it");
  EXPECT_FAILS(model.save(folder / "old"), Io, "old.data: the model was loaded from it");
  EXPECT_FALSE(std::filesystem::exists(folder / "old"));
  (void)write("old.data", bits_of(zeros({2})));
  EXPECT_FAILS(saved(model), Io, "old.data, which has changed");
  std::filesystem::remove(folder / "net.onnx");
  EXPECT_FAILS(saved(model), Io, "net.onnx, which has gone");
}

TEST_F(OnnxSaving, AModelInTheHubsCacheIsReadThroughTheSharedBlobsAndSavedElsewhere) {
  namespace fs = std::filesystem;
  const fs::path snapshot = folder / "models--a--b/snapshots/1";
  for (const fs::path& each : {snapshot, folder / "models--a--b/blobs", folder / "blobs/ab"})
    fs::create_directories(each);
  const auto file_for = [](const char* location) {
    return affine(external_tensor("w", {2}, {{"location", location}}), floats("b", ones({2})))
        .file();
  };
  const std::string data = bits_of(tensor({3.0, 4.0}));
  fs::create_symlink(write("models--a--b/blobs/m", file_for("data")), snapshot / "net.onnx");
  fs::create_symlink(write("blobs/ab/abc", data), folder / "models--a--b/blobs/d");
  fs::create_symlink("../../blobs/d", snapshot / "data");
  const Model model = from_file(snapshot / "net.onnx");
  EXPECT_THAT(model(ones({2})), HasValues({4, 5}));
  EXPECT_FAILS(model.save(snapshot / "tuned.onnx"), Io, "Hugging Face cache");
  model.save(folder / "tuned.onnx");
  EXPECT_EQ(read(folder / "tuned.onnx.data"), data);

  fs::create_symlink(write("token", data), snapshot / "peek");
  EXPECT_FAILS(from_file(write("models--a--b/snapshots/1/peek.onnx", file_for("peek"))), Format,
               "a link out of its folder");
}

}  // namespace
}  // namespace wick::onnx
