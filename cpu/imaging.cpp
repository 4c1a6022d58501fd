#include <Eigen/Core>

#include "core/imaging/filter_passes.h"
#include "core/imaging/frames/frame.h"
#include "cpu/passes.h"

namespace unscatter::cpu {

template <>
void run_items(const MultiplySpectra& pass, std::int64_t first, std::int64_t end) {
  const NoiseFilter& filter = pass.filter;
  for (auto slice = static_cast<int>(first); slice < end; ++slice) {
    const int start = filter.slice_start(slice);
    const int count = filter.slice_start(slice + 1) - start;
    const Eigen::Map<const Eigen::MatrixXf> spectra(filter.spectra + (start * filter.bands),
                                                    filter.bands, count);
    Eigen::Map<Eigen::MatrixXf> products(filter.products + (slice * filter.bands * filter.bands),
                                         filter.bands, filter.bands);
    products.setZero();
    if (count > 0) {
      // Eigen stores by columns, so its upper triangle is the filter's lower one.
      products.selfadjointView<Eigen::Upper>().rankUpdate(spectra);
    }
  }
}

Kernels imaging_kernels() {
  return compile(FilterPasses() + FramePasses::Kinds());
}

}  // namespace unscatter::cpu
