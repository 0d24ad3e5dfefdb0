#include "models/families/loading.hpp"

#include <wick/models/adapter.hpp>
#include <wick/ops.hpp>
#include <wick/text.hpp>

#include <algorithm>
#include <array>
#include <set>

#include "base/fail.hpp"
#include "models/families/checkpoint.hpp"
#include "models/families/families.hpp"
#include "models/families/labels.hpp"
#include "models/hub/quantized_layers.hpp"
#include "models/hub/without_weights.hpp"

namespace wick::models {
namespace {

using std::int64_t;

std::string_view head_name(Head head) {
  constexpr std::array kNames{"no head", "a language model head", "a classification head",
                              "a token classification head", "a question answering head"};
  return kNames.at(static_cast<std::size_t>(head));
}

bool has_labels(Head head) {
  return head == Head::Classification || head == Head::TokenClassification;
}

Head head_named(const Json& architecture, const Family& family, const Spec& spec) {
  std::map<std::string, Head> known = spec.other_architectures;
  known.emplace(spec.bare_architecture, Head::None);
  for (const auto& [head, parts] : spec.heads) known.emplace(parts.architecture, head);
  // Case is ignored, because the first conversions of Llama spelled it "LLaMA".
  const auto lower = [](unsigned char c) { return c | ' '; };
  std::string list;
  for (const auto& [end, head] : known) {
    const std::string name = text("{}{}", family.class_name, end);
    if (std::ranges::equal(name, architecture.view(), {}, lower, lower)) return head;
    list += (list.empty() ? "" : ", ") + name;
  }
  architecture.refuse("which Wick does not support: it has " + list);
}

/// Checks what the options ask for, and returns the head.
Head wanted_head(const Json& config, const Spec& spec, Head own, const HeadOptions& options) {
  const Head head = options.head.value_or(options.labels.empty() ? own : Head::Classification);
  if (head != Head::None && !spec.heads.contains(head)) {
    fail(ErrorKind::Value, "a model of the family {} cannot have {}", config["model_type"].dump(),
         head_name(head));
  }
  if (!options.labels.empty() && !has_labels(head))
    fail(ErrorKind::Value, "labels were given, but the model is to have {}", head_name(head));
  std::set<std::string_view> seen;
  for (const std::string& label : options.labels) {
    if (valid_utf8_length(label) < label.size())
      fail(ErrorKind::Value, "the label at index {} is not valid UTF-8", seen.size());
    if (!seen.insert(label).second)
      fail(ErrorKind::Value, R"(the label "{}" is given twice)", label);
  }
  return head;
}

int64_t head_outputs(const Json& config, const Spec& spec, Head head) {
  if (head == Head::LanguageModel)
    return std::get<TokenInputSpec>(spec.last_stack().input).vocab_size;
  return has_labels(head) ? label_count(config, spec.default_labels) : 2;
}

std::vector<std::string> own_labels(const Json& config, const Spec& spec, Head head) {
  if (!has_labels(head)) return {};
  return label_names(config["id2label"], head_outputs(config, spec, head),
                     spec.stack.tokens() != nullptr ? "LABEL_" : "");
}

/// The checkpoint's table of words, under whichever of its names the file has, or undefined.
Tensor words_in(const Checkpoint& checkpoint, const Spec& spec) {
  std::vector<std::string> names{spec.shared_words};
  for (const StackSpec* stack : {&spec.stack, &spec.last_stack()}) {
    if (stack->tokens() != nullptr) names.push_back(stack->tokens()->words);
  }
  Tensor words;
  for (const std::string& name : names) {
    const std::optional<std::string> weight = find_weight(checkpoint.body, name);
    if (!weight) continue;
    const Tensor table = checkpoint.body.at(*weight);
    if (words.defined() && !table.is_same(words) && !same_rows(table, words)) {
      fail(ErrorKind::Format, R"("{}.weight" in {} differs from the table that it should share)",
           name, checkpoint.body.source);
    }
    if (table.dim() == 2) words = table;
  }
  return words;
}

/// Fills a network that has only shapes with the tensors of a checkpoint.
class Loader {
 public:
  Loader(Network& network, Checkpoint checkpoint)
      : network_(network), file_(std::move(checkpoint)) {
    const Spec& spec = network.spec();
    if (const auto found = spec.heads.find(Head::LanguageModel); found != spec.heads.end()) {
      const std::string& output = found->second.output;
      head_weight_ = find_weight(file_.rest, output).value_or(output + ".weight");
      words_ = words_in(file_, spec);
      // If the file's head differs from its table, transformers unties them, whatever the config
      // says.
      tied_ = spec.ties_words && !(words_.defined() && file_.rest.contains(head_weight_) &&
                                   !same_rows(file_.rest.at(head_weight_), words_));
    }
  }

