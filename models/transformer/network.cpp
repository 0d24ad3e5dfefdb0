#include "models/transformer/network.hpp"

#include <wick/operators.hpp>

#include "base/fail.hpp"
#include "models/hub/without_weights.hpp"
#include "models/transformer/token_inputs.hpp"

namespace wick::models {
namespace {

using std::int64_t;

class KeptTensors : public nn::Module {
 public:
  KeptTensors(const StateDict& tensors, std::string tied_name, const Tensor& words)
      : buffers_(tensors.begin(), tensors.end()),
        tied_name_(std::move(tied_name)),
        words_(words),
        tied_(tied_name_.empty() ? Tensor() : words) {}

  void members(nn::Members& member) override {
    for (auto& [name, tensor] : buffers_) member.buffer(name, tensor);
    // Blocks have a name of their own, and are no parameter.
    if (is_floating_point(words_.dtype())) member(tied_name_, tied_);
  }

 private:
  std::vector<StateDict::Entry> buffers_;
  std::string tied_name_;
  const Tensor& words_;
  Tensor tied_;
};

/// The state of one token of each row, from `states` of [batch, tokens, width] and `places` of
/// [batch].
Tensor states_at(const Tensor& states, const Tensor& places) {
  return take_along_dim(states, places.view({-1, 1, 1}), 1).squeeze(1);
}

/// The place of the last token of each row at which `marked` is true.
Tensor last_marked(const Tensor& marked) {
  return argmax(marked * arange(marked.size(1), {.device = marked.device()}), 1);
}

}  // namespace

Body::Body(const Spec& spec, const LayerFactory& factory) : Parts(factory) {
  Tensor words;
  if (!spec.shared_words.empty()) {
    const int64_t count = std::get<TokenInputSpec>(spec.stack.input).vocab_size;
    words = add(spec.shared_words, make.embedding(count, spec.stack.width))->weight;
  }
  stack = add("", std::make_unique<Stack>(spec.stack, make, words));
  if (spec.decoder) decoder = add("", std::make_unique<Stack>(*spec.decoder, make, words));
  if (!spec.contrastive) return;
  const ContrastiveSpec& clip = *spec.contrastive;
  pictures = add("", std::make_unique<Stack>(clip.pictures, make));
  picture_norm = add(clip.picture_norm, make.of(clip.pictures).norm(clip.pictures.width));
  picture_projection = add_linear(clip.picture_projection, clip.pictures.width, clip.width, false);
  text_projection = add_linear(clip.text_projection, spec.stack.width, clip.width, false);
  logit_scale = make.filled({}, clip.initial_logit_scale);
  logit_scale_name_ = clip.logit_scale;
}

void Body::members(nn::Members& member) {
  member(logit_scale_name_, logit_scale);
  Parts::members(member);
}

void Body::add_pooler(const Spec& spec, const LayerFactory& factory) {
  std::unique_ptr<nn::Linear> layer = factory.linear(spec.stack.width, spec.stack.width, true);
  layer->train(training());
  pooler = add(spec.pooler, std::move(layer));
}

Network::Network(Spec spec, Origin from, LayerFactory factory)
    : origin(std::move(from)),
      spec_(std::move(spec)),
      factory_(std::move(factory)),
      body_(spec_, factory_) {}

std::string Network::prefix() const {
  return head_ || kept_ || spec_.always_prefixed ? spec_.prefix_with(head_kind_) : "";
}

void Network::members(nn::Members& member) {
  std::string name = prefix();
  if (!name.empty()) name.pop_back();
  member(name, body_);
  if (head_) member("", *head_);
  if (kept_) member("", *kept_);
}

const Tensor& Network::words() const {
  return (body_.decoder != nullptr ? body_.decoder : body_.stack)->first_weight();
}

LayerFactory Network::present_factory() const {
  LayerFactory make = factory_.of(spec_.last_stack());
  if (building_without_weights()) return make;
  make.device = first_weight().device();
  make.dtype = dtype();
  return make;
}

void Network::add_pooler() {
  if (!spec_.pooler.empty() && body_.pooler == nullptr) body_.add_pooler(spec_, present_factory());
}

void Network::set_head(Head head, int64_t outputs, bool tied) {
  std::unique_ptr<TaskHead> made;
  if (head != Head::None) {
    const HeadSpec& spec = spec_.heads.at(head);
    if (spec.input == HeadInput::Pooler) add_pooler();
    made = std::make_unique<TaskHead>(spec, spec_.last_stack().width, outputs, present_factory(),
                                      tied ? words() : Tensor());
    made->train(training());
  }
  head_ = std::move(made);
  head_kind_ = head;
}

void Network::reset_head(Head head, std::vector<std::string> names,
                         const std::optional<Generator>& generator) {
  if (generator) factory_.generator = generator;
  set_head(head, head == Head::QuestionAnswering ? 2 : std::ssize(names));
  kept_.reset();
  labels = std::move(names);
  origin.keeps_architecture = origin.keeps_labels = false;
}

void Network::keep(const StateDict& tensors, std::string tied_name) {
  kept_ = std::make_unique<KeptTensors>(tensors, std::move(tied_name), words());
  kept_->train(training());
}

Tensor Network::encode(const Tensor& input, const TransformerInputs& inputs,
                       bool first_only) const {
  const nn::Running running(*this);
  return body_.stack->forward(input, inputs, {}, first_only);
}

Tensor Network::decode(const Tensor& ids, const Memory& memory,
                       const TransformerInputs& inputs) const {
  const nn::Running running(*this);
  return head_->forward(
      last_tokens(body_.decoder->forward(ids, inputs, memory), inputs.logits_to_keep));
}

Tensor Network::run_both(const Tensor& input, const TransformerInputs& inputs) const {
  Tensor ids = inputs.decoder_input_ids;
  if (!ids.defined()) {
    if (spec_.stack.tokens() == nullptr || !spec_.decoder_start_id || inputs.cache != nullptr)
      fail(ErrorKind::Value, "this encoder-decoder needs decoder_input_ids");
    check_ids(input);
    const Tensor start = full_like(input.narrow(1, 0, 1), *spec_.decoder_start_id);
    ids = cat({start, input.narrow(1, 0, input.size(1) - 1)}, 1);
  }
  check_ids(ids);
  if (input.dim() > 0 && input.size(0) != 1 && input.size(0) != ids.size(0)) {
    fail(ErrorKind::Shape, "the input is a batch of {}, but decoder_input_ids is one of {}",
         input.size(0), ids.size(0));
  }
  Memory memory{.attention_mask = inputs.attention_mask};
  if (inputs.cache == nullptr || inputs.cache->length() == 0) {
    memory.states = body_.stack->forward(
        input, {inputs.attention_mask, inputs.token_type_ids, inputs.position_ids});
  }
  return body_.decoder->forward(ids, {.cache = inputs.cache}, memory);
}

TransformerOutput Network::run_contrastive(const Tensor& input, const TransformerInputs& inputs,
                                           bool first_only) const {
  if (inputs.cache != nullptr) fail(ErrorKind::Value, "CLIP takes no KV cache");
  if (is_floating_point(input.dtype())) {
    const Tensor states = body_.pictures->forward(input, inputs, {}, first_only);
    return {states, (*body_.picture_projection)((*body_.picture_norm)(states.select(1, 0))), {}};
  }
  const Tensor states = body_.stack->forward(input, inputs);
  const std::optional<int64_t> eos = spec_.eos_id;
  const Tensor places = argmax(eos ? (input == *eos).to(DType::Int64) : input, 1);
  return {states, (*body_.text_projection)(states_at(states, places)), {}};
}

Tensor Network::head_input(const TransformerOutput& states, const Tensor& input,
                           const TransformerInputs& inputs) const {
  const Tensor& hidden = states.last_hidden_state;
  const auto is_token = [&] {
    return inputs.attention_mask.defined() ? (inputs.attention_mask != 0).expand(input.shape())
                                           : ones_like(input, {DType::Bool});
  };
  switch (head_->spec().input) {
    case HeadInput::EachToken: return last_tokens(hidden, inputs.logits_to_keep);
    case HeadInput::FirstToken: return hidden.select(1, 0);
    case HeadInput::Pooler: return states.pooler_output;
    case HeadInput::Mean: {
      const Tensor counted = is_token().unsqueeze(2);
      return where(counted, hidden, 0).sum(1) / counted.sum(1).to(hidden.dtype());
    }
    case HeadInput::FirstAndMean:
      return cat({hidden.select(1, 0), hidden.narrow(1, 1, hidden.size(1) - 1).mean(1)}, 1);
    case HeadInput::LastToken:
      return states_at(
          hidden,
          last_marked(spec_.pad_id ? logical_and(is_token(), input != *spec_.pad_id) : is_token()));
    case HeadInput::LastEos: break;
  }
  const Tensor ends = logical_and(is_token(), input == spec_.eos_id.value_or(-1));
  if (!ends.any(1).all().item<bool>())
    fail(ErrorKind::Value, "this head reads the last eos token, and a row of input_ids has none");
  return states_at(hidden, last_marked(ends));
}

TransformerOutput Network::run(const Tensor& input, const TransformerInputs& inputs,
                               bool first_only) const {
  const nn::Running running(*this);
  if (body_.decoder == nullptr && inputs.decoder_input_ids.defined())
    fail(ErrorKind::Value, "only an encoder-decoder takes decoder_input_ids");
  if (body_.pictures != nullptr) return run_contrastive(input, inputs, first_only);
  TransformerOutput output;
  output.last_hidden_state = body_.decoder != nullptr
                                 ? run_both(input, inputs)
                                 : body_.stack->forward(input, inputs, {}, first_only);
  if (body_.pooler != nullptr || spec_.pools_first_token) {
    const Tensor first = output.last_hidden_state.select(1, 0);
    output.pooler_output =
        body_.pooler != nullptr ? project(*body_.pooler, first, Activation::Tanh) : first;
  }
  if (head_) output.logits = head_->forward(head_input(output, input, inputs));
  return output;
}

TransformerOutput Network::forward(const Tensor& input, const TransformerInputs& inputs) const {
  return run(input, inputs, false);
}

Tensor Network::logits(const Tensor& input, const TransformerInputs& inputs) const {
  const HeadInput reads = head_->spec().input;
  return run(input, inputs, reads == HeadInput::FirstToken || reads == HeadInput::Pooler).logits;
}

Tensor Network::logits(const RaggedBatch& batch) const {
  const nn::Running running(*this);
  const Tensor states = body_.stack->forward(batch);
  return states.defined() ? head_->forward(states).squeeze(0) : states;
}

Tensor Network::features(const Tensor& input, const TransformerInputs& inputs) const {
  if (body_.pictures != nullptr) return run(input, inputs, true).pooler_output;
  return encode(input, inputs, true).select(1, 0);
}

}  // namespace wick::models
