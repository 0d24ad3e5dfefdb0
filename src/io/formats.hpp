// The reader and the writer of each format of tensors.
#pragma once

#include <wick/state_dict.hpp>

#include "io/catalog.hpp"
#include "io/zip.hpp"

namespace wick::files {

/// How PyTorch's older format starts in pickle protocols 0 and 1.
constexpr std::string_view kPrintedStreamMagic = "L119547037146038801333356";

constexpr std::string_view kScikitLearnHint =
    ". To run a scikit-learn model, export it to ONNX with skl2onnx";

Catalog read_safetensors(const SharedSource& source);
Catalog read_npy(const SharedSource& source);
Catalog read_npz(const Source& source, const ZipEntries& entries);
Catalog read_shard_index(const Source& index);
Catalog read_gguf_catalog(const SharedSource& source);

/// Absent if the archive is not PyTorch's.
std::optional<Catalog> read_pytorch_zip(const Source& source, const ZipEntries& entries);
/// The format from before PyTorch 1.6.
Catalog read_pytorch_stream(const SharedSource& source);

/// Reads any format except a shard index, so that an index cannot refer to itself.
Catalog read_single_file(const SharedSource& source);

/// Throws if the file is one that is often mistaken for weights, such as a Git LFS pointer.
void refuse_mistaken_file(const Source& source);

void write_safetensors(const StateDict& tensors, const std::string& path);
void write_npy(const StateDict& tensors, const std::string& path);
void write_npz(const StateDict& tensors, const std::string& path);

/// With its dot, in lower case.
std::string extension_of(const std::string& path);

/// Returns the values as a file stores them: contiguous, and on the CPU.
Tensor packed(const Tensor& x);

}  // namespace wick::files
