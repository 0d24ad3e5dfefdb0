#include "models/families/rope_config.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/fail.hpp"

namespace wick::models {
namespace {

using std::int64_t;

RopeScaling read_rope_scaling(const Config& config, const Json& json) {
  using Named = std::pair<std::string_view, RopeScaling>;
  constexpr auto kScalings = std::to_array<Named>({{"default", RopeScaling::None},
                                                   {"linear", RopeScaling::Linear},
                                                   {"llama3", RopeScaling::Llama3},
                                                   {"dynamic", RopeScaling::Dynamic},
                                                   {"yarn", RopeScaling::Yarn},
                                                   {"longrope", RopeScaling::LongRope},
                                                   {"su", RopeScaling::LongRope}});
  const Json type = json[json.contains("rope_type") ? "rope_type" : "type"];
  if (type.is_null() && json.contains("factor")) type.refuse("but a factor needs a type");
  const auto* found = std::ranges::find(kScalings, type.string("default"), &Named::first);
  if (found == kScalings.end()) type.refuse("which Wick does not support");
  // The first configs of Phi-3 called LongRoPE "yarn".
  const bool misnamed =
      found->second == RopeScaling::Yarn && config["model_type"].string("") == "phi3";
  return misnamed ? RopeScaling::LongRope : found->second;
}

std::vector<double> read_pair_factors(const Json& json, int64_t pairs) {
  if (std::cmp_not_equal(json.size(), pairs))
    json.refuse(text("but it must list {} numbers", pairs));
  std::vector<double> factors;
  for (const Json& factor : json.items())
    factors.push_back(checked_above("rope factor", factor.number(), 0));
  return factors;
}

void read_yarn(const Json& json, RopeSpec& rope) {
  const auto magnitude = [&](double weight) {
    return rope.factor <= 1 ? 1 : 0.1 * weight * std::log(rope.factor) + 1;
  };
  const double own = json["mscale"].number(0);
  const double all = json["mscale_all_dim"].number(0);
  rope.attention_factor = own != 0 && all != 0 ? magnitude(own) / magnitude(all) : magnitude(1);
  for (const auto& [key, beta] :
       {std::pair{"beta_fast", &rope.beta_fast}, {"beta_slow", &rope.beta_slow}}) {
    if (json[key].number(0) != 0) *beta = checked_above(key, json[key].number(), 0);
  }
  rope.truncate = json["truncate"].boolean(true);
  checked_above("rope_theta", rope.theta, 1);
}

void read_long_rope(const Json& json, RopeSpec& rope) {
  rope.short_factor = read_pair_factors(json["short_factor"], rope.dim / 2);
  rope.long_factor = read_pair_factors(json["long_factor"], rope.dim / 2);
  if (rope.factor > 1) {
    rope.attention_factor =
        std::sqrt(1 + std::log(rope.factor) / std::log(static_cast<double>(rope.original_length)));
  }
}

int64_t rotated_features(const Config& config, const Json& json, int64_t head_dim, bool partial) {
  const Json share = json.contains("partial_rotary_factor") ? json["partial_rotary_factor"]
                                                            : config["partial_rotary_factor"];
  if (!partial) share.allow_only({"1"});
  if (!(share.number(1) > 0 && share.number(1) <= 1)) share.refuse("but it must be from 0 to 1");
  const auto dim = static_cast<int64_t>(static_cast<double>(head_dim) * share.number(1));
  checked_count("head_dim", head_dim, kMostHeads);
  if (dim % 2 != 0 || dim == 0)
    fail(ErrorKind::Value, "the rotated part of the config's head_dim must be even, not {}", dim);
  return dim;
}

/// `json` has the scaling's settings. `theta` holds unless they have their own.
RopeSpec rope_from(const Config& config, const Json& json, double theta, int64_t head_dim,
                   bool partial) {
  config.require({"rope_interleaved"}, "false");
  const int64_t positions = config.count("max_position_embeddings", kMostRows);
  RopeSpec rope{.scaling = read_rope_scaling(config, json),
                .dim = rotated_features(config, json, head_dim, partial),
                .theta = checked_above("rope_theta", json["rope_theta"].number(theta), 0),
                .original_length = positions};
  if (rope.scaling == RopeScaling::None) return rope;

  constexpr std::string_view kOriginal = "original_max_position_embeddings";
  if (rope.scaling != RopeScaling::Dynamic) {
    rope.original_length = checked_count(
        kOriginal, config[kOriginal].integer(json[kOriginal].integer(positions)), kMostRows);
  }
  const bool has_own_scale =
      rope.scaling == RopeScaling::Yarn || rope.scaling == RopeScaling::LongRope;
  std::optional<double> implied;
  if (has_own_scale)
    implied = static_cast<double>(positions) / static_cast<double>(rope.original_length);
  rope.factor = checked_above("rope factor", json["factor"].number(implied), 0);
  if (rope.scaling == RopeScaling::Yarn) read_yarn(json, rope);
  if (rope.scaling == RopeScaling::LongRope) read_long_rope(json, rope);
  if (has_own_scale) {
    rope.attention_factor = checked_above(
        "attention_factor", json["attention_factor"].number(rope.attention_factor), 0);
  }
  if (rope.scaling == RopeScaling::Llama3) {
    rope.low_freq_factor = json["low_freq_factor"].number();
    rope.high_freq_factor =
        checked_above("high_freq_factor", json["high_freq_factor"].number(), rope.low_freq_factor);
  }
  return rope;
}

}  // namespace

RopeSpec read_rope(const Config& config, int64_t head_dim, bool partial) {
  const Json json = config[config["rope_scaling"].size() > 0 ? "rope_scaling" : "rope_parameters"];
  json["full_attention"].allow_only({});
  return rope_from(config, json, config["rope_theta"].number(10000), head_dim, partial);
}

void read_rope_by_layer_type(const Config& config, StackSpec& stack, const LayerRope& full,
                             const LayerRope& sliding) {
  const auto read = [&](std::string_view type, const LayerRope& older) {
    const Json own = config["rope_parameters"][type];
    const bool scaled = older.scaled && config["rope_scaling"].size() > 0;
    return rope_from(config, scaled ? config["rope_scaling"] : own,
                     own["rope_theta"].number(config.positive(older.theta_key)),
                     stack.blocks[0].attention.head_dim, false);
  };
  // If all layers are of one type, transformers writes these keys beside the types' own, and never
  // reads them. Without the types' own, they are settings that would be lost.
  const Json all = config["rope_parameters"];
  for (const char* key : {"rope_type", "rope_theta"}) {
    if (!all[key].is_null() && all["full_attention"].is_null() &&
        all["sliding_attention"].is_null())
      all[key].refuse("but this family needs it under full_attention and sliding_attention");
  }
  stack.ropes = {read("full_attention", full), read("sliding_attention", sliding)};
  for (BlockSpec& block : stack.blocks) block.attention.rope = block.attention.window ? 1 : 0;
}

void read_windows(const Config& config, StackSpec& stack, std::optional<int64_t> window,
                  const std::function<bool(int64_t)>& slides) {
  const Json types = config["layer_types"];
  if (!types.is_null() && types.size() != stack.blocks.size())
    types.refuse(text("but there are {} layers", stack.blocks.size()));
  for (int64_t i = 0; i < std::ssize(stack.blocks); ++i) {
    if (!types.is_null()) {
      types.at(i).allow_only({R"("full_attention")", R"("sliding_attention")"});
      if (types.at(i).view() == "full_attention") continue;
      if (!window) types.at(i).refuse("but the config has no sliding window");
    } else if (!slides(i)) {
      continue;
    }
    stack.blocks[i].attention.window = window;
  }
}

int64_t scaled_length(const RopeSpec& rope, int64_t max_positions) {
  if (rope.scaling != RopeScaling::Yarn && rope.scaling != RopeScaling::Dynamic)
    return max_positions;
  const double length = static_cast<double>(rope.original_length) * rope.factor;
  return std::max(max_positions, static_cast<int64_t>(std::min<double>(length, kMostRows)));
}

}  // namespace wick::models
