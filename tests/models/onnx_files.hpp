// Small ONNX files, written field by field.
#pragma once

#include <protozero/pbf_writer.hpp>
#include <wick/onnx.hpp>

#include <map>
#include <variant>

#include "support/testing.hpp"

namespace wick::onnx {

using Names = std::vector<std::string>;
using Writer = protozero::pbf_writer;

inline int code_of(DType dtype) {
  const std::map<DType, int> codes{{DType::Float32, 1},  {DType::UInt8, 2},   {DType::Int8, 3},
                                   {DType::Int32, 6},    {DType::Int64, 7},   {DType::Bool, 9},
                                   {DType::Float16, 10}, {DType::Float64, 11}};
  return codes.at(dtype);
}

/// A tensor with no values yet.
inline std::string tensor_header(const std::string& name, const Shape& shape, int code = 1) {
  std::string bytes;
  Writer writer(bytes);
  writer.add_packed_int64(1, shape.begin(), shape.end());
  writer.add_int32(2, code);
  writer.add_string(8, name);
  return bytes;
}

inline std::string external_tensor(const std::string& name, const Shape& shape,
                                   const std::map<std::string, std::string>& entries) {
  std::string bytes = tensor_header(name, shape);
  Writer writer(bytes);
  for (const auto& [key, value] : entries) {
    Writer entry(writer, 13);
    entry.add_string(1, key);
    entry.add_string(2, value);
  }
  writer.add_int32(14, 1);
  return bytes;
}

/// A graph. Each method adds a field.
class Net {
 public:
  struct Inner {
    std::string bytes;
  };
  using Setting = std::variant<int, double, const char*, std::vector<int64_t>, Inner,
                               std::vector<double>, Names>;

  /// A size that is no number is a name. With no sizes, the shape is not declared.
  Net& input(const std::string& name, const Names& sizes = {}, DType dtype = DType::Float32) {
    return declare(11, name, sizes, code_of(dtype));
  }
  Net& string_input(const std::string& name) { return declare(11, name, {}, 8); }
  Net& output(const std::string& name) { return declare(12, name, {}, code_of(DType::Float32)); }

  Net& store(const std::string& tensor_bytes) {
    Writer(bytes_).add_message(5, tensor_bytes);
    return *this;
  }
  Net& store(const std::string& name, const Tensor& x) {
    std::string bytes = tensor_header(name, x.shape(), code_of(x.dtype()));
    Writer(bytes).add_bytes(9, bits_of(x));
    return store(bytes);
  }

  Net& node(const std::string& type, const Names& inputs, const Names& outputs,
            const std::map<std::string, Setting>& settings = {}) {
    Writer graph(bytes_);
    Writer node(graph, 1);
    for (const std::string& name : inputs) node.add_string(1, name);
    for (const std::string& name : outputs) node.add_string(2, name);
    node.add_string(4, type);
    for (const auto& [name, setting] : settings) node.add_message(5, attribute(name, setting));
    return *this;
  }

  Net& produced_by(const std::string& producer) {
    producer_ = producer;
    return *this;
  }

  [[nodiscard]] Inner inner() const { return {bytes_}; }

  [[nodiscard]] std::string file(int opset = 18) const {
    std::string bytes;
    Writer model(bytes);
    model.add_int64(1, 8);
    if (!producer_.empty()) model.add_string(2, producer_);
    model.add_message(7, bytes_);
    Writer(model, 8).add_int64(2, opset);
    return bytes;
  }

  [[nodiscard]] Model load(bool optimize = true, int opset = 18) const {
    const std::string bytes = file(opset);
    return Model::load_bytes(std::as_bytes(std::span(bytes)), {test_device(), optimize});
  }

 private:
  static std::string attribute(const std::string& name, const Setting& setting) {
    std::string bytes;
    Writer writer(bytes);
    writer.add_string(1, name);
    writer.add_int32(20, std::array{2, 1, 3, 7, 5, 6, 8}[setting.index()]);
    if (const auto* integer = std::get_if<int>(&setting)) writer.add_int64(3, *integer);
    if (const auto* real = std::get_if<double>(&setting))
      writer.add_float(2, static_cast<float>(*real));
    if (const auto* word = std::get_if<const char*>(&setting)) writer.add_string(4, *word);
    if (const auto* list = std::get_if<std::vector<int64_t>>(&setting))
      writer.add_packed_int64(8, list->begin(), list->end());
    if (const auto* graph = std::get_if<Inner>(&setting)) writer.add_message(6, graph->bytes);
    if (const auto* reals = std::get_if<std::vector<double>>(&setting)) {
      for (const double real : *reals) writer.add_float(7, static_cast<float>(real));
    }
    if (const auto* words = std::get_if<Names>(&setting)) {
      for (const std::string& word : *words) writer.add_string(9, word);
    }
    return bytes;
  }

  Net& declare(int field, const std::string& name, const Names& sizes, int code) {
    Writer graph(bytes_);
    Writer value(graph, field);
    value.add_string(1, name);
    Writer type(value, 2);
    Writer tensor(type, 1);
    tensor.add_int32(1, code);
    Writer shape(tensor, 2);
    for (const std::string& size : sizes) {
      Writer dimension(shape, 1);
      if (std::isdigit(size[0]) != 0) {
        dimension.add_int64(1, std::stoll(size));
      } else {
        dimension.add_string(2, size);
      }
    }
    return *this;
  }

  std::string bytes_;
  std::string producer_;
};

using List = std::vector<int64_t>;
using Settings = std::map<std::string, Net::Setting>;

/// Runs one node, and gives the output of that number. An undefined input is left out.
inline Tensor result_of(const std::string& type, const std::vector<Tensor>& inputs,
                        const Settings& settings = {}, std::size_t output = 0) {
  constexpr int kOpset = 24;
  Net net;
  Names names;
  StateDict given;
  for (const Tensor& x : inputs) {
    names.push_back(x.defined() ? "x" + std::to_string(names.size()) : "");
    if (!x.defined()) continue;
    net.input(names.back(), {}, x.dtype());
    given.set(names.back(), x);
  }
  Names outputs(output);
  outputs.emplace_back("y");
  return net.node(type, names, outputs, settings).output("y").load(true, kOpset).run(given).at("y");
}

/// y = relu(x * [[1, -1], [2, 0]] + [0.5, 0.5])
inline Net small_layer() {
  Net net;
  net.input("x", {"batch", "2"})
      .store("w", tensor({{1.0, -1.0}, {2.0, 0.0}}))
      .store("b", tensor({0.5, 0.5}))
      .node("MatMul", {"x", "w"}, {"product"})
      .node("Add", {"b", "product"}, {"sum"})
      .node("Relu", {"sum"}, {"y"})
      .output("y");
  return net;
}

}  // namespace wick::onnx
