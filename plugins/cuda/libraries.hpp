// Finds and loads cuBLASLt and cuDNN. The plug-in does not link them, so that it can look where the
// system's loader would not, and can say how to get one that is missing.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace wick::gpu::cuda {

struct NvidiaLibrary {
  std::string name;
  std::string file;
  /// The package on PyPI that has it.
  std::string wheel;
};

/// The folders that may hold NVIDIA's libraries, in the order in which they are tried: those of
/// this build, of Python's packages, and of conda and CUDA toolkits.
std::vector<std::filesystem::path> library_folders();

/// Asks the system's loader, and then tries each folder. It returns null if all fail, and appends
/// to `reason` what to do.
void* open_library(const NvidiaLibrary& library, const std::vector<std::filesystem::path>& folders,
                   std::string& reason);

struct LoadedLibraries {
  void* cublas = nullptr;
  void* cudnn = nullptr;
  /// This is empty if both have loaded.
  std::string failure = {};
};

/// The first call loads them.
const LoadedLibraries& loaded_libraries();

}  // namespace wick::gpu::cuda
