#include "pretrained.hpp"

#include <wick/models.hpp>

#include <memory>

namespace bench {

namespace models = wick::models;
using wick::Tensor;

namespace {

/// `x` has the bytes of a query and of its passages, on a line each.
std::function<Tensor()> reranking(const Tensor& x, const models::PretrainedOptions& options) {
  std::vector<std::string> lines(1);
  for (const std::uint8_t byte : x.to_vector<std::uint8_t>()) {
    if (byte == '\n') {
      lines.emplace_back();
    } else {
      lines.back() += static_cast<char>(byte);
    }
  }
  const auto reranker = std::make_shared<models::Reranker>(
      models::Reranker::from_pretrained("cross-encoder/ms-marco-MiniLM-L6-v2", options));
  return [reranker, lines] {
    return wick::tensor(reranker->rerank(lines[0], std::span(lines).subspan(1)));
  };
}

}  // namespace

std::function<Tensor()> inference_of(const std::string& row, const Tensor& x) {
  models::PretrainedOptions options{.device = x.device()};
  if (row.ends_with("-int8")) options.quantize = wick::DType::Int8;
  if (row.ends_with("-q8_0")) options.quantize = wick::BlockFormat::Q8_0;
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
  if (row == "infer-rerank") return reranking(x, options);
  if (row == "infer-whisper") {
    const auto whisper = std::make_shared<models::Transcriber>(
        models::Transcriber::from_pretrained("openai/whisper-tiny", options));
    return [whisper, x] {
      const std::string text = whisper->transcribe(x, 16000, {.language = "en"}).text;
      return wick::tensor(std::vector<std::uint8_t>(text.begin(), text.end()));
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

std::function<Tensor()> probabilities_of(const std::filesystem::path& file, const Tensor& x) {
  const auto model = std::make_shared<wick::onnx::Model>(wick::onnx::Model::load(file));
  return [model, x] {
    const wick::NoGrad no_grad;
    return model->run({{model->inputs()[0].name, x}}).at(model->outputs()[1].name);
  };
}

}  // namespace bench
