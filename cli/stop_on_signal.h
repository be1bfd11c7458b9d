#pragma once

#include <functional>

namespace dverg::cli {

// While it lives, a signal ends the work on a running program in good order. One that comes seconds
// after the first does what it would have done, in case the output blocks or the command will not
// end. There is one at a time.
class StopOnSignal {
 public:
  // `stop` must be safe in a signal handler.
  explicit StopOnSignal(std::function<void()> stop);
  StopOnSignal(const StopOnSignal&) = delete;
  StopOnSignal& operator=(const StopOnSignal&) = delete;
  ~StopOnSignal();

  // For another signal's handler. False if there is no work to stop.
  static bool stop_now();

 private:
  std::function<void()> stop_;
};

}  // namespace dverg::cli
