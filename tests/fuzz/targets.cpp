#include "fuzz/targets.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <webp/decode.h>
#include <wick/models.hpp>
#include <wick/wick.hpp>

#include <algorithm>
#include <array>
#include <fstream>
#include <iterator>

#include "models/tasks/chat_tool_calls.hpp"
#include "models/tasks/chat_tools.hpp"
#include "training/checkpoint_loading.hpp"

namespace wick::fuzz {
namespace {

/// For the readers that take only a path.
class Scratch : detail::Pinned {
 public:
  Scratch() { std::filesystem::create_directories(folder / "1_Pooling"); }
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }

  // A stream would swallow an allocation that fails.
  std::filesystem::path put(const char* name, std::string_view bytes) const {
    std::filesystem::path path = folder / name;
    unlink(path.c_str());
    if (bytes.empty()) return path;
    const int file = creat(path.c_str(), 0600);
    if (write(file, bytes.data(), bytes.size()) != std::ssize(bytes)) std::abort();
    close(file);
    return path;
  }

  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("wick-fuzz-" + std::to_string(getpid()));
};

const Scratch& scratch() {
  static const Scratch instance;
  return instance;
}

/// Takes what comes before the next form feed off `rest`.
std::string_view next_part(std::string_view& rest) {
  const std::string_view part = rest.substr(0, rest.find('\f'));
  rest.remove_prefix(std::min(part.size() + 1, rest.size()));
  return part;
}

/// Reading each element shows a view that leaves its storage.
void touch(const Tensor& x) {
  if (x.numel() < 1 << 16) (void)x.clone();
}

void tensors(std::string_view input) {
  const StateDict state = load_bytes(std::as_bytes(std::span(input)));
  for (const auto& entry : state) touch(entry.second);
  if (state.metadata.contains("table.version")) {
    const TableEncoder encoder = TableEncoder::from_metadata(state.metadata);
    touch(encoder.unpack(ones({2, std::ssize(encoder.columns())})));
  }
  if (state.metadata.contains("wick.checkpoint")) {
    nn::Linear model(2, 1);
    optim::Adam optimizer(model.parameters());
    optim::StepLR schedule(optimizer, 2);
    data::DataLoader loader(data::TensorDataset({ones({4, 2})}), {.batch_size = 2});
    // This skips the checksum, which no mutation would get past.
    const files::Catalog catalog =
        files::read_catalog(std::make_shared<files::Source>("the data", std::string(input)));
    if (catalog.format != "safetensors" || !state.metadata.contains("wick.parts")) return;
    // The check that comes with the checksum refuses these too.
    if (std::ranges::any_of(catalog.tensors,
                            [](const auto& x) { return x.type.float8.has_value(); }))
      return;
    restore_checkpoint(
        catalog,
        {{"model", model}, {"optimizer", optimizer}, {"schedule", schedule}, {"loader", loader}});
    for (const data::Batch& batch : loader) model(batch[0]).sum().backward();
    optimizer.step();
    schedule.step();
  }
}

void idx(std::string_view input) { touch(read_idx(scratch().put("idx", input))); }

void table(std::string_view input) {
  const Table table = parse_table(input);
  for (const std::string& column : table.columns()) {
    tolerate([&] { touch(table.numbers(column)); });
    tolerate([&] { touch(table.categories(column).codes); });
  }
  const TableEncoder fitted = TableEncoder::fit(table, {.target = table.columns().back()});
  touch(TableEncoder::from_metadata(fitted.metadata()).features(table));
  touch(fitted.targets(table));
}

void picture(std::string_view input) {
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(input.data()), input.size());
  // A valid WebP of 30 bytes can have 268 million pixels, which is more than a fuzzer's memory.
  int width = 0;
  int height = 0;
  WebPGetInfo(bytes.data(), bytes.size(), &width, &height);
  if (std::int64_t{width} * height <= 1 << 22) touch(vision::decode_image(bytes));
}

void sound(std::string_view input) {
  const audio::Sound decoded = audio::decode_audio(std::as_bytes(std::span(input)));
  touch(decoded.samples);
  if (decoded.samples.numel() < 64)
    tolerate([&] { touch(audio::resample(decoded.samples, decoded.sample_rate, 16000)); });
}

