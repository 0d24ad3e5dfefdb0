#include "trained/idx_files.hpp"

#include <wick/file.hpp>
#include <wick/vision/io.hpp>
#include <wick/vision/transforms.hpp>
#include <wick/wick.hpp>

#include <algorithm>
#include <fstream>
#include <limits>

#include "trained/idx_model.hpp"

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
  throw Error(
      ErrorKind::Io,
      "there is no " + name + " or " + name + ".gz in " + folder.string() +
          ": install the package dataset-fashion-mnist, or point --data to "
          "a CSV file, a folder of IDX files, or one with a subfolder of pictures for each class");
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
  if (width != kIdxSide || height != kIdxSide)
    reject(file, "is " + std::to_string(width) + " x " + std::to_string(height) +
                     " pixels, but the model takes 28 x 28");
  if (white < 1 || white > 65535)
    reject(file, "gives " + std::to_string(white) + " as white: expected 1 to 65535");
  stream.ignore(1);
  std::vector<std::uint8_t> pixels(kIdxSide * kIdxSide);
  for (std::uint8_t& pixel : pixels) {
    int value = binary ? stream.get() : read_pgm_number(stream, file);
    if (binary && white > 255) value = value * 256 + stream.get();
    if (stream.fail()) reject(file, "is cut off: it has fewer pixels than its header promises");
    if (value > white)
      reject(file, "has a pixel of " + std::to_string(value) + ", which is above its white");
    pixel = static_cast<std::uint8_t>((value * 255 + white / 2) / white);
  }
  return tensor(pixels).view({1, kIdxSide, kIdxSide});
}

bool has_fashion_in_path(const fs::path& folder) {
  std::string name = fs::weakly_canonical(folder).string();
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return name.find("fashion") != std::string::npos;
}

bool starts_as_fashion_mnist(const Tensor& labels) {
  const Tensor first = tensor({9, 0, 0, 3, 0, 2, 7, 2, 5, 5, 0, 9, 5, 5, 7, 9}).to(DType::Int64);
  return labels.numel() >= first.numel() && labels.narrow(0, 0, first.numel()).equal(first);
}

}  // namespace

Tensor read_pictures(const fs::path& file) {
  const std::string magic = read_file(file, 2);
  if (magic == "P2" || magic == "P5") return read_pgm(file, magic == "P5");
  if (magic == "\x89P" || magic == "\xFF\xD8" || magic == "RI") {
    return vision::resize(vision::read_image(file, {vision::ImageReadMode::Gray}),
                          {kIdxSide, kIdxSide});
  }
  if (magic != std::string(2, '\0') && magic != "\x1f\x8b")
    reject(file, "is not a PNG, JPEG, WebP, PGM or IDX file");

  const Tensor stored = read_idx(file);
  Tensor pictures = stored.dim() == 2 ? stored.unsqueeze(0) : stored;
  if (pictures.dtype() != DType::UInt8 || pictures.numel() == 0 || pictures.dim() != 3 ||
      pictures.size(1) != kIdxSide || pictures.size(2) != kIdxSide) {
    reject(file,
           "holds " + describe(stored) + ", but the model takes pictures of uint8 [N, 28, 28]");
  }
  return pictures;
}

bool has_idx_files(const fs::path& folder) {
  for (const char* name : {"train-images-idx3", "train-labels-idx1", "t10k-images-idx3"}) {
    for (const char* ending : {"-ubyte", "-ubyte.gz"}) {
      if (fs::exists(folder / (std::string(name) + ending))) return true;
    }
  }
  return false;
}

Examples read_examples(const fs::path& folder, const std::string& part) {
  const fs::path pictures_file = find_file(folder, part + "-images-idx3-ubyte");
  const Tensor pictures = read_pictures(pictures_file);
  const fs::path file = find_file(folder, part + "-labels-idx1-ubyte");
  const Tensor labels = read_idx(file);
  if (labels.dtype() != DType::UInt8 || labels.shape() != Shape{pictures.size(0)}) {
    reject(file, "holds " + describe(labels) + ", but " + std::to_string(pictures.size(0)) +
                     " pictures need one byte each");
  }
  if (const int most = labels.max().item<int>(); most >= kIdxClasses) {
    reject(file, "has the label " + std::to_string(most) + ", but the classes are 0 to 9");
  }
  return {pictures, labels.to(DType::Int64), pictures_file, file};
}

std::vector<std::string> class_names_for(const Examples& training, int format) {
  const bool fashion = format == 1 ? has_fashion_in_path(training.labels_file.parent_path())
                                   : starts_as_fashion_mnist(training.labels);
  if (!fashion) return numbered_classes();
  return {"T-shirt/top", "Trouser", "Pullover", "Dress", "Coat",
          "Sandal",      "Shirt",   "Sneaker",  "Bag",   "Ankle boot"};
}

}  // namespace wick::cli
