#include "models/tokenizer/sentence_piece_file.hpp"

#include <wick/text.hpp>

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "models/onnx/format/message.hpp"

namespace wick::models {
namespace {

// These are the numbers of the fields in sentencepiece_model.proto.
struct ModelProto {
  static constexpr std::uint32_t kPieces = 1, kTrainerSpec = 2, kNormalizerSpec = 3;
};
struct PieceProto {
  static constexpr std::uint32_t kPiece = 1, kScore = 2, kType = 3;
};
struct TrainerProto {
  static constexpr std::uint32_t kModelType = 3, kWhitespaceAsSuffix = 24, kByteFallback = 35;
};
struct NormalizerProto {
  static constexpr std::uint32_t kCharsmap = 2, kAddDummyPrefix = 3, kRemoveExtraWhitespaces = 4,
                                 kEscapeWhitespaces = 5;
};

/// The flags and the enumerations that have a default all have 1.
std::int64_t field_or_one(const onnx::Message& message, std::uint32_t field) {
  return message.has(field) ? message.integer(field) : 1;
}

SentencePieceFile::Token read_scored_piece(const onnx::Message& piece, std::size_t id) {
  using Kind = SentencePieceFile::Kind;
  const std::string_view content = piece.text(PieceProto::kPiece);
  const std::vector<float> scores = piece.floats(PieceProto::kScore);
  const float score = scores.empty() ? 0 : scores.back();
  const std::int64_t kind = field_or_one(piece, PieceProto::kType);
  if (content.empty() || valid_utf8_length(content) < content.size())
    onnx::damaged(text("token {} is empty, or is not UTF-8", id));
  if (!std::isfinite(score) || kind < 1 || kind > static_cast<std::int64_t>(Kind::Byte))
    onnx::damaged(text("token {} has a wrong score or type", id));
  return {std::string(content), score, static_cast<Kind>(kind)};
}

}  // namespace

SentencePieceFile SentencePieceFile::parse(std::string_view bytes, const std::string& path) try {
  if (bytes.starts_with("version https://git-lfs"))
    onnx::damaged("it is a Git LFS pointer. Get the real file with `git lfs pull`");
  const onnx::Message model(bytes);
  SentencePieceFile file;
  for (const onnx::Message& piece : model.messages(ModelProto::kPieces))
    file.tokens.push_back(read_scored_piece(piece, file.tokens.size()));
  if (std::ranges::count(file.tokens, Kind::Unknown, &Token::kind) != 1)
    onnx::damaged("it must have one unknown token");

  const onnx::Message trainer = model.message(ModelProto::kTrainerSpec);
  const onnx::Message normalizer = model.message(ModelProto::kNormalizerSpec);
  const std::int64_t type = field_or_one(trainer, TrainerProto::kModelType);
  if (type != 1 && type != 2) onnx::damaged("its model_type is neither Unigram nor BPE");
  if (trainer.integer(TrainerProto::kWhitespaceAsSuffix) != 0 ||
      field_or_one(normalizer, NormalizerProto::kEscapeWhitespaces) == 0)
    onnx::damaged("Wick does not support its treat_whitespace_as_suffix or escape_whitespaces");
  file.is_bpe = type == 2;
  file.byte_fallback = trainer.integer(TrainerProto::kByteFallback) != 0;
  file.add_dummy_prefix = field_or_one(normalizer, NormalizerProto::kAddDummyPrefix) != 0;
  file.remove_extra_whitespaces =
      field_or_one(normalizer, NormalizerProto::kRemoveExtraWhitespaces) != 0;
  file.charsmap = normalizer.text(NormalizerProto::kCharsmap);
  return file;
} catch (const Error& error) {
  if (error.kind() != ErrorKind::Format) throw;
  fail(ErrorKind::Format, "cannot read {} as a SentencePiece model: {}", path, error.what());
}

}  // namespace wick::models
