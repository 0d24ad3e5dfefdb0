#include <wick/models/tensorboard.h>
#include <wick/tensorboard.hpp>

#include "capi/arguments.hpp"

namespace wick::capi {
WICK_HANDLE_KIND(tensorboard::SummaryWriter, "summary writer");
}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;
using tensorboard::SummaryWriter;

wick_error* wick_summary_writer_new(const char* log_dir, wick_summary_writer* writer) {
  return guard("SummaryWriter", writer, [&] {
    return new_handle(std::make_shared<SummaryWriter>(required_text(log_dir, "the folder")));
  });
}

wick_error* wick_summary_writer_add_scalar(wick_summary_writer writer, const char* tag,
                                           double value, int64_t step) {
  return guard("add_scalar", [&] {
    object_at<SummaryWriter>(writer)->add_scalar(required_text(tag, "the tag"), value, step);
  });
}

wick_error* wick_summary_writer_add_histogram(wick_summary_writer writer, const char* tag,
                                              wick_tensor values, int64_t step) {
  return guard("add_histogram", [&] {
    object_at<SummaryWriter>(writer)->add_histogram(required_text(tag, "the tag"),
                                                    tensor_at(values), step);
  });
}

wick_error* wick_summary_writer_add_image(wick_summary_writer writer, const char* tag,
                                          wick_tensor image, int64_t step) {
  return guard("add_image", [&] {
    object_at<SummaryWriter>(writer)->add_image(required_text(tag, "the tag"), tensor_at(image),
                                                step);
  });
}

wick_error* wick_summary_writer_flush(wick_summary_writer writer) {
  return guard("flush", [&] { object_at<SummaryWriter>(writer)->flush(); });
}

wick_error* wick_summary_writer_close(wick_summary_writer writer) {
  return guard("close", [&] { object_at<SummaryWriter>(writer)->close(); });
}
