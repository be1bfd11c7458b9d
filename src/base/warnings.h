#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "dverg/error.h"

namespace dverg {

// Collects, from any thread, the faults that did not stop the work. Each is kept once.
class Warnings {
 public:
  void add(const Error& error);

  // Runs `work`. If it throws `Error`, that becomes a warning and the result is false.
  template <typename Work>
  bool guard(const Work& work) {
    try {
      work();
      return true;
    } catch (const Error& error) {
      add(error);
      return false;
    }
  }

  // Those added since the last call, sorted, so that the order does not depend on the threads.
  std::vector<Error> take();

 private:
  std::atomic<bool> any_pending_ = false;
  std::mutex mutex_;
  std::set<std::string> seen_;
  std::vector<Error> pending_;
};

}  // namespace dverg
