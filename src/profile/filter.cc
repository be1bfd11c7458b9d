#include "profile/filter.h"

#include <algorithm>

#include "base/format.h"
#include "profile/spelling.h"

namespace dverg::profile {
namespace {

template <typename Range, typename Value>
bool contains(const Range& range, const Value& value) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

// Modifiers follow a colon, and terms a slash: "cycles:u", "cpu-clock/freq=99/".
bool is_variant_of(std::string_view event, std::string_view base) {
  return event.size() > base.size() && event.starts_with(base) &&
         (event[base.size()] == ':' || event[base.size()] == '/');
}

Error no_such_event(std::string_view wanted, const capture::SourceInfo& source) {
  std::vector<std::string> names;
  names.reserve(source.events.size());
  for (const capture::Event& event : source.events) names.push_back(event.name);
  return {ErrorCode::not_found, format("no event named '{}'; {}", wanted,
                                       names.empty() ? "only a recording has events"
                                                     : "the recording has " + listed(names))};
}

std::string seconds(std::uint64_t nanoseconds) {
  return format("{}.{:09}", nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000);
}

}  // namespace

Filter::Filter(StackFilter wanted, const capture::SourceInfo& source) : wanted_(std::move(wanted)) {
  for (const std::string& name : wanted_.events) {
    events_.resize(source.events.size());
    const bool is_exact =
        std::ranges::find(source.events, name, &capture::Event::name) != source.events.end();
    bool found = false;
    for (std::size_t index = 0; index < events_.size(); ++index) {
      const std::string& event = source.events[index].name;
      if (is_exact ? event == name : is_variant_of(event, name)) events_[index] = found = true;
    }
    if (!found) throw no_such_event(name, source);
  }
}

bool Filter::passes(const capture::Sample& sample) const {
  if (!wanted_.pids.empty() && !contains(wanted_.pids, sample.pid)) return false;
  if ((!wanted_.tids.empty() || !wanted_.thread_names.empty()) &&
      !contains(wanted_.tids, sample.tid) && !contains(wanted_.thread_names, sample.thread)) {
    return false;
  }
  if (!events_.empty() && (sample.event >= events_.size() || !events_[sample.event])) return false;
  if (wanted_.from && (!sample.time || *sample.time < *wanted_.from)) return false;
  return !wanted_.until || (sample.time && *sample.time <= *wanted_.until);
}

void Census::add(const capture::Sample& sample) {
  ++threads_[{sample.pid, sample.tid, sample.thread}];
  ++events_[sample.event];
  if (sample.time) {
    first_time_ = std::min(first_time_, *sample.time);
    last_time_ = std::max(last_time_, *sample.time);
  }
}

void Census::merge(const Census& other) {
  for (const auto& [thread, samples] : other.threads_) threads_[thread] += samples;
  for (const auto& [event, samples] : other.events_) events_[event] += samples;
  first_time_ = std::min(first_time_, other.first_time_);
  last_time_ = std::max(last_time_, other.last_time_);
}

Error Census::nothing_passes(const capture::SourceInfo& source) const {
  return {ErrorCode::not_found,
          format("nothing passes the filter. The input has {}", describe(source))};
}

std::string Census::describe(const capture::SourceInfo& source) const {
  std::vector<std::string> threads;
  for (const auto& [pid, tid, name] : most_frequent_first(threads_)) {
    threads.push_back(format("'{}' {}/{}", name, pid, tid));
  }
  std::string text = format("these threads (name pid/tid): {}", listed(threads, 8));

  std::vector<std::string> events;
  for (const std::uint32_t event : most_frequent_first(events_)) {
    if (event < source.events.size()) events.push_back(source.events[event].name);
  }
  if (!events.empty()) text += format("; events: {}", listed(events));
  if (first_time_ <= last_time_) {
    text += format("; times: {} to {}", seconds(first_time_), seconds(last_time_));
  }
  return text;
}

}  // namespace dverg::profile
