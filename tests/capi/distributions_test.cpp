#include <cmath>

#include "support/c_abi.hpp"

namespace wick {
namespace {

using CDistributions = CAbi;

wick_values listed_values(const std::vector<wick_value>& values) {
  return {values.data(), std::ssize(values)};
}

TEST_F(CDistributions, TakeParametersByPositionOrByName) {
  const wick_value loc = wick_value_of(WICK_VALUE_TENSOR, static_cast<int64_t>(make({1, 2})));
  const std::vector p{loc, wick_float(2)};
  const std::vector q{wick_named("scale", wick_int(2)), wick_named("loc", wick_int(0))};
  OK(wick_distribution_call("Normal", listed_values(p), "icdf", listed_values({wick_float(0.5)}),
                            &y));
  EXPECT_THAT(values_of(y), ElementsAre(1, 2));
  OK(wick_kl_divergence("Normal", listed_values(p), "Normal", listed_values(q), &y));
  EXPECT_THAT(values_of(y), ElementsAre(0.125, 0.5));
  OK(wick_distribution_call("StudentT", listed_values({wick_int(4)}), "variance", {}, &y));
  EXPECT_THAT(values_of(y), ElementsAre(2));

  wick_ints batch{};
  wick_ints event{};
  wick_bool has_rsample = 0;
  OK(wick_distribution_describe("Dirichlet", listed_values({loc}), &batch, &event, &has_rsample));
  EXPECT_EQ(batch.count, 0);
  EXPECT_THAT(std::vector(event.items, event.items + event.count), ElementsAre(2));
  EXPECT_EQ(has_rsample, 1);
  for (const wick_ints& shape : {batch, event}) wick_buffer_free(shape.items);
}

TEST_F(CDistributions, RefuseWhatTheyDoNotKnow) {
  const std::vector one{wick_int(1)};
  const wick_values rate = listed_values(one);
  REFUSED(wick_distribution_call("Zipf", rate, "mean", {}, &y), VALUE, R"(no distribution "Zipf")");
  REFUSED(wick_distribution_call("Poisson", rate, "skew", {}, &y), VALUE, R"(no method "skew")");
  REFUSED(wick_distribution_call("Poisson", rate, "probs", {}, &y), VALUE, "Poisson has no such");
  REFUSED(wick_distribution_call("Gamma", rate, "mean", {}, &y), VALUE, "rate");
  REFUSED(wick_distribution_call("Bernoulli", {}, "mean", {}, &y), VALUE, "exactly one of probs");
  REFUSED(wick_distribution_call(nullptr, rate, "mean", {}, &y), VALUE, "null pointer");
  REFUSED(wick_kl_divergence("Poisson", rate, "Poisson", rate, nullptr), VALUE, "null pointer");
}

}  // namespace
}  // namespace wick
