#include "trace/decoder.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <tuple>

#include "base/hash_map.h"
#include "base/limits.h"
#include "trace/probe_program.h"
#include "variables/value_text.h"

namespace dverg::trace {
namespace {

// The last call that was entered at each frame address. A call that is still running cannot have
// been replaced by another, so neither recursion nor tail calls need to be followed.
class Calls final : public EntryValues {
 public:
  void enter(const HitRecord& record, const ProbeProgram& program,
             std::span<const variables::Reading> numbers) {
    if (record.time <= lost_until_ || !numbers[program.frame].why.empty()) return;
    if (calls_.size() == limits::remembered_calls) calls_.clear();
    Call& call = calls_[{numbers[program.frame].number, record.probe, record.pid}];
    call.tid = record.tid;
    call.values.clear();
    for (const std::uint32_t index : program.entry_values)
      call.values.push_back(numbers[index].number);
  }

  std::span<const std::uint64_t> find(const HitRecord& record, std::uint32_t entry_probe,
                                      std::uint64_t frame) const override {
    const auto call = calls_.find(Key{frame, entry_probe, record.pid});
    if (call == calls_.end() || call->second.tid != record.tid) return {};
    return call->second.values;
  }

  void open(const HitRecord& record, const ProbeProgram& program,
            std::span<const variables::Reading> numbers) {
    if (record.time <= lost_until_) return;
    if (open_.size() == limits::remembered_calls) open_.clear();
    open_[{numbers[program.stack].number, record.probe, record.pid}] =
        numbers[program.return_address].number;
  }

  // A call that an exception ended stays open, so a later one must also return to the same place.
  bool is_open(const HitRecord& record, const ProbeProgram& program, std::uint32_t start,
               std::span<const variables::Reading> numbers) const {
    const auto call = open_.find(Key{numbers[program.stack].number, start, record.pid});
    return call != open_.end() && call->second == numbers[program.return_address].number;
  }

  void close(const HitRecord& record, const ProbeProgram& program,
             std::span<const variables::Reading> numbers) {
    for (const SiteProgram& site : program.sites)
      open_.erase(Key{numbers[program.stack].number, site.call_start, record.pid});
  }

  void note_loss(std::uint64_t until) {
    calls_.clear();
    open_.clear();
    lost_until_ = std::max(lost_until_, until);
  }

 private:
  // By process, as a coroutine takes its stack from one thread to another.
  using Key = std::tuple<std::uint64_t, std::uint32_t, std::int32_t>;
  struct Call {
    std::int32_t tid = -1;
    absl::InlinedVector<std::uint64_t, 4> values{};
  };

  HashMap<Key, Call> calls_;
  HashMap<Key, std::uint64_t> open_;  // with their return addresses
  std::uint64_t lost_until_ = 0;
};

bool is_true(const Value& value) { return (value.number | value.high) != 0 || value.real != 0; }

}  // namespace

class Decoder::State {
 public:
  explicit State(const Plan& plan) {
    for (std::size_t probe = 0; probe < plan.probes().size(); ++probe)
      probes_.push_back({&plan.program(probe), InputReader(plan.program(probe).inputs)});
  }

  std::span<const Hit> decode(const HitRecord& record, std::uint64_t most) {
    auto& [program, inputs] = probes_.at(record.probe);
    inputs.read(record, calls);
    if (program->frame != no_index) {
      calls.enter(record, *program, inputs.numbers());
      // Its own sites may need what it has just recorded.
      if (!program->sites.empty()) inputs.read(record, calls);
    }
    if (program->starts_call) calls.open(record, *program, inputs.numbers());

    hits_.clear();
    ends_.clear();
    values_.clear();
    for (const SiteProgram& site : program->sites) {
      if (hits_.size() == most) break;
      if (site.is_shared_exit &&
          !calls.is_open(record, *program, site.call_start, inputs.numbers()))
        continue;
      if (site.condition && !passes(*site.condition, inputs)) continue;
      if (site.count_by) count(*site.count_by, inputs);
      site.values.fill(inputs.numbers(), inputs.texts(), values_);
      hits_.push_back({&site.source, record.pid, record.tid, record.time});
      ends_.push_back(values_.values.size());
    }
    if (program->stack != no_index) calls.close(record, *program, inputs.numbers());
    // Only now do the values stay where they are.
    for (std::size_t index = 0, begin = 0; index < hits_.size(); begin = ends_[index++])
      hits_[index].values =
          ValueList(std::span(values_.values).subspan(begin, ends_[index] - begin));
    return hits_;
  }

  std::vector<Count> counts() const {
    std::vector<Count> counts;
    for (const auto& [text, tally] : tallies_) counts.push_back({text, tally.json, tally.hits});
    std::ranges::sort(counts, [](const Count& one, const Count& other) {
      return std::tie(other.hits, one.text) < std::tie(one.hits, other.text);
    });
    return counts;
  }

  std::vector<Undecided> undecided() const {
    std::vector<Undecided> all;
    for (const auto& [reason, hits] : undecided_) all.push_back({reason, hits});
    std::ranges::sort(all, {}, &Undecided::reason);
    return all;
  }

  Calls calls;

 private:
  struct Probe {
    const ProbeProgram* program;
    InputReader inputs;
  };
  struct Tally {
    std::string json{};
    std::uint64_t hits = 0;
  };

  std::string_view key() const { return key_.view(); }

  bool passes(const Formula& condition, const InputReader& inputs) {
    operands_.clear();
    const Value& result = condition.evaluate(inputs, operands_);
    if (result.kind != Value::Kind::unavailable) return is_true(result);
    key_.clear();
    key_.add('\'').name(result.name).add("' is ").name(result.text);
    ++undecided_[std::string(key())];
    return false;
  }

  void count(const Formula& formula, const InputReader& inputs) {
    static constexpr Value others{.text = "other values, past the limit of the table"};
    operands_.clear();
    const Value* value = &formula.evaluate(inputs, operands_);
    key_.clear();
    variables::write_text(key_, *value);
    if (tallies_.size() >= limits::counted_values && !tallies_.contains(key())) {
      value = &others;
      key_.clear();
      variables::write_text(key_, others);
    }
    const auto known = tallies_.find(key());
    Tally& tally = known != tallies_.end() ? known->second : tallies_[std::string(key())];
    if (tally.hits++ != 0) return;
    key_.clear();
    variables::write_json(key_, *value);
    tally.json = key_.view();
  }

  Text key_;
  std::vector<Probe> probes_;
  variables::ValueBuffer values_;
  variables::ValueBuffer operands_;
  std::vector<Hit> hits_;
  std::vector<std::size_t> ends_;
  HashMap<std::string, Tally> tallies_;
  HashMap<std::string, std::uint64_t> undecided_;
};

Decoder::Decoder(const Plan& plan) : state_(std::make_unique<State>(plan)) {}
Decoder::~Decoder() = default;

std::span<const Hit> Decoder::decode(const HitRecord& record, std::uint64_t most) {
  return state_->decode(record, most);
}
void Decoder::note_loss(std::uint64_t until) { state_->calls.note_loss(until); }
std::vector<Count> Decoder::counts() const { return state_->counts(); }
std::vector<Undecided> Decoder::undecided() const { return state_->undecided(); }

}  // namespace dverg::trace
