// Keeps a file of one format from being written or read as another.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wick::files {

/// For a writer of tensors. Throws if the name promises a whole model, which it might replace.
void refuse_model_name(const std::string& path);

/// For the writer of a model whose extension is `own`. Throws if the name promises another format.
void refuse_other_format_name(const std::string& path, std::string_view own);

/// If the bytes start a file that is often mistaken for an ONNX model, says what it is instead.
std::optional<std::string_view> mistaken_for_onnx(std::string_view bytes);

}  // namespace wick::files
