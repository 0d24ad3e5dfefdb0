#include "tensor_files.hpp"

#include <wick/file.hpp>
#include <wick/models/gguf.hpp>

#include <algorithm>
#include <iostream>
#include <utility>

#include "activity.hpp"
#include "bad_usage.hpp"
#include "extension.hpp"
#include "format.hpp"
#include "json_text.hpp"
#include "overwrite_guard.hpp"
#include "pretrained.hpp"
#include "printable.hpp"

namespace wick::cli {
namespace {

constexpr std::size_t kMaxColumnWidth = 80;

void print_json(const FileCatalog& catalog) {
  const auto to_json = [](const TensorInfo& x) {
    return tensor_as_json(x.name, x.dtype_name, to_string(x.shape));
  };
  JsonMembers members{{"format", json_string(catalog.format)},
                      {"tensors", json_array(catalog.tensors, to_json)},
                      {"metadata", metadata_as_json(catalog.metadata)}};
  if (!catalog.skipped.empty()) members.emplace_back("skipped", metadata_as_json(catalog.skipped));
  std::cout << printable(json_object(members)) << '\n';
}

void print_table(const FileCatalog& catalog) {
  std::size_t names = 0;
  std::size_t dtypes = 0;
  std::uint64_t elements = 0;
  for (const TensorInfo& tensor : catalog.tensors) {
    names = std::clamp(printable(tensor.name).size(), names, kMaxColumnWidth);
    dtypes = std::clamp(printable(tensor.dtype_name).size(), dtypes, kMaxColumnWidth);
    elements += tensor.shape.numel();
  }
  for (const TensorInfo& tensor : catalog.tensors) {
    std::cout << text("{:{}}  {:{}}  {}{}\n", printable(tensor.name), names,
                      printable(tensor.dtype_name), dtypes, to_string(tensor.shape),
                      tensor.dtype ? "" : "  (a dtype that Wick lacks)");
  }
  std::cout << text("{}: {}, {}\n", catalog.format, counted(catalog.tensors.size(), "tensor"),
                    counted(elements, "element"));
  std::cout << metadata_as_lines(catalog.metadata);
  if (!catalog.skipped.empty()) std::cout << "\npassed over:\n";
  for (const auto& [name, what] : catalog.skipped)
    std::cout << printable(text("  {}: {}", name, what)) << '\n';
}

bool strips_nothing(const ConvertSettings& settings) {
  const std::string& prefix = settings.options.strip_prefix;
  if (prefix.empty()) return false;
  const FileCatalog catalog = read_catalog(settings.in, {.select = settings.options.select});
  return std::ranges::none_of(catalog.tensors,
                              [&](const TensorInfo& x) { return x.name.starts_with(prefix); });
}

/// Escapes the names that the message quotes from the file, and turns the library's options into
/// the program's flags.
[[noreturn]] void fail_printably(const Error& error) {
  constexpr std::string_view kOption = "`select`";
  std::string message = printable_error(error.what());
  if (message.ends_with(kOption))
    message.replace(message.size() - kOption.size(), kOption.size(), "--select");
  if (message.ends_with("bfloat16, which NumPy cannot hold: cast it first"))
    message += ", with --dtype float32";
  throw Error(error.kind(), message);
}

}  // namespace

void inspect(const std::string& path, bool json) try {
  set_activity("reading " + path);
  const FileCatalog catalog = read_catalog(path);
  // The tensors beside an unsupported object are still listed, so that the user can select them.
  if (catalog.unsupported.empty() || !catalog.tensors.empty())
    (json ? print_json : print_table)(catalog);
  if (catalog.unsupported.empty()) return;
  const char* way_out = ". To take another part of this file, use wick convert --select";
  throw Error(ErrorKind::Format,
              catalog.unsupported.front() + (catalog.tensors.empty() ? "" : way_out));
} catch (const Error& error) {
  fail_printably(error);
}

bool is_convertible_to(const std::string& path) {
  const std::string extension = extension_of(path);
  return extension == ".safetensors" || extension == ".npz" || extension == ".npy";
}

std::vector<std::string> files_of_tensors(const std::string& path) {
  std::vector<std::string> paths;
  for (const std::filesystem::path& shard : read_catalog(path).shards)
    paths.push_back(shard.string());
  paths.push_back(path);
  return paths;
}

void convert_model(const ConvertSettings& settings) try {
  const LoadOptions& names = settings.options;
  if (!names.select.empty() || !names.strip_prefix.empty() || !names.rename.empty())
    throw BadUsage("--select, --strip-prefix and --rename are for files of tensors, not for GGUF");
  check_writable(settings.out);
  prepare_model(settings.in);
  if (const std::filesystem::path model = models::find_model(settings.in); !is_directory(model))
    refuse_to_overwrite(settings.out, "the output", files_of_tensors(model.string()));
  set_activity("converting " + settings.in);
  models::convert_to_gguf(settings.in, settings.out, {settings.dtype, settings.quantize});
  std::cout << text("wrote {} to {}\n",
                    counted(read_catalog(settings.out).tensors.size(), "tensor"), settings.out);
} catch (const Error& error) {
  fail_printably(error);
}

void convert(const ConvertSettings& settings) try {
  set_activity("reading " + settings.in);
  check_output(settings.out, "the output", files_of_tensors(settings.in));
  // The file is not memory-mapped, because checksums are verified only for data that is copied.
  StateDict state = load(settings.in, settings.options);
  if (strips_nothing(settings)) {
    std::cerr << text("wick: no name starts with {}, so --strip-prefix changes nothing\n",
                      in_quotes(settings.options.strip_prefix));
  }
  write_converted(std::move(state), settings);
} catch (const Error& error) {
  fail_printably(error);
}

void write_converted(StateDict state, const ConvertSettings& settings) {
  if (settings.dtype) cast_floats(state, *settings.dtype);
  const bool holds_metadata = extension_of(settings.out) == ".safetensors";
  const std::size_t left_out = holds_metadata ? 0 : std::exchange(state.metadata, {}).size();
  set_activity("writing " + settings.out);
  save(state, settings.out);
  for (const auto& [name, what] : state.skipped)
    std::cerr << printable(text("wick: passed over {}: {}", in_quotes(name), what)) << '\n';
  if (left_out > 0) {
    std::cerr << text("wick: NumPy's formats hold no metadata, so that is left out ({})\n",
                      counted(left_out, "key"));
  }
  std::cout << text("wrote {} to {}\n", counted(state.size(), "tensor"), settings.out);
}

}  // namespace wick::cli
