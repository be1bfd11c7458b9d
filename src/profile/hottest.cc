#include "profile/hottest.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "base/format.h"
#include "base/hash_map.h"
#include "profile/function_names.h"
#include "profile/spelling.h"
#include "types/layout_search.h"

namespace dverg::profile {
namespace {

class FunctionSums {
 public:
  std::uint32_t index(std::string name, std::string_view module) {
    const auto [known, is_new] =
        indexes_.try_emplace({name, std::string(module)}, functions_.size());
    if (is_new) {
      functions_.push_back({std::move(name), std::string(module)});
      last_stacks_.push_back(0);
    }
    return known->second;
  }

  void begin_stack(std::uint64_t weight) {
    ++stack_;
    weight_ = weight;
  }
  // A function that recurses counts once.
  void add_frame(std::uint32_t function) {
    if (std::exchange(last_stacks_[function], stack_) != stack_)
      functions_[function].total += weight_;
  }
  void add_self(std::uint32_t function) { functions_[function].self += weight_; }

  std::vector<FunctionWeight> take() {
    std::erase_if(functions_, [](const FunctionWeight& function) { return function.total == 0; });
    std::ranges::sort(functions_, [](const FunctionWeight& one, const FunctionWeight& other) {
      return std::tie(other.self, other.total, one.name, one.module) <
             std::tie(one.self, one.total, other.name, other.module);
    });
    return std::move(functions_);
  }

