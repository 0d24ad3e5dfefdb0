// The flags of `wick inspect`, `wick convert` and `wick run`.
#include "bad_usage.hpp"
#include "extension.hpp"
#include "flags/flags.hpp"
#include "onnx_files.hpp"
#include "tensor_files.hpp"

namespace wick::cli {
namespace {

constexpr const char* kFormats =
    "Safetensors, .npy, .npz, GGUF, a PyTorch checkpoint, or an index of shards";
constexpr const char* kWritten = "A name that ends in .safetensors, .npz or .npy";

/// Returns the error message, or an empty string if Wick can write this format.
std::string written(const std::string& path) {
  if (is_convertible_to(path)) return {};
  return "Wick writes .safetensors, .npz and .npy, and " + path + " ends in none of them";
}

std::string converted(const std::string& path) {
  const std::string extension = extension_of(path);
  if (is_convertible_to(path) || extension == ".gguf" || extension == ".onnx") return {};
  return "Wick writes .safetensors, .npz, .npy, .gguf and .onnx, and " + path +
         " ends in none of them";
}

void add_inspect(CLI::App& app) {
  static std::string path;
  static bool json = false;
  CLI::App& command =
      *app.add_subcommand("inspect", "List the tensors in a file, or describe an ONNX model");
  command.add_option("FILE", path, std::string(kFormats) + "; or an ONNX model")->required();
  command.add_flag("--json", json, "Print them as one JSON object");
  command.callback([] { (is_onnx(path) ? inspect_onnx : inspect)(path, json); });
}

void add_rename_flag(CLI::App& command, std::map<std::string, std::string>& rename) {
  const auto add = [&rename](const std::vector<std::string>& rules) {
    for (const std::string& rule : rules) {
      const std::size_t sign = rule.find('=');
      if (sign == std::string::npos)
        throw CLI::ValidationError("--rename", '"' + rule + "\" is not of the form OLD=NEW");
      if (!rename.emplace(rule.substr(0, sign), rule.substr(sign + 1)).second)
        throw CLI::ValidationError("--rename", '"' + rule.substr(0, sign) + "\" comes twice");
    }
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--rename", add, "Renames a tensor, or all below a dotted name; may be repeated")
      ->allow_extra_args(false)
      ->type_name("OLD=NEW");
}

void add_dtype_flag(CLI::App& command, std::optional<DType>& dtype) {
  const auto parse = [&dtype](const std::string& name) {
    for (const DType each : {DType::Float16, DType::BFloat16, DType::Float32, DType::Float64}) {
      if (to_string(each) == name) dtype = each;
    }
    if (!dtype) throw CLI::ValidationError("--dtype", '"' + name + "\" is not a floating dtype");
  };
  command
      .add_option_function<std::string>(
          "--dtype", parse, "Casts the floating tensors: float16, bfloat16, float32 or float64")
      ->type_name("NAME");
}

void add_convert(CLI::App& app) {
  static ConvertSettings settings;
  static std::string weights;
  CLI::App& command = *app.add_subcommand(
      "convert", "Write tensors in another format, a model as GGUF, or new weights into ONNX");
  command.add_option("IN", settings.in, std::string(kFormats) + "; or for GGUF and ONNX, a model")
      ->required();
  command
      .add_option("OUT", settings.out,
                  "A name that ends in .safetensors, .npz, .npy, .gguf or .onnx")
      ->required()
      ->check(converted);
  command
      .add_option("--select", settings.options.select,
                  "Takes only what is below this dotted name, such as state_dict")
      ->type_name("NAME");
  command
      .add_option("--strip-prefix", settings.options.strip_prefix,
                  "Taken off the names that start with it")
      ->type_name("TEXT");
  add_rename_flag(command, settings.options.rename);
  add_dtype_flag(command, settings.dtype);
  add_quantize_flag(command, settings.quantize);
  command.add_option("--weights", weights, "For ONNX: saved weights, to write in place of its own")
      ->type_name("FILE");
  command.callback([] {
    const std::string extension = extension_of(settings.out);
    if (extension == ".onnx") {
      convert_onnx(settings, weights);
      return;
    }
    if (!weights.empty()) throw BadUsage("--weights is for an output that ends in .onnx");
    if (extension == ".gguf") {
      convert_model(settings);
      return;
    }
    if (settings.quantize) throw BadUsage("--quantize is for an output that ends in .gguf");
    (is_onnx(settings.in) ? extract_onnx_weights : convert)(settings);
  });
}

}  // namespace

void add_run_command(CLI::App& app) {
  static RunSettings settings;
  CLI::App& command = *app.add_subcommand("run", "Run an ONNX model on a file of tensors");
  command.add_option("MODEL", settings.model, "An ONNX file")->required();
  command.add_option("--in", settings.in, "The inputs, under the model's names for them")
      ->type_name("FILE");
  command.add_option("--out", settings.out, kWritten)
      ->required()
      ->check(written)
      ->type_name("FILE");
  command.add_option("--weights", settings.weights, "Saved weights, to use in place of its own")
      ->type_name("FILE");
  add_device_flag(command, settings.device);
  add_threads_flag(command);
  command.callback([] { run_onnx(settings); });
}

void add_file_commands(CLI::App& app) {
  add_inspect(app);
  add_convert(app);
}

}  // namespace wick::cli
