#include <wick/io.hpp>

#include <algorithm>
#include <array>

#include "base/for_models.hpp"
#include "io/file_kinds.hpp"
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

void files::refuse_model_name(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension != ".gguf" && extension != ".onnx") return;
  const bool is_onnx = extension == ".onnx";
  fail(ErrorKind::Value,
       "the name {} promises {} file, which holds a whole model: write it with {}, or end the name "
       "in .safetensors",
       path, is_onnx ? "an ONNX" : "a GGUF",
       is_onnx ? "onnx::Model::save (in Go, the model's own Save)" : "models::convert_to_gguf");
}

WICK_FOR_MODELS void files::refuse_other_format_name(const std::string& path,
                                                     std::string_view own) {
  constexpr auto kExtensions = std::to_array<std::string_view>(
      {".safetensors", ".npz", ".npy", ".pt", ".pth", ".gguf", ".onnx"});
  const std::string extension = extension_of(path);
  if (extension == own || std::ranges::count(kExtensions, extension) == 0) return;
  fail(ErrorKind::Value,
       "the name {} promises another format: end it in {}, or save the model's state dict to keep "
       "only its weights",
       path, own);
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
  files::refuse_model_name(name);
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
