#include "dverg/profile.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/descriptor.h"
#include "base/format.h"
#include "capture/live_recording.h"
#include "engine/module_warnings.h"
#include "profile/field_hits.h"
#include "profile/field_profile.h"
#include "profile/hottest.h"
#include "profile/page.h"
#include "profile/spelling.h"

namespace dverg {
namespace {

// As one would type it.
std::string command_line(const std::vector<std::string>& words) {
  std::string line;
  for (std::string word : words) {
    if (word.empty() || word.find_first_of(" \t\n'\"\\$&|;<>()*?`#") != std::string::npos) {
      profile::replace_all(word, '\'', R"('\'')");
      word = format("'{}'", word);
    }
    line += (line.empty() ? "" : " ") + word;
  }
  return line;
}

// A report is passed on, and arguments may be passwords. Those that name a file say what ran.
std::string public_command_line(const std::vector<std::string>& words) {
  std::vector<std::string> shown{words.front()};
  for (const std::string& word : std::span(words).subspan(1)) {
    if (::access(word.c_str(), F_OK) == 0) {
      shown.push_back(word);
    } else if (shown.back() != "…") {
      shown.emplace_back("…");
    }
  }
  return command_line(shown);
}

std::string title_of(const ProfileSource& source, const std::vector<ThreadTimes>& threads) {
  if (!source.command.empty()) return command_line(source.command);
  if (!source.pid) return source.recording == "-" ? "standard input" : source.recording;
  const auto main = std::ranges::find(threads, *source.pid, &ThreadTimes::pid);
  return main == threads.end() ? format("process {}", *source.pid)
                               : format("{} (process {})", main->process, *source.pid);
}

}  // namespace

class Profiler::State {
 public:
  explicit State(ProfileOptions options)
      : options_(std::move(options)), images_(samples().modules) {
    const ProfileSource& source = options_.source;
    const bool kinds[] = {!source.recording.empty(), !source.command.empty(),
                          source.pid.has_value()};
    if (std::ranges::count(kinds, true) != 1) {
      throw Error(ErrorCode::invalid_argument,
                  "a profile needs one of a recording, a command and a process");
    }
    profile::check(options_.analysis);
    if (!options_.baseline.empty()) baseline_ = profile::read_baseline(options_.baseline);
    const capture::RecordingOptions kernel{samples().vmlinux, samples().kallsyms};
    if (source.recording.empty()) {
      open_live(kernel);
    } else {
      source_ = capture::open_recording(source.recording, kernel, images_);
    }
  }

  const ProfileSummary& run() {
    if (std::exchange(was_read_, true))
      throw Error(ErrorCode::invalid_argument, "the source has been read already");
    const profile::FieldSamples sites = read();
    // A thread that blocks is not stalled at an access.
    if (!options_.source.is_off_cpu)
      findings_.fields = profile::attribute_fields(sites, source_->info(), options_.analysis);
    add_timeline();
    if (stacks_) add_stacks();
    summary_.fields = findings_.fields;
    return summary_;
  }

  void stop() noexcept {
    if (live_ != nullptr) live_->stop();
  }
  std::optional<int> finish() { return live_ != nullptr ? live_->finish() : std::nullopt; }

  const profile::Findings& findings() const {
    if (!stacks_) throw Error(ErrorCode::invalid_argument, "no stacks have been read");
    return findings_;
  }
  const profile::Baseline* baseline() const { return baseline_ ? &*baseline_ : nullptr; }
  const StackOptions& samples() const { return options_.analysis.samples; }

  std::vector<Error> take_warnings() {
    std::vector<Error> all = source_->take_warnings();
    engine::take_module_warnings(images_, all);
    return all;
  }

 private:
  void open_live(const capture::RecordingOptions& kernel) {
    const ProfileSource& source = options_.source;
    capture::SamplingOptions sampling{.command = source.command,
                                      .pid = source.pid.value_or(-1),
                                      .duration = source.duration,
                                      .event = source.event,
                                      .stack_bytes = source.stack_bytes,
                                      .is_off_cpu = source.is_off_cpu,
                                      .kernel = kernel};
    if (source.frequency) sampling.frequency = *source.frequency;
    if (options_.only_fields) sampling.stack_bytes = 0;
    std::unique_ptr<capture::LiveRecording> live;
    if (baseline_ && sampling.event.empty() && !source.is_off_cpu)
      live = record_like(*baseline_, sampling);
    if (!live) live = capture::record_live(sampling, images_);
    live_ = live.get();
    source_ = std::move(live);
    if (baseline_) profile::check_comparable(*baseline_, event(), source.is_off_cpu);
  }

  // Null if its event cannot be sampled, as a heap profile's. The check that follows says so.
  std::unique_ptr<capture::LiveRecording> record_like(const profile::Baseline& baseline,
                                                      capture::SamplingOptions sampling) {
    sampling.event = profile::event_like(baseline);
    try {
      return capture::record_live(sampling, images_);
    } catch (const Error&) {
      return nullptr;
    }
  }

