#include <wick/io.hpp>

#include "io/formats.hpp"
#include "ops/op.hpp"

namespace wick {

Tensor files::packed(const Tensor& x) {
  check_cancellation();
  return to(contiguous(detach(x)), Device::cpu());
}

std::string files::extension_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension().string();
  for (char& letter : extension) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
  return extension;
}

void save(const StateDict& tensors, const std::filesystem::path& path) {
  const Op op("save");
  const std::string name = path.string();
  const std::string extension = files::extension_of(name);
  if (extension == ".pt" || extension == ".pth" || extension == ".bin") {
    fail(ErrorKind::Value,
         "Wick does not write PyTorch's format, which the name {} promises. End it in "
         ".safetensors, and read that in Python with safetensors.torch.load_file",
         name);
  }
  if (extension == ".gguf") {
    fail(ErrorKind::Value,
         "the name {} promises a GGUF file, which holds a whole model: write it with "
         "models::convert_to_gguf, or end the name in .safetensors",
         name);
  }
  for (const auto& [key, value] : tensors.metadata) {
    // "format" only says which library wrote a safetensors file.
    if ((extension != ".npy" && extension != ".npz") || key == "format") continue;
    fail(ErrorKind::Value,
         R"(NumPy's formats hold no metadata, so {} would lose "{}": end the name in )"
         ".safetensors, or clear the metadata",
         name, key);
  }
  if (extension == ".npy") {
    files::write_npy(tensors, name);
  } else if (extension == ".npz") {
    files::write_npz(tensors, name);
  } else {
    files::write_safetensors(tensors, name);
  }
}

}  // namespace wick
