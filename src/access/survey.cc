#include "access/survey.h"

#include <absl/container/btree_map.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/parallel.h"
#include "dwarf/function_index.h"
#include "dwarf/ranges.h"
#include "module/function_flow.h"
#include "module/unit_search.h"

namespace dverg::access {
namespace {

// The code that functions have taken.
class Claims {
 public:
  // Takes all of the parts, or none if any is taken.
  bool take(std::span<const dwarf::Range> parts) {
    const bool is_free = std::ranges::all_of(parts, [&](const dwarf::Range& part) {
      const auto next = begins_by_end_.upper_bound(part.begin);
      return next == begins_by_end_.end() || next->second >= part.end;
    });
    if (!is_free) return false;
    for (const dwarf::Range& part : parts) begins_by_end_.emplace(part.end, part.begin);
    return true;
  }

 private:
  absl::btree_map<std::uint64_t, std::uint64_t> begins_by_end_;
};

struct Described {
  dwarf::Entry function;
  absl::InlinedVector<dwarf::Range, 2> parts;
};

std::vector<Described> functions_of(const dwarf::Unit& unit) {
  std::vector<Described> all;
  std::vector<dwarf::Range> parts;
  for (const dwarf::FunctionIndex::Function& one : unit.function_index().functions()) {
    const dwarf::Entry function = unit.entry_at(one.offset);
    parts.clear();
    dwarf::append_code_ranges(function, parts);
    all.push_back({function, {parts.begin(), parts.end()}});
  }
  return all;
}

// By symbols, and then by unwind info.
std::vector<dwarf::Range> extents_of(const module::Module& module) {
  std::vector<dwarf::Range> all;
  for (const module::Symbol& symbol : module.symbols().all()) {
    if (symbol.is_code) all.push_back({symbol.address, symbol.address + symbol.size});
  }
  const module::CallFrames& frames = module.call_frames();
  for (std::size_t i = 0, count = frames.size(); i < count; ++i) {
    if (const std::optional entry = frames.entry(i)) all.push_back({entry->begin, entry->end});
  }
  std::erase_if(all, [&](const dwarf::Range& extent) {
    return extent.begin >= extent.end || !module.code().holds(extent.begin);
  });
  return all;
}

}  // namespace

Survey::Survey(const Program& program, std::vector<Target> targets)
    : program_(&program), targets_(std::move(targets)) {
  std::erase_if(targets_, [](const Target& target) { return target.size == 0; });
  std::ranges::sort(targets_, {}, [](const Target& target) {
    const std::uint64_t unit =
        target.function ? target.function->unit().skeleton().header().offset : ~std::uint64_t{0};
    return std::tuple(unit, target.extent.begin,
                      target.function ? target.function->offset_in_unit() : 0, target.asked);
  });
}

Survey::Target Survey::target_of(const dwarf::Entry& function, std::size_t asked) {
  Target target{.function = function, .asked = static_cast<std::uint32_t>(asked)};
  function.unit().context().warnings().guard([&] {
    for (const dwarf::Range part : dwarf::code_ranges(function)) {
      if (target.size == 0) target.extent.begin = part.begin;
      target.size += part.end - part.begin;
    }
  });
  return target;
}

Survey Survey::holding(const Program& program, std::span<const std::uint64_t> addresses) {
  const module::Module& module = program.module();
  const module::FunctionFlow& flow = module.flow();
  constexpr std::size_t per_task = 256;
  std::vector<Target> targets(addresses.size());
  const std::size_t tasks = (addresses.size() + per_task - 1) / per_task;
  parallel_for(tasks, module.options().threads, [&](std::size_t task, unsigned) {
    for (std::size_t i = task * per_task; i < std::min(targets.size(), (task + 1) * per_task);
         ++i) {
      if (!module.code().holds(addresses[i])) continue;
      if (const std::optional function = flow.function_at(addresses[i])) {
        targets[i] = target_of(*function, i);
      } else if (const std::optional extent = flow.extent_at(addresses[i])) {
        targets[i] = {{}, *extent, extent->end - extent->begin, static_cast<std::uint32_t>(i)};
      }
    }
  });
  return {program, std::move(targets)};
}

Survey Survey::of(const Program& program, std::span<const dwarf::Entry> functions) {
  std::vector<Target> targets;
  for (const dwarf::Entry& one : functions) targets.push_back(target_of(one, targets.size()));
  return {program, std::move(targets)};
}

Survey Survey::whole(const Program& program) {
  constexpr std::uint32_t unasked = ~std::uint32_t{0};
  Claims claims;
  std::vector<Target> targets;
  for (const Described& one : module::search_units<Described>(program.module(), functions_of)) {
    if (claims.take(one.parts)) targets.push_back(target_of(one.function, unasked));
  }
  for (const dwarf::Range& extent : extents_of(program.module())) {
    if (claims.take({&extent, 1}))
      targets.push_back({{}, {extent.begin, extent.end}, extent.end - extent.begin, unasked});
  }
  return {program, std::move(targets)};
}

unsigned Survey::workers() const { return thread_count(program_->module().options().threads); }

void Survey::run(const std::function<void(const Surveyed&, unsigned)>& visit,
                 const std::function<void(unsigned)>& consume) const {
  const auto repeats = [&](std::size_t index) {
    const Target& one = targets_[index];
    const Target& last = targets_[index - 1];
    if (one.function && last.function) return one.function->identity() == last.function->identity();
    return !one.function && !last.function && one.extent.begin == last.extent.begin &&
           one.size == last.size;
  };
  // Runs of equal size keep the workers in step, so that none waits long for its turn. Without
  // turns, short runs spread even a small job over all workers.
  const std::uint64_t bytes_per_run = consume ? 128 << 10 : 16 << 10;
  // Each run reads its unit's declarations anew, so a large unit is split less often.
  const auto bytes_before = [&](std::size_t index) {
    constexpr std::uint64_t most = 1 << 20;
    const std::optional<dwarf::Entry>& one = targets_[index].function;
    const std::optional<dwarf::Entry>& last = targets_[index - 1].function;
    if (!one || !last || &one->unit() != &last->unit()) return bytes_per_run;
    return std::clamp<std::uint64_t>(one->unit().bytes().size() / 4, bytes_per_run, most);
  };
  std::vector<std::size_t> starts;
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    if (i != 0 && repeats(i)) continue;
    if (i == 0 || bytes >= bytes_before(i)) {
      starts.push_back(i);
      bytes = 0;
    }
    bytes += targets_[i].size;
  }
  starts.push_back(targets_.size());

