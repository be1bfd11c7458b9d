#include "unwind/interpreter.h"

#include <utility>

#include "dwarf/evaluator.h"
#include "unwind/thread_memory.h"

namespace dverg::unwind {
namespace {

// It is also the domain of its expressions: numbers that may be unknown.
class Interpreter {
 public:
  using Value = std::optional<std::uint64_t>;

  Interpreter(const WalkContext& walk, const Site& site, const Registers& callee)
      : walk_(&walk), site_(&site), callee_(&callee) {}

  Step run(Registers& caller) {
    const arch::CallingConvention& convention = walk_->convention;
    const Value cfa = frame_address();
    if (!cfa) return failure();

    const std::uint32_t return_column = site_->entry.common.return_address_register;
    const RegisterRule* return_rule = site_->row->rule(return_column);
    Value return_address;
    if (return_rule != nullptr) {
      return_address = recover(*return_rule, *cfa);
    } else if (return_column == convention.link_register) {
      return_address = register_value(return_column);
    }
    if (!return_address) return failure();

    caller = walk_->preserved(*callee_);
    caller.set(convention.stack_pointer, *cfa + undeclared_size(return_rule));
    for (const RegisterRule& rule : site_->row->rules()) {
      if (rule.number == return_column || rule.number >= Registers::capacity) continue;
      lacked_register_ = false;
      const Value value = recover(rule, *cfa);
      value ? caller.set(rule.number, *value) : caller.forget(rule.number);
      const bool is_tracked =
          rule.number == convention.frame_pointer || rule.number == convention.stack_pointer;
      step_.lacked_register |= is_tracked && lacked_register_;
    }
    caller.set(convention.program_counter, walk_->code_address(*return_address));
    if (site_->entry.common.is_signal_frame || site_->is_injected)
      step_.origin = FrameOrigin::signal;
    return step_;
  }

  Value constant(std::uint64_t number) const { return compute(dwarf::Op::plus, number, 0); }
  Value register_value(std::uint64_t number) {
    lacked_register_ |= !callee_->has(number);
    return callee_->get(number);
  }
  Value load(const Value& address, std::uint64_t size) {
    if (!address) return address;
    const Value value = read_number(walk_->thread, *address, size);
    lacked_memory_ |= !value;
    return value;
  }
  Value compute(dwarf::Op op, const Value& left, const Value& right) const {
    return left && right ? dwarf::compute(op, *left, *right, word_size()) : std::nullopt;
  }
  static std::optional<bool> is_nonzero(const Value& value) {
    return value ? std::optional(*value != 0) : std::nullopt;
  }
  bool extend(const dwarf::Operation& operation, dwarf::Evaluator<Interpreter>& evaluator) {
    // Strictly a location, but hand-written unwind info uses it for the register's value.
    if (operation.op == dwarf::Op::regx) evaluator.push(register_value(operation.first));
    return operation.op == dwarf::Op::regx;
  }

 private:
  std::uint8_t word_size() const { return walk_->convention.word_size; }
  Value plus(const Value& base, std::int64_t offset) const {
    return compute(dwarf::Op::plus, base, offset);
  }

  // On AArch64, glibc's resolver of lazy bindings leaves out of its frame the pair of words in
  // which the PLT has saved the return address.
  std::uint64_t undeclared_size(const RegisterRule* return_rule) const {
    const bool is_above = walk_->convention.link_register && !site_->entry.common.is_signal_frame &&
                          return_rule != nullptr &&
                          return_rule->kind == RegisterRule::Kind::at_offset &&
                          std::cmp_equal(return_rule->operand, word_size());
    return is_above ? 2 * word_size() : 0;
  }

  Step failure() const {
    if (step_.end) return step_;
    return {.end = lacked_memory_ ? StackEnd::stack_dump_too_short : StackEnd::no_unwind_info,
            .lacked_register = lacked_register_};
  }

  Value evaluate(Bytes expression, Value initial) {
    Value result;
    site_->module->warnings().guard([&] {
      dwarf::Evaluator evaluator(*this, Cursor(site_->entry.section->region(), expression),
                                 {.address = word_size()});
      if (initial) evaluator.push(initial);
      if (evaluator.run()) result = evaluator.pop();
    });
    return result;
  }

