// The parts of an ONNX file that `Net` has no method for, as the bytes of their fields.
#pragma once

#include "models/onnx/format/edits.hpp"
#include "models/onnx_files.hpp"

namespace wick::onnx {

inline std::string repeated_field(int number, const Names& payloads) {
  std::string bytes;
  for (const std::string& payload : payloads) bytes += bytes_field(number, payload);
  return bytes;
}

/// A NodeProto. Each attribute is an AttributeProto.
inline std::string node_proto(const std::string& type, const Names& inputs, const Names& outputs,
                              const Names& attributes = {}, const std::string& domain = "") {
  return repeated_field(1, inputs) + repeated_field(2, outputs) + bytes_field(4, type) +
         repeated_field(5, attributes) + bytes_field(7, domain);
}

inline std::string raw_tensor(const std::string& name, const Shape& shape, int code,
                              const std::string& bytes) {
  return tensor_header(name, shape, code) + bytes_field(9, bytes);
}

/// A TypeProto with no shape.
inline std::string tensor_type(int code) { return bytes_field(1, integer_field(1, code)); }

/// The field of a graph that declares an input.
inline std::string input_field(const std::string& name, const std::string& type) {
  return bytes_field(11, bytes_field(1, name) + bytes_field(2, type));
}

inline std::string output_field(const std::string& name, const std::string& type) {
  return bytes_field(12, bytes_field(1, name) + bytes_field(2, type));
}

/// A file of the net, with more fields in its graph, and more at the top, where the last one
/// counts.
inline std::string file_with(const Net& net, const std::string& in_graph,
                             const std::string& in_model = "") {
  return integer_field(1, 8) + bytes_field(7, net.inner().bytes + in_graph) +
         bytes_field(8, integer_field(2, 18)) + in_model;
}

inline Model loaded(const std::string& file, bool optimize = true) {
  return Model::load_bytes(std::as_bytes(std::span(file)), {test_device(), optimize});
}

}  // namespace wick::onnx
