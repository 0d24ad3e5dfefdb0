#include "models/tasks/onnx/network.hpp"

#include <wick/autograd.hpp>
#include <wick/onnx.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include <algorithm>
#include <array>
#include <list>
#include <numeric>

#include "base/fail.hpp"
#include "models/families/labels.hpp"
#include "models/hub/onnx_files.hpp"
#include "models/serving/batches.hpp"
#include "models/tasks/onnx/feeder.hpp"
#include "models/tokenizer/post_processor.hpp"

namespace wick::models {
namespace {

using std::int64_t;

onnx::Model load_graph(const std::string& file, const FileSource& source,
                       const PretrainedOptions& options) {
  if (options.files == nullptr) return onnx::Model::load(file, {.device = options.device});
  std::list<std::string> contents;
  const auto read = [&](const std::string& path) {
    return std::as_bytes(
        std::span(contents.emplace_back(source.contents(path, INT64_MAX, "an ONNX model"))));
  };
  const std::span<const std::byte> graph = read(file);
  onnx::LoadOptions loading{.device = options.device};
  for (const std::string& name : onnx::external_files(graph))
    loading.external_data[name] = read(source.join(folder_of_path(file), name));
  return onnx::Model::load_bytes(graph, loading);
}

/// The config's `pad_token_id`. A decoder's head finds a row's last token by it.
int64_t padding_id(const Json& config) {
  const Json id = config["pad_token_id"];
  return id.is_number() ? std::clamp<int64_t>(id.integer(), 0, INT32_MAX) : 0;
}

/// RoBERTa and the families made from it count positions from after the padding token's id.
int64_t first_position(const Json& config) {
  constexpr auto kFamilies = std::to_array<std::string_view>(
      {"camembert", "data2vec-text", "esm", "ibert", "longformer", "luke", "mpnet", "roberta",
       "roberta-prelayernorm", "xlm-roberta", "xlm-roberta-xl", "xmod"});
  if (std::ranges::count(kFamilies, config["model_type"].string("")) == 0) return 0;
  return config["pad_token_id"].is_null() ? 2 : padding_id(config) + 1;
}

int64_t position_count(const Json& config) {
  for (const char* key : {"max_position_embeddings", "n_positions"}) {
    // XLNet has -1 for no limit.
    if (config[key].is_number() && config[key].integer() > first_position(config))
      return config[key].integer() - first_position(config);
  }
  return INT32_MAX;
}

/// Rows of different words, with these numbers of tokens before the special ones are added.
std::vector<TokenRow> trial_rows(const Tokenizer& tokenizer, int64_t max_length,
                                 std::initializer_list<int64_t> lengths) {
  const std::vector<int64_t> words =
      tokenizer.encode("a cat sat, b or c saw 12 dogs; d ran home", {.add_special_tokens = false})
          .input_ids;
  const PostProcessor& frame = post_processor_of(tokenizer);
  const int64_t room = std::max<int64_t>(max_length - frame.special_count(false), 1);
  std::vector<TokenRow> rows;
  std::size_t next = 0;
  for (const int64_t length : lengths) {
    std::vector<int64_t> ids(std::min(length, room));
    for (int64_t& id : ids) id = words.empty() ? 0 : words[next++ % words.size()];
    Encoding framed = frame({std::move(ids), std::nullopt}, true);
    rows.push_back({std::move(framed.input_ids), std::move(framed.token_type_ids)});
  }
  return rows;
}

class OnnxNetwork final : public TextNetwork, public nn::Module {
 public:
  OnnxNetwork(onnx::Model model, std::string file, Json config, Device device)
      : model_(std::move(model)),
        file_(std::move(file)),
        config_(std::move(config)),
        feed_(model_, file_, padding_id(config_), first_position(config_)),
        // A table of one type, or of none, serves a pair's second text too.
        rules_{.most_rows = feed_.fixed_rows().value_or(INT64_MAX),
               .pad_id = padding_id(config_),
               .reads_type_ids = config_["type_vocab_size"].integer(2) > 1},
        max_length_(feed_.fixed_tokens().value_or(position_count(config_))),
        loaded_on_(device) {
    if (const std::vector<Tensor> weights = model_.parameters(); !weights.empty()) {
      first_weight_ = weights[0];
      stored_dtype_ = first_weight_.dtype();
    }
    eval();
  }

  void choose_outputs(const Tokenizer& tokenizer, const GraphUse& use) {
    const Batch batch = batch_of(trial_rows(tokenizer, max_length_, {5}));
    const int64_t tokens = feed_.fixed_tokens().value_or(batch.input_ids.size(1));
    outputs_ = GraphOutputs::choose(results(batch), tokens, use, config_, file_);
    if (use.head != Head::Classification && use.head != Head::TokenClassification) return;
    const bool has_names = std::cmp_equal(config_["id2label"].size(), outputs_.width);
    labels_ = has_names ? label_names(config_["id2label"], outputs_.width, "LABEL_")
                        : numbered_labels(outputs_.width, "LABEL_");
  }

