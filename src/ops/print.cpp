// Prints a tensor as PyTorch does with its default options.
#include <algorithm>
#include <cmath>
#include <complex>
#include <ostream>

#include "autograd/history.hpp"
#include "ops/op.hpp"

namespace wick {
namespace {

constexpr int64_t kMostShownInFull = 1000;
constexpr int64_t kEdgeItems = 3;
constexpr int64_t kLineWidth = 80;
constexpr std::string_view kPrefix = "tensor(";

using Cells = std::vector<std::string>;

/// Formats all the values in one notation, which their range decides.
Cells format_floats(const std::vector<double>& values, bool padded) {
  bool whole = true;
  double least = HUGE_VAL;
  double most = 0;
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    whole = whole && value == std::ceil(value);
    least = std::min(least, std::abs(value));
    most = std::max(most, std::abs(value));
  }
  const bool scientific = most > 1000 * least || most > 1e8 || least < 1e-4;
  Cells cells;
  std::size_t width = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) {
      cells.push_back(std::isnan(value) ? "nan" : text("{}", value));
    } else if (scientific || !whole) {
      cells.push_back(scientific ? text("{:.4e}", value) : text("{:.4f}", value));
    } else {
      cells.push_back(text("{:.0f}.", value));
    }
    if (std::isfinite(value) && value != 0) width = std::max(width, cells.back().size());
  }
  for (std::string& cell : cells)
    cell = text("{:>{}}", cell, padded ? std::max<std::size_t>(width, 1) : 1);
  return cells;
}

Cells format_complex(const Tensor& x) {
  std::vector<double> real;
  std::vector<double> imaginary;
  for (const std::complex<double>& z : x.to_vector<std::complex<double>>()) {
    real.push_back(z.real());
    imaginary.push_back(z.imag());
  }
  Cells cells = format_floats(real, true);
  const Cells parts = format_floats(imaginary, false);
  for (std::size_t i = 0; i < cells.size(); ++i)
    cells[i] += (parts[i][0] == '-' ? "" : "+") + parts[i] + 'j';
  return cells;
}

Cells format_elements(const Tensor& x) {
  if (is_complex(x.dtype())) return format_complex(x);
  if (is_floating_point(x.dtype())) return format_floats(x.to_vector<double>(), true);
  Cells cells;
  std::size_t width = 0;
  for (const int64_t value : to(x, DType::Int64).to_vector<int64_t>()) {
    const char* truth = value != 0 ? "True" : "False";
    const std::string digits = is_unsigned(x.dtype())
                                   ? std::to_string(static_cast<std::uint64_t>(value))
                                   : std::to_string(value);
    width = std::max(width, cells.emplace_back(x.dtype() == DType::Bool ? truth : digits).size());
  }
  for (std::string& cell : cells) cell = text("{:>{}}", cell, width);
  return cells;
}

class Printer {
 public:
  explicit Printer(const Tensor& x) : whole_(x.shape()) {
    // Each long dimension is viewed as two: which end, and the position within that end. So only
    // the elements that are shown are read, however large the tensor is.
    Layout edges{{}, {}, x.storage_offset()};
    for (int64_t dim = 0; dim < x.dim(); ++dim) {
      const bool cut = x.numel() > kMostShownInFull && whole_[dim] > 2 * kEdgeItems;
      shown_.push_back(cut ? 2 * kEdgeItems : whole_[dim]);
      if (cut) {
        edges.shape.push_back(2);
        edges.strides.push_back((whole_[dim] - kEdgeItems) * x.strides()[dim]);
      }
      edges.shape.push_back(cut ? kEdgeItems : whole_[dim]);
      edges.strides.push_back(x.strides()[dim]);
    }
    cells_ = format_elements(alias(x, edges));
    for (const std::string& cell : cells_) widest_ = std::max<int64_t>(widest_, std::ssize(cell));
  }

  std::string print(std::size_t dim = 0) {
    if (dim == shown_.size()) return cells_[next_++];
    const bool innermost = dim + 1 == shown_.size();
    Cells items;
    for (int64_t i = 0; i < shown_[dim]; ++i) {
      if (i == kEdgeItems && shown_[dim] < whole_[dim])
        items.emplace_back(innermost ? " ..." : "...");
      items.push_back(print(dim + 1));
    }
    const auto indent = static_cast<int64_t>(kPrefix.size() + dim);
    const auto per_line = static_cast<std::size_t>(
        innermost ? std::max<int64_t>(1, (kLineWidth - indent) / (widest_ + 2)) : 1);
    const std::string line_break =
        ',' + std::string(std::max<std::size_t>(shown_.size() - dim - 1, 1), '\n') +
        std::string(indent + 1, ' ');
    std::string list = '[' + items[0];
    for (std::size_t i = 1; i < items.size(); ++i)
      list += (i % per_line == 0 ? line_break : ", ") + items[i];
    return list + ']';
  }

 private:
  Shape whole_;
  Shape shown_;
  Cells cells_;
  int64_t widest_ = 0;
  std::size_t next_ = 0;
};

Cells notes_on(const Tensor& x) {
  Cells notes;
  if (x.numel() == 0 && x.dim() != 1) notes.push_back(text("shape={}", x.shape()));
  if (!x.device().is_cpu()) notes.push_back(text("device={}", x.device()));
  const DType dtype = x.dtype();
  const bool evident = dtype == DType::Int64 || dtype == DType::Bool || dtype == DType::Complex64;
  if (dtype != DType::Float32 && (!evident || x.numel() == 0))
    notes.push_back(text("dtype={}", dtype));
  if (x.requires_grad()) {
    notes.push_back(x.is_leaf() ? "requires_grad=true"
                                : text("grad_fn=<{}>", autograd::edge_of(x).node->name));
  }
  return notes;
}

}  // namespace

std::string to_string(const Tensor& tensor) {
  const Op op("to_string");
  if (!tensor.defined()) return "tensor(undefined)";
  std::string result =
      std::string(kPrefix) + (tensor.numel() == 0 ? "[]" : Printer(tensor).print());
  for (const std::string& note : notes_on(tensor)) {
    const std::size_t column = result.size() - (result.rfind('\n') + 1);
    result +=
        column + note.size() + 3 > kLineWidth ? ",\n" + std::string(kPrefix.size(), ' ') : ", ";
    result += note;
  }
  return result + ')';
}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  return stream << to_string(tensor);
}

}  // namespace wick
