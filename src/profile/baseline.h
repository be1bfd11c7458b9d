// An earlier profile, read from a pprof file, to compare with.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace dverg::profile {

struct Baseline {
  struct Function {
    std::string name;    // as `NameStyle::qualified` gives it
    std::string module;  // the file's name, without its folder
  };
  struct Stack {
    std::vector<std::uint32_t> functions;  // innermost first, inlined ones included
    std::uint64_t weight = 0;
  };

  std::string path{};
  std::string event{};
  bool counts_time = false;                  // weights are nanoseconds
  std::optional<std::uint64_t> wall_time{};  // nanoseconds
  std::uint64_t period = 1;                  // the weight of one sample, on average
  std::vector<Function> functions{};
  std::vector<Stack> stacks{};
};

// Takes the file's default sample type. Throws `Error` if the file is unusable.
Baseline read_baseline(const std::string& path);

}  // namespace dverg::profile