  /// Gives the network a head from the file. With `keeps_rest`, it also holds what nothing runs.
  void load(Head head, bool keeps_rest) {
    const Spec& spec = network_.spec();
    without_weights([&] {
      if (find_weight(file_.body, spec.pooler)) network_.add_pooler();
      network_.set_head(head, head_outputs(network_.origin.config, spec, head),
                        head == Head::LanguageModel && tied_);
    });
    StateDict used = take_used(head);
    cast_to_one_dtype(used);
    // The network is then the tensors' only owner, so quantizing frees each as it is replaced.
    assign_weights(network_, std::exchange(used, {}));
    if (!keeps_rest || file_.rest.empty()) return;
    const bool stays_tied = tied_ && file_.rest.erase(head_weight_);
    network_.keep(file_.rest, stays_tied ? head_weight_ : "");
  }

  /// Leaves out the file's pooler, unless this head reads it. transformers' class for the head
  /// then has none.
  void drop_pooler_unless_read_by(Head head) {
    const Spec& spec = network_.spec();
    if (spec.heads.at(head).input == HeadInput::Pooler) return;
    file_.body.erase(find_weight(file_.body, spec.pooler).value_or(""));
    for (const char* part : {".bias", ".output_scale", ".input_scale"})
      file_.body.erase(spec.pooler + part);
  }

  /// Starts a new head from what the file has of it, as ModernBERT's does, but for its output
  /// layer.
  void seed_new_head() {
    const std::string output = network_.spec().heads.at(network_.head()).output + '.';
    StateDict shared;
    for (const auto& [name, own] : network_.state_dict()) {
      if (file_.rest.contains(name) && !name.starts_with(output) &&
          file_.rest.at(name).shape() == own.shape() && file_.rest.at(name).dtype() != DType::Int8)
        shared.set(name, file_.rest.at(name));
    }
    network_.load_state_dict(shared, {.strict = false});
  }

 private:
  /// Moves the tensors that the network runs out of the checkpoint, under the network's names.
  StateDict take_used(Head head) {
    const Spec& spec = network_.spec();
    const std::string prefix = network_.prefix();
    StateDict used;
    used.source = file_.body.source;
    for (const auto& [name, tensor] : std::exchange(file_.body, {})) {
      const bool is_kept = std::ranges::any_of(
          spec.kept, [&name = name](const std::string& start) { return name.starts_with(start); });
      (is_kept ? file_.rest : used).set(prefix + name, tensor);
    }
    // What lies under the running head is meant to be run, so the load must place it or refuse it.
    for (const auto& [name, tensor] : StateDict(file_.rest)) {
      if (head == Head::None || !is_under_head(spec.heads.at(head), name)) continue;
      used.set(name, tensor);
      file_.rest.erase(name);
    }
    const std::string logit_bias = head == Head::None ? "" : spec.heads.at(head).logit_bias;
    // Its size comes from the file's table, so that a config cannot make it huge.
    if (!logit_bias.empty() && !used.contains(logit_bias) && words_.defined())
      used.set(logit_bias, zeros({1, words_.size(0)}, {working_dtype(words_), words_.device()}));
    return used;
  }

