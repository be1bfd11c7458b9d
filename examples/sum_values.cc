// Runs a command, and adds up the integers that a spec reads, by name.
//   sudo sum_values 'write nbytes' ls

#include <cstdint>
#include <iostream>
#include <map>
#include <string>

#include "dverg/error.h"
#include "dverg/trace.h"

int main(int count, char** words) {
  if (count < 3) {
    std::cerr << "usage: sum_values SPEC COMMAND...\n";
    return 2;
  }
  std::map<std::string, std::int64_t> sums;
  const auto add = [&](const dverg::TraceHit& hit) {
    for (const dverg::Value& value : hit.values) {
      if (value.kind == dverg::Value::Kind::integer)
        sums[std::string(value.name)] += static_cast<std::int64_t>(value.number);
    }
  };
  try {
    dverg::Tracer tracer({.specs = {words[1]}, .command = {words + 2, words + count}});
    tracer.run({.hit = add});
  } catch (const dverg::Error& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
  for (const auto& [name, sum] : sums) std::cout << name << ' ' << sum << '\n';
}
