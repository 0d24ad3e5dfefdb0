#include "capi/layers.hpp"

#include "capi/layer_options.hpp"

namespace wick::capi {
namespace {

// Not shared, because that would cost a control block's code for each type.
using MadeModule = std::unique_ptr<nn::Module>;

/// Of a constructor's required parameters.
using Names = std::array<const char*, 3>;

/// For a module that has no options.
struct None {};

template <class M, class Options, std::size_t... I, class... Needed>
MadeModule make_from(wick_values arguments, const Names& names,
                     std::index_sequence<I...> /*positions*/, Needed... given) {
  if constexpr (std::same_as<Options, None>) {
    bind_arguments(arguments, needed(names[I], given)...);
    return MadeModule(new M(given...));
  } else {
    Options options;
    bind_options(arguments, options, needed(names[I], given)...);
    return MadeModule(new M(given..., options));
  }
}

template <class M, class Options, class... Needed>
MadeModule make(wick_values arguments, const Names& names) {
  return make_from<M, Options>(arguments, names, std::index_sequence_for<Needed...>(),
                               Needed{0}...);
}

MadeModule make_glu(wick_values arguments, const Names& /*names*/) {
  int64_t dim = -1;
  bind_arguments(arguments, option("dim", dim));
  return std::make_unique<nn::GLU>(dim);
}

MadeModule make_flatten(wick_values arguments, const Names& /*names*/) {
  int64_t first = 1;
  int64_t last = -1;
  bind_arguments(arguments, option("start_dim", first), option("end_dim", last));
  return std::make_unique<nn::Flatten>(first, last);
}

MadeModule make_sequential(wick_values arguments, const Names& /*names*/) {
  std::vector<wick_handle> layers;
  bind_arguments(arguments, needed("layers", layers));
  auto sequence = std::make_unique<nn::Sequential>();
  for (const wick_handle layer : layers) sequence->push_back(layer_at(layer));
  return sequence;
}

/// A module of that type, as a parameter.
template <class M>
struct Given {
  std::shared_ptr<M> module;
};

template <class M>
bool convert(const wick_value& value, Given<M>& to) {
  if (value.kind == WICK_VALUE_HANDLE)
    to.module = std::dynamic_pointer_cast<M>(object_at<nn::Module>(value.integer));
  return to.module != nullptr;
}

template <class Stack, class Block>
MadeModule make_stack(wick_values arguments, const Names& names) {
  Given<Block> block;
  int64_t count = 0;
  Given<nn::Layer> norm;
  bind_arguments(arguments, needed(names[0], block), needed("num_layers", count),
                 option("norm", norm));
  return std::make_unique<Stack>(*block.module, count, nn::TransformerStackOptions{norm.module});
}

struct LayerMaker {
  const char* kind;
  MadeModule (*make)(wick_values, const Names&);
  Names names = {};
};

constexpr auto kLayerMakers = std::to_array<LayerMaker>({
    {"Hardsigmoid", make<nn::Hardsigmoid, None>},
    {"Hardswish", make<nn::Hardswish, None>},
    {"Identity", make<nn::Identity, None>},
    {"LogSigmoid", make<nn::LogSigmoid, None>},
    {"Mish", make<nn::Mish, None>},
    {"ReLU", make<nn::ReLU, None>},
    {"ReLU6", make<nn::ReLU6, None>},
    {"SELU", make<nn::SELU, None>},
    {"Sigmoid", make<nn::Sigmoid, None>},
    {"SiLU", make<nn::SiLU, None>},
    {"Softsign", make<nn::Softsign, None>},
    {"Tanh", make<nn::Tanh, None>},
    {"CELU", make<nn::CELU, EluOptions>},
    {"ELU", make<nn::ELU, EluOptions>},
    {"GELU", make<nn::GELU, GeluOptions>},
    {"Hardshrink", make<nn::Hardshrink, ShrinkOptions>},
    {"Hardtanh", make<nn::Hardtanh, HardtanhOptions>},
    {"LeakyReLU", make<nn::LeakyReLU, LeakyReluOptions>},
    {"Softplus", make<nn::Softplus, SoftplusOptions>},
    {"Softshrink", make<nn::Softshrink, ShrinkOptions>},
    {"PReLU", make<nn::PReLU, nn::PReLUOptions>},
    {"GLU", make_glu},
    {"Softmax", make<nn::Softmax, None, int64_t>, {"dim"}},
    {"LogSoftmax", make<nn::LogSoftmax, None, int64_t>, {"dim"}},
    {"Threshold", make<nn::Threshold, None, Scalar, Scalar>, {"threshold", "value"}},

    {"Dropout", make<nn::Dropout, nn::DropoutOptions>},
    {"Dropout1d", make<nn::Dropout1d, nn::DropoutOptions>},
    {"Dropout2d", make<nn::Dropout2d, nn::DropoutOptions>},
    {"Dropout3d", make<nn::Dropout3d, nn::DropoutOptions>},

    {"MaxPool1d", make<nn::MaxPool1d, MaxPoolOptions, Ints>, {"kernel_size"}},
    {"MaxPool2d", make<nn::MaxPool2d, MaxPoolOptions, Ints>, {"kernel_size"}},
    {"MaxPool3d", make<nn::MaxPool3d, MaxPoolOptions, Ints>, {"kernel_size"}},
    {"AdaptiveMaxPool1d", make<nn::AdaptiveMaxPool1d, None, Ints>, {"output_size"}},
    {"AdaptiveMaxPool2d", make<nn::AdaptiveMaxPool2d, None, Ints>, {"output_size"}},
    {"AdaptiveMaxPool3d", make<nn::AdaptiveMaxPool3d, None, Ints>, {"output_size"}},
    {"AvgPool1d", make<nn::AvgPool1d, AvgPoolOptions, Ints>, {"kernel_size"}},
    {"AvgPool2d", make<nn::AvgPool2d, AvgPoolOptions, Ints>, {"kernel_size"}},
    {"AvgPool3d", make<nn::AvgPool3d, AvgPoolOptions, Ints>, {"kernel_size"}},
    {"AdaptiveAvgPool1d", make<nn::AdaptiveAvgPool1d, None, Ints>, {"output_size"}},
    {"AdaptiveAvgPool2d", make<nn::AdaptiveAvgPool2d, None, Ints>, {"output_size"}},
    {"AdaptiveAvgPool3d", make<nn::AdaptiveAvgPool3d, None, Ints>, {"output_size"}},

    {"Flatten", make_flatten},
    {"Unflatten", make<nn::Unflatten, None, int64_t, Shape>, {"dim", "unflattened_size"}},
    {"PixelShuffle", make<nn::PixelShuffle, None, int64_t>, {"upscale_factor"}},
    {"PixelUnshuffle", make<nn::PixelUnshuffle, None, int64_t>, {"downscale_factor"}},
    {"Unfold", make<nn::Unfold, Im2colOptions, Ints>, {"kernel_size"}},
    {"Upsample", make<nn::Upsample, InterpolateOptions>},
    {"ZeroPad1d", make<nn::ZeroPad1d, None, Ints>, {"padding"}},
    {"ZeroPad2d", make<nn::ZeroPad2d, None, Ints>, {"padding"}},
    {"ZeroPad3d", make<nn::ZeroPad3d, None, Ints>, {"padding"}},
    {"ReflectionPad1d", make<nn::ReflectionPad1d, None, Ints>, {"padding"}},
    {"ReflectionPad2d", make<nn::ReflectionPad2d, None, Ints>, {"padding"}},
    {"ReflectionPad3d", make<nn::ReflectionPad3d, None, Ints>, {"padding"}},
    {"ReplicationPad1d", make<nn::ReplicationPad1d, None, Ints>, {"padding"}},
    {"ReplicationPad2d", make<nn::ReplicationPad2d, None, Ints>, {"padding"}},
    {"ReplicationPad3d", make<nn::ReplicationPad3d, None, Ints>, {"padding"}},
    {"CircularPad1d", make<nn::CircularPad1d, None, Ints>, {"padding"}},
    {"CircularPad2d", make<nn::CircularPad2d, None, Ints>, {"padding"}},
    {"CircularPad3d", make<nn::CircularPad3d, None, Ints>, {"padding"}},
    {"ConstantPad1d", make<nn::ConstantPad1d, None, Ints, Scalar>, {"padding", "value"}},
    {"ConstantPad2d", make<nn::ConstantPad2d, None, Ints, Scalar>, {"padding", "value"}},
    {"ConstantPad3d", make<nn::ConstantPad3d, None, Ints, Scalar>, {"padding", "value"}},

    {"Linear",
     make<nn::Linear, nn::LinearOptions, int64_t, int64_t>,
     {"in_features", "out_features"}},
    {"Bilinear",
     make<nn::Bilinear, nn::LinearOptions, int64_t, int64_t, int64_t>,
     {"in1_features", "in2_features", "out_features"}},
    {"Conv1d",
     make<nn::Conv1d, nn::ConvOptions, int64_t, int64_t, Ints>,
     {"in_channels", "out_channels", "kernel_size"}},
    {"Conv2d",
     make<nn::Conv2d, nn::ConvOptions, int64_t, int64_t, Ints>,
     {"in_channels", "out_channels", "kernel_size"}},
    {"Conv3d",
     make<nn::Conv3d, nn::ConvOptions, int64_t, int64_t, Ints>,
     {"in_channels", "out_channels", "kernel_size"}},
    {"ConvTranspose1d",
     make<nn::ConvTranspose1d, nn::ConvTransposeOptions, int64_t, int64_t, Ints>,
     {"in_channels", "out_channels", "kernel_size"}},
    {"ConvTranspose2d",
     make<nn::ConvTranspose2d, nn::ConvTransposeOptions, int64_t, int64_t, Ints>,
     {"in_channels", "out_channels", "kernel_size"}},
    {"ConvTranspose3d",
     make<nn::ConvTranspose3d, nn::ConvTransposeOptions, int64_t, int64_t, Ints>,
     {"in_channels", "out_channels", "kernel_size"}},
    {"Embedding",
     make<nn::Embedding, nn::EmbeddingOptions, int64_t, int64_t>,
     {"num_embeddings", "embedding_dim"}},
    {"EmbeddingBag",
     make<nn::EmbeddingBag, nn::EmbeddingBagOptions, int64_t, int64_t>,
     {"num_embeddings", "embedding_dim"}},

    {"BatchNorm1d", make<nn::BatchNorm1d, nn::BatchNormOptions, int64_t>, {"num_features"}},
    {"BatchNorm2d", make<nn::BatchNorm2d, nn::BatchNormOptions, int64_t>, {"num_features"}},
    {"BatchNorm3d", make<nn::BatchNorm3d, nn::BatchNormOptions, int64_t>, {"num_features"}},
    {"InstanceNorm1d",
     make<nn::InstanceNorm1d, nn::InstanceNormOptions, int64_t>,
     {"num_features"}},
    {"InstanceNorm2d",
     make<nn::InstanceNorm2d, nn::InstanceNormOptions, int64_t>,
     {"num_features"}},
    {"InstanceNorm3d",
     make<nn::InstanceNorm3d, nn::InstanceNormOptions, int64_t>,
     {"num_features"}},
    {"GroupNorm",
     make<nn::GroupNorm, nn::GroupNormOptions, int64_t, int64_t>,
     {"num_groups", "num_channels"}},
    {"LayerNorm", make<nn::LayerNorm, nn::LayerNormOptions, Ints>, {"normalized_shape"}},
    {"RMSNorm", make<nn::RMSNorm, nn::RMSNormOptions, Ints>, {"normalized_shape"}},

    {"RNN", make<nn::RNN, nn::RNNOptions, int64_t, int64_t>, {"input_size", "hidden_size"}},
    {"LSTM", make<nn::LSTM, nn::LSTMOptions, int64_t, int64_t>, {"input_size", "hidden_size"}},
    {"GRU", make<nn::GRU, nn::GRUOptions, int64_t, int64_t>, {"input_size", "hidden_size"}},
    {"RNNCell",
     make<nn::RNNCell, nn::RNNCellOptions, int64_t, int64_t>,
     {"input_size", "hidden_size"}},
    {"LSTMCell",
     make<nn::LSTMCell, nn::GatedCellOptions, int64_t, int64_t>,
     {"input_size", "hidden_size"}},
    {"GRUCell",
     make<nn::GRUCell, nn::GatedCellOptions, int64_t, int64_t>,
     {"input_size", "hidden_size"}},

    {"MultiheadAttention",
     make<nn::MultiheadAttention, nn::MultiheadAttentionOptions, int64_t, int64_t>,
     {"embed_dim", "num_heads"}},
    {"TransformerEncoderLayer",
     make<nn::TransformerEncoderLayer, nn::TransformerLayerOptions, int64_t, int64_t>,
     {"d_model", "nhead"}},
    {"TransformerDecoderLayer",
     make<nn::TransformerDecoderLayer, nn::TransformerLayerOptions, int64_t, int64_t>,
     {"d_model", "nhead"}},
    {"TransformerEncoder",
     make_stack<nn::TransformerEncoder, nn::TransformerEncoderLayer>,
     {"encoder_layer"}},
    {"TransformerDecoder",
     make_stack<nn::TransformerDecoder, nn::TransformerDecoderLayer>,
     {"decoder_layer"}},
    {"Transformer", make<nn::Transformer, nn::TransformerOptions>},
    {"Sequential", make_sequential},

    {"BCELoss", make<nn::BCELoss, BinaryCrossEntropyOptions>},
    {"BCEWithLogitsLoss", make<nn::BCEWithLogitsLoss, BinaryCrossEntropyWithLogitsOptions>},
    {"CosineEmbeddingLoss", make<nn::CosineEmbeddingLoss, MarginLossOptions>},
    {"CrossEntropyLoss", make<nn::CrossEntropyLoss, CrossEntropyOptions>},
    {"CTCLoss", make<nn::CTCLoss, CtcLossOptions>},
    {"GaussianNLLLoss", make<nn::GaussianNLLLoss, GaussianNllLossOptions>},
    {"HuberLoss", make<nn::HuberLoss, HuberLossOptions>},
    {"KLDivLoss", make<nn::KLDivLoss, KlDivOptions>},
    {"L1Loss", make<nn::L1Loss, LossOptions>},
    {"MarginRankingLoss", make<nn::MarginRankingLoss, MarginLossOptions>},
    {"MSELoss", make<nn::MSELoss, LossOptions>},
    {"NLLLoss", make<nn::NLLLoss, NllLossOptions>},
    {"PoissonNLLLoss", make<nn::PoissonNLLLoss, PoissonNllLossOptions>},
    {"SmoothL1Loss", make<nn::SmoothL1Loss, SmoothL1LossOptions>},
    {"TripletMarginLoss", make<nn::TripletMarginLoss, TripletMarginLossOptions>},
    {"CosineSimilarity", make<nn::CosineSimilarity, nn::CosineSimilarityOptions>},
    {"PairwiseDistance", make<nn::PairwiseDistance, nn::PairwiseDistanceOptions>},
});

}  // namespace

std::shared_ptr<nn::Module> make_module(std::string_view kind, wick_values arguments) {
  const auto* maker = std::ranges::find(kLayerMakers, kind, &LayerMaker::kind);
  if (maker == kLayerMakers.end()) fail(ErrorKind::Value, R"(there is no layer "{}")", kind);
  const Op op(maker->kind);
  return maker->make(arguments, maker->names);
}

std::shared_ptr<nn::Layer> layer_at(wick_module handle) {
  auto layer = std::dynamic_pointer_cast<nn::Layer>(object_at<nn::Module>(handle));
  if (!layer) fail(ErrorKind::Value, "this module has no forward from one tensor to one");
  return layer;
}

}  // namespace wick::capi
