#include "pictures.hpp"

#include <wick/wick.hpp>

#include <algorithm>
#include <fstream>
#include <limits>

#include "base/os/file.hpp"
#include "classifier.hpp"

namespace wick::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void reject(const fs::path& file, const std::string& reason) {
  throw Error(ErrorKind::Format, file.string() + ' ' + reason);
}

std::string describe(const Tensor& x) {
  return std::string(to_string(x.dtype())) + ' ' + to_string(x.shape());
}

fs::path find_file(const fs::path& folder, const std::string& name) {
  for (const char* ending : {"", ".gz"}) {
    if (fs::exists(folder / (name + ending))) return folder / (name + ending);
  }
  throw Error(ErrorKind::Io, "there is no " + name + " or " + name + ".gz in " + folder.string() +
                                 ": install the package dataset-fashion-mnist, or point --data to "
                                 "a folder that has the IDX files");
}

int read_pgm_number(std::istream& stream, const fs::path& file) {
  while ((stream >> std::ws).peek() == '#')
    stream.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  int number = -1;
  if (!(stream >> number) || number < 0)
    reject(file, "is cut off or damaged: expected a number of a PGM file");
  return number;
}

Tensor read_pgm(const fs::path& file, bool binary) {
  std::ifstream stream(file, std::ios::binary);
  stream.ignore(2);
  const int width = read_pgm_number(stream, file);
  const int height = read_pgm_number(stream, file);
  const int white = read_pgm_number(stream, file);
  if (width != kSide || height != kSide)
    reject(file, "is " + std::to_string(width) + " x " + std::to_string(height) +
                     " pixels, but the model takes 28 x 28");
  if (white < 1 || white > 65535)
    reject(file, "gives " + std::to_string(white) + " as white: expected 1 to 65535");
  stream.ignore(1);
  std::vector<std::uint8_t> pixels(kSide * kSide);
  for (std::uint8_t& pixel : pixels) {
    int value = binary ? stream.get() : read_pgm_number(stream, file);
    if (binary && white > 255) value = value * 256 + stream.get();
    if (stream.fail()) reject(file, "is cut off: it has fewer pixels than its header promises");
    if (value > white)
      reject(file, "has a pixel of " + std::to_string(value) + ", which is above its white");
    pixel = static_cast<std::uint8_t>((value * 255 + white / 2) / white);
  }
  return tensor(pixels).view({1, kSide, kSide});
}

}  // namespace

Tensor read_pictures(const fs::path& file) {
  const os::InputFile input(file.string());
  std::string magic(std::min<std::int64_t>(input.size(), 2), '\0');
  input.read_at(0, magic.data(), std::ssize(magic));
  if (magic == "P2" || magic == "P5") return read_pgm(file, magic == "P5");
  if (magic != std::string(2, '\0') && magic != "\x1f\x8b")
    reject(file, "is not a PGM or an IDX file");

  const Tensor stored = read_idx(file);
  Tensor pictures = stored.dim() == 2 ? stored.unsqueeze(0) : stored;
  if (pictures.dtype() != DType::UInt8 || pictures.numel() == 0 || pictures.dim() != 3 ||
      pictures.size(1) != kSide || pictures.size(2) != kSide) {
    reject(file,
           "holds " + describe(stored) + ", but the model takes pictures of uint8 [N, 28, 28]");
  }
  return pictures;
}

Examples read_examples(const fs::path& folder, const std::string& part) {
  const Tensor pictures = read_pictures(find_file(folder, part + "-images-idx3-ubyte"));
  const fs::path file = find_file(folder, part + "-labels-idx1-ubyte");
  const Tensor labels = read_idx(file);
  if (labels.dtype() != DType::UInt8 || labels.shape() != Shape{pictures.size(0)}) {
    reject(file, "holds " + describe(labels) + ", but " + std::to_string(pictures.size(0)) +
                     " pictures need one byte each");
  }
  if (const int most = labels.max().item<int>(); most >= kClasses) {
    reject(file, "has the label " + std::to_string(most) + ", but the classes are 0 to 9");
  }
  return {pictures, labels.to(DType::Int64)};
}

std::vector<std::string> class_names_for(const fs::path& folder) {
  std::string name = fs::weakly_canonical(folder).string();
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  if (name.find("fashion") == std::string::npos) return numbered_classes();
  return {"T-shirt/top", "Trouser", "Pullover", "Dress", "Coat",
          "Sandal",      "Shirt",   "Sneaker",  "Bag",   "Ankle boot"};
}

}  // namespace wick::cli
