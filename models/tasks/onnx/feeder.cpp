#include "models/tasks/onnx/feeder.hpp"

#include <wick/ops.hpp>
#include <wick/text.hpp>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/fail.hpp"
#include "models/hub/http_text.hpp"

namespace wick::models {
namespace {

using std::int64_t;

/// No exporter fixes a batch at more tokens than this.
constexpr int64_t kMostFixedTokens = 1 << 22;

/// The shape of an empty KV cache. Its first dynamic size is the batch's, and any other the past's.
Shape empty_past(const std::vector<onnx::Dimension>& declared, int64_t rows) {
  Shape shape;
  for (const onnx::Dimension& dimension : declared)
    shape.push_back(dimension.size >= 0 ? dimension.size : std::exchange(rows, 0));
  return shape;
}

}  // namespace

std::string plain_name(std::string_view name) {
  return ascii_lowercase(name.substr(0, name.find(':')));
}

std::optional<GraphFeeder::Role> GraphFeeder::role_of(const onnx::ValueInfo& input) {
  const std::string name = plain_name(input.name);
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) > 0;
  };
  if (is({"input_ids", "input_word_ids", "token_ids", "ids", "tokens"})) return Role::Ids;
  if (is({"attention_mask", "input_mask", "attn_mask", "mask"})) return Role::Mask;
  if (is({"token_type_ids", "segment_ids", "input_type_ids", "type_ids"})) return Role::Types;
  if (is({"position_ids"})) return Role::Positions;
  if (is({"use_cache_branch"})) return Role::UsesPast;
  if (name.starts_with("past") && input.shape &&
      std::ranges::count(empty_past(*input.shape, 1), 0) > 0)
    return Role::Past;
  return std::nullopt;
}

GraphFeeder::GraphFeeder(const onnx::Model& model, const std::string& file, int64_t pad_id,
                         int64_t first_position)
    : pad_id_(pad_id), first_position_(first_position) {
  std::vector<onnx::ValueInfo> inputs = model.inputs();
  std::ranges::copy(model.inputs_with_defaults(), std::back_inserter(inputs));
  std::erase_if(inputs, [&](const onnx::ValueInfo& input) {
    const bool has_default =
        std::ranges::count(model.inputs(), input.name, &onnx::ValueInfo::name) == 0;
    return (has_default || input.is_optional) && !role_of(input);
  });
  for (const onnx::ValueInfo& input : inputs) {
    std::optional<Role> role = role_of(input);
    if (inputs.size() == 1 && !is_floating_point(input.dtype) && input.labels.empty())
      role = Role::Ids;
    const bool is_of_tokens = role && *role < Role::Past;
    if (!role || (is_of_tokens && input.shape && input.shape->size() != 2)) {
      fail(ErrorKind::Format,
           "{} has the input {} of {}, but a task gives only input_ids, attention_mask, "
           "token_type_ids and position_ids, each of [texts, tokens]",
           file, quoted_name(input.name), to_string(input));
    }
    inputs_.push_back({input, *role});
    if (!is_of_tokens || !input.shape) continue;
    if (const int64_t rows = input.shape->front().size; rows > 0) rows_ = rows;
    if (const int64_t tokens = input.shape->back().size; tokens > 0) tokens_ = tokens;
  }
  if (!has(Role::Ids)) fail(ErrorKind::Format, "{} has no input named input_ids", file);
  if (rows_.value_or(1) > kMostFixedTokens / tokens_.value_or(1))
    fail(ErrorKind::Format, "{} takes batches of over {} tokens", file, kMostFixedTokens);
  if (tokens_ && !has_mask()) {
    fail(ErrorKind::Format,
         "{} takes exactly {} tokens and no attention_mask, so padding would change its results: "
         "export it with a mask, or with a dynamic length",
         file, *tokens_);
  }
}

bool GraphFeeder::has(Role role) const {
  return std::ranges::count(inputs_, role, &Input::role) > 0;
}

Tensor GraphFeeder::filled_up(Tensor values, int64_t padding) const {
  const int64_t rows = values.size(0);
  if (const int64_t lacking = tokens_.value_or(0) - values.size(1); lacking > 0)
    values = cat({values, full({rows, lacking}, padding, {values.dtype(), values.device()})}, 1);
  // Copies of a row are valid input, and leave the range of any dynamic quantization as it is.
  if (const int64_t lacking = rows_.value_or(0) - rows; lacking > 0)
    values = cat({values, values.narrow(0, 0, 1).expand({lacking, values.size(1)})});
  return values;
}

Tensor GraphFeeder::values_of(const Input& input, const Batch& batch) const {
  const Tensor& ids = batch.input_ids;
  const TensorOptions here{.device = ids.device()};
  const int64_t rows = rows_.value_or(ids.size(0));
  const int64_t tokens = tokens_.value_or(ids.size(1));
  const TransformerInputs& given = batch.inputs;
  switch (input.role) {
    case Role::Ids: return filled_up(ids, pad_id_);
    case Role::Mask:
      return filled_up(
          given.attention_mask.defined() ? given.attention_mask.to(ids.dtype()) : ones_like(ids),
          0);
    case Role::Types:
      return filled_up(
          given.token_type_ids.defined() ? Tensor(given.token_type_ids) : zeros_like(ids), 0);
    case Role::Positions:
      return arange(first_position_, first_position_ + tokens, here).expand({rows, tokens});
    case Role::Past: return zeros(empty_past(*input.declared.shape, rows), here);
    default: return zeros({1}, here);
  }
}

StateDict GraphFeeder::operator()(const Batch& batch, std::optional<DType> floats) const {
  StateDict fed;
  for (const Input& input : inputs_) {
    const DType declared = input.declared.dtype;
    const DType dtype = is_floating_point(declared) ? floats.value_or(declared) : declared;
    fed.set(input.declared.name, values_of(input, batch).to(dtype).contiguous());
  }
  return fed;
}

}  // namespace wick::models
