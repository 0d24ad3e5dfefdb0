// What exporters other than PyTorch's write.
#include "models/onnx_fields.hpp"

namespace wick::onnx {
namespace {

TEST(OnnxOrder, NodesMayComeInAnyOrder) {
  const Net branch = Net().node("Neg", {"late"}, {"n"}).output("n");
  Net net;
  net.input("x")
      .store("yes", tensor(true))
      .node("Add", {"picked", "late"}, {"y"})
      .node("If", {"yes"}, {"picked"}, {{"then_branch", branch.inner()}})
      .node("Mul", {"x", "x"}, {"late"})
      .output("y")
      .output("picked");
  const StateDict outputs = net.load().run({{"x", tensor({3.0})}});
  EXPECT_THAT(outputs.at("picked"), HasValues({-9}));
  EXPECT_THAT(outputs.at("y"), HasValues({0}));
}

TEST(OnnxOrder, ALongChainInReverseNeedsNoDeepStack) {
  constexpr int kLength = 20001;
  const auto name = [](int i) { return "v" + std::to_string(i); };
  Net net;
  for (int i = kLength; i > 0; --i) net.node("Identity", {name(i - 1)}, {name(i)});
  EXPECT_THAT(net.input("v0").output(name(kLength)).load()(ones({1})), HasValues({1}));
}

TEST(OnnxOrder, ACycleIsAnError) {
  EXPECT_FAILS(Net().node("Neg", {"b"}, {"a"}).node("Neg", {"a"}, {"b"}).load(), Format,
               R"(the value "a" depends on itself)");
  const Net branch = Net().output("y");
  EXPECT_FAILS(Net().input("c").node("If", {"c"}, {"y"}, {{"then_branch", branch.inner()}}).load(),
               Format, R"(the value "y" depends on itself)");
}

TEST(OnnxOddities, RepeatsAndUnusedPartsDoNoHarm) {
  Net net;
  net.input("x")
      .input("x")
      .input("unused")
      .store("w", tensor({1.0}))
      .store("w", tensor({2.0}))
      .store("", tensor({3.0}))
      .node("Teleport", {"x"}, {"far", ""})
      .node("Mul", {"x", "w"}, {"\xff\n/y:0"})
      .output("\xff\n/y:0")
      .output("\xff\n/y:0")
      .output("x");
  const Model model = net.load();
  EXPECT_EQ(model.outputs().size(), 2);
  const StateDict outputs = model.run({{"x", tensor({5.0})}, {"unused", ones({1})}});
  EXPECT_THAT(outputs.at("\xff\n/y:0"), HasValues({10}));
  EXPECT_THAT(outputs.at("x"), HasValues({5}));
}

TEST(OnnxOddities, OnlySoManyCopiesOfAVectorAreUntied) {
  Net net;
  Names copies;
  net.store("w", ones({1 << 16}, {DType::Float16}));
  for (int i = 0; i < 300; ++i)
    net.node("Identity", {"w"}, {copies.emplace_back(std::to_string(i))});
  // The others stay tied to the original.
  EXPECT_EQ(net.node("Sum", copies, {"y"}).output("y").load().parameters().size(), 256 + 1);
}

TEST(OnnxOddities, AnEarlyFileHasNoOperatorSetAndNoTypes) {
  const std::string axes = bytes_field(1, "axes") + integer_field(8, 1);
  const std::string graph = Net().input("x").inner().bytes +
                            bytes_field(1, node_proto("Unsqueeze", {"x"}, {"y"}, {axes})) +
                            bytes_field(12, bytes_field(1, "y"));
  EXPECT_EQ(loaded(integer_field(1, 1) + bytes_field(7, graph))(ones({3})).shape(), Shape({3, 1}));
}

/// The field of a model that defines local.`name`, from x to y.
std::string function_field(const std::string& name, const Names& nodes,
                           const std::string& more = "") {
  return bytes_field(25, bytes_field(1, name) + bytes_field(4, "x") + bytes_field(5, "y") +
                             repeated_field(7, nodes) + bytes_field(10, "local") + more);
}

std::string call_of(const std::string& name, const std::string& from = "x",
                    const std::string& to = "y", const Names& attributes = {}) {
  return node_proto(name, {from}, {to}, attributes, "local");
}

Model calling(const std::string& call, const std::string& functions) {
  return loaded(file_with(Net().input("x").output("y"), bytes_field(1, call), functions));
}

TEST(OnnxFunctions, AttributesArePassedOnOrTakeTheirDefaults) {
  const auto refer = [](const char* name, const char* to) {
    return bytes_field(1, name) + bytes_field(21, to);
  };
  const auto axis = [](const char* name, int value) {
    return bytes_field(1, name) + integer_field(3, value) + integer_field(20, 2);
  };
  const std::string functions =
      function_field("Flat", {node_proto("Flatten", {"x"}, {"y"}, {refer("axis", "at")})},
                     bytes_field(11, axis("at", 2))) +
      function_field("Outer", {call_of("Flat", "x", "y", {refer("at", "where")})});
  const Tensor x = ones({2, 3, 4});
  EXPECT_EQ(calling(call_of("Outer"), functions)(x).shape(), Shape({6, 4}));
  EXPECT_EQ(calling(call_of("Outer", "x", "y", {axis("where", 0)}), functions)(x).shape(),
            Shape({1, 24}));
}

TEST(OnnxFunctions, EachHasItsOwnOverloadAndOperatorSet) {
  const std::string softmax = node_proto("Softmax", {"x"}, {"y"});
  const std::string functions =
      function_field("F", {softmax}) +
      function_field("F", {softmax}, bytes_field(13, "old") + bytes_field(9, integer_field(2, 11)));
  const Tensor x = ones({1, 2, 2});
  EXPECT_THAT(calling(call_of("F"), functions)(x).max(), HasValues({0.5}));
  EXPECT_THAT(calling(call_of("F") + bytes_field(8, "old"), functions)(x).max(), HasValues({0.25}));
}

TEST(OnnxFunctions, TheyCannotRecurGrowWithoutBoundOrSeeTheCaller) {
  EXPECT_FAILS(calling(call_of("F"), function_field("F", {call_of("F")})), Format,
               "nested over 32 deep");
  const std::string padding = bytes_field(8, std::string(1 << 12, ' '));
  std::string doubling = function_field("0", {node_proto("Neg", {"x"}, {"y"})}, padding);
  for (int i = 1; i <= 30; ++i) {
    const std::string inner = std::to_string(i - 1);
    doubling += function_field(std::to_string(i), {call_of(inner, "x", "t"), call_of(inner, "t")});
  }
  EXPECT_FAILS(calling(call_of("30"), doubling), Format, "grow too large");
  const std::string peeking = function_field("F", {node_proto("Neg", {"outer"}, {"y"})});
  EXPECT_FAILS(
      loaded(file_with(Net().input("outer"), bytes_field(1, call_of("F", "outer")), peeking)),
      Format, R"("outer", which nothing makes)");
}

TEST(OnnxFunctions, TheInputsOfTheirNodesCountTowardTheLimit) {
  const std::string wide = function_field("Wide", {node_proto("Sum", Names(1000, "x"), {"y"})});
  Names calls;
  for (int i = 0; i < 600; ++i) calls.push_back(call_of("Wide", "x", std::to_string(i)));
  EXPECT_FAILS(loaded(file_with(Net().input("x"), repeated_field(1, calls), wide)), Format,
               "grow too large");
}

/// y = reshape(x * w + b, -sizes), where all but x have defaults.
Net with_defaults() {
  Net net;
  net.input("x").input("w", {"2", "2"}).input("b", {"2"}).input("sizes", {"n"}, DType::Int64);
  return net.store("w", eye(2))
      .store("b", tensor({10.0, 20.0}))
      .store("sizes", tensor({-2}))
      .node("Identity", {"b"}, {"bias"})
      .node("MatMul", {"x", "w"}, {"product"})
      .node("Add", {"product", "bias"}, {"sum"})
      .node("Neg", {"sizes"}, {"shape"})
      .node("Reshape", {"sum", "shape"}, {"y"})
      .output("y");
}

TEST(OnnxDefaults, AGivenValueOverridesOneForThatRunAlone) {
  const Tensor x = tensor({{1.0, 2.0}});
  for (const bool optimize : {false, true}) {
    const Model model = with_defaults().load(optimize);
    EXPECT_EQ(model.inputs().size(), 1);
    EXPECT_EQ(to_string(model.inputs_with_defaults().at(2)), "int64 [n]");
    EXPECT_EQ(model.parameters().size(), 2);
    const StateDict all{{"x", x}, {"w", -eye(2)}, {"b", ones({2})}, {"sizes", tensor({-2, -1})}};
    EXPECT_THAT(model.run(all).at("y"), IsNear(tensor({{0.0}, {-1.0}})));
    EXPECT_THAT(model(x), IsNear(tensor({11.0, 22.0})));
    EXPECT_FAILS(model.run({{"x", x}, {"b", ones({3})}}), Shape, R"("b" must be float32 [2])");
  }
}

TEST(OnnxDefaults, AnOldFileListsItsWeightsAsInputsThatCannotBeGiven) {
  const Model model = loaded(file_with(with_defaults(), "", integer_field(1, 3)));
  EXPECT_TRUE(model.inputs_with_defaults().empty());
  EXPECT_THAT(model(tensor({{1.0, 2.0}})), HasValues({11, 22}));
  EXPECT_FAILS(model.run({{"x", ones({1, 2})}, {"w", eye(2)}}), Value, R"(has no input "w")");
}

TEST(OnnxSequences, TheyArePassedAsTheirItems) {
  const std::string sequence = bytes_field(4, bytes_field(1, tensor_type(1)));
  const Net net = Net().input("last").node("SequenceInsert", {"x", "last"}, {"y"});
  const Model model =
      loaded(file_with(net, input_field("x", sequence) + output_field("y", sequence)));
  EXPECT_EQ(to_string(model.outputs().at(0)), "sequence of float32 of any shape");
  const StateDict outputs = model.run({{"x.0", zeros({2})}, {"last", ones({1})}});
  EXPECT_THAT(outputs.at("y.0"), HasValues({0, 0}));
  EXPECT_THAT(outputs.at("y.1"), HasValues({1}));
  EXPECT_EQ(model.run({{"last", ones({1})}}).size(), 1);
  EXPECT_FAILS(model.run({{"x.1", ones({1})}, {"last", ones({1})}}), Value,
               R"("x.0", "x.1" and so on)");
}

TEST(OnnxSequences, AnOptionalMayBeLeftOut) {
  const std::string optional = bytes_field(9, bytes_field(1, tensor_type(1)));
  const Model model = loaded(file_with(Net().node("Identity", {"x"}, {"y"}),
                                       input_field("x", optional) + output_field("y", optional)));
  EXPECT_EQ(model.run({}).size(), 0);
  EXPECT_THAT(model(ones({1})), HasValues({1}));
}

TEST(OnnxOldForms, OperandsAreAlignedAtTheirAxis) {
  const auto run = [](const char* type, const Settings& settings, const Tensor& operand) {
    Net net;
    net.input("x").store("b", operand).node(type, {"x", "b"}, {"y"}, settings).output("y");
    return net.load(true, 6)(-ones({1, 2, 2}));
  };
  const Tensor pair = tensor({2.0, 3.0});
  EXPECT_THAT(run("Add", {{"broadcast", 1}, {"axis", 1}}, pair), HasValues({1, 1, 2, 2}));
  EXPECT_THAT(run("Add", {{"broadcast", 1}}, pair), HasValues({1, 2, 1, 2}));
  EXPECT_THAT(run("PRelu", {}, pair), HasValues({-2, -2, -3, -3}));
}

TEST(OnnxOldForms, AttributesBecomeInputs) {
  Net net;
  net.input("x")
      .node("Pad", {"x"}, {"a"}, {{"paddings", List{1, 1}}, {"value", 9.0}})
      .node("Clip", {"a"}, {"b"}, {{"max", 2.5}, {"consumed_inputs", List{0}}})
      .node("Slice", {"b"}, {"c"}, {{"starts", List{0}}, {"ends", List{-1}}})
      .node("Reshape", {"c"}, {"d"}, {{"shape", List{2, 2}}})
      .node("TopK", {"d"}, {"e", "places"}, {{"k", 1}})
      .node("Cast", {"e"}, {"y"}, {{"to", "DOUBLE"}})
      .output("y");
  EXPECT_THAT(net.load(true, 1)(tensor({1.0, 2.0, 0.0})),
              IsNear(tensor({{2.5}, {2.0}}, {DType::Float64})));
}

TEST(OnnxOldForms, AFileCannotUseWhatOnlyTheRewritesMay) {
  const Tensor x = ones({1, 2, 2});
  EXPECT_FAILS(result_of("Softmax", {x}, {{"flatten", 1}}), Format, "the attribute flatten");
  EXPECT_FAILS(result_of("Softmax", {x}, {{"wick.flatten", 1}}), Format,
               "the attribute wick.flatten");
  EXPECT_FAILS(result_of("Resize", {x, {}, ones({3})}, {{"wick.ceil_if_shrinking", 1}}), Format,
               "the attribute wick.ceil_if_shrinking");
  EXPECT_FAILS(result_of("wick.TransposeOperand", {x}), Format,
               "the operator wick.TransposeOperand");
}

TEST(OnnxOldForms, TheFirstResizeRoundsUpOnlyWhenItShrinks) {
  const auto resized = [](double scale) {
    Net net;
    net.input("x").store("s", tensor({scale})).node("Resize", {"x", "s"}, {"y"}).output("y");
    return net.load(true, 10)(arange(5.0));
  };
  EXPECT_THAT(resized(0.7), HasValues({0, 2, 3}));
  EXPECT_THAT(resized(1.5), HasValues({0, 0, 1, 2, 2, 3, 4}));
}

}  // namespace
}  // namespace wick::onnx
