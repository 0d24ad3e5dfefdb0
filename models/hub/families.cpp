#include "models/hub/families.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace wick::models {
namespace {

struct Task {
  std::string_view does;
  std::string_view command;
  std::string_view runner;
};

constexpr Task kEmbedding{"embeds text", "embed", "Embedder"};
constexpr Task kGenerating{"generates text", "generate", "TextGenerator"};
constexpr Task kClassifying{"classifies pictures", "classify", "ImageClassifier"};

struct Family {
  std::string_view type;
  std::string_view network;
  Task task;
};

constexpr Family kResNet{R"("resnet")", "ResNet", kClassifying};
constexpr std::array<Family, 5> kFamilies{{{R"("bert")", "Bert", kEmbedding},
                                           {R"("gpt2")", "GPT2", kGenerating},
                                           {R"("llama")", "Llama", kGenerating},
                                           {R"("vit")", "ViT", kClassifying},
                                           kResNet}};

[[noreturn]] void redirect(const Json& name, const Family& family) {
  name.refuse(text("a model that {}: it is for `wick {}`, or in code for {} or {}",
                   family.task.does, family.task.command, family.task.runner, family.network));
}

}  // namespace

void check_family(const Json& config, std::initializer_list<std::string_view> types) {
  const auto is_wanted = [&](const Family& family) {
    return std::ranges::count(types, family.type) > 0;
  };
  const Json type = config["model_type"];
  if (type.is_null() && is_timm(config) && !is_wanted(kResNet))
    redirect(config["architecture"], kResNet);
  for (const Family& family : kFamilies) {
    if (type.is_string() && type.dump() == family.type && !is_wanted(family))
      redirect(type, family);
  }
  type.allow_only(types);
}

}  // namespace wick::models
