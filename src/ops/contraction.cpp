// `einsum` and `tensordot`. Operands are contracted in pairs by batched matmuls, and a greedy
// search takes the pair with the smallest result first.
#include <algorithm>
#include <limits>
#include <map>

#include "ops/dimensions.hpp"
#include "ops/einsum_equation.hpp"

namespace wick {
namespace {

bool has(const Shape& labels, int64_t label) { return std::ranges::count(labels, label) > 0; }

/// Returns the labels that are among `others`, or with `wanted` false, those that are not.
Shape among(const Shape& labels, const Shape& others, bool wanted = true) {
  Shape chosen;
  for (const int64_t label : labels) {
    if (has(others, label) == wanted) chosen.push_back(label);
  }
  return chosen;
}

Shape without(const Shape& labels, const Shape& others) { return among(labels, others, false); }

/// A tensor with a label for each dimension.
struct Term {
  [[nodiscard]] Shape dims_of(const Shape& wanted) const {
    Shape dims;
    for (const int64_t label : wanted)
      dims.push_back(std::ranges::find(labels, label) - labels.begin());
    return dims;
  }

  [[nodiscard]] Shape sizes_of(const Shape& wanted) const {
    Shape sizes;
    for (const int64_t dim : dims_of(wanted)) sizes.push_back(values.size(dim));
    return sizes;
  }

  /// Reshapes the values for a batched matmul: one dimension for each label of `batch`, then one
  /// for all of `rows`, and one for all of `columns`.
  [[nodiscard]] Tensor as_matrices(const Shape& batch, const Shape& rows,
                                   const Shape& columns) const {
    return reshape(
        permute(values, dims_of(with_sizes(with_sizes(batch, rows), columns))),
        with_sizes(sizes_of(batch), {sizes_of(rows).numel(), sizes_of(columns).numel()}));
  }

  Tensor values;
  Shape labels;
};

/// Takes the diagonal for each label that is repeated, as in "ii".
Term with_distinct_labels(Term term) {
  for (const int64_t label : Shape(term.labels)) {
    while (std::ranges::count(term.labels, label) > 1) {
      int64_t* first = std::ranges::find(term.labels, label);
      const int64_t dim1 = first - term.labels.begin();
      const int64_t dim2 = std::find(first + 1, term.labels.end(), label) - term.labels.begin();
      if (term.values.size(dim1) != term.values.size(dim2)) {
        fail(ErrorKind::Shape, "{} comes twice in one operand, with the sizes {} and {}",
             static_cast<char>(label), term.values.size(dim1), term.values.size(dim2));
      }
      term.values = diagonal(term.values, 0, dim1, dim2);
      term.labels = with_sizes(
          spliced(spliced(term.labels, dim2, dim2 + 1, {}), dim1, dim1 + 1, {}), {label});
    }
  }
  return term;
}

Term summed_to(const Term& term, const Shape& kept) {
  const Shape dims = term.dims_of(without(term.labels, kept));
  return {dims.empty() ? term.values : sum(term.values, dims), among(term.labels, kept)};
}

/// Multiplies two terms, and sums over the labels that they share and that are not in `kept`.
Term contracted(const Term& a, const Term& b, const Shape& kept) {
  const Shape shared = among(a.labels, b.labels);
  const Shape batch = among(shared, kept);
  const Shape inner = without(shared, kept);
  const Shape rows = without(a.labels, shared);
  const Shape columns = without(b.labels, shared);
  const Tensor left = a.as_matrices(batch, rows, inner);
  const Tensor right = b.as_matrices(batch, inner, columns);
  const Shape shape = with_sizes(a.sizes_of(with_sizes(batch, rows)), b.sizes_of(columns));
  return {reshape(inner.empty() ? left * right : matmul(left, right), shape),
          with_sizes(with_sizes(batch, rows), columns)};
}

/// Reduces labelled operands to one, a pair at a time.
class Contraction {
 public:
  Contraction(std::vector<Term> terms, Shape result)
      : terms_(std::move(terms)), result_(std::move(result)) {
    for (const Term& term : terms_) note_sizes(term);
    // A dimension of size 1 that broadcasts is dropped, with its label.
    for (Term& term : terms_) {
      Shape repeated;
      for (const int64_t label : term.labels) {
        if (term.sizes_of({label})[0] != sizes_[label]) repeated.push_back(label);
      }
      term = {squeeze(term.values, term.dims_of(repeated)), without(term.labels, repeated)};
    }
  }

