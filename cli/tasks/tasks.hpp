// The commands that run a pretrained model, and their settings.
#pragma once

#include <wick/models/classification.hpp>
#include <wick/models/embedder.hpp>
#include <wick/models/question_answerer.hpp>
#include <wick/models/text_generator.hpp>
#include <wick/models/transcriber.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace wick::cli {

struct TaskSettings {
  std::string model;
  models::PretrainedOptions pretrained;
  /// Empty for none.
  std::string adapter;
  /// Texts, or the names of files. With none, a task on text reads standard input.
  std::vector<std::string> inputs;
  std::optional<models::LongTexts> long_texts;
  bool json = false;
};

struct EmbedSettings : TaskSettings {
  std::optional<models::Pooling> pooling;
  models::EmbedOptions options;
  bool pictures = false;
};

struct RerankSettings : TaskSettings {
  std::string query;
};

struct ClassifySettings : TaskSettings {
  models::ClassifyOptions options;
  std::filesystem::path labels_file;
};

struct AnswerSettings : TaskSettings {
  std::string question;
  std::optional<std::string> passage;
  std::filesystem::path passage_file;
  models::AnswerOptions options;
};

/// What `generate` and `chat` share.
struct GenerationSettings : TaskSettings {
  models::GenerateOptions options;
  std::filesystem::path schema_file;
};

struct GenerateSettings : GenerationSettings {
  std::string prompt;
};

struct ChatSettings : GenerationSettings {
  std::optional<std::string> system;
};

struct TranscribeSettings : TaskSettings {
  models::TranscribeOptions options;
};

void embed(const EmbedSettings& settings);
void rerank(const RerankSettings& settings);
void classify(const ClassifySettings& settings);
void tag(const TaskSettings& settings);
void answer(const AnswerSettings& settings);
void generate(const GenerateSettings& settings);
void chat(const ChatSettings& settings);
void transcribe(const TranscribeSettings& settings);

}  // namespace wick::cli
