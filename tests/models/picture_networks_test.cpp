#include <wick/models/image_classifier.hpp>
#include <wick/models/resnet.hpp>
#include <wick/models/vit.hpp>

#include <thread>

#include "support/testing.hpp"

namespace wick::models {
namespace {

constexpr ResNetConfig kSmallResNet{.layers = {1, 1, 1, 1}, .num_classes = 3, .width = 4};
constexpr ViTConfig kSmallViT{.hidden_size = 8,
                              .num_hidden_layers = 2,
                              .num_attention_heads = 2,
                              .intermediate_size = 12,
                              .image_size = 8,
                              .patch_size = 4,
                              .num_classes = 3};

Tensor pictures() { return randn({4, 3, 8, 8}, {Generator(2)}); }

// The counts are those that torchvision and transformers give.
TEST(PictureNetworks, HaveThePublishedSizesAndNames) {
  const nn::SkipInit unset;
  const auto size = [](const char* name) {
    return ResNet(ResNetConfig::named(name)).count_parameters().total();
  };
  EXPECT_EQ(size("resnet18"), 11'689'512);
  EXPECT_EQ(size("resnet34"), 21'797'672);
  EXPECT_EQ(size("resnet50"), 25'557'032);
  EXPECT_EQ(size("wide_resnet50_2"), 68'883'240);
  EXPECT_EQ(size("resnext50_32x4d"), 25'028'904);
  EXPECT_EQ(ViT().count_parameters().total(), 86'567'656);
  EXPECT_EQ(ResNet().get_parameter("layer2.0.downsample.0.weight").shape(), Shape({128, 64, 1, 1}));
  EXPECT_FAILS(size("resnet18d"), Value, R"("resnet18d", which Wick does not support)");
}

TEST(PictureNetworks, RefuseBadSettingsAndInputs) {
  EXPECT_FAILS(ResNet({.layers = {1, 0, 1, 1}}), Value, "each of layers must be from 1");
  EXPECT_FAILS(ResNet({.groups = 2}), Value, "only for bottlenecks");
  EXPECT_FAILS(ViT({.num_attention_heads = 7}), Value,
               "must be a multiple of its num_attention_heads, 7");
  EXPECT_FAILS(ResNet(kSmallResNet)(pictures()[0]), Shape, "takes [N, 3, H, W], not [3, 8, 8]");
  EXPECT_FAILS(ViT(kSmallViT)(zeros({1, 3, 8, 9})), Shape, "takes [N, 3, 8, 8]");
}

template <class Network, class Config>
void check_fine_tuning(const Config& config) {
  const GeneratorState before = default_generator().get_state();
  Network network(config, {Generator(1)});
  network.to(DType::Float64);
  network.reset_classifier(2, {Generator(1)});
  EXPECT_EQ(default_generator().get_state(), before);
  EXPECT_EQ(network.config().num_classes, 2);
  const Tensor x = pictures().to(DType::Float64);
  optim::Adam adam(network.parameters(), {.lr = 0.01});
  Tensor loss;
  for (int step = 0; step < 40; ++step) {
    adam.zero_grad();
    loss = cross_entropy(network(x), tensor({0, 1, 1, 0}));
    loss.backward();
    adam.step();
  }
  EXPECT_LT(loss.item<double>(), 0.1);
  for (const auto& [name, weight] : network.named_parameters())
    EXPECT_TRUE(weight.grad().defined()) << name;
  network.eval();
  network.reset_classifier(0);
  EXPECT_THAT(network(x), IsNear(network.features(x)));
  EXPECT_FAILS(network.reset_classifier(-1), Value, "num_classes must be from 0");
}

TEST(PictureNetworks, AResNetLearnsWithANewHead) { check_fine_tuning<ResNet>(kSmallResNet); }
TEST(PictureNetworks, AViTLearnsWithANewHead) { check_fine_tuning<ViT>(kSmallViT); }

TEST(PictureNetworks, AViTDropsOnlyInTraining) {
  for (const auto rate :
       {&ViTConfig::hidden_dropout_prob, &ViTConfig::attention_probs_dropout_prob}) {
    ViTConfig config = kSmallViT;
    config.*rate = 0.5;
    ViT vit(config, {Generator(1)});
    EXPECT_FALSE(vit(pictures()).equal(vit(pictures())));
    vit.eval();
    EXPECT_THAT(vit(pictures()), IsNear(ViT(kSmallViT, {Generator(1)})(pictures()), 1e-6));
  }
}

class PictureModel : public WithFolder {
 protected:
  /// Later keys win over earlier ones.
  void put_vit(const std::string& keys = "", const std::string& processor = "") {
    save(vit.state_dict(), folder / "model.safetensors");
    (void)write("config.json", R"({"model_type": "vit", "hidden_size": 8, "num_hidden_layers": 2,
        "num_attention_heads": 2, "intermediate_size": 12, "image_size": 8, "patch_size": [4, 4],
        "id2label": {"0": "ant", "1": "bee", "2": "cat"})" +
                                   (keys.empty() ? "" : ", " + keys) + "}");
    (void)write("preprocessor_config.json",
                R"({"size": 8)" + (processor.empty() ? "" : ", " + processor) + "}");
  }

