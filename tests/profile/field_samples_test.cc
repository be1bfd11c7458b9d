#include "profile/field_samples.h"

#include <gtest/gtest.h>

#include "profile/limits.h"

namespace dverg::profile {
namespace {

// Two threads take turns. Returns the ordinals that are kept.
std::vector<std::uint64_t> kept_of(std::uint64_t count, unsigned workers) {
  module::AddressSpaceBuilder space;
  space.map({0x1000, 0x2000, 0,
             std::make_shared<module::Image>(module::Image::Kind::file, "app", "", nullptr)});
  FieldSamples samples(workers);
  for (std::uint64_t ordinal = 0; ordinal < count; ++ordinal) {
    samples.add({.tid = static_cast<std::int32_t>(ordinal % 2),
                 .precise_address = 0x1010,
                 .data_address = 0x8000,
                 .user_space = space.snapshot().get()},
                ordinal, static_cast<unsigned>(ordinal / 256) % workers);
  }
  const auto sites = samples.sites();
  EXPECT_EQ(sites.size(), 1);
  EXPECT_EQ(sites.begin()->first.offset, 0x10);
  EXPECT_EQ(sites.begin()->second.samples, count);
  std::vector<std::uint64_t> ordinals;
  for (const Sighting* sighting : samples.sightings()) ordinals.push_back(sighting->ordinal);
  return ordinals;
}

TEST(FieldSamples, KeepsEverySightingOfAShortSource) { EXPECT_EQ(kept_of(1000, 2).size(), 1000); }

TEST(FieldSamples, ThinsALongSourceEvenlyAndAlikeForAnyWorkers) {
  constexpr std::uint64_t count = 5 * limits::kept_sightings;
  const std::vector<std::uint64_t> kept = kept_of(count, 1);
  EXPECT_EQ(kept, kept_of(count, 3));
  EXPECT_LE(kept.size(), limits::kept_sightings);
  EXPECT_GE(kept.size(), limits::kept_sightings / 2);
  const auto share = [&](const auto& test) {
    return static_cast<double>(std::ranges::count_if(kept, test)) /
           static_cast<double>(kept.size());
  };
  EXPECT_NEAR(share([](std::uint64_t ordinal) { return ordinal % 2 == 0; }), 0.5, 0.02);
  EXPECT_NEAR(share([](std::uint64_t ordinal) { return ordinal < count / 2; }), 0.5, 0.02);
}

}  // namespace
}  // namespace dverg::profile