  const module::FunctionFlow& flow = program_->module().flow();
  const auto produce = [&](std::size_t task, unsigned number) {
    std::optional<Analyzer> analyzer;
    const dwarf::Unit* last_unit = nullptr;
    std::vector<std::uint32_t> asked;
    for (std::size_t i = starts[task]; i < starts[task + 1];) {
      const Target& target = targets_[i];
      asked.assign(1, target.asked);
      for (++i; i < starts[task + 1] && repeats(i); ++i) asked.push_back(targets_[i].asked);
      std::erase(asked, ~std::uint32_t{0});
      const dwarf::Entry* function = target.function ? &*target.function : nullptr;
      const std::optional graph = function != nullptr ? flow.of(*function) : flow.of(target.extent);
      if (!graph) continue;
      const dwarf::Unit* unit = function != nullptr ? &function->unit() : nullptr;
      if (std::exchange(last_unit, unit) != unit || !analyzer) analyzer.emplace(*program_, unit);
      const std::vector<Answer> answers = analyzer->analyze(*graph, function);
      visit({*graph, answers, analyzer->shapes(), function, asked}, number);
    }
  };
  if (consume) {
    parallel_in_order(starts.size() - 1, workers(), produce,
                      [&](std::size_t, unsigned worker) { consume(worker); });
  } else {
    parallel_for(starts.size() - 1, workers(), produce);
  }
}

}  // namespace dverg::access
