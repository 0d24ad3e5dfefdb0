#include "download/download.hpp"

#include <iostream>
#include <utility>

#include "download/curl_transport.hpp"
#include "format.hpp"
#include "os/console.hpp"
#include "progress_bar.hpp"

namespace wick::cli {
namespace {

/// Announces a download in one line. On a terminal, a bar follows for as long as this object lives.
class DownloadDisplay : detail::Pinned {
 public:
  explicit DownloadDisplay(std::string model) : model_(std::move(model)) {}
  ~DownloadDisplay() {
    if (has_started_ && on_terminal_) clear_bar();
  }

  void show(const models::DownloadProgress& progress) {
    const double done = static_cast<double>(progress.done_bytes) / 1e6;
    const double total = static_cast<double>(progress.total_bytes) / 1e6;
    if (!std::exchange(has_started_, true))
      std::cerr << text("Downloading {} ({:.1f} MB)\n", model_, total);
    if (!on_terminal_ || progress.total_bytes == 0) return;
    draw_bar(progress.file + ' ', progress.done_bytes, progress.total_bytes,
             text(" {:3}%  {:.1f}/{:.1f} MB", static_cast<int>(100 * (done / total)), done, total));
  }

 private:
  std::string model_;
  bool on_terminal_ = can_draw_on_errors();
  bool has_started_ = false;
};

}  // namespace

std::filesystem::path download(const std::string& model, models::DownloadOptions options) {
  DownloadDisplay display(model);
  options.progress = [&](const models::DownloadProgress& progress) { display.show(progress); };
  return models::download(model, *curl_transport(), options);
}

}  // namespace wick::cli
