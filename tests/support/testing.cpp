#include "support/testing.hpp"

#include <cmath>
#include <fstream>
#include <random>

namespace wick {

testing::Matcher<const Tensor&> HasValues(const std::vector<double>& values, double tolerance) {
  const auto read = [](const Tensor& x) { return x.to_vector<double>(); };
  return testing::ResultOf(read,
                           testing::Pointwise(testing::NanSensitiveDoubleNear(tolerance), values));
}

testing::Matcher<const Tensor&> IsNear(const Tensor& expected, double tolerance) {
  const auto shape = [](const Tensor& x) { return to_string(x.shape()); };
  return testing::AllOf(testing::ResultOf(shape, shape(expected)),
                        HasValues(expected.to_vector<double>(), tolerance));
}

testing::AssertionResult fails(const std::function<void()>& action, ErrorKind kind,
                               const std::string& message) {
  try {
    action();
    synchronize(test_device());
  } catch (const Error& error) {
    if (error.kind() == kind && std::string(error.what()).find(message) != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "the error is of kind " << static_cast<int>(error.kind()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "there was no error";
}

Tensor variable(const Shape& shape) {
  return randn(shape, {.dtype = DType::Float64, .requires_grad = true});
}

std::string bits_of(const Tensor& x) {
  // The bytes of a short string need not be aligned.
  std::vector<char> bytes(x.nbytes());
  from_blob(bytes.data(), x.shape(), x.dtype()).copy_(x.detach());
  return {bytes.begin(), bytes.end()};
}

void WithFolder::SetUp() {
  std::random_device random;
  folder = std::filesystem::temp_directory_path() /
           ("wick-test-" + std::to_string(random()) + '-' + std::to_string(random()));
  ASSERT_TRUE(std::filesystem::create_directory(folder));
}

void WithFolder::TearDown() { std::filesystem::remove_all(folder); }

std::filesystem::path WithFolder::write(const std::string& name, const std::string& bytes) const {
  std::filesystem::create_directories((folder / name).parent_path());
  std::ofstream(folder / name, std::ios::binary) << bytes;
  return folder / name;
}

std::string WithFolder::read(const std::filesystem::path& path) {
  std::string bytes(std::filesystem::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

}  // namespace wick
