#include <wick/table.hpp>

#include "capi/compound_arguments.hpp"
#include "capi/scopes.hpp"
#include "capi/states.hpp"

namespace wick::capi {

WICK_HANDLE_KIND(Table, "table");
WICK_HANDLE_KIND(TableEncoder, "table encoder");

namespace {

using Texts = OneOrMany<std::string_view>;

std::vector<std::string> strings_of(const Texts& texts) {
  return {texts.items.begin(), texts.items.end()};
}

std::optional<char> sign_of(std::optional<std::string_view> given, const char* name) {
  if (!given) return std::nullopt;
  if (given->size() != 1)
    fail(ErrorKind::Value, R"({} must be one ASCII character, not "{}")", name, *given);
  return given->front();
}

Spellings spellings_named(std::string_view name) {
  if (name == "merge") return Spellings::Merge;
  if (name == "keep") return Spellings::Keep;
  fail(ErrorKind::Value, R"(spellings cannot be "{}": it is one of merge, keep)", name);
}

TableOptions table_options(wick_values arguments) {
  TableOptions options;
  std::optional<std::string_view> delimiter;
  std::optional<std::string_view> decimal;
  std::optional<std::string_view> encoding;
  std::optional<std::string_view> spellings;
  OneOrMany<int64_t> skip_lines;
  Texts missing;
  bind_arguments(arguments, option("delimiter", delimiter), option("decimal", decimal),
                 option("encoding", encoding), WICK_OPTION(header_line),
                 option("skip_lines", skip_lines), option("missing", missing),
                 WICK_OPTION(pad_rows), option("spellings", spellings),
                 WICK_OPTION(skip_empty_rows), WICK_OPTION(allow_empty));
  options.delimiter = sign_of(delimiter, "delimiter");
  options.decimal = sign_of(decimal, "decimal");
  if (encoding) options.encoding.emplace(*encoding);
  if (spellings) options.spellings = spellings_named(*spellings);
  options.skip_lines = std::move(skip_lines.items);
  options.missing = strings_of(missing);
  return options;
}

TableTask task_named(std::string_view name) {
  if (name == "classification") return TableTask::Classification;
  if (name == "regression") return TableTask::Regression;
  fail(ErrorKind::Value, R"(task cannot be "{}": it is one of classification, regression)", name);
}

TableEncoderOptions encoder_options(wick_values arguments) {
  TableEncoderOptions options;
  std::optional<std::string_view> target;
  std::optional<std::string_view> task;
  std::optional<Texts> features;
  Texts ignore;
  Texts categorical;
  bind_arguments(arguments, option("target", target), option("task", task),
                 option("features", features), option("ignore", ignore),
                 option("categorical", categorical), WICK_OPTION(rows));
  if (target) options.target.emplace(*target);
  if (task) options.task = task_named(*task);
  if (features) options.features = strings_of(*features);
  options.ignore = strings_of(ignore);
  options.categorical = strings_of(categorical);
  return options;
}

template <class T>
wick_handle handle_of(T object) {
  return new_handle(std::make_shared<T>(std::move(object)));
}

Table table_at(wick_table table) { return *object_at<Table>(table); }
TableEncoder encoder_at(wick_table_encoder encoder) { return *object_at<TableEncoder>(encoder); }
std::string_view column_name(const char* name) { return required_text(name, "the column"); }

}  // namespace
}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_read_table(const char* path, wick_values arguments, wick_table* table) {
  return guard("read_table", table, [&] {
    return handle_of(read_table(required_text(path, "the path"), table_options(arguments)));
  });
}

wick_error* wick_parse_table(const void* bytes, int64_t count, wick_values arguments,
                             wick_table* table) {
  return guard("parse_table", table, [&] {
    const std::span all = checked_list(static_cast<const char*>(bytes), count);
    return handle_of(parse_table({all.data(), all.size()}, table_options(arguments)));
  });
}

wick_error* wick_table_rows(wick_table table, int64_t* rows) {
  return guard("rows", rows, [&] { return table_at(table).rows(); });
}

wick_error* wick_table_columns(wick_table table, wick_texts* names) {
  return guard("columns", names, [&] { return new_texts(table_at(table).columns()); });
}

