#include "locals/reader.h"

#include <map>

#include "locals/frame_inputs.h"
#include "locals/limits.h"
#include "locals/wide_registers.h"
#include "unwind/unwinder.h"

namespace dverg::locals {
namespace {

struct ThreadValues {
  variables::ValueBuffer buffer;
  std::vector<FrameVariables> scopes;
  std::vector<std::span<const FrameVariables>> frames;
};

// Drops what the layout has read beyond the array's end.
void trim(std::vector<Value>& values, std::size_t index, const variables::Reading& length) {
  Value& array = values[index];
  std::uint32_t kept = 0;
  if (!length.why.empty()) {
    array = {.nested = array.nested, .name = array.name, .text = length.why};
  } else if (array.kind == Value::Kind::string && length.number <= array.text.size()) {
    array.text = array.text.substr(0, length.number);
    array.is_cut = false;
  } else if (array.kind == Value::Kind::array) {
    std::uint64_t count = 0;
    for (; count < length.number && kept < array.nested; ++count)
      kept += 1 + values[index + 1 + kept].nested;
    array.is_cut = count < length.number;
  }
  const auto parts = values.begin() + static_cast<std::ptrdiff_t>(index) + 1;
  values.erase(parts + kept, parts + std::exchange(array.nested, kept));
}

void fill(const ScopePlan& plan, FrameInputs& inputs, std::size_t frame,
          variables::ValueBuffer& buffer) {
  std::vector<variables::Reading> numbers;
  numbers.reserve(plan.numbers.size());
  for (const variables::Term& term : plan.numbers) numbers.push_back(inputs.number(frame, term));
  std::vector<variables::TextReading> texts;
  texts.reserve(plan.texts.size());
  for (const variables::TextRequest& request : plan.texts)
    texts.push_back(inputs.text(frame, request, buffer.new_text()));

  std::size_t index = buffer.values.size();
  plan.layout.fill(numbers, texts, buffer);
  std::size_t position = 0;
  for (const ScopePlan::VaryingArray& array : plan.varying) {
    for (; position < array.position; ++position) index += 1 + buffer.values[index].nested;
    trim(buffer.values, index, numbers[array.length]);
  }
}

ThreadValues read_frames(std::span<const LiveFrame> frames, FrameInputs& inputs) {
  ThreadValues result;
  const std::vector<Value>& values = result.buffer.values;
  std::vector<std::size_t> value_ends;
  std::vector<std::size_t> scope_ends;
  const auto add = [&](const FrameVariables& scope) {
    result.scopes.push_back(scope);
    value_ends.push_back(values.size());
  };
  for (std::size_t index = 0; index < frames.size() && values.size() < limits::thread_values;
       ++index) {
    const Plan* plan = frames[index].plan;
    if (plan == nullptr || plan->scopes.empty()) {
      add({.why = "no debug info"});
    } else {
      for (const ScopePlan& scope : plan->scopes) {
        if (!scope.is_damaged) fill(scope, inputs, index, result.buffer);
        add(scope.is_damaged ? FrameVariables{.why = "damaged debug info"}
                             : FrameVariables{.arguments = scope.arguments});
      }
    }
    scope_ends.push_back(result.scopes.size());
  }

  // Only now do the vectors stay where they are.
  for (std::size_t index = 0, begin = 0; index < value_ends.size(); begin = value_ends[index++]) {
    result.scopes[index].values =
        ValueList(std::span(values).subspan(begin, value_ends[index] - begin));
  }
  for (std::size_t index = 0, begin = 0; index < scope_ends.size(); begin = scope_ends[index++])
    result.frames.emplace_back(result.scopes.data() + begin, scope_ends[index] - begin);
  return result;
}

}  // namespace

struct Reader::State {
  struct KnownModule {
    explicit KnownModule(const module::Module& module) : types(module) {}

    types::TypeImporter types;
    std::map<std::uint64_t, Plan> plans;
  };

  Plan& plan_at(const CodeSite& site) {
    KnownModule& known = modules.try_emplace(site.module, *site.module).first->second;
    const auto [place, is_new] = known.plans.try_emplace(site.address);
    if (is_new) place->second = make_plan(*site.module, known.types, site.address, inlines);
    return place->second;
  }

  std::vector<LiveFrame> walk(const capture::ThreadView& thread) {
    std::vector<LiveFrame> live;
    std::vector<StackFrame> frames;
    std::vector<Registers> registers;
    // Few stacks need more than the first room, so those are simply walked again.
    for (const std::size_t most : {std::size_t{256}, limits::frames_with_variables}) {
      frames.resize(most);
      registers.resize(most, thread.state.registers);
      const WalkResult result = unwinder.walk(thread.state, thread.code, frames, registers);
      frames.resize(result.frames);
      if (result.end != StackEnd::too_deep) break;
    }
    live.reserve(frames.size());
    for (std::size_t index = 0; index < frames.size(); ++index) {
      const StackFrame& frame = frames[index];
      LiveFrame& one = live.emplace_back(LiveFrame{frame, registers[index]});
      const std::optional site =
          site_of(thread.code, frame.is_signal_return ? frame.address : frame.instruction());
      if (!site) continue;
      one.site = *site;
      one.plan = &plan_at(*site);
      if (index == 0) {
        one.floating = thread.extra.floating;
      } else if (frames[index - 1].is_signal_return && thread.memory != nullptr) {
        one.floating = interrupted_state(registers[index - 1], *thread.memory);
      }
    }
    return live;
  }

  ThreadValues read(const capture::ThreadView& thread) {
    std::vector<LiveFrame> frames = walk(thread);
    FrameInputs inputs(thread, frames, is_core);
    return read_frames(frames, inputs);
  }

  bool inlines = true;
  bool is_core = true;
  unwind::Unwinder unwinder;
  std::map<const module::Module*, KnownModule> modules;
  std::deque<ThreadValues> threads;
};

Reader::Reader(bool inlines, bool is_core) : state_(std::make_unique<State>()) {
  state_->inlines = inlines;
  state_->is_core = is_core;
}

Reader::~Reader() = default;

StackVariables Reader::read(const capture::ThreadView& thread) {
  return state_->threads.emplace_back(state_->read(thread)).frames;
}

void Reader::prepare(const ThreadState& state, const module::AddressSpace& code) {
  state_->read({state, code, {}, nullptr});
}

}  // namespace dverg::locals