  void put_timm(const std::string& keys) const {
    (void)write("config.json", R"({"architecture": "resnet18", )" + keys + "}");
  }

  [[nodiscard]] ImageClassifier classifier(const std::filesystem::path& labels = {}) const {
    return ImageClassifier::from_pretrained(folder.string(), {test_device(), {}, labels});
  }

  [[nodiscard]] vision::Preprocessing preprocessing() const {
    return vision::Preprocessing::from_pretrained(folder.string());
  }

  ViT vit{kSmallViT, {Generator(1)}};
  Tensor photo = randint(0, 256, {3, 20, 30}, {Generator(3), DType::UInt8, Device::cpu()});
};

TEST_F(PictureModel, AViTLoadsWithOrWithoutItsHead) {
  put_vit();
  const ViT loaded = ViT::from_pretrained(folder.string(), {test_device()});
  EXPECT_FALSE(loaded.training());
  EXPECT_EQ(loaded.config(), kSmallViT);
  EXPECT_THAT(loaded(pictures()), IsNear(vit(pictures())));

  put_vit(R"("architectures": ["ViTModel"])");
  StateDict bare{{"pooler.dense.bias", zeros({8})}};
  for (const auto& [name, weight] : vit.state_dict()) {
    if (name.starts_with("vit.")) bare.set(name.substr(4), weight);
  }
  save(bare, folder / "model.safetensors");
  EXPECT_THAT(ViT::from_pretrained(folder.string(), {test_device()})(pictures()),
              IsNear(vit.features(pictures())));
  EXPECT_FAILS(classifier(), Value, "has no head");
}

TEST_F(PictureModel, AViTKeepsItsPoolerUntilItsHeadIsReplaced) {
  put_vit();
  const auto alone = [&] { return ViT::from_pretrained(folder.string(), {.encoder_only = true}); };
  EXPECT_FALSE(alone().state_dict().contains("classifier.weight"));

  put_vit(R"("architectures": ["ViTModel"])");
  StateDict bare{{"pooler.dense.bias", tensor({3.0, 4.0})}};
  for (const auto& [name, weight] : vit.state_dict()) {
    if (name.starts_with("vit.")) bare.set(name.substr(4), weight);
  }
  save(bare, folder / "model.safetensors");
  ViT loaded = ViT::from_pretrained(folder.string(), {test_device()});
  EXPECT_THAT(loaded.state_dict().at("vit.pooler.dense.bias"), HasValues({3, 4}));
  EXPECT_EQ(alone().state_dict().size(), bare.size() - 1);
  loaded.reset_classifier(3);
  EXPECT_NO_THROW(loaded.load_state_dict(vit.state_dict()));
}

TEST_F(PictureModel, TimmsResNetLoadsWithoutCountsOfBatches) {
  ResNet resnet({.num_classes = 2, .num_channels = 1}, {Generator(1)});
  resnet.eval();
  StateDict state = resnet.state_dict();
  state.erase("bn1.num_batches_tracked");
  save(state, folder / "model.safetensors");
  put_timm(R"("num_classes": 2, "pretrained_cfg": {"num_classes": 1000, "input_size": [1, 8, 8],
      "mean": [0.5], "std": [0.25], "crop_pct": 0.75})");
  const vision::Preprocessing steps{
      vision::ImageReadMode::Gray, 10, Interpolation::Bicubic, 8, false, 0.5, 0.25};
  const Tensor expected = resnet(steps(photo).unsqueeze(0).to(test_device())).softmax(1)[0];
  const std::vector<Prediction> found = classifier().classify(photo);
  ASSERT_EQ(found.size(), 2);
  EXPECT_NEAR(found[0].probability, expected.max().item<float>(), 1e-5);
  EXPECT_EQ(found[0].label, std::to_string(expected.argmax().item<int>()));
}

