#include "access/stepper.h"

#include <bit>

#include "access/arithmetic.h"
#include "module/function_flow.h"

namespace dverg::access {
namespace {

using code::Instruction;
using code::Operand;
using code::Operation;
using Kind = Value::Kind;
using Evidence = AccessEvidence;

constexpr code::RegisterSet all_registers = (code::RegisterSet{1} << register_count) - 1;
constexpr std::uint32_t word = 8;
// Names for what an instruction makes besides registers.
constexpr code::Register in_address = register_count;
constexpr code::Register in_memory = register_count + 1;

template <typename Visit>
void for_each_register(code::RegisterSet set, const Visit& visit) {
  for (; set != 0; set &= set - 1) visit(static_cast<code::Register>(std::countr_zero(set)));
}

Value constant(std::int64_t number) { return Value::at(Kind::constant, number); }

}  // namespace

State Stepper::entry_state() const {
  State state;
  for (code::Register number = 0; number < register_count; ++number)
    state.registers[number] = with_.uses.typed(Value::unknown(0, number));
  // Below the call frame address lies the return address.
  state.registers[abi_.convention->stack_pointer] =
      Value::at(Kind::frame, abi_.convention->link_register ? 0 : -std::int64_t{word});
  if (with_.signature == nullptr) return state;
  for (const auto& [number, shape] : with_.signature->arguments)
    state.registers[number] = Value::pointer(shape, 0, Evidence::debug_info);
  return state;
}

void Stepper::run(const code::Block& block, State& state, std::vector<Answer>* answers) {
  state_ = &state;
  answers_ = answers;
  code::RegisterSet changed = all_registers;
  for (index_ = block.first; index_ < block.end; ++index_) {
    const Locals::Row& row = with_.locals.row(index_);
    if (index_ != block.first && row != with_.locals.row(index_ - 1)) {
      for (code::Register number = 0; number < register_count; ++number)
        changed |= row[number] != with_.locals.row(index_ - 1)[number] ? code::only(number) : 0;
    }
    apply_statements(changed);
    if (with_.locals.is_anchor(index_)) with_.pointers.note_anchor(now());
    const Instruction& instruction = with_.graph.instructions()[index_];
    step(instruction);
    changed = (instruction.written | given_) & all_registers;
  }
}

void Stepper::apply_statements(code::RegisterSet changed) {
  const Locals::Row& row = with_.locals.row(index_);
  for_each_register(changed, [&](code::Register number) {
    if (row[number] == 0) return;
    Value& value = state_->registers[number];
    if (answers_ != nullptr) {
      for (const Claim claim : with_.locals.statement(row[number]))
        with_.uses.used_as(value, claim.shape, claim.offset);
    }
    // A frame's base stays that, though a variable may be said to lie near it.
    const bool is_base = value.is(Kind::frame) && (abi_.frame_bases & code::only(number)) != 0 &&
                         with_.locals.statement(row[number]).front().offset != 0;
    if (!is_base) value = with_.pointers.refine(value, row[number], now());
  });
}

// Whether the displacement is an address.
bool Stepper::is_absolute(const code::MemoryOperand& memory) const {
  if (memory.is_relative || with_.program.is_data_address(memory.displacement)) return true;
  const bool has_no_base =
      memory.base == code::no_register && memory.segment == code::MemoryOperand::Segment::none;
  const bool is_touched = memory.size != 0 && (memory.is_read || memory.is_written);
  return has_no_base && is_touched && memory.scale != 1 && memory.displacement != 0;
}

Value Stepper::address_of(const code::MemoryOperand& memory) const {
  const Registers& registers = state_->registers;
  const Value other = fresh(in_address);
  const bool has_base = memory.base != code::no_register;
  const bool is_own = memory.segment != code::MemoryOperand::Segment::none;
  const Kind base = is_absolute(memory) ? Kind::global : Kind::constant;
  Value sum = has_base ? registers[memory.base] : constant(0);
  if (memory.index != code::no_register)
    sum = add(sum, multiply(registers[memory.index], memory.scale, other), other);
  sum = add(sum, Value::at(base, memory.displacement), other);
  // What is added to the offset of a thread-local is an index, and not itself such an offset.
  if (memory.segment == code::MemoryOperand::Segment::thread && memory.displacement < 0 &&
      sum.is(Kind::unknown))
    return {.offset = sum.offset, .stride = sum.stride, .kind = Kind::own_base};
  return is_own ? add(sum, Value::at(Kind::own_base, 0), other) : sum;
}

void Stepper::touch(const Instruction& instruction) {
  std::uint8_t operand = 0;
  for (const code::MemoryOperand& memory : instruction.accesses()) {
    Value& address = addresses_[operand] = address_of(memory);
    if (address.is(Kind::constant) && address.offset != 0) address.kind = Kind::global;
    std::uint32_t size = memory.size;
    const Value& count = state_->registers[abi_.counter];
    const bool has_count = instruction.is_repeated && count.is(Kind::constant) &&
                           count.offset > 0 && count.offset < 1 << 16;
    if (has_count) size *= static_cast<std::uint32_t>(count.offset);
    if ((instruction.is_repeated && !has_count) || memory.is_vague) {
      const Value index = fresh(in_address);
      const std::uint32_t stride = memory.is_vague && size > word ? 1 : size;
      address = add(address, multiply(index, stride, index), index);
    }

    // Until the last pass, only what a load gives is of interest.
    const bool is_needed = answers_ != nullptr || (memory.is_read && size == word);
    Touch& found = touches_[operand] =
        is_needed ? with_.pointers.touch(address, size, instruction.is_floating, now()) : Touch{};
    if (answers_ != nullptr) {
      if (with_.graph.reads_jump_table(index_) && found.kind != AccessKind::variable)
        found = {AccessKind::linkage, Evidence::address};
      answers_->push_back({found, index_, size, operand});
      with_.uses.accessed(address, size);
    }
    if (memory.is_written && instruction.operation == Operation::other) forget(address, size);
    ++operand;
  }
}

// What a store there may have changed.
void Stepper::forget(const Value& address, std::uint32_t size) {
  Value first = address;
  first.stride = 0;
  if (state_->slots.empty() || !State::names_slot(first)) return;
  state_->forget(first, address.stride == 0 ? size : with_.pointers.extent_in_frame(first, now()));
}

// Methods follow the address that a vtable pointer holds, and distances lie before it.
Value Stepper::load_from_vtable(const Value& address) {
  Value entry = address;
  if (address.offset >= 0) {
    entry.kind = Kind::method;
    return address.id != 0 ? entry : fresh(in_memory);
  }
  constexpr std::int64_t first_virtual_base = -3 * std::int64_t{word};
  const auto& bases = with_.shapes[address.id].virtual_bases;
  entry.kind = Kind::base_offset;
  entry.id = bases.size() == 1 && address.offset == first_virtual_base ? bases.front() : 0;
  entry.offset = 0;
  return entry;
}

Value Stepper::load(const Value& address, const Touch& touch, std::uint32_t size) {
  if (size != word) return fresh(in_memory);
  const Value* kept = State::names_slot(address) ? state_->slot_at(address) : nullptr;
  const ShapeId target =
      touch.fit != nullptr ? with_.shapes.pointee(touch.fit->pointer) : touch.spilled;
  const Evidence evidence =
      std::max(touch.evidence, address.is(Kind::frame) ? Evidence::debug_info : Evidence::flow);
  if (touch.fit != nullptr && touch.fit->vtable_of != 0) {
    return {.id = touch.fit->vtable_of,
            .detail = static_cast<std::uint32_t>(touch.fit->offset),
            .kind = Kind::vtable,
            .evidence = evidence};
  }
  if (target != 0) {
    Value pointer = Value::pointer(target, 0, evidence);
    if (touch.fit != nullptr && !touch.fit->fields.empty()) pointer.detail = touch.fit->id;
    // What was last stored may know its owner; a number or null may have been replaced since.
    return kept != nullptr && !kept->is_number() ? with_.pointers.refine(*kept, pointer, now())
                                                 : pointer;
  }
  if (kept != nullptr) {
    // What was added to a counter moves it through an array, and does not choose a field.
    const bool is_counter = touch.kind == AccessKind::variable && touch.fit->pointer == 0 &&
                            kept->is(Kind::unknown) && kept->offset != 0;
    return is_counter ? fresh(in_memory) : *kept;
  }
  // What lies just before the methods is the address of the type's description.
  if (address.is(Kind::vtable) && address.stride == 0 && address.offset != -std::int64_t{word})
    return load_from_vtable(address);
  if (touch.kind == AccessKind::linkage && address.is(Kind::own_base)) return address;
  if (touch.kind == AccessKind::linkage && address.is(Kind::global) &&
      with_.program.area_at(address.offset) == Program::Area::linkage) {
    if (const std::optional linked = with_.program.linked_address(address.offset))
      return Value::at(Kind::global, *linked);
  }
  if (with_.program.is_kernel() &&
      (touch.variable == "this_cpu_off" || touch.variable == "__per_cpu_offset"))
    return Value::at(Kind::own_base, 0);
  return with_.uses.typed(fresh(in_memory));
}

Value Stepper::read(const Instruction& instruction, Operand operand) {
  switch (operand.kind) {
    case Operand::Kind::register_: {
      const Value& value = state_->registers[operand.number];
      // An index is often narrow. So is an address, in a program that is not position-independent.
      const bool survives = operand.size == word ||
                            (operand.size == 4 && (value.is_number() || value.is(Kind::global)));
      const bool is_flag = value.is(Kind::unknown) && value.is_alone && value.stride == 1;
      return survives || is_flag ? value : fresh(in_memory);
    }
    case Operand::Kind::memory:
      return load(addresses_[operand.number], touches_[operand.number], operand.size);
    case Operand::Kind::constant:
      return Value::at(
          with_.program.is_data_address(instruction.constant) ? Kind::global : Kind::constant,
          instruction.constant);
    default:
      return with_.uses.typed(fresh(in_memory));
  }
}

void Stepper::store(const Value& address, const Touch& touch, std::uint32_t size,
                    const Value& value) {
  if (answers_ != nullptr && size == word && touch.fit != nullptr)
    with_.uses.used_as(value, with_.shapes.pointee(touch.fit->pointer));
  if (size == word && State::names_slot(address)) {
    state_->keep(address, value);
  } else {
    forget(address, size);
  }
}

void Stepper::write(Operand operand, const Value& value) {
  if (operand.is_memory())
    store(addresses_[operand.number], touches_[operand.number], operand.size, value);
  if (!operand.is_register() || operand.size < 4) return;
  if (operand.size == 4 && !value.is_number() && !value.is(Kind::global)) return;
  state_->registers[operand.number] = value;
  given_ |= code::only(operand.number);
  const bool is_base =
      operand.number == abi_.convention->stack_pointer ||
      (operand.number == abi_.convention->frame_pointer && value.offset == -2 * std::int64_t{word});
  if (is_base || !State::names_slot(value)) return;
  if (std::ranges::find(escapes_, value, &Escape::address) == escapes_.end() &&
      escapes_.size() < limits::escaped_objects)
    escapes_.push_back({value, with_.pointers.extent_in_frame(value, now())});
}

std::optional<Value> Stepper::compute(const Instruction& instruction) {
  const Value other = fresh(in_memory);
  const auto source = [&] { return read(instruction, instruction.source); };
  const auto old = [&] { return read(instruction, instruction.destination); };
  switch (instruction.operation) {
    case Operation::move:
    case Operation::move_signed:
      return source();
    case Operation::move_if:
      return with_.pointers.join(old(), source(), other, now());
    case Operation::address:
      return address_of(instruction.memory[0]);
    case Operation::add:
      return add(old(), source(), other);
    case Operation::subtract:
      return subtract(old(), source(), other, with_.shapes);
    case Operation::multiply:
      return multiply(source(), instruction.constant, other);
    case Operation::bit_and:
      return instruction.source.kind == Operand::Kind::constant
                 ? mask(old(), instruction.constant, other)
                 : other;
    case Operation::bit_or:
      return other;
    case Operation::exchange: {
      const Value taken = source();
      write(instruction.source, old());
      return taken;
    }
    default:
      return std::nullopt;
  }
}

void Stepper::move_stack(const Instruction& instruction) {
  Registers& registers = state_->registers;
  const std::uint8_t pointer = abi_.convention->stack_pointer;
  given_ |= code::only(pointer);
  if (instruction.operation == Operation::push) {
    const Value value = read(instruction, instruction.source);
    registers[pointer] = registers[pointer].plus(-std::int64_t{word});
    // The registers that a prologue saves would only fill the slots.
    const bool is_callers = value.is(Kind::unknown) && value.id == 0;
    store(registers[pointer], {}, is_callers ? word - 1 : word, value);
    return;
  }
  if (instruction.operation == Operation::leave)
    registers[pointer] = registers[abi_.convention->frame_pointer];
  const Value value = load(registers[pointer], {}, word);
  registers[pointer] = registers[pointer].plus(word);
  write(instruction.destination, value);
}

const Signature* Stepper::signature_of(const Instruction& call) {
  const Value target = call.has_target() ? Value{} : read(call, call.source);
  if (target.is(Kind::pointer) && with_.shapes.kind(target.id) == Shape::Kind::function)
    return with_.outside.of_type(target.id);
  if (target.is(Kind::method)) return with_.outside.of_method(target.id, target.offset);
  return with_.outside.callee(call, call.is_call() ? with_.locals.callee(call) : nullptr);
}

void Stepper::leave_or_call(const Instruction& instruction) {
  Registers& registers = state_->registers;
  if (instruction.flow == code::Flow::return_) {
    if (answers_ != nullptr && with_.signature != nullptr)
      with_.uses.used_as(registers[abi_.result], with_.signature->result);
    return;
  }
  const bool is_tail_call = instruction.flow == code::Flow::jump && answers_ != nullptr &&
                            !with_.graph.index_holding(instruction.target());
  if (!instruction.is_call() && !is_tail_call) return;
  const Signature* signature = signature_of(instruction);
  if (answers_ != nullptr && signature != nullptr) {
    for (const auto& [number, shape] : signature->arguments)
      with_.uses.used_as(registers[number], shape);
  }
  if (is_tail_call) return;

  given_ |= code::only(abi_.convention->stack_pointer);
  const std::string_view name =
      signature == nullptr ? with_.program.module().flow().callee_name(instruction) : "";
  if (name == "__fentry__" || name == "mcount") return;
  const Value first = registers[abi_.arguments.front()];
  // Other registers keep their values: code reads one after a call only if the compiler knows that
  // the callee leaves it alone.
  const code::RegisterSet lost =
      with_.changes_all_registers ? all_registers & ~given_ : abi_.results;
  for_each_register(
      lost, [&](code::Register number) { registers[number] = with_.uses.typed(fresh(number)); });
  given_ |= lost;
  if (signature != nullptr && signature->result != 0)
    registers[abi_.result] = Value::pointer(signature->result, 0, Evidence::call);
  if (name == "__tls_get_addr" && first.is(Kind::global)) {
    if (const std::optional linked = with_.program.linked_address(first.offset, true))
      registers[abi_.result] = Value::at(Kind::global, *linked);
  }
  if (state_->slots.empty()) return;
  for (const Escape& escape : escapes_) state_->forget(escape.address, escape.size);
}

void Stepper::assign(const Instruction& instruction, Value result) {
  if (result.is(Kind::pointer) && result.offset < 0 && instruction.operation != Operation::move)
    result = with_.pointers.find_container(result);
  if (result.is(Kind::unknown) && result.id == index_ + 1 && result.stride == 1)
    result = with_.uses.typed(result);
  // Space for an array of variable length starts a frame of its own.
  const Operand destination = instruction.destination;
  const bool moves_stack =
      destination.is_register() && destination.number == abi_.convention->stack_pointer;
  if (moves_stack && (!result.is(Kind::frame) || result.stride != 0))
    result = Value{.id = index_ + 1, .kind = Kind::frame};
  write(destination, result);
}

void Stepper::step(const Instruction& instruction) {
  given_ = 0;
  if (instruction.operation == Operation::nothing) return;
  touch(instruction);
  if (instruction.flow != code::Flow::next) {
    leave_or_call(instruction);
  } else if (instruction.operation >= Operation::push &&
             instruction.operation <= Operation::leave) {
    move_stack(instruction);
  } else if (const std::optional<Value> result = compute(instruction)) {
    assign(instruction, *result);
  }
  // A byte that is made from no operand is the outcome of a comparison.
  const bool is_flag = instruction.destination.is_register() && instruction.destination.size == 1 &&
                       instruction.source.kind == Operand::Kind::none;
  for_each_register(instruction.written & ~given_ & all_registers, [&](code::Register number) {
    Value value = fresh(number);
    value.is_alone = is_flag;
    state_->registers[number] = with_.uses.typed(value);
  });
}

}  // namespace dverg::access
