// Two threads share the work. The collector does what cannot wait: it empties the kernel's buffers,
// takes hold of mapped files and keeps the threads' clocks. Whoever calls `next` replays the rest.
#include "capture/live_recording.h"

#include <atomic>
#include <csignal>
#include <thread>

#include "base/format.h"
#include "capture/blocked_samples.h"
#include "capture/command.h"
#include "capture/exit_watch.h"
#include "capture/held_files.h"
#include "capture/live_events.h"
#include "capture/procfs.h"
#include "capture/record_queue.h"
#include "capture/replay.h"
#include "capture/running_process.h"
#include "capture/sampled_event.h"
#include "capture/thread_clocks.h"

namespace dverg::capture {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// The events, in the order in which they are opened.
enum EventIndex : std::uint8_t { sample_event, switch_event, task_event };

std::uint64_t now() { return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count(); }

std::optional<Command> hold_command(const SamplingOptions& options) {
  if (!options.command.empty()) return std::make_optional<Command>(options.command);
  check_process(options.pid);
  return std::nullopt;
}

// Apart from the samples, so that each has its own count of losses.
perf_event_attr switches() {
  perf_event_attr event = dummy_event();
  event.context_switch = 1;
  return event;
}

// A buffer must last while the collector waits for a processor. Switches come in bursts.
std::size_t buffered_dumps(const SamplingOptions& options) {
  constexpr std::size_t least = 8;
  constexpr std::size_t milliseconds = 16;
  constexpr std::size_t burst = 128;
  if (options.stack_bytes) return 0;
  return options.is_off_cpu ? burst : std::max(least, options.frequency * milliseconds / 1000);
}

class Recorder final : public LiveRecording {
 public:
  Recorder(const SamplingOptions& options, module::ImageCache& images)
      : options_(options),
        event_(choose_event(options)),
        command_(hold_command(options)),
        exit_(scope().pid),
        files_(images.finder()),
        events_(scope(), std::array{event_.attributes, switches()}, live_options()),
        images_(&images),
        replay_(events_.events(), facts_, options.kernel, images),
        info_{.architecture = replay_.architecture(), .events = events_.events().describe()} {
    info_.is_live = true;
    info_.events.front().name = options.is_off_cpu ? "off-cpu" : event_.name;
    info_.events.front().counts_time |= options.is_off_cpu;
    if (command_) {
      files_.expect(command_->program());
    } else {
      for (const std::int32_t pid : events_.processes()) adopt_code(pid);
    }
  }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() override { end_collecting(); }

  const SourceInfo& info() const override { return info_; }
  std::vector<Error> take_warnings() override { return {}; }
  void stop() noexcept override { is_stopped_ = true; }

  bool next(SampleBatch& batch) override {
    if (!std::exchange(has_started_, true)) start();
    BatchBuilder builder(batch);
    while (!builder.is_full()) {
      if (replayed_ == round_.size()) {
        round_ = queue_.pop(batch.samples.empty());
        replayed_ = 0;
        if (round_.empty()) break;
      }
      const QueuedRecord queued = std::move(round_[replayed_++]);
      if (queued.image) {
        map(decode_mapping(queued.timed.record), queued.image);
      } else {
        replay_.apply(queued.timed, builder);
      }
      if (queued.weight) batch.samples.back().weight = *queued.weight;
    }
    info_.lost_samples = lost_samples_;
    return !batch.samples.empty();
  }

  Timeline timeline() const override {
    Timeline result = clocks_.timeline(!options_.is_off_cpu);
    note_unsampled_time(result);
    if (was_throttled_) {
      result.notes.emplace_back(
          "the kernel left samples out, as they took too long; lower --frequency");
    }
    if (lost_switches_ != 0) {
      result.notes.push_back(format(
          "the threads' times are inexact: the kernel lost {} of their switches", lost_switches_));
    }
    if (lost_task_records_ != 0) {
      result.notes.push_back(
          format("names may be missing or wrong: the kernel lost {} of its records of threads and "
                 "mappings",
                 lost_task_records_));
    }
    return result;
  }

  std::optional<int> finish() override {
    // Ctrl-C has reached the command too, and it may be on its way out.
    if (command_ && is_stopped_) exit_.wait(1s);
    end_collecting();
    if (!command_) return std::nullopt;
    if (const std::optional<int> status = command_->status()) return status;
    command_->terminate();
    exit_.wait(2s);
    constexpr int terminated = 128 + SIGTERM;
    const int status = command_->status().value_or(0);
    return status == terminated ? 0 : status;
  }

