// Models that were exported to ONNX, on Wick's own ops. Part of the models library.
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
  /// -1 if it may change from run to run.
  std::int64_t size = -1;
  /// What the file calls such a size, as in "batch". It may be empty.
  std::string name = {};
};

/// An input or an output, as the file declares it.
struct ValueInfo {
  std::string name;
  DType dtype = DType::Float32;
  /// None if not even the number of dimensions is declared.
  std::optional<std::vector<Dimension>> shape = {};
};

/// Such as "int64 [batch, 128]".
[[nodiscard]] WICK_API std::string to_string(const ValueInfo& value);

struct LoadOptions {
  Device device = {};
  /// Folds constants and fuses nodes. Without it, each node runs as the file has it.
  bool optimize = true;
  /// The bytes of the files that hold weights outside the model, by the names that `external_files`
  /// gives. `load` looks beside the model for those that are not here.
  std::map<std::string, std::span<const std::byte>> external_data = {};
};

/// The file's weights are its parameters, under the file's names. Any number of threads may run it
/// at once. It computes what the file says, and a run never changes a batch norm's statistics. A
/// Dropout that was exported in training mode is an error unless the module is in training mode.
class WICK_API Model : public nn::Layer {
 public:
  Model(Model&& other) noexcept;
  Model& operator=(Model&& other) noexcept;
  ~Model() override;

  /// A model that needs anything which Wick lacks is refused, with the whole list.
  [[nodiscard]] static Model load(const std::filesystem::path& path,
                                  const LoadOptions& options = {});
  /// `load` from the bytes of a file. It copies what it needs of them.
  [[nodiscard]] static Model load_bytes(std::span<const std::byte> bytes,
                                        const LoadOptions& options = {});

  [[nodiscard]] const std::vector<ValueInfo>& inputs() const;
  [[nodiscard]] const std::vector<ValueInfo>& outputs() const;
  /// The text that the file's author stored with it.
  [[nodiscard]] const std::map<std::string, std::string>& metadata() const;

  /// From each input to each output, by name.
  [[nodiscard]] StateDict run(const StateDict& inputs) const;
  /// `run`, for a model with one input and one output.
  [[nodiscard]] Tensor forward(const Tensor& x) const override;

  void members(nn::Members& member) override;

 private:
  Model(detail::OnnxProgram program, const LoadOptions& options);

  std::unique_ptr<detail::OnnxProgram> program_;
};

/// The files outside a model that hold its weights, as paths from its folder.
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
  /// The number of nodes of each operator type, including those in subgraphs.
  std::map<std::string, std::int64_t> operators;
  /// The operators, attributes and dtypes that Wick lacks. `Model::load` fails if there are any.
  std::vector<std::string> unsupported;
  std::map<std::string, std::string> metadata;
};

/// Describes a model, even one that Wick cannot run. It reads the weights too.
[[nodiscard]] WICK_API Summary summarize(const std::filesystem::path& path);

}  // namespace wick::onnx
