// Prints the median seconds that it takes to pass on its own registers, walk a stack about 50
// frames deep, and read every frame. For x86-64.
//
// Usage: walk_own_stack c|c++
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <vector>

#include "dverg/c/unwind.h"
#include "dverg/unwinder.h"

namespace {

constexpr std::size_t capacity = 128;
constexpr int depth = 45;

// x86-64's registers in the order of their DWARF numbers.
constexpr std::array saved_at{REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                              REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                              REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};

struct Sample {
  mcontext_t context{};
  std::vector<std::uint8_t> stack;
};

template <int Depth>
[[gnu::noinline]] void capture(Sample& sample, const void* stack_end) {
  if constexpr (Depth == 0) {
    ucontext_t context;
    getcontext(&context);
    sample.context = context.uc_mcontext;
    const auto* end = static_cast<const std::uint8_t*>(stack_end);
    sample.stack.assign(end - (reinterpret_cast<greg_t>(end) - sample.context.gregs[REG_RSP]), end);
  } else {
    capture<Depth - 1>(sample, stack_end);
    asm volatile("");  // no tail call
  }
}

// `walk` returns a sum of the frames, or 0 if it did not reach the root.
template <typename Walk>
double measure(const Walk& walk) {
  constexpr int walks = 10'000;
  std::vector<double> rounds(21);
  for (double& seconds : rounds) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < walks; ++i) {
      if (walk() == 0) throw std::runtime_error("the walk stopped early");
    }
    seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(rounds);
  return rounds[rounds.size() / 2] / walks;
}

double through_cpp(const Sample& sample) {
  const dverg::AddressSpace space = dverg::AddressSpace::of_process(getpid());
  dverg::Unwinder unwinder;
  dverg::ThreadState thread{dverg::Registers(dverg::Architecture::x86_64),
                            static_cast<std::uint64_t>(sample.context.gregs[REG_RSP]),
                            sample.stack};
  std::vector<dverg::StackFrame> frames(capacity);
  return measure([&] {
    for (std::size_t i = 0; i < saved_at.size(); ++i)
      thread.registers.set(i, sample.context.gregs[saved_at[i]]);
    const dverg::WalkResult walk = unwinder.walk(thread, space, frames);
    std::uint64_t sum = 0;
    for (const dverg::StackFrame& frame : std::span(frames).first(walk.frames))
      sum += frame.instruction() + frame.mapping;
    return walk.end == dverg::StackEnd::root ? sum : 0;
  });
}

void check(dverg_error* error) {
  if (error != nullptr) throw std::runtime_error(dverg_error_message(error));
}

double through_c(const Sample& sample) {
  dverg_cache* cache = nullptr;
  dverg_space* space = nullptr;
  dverg_unwinder* unwinder = nullptr;
  check(dverg_cache_new(nullptr, 0, &cache));
  check(dverg_space_of_process(cache, getpid(), &space));
  check(dverg_unwinder_new(&unwinder));
  dverg_thread thread{};
  thread.stack_address = sample.context.gregs[REG_RSP];
  thread.registers.known = (1 << saved_at.size()) - 1;
  std::vector<dverg_stack_frame> frames(capacity);
  const double seconds = measure([&] {
    for (std::size_t i = 0; i < saved_at.size(); ++i)
      thread.registers.values[i] = sample.context.gregs[saved_at[i]];
    std::size_t count = 0;
    std::uint32_t end = 0;
    check(dverg_unwind(unwinder, space, &thread, sizeof thread, sample.stack.data(),
                       sample.stack.size(), frames.data(), sizeof frames[0], capacity, &count,
                       &end));
    std::uint64_t sum = 0;
    for (const dverg_stack_frame& frame : std::span(frames).first(count))
      sum += frame.address - frame.is_return_address + frame.mapping;
    return end == DVERG_END_ROOT ? sum : 0;
  });
  dverg_unwinder_free(unwinder);
  dverg_space_free(space);
  dverg_cache_free(cache);
  return seconds;
}

}  // namespace

int main(int count, char** words) try {
  const std::string_view language = count == 2 ? words[1] : "";
  if (language != "c" && language != "c++") throw std::runtime_error("usage: walk_own_stack c|c++");
  Sample sample;
  capture<depth>(sample, static_cast<const void*>(words));
  std::cout << (language == "c" ? through_c(sample) : through_cpp(sample)) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