 private:
  EventScope scope() const {
    if (command_) return {EventScope::Kind::held_command, command_->pid()};
    return {EventScope::Kind::process, options_.pid};
  }

  LiveOptions live_options() {
    const auto on_task = [this](std::uint32_t type, const TaskRecord& task) {
      if (type == PERF_RECORD_FORK && task.pid == task.tid) files_.forget_generated_code(task.pid);
    };
    const auto on_mapping = [this](const TimedRecord& timed) {
      held_[timed.position] = files_.image_of(decode_mapping(timed.record), timed.time);
    };
    return {.follows_mappings = true,
            .buffer_bytes = std::size_t{8} << 20,
            .buffered_dumps = buffered_dumps(options_),
            .on_task = on_task,
            .on_mapping = on_mapping};
  }

  void map(const MappingRecord& mapping, const HeldFiles::ImagePointer& image) {
    if (listed_images_.insert(image.get()).second) images_->add(image);
    replay_.map(mapping, image);
  }

  // A file that cannot be held is left to the replay, which can take it from the process's memory.
  void adopt_code(std::int32_t pid) {
    replay_.adopt_running_process(pid);
    const std::int32_t tid = living_thread(pid);
    for (const MemoryArea& area : parse_maps(read_proc_file(proc_path(tid, "maps")))) {
      if (!area.is_file() || (area.flags.value_or(0) & PF_X) == 0) continue;
      const MappingRecord mapping{
          .pid = pid,
          .tid = tid,
          .begin = area.begin,
          .end = area.end,
          .offset = area.offset,
          .is_code = true,
          .file = {.path = area.name, .device = area.device, .inode = area.inode}};
      const HeldFiles::ImagePointer image = files_.image_of(mapping, 0);
      if (files_.holds(mapping.file)) map(mapping, image);
    }
  }

  void adopt_threads() {
    events_.start();
    clocks_.advance_to(now());
    for (const EventIndex event : {sample_event, switch_event})
      lost_before_[event] = events_.lost_by(event).value_or(0);
    for (const std::int32_t pid : events_.processes()) {
      for (const std::int32_t tid : list_threads(pid)) {
        const ThreadStatus status(tid);
        if (status.has_ended()) continue;
        clocks_.adopt(
            pid, tid, thread_name(tid),
            status.state() == 'R' ? ThreadClocks::State::running : ThreadClocks::State::blocked);
      }
    }
  }

  void start() {
    if (!command_) adopt_threads();
    collector_ = std::thread([this] {
      try {
        collect();
        queue_.close(nullptr);
      } catch (...) {
        queue_.close(std::current_exception());
      }
    });
    if (command_) command_->release();
    if ((event_.attributes.sample_type & PERF_SAMPLE_CALLCHAIN) != 0)
      replay_.adopt_running_kernel();
  }

  void end_collecting() {
    is_stopped_ = true;
    if (collector_.joinable()) collector_.join();
  }

  void collect() {
    constexpr auto round_time = 20ms;
    const Clock::time_point begin = Clock::now();
    while (!is_stopped_ && !exit_.has_exited()) {
      const auto left =
          options_.duration ? *options_.duration - (Clock::now() - begin) : round_time;
      if (left <= 0ns) break;
      events_.read(std::min(round_time, std::chrono::ceil<std::chrono::milliseconds>(left)),
                   exit_.descriptor());
      pass_on_round();
    }
    const bool has_exited = exit_.has_exited();
    const std::uint64_t end = now();
    events_.stop();
    pass_on_round();
    if (!has_exited) clocks_.advance_to(end);
    RecordQueue::Round last;
    for (BlockedSamples::Wait& wait : blocked_.finish(end))
      add_sample(std::move(wait.sample), wait.nanoseconds, last);
    count_losses();
    queue_.push(std::move(last));
  }

  void pass_on_round() {
    RecordQueue::Round round;
    is_behind_ = queue_.is_full();
    while (std::optional<TimedRecord> timed = events_.take()) {
      const std::uint32_t type = timed->record.type();
      clocks_.follow(*timed);
      round.bytes += is_behind_ ? 0 : timed->record.bytes.size();
      was_throttled_ |= type == PERF_RECORD_THROTTLE;
      if (options_.is_off_cpu && (type == PERF_RECORD_SAMPLE || type == PERF_RECORD_SWITCH)) {
        if (std::optional<BlockedSamples::Wait> wait = blocked_.follow(*timed))
          add_sample(std::move(wait->sample), wait->nanoseconds, round);
      } else if (type == PERF_RECORD_SAMPLE) {
        add_sample(std::move(*timed), std::nullopt, round);
      } else if (type != PERF_RECORD_LOST && Replay::needs(type)) {
        auto held = held_.extract(timed->position);
        round.records.push_back({std::move(*timed), held ? std::move(held.mapped()) : nullptr});
      }
    }
    queue_.push(std::move(round));
  }