/// A tokenizer.json, and then a text.
void tokenizer(std::string_view input) {
  const auto tokenizer = models::Tokenizer::from_json(next_part(input));
  const std::vector<std::int64_t> ids = tokenizer.encode(input).input_ids;
  (void)tokenizer.decode(ids);
  models::DecodeStream stream(tokenizer);
  for (const std::int64_t id : ids) stream.step(id);
  (void)stream.finish();
  (void)tokenizer.encode_pair(input, "a b", {.max_length = 6});
  if (tokenizer.encode(input, {.return_offsets = true}).input_ids != ids) std::abort();
  (void)tokenizer.split(input, {.max_tokens = 8, .overlap = 2});
}

/// The files of a tokenizer that has no tokenizer.json. It is then saved, and read again.
void vocabularies(std::string_view input) {
  for (const char* name : {"tokenizer_config.json", "vocab.txt", "vocab.json", "merges.txt",
                           "special_tokens_map.json", "added_tokens.json", "config.json"})
    scratch().put(name, next_part(input));
  scratch().put("tokenizer.json", "");
  const auto tokenizer = models::Tokenizer::from_pretrained(scratch().folder.string());
  (void)tokenizer.encode(input, {.return_offsets = true});
  tokenizer.save_pretrained(scratch().folder);
  (void)models::Tokenizer::from_pretrained(scratch().folder.string());
}

/// A tokenizer_config.json, a text, and then a SentencePiece model.
void sentence_piece(std::string_view input) {
  std::filesystem::create_directories(scratch().folder / "pieces");
  scratch().put("pieces/tokenizer_config.json", next_part(input));
  const std::string_view sample = next_part(input);
  const std::filesystem::path folder = scratch().put("pieces/spiece.model", input).parent_path();
  const auto tokenizer = models::Tokenizer::from_pretrained(folder.string());
  (void)tokenizer.decode(tokenizer.encode(sample, {.return_offsets = true}).input_ids);
}

/// The files of a pretrained model, but for its weights.
void configs(std::string_view input) {
  for (const char* name :
       {"config.json", "preprocessor_config.json", "generation_config.json", "tokenizer.json",
        "tokenizer_config.json", "modules.json", "1_Pooling/config.json",
        "sentence_bert_config.json", "config_sentence_transformers.json"}) {
    scratch().put(name, next_part(input));
  }
  scratch().put("model.safetensors", {"\2\0\0\0\0\0\0\0{}", 10});
  const std::string folder = scratch().folder;
  tolerate([&] { (void)models::Embedder::from_pretrained(folder); });
  tolerate([&] { (void)models::TextGenerator::from_pretrained(folder); });
  tolerate([&] { (void)models::ImageClassifier::from_pretrained(folder); });
  tolerate([&] { (void)vision::Preprocessing::from_pretrained(folder); });
  tolerate([&] { (void)models::Transformer::from_pretrained(folder); });
  tolerate([&] { (void)models::Transcriber::from_pretrained(folder); });
}

/// A GGUF file, as tensors, as a tokenizer and as a model.
void gguf(std::string_view input) {
  tensors(input);
  const std::string path = scratch().put("model.gguf", input);
  tolerate([&] {
    const auto tokenizer = models::Tokenizer::from_pretrained(path);
    (void)tokenizer.decode(tokenizer.encode("ab é<s>").input_ids);
  });
  tolerate([&] { (void)models::Embedder::from_pretrained(path); });
  tolerate([&] {
    touch(models::CausalLM::from_pretrained(path)->forward(zeros({1, 2}, {DType::Int64})));
  });
}

/// PEFT's adapter_config.json, and then its weights.
void adapter(std::string_view input) {
  scratch().put("adapter_config.json", next_part(input));
  scratch().put("adapter_model.safetensors", input);
  nn::Sequential block{nn::Sequential{nn::Linear(2, 2), nn::ReLU()}, nn::Tanh()};
  nn::Sequential model{std::move(block), nn::Linear(2, 2)};
  models::load_adapter(model, scratch().folder.string());
  touch(model(ones({2})));
  nn::merge_lora(model);
}

