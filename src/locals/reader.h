// Reads the variables of all frames of stopped threads.
#pragma once

#include <memory>

#include "capture/thread_view.h"

namespace dverg::locals {

// For one thread at a time. The modules must outlive it.
class Reader {
 public:
  Reader(bool inlines, bool is_core);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  // Valid while the reader lives. It keeps nothing of the view.
  StackVariables read(const capture::ThreadView& thread);
  // Does the work that depends only on the code, so that a process need not stand still for it.
  void prepare(const ThreadState& state, const module::AddressSpace& code);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace dverg::locals
