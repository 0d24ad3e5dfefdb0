// The description of a transformer, which a family reads from a config and `Network` builds.
//
// Each string is the name of a part in transformers' files. A part with an empty name is absent.
//
// Name the type of a nested initializer, as in `.residual = ResidualSpec{…}`. With bare braces, GCC
// 12 destroys its strings twice if a later initializer throws.
#pragma once

#include <wick/models/transformer.hpp>
#include <wick/ops/activation.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace wick::models {

/// `OffsetRms` is Gemma's RMSNorm, which scales by 1 plus its weight.
enum class NormKind : std::uint8_t { Layer, Rms, OffsetRms };

struct NormSpec {
  NormKind kind = NormKind::Layer;
  double eps = 1e-5;
  bool bias = true;
};

/// How a sublayer's branch joins the residual stream:
/// `norm_after(x + dropout(scale * branch_norm(branch(norm_before(x)))))`.
struct ResidualSpec {
  std::string norm_before = {};
  std::string branch_norm = {};
  std::string norm_after = {};
  /// LayerScale: a learned factor for each feature, which starts at `initial_scale`.
  std::string scale = {};
  double initial_scale = 1;
  double dropout = 0;
  /// Stochastic depth: the probability that a sample skips the branch in training.
  double drop_path = 0;
  /// Multiplies the standard deviation of the initial weights of the branch's last projection.
  double init_factor = 1;
};

struct AttentionSpec {
  std::string query = {};
  std::string key = {};
  std::string value = {};
  /// One projection in place of the three, whose output is the queries, keys and values in turn.
  std::string qkv = {};
  std::string output = {};
  /// These two normalise each head.
  std::string query_norm = {};
  std::string key_norm = {};
  std::int64_t heads = 1;
  /// Fewer than `heads` gives grouped-query attention (GQA).
  std::int64_t kv_heads = 1;
  std::int64_t head_dim = 1;
  bool query_bias = true;
  bool key_bias = true;
  bool value_bias = true;
  bool output_bias = true;
  /// The default is 1 over the square root of `head_dim`.
  std::optional<double> scale = {};
  /// A sliding window: a token attends only to those at a distance of less than this.
  std::optional<std::int64_t> window = {};
  /// The index of this layer's RoPE in its stack's list.
  std::optional<std::size_t> rope = {};
  double dropout = 0;
  ResidualSpec residual = {};

  void set_biases(bool bias) { query_bias = key_bias = value_bias = output_bias = bias; }
};

/// Computes `down(activation(up(x)))`, or with a gate `down(activation(gate(x)) * up(x))`.
struct FeedForwardSpec {
  std::string gate = {};
  std::string up = {};
  /// One projection in place of the two, with the gate first.
  std::string gate_up = {};
  std::string down = {};
  std::int64_t width = 1;
  Activation activation = Activation::GELU;
  /// Uses CLIP's `x * sigmoid(1.702 * x)` in place of `activation`.
  bool quick_gelu = false;
  bool bias = true;
  double dropout = 0;
  ResidualSpec residual = {};
};

struct BlockSpec {
  AttentionSpec attention = {};
  /// A decoder's attention to its encoder's states.
  std::optional<AttentionSpec> cross_attention = {};
  FeedForwardSpec feed_forward = {};
  /// Lists the norms after all projections. An optimizer's saved state depends on this order.
  bool norms_come_last = false;
};

enum class RopeScaling : std::uint8_t { None, Linear, Llama3, Dynamic, Yarn, LongRope };

/// Rotary position embeddings (RoPE), with transformers' names for the settings of each scaling.
struct RopeSpec {
  RopeScaling scaling = RopeScaling::None;
  /// The number of each head's features that rotate.
  std::int64_t dim = 2;
  double theta = 10000;
  double factor = 1;
  /// The context length before scaling.
  std::int64_t original_length = 1;
  double attention_factor = 1;
  double low_freq_factor = 1;
  double high_freq_factor = 4;
  double beta_fast = 32;
  double beta_slow = 1;
  bool truncate = true;
  std::vector<double> short_factor = {};
  std::vector<double> long_factor = {};
};

/// T5's learned bias on attention scores, by the bucket of a key's distance from the query. All
/// layers share it.
struct RelativeBiasSpec {
  std::string table = {};
  std::int64_t buckets = 32;
  std::int64_t max_distance = 128;
};

struct TokenInputSpec {
  std::string words = {};
  std::string positions = {};
  std::string types = {};
  std::int64_t vocab_size = 1;
  std::int64_t type_count = 1;
  /// The row of `words` that gets no gradient.
  std::optional<std::int64_t> pad_id = {};
  /// The row of `positions` for the first token.
  std::int64_t first_position = 0;
  /// As in RoBERTa, tokens with the id `first_position - 1` are padding, and are not counted.
  bool positions_skip_padding = false;
  double scale = 1;
};

