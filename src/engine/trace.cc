#include "dverg/trace.h"

#include <algorithm>
#include <atomic>

#include "base/format.h"
#include "capture/command.h"
#include "capture/command_files.h"
#include "capture/exit_watch.h"
#include "capture/running_process.h"
#include "profile/live_stacks.h"
#include "profile/spelling.h"
#include "trace/session.h"
#include "trace/string_safety.h"
#include "trace/targets.h"

namespace dverg {
namespace {

using namespace std::chrono_literals;
using capture::EventScope;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds round_time = 10ms;

TraceOptions checked(TraceOptions options) {
  const auto refuse = [](std::string_view cause) {
    return Error(ErrorCode::invalid_argument, cause);
  };
  const bool subjects[] = {!options.command.empty(), options.pid.has_value(), options.whole_system};
  if (std::ranges::count(subjects, true) != 1)
    throw refuse("a trace needs one of a command, a process and the whole system");
  if (options.specs.empty()) throw refuse("a trace needs a spec");
  if (options.whole_system && options.file.empty())
    throw refuse("a trace of the whole system needs the file that has the function");
  if (options.stacks && !options.count_by.empty()) throw refuse("counted hits have no stacks");
  if (options.pid) capture::check_process(*options.pid);
  return options;
}

trace::Targets find_targets(const TraceOptions& options, module::ImageCache& images) {
  if (!options.file.empty()) return {options.file, options.modules};
  if (!options.pid) {
    const std::string program =
        capture::executable_of(capture::find_program(options.command.front()));
    return {program, [program] { return capture::libraries_of(program); }, images.finder()};
  }
  const std::vector<std::string> files = capture::files_of_process(*options.pid);
  if (files.empty())
    throw Error(ErrorCode::invalid_argument, format("process {} runs no program", *options.pid));
  return {files.front(), [files] { return std::vector(files.begin() + 1, files.end()); },
          images.finder()};
}

}  // namespace

class Tracer::State {
 public:
  explicit State(TraceOptions options)
      : options_(checked(std::move(options))),
        images_(options_.file.empty() || options_.stacks ? options_.modules : ModuleOptions{}),
        targets_(find_targets(options_, images_)),
        plan_({options_.condition, options_.count_by, options_.source_dirs,
               !trace::survives_long_records()}) {
    for (const std::string& spec : options_.specs) targets_.add_to(plan_, probe::parse_spec(spec));
    plan_.finish();
  }

  TraceSummary run(const TraceOutput& output) {
    if (std::exchange(output_, &output) != nullptr)
      throw Error(ErrorCode::invalid_argument, "the trace has run already");
    report_plan();
    // Before any descriptor is opened that the child should not keep while it is held.
    if (!options_.command.empty()) command_.emplace(options_.command);
    try {
      trace();
    } catch (...) {
      command_.reset();
      throw;
    }
    if (command_) end_command();
    return summary_;
  }

  void stop() { is_stopped_ = true; }

 private:
  void note(std::string_view line) const {
    if (output_->note) output_->note(line);
  }

  void report_plan() {
    for (const Error& warning : targets_.take_warnings()) note(warning.what());
    for (const trace::SpecReport& report : plan_.reports()) {
      for (const ProbeOmission& omission : report.omissions) {
        // A hit says itself why a value is missing.
        if (!omission.value.empty()) continue;
        const std::size_t count = omission.addresses.size();
        note(format("{}: left out {}: it {}", report.spec.substr(0, report.spec.find(' ')),
                    count == 1 ? format("the site at {:#x}", omission.addresses.front())
                               : format("{} sites", count),
                    omission.reason));
      }
    }
  }

  // Returns how many probes can give hits.
  std::size_t report_refusals(const trace::Installation& installation) const {
    std::size_t working = 0;
    for (std::uint32_t index = 0; index < plan_.probes().size(); ++index) {
      const auto refusal = installation.refusals().find(index);
      if (refusal == installation.refusals().end()) {
        if (plan_.gives_hits(index)) ++working;
        continue;
      }
      const probe::Site& site = plan_.probes()[index].site;
      note(format("{}: left out the site at {:#x}: it {}", site.function, site.address,
                  refusal->second));
    }
    if (working == 0) throw Error(ErrorCode::unsupported, "no site can be probed");
    return working;
  }

  EventScope scope() const {
    if (command_) return {EventScope::Kind::held_command, command_->pid()};
    return options_.pid ? EventScope{EventScope::Kind::process, *options_.pid} : EventScope{};
  }

