#include "capi/op_table.hpp"
#include "capi/scopes.hpp"
#include "capi/typed_call.hpp"

namespace wick::capi {
namespace {

const OpEntry& op_at(int64_t number) {
  static const std::span<const OpEntry> kOps = op_table();
  if (number < 0 || number >= std::ssize(kOps))
    fail(ErrorKind::Index, "there is no op number {} among {}", number, op_table().size());
  return kOps[number];
}

int64_t number_of(const char* name) {
  const std::string_view wanted = required_text(name, "the op's name");
  const auto found =
      std::ranges::find(op_table(), wanted, [](const OpEntry& op) { return op.info.name; });
  if (found == op_table().end()) fail(ErrorKind::Value, R"(there is no op "{}")", wanted);
  return found - op_table().begin();
}

void call(const OpEntry& op, std::span<const wick_value> values, bool in_order,
          wick_value* result) {
  const Op name(op.info.name);
  Results results{required(result, "the output")};
  op.call(Arguments({op.info.parameters, static_cast<std::size_t>(op.info.parameter_count)}, values,
                    in_order),
          results);
}

}  // namespace

void Results::set(const std::vector<Tensor>& tensors) { value = pack(new_tensors(tensors)); }

wick_error* call_typed(int64_t number, std::initializer_list<wick_value> values,
                       std::initializer_list<void*> outputs) noexcept {
  const OpEntry& op = op_table()[number];
  return guard(op.info.name, [&] {
    if (std::ranges::count(outputs, nullptr) > 0)
      fail(ErrorKind::Value, "the output is a null pointer");
    wick_value result;
    call(op, values, true, &result);
    const auto* handles = static_cast<const wick_tensor*>(result.items);
    if (outputs.size() > 1) {
      for (void* output : outputs) *static_cast<wick_tensor*>(output) = *handles++;
      wick_buffer_free(result.items);
    } else if (result.kind == WICK_VALUE_TENSORS) {
      *static_cast<wick_tensors*>(*outputs.begin()) = {handles, result.integer};
    } else if (result.kind != WICK_VALUE_NONE) {
      *static_cast<int64_t*>(*outputs.begin()) = result.integer;
    }
  });
}

}  // namespace wick::capi

using namespace wick::capi;

int64_t wick_op_count() { return std::ssize(op_table()); }

wick_error* wick_op_find(const char* name, int64_t* number) {
  return guard("op_find", number, [&] { return number_of(name); });
}

wick_error* wick_op_get_info(int64_t number, const wick_op_info** info) {
  return guard("op_get_info", info, [&] { return &op_at(number).info; });
}

wick_error* wick_call(const char* name, wick_values arguments, wick_value* result) {
  return guard([&] { call(op_at(number_of(name)), items_of(arguments), false, result); });
}

[[gnu::flatten]] wick_error* wick_call_number(int64_t number, wick_values arguments,
                                              wick_value* result) {
  return guard([&] { call(op_at(number), items_of(arguments), false, result); });
}
