#include "models/tasks/text_task.hpp"

#include <wick/ops.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "models/families/families.hpp"
#include "models/families/loading.hpp"
#include "models/hub/folder_writing.hpp"
#include "models/tokenizer/lengths.hpp"
#include "models/transformer/saving.hpp"

namespace wick::models {

TextTask::TextTask(Transformer model, const Tokenizer& tokenizer, std::int64_t max_seq_length)
    : model_(std::move(model)),
      tokenizer_(tokenizer),
      max_seq_length_(
          std::min(max_seq_length, Network::of(model_).spec().last_stack().max_length)) {
  train(model_.training());
}

void TextTask::save_pretrained(const std::filesystem::path& folder) const {
  write_folder(folder, [&](const std::filesystem::path& staging) {
    write_model_files(model_, staging);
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
  // The small files are checked first, so that an error in one comes before the weights are read.
  const ModelFolder folder(name, options.files);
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
