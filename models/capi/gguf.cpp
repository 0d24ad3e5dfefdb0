#include <wick/models.h>
#include <wick/models/gguf.hpp>

#include "models/capi/closure_files.hpp"

using namespace wick;
using namespace wick::capi;

wick_error* wick_convert_to_gguf(const char* name, const char* path, wick_values arguments) {
  return guard(nullptr, [&] {
    models::GgufOptions options;
    const auto files =
        bind_with_files(arguments, options, WICK_OPTION(dtype), WICK_OPTION(quantize));
    models::convert_to_gguf(required_text(name, "the name"), required_text(path, "the path"),
                            options);
  });
}
