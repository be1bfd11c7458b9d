// Prints the seconds that it takes to symbolize a list of addresses and read every frame. `cold`
// is the first time, with opening the file; `warm` is the median of later times.
//
// Usage: symbolize_batch c|c++ cold|warm FILE ADDRESS_LIST [BATCH_SIZE]
#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <iostream>
#include <vector>

#include "dverg/c/symbolize.h"
#include "dverg/symbolizer.h"

namespace {

using Addresses = std::span<const std::uint64_t>;
using Clock = std::chrono::steady_clock;

template <typename Frame>
std::uint64_t digest(const Frame& frame, std::size_t text_size) {
  return text_size + frame.line + frame.column + frame.inlined;
}

class ThroughCpp {
 public:
  explicit ThroughCpp(const std::string& path) : symbolizer_(dverg::Module::open(path)) {}

  std::uint64_t read(Addresses batch) const {
    std::uint64_t sum = 0;
    for (const dverg::Location& location : symbolizer_.symbolize(batch)) {
      for (const dverg::Frame& frame : location.frames)
        sum += digest(frame, frame.function.size() + frame.file.size());
    }
    return sum;
  }

 private:
  dverg::Symbolizer symbolizer_;
};

void check(dverg_error* error) {
  if (error != nullptr) throw std::runtime_error(dverg_error_message(error));
}

class ThroughC {
 public:
  explicit ThroughC(const std::string& path) {
    dverg_module* module = nullptr;
    check(dverg_module_open(path.c_str(), nullptr, 0, &module));
    module_.reset(module, dverg_module_free);
  }

  std::uint64_t read(Addresses batch) const {
    dverg_locations* locations = nullptr;
    check(dverg_symbolize(module_.get(), batch.data(), batch.size(), nullptr, 0, &locations));
    std::uint64_t sum = 0;
    std::array<dverg_frame, 256> frames;
    for (dverg_cursor cursor{}; cursor.index < batch.size();) {
      std::size_t count = 0;
      check(dverg_locations_frames(locations, &cursor, frames.data(), sizeof frames[0],
                                   frames.size(), &count));
      for (const dverg_frame& frame : std::span(frames).first(count))
        sum += digest(frame, frame.function.size + frame.file.size);
    }
    dverg_locations_free(locations);
    return sum;
  }

 private:
  std::shared_ptr<dverg_module> module_;
};

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

template <typename Interface>
double measure(const std::string& path, Addresses addresses, std::size_t batch_size, bool warm) {
  const Clock::time_point opened = Clock::now();
  const Interface interface(path);
  const auto read_all = [&] {
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < addresses.size(); i += batch_size)
      sum += interface.read(addresses.subspan(i, std::min(batch_size, addresses.size() - i)));
    if (sum == 0) throw std::runtime_error("no address has a frame");
  };
  read_all();
  if (!warm) return seconds_since(opened);

  std::vector<double> rounds(11);
  for (double& seconds : rounds) {
    const Clock::time_point start = Clock::now();
    read_all();
    seconds = seconds_since(start);
  }
  std::ranges::sort(rounds);
  return rounds[rounds.size() / 2];
}

void run(const std::vector<std::string>& words) {
  if (words.size() < 4 || words.size() > 5 || (words[0] != "c" && words[0] != "c++") ||
      (words[1] != "cold" && words[1] != "warm")) {
    throw std::runtime_error("usage: symbolize_batch c|c++ cold|warm FILE LIST [BATCH_SIZE]");
  }
  std::vector<std::uint64_t> addresses;
  std::ifstream list(words[3]);
  for (std::uint64_t address = 0; list >> std::hex >> address;) addresses.push_back(address);
  const std::size_t batch_size = words.size() == 5 ? std::stoul(words[4]) : addresses.size();
  if (batch_size == 0) throw std::runtime_error("a batch needs an address");
  const auto timed = words[0] == "c" ? measure<ThroughC> : measure<ThroughCpp>;
  std::cout << timed(words[2], addresses, batch_size, words[1] == "warm") << '\n';
}

}  // namespace

int main(int count, char** words) try {
  run({words + 1, words + count});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
