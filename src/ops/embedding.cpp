#include "ops/positions.hpp"
#include "ops/require.hpp"
#include "ops/sparse_product.hpp"

namespace wick {
namespace {

std::optional<int64_t> padding_row(std::optional<int64_t> given, const Tensor& weight) {
  if (weight.dim() != 2)
    fail(ErrorKind::Shape, "the weight must be [rows, width], not {}", weight.shape());
  const int64_t rows = weight.size(0);
  if (given && (*given < -rows || *given >= rows)) {
    fail(ErrorKind::Index, "padding_idx {} is out of range for {} rows", *given, rows);
  }
  return given && *given < 0 ? *given + rows : given;
}

void limit_norms(const Tensor& weight, const Tensor& indices, double most, double order) {
  const NoGrad no_grad;
  constexpr double kGuard = 1e-7;
  const Tensor rows = widened(index_select(weight, 0, indices));
  const Tensor norms = vector_norm(rows, order, 1, true);
  index_copy_(weight, 0, indices,
              to(where(norms > most, rows * (most / (norms + kGuard)), rows), weight.dtype()));
}

/// Returns the bag of each index, and the number of bags. Indices past the last bag go to one extra
/// bag, which the caller drops.
std::pair<Tensor, int64_t> bags_of(const Tensor& indices, const EmbeddingBagOptions& options) {
  const Tensor positions = positions_below(indices.numel(), indices);
  if (indices.dim() != (options.offsets.defined() ? 1 : 2)) {
    fail(ErrorKind::Shape, "the indices must be 1-d with offsets, or 2-d without, but they are {}",
         indices.shape());
  }
  if (indices.dim() == 2)
    return {floor_divide(positions, std::max<int64_t>(indices.size(1), 1)), indices.size(0)};
  const Tensor offsets = as_index(options.offsets);
  if (offsets.dim() != 1 || (options.include_last_offset && offsets.numel() == 0)) {
    fail(ErrorKind::Shape, "the offsets must be a list, and hold any last offset, but they are {}",
         offsets.shape());
  }
  if (offsets.numel() == 0) return {zeros_like(positions), 0};
  const Tensor lengths =
      diff(offsets, 1, 0, {.append = full({1}, indices.numel(), {.device = indices.device()})});
  require_all(logical_and(lengths >= 0, offsets[0] == 0),
              "the offsets must rise from 0, and stay within the indices");
  return {searchsorted(offsets, positions, {.right = true}) - 1,
          offsets.numel() - (options.include_last_offset ? 1 : 0)};
}

/// Records the gradient of a lookup. The first saved tensor is the list of indices, and
/// `terms(grad, saved)` gives a row of the gradient for each of them.
void record_lookup(const Tensor& y, const Tensor& table, std::span<const TensorRef> saved,
                   std::optional<int64_t> padding, bool sparse,
                   Tensor (*terms)(const Tensor&, const Gradients&)) {
  if (!is_recorded({table})) return;
  const auto add_rows = [=](const Tensor& total, const Tensor& grad, const Gradients& kept) {
    const Tensor& list = kept[0];
    Tensor rows = terms(grad, kept);
    if (padding) rows = masked_fill(rows, unsqueeze(list == *padding, 1), 0);
    return index_add_(total, 0, list, rows);
  };
  const TensorRef output = y;
  const TensorRef input = table;
  record_node(running_op(), {&output, 1}, {&input, 1}, saved,
              [add_rows, shape = table.shape()](const Gradients& grads, const Needs& /*needs*/,
                                                const Gradients& kept) {
                return Gradients{add_rows(zeros_for(shape, grads[0]), grads[0], kept)};
              });
  record_partial_read(y, add_rows);
  if (!sparse) return;
  autograd::edge_of(y).node->rows_gradient = [=, height = table.size(0)](const Tensor& grad,
                                                                         const Gradients& kept) {
    autograd::Rows rows{height, kept[0], terms(grad, kept)};
    if (!padding) return rows;
    const Tensor places = true_positions(rows.indices != *padding);
    rows.indices = gather(rows.indices, 0, places);
    rows.values = index_select(rows.values, 0, places);
    return rows;
  };
}

Tensor plain_terms(const Tensor& grad, const Gradients& saved) {
  return reshape(grad, {saved[0].numel(), grad.size(-1)});
}

/// Divides each row by the number of times that its index occurs. A sort finds that without a
/// counter for every row of the table.
Tensor terms_by_frequency(const Tensor& grad, const Gradients& saved) {
  const Tensor& list = saved[0];
  const Tensor sorted = sort(list).values;
  const Tensor uses = searchsorted(sorted, list, {.right = true}) - searchsorted(sorted, list);
  return plain_terms(grad, saved) / unsqueeze(uses, 1);
}

/// The saved tensors are the indices, the bag of each, and any factors.
Tensor terms_of_bags(const Tensor& grad, const Gradients& saved) {
  const Tensor rows = index_select(grad, 0, saved[1]);
  return saved[2].defined() ? rows * reshape(saved[2], {saved[0].numel(), 1}) : rows;
}

/// The weighted sum of each bag's rows of the table. `bags` must ascend. The factors get no
/// gradient.
Tensor summed_bags(const Tensor& table, const Tensor& list, const Tensor& bags, int64_t count,
                   const OptionalTensor& factors, std::optional<int64_t> padding, bool sparse) {
  // An index that happens to equal the marker must still be out of range.
  Tensor columns = where(list == kAbsentPosition, kAbsentPosition + 1, list);
  if (padding) columns = where(list == *padding, kAbsentPosition, columns);
  const Tensor starts = searchsorted(bags, positions_below(count + 1, bags));
  const SparsePattern pattern{unsqueeze(starts, 0), unsqueeze(bags, 0), unsqueeze(columns, 0)};
  const Tensor weights = factors.defined() ? flatten(factors) : ones_like(list, {table.dtype()});
  Tensor y = alias(flatten(
      sparse_product(raised_to_rank(detach(table), 4), pattern, unsqueeze(weights, 0)), 0, 2));
  record_lookup(y, table, save(list, bags, factors), padding, sparse, terms_of_bags);
  return y;
}

/// The maximum of each bag's rows. At a tie, the gradient goes to the first of them alone.
Tensor largest_by_bag(const Tensor& rows, const Tensor& bags, const Shape& shape) {
  const Tensor at = broadcast_index(bags, 0, rows.shape());
  Tensor largest =
      scatter_reduce(zeros_for(shape, rows), 0, at, detach(rows), ScatterReduction::Amax, {false});
  if (!is_recorded({rows})) return largest;
  const int64_t none = rows.size(0);
  const Tensor wins = logical_or(rows == gather(largest, 0, at), isnan(rows));
  const Tensor first = scatter_reduce(full(shape, none, {.device = rows.device()}), 0, at,
                                      where(wins, unsqueeze(positions_below(none, rows), 1), none),
                                      ScatterReduction::Amin);
  return gather(cat({rows, zeros_for({1, shape[1]}, rows)}), 0, first);
}

}  // namespace

Tensor embedding(const Tensor& indices, const Tensor& weight, const EmbeddingOptions& options) {
  const Op op("embedding");
  const std::optional<int64_t> padding = padding_row(options.padding_idx, weight);
  const Tensor list = flatten(as_index(indices));
  if (options.max_norm) limit_norms(weight, list, *options.max_norm, options.norm_type);
  Shape shape = indices.shape();
  shape.push_back(weight.size(1));
  Tensor y = alias(view(index_select(detach(weight), 0, list), shape));
  record_lookup(y, weight, save(list), padding, options.sparse,
                options.scale_grad_by_freq ? terms_by_frequency : plain_terms);
  return y;
}

Tensor embedding_bag(const Tensor& indices, const Tensor& weight,
                     const EmbeddingBagOptions& options) {
  const Op op("embedding_bag");
  check_floating(weight, "the weight");
  const std::optional<int64_t> padding = padding_row(options.padding_idx, weight);
  const auto [bags, count] = bags_of(indices, options);
  const Tensor list = flatten(as_index(indices));
  const Tensor& factors = options.per_sample_weights;
  if (factors.defined()) {
    if (options.mode != BagMode::Sum)
      fail(ErrorKind::Value, "per_sample_weights needs the mode Sum");
    check_shape(factors, indices.shape(), "per_sample_weights, like the indices,");
    check_dtype(factors, weight.dtype(), "per_sample_weights, like the weight,");
  }
  const Tensor counted_bags = padding ? where(list == *padding, count, bags) : bags;
  const Shape shape{count + 1, weight.size(1)};
  Tensor y;
  // A sparse product reads the table in place, so it must need no conversion.
  if (options.mode != BagMode::Max && !options.scale_grad_by_freq && weight.is_contiguous() &&
      weight.dtype() == accumulator_dtype(weight.dtype()) && !is_recorded({factors})) {
    if (options.max_norm) limit_norms(weight, list, *options.max_norm, options.norm_type);
    y = summed_bags(weight, list, bags, count + 1, factors, padding, options.sparse);
  } else {
    Tensor rows = widened(embedding(list, weight,
                                    {padding, options.max_norm, options.norm_type,
                                     options.scale_grad_by_freq, options.sparse}));
    if (factors.defined()) rows = rows * unsqueeze(flatten(factors), 1);
    y = options.mode == BagMode::Max ? largest_by_bag(rows, counted_bags, shape)
                                     : index_add(zeros_for(shape, rows), 0, counted_bags, rows);
  }
  if (options.mode == BagMode::Mean) {
    const Tensor sizes = index_add_(zeros_for({count + 1}, bags), 0, counted_bags, ones_like(bags));
    y = y / unsqueeze(clamp_min(sizes, 1), 1);
  }
  return to(narrow(y, 0, 0, count), weight.dtype());
}

}  // namespace wick
