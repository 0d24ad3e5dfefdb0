// Operators that scale, fill in and select numeric features.
#include <cmath>

#include "models/onnx/classical/preparation.hpp"

namespace wick::onnx::classical {
namespace {

/// Returns a kept list that has one number, or one for each feature, in the dtype of `x`.
Tensor for_each_feature(const Call& c, std::string_view name, const Tensor& x) {
  check_rank(x, 1, kMaxRank, "the input");
  const Tensor list = kept(c, name, x);
  if (list.numel() != 1 && list.numel() != x.size(-1)) {
    fail(ErrorKind::Shape, "it is for {} features, but the input is {}", list.numel(), x.shape());
  }
  return list.to(x.dtype());
}

void prepare_scaler(Preparation& p) {
  p.keep("offset", p.has("offset") ? p.floats("offset") : on_cpu(std::array{0.0F}));
  p.keep("scale", p.has("scale") ? p.floats("scale") : on_cpu(std::array{1.0F}));
}

Tensor scaler(const Call& c) {
  const Tensor x = c[0].dtype() == DType::Float64 ? c[0] : c[0].to(DType::Float32);
  return as_result(c, (x - for_each_feature(c, "offset", x)) * for_each_feature(c, "scale", x));
}

/// The maximum is that of the signed values. A row with nothing to divide by stays as it is.
Tensor normalizer(const Call& c) {
  check_rank(c[0], 1, 2, "the input");
  const Tensor x = c[0].to(DType::Float32);
  const std::string_view kind = c.word("norm", "MAX");
  Tensor norms;
  if (kind == "MAX") {
    norms = x.masked_fill(x.isnan(), -kInfinity).amax(-1, true);
  } else {
    norms = kind == "L1" ? x.abs().sum(-1, true) : x.square().sum(-1, true).sqrt();
  }
  return as_result(c, x / norms.masked_fill(norms == 0, 1));
}

void prepare_imputer(Preparation& p) {
  const std::string_view name = p.one_of({"imputed_value_floats", "imputed_value_int64s"});
  p.keep("imputed", p.values(name));
  if (name.ends_with("floats")) {
    p.keep("replaced_value_float", p.get<double>("replaced_value_float"));
  } else {
    p.keep("replaced_value_int64", p.get<int64_t>("replaced_value_int64"));
  }
}

Tensor imputer(const Call& c) {
  const Tensor x = c[0];
  const Tensor imputed = for_each_feature(c, "imputed", x);
  if (is_integral(x)) return where(x == c.attribute<int64_t>("replaced_value_int64"), imputed, x);
  const double replaced = c.attribute<double>("replaced_value_float");
  return where(std::isnan(replaced) ? x.isnan() : x == replaced, imputed, x);
}

Tensor binarizer(const Call& c) { return (c[0] > c.real("threshold", 0)).to(c[0].dtype()); }

/// Each input is cut, or padded with zeros, to the width that is declared for it.
Tensor feature_vectorizer(const Call& c) {
  const auto& widths = c.attribute<Shape>("inputdimensions");
  check_count(widths.size(), c.size(), "inputdimensions");
  std::vector<Tensor> parts = c.all();
  for (std::size_t i = 0; i < parts.size(); ++i) {
    check_rank(parts[i], 1, kMaxRank, "an input");
    const Tensor rows = parts[i].dim() == 1 ? parts[i].unsqueeze(0) : parts[i].flatten(1);
    parts[i] = as_result(c, rows).pad({0, positive(widths[i], "a width") - rows.size(1)});
  }
  return cat(parts, 1);
}

/// The indices are flattened, and a vector gives a matrix of one row.
Tensor array_feature_extractor(const Call& c) {
  check_rank(c[0], 1, kMaxRank, "the input");
  const Tensor x = c[0].dim() == 1 ? c[0].unsqueeze(0) : c[0];
  return x.index_select(-1, c[1].flatten());
}

void prepare_zip_map(Preparation& p) {
  const std::string_view name = p.one_of({"classlabels_strings", "classlabels_int64s"});
  std::vector<std::string> columns;
  if (p.has_strings(name)) {
    columns = p.get<std::vector<std::string>>(name);
  } else {
    for (const int64_t label : p.ints(name)) columns.push_back(std::to_string(label));
  }
  p.keep("columns", columns);
}

/// A map for each row is a matrix here, whose columns the model's output names.
Tensor zip_map(const Call& c) {
  Tensor scores = input_rows(c);
  const int64_t classes = std::ssize(c.attribute<std::vector<std::string>>("columns"));
  if (scores.size(1) != classes)
    fail(ErrorKind::Shape, "it has {} labels, but the scores are {}", classes, scores.shape());
  return scores;
}

}  // namespace

Family feature_operators() {
  return {
      {{"ai.onnx.ml.Scaler", 1, "offset scale", scaler}, prepare_scaler},
      {{"ai.onnx.ml.Normalizer", 1, "norm=MAX|L1|L2", normalizer}},
      {{"ai.onnx.ml.Imputer", 1,
        "imputed_value_floats imputed_value_int64s replaced_value_float replaced_value_int64",
        imputer},
       prepare_imputer},
      {{"ai.onnx.ml.Binarizer", 1, "threshold", binarizer}},
      {{"ai.onnx.ml.FeatureVectorizer", kAnyNumber, "inputdimensions", feature_vectorizer}},
      {{"ai.onnx.ml.ArrayFeatureExtractor", 2, "", array_feature_extractor}},
      {{"ai.onnx.ml.ZipMap", 1, "classlabels_int64s classlabels_strings", zip_map},
       prepare_zip_map},
  };
}

}  // namespace wick::onnx::classical
