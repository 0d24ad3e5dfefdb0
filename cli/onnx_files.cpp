#include "onnx_files.hpp"

#include <wick/autograd.hpp>
#include <wick/file.hpp>
#include <wick/io.hpp>
#include <wick/onnx.hpp>

#include <algorithm>
#include <functional>
#include <iostream>

#include "activity.hpp"
#include "bad_usage.hpp"
#include "extension.hpp"
#include "format.hpp"
#include "json_text.hpp"
#include "overwrite_guard.hpp"
#include "printable.hpp"

namespace wick::cli {
namespace {

using onnx::ValueInfo;

std::string size_as_json(const onnx::Dimension& dimension) {
  if (dimension.size >= 0) return json_number(dimension.size);
  return dimension.name.empty() ? "null" : json_string(dimension.name);
}

std::string value_as_json(const ValueInfo& value) {
  JsonMembers members;
  members.emplace_back("name", json_string(value.name));
  members.emplace_back("dtype", json_string(to_string(value.dtype)));
  members.emplace_back("shape", value.shape ? json_array(*value.shape, size_as_json) : "null");
  if (!value.labels.empty()) members.emplace_back("labels", json_array(value.labels, json_string));
  if (value.is_sequence) members.emplace_back("sequence", "true");
  if (value.is_optional) members.emplace_back("optional", "true");
  return json_object(members);
}

void print_onnx_json(const onnx::Summary& summary) {
  const auto parameter_as_json = [](const StateDict::Entry& entry) {
    const auto& [name, x] = entry;
    return tensor_as_json(name, to_string(x.dtype()), to_string(x.shape()));
  };
  JsonMembers operators;
  for (const auto& [type, count] : summary.operators)
    operators.emplace_back(type, json_number(count));
  std::cout << printable(
                   json_object({{"format", json_string("onnx")},
                                {"producer", json_string(summary.producer)},
                                {"opset", json_number(summary.opset)},
                                {"inputs", json_array(summary.inputs, value_as_json)},
                                {"inputs_with_defaults",
                                 json_array(summary.inputs_with_defaults, value_as_json)},
                                {"outputs", json_array(summary.outputs, value_as_json)},
                                {"tensors", json_array(summary.parameters, parameter_as_json)},
                                {"operators", json_object(operators)},
                                {"lacking", json_array(summary.unsupported, json_string)},
                                {"metadata", metadata_as_json(summary.metadata)}}))
            << '\n';
}

std::string first_labels(const std::vector<std::string>& labels) {
  constexpr std::size_t kShown = 10;
  if (labels.empty()) return {};
  const std::span shown = std::span(labels).first(std::min(labels.size(), kShown));
  return text("  {}: {}{}", counted(labels.size(), "label"), join(shown, json_string),
              labels.size() > kShown ? ", ..." : "");
}

void print_values(std::string_view heading, const std::vector<ValueInfo>& values) {
  std::cout << heading << ":\n";
  for (const ValueInfo& value : values)
    std::cout << "  "
              << printable(value.name + "  " + to_string(value) + first_labels(value.labels))
              << '\n';
}

void print_description(const onnx::Summary& summary) {
  std::cout << text("ONNX, operator set {}{}{}\n", summary.opset,
                    summary.producer.empty() ? "" : ", from ", printable(summary.producer));
  print_values("inputs", summary.inputs);
  std::vector<ValueInfo> settings = summary.inputs_with_defaults;
  std::erase_if(settings,
                [&](const ValueInfo& input) { return summary.parameters.contains(input.name); });
  if (!settings.empty()) print_values("inputs with defaults", settings);
  print_values("outputs", summary.outputs);
  std::int64_t elements = 0;
  for (const auto& entry : summary.parameters) elements += entry.second.numel();
  const auto count = [](const auto& entry) { return text("{} {}", entry.second, entry.first); };
  std::cout << text("parameters: {} in {}\nnodes: {}\n", elements,
                    counted(summary.parameters.size(), "tensor"),
                    printable(join(summary.operators, count)))
            << metadata_as_lines(summary.metadata);
}

/// Loading would pass over an array of strings, and an input's default would then stand in for it.
void check_inputs_are_tensors(const onnx::Model& model, const std::string& path) {
  const FileCatalog catalog = read_catalog(path);
  Metadata others = catalog.skipped;
  for (const TensorInfo& x : catalog.tensors) {
    if (!x.dtype) others[x.name] = "an array of " + x.dtype_name;
  }
  const bool has_no_tensor = others.size() == catalog.skipped.size() + catalog.tensors.size();
  for (const auto* inputs : {&model.inputs(), &model.inputs_with_defaults()}) {
    for (const ValueInfo& input : *inputs) {
      const bool takes_strings = !input.labels.empty();
      auto found = others.find(input.name);
      if (found == others.end() && takes_strings && has_no_tensor) found = others.begin();
      if (found == others.end()) continue;
      fail(ErrorKind::Value, R"("{}" in {} is {}, but the input "{}" takes {})", found->first, path,
           found->second, input.name,
           takes_strings
               ? "its strings as int64 indices into its labels, which `wick inspect` lists"
               : to_string(input));
    }
  }
}

StateDict inputs_for(const onnx::Model& model, const RunSettings& settings) {
  if (settings.in.empty()) return {};
  check_inputs_are_tensors(model, settings.in);
  StateDict inputs = load(settings.in, {.device = settings.device});
  // A file of one tensor may have no name for it.
  if (model.inputs().size() == 1 && inputs.size() == 1 && inputs.contains("tensor"))
    return {{model.inputs()[0].name, inputs.at("tensor")}};
  return inputs;
}

/// The model's file, and those that hold its external data.
std::vector<std::string> files_of_model(const std::string& model) {
  std::vector<std::string> paths{model};
  try {
    for (const std::string& location : onnx::external_files(model))
      paths.push_back((std::filesystem::path(model).parent_path() / location).string());
  } catch (const Error& error) {
    // Loading will refuse a damaged model too, and by its name.
    if (error.kind() != ErrorKind::Format) throw;
  }
  return paths;
}

std::vector<std::string> files_read_by(const std::string& model,
                                       std::initializer_list<std::string> tensor_files) {
  std::vector<std::string> paths = files_of_model(model);
  for (const std::string& tensors : tensor_files) {
    if (!tensors.empty()) std::ranges::move(files_of_tensors(tensors), std::back_inserter(paths));
  }
  return paths;
}

void refuse_renaming(const LoadOptions& names) {
  if (names.select.empty() && names.strip_prefix.empty() && names.rename.empty()) return;
  throw BadUsage("for ONNX, --select, --strip-prefix and --rename apply to the file of --weights");
}

}  // namespace

bool is_onnx(const std::string& path) {
  if (extension_of(path) == ".onnx") return true;
  const std::string start = read_file(path, 8);
  // An ONNX file starts with its IR version and the protobuf tag of a later field. A safetensors
  // file starts with a 64-bit length, whose high bytes are zero.
  return start.size() == 8 && start[0] == 8 && start[1] > 0 && start[1] < 32 &&
         std::string_view("\x12\x1a\x22\x28\x32\x3a\x42").find(start[2]) != std::string::npos &&
         !start.ends_with(std::string(4, '\0'));
}

void inspect_onnx(const std::string& path, bool json) try {
  set_activity("reading " + path);
  const onnx::Summary summary = onnx::summarize(path);
  (json ? print_onnx_json : print_description)(summary);
  if (summary.unsupported.empty()) return;
  fail(ErrorKind::Format, "{} needs what Wick lacks: {}", path,
       join(summary.unsupported, std::identity(), "; "));
} catch (const Error& error) {
  throw Error(error.kind(), printable_error(error.what()));
}

void run_onnx(const RunSettings& settings) try {
  set_activity("loading " + settings.model);
  check_output(settings.out, "--out",
               files_read_by(settings.model, {settings.in, settings.weights}));
  const NoGrad no_grad;
  onnx::Model model = onnx::Model::load(settings.model, {.device = settings.device});
  if (!settings.weights.empty()) model.load_state_dict(load(settings.weights));
  set_activity("running " + settings.model + (settings.in.empty() ? "" : " on " + settings.in));
  const StateDict outputs = model.run(inputs_for(model, settings));
  set_activity("writing " + settings.out);
  save(outputs, settings.out);
  for (const auto& [name, y] : outputs)
    std::cout << text("{}  {} {}\n", printable(name), to_string(y.dtype()), to_string(y.shape()));
  std::cout << text("wrote {} to {}\n", counted(outputs.size(), "tensor"), settings.out);
} catch (const Error& error) {
  throw Error(error.kind(), printable_error(error.what()));
}

void convert_onnx(const ConvertSettings& settings, const std::string& weights) try {
  if (settings.dtype || settings.quantize)
    throw BadUsage("an ONNX model keeps its file's dtypes, so it takes no --dtype or --quantize");
  if (weights.empty()) refuse_renaming(settings.options);
  set_activity("loading " + settings.in);
  const std::vector<std::string> inputs = files_read_by(settings.in, {weights});
  check_output(settings.out, "the output", inputs);
  refuse_to_overwrite(settings.out + ".data", "the output's data file", inputs);
  onnx::Model model = onnx::Model::load(settings.in, {.optimize = false});
  if (!weights.empty()) model.load_state_dict(load(weights, settings.options));
  set_activity("writing " + settings.out);
  model.save(settings.out);
  std::cout << text("wrote {} to {}\n", counted(model.state_dict().size(), "weight"),
                    join(files_of_model(settings.out), std::identity(), " and "));
} catch (const Error& error) {
  throw Error(error.kind(), printable_error(error.what()));
}

void extract_onnx_weights(const ConvertSettings& settings) try {
  refuse_renaming(settings.options);
  set_activity("loading " + settings.in);
  check_output(settings.out, "the output", files_of_model(settings.in));
  StateDict weights = onnx::Model::load(settings.in, {.optimize = false}).state_dict();
  if (weights.empty()) {
    fail(ErrorKind::Value,
         "{} has no parameters or buffers: a quantized or classical model's weights are constants",
         settings.in);
  }
  weights.source = settings.in;
  write_converted(std::move(weights), settings);
} catch (const Error& error) {
  throw Error(error.kind(), printable_error(error.what()));
}

}  // namespace wick::cli
