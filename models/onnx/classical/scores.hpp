// From raw scores to a model's outputs. The specification says little about models with one score
// for two classes, so these follow ONNX Runtime, which is what exporters test against.
#pragma once

#include "models/onnx/classical/preparation.hpp"

/// The attribute with its values, as a row of the operators' table lists it.
#define WICK_POST_TRANSFORM "post_transform=NONE|SOFTMAX|LOGISTIC|SOFTMAX_ZERO|PROBIT"

namespace wick::onnx::classical {

/// The numbers are those of TreeEnsemble's attribute in ONNX Runtime. The specification has 1 and
/// 2 the other way round, and ONNX's reference ignores the attribute.
enum class Transform : std::uint8_t { None, Logistic, Softmax, SoftmaxZero, Probit };

/// How a lone score s gives the first of two classes its score: as 1 - s, or as -s. Before the
/// logistic function, it is always -s.
enum class FirstClass : std::uint8_t { Absent, Complement, Negation };

/// Reads the attribute that names it.
Transform transform_of(const Preparation& p);

/// Keeps what `transformed` needs for raw scores of this many columns.
void keep_transform(Preparation& p, Transform transform, int64_t columns,
                    FirstClass first_class = FirstClass::Absent);
Tensor transformed(const Call& c, Tensor scores);

/// Keeps and returns a classifier's labels: its integers, or the codes of its strings.
Tensor keep_labels(Preparation& p);

/// Makes `classified` choose the second label where the score in `column` exceeds `threshold`, and
/// otherwise the first. Without this, it chooses the label of the highest score.
void keep_binary_decision(Preparation& p, int64_t column, double threshold);

/// Returns the outputs of a classifier: the label, and the scores.
Values classified(const Call& c, const Tensor& scores);
/// The same where `classes` has already been chosen.
Values classified(const Call& c, const Tensor& classes, const Tensor& scores);

}  // namespace wick::onnx::classical
