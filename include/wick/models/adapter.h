/* Part of models.h: LoRA adapters in PEFT's format. wick_module_add_lora makes new ones. */
#ifndef WICK_MODELS_ADAPTER_H
#define WICK_MODELS_ADAPTER_H

#include <wick/wick.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Gives a module the adapters in a folder, or under a hub name, and freezes its other parameters.
 * `arguments` may name files. If it fails, the module is unchanged. */
WICK_API wick_error* wick_load_adapter(wick_module module, const char* name, wick_values arguments);

/* Writes a module's adapters to a folder, whose other files stay. `arguments` may name
 * base_model_name_or_path and task_type. */
WICK_API wick_error* wick_save_adapter(wick_module module, const char* folder,
                                       wick_values arguments);

#ifdef __cplusplus
}
#endif

#endif
