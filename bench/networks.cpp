#include "networks.hpp"

namespace bench {
namespace {

namespace nn = wick::nn;
using std::int64_t;
using wick::Tensor;

constexpr int64_t kVocabulary = 256;
constexpr int64_t kTokens = 128;
constexpr int64_t kWidth = 256;
constexpr int64_t kHeads = 4;

struct Positions : nn::Layer {
  void members(nn::Members& member) override { member("table", table); }
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return x + table; }

  Tensor table = wick::zeros({kTokens, kWidth}, {.requires_grad = true});
};

struct Block : nn::Layer {
  void members(nn::Members& member) override {
    member("norm1", norm1);
    member("qkv", qkv);
    member("mix", mix);
    member("feed", feed);
  }

  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    const std::vector<Tensor> parts =
        qkv(norm1(x)).unflatten(2, {3 * kHeads, -1}).transpose(1, 2).chunk(3, 1);
    const Tensor heads =
        scaled_dot_product_attention(parts[0], parts[1], parts[2], {.is_causal = true});
    const Tensor y = x + mix(heads.transpose(1, 2).flatten(2));
    return y + feed(y);
  }

  nn::LayerNorm norm1{kWidth};
  nn::Linear qkv{kWidth, 3 * kWidth};
  nn::Linear mix{kWidth, kWidth};
  nn::Sequential feed{nn::LayerNorm(kWidth), nn::Linear(kWidth, 4 * kWidth), nn::GELU(),
                      nn::Linear(4 * kWidth, kWidth)};
};

nn::Conv2d conv(int64_t in, int64_t out, int64_t size, int64_t stride) {
  return {in, out, size, {.stride = stride, .padding = size / 2, .bias = false}};
}

struct Residual : nn::Layer {
  Residual(int64_t in, int64_t out)
      : body(conv(in, out, 3, out / in), nn::BatchNorm2d(out), nn::ReLU(), conv(out, out, 3, 1),
             nn::BatchNorm2d(out)) {
    if (in != out) shortcut = nn::Sequential{conv(in, out, 1, 2), nn::BatchNorm2d(out)};
  }

  void members(nn::Members& member) override {
    member("body", body);
    member("shortcut", shortcut);
  }
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return body(x).add_(shortcut(x)).relu_();
  }

  nn::Sequential body;
  nn::Sequential shortcut;
};

struct LastState : nn::Layer {
  void members(nn::Members& member) override { member("lstm", lstm); }
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return lstm(x).output[-1]; }

  nn::LSTM lstm{128, 256, {.num_layers = 2}};
};

}  // namespace

nn::Sequential cnn() {
  return nn::Sequential{nn::Conv2d(1, 32, 3, {.padding = 1}),
                        nn::BatchNorm2d(32),
                        nn::ReLU(),
                        nn::MaxPool2d(2),
                        nn::Conv2d(32, 64, 3, {.padding = 1}),
                        nn::BatchNorm2d(64),
                        nn::ReLU(),
                        nn::MaxPool2d(2),
                        nn::Flatten(),
                        nn::Linear(3136, 128),
                        nn::ReLU(),
                        nn::Linear(128, 10)};
}

nn::Sequential mlp() {
  return nn::Sequential{nn::Linear(784, 256), nn::ReLU(), nn::Linear(256, 128), nn::ReLU(),
                        nn::Linear(128, 10)};
}

nn::Sequential gpt() {
  return nn::Sequential{nn::Embedding(kVocabulary, kWidth),
                        Positions(),
                        Block(),
                        Block(),
                        Block(),
                        Block(),
                        nn::LayerNorm(kWidth),
                        nn::Linear(kWidth, kVocabulary),
                        nn::Flatten(0, 1)};
}

nn::Sequential resnet18() {
  return nn::Sequential{conv(3, 64, 7, 2),
                        nn::BatchNorm2d(64),
                        nn::ReLU(),
                        nn::MaxPool2d(3, {.stride = 2, .padding = 1}),
                        Residual(64, 64),
                        Residual(64, 64),
                        Residual(64, 128),
                        Residual(128, 128),
                        Residual(128, 256),
                        Residual(256, 256),
                        Residual(256, 512),
                        Residual(512, 512),
                        nn::AdaptiveAvgPool2d(1),
                        nn::Flatten(),
                        nn::Linear(512, 10)};
}

nn::Sequential lstm() { return nn::Sequential{LastState(), nn::Linear(256, 10)}; }

}  // namespace bench