 private:
  HashMap<std::pair<std::string, std::string>, std::uint32_t> indexes_;
  std::vector<FunctionWeight> functions_;
  std::vector<std::size_t> last_stacks_;
  std::size_t stack_ = 0;
  std::uint64_t weight_ = 0;
};

// Every thread blocks in the scheduler, so what tells waits apart is the program's own frame.
// `module_of` gives the name of a frame's module.
template <typename ModuleOf>
std::uint32_t blamed(std::span<const std::uint32_t> frames, bool is_off_cpu,
                     const ModuleOf& module_of) {
  const auto own = is_off_cpu ? std::ranges::find_if(frames, is_program, module_of) : frames.end();
  return own != frames.end() ? *own : frames.front();
}

std::uint32_t blamed_place(const Findings& findings, const Aggregate::Entry& entry) {
  return blamed(entry.places, findings.is_off_cpu, [&](std::uint32_t place) {
    return base_name(findings.stacks->places()[place].module);
  });
}

enum class Matching : bool { by_name, by_name_and_module };

std::vector<FunctionWeight> sum_functions(const Findings& findings, Matching matching) {
  const PlaceTable& places = findings.stacks->places();
  const FunctionNames names =
      matching == Matching::by_name ? FunctionNames() : FunctionNames(places);
  FunctionSums sums;
  std::vector<std::uint32_t> frames;
  std::vector<std::size_t> starts{0};  // of each place's frames
  for (std::uint32_t id = 0; id < places.size(); ++id) {
    const Place& place = places[id];
    for (const Frame& frame : frames_or_blank(place.location)) {
      std::string name = names.of(place, frame);
      // A pprof file has its names in printable form.
      frames.push_back(matching == Matching::by_name
                           ? sums.index(printable(name), "")
                           : sums.index(std::move(name), base_name(place.module)));
    }
    starts.push_back(frames.size());
  }
  for (const Aggregate::Entry& entry : findings.stacks->entries()) {
    if (entry.event != findings.event || entry.places.empty()) continue;
    sums.begin_stack(entry.weight);
    sums.add_self(frames[starts[blamed_place(findings, entry)]]);
    for (const std::uint32_t place : entry.places) {
      for (std::size_t at = starts[place]; at < starts[place + 1]; ++at) sums.add_frame(frames[at]);
    }
  }
  return sums.take();
}

std::vector<FunctionWeight> sum_functions(const Baseline& baseline, bool is_off_cpu) {
  FunctionSums sums;
  std::vector<std::uint32_t> indexes;
  indexes.reserve(baseline.functions.size());
  for (const Baseline::Function& function : baseline.functions)
    indexes.push_back(sums.index(printable(function.name), ""));
  const auto module_of = [&](std::uint32_t function) -> std::string_view {
    return baseline.functions[function].module;
  };
  for (const Baseline::Stack& stack : baseline.stacks) {
    if (stack.functions.empty()) continue;
    sums.begin_stack(stack.weight);
    sums.add_self(indexes[blamed(stack.functions, is_off_cpu, module_of)]);
    for (const std::uint32_t function : stack.functions) sums.add_frame(indexes[function]);
  }
  std::vector<FunctionWeight> functions = sums.take();
  std::erase_if(functions, [](const FunctionWeight& function) {
    return function.name.starts_with("[incomplete: ");
  });
  return functions;
}

// Modifiers follow a colon, and terms a slash: "cycles:u", "cpu-clock/freq=99/".
std::string_view without_modifiers(std::string_view event) {
  const std::size_t colon = event.rfind(':');
  if (colon != std::string_view::npos &&
      event.find_first_not_of("ukhpPGHISDW", colon + 1) == std::string_view::npos)
    event = event.substr(0, colon);
  return event.find('=') == std::string_view::npos ? event : event.substr(0, event.find('/'));
}

bool leaves_out_kernel(std::string_view event) {
  const std::string_view modifiers = event.substr(without_modifiers(event).size());
  return modifiers.starts_with(':') && modifiers.find('u') != std::string_view::npos &&
         modifiers.find('k') == std::string_view::npos;
}

constexpr std::string_view cpu_time = "CPU time";
constexpr std::string_view blocked_time = "blocked time";

// What an event weighs. "cpu" is the name of Go and gperftools.
std::string_view measure(std::string_view event, bool counts_time) {
  const std::string_view name = without_modifiers(event);
  if (counts_time && (name == "cpu" || name == "cpu-clock" || name == "task-clock"))
    return cpu_time;
  if (counts_time && name == "off-cpu") return blocked_time;
  return name == "cpu-cycles" ? "cycles" : name;
}

// If nothing changed, each of the samples of both runs fell into one or the other by chance. The
// difference of the weights then has the variance: samples * one period * the other period.
class NoiseTest {
 public:
  NoiseTest(const Change& whole, std::uint64_t period_before, std::uint64_t period_after,
            std::size_t tests)
      : before_(static_cast<double>(std::max<std::uint64_t>(period_before, 1))),
        after_(static_cast<double>(std::max<std::uint64_t>(period_after, 1))),
        least_(static_cast<double>(std::max(whole.before, whole.after)) / 100),
        // So that one comparison in a hundred has a false change, however many functions it has.
        deviations_(std::sqrt(2 * std::log(100 * static_cast<double>(tests)))) {}

  void judge(Change& change) const {
    const auto before = static_cast<double>(change.before);
    const auto after = static_cast<double>(change.after);
    const double samples = (before / before_) + (after / after_);
    const double noise =
        (deviations_ * std::sqrt(samples * before_ * after_)) + std::max(before_, after_);
    change.is_significant = std::abs(after - before) > std::max(noise, least_);
  }

