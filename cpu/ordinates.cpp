#include <Eigen/Core>

#include "core/ordinates/passes.h"
#include "cpu/passes.h"

namespace unscatter::cpu {

/// Column by column, this would wait for memory at every step.
template <>
void run_items(const ordinates::ChangeBasis& pass, std::int64_t first, std::int64_t end) {
  // Block edges are fixed however the pass is split, since Eigen's rounding depends on them.
  constexpr std::int64_t kBlock = 64;
  using Stride = Eigen::OuterStride<>;
  using View = Eigen::Map<const Eigen::MatrixXd, 0, Stride>;
  const View matrix(pass.matrix, pass.out_count, pass.in.count,
                    Stride(ordinates::ChangeBasis::padded(pass.out_count)));
  for (std::int64_t at = (first + kBlock - 1) / kBlock * kBlock; at < end; at += kBlock) {
    const std::int64_t count = std::min(kBlock, pass.in.length - at);
    const Stride stride(pass.in.length);
    Eigen::Map<Eigen::MatrixXd, 0, Stride>(pass.out + at, count, pass.out_count, stride).noalias() =
        View(pass.in.first + at, count, pass.in.count, stride) * matrix.transpose();
  }
}

Kernels ordinates_kernels() {
  return compile(ordinates::Passes());
}

}  // namespace unscatter::cpu
