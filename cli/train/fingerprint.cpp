#include "train/fingerprint.hpp"

#include <zlib.h>

#include <cerrno>
#include <memory>
#include <new>
#include <optional>
#include <system_error>

#include "format.hpp"
#include "json_text.hpp"
#include "long_texts.hpp"
#include "os/gzip_file.hpp"
#include "train/plan.hpp"
#include "trained/picture_model.hpp"

namespace wick::cli {
namespace {

constexpr const char* kFormatKey = "format";
constexpr const char* kNotGiven = "not given";

std::string in_hex(std::uint32_t crc) { return text("{:08x}", crc); }

/// Continues the CRC-32 `before` over more bytes.
std::uint32_t add_to_crc(std::uint32_t before, const void* bytes, std::size_t count) {
  // For a null pointer, zlib would start again.
  return count == 0 ? before : crc32_z(before, static_cast<const Bytef*>(bytes), count);
}

/// zlib decompresses a gzipped file, and reads any other as it is.
std::uint32_t add_file_to_crc(std::uint32_t crc, const std::filesystem::path& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(open_gzip(path), gzclose);
  if (!file)
    fail(ErrorKind::Io, "cannot open {}: {}", path.string(),
         std::generic_category().message(errno));
  std::vector<char> buffer(1 << 16);
  int count = 0;
  while ((count = gzread(file.get(), buffer.data(), buffer.size())) > 0)
    crc = add_to_crc(crc, buffer.data(), count);
  int status = Z_OK;
  const char* cause = gzerror(file.get(), &status);
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  // zlib's message starts with the path.
  if (status != Z_OK) fail(ErrorKind::Io, "cannot read {}", cause);
  return crc;
}

/// Hashes each file's decompressed bytes and its folder's name, which is an image's class. So the
/// digest stays the same if the data is moved, copied or gzipped.
std::string digest_of_files(const Job& job, const std::filesystem::path& root) {
  std::uint32_t crc = 0;
  for (const std::filesystem::path& file : job.files) {
    const std::string folder = file.lexically_relative(root).parent_path().generic_string() + '/';
    crc = add_file_to_crc(add_to_crc(crc, folder.data(), folder.size()), file);
  }
  return in_hex(crc);
}

/// Hashes what is stored with the model: its classes, and the statistics of a table's columns.
std::string digest_of(const Metadata& metadata) {
  std::string all;
  for (const auto& [key, value] : metadata) {
    // The reader's flags have entries of their own.
    if (!key.starts_with("reading.")) all += text("{}={}\n", key, value);
  }
  return in_hex(add_to_crc(0, all.data(), all.size()));
}

/// Pretrained weights are always loaded as float32.
std::string digest_of(const std::vector<Tensor>& weights) {
  std::uint32_t crc = 0;
  for (const Tensor& weight : weights) {
    const Tensor values = weight.detach().contiguous().to(Device::cpu());
    crc = add_to_crc(crc, values.const_data_ptr<float>(), values.nbytes());
  }
  return in_hex(crc);
}

std::string flag_value(bool flag) { return flag ? "given" : kNotGiven; }
std::string flag_value(std::int64_t number) { return std::to_string(number); }
std::string flag_value(const std::string& words) { return json_string(words); }
std::string flag_value(char sign) { return json_string({&sign, 1}); }
std::string flag_value(TableTask task) {
  return task == TableTask::Regression ? "regression" : "classification";
}
std::string flag_value(Spellings spellings) {
  return spellings == Spellings::Merge ? "merge" : "keep";
}
std::string flag_value(models::LongTexts choice) { return name_of(choice); }

template <class T>
std::string flag_value(const std::vector<T>& values) {
  std::string list;
  for (const T& value : values) list += (list.empty() ? "" : " ") + flag_value(value);
  return values.empty() ? kNotGiven : list;
}

template <class T>
std::string flag_value(const std::optional<T>& value) {
  return value ? flag_value(*value) : kNotGiven;
}

}  // namespace

Fingerprint::Fingerprint(const Job& job, const TrainSettings& settings, int format)
    : data_(settings.data.string()) {
  const Plan plan(job, settings);
  const TableEncoderOptions& columns = settings.columns;
  const TableOptions& reading = settings.reading;
  entries_ = {{"data", digest_of_files(job, settings.data)},
              {"--target", flag_value(columns.target)},
              {"--task", flag_value(columns.task)},
              {"--features", flag_value(columns.features)},
              {"--ignore", flag_value(columns.ignore)},
              {"--categorical", flag_value(columns.categorical)},
              {"--delimiter", flag_value(reading.delimiter)},
              {"--decimal", flag_value(reading.decimal)},
              {"--encoding", flag_value(reading.encoding)},
              {"--header-line", flag_value(reading.header_line)},
              {"--skip-lines", flag_value(reading.skip_lines)},
              {"--missing", flag_value(reading.missing)},
              {"--pad-rows", flag_value(reading.pad_rows)},
              {"--spellings", flag_value(reading.spellings)},
              {"--text", flag_value(settings.text)},
              {"--long-texts", flag_value(settings.long_texts.value_or(models::LongTexts::Refuse))},
              {"--pretrained", flag_value(!settings.pretrained.empty())},
              {"pretrained weights", digest_of(job.recipe.pretrained)},
              {"--model", job.model},
              {"--size", flag_value(settings.size)},
              {"--no-augment", flag_value(!settings.augment)},
              {"--flip", flag_value(settings.flip)},
              {"--seed", std::to_string(settings.seed)},
              {"--test-share", text("{}", settings.test_share)},
              {"examples", flag_value(job.training->size())},
              {"--batch-size", flag_value(plan.batch_size)},
              {"--epochs", flag_value(plan.epochs)},
              {"--lr", text("{}", plan.rate)},
              {"digest", digest_of(job.metadata)},
              {kFormatKey, std::to_string(format)}};
}

void Fingerprint::check_against(const Metadata& earlier,
                                const std::filesystem::path& folder) const {
  for (const auto& [name, now] : entries_) {
    const auto before = earlier.find(name);
    if (before == earlier.end() || before->second == now) continue;
    const std::string change = text("was {}, and is now {}", before->second, now);
    std::string difference = text("{} {}", name, change);
    if (name == "data") difference = text("--data {} is other data, or has changed", data_);
    if (name == "pretrained weights") difference = "--pretrained has other weights";
    if (name == "examples") difference = "the count of training examples in --data " + change;
    if (name == "digest")
      difference = "the classes or the preprocessing, from --data or --pretrained, have changed";
    fail(ErrorKind::Value,
         "cannot resume the run in {}: {}. Give it what it had, or start again with --overwrite",
         folder.string(), difference);
  }
}

int format_of(const Metadata& fingerprint) {
  const auto found = fingerprint.find(kFormatKey);
  return found == fingerprint.end() || found->second == "1" ? 1 : kFormatOfNewRuns;
}

}  // namespace wick::cli
