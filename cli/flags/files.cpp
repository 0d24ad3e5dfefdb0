#include "flags/flags.hpp"
#include "tensor_files.hpp"

namespace wick::cli {
namespace {

constexpr const char* kFormats =
    "Safetensors, .npy, .npz, a PyTorch checkpoint, or an index of shards";

void add_inspect(CLI::App& app) {
  static std::string path;
  static bool json = false;
  CLI::App& command =
      *app.add_subcommand("inspect", "List the names, dtypes and shapes in a file of tensors");
  command.add_option("FILE", path, kFormats)->required();
  command.add_flag("--json", json, "Print them as one JSON object");
  command.callback([] { inspect(path, json); });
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
  CLI::App& command = *app.add_subcommand("convert", "Write a file of tensors in another format");
  command.add_option("IN", settings.in, kFormats)->required();
  command.add_option("OUT", settings.out, "A name that ends in .safetensors, .npz or .npy")
      ->required()
      ->check([](const std::string& path) -> std::string {
        if (is_convertible_to(path)) return {};
        return "Wick writes .safetensors, .npz and .npy, and " + path + " ends in none of them";
      });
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
  command.callback([] { convert(settings); });
}

}  // namespace

void add_file_commands(CLI::App& app) {
  add_inspect(app);
  add_convert(app);
}

}  // namespace wick::cli