  /// Allows only the batches in which a row's result does not depend on the other rows. It does
  /// depend on them under dynamic quantization, whose scales come from the whole batch. It depends
  /// on padding if there is no mask, or if a convolution or a pooling ignores the mask.
  void choose_batches(const Tokenizer& tokenizer) {
    if (rules_.most_rows == 1) return;
    if (feed_.has_mask() && keeps_rows_apart(trial_rows(tokenizer, max_length_, {9, 2, 1}))) return;
    rules_.mixes_lengths = false;
    if (!keeps_rows_apart(trial_rows(tokenizer, max_length_, {3, 3, 3}))) rules_.most_rows = 1;
  }

  void members(nn::Members& member) override { member("", model_); }

  nn::Module& module() override { return *this; }
  Transformer& transformer() override {
    fail(ErrorKind::Value,
         "this task runs the ONNX file {}, so it has no Transformer to return or to save. To "
         "keep its training, load its state_dict into an onnx::Model of that file, and save that",
         file_);
  }
  Device device() const override {
    return first_weight_.defined() ? first_weight_.device() : loaded_on_;
  }
  BatchRules batch_rules() const override { return rules_; }
  int64_t max_length() const override { return max_length_; }

  bool pools() const override { return !outputs_.is_per_token; }
  int64_t width() const override { return outputs_.width; }
  Tensor encode(const Batch& batch, bool /*first_only*/) const override { return logits(batch); }

  const std::vector<std::string>& labels() const override { return labels_; }
  Json problem_type() const override { return config_["problem_type"]; }
  Tensor logits(const Batch& batch) const override {
    return outputs_.take(results(batch), batch.input_ids.size(0), batch.input_ids.size(1));
  }

  [[noreturn]] static void refuse_to_quantize(const std::string& file) {
    fail(ErrorKind::Value,
         "{} is an ONNX file, which Wick does not quantize: name a file that is quantized already",
         file);
  }

 private:
  void quantize_own(wick::detail::Quantizer& /*quantizer*/) override { refuse_to_quantize(file_); }

  [[nodiscard]] StateDict results(const Batch& batch) const {
    const bool is_cast = first_weight_.defined() && first_weight_.dtype() != stored_dtype_;
    return model_.run(feed_(batch, is_cast ? std::optional(first_weight_.dtype()) : std::nullopt));
  }

  [[nodiscard]] Batch batch_of(std::span<const TokenRow> rows) const {
    std::vector<int64_t> places(rows.size());
    std::iota(places.begin(), places.end(), 0);
    return padded_batch(*this, rows, places);
  }

  /// Whether the rows after the first give the same results alone as in one batch with it.
  [[nodiscard]] bool keeps_rows_apart(std::span<const TokenRow> rows) const try {
    // This lies between the rounding errors of float32 and those of int8.
    constexpr double kTolerance = 1e-4;
    rows = rows.first(std::min<int64_t>(std::ssize(rows), rules_.most_rows));
    const Tensor together = logits(batch_of(rows));
    std::vector<Tensor> alone;
    std::vector<Tensor> errors;
    for (int64_t i = 1; i < std::ssize(rows); ++i) {
      alone.push_back(logits(batch_of(rows.subspan(i, 1)))[0]);
      errors.push_back(together[i].narrow(0, 0, alone.back().size(0)) - alone.back());
    }
    const auto largest = [](const std::vector<Tensor>& all) {
      return cat(all).abs().max().item<double>();
    };
    return largest(errors) <= kTolerance * largest(alone);
  } catch (const Error& error) {
    // An exporter's trace may have fixed the batch at one row, whatever the inputs declare.
    if (error.kind() == ErrorKind::Memory || error.kind() == ErrorKind::Cancelled) throw;
    return false;
  }

  onnx::Model model_;
  std::string file_;
  Json config_;
  GraphFeeder feed_;
  BatchRules rules_;
  int64_t max_length_;
  GraphOutputs outputs_;
  std::vector<std::string> labels_;
  /// This follows the model when it is moved or cast. It is undefined if the graph has no weights.
  Tensor first_weight_;
  DType stored_dtype_ = DType::Float32;
  Device loaded_on_;
};

}  // namespace

std::shared_ptr<TextNetwork> load_onnx_network(const std::string& file, const ModelFolder& folder,
                                               const Tokenizer& tokenizer,
                                               const PretrainedOptions& options,
                                               const GraphUse& use) {
  if (options.quantize) OnnxNetwork::refuse_to_quantize(file);
  if (options.dtype && !is_floating_point(*options.dtype))
    fail(ErrorKind::DType, "a model's dtype must be a floating one, not {}", *options.dtype);
  Json config = folder.optional_json("config.json");
  auto network = std::make_shared<OnnxNetwork>(load_graph(file, folder.source(), options), file,
                                               std::move(config), options.device);
  {
    const NoGrad no_grad;
    network->choose_outputs(tokenizer, use);
    network->choose_batches(tokenizer);
  }
  if (options.dtype) network->to(*options.dtype);
  return network;
}

}  // namespace wick::models
