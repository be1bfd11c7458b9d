#include <gmock/gmock.h>

#include <atomic>
#include <numeric>
#include <thread>

#include "base/parallel.h"
#include "base/region.h"
#include "support/errors.h"

namespace dverg::test {
namespace {

using testing::Each;
using testing::StrEq;
using testing::ThrowsMessage;

constexpr unsigned threads = 8;

void fail_from(std::size_t first, std::size_t task) {
  // The lowest failure comes late, so that the others get there first.
  if (task == first) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  if (task >= first) throw std::runtime_error(std::to_string(task));
}

std::vector<std::size_t> numbers_below(std::size_t count) {
  std::vector<std::size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TEST(ParallelFor, RunsEachTaskOnce) {
  for (const std::size_t tasks : {0, 1, 1000}) {
    std::vector<int> runs(tasks);
    parallel_for(tasks, threads, [&](std::size_t task, unsigned worker) {
      EXPECT_LT(worker, std::min<std::size_t>(threads, tasks));
      ++runs.at(task);
    });
    EXPECT_THAT(runs, Each(1));
  }
}

TEST(ParallelFor, StopsAtAFailureAndRethrowsTheLowest) {
  std::atomic<std::size_t> started = 0;
  const auto work = [&](std::size_t task, unsigned) {
    ++started;
    fail_from(20, task);
  };
  EXPECT_THAT([&] { parallel_for(1000, threads, work); },
              ThrowsMessage<std::runtime_error>(StrEq("20")));
  EXPECT_LE(started, 20 + threads);
}

TEST(ParallelInOrder, ConsumesInOrderWhatTheSameWorkerProduced) {
  std::vector<std::size_t> buffers(threads);
  std::vector<std::size_t> consumed;
  parallel_in_order(
      300, threads, [&](std::size_t task, unsigned worker) { buffers.at(worker) = task; },
      [&](std::size_t, unsigned worker) { consumed.push_back(buffers.at(worker)); });
  EXPECT_EQ(consumed, numbers_below(300));
}

TEST(ParallelInOrder, ConsumesExactlyTheTasksBeforeAFailure) {
  for (const bool fails_to_produce : {true, false}) {
    std::vector<std::size_t> consumed;
    const auto produce = [&](std::size_t task, unsigned) {
      if (fails_to_produce) fail_from(20, task);
    };
    const auto consume = [&](std::size_t task, unsigned) {
      fail_from(20, task);
      consumed.push_back(task);
    };
    EXPECT_THAT([&] { parallel_in_order(300, threads, produce, consume); },
                ThrowsMessage<std::runtime_error>(StrEq("20")));
    EXPECT_EQ(consumed, numbers_below(20));
  }
}

// Fills 100 bytes a step, each with the low bits of its offset, and is damaged from `sound` on.
Region counting_region(std::size_t size, std::size_t sound, std::size_t& steps) {
  return {{}, size, std::endian::little, [sound, &steps](auto buffer, std::size_t filled) {
            ++steps;
            if (filled >= sound) throw Error(ErrorCode::malformed, "damaged");
            for (std::size_t i = filled; i < filled + 100; ++i) {
              buffer[i] = static_cast<std::uint8_t>(i);
            }
            return filled + 100;
          }};
}

TEST(Region, FillsOnlyAsFarAsItIsRead) {
  std::size_t steps = 0;
  const Region region = counting_region(1000, 1000, steps);
  EXPECT_EQ(region.bytes(99, 1)[0], 99);
  EXPECT_EQ(region.filled(), 100U);
  EXPECT_EQ(region.string_at(1).size(), 255U);
  EXPECT_EQ(region.filled(), 300U);
  EXPECT_EQ(error_of([&] { region.string_at(800); }), ErrorCode::truncated);
}

TEST(Region, IsFilledOnceForManyReadersAndKeepsWhatCameBeforeAFailure) {
  constexpr std::size_t sound = 50'000;
  std::size_t steps = 0;
  const Region region = counting_region(2 * sound, sound, steps);
  parallel_for(threads, threads, [&](std::size_t task, unsigned) {
    for (std::size_t offset = task; offset < sound; offset += 97) {
      ASSERT_EQ(region.bytes(offset, 1)[0], offset % 256);
    }
    EXPECT_EQ(error_of([&] { region.bytes(); }), ErrorCode::malformed);
    EXPECT_EQ(region.bytes(0, sound).back(), (sound - 1) % 256);
  });
  EXPECT_EQ(steps, (sound / 100) + 1);
}

}  // namespace
}  // namespace dverg::test
