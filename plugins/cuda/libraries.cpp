// The search for cuBLASLt and cuDNN. cuDNN finds its own other parts beside the file that is
// loaded.
#include "cuda/libraries.hpp"

#include <cublasLt.h>
#include <dlfcn.h>

#include <cstdlib>
#include <set>
#include <sstream>

#include "base/text.hpp"

namespace wick::gpu::cuda {
namespace {

namespace fs = std::filesystem;

/// The entries of a list with colons between them. A relative one is left out, so that the working
/// folder never decides which code is loaded.
std::vector<fs::path> absolute_paths_in(const char* list) {
  std::vector<fs::path> paths;
  std::istringstream entries(list != nullptr ? list : "");
  for (std::string entry; std::getline(entries, entry, ':');) {
    if (entry.starts_with('/')) paths.emplace_back(entry);
  }
  return paths;
}

std::vector<fs::path> paths_in_variable(const char* name) {
  return absolute_paths_in(secure_getenv(name));
}

/// The folders into which pip installs, for any version of Python.
std::vector<fs::path> python_package_folders() {
  std::vector<fs::path> prefixes = paths_in_variable("VIRTUAL_ENV");
  for (const fs::path& conda : paths_in_variable("CONDA_PREFIX")) prefixes.push_back(conda);
  for (const fs::path& home : paths_in_variable("HOME")) prefixes.push_back(home / ".local");
  prefixes.insert(prefixes.end(), {"/usr/local", "/usr"});

  std::vector<fs::path> folders = paths_in_variable("PYTHONPATH");
  for (const fs::path& prefix : prefixes) {
    std::set<fs::path> versions;
    std::error_code error;
    for (fs::directory_iterator entry(prefix / "lib", error); entry != fs::directory_iterator();
         entry.increment(error)) {
      if (entry->path().filename().string().starts_with("python3")) versions.insert(*entry);
    }
    for (const fs::path& version : versions)
      folders.insert(folders.end(), {version / "site-packages", version / "dist-packages"});
  }
  return folders;
}

LoadedLibraries load_libraries() {
  constexpr int kMajor = CUBLAS_VER_MAJOR;
  const std::vector<fs::path> folders = library_folders();
  LoadedLibraries loaded;
  // cuBLASLt comes first, so that cuDNN uses the same copy. From CUDA 13 on, its wheel's name has
  // no version.
  loaded.cublas = open_library(
      {"cuBLASLt", text("libcublasLt.so.{}", kMajor),
       kMajor < 13 ? text("nvidia-cublas-cu{}", kMajor) : text("'nvidia-cublas=={}.*'", kMajor)},
      folders, loaded.failure);
  loaded.cudnn = open_library({"cuDNN", "libcudnn.so.9", text("'nvidia-cudnn-cu{}==9.*'", kMajor)},
                              folders, loaded.failure);
  return loaded;
}

}  // namespace

std::vector<fs::path> library_folders() {
  std::vector<fs::path> folders = absolute_paths_in(WICK_NVIDIA_FOLDERS);
  for (const fs::path& packages : python_package_folders()) {
    // From CUDA 13 on, the toolkit's wheels share one folder.
    for (const std::string& part : {text("cu{}", CUBLAS_VER_MAJOR), {"cublas"}, {"cudnn"}})
      folders.push_back(packages / "nvidia" / part / "lib");
  }
  for (const char* name : {"CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"}) {
    for (const fs::path& root : paths_in_variable(name))
      folders.insert(folders.end(), {root / "lib64", root / "lib"});
  }
  folders.emplace_back("/usr/local/cuda/lib64");
  return folders;
}

void* open_library(const NvidiaLibrary& library, const std::vector<fs::path>& folders,
                   std::string& reason) {
  if (void* found = dlopen(library.file.c_str(), RTLD_NOW | RTLD_LOCAL)) return found;
  std::string cause = dlerror();
  for (const fs::path& folder : folders) {
    const fs::path path = folder / library.file;
    if (std::error_code ignored; !fs::exists(path, ignored)) continue;
    if (void* found = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) return found;
    cause = dlerror();
  }
  reason += text(
      "{}{} is missing ({}): install it with `pip install {}`, or put its folder in "
      "LD_LIBRARY_PATH",
      reason.empty() ? "" : "; ", library.name, cause, library.wheel);
  return nullptr;
}

const LoadedLibraries& loaded_libraries() {
  static const auto* const loaded = new LoadedLibraries(load_libraries());
  return *loaded;
}

}  // namespace wick::gpu::cuda
