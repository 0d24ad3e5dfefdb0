#include <wick/vision/io.hpp>

#include <thread>

#include "models/event_files.hpp"

namespace wick {
namespace {

TEST_F(EventFiles, AScalarIsInTheFileAtOnce) {
  tensorboard::SummaryWriter writer(folder);
  writer.add_scalar("train/loss", 0.25, 7);
  EXPECT_THAT(only_file().filename().string(), testing::StartsWith("events.out.tfevents."));
  EXPECT_THAT(logged_tags(), ElementsAre("train/loss"));
  EXPECT_EQ(field(logged().at(0), 2).get_float(), 0.25F);
}

TEST_F(EventFiles, AHistogramCountsTheFiniteValuesOfEveryChunk) {
  tensorboard::SummaryWriter writer(folder);
  constexpr int64_t kMany = (1 << 20) + 5;
  writer.add_histogram("many", cat({ones({kMany}), tensor({kNaN, -kInf, -3.0})}), 0);
  writer.add_histogram("diverged", tensor({kNaN}), 0);
  writer.add_histogram("empty", zeros({0, 2}), 0);
  const auto number = [&](int event, std::uint32_t which) {
    return field(field(logged().at(event), 5).get_view(), which).get_double();
  };
  EXPECT_THAT((std::vector{number(0, 1), number(0, 2), number(0, 3), number(0, 4), number(0, 5)}),
              ElementsAre(-3, 1, kMany + 1, kMany - 3, kMany + 9));
  EXPECT_EQ(number(1, 3), 0);
  EXPECT_EQ(number(2, 3), 0);
}

TEST_F(EventFiles, AnImageIsAClampedPng) {
  tensorboard::SummaryWriter writer(folder);
  writer.add_image("row", tensor({-1.0, 0.5, 2.0, kNaN}, {.requires_grad = true}).view({1, 4}), 0);
  const std::string png = field(field(logged().at(0), 4).get_view(), 4).get_bytes();
  const Tensor decoded = vision::decode_image(std::vector<std::uint8_t>(png.begin(), png.end()));
  EXPECT_THAT(decoded[0], HasValues({0, 127, 255, 0}));
}

TEST_F(EventFiles, BadInputIsRefusedAndLeavesTheFileWhole) {
  tensorboard::SummaryWriter writer(folder);
  EXPECT_FAILS(writer.add_scalar("caf\xE9", 1, 0), Value, "a tag must be UTF-8");
  EXPECT_FAILS(writer.add_scalar("", 1, 0), Value, "not empty");
  EXPECT_FAILS(writer.add_histogram("z", ones({1}, {DType::Complex64}), 0), DType, "must be real");
  EXPECT_FAILS(writer.add_image("last", ones({8, 8, 3}), 0), Shape, "unlike [8, 8, 3]");
  EXPECT_FAILS(writer.add_image("none", ones({3, 0, 4}), 0), Shape, "not empty");
  writer.add_scalar("café", 1, 0);
  writer.close();
  writer.close();
  EXPECT_FAILS(writer.add_scalar("late", 1, 0), Value, "the writer is closed");
  EXPECT_THAT(logged_tags(), ElementsAre("café"));
  EXPECT_FAILS(tensorboard::SummaryWriter(only_file() / "run"), Io, "cannot create");
}

TEST_F(EventFiles, ThreadsShareAWriter) {
  tensorboard::SummaryWriter writer(folder);
  const auto log = [&](const std::string& tag) {
    for (int step = 0; step < 200; ++step) writer.add_scalar(tag, step, step);
  };
  std::thread other(log, "a longer tag");
  log("short");
  other.join();
  EXPECT_EQ(std::ranges::count(logged_tags(), "short"), 200);
  EXPECT_EQ(logged().size(), 400U);
}

TEST_F(EventFiles, EachWriterHasAFileOfItsOwn) {
  const tensorboard::SummaryWriter first(folder / "a" / "run");
  const tensorboard::SummaryWriter second(folder / "a" / "run");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder / "a" / "run"), {}), 2);
}

}  // namespace
}  // namespace wick
