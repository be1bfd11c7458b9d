// Turns a `StackReader`, which calls back, into something to iterate over. The reader runs on a
// thread of its own that never touches Python, a bounded way ahead of the consumer.
//
// Threads: every method may be called from any thread at any time.
#pragma once

#include <chrono>
#include <condition_variable>
#include <exception>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "dverg/stacks.h"

namespace dverg::python {

// A stack with its own copy of what is valid only during a visit. Variables are not copied: the
// visit waits until this is gone.
class QueuedStack {
 public:
  explicit QueuedStack(const Stack& stack)
      : stack_(stack),
        frames_(stack.frames.begin(), stack.frames.end()),
        places_(stack.places.begin(), stack.places.end()),
        thread_(stack.thread) {
    stack_.frames = frames_;
    stack_.places = places_;
    stack_.thread = thread_;
  }
  QueuedStack(const QueuedStack&) = delete;
  QueuedStack& operator=(const QueuedStack&) = delete;

  const Stack& stack() const { return stack_; }
  std::future<void> end_of_life() { return life_.emplace().get_future(); }

 private:
  Stack stack_;
  std::vector<StackFrame> frames_;
  std::vector<const CodePlace*> places_;
  std::string thread_;
  std::optional<std::promise<void>> life_;  // destroying it makes its future ready
};

class StackQueue {
 public:
  using Stacks = std::vector<std::unique_ptr<QueuedStack>>;

  explicit StackQueue(StackReader reader) : reader_(std::move(reader)) {}
  StackQueue(const StackQueue&) = delete;
  StackQueue& operator=(const StackQueue&) = delete;
  ~StackQueue() { stop(); }

  // No stacks at the end. Nothing if none came for a while, so that the caller can see to signals.
  std::optional<Stacks> take() {
    std::unique_lock lock(mutex_);
    if (!is_iterated_) {
      claim();
      worker_ = std::jthread([this] { produce(); });
      is_iterated_ = true;
    }
    if (!changed_.wait_for(lock, patience, [this] { return is_done_ || !queued_.empty(); })) {
      return std::nullopt;
    }
    if (queued_.empty() && failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    changed_.notify_all();
    return std::exchange(queued_, {});
  }

  void stop() {
    const std::scoped_lock lock(mutex_);
    is_stopped_ = true;
    queued_.clear();
    changed_.notify_all();
  }

  std::string render(StackFormat format) {
    claim_now();
    std::string all;
    finish(reader_.write(format, [&](std::string_view bytes) { all += bytes; }));
    return all;
  }

  std::vector<MappedModule> modules() {
    claim_now();
    std::vector<MappedModule> all = reader_.modules();
    finish(std::nullopt);
    return all;
  }

  std::optional<StackSummary> summary() {
    const std::scoped_lock lock(mutex_);
    return summary_;
  }

  std::vector<Error> take_warnings() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(warnings_, {});
  }

 private:
  struct Stopped : std::exception {};
  static constexpr std::size_t capacity = 1024;
  static constexpr std::chrono::milliseconds patience{100};

  // Only the first to claim the reader ever uses it.
  void claim() {
    if (std::exchange(is_claimed_, true)) {
      throw Error(ErrorCode::invalid_argument, "a source of stacks can be read only once");
    }
  }
  void claim_now() {
    const std::scoped_lock lock(mutex_);
    claim();
  }

  void produce() {
    try {
      finish(reader_.visit([this](const Stack& stack) { push(stack); }));
    } catch (const Stopped&) {
      finish(std::nullopt);
    } catch (...) {
      finish(std::nullopt, std::current_exception());
    }
  }

  void push(const Stack& stack) {
    auto queued = std::make_unique<QueuedStack>(stack);
    const std::future lent = stack.variables.empty() ? std::future<void>() : queued->end_of_life();
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [this] { return is_stopped_ || queued_.size() < capacity; });
      if (is_stopped_) throw Stopped();
      queued_.push_back(std::move(queued));
      if (queued_.size() == 1) changed_.notify_all();
    }
    if (lent.valid()) lent.wait();
  }

  void finish(std::optional<StackSummary> summary, std::exception_ptr failure = nullptr) {
    std::vector<Error> warnings = reader_.take_warnings();
    const std::scoped_lock lock(mutex_);
    summary_ = std::move(summary);
    failure_ = std::move(failure);
    warnings_ = std::move(warnings);
    is_done_ = true;
    changed_.notify_all();
  }

  StackReader reader_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Stacks queued_;
  bool is_claimed_ = false;
  bool is_iterated_ = false;
  bool is_stopped_ = false;
  bool is_done_ = false;
  std::optional<StackSummary> summary_;
  std::exception_ptr failure_;
  std::vector<Error> warnings_;
  std::jthread worker_;  // last, so that it is joined before the rest goes
};

}  // namespace dverg::python