wick_error* wick_table_contains(wick_table table, const char* column, wick_bool* found) {
  return guard("contains", found,
               [&] { return table_at(table).contains(column_name(column)) ? 1 : 0; });
}

wick_error* wick_table_line(wick_table table, int64_t row, int64_t* line) {
  return guard("line", line, [&] { return table_at(table).line(row); });
}

wick_error* wick_table_numbers(wick_table table, const char* column, wick_tensor* values) {
  return guard("numbers", values,
               [&] { return new_tensor(table_at(table).numbers(column_name(column))); });
}

wick_error* wick_table_categories(wick_table table, const char* column, wick_texts* names,
                                  wick_tensor* codes) {
  return guard("categories", codes, [&] {
    wick_texts& place = required(names, "the names");
    const Categories categories = table_at(table).categories(column_name(column));
    place = new_texts(categories.names);
    return new_tensor(categories.codes);
  });
}

wick_error* wick_table_notes(wick_table table, const char* column, wick_texts* notes) {
  return guard("notes", notes,
               [&] { return new_texts(table_at(table).notes(column_name(column))); });
}

wick_error* wick_table_strings(wick_table table, const char* column, wick_texts* cells) {
  return guard("strings", cells,
               [&] { return new_texts(table_at(table).strings(column_name(column))); });
}

wick_error* wick_table_encoder_fit(wick_table table, wick_values arguments,
                                   wick_table_encoder* encoder) {
  return guard(nullptr, encoder, [&] {
    return handle_of(TableEncoder::fit(table_at(table), encoder_options(arguments)));
  });
}

wick_error* wick_table_encoder_from_metadata(wick_state_dict state, wick_table_encoder* encoder) {
  return guard("from_metadata", encoder, [&] {
    return handle_of(TableEncoder::from_metadata(object_at<StateDict>(state)->metadata));
  });
}

wick_error* wick_table_encoder_metadata(wick_table_encoder encoder, wick_state_dict state) {
  return guard("metadata", [&] {
    const auto entries = object_at<StateDict>(state);
    for (const auto& [key, value] : encoder_at(encoder).metadata()) entries->metadata[key] = value;
  });
}

wick_error* wick_table_encoder_columns(wick_table_encoder encoder, wick_texts* names) {
  return guard("columns", names, [&] { return new_texts(encoder_at(encoder).columns()); });
}

wick_error* wick_table_encoder_classes(wick_table_encoder encoder, wick_texts* names) {
  return guard("classes", names, [&] { return new_texts(encoder_at(encoder).classes()); });
}

wick_error* wick_table_encoder_notes(wick_table_encoder encoder, wick_texts* notes) {
  return guard("notes", notes, [&] { return new_texts(encoder_at(encoder).notes()); });
}

wick_error* wick_table_encoder_width(wick_table_encoder encoder, int64_t* width) {
  return guard("width", width, [&] { return encoder_at(encoder).width(); });
}

wick_error* wick_table_encoder_features(wick_table_encoder encoder, wick_table table,
                                        wick_tensor* features) {
  return guard(nullptr, features,
               [&] { return new_tensor(encoder_at(encoder).features(table_at(table))); });
}

wick_error* wick_table_encoder_pack(wick_table_encoder encoder, wick_table table,
                                    wick_tensor* packed) {
  return guard(nullptr, packed,
               [&] { return new_tensor(encoder_at(encoder).pack(table_at(table))); });
}

wick_error* wick_table_encoder_unpack(wick_table_encoder encoder, wick_tensor packed,
                                      wick_tensor* features) {
  return guard("unpack", features,
               [&] { return new_tensor(encoder_at(encoder).unpack(tensor_at(packed))); });
}

wick_error* wick_table_encoder_targets(wick_table_encoder encoder, wick_table table,
                                       wick_tensor* targets) {
  return guard("targets", targets,
               [&] { return new_tensor(encoder_at(encoder).targets(table_at(table))); });
}

wick_error* wick_table_encoder_decode(wick_table_encoder encoder, wick_tensor outputs,
                                      wick_tensor* result) {
  return guard("decode", result,
               [&] { return new_tensor(encoder_at(encoder).decode(tensor_at(outputs))); });
}
