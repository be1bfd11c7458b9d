// The half of a formula that gives its names a meaning, and checks its types.

#include "trace/formula.h"

#include <algorithm>

#include "base/format.h"
#include "trace/argument_values.h"
#include "types/measure.h"

namespace dverg::trace {
namespace {

using probe::SiteArgument;
using variables::Object;
using Op = Expression::Op;
using Shown = Value::Kind;

enum class Sort : std::uint8_t { unknown, integer, real, string, whole };

Sort sort_of(Shown kind) {
  if (kind == Shown::unavailable) return Sort::unknown;
  if (kind == Shown::floating) return Sort::real;
  if (kind == Shown::string) return Sort::string;
  return kind == Shown::record || kind == Shown::array ? Sort::whole : Sort::integer;
}

}  // namespace

class Formula::Binder {
 public:
  Binder(const Expression& expression, probe::ArgumentFinder& finder, const ShownArguments& shown)
      : expression_(&expression), finder_(&finder), types_(expression.operands.size()) {
    found_ = finder.find(expression.source, expression.operands);
    for (std::size_t index = 0; index < found_.size(); ++index) find_shown(index, shown);
    for (std::size_t index = 0; index < found_.size(); ++index) {
      if (found_[index].mistake) find_enumerator(index);
    }
  }

  void write(ArgumentWriter& writer, bool is_condition) {
    const std::vector<Expression::Node>& nodes = expression_->nodes;
    // A `char *` is an address, except beside a string or on its own.
    std::vector<bool> is_text(nodes.size(), !is_condition && nodes.size() == 1);
    for (const Expression::Node& node : nodes) {
      if (!is_comparison(node.op)) continue;
      is_text[node.left] = nodes[node.right].op == Op::string;
      is_text[node.right] = nodes[node.left].op == Op::string;
    }
    for (const Expression::Node& node : nodes) {
      if (node.op != Op::operand) {
        sorts_.push_back(check(node));
        continue;
      }
      probe::ArgumentType& type = types_[node.left];
      if (!is_text[sorts_.size()] && type.kind == probe::ArgumentType::Kind::from_source &&
          node_of(found_[node.left]).kind == TypeKind::pointer) {
        type = {probe::ArgumentType::Kind::number, "x"};
      }
      found_[node.left].name = node.word.text;
      sorts_.push_back(sort_of(writer.add(found_[node.left], type)));
    }
    if (is_condition) need_number(static_cast<std::uint32_t>(nodes.size() - 1));
  }

 private:
  const types::Graph& graph() const { return finder_->objects().graph(); }
  TypeId type_of(const SiteArgument& argument) const {
    const auto* object = std::get_if<Object>(&argument.subject);
    return object != nullptr ? types::resolve(graph(), object->type) : no_type;
  }
  const types::Node& node_of(const SiteArgument& argument) const {
    return graph()[type_of(argument)];
  }
  bool is_plain_name(std::size_t index) const {
    const probe::Argument& operand = expression_->operands[index];
    return operand.kind == probe::Argument::Kind::path && operand.path.steps.empty();
  }

  // A name that the spec states hides a variable. One that it only implies does not.
  void find_shown(std::size_t index, const ShownArguments& shown) {
    if (!is_plain_name(index)) return;
    const auto same = std::ranges::find(shown.found, expression_->operands[index].path.variable,
                                        &SiteArgument::name);
    if (same == shown.found.end()) return;
    const probe::Argument& typed = shown.typed[same->index];
    const bool is_itself = typed.expression.text == same->name;
    if (typed.name.text.empty() && !is_itself && !found_[index].mistake) return;
    if (is_itself && typed.type.kind != probe::ArgumentType::Kind::string) return;
    found_[index] = *same;
    found_[index].mistake.reset();
    types_[index] = typed.type;
  }

