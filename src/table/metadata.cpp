// An encoding as a file's metadata. docs/tables.md has the keys, which every release must read.
#include <wick/text.hpp>

#include <charconv>
#include <limits>

#include "base/thread_state.hpp"
#include "table/encoding.hpp"

namespace wick {
namespace {

using Metadata = std::map<std::string, std::string>;
using tables::ColumnEncoding;
using tables::Matching;

constexpr const char* kVersionKey = "table.version";
constexpr const char* kExactKey = "table.keeps_spellings";
constexpr const char* kCountKey = "table.columns";
constexpr const char* kTarget = "table.target.";

std::string column_prefix(std::size_t number) { return text("table.column.{}.", number); }

void store(const ColumnEncoding& column, const std::string& prefix, Metadata& metadata) {
  metadata[prefix + "name"] = column.name;
  metadata[prefix + "marks_missing"] = text("{:d}", column.marks_missing);
  metadata[prefix + "categories"] = std::to_string(column.categories.size());
  for (std::size_t i = 0; i < column.categories.size(); ++i)
    metadata[text("{}category.{}", prefix, i)] = column.categories[i];
  if (!column.is_number()) return;
  metadata[prefix + "mean"] = text("{}", column.mean);
  metadata[prefix + "scale"] = text("{}", column.scale);
}

const std::string& text_at(const Metadata& metadata, const std::string& key) {
  const auto found = metadata.find(key);
  if (found == metadata.end()) fail(ErrorKind::Format, "the metadata has no {}", key);
  return found->second;
}

template <class T>
T number_at(const Metadata& metadata, const std::string& key, T least, T most) {
  const std::string& digits = text_at(metadata, key);
  T value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || end != digits.data() + digits.size() ||
      !(value >= least && value <= most))
    fail(ErrorKind::Format, "the metadata is damaged: {} is {}", key, quoted_name(digits));
  return value;
}

ColumnEncoding restore(const Metadata& metadata, const std::string& prefix, Matching matching) {
  const bool is_target = prefix == kTarget;
  using Limits = std::numeric_limits<double>;
  ColumnEncoding column{text_at(metadata, prefix + "name"), matching};
  column.marks_missing =
      number_at<std::size_t>(metadata, prefix + "marks_missing", 0, is_target ? 0 : 1) == 1;
  const auto count = number_at<std::size_t>(metadata, prefix + "categories", 0, metadata.size());
  for (std::size_t i = 0; i < count; ++i)
    column.add_category(text_at(metadata, text("{}category.{}", prefix, i)));
  if (!column.is_number()) return column;
  column.mean = number_at(metadata, prefix + "mean", Limits::lowest(), Limits::max());
  column.scale = number_at(metadata, prefix + "scale", Limits::min(), Limits::max());
  return column;
}

}  // namespace

Metadata TableEncoder::metadata() const {
  Metadata metadata{{kVersionKey, encoding_->matching == Matching::Version1 ? "1" : "2"},
                    {kCountKey, std::to_string(encoding_->features.size())}};
  if (encoding_->matching == Matching::Exact) metadata[kExactKey] = "1";
  for (std::size_t i = 0; i < encoding_->features.size(); ++i)
    store(encoding_->features[i], column_prefix(i), metadata);
  if (encoding_->target) store(*encoding_->target, kTarget, metadata);
  return metadata;
}

TableEncoder TableEncoder::from_metadata(const Metadata& metadata) {
  const Op op("from_metadata");
  if (!metadata.contains(kVersionKey))
    fail(ErrorKind::Format, "there is no {}: this is not a model of a table", kVersionKey);
  const std::string& version = metadata.at(kVersionKey);
  if (version != "1" && version != "2") {
    fail(ErrorKind::Format, "{} is {}, and this release reads up to 2: use a later one",
         kVersionKey, quoted_name(version));
  }
  const auto encoding = std::make_shared<detail::TableEncoding>();
  if (metadata.contains(kExactKey) && number_at(metadata, kExactKey, 0, 1) == 1)
    encoding->matching = Matching::Exact;
  if (version == "1") encoding->matching = Matching::Version1;
  const auto count = number_at<std::size_t>(metadata, kCountKey, 0, metadata.size());
  for (std::size_t i = 0; i < count; ++i)
    encoding->features.push_back(restore(metadata, column_prefix(i), encoding->matching));
  if (const auto next = metadata.lower_bound(kTarget);
      next != metadata.end() && next->first.starts_with(kTarget))
    encoding->target = restore(metadata, kTarget, encoding->matching);
  return TableEncoder(encoding);
}

}  // namespace wick
