#include "dverg/accesses.h"

#include <algorithm>
#include <numeric>

#include "access/describe.h"
#include "access/field_query.h"
#include "access/survey.h"
#include "base/hash_map.h"
#include "base/parallel.h"
#include "dwarf/ranges.h"
#include "module/function_flow.h"
#include "probe/instances.h"

namespace dverg {
namespace {

using access::Answer;
using access::Survey;
using access::Surveyed;

std::uint64_t entry_address(const code::FlowGraph& graph) {
  return graph.instructions(graph.blocks()[graph.entry()]).front().address;
}

std::string_view function_name(const module::Module& module, const Surveyed& one) {
  std::string_view name;
  module.warnings().guard([&] {
    if (one.function != nullptr)
      name = module.names().of_entry(*one.function, NameStyle::qualified);
  });
  if (!name.empty()) return name;
  return module.names().demangled(probe::symbol_starting_at(module, entry_address(one.graph)));
}

// As the bytes say it: the graph's instruction has seen through the kernel's thunks.
code::Instruction decode(const module::Module& module, std::uint64_t address) {
  return code::x86_64_decoder.decode(module.binary().contents_at(address), address);
}

std::optional<Access> implied_stack_access(const code::Instruction& instruction) {
  using enum code::Operation;
  const bool writes = instruction.operation == push || instruction.is_call();
  const bool reads = instruction.operation == pop || instruction.operation == leave ||
                     instruction.flow == code::Flow::return_;
  if (!reads && !writes) return std::nullopt;
  return Access{instruction.address,     0,     8,     AccessKind::stack,
                AccessEvidence::address, reads, writes};
}

// Turns the functions of a survey into listings.
class Lister {
 public:
  Lister(const module::Module& module, const AccessVisitor& visitor)
      : module_(module), visitor_(visitor), buffers_(thread_count(module.options().threads)) {}

  void run(const Survey& survey) {
    survey.run([&](const Surveyed& one, unsigned worker) { list(one, worker, nullptr); },
               visitor_.consume);
  }

  // Of the instructions that are marked, or of all; and of their accesses, those that match.
  void list(const Surveyed& one, unsigned worker, const std::vector<bool>* marks,
            const access::FieldQuery* query = nullptr) {
    Buffers& own = buffers_[worker];
    const std::span instructions = one.graph.instructions();
    own.instructions.clear();
    for (std::size_t i = 0; query == nullptr && i < instructions.size(); ++i) {
      if (marks == nullptr || (*marks)[i]) own.instructions.push_back(instructions[i].address);
    }
    std::size_t count = 0;
    for (const Answer& answer : one.answers) {
      if (marks != nullptr && !(*marks)[answer.instruction]) continue;
      if (query != nullptr && !query->matches(one.shapes, answer)) continue;
      if (count == own.accesses.size()) own.accesses.emplace_back();
      describe(one, answer, own.accesses[count++]);
      const std::uint64_t address = instructions[answer.instruction].address;
      if (query != nullptr && (own.instructions.empty() || own.instructions.back() != address))
        own.instructions.push_back(address);
    }
    if (own.instructions.empty()) return;
    visitor_.visit({function_name(module_, one), entry_address(one.graph),
                    own.instructions.size() == instructions.size(), own.instructions,
                    std::span(own.accesses).first(count)},
                   worker);
  }

 private:
  struct alignas(64) Buffers {
    std::vector<std::uint64_t> instructions;
    std::vector<Access> accesses;
  };

  const module::Module& module_;
  const AccessVisitor& visitor_;
  std::vector<Buffers> buffers_;
};

probe::Spec spec_for(std::string_view name) {
  const std::size_t at = name.find('@');
  probe::Spec spec{.text = std::string(name)};
  spec.point.function = {std::string(name.substr(0, at)), 0};
  if (at != std::string_view::npos) spec.point.file = {std::string(name.substr(at + 1)), at + 1};
  return spec;
}

// Drops the inlined calls of functions that also have code of their own.
void prefer_own_code(const module::Module& module, std::vector<dwarf::Entry>& instances) {
  const auto name = [&](const dwarf::Entry& entry) {
    std::string_view found;
    module.warnings().guard([&] { found = module.names().of_entry(entry, NameStyle::qualified); });
    return found;
  };
  HashSet<std::string_view> with_code;
  for (const dwarf::Entry& entry : instances) {
    if (entry.tag() == Tag::subprogram) with_code.insert(name(entry));
  }
  std::erase_if(instances, [&](const dwarf::Entry& entry) {
    return entry.tag() != Tag::subprogram && with_code.contains(name(entry));
  });
}

}  // namespace

std::string_view name(AddressAccesses::Absence absence) {
  constexpr std::array words{"none", "no_function", "no_instruction", "no_access"};
  return words.at(static_cast<std::size_t>(absence));
}

void AccessTotals::add(const Access& access) {
  ++counts.at(static_cast<std::size_t>(access.kind)).at(static_cast<std::size_t>(access.evidence));
  if (access.kind != AccessKind::field) return;
  const auto has_arms = [](const std::string& path) { return path.find('|') != std::string::npos; };
  if (access.fields.empty()) ++bare_scalars;
  if (std::ranges::any_of(access.fields, has_arms)) ++several_arms;
}

AccessTotals& AccessTotals::operator+=(const AccessTotals& other) {
  for (std::size_t kind = 0; kind < kinds; ++kind)
    std::ranges::transform(counts[kind], other.counts[kind], counts[kind].begin(), std::plus());
  bare_scalars += other.bare_scalars;
  several_arms += other.several_arms;
  return *this;
}

std::uint64_t AccessTotals::count(AccessKind kind) const {
  const auto& row = counts.at(static_cast<std::size_t>(kind));
  return std::reduce(row.begin(), row.end());
}

std::uint64_t AccessTotals::count() const {
  std::uint64_t sum = 0;
  for (const auto& row : counts) sum += std::reduce(row.begin(), row.end());
  return sum;
}

std::optional<double> AccessTotals::coverage() const {
  const std::uint64_t typed = count(AccessKind::field) + count(AccessKind::variable);
  const std::uint64_t all = typed + count(AccessKind::unknown);
  if (all == 0) return std::nullopt;
  return static_cast<double>(typed) / static_cast<double>(all);
}

struct Accesses::State {
  explicit State(Module handle) : owner(std::move(handle)) {}

