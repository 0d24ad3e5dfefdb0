#include "tensor_files.hpp"

#include <algorithm>
#include <iostream>
#include <utility>

#include "activity.hpp"
#include "base/text.hpp"
#include "io/formats.hpp"
#include "io/naming.hpp"
#include "models/hub/casting.hpp"
#include "overwrite_guard.hpp"
#include "printable.hpp"

namespace wick::cli {
namespace {

using files::Catalog;
using files::StoredTensor;

constexpr std::size_t kWidestName = 80;

void print_json(const Catalog& catalog) {
  std::cout << text(R"({{"format": "{}", "tensors": [)", catalog.format);
  const char* comma = "";
  for (const StoredTensor& tensor : catalog.tensors) {
    std::cout << text(R"({}{{"name": {}, "dtype": {}, "shape": {}}})", std::exchange(comma, ", "),
                      in_quotes(tensor.name), in_quotes(tensor.type.name), tensor.shape);
  }
  std::cout << R"(], "metadata": )" << metadata_as_json(catalog.metadata) << "}\n";
}

void print_table(const Catalog& catalog) {
  std::size_t names = 0;
  std::size_t dtypes = 0;
  std::uint64_t elements = 0;
  for (const StoredTensor& tensor : catalog.tensors) {
    names = std::clamp(printable(tensor.name).size(), names, kWidestName);
    dtypes = std::clamp(printable(tensor.type.name).size(), dtypes, kWidestName);
    elements += tensor.shape.numel();
  }
  for (const StoredTensor& tensor : catalog.tensors) {
    std::cout << text("{:{}}  {:{}}  {}{}\n", printable(tensor.name), names,
                      printable(tensor.type.name), dtypes, tensor.shape,
                      tensor.type.dtype ? "" : "  (a dtype that Wick lacks)");
  }
  std::cout << text("{}: {}, {}\n", catalog.format, counted(catalog.tensors.size(), "tensor"),
                    counted(elements, "element"));
  std::cout << metadata_as_lines(catalog.metadata);
}

Catalog catalog_of(const std::string& path) {
  return files::read_catalog(std::make_shared<files::Source>(path, false));
}

bool strips_nothing(const ConvertSettings& settings) {
  const std::string& prefix = settings.options.strip_prefix;
  if (prefix.empty()) return false;
  Catalog catalog = catalog_of(settings.in);
  files::select_and_rename(catalog, {.select = settings.options.select});
  return std::ranges::none_of(catalog.tensors,
                              [&](const StoredTensor& x) { return x.name.starts_with(prefix); });
}

/// Messages quote names from the file, and end with advice in the library's terms.
[[noreturn]] void fail_printably(const Error& error) {
  constexpr std::string_view kOption = "`select`";
  std::string message = printable(error.what());
  if (message.ends_with(kOption))
    message.replace(message.size() - kOption.size(), kOption.size(), "--select");
  if (message.ends_with("bfloat16, which NumPy cannot hold: cast it first"))
    message += ", with --dtype float32";
  throw Error(error.kind(), message);
}

}  // namespace

void inspect(const std::string& path, bool json) try {
  set_activity("reading " + path);
  const Catalog catalog = catalog_of(path);
  // What stands beside a pickled class is still listed, so that it can be selected.
  if (catalog.obstacles.empty() || !catalog.tensors.empty())
    (json ? print_json : print_table)(catalog);
  if (catalog.obstacles.empty()) return;
  const char* way_out = ". To take another part of this file, use wick convert --select";
  throw Error(ErrorKind::Format,
              catalog.obstacles.front().message + (catalog.tensors.empty() ? "" : way_out));
} catch (const Error& error) {
  fail_printably(error);
}

bool is_convertible_to(const std::string& path) {
  const std::string extension = files::extension_of(path);
  return extension == ".safetensors" || extension == ".npz" || extension == ".npy";
}

std::vector<std::string> files_of_tensors(const std::string& path) {
  std::vector<std::string> paths = catalog_of(path).shards;
  paths.push_back(path);
  return paths;
}

void convert(const ConvertSettings& settings) try {
  set_activity("reading " + settings.in);
  check_output(settings.out, "the output", files_of_tensors(settings.in));
  // Copied, because a mapped file's checksums go unchecked.
  StateDict state = load(settings.in, settings.options);
  if (settings.dtype) models::cast_floats(state, *settings.dtype);
  if (strips_nothing(settings)) {
    std::cerr << text("wick: no name starts with {}, so --strip-prefix changes nothing\n",
                      in_quotes(settings.options.strip_prefix));
  }
  const bool holds_metadata = files::extension_of(settings.out) == ".safetensors";
  const std::size_t left_out = holds_metadata ? 0 : std::exchange(state.metadata, {}).size();
  set_activity("writing " + settings.out);
  save(state, settings.out);
  if (left_out > 0) {
    std::cerr << text("wick: NumPy's formats hold no metadata, so that is left out ({})\n",
                      counted(left_out, "key"));
  }
  std::cout << text("wrote {} to {}\n", counted(state.size(), "tensor"), settings.out);
} catch (const Error& error) {
  fail_printably(error);
}

}  // namespace wick::cli
