#include "capi/arguments.hpp"

#include <complex>

#include "base/for_models.hpp"

namespace wick::capi {
namespace {

std::span<const wick_value> list_of(const wick_value& value) {
  return checked_list(static_cast<const wick_value*>(value.items), value.integer);
}

std::optional<Index> index_of(const wick_value& value) {
  if (value.kind == WICK_VALUE_INT) return value.integer;
  if (value.kind == WICK_VALUE_TENSOR) return tensor_at(value.integer);
  if (value.kind == WICK_VALUE_NEW_AXIS) return NewAxis();
  if (value.kind == WICK_VALUE_ELLIPSIS) return Ellipsis();
  if (value.kind != WICK_VALUE_SLICE) return std::nullopt;
  const std::span parts = checked_list(static_cast<const wick_value*>(value.items), 3);
  const auto read = [&](int i, auto& to) {
    return parts[i].kind == WICK_VALUE_NONE || convert(parts[i], to);
  };
  Slice slice;
  return read(0, slice.start) && read(1, slice.stop) && read(2, slice.step)
             ? std::optional<Index>(slice)
             : std::nullopt;
}

std::string describe(const wick_value& value) {
  static constexpr std::array kKinds{"none",
                                     "a bool",
                                     "",
                                     "a float",
                                     "a complex number",
                                     "a tensor",
                                     "a handle",
                                     "a dtype",
                                     "a device",
                                     "this list",
                                     "a list of integers",
                                     "a list of tensors",
                                     "a slice",
                                     "a new axis",
                                     "an ellipsis"};
  if (value.kind == WICK_VALUE_INT) return text("the integer {}", value.integer);
  if (std::string_view given; convert(value, given)) return text(R"("{}")", given);
  return value.kind >= 0 && value.kind < std::ssize(kKinds)
             ? kKinds[value.kind]
             : text("a value of kind {}", value.kind);
}

[[noreturn]] void fail_name(std::string_view name, Parameters parameters) {
  std::string names;
  for (const wick_parameter_info* parameter : parameters)
    names += text("{}{}", names.empty() ? "" : ", ", parameter->name);
  fail(ErrorKind::Value, "there is no parameter {}: {}", name,
       names.empty() ? "it has none" : "it has " + names);
}

}  // namespace

WICK_FOR_MODELS Arguments::Arguments(Parameters parameters, std::span<const wick_value> values,
                                     bool in_order)
    : parameters_(parameters) {
  // Fast path: most calls pass only leading positional arguments, which cannot be duplicates.
  std::size_t next = 0;
  for (; next < std::min(values.size(), parameters.size()); ++next) {
    if (values[next].name != nullptr || parameters[next]->is_option != 0) break;
    values_[next] = &values[next];
  }
  given_ = (1U << next) - 1;
  for (const wick_value& value : values.subspan(next)) {
    std::size_t position = 0;
    if (in_order || value.name == nullptr) {
      position = next++;
      if (position >= parameters.size() || (!in_order && parameters[position]->is_option != 0)) {
        fail(ErrorKind::Value, "it takes {} arguments by position, and options by name", position);
      }
    } else {
      while (position < parameters.size() &&
             std::strcmp(parameters[position]->name, value.name) != 0)
        ++position;
      if (position == parameters.size()) fail_name(value.name, parameters);
    }
    // If a name is given twice, the later value wins, so that an option can override a preset.
    const wick_value* earlier = value_at(position);
    values_.at(position) = &value;
    given_ |= 1U << position;
    if (earlier != nullptr && (earlier->name == nullptr || value.name == nullptr)) {
      fail(ErrorKind::Value, "{} is given by position and by name", parameters[position]->name);
    }
  }
}

WICK_FOR_MODELS void Arguments::check_optional(std::size_t position) const {
  if (parameters_[position]->default_value == nullptr)
    fail(ErrorKind::Value, "{} is missing", parameters_[position]->name);
}

WICK_FOR_MODELS void Arguments::fail_kind(std::size_t position) const {
  const wick_parameter_info& parameter = *parameters_[position];
  fail(ErrorKind::Value, "{} cannot be {}{}", parameter.name, describe(*values_[position]),
       parameter.type != nullptr ? text(": its type is {}", parameter.type) : "");
}

WICK_FOR_MODELS void Arguments::fail_enumerator(std::size_t position,
                                                std::span<const Enumerator> known) const {
  std::string spellings;
  for (const Enumerator& enumerator : known)
    spellings += text("{}{}", spellings.empty() ? "" : ", ", enumerator.spelling);
  fail(ErrorKind::Value, "{} cannot be {}: it is one of {}", parameters_[position]->name,
       describe(*values_[position]), spellings);
}

WICK_FOR_MODELS const Enumerator* find_enumerator(const wick_value& value,
                                                  std::span<const Enumerator> enumerators) {
  std::string_view spelling;
  const bool spelled = convert(value, spelling);
  if (!spelled && value.kind != WICK_VALUE_INT) return nullptr;
  const auto found = std::ranges::find_if(enumerators, [&](const Enumerator& enumerator) {
    return spelled ? enumerator.spelling == spelling : enumerator.code == value.integer;
  });
  return found == enumerators.end() ? nullptr : &*found;
}

WICK_FOR_MODELS bool convert(const wick_value& value, bool& to) {
  to = value.integer != 0;
  return value.kind == WICK_VALUE_BOOL;
}

WICK_FOR_MODELS bool convert(const wick_value& value, int64_t& to) {
  to = value.integer;
  return value.kind == WICK_VALUE_INT;
}

WICK_FOR_MODELS bool convert(const wick_value& value, double& to) {
  to = value.kind == WICK_VALUE_INT ? static_cast<double>(value.integer) : value.real;
  return value.kind == WICK_VALUE_INT || value.kind == WICK_VALUE_FLOAT;
}

WICK_FOR_MODELS bool convert(const wick_value& value, std::array<double, 2>& to) {
  return value.kind == WICK_VALUE_LIST && value.integer == 2 && convert(list_of(value)[0], to[0]) &&
         convert(list_of(value)[1], to[1]);
}

bool convert(const wick_value& value, Scalar& to) {
  switch (value.kind) {
    case WICK_VALUE_BOOL: to = value.integer != 0; return true;
    case WICK_VALUE_INT: to = value.integer; return true;
    case WICK_VALUE_FLOAT: to = value.real; return true;
    case WICK_VALUE_COMPLEX: to = std::complex(value.real, value.imag); return true;
    default: return false;
  }
}

WICK_FOR_MODELS bool convert(const wick_value& value, DType& to) {
  if (value.kind == WICK_VALUE_DTYPE) to = dtype_from(value.integer);
  return value.kind == WICK_VALUE_DTYPE;
}

WICK_FOR_MODELS bool convert(const wick_value& value, Quantization& to) {
  return convert(value, to.emplace<DType>()) || convert(value, to.emplace<BlockFormat>());
}

WICK_FOR_MODELS bool convert(const wick_value& value, Device& to) {
  if (value.kind == WICK_VALUE_DEVICE) to = device_from(value.integer);
  return value.kind == WICK_VALUE_DEVICE;
}

WICK_FOR_MODELS bool convert(const wick_value& value, Shape& to) {
  switch (value.kind) {
    case WICK_VALUE_INT: to = {value.integer}; return true;
    case WICK_VALUE_INTS:
      to = checked_list(static_cast<const int64_t*>(value.items), value.integer);
      return true;
    case WICK_VALUE_LIST:
      to = {};
      return std::ranges::all_of(list_of(value), [&](const wick_value& item) {
        to.push_back(item.integer);
        return item.kind == WICK_VALUE_INT;
      });
    default: return false;
  }
}

WICK_FOR_MODELS bool convert(const wick_value& value, Floats& to) {
  to = {};
  if (value.kind != WICK_VALUE_LIST) return convert(value, to.emplace_back());
  return std::ranges::all_of(
      list_of(value), [&](const wick_value& item) { return convert(item, to.emplace_back()); });
}

WICK_FOR_MODELS bool convert(const wick_value& value, std::string_view& to) {
  if (value.kind != WICK_VALUE_TEXT) return false;
  const std::span letters = checked_list(static_cast<const char*>(value.items), value.integer);
  to = {letters.data(), letters.size()};
  return true;
}

WICK_FOR_MODELS bool convert(const wick_value& value, std::optional<Generator>& to) {
  if (value.kind == WICK_VALUE_HANDLE) to = *object_at<Generator>(value.integer);
  return value.kind == WICK_VALUE_HANDLE;
}

WICK_FOR_MODELS bool convert(const wick_value& value, std::vector<std::string>& to) {
  const auto add = [&](const wick_value& item) {
    std::string_view name;
    if (!convert(item, name)) return false;
    to.emplace_back(name);
    return true;
  };
  return value.kind == WICK_VALUE_LIST ? std::ranges::all_of(list_of(value), add) : add(value);
}

bool convert(const wick_value& value, std::vector<Tensor>& to) {
  if (value.kind == WICK_VALUE_TENSORS) {
    to = tensors_at({static_cast<const wick_tensor*>(value.items), value.integer});
    return true;
  }
  return value.kind == WICK_VALUE_LIST &&
         std::ranges::all_of(list_of(value), [&](const wick_value& item) {
           return convert(item, to.emplace_back());
         });
}

bool convert(const wick_value& value, std::vector<Index>& to) {
  return value.kind == WICK_VALUE_LIST &&
         std::ranges::all_of(list_of(value), [&](const wick_value& item) {
           const std::optional<Index> index = index_of(item);
           if (index) to.push_back(*index);
           return index.has_value();
         });
}

bool convert(const wick_value& value, std::vector<wick_handle>& to) {
  return value.kind == WICK_VALUE_LIST &&
         std::ranges::all_of(list_of(value), [&](const wick_value& item) {
           to.push_back(item.integer);
           return item.kind == WICK_VALUE_HANDLE;
         });
}

}  // namespace wick::capi
