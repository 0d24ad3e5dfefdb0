// The flags of the commands that run a pretrained model.
#include "tasks/tasks.hpp"

#include <limits>

#include "flags/flags.hpp"
#include "long_texts.hpp"

namespace wick::cli {
namespace {

/// Adds a command with its model, which is its first argument.
template <class Settings>
CLI::App& add_task(CLI::App& app, const char* name, const char* help, Settings& settings,
                   void (*run)(const Settings&)) {
  CLI::App& command = *app.add_subcommand(name, help);
  command
      .add_option("MODEL", settings.model,
                  "A model's folder, GGUF file or ONNX file, or its name on Hugging Face")
      ->required();
  command.callback([&settings, run] { run(settings); });
  return command;
}

void add_running_flags(CLI::App& command, TaskSettings& settings, const char* json_help) {
  command
      .add_option("--adapter", settings.adapter,
                  "A LoRA adapter to apply: its folder, or its name on Hugging Face")
      ->type_name("NAME");
  add_device_flag(command, settings.pretrained.device);
  add_choice<DType>(command, "--dtype", settings.pretrained.dtype,
                    {{"bfloat16", DType::BFloat16},
                     {"float16", DType::Float16},
                     {"float32", DType::Float32},
                     {"float64", DType::Float64}},
                    "Converts the weights; the default is the dtype of the file");
  add_quantize_flag(command, settings.pretrained.quantize);
  add_threads_flag(command);
  command.add_flag("--json", settings.json, std::string(json_help));
}

void add_long_texts_flag(CLI::App& command, TaskSettings& settings) {
  add_choice(command, "--long-texts", settings.long_texts, long_texts_choices(),
             "For a text that is longer than the model reads; the default is refuse");
}

template <class Target>
CLI::Option* add_count(CLI::App& command, const char* flag, Target& target, std::uint64_t least,
                       const std::string& help) {
  return command.add_option(flag, target, help)
      ->transform(whole_number(least, INT64_MAX))
      ->type_name("N");
}

void add_beams_flag(CLI::App& command, std::optional<std::int64_t>& beams) {
  add_count(command, "--num-beams", beams, 1,
            "More than 1 asks for beam search; the default is the model's");
}

void add_embed(CLI::App& app, EmbedSettings& settings) {
  CLI::App& command =
      add_task(app, "embed", "Turn texts or pictures into vectors", settings, embed);
  command.add_option(
      "INPUT", settings.inputs,
      "Texts, or PNG, JPEG or WebP files; with none, each line of standard input is a text");
  command.add_flag("--pictures", settings.pictures, "For CLIP: the inputs are pictures, not texts");
  CLI::Option* prompt = command.add_option("--prompt", settings.options.prompt,
                                           "A prefix for each text, such as 'query: '");
  command
      .add_option("--prompt-name", settings.options.prompt_name,
                  "One of the model's own prompts, such as query")
      ->type_name("NAME")
      ->excludes(prompt);
  using models::Pooling;
  add_choice<Pooling>(command, "--pooling", settings.pooling,
                      {{"cls", Pooling::Cls},
                       {"max", Pooling::Max},
                       {"mean", Pooling::Mean},
                       {"mean_sqrt_len_tokens", Pooling::MeanSqrtLength},
                       {"weightedmean", Pooling::WeightedMean},
                       {"lasttoken", Pooling::LastToken}},
                      "How tokens become one vector; needed if the model's files do not say");
  add_long_texts_flag(command, settings);
  add_running_flags(command, settings, "Print a JSON list of vectors");
}

void add_rerank(CLI::App& app, RerankSettings& settings) {
  CLI::App& command =
      add_task(app, "rerank", "Sort passages by how well they answer a query", settings, rerank);
  command.add_option("QUERY", settings.query, "What is searched for")->required();
  command.add_option("PASSAGE", settings.inputs,
                     "With none, each line of standard input is a passage");
  add_long_texts_flag(command, settings);
  add_running_flags(command, settings, "Print a JSON list of raw scores, in the passages' order");
}

void add_classify(CLI::App& app, ClassifySettings& settings) {
  models::ClassifyOptions& options = settings.options;
  CLI::App& command = add_task(app, "classify", "Classify texts or pictures", settings, classify);
  command.add_option("INPUT", settings.inputs,
                     "Texts, or PNG, JPEG or WebP files, as the model takes; with none, each line "
                     "of standard input is a text");
  add_count(command, "--top-k", options.top_k, 1, "The classes to show for each input")
      ->capture_default_str();
  CLI::Option* label =
      command
          .add_option("--label", options.candidate_labels,
                      "A class of your own, for an NLI model or CLIP; repeat for more")
          ->allow_extra_args(false)
          ->type_name("NAME");
  command
      .add_option("--labels", settings.labels_file, "A text file that names a class on each line")
      ->type_name("FILE")
      ->excludes(label);
  command.add_option("--hypothesis-template", options.hypothesis_template,
                     "The sentence for a class of your own, such as 'This is about {}.'");
  command.add_flag("--multi-label", options.multi_label,
                   "Score each class of your own by itself, so that several may hold");
  add_long_texts_flag(command, settings);
  add_running_flags(command, settings, "Print a JSON list, with an object for each input");
}

void add_tag(CLI::App& app, TaskSettings& settings) {
  CLI::App& command =
      add_task(app, "tag", "Find names, places and other spans in texts", settings, tag);
  command.add_option("TEXT", settings.inputs, "With none, each line of standard input is a text");
  add_running_flags(command, settings, "Print a JSON list, with a list of spans for each text");
}

void add_answer(CLI::App& app, AnswerSettings& settings) {
  CLI::App& command =
      add_task(app, "answer", "Find the answer to a question in a passage", settings, answer);
  command.add_option("QUESTION", settings.question, "What is asked")->required();
  CLI::Option* passage =
      command.add_option("PASSAGE", settings.passage,
                         "A text of any length; with none, all of standard input is the passage");
  command
      .add_option("--passage-file", settings.passage_file, "A UTF-8 file that holds the passage")
      ->type_name("FILE")
      ->excludes(passage);
  add_count(command, "--max-answer-tokens", settings.options.max_answer_tokens, 1,
            "The most tokens in an answer")
      ->capture_default_str();
  add_running_flags(command, settings, "Print one JSON object");
}

void add_transcribe(CLI::App& app, TranscribeSettings& settings) {
  CLI::App& command =
      add_task(app, "transcribe", "Turn speech into text with Whisper", settings, transcribe);
  command.add_option("AUDIO", settings.inputs, "WAV or FLAC files, of any rate and length")
      ->required();
  command
      .add_option("--language", settings.options.language,
                  "The spoken language, such as de; by default it is detected")
      ->type_name("CODE");
  command.add_flag("--translate", settings.options.translate, "Write English, whatever is spoken");
  add_beams_flag(command, settings.options.num_beams);
  add_running_flags(command, settings, "Print a JSON list, with an object for each file");
}

void add_sampling_flags(CLI::App& command, models::GenerateOptions& options) {
  command
      .add_option(
          "--temperature", options.temperature,
          "0 takes the likeliest token; the default is 0, or 1 with --top-k, --top-p or --min-p")
      ->check(number_within(0, std::numeric_limits<double>::max(), "of 0 or more"))
      ->type_name("X");
  add_count(command, "--top-k", options.top_k, 0,
            "Draws from the N likeliest tokens; the default is 50, and 0 is all");
  command
      .add_option("--top-p", options.top_p,
                  "Draws from the fewest tokens whose probabilities add up to X")
      ->check(number_within(0, 1, "from 0 to 1"))
      ->type_name("X");
  command
      .add_option("--min-p", options.min_p,
                  "Draws from the tokens that are at least X times as likely as the likeliest")
      ->check(number_within(0, 1, "from 0 to 1"))
      ->type_name("X");
  command
      .add_option_function<std::uint64_t>(
          "--seed", [&](std::uint64_t seed) { options.generator = Generator(seed); },
          "Fixes the draws; without it, each run differs")
      ->transform(whole_number(0, UINT64_MAX))
      ->type_name("N");
}

void add_penalty(CLI::App& command, const char* flag, std::optional<double>& target,
                 const std::string& help) {
  command.add_option(flag, target, help)
      ->check(number_within(-2, 2, "from -2 to 2"))
      ->type_name("X");
}

void add_generation_flags(CLI::App& command, GenerationSettings& settings,
                          const std::string& default_tokens, const char* json_help) {
  using Limits = std::numeric_limits<double>;
  models::GenerateOptions& options = settings.options;
  command.footer("The model's generation_config.json comes before the defaults above.");
  add_count(command, "--max-tokens", options.max_tokens, 0,
            "The most new tokens; the default is " + default_tokens);
  add_count(command, "--min-tokens", options.min_tokens, 0,
            "The fewest new tokens before the text may end");
  add_sampling_flags(command, options);
  add_beams_flag(command, options.num_beams);
  command
      .add_option("--length-penalty", options.length_penalty,
                  "Higher values make beam search prefer longer texts; the default is 1")
      ->check(number_within(Limits::lowest(), Limits::max(), "that is finite"))
      ->type_name("X");
  command
      .add_option("--repetition-penalty", options.repetition_penalty,
                  "Above 1, makes tokens that have occurred less likely")
      ->check(number_within(Limits::min(), Limits::max(), "above 0"))
      ->type_name("X");
  add_penalty(command, "--presence-penalty", options.presence_penalty,
              "Is subtracted from the logit of each token that has been generated");
  add_penalty(command, "--frequency-penalty", options.frequency_penalty,
              "Is subtracted from a token's logit for each time that it has been generated");
  add_count(command, "--no-repeat-ngram-size", options.no_repeat_ngram_size, 0,
            "No run of N tokens occurs twice; the default, 0, sets no limit");
  command
      .add_option_function<std::string>(
          "--stop",
          [&options](const std::string& stop) {
            (options.stop ? *options.stop : options.stop.emplace()).push_back(stop);
          },
          "Ends the text before this string; repeat for more")
      ->trigger_on_parse()
      ->type_name("TEXT");
  command
      .add_option("--json-schema", settings.schema_file,
                  "Holds the text to the JSON Schema in this file")
      ->type_name("FILE");
  CLI::Option* logprobs =
      add_count(command, "--logprobs", options.logprobs, 0,
                "Gives each token's log-probability, and the N likeliest tokens in its place");
  add_running_flags(command, settings, json_help);
  logprobs->needs("--json");
}

void add_generate(CLI::App& app, GenerateSettings& settings) {
  CLI::App& command =
      add_task(app, "generate", "Continue, translate or summarise a text with a language model",
               settings, generate);
  command
      .add_option(
          "PROMPT", settings.prompt,
          "The start of the text, or an encoder-decoder's input; no chat template is applied")
      ->required();
  add_generation_flags(command, settings, "256",
                       "Print one JSON object at the end, with the ids and the counts too");
}

void add_chat(CLI::App& app, ChatSettings& settings) {
  CLI::App& command =
      add_task(app, "chat", "Chat with a language model; each line of standard input is a message",
               settings, chat);
  command.add_option("--system", settings.system, "Instructions that come before the chat");
  add_generation_flags(command, settings, "4096", "Print a line of JSON for each reply");
}

}  // namespace

void add_task_commands(CLI::App& app) {
  static EmbedSettings embedding;
  add_embed(app, embedding);
  static RerankSettings reranking;
  add_rerank(app, reranking);
  static ClassifySettings classifying;
  add_classify(app, classifying);
  static TaskSettings tagging;
  add_tag(app, tagging);
  static AnswerSettings answering;
  add_answer(app, answering);
  static GenerateSettings generating;
  add_generate(app, generating);
  static ChatSettings chatting;
  add_chat(app, chatting);
  static TranscribeSettings transcribing;
  add_transcribe(app, transcribing);
}

}  // namespace wick::cli
