// What comes before the data of an .npy file: a magic string, a version, a length, and a Python
// dict such as {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
#pragma once

#include <string>
#include <string_view>

#include "io/catalog.hpp"

namespace wick::files {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyHeader {
  StoredType type;
  bool fortran_order = false;
  Shape shape;
  /// Where the data starts.
  int64_t bytes = 0;
};

/// Errors start with `label`.
NpyHeader read_npy_header(const Extent& file, const std::string& label);

/// The header is padded to a multiple of 64 bytes. `name` is used in the error for a dtype that
/// NumPy lacks.
std::string format_npy_header(const std::string& name, DType dtype, const Shape& shape);

/// From NumPy's notation, such as "<f4".
StoredType numpy_type(std::string_view descr);

/// Says what an array of a dtype that Wick lacks is, for `Catalog::skipped`.
std::string describe_array(const StoredTensor& array);

Shape fortran_strides(const Shape& shape);

}  // namespace wick::files
