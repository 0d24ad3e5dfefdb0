// An op by name, with arguments that are mostly of the right kinds, and then its gradient.
#include <wick/wick.h>
#include <wick/wick.hpp>

#include <array>
#include <deque>
#include <limits>

#include "capi/handles.hpp"
#include "capi/scopes.hpp"
#include "fuzz/targets.hpp"

namespace wick::fuzz {
namespace {

constexpr int64_t kHuge = int64_t{1} << 40;
constexpr std::array<int64_t, 18> kIntegers{
    1,  0,  2,  3,     -1,        4,      -2,          5,         7,
    -3, 16, 65, kHuge, kHuge + 1, -kHuge, kHuge << 22, INT64_MAX, INT64_MIN};
constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr std::array kFloats{0.5,    0.0,  1.0,   2.0,
                             -1.0,   3.0,  1e-3,  1e300,
                             -1e300, kInf, -kInf, std::numeric_limits<double>::quiet_NaN()};
constexpr std::array<int64_t, 8> kSizes{2, 3, 1, 4, 0, 5, 2, 9};
constexpr std::array<int64_t, 6> kRanks{2, 1, 3, 4, 0, 5};
constexpr std::array kDTypes{DType::Float32,   DType::Int64,     DType::Bool,     DType::Float64,
                             DType::UInt8,     DType::Int8,      DType::Int16,    DType::Int32,
                             DType::Float16,   DType::Complex64, DType::BFloat16, DType::Complex32,
                             DType::Complex128};
constexpr std::array<std::string_view, 11> kTypes{
    "Tensor",        "Scalar",      "Ints",  "Floats",  "bool",          "double",
    "vector<Index>", "string_view", "DType", "int64_t", "vector<Tensor>"};

/// Past the end of its bytes, it makes the plainest choices.
class Chooser {
 public:
  explicit Chooser(std::string_view bytes) : rest_(bytes) {}

  wick_value argument(const wick_parameter_info& parameter) {
    const std::size_t choice = byte();
    if (choice == 255) return value_of(pick(kTypes));
    if (parameter.default_value != nullptr && choice % 2 == 0) return {};
    std::string_view type = parameter.type;
    if (type.starts_with("optional<")) type = type.substr(9, type.size() - 10);
    return value_of(type);
  }

 private:
  std::size_t byte() {
    if (rest_.empty()) return 0;
    const auto first = static_cast<unsigned char>(rest_[0]);
    rest_.remove_prefix(1);
    return first;
  }

  template <class T, std::size_t N>
  T pick(const std::array<T, N>& choices) {
    return choices[byte() % N];
  }

  Tensor values(const Shape& shape, DType dtype) {
    const std::size_t count = 1 + byte() % 4;
    std::vector<Tensor> cycle;
    for (std::size_t i = 0; i < count; ++i) {
      const bool whole = !is_floating_point(dtype) && !is_complex(dtype);
      cycle.push_back(whole ? tensor(pick(kIntegers)) : tensor(pick(kFloats), {DType::Float64}));
    }
    const Tensor places = arange(shape.numel()) % count;
    return stack(cycle).index({places}).reshape(shape).to(dtype);
  }

  wick_value some_tensor() {
    const std::size_t form = byte();
    // Most ops want tensors that match, and some must cope with one tensor twice.
    if (!last_.defined() || form % 4 == 1) {
      Shape shape;
      for (int64_t rank = pick(kRanks); rank > 0; --rank) shape.push_back(pick(kSizes));
      last_ = values(shape, pick(kDTypes));
    } else if (form % 4 == 2) {
      last_ = values(last_.shape(), pick(kDTypes));
    } else if (form % 4 == 0) {
      last_ = last_.detach().clone();
    }
    Tensor x = last_;
    if ((form & 4U) != 0 && x.dim() > 1) x = x.transpose(0, -1).contiguous().transpose(0, -1);
    if ((form & 24U) == 24U && x.numel() > 0) x = x.flatten()[0].expand(x.shape());
    if ((form & 32U) != 0 && (is_floating_point(x.dtype()) || is_complex(x.dtype())))
      x = x.detach().requires_grad_().clone();
    return wick_value_of(WICK_VALUE_TENSOR, static_cast<int64_t>(capi::new_tensor(x)));
  }

