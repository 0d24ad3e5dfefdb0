#include "models/onnx/classical/preparation.hpp"

#include <algorithm>

#include "models/onnx/signature.hpp"
#include "models/onnx/strings.hpp"

namespace wick::onnx::classical {

std::span<const int64_t> Preparation::ints(std::string_view name) const {
  const auto* list = find<Shape>(name);
  return list != nullptr ? Sizes(*list) : Sizes();
}

std::span<const std::string> Preparation::words(std::string_view name) const {
  if (const auto* list = find<std::vector<std::string>>(name)) return *list;
  return {};
}

std::vector<double> Preparation::reals(const std::string& name) const {
  const std::string key = has(name + "_as_tensor") ? name + "_as_tensor" : name;
  if (has(key) && std::holds_alternative<Tensor>(given_.at(key)))
    return values(key).to_vector<double>();
  return get<std::vector<double>>(key);
}

Tensor Preparation::floats(const std::string& name) const {
  return on_cpu(reals(name), DType::Float32);
}

Tensor Preparation::values(std::string_view name) const {
  if (!has(name)) fail(ErrorKind::Format, "its attribute {} is missing", name);
  const Attribute& value = given_.find(name)->second;
  if (const auto* x = std::get_if<Tensor>(&value)) return x->reshape({x->numel()});
  if (const auto* list = std::get_if<Shape>(&value)) return on_cpu(*list);
  if (const auto* list = std::get_if<std::vector<double>>(&value))
    return on_cpu(*list, DType::Float32);
  return codes_of(get<std::vector<std::string>>(name));
}

std::string_view Preparation::one_of(std::initializer_list<std::string_view> names) const {
  // Some exporters write the other list too, with nothing in it.
  const auto is_given = [&](std::string_view name) {
    return has(name) && values(name).numel() > 0;
  };
  if (std::ranges::count_if(names, is_given) != 1)
    fail(ErrorKind::Format, "it needs exactly one of {}",
         listed(names, [](std::string_view name) { return std::string(name); }));
  return *std::ranges::find_if(names, is_given);
}

int64_t Preparation::version() const {
  const auto found = program_.other_opsets.find("ai.onnx.ml");
  return found != program_.other_opsets.end() ? found->second : 1;
}

bool Preparation::has_strings(std::string_view name) const {
  return has(name) && std::holds_alternative<std::vector<std::string>>(given_.find(name)->second);
}

Tensor Preparation::codes_of(const std::vector<std::string>& words) const {
  return on_cpu(intern(program_, words));
}

bool Preparation::input_has_strings() const { return holds_strings(program_, node_.input(0)); }

void Preparation::input_is_one_of(const Tensor& codes) {
  node_.known_strings = codes.to_vector<int64_t>();
}

void Preparation::output_is_one_of(const Tensor& codes) {
  if (!node_.outputs.empty() && node_.outputs[0] != kAbsent)
    declare_strings(program_, node_.outputs[0], codes.to_vector<int64_t>());
}

void check_length(int64_t length, int64_t expected, std::string_view name) {
  if (length != expected)
    fail(ErrorKind::Format, "its {} has {} items, not {}", name, length, expected);
}

Tensor as_matrix(const Tensor& list, int64_t rows, std::string_view name) {
  if (rows < 1 || list.numel() == 0 || list.numel() % rows != 0)
    fail(ErrorKind::Format, "its {} has {} items, which make no {} rows", name, list.numel(), rows);
  return list.view({rows, -1});
}

Tensor input_rows(const Call& c) {
  const Tensor x = c[0];
  check_rank(x, 1, 2, "the input");
  return x.dim() == 1 ? x.unsqueeze(0) : x;
}

}  // namespace wick::onnx::classical