  Tensor run() && {
    while (terms_.size() > 1) {
      const auto [i, j] = cheapest_pair();
      const Shape kept = needed_beside(i, j);
      Term a = summed_to(terms_[i], with_sizes(kept, terms_[j].labels));
      Term b = summed_to(terms_[j], with_sizes(kept, terms_[i].labels));
      // As in PyTorch, the sums above promote integers to int64, so both terms are cast to match.
      if (const DType dtype = promote_types(a.values.dtype(), b.values.dtype());
          !is_inexact(dtype)) {
        a.values = to(a.values, dtype);
        b.values = to(b.values, dtype);
      }
      terms_[i] = contracted(a, b, kept);
      terms_.erase(terms_.begin() + j);
    }
    const Term last = summed_to(terms_[0], result_);
    return permute(last.values, last.dims_of(result_));
  }

 private:
  void note_sizes(const Term& term) {
    for (int64_t dim = 0; dim < term.values.dim(); ++dim) {
      const int64_t label = term.labels[dim];
      const int64_t size = term.values.size(dim);
      int64_t& known = sizes_.try_emplace(label, 1).first->second;
      if (known != 1 && size != 1 && known != size) {
        fail(ErrorKind::Shape,
             "dimension {} of {} must have the size {} of those that it meets, or 1", dim,
             term.values.shape(), known);
      }
      if (size != 1) known = size;
    }
  }

  /// The labels that the result, or any term other than `i` and `j`, still needs.
  [[nodiscard]] Shape needed_beside(int64_t i, int64_t j) const {
    Shape labels = result_;
    for (int64_t k = 0; k < std::ssize(terms_); ++k) {
      if (k != i && k != j) labels = with_sizes(labels, without(terms_[k].labels, labels));
    }
    return labels;
  }

  [[nodiscard]] std::pair<int64_t, int64_t> cheapest_pair() const {
    std::pair<int64_t, int64_t> best{0, 1};
    double least = std::numeric_limits<double>::infinity();
    for (int64_t j = 1; j < std::ssize(terms_); ++j) {
      for (int64_t i = 0; i < j; ++i) {
        double elements = 1;
        for (const int64_t label :
             among(needed_beside(i, j), with_sizes(terms_[i].labels, terms_[j].labels)))
          elements *= static_cast<double>(sizes_.at(label));
        if (elements < least) best = {i, j};
        least = std::min(least, elements);
      }
    }
    return best;
  }

  std::vector<Term> terms_;
  Shape result_;
  std::map<int64_t, int64_t> sizes_;
};

}  // namespace

Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands) {
  const Op op("einsum");
  WICK_AUTOCAST(einsum, equation, operands);
  Shape ranks;
  for (const Tensor& x : operands) ranks.push_back(x.dim());
  const Equation parsed = parse_equation(equation, ranks);
  std::vector<Term> terms;
  for (const Tensor& x : operands)
    terms.push_back(with_distinct_labels({x, parsed.operands[terms.size()]}));
  return Contraction(std::move(terms), parsed.result).run();
}

Tensor tensordot(const Tensor& a, const Tensor& b, int64_t dims) {
  const Op op("tensordot");
  if (dims < 0 || dims > std::min(a.dim(), b.dim()))
    fail(ErrorKind::Value, "{} and {} do not both have {} dimensions to sum over", a.shape(),
         b.shape(), dims);
  const Shape all = identity_order(a.dim());
  return tensordot(a, b, Shape(Sizes(all).last(dims)), identity_order(dims));
}

Tensor tensordot(const Tensor& a, const Tensor& b, const Ints& dims_a, const Ints& dims_b) {
  const Op op("tensordot");
  WICK_AUTOCAST(tensordot, a, b, dims_a, dims_b);
  if (dims_a.size() != dims_b.size() || std::ssize(dims_a) > std::min(a.dim(), b.dim())) {
    fail(ErrorKind::Value, "the dimensions {} of {} do not pair with {} of {}", dims_a, a.shape(),
         dims_b, b.shape());
  }
  check_dtype(b, a.dtype(), "the second tensor, like the first,");
  const Shape summed = distinct_dims(dims_a, a.dim());
  const Shape meeting = distinct_dims(dims_b, b.dim());
  const Term left{a, identity_order(a.dim())};
  Term right{b, {}};
  for (int64_t dim = 0; dim < b.dim(); ++dim) right.labels.push_back(a.dim() + dim);
  for (std::size_t i = 0; i < summed.size(); ++i) right.labels[meeting[i]] = summed[i];
  const Shape kept = without(with_sizes(left.labels, right.labels), summed);
  return to(Contraction({left, right}, kept).run(), a.dtype());
}

}  // namespace wick
