#include "capture/sampled_event.h"

#include <charconv>
#include <cstdlib>
#include <map>

#include "base/format.h"
#include "base/near_names.h"
#include "capture/perf_events.h"
#include "capture/procfs.h"
#include "capture/ring_buffer.h"
#include "capture/sample_stacks.h"
#include "capture/software_event.h"

namespace dverg::capture {
namespace {

struct Counter {
  std::uint32_t type = 0;
  std::uint64_t config = 0;
};

std::map<std::string, Counter, std::less<>> named_counters() {
  std::map<std::string, Counter, std::less<>> counters{
      {"cpu-cycles", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES}},
      {"branch-instructions", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS}},
      {"faults", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS}},
      {"cs", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES}},
      {"migrations", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS}}};
  for (const std::uint32_t type : {PERF_TYPE_HARDWARE, PERF_TYPE_SOFTWARE}) {
    std::uint64_t config = 0;
    for (const std::string_view name : event_names(type))
      counters.emplace(name, Counter{type, config++});
  }
  // In the kernel's order. The three bytes of a number are the cache, the access and the result.
  constexpr std::string_view caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                         "iTLB",      "branch",    "node"};
  constexpr std::string_view accesses[][2] = {
      {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};
  for (std::uint64_t cache = 0; cache < std::size(caches); ++cache) {
    for (std::uint64_t access = 0; access < std::size(accesses); ++access) {
      for (const std::uint64_t result : {0, 1}) {
        counters.emplace(format("{}-{}", caches[cache], accesses[access][result]),
                         Counter{PERF_TYPE_HW_CACHE, cache | (access << 8) | (result << 16)});
      }
    }
  }
  return counters;
}

Counter find_counter(std::string_view name) {
  const auto counters = named_counters();
  if (const auto known = counters.find(name); known != counters.end()) return known->second;
  if (name.starts_with('r')) {
    Counter raw{PERF_TYPE_RAW};
    const auto [end, failure] = std::from_chars(name.begin() + 1, name.end(), raw.config, 16);
    if (failure == std::errc() && end == name.end()) return raw;
  }
  NearNames near(name);
  for (const auto& [known, counter] : counters) near.consider(known);
  const std::string hint = suggestion(near.take());
  throw Error(
      ErrorCode::invalid_argument,
      format("there is no event '{}'{}", name,
             hint.empty() ? "; name one of 'perf list hw sw cache', or a raw one as rNNNN" : hint));
}

// "cycles", "cache-misses:upp"
perf_event_attr parse_event(std::string_view text) {
  const std::string_view name = text.substr(0, text.find(':'));
  const std::string_view modifiers = text.substr(std::min(name.size() + 1, text.size()));
  const Counter counter = find_counter(name);
  const auto count = [&](char letter) { return std::ranges::count(modifiers, letter); };
  if (modifiers.find_first_not_of("ukp") != std::string_view::npos || count('p') > 3) {
    throw Error(ErrorCode::invalid_argument,
                format("the modifiers of an event are u, k, p, pp and ppp, not '{}'", modifiers));
  }
  perf_event_attr event = dummy_event();
  event.type = counter.type;
  event.config = counter.config;
  event.exclude_kernel = count('u') != 0 && count('k') == 0 ? 1 : 0;
  event.exclude_user = count('k') != 0 && count('u') == 0 ? 1 : 0;
  event.precise_ip = count('p') & 3;
  return event;
}

void request_samples(perf_event_attr& event, const SamplingOptions& options) {
  event.freq = options.is_off_cpu ? 0 : 1;
  event.sample_period = options.is_off_cpu ? 1 : options.frequency;
  event.sample_type = PERF_SAMPLE_IP;
  if (event.freq != 0) event.sample_type |= PERF_SAMPLE_PERIOD;
  if (event.precise_ip != 0 ||
      is_software(event, {PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_PAGE_FAULTS_MIN,
                          PERF_COUNT_SW_PAGE_FAULTS_MAJ})) {
    event.sample_type |= PERF_SAMPLE_ADDR;
  }
  const auto facts = RecordingFacts::of_this_machine();
  const std::optional<Architecture> architecture = architecture_of(facts, {});
  if (!architecture)
    throw Error(ErrorCode::unsupported, format("stacks of {} cannot be unwound", facts.machine));
  const std::uint32_t bytes = options.stack_bytes.value_or(SamplingOptions::most_stack_bytes);
  request_user_state(event, *architecture, static_cast<std::uint32_t>(align_up(bytes, 8)));
  if (bytes == 0) event.sample_type &= ~std::uint64_t{PERF_SAMPLE_STACK_USER};
}