  // One pass gives the stacks and the sites.
  profile::FieldSamples read() {
    if (options_.only_fields) {
      profile::FieldSamples sites(1);
      sites.read(*source_, samples().filter, samples().modules.threads);
      return sites;
    }
    profile::Pipeline& pipeline = pipeline_.emplace(*source_, samples());
    profile::FieldSamples sites(pipeline.workers());
    // While a program runs there is time to spare, and at its end the user waits.
    const bool works_ahead = live_ != nullptr && !options_.source.is_off_cpu;
    const auto add_sites = [&](std::span<const profile::SampledStack> stacks, unsigned worker) {
      for (const profile::SampledStack& stack : stacks) {
        sites.add(*stack.sample, stack.ordinal, worker);
        if (!works_ahead || stack.places.empty()) continue;
        if (const module::Image* image = profile::as_place(stack.places.front()).key.image)
          profile::prepare(*image);
      }
    };
    findings_.stacks = &stacks_.emplace(pipeline, /*lines=*/true, add_sites);
    findings_.summary = profile::summarize(pipeline.tally(), source_->info(), pipeline.places());
    return sites;
  }

  capture::Event event() const {
    const std::vector<capture::Event>& events = source_->info().events;
    return findings_.event < events.size() ? events[findings_.event] : capture::Event{"samples"};
  }

  void add_timeline() {
    const auto* timed = dynamic_cast<const capture::TimedSource*>(source_.get());
    capture::Timeline timeline = timed != nullptr ? timed->timeline() : capture::Timeline{};
    if (timeline.wall_time == 0 && stacks_) timeline.wall_time = stacks_->duration();
    summary_.title = findings_.title = title_of(options_.source, timeline.threads);
    if (!options_.source.command.empty())
      findings_.title = public_command_line(options_.source.command);
    summary_.wall_time = findings_.wall_time = timeline.wall_time;
    summary_.is_off_cpu = findings_.is_off_cpu = options_.source.is_off_cpu;
    summary_.threads = findings_.threads = std::move(timeline.threads);
    summary_.notes = std::move(timeline.notes);
    std::ranges::stable_sort(summary_.threads, std::greater(), [&](const ThreadTimes& thread) {
      return summary_.is_off_cpu ? thread.blocked : thread.cpu;
    });
  }

  void add_stacks() {
    const profile::Aggregate& stacks = *findings_.stacks;
    if (!stacks.events().empty()) findings_.event = stacks.events().front();
    summary_.event = event().name;
    summary_.counts_time = event().counts_time;
    summary_.stacks = findings_.summary;
    for (const profile::Aggregate::Entry& entry : stacks.entries())
      summary_.weight += entry.event == findings_.event ? entry.weight : 0;
    summary_.functions = profile::hottest_functions(findings_);
    summary_.lines = profile::hottest_lines(findings_);

    std::vector<std::string>& notes = summary_.notes;
    if (stacks.events().size() > 1) {
      std::vector<std::string> others;
      for (const std::uint32_t other : std::span(stacks.events()).subspan(1))
        others.push_back(source_->info().events[other].name);
      notes.push_back(format("the report is of {}; pass --event for {}", summary_.event,
                             profile::listed(others)));
    }
    // The first only counts the stacks.
    notes.insert(notes.end(), summary_.stacks.notes.begin() + 1, summary_.stacks.notes.end());
    if (baseline_) {
      profile::check_comparable(*baseline_, event(), summary_.is_off_cpu);
      summary_.comparison = profile::compare(*baseline_, findings_, notes);
    }
    findings_.notes = notes;
  }

  ProfileOptions options_;
  module::ImageCache images_;
  std::optional<profile::Baseline> baseline_;
  std::unique_ptr<capture::SampleSource> source_;
  capture::LiveRecording* live_ = nullptr;  // the source, if it is one
  bool was_read_ = false;
  std::optional<profile::Pipeline> pipeline_;
  std::optional<profile::Aggregate> stacks_;
  profile::Findings findings_;
  ProfileSummary summary_;
};

bool Profiler::is_report(const std::string& path) {
  // Without O_NONBLOCK, opening a pipe would wait.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  std::array<char, 1024> start{};
  return ::pread(file.get(), start.data(), start.size(), 0) > 0 &&
         std::string_view(start.data(), start.size())
                 .find(R"(<meta name="generator" content="dverg)") != std::string_view::npos;
}

Profiler::Profiler(ProfileOptions options) : state_(std::make_unique<State>(std::move(options))) {}
Profiler::Profiler(Profiler&&) noexcept = default;
Profiler& Profiler::operator=(Profiler&&) noexcept = default;
Profiler::~Profiler() = default;

const ProfileSummary& Profiler::run() { return state_->run(); }
void Profiler::stop() noexcept { state_->stop(); }
std::optional<int> Profiler::finish() { return state_->finish(); }
std::vector<Error> Profiler::take_warnings() { return state_->take_warnings(); }

SourceInReport Profiler::write_html(const ReportOptions& options, const Sink& sink) const {
  const profile::EmbeddedSource source =
      profile::write_page(state_->findings(), state_->baseline(),
                          {.source_dirs = options.source_dirs,
                           .embeds_source = options.embeds_source,
                           .threads = state_->samples().modules.threads},
                          sink);
  return {source.lines, source.files};
}

void Profiler::write_folded(const Sink& sink) const {
  const profile::Findings& findings = state_->findings();
  profile::write_folded(*findings.stacks, findings.event, sink);
}

void Profiler::write_pprof(const Sink& sink) const {
  const profile::Findings& findings = state_->findings();
  profile::write_pprof(*findings.stacks, sink, findings.wall_time);
}

}  // namespace dverg