  void trace() {
    trace::Tracefs tracefs;
    trace::Installation installation(tracefs, plan_.probes(), targets_.files());
    const std::size_t probes = report_refusals(installation);
    if (!options_.whole_system) exit_watch_ = capture::ExitWatch(scope().pid);

    trace::Decoder decoder(plan_);
    std::optional<Architecture> architecture;
    if (options_.stacks) architecture = profile::LiveStacks::architecture();
    trace::Session session(installation, decoder, scope(), architecture);
    capture::LiveEvents& events = session.events();
    if (is_stopped_) {
      command_.reset();
      return;
    }
    events.start();
    std::optional<profile::LiveStacks> stacks;
    const capture::RecordingOptions kernel{.vmlinux = targets_.is_kernel() ? options_.file : ""};
    if (options_.stacks) stacks.emplace(events, kernel, images_);
    if (output_->ready) output_->ready(probes);
    if (command_) command_->release();

    const Clock::time_point start = Clock::now();
    const auto is_over = [&] {
      return is_stopped_ || (options_.duration && Clock::now() - start >= *options_.duration) ||
             exit_watch_.has_exited();
    };
    while (remaining_hits() != 0 && !is_over()) {
      events.read(round_time, exit_watch_.descriptor());
      print_hits(session, stacks);
    }
    events.stop();
    print_hits(session, stacks);
    if (plan_.is_counting()) {
      trace::write_counts(text_, decoder.counts(), output_->format == TraceFormat::json);
      flush();
    }
    report_losses(session, decoder, tracefs.missed_kprobe_hits());
  }

  std::uint64_t remaining_hits() const {
    return options_.max_hits.value_or(UINT64_MAX) - summary_.hits;
  }

  void print_hits(trace::Session& session, std::optional<profile::LiveStacks>& stacks) {
    constexpr std::size_t most_unwritten = std::size_t{256} << 10;
    while (remaining_hits() != 0) {
      const std::optional<capture::TimedRecord> timed = session.events().take();
      if (!timed) break;
      if (timed->record.type() != PERF_RECORD_SAMPLE) {
        if (stacks) stacks->follow(*timed);
        continue;
      }
      const std::span<const trace::Hit> hits = session.decode(*timed, remaining_hits());
      summary_.hits += hits.size();
      if (hits.empty() || plan_.is_counting()) continue;
      if (output_->hit) {
        for (const auto& [source, pid, tid, time, values] : hits)
          output_->hit({source->event, source->function, source->file, source->line, pid, tid, time,
                        values});
      }
      if (!output_->write) continue;
      if (stacks) stacks->unwind(*timed, session.instruction());
      for (const trace::Hit& hit : hits) print(hit, stacks);
      if (text_.size() >= most_unwritten) flush();
    }
    flush();
  }

  void print(const trace::Hit& hit, std::optional<profile::LiveStacks>& stacks) {
    if (output_->format == TraceFormat::text) {
      trace::write_text(text_, hit);
      if (stacks) stacks->add_text(text_);
    } else {
      trace::write_open_json(text_, hit);
      if (stacks) stacks->add_json_members(text_.add(','));
      text_.add("}\n");
    }
  }

  void flush() {
    if (text_.size() != 0 && output_->write) output_->write(text_.view());
    text_.clear();
  }

  void report_losses(trace::Session& session, const trace::Decoder& decoder, std::uint64_t missed) {
    summary_.lost_events = session.events().lost();
    if (summary_.lost_events != 0) {
      note(format("lost {}, which came faster than they could be read; probe a rarer place{}",
                  counted(summary_.lost_events, "event"),
                  options_.stacks ? ", or leave out the stacks" : ""));
    }
    if (missed != 0) {
      note(
          format("the kernel missed {} in the whole system, within other probes or beyond 1024 "
                 "calls at once",
                 counted(missed, "hit")));
    }
    if (const std::uint64_t failures = session.anchors().failures())
      note(format("hits may be missing in {} of the children: no descriptors were left", failures));
    for (const auto& [reason, hits] : decoder.undecided())
      note(format("dropped {}, as the condition could not be evaluated: {}", counted(hits, "hit"),
                  reason));
    for (const Error& warning : targets_.take_warnings()) note(warning.what());
  }

  void end_command() {
    // Ctrl-C has reached the command too, and it may be on its way out.
    if (is_stopped_) exit_watch_.wait(1s);
    summary_.exit_status = command_->status();
    command_->terminate();
    command_->wait();
  }

  Text text_;
  TraceOptions options_;
  module::ImageCache images_;
  trace::Targets targets_;
  trace::Plan plan_;
  const TraceOutput* output_ = nullptr;
  std::optional<capture::Command> command_;
  capture::ExitWatch exit_watch_;
  TraceSummary summary_;
  std::atomic<bool> is_stopped_ = false;
};

Tracer::Tracer(TraceOptions options) : state_(std::make_unique<State>(std::move(options))) {}
Tracer::Tracer(Tracer&& other) noexcept = default;
Tracer& Tracer::operator=(Tracer&& other) noexcept = default;
Tracer::~Tracer() = default;

TraceSummary Tracer::run(const TraceOutput& output) { return state_->run(output); }
void Tracer::stop() noexcept { state_->stop(); }

}  // namespace dverg
