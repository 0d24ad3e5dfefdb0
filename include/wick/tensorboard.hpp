// Writes the event files that TensorBoard shows.
#pragma once

#include <wick/tensor.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

namespace wick::tensorboard {

/// Logs one run. Any number of threads may use it at once. Each call has written its event when it
/// returns, or throws. A tag is any UTF-8 text, and TensorBoard groups tags by what precedes a "/".
class WICK_API SummaryWriter {
 public:
  /// Creates the folder if it is missing, and a new file in it. Earlier files stay as they are.
  explicit SummaryWriter(const std::filesystem::path& log_dir);
  SummaryWriter(SummaryWriter&&) noexcept;
  SummaryWriter& operator=(SummaryWriter&&) noexcept;
  ~SummaryWriter();

  /// The value is stored as a float32.
  void add_scalar(std::string_view tag, double value, std::int64_t step);
  /// Counts real values of any shape in PyTorch's default bins. It leaves out NaN and infinities.
  void add_histogram(std::string_view tag, const Tensor& values, std::int64_t step);
  /// The image is [height, width], or [channels, height, width] with 1 to 4 channels. It is uint8,
  /// or else runs from 0 to 1, and is clamped to that. NaN is black.
  void add_image(std::string_view tag, const Tensor& image, std::int64_t step);

  /// Makes the events so far outlast a power cut.
  void flush();
  /// Flushes and closes the file. Adding to it is then an error, and closing it again is not.
  void close();

 private:
  class EventFile;

  [[nodiscard]] EventFile& file() const;

  std::unique_ptr<EventFile> file_;
};

}  // namespace wick::tensorboard
