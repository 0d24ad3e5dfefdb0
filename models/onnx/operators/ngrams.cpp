// TfIdfVectorizer, which counts the n-grams of integers that are in a pool.
#include <algorithm>

#include "base/thread_state.hpp"
#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

/// The n-grams of the pool, as a trie whose root is node 0.
class NgramTrie {
 public:
  explicit NgramTrie(const Call& c) {
    const Shape pool = c.list("pool_int64s");
    const auto& starts = c.attribute<Shape>("ngram_counts");
    int64_t added = 0;
    for (int64_t n = 1; n <= std::ssize(starts); ++n) {
      const int64_t begin = starts[n - 1];
      const int64_t end = n < std::ssize(starts) ? starts[n] : std::ssize(pool);
      if (begin < 0 || end < begin || end > std::ssize(pool) || (end - begin) % n != 0)
        fail(ErrorKind::Format, "ngram_counts does not mark out whole {}-grams in the pool", n);
      for (int64_t first = begin; first < end; first += n)
        add(std::span(pool).subspan(first, n), added++);
    }
    check_count(c.attribute<Shape>("ngram_indexes").size(), added, "ngram_indexes");
  }

  /// Calls `found` with the length and the number of each n-gram that starts `items` and takes
  /// every `step`th of them.
  template <class Found>
  void match(std::span<const int64_t> items, int64_t step, const Found& found) const {
    std::size_t node = 0;
    for (int64_t n = 1; (n - 1) * step < std::ssize(items); ++n) {
      const auto edge = edges_.find({node, items[(n - 1) * step]});
      if (edge == edges_.end()) return;
      node = edge->second;
      if (numbers_[node] >= 0) found(n, numbers_[node]);
    }
  }

 private:
  void add(std::span<const int64_t> ngram, int64_t number) {
    std::size_t node = 0;
    for (const int64_t item : ngram) {
      node = edges_.try_emplace({node, item}, numbers_.size()).first->second;
      if (node == numbers_.size()) numbers_.push_back(-1);
    }
    numbers_[node] = number;
  }

  std::map<std::pair<std::size_t, int64_t>, std::size_t> edges_;
  /// For each node, the number in the pool of the n-gram that ends there, or -1.
  std::vector<int64_t> numbers_{-1};
};

Tensor count_ngrams(const Call& c) {
  const Tensor& x = c.given(0);
  check_rank(x, 1, 2, "the input");
  const NgramTrie trie(c);
  const auto& columns = c.attribute<Shape>("ngram_indexes");
  const auto [least, most] = std::ranges::minmax(columns.empty() ? Shape{0} : columns);
  if (least < 0) fail(ErrorKind::Format, "ngram_indexes has the negative column {}", least);
  const int64_t width = checked_add(most, 1);
  const auto& mode = c.attribute<std::string>("mode");
  const bool is_weighted = mode != "TF" && c.has_attribute("weights");
  const std::vector<double> weights =
      is_weighted ? c.attribute<std::vector<double>>("weights") : std::vector(columns.size(), 1.0);
  check_count(weights.size(), columns.size(), "weights");
  const int64_t shortest = c.attribute<int64_t>("min_gram_length");
  const int64_t longest = c.attribute<int64_t>("max_gram_length");
  const int64_t length = x.size(-1);
  const int64_t skips = std::clamp<int64_t>(c.attribute<int64_t>("max_skip_count"), 0, length);

  const Tensor y =
      zeros(joined({sizes_of(x, 0, x.dim() - 1), {width}}), {DType::Float32, Device::cpu()});
  auto* const values = y.data_ptr<float>();
  const std::vector<int64_t> items = x.to_vector<int64_t>();
  for (int64_t i = 0; i < std::ssize(items); ++i) {
    check_cancellation();
    const auto rest_of_row = std::span(items).subspan(i, length - i % length);
    for (int64_t step = 1; step <= skips + 1; ++step) {
      trie.match(rest_of_row, step, [&](int64_t n, int64_t number) {
        // A 1-gram skips nothing, so it counts only once.
        if (n < shortest || n > longest || (n == 1 && step > 1)) return;
        float& value = values[i / length * width + columns[number]];
        value = (mode == "IDF" ? 0 : value) + static_cast<float>(weights[number]);
      });
    }
  }
  return y.to(x.device());
}

}  // namespace

Operators ngram_operators() {
  return {{"TfIdfVectorizer", 1,
           "max_gram_length max_skip_count min_gram_length mode=TF|IDF|TFIDF ngram_counts "
           "ngram_indexes pool_int64s weights",
           count_ngrams}};
}

}  // namespace wick::onnx
