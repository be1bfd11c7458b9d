#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <limits>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "dverg/threads.h"

namespace dverg {
namespace {

std::atomic<unsigned> most_threads = 0;

}  // namespace

void set_thread_limit(unsigned threads) { most_threads = threads; }
unsigned thread_limit() { return most_threads; }

unsigned thread_count(unsigned requested) {
  if (requested != 0) return requested;
  static const unsigned cores = [] {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1U;
    return static_cast<unsigned>(CPU_COUNT(&allowed));
  }();
  return cores;
}

void parallel_for(std::size_t tasks, unsigned threads,
                  const std::function<void(std::size_t, unsigned)>& work) {
  std::atomic<std::size_t> next = 0;
  std::mutex failure_mutex;
  std::size_t failed_task = tasks;
  std::exception_ptr failure;

  const auto run = [&](unsigned worker) {
    for (std::size_t task = next++; task < tasks; task = next++) {
      try {
        work(task, worker);
      } catch (...) {
        next = tasks;
        const std::scoped_lock lock(failure_mutex);
        if (task < failed_task) {
          failed_task = task;
          failure = std::current_exception();
        }
      }
    }
  };

  {
    std::vector<std::jthread> others;
    // The limit may change at any time, so it must not bear on how callers size their buffers.
    std::size_t workers = std::min<std::size_t>(thread_count(threads), tasks);
    if (const unsigned limit = thread_limit()) workers = std::min<std::size_t>(workers, limit);
    for (unsigned worker = 1; worker < workers; ++worker) {
      try {
        others.emplace_back(run, worker);
      } catch (const std::system_error&) {
        break;  // The system allows no more threads; those that run share the tasks.
      }
    }
    run(0);
  }
  if (failure) std::rethrow_exception(failure);
}

void parallel_in_order(std::size_t tasks, unsigned threads,
                       const std::function<void(std::size_t, unsigned)>& produce,
                       const std::function<void(std::size_t, unsigned)>& consume) {
  constexpr std::size_t abandoned = std::numeric_limits<std::size_t>::max();
  std::atomic<std::size_t> turn = 0;
  const auto await_turn = [&](std::size_t task) {
    std::size_t now = turn;
    for (; now != task && now != abandoned; now = turn) turn.wait(now);
    return now == task;
  };
  const auto pass_turn = [&](std::size_t to) {
    turn = to;
    turn.notify_all();
  };

  parallel_for(tasks, threads, [&](std::size_t task, unsigned worker) {
    try {
      produce(task, worker);
      if (!await_turn(task)) return;
      consume(task, worker);
      pass_turn(task + 1);
    } catch (...) {
      // Earlier tasks still finish, so what comes out before a failure never depends on timing.
      if (await_turn(task)) pass_turn(abandoned);
      throw;
    }
  });
}

}  // namespace dverg
