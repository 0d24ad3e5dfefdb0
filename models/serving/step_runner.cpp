#include "models/serving/step_runner.hpp"

#include <wick/from_values.hpp>
#include <wick/stream.hpp>

#include <algorithm>

namespace wick::models {

using std::int64_t;

Tensor step_logits(const Network& network, const PageStore& store, const Step& step) {
  const int64_t rows = std::ssize(step.entries);
  int64_t columns = 0;
  for (const Step::Entry& entry : step.entries)
    columns = std::max<int64_t>(columns, std::ssize(entry.request->pages));

  RaggedBatch batch{.pages = store.layers()};
  std::vector<int64_t> table(rows * columns);
  std::vector<int64_t> ids;
  std::vector<int64_t> sequences;
  std::vector<int64_t> positions;
  for (int64_t row = 0; row < rows; ++row) {
    const Step::Entry& entry = step.entries[row];
    const Request& request = *entry.request;
    std::ranges::transform(request.pages, table.begin() + row * columns, &Page::index);
    for (int64_t position = entry.first; position < entry.first + entry.count; ++position) {
      ids.push_back(request.text.ids()[position]);
      sequences.push_back(row);
      positions.push_back(position);
      batch.rope_lengths.push_back(std::max(request.rope_floor, position + 1));
    }
    if (entry.samples()) batch.wanted.push_back(std::ssize(ids) - 1);
  }
  const auto on_cpu = [](const std::vector<int64_t>& values) {
    return tensor(values, {.device = Device::cpu()});
  };
  batch.ids = tensor(ids, {.device = store.device()}).unsqueeze(0);
  batch.places.page_table = on_cpu(table).view({rows, columns});
  batch.places.sequences = on_cpu(sequences);
  batch.places.positions = on_cpu(positions);

  const Tensor logits = network.logits(batch);
  if (logits.defined()) return logits.to(Device::cpu());
  // The next step may run on another thread, and so on another stream.
  if (!store.device().is_cpu()) Stream::current(store.device()).synchronize();
  return {};
}

void choose_tokens(Step& step, const Tensor& logits) noexcept {
  int64_t row = 0;
  for (Step::Entry& entry : step.entries) {
    if (!entry.samples()) continue;
    const int64_t own = row++;
    try {
      // The list's node is made first, so that a token cannot be lost once the text has it.
      std::list<Choice> chosen(1);
      if (std::optional<Choice> choice = entry.request->text.choose(logits[own])) {
        chosen.front() = std::move(*choice);
        entry.chosen.swap(chosen);
      }
    } catch (...) {
      entry.error = std::current_exception();
    }
  }
}

}  // namespace wick::models