// 0 if this thread can have it on every processor, which need not all be of one kind.
int refusal_of(const perf_event_attr& event) {
  for (const int cpu : online_processors()) {
    if (!open_perf_event(event, 0, cpu)) return errno;
  }
  return 0;
}

bool is_denial(int number) { return number == EACCES || number == EPERM; }

// Returns the kernel's refusal, or 0.
int try_event(std::string_view text, const SamplingOptions& options, SampledEvent& chosen) {
  chosen = {.attributes = parse_event(text), .name = std::string(text)};
  perf_event_attr& event = chosen.attributes;
  request_samples(event, options);
  int refusal = refusal_of(event);
  const std::size_t colon = text.find(':');
  const bool needs_kernel =
      text.find('k', colon) != std::string_view::npos ||
      is_software(event, {PERF_COUNT_SW_CONTEXT_SWITCHES, PERF_COUNT_SW_CPU_MIGRATIONS});
  if (is_denial(refusal) && event.exclude_kernel == 0 && !needs_kernel) {
    event.exclude_kernel = 1;
    chosen.name += colon == std::string_view::npos ? ":u" : "u";
    chosen.is_kernel_denied = true;
    refusal = refusal_of(event);
  }
  if (event.exclude_kernel == 0 && event.sample_stack_user != 0) {
    event.sample_type |= PERF_SAMPLE_CALLCHAIN;
    event.exclude_callchain_user = 1;
  }
  return refusal;
}

void check_options(const SamplingOptions& options) {
  const auto refuse = [](std::string_view cause) {
    throw Error(ErrorCode::invalid_argument, cause);
  };
  if (options.stack_bytes > SamplingOptions::most_stack_bytes) {
    refuse(
        format("the kernel copies at most {} bytes of a stack", SamplingOptions::most_stack_bytes));
  }
  if (options.is_off_cpu && !options.event.empty())
    refuse("--off-cpu samples the switches between threads, and takes no --event");
  if (options.is_off_cpu) return;
  if (options.frequency == 0) refuse("the frequency must be at least 1");
  const std::string setting = read_proc_file("/proc/sys/kernel/perf_event_max_sample_rate");
  const unsigned long most = std::strtoul(setting.c_str(), nullptr, 10);
  if (most != 0 && options.frequency > most) {
    refuse(
        format("kernel.perf_event_max_sample_rate is {}; lower --frequency, or run 'sudo sysctl "
               "kernel.perf_event_max_sample_rate={}'",
               most, options.frequency));
  }
}

}  // namespace

SampledEvent choose_event(const SamplingOptions& options) {
  check_options(options);
  SampledEvent chosen;
  const std::string name = options.is_off_cpu ? "context-switches" : options.event;
  if (name.empty() && try_event("cycles", options, chosen) == 0) return chosen;
  const int refusal = try_event(name.empty() ? "cpu-clock" : name, options, chosen);
  if (refusal == 0) return chosen;
  if (chosen.attributes.type != PERF_TYPE_SOFTWARE &&
      (refusal == ENOENT || refusal == EOPNOTSUPP || refusal == ENODEV || refusal == EINVAL)) {
    throw Error(ErrorCode::unsupported,
                format("this machine cannot sample '{}'; virtual machines often have no hardware "
                       "counters, but 'cpu-clock' always works",
                       name));
  }
  const Error error = explain_refused_event(chosen.attributes, 0, refusal);
  if (!options.is_off_cpu) throw Error(error);
  throw Error(error.code(), format("--off-cpu takes samples in the kernel, and {}", error.what()));
}

}  // namespace dverg::capture
