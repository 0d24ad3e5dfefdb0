// The flags of `wick embed` and `wick generate`.
#include <charconv>
#include <limits>
#include <map>

#include "embed.hpp"
#include "flags/flags.hpp"
#include "generate.hpp"

namespace wick::cli {
namespace {

/// CLI11's own range lets NaN through. `range` says the bounds in words.
CLI::Validator number(double least, double most, const std::string& range) {
  const auto check = [=](const std::string& text) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    const bool good =
        error == std::errc() && end == text.data() + text.size() && value >= least && value <= most;
    return good ? std::string() : '"' + text + "\" is not a number " + range;
  };
  return {check, ""};
}

void add_model(CLI::App& command, std::string& model) {
  command.add_option("MODEL", model, "A model's folder, or its name on Hugging Face")->required();
}

template <class Choice, class Target>
void add_choice(CLI::App& command, const std::string& flag, Target& target,
                const std::map<std::string, Choice>& choices, const std::string& help) {
  command
      .add_option_function<std::string>(
          flag, [&target, choices](const std::string& name) { target = choices.at(name); }, help)
      ->check(CLI::IsMember(choices))
      ->type_name("NAME");
}

void add_running_flags(CLI::App& command, models::PretrainedOptions& options) {
  add_device_flag(command, options.device);
  add_choice<DType>(command, "--dtype", options.dtype,
                    {{"bfloat16", DType::BFloat16},
                     {"float16", DType::Float16},
                     {"float32", DType::Float32},
                     {"float64", DType::Float64}},
                    "Converts the weights; the default is the dtype of the file");
  add_quantize_flag(command, options.quantize);
  add_threads_flag(command);
}

void add_embed(CLI::App& app, EmbedSettings& settings) {
  CLI::App& embed = *app.add_subcommand("embed", "Turn texts into vectors with a pretrained BERT");
  add_model(embed, settings.model);
  embed.add_option("TEXT", settings.texts, "With none, each line of standard input is a text");
  using models::LongTexts;
  using models::Pooling;
  add_choice<Pooling>(embed, "--pooling", settings.embedding.pooling,
                      {{"cls", Pooling::Cls},
                       {"max", Pooling::Max},
                       {"mean", Pooling::Mean},
                       {"mean_sqrt_len_tokens", Pooling::MeanSqrtLength},
                       {"weightedmean", Pooling::WeightedMean},
                       {"lasttoken", Pooling::LastToken}},
                      "How tokens become one vector; needed if the model's files do not say");
  add_choice<LongTexts>(embed, "--long-texts", settings.embedding.long_texts,
                        {{"refuse", LongTexts::Refuse},
                         {"truncate", LongTexts::Truncate},
                         {"average", LongTexts::Average}},
                        "For a text that is longer than the model reads; the default is refuse");
  add_running_flags(embed, settings.pretrained);
  embed.add_flag("--json", settings.json, "Print a JSON list of vectors");
  embed.callback([&] { cli::embed(settings); });
}

void add_generate(CLI::App& app, GenerateSettings& settings) {
  using Limits = std::numeric_limits<double>;
  models::GenerateOptions& options = settings.options;
  CLI::App& generate =
      *app.add_subcommand("generate", "Continue a text with a pretrained GPT-2 or Llama");
  generate.footer("The model's generation_config.json comes before the defaults above.");
  add_model(generate, settings.model);
  generate
      .add_option("PROMPT", settings.prompt, "The start of the text; no chat template is applied")
      ->required();
  generate
      .add_option("--max-tokens", options.max_tokens, "The most new tokens; the default is 256")
      ->transform(whole_number(0, INT64_MAX))
      ->type_name("N");
  generate
      .add_option("--temperature", options.temperature,
                  "0 takes the likeliest token; the default is 0, or 1 with --top-k or --top-p")
      ->check(number(0, Limits::max(), "of 0 or more"))
      ->type_name("X");
  generate
      .add_option("--top-k", options.top_k,
                  "Draws from the N likeliest tokens; the default is 50, and 0 is all")
      ->transform(whole_number(0, INT64_MAX))
      ->type_name("N");
  generate
      .add_option("--top-p", options.top_p,
                  "Draws from the fewest tokens whose probabilities add up to X")
      ->check(number(0, 1, "from 0 to 1"))
      ->type_name("X");
  generate
      .add_option("--repetition-penalty", options.repetition_penalty,
                  "Above 1, makes tokens that have occurred less likely")
      ->check(number(Limits::min(), Limits::max(), "above 0"))
      ->type_name("X");
  generate
      .add_option_function<std::uint64_t>(
          "--seed", [&](std::uint64_t seed) { options.generator = Generator(seed); },
          "Fixes the draws; without it, each run differs")
      ->transform(whole_number(0, UINT64_MAX))
      ->type_name("N");
  add_running_flags(generate, settings.pretrained);
  generate.add_flag("--json", settings.json, "Print one JSON object at the end, with the ids too");
  generate.callback([&] { cli::generate(settings); });
}

}  // namespace

void add_text_commands(CLI::App& app) {
  static EmbedSettings embed;
  add_embed(app, embed);
  static GenerateSettings generate;
  add_generate(app, generate);
}

}  // namespace wick::cli
