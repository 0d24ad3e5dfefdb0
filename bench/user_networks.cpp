#include "user_networks.hpp"

namespace bench {
namespace {

namespace nn = wick::nn;
using std::int64_t;
using wick::Tensor;

nn::Linear unbiased(int64_t in, int64_t out) { return {in, out, {.bias = false}}; }

struct RmsNorm : nn::Layer {
  void members(nn::Members& member) override { member("weight", weight); }
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return x * rsqrt(x.pow(2).mean(-1, true) + 1e-6) * weight;
  }

  Tensor weight = wick::ones({256}, {.requires_grad = true});
};

Tensor with_rope(const Tensor& x) {
  const Tensor rates = wick::pow(10000.0, wick::arange(0, x.size(-1), 2) / -x.size(-1));
  const Tensor angles = outer(wick::arange(x.size(-2)), rates).repeat({1, 2});
  const std::vector<Tensor> halves = x.chunk(2, -1);
  return x * angles.cos() + wick::cat({-halves[1], halves[0]}, -1) * angles.sin();
}

struct LlamaBlock : nn::Layer {
  void members(nn::Members& member) override {
    member("norm1", norm1);
    member("norm2", norm2);
    member("q", q);
    member("k", k);
    member("v", v);
    member("o", o);
    member("gate", gate);
    member("up", up);
    member("down", down);
  }

  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    Tensor h = norm1(x);
    const auto heads_of = [&](const nn::Linear& project) {
      return project(h).unflatten(2, {4, -1}).transpose(1, 2);
    };
    const Tensor heads = scaled_dot_product_attention(
        with_rope(heads_of(q)), with_rope(heads_of(k)), heads_of(v), {.is_causal = true});
    const Tensor y = x + o(heads.transpose(1, 2).flatten(2));
    h = norm2(y);
    return y + down(silu(gate(h)) * up(h));
  }

  RmsNorm norm1;
  RmsNorm norm2;
  nn::Linear q = unbiased(256, 256);
  nn::Linear k = unbiased(256, 256);
  nn::Linear v = unbiased(256, 256);
  nn::Linear o = unbiased(256, 256);
  nn::Linear gate = unbiased(256, 688);
  nn::Linear up = unbiased(256, 688);
  nn::Linear down = unbiased(688, 256);
};

struct TimedBlock : nn::Module {
  TimedBlock(int64_t in, int64_t out)
      : norm1(8, in),
        norm2(8, out),
        conv1(in, out, 3, {.padding = 1}),
        conv2(out, out, 3, {.padding = 1}),
        time(64, out),
        skip(in, out, 1) {}

  void members(nn::Members& member) override {
    member("norm1", norm1);
    member("norm2", norm2);
    member("conv1", conv1);
    member("conv2", conv2);
    member("time", time);
    member("skip", skip);
  }

  Tensor operator()(const Tensor& x, const Tensor& times) const {
    const Tensor h = conv1(silu(norm1(x))) + time(times).unsqueeze(2).unsqueeze(3);
    return skip(x) + conv2(silu(norm2(h)));
  }

  nn::GroupNorm norm1;
  nn::GroupNorm norm2;
  nn::Conv2d conv1;
  nn::Conv2d conv2;
  nn::Linear time;
  nn::Conv2d skip;
};

struct DiffusionUNet : nn::Layer {
  void members(nn::Members& member) override {
    member.buffer("time", time);
    member("first", first);
    member("last", last);
    member("down1", down1);
    member("down2", down2);
    member("middle", middle);
    member("up2", up2);
    member("up1", up1);
  }

  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    const auto joined = [](const Tensor& low, const Tensor& skipped) {
      return wick::cat({interpolate(low, {.scale_factor = 2.0}), skipped}, 1);
    };
    const Tensor large = down1(first(x), time);
    const Tensor small = down2(large.avg_pool2d(2), time);
    const Tensor h = middle(small.avg_pool2d(2), time);
    return last(silu(up1(joined(up2(joined(h, small), time), large), time)));
  }

  Tensor time = wick::zeros({16, 64});
  nn::Conv2d first{3, 32, 3, {.padding = 1}};
  nn::Conv2d last{32, 3, 3, {.padding = 1}};
  TimedBlock down1{32, 32};
  TimedBlock down2{32, 64};
  TimedBlock middle{64, 64};
  TimedBlock up2{128, 64};
  TimedBlock up1{96, 32};
};

