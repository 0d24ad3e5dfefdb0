#include "ordinary_ops.hpp"

#include <map>

namespace bench {
namespace {

using wick::Tensor;

/// An op's inputs. Those that it lacks are undefined.
struct Inputs {
  Tensor x;
  Tensor w;
  Tensor index;
};

using In = const Inputs&;
using Function = Tensor (*)(In);

Tensor ctc(In in) {
  const Tensor steps = wick::full({in.x.size(1)}, in.x.size(0));
  const Tensor labels = wick::full({in.x.size(1)}, in.index.size(1));
  return wick::ctc_loss(in.x.log_softmax(2), in.index, steps, labels);
}

Tensor doubled(const Tensor& x, wick::Interpolation mode) {
  return wick::interpolate(x, {.scale_factor = 2.0, .mode = mode});
}

Function function_of(const std::string& name) {
  const std::map<std::string, Function> functions{
      {"mul", [](In in) { return in.x * in.w; }},
      {"div", [](In in) { return in.x / in.w; }},
      {"add", [](In in) { return in.x + in.w; }},
      {"sqrt", [](In in) { return in.x.sqrt(); }},
      {"log", [](In in) { return in.x.log(); }},
      {"log1p", [](In in) { return in.x.log1p(); }},
      {"sin", [](In in) { return in.x.sin(); }},
      {"cos", [](In in) { return in.x.cos(); }},
      {"atan2", [](In in) { return wick::atan2(in.x, in.w); }},
      {"erf", [](In in) { return in.x.erf(); }},
      {"tanh", [](In in) { return in.x.tanh(); }},
      {"clamp", [](In in) { return in.x.clamp(-1, 1); }},
      {"where", [](In in) { return wick::where(in.index, in.x, in.w); }},
      {"pow2", [](In in) { return in.x.pow(2); }},
      {"relu", [](In in) { return in.x.relu(); }},
      {"sigmoid", [](In in) { return in.x.sigmoid(); }},
      {"gelu", [](In in) { return in.x.gelu(); }},
      {"silu", [](In in) { return in.x.silu(); }},
      {"elu", [](In in) { return in.x.elu(); }},
      {"softplus", [](In in) { return in.x.softplus(); }},
      {"hardswish", [](In in) { return in.x.hardswish(); }},
      {"mean", [](In in) { return in.x.mean(0); }},
      {"var", [](In in) { return in.x.var(1); }},
      {"amax", [](In in) { return in.x.amax(1); }},
      {"logsumexp", [](In in) { return in.x.logsumexp(1); }},
      {"log-softmax", [](In in) { return in.x.log_softmax(1); }},
      {"cumsum", [](In in) { return in.x.cumsum(1); }},
      {"sort", [](In in) { return in.x.sort(1).values; }},
      {"topk", [](In in) { return in.x.topk(10, 1).values; }},
      {"cat", [](In in) { return wick::cat({in.x, in.w}, 1); }},
      {"flip", [](In in) { return in.x.flip(1); }},
      {"roll", [](In in) { return in.x.roll(5, 1); }},
      {"tril", [](In in) { return in.x.tril(); }},
      {"mask", [](In in) { return in.x.index({in.index}); }},
      {"gather", [](In in) { return in.x.gather(1, in.index); }},
      {"index-select", [](In in) { return in.x.index_select(0, in.index); }},
      {"scatter-add", [](In in) { return in.x.scatter_add(1, in.index, in.w); }},
      {"embedding", [](In in) { return wick::embedding(in.index, in.x); }},
      {"pad", [](In in) { return in.x.pad({2, 2, 2, 2}); }},
      {"pad-reflect",
       [](In in) { return in.x.pad({2, 2, 2, 2}, {.mode = wick::PadMode::Reflect}); }},
      {"nearest", [](In in) { return doubled(in.x, wick::Interpolation::Nearest); }},
      {"bilinear", [](In in) { return doubled(in.x, wick::Interpolation::Bilinear); }},
      {"grid-sample", [](In in) { return wick::grid_sample(in.x, in.w); }},
      {"max-pool", [](In in) { return in.x.max_pool2d(2); }},
      {"avg-pool", [](In in) { return in.x.avg_pool2d(2); }},
      {"group-norm", [](In in) { return in.x.group_norm(8); }},
      {"mse", [](In in) { return wick::mse_loss(in.x, in.w); }},
      {"cross-entropy", [](In in) { return wick::cross_entropy(in.x, in.index); }},
      {"bce-logits", [](In in) { return wick::binary_cross_entropy_with_logits(in.x, in.w); }},
      {"ctc-loss", ctc},
      {"mm", [](In in) { return in.x.mm(in.w); }},
      {"bmm", [](In in) { return in.x.bmm(in.w); }},
  };
  return functions.at(name);
}

/// "op-add-float16" and "op-add-grad" both give "add".
std::string op_in(const std::string& row) {
  std::string name = row.substr(row.find('-') + 1);
  for (const char* suffix : {"-grad", "-float16", "-float64", "-int64", "-complex64"}) {
    if (name.ends_with(suffix)) name.erase(name.rfind('-'));
  }
  return name;
}

}  // namespace

Row ordinary_op(const std::string& name, const wick::StateDict& inputs) {
  const auto given = [&](const char* key) {
    return inputs.contains(key) ? inputs.at(key) : Tensor();
  };
  const Inputs in{given("x"), given("w"), given("index")};
  const Function function = function_of(op_in(name));
  if (!name.ends_with("-grad")) return {{{"y", function(in)}}, [=] { function(in); }};
  in.x.requires_grad_();
  const auto both = [=, dy = inputs.at("dy")] {
    const Tensor y = function(in);
    return wick::StateDict{{"y", y.detach()},
                           {"dx", wick::grad(y, {in.x}, {.grad_outputs = {dy}})[0]}};
  };
  return {both(), both};
}

}  // namespace bench