  wick_value some_scalar() {
    switch (byte() % 4) {
      case 0: return wick_int(pick(kIntegers));
      case 1: return wick_float(pick(kFloats));
      case 2: return value_of("bool");
      default: return {nullptr, WICK_VALUE_COMPLEX, 0, pick(kFloats), pick(kFloats), nullptr};
    }
  }

  wick_value some_index() {
    switch (byte() % 5) {
      case 0: return wick_int(pick(kIntegers));
      case 1: return some_tensor();
      case 2: return list_of("int64_t", 3, WICK_VALUE_SLICE);
      case 3: return wick_value_of(WICK_VALUE_NEW_AXIS, 0);
      default: return wick_value_of(WICK_VALUE_ELLIPSIS, 0);
    }
  }

  wick_value list_of(std::string_view type, int64_t count, int64_t kind = WICK_VALUE_LIST) {
    std::vector<wick_value>& items = lists_.emplace_back();
    for (int64_t i = 0; i < count; ++i) items.push_back(value_of(type));
    return {nullptr, kind, count, 0, 0, items.data()};
  }

  wick_value value_of(std::string_view type) {
    if (type == "Tensor" || type == "OptionalTensor") return some_tensor();
    if (type == "Operand") return byte() % 4 == 3 ? some_scalar() : some_tensor();
    if (type == "Scalar") return some_scalar();
    if (type == "Index") return some_index();
    if (type == "Ints" || type == "Shape") return list_of("int64_t", pick(kRanks));
    if (type == "Floats") return list_of("double", pick(kRanks));
    if (type.starts_with("vector<")) return list_of(type.substr(7, type.size() - 8), pick(kRanks));
    if (type == "bool" || type == "Flag") return wick_value_of(WICK_VALUE_BOOL, byte() % 2);
    if (type == "double") return wick_float(pick(kFloats));
    if (type == "DType") return wick_value_of(WICK_VALUE_DTYPE, static_cast<int>(pick(kDTypes)));
    if (type == "Device" || type == "Generator") return {};
    if (type != "string_view") return wick_int(pick(kIntegers));
    const std::string_view words = rest_.substr(0, rest_.find('\0'));
    rest_.remove_prefix(words.size());
    return {nullptr, WICK_VALUE_TEXT, std::ssize(words), 0, 0, words.begin()};
  }

  std::string_view rest_;
  Tensor last_;
  std::deque<std::vector<wick_value>> lists_;
};

void differentiate(wick_tensor result) {
  const UseScope uses;
  const Tensor y = capi::optional_tensor_at(result);
  if (!y.defined() || y.numel() > 1 << 16) return;
  (void)y.clone();
  if (y.requires_grad()) y.backward(ones_like(y), {.retain_graph = true});
}

}  // namespace

void call_by_name(std::string_view input) {
  const capi::CallbackScope scope;
  manual_seed(0);
  const std::string name(input.substr(0, input.find('\0')));
  int64_t number = 0;
  const wick_op_info* op = nullptr;
  capi::throw_if_error(wick_op_find(name.c_str(), &number));
  capi::throw_if_error(wick_op_get_info(number, &op));

  Chooser choose(input.substr(std::min(name.size() + 1, input.size())));
  std::vector<wick_value> arguments;
  for (const wick_parameter_info* parameter : std::span(op->parameters, op->parameter_count))
    arguments.push_back(wick_named(parameter->name, choose.argument(*parameter)));
  wick_value result{};
  capi::throw_if_error(wick_call(name.c_str(), {arguments.data(), std::ssize(arguments)}, &result));

  if (result.kind == WICK_VALUE_TENSOR) differentiate(result.integer);
  if (result.kind == WICK_VALUE_NONE && arguments[0].kind == WICK_VALUE_TENSOR)
    differentiate(arguments[0].integer);
  if (result.kind != WICK_VALUE_TENSORS) return;
  const std::unique_ptr<const void, void (*)(const void*)> owned(result.items, wick_buffer_free);
  const std::span results(static_cast<const wick_tensor*>(result.items), result.integer);
  for (const wick_tensor each : results.first(std::min<std::size_t>(results.size(), 4)))
    differentiate(each);
}

}  // namespace wick::fuzz