struct InvertedResidual : nn::Layer {
  InvertedResidual(int64_t in, int64_t out, int64_t size, int64_t stride)
      : expand(in, 4 * in, 1, {.bias = false}),
        depthwise(4 * in, 4 * in, size,
                  {.stride = stride, .padding = size / 2, .groups = 4 * in, .bias = false}),
        squeeze(4 * in, in, 1),
        excite(in, 4 * in, 1),
        project(4 * in, out, 1, {.bias = false}),
        norm1(4 * in),
        norm2(4 * in),
        norm3(out) {}

  void members(nn::Members& member) override {
    member("expand", expand);
    member("depthwise", depthwise);
    member("squeeze", squeeze);
    member("excite", excite);
    member("project", project);
    member("norm1", norm1);
    member("norm2", norm2);
    member("norm3", norm3);
  }

  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    const Tensor h = hardswish(norm2(depthwise(hardswish(norm1(expand(x))))));
    const Tensor gates = excite(squeeze(h.mean({2, 3}, true)).relu());
    const Tensor y = norm3(project(h * hardsigmoid(gates)));
    return y.shape() == x.shape() ? y + x : y;
  }

  nn::Conv2d expand;
  nn::Conv2d depthwise;
  nn::Conv2d squeeze;
  nn::Conv2d excite;
  nn::Conv2d project;
  nn::BatchNorm2d norm1;
  nn::BatchNorm2d norm2;
  nn::BatchNorm2d norm3;
};

struct Laplacian : nn::Layer {
  void members(nn::Members& member) override {
    member("first", first);
    member("last", last);
    member("second", second);
    member("third", third);
  }

  [[nodiscard]] Tensor forward(const Tensor& points) const override {
    const Tensor x = points.detach().requires_grad_();
    const auto slopes_of = [&](const Tensor& y) {
      return wick::grad({y.sum()}, {x}, {.create_graph = true})[0];
    };
    const Tensor slopes = slopes_of(last(third(second(first(x).sin()).sin()).sin()));
    return slopes_of(slopes.select(1, 0)).select(1, 0) +
           slopes_of(slopes.select(1, 1)).select(1, 1);
  }

  nn::Linear first{2, 64};
  nn::Linear last = unbiased(64, 1);
  nn::Linear second{64, 64};
  nn::Linear third{64, 64};
};

struct GraphAttention : nn::Layer {
  void members(nn::Members& member) override {
    member.buffer("edges", edges);
    member("project", project);
    member("score", score);
    member("norm", norm);
  }

  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    const Tensor source = edges[0];
    const Tensor target = edges[1];
    const Tensor h = project(x);
    const Tensor scores = score(h);
    const Tensor weights =
        leaky_relu(scores.select(1, 0).index({source}) + scores.select(1, 1).index({target})).exp();
    const Tensor totals = wick::zeros({x.size(0)}).index_add(0, target, weights);
    const Tensor messages =
        h.index_select(0, source) * (weights / totals.index({target})).unsqueeze(1);
    return x + elu(norm(zeros_like(h).index_add(0, target, messages)));
  }

  Tensor edges = wick::zeros({2, 65536}, {wick::DType::Int64});
  nn::Linear project{64, 64};
  nn::Linear score{64, 2};
  nn::LayerNorm norm{64};
};

}  // namespace

nn::Sequential llama() {
  return nn::Sequential{nn::Embedding(256, 256), LlamaBlock(),     LlamaBlock(), RmsNorm(),
                        unbiased(256, 256),      nn::Flatten(0, 1)};
}

nn::Sequential unet() { return nn::Sequential{DiffusionUNet()}; }

nn::Sequential mobilenet() {
  return nn::Sequential{nn::Conv2d(3, 16, 3, {.stride = 2, .padding = 1, .bias = false}),
                        nn::BatchNorm2d(16),
                        nn::Hardswish(),
                        InvertedResidual(16, 24, 3, 2),
                        InvertedResidual(24, 24, 3, 1),
                        InvertedResidual(24, 40, 5, 2),
                        InvertedResidual(40, 40, 5, 1),
                        InvertedResidual(40, 80, 3, 2),
                        nn::AdaptiveAvgPool2d(1),
                        nn::Flatten(),
                        nn::Linear(80, 10)};
}

nn::Sequential pinn() { return nn::Sequential{Laplacian()}; }

nn::Sequential graph() {
  return nn::Sequential{GraphAttention(), GraphAttention(), nn::Linear(64, 10)};
}

}  // namespace bench
