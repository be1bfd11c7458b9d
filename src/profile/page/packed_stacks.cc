// Stacks are sorted, so that each says only what it adds to the one before. A frame is mostly one
// character: its rank among the places that have followed its caller so far.
#include <algorithm>
#include <map>
#include <ranges>

#include "profile/page/parts.h"
#include "profile/spelling.h"

namespace dverg::profile::page {
namespace {

constexpr std::uint32_t unnumbered = ~std::uint32_t{0};

class Packer {
 public:
  // Places are numbered from 1, as 0 is the root.
  std::uint32_t add_place(std::vector<std::uint32_t> sites) {
    places_.push_back(std::move(sites));
    return static_cast<std::uint32_t>(places_.size() - 1);
  }

  // Outermost first.
  void add_stack(std::span<const std::uint32_t> places, std::uint32_t thread, std::uint64_t samples,
                 std::uint64_t weight) {
    stacks_.push_back({storage_.copy(places), thread, samples, weight});
    for (const std::uint32_t place : places) frames_ += places_[place].size();
  }

  // Members of an object.
  void write(JsonWriter& json) {
    json.key("count").number(stacks_.size()).key("frames").number(frames_);
    json.key("places").begin_array();
    for (const std::vector<std::uint32_t>& sites : places_) {
      json.begin_array();
      for (const std::uint32_t site : sites) json.number(site);
      json.end_array();
    }
    json.end_array().key("stacks").string(pack());
  }

 private:
  struct Stack {
    std::span<const std::uint32_t> places;
    std::uint32_t thread;
    std::uint64_t samples;
    std::uint64_t weight;
  };

  // Five bits a character, lowest first. The last is from the first half of the alphabet.
  static void add_number(std::string& text, std::uint64_t number) {
    constexpr std::string_view alphabet =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (; number >= 32; number /= 32) text += alphabet[32 + (number % 32)];
    text += alphabet[number];
  }

  std::string pack() {
    std::ranges::stable_sort(stacks_, std::ranges::lexicographical_compare, &Stack::places);
    HashMap<std::uint64_t, std::uint32_t> ranks;
    std::vector<std::uint32_t> followers(places_.size());
    std::span<const std::uint32_t> previous;
    std::string text;
    for (const auto& [places, thread, samples, weight] : stacks_) {
      const std::size_t shared = std::ranges::mismatch(places, previous).in1 - places.begin();
      add_number(text, shared);
      add_number(text, places.size() - shared);
      for (std::size_t depth = shared; depth < places.size(); ++depth) {
        const std::uint64_t caller = depth == 0 ? 0 : places[depth - 1];
        const auto [rank, is_new] = ranks.try_emplace((caller << 32) | places[depth]);
        add_number(text, rank->second);
        if (!is_new) continue;
        add_number(text, places[depth]);
        rank->second = ++followers[caller];
      }
      for (const std::uint64_t number : {std::uint64_t{thread}, samples, weight})
        add_number(text, number);
      previous = places;
    }
    return text;
  }

  Arena storage_;
  std::vector<std::vector<std::uint32_t>> places_{1};
  std::vector<Stack> stacks_;
  std::size_t frames_ = 0;
};

}  // namespace

std::vector<std::uint32_t> write_stacks(JsonWriter& json, const Findings& findings,
                                        Catalog& catalog) {
  const PlaceTable& table = findings.stacks->places();
  Packer packer;
  std::vector<std::uint32_t> numbers(table.size(), unnumbered);
  std::map<StackEnd, std::uint32_t> markers;
  std::map<std::tuple<std::int32_t, std::int32_t, std::string_view>, std::uint32_t> threads;
  std::vector<std::uint32_t> path;
  json.key("sampled_threads").begin_array();
  for (const Aggregate::Entry& entry : findings.stacks->entries()) {
    if (entry.event != findings.event) continue;
    path.clear();
    if (entry.end != StackEnd::root) {
      std::uint32_t& marker = markers[entry.end];
      if (marker == 0) marker = packer.add_place({catalog.site(incomplete_marker(entry.end), "")});
      path.push_back(marker);
    }
    for (const std::uint32_t id : std::views::reverse(entry.places)) {
      if (numbers[id] == unnumbered)
        numbers[id] = packer.add_place(catalog.sites(table[id], table[id].key.image));
      path.push_back(numbers[id]);
    }
    const auto [thread, is_new] =
        threads.try_emplace({entry.pid, entry.tid, entry.thread}, threads.size());
    if (is_new) {
      json.begin_object().key("pid").number(entry.pid).key("tid").number(entry.tid);
      json.key("name").string(printable(entry.thread)).end_object();
    }
    packer.add_stack(path, thread->second, entry.samples, entry.weight);
  }
  packer.write(json.end_array().key("profile").begin_object());
  json.end_object();
  return numbers;
}

void write_baseline(JsonWriter& json, const Baseline& baseline, Catalog& catalog) {
  Packer packer;
  std::vector<std::uint32_t> numbers;
  numbers.reserve(baseline.functions.size());
  for (const auto& [name, module] : baseline.functions)
    numbers.push_back(packer.add_place({catalog.site(name, module)}));
  std::vector<std::uint32_t> path;
  for (const Baseline::Stack& stack : baseline.stacks) {
    path.clear();
    for (const std::uint32_t function : std::views::reverse(stack.functions))
      path.push_back(numbers[function]);
    packer.add_stack(path, 0, 0, stack.weight);
  }
  json.key("baseline").begin_object().key("path").string(printable(baseline.path));
  packer.write(json.key("wall_time").number_or_null(baseline.wall_time.value_or(0)));
  json.end_object();
}

}  // namespace dverg::profile::page
