// Makes up records for the probes of a spec, then decodes and prints them on one thread. Prints the
// median CPU time for a hit, in seconds.
//
// Usage: decode_hits FILE SPEC text|json
#include <algorithm>
#include <ctime>
#include <iostream>
#include <random>
#include <vector>

#include "dverg/module.h"
#include "trace/decoder.h"

namespace {

namespace trace = dverg::trace;

// Numbers of all sizes, and strings that are read without a fault.
std::string make_record(const trace::KernelProbe& probe, std::mt19937_64& random) {
  std::size_t size = 0;
  for (const dverg::probe::Fetch& fetch : probe.fetches) size += fetch.field_bytes();
  std::string fields;
  std::string strings;
  const auto add = [&](std::uint64_t number, std::size_t bytes) {
    for (; bytes > 0; --bytes, number >>= 8) fields += static_cast<char>(number);
  };
  for (const dverg::probe::Fetch& fetch : probe.fetches) {
    if (fetch.type == "string") {
      const std::string text = std::string(4 + (random() % 24), 's') + '\0';
      add((text.size() << 16) | (size + strings.size()), 4);
      strings += text;
      continue;
    }
    for (std::size_t at = 0; at < fetch.field_bytes(); at += 8) {
      const std::uint64_t shift = 17 + (random() % 40);
      add((random() >> shift) | 8, std::min<std::size_t>(8, fetch.field_bytes() - at));
    }
  }
  return fields + strings;
}

double seconds_per_hit(trace::Decoder& decoder, const std::vector<std::string>& records,
                       bool as_json) {
  dverg::Text text;
  std::size_t hits = 0;
  const auto start = std::clock();
  for (const std::string& record : records) {
    for (const trace::Hit& hit : decoder.decode(
             {0, 4321, 4322, 987'654'321'000 + (hits * 1000), dverg::as_bytes(record)})) {
      ++hits;
      if (as_json) {
        trace::write_open_json(text, hit);
        text.add("}\n");
      } else {
        trace::write_text(text, hit);
      }
    }
    if (text.size() > 65'536) text.clear();
  }
  if (hits == 0) throw std::runtime_error("the records gave no hits");
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / static_cast<double>(hits);
}

void run(const std::string& path, std::string_view spec, bool as_json) {
  const dverg::Module module = dverg::Module::open(path);
  const dverg::probe::Target target(*module.state());
  trace::Plan plan({});
  plan.add(target, dverg::probe::parse_spec(spec));
  plan.finish();
  if (plan.probes().empty()) throw std::runtime_error("the spec cannot be probed");

  std::seed_seq seed{1};
  std::mt19937_64 random(seed);
  std::vector<std::string> records(100'000);
  std::ranges::generate(records, [&] { return make_record(plan.probes().front(), random); });
  trace::Decoder decoder(plan);
  std::vector<double> rounds(11);
  std::ranges::generate(rounds, [&] { return seconds_per_hit(decoder, records, as_json); });
  std::ranges::sort(rounds);
  std::cout << rounds[rounds.size() / 2] << '\n';
}

}  // namespace

int main(int count, char** words) {
  try {
    if (count != 4) throw std::runtime_error("usage: decode_hits FILE SPEC text|json");
    run(words[1], words[2], std::string_view(words[3]) == "json");
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
