#include "profile/pipeline.h"

#include <condition_variable>
#include <mutex>

#include "base/parallel.h"
#include "dverg/crash.h"

namespace dverg::profile {

class Pipeline::Run {
 public:
  Run(Pipeline& pipeline, const Stage& side_by_side, const Stage& in_order)
      : pipeline_(&pipeline),
        side_by_side_(&side_by_side),
        in_order_(&in_order),
        events_(&pipeline.source().events) {}

  void work(unsigned worker) {
    capture::SampleBatch samples;
    StackBatch batch(*pipeline_->places_);
    Tally tally;
    Census rejected;
    while (const std::optional<Ticket> ticket = take(samples)) {
      try {
        const std::span stacks = unwind(samples, ticket->first_sample, batch, rejected);
        for (const SampledStack& stack : stacks) tally.add(stack);
        if (*side_by_side_) (*side_by_side_)(stacks, worker);
        if (*in_order_ && await_turn(ticket->batch)) {
          (*in_order_)(stacks, worker);
          pass_turn();
        }
      } catch (...) {
        // Earlier batches still finish, so what comes out before a failure never depends on timing.
        if (*in_order_) await_turn(ticket->batch);
        abandon();
        throw;
      }
      samples.storage.clear();  // here, where no other worker waits for it
    }
    const std::scoped_lock lock(turn_mutex_);
    pipeline_->tally_.merge(tally);
    rejected_.merge(rejected);
  }

  std::uint64_t samples() const { return next_.first_sample; }
  const Census& rejected() const { return rejected_; }

 private:
  struct Ticket {
    std::uint64_t batch = 0;
    std::uint64_t first_sample = 0;
  };

  std::optional<Ticket> take(capture::SampleBatch& samples) {
    const std::scoped_lock lock(source_mutex_);
    if (ended_ || abandoned_) return std::nullopt;
    ended_ = true;  // as it stays if the source throws
    if (!pipeline_->source_->next(samples)) return std::nullopt;
    ended_ = false;
    return std::exchange(next_, {next_.batch + 1, next_.first_sample + samples.samples.size()});
  }

  std::span<const SampledStack> unwind(const capture::SampleBatch& samples, std::uint64_t ordinal,
                                       StackBatch& batch, Census& rejected) const {
    batch.clear();
    for (const capture::Sample& sample : samples.samples) {
      if (pipeline_->filter_.passes(sample)) {
        std::string_view event;
        if (sample.event < events_->size()) event = (*events_)[sample.event].name;
        const Crash* crash = pipeline_->crash_;
        batch.add(sample, ordinal, event,
                  crash != nullptr && crash->tid == sample.tid ? crash : nullptr);
      } else {
        rejected.add(sample);
      }
      ++ordinal;
    }
    return batch.finish();
  }

  // False if it will never come.
  bool await_turn(std::uint64_t batch) {
    std::unique_lock lock(turn_mutex_);
    turn_changed_.wait(lock, [&] { return turn_ == batch || abandoned_; });
    return !abandoned_;
  }
  void pass_turn() {
    const std::scoped_lock lock(turn_mutex_);
    ++turn_;
    turn_changed_.notify_all();
  }
  void abandon() {
    const std::scoped_lock lock(turn_mutex_);
    abandoned_ = true;
    turn_changed_.notify_all();
  }

  Pipeline* pipeline_;
  const Stage* side_by_side_;
  const Stage* in_order_;
  const std::vector<capture::Event>* events_;

  std::mutex source_mutex_;
  Ticket next_;
  bool ended_ = false;

  std::mutex turn_mutex_;
  std::condition_variable turn_changed_;
  std::uint64_t turn_ = 0;
  std::atomic<bool> abandoned_ = false;
  Census rejected_;
};

Pipeline::Pipeline(capture::SampleSource& source, const StackOptions& options, const Crash* crash)
    : options_(options),
      source_(&source),
      crash_(crash),
      filter_(options.filter, source.info()),
      workers_(thread_count(options.modules.threads)) {}

void Pipeline::run(Symbolizing symbolizing, const Stage& side_by_side, const Stage& in_order) {
  places_.emplace(options_, symbolizing);
  Run run(*this, side_by_side, in_order);
  parallel_for(workers_, workers_, [&](std::size_t, unsigned worker) { run.work(worker); });
  places_->finish();
  tally_.samples = run.samples();
  if (tally_.samples != 0 && tally_.stacks == 0) throw run.rejected().nothing_passes(source());
}

}  // namespace dverg::profile