TEST_F(PictureModel, TheClassifierGivesTheBestFirstOnAnyThread) {
  put_vit();
  const ImageClassifier model = classifier();
  const vision::Preprocessing steps{.resize_size = {8, 8}, .mean = 0.5, .std = 0.5};
  const auto [probabilities, indices] =
      vit(steps(photo).unsqueeze(0).to(test_device()))[0].softmax(0).topk(2);
  std::vector<std::vector<Prediction>> results(4);
  {
    std::vector<std::jthread> threads;
    for (auto& result : results) threads.emplace_back([&] { result = model.classify(photo, {2}); });
  }
  for (const std::vector<Prediction>& best : results) {
    ASSERT_EQ(best.size(), 2);
    EXPECT_THAT(indices, HasValues({1.0 * best[0].index, 1.0 * best[1].index}));
    EXPECT_THAT(probabilities, HasValues({best[0].probability, best[1].probability}, 1e-6));
    EXPECT_EQ(best[0].label, model.labels()[best[0].index]);
  }
  EXPECT_FAILS(model.classify(photo, {0}), Value, "top_k must be at least 1");
}

TEST_F(PictureModel, LabelsComeFromTheConfigOrAFile) {
  put_vit();
  EXPECT_THAT(classifier().labels(), ElementsAre("ant", "bee", "cat"));
  EXPECT_THAT(classifier(write("a.txt", "\xef\xbb\xbfx\r\ny, z\r\nü\r\n\r\n")).labels(),
              ElementsAre("x", "y, z", "ü"));
  EXPECT_FAILS(classifier(write("b.txt", "x\ny")), Value, "has 2 lines, but the model has 3");
  EXPECT_FAILS(classifier(write("c.txt", "x\ncaf\xe9\nz")), Format, "line 2 of");
  put_vit(R"("id2label": {"0": "a", "1": "b", "7": "c"})");
  EXPECT_FAILS(classifier(), Format, "id2label.7");
}

TEST_F(PictureModel, WhatWickLacksIsRefusedByName) {
  for (const std::string keys :
       {R"("model_type": "swin")", R"("hidden_act": "quick_gelu")", R"("head_dim": 3)",
        R"("pruned_heads": {"0": [1]})", R"("image_size": [8, 12])",
        R"("architectures": ["ViTForMaskedImageModeling"])", R"("problem_type": "regression")"}) {
    put_vit(keys);
    EXPECT_FAILS(classifier(), Format, "config.json: " + keys.substr(1, keys.find('"', 1) - 1));
  }
  put_vit(R"("num_hidden_layers": 9999)");
  EXPECT_FAILS(classifier(), Value, "num_hidden_layers must be from 1 to 1024");
  for (const std::string keys :
       {R"("resample": 4)", R"("do_pad": true)", R"("size": {"longest_edge": 8})",
        R"("image_processor_type": "DetrImageProcessor")", R"("image_mean": [1, 2, 3, 4, 5])"}) {
    put_vit("", keys);
    EXPECT_FAILS(classifier(), Format, "_config.json: " + keys.substr(1, keys.find('"', 1) - 1));
  }
  for (const std::string keys : {R"("architecture": "resnet50d")", R"("global_pool": "max")",
                                 R"("model_args": {"output_stride": 8})"}) {
    put_timm(keys);
    EXPECT_FAILS(classifier(), Format, "config.json: " + keys.substr(1, keys.find('"', 1) - 1));
  }
  put_timm(R"("pretrained_cfg": {"crop_mode": "border"})");
  EXPECT_FAILS(preprocessing(), Format, "pretrained_cfg.crop_mode");
  (void)write("config.json", R"({"model_type": "resnet", "downsample_in_bottleneck": true})");
  EXPECT_FAILS(classifier(), Format, "downsample_in_bottleneck is true");
}

TEST_F(PictureModel, ConvNextsProcessorCropsOnlyBelow384) {
  put_vit("", R"("feature_extractor_type": "ConvNextFeatureExtractor", "size": 224)");
  EXPECT_EQ(preprocessing().resize_size, Shape({256}));
  EXPECT_EQ(preprocessing().crop_size, Shape({224}));
  put_vit("",
          R"("image_processor_type": "ConvNextImageProcessor", "size": {"shortest_edge": 384})");
  EXPECT_EQ(preprocessing().resize_size, Shape({384, 384}));
  EXPECT_TRUE(preprocessing().crop_size.empty());
}

}  // namespace
}  // namespace wick::models
