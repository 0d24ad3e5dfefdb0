#include "capi/profiles.hpp"

#include <wick/from_values.hpp>
#include <wick/ops/view.hpp>

#include "capi/scopes.hpp"
#include "capi/states.hpp"

using namespace wick;
using namespace wick::capi;

wick_error* wick_profile_new(wick_profile* profile) {
  return guard("Profile", profile, [] { return new_handle(std::make_shared<Profile>()); });
}

wick_error* wick_profile_key_averages(wick_profile profile, wick_texts* names,
                                      wick_tensor* totals) {
  return guard("key_averages", totals, [&] {
    wick_texts& place = required(names, "the names");
    const Override unwatched(thread_state().recorder, nullptr);
    std::vector<std::string> texts;
    std::vector<double> numbers;
    for (const OpTotals& op : object_at<Profile>(profile)->key_averages()) {
      texts.push_back(op.name);
      numbers.insert(numbers.end(), {static_cast<double>(op.calls), op.seconds,
                                     static_cast<double>(op.allocated_bytes)});
    }
    const Tensor rows = view(tensor(numbers, {DType::Float64}), {std::ssize(texts), 3});
    place = new_texts(texts);
    try {
      return new_tensor(rows);
    } catch (...) {
      wick_buffer_free(static_cast<const void*>(place.items));
      throw;
    }
  });
}

wick_error* wick_profile_table(wick_profile profile, const char** text) {
  return guard("table", text, [&] { return new_text(object_at<Profile>(profile)->table()); });
}

wick_error* wick_profile_export_chrome_trace(wick_profile profile, const char* path) {
  return guard("export_chrome_trace", [&] {
    object_at<Profile>(profile)->export_chrome_trace(required_text(path, "the path"));
  });
}
