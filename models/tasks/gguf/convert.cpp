#include <wick/models/gguf.hpp>

#include <wick/file.hpp>
#include <wick/io.hpp>
#include <wick/nn/lora.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "base/thread_state.hpp"
#include "models/families/families.hpp"
#include "models/families/language_models.hpp"
#include "models/families/loading.hpp"
#include "models/hub/gguf/keys.hpp"
#include "models/hub/gguf/source.hpp"
#include "models/tasks/embedder_settings.hpp"
#include "models/tasks/gguf/settings.hpp"
#include "models/tokenizer/gguf/tokens.hpp"

namespace wick::models {
namespace gguf {
namespace {

using std::int64_t;

const Architecture& architecture_for(const Json& config) {
  std::string_view type = family_of(config).model_type;
  if (type == "mistral") type = "llama";
  // The tower for pictures is left out.
  if (type == "gemma3") type = "gemma3_text";
  for (const Architecture& architecture : architectures()) {
    if (architecture.model_type == type) return architecture;
  }
  config["model_type"].refuse("but Wick writes GGUF files only of decoders and of BERT");
}

void check_options(const GgufOptions& options) {
  if (options.quantize && !std::holds_alternative<BlockFormat>(*options.quantize))
    fail(ErrorKind::Value, "GGUF has no place for the scales of int8: quantize to q8_0");
  if (options.quantize && options.dtype)
    fail(ErrorKind::Value, "give a dtype or a format to quantize to, but not both");
  if (options.dtype && (!is_floating_point(*options.dtype) || options.dtype == DType::Float64))
    fail(ErrorKind::DType, "the dtype must be float32, float16 or bfloat16, not {}",
         *options.dtype);
}

/// Lists a network's tensors under llama.cpp's names.
class TensorWriter {
 public:
  TensorWriter(const Architecture& architecture, const Network& network, const GgufOptions& options,
               Contents& contents)
      : architecture_(architecture),
        network_(network),
        state_(nn::merged_state_dict(network)),
        dtype_(options.quantize ? DType::Float16 : options.dtype),
        contents_(contents) {}

  void write() {
    const Spec& spec = network_.spec();
    const std::string prefix = network_.prefix();
    const bool classifies = network_.head() == Head::Classification;
    for (const LayerName& layer : architecture_.outer) {
      // llama.cpp runs BERT's pooler only before a classifier.
      if (layer.transformers != spec.pooler || classifies) add_layer(layer, "", prefix);
    }
    for (int64_t i = 0; i < std::ssize(spec.stack.blocks); ++i) {
      for (const LayerName& layer : architecture_.block)
        add_layer(layer, text("blk.{}.", i), text("{}{}{}.", prefix, spec.stack.block_prefix, i));
    }
    const bool has_own_output = network_.head() == Head::LanguageModel && !network_.ties_head();
    if (classifies || (has_own_output && spec.stack.causal))
      add_layer({architecture_.head.gguf, spec.heads.at(network_.head()).output}, "", "");
  }

 private:
  void add_layer(const LayerName& layer, const std::string& gguf_prefix,
                 const std::string& prefix) {
    const std::string own = text("{}{}", prefix, layer.transformers);
    if (const std::optional<std::string> weight = find_weight(state_, own))
      add(text("{}{}.weight", gguf_prefix, layer.gguf), *weight, layer, !gguf_prefix.empty());
    if (state_.contains(own + ".bias"))
      add(text("{}{}.bias", gguf_prefix, layer.gguf), own + ".bias", layer, false);
  }

  void add(std::string name, const std::string& own, const LayerName& layer, bool is_in_block) {
    Tensor x = state_.at(own);
    const std::optional<BlockFormat> format = format_in_name(own);
    if (x.dtype() == DType::Int8) refuse_feature("int8 weights: convert the float model");
    const StackSpec& stack = network_.spec().stack;
    if (is_in_block && stack.fan_in_fan_out && !format && x.dim() == 2) x = x.t();
    Shape shape = x.shape();
    if (format) shape[1] = columns_in_blocks(shape[1], *format);
    // llama.cpp adds vectors and these tables to float32 activations, and takes no other type.
    // BERT's pooler and classifier are too small to be worth rounding.
    const bool stays_wide = x.dim() == 1 || layer.gguf == "position_embd" ||
                            layer.gguf == "token_types" || layer.gguf.starts_with("cls");
    const DType dtype =
        stays_wide || x.dtype() == DType::Float64 ? DType::Float32 : dtype_.value_or(x.dtype());
    const int64_t head_dim = architecture_.interleaves_rope && is_rotated(layer)
                                 ? stack.blocks[0].attention.head_dim
                                 : 0;
    const bool is_shifted = architecture_.shifts_norms && layer.gguf.ends_with("norm");
    const auto data = [=] {
      StateDict values{{own, format ? deinterleave_blocks(x, *format) : x}};
      values.source = "the model";
      if (!format) cast_floats(values, dtype);
      const Tensor rows = is_shifted ? values.at(own) + 1 : values.at(own);
      return head_dim == 0 ? rows : in_rope_order(rows, head_dim, RopeOrder::Neighbours);
    };
    const files::GgufType type = format ? files::gguf_type_of(*format) : files::gguf_type_of(dtype);
    contents_.tensors.push_back({std::move(name), type, shape, data});
  }

