// Most of libFuzzer's own mutations move bytes, after which every offset in a file is wrong. So
// half of the time one number is changed in place, to where arithmetic tends to go wrong.
#include <cstdint>
#include <cstring>
#include <random>

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage): libFuzzer's names
extern "C" [[gnu::weak]] std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size,
                                                      std::size_t most);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  std::minstd_rand random(seed);
  if (size < 16 || random() % 2 == 0) return LLVMFuzzerMutate(data, size, most);

  const std::size_t width = std::size_t{1} << (random() % 4);
  std::size_t at = 1 + (random() % (size - width));
  if (random() % 2 == 0) at -= (at - 1) % width;  // as it is after the byte that picks the step
  std::uint64_t old = 0;
  std::memcpy(&old, data + at, width);
  const std::uint64_t sign = std::uint64_t{1} << ((8 * width) - 1);
  const std::uint64_t landmarks[] = {0, sign, old, old,
                                     std::uint64_t{1} << (random() % (8 * width))};
  const std::uint64_t distance = random() % (random() % 2 == 0 ? 2 : 64);
  const std::uint64_t value =
      landmarks[random() % std::size(landmarks)] + (random() % 2 == 0 ? distance : -distance);
  std::memcpy(data + at, &value, width);
  return size;
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)
