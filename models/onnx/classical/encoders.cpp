// Operators that look categories up. Strings arrive as their codes, so they are integers here.

#include "models/onnx/classical/preparation.hpp"

namespace wick::onnx::classical {
namespace {

void prepare_one_hot(Preparation& p) {
  const std::string_view name = p.one_of({"cats_int64s", "cats_strings"});
  const Tensor categories = p.values(name);
  if (p.has_strings(name)) p.input_is_one_of(categories);
  p.keep("categories", categories);
  p.keep("zeros", p.get<int64_t>("zeros", 1));
}

Tensor one_hot_encoder(const Call& c) {
  // A float counts as its whole part. It stays a float, because NaN has no integer.
  const Tensor x = is_integral(c[0]) ? c[0] : c[0].to(DType::Float64).trunc();
  const Tensor hot = x.unsqueeze(-1) == kept(c, "categories", x);
  if (!c.flag("zeros") && !hot.any(-1).all().item<bool>()) {
    const auto first = hot.any(-1).to(DType::Int64).argmin().item<int64_t>();
    fail(ErrorKind::Value, "its input has an unknown category at position {}", first);
  }
  return as_result(c, hot);
}

/// Which entry of a repeated key counts. ONNX Runtime's operators differ.
enum class Repeated : std::uint8_t { First, Last };

/// Keeps the sorted keys, and their values followed by those for an unknown key and for NaN.
void keep_mapping(Preparation& p, Tensor keys, Tensor values, const Tensor& otherwise,
                  Repeated repeated) {
  check_length(values.numel(), keys.numel(), "list of values");
  check_length(otherwise.numel(), 1, "default");
  if (repeated == Repeated::Last) {
    keys = keys.flip(0);
    values = values.flip(0);
  }
  const Tensor unknown = otherwise.to(values.dtype());
  const Tensor is_nan = keys.isnan();
  // NaN is a key like any other only from set 4 on.
  const bool maps_nan = p.version() >= 4 && is_nan.any().item<bool>();
  const Tensor for_nan = maps_nan ? values.masked_select(is_nan).narrow(0, 0, 1) : unknown;
  const auto [sorted, order] = keys.masked_select(is_nan.logical_not()).sort(0);
  p.keep("keys", sorted);
  p.keep("values", cat({values.masked_select(is_nan.logical_not()).index_select(0, order), unknown,
                        for_nan}));
}

Tensor mapped(const Tensor& x, const Tensor& keys, const Tensor& values) {
  if (is_integral(x) != is_integral(keys))
    fail(ErrorKind::DType, "its keys are {}, but the input is {}", keys.dtype(), x.dtype());
  const int64_t count = keys.numel();
  Tensor index = full(x.shape(), count, {DType::Int64, x.device()});
  if (count > 0) {
    const Tensor nearest = searchsorted(keys, x).clamp_max(count - 1);
    index = where(keys.take(nearest) == x, nearest, index);
  }
  return values.take(is_integral(x) ? index : index.masked_fill(x.isnan(), count + 1));
}

Tensor label_encoder(const Call& c) {
  const Tensor x = c[0];
  const Tensor y = mapped(x, kept(c, "keys", x), kept(c, "values", x));
  return y.dtype() == DType::Float32 ? as_result(c, y) : y;
}

Tensor default_value(const Preparation& p, bool is_string, DType dtype) {
  if (p.has("default_tensor")) {
    if (p.has_strings("default_tensor") != is_string)
      fail(ErrorKind::Format, "its default_tensor must have the type of its values");
    return p.values("default_tensor");
  }
  if (is_string) return p.codes_of({p.get<std::string>("default_string", "_Unused")});
  if (is_floating_point(dtype)) return on_cpu(std::array{p.get<double>("default_float", -0.0)});
  return on_cpu(std::array{p.get<int64_t>("default_int64", -1)});
}

void keep_values(Preparation& p, const Tensor& keys, const Tensor& values, bool gives_strings,
                 Repeated repeated) {
  const Tensor otherwise = default_value(p, gives_strings, values.dtype());
  keep_mapping(p, keys, values, otherwise, repeated);
  if (gives_strings) p.output_is_one_of(cat({values, otherwise}));
}

/// These older operators map strings to integers or back, whichever their input has.
void keep_either_way(Preparation& p, const Tensor& codes, const Tensor& numbers) {
  if (p.input_has_strings()) {
    p.input_is_one_of(codes);
    keep_values(p, codes, numbers, false, Repeated::Last);
  } else {
    keep_values(p, numbers, codes, true, Repeated::Last);
  }
}

void prepare_category_mapper(Preparation& p) {
  keep_either_way(p, p.codes_of(p.get<std::vector<std::string>>("cats_strings")),
                  on_cpu(p.ints("cats_int64s")));
}

void prepare_label_encoder(Preparation& p) {
  if (p.has("classes_strings")) {
    const Tensor codes = p.codes_of(p.get<std::vector<std::string>>("classes_strings"));
    keep_either_way(p, codes, positions(codes.numel(), Device::cpu()));
    return;
  }
  const auto keys = p.one_of({"keys_floats", "keys_int64s", "keys_strings", "keys_tensor"});
  const auto values =
      p.one_of({"values_floats", "values_int64s", "values_strings", "values_tensor"});
  if (p.has_strings(keys)) p.input_is_one_of(p.values(keys));
  keep_values(p, p.values(keys), p.values(values), p.has_strings(values), Repeated::First);
}

}  // namespace

Family encoder_operators() {
  return {
      {{"ai.onnx.ml.OneHotEncoder", 1, "cats_int64s cats_strings zeros", one_hot_encoder},
       prepare_one_hot},
      {{"ai.onnx.ml.CategoryMapper", 1, "cats_int64s cats_strings default_int64 default_string",
        label_encoder},
       prepare_category_mapper},
      {{"ai.onnx.ml.LabelEncoder", 1,
        "classes_strings default_float default_int64 default_string default_tensor keys_floats "
        "keys_int64s keys_strings keys_tensor values_floats values_int64s values_strings "
        "values_tensor",
        label_encoder},
       prepare_label_encoder},
  };
}

}  // namespace wick::onnx::classical