  const Architecture& architecture_;
  const Network& network_;
  StateDict state_;
  /// For the matrices that are not in blocks. llama.cpp has float16 where no block fits the rows.
  std::optional<DType> dtype_;
  Contents& contents_;
};

void keep_file(const ModelFolder& folder, const char* file, Contents& contents) {
  if (folder.has(file))
    contents.set_text(text("{}{}", kKeptFilePrefix, file), folder.json(file).dump());
}

void add_pooling(const ModelFolder& folder, const FileSystem* files, const std::string& key,
                 Contents& contents) {
  if (!folder.has("modules.json")) return;
  const auto settings = wick::detail::EmbedderSettings::read(folder.name(), files, {});
  if (!settings.dense_folders.empty()) refuse_feature("a Dense module");
  if (!settings.pools_prompt) refuse_feature("a pooling that leaves out the prompt");
  const auto is = [&](Pooling pooling) { return settings.poolings == std::vector{pooling}; };
  if (!is(Pooling::Mean) && !is(Pooling::Cls) && !is(Pooling::LastToken))
    refuse_feature("a pooling other than mean, cls and lasttoken");
  PoolingType type = is(Pooling::Mean) ? PoolingType::Mean : PoolingType::Last;
  if (is(Pooling::Cls)) type = PoolingType::Cls;
  contents.set_count(key, static_cast<int64_t>(type));
  contents.set_flag(std::string(kNormalizeKey), settings.normalizes);
  keep_file(folder, "config_sentence_transformers.json", contents);
}

/// The ids that end a text, beyond the tokenizer's own, go under the keys for the ends of turns.
void add_end_tokens(const std::vector<int64_t>& ids, Contents& contents) {
  std::vector<int64_t> written;
  for (const char* key : {"tokenizer.ggml.eos_token_id", "tokenizer.ggml.eot_token_id",
                          "tokenizer.ggml.eom_token_id"}) {
    const auto next = std::ranges::find_if(
        ids, [&](int64_t id) { return id >= 0 && std::ranges::count(written, id) == 0; });
    if (next == ids.end()) return;
    if (!contents.metadata.contains(key)) contents.set_count(key, *next);
    written.push_back(static_cast<int64_t>(contents.metadata.at(key).numbers()[0]));
  }
}

/// The key general.file_type, which names the mix that was asked for, or else the usual type.
int64_t file_type(const Contents& contents, const GgufOptions& options) {
  using Code = std::pair<std::string_view, int64_t>;
  constexpr auto kCodes = std::to_array<Code>({{"float32", 0},
                                               {"float16", 1},
                                               {"q4_0", 2},
                                               {"q4_1", 3},
                                               {"q8_0", 7},
                                               {"q5_0", 8},
                                               {"q5_1", 9},
                                               {"q4_k", 15},
                                               {"q5_k", 17},
                                               {"q6_k", 18},
                                               {"iq4_nl", 25},
                                               {"bfloat16", 32}});
  const auto up =
      std::ranges::find(contents.tensors, "blk.0.ffn_up.weight", &files::GgufOutput::name);
  const files::GgufType type = options.quantize ? files::gguf_type_of(*options.quantize) : up->type;
  return std::ranges::find(kCodes, type.name, &Code::first)->second;
}

/// A GGUF file's own name for its model, or else the last part of the path or of the hub name.
std::string model_name(const ModelFolder& folder) {
  if (folder.is_gguf()) {
    if (const Json own = folder.json(kNameFile); own.is_string()) return own.string();
  }
  std::string_view name = folder.name();
  while (name.ends_with('/')) name.remove_suffix(1);
  return std::filesystem::path(name).filename().string();
}

}  // namespace
}  // namespace gguf

void convert_to_gguf(std::string_view name, const std::filesystem::path& path,
                     const GgufOptions& options) {
  const Op op("convert_to_gguf");
  gguf::check_options(options);
  check_writable(path);
  // The small files are checked first, so that an error in one comes before the weights are read.
  const ModelFolder folder(name, options.files);
  const Json config = read_config(folder);
  const gguf::Architecture& architecture = gguf::architecture_for(config);
  const Spec spec = read_spec(config);
  const Head head = own_head(config, spec);
  const bool classifies = head == Head::Classification && !spec.stack.causal;
  if (head != Head::None && head != Head::LanguageModel && !classifies)
    gguf::refuse_feature("the head of " + config["architectures"].dump());

  gguf::Contents contents;
  contents.set_text("general.architecture", architecture.name);
  contents.set_text("general.type", "model");
  contents.set_text("general.name", gguf::model_name(folder));
  contents.set_count("general.quantization_version", 2);
  gguf::add_settings(architecture, spec, contents);
  gguf::add_tokenizer(folder, spec.stack.tokens()->vocab_size, contents);
  const std::string pooling_key = text("{}.pooling_type", architecture.name);
  gguf::add_pooling(folder, options.files, pooling_key, contents);
  for (const char* file : {"generation_config.json", "sentence_bert_config.json"})
    gguf::keep_file(folder, file, contents);

  // Loading in float32 dequantizes a model in blocks. Any other is cast as it is written.
  const bool has_blocks = folder.is_gguf() || !config["quantization_config"].is_null();
  const Transformer model = load_transformer(
      folder,
      {.device = Device::cpu(),
       .dtype = options.dtype && has_blocks ? std::optional(DType::Float32) : std::nullopt,
       .quantize = options.quantize,
       .files = options.files},
      {});
  if (spec.stack.causal) gguf::add_end_tokens(eos_token_ids_of(model), contents);
  if (classifies) {
    contents.set_count(pooling_key, static_cast<std::int64_t>(gguf::PoolingType::Rank));
    contents.metadata["bert.classifier.output_labels"] =
        files::GgufValue::of_strings(model.labels());
  }
  gguf::TensorWriter(architecture, Network::of(model), options, contents).write();
  contents.set_count("general.file_type", gguf::file_type(contents, options));
  files::write_gguf(path.string(), contents.metadata, contents.tensors);
}

}  // namespace wick::models