  Module owner;
  const module::Module& module = *owner.state();
  access::Program program{module};
};

Accesses::Accesses(Module module) : state_(std::make_shared<State>(std::move(module))) {}

unsigned Accesses::workers() const { return thread_count(state_->module.options().threads); }

std::vector<AddressAccesses> Accesses::at(std::span<const std::uint64_t> addresses) const {
  using enum AddressAccesses::Absence;
  const module::Module& module = state_->module;
  std::vector<AddressAccesses> results(addresses.size());
  Survey::holding(state_->program, addresses).run([&](const Surveyed& one, unsigned) {
    const std::string_view function = function_name(module, one);
    for (const std::uint32_t place : one.asked) {
      AddressAccesses& result = results[place] = {no_instruction, function};
      const std::optional<std::uint32_t> index = one.graph.index_of(addresses[place]);
      if (!index || !one.graph.instructions()[*index].is_valid) continue;
      for (const Answer& answer :
           std::ranges::equal_range(one.answers, *index, {}, &Answer::instruction))
        describe(one, answer, result.accesses.emplace_back());
      if (result.accesses.empty()) {
        if (std::optional slot = implied_stack_access(decode(module, addresses[place])))
          result.accesses.push_back(std::move(*slot));
      }
      result.absence = result.accesses.empty() ? no_access : none;
    }
  });
  return results;
}

void Accesses::visit_all(const AccessVisitor& visitor) const {
  Lister(state_->module, visitor).run(Survey::whole(state_->program));
}

void Accesses::visit_function(std::string_view name, bool with_inlined,
                              const AccessVisitor& visitor) const {
  const module::Module& module = state_->module;
  Lister lister(module, visitor);
  const probe::Spec spec = spec_for(name);
  std::vector<dwarf::Entry> instances = probe::instances_of(module, spec);
  if (instances.empty()) {
    std::vector<std::uint64_t> starts;
    for (const SymbolInfo& symbol : state_->owner.symbols_named(name)) {
      if (symbol.code) starts.push_back(symbol.address);
    }
    if (starts.empty()) probe::fail_unknown_function(module, spec);
    lister.run(Survey::holding(state_->program, starts));
    return;
  }
  if (!with_inlined) prefer_own_code(module, instances);
  std::vector<dwarf::Entry> functions;
  std::vector<std::vector<dwarf::Range>> stretches;
  for (const dwarf::Entry& instance : instances) {
    module.warnings().guard([&] {
      std::vector<dwarf::Range> ranges = dwarf::code_ranges(instance);
      functions.push_back(probe::outer_function(instance));
      stretches.push_back(std::move(ranges));
    });
  }
  const auto list_stretches = [&](const Surveyed& one, unsigned worker) {
    const std::span all = one.graph.instructions();
    std::vector<bool> marks(all.size());
    for (const std::uint32_t place : one.asked) {
      for (const dwarf::Range range : stretches[place]) {
        for (auto next =
                 std::ranges::lower_bound(all, range.begin, {}, &code::Instruction::address);
             next != all.end() && next->address < range.end; ++next)
          marks[next - all.begin()] = true;
      }
    }
    lister.list(one, worker, &marks);
  };
  Survey::of(state_->program, functions).run(list_stretches, visitor.consume);
}

void Accesses::visit_field(std::string_view field, const AccessVisitor& visitor) const {
  const access::FieldQuery query(state_->program, field);
  Lister lister(state_->module, visitor);
  Survey::whole(state_->program)
      .run([&](const Surveyed& one, unsigned worker) { lister.list(one, worker, nullptr, &query); },
           visitor.consume);
}

InstructionText Accesses::spell(std::uint64_t address) const {
  const module::Module& module = state_->module;
  const Bytes bytes = module.binary().contents_at(address);
  if (bytes.empty()) return {};
  const code::Instruction one = decode(module, address);
  InstructionText result{code::x86_64_decoder.spell(bytes, address), one.size};
  if (one.flow != code::Flow::next)
    result.callee = module.names().demangled(module.flow().callee_name(one));
  return result;
}

}  // namespace dverg
