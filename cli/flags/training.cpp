// The flags of `wick train` and `wick predict`.
#include <wick/error.hpp>

#include "commands.hpp"
#include "flags/flags.hpp"
#include "long_texts.hpp"
#include "option_names.hpp"

namespace wick::cli {
namespace {

constexpr const char* kTables = "For tables";
constexpr const char* kPictures = "For folders of pictures";
constexpr const char* kTexts = "For a column of texts";

/// Each use of the flag gives one name, so that a name may have a comma in it.
CLI::Option* add_names(CLI::App& command, const char* flag, const char* type, const char* help,
                       const std::function<void(const std::string&)>& add) {
  const auto add_all = [add](const CLI::results_t& names) {
    for (const std::string& name : names) add(name);
    return true;
  };
  return command.add_option(flag, add_all, help)->take_all()->type_name(type)->group(kTables);
}

CLI::Option* add_names(CLI::App& command, const char* flag, const char* type, const char* help,
                       std::vector<std::string>& names) {
  return add_names(command, flag, type, help,
                   [&](const std::string& name) { names.push_back(name); });
}

void add_reading_flags(CLI::App& command, TableOptions& options) {
  const auto set_delimiter = [&](const std::string& sign) {
    if (sign.size() != 1 && sign != "tab" && sign != "\\t")
      throw CLI::ValidationError("--delimiter", "it is one ASCII character, or tab");
    options.delimiter = sign.size() == 1 ? sign[0] : '\t';
  };
  command
      .add_option_function<std::string>("--delimiter", set_delimiter,
                                        "Between cells, such as ';' or tab")
      ->type_name("SIGN")
      ->group(kTables);
  command
      .add_option_function<std::string>(
          "--decimal", [&](const std::string& mark) { options.decimal = mark[0]; },
          "The decimal mark: '.' or ','")
      ->check(CLI::IsMember({".", ","}).description(""))
      ->type_name("SIGN")
      ->group(kTables);
  command
      .add_option("--encoding", options.encoding,
                  "Such as windows-1252 or gbk; the default is utf-8")
      ->type_name("NAME")
      ->group(kTables);
  command
      .add_option("--header-line", options.header_line,
                  "The line of the columns' names, or 0 for none")
      ->transform(whole_number(0, INT64_MAX))
      ->type_name("N")
      ->group(kTables);
  command.add_option("--skip-lines", options.skip_lines, "The lines of rows to leave out")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform(whole_number(1, INT64_MAX))
      ->type_name("N,N")
      ->group(kTables);
  add_names(command, "--missing", "TEXT", "Also means a missing cell; repeat for more",
            options.missing);
  command.add_flag("--pad-rows", options.pad_rows, "Take a short row to lack its last cells")
      ->group(kTables);
}

void add_spellings_flag(CLI::App& train, TableOptions& options) {
  const auto set = [&](const std::string& choice) {
    options.spellings = choice == "keep" ? Spellings::Keep : Spellings::Merge;
  };
  train
      .add_option_function<std::string>("--spellings", set,
                                        "Whether labels such as a and A are one, or two")
      ->check(CLI::IsMember({"merge", "keep"}))
      ->group(kTables);
}

void add_column_flags(CLI::App& command, TableEncoderOptions& options) {
  command.add_option("--target", options.target, "The column to predict")
      ->type_name("COLUMN")
      ->group(kTables);
  const auto set_task = [&](const std::string& task) {
    options.task = task == "regression" ? TableTask::Regression : TableTask::Classification;
  };
  command
      .add_option_function<std::string>("--task", set_task, "The default follows from the target")
      ->check(CLI::IsMember({"classification", "regression"}))
      ->group(kTables);
  add_names(command, "--features", "COLUMN", "Predict from this alone; repeat for more",
            [&](const std::string& name) {
              if (!options.features) options.features.emplace();
              options.features->push_back(name);
            });
  add_names(command, "--ignore", "COLUMN", "Leave this out; repeat for more", options.ignore);
  add_names(command, "--categorical", "COLUMN", "Take this as categories; repeat for more",
            options.categorical);
}

void add_picture_flags(CLI::App& train, TrainSettings& settings) {
  train.add_option("--size", settings.size, "The side of the square that the network sees")
      ->transform(whole_number(8, 4096))
      ->type_name("N")
      ->group(kPictures);
  CLI::Option* flip =
      train.add_flag("--flip", settings.flip, "Also train on mirror images")->group(kPictures);
  train
      .add_flag_callback(
          "--no-augment", [&] { settings.augment = false; }, "Train on the pictures as they are")
      ->excludes(flip)
      ->group(kPictures);
}

void add_text_flags(CLI::App& train, TrainSettings& settings) {
  CLI::Option* text =
      train.add_option("--text", settings.text, "The column of texts to tune --pretrained on")
          ->type_name("COLUMN")
          ->group(kTexts);
  for (const char* flag : {"--model", "--features", "--ignore", "--categorical"})
    text->excludes(flag);
  add_choice(train, "--long-texts", settings.long_texts, long_texts_choices(),
             "For a text that is longer than the model reads; the default is refuse")
      ->needs(text)
      ->group(kTexts);
}

void check_pretrained_suits(const TrainSettings& settings, DataKind kind) {
  if (kind == DataKind::Texts && settings.pretrained.empty()) {
    throw CLI::ValidationError(
        "--text",
        "it needs a model to tune, such as --pretrained distilbert/distilbert-base-uncased");
  }
  if (!settings.pretrained.empty() && kind != DataKind::Texts && kind != DataKind::Pictures) {
    throw CLI::ValidationError(
        "--pretrained",
        "it is for a folder with a subfolder for each class, or for a table with --text COLUMN");
  }
}

/// Rejects a flag that has no effect on this kind of data, because it is probably a mistake.
void check_flags_suit(const CLI::App& train, const TrainSettings& settings, DataKind kind) {
  if (kind == DataKind::Texts || std::filesystem::exists(settings.data))
    check_pretrained_suits(settings, kind);
  if (!std::filesystem::exists(settings.data)) return;
  const bool table = kind == DataKind::Table || kind == DataKind::Texts;
  for (const CLI::Option* option : train.get_options()) {
    if (option->empty()) continue;
    const std::string data = ", and " + settings.data.string() + " is not one";
    if ((option->get_group() == kTables || option->get_group() == kTexts) && !table)
      throw CLI::ValidationError(option->get_name(), "it is for a CSV or TSV file" + data);
    if (option->get_group() == kPictures && kind != DataKind::Pictures)
      throw CLI::ValidationError(option->get_name(),
                                 "it is for a folder with a subfolder for each class" + data);
  }
  if (kind == DataKind::Idx && train.count("--test-share") > 0)
    throw CLI::ValidationError("--test-share", "IDX files have a test set of their own");
}

void run_with_flag_names(const std::function<void()>& command) try {
  command();
} catch (const Error& error) {
  throw Error(error.kind(), with_flag_names(error.what()));
}

void add_train(CLI::App& app, TrainSettings& settings) {
  CLI::App& train = *app.add_subcommand(
      "train", "Train on a table, texts or pictures, and write the weights and a report");
  train
      .add_option("--data", settings.data,
                  "A CSV or TSV file, a folder with a subfolder of pictures for each class, or a "
                  "folder with MNIST's four IDX files")
      ->type_name("PATH")
      ->default_str(settings.data.string());
  train
      .add_option("--model", settings.model, "The default is cnn for pictures, and mlp for a table")
      ->check(CLI::IsMember({"cnn", "mlp", "linear", "resnet18", "resnet34", "resnet50"}));
  train
      .add_option("--pretrained", settings.pretrained,
                  "A ResNet to fine-tune on pictures, or a text model with --text: its folder, or "
                  "its name on Hugging Face")
      ->type_name("NAME");
  add_device_flag(train, settings.device);
  train.add_option("--epochs", settings.epochs, "Passes over the data; the default suits its size")
      ->transform(whole_number(1, 1'000'000))
      ->type_name("N");
  train.add_option("--batch-size", settings.batch_size, "The examples in a step")
      ->transform(whole_number(2, INT32_MAX))
      ->type_name("N");
  train.add_option("--lr", settings.rate, "The learning rate at its peak")
      ->check(number_within(1e-30, 1e30, "above 0"))
      ->type_name("RATE");
  train
      .add_option("--test-share", settings.test_share, "The share of the examples that is held out")
      ->check(number_within(0, 0.9, "from 0 to 0.9"))
      ->type_name("SHARE")
      ->capture_default_str();
  train.add_option("--seed", settings.seed, "Fixes the first weights and the order of the data")
      ->transform(whole_number(0, UINT64_MAX))
      ->type_name("N")
      ->capture_default_str();
  add_threads_flag(train);
  CLI::Option* out =
      train
          .add_option("--out", settings.out,
                      "Where the results go; the default is a new folder under runs/")
          ->type_name("DIR");
  CLI::Option* resume =
      train.add_flag("--resume", settings.resume, "Go on with the run in --out, if there is one")
          ->needs(out);
  train.add_flag("--overwrite", settings.overwrite, "Replace the run in --out")->excludes(resume);
  train
      .add_option("--checkpoint-every", settings.checkpoint_seconds,
                  "The most work that a crash may lose; the default is 10, or 120 with --text")
      ->check(number_within(0, 1e9, "of 0 or more"))
      ->type_name("SECONDS");
  train.add_flag("--json", settings.json, "Print the result as one JSON object");
  add_column_flags(train, settings.columns);
  add_reading_flags(train, settings.reading);
  add_spellings_flag(train, settings.reading);
  add_text_flags(train, settings);
  add_picture_flags(train, settings);
  train.callback([&] {
    const DataKind kind = kind_of_data(settings);
    check_flags_suit(train, settings, kind);
    settings.share_cores = train.count("--threads") == 0;
    run_with_flag_names([&] { cli::train(settings, kind); });
  });
}

void add_predict(CLI::App& app, PredictSettings& settings) {
  CLI::App& predict =
      *app.add_subcommand("predict", "Apply a trained model to tables, texts or pictures");
  predict.add_option("DIR", settings.model, "A folder that `wick train` wrote")->required();
  predict
      .add_option("FILE", settings.files,
                  "CSV or TSV files, or PNG, JPEG or WebP pictures, or folders of pictures")
      ->required();
  predict
      .add_option("--out", settings.out, "Where the predictions go; the default is standard output")
      ->type_name("FILE");
  predict.add_flag("--json", settings.json, "Write JSON, with texts as they are");
  add_device_flag(predict, settings.device);
  add_threads_flag(predict);
  predict.add_flag("--invert", settings.invert, "Swap light and dark in pictures, as MNIST's are");
  add_names(predict, "--keep", "COLUMN", "Copy this to the output; repeat for more", settings.keep);
  add_reading_flags(predict, settings.reading);
  predict
      .add_flag("--skip-empty-rows", settings.reading.skip_empty_rows,
                "Give no result for a row of bare delimiters")
      ->group(kTables);
  predict
      .add_flag("--allow-empty", settings.reading.allow_empty,
                "Predict even if a needed column, or a row's needed cells, are all missing")
      ->group(kTables);
  predict
      .add_option("--text", settings.text, "The column of texts; the default is that of training")
      ->type_name("COLUMN")
      ->group(kTexts);
  add_choice(predict, "--long-texts", settings.long_texts, long_texts_choices(),
             "For a text that is longer than the model reads; the default is that of training")
      ->group(kTexts);
  predict.callback([&] { run_with_flag_names([&] { cli::predict(settings); }); });
}

}  // namespace

void add_training_commands(CLI::App& app) {
  static TrainSettings training;
  add_train(app, training);
  static PredictSettings predicting;
  add_predict(app, predicting);
}

}  // namespace wick::cli
