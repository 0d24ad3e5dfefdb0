#include "optim/state_reader.hpp"

#include <wick/from_values.hpp>

#include "ops/op.hpp"

namespace wick::optim {

Tensor state_number(const Scalar& number) { return scalar_tensor(number, number.dtype()); }

Tensor state_numbers(const std::vector<double>& numbers) {
  return wick::tensor(numbers, {.device = Device::cpu()});
}

Tensor StateReader::tensor(const std::string& name, const Shape& shape, DType dtype) {
  if (!has(name)) {
    fail(ErrorKind::Value, R"({} lacks "{}", which {} needs)", state_.source, name, owner_);
  }
  const Tensor given = state_.at(name);
  if (given.shape() != shape) {
    fail(ErrorKind::Shape, R"("{}" is {} in {} but {} in {})", name, given.shape(), state_.source,
         shape, owner_);
  }
  if (category(given.dtype()) != category(dtype)) {
    fail(ErrorKind::DType, R"("{}" is {} in {} but {} in {})", name, given.dtype(), state_.source,
         dtype, owner_);
  }
  taken_.insert(name);
  return detach(given);
}

double StateReader::number(const std::string& name) {
  return tensor(name, {}, DType::Float64).item<double>();
}

std::vector<double> StateReader::numbers(const std::string& name, std::size_t count) {
  return tensor(name, {static_cast<int64_t>(count)}, DType::Float64).to_vector<double>();
}

bool StateReader::flag(const std::string& name) {
  return tensor(name, {}, DType::Bool).item<bool>();
}

int64_t StateReader::count(const std::string& name) {
  const auto count = tensor(name, {}, DType::Int64).item<int64_t>();
  // No real run comes near this limit, which ensures that incrementing the count cannot overflow.
  if (count < 0 || count > INT64_MAX / 2) {
    fail(ErrorKind::Value, R"("{}" is {} in {}, which is no count)", name, count, state_.source);
  }
  return count;
}

void StateReader::finish() const {
  for (const auto& entry : state_) {
    if (taken_.contains(entry.first)) continue;
    fail(ErrorKind::Value, R"({} has no place for "{}" of {})", owner_, entry.first, state_.source);
  }
}

}  // namespace wick::optim
