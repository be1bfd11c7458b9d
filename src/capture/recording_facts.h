// What a recording says of the machine and the files that it was made with. Any of it may be
// missing: perf writes it last.
#pragma once

#include <chrono>
#include <ctime>
#include <map>
#include <optional>
#include <string>

namespace dverg::capture {

struct RecordingFacts {
  using Time = std::chrono::nanoseconds;  // since 1970

  // As uname gives them.
  std::string host{};
  std::string release{};
  std::string machine{};

  std::map<std::string, std::string, std::less<>> build_ids{};  // by path, in hex
  std::string kernel_build_id{};
  std::optional<Time> finished{};  // at the latest
  std::chrono::nanoseconds duration{};

  static RecordingFacts of_this_machine();
  static Time time_of(const timespec& time) {
    return std::chrono::seconds(time.tv_sec) + Time(time.tv_nsec);
  }

  // Empty if there is none.
  std::string build_id_of(std::string_view path) const;
  bool is_from_another_host() const;
  bool is_newer_than_boot() const;
  // By build id, or else by host and release.
  bool is_from_running_kernel() const;
};

}  // namespace dverg::capture
