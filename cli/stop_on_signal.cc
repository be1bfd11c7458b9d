#include "stop_on_signal.h"

#include <array>
#include <atomic>
#include <csignal>
#include <ctime>
#include <utility>

#include "output.h"

namespace dverg::cli {
namespace {

constexpr std::array numbers = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};

constinit std::atomic<const std::function<void()>*> stopper;
constinit std::atomic<std::time_t> first_time;
constinit std::atomic<bool> is_pipe_broken;
std::array<struct sigaction, SIGTERM + 1> previous;

void handle(int number) {
  constexpr std::time_t patience = 2;
  const std::time_t now = std::time(nullptr);
  StopOnSignal::stop_now();
  if (number == SIGPIPE) {
    is_pipe_broken = true;
  } else if (first_time == 0) {
    first_time = now;
  } else if (now - first_time >= patience) {
    remove_unfinished_file();
    ::sigaction(number, &previous[number], nullptr);
    std::raise(number);
  }
}

}  // namespace

StopOnSignal::StopOnSignal(std::function<void()> stop) : stop_(std::move(stop)) {
  std::signal(SIGCHLD, SIG_DFL);  // where it is ignored, the command's status is thrown away
  stopper = &stop_;
  struct sigaction action{};
  action.sa_handler = handle;
  action.sa_flags = SA_RESTART;
  for (const int number : numbers) {
    ::sigaction(number, nullptr, &previous[number]);
    // What the caller chose to ignore, as nohup does, stays ignored.
    if (previous[number].sa_handler != SIG_IGN) ::sigaction(number, &action, nullptr);
  }
}

StopOnSignal::~StopOnSignal() {
  for (const int number : numbers) ::sigaction(number, &previous[number], nullptr);
  stopper = nullptr;
  if (is_pipe_broken) std::raise(SIGPIPE);
}

bool StopOnSignal::stop_now() {
  const std::function<void()>* const stop = stopper;
  if (stop != nullptr) (*stop)();
  return stop != nullptr;
}

}  // namespace dverg::cli
