// The fused norms of ONNX Runtime that are more than a few standard nodes.
#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

/// BERT's three embeddings and their layer norm. The second output counts each sequence's tokens.
Values embed_and_normalize(const Call& c) {
  enum Input : std::uint8_t {
    kIds,
    kSegmentIds,
    kWords,
    kPlaces,
    kSegments,
    kScale,
    kShift,
    kPadding,
    kPlaceIds
  };
  const Tensor ids = c[kIds];
  check_rank(ids, 2, 2, "the ids");
  Tensor total =
      embedding(ids, c[kWords]) + (c.has(kPlaceIds) ? embedding(c[kPlaceIds], c[kPlaces])
                                                    : c[kPlaces].narrow(0, 0, ids.size(1)));
  if (c.has(kSegmentIds)) total = total + embedding(c[kSegmentIds], c[kSegments]);
  const Tensor lengths = c.has(kPadding) ? sum(c[kPadding] == 1, 1).to(DType::Int32)
                                         : zeros({ids.size(0)}, {DType::Int32, ids.device()});
  return {layer_norm(total, total.size(-1), {c[kScale], c[kShift], c.real("epsilon", 1e-12)}),
          lengths, total};
}

/// GroupNorm, and SkipGroupNorm, which first adds two more inputs and also gives that sum.
Values normalize_groups(const Call& c) {
  const int64_t channels = c.flag("channels_last", true) ? 3 : 1;
  check_rank(c[0], 4, 4, "the input");
  Tensor x = c[0].movedim(channels, 1);
  if (c.has(3))
    x = x + (c[3].dim() == 2 ? c[3].unsqueeze(2).unsqueeze(3) : c[3].movedim(channels, 1));
  if (c.has(4)) x = x + along(c[4], 1, 4);
  // The scale and the bias are float32 even in a float16 model.
  const Tensor y = group_norm(x.to(accumulator_dtype(x.dtype())), c.attribute<int64_t>("groups"),
                              {c.widened()[1], c.widened()[2], c.real("epsilon", 1e-5)});
  return {(c.flag("activation") ? silu(y) : y).to(x.dtype()).movedim(1, channels),
          x.movedim(1, channels)};
}

}  // namespace

Operators contrib_normalization_operators() {
  constexpr std::string_view kGroups = "activation=0|1 channels_last epsilon groups";
  return {
      {"com.microsoft.EmbedLayerNormalization", 9, "epsilon mask_index_type", embed_and_normalize},
      {"com.microsoft.GroupNorm", 3, kGroups, normalize_groups},
      {"com.microsoft.SkipGroupNorm", 5, kGroups, normalize_groups},
  };
}

}  // namespace wick::onnx
