// A whole transformer, built from a `Spec`: its stacks, its pooler and its head.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/hub/json.hpp"
#include "models/transformer/precision.hpp"
#include "models/transformer/stack.hpp"
#include "models/transformer/task_head.hpp"

namespace wick::models {

/// What a network was made from, for `save_pretrained` to write again.
struct Origin {
  Json config;
  /// The family's name in transformers' classes, such as "Bert".
  std::string class_name = {};
  /// Whether the config's `architectures` still names the tensors that the network has.
  bool keeps_architecture = true;
  bool keeps_labels = true;
  /// The contents of the files that go with the config, such as generation_config.json.
  std::map<std::string, std::string> files = {};
};

/// Everything but the head. Its names are those of a file without a head.
class Body : public Parts {
 public:
  /// `spec` must outlive it.
  Body(const Spec& spec, const LayerFactory& factory);
  void members(nn::Members& member) override;
  void add_pooler(const Spec& spec, const LayerFactory& factory);

  const Stack* stack = nullptr;
  const Stack* decoder = nullptr;
  const nn::Linear* pooler = nullptr;
  /// These five are CLIP's.
  const Stack* pictures = nullptr;
  const nn::Layer* picture_norm = nullptr;
  const nn::Linear* picture_projection = nullptr;
  const nn::Linear* text_projection = nullptr;
  Tensor logit_scale;

 private:
  std::string logit_scale_name_;
};

/// The implementation of `Transformer`.
class Network : public nn::Module {
 public:
  /// It starts with no pooler and no head.
  Network(Spec spec, Origin from, LayerFactory factory);

  static const Network& of(const Transformer& model) { return *model.network_; }
  static Network& of(Transformer& model) { return *model.network_; }
  static Transformer wrap(std::unique_ptr<Network> network) {
    return Transformer(std::move(network));
  }

  void members(nn::Members& member) override;

  /// Does nothing if the family has no pooler, or if it is there already.
  void add_pooler();
  /// Replaces the head with a new one of `outputs` logits. A language model's may be `tied` to the
  /// table of words.
  void set_head(Head head, std::int64_t outputs, bool tied = false);
  /// Replaces the head, and the tensors kept from the checkpoint's, with a new one to train.
  void reset_head(Head head, std::vector<std::string> names,
                  const std::optional<Generator>& generator);
  /// Holds tensors that nothing runs, so that a save has them. `tied_name`, unless it is empty, is
  /// a further name for the table of words, which follows its training.
  void keep(const StateDict& tensors, std::string tied_name);

  /// As `Transformer::forward`, but it neither commits the cache nor turns gradients off.
  [[nodiscard]] TransformerOutput forward(const Tensor& input,
                                          const TransformerInputs& inputs) const;
  /// The logits alone. A head that reads one token saves the last block's work on the others.
  [[nodiscard]] Tensor logits(const Tensor& input, const TransformerInputs& inputs) const;
  /// A decoder's logits for a ragged batch, as [wanted tokens, vocabulary], or nothing if no token
  /// is wanted. Gradients and dropout must be off.
  [[nodiscard]] Tensor logits(const RaggedBatch& batch) const;
  /// The states of the only stack, or of the encoder. With `first_only` there may be one token's.
  [[nodiscard]] Tensor encode(const Tensor& input, const TransformerInputs& inputs,
                              bool first_only = false) const;
  /// The logits of an encoder-decoder, whose encoder has run.
  [[nodiscard]] Tensor decode(const Tensor& ids, const Memory& memory,
                              const TransformerInputs& inputs) const;
  /// The vector of each picture, or with CLIP of each text too.
  [[nodiscard]] Tensor features(const Tensor& input, const TransformerInputs& inputs) const;

  [[nodiscard]] const Spec& spec() const { return spec_; }
  [[nodiscard]] const Body& body() const { return body_; }
  [[nodiscard]] Head head() const { return head_kind_; }
  [[nodiscard]] bool ties_head() const { return head_ && head_->is_tied_to(words()); }
  [[nodiscard]] bool has_hooks_inside() const {
    return body_.has_hooks_inside() || (head_ && head_->has_hooks_inside());
  }
  [[nodiscard]] DType dtype() const { return working_dtype(first_weight()); }
  /// The weight that the input goes through first, which gives the network's device.
  [[nodiscard]] const Tensor& first_weight() const { return body_.stack->first_weight(); }
  /// The table that a language model's head may be tied to.
  [[nodiscard]] const Tensor& words() const;
  /// What the names of the body's tensors start with now.
  [[nodiscard]] std::string prefix() const;

  Origin origin;
  std::vector<std::string> labels;

 private:
  [[nodiscard]] TransformerOutput run(const Tensor& input, const TransformerInputs& inputs,
                                      bool first_only) const;
  [[nodiscard]] TransformerOutput run_contrastive(const Tensor& input,
                                                  const TransformerInputs& inputs,
                                                  bool first_only) const;
  [[nodiscard]] Tensor run_both(const Tensor& input, const TransformerInputs& inputs) const;
  [[nodiscard]] Tensor head_input(const TransformerOutput& states, const Tensor& input,
                                  const TransformerInputs& inputs) const;
  /// Makes layers like those that the network has now, which may have been loaded or moved.
  [[nodiscard]] LayerFactory present_factory() const;

  Spec spec_;
  LayerFactory factory_;
  Body body_;
  Head head_kind_ = Head::None;
  std::unique_ptr<TaskHead> head_;
  /// Holds `keep`'s tensors.
  std::unique_ptr<nn::Module> kept_;
};

}  // namespace wick::models
