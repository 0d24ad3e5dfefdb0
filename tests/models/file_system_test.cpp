#include <wick/models.h>
#include <wick/models.hpp>

#include <array>
#include <bit>
#include <cstring>
#include <map>

#include "support/c_abi.hpp"
#include "text_models.hpp"

namespace wick::models {
namespace {

using testing::ElementsAre;

class FilesInMemory : public FileSystem {
 public:
  std::optional<std::int64_t> size(const std::string& path) const override {
    const auto found = files.find(path);
    if (found == files.end()) return std::nullopt;
    return std::ssize(found->second);
  }

  void read(const std::string& path, std::span<std::byte> contents) const override {
    if (path == unreadable) throw Error(ErrorKind::Io, "cannot read " + path);
    if (!path.ends_with(".json")) weights_read.push_back(path);
    std::memcpy(contents.data(), files.at(path).data(), contents.size());
  }

  std::map<std::string, std::string> files;
  std::string unreadable;
  mutable std::vector<std::string> weights_read;
};

constexpr std::string_view kLetterTokenizer = R"({"pre_tokenizer": {"type": "BertPreTokenizer"},
  "model": {"type": "WordPiece", "unk_token": "?", "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 9, "vocab": {"?": 0, "a": 1, "b": 2, "c": 3}}})";

class FromFileSystem : public WithTextModel {
 protected:
  /// Copies the folder on disk into the folder "m" of `memory`.
  void mirror() {
    memory.files.clear();
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      if (!entry.is_regular_file()) continue;
      memory.files["m/" + entry.path().lexically_relative(folder).generic_string()] =
          read(entry.path());
    }
  }

  void put_gpt2() {
    put_config(kTinyGPT2Keys);
    put_weights(seeded<GPT2>(kTinyGPT2).state_dict());
    put("tokenizer.json", std::string(kLetterTokenizer));
    mirror();
  }

  /// Replaces the weights with two shards.
  void shard() {
    std::array<StateDict, 2> shards;
    std::string map;
    for (std::size_t i = 0; const auto& [name, tensor] : load(folder / "model.safetensors")) {
      shards.at(i % 2).set(name, tensor);
      map += (map.empty() ? "\"" : ",\"") + name + "\":\"" + std::to_string(i++ % 2) + ".part\"";
    }
    save(shards[0], folder / "0.part");
    save(shards[1], folder / "1.part");
    remove(folder / "model.safetensors");
    put("model.safetensors.index.json", R"({"weight_map": {)" + map + "}}");
    mirror();
  }

  static std::string modules(const std::string& transformer) {
    return R"([{"type": "sentence_transformers.models.Transformer", "path": ")" + transformer +
           R"("}, {"type": "sentence_transformers.models.Pooling", "path": "1_Pooling"}])";
  }

  template <class Network>
  [[nodiscard]] auto from_memory(std::string_view name = "m") const {
    return Network::from_pretrained(name, {.device = test_device(), .files = &memory});
  }

  void expect_same_logits() const {
    const Tensor ids = tensor({{1, 2, 3}});
    EXPECT_EQ(bits_of(from_memory<CausalLM>()->forward(ids)),
              bits_of(loaded<CausalLM>()->forward(ids)));
  }

  FilesInMemory memory;
};

TEST_F(FromFileSystem, AGeneratorTakesItsSettingsAndOneFormatOfWeights) {
  put("generation_config.json", R"({"max_new_tokens": 3})");
  put("pytorch_model.bin", "never read");
  put_gpt2();
  const auto generator = from_memory<TextGenerator>();
  EXPECT_THAT(memory.weights_read, ElementsAre("m/model.safetensors"));
  expect_same_logits();
  memory.files.clear();
  TextStream stream = generator.stream("a b");
  while (stream.next()) continue;
  EXPECT_EQ(stream.ids().size(), 3);
}

TEST_F(FromFileSystem, ShardsAreReadOnceEach) {
  put_config(kTinyLlamaKeys);
  put_weights(seeded<Llama>(kTinyLlama).state_dict());
  shard();
  expect_same_logits();
  EXPECT_THAT(memory.weights_read, ElementsAre("m/0.part", "m/1.part"));
  std::swap(memory.files["m/0.part"], memory.files["m/1.part"]);
  EXPECT_FAILS(from_memory<Llama>(), Format, "in m/0.part, which has no such tensor");
  memory.files.erase("m/1.part");
  EXPECT_FAILS(from_memory<Llama>(), Io, "the folder m has no 1.part");
}

TEST_F(FromFileSystem, AnEmbedderFindsItsModulesFolders) {
  create_directory(folder / "0_Bert");
  create_directory(folder / "1_Pooling");
  put("0_Bert/config.json", '{' + std::string(kTinyBertKeys) + '}');
  put("0_Bert/tokenizer.json", std::string(kLetterTokenizer));
  save(seeded<Bert>(kTinyBert).state_dict(), folder / "0_Bert/model.safetensors");
  put("1_Pooling/config.json", R"({"pooling_mode": "max"})");
  put("modules.json", modules("./0_Bert/"));
  mirror();
  EXPECT_EQ(bits_of(from_memory<Embedder>().embed({"a b c"})),
            bits_of(loaded<Embedder>().embed({"a b c"})));
  memory.files["m/modules.json"] = modules("gone");
  EXPECT_FAILS(from_memory<Embedder>(), Io, "the folder m has no gone/config.json");
}

