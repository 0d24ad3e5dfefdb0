// Runs ONNX models on Wick's own ops. Part of the models library.
#pragma once

#include <wick/nn/module.hpp>
#include <wick/state_dict.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace wick::detail {
struct OnnxProgram;
}

namespace wick::onnx {

struct Dimension {
  /// The size, or -1 for a dynamic dimension.
  std::int64_t size = -1;
  /// The symbolic name of a dynamic dimension, such as "batch". It may be empty.
  std::string name = {};
};

/// An input or an output, as the file declares it.
struct ValueInfo {
  std::string name;
  DType dtype = DType::Float32;
  /// The shape, or nothing if the file does not declare even the rank.
  std::optional<std::vector<Dimension>> shape = {};
  /// Where the file has strings, the tensor is of int64 indices into this list, and -1 gives an
  /// input a string that is not in it. For a classifier's probabilities, these name the columns.
  std::vector<std::string> labels = {};
  /// A sequence is passed as its items, under the names "x.0", "x.1" and so on. The dtype and the
  /// shape are an item's.
  bool is_sequence = false;
  /// An optional input may be left out, and an optional output may be missing from the results.
  bool is_optional = false;
};

/// Formats the dtype and shape, as in "int64 [batch, 128]" or "sequence of float32 [n]".
[[nodiscard]] WICK_API std::string to_string(const ValueInfo& value);

struct LoadOptions {
  Device device = {};
  /// Applies constant folding and operator fusion.
  bool optimize = true;
  /// The contents of the model's external data files, keyed by the names that `external_files`
  /// returns. `load` looks beside the model for any file that is not given here.
  std::map<std::string, std::span<const std::byte>> external_data = {};
};

/// An ONNX model as a module, whose parameters are the file's weights under their ONNX names. Any
/// number of threads may run it at once. It computes what the file specifies, and never updates a
/// batch norm's running statistics. A Dropout that was exported in training mode is an error unless
/// the module is in training mode.
class WICK_API Model : public nn::Layer {
 public:
  Model(Model&& other) noexcept;
  Model& operator=(Model&& other) noexcept;
  ~Model() override;

  /// Loads a model. If it uses features that Wick does not support, the error lists them all.
  [[nodiscard]] static Model load(const std::filesystem::path& path,
                                  const LoadOptions& options = {});
  /// Like `load`, but reads a file's bytes from memory. It copies the parts that it needs.
  [[nodiscard]] static Model load_bytes(std::span<const std::byte> bytes,
                                        const LoadOptions& options = {});

  /// Lists the inputs, except those that have a default.
  [[nodiscard]] const std::vector<ValueInfo>& inputs() const;
  /// Lists the inputs for which the file has a value. `run` takes them too, for that run alone.
  [[nodiscard]] const std::vector<ValueInfo>& inputs_with_defaults() const;
  [[nodiscard]] const std::vector<ValueInfo>& outputs() const;
  /// Returns the key-value metadata that the file's author stored with the model.
  [[nodiscard]] const std::map<std::string, std::string>& metadata() const;

  /// Runs the model on named inputs, and returns its outputs by name.
  [[nodiscard]] StateDict run(const StateDict& inputs) const;
  /// Runs a model that has one input and one output.
  [[nodiscard]] Tensor forward(const Tensor& x) const override;

  /// Writes a copy of the file that the model came from, with the current parameters and buffers
  /// in the file's own dtypes. External data goes into one file, named as `path` with ".data"
  /// added. It is an error if the original files have changed or gone, or would be replaced.
  void save(const std::filesystem::path& path) const;

  void members(nn::Members& member) override;

 private:
  Model(detail::OnnxProgram program, const LoadOptions& options);

  std::unique_ptr<detail::OnnxProgram> program_;
};

/// Returns the paths of a model's external data files, relative to its folder.
[[nodiscard]] WICK_API std::vector<std::string> external_files(std::span<const std::byte> bytes);
[[nodiscard]] WICK_API std::vector<std::string> external_files(const std::filesystem::path& path);

/// What an ONNX file contains, before any optimisation.
struct Summary {
  /// The exporter's name and version. It may be empty.
  std::string producer;
  std::int64_t opset = 0;
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
  /// The initializers that `Model` would treat as parameters, on the CPU.
  StateDict parameters;
  /// The number of nodes of each operator type, including those in subgraphs and functions.
  std::map<std::string, std::int64_t> operators;
  /// The operators, attributes and dtypes that Wick lacks. `Model::load` fails if there are any.
  std::vector<std::string> unsupported;
  std::map<std::string, std::string> metadata;
  std::vector<ValueInfo> inputs_with_defaults;
};

/// Describes a model, even one that Wick cannot run. It reads the weights too.
[[nodiscard]] WICK_API Summary summarize(const std::filesystem::path& path);

}  // namespace wick::onnx
