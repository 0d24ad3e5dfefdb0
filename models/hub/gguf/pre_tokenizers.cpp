#include "models/hub/gguf/pre_tokenizers.hpp"

namespace wick::models::gguf {
namespace {

constexpr std::string_view kThreeDigitWords =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3})"
    R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr std::string_view kOneDigitWords =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N})"
    R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr std::string_view kTekkenWords =
    R"([^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+)"
    R"(|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*)"
    R"(|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr std::string_view kGpt4oWords =
    R"([^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+)"
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)?)"
    R"(|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*)"
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)?)"
    R"(|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr std::string_view kHanAndHangul = "[\u4e00-\u9fa5\u0800-\u4e00\uac00-\ud7ff]+";

constexpr auto kWordSplittings = std::to_array<WordSplitting>({
    {.names = "gpt-2 phi-2 mpt olmo jais trillion gigachat granite-docling",
     .patterns = {},
     .ends_as_gpt2 = true},
    {.names = "smollm starcoder refact command-r codeshell exaone minerva-7b",
     .patterns = {kEachDigit},
     .ends_as_gpt2 = true},
    {.names = "llama-bpe llama3 llama-v3 falcon3",
     .patterns = {kThreeDigitWords},
     .ignore_merges = true,
     .adds_bos = true},
    {.names = "dbrx smaug-bpe", .patterns = {kThreeDigitWords}},
    {.names = "qwen2 deepseek-r1-qwen", .patterns = {kOneDigitWords}, .normalizes_nfc = true},
    {.names = "stablelm2", .patterns = {kOneDigitWords}},
    {.names = "tekken pixtral",
     .patterns = {kTekkenWords},
     .ignore_merges = true,
     .adds_bos = true},
    {.names = "gpt-4o llama4", .patterns = {kGpt4oWords}},
    {.names = "deepseek-coder",
     .patterns = {"[\r\n]", R"(\s?\p{L}+)", R"(\s?\p{P}+)", kHanAndHangul, kEachDigit}},
});

}  // namespace

std::span<const WordSplitting> word_splittings() { return kWordSplittings; }

}  // namespace wick::models::gguf
