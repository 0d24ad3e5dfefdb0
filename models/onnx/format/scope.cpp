#include "models/onnx/format/scope.hpp"

#include "models/onnx/format/fields.hpp"

namespace wick::onnx {

void Scope::define(std::string_view name, Id id) {
  if (!name.empty() && !names.emplace(name, id).second)
    damaged(text(R"(two of its values are named "{}")", name));
}

Id Scope::look_up(std::string_view name) const {
  if (name.empty()) return kAbsent;
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
    if (const auto found = scope->names.find(name); found != scope->names.end())
      return found->second;
  }
  damaged(text(R"(it uses the value "{}", which nothing makes)", name));
}

Arguments Scope::attributes_of(const Message& node) const {
  Arguments resolved;
  for (const Message& attribute : node.messages(field::node::kAttributes)) {
    const std::string_view name = attribute.text(field::attribute::kName);
    const std::string_view reference = attribute.text(field::attribute::kReference);
    if (reference.empty()) {
      resolved.emplace(name, Argument{attribute, this});
    } else if (arguments == nullptr) {
      damaged(text(R"(the attribute {} refers to "{}" outside a function)", name, reference));
    } else if (const auto given = arguments->find(reference); given != arguments->end()) {
      resolved.emplace(name, given->second);
    }
  }
  return resolved;
}

}  // namespace wick::onnx