  // In the enums that the expression reads, or else in those of the unit.
  void find_enumerator(std::size_t index) {
    const probe::Argument& operand = expression_->operands[index];
    const variables::PathError mistake = *found_[index].mistake;
    if (!is_plain_name(index) || mistake.code() != ErrorCode::not_found)
      probe::fail_at(expression_->source, operand, mistake);
    const auto [scope, bare] = variables::split_name(operand.path.variable);
    NearNames near(bare);
    std::vector<std::pair<std::uint64_t, bool>> meanings;
    const auto search = [&, scope = scope, bare = bare](TypeId type) {
      if (graph()[type].kind != TypeKind::enum_) return;
      const std::string_view name = graph()[type].name.view();
      if (!format("::{}::", name).ends_with(scope) &&
          !format("::{}", variables::split_name(name).scope).ends_with(scope)) {
        return;
      }
      for (const types::Member& member : graph().members_of(type)) {
        near.consider(member.name.view());
        if (member.name.view() == bare)
          meanings.emplace_back(member.value, graph()[type].is_signed);
      }
    };
    for (const SiteArgument& other : found_) search(type_of(other));
    if (meanings.empty()) {
      for (const TypeId type : finder_->enums_with(bare)) search(type);
    }

    const std::vector<std::string> names = near.take();
    if (meanings.empty() && names.empty()) probe::fail_at(expression_->source, operand, mistake);
    if (meanings.empty()) {
      expression_->source.fail(
          operand.word,
          format("no variable or enumerator is named '{}'{}", bare, suggestion(names)),
          ErrorCode::not_found);
    }
    const auto [number, is_signed] = meanings.front();
    if (std::ranges::any_of(meanings,
                            [&](const auto& one) { return one.first != meanings[0].first; }))
      expression_->source.fail(operand.word,
                               format("several enums have '{0}': write ENUM::{0}", bare));
    found_[index] = {.subject =
                         probe::MarkerArgument{variables::Term::constant(number), 64, is_signed}};
  }

  void need_number(std::uint32_t index) const {
    const probe::Word& word = expression_->nodes[index].word;
    if (sorts_[index] == Sort::string) {
      expression_->source.fail(
          word, format("{} is a string: compare it with one, as in name == \"text\"", word.text));
    }
    if (sorts_[index] == Sort::whole)
      expression_->source.fail(word,
                               format("'{}' is no number: name a member or an element", word.text));
  }

  Sort check(const Expression::Node& node) const {
    if (node.op == Op::integer) return Sort::integer;
    if (node.op == Op::real) return Sort::real;
    if (node.op == Op::string) return Sort::string;
    const std::uint32_t second = node.op >= Op::or_ ? node.right : node.left;
    const auto has = [&](Sort sort) { return sorts_[node.left] == sort || sorts_[second] == sort; };
    if (is_comparison(node.op) && has(Sort::string) && !has(Sort::whole)) {
      if (!has(Sort::integer) && !has(Sort::real)) return Sort::integer;
      expression_->source.fail(node.word,
                               "this compares a string with a number; a character is written 'a', "
                               "and an enumerator without quotes");
    }
    need_number(node.left);
    need_number(second);
    if (has(Sort::real) && (node.op >= Op::remainder || node.op == Op::invert))
      expression_->source.fail(node.word, format("'{}' takes only integers", node.word.text));
    const bool is_arithmetic = node.op >= Op::add || node.op == Op::negate;
    return is_arithmetic && has(Sort::real) ? Sort::real : Sort::integer;
  }

  const Expression* expression_;
  probe::ArgumentFinder* finder_;
  std::vector<SiteArgument> found_;
  std::vector<probe::ArgumentType> types_;
  std::vector<Sort> sorts_;  // of the nodes so far
};

Formula::Formula(const Expression& expression, bool is_condition, probe::ArgumentFinder& finder,
                 const ShownArguments& shown, Recorder& recorder,
                 const variables::ValueLimits& limits)
    : expression_(&expression) {
  try {
    ArgumentWriter writer(operands_, recorder, finder.objects(), limits);
    Binder(expression, finder, shown).write(writer, is_condition);
  } catch (const Error& error) {
    mistake_ = error;
  }
}

}  // namespace dverg::trace
