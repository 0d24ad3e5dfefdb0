#include <wick/models/adapter.h>
#include <wick/models/adapter.hpp>

#include "capi/layers.hpp"
#include "models/capi/closure_files.hpp"

using namespace wick;
using namespace wick::capi;

wick_error* wick_load_adapter(wick_module module, const char* name, wick_values arguments) {
  return guard("load_adapter", [&] {
    models::FolderOptions options;
    const auto files = bind_with_files(arguments, options);
    models::load_adapter(*object_at<nn::Module>(module), required_text(name, "the name"), options);
  });
}

wick_error* wick_save_adapter(wick_module module, const char* folder, wick_values arguments) {
  return guard("save_adapter", [&] {
    std::string_view base;
    std::string_view task;
    bind_arguments(arguments, option("base_model_name_or_path", base), option("task_type", task));
    models::save_adapter(*object_at<nn::Module>(module), required_text(folder, "the folder"),
                         {std::string(base), std::string(task)});
  });
}
