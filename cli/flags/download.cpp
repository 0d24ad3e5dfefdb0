// The flags of `wick download`.
#include "download/download.hpp"

#include <iostream>

#include "flags/flags.hpp"

namespace wick::cli {

void add_download_command(CLI::App& app) {
  static std::string model;
  static models::DownloadOptions options;
  CLI::App& command = *app.add_subcommand(
      "download", "Fetch a model into the Hugging Face cache, and print its folder");
  command
      .add_option(
          "MODEL", model,
          "A name on the hub, or OWNER/NAME/FILE for a GGUF or ONNX file; it may end in @REVISION")
      ->required();
  command.add_option("--revision", options.revision, "A branch, a tag or a commit, if not main")
      ->type_name("NAME");
  command.add_flag_callback(
      "--no-weights", [] { options.weights = false; }, "Fetch only the configs and the tokenizer");
  command.callback([] { std::cout << download(model, options).string() << '\n'; });
}

}  // namespace wick::cli
