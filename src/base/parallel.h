// Threads are started for one job and joined at its end. That costs about 50 microseconds, while
// loading a pool library would cost every run of the command a millisecond.
#pragma once

#include <cstddef>
#include <functional>

namespace dverg {

// `requested`, or the number of cores that this process may use if that is 0.
unsigned thread_count(unsigned requested);

// Runs `work(task, worker)` for each task below `tasks`, starting them in order. `worker` is below
// `thread_count(threads)` and tells the threads apart. The caller's thread is worker 0, and a
// single task starts no thread. After an exception no further task starts, and the exception of
// the lowest task is rethrown.
void parallel_for(std::size_t tasks, unsigned threads,
                  const std::function<void(std::size_t task, unsigned worker)>& work);

// As above, but each `produce` is followed on the same worker by `consume`, and those run one at a
// time, in task order. So a buffer for each worker is enough to write ordered output.
void parallel_in_order(std::size_t tasks, unsigned threads,
                       const std::function<void(std::size_t task, unsigned worker)>& produce,
                       const std::function<void(std::size_t task, unsigned worker)>& consume);

}  // namespace dverg
