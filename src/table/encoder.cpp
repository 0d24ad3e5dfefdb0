// Applies a fitted encoding.
#include <wick/text.hpp>

#include <algorithm>
#include <cmath>
#include <exception>

#include "cpu/parallel.hpp"
#include "io/bytes.hpp"
#include "ops/op.hpp"
#include "table/encoding.hpp"

namespace wick {
namespace tables {

void ColumnEncoding::add_category(std::string name) {
  positions.emplace(label_key(name, matching), std::ssize(categories));
  categories.push_back(std::move(name));
}

void for_each_column(std::size_t count, int64_t rows,
                     const std::function<void(std::size_t)>& work) {
  std::vector<std::exception_ptr> errors(count);
  cpu::parallel_for(std::ssize(errors), cpu::grain_for(rows * 16), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      try {
        work(i);
      } catch (...) {
        errors[i] = std::current_exception();
        return;
      }
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

namespace {

/// A tensor on the CPU, and its elements to fill in.
template <Element T>
struct NewTensor {
  explicit NewTensor(const Shape& shape)
      : tensor(allocate(shape, dtype_of<T>(), Device::cpu())),
        elements(reinterpret_cast<T*>(bytes_of(tensor).data()), tensor.numel()) {}

  Tensor tensor;
  std::span<T> elements;
};

/// A value this many standard deviations from the mean is an error, and would overflow in a
/// network.
constexpr double kMaxDeviations = 1e15;

void pack_column(const Cells& cells, const ColumnEncoding& encoding, std::span<float> packed) {
  const std::size_t column = cells.at(encoding.name);
  if (encoding.is_number()) {
    std::vector<double> values(cells.rows);
    read_numbers(cells, column, values);
    for (int64_t row = 0; row < cells.rows; ++row) {
      const double standard = (values[row] - encoding.mean) / encoding.scale;
      if (std::abs(standard) > kMaxDeviations) {
        cells.refuse(column, row,
                     text("{} is too far from the column's mean of {:g}. Correct it, or name it "
                          "with the option missing",
                          values[row], encoding.mean));
      }
      packed[row] = static_cast<float>(standard);
    }
    return;
  }
  std::vector<int64_t> codes(cells.rows);
  std::vector<float> positions{NAN};
  // A few new rows are too few to infer what NA means, so the fitted categories decide.
  const bool na_is_label = std::ranges::count(encoding.categories, "NA") > 0;
  for (const Label& label : read_labels(cells, column, encoding.matching, codes, na_is_label)) {
    const auto known = encoding.positions.find(label.key);
    const float unknown = is_missing_number(label.name) ? NAN : INFINITY;
    positions.push_back(known != encoding.positions.end() ? static_cast<float>(known->second)
                                                          : unknown);
  }
  for (int64_t row = 0; row < cells.rows; ++row) packed[row] = positions[codes[row] + 1];
}

/// Writes to features that are zero so far.
void unpack_cell(const ColumnEncoding& column, float cell, float* features) {
  if (std::isnan(cell)) {
    if (column.marks_missing) features[column.width() - 1] = 1;
  } else if (column.is_number()) {
    features[0] = cell;
  } else if (cell >= 0 && cell < static_cast<float>(column.categories.size())) {
    features[static_cast<int64_t>(cell)] = 1;
  }
}

const ColumnEncoding& target_of(const detail::TableEncoding& encoding) {
  if (!encoding.target) fail(ErrorKind::Value, "the encoder was fitted with no target");
  return *encoding.target;
}

}  // namespace
}  // namespace tables

using tables::ColumnEncoding;

std::vector<std::string> TableEncoder::columns() const {
  std::vector<std::string> names;
  for (const ColumnEncoding& column : encoding_->features) names.push_back(column.name);
  return names;
}

const std::vector<std::string>& TableEncoder::classes() const {
  static const std::vector<std::string> none;
  return encoding_->target ? encoding_->target->categories : none;
}

const std::vector<std::string>& TableEncoder::notes() const { return encoding_->notes; }

int64_t TableEncoder::width() const {
  int64_t width = 0;
  for (const ColumnEncoding& column : encoding_->features) width += column.width();
  return width;
}

Tensor TableEncoder::features(const Table& table) const { return unpack(pack(table)); }

Tensor TableEncoder::pack(const Table& table) const {
  tables::check_names(*table.cells_, *encoding_, columns());
  // Each thread fills whole columns, so the columns are what is contiguous.
  const std::vector<ColumnEncoding>& features = encoding_->features;
  const int64_t rows = table.rows();
  const tables::NewTensor<float> packed({std::ssize(features), rows});
  tables::for_each_column(features.size(), rows, [&](std::size_t i) {
    tables::pack_column(*table.cells_, features[i], packed.elements.subspan(i * rows, rows));
  });
  if (encoding_->fitted_to.lock() != table.cells_)
    tables::check_filled(*table.cells_, features, packed.elements);
  return packed.tensor.t().contiguous();
}

Tensor TableEncoder::unpack(const Tensor& packed) const {
  const Op op("unpack");
  const std::vector<ColumnEncoding>& columns = encoding_->features;
  if (packed.dim() != 2 || packed.size(1) != std::ssize(columns))
    fail(ErrorKind::Shape, "the rows are {}, but must be [N, {}]", packed.shape(), columns.size());
  check_dtype(packed, DType::Float32, "the rows");
  const Tensor rows = packed.detach().to(Device::cpu()).contiguous();
  const auto* cells = reinterpret_cast<const float*>(bytes_of(rows).data());
  const int64_t width = this->width();
  const tables::NewTensor<float> features({rows.size(0), width});
  cpu::parallel_for(rows.size(0), cpu::grain_for(width), [&](int64_t begin, int64_t end) {
    float* out = features.elements.data() + begin * width;
    std::fill_n(out, (end - begin) * width, 0.0F);
    const float* cell = cells + begin * columns.size();
    for (int64_t row = begin; row < end; ++row) {
      for (const ColumnEncoding& column : columns) {
        tables::unpack_cell(column, *cell++, out);
        out += column.width();
      }
    }
  });
  return features.tensor.to(packed.device());
}

Tensor TableEncoder::targets(const Table& table) const {
  const Op op("targets");
  const ColumnEncoding& target = tables::target_of(*encoding_);
  tables::check_names(*table.cells_, *encoding_, {target.name});
  const tables::NewTensor<float> packed({table.rows(), 1});
  tables::pack_column(*table.cells_, target, packed.elements);
  if (target.is_number()) return packed.tensor;
  const tables::NewTensor<int64_t> classes({table.rows()});
  for (int64_t row = 0; row < table.rows(); ++row) {
    const float position = packed.elements[row];
    if (std::isinf(position)) {
      table.cells_->refuse(
          table.cells_->at(target.name), row,
          text("{} is none of the classes {}", quoted_name(table.strings(target.name)[row]),
               quoted_names(target.categories)));
    }
    classes.elements[row] = std::isnan(position) ? -1 : static_cast<int64_t>(position);
  }
  return classes.tensor;
}

Tensor TableEncoder::decode(const Tensor& outputs) const {
  const Op op("decode");
  const ColumnEncoding& target = tables::target_of(*encoding_);
  if (outputs.dim() != 2 || outputs.size(1) != target.width()) {
    fail(ErrorKind::Shape, "the outputs are {}, but must be [N, {}]", outputs.shape(),
         target.width());
  }
  if (!target.is_number()) return outputs.softmax(1);
  return outputs.squeeze(1).to(DType::Float64).mul(target.scale).add(target.mean);
}

}  // namespace wick