  Value frame_address() {
    const CfaRule& rule = site_->row->cfa;
    if (rule.kind == CfaRule::Kind::expression) return evaluate(rule.expression, std::nullopt);
    if (rule.kind == CfaRule::Kind::undefined) return std::nullopt;
    if (rule.base == walk_->convention.stack_pointer && !callee_->has(rule.base)) {
      return frame_address_by_record();
    }
    return plus(register_value(rule.base), rule.offset);
  }

  // On AArch64 a step by frame pointer does not give the stack pointer. If this function has a
  // frame record too, the frame pointer points at that.
  Value frame_address_by_record() {
    const auto offset_of = [&](std::uint32_t number) -> std::optional<std::int64_t> {
      const RegisterRule* rule = site_->row->rule(number);
      if (rule == nullptr || rule->kind != RegisterRule::Kind::at_offset) return std::nullopt;
      return rule->operand;
    };
    const std::optional record = offset_of(walk_->convention.frame_pointer);
    const std::optional return_address = offset_of(site_->entry.common.return_address_register);
    if (!record || !return_address || plus(*record, word_size()) != constant(*return_address)) {
      return std::nullopt;
    }
    step_.origin = FrameOrigin::frame_pointer;
    return compute(dwarf::Op::minus, register_value(walk_->convention.frame_pointer), *record);
  }

  Value recover(const RegisterRule& rule, std::uint64_t cfa) {
    switch (rule.kind) {
      case RegisterRule::Kind::undefined:
        break;
      case RegisterRule::Kind::same_value:
        return register_value(rule.number);
      case RegisterRule::Kind::at_offset:
        return saved(rule.number, plus(cfa, rule.operand));
      case RegisterRule::Kind::is_offset:
        return plus(cfa, rule.operand);
      case RegisterRule::Kind::in_register:
        return register_value(rule.operand);
      case RegisterRule::Kind::at_expression:
        if (has_left_realigned_frame(cfa)) return register_value(rule.number);
        return saved(rule.number, evaluate(rule.expression, cfa));
      case RegisterRule::Kind::is_expression:
        return evaluate(rule.expression, cfa);
    }
    return std::nullopt;
  }

  // After an epilogue has popped a register, compilers leave its rule pointing at the dead slot,
  // which no sample captures and a signal may overwrite. The register holds the value again.
  Value saved(std::uint32_t number, const Value& slot) {
    constexpr std::uint64_t most_popped = 512;
    const Value stack_pointer = callee_->stack_pointer();
    const std::uint64_t depth = slot && stack_pointer ? *stack_pointer - *slot : 0;
    if (depth == 0 || depth > most_popped) return load(slot, word_size());
    // Only a return pops that, so the stack is corrupt or the row false, as in i386 glibc's memchr.
    if (number == walk_->convention.program_counter) {
      step_.end = StackEnd::loop;
      return std::nullopt;
    }
    const Value value = depth <= walk_->convention.red_zone ? walk_->word_at(*slot) : std::nullopt;
    return value ? value : register_value(number);
  }

  // In a realigned frame, gcc says where registers are saved by way of the frame pointer, and goes
  // on saying so after it has restored them all.
  bool has_left_realigned_frame(std::uint64_t cfa) const {
    const RegisterRule* rule = site_->row->rule(walk_->convention.frame_pointer);
    const Value frame_pointer = callee_->get(walk_->convention.frame_pointer);
    const Value stack_pointer = callee_->stack_pointer();
    constexpr std::uint8_t first_base_register = 0x70;  // DW_OP_breg0
    return rule != nullptr && rule->kind == RegisterRule::Kind::at_expression &&
           !rule->expression.empty() &&
           rule->expression[0] == first_base_register + walk_->convention.frame_pointer &&
           site_->row->cfa.kind == CfaRule::Kind::register_offset && frame_pointer &&
           stack_pointer && *frame_pointer - *stack_pointer >= cfa - *stack_pointer;
  }

  const WalkContext* walk_;
  const Site* site_;
  const Registers* callee_;
  Step step_;
  bool lacked_register_ = false;
  bool lacked_memory_ = false;
};

}  // namespace

Step interpret(const WalkContext& walk, const Site& site, const Registers& callee,
               Registers& caller) {
  return Interpreter(walk, site, callee).run(caller);
}

}  // namespace dverg::unwind