/// Cuts a picture into patches, and puts a class token before them.
struct PatchInputSpec {
  std::string projection = {};
  std::string class_token = {};
  std::string positions = {};
  /// It is kept, but only pretraining uses it.
  std::string mask_token = {};
  std::int64_t channels = 3;
  std::int64_t image_size = 224;
  std::int64_t patch_size = 16;
  bool bias = true;
  /// CLIP stores its class token as [width] and its positions as [tokens, width].
  bool has_batch_dim = true;
  /// Takes pictures of any size, by bicubic interpolation of the position embeddings.
  bool interpolates = false;
};

/// Whisper's two convolutions over a spectrogram, which halve its length, and its fixed positions.
struct SoundInputSpec {
  std::string first = {};
  std::string second = {};
  std::string positions = {};
  std::int64_t bins = 80;
};

/// An encoder or a decoder: embeddings, blocks and a final norm.
struct StackSpec {
  std::int64_t width = 1;
  /// The most tokens that it takes.
  std::int64_t max_length = 1;
  bool causal = false;
  /// Weights of projections are [in, out], as in transformers' `Conv1D`.
  bool fan_in_fan_out = false;
  NormSpec norm = {};
  std::variant<TokenInputSpec, PatchInputSpec, SoundInputSpec> input = {};
  std::string input_norm = {};
  double input_dropout = 0;
  /// Block i is named by this and i, and its parts' names follow after a dot.
  std::string block_prefix = {};
  std::vector<BlockSpec> blocks = {};
  std::vector<RopeSpec> ropes = {};
  RelativeBiasSpec relative_bias = {};
  /// LayerDrop: the probability that training skips a block.
  double layer_drop = 0;
  std::string final_norm = {};
  double final_dropout = 0;

  /// Null unless the input is token ids.
  [[nodiscard]] const TokenInputSpec* tokens() const { return std::get_if<TokenInputSpec>(&input); }
};

/// The states that a head reads. `LastToken` is the last one that is not padding.
enum class HeadInput : std::uint8_t {
  EachToken,
  FirstToken,
  Pooler,
  Mean,
  FirstAndMean,
  LastToken,
  LastEos
};

/// Computes `output(dropout(norm(activation(dense(input_dropout(x))))))`.
struct HeadSpec {
  /// The end of the name of transformers' class, such as "ForMaskedLM".
  std::string architecture = {};
  /// Replaces the spec's prefix in files with this head.
  std::optional<std::string> prefix = {};
  HeadInput input = HeadInput::EachToken;
  double input_scale = 1;
  double input_dropout = 0;
  std::string dense = {};
  bool dense_bias = true;
  Activation activation = Activation::None;
  std::string norm = {};
  double dropout = 0;
  std::string output = {};
  bool bias = true;
  /// A second name for the output's bias, which is the one that files have.
  std::string bias_alias = {};
  /// BART's buffer of [1, vocabulary], which is added to the logits. Files may lack it.
  std::string logit_bias = {};
  /// Limits logits to this, as `softcap * tanh(logits / softcap)`.
  std::optional<double> softcap = {};
};

/// CLIP's tower for pictures, and the projections of both towers into one space.
struct ContrastiveSpec {
  StackSpec pictures = {};
  std::string picture_norm = {};
  std::string picture_projection = {};
  std::string text_projection = {};
  std::string logit_scale = {};
  std::int64_t width = 1;
  double initial_logit_scale = 0;
};

struct Spec {
  /// What the names of everything but the head start with, in a file that has a head.
  std::string prefix = {};
  bool always_prefixed = false;
  /// The only stack, or an encoder-decoder's encoder.
  StackSpec stack = {};
  std::optional<StackSpec> decoder = {};
  std::optional<ContrastiveSpec> contrastive = {};
  /// The table of words that the encoder and the decoder both use.
  std::string shared_words = {};
  /// A dense layer with tanh, on the first token. Files may lack it.
  std::string pooler = {};
  /// The pooled output is the first token's state as it is.
  bool pools_first_token = false;
  std::map<Head, HeadSpec> heads = {};
  /// The head of a config with no `architectures`.
  Head default_head = Head::None;
  /// The end of the name of the class with no head.
  std::string bare_architecture = "Model";
  /// The ends of the names of further classes whose files load, with the head of each.
  std::map<std::string, Head> other_architectures = {};
  /// The number of labels in a config that gives none.
  std::int64_t default_labels = 2;
  bool ties_words = false;
  double init_stddev = 0.02;
  std::optional<std::int64_t> pad_id = {};
  /// The token whose state stands for a text, in CLIP and under `HeadInput::LastEos`. Without one,
  /// CLIP takes the token with the largest id.
  std::optional<std::int64_t> eos_id = {};
  std::optional<std::int64_t> decoder_start_id = {};
  /// The ends of the names of constants that some files have, and that are computed instead.
  std::vector<std::string> dropped = {};
  /// The starts of the names of tensors under the prefix that are saved again, but never run.
  std::vector<std::string> kept = {};

  /// The stack whose states the head reads.
  [[nodiscard]] const StackSpec& last_stack() const { return decoder ? *decoder : stack; }
  [[nodiscard]] const std::string& prefix_with(Head head) const {
    const auto found = heads.find(head);
    return found != heads.end() && found->second.prefix ? *found->second.prefix : prefix;
  }
};

}  // namespace wick::models
