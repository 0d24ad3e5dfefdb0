#include "pretrained.hpp"

#include <wick/models.hpp>

#include <memory>

namespace bench {

namespace models = wick::models;
using wick::Tensor;

std::function<Tensor()> inference_of(const std::string& row, const Tensor& x) {
  models::PretrainedOptions options{.device = x.device()};
  if (row.ends_with("-int8")) options.quantize = wick::DType::Int8;
  if (row.starts_with("infer-gpt2")) {
    const auto gpt2 = std::make_shared<models::GPT2>(
        models::GPT2::from_pretrained("openai-community/gpt2", options));
    return [gpt2, prompt = x.to_vector<std::int64_t>()] {
      // With no end token, each run makes as many tokens as PyTorch's does.
      const models::GenerateOptions all{.max_tokens = 64,
                                        .eos_token_ids = std::vector<std::int64_t>()};
      return wick::tensor(models::generate(*gpt2, prompt, all));
    };
  }
  if (row == "infer-resnet18") {
    const auto resnet = std::make_shared<models::ResNet>(
        models::ResNet::from_pretrained("timm/resnet18.a1_in1k", options));
    return [resnet, x] {
      const wick::NoGrad no_grad;
      return (*resnet)(x);
    };
  }
  const auto bert = std::make_shared<models::Bert>(
      models::Bert::from_pretrained("sentence-transformers/all-MiniLM-L6-v2", options));
  return [bert, x] {
    const wick::NoGrad no_grad;
    return (*bert)(x).last_hidden_state;
  };
}

std::function<Tensor()> onnx_inference_of(const std::filesystem::path& file, const Tensor& x) {
  const auto model =
      std::make_shared<wick::onnx::Model>(wick::onnx::Model::load(file, {.device = x.device()}));
  wick::StateDict inputs{{"x", x}};
  if (model->inputs().size() > 1) {
    inputs = {{"input_ids", x},
              {"attention_mask", wick::ones_like(x)},
              {"token_type_ids", wick::zeros_like(x)}};
  }
  return [model, inputs] {
    const wick::NoGrad no_grad;
    return model->run(inputs).begin()->second;
  };
}

}  // namespace bench
