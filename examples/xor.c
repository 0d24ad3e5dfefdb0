/* Trains a small network on XOR through the C ABI. It exits with 0 if the network has learned it.
 */
#include <stdio.h>
#include <stdlib.h>
#include <wick/wick.h>

static void check(wick_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", wick_error_message(error));
  wick_error_free(error);
  exit(1);
}

static wick_value layer(const char* kind, const wick_value* arguments, int64_t count) {
  wick_module module;
  check(wick_module_new(kind, (wick_values){arguments, count}, &module));
  return wick_value_of(WICK_VALUE_HANDLE, (int64_t)module);
}

static wick_module make_model(void) {
  const wick_value layers[] = {
      layer("Linear", (wick_value[]){wick_int(2), wick_int(16)}, 2),
      layer("Tanh", NULL, 0),
      layer("Linear", (wick_value[]){wick_int(16), wick_int(1)}, 2),
  };
  const wick_value list = {.kind = WICK_VALUE_LIST, .integer = 3, .items = layers};
  const wick_value model = layer("Sequential", &list, 1);
  for (int i = 0; i < 3; ++i) check(wick_free((wick_handle)layers[i].integer));
  return (wick_module)model.integer;
}

static float train_step(wick_module model, wick_optimizer optimizer, wick_tensor x, wick_tensor y) {
  wick_tensor prediction;
  wick_tensor loss;
  float value;
  check(wick_scope_begin(NULL));
  check(wick_optimizer_zero_grad(optimizer, 1));
  check(wick_module_forward(model, x, &prediction));
  check(wick_mse_loss(prediction, y, NULL, &loss));
  check(wick_backward(loss, 0, NULL));
  check(wick_optimizer_step(optimizer));
  check(wick_tensor_read(loss, &value, 1, WICK_FLOAT32));
  check(wick_scope_end()); /* frees prediction and loss */
  return value;
}

int main(void) {
  check(wick_check_version(WICK_VERSION_MAJOR, WICK_VERSION_MINOR));
  check(wick_manual_seed(0));
  check(wick_scope_begin(NULL));

  const float inputs[] = {0, 0, 0, 1, 1, 0, 1, 1};
  const float targets[] = {0, 1, 1, 0};
  wick_tensor x;
  wick_tensor y;
  check(wick_tensor_from_data(inputs, (wick_ints){(int64_t[]){4, 2}, 2}, WICK_FLOAT32, &x));
  check(wick_tensor_from_data(targets, (wick_ints){(int64_t[]){4, 1}, 2}, WICK_FLOAT32, &y));

  const wick_module model = make_model();
  const wick_value lr = wick_named("lr", wick_float(0.02));
  wick_tensors parameters;
  wick_optimizer optimizer;
  check(wick_module_parameters(model, &parameters));
  check(wick_optimizer_new("AdamW", parameters, (wick_values){&lr, 1}, &optimizer));
  wick_buffer_free(parameters.items);

  float loss = 1;
  for (int step = 0; step < 500; ++step) loss = train_step(model, optimizer, x, y);
  printf("loss %.6f\n", loss);

  check(wick_free(optimizer));
  check(wick_free(model));
  check(wick_scope_end());
  return loss < 0.01F ? 0 : 1;
}
