#include <map>

#include "support/testing.hpp"

namespace wick {
namespace {

using testing::HasSubstr;
using Profiling = WithFolder;

std::map<std::string, OpTotals> by_name(const Profile& profile) {
  std::map<std::string, OpTotals> ops;
  for (const OpTotals& op : profile.key_averages()) ops[op.name] = op;
  return ops;
}

TEST_F(Profiling, AnOpCountsWithItsPartsAndItsGradientApart) {
  const Tensor x = ones({5, 4}, {.requires_grad = true});
  const Profile profile;
  {
    const Profiler profiler(profile);
    (void)logsumexp(x, 1);
    sum(exp(exp(x))).backward();
  }
  (void)sin(x);
  const auto ops = by_name(profile);
  EXPECT_EQ(ops.at("logsumexp").calls, 1);
  EXPECT_EQ(ops.at("exp").calls, 2);
  EXPECT_EQ(ops.at("exp").allocated_bytes, 2 * 20 * 4);
  EXPECT_EQ(ops.at("exp backward").calls, 2);
  EXPECT_FALSE(ops.contains("mul") || ops.contains("sin"));
  EXPECT_TRUE(std::ranges::is_sorted(profile.key_averages(), std::greater(), &OpTotals::seconds));
  EXPECT_THAT(profile.table(), HasSubstr("\nexp backward "));
}

TEST_F(Profiling, GoesOnAfterAnErrorAndAnInnerProfiler) {
  const Tensor x = ones({2});
  const Profile outer;
  const Profile inner;
  const Profiler profiler(outer);
  EXPECT_THROW((void)matmul(x, ones({3})), Error);
  {
    const Profiler nested(inner);
    (void)cos(x);
  }
  (void)sin(x);
  EXPECT_THAT(by_name(outer),
              ElementsAre(testing::Key("matmul"), testing::Key("ones"), testing::Key("sin")));
  EXPECT_THAT(by_name(inner), ElementsAre(testing::Key("cos")));
}

TEST_F(Profiling, TheTraceHasEachCallAndTheMemoryAfterIt) {
  const Profile profile;
  {
    const Profiler profiler(profile);
    (void)ones({250});
  }
  profile.export_chrome_trace(folder / "trace.json");
  const std::string trace = read(folder / "trace.json");
  EXPECT_THAT(trace, testing::ContainsRegex(R"("ph":"X".*"name":"ones".*"allocated_bytes":10..)"));
  EXPECT_THAT(trace, HasSubstr(R"("ph":"C","pid":1,"name":"cpu")"));
  EXPECT_FAILS(profile.export_chrome_trace(folder / "missing/trace.json"), Io, "missing");
}

}  // namespace
}  // namespace wick
