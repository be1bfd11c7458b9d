#include "symbolize/batch.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/parallel.h"
#include "base/radix_sort.h"
#include "dwarf/read_ahead.h"
#include "symbolize/resolver.h"

namespace dverg::symbolize {
namespace {

constexpr std::uint32_t no_unit = dwarf::UnitMap::Table::none;
// Fewer addresses than this are answered sooner than a thread starts.
constexpr std::size_t small_batch = 8;
// A unit with more questions, as LTO makes, is shared among the workers.
constexpr std::size_t largest_task = 2048;

template <typename T>
std::span<T> task_of(std::span<T> items, std::size_t task) {
  items = items.subspan(task * largest_task);
  return items.first(std::min(largest_task, items.size()));
}

std::size_t task_count(std::size_t items) { return (items + largest_task - 1) / largest_task; }

// A unit whose tables are built answers in microseconds, and then a thread costs more than it
// saves. Returns how many tasks were done.
template <typename Work>
std::size_t run_while_quick(std::size_t tasks, const Work& work) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::microseconds(150);
  std::size_t done = 0;
  while (done < tasks && Clock::now() < deadline) work(done++, 0);
  return done;
}

// A question that has been answered has a unit.
template <typename Question>
std::span<Question> without_unit(std::span<Question> questions) {
  const auto answered =
      std::ranges::remove_if(questions, [](auto& q) { return q.unit != no_unit; });
  return questions.first(questions.size() - answered.size());
}

}  // namespace

Batch::Batch(const module::Module& module, std::span<const std::uint64_t> addresses,
             const SymbolizeOptions& options)
    : module_(&module), options_(options) {
  if (addresses.size() >= no_unit) throw Error(ErrorCode::limit, "the batch is too large");
  if (addresses.size() >= small_batch) threads_ = thread_count(module.options().threads);
  other_storage_ = std::vector<Arena>(threads_ - 1);
  locations_ = storage_.make_array<Location>(addresses.size());

  std::span questions = storage_.make_array<Question>(addresses.size());
  for (std::uint32_t i = 0; i < addresses.size(); ++i) {
    // A return address may lie past the end of the caller, if the callee never returns.
    const bool step_back = options.return_addresses && addresses[i] != 0;
    questions[i] = {addresses[i] - (step_back ? 1 : 0), i, no_unit};
  }
  radix_sort(questions, [](const Question& question) { return question.address; });

  if (const module::AddressIndex* index = module.address_index()) {
    questions = answer_from(*index, questions);
  }
  for (const Source source : dwarf::UnitMap::sources) {
    const auto is_code = [&](const Question& q) { return may_have_match(module, q.address); };
    if (std::ranges::any_of(questions, is_code)) questions = answer_from(source, questions);
  }
  answer_from_symbols(questions);
}

std::span<Batch::Question> Batch::answer_from(const module::AddressIndex& index,
                                              std::span<Question> questions) {
  parallel_for(task_count(questions.size()), threads_, [&](std::size_t task, unsigned worker) {
    Resolver resolver(*module_, options_, storage(worker));
    for (Question& question : task_of(questions, task)) {
      if (resolver.describe(question.address, index, locations_[question.position]))
        question.unit = 0;
    }
  });
  return without_unit(questions);
}

std::span<Batch::Question> Batch::answer_from(Source source, std::span<Question> questions) {
  const module::DebugData& debug = *module_->debug();

  const dwarf::UnitMap::Table& table = debug.unit_map().table(source);
  parallel_for(task_count(questions.size()), threads_, [&](std::size_t task, unsigned) {
    for (Question& question : task_of(questions, task)) {
      const bool is_code = may_have_match(*module_, question.address);
      question.unit = is_code ? table.first_at(question.address) : no_unit;
    }
  });
  // Counting from 1 puts those without a unit first, and keeps the keys short.
  radix_sort(questions,
             [](const Question& question) -> std::uint64_t { return question.unit + 1; });

  std::vector<std::span<Question>> tasks;
  for (Question& question : questions) {
    if (question.unit == no_unit) continue;
    const bool joins = !tasks.empty() && tasks.back().front().unit == question.unit &&
                       tasks.back().size() < largest_task;
    if (!joins) tasks.emplace_back(&question, 0);
    tasks.back() = {tasks.back().data(), tasks.back().size() + 1};
  }
  if (tasks.empty()) return questions;
  const dwarf::ReadAhead read_ahead(debug.file(), table.offset(tasks.back().front().unit));

  const auto answer = [&](std::size_t task, unsigned worker) {
    Resolver resolver(*module_, options_, storage(worker));
    const Question* last = nullptr;
    for (Question& question : tasks[task]) {
      // A profile asks for its hot addresses again and again.
      const Question* before = std::exchange(last, &question);
      if (before != nullptr && before->address == question.address) {
        locations_[question.position] = locations_[before->position];
        question.unit = before->unit;
      } else if (const Match match = find_match(table, question.unit, question.address,
                                                debug.warnings(), options_.lines)) {
        locations_[question.position] = resolver.describe(question.address, match);
      } else {
        question.unit = no_unit;
      }
    }
  };
  const std::size_t done =
      questions.size() < largest_task && threads_ > 1 ? run_while_quick(tasks.size(), answer) : 0;
  parallel_for(tasks.size() - done, threads_,
               [&](std::size_t task, unsigned worker) { answer(done + task, worker); });
  return without_unit(questions);
}

void Batch::answer_from_symbols(std::span<const Question> questions) {
  parallel_for(task_count(questions.size()), threads_, [&](std::size_t task, unsigned worker) {
    Resolver resolver(*module_, options_, storage(worker));
    const Question* last = nullptr;
    for (const Question& question : task_of(questions, task)) {
      const Question* before = std::exchange(last, &question);
      locations_[question.position] = before != nullptr && before->address == question.address
                                          ? locations_[before->position]
                                          : resolver.describe(question.address, {});
    }
  });
}

}  // namespace dverg::symbolize
