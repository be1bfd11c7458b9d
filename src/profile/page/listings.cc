#include "profile/page/listings.h"

#include <algorithm>
#include <map>

#include "access/survey.h"
#include "module/function_flow.h"
#include "profile/page/limits.h"
#include "profile/spelling.h"
#include "symbolize/resolver.h"

namespace dverg::profile::page {
namespace {

// The places where samples landed, in the order of their first samples.
std::vector<std::pair<const Place*, std::uint64_t>> weigh_places(const Findings& findings) {
  std::vector<std::pair<const Place*, std::uint64_t>> weights;
  HashMap<std::uint32_t, std::size_t> indexes;
  for (const Aggregate::Entry& entry : findings.stacks->entries()) {
    if (entry.event != findings.event || entry.places.empty()) continue;
    const auto [index, is_new] = indexes.try_emplace(entry.places.front(), weights.size());
    if (is_new) weights.emplace_back(&findings.stacks->places()[entry.places.front()], 0);
    weights[index->second].second += entry.weight;
  }
  return weights;
}

Listings::Touch touch_of(const access::Surveyed& function, const access::Answer& answer) {
  Listings::Touch touch{.kind = name(answer.kind)};
  if (answer.fit == nullptr || answer.kind > AccessKind::variable) return touch;
  touch.type = function.shapes.name(answer.fit->shape);
  for (const std::string& field : answer.fit->fields)
    touch.path += touch.path.empty() ? field : ',' + field;
  if (answer.kind == AccessKind::variable) touch.variable = answer.variable;
  return touch;
}

std::vector<bool> choose_shown(const Listings::Module& within,
                               std::span<const code::Instruction> all) {
  std::vector<bool> shown(all.size(), all.size() <= limits::whole_listing);
  for (std::size_t index = 0; index < all.size(); ++index) {
    const std::uint64_t address = all[index].address;
    if (!within.sampled.contains(address) && !within.blamed.contains(address)) continue;
    const std::size_t end = std::min(index + limits::instruction_context + 1, all.size());
    for (std::size_t near = index - std::min(index, limits::instruction_context); near < end;)
      shown[near++] = true;
  }
  return shown;
}

std::vector<Listings::Instruction> list(const Listings::Module& within,
                                        const access::Surveyed& function, Arena& storage) {
  const module::Module& module = *within.image->module();
  symbolize::Resolver resolver(module, {}, storage);
  const std::span all = function.graph.instructions();
  const std::vector<bool> shown = choose_shown(within, all);
  std::vector<Listings::Instruction> listing;
  std::uint64_t next = all.front().address;
  for (std::uint32_t index = 0; index < all.size(); ++index) {
    if (!shown[index]) continue;
    const std::uint64_t address = all[index].address;
    Listings::Instruction& one = listing.emplace_back();
    one.follows_gap = std::exchange(next, address + all[index].size) != address;
    one.code = {within.image->name(), address, {}};
    module.warnings().guard([&] {
      one.text = function.graph.decoder().spell(module.binary().contents_at(address), address);
      const std::string_view callee =
          all[index].flow != code::Flow::next ? module.flow().callee_name(all[index]) : "";
      if (!callee.empty()) one.text.append("  ; ").append(module.names().demangled(callee));
      one.code.location = resolver.resolve(address);
    });
    for (const access::Answer& answer :
         std::ranges::equal_range(function.answers, index, {}, &access::Answer::instruction))
      one.touches.push_back(touch_of(function, answer));
    if (const auto found = within.sampled.find(address); found != within.sampled.end())
      one.place = found->second;
    if (const auto found = within.blamed.find(address); found != within.blamed.end())
      one.blamed = found->second;
  }
  return listing;
}

void write_instruction(JsonWriter& json, const Listings::Instruction& one,
                       std::span<const std::uint32_t> numbers, Catalog& catalog) {
  json.begin_array().hex(one.code.file_address.value_or(0)).string(one.text).begin_array();
  for (const std::uint32_t site : catalog.sites(one.code, nullptr)) json.number(site);
  json.end_array().number(one.place != nullptr ? numbers[one.place->id] : 0);
  json.number(one.blamed).number(+one.follows_gap);
  for (const auto& [kind, type, path, variable] : one.touches) {
    json.begin_array().string(kind).string(printable(type)).string(printable(path));
    json.string(printable(variable)).end_array();
  }
  json.end_array();
}

}  // namespace

Listings::Listings(const Findings& findings) {
  const std::vector weights = weigh_places(findings);
  std::vector<std::pair<const Place*, std::uint64_t>> functions;
  std::map<std::pair<const module::Image*, std::uint64_t>, std::size_t> indexes;
  for (const auto& [place, weight] : weights) {
    const Location& location = place->location;
    const std::uint64_t entry =
        location.function_address != 0 ? location.function_address : location.symbol.address;
    if (!place->file_address || entry == 0 || place->key.image->module() == nullptr) continue;
    const auto [index, is_new] = indexes.try_emplace({place->key.image, entry}, functions.size());
    if (is_new) functions.emplace_back(place, 0);
    functions[index->second].second += weight;
  }
  std::ranges::stable_sort(functions, {}, [](const auto& function) { return ~function.second; });
  functions.resize(std::min(functions.size(), limits::listed_functions));

  for (const auto& [place, weight] : functions) {
    auto within = std::ranges::find(modules_, place->key.image, &Module::image);
    if (within == modules_.end()) within = modules_.insert(within, {place->key.image});
    within->functions.push_back(place->file_address.value_or(0));
  }
  for (Module& within : modules_) {
    for (const auto& [place, weight] : weights) {
      if (place->key.image == within.image && place->file_address)
        within.sampled.emplace(*place->file_address, place);
    }
    for (const InstructionHeat& one : findings.fields.instructions) {
      if (findings.fields.modules[one.module] == within.image->name())
        within.blamed[one.address] += one.heat.samples;
    }
  }
}

void Listings::run(std::size_t task) {
  Module& within = modules_[task];
  std::optional<access::Program> program;
  try {
    program.emplace(*within.image->module());
  } catch (const Error&) {
    return;  // the notes on fields say why
  }
  within.listings.resize(within.functions.size());
  access::Survey::holding(*program, within.functions)
      .run([&](const access::Surveyed& function, unsigned) {
        within.listings[function.asked.front()] = list(within, function, storage_);
      });
}

void Listings::write(JsonWriter& json, std::span<const std::uint32_t> numbers,
                     Catalog& catalog) const {
  json.key("listings").begin_array();
  for (const Module& within : modules_) {
    for (const std::vector<Instruction>& listing : within.listings) {
      json.begin_array();
      for (const Instruction& one : listing) write_instruction(json, one, numbers, catalog);
      json.end_array();
    }
  }
  json.end_array();
}

}  // namespace dverg::profile::page
