#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <new>
#include <type_traits>

namespace dverg {

// A value that the first caller builds while the others wait. After that, reading it takes no
// lock. If building throws, every caller gets that exception, and the work is not repeated.
template <typename T>
class Lazy {
 public:
  // User-provided, as the union's member is not constructed until it is built.
  Lazy() {}  // NOLINT(modernize-use-equals-default)
  Lazy(const Lazy&) = delete;
  Lazy& operator=(const Lazy&) = delete;
  ~Lazy() {
    if (is_built()) value.~T();
  }

  template <typename Build>
  const T& get(const Build& build) const {
    if (!is_built()) [[unlikely]]
      build_once(build);
    return value;
  }

  bool is_built() const { return built_.load(std::memory_order_acquire); }
  const T* if_built() const { return is_built() ? &value : nullptr; }

 private:
  template <typename Build>
  [[gnu::noinline]] void build_once(const Build& build) const {
    const std::scoped_lock lock(mutex_);
    if (is_built()) return;
    if (failure_) std::rethrow_exception(failure_);
    try {
      ::new (static_cast<void*>(&value)) T(build());
    } catch (const std::bad_alloc&) {
      throw;  // which says nothing about the input, so a later caller may succeed
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
    built_.store(true, std::memory_order_release);
  }

  mutable std::atomic<bool> built_ = false;
  union {
    mutable T value;
  };
  mutable std::mutex mutex_;
  mutable std::exception_ptr failure_;
};

// A pointer-sized `Lazy` for tables that exist by the million, whose values live in an arena.
// Threads that race may each build one; the values are equal, and the first is kept.
template <typename T>
class LazyPointer {
 public:
  template <typename Build>
  const T& get(const Build& build) const {
    const T* known = pointer_.load(std::memory_order_acquire);
    if (known != nullptr) [[likely]]
      return *known;
    const T* built = build();
    return pointer_.compare_exchange_strong(known, built) ? *built : *known;
  }

 private:
  mutable std::atomic<const T*> pointer_ = nullptr;
};

}  // namespace dverg
