#include "models/tasks/text_task.hpp"

#include <wick/ops.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "models/families/families.hpp"
#include "models/families/loading.hpp"
#include "models/hub/folder_writing.hpp"
#include "models/tasks/network_choice.hpp"
#include "models/tasks/onnx/network.hpp"
#include "models/tasks/transformer_network.hpp"
#include "models/tokenizer/lengths.hpp"
#include "models/transformer/saving.hpp"

namespace wick::models {

TextNetwork& TextTaskAccess::network(const TextTask& task) {
  if (!task.network_) fail(ErrorKind::Value, "this task has been moved from");
  return *task.network_;
}

TextTask::TextTask(Transformer model, const Tokenizer& tokenizer, std::int64_t max_seq_length)
    : TextTask(std::make_shared<TransformerNetwork>(std::move(model)), tokenizer, max_seq_length) {}

TextTask::TextTask(std::shared_ptr<TextNetwork> network, const Tokenizer& tokenizer,
                   std::int64_t max_seq_length)
    : network_(std::move(network)),
      tokenizer_(tokenizer),
      max_seq_length_(std::min(max_seq_length, network_->max_length())) {
  train(network_->module().training());
}

void TextTask::members(nn::Members& member) {
  if (network_) member("", network_->module());
}

Transformer& TextTask::model() { return TextTaskAccess::network(*this).transformer(); }
const Transformer& TextTask::model() const { return TextTaskAccess::network(*this).transformer(); }

void TextTask::save_pretrained(const std::filesystem::path& folder) const {
  const Transformer& transformer = model();
  write_folder(folder, [&](const std::filesystem::path& staging) {
    write_model_files(transformer, staging);
    tokenizer_.save_pretrained(staging);
    write_own_files(staging);
  });
}

std::int64_t read_max_seq_length(const ModelFolder& folder, const std::string& inner) {
  const Json tokenizer = folder.optional_json(inner + "tokenizer_config.json");
  return folder.optional_json(inner + "sentence_bert_config.json")["max_seq_length"].count(
      INT32_MAX, read_model_max_length(tokenizer).value_or(INT32_MAX));
}

TextTask load_text_task(std::string_view name, PretrainedOptions options, Head needed,
                        HeadOptions head, std::string_view job) {
  const ModelFolder folder(name, options.files);
  if (const std::optional<std::string> file = onnx_network_file(folder)) {
    if (!head.labels.empty() || head.head.value_or(needed) != needed)
      fail(ErrorKind::Value, "{} is an ONNX file, whose network cannot be given a new head", *file);
    const Tokenizer tokenizer = Tokenizer::from_pretrained(name, {options.files});
    return TextTaskAccess::make(
        load_onnx_network(*file, folder, tokenizer, options, {.head = needed, .job = job}),
        tokenizer, read_max_seq_length(folder, ""));
  }
  // The small files are checked first, so that an error in one comes before the weights are read.
  const Json config = read_config(folder);
  (void)family_of(config, {FamilyKind::Encoder, FamilyKind::Decoder, FamilyKind::EncoderDecoder});
  check_head(config, needed, head, job);
  const Tokenizer tokenizer = Tokenizer::from_pretrained(name, {options.files});
  const std::int64_t length = read_max_seq_length(folder, "");
  options.encoder_only = false;
  head.head = needed;
  return {load_transformer(folder, options, head), tokenizer, length};
}

void check_scores(const Tensor& scores) {
  if (!isfinite(scores).all().item<bool>())
    fail(ErrorKind::Value,
         "a score is not finite: the weights are broken, or overflow in their dtype");
}

}  // namespace wick::models
