// mcml::RandomStream's generator for a register of photons. Only for files that are compiled once
// for each instruction set.
//
// A compiler that is left to vectorise Random123 packs the 32-bit words after each multiplication,
// which takes longer than the rest. Here each word keeps the low half of a 64-bit lane throughout.
#pragma once

#include "core/mcml/photon/random.h"
#include "cpu/lanes.h"

namespace unscatter::cpu::UNSCATTER_SIMD {

using WideLanes = std::array<std::uint64_t, kLanes>;

/// The four words of each lane's draw. Their high halves mean nothing.
inline std::array<WideLanes, 4> philox(const mcml::RandomStream& random, const WideLanes& photons,
                                       const WideLanes& numbers) {
  const hn::ScalableTag<std::uint64_t> wide;
  const hn::ScalableTag<std::uint32_t> narrow;
  const auto times = [&](auto word, std::uint32_t factor) {
    return hn::MulEven(hn::BitCast(narrow, word), hn::Set(narrow, factor));
  };
  const auto mixed = [&](auto product, auto word, std::uint64_t key) {
    return hn::Xor(hn::ShiftRight<32>(product), hn::Xor(word, hn::Set(wide, key)));
  };
  std::array<WideLanes, 4> drawn;
  UNSCATTER_UNROLL
  for (std::size_t lane = 0; lane < kLanes; lane += hn::MaxLanes(wide)) {
    const auto photon = hn::LoadU(wide, &photons[lane]);
    std::array words{photon, hn::ShiftRight<32>(photon), hn::LoadU(wide, &numbers[lane]),
                     hn::Set(wide, random.stream)};
    UNSCATTER_UNROLL
    for (const philox4x32_key_t& key : random.keys) {
      const auto first = times(words[0], PHILOX_M4x32_0);
      const auto second = times(words[2], PHILOX_M4x32_1);
      words = {mixed(second, words[1], key.v[0]), second, mixed(first, words[3], key.v[1]), first};
    }
    UNSCATTER_UNROLL
    for (std::size_t i = 0; i < words.size(); ++i) {
      hn::StoreU(words[i], wide, &drawn[i][lane]);
    }
  }
  return drawn;
}

}  // namespace unscatter::cpu::UNSCATTER_SIMD
