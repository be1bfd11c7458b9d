#include "base/stack.h"

#include <pthread.h>

#include <cstdint>
#include <future>
#include <new>

#include "dverg/error.h"

namespace dverg {
namespace {

// What any caller is taken to have.
constexpr std::size_t usual_stack = std::size_t{96} << 10;

struct Stack {
  void* bottom = nullptr;
  std::size_t size = 0;
};

Stack own_stack() {
  Stack stack;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return stack;
  pthread_attr_getstack(&attributes, &stack.bottom, &stack.size);
  pthread_attr_destroy(&attributes);
  return stack;
}

// 0 on a stack that is not the thread's own, as a coroutine's.
std::size_t stack_room() {
  static thread_local const Stack stack = own_stack();
  const std::size_t room = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) -
                           reinterpret_cast<std::uintptr_t>(stack.bottom);
  return room < stack.size ? room : 0;
}

}  // namespace

void run_with_stack(std::size_t bytes, const std::function<void()>& work) {
  if (bytes <= usual_stack || bytes + usual_stack <= stack_room()) {
    work();
    return;
  }
  // A thread's own variables lie on its stack too.
  constexpr std::size_t spare = std::size_t{2} << 20;
  using Task = std::packaged_task<void()>;
  Task task(work);
  const auto run = [](void* given) -> void* {
    (*static_cast<Task*>(given))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes + spare);
  pthread_t thread{};
  const int failure = pthread_create(&thread, &attributes, run, &task);
  pthread_attr_destroy(&attributes);
  if (failure != 0) throw std::bad_alloc();
  pthread_join(thread, nullptr);
  task.get_future().get();
}

void check_stack() {
  constexpr std::size_t reserve = std::size_t{48} << 10;
  if (const std::size_t room = stack_room(); room != 0 && room < reserve)
    throw Error(ErrorCode::limit, "types nest too deeply for the thread's stack");
}

}  // namespace dverg
