#include "models/hub/gguf/source.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "base/fail.hpp"
#include "models/hub/gguf/translation.hpp"
#include "models/hub/listing.hpp"

namespace wick::models::gguf {
namespace {

PoolingType pooling_type(const Model& model) {
  const Json type =
      model.metadata[model.metadata["general.architecture"].string("") + ".pooling_type"];
  type.allow_only({"0", "1", "2", "3", "4"});
  return static_cast<PoolingType>(type.integer(0));
}

std::string pooling_json(const Model& model) {
  // This table is indexed by `PoolingType`.
  constexpr std::array kModes{"", "mean", "cls", "lasttoken"};
  return text(R"({{"pooling_mode": "{}"}})",
              kModes.at(static_cast<std::size_t>(pooling_type(model))));
}

/// llama.cpp's programs normalize every embedding, so that is the default.
std::string modules_json(const Model& model) {
  const auto module = [](std::string_view type, std::string_view path) {
    return text(R"({{"type": "sentence_transformers.models.{}", "path": "{}"}})", type, path);
  };
  const bool normalizes = model.metadata[kNormalizeKey].boolean(true);
  return text("[{}, {}{}]", module("Transformer", ""), module("Pooling", "1_Pooling"),
              normalizes ? ", " + module("Normalize", "2_Normalize") : "");
}

class FolderSource final : public FileSource {
 public:
  FolderSource(const std::string& path, files::GgufFile file) : model_(path, std::move(file)) {
    add("config.json", config_json);
    add("generation_config.json", generation_config_json);
    add(kNameFile, [](const Model& model) { return model.metadata["general.name"].dump(); });
    if (has_tokenizer(model_)) {
      add("tokenizer.json", tokenizer_json);
      add("tokenizer_config.json", tokenizer_config_json);
    }
    if (const PoolingType type = pooling_type(model_);
        type != PoolingType::None && type != PoolingType::Rank) {
      add("modules.json", modules_json);
      add("1_Pooling/config.json", pooling_json);
    }
    for (const char* name : {"sentence_bert_config.json", "config_sentence_transformers.json"}) {
      const Json kept = model_.metadata[text("{}{}", kKeptFilePrefix, name)];
      if (!kept.is_null()) add(name, [kept](const Model& /*model*/) { return kept.string(); });
    }
  }

  std::string join(std::string_view folder, std::string_view file) const override {
    return text("{}/{}", folder, file);
  }

  bool has(const std::string& path) const override {
    return makers_.contains(path) || path == join(model_.path, kWeightFiles[0]);
  }

  std::string contents(const std::string& path, std::int64_t limit,
                       std::string_view kind) const override {
    const auto found = makers_.find(path);
    if (found == makers_.end()) fail(ErrorKind::Io, "there is no {}", path);
    std::string made = found->second(model_);
    check_limit(path, std::ssize(made), limit, kind);
    return made;
  }

  StateDict tensors(const std::string& path, Device device) const override {
    return weights(path, {device}, {});
  }

  StateDict weights(const std::string& /*path*/, const PretrainedOptions& options,
                    const MatrixRoles& roles) const override {
    return read_weights(translated_weights(model_), model_.path, options, roles);
  }

 private:
  using Maker = std::function<std::string(const Model&)>;

  void add(std::string_view file, Maker maker) {
    makers_[join(model_.path, file)] = std::move(maker);
  }

  Model model_;
  std::map<std::string, Maker> makers_;
};

}  // namespace

bool has_extension(std::string_view name) {
  return name.ends_with(".gguf") || name.ends_with(".GGUF");
}

std::unique_ptr<const FileSource> folder_source(const std::string& path, const FileSystem* files) {
  const files::SourceOpener open = [&](const std::string& part) {
    if (files == nullptr) return std::make_shared<files::Source>(part, false);
    // A file system can only read a whole file.
    const std::unique_ptr<const FileSource> source = file_system_source(*files);
    return std::make_shared<files::Source>(
        part, source->contents(source->join(".", part), INT64_MAX, "a GGUF file"));
  };
  return std::make_unique<FolderSource>(path, files::read_gguf(open(path), open));
}

}  // namespace wick::models::gguf
