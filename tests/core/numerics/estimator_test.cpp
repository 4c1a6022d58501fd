#include "core/numerics/estimator.h"

#include <functional>
#include <numeric>

#include <gmock/gmock.h>

#include "tests/support/skins.h"

namespace unscatter {
namespace {

/// Each row has the derivatives, and then the residual.
using Rows = std::vector<std::vector<double>>;

class Problem {
 public:
  explicit Problem(std::vector<Unknown> unknowns) : unknowns_(std::move(unknowns)) {}

  [[nodiscard]] Minimum<double> solve(
      const std::vector<double>& start, int rows, double least_variance,
      const std::function<Rows(const TeamVector<double>&)>& linearise) const {
    std::ranges::copy(start, estimator.x().elements.begin());
    const Search<double> search{.rows = rows,
                                .freedom = 1.0 * rows,
                                .least_variance = least_variance,
                                .tolerance = 1e-8F,
                                .max_evaluations = 200};
    const auto fill = [&](int first) {
      const Rows all = linearise(estimator.trial());
      for (int row = first; row < std::min(rows, first + kTeamWidth); ++row) {
        for (int column = 0; const double element : all[row]) {
          estimator.jacobian()[column++][row - first] = element;
        }
      }
    };
    return estimator.minimise(search, true, fill, [](const auto&) { return false; });
  }

 private:
  std::vector<Unknown> unknowns_;
  std::vector<TeamVector<double>> memory_ =
      std::vector<TeamVector<double>>(Estimator<double, Alone>::vectors_for(kMaxUnknowns));

 public:
  Estimator<double, Alone> estimator{
      {}, memory_.data(), unknowns_.data(), static_cast<int>(unknowns_.size())};
};

Rows rosenbrock(const TeamVector<double>& p) {
  return {{-20 * p[0], 10, -10 * (p[1] - p[0] * p[0])}, {1, 0, 1 - p[0]}};
}

TEST(Estimator, FollowsRosenbrocksValley) {
  const Problem problem({{-2, 2, 1}, {-2, 2, 1}});
  EXPECT_TRUE(problem.solve({-1.2, 1}, 2, 1e-12, rosenbrock).ended);
  EXPECT_NEAR(problem.estimator.x()[0], 1, 1e-7);
  EXPECT_NEAR(problem.estimator.x()[1], 1, 1e-7);
}

TEST(Estimator, StopsExactlyOnABoundAndSolvesTheRest) {
  const Problem problem({{-2, 0.5, 1}, {-2, 2, 1}});
  EXPECT_TRUE(problem.solve({-1.2, 1}, 2, 1e-12, rosenbrock).ended);
  EXPECT_EQ(problem.estimator.x()[0], 0.5);
  EXPECT_NEAR(problem.estimator.x()[1], 0.25, 1e-7);
}

TEST(Estimator, GivesTheClosedFormsPosteriorOfAGaussianMean) {
  // Forty readings of 3 with a variance of 10, and a prior of 1 +- 0.5.
  const Problem problem(
      {{.low = -9, .high = 9, .longest_step = 9, .prior_centre = 1, .prior_precision = 4}});
  const Minimum<double> found =
      problem.solve({0}, 40, 10, [](const auto& p) { return Rows(40, {1, 3 - p[0]}); });
  EXPECT_NEAR(problem.estimator.x()[0], 2, 1e-9);
  EXPECT_NEAR(found.prior, 4, 1e-6);
  EXPECT_NEAR(problem.estimator.posterior(found.variance).covariance(0, 0), 1.0 / 8, 1e-12);
}

TEST(Estimator, APriorLetsGoBeyondItsKnee) {
  // The cost is 4 (x - 30)^2 + 4 (1 + ln x^2). A Gaussian would hold x at 15.
  const Problem problem(
      {{.low = -99, .high = 99, .longest_step = 99, .prior_precision = 4, .prior_knee = 1}});
  const Minimum<double> found =
      problem.solve({0}, 40, 10, [](const auto& p) { return Rows(40, {1, 30 - p[0]}); });
  const double x = 15 + std::sqrt(224.0);
  EXPECT_NEAR(problem.estimator.x()[0], x, 1e-4);
  EXPECT_NEAR(found.prior, 4 * (1 + std::log(x * x)), 1e-3);
}

TEST(Estimator, FindsRedundantUnknownsUnlessOneHasAPrior) {
  for (const float precision : {0.0F, 1.0F}) {
    const Problem problem({{-9, 9, 9}, {-9, 9, 9, 0, precision}});
    std::ignore = problem.solve({0, 0}, 3, 1,
                                [](const auto& p) { return Rows(3, {1, 2, 1 - p[0] - 2 * p[1]}); });
    const auto posterior = problem.estimator.posterior(1);
    EXPECT_EQ(posterior.determined, precision > 0);
    EXPECT_EQ(posterior.inflation(0) > 1e5, precision == 0);
  }
}

TEST(Estimator, MeetsTheOptimalityConditionsOfRandomBoundedProblems) {
  test::Draw draw(3);
  for (int trial = 0; trial < 200; ++trial) {
    const int count = 1 + draw.below(kMaxUnknowns);
    const int rows = count + 1 + draw.below(60);
    Rows data(rows, std::vector<double>(count + 1));
    for (std::vector<double>& row : data) {
      const double common = draw.normal(2);
      std::ranges::generate(row, [&] { return common + draw.normal(1); });
    }
    const auto linearise = [&](const TeamVector<double>& p) {
      Rows now = data;
      for (std::vector<double>& row : now) {
        row[count] -= std::inner_product(row.begin(), row.end() - 1, p.elements.begin(), 0.0);
      }
      return now;
    };
    const Problem problem(
        std::vector<Unknown>(count, {.low = 0, .high = 0.125, .longest_step = 1}));
    ASSERT_TRUE(problem.solve(std::vector<double>(count), rows, 1e-12, linearise).ended);
    const TeamVector<double>& x = problem.estimator.x();
    const Rows left = linearise(x);
    for (int i = 0; i < count; ++i) {
      double force = 0;
      for (const std::vector<double>& row : left) {
        force += row[i] * row[count];
      }
      EXPECT_TRUE(std::abs(force) < 1e-6 || x[i] == (force < 0 ? 0 : 0.125))
          << trial << ": " << force;
    }
  }
}

}  // namespace
}  // namespace unscatter
