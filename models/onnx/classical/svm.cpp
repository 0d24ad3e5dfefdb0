// Support vector machines in LIBSVM's layout, and the distances that nearest neighbours need.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/thread_state.hpp"
#include "models/onnx/classical/scores.hpp"

namespace wick::onnx::classical {
namespace {

/// It expands the squares into a product. That cancels badly for near points, so it uses float64.
Tensor squared_distances(const Tensor& a, const Tensor& b) {
  const Tensor wide_a = a.to(DType::Float64);
  const Tensor wide_b = b.to(DType::Float64);
  const Tensor partial = linear(wide_a * -2, wide_b, {wide_b.square().sum(1)});
  return (partial + wide_a.square().sum(1, true)).clamp_min(0).to(a.dtype());
}

Tensor distances(const Call& c) {
  check_rank(c[0], 2, 2, "the first input");
  check_rank(c[1], 2, 2, "the second input");
  const Tensor squares = squared_distances(c[0], c[1]);
  return c.word("metric", "sqeuclidean") == "euclidean" ? squares.sqrt() : squares;
}

void keep_kernel(Preparation& p, int64_t vectors) {
  std::vector<double> settings = p.reals("kernel_params");
  if (settings.empty()) settings.resize(3);
  check_length(std::ssize(settings), 3, "kernel_params");
  p.keep("kernel_params", settings);
  p.keep("kernel_type", p.get<std::string>("kernel_type", "LINEAR"));
  p.keep("vectors", as_matrix(p.floats("support_vectors"), vectors, "support_vectors"));
}

/// Returns [rows, support vectors]. A model with none is linear, so its features stand for them.
Tensor kernel_values(const Call& c) {
  Tensor x = input_rows(c).to(DType::Float32);
  if (!c.has_attribute("vectors")) return x;
  const Tensor vectors = kept(c, "vectors", x);
  const auto& settings = c.attribute<std::vector<double>>("kernel_params");
  const double gamma = settings[0];
  const auto& type = c.attribute<std::string>("kernel_type");
  if (type == "RBF") return exp(squared_distances(x, vectors) * -gamma);
  if (type == "LINEAR") return linear(x, vectors);
  const Tensor products = linear(x, vectors) * gamma + settings[1];
  return type == "POLY" ? pow(products, settings[2]) : tanh(products);
}

void keep_single_layer(Preparation& p, int64_t columns) {
  const std::vector<double> rho = p.reals("rho");
  if (rho.empty()) fail(ErrorKind::Format, "its attribute rho is missing");
  p.keep("weight", as_matrix(p.floats("coefficients"), columns, "coefficients"));
  p.keep("bias", on_cpu(std::vector(columns, rho[0]), DType::Float32));
}

Tensor single_layer(const Call& c) {
  const Tensor values = kernel_values(c);
  return linear(values, kept(c, "weight", values), {kept(c, "bias", values)});
}

/// ONNX Runtime applies no post_transform here.
void prepare_svm_regressor(Preparation& p) {
  if (const auto vectors = p.get<int64_t>("n_supports"); vectors > 0) {
    keep_kernel(p, vectors);
    check_length(std::ssize(p.reals("coefficients")), vectors, "coefficients");
  }
  keep_single_layer(p, 1);
  p.keep("one_class", p.get<int64_t>("one_class"));
}

Tensor svm_regressor(const Call& c) {
  const Tensor y = single_layer(c);
  return as_result(c, c.flag("one_class") ? where(y > 0, 1, -1) : y);
}

/// There is a classifier for each pair of classes i < j. It weighs the vectors of class i with row
/// j - 1 of the coefficients, and those of class j with row i.
void keep_pairs(Preparation& p, int64_t classes) {
  const int64_t pairs = classes * (classes - 1) / 2;
  check_length(std::ssize(p.reals("rho")), pairs, "rho");
  p.keep("rho", p.floats("rho"));
  const Tensor both = triu_indices(classes, classes, {.offset = 1, .device = Device::cpu()});
  p.keep("firsts", both[0]);
  p.keep("seconds", both[1]);
  p.keep("first_terms", both[0] * (classes - 1) + both[1] - 1);
  p.keep("second_terms", both[1] * (classes - 1) + both[0]);
  const Transform transform = transform_of(p);
  if (p.reals("prob_a").empty()) {
    const auto lone = transform == Transform::None ? FirstClass::Negation : FirstClass::Complement;
    keep_transform(p, transform, pairs, pairs == 1 ? lone : FirstClass::Absent);
    return;
  }
  for (const char* name : {"prob_a", "prob_b"}) {
    check_length(std::ssize(p.reals(name)), pairs, name);
    p.keep(name, p.floats(name));
  }
  keep_transform(p, transform, classes);
}

void prepare_svm_classifier(Preparation& p) {
  const Tensor labels = keep_labels(p);
  const int64_t classes = labels.numel();
  const Sizes counts = p.ints("vectors_per_class");
  if (std::ranges::any_of(counts, [](int64_t count) { return count < 0; }))
    fail(ErrorKind::Format, "its vectors_per_class has a negative count");
  const int64_t vectors = std::accumulate(counts.begin(), counts.end(), int64_t{0}, checked_add);
  if (vectors == 0) {
    keep_single_layer(p, classes);
    keep_transform(p, transform_of(p), classes);
    const bool is_margin =
        std::ranges::any_of(p.reals("coefficients"), [](double x) { return x < 0; });
    if (classes == 2) p.keep("second_above", is_margin ? 0.0 : std::nextafter(0.5F, 0.0F));
    return;
  }
  check_length(std::ssize(counts), classes, "vectors_per_class");
  keep_kernel(p, vectors);
  const Tensor weight = as_matrix(p.floats("coefficients"), classes - 1, "coefficients");
  check_length(weight.numel(), checked_mul(classes - 1, vectors), "coefficients");
  p.keep("weight", weight);
  p.keep("counts", Shape(counts));
  keep_pairs(p, classes);
}

Tensor pair_scores(const Call& c) {
  const Tensor values = kernel_values(c);
  const Tensor weight = kept(c, "weight", values);
  std::vector<Tensor> by_class;
  int64_t first = 0;
  for (const int64_t count : c.attribute<Shape>("counts")) {
    by_class.push_back(linear(values.narrow(1, first, count), weight.narrow(1, first, count)));
    first += count;
  }
  const Tensor terms = cat(by_class, 1);
  return terms.index_select(1, kept(c, "first_terms", terms)) +
         terms.index_select(1, kept(c, "second_terms", terms)) + kept(c, "rho", terms);
}

/// Finds the probabilities p that agree best with each pair's, by the second method of Wu, Lin and
/// Weng: coordinate descent on p'Qp. It stops as early as LIBSVM does, which shows in the results.
void couple_pairs(std::span<const double> first_wins, std::span<double> p) {
  const int64_t classes = std::ssize(p);
  std::vector<double> q(classes * classes);
  for (int64_t i = 0, pair = 0; i < classes; ++i) {
    for (int64_t j = i + 1; j < classes; ++j) {
      const double r = first_wins[pair++];
      q[i * classes + i] += (1 - r) * (1 - r);
      q[j * classes + j] += r * r;
      q[i * classes + j] = q[j * classes + i] = r * (r - 1);
    }
  }
  std::ranges::fill(p, 1.0 / static_cast<double>(classes));
  std::vector<double> qp(classes);
  const auto objective = [&] { return std::inner_product(p.begin(), p.end(), qp.begin(), 0.0); };
  const double tolerance = 0.005 / static_cast<double>(classes);
  for (int sweep = 0; sweep < 100; ++sweep) {
    check_cancellation();
    for (int64_t i = 0; i < classes; ++i)
      qp[i] = std::inner_product(p.begin(), p.end(), &q[i * classes], 0.0);
    const double level = objective();
    if (std::ranges::all_of(qp, [&](double x) { return std::abs(x - level) < tolerance; })) return;
    for (int64_t i = 0; i < classes; ++i) {
      const double step = (objective() - qp[i]) / q[i * classes + i];
      p[i] += step;
      for (int64_t j = 0; j < classes; ++j) {
        qp[j] = (qp[j] + step * q[i * classes + j]) / (1 + step);
        p[j] /= 1 + step;
      }
    }
  }
}

/// Platt's scaling gives each pair's probability.
Tensor svm_probabilities(const Call& c, const Tensor& scores, int64_t classes) {
  constexpr double kLeast = 1e-7;
  const Tensor logits = scores * kept(c, "prob_a", scores) + kept(c, "prob_b", scores);
  const auto first_wins = sigmoid(-logits).clamp(kLeast, 1 - kLeast).to_vector<double>();
  const int64_t rows = scores.size(0);
  const int64_t pairs = scores.size(1);
  std::vector<double> p(rows * classes);
  for (int64_t row = 0; row < rows; ++row) {
    couple_pairs(std::span(first_wins).subspan(row * pairs, pairs),
                 std::span(p).subspan(row * classes, classes));
  }
  return tensor(p, {DType::Float32, scores.device()}).view({rows, classes});
}

/// Of two classes, ONNX Runtime takes the second if either score is high.
Values linear_svm_classifier(const Call& c) {
  const Tensor scores = single_layer(c);
  if (!c.has_attribute("second_above")) return classified(c, scores);
  const Tensor is_high = scores.amax(1) > c.attribute<double>("second_above");
  return classified(c, scores.argmax(1).masked_fill(is_high, 1), scores);
}

/// The label is the class that wins the most pairs, even where another is more probable.
Values svm_classifier(const Call& c) {
  if (!c.has_attribute("counts")) return linear_svm_classifier(c);
  const Tensor scores = pair_scores(c);
  const int64_t classes = c.attribute<Tensor>("labels").numel();
  const Tensor winners = where(scores > 0, kept(c, "firsts", scores), kept(c, "seconds", scores));
  const Tensor wins = zeros({scores.size(0), classes}, {DType::Int64, scores.device()})
                          .scatter_add(1, winners, ones_like(winners));
  const bool calibrated = c.has_attribute("prob_a") && c.outputs() > 1;
  return classified(c, wins.argmax(1), calibrated ? svm_probabilities(c, scores, classes) : scores);
}

}  // namespace

#define WICK_SVM_ATTRIBUTES \
  " coefficients kernel_params kernel_type=LINEAR|POLY|RBF|SIGMOID rho support_vectors "

Family svm_operators() {
  return {
      {{"ai.onnx.ml.SVMRegressor", 1,
        "n_supports one_class" WICK_SVM_ATTRIBUTES WICK_POST_TRANSFORM, svm_regressor},
       prepare_svm_regressor},
      {{"ai.onnx.ml.SVMClassifier", 1,
        "classlabels_ints classlabels_strings prob_a prob_b "
        "vectors_per_class" WICK_SVM_ATTRIBUTES WICK_POST_TRANSFORM,
        svm_classifier},
       prepare_svm_classifier},
      {{"com.microsoft.CDist", 2, "metric=sqeuclidean|euclidean", distances}},
  };
}

}  // namespace wick::onnx::classical