  Network& network_;
  Checkpoint file_;
  Tensor words_;
  std::string head_weight_;
  bool tied_ = false;
};

Origin origin_of(const Json& config) {
  return {.config = config, .class_name = std::string(family_of(config).class_name)};
}

void keep_companion_files(const ModelFolder& folder, Origin& origin) {
  for (const char* file : {"generation_config.json", "preprocessor_config.json",
                           "processor_config.json", "sentence_bert_config.json"}) {
    if (folder.has(file))
      origin.files[file] = folder.source().contents(folder.path(file), Json::kMaxBytes, "JSON");
  }
}

}  // namespace

Json read_config(const ModelFolder& folder) {
  if (!folder.has("config.json") && folder.has("adapter_config.json")) {
    fail(ErrorKind::Format,
         "{} is of an adapter: load its base model, and then add it with load_adapter (--adapter)",
         folder.path("adapter_config.json"));
  }
  return folder.json("config.json");
}

Head own_head(const Json& config, const Spec& spec) {
  std::optional<Head> first;
  for (const Json& architecture : config["architectures"].items()) {
    const Head head = head_named(architecture, family_of(config), spec);
    if (!first) first = head;
  }
  const Head head = first.value_or(spec.default_head);
  return has_labels(head) && label_count(config, spec.default_labels) == 0 ? Head::None : head;
}

void check_head(const Json& config, Head needed, const HeadOptions& head, std::string_view task) {
  if (head.head.value_or(needed) != needed)
    fail(ErrorKind::Value, "a model needs {} to {}", head_name(needed), task);
  const Head own = own_head(config, read_spec(config));
  // A decoder that was saved without its head still has it, if that is tied to its words.
  const bool may_have = own == Head::None && needed == Head::LanguageModel;
  if (own == needed || may_have || head.head || !head.labels.empty()) return;
  // This table is indexed by `Head`.
  constexpr std::array kUses{"`wick embed`, or must be fine-tuned first",
                             "`wick generate` or `wick embed`, or must be fine-tuned first",
                             "`wick classify`, or with one output for `wick rerank`", "`wick tag`",
                             "`wick answer`"};
  const bool fills_masks =
      own == Head::LanguageModel && family_of(config).kind == FamilyKind::Encoder;
  config["architectures"].refuse(text("a model with {}, but it needs {} to {}: it is for {}",
                                      head_name(own), head_name(needed), task,
                                      kUses.at(fills_masks ? 0 : static_cast<std::size_t>(own))));
}

Transformer load_transformer(const ModelFolder& folder, const PretrainedOptions& options,
                             const HeadOptions& head) {
  const Json config = read_config(folder);
  Spec spec = read_spec(config);
  const Head own = own_head(config, spec);
  const Head wanted = wanted_head(config, spec, options.encoder_only ? Head::None : own, head);
  const bool is_new = wanted != Head::None && wanted != Head::LanguageModel &&
                      (wanted != own || !head.labels.empty());
  if (is_new && has_labels(wanted) && head.labels.empty()) {
    fail(ErrorKind::Value, "the model has {}: to give it {}, name that head's labels",
         head_name(own), head_name(wanted));
  }
  Checkpoint checkpoint = read_checkpoint(folder, spec, own, options);
  const LayerFactory make{spec.init_stddev, head.generator, options.device};
  auto network = without_weights(
      [&] { return std::make_unique<Network>(std::move(spec), origin_of(config), make); });
  keep_companion_files(folder, network->origin);

  const bool drops_head = is_new || options.encoder_only;
  if (Loader loader(*network, std::move(checkpoint)); is_new) {
    loader.drop_pooler_unless_read_by(wanted);
    loader.load(Head::None, false);
    network->reset_head(wanted, head.labels, {});
    loader.seed_new_head();
  } else {
    loader.load(wanted, !drops_head);
    network->labels = own_labels(config, network->spec(), wanted);
    network->origin.keeps_architecture = wanted == Head::None ? !drops_head : wanted == own;
  }
  Transformer model = Network::wrap(std::move(network));
  model.eval();
  // Blocks were made as the weights were read.
  if (options.quantize && !wanted_format(options)) model.quantize(*options.quantize);
  // As in transformers, an adapter that lies beside the model is part of it.
  if (folder.has("adapter_config.json")) load_adapter(model, folder.name(), {options.files});
  return model;
}

Transformer build_transformer(const Json& config, const HeadOptions& head, bool with_pooler) {
  Spec read = read_spec(config);
  const Head own = own_head(config, read);
  const Head wanted = wanted_head(config, read, own, head);
  const LayerFactory make{read.init_stddev, head.generator};
  auto network = std::make_unique<Network>(std::move(read), origin_of(config), make);
  const Spec& spec = network->spec();
  if (wanted == Head::None && with_pooler) network->add_pooler();
  if (!head.labels.empty()) {
    network->reset_head(wanted, head.labels, {});
  } else {
    network->set_head(wanted, head_outputs(config, spec, wanted),
                      wanted == Head::LanguageModel && spec.ties_words);
    network->labels = own_labels(config, spec, wanted);
    network->origin.keeps_architecture = wanted == own && config["architectures"].size() > 0;
  }
  return Network::wrap(std::move(network));
}

Transformer Transformer::from_pretrained(std::string_view name, const PretrainedOptions& options,
                                         const HeadOptions& head) {
  return load_transformer(ModelFolder(name, options.files), options, head);
}

Transformer Transformer::from_config(std::string_view json, const HeadOptions& head) {
  return build_transformer(Json::parse(json, "the config"), head);
}

}  // namespace wick::models
