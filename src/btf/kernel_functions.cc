#include "btf/kernel_functions.h"

#include <algorithm>

#include "arch/argument_registers.h"
#include "base/parallel.h"
#include "btf/kernel_arguments.h"
#include "types/measure.h"

namespace dverg::btf {
namespace {

using types::Graph;
using types::Kind;
using types::Member;

// The kernel's KF_FASTCALL, and KF_ARENA_RET, which KF_ARENA_ARG1 and KF_ARENA_ARG2 follow.
constexpr std::uint32_t fastcall_flag = 1U << 12;
constexpr std::uint32_t arena_result_flag = 1U << 13;
constexpr std::size_t arena_parameters = 2;

// The definition that stands for a name.
struct Choice {
  const FunctionSymbols* symbols = nullptr;
  std::uint32_t index = 0;    // among the graph's symbols
  bool is_at_symbol = false;  // otherwise only its name links it to the code
  bool is_rejected = false;
};

bool has_same_signature(const Graph& graph, TypeId one, TypeId other) {
  return graph[one].target == graph[other].target &&
         graph[one].is_variadic == graph[other].is_variadic &&
         std::ranges::equal(graph.members_of(one), graph.members_of(other), {}, &Member::type,
                            &Member::type);
}

// A name may also have weak definitions that lost, and inline ones of other units. They count only
// if none is at the symbol's address, as when the compiler has merged equal functions.
std::vector<Choice> choose_definitions(const Graph& graph, const KernelSymbols& symbols,
                                       bool must_agree) {
  std::vector<Choice> choices(symbols.function_count());
  for (std::uint32_t index = 0; index < graph.symbols.size(); ++index) {
    const types::Symbol& definition = graph.symbols[index];
    if (graph[definition.type].kind != Kind::function) continue;
    const FunctionSymbols* found = symbols.function(definition.name.view());
    if (found == nullptr) continue;
    const auto parameters = graph.members_of(definition.type);
    if (std::ranges::any_of(parameters, &types::Name::empty, &Member::name)) continue;

    Choice& choice = choices[found->number];
    const bool is_at_symbol = definition.address == found->address;
    if (choice.symbols == nullptr || (is_at_symbol && !choice.is_at_symbol)) {
      choice = {found, index, is_at_symbol};
    } else if (must_agree && is_at_symbol == choice.is_at_symbol) {
      choice.is_rejected |=
          !has_same_signature(graph, graph.symbols[choice.index].type, definition.type);
    }
  }
  std::erase_if(choices, [](const Choice& choice) { return choice.symbols == nullptr; });
  std::ranges::sort(choices, {}, &Choice::index);
  return choices;
}

bool is_traceable(const types::Imported& imported, const Choice& choice,
                  std::span<const std::uint8_t> registers) {
  const FunctionSymbols& symbols = *choice.symbols;
  // BPF programs call a kfunc by its bare name, whatever clones it has.
  if (symbols.has_several_addresses && !(symbols.kfunc_flags && symbols.has_bare_name))
    return false;
  if (registers.empty()) return true;

  const Graph& graph = imported.graph;
  const std::span parameters = graph.members_of(graph.symbols[choice.index].type);
  std::size_t plain = std::min(registers.size(), parameters.size());
  for (std::size_t position = 0; position < parameters.size(); ++position) {
    const TypeId type = resolve(graph, parameters[position].type);
    if (!types::is_record(graph[type].kind)) continue;
    // BTF does not say that a struct is packed, so its place on the stack cannot be worked out.
    if (position >= registers.size() && types::Alignments(graph).is_packed(type)) return false;
    // A struct takes any number of registers, so later positions tell nothing.
    plain = std::min(plain, position);
  }
  if (symbols.is_global || !choice.is_at_symbol || parameters.empty()) return true;
  const types::Origin origin = imported.symbol_origins[choice.index];
  return !has_moved_arguments(origin.unit->entry_at(origin.offset), registers.first(plain));
}

void reject_untraceable(const module::Module& module, const types::Imported& imported,
                        std::span<Choice> choices) {
  constexpr std::size_t batch = 1024;
  const std::span registers = arch::argument_registers(module.binary().machine());
  const auto check_batch = [&](std::size_t task, unsigned) {
    const std::span rest = choices.subspan(task * batch);
    for (Choice& choice : rest.first(std::min(batch, rest.size()))) {
      if (std::exchange(choice.is_rejected, true)) continue;
      module.warnings().guard(
          [&] { choice.is_rejected = !is_traceable(imported, choice, registers); });
    }
  };
  parallel_for((choices.size() + batch - 1) / batch, module.options().threads, check_batch);
}

TypeId with_arena_pointers(Graph& graph, TypeId prototype, std::uint32_t flags) {
  const auto mark = [&](TypeId& type, std::uint32_t flag) {
    if ((flags & flag) == 0 || graph[type].kind != Kind::pointer) return;
    const TypeId tagged = graph.add({.name = graph.names->intern("address_space(1)"),
                                     .target = graph[type].target,
                                     .kind = Kind::type_tag,
                                     .is_attribute = true});
    type = graph.add({.target = tagged, .kind = Kind::pointer});
  };
  types::Node node = graph[prototype];
  const auto first = graph.members.begin() + node.first_member;
  std::vector<Member> parts(first, first + node.member_count + node.annotation_count);
  const std::size_t count = graph.nodes.size();
  mark(node.target, arena_result_flag);
  for (std::size_t i = 0; i < std::min<std::size_t>(arena_parameters, node.member_count); ++i)
    mark(parts[i].type, arena_result_flag << (i + 1));
  return graph.nodes.size() == count ? prototype : graph.add(node, parts);
}

}  // namespace

std::vector<Declaration> choose_functions(const module::Module& module, types::Imported& imported,
                                          const KernelSymbols& symbols,
                                          const KernelBtfOptions& options) {
  Graph& graph = imported.graph;
  std::vector<Choice> choices = choose_definitions(graph, symbols, options.consistent_functions);
  if (options.consistent_functions) reject_untraceable(module, imported, choices);

  std::vector<Declaration> functions;
  functions.reserve(choices.size());
  for (const Choice& choice : choices) {
    if (choice.is_rejected) continue;
    const types::Symbol& definition = graph.symbols[choice.index];
    Declaration& function =
        functions.emplace_back(Declaration{definition.name.view(), definition.type});
    const std::optional<std::uint32_t> flags = choice.symbols->kfunc_flags;
    if (!flags || !options.kfunc_tags) continue;
    function.tags.push_back({"bpf_kfunc"});
    if ((*flags & fastcall_flag) != 0) function.tags.push_back({"bpf_fastcall"});
    if (options.attributes) function.type = with_arena_pointers(graph, function.type, *flags);
  }
  return functions;
}

}  // namespace dverg::btf
