#include "cpu/noise_filter.h"

#include <Eigen/Core>

#include "core/base/stopwatch.h"
#include "cpu/line_kernels.h"

namespace unscatter::cpu {
namespace {

void multiply(const NoiseFilter& filter, int slice) {
  const int first = filter.slice_start(slice);
  const int count = filter.slice_start(slice + 1) - first;
  const Eigen::Map<const Eigen::MatrixXf> spectra(filter.spectra + (first * filter.bands),
                                                  filter.bands, count);
  Eigen::Map<Eigen::MatrixXf> products(filter.products + (slice * filter.bands * filter.bands),
                                       filter.bands, filter.bands);
  products.setZero();
  if (count > 0) {
    // Eigen stores by columns, so its upper triangle is the filter's lower one.
    products.selfadjointView<Eigen::Upper>().rankUpdate(spectra);
  }
}

}  // namespace

LineFilter::LineFilter(const skin::LinePlan& plan, ThreadPool& pool)
    : pool_(&pool),
      filter_(NoiseFilter::allocate(memory_, plan.format.pixels, plan.filter_bands)),
      filtered_{.camera = plan.format,
                .block = memory_.zeros<float>(FilteredLine::words(plan.format))} {}

FilteredLine LineFilter::run(const CalibratedLine& line, StepObserver& observer) {
  const auto spread = [&](Step step, int items, int per_task, auto work) {
    const Stopwatch stopwatch;
    pool_->for_each((items + per_task - 1) / per_task, [&](int task) {
      for (int item = task * per_task; item < std::min(items, (task + 1) * per_task); ++item) {
        work(item);
      }
    });
    observer.record(step, stopwatch.seconds());
  };
  constexpr int kTaskBands = 16;
  spread(Step::kFilterGather, filter_.pixels, kTaskPixels,
         [&](int pixel) { filter_.gather(Alone{}, line, pixel); });
  spread(Step::kFilterProducts, NoiseFilter::kSlices, 1,
         [&](int slice) { multiply(filter_, slice); });
  spread(Step::kFilterUpdate, filter_.bands, kTaskBands,
         [&](int band) { filter_.update(Alone{}, band); });
  spread(Step::kFilterBasis, 1, 1, [&](int /*only*/) {
    for (int k = 0; k < NoiseFilter::kComponents; ++k) {
      for (int earlier = 0; earlier < k; ++earlier) {
        filter_.orthogonalise(Alone{}, k, earlier);
      }
      filter_.adopt(Alone{}, k);
    }
  });
  spread(Step::kFilterApply, filter_.pixels, kTaskPixels,
         [&](int pixel) { filter_.apply(Alone{}, line, pixel, filtered_); });
  return filtered_;
}

}  // namespace unscatter::cpu