/// A list of tools, and then a reply, whose calls must not depend on how it is cut into pieces.
void tool_calls(std::string_view input) {
  const models::ChatTools tools({.tools = std::string(next_part(input))});
  (void)tools.call_schema("arguments", nullptr);
  const auto read = [&](std::size_t piece) {
    models::ToolCallReader reader(tools.names());
    models::ChatMessage message;
    for (std::size_t at = 0; at < input.size(); at += piece)
      message.content += reader.step(input.substr(at, piece));
    message.content += reader.finish(message.tool_calls);
    return message;
  };
  if (read(3) != read(input.size())) std::abort();
}

void onnx_model(std::string_view input) {
  const onnx::Model model = onnx::Model::load_bytes(std::as_bytes(std::span(input)));
  StateDict inputs;
  for (const onnx::ValueInfo& value : model.inputs()) {
    Shape shape;
    for (const onnx::Dimension& dim : value.shape.value_or(std::vector<onnx::Dimension>()))
      shape.push_back(dim.size < 0 ? 2 : dim.size);
    inputs.set(value.name, ones(shape, {value.dtype}));
  }
  for (const auto& entry : model.run(inputs)) touch(entry.second);
}

/// A config.json, and then an ONNX file for each task to run.
void onnx_tasks(std::string_view input) {
  std::filesystem::create_directories(scratch().folder / "graph");
  scratch().put("graph/vocab.txt", "[UNK]\n[CLS]\n[SEP]\na\n");
  scratch().put("graph/config.json", next_part(input));
  const std::string file = scratch().put("graph/model.onnx", input);
  tolerate([&] {
    touch(models::Embedder::from_pretrained(file, {}, {models::Pooling::Mean}).embed({"a", "a b"}));
  });
  tolerate([&] { (void)models::TextClassifier::from_pretrained(file).classify({"a", "a b"}); });
  tolerate([&] { (void)models::Tagger::from_pretrained(file).tag({"a", "a b"}); });
  tolerate([&] { (void)models::QuestionAnswerer::from_pretrained(file).answer("a", "a b"); });
}

/// Whatever loads must be saved as a file that loads too, with the same weights.
void onnx_copy(std::string_view input) {
  const onnx::Model model =
      onnx::Model::load_bytes(std::as_bytes(std::span(input)), {.optimize = false});
  const std::filesystem::path path = scratch().put("copy.onnx", {});
  model.save(path);
  try {
    if (onnx::Model::load(path, {.optimize = false}).state_dict().size() ==
        model.state_dict().size())
      return;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Memory) throw;
  }
  std::abort();
}

}  // namespace

std::span<const Target> targets() {
  static constexpr auto kTargets = std::to_array<Target>({
      {"safetensors", tensors},
      {"numpy", tensors},
      {"pytorch", tensors},
      {"gguf", gguf},
      {"idx", idx},
      {"table", table},
      {"picture", picture},
      {"audio", sound},
      {"tokenizer", tokenizer, true},
      {"vocabularies", vocabularies, true},
      {"sentence_piece", sentence_piece, true},
      {"chat_template", chat_template, true},
      {"configs", configs},
      {"adapter", adapter},
      {"tool_calls", tool_calls},
      {"hub", hub_answers},
      {"schema", schema_walks},
      {"onnx", onnx_model, true},
      {"onnx_tasks", onnx_tasks, true},
      {"onnx_copy", onnx_copy, true},
      {"call", call_by_name, true},
  });
  return kTargets;
}

std::vector<std::pair<std::string, std::string>> inputs_of(const Target& target) {
  std::vector<std::pair<std::string, std::string>> inputs;
  for (const auto& entry :
       std::filesystem::directory_iterator(std::filesystem::path(WICK_FUZZ_INPUTS) / target.name)) {
    std::ifstream file(entry.path(), std::ios::binary);
    inputs.emplace_back(entry.path().filename(), std::string(std::istreambuf_iterator(file), {}));
  }
  std::ranges::sort(inputs);
  return inputs;
}

}  // namespace wick::fuzz
