// ResNet, ViT and the classifier.
#include <wick/models/vision.h>
#include <wick/models/image_classifier.hpp>
#include <wick/models/resnet.hpp>
#include <wick/models/vit.hpp>

#include "capi/arguments.hpp"
#include "capi/layers.hpp"
#include "capi/scopes.hpp"
#include "capi/states.hpp"
#include "models/capi/predictions.hpp"

namespace wick::capi {

WICK_HANDLE_KIND(models::ImageClassifier, "image classifier");

}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;
using namespace wick::models;

namespace {

template <class Network>
std::shared_ptr<Network> network_at(wick_module handle) {
  return model_at<Network>(handle, std::same_as<Network, ViT> ? "ViT" : "ResNet");
}

template <class Network>
wick_error* from_pretrained(const char* name, wick_values arguments, wick_module* module) {
  return guard(nullptr, module, [&] {
    PretrainedOptions options;
    const auto files = bind_with_files(arguments, options, WICK_OPTION(device), WICK_OPTION(dtype),
                                       WICK_OPTION(quantize), WICK_OPTION(encoder_only));
    return new_handle<nn::Module>(std::make_shared<Network>(
        Network::from_pretrained(required_text(name, "the name"), options)));
  });
}

template <class Network>
wick_error* reset_classifier(wick_module module, int64_t num_classes, wick_values arguments) {
  return guard([&] {
    DrawOptions options;
    bind_arguments(arguments, WICK_OPTION(generator));
    network_at<Network>(module)->reset_classifier(num_classes, options);
  });
}

template <class Network>
wick_error* features_of(wick_module module, wick_tensor x, wick_tensor* features) {
  return guard(nullptr, features,
               [&] { return new_tensor(network_at<Network>(module)->features(tensor_at(x))); });
}

}  // namespace

wick_error* wick_resnet_new(const char* architecture, wick_values arguments, wick_module* resnet) {
  return guard(nullptr, resnet, [&] {
    ResNetConfig options = ResNetConfig::named(required_text(architecture, "the architecture"));
    Shape layers = std::span<const int64_t>(options.layers);
    DrawOptions draws;
    bind_arguments(arguments, option("layers", layers), WICK_OPTION(bottleneck),
                   WICK_OPTION(num_classes), WICK_OPTION(num_channels), WICK_OPTION(width),
                   WICK_OPTION(groups), WICK_OPTION(width_per_group),
                   option("generator", draws.generator));
    if (layers.size() != options.layers.size())
      fail(ErrorKind::Value, "ResNet: layers must have four numbers, not {}", layers);
    std::ranges::copy(layers, options.layers.begin());
    return new_handle<nn::Module>(std::make_shared<ResNet>(options, draws));
  });
}

wick_error* wick_resnet_from_pretrained(const char* name, wick_values arguments,
                                        wick_module* resnet) {
  return from_pretrained<ResNet>(name, arguments, resnet);
}

wick_error* wick_resnet_reset_classifier(wick_module resnet, int64_t num_classes,
                                         wick_values arguments) {
  return reset_classifier<ResNet>(resnet, num_classes, arguments);
}

wick_error* wick_resnet_features(wick_module resnet, wick_tensor x, wick_tensor* features) {
  return features_of<ResNet>(resnet, x, features);
}

wick_error* wick_vit_new(wick_values arguments, wick_module* vit) {
  return guard(nullptr, vit, [&] {
    ViTConfig options;
    DrawOptions draws;
    bind_arguments(arguments, WICK_OPTION(hidden_size), WICK_OPTION(num_hidden_layers),
                   WICK_OPTION(num_attention_heads), WICK_OPTION(intermediate_size),
                   WICK_OPTION(hidden_act), WICK_OPTION(hidden_dropout_prob),
                   WICK_OPTION(attention_probs_dropout_prob), WICK_OPTION(layer_norm_eps),
                   WICK_OPTION(image_size), WICK_OPTION(patch_size), WICK_OPTION(num_channels),
                   WICK_OPTION(qkv_bias), WICK_OPTION(num_classes),
                   option("generator", draws.generator));
    return new_handle<nn::Module>(std::make_shared<ViT>(options, draws));
  });
}

wick_error* wick_vit_from_pretrained(const char* name, wick_values arguments, wick_module* vit) {
  return from_pretrained<ViT>(name, arguments, vit);
}

wick_error* wick_vit_reset_classifier(wick_module vit, int64_t num_classes, wick_values arguments) {
  return reset_classifier<ViT>(vit, num_classes, arguments);
}

wick_error* wick_vit_features(wick_module vit, wick_tensor x, wick_tensor* features) {
  return features_of<ViT>(vit, x, features);
}

wick_error* wick_image_classifier_from_pretrained(const char* name, wick_values arguments,
                                                  wick_image_classifier* classifier) {
  return guard(nullptr, classifier, [&] {
    ImageClassifierOptions options;
    std::string_view labels;
    const auto files = bind_with_files(arguments, options, WICK_OPTION(device), WICK_OPTION(dtype),
                                       option("labels", labels), WICK_OPTION(quantize));
    options.labels = labels;
    return new_handle(std::make_shared<ImageClassifier>(
        ImageClassifier::from_pretrained(required_text(name, "the name"), options)));
  });
}

wick_error* wick_image_classifier_labels(wick_image_classifier classifier, wick_texts* labels) {
  return guard(nullptr, labels,
               [&] { return new_texts(object_at<ImageClassifier>(classifier)->labels()); });
}

wick_error* wick_image_classifier_classify(wick_image_classifier classifier, wick_tensor image,
                                           wick_values arguments, wick_predictions* predictions) {
  return guard(nullptr, predictions, [&] {
    const std::vector<Prediction> best =
        object_at<ImageClassifier>(classifier)
            ->classify(tensor_at(image), classify_options(arguments));
    return new_predictions({&best, 1});
  });
}