 private:
  double before_;
  double after_;
  double least_;
  double deviations_;
};

std::uint64_t distance(const Change& change) {
  return std::max(change.before, change.after) - std::min(change.before, change.after);
}

}  // namespace

std::vector<FunctionWeight> hottest_functions(const Findings& findings) {
  return sum_functions(findings, Matching::by_name_and_module);
}

std::vector<LineWeight> hottest_lines(const Findings& findings) {
  const PlaceTable& places = findings.stacks->places();
  std::vector<std::uint64_t> weights(places.size());
  for (const Aggregate::Entry& entry : findings.stacks->entries()) {
    if (entry.event == findings.event && !entry.places.empty())
      weights[blamed_place(findings, entry)] += entry.weight;
  }
  std::map<std::tuple<std::string_view, std::uint32_t, std::string_view>, std::uint64_t> sums;
  for (std::uint32_t id = 0; id < places.size(); ++id) {
    if (weights[id] == 0) continue;
    const std::span frames = frames_or_blank(places[id].location);
    const auto own = std::ranges::find_if(frames, [](const Frame& frame) {
      return frame.line != 0 && !types::is_system_path(frame.file);
    });
    const Frame& frame = own != frames.end() ? *own : frames.front();
    if (frame.line != 0) sums[{frame.file, frame.line, frame.function}] += weights[id];
  }
  std::vector<LineWeight> lines;
  lines.reserve(sums.size());
  for (const auto& [where, weight] : sums) {
    const auto& [file, line, function] = where;
    lines.push_back({{std::string(file), line, std::string(function)}, weight});
  }
  std::ranges::stable_sort(lines, std::greater(), &LineWeight::weight);
  return lines;
}

std::string event_like(const Baseline& baseline) {
  const std::string_view kind = measure(baseline.event, baseline.counts_time);
  return format("{}{}", kind == cpu_time ? "cpu-clock" : kind,
                leaves_out_kernel(baseline.event) ? ":u" : "");
}

void check_comparable(const Baseline& baseline, const capture::Event& event, bool is_off_cpu) {
  const std::string_view before = measure(baseline.event, baseline.counts_time);
  const std::string_view now = is_off_cpu ? blocked_time : measure(event.name, event.counts_time);
  if (before == now && baseline.counts_time == event.counts_time) return;
  throw Error(
      ErrorCode::mismatch,
      format("the baseline measures {} and this profile {}, which do not compare; {}", before, now,
             before == blocked_time || is_off_cpu ? "record both with --off-cpu, or neither"
                                                  : "record both with the same --event"),
      {.file = baseline.path});
}

Comparison compare(const Baseline& baseline, const Findings& findings,
                   std::vector<std::string>& notes) {
  Comparison comparison{.baseline = baseline.path, .wall_time_before = baseline.wall_time};
  for (const Baseline::Stack& stack : baseline.stacks) comparison.weight.before += stack.weight;
  for (const Aggregate::Entry& entry : findings.stacks->entries())
    comparison.weight.after += entry.event == findings.event ? entry.weight : 0;

  std::map<std::string, FunctionChange> changes;
  std::uint64_t known_again = 0;
  for (const FunctionWeight& function : sum_functions(baseline, findings.is_off_cpu))
    changes[function.name] = {function.name, {.before = function.self}, {.before = function.total}};
  for (const FunctionWeight& function : sum_functions(findings, Matching::by_name)) {
    FunctionChange& change = changes[function.name];
    change.name = function.name;
    change.self.after = function.self;
    change.total.after = function.total;
    known_again += change.self.before;
  }
  // Waits are not sampled: each is measured.
  const NoiseTest test(comparison.weight, findings.is_off_cpu ? 1 : baseline.period,
                       findings.is_off_cpu ? 1 : findings.stacks->mean_weight(findings.event),
                       (2 * changes.size()) + 1);
  test.judge(comparison.weight);
  for (auto& [name, change] : changes) {
    test.judge(change.self);
    test.judge(change.total);
    comparison.functions.push_back(std::move(change));
  }
  std::ranges::stable_sort(comparison.functions, std::greater(),
                           [](const FunctionChange& change) { return distance(change.self); });

  if (comparison.weight.after != 0 && known_again < comparison.weight.before / 10) {
    notes.emplace_back(
        "the baseline's hot functions do not run here; if it is the same program, check that both "
        "profiles have its symbols");
  }
  const std::vector<capture::Event>& events = findings.stacks->source().events;
  if (findings.event < events.size() &&
      leaves_out_kernel(baseline.event) != leaves_out_kernel(events[findings.event].name)) {
    notes.push_back(format("the baseline has {} and this profile {}, so only one has kernel time",
                           baseline.event, events[findings.event].name));
  }
  return comparison;
}

}  // namespace dverg::profile