  void add_sample(TimedRecord sample, std::optional<std::uint64_t> weight,
                  RecordQueue::Round& round) {
    if (is_behind_) {
      ++lost_samples_;
      return;
    }
    ++sample_count_;
    sampled_wait_ += weight.value_or(0);
    round.records.push_back({.timed = std::move(sample), .weight = weight});
  }

  // Older kernels count the losses of all kinds of records as one.
  void count_losses() {
    const auto lost = [this](EventIndex event, std::uint64_t otherwise) {
      return events_.lost_by(event).value_or(otherwise) - lost_before_[event];
    };
    lost_samples_ += lost(sample_event, events_.lost());
    lost_switches_ = lost(switch_event, 0);
    lost_task_records_ = lost(task_event, 0);
  }

  // Says why the samples account for much less time than the threads' clocks.
  void note_unsampled_time(Timeline& result) const {
    constexpr double least_seconds = 0.05;
    constexpr double least_share = 0.2;
    double seconds = 0;
    for (const ThreadTimes& thread : result.threads)
      seconds +=
          static_cast<double>((options_.is_off_cpu ? thread.blocked : thread.cpu).value_or(0)) /
          1e9;
    const double sampled =
        options_.is_off_cpu
            ? static_cast<double>(sampled_wait_) / 1e9
            : static_cast<double>(sample_count_ + lost_samples_) / options_.frequency;
    if (seconds - sampled < std::max(least_seconds, least_share * seconds)) return;
    const double missing = 100 * (1 - (sampled / seconds));
    if (options_.is_off_cpu && !command_) {
      result.notes.push_back(format(
          "{:.0f}% of the blocked time has no stack; 'dverg stacks -p {}' shows threads that "
          "were blocked before the recording began",
          missing, options_.pid));
    }
    if (options_.is_off_cpu || !(options_.event.empty() || info_.events[0].counts_time)) return;
    // Each thread's timer starts anew.
    const auto is_brief = [&](const ThreadTimes& thread) {
      return thread.cpu < std::uint64_t{2'000'000'000} / options_.frequency;
    };
    double brief = 0;
    for (const ThreadTimes& thread : result.threads)
      brief += is_brief(thread) ? static_cast<double>(thread.cpu.value_or(0)) / 1e9 : 0;
    const bool are_brief = brief > (seconds - sampled) / 2;
    if (!are_brief && !event_.is_kernel_denied) return;
    result.notes.push_back(format("{:.0f}% of the CPU time has no samples, as {}", missing,
                                  are_brief
                                      ? "many threads ended before their first; raise --frequency"
                                      : "the kernel's part may not be sampled; run as root, or run "
                                        "'sudo sysctl kernel.perf_event_paranoid=1'"));
  }

  SamplingOptions options_;
  SampledEvent event_;
  std::optional<Command> command_;
  ExitWatch exit_;

  // The collector's, once it runs.
  HeldFiles files_;
  std::map<std::uint64_t, HeldFiles::ImagePointer> held_;  // by position, until the record's turn
  LiveEvents events_;
  ThreadClocks clocks_{events_.events()};
  BlockedSamples blocked_{events_.events()};
  std::array<std::uint64_t, 3> lost_before_{};
  std::uint64_t lost_switches_ = 0;
  std::uint64_t lost_task_records_ = 0;
  std::uint64_t sample_count_ = 0;
  std::uint64_t sampled_wait_ = 0;
  bool was_throttled_ = false;
  bool is_behind_ = false;

  // The reader's.
  RecordingFacts facts_ = RecordingFacts::of_this_machine();
  module::ImageCache* images_;
  std::set<const module::Image*> listed_images_;
  Replay replay_;
  SourceInfo info_;
  std::vector<QueuedRecord> round_;
  std::size_t replayed_ = 0;
  bool has_started_ = false;

  RecordQueue queue_;
  std::atomic<std::uint64_t> lost_samples_ = 0;
  std::atomic<bool> is_stopped_ = false;
  std::thread collector_;
};

}  // namespace

std::unique_ptr<LiveRecording> record_live(const SamplingOptions& options,
                                           module::ImageCache& images) {
  return std::make_unique<Recorder>(options, images);
}

}  // namespace dverg::capture
