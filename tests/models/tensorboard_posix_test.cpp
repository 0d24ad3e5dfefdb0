#include <sys/resource.h>

#include <csignal>

#include "models/event_files.hpp"

namespace wick {
namespace {

/// Stands in for a full disk: while it exists, no file can grow beyond a size.
class FileSizeLimit : detail::Pinned {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &previous_);
    const rlimit lowered{bytes, previous_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &lowered);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &previous_);
    (void)std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit previous_{};
};

TEST_F(EventFiles, AfterAFullDiskTheFileOnlyGrowsAndIsWhole) {
  tensorboard::SummaryWriter writer(folder);
  const std::string cut(500, 'c');
  {
    const FileSizeLimit limit(std::filesystem::file_size(only_file()) + 300);
    EXPECT_FAILS(writer.add_scalar(cut, 1, 0), Io, "cannot write");
    EXPECT_FAILS(writer.add_scalar("lost", 1, 1), Io, "cannot write");
    EXPECT_FAILS(writer.flush(), Io, "cannot write");
  }
  const std::string partial = read(only_file());
  writer.add_scalar("next", 1, 2);
  EXPECT_TRUE(read(only_file()).starts_with(partial));
  EXPECT_THAT(logged_tags(), ElementsAre(cut, "next"));
}

}  // namespace
}  // namespace wick
