// Reads TensorBoard's event files back. conformance/event_files.py does so with its own reader.
#pragma once

#include <wick/tensorboard.hpp>

#include <protozero/pbf_reader.hpp>

#include <cstring>

#include "support/testing.hpp"

namespace wick {

class EventFiles : public WithFolder {
 protected:
  [[nodiscard]] std::filesystem::path only_file() const {
    return std::filesystem::directory_iterator(folder)->path();
  }

  /// A reader that stands at the field of that number.
  static protozero::pbf_reader field(protozero::data_view message, std::uint32_t number) {
    protozero::pbf_reader reader(message);
    if (!reader.next(number)) throw std::runtime_error("no field " + std::to_string(number));
    return reader;
  }

  /// The `Summary.Value` of each event after the first, which has only the file's version.
  [[nodiscard]] std::vector<std::string> logged() const {
    const std::string bytes = read(only_file());
    std::vector<std::string> values;
    for (std::size_t at = 0; at < bytes.size();) {
      std::uint64_t length = 0;
      std::memcpy(&length, bytes.substr(at, sizeof length).data(), sizeof length);
      if (at + length + 16 > bytes.size()) throw std::runtime_error("a record is cut short");
      const std::string event = bytes.substr(at + 12, length);
      if (at > 0) values.push_back(field(field(event, 5).get_view(), 1).get_string());
      at += length + 16;
    }
    return values;
  }

  [[nodiscard]] std::vector<std::string> logged_tags() const {
    std::vector<std::string> tags;
    for (const std::string& value : logged()) tags.push_back(field(value, 1).get_string());
    return tags;
  }
};

}  // namespace wick
