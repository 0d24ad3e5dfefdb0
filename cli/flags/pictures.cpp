// The flags of `wick classify`.
#include "classify.hpp"
#include "flags/flags.hpp"

namespace wick::cli {

void add_picture_commands(CLI::App& app) {
  static ClassifySettings settings;
  CLI::App& classify =
      *app.add_subcommand("classify", "Classify pictures with a pretrained ResNet or ViT");
  classify.add_option("MODEL", settings.model, "A model's folder, or its name on Hugging Face")
      ->required();
  classify.add_option("PICTURE", settings.pictures, "PNG, JPEG or WebP files")->required();
  classify.add_option("--top-k", settings.top, "The classes to show for each picture")
      ->transform(whole_number(1, INT32_MAX))
      ->type_name("N")
      ->capture_default_str();
  classify.add_option("--labels", settings.labels, "A text file that names a class on each line")
      ->type_name("FILE");
  add_device_flag(classify, settings.device);
  add_quantize_flag(classify, settings.quantize);
  add_threads_flag(classify);
  classify.add_flag("--json", settings.json, "Print a JSON list, with an object for each picture");
  classify.callback([] { cli::classify(settings); });
}

}  // namespace wick::cli
