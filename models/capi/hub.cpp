#include <wick/models.h>
#include <wick/models/pretrained.hpp>

#include "capi/boundary.hpp"

using namespace wick;
using namespace wick::capi;

wick_error* wick_find_model(const char* name, const char** folder) {
  return guard(nullptr, folder, [&] {
    return new_text(models::find_model(required_text(name, "the name")).string());
  });
}