TEST_F(FromFileSystem, AClassifierTakesItsPreprocessingAndLabels) {
  const ViT vit({.hidden_size = 8,
                 .num_hidden_layers = 1,
                 .num_attention_heads = 2,
                 .intermediate_size = 12,
                 .image_size = 8,
                 .patch_size = 4,
                 .num_classes = 2});
  put_weights(vit.state_dict());
  put_config(R"("model_type": "vit", "hidden_size": 8, "num_hidden_layers": 1, "image_size": 8,
      "num_attention_heads": 2, "intermediate_size": 12, "patch_size": 4,
      "id2label": {"0": "x", "1": "y"})");
  put("preprocessor_config.json", R"({"size": 8, "image_mean": [0.1, 0.2, 0.3]})");
  mirror();
  memory.files["labels.txt"] = "ant\nbee\n";
  const auto classifier = ImageClassifier::from_pretrained(
      "m", {.device = test_device(), .labels = "labels.txt", .files = &memory});
  EXPECT_THAT(classifier.labels(), ElementsAre("ant", "bee"));
  const Tensor picture = arange(243).reshape({3, 9, 9}).to(Device::cpu(), DType::UInt8);
  EXPECT_EQ(classifier.classify(picture)[0].probability,
            loaded<ImageClassifier>().classify(picture)[0].probability);
  EXPECT_FAILS(ImageClassifier::from_pretrained("m", {.labels = "no.txt", .files = &memory}), Io,
               "the file system has no no.txt");
}

TEST_F(FromFileSystem, ABadFileIsNamedWithItsFault) {
  put_gpt2();
  const auto error_with = [&](const std::string& path, const std::string& contents) {
    mirror();
    memory.files[path] = contents;
    try {
      (void)from_memory<TextGenerator>();
    } catch (const Error& error) {
      return error.kind() == ErrorKind::Format ? std::string(error.what()) : "another kind";
    }
    return std::string("no error");
  };
  const std::string pointer = "version https://git-lfs.github.com/spec/v1\n";
  const std::string start = memory.files["m/model.safetensors"].substr(0, 5000);
  using testing::ContainsRegex;
  EXPECT_THAT(error_with("m/model.safetensors", pointer), ContainsRegex("^m/model.safe.*Git LFS"));
  EXPECT_THAT(error_with("m/model.safetensors", start), ContainsRegex("^m/model.safe.*cut off"));
  EXPECT_THAT(error_with("m/model.safetensors", ""), ContainsRegex("^m/model.safe.*cut off"));
  EXPECT_THAT(error_with("m/tokenizer.json", pointer), ContainsRegex("^m/tokenizer.*Git LFS"));
  EXPECT_THAT(error_with("m/config.json", "{"), ContainsRegex("^m/config.json is not valid"));
  mirror();
  memory.unreadable = "m/model.safetensors";
  EXPECT_FAILS(from_memory<GPT2>(), Io, "cannot read m/model.safetensors");
}

TEST_F(FromFileSystem, NothingLeadsOutOfTheFolder) {
  put_gpt2();
  EXPECT_FAILS(from_memory<GPT2>("../m"), Value, R"("../m" is not a path in the file system)");
  EXPECT_FAILS(from_memory<GPT2>("/m"), Value, R"("/m" is not a path in the file system)");
  memory.files.erase("m/model.safetensors");
  for (const std::string outside : {"../w", "/w", R"(w\u0000)"}) {
    memory.files["m/model.safetensors.index.json"] = R"({"weight_map": {"a": ")" + outside + "\"}}";
    EXPECT_FAILS(from_memory<GPT2>(), Format, "m/model.safetensors.index.json: weight_map.a is");
    memory.files["m/modules.json"] = modules(outside);
    EXPECT_FAILS(from_memory<Embedder>(), Format, "must be inside the model's folder");
  }
}

wick_error* serve_file(uintptr_t user, wick_frame* frame) {
  const auto& memory = *std::bit_cast<const FilesInMemory*>(user);
  wick_file_request request{};
  request.size = sizeof request;
  if (wick_error* error = wick_get_file_request(&request)) return error;
  const auto found = memory.files.find(request.path);
  if (found == memory.files.end()) return nullptr;
  if (request.contents == nullptr)
    return wick_frame_return_number(frame, static_cast<double>(found->second.size()));
  if (found->first == memory.unreadable) return wick_error_new(WICK_ERROR_IO, request.path, 7);
  std::memcpy(request.contents, found->second.data(), request.count);
  return nullptr;
}

TEST_F(FromFileSystem, ACClosureServesTheFiles) {
  put_gpt2();
  const wick_callback callback{sizeof callback, serve_file, nullptr,
                               std::bit_cast<uintptr_t>(&memory)};
  wick_closure closure = 0;
  OK(wick_closure_new(&callback, &closure));
  const wick_value files =
      wick_named("files", wick_value_of(WICK_VALUE_HANDLE, static_cast<int64_t>(closure)));
  wick_handle made = 0;
  int64_t size = 0;
  OK(wick_causal_lm_from_pretrained("m", {&files, 1}, &made));
  OK(wick_causal_lm_vocab_size(made, &size));
  EXPECT_EQ(size, 12);
  OK(wick_free(made));
  OK(wick_tokenizer_from_pretrained_with("m", {&files, 1}, &made));
  OK(wick_tokenizer_vocab_size(made, &size));
  EXPECT_EQ(size, 4);
  OK(wick_free(made));

  REFUSED(wick_bert_from_pretrained("n", {&files, 1}, &made), IO, "the folder n has no config");
  memory.unreadable = "m/tokenizer.json";
  wick_error* error = wick_text_generator_from_pretrained("m", {&files, 1}, &made);
  EXPECT_EQ(wick_error_tag(error), 7);
  REFUSED(error, IO, "m/tokenizer.json");
  wick_file_request request{};
  request.size = sizeof request;
  REFUSED(wick_get_file_request(&request), VALUE, "no closure of files is running");
  OK(wick_free(closure));
}

}  // namespace
}  // namespace wick::models
