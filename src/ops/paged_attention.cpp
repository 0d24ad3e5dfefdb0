#include "ops/paged_attention.hpp"

#include <cmath>

#include "base/for_models.hpp"
#include "ops/positions.hpp"

namespace wick {
namespace {

static_assert(kPageTokens == kernel::PagedAttention::kPageTokens);

void check_pages(const KeyValuePages& pages, int64_t heads, int64_t width) {
  const DType dtype = pages.keys.dtype();
  if (accumulator_dtype(dtype) != DType::Float32)
    fail(ErrorKind::DType, "the pages must be float32, float16 or bfloat16, not {}", dtype);
  check_dtype(pages.values, dtype, "the values' pages, like the keys',");
  const int64_t count = pages.keys.size(0);
  check_shape(pages.keys, {count, heads, width, kPageTokens}, "the keys' pages");
  check_shape(pages.values, {count, heads, kPageTokens, width}, "the values' pages");
  for (const Tensor* each : {&pages.keys, &pages.values}) {
    if (count > 0 && !select(*each, 0, 0).is_contiguous())
      fail(ErrorKind::Value, "each page must be contiguous, but the strides are {}",
           each->strides());
  }
}

void check_places(const TokenPlaces& places, int64_t tokens) {
  for (const Tensor* each : {&places.page_table, &places.sequences, &places.positions})
    check_dtype(*each, DType::Int64, "a token's place");
  if (places.page_table.dim() != 2)
    fail(ErrorKind::Shape, "the page table must be 2-d, not {}", places.page_table.shape());
  check_shape(places.sequences, {tokens}, "the sequences");
  check_shape(places.positions, {tokens}, "the positions");
}

/// Attends for consecutive tokens of one sequence, on a device without the kernel.
Tensor attend_to_gathered_pages(const std::array<Tensor, 3>& inputs, const KeyValuePages& pages,
                                const Tensor& own_pages, int64_t start,
                                const PagedAttentionOptions& options) {
  const auto& [query, key, value] = inputs;
  const int64_t end = start + query.size(0);
  const Tensor keys = mT(pages.keys);
  for (int64_t at = start; at < end;) {
    const int64_t count = std::min(end - at, kPageTokens - at % kPageTokens);
    const auto page = own_pages[at / kPageTokens].item<int64_t>();
    for (const auto& [all, fresh] : {std::pair(&keys, &key), std::pair(&pages.values, &value)}) {
      copy_(narrow(select(*all, 0, page), 1, at % kPageTokens, count),
            transpose(narrow(*fresh, 0, at - start, count), 0, 1));
    }
    at += count;
  }
  const int64_t first = std::max<int64_t>(start + 1 - options.window.value_or(end), 0);
  const Tensor used =
      narrow(own_pages, 0, first / kPageTokens, ceil_div(end, kPageTokens) - first / kPageTokens)
          .to(query.device());
  const auto gathered = [&](const Tensor& all) {
    const Tensor tokens = flatten(transpose(index_select(all, 0, used), 0, 1), 1, 2);
    return widened(narrow(tokens, 1, first % kPageTokens, end - first));
  };
  return transpose(
      scaled_dot_product_attention(transpose(query, 0, 1), gathered(keys), gathered(pages.values),
                                   {.is_causal = true,
                                    .scale = options.scale,
                                    .enable_gqa = true,
                                    .causal_variant = CausalVariant::LowerRight,
                                    .window = options.window,
                                    .softcap = options.softcap}),
      0, 1);
}

void attend_by_sequence(const Tensor& y, const std::array<Tensor, 3>& inputs,
                        const KeyValuePages& pages, const TokenPlaces& places,
                        const PagedAttentionOptions& options) {
  const Override no_autocast(thread_state().autocast, {});
  const auto sequences = places.sequences.to_vector<int64_t>();
  const auto positions = places.positions.to_vector<int64_t>();
  for (int64_t first = 0, count = 0; first < y.size(0); first += count) {
    for (count = 1; first + count < y.size(0) && sequences[first + count] == sequences[first] &&
                    positions[first + count] == positions[first] + count;)
      ++count;
    std::array<Tensor, 3> own;
    for (std::size_t i = 0; i < own.size(); ++i) own[i] = narrow(inputs[i], 0, first, count);
    copy_(narrow(y, 0, first, count),
          attend_to_gathered_pages(own, pages, places.page_table[sequences[first]],
                                   positions[first], options));
  }
}

}  // namespace

WICK_FOR_MODELS Tensor paged_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                       const KeyValuePages& pages, const TokenPlaces& places,
                                       const PagedAttentionOptions& options) {
  const Op op("paged_attention");
  const NoGrad no_grad;
  if (query.dim() != 3 || key.dim() != 3 || key.size(1) == 0 || query.size(1) % key.size(1) != 0) {
    fail(ErrorKind::Shape,
         "queries of {} do not fit keys of {}: expected [tokens, heads, head_dim]", query.shape(),
         key.shape());
  }
  check_shape(key, {query.size(0), key.size(1), query.size(2)}, "the keys");
  check_shape(value, key.shape(), "the values");
  check_pages(pages, key.size(1), key.size(2));
  check_places(places, query.size(0));
  if (options.window.value_or(1) < 1)
    fail(ErrorKind::Value, "the window must be positive, not {}", options.window.value_or(1));

  const auto rows = [](const Tensor& x) {
    return to(x.stride(2) == 1 ? x : contiguous(x), DType::Float32);
  };
  const std::array inputs{rows(query), rows(key), rows(value)};
  const kernel::PagedAttention attention{options.scale.value_or(1 / std::sqrt(query.size(2))),
                                         options.window.value_or(int64_t{1} << 62),
                                         options.softcap.value_or(0)};
  Tensor y = allocate(query.shape(), DType::Float32, query.device());
  if (device_runs(attention, y)) {
    launch(attention, {y, pages.keys, pages.values},
           {inputs[0], inputs[1], inputs[2], contiguous(places.page_table),
            contiguous(places.sequences), contiguous(places.positions)});
  } else {
    attend_by_sequence(y, inputs, pages, places, options);
  }
  return y;
}

}  // namespace wick
