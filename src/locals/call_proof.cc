#include "locals/call_proof.h"

#include <algorithm>

#include "locals/limits.h"
#include "locals/memory_reading.h"
#include "module/function_flow.h"

namespace dverg::locals {
namespace {

using code::Flow;
using code::Instruction;

// clang claims to list all calls too, but leaves out some indirect ones.
bool is_said_to_make_no_tail_call(const dwarf::Entry& function) {
  const auto claims = function.values<At::call_all_calls, At::call_all_tail_calls,
                                      At::GNU_all_call_sites, At::GNU_all_tail_call_sites>();
  const auto is_set = [](const dwarf::Value& value) { return static_cast<bool>(value); };
  if (!function.unit().producer().starts_with("GNU") || std::ranges::none_of(claims, is_set))
    return false;
  for (dwarf::Walker walker(function); walker.next();) {
    const dwarf::Entry call = walker.entry();
    if (call.tag() != Tag::call_site && call.tag() != Tag::GNU_call_site) continue;
    if (call.value(At::call_tail_call) || call.value(At::GNU_tail_call)) return false;
  }
  return true;
}

std::shared_ptr<const code::FlowGraph> graph_at(const CodeSite& site) {
  const module::FunctionFlow& flow = site.module->flow();
  if (const std::optional function = flow.function_at(site.address)) return flow.shared(*function);
  std::optional graph = flow.at(site.address);
  return graph ? std::make_shared<const code::FlowGraph>(std::move(*graph)) : nullptr;
}

// The call whose last byte is at the site.
std::optional<Instruction> call_at(const CodeSite& site) {
  const auto graph = graph_at(site);
  const std::optional index = graph != nullptr ? graph->index_holding(site.address) : std::nullopt;
  if (!index) return std::nullopt;
  const Instruction& call = graph->instructions()[*index];
  return call.is_call() && call.end() == site.address + 1 ? std::optional(call) : std::nullopt;
}

code::RegisterSet untouched_from(CodeSite site, std::uint64_t entry) {
  code::RegisterSet written = 0;
  std::vector<std::uint64_t> callees{entry};
  for (std::size_t index = 0; index < callees.size(); ++index) {
    site.address = callees[index];
    const auto graph = index < limits::followed_callees ? graph_at(site) : nullptr;
    if (graph == nullptr || !graph->decoder().describes_data ||
        std::ranges::any_of(graph->blocks(), &code::Block::has_unknown_exit)) {
      return 0;
    }
    for (const Instruction& one : graph->instructions()) {
      if (!one.is_valid || one.flow == Flow::indirect_call) return 0;
      written |= one.written;
      if (one.has_target() && !graph->index_of(one.target()) &&
          std::ranges::count(callees, one.target()) == 0) {
        callees.push_back(one.target());
      }
    }
  }
  return ~written;
}

}  // namespace

// Only a slot of the global offset table keeps its target.
std::optional<std::uint64_t> CallProof::through_slot(const CodeSite& site,
                                                     const Instruction& instruction) const {
  if (!instruction.source.is_memory() || !instruction.memory[0].is_relative) return std::nullopt;
  const auto slot = static_cast<std::uint64_t>(instruction.memory[0].displacement);
  if (site.module->flow().import_at(slot).empty()) return std::nullopt;
  return read_number(thread_->memory, slot + site.bias, site.module->binary().address_size());
}

std::optional<std::uint64_t> CallProof::destination(const CodeSite& site,
                                                    const Instruction& instruction) const {
  if (!instruction.has_target()) return through_slot(site, instruction);
  std::uint64_t address = instruction.target();
  if (!site.module->symbols().is_among_stubs(address)) return address + site.bias;
  const elf::File& binary = site.module->binary();
  // The jump may follow a landing pad.
  for (int step = 0; step < 2; ++step) {
    const Bytes bytes = binary.loaded_bytes(address);
    if (bytes.empty()) break;
    const Instruction one = code::find_decoder(binary.machine())->decode(bytes, address);
    if (one.flow == Flow::indirect_jump) return through_slot(site, one);
    address = one.end();
  }
  return std::nullopt;
}

std::optional<std::uint64_t> CallProof::callee(std::uint64_t return_address) const {
  const std::optional site = site_of(thread_->code, return_address - 1);
  const std::optional call = site ? call_at(*site) : std::nullopt;
  return site && call ? destination(*site, *call) : std::nullopt;
}

code::RegisterSet CallProof::untouched_by(std::uint64_t return_address) {
  const auto [known, is_new] = untouched_.try_emplace(return_address, 0);
  if (!is_new) return known->second;
  const std::optional site = site_of(thread_->code, return_address - 1);
  const std::optional call = site ? call_at(*site) : std::nullopt;
  if (site && call && call->has_target()) known->second = untouched_from(*site, call->target());
  return known->second;
}

code::RegisterSet CallProof::untouched_until(std::uint64_t return_address, std::uint64_t place) {
  const auto [known, is_new] = untouched_until_.try_emplace(std::pair(return_address, place), 0);
  if (!is_new) return known->second;
  const std::optional caller = site_of(thread_->code, return_address - 1);
  const std::optional site = site_of(thread_->code, place);
  if (!caller || !site) return 0;
  const std::optional call = call_at(*caller);
  const auto graph = graph_at(*site);
  if (!call || !call->has_target() || graph == nullptr || !graph->decoder().describes_data)
    return 0;
  const std::uint64_t entry =
      graph->instructions(graph->blocks()[graph->entry()]).front().address + site->bias;
  const std::optional now = graph->index_holding(site->address);
  if (!now || call->target() + caller->bias != entry || may_reenter(entry)) return 0;

  const code::BlockId own = graph->block_of(*now);
  if (!graph->blocks()[own].is_reachable) return 0;
  code::RegisterSet untouched = ~code::RegisterSet{0};
  // One that repeats may be half done.
  if (graph->instructions()[*now].is_repeated) untouched = ~graph->instructions()[*now].written;
  std::vector<bool> is_seen(graph->blocks().size());
  std::vector<std::pair<code::BlockId, std::uint32_t>> ends{{own, *now}};
  while (!ends.empty() && untouched != 0) {
    const auto [id, end] = ends.back();
    ends.pop_back();
    const code::Block& block = graph->blocks()[id];
    for (const Instruction& one : graph->instructions().subspan(block.first, end - block.first)) {
      untouched &= ~one.written;
      if (one.is_call() && untouched != 0) untouched &= untouched_by(one.end() + site->bias);
    }
    for (const code::BlockId before : block.predecessors) {
      if (!is_seen[before]) ends.emplace_back(before, graph->blocks()[before].end);
      is_seen[before] = true;
    }
  }
  return known->second = untouched;
}

bool CallProof::add_tail_callees(std::uint64_t entry, std::vector<std::uint64_t>& callees) const {
  const std::optional site = site_of(thread_->code, entry);
  if (!site) return false;
  // A slot that still leads to its stub has never been used.
  if (site->module->symbols().is_among_stubs(site->address)) return true;
  const std::optional function = site->module->flow().function_at(site->address);
  bool makes_none = false;
  site->module->warnings().guard(
      [&] { makes_none = function && is_said_to_make_no_tail_call(*function); });
  if (makes_none) return true;
  const auto graph = graph_at(*site);
  if (graph == nullptr) return false;
  for (const code::Block& block : graph->blocks()) {
    const Instruction& last = graph->instructions(block).back();
    const bool leaves = last.has_target() && !last.is_call() &&
                        (last.target() == site->address || !graph->index_holding(last.target()));
    if (!leaves && !block.has_unknown_exit) continue;
    const std::optional next = destination(*site, last);
    if (!next) return false;
    if (std::ranges::count(callees, *next) == 0) callees.push_back(*next);
  }
  return true;
}

bool CallProof::may_reenter(std::uint64_t entry) {
  const auto [known, is_new] = reenters_.try_emplace(entry, true);
  if (!is_new) return known->second;
  std::vector<std::uint64_t> callees;
  if (!add_tail_callees(entry, callees)) return true;
  for (std::size_t index = 0; index < callees.size(); ++index) {
    if (callees[index] == entry || index == limits::followed_callees ||
        !add_tail_callees(callees[index], callees)) {
      return true;
    }
  }
  return known->second = false;
}

}  // namespace dverg::locals
