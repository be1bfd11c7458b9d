#include "dverg/c/unwind.h"

#include "capi/handles.h"
#include "dverg/unwinder.h"

using namespace dverg;
using namespace dverg::capi;

struct dverg_space {
  AddressSpace space;
};

struct dverg_space_builder {
  AddressSpaceBuilder builder;
};

struct dverg_unwinder {
  Unwinder unwinder;
  std::vector<StackFrame> frames;    // for a caller whose frames have another size
  std::vector<Registers> registers;  // of the last walk
};

namespace {

static_assert(is_twin(DVERG_X86_32, Architecture::x86_32));
static_assert(is_twin(DVERG_ORIGIN_FRAME_POINTER, FrameOrigin::frame_pointer));
static_assert(is_twin(DVERG_END_NOT_RECORDED, stack_end_count - 1));
static_assert(DVERG_UNMAPPED == StackFrame::unmapped);

// The two are laid out alike, because converting each frame would add a fifth to a walk.
static_assert(sizeof(dverg_stack_frame) == sizeof(StackFrame) &&
              offsetof(dverg_stack_frame, mapping) == offsetof(StackFrame, mapping) &&
              offsetof(dverg_stack_frame, origin) == offsetof(StackFrame, origin) &&
              offsetof(dverg_stack_frame, is_return_address) ==
                  offsetof(StackFrame, is_return_address) &&
              offsetof(dverg_stack_frame, is_signal_return) ==
                  offsetof(StackFrame, is_signal_return));

class CallersMemory final : public Memory {
 public:
  explicit CallersMemory(const dverg_thread& thread)
      : read_(thread.read_memory), context_(thread.context) {}

  bool read(std::uint64_t address, std::span<std::uint8_t> into) const override {
    return read_(context_, address, into.data(), into.size());
  }

 private:
  dverg_memory_reader read_;
  void* context_;
};

Architecture to_architecture(std::uint32_t number) {
  return choice(number, Architecture::x86_32, "architecture");
}

void copy_registers(const dverg_registers& from, Registers& to) {
  for (std::uint64_t rest = from.known; rest != 0; rest &= rest - 1) {
    const int number = std::countr_zero(rest);
    to.set(number, from.values[number]);
  }
}

WalkResult walk(dverg_unwinder& own, const AddressSpace& space, const dverg_thread& thread,
                std::span<const std::uint8_t> stack, std::span<StackFrame> frames) {
  check_flags(thread.flags, DVERG_UNWIND_REGISTERS);
  const CallersMemory memory(thread);
  ThreadState state{Registers(to_architecture(thread.architecture)), thread.stack_address, stack,
                    thread.read_memory != nullptr ? &memory : nullptr, thread.signature_bits};
  copy_registers(thread.registers, state.registers);
  own.registers.clear();
  if ((thread.flags & DVERG_UNWIND_REGISTERS) != 0)
    own.registers.resize(frames.size(), state.registers);
  const WalkResult result = own.unwinder.walk(state, space, frames, own.registers);
  if (!own.registers.empty()) own.registers.resize(result.frames, state.registers);
  return result;
}

AddressSpaceBuilder& builder_of(dverg_space_builder* builder) {
  return required(builder, "builder").builder;
}

}  // namespace

void dverg_space_free(dverg_space* space) { delete space; }

dverg_error* dverg_space_locate(const dverg_space* space, uint64_t address, dverg_module** module,
                                uint64_t* module_address) {
  return guarded([&] {
    auto& handle = output(module, "module");
    auto& within = output(module_address, "module_address");
    if (std::optional place = required(space, "space").space.locate(address)) {
      handle = new_handle(std::move(place->module));
      within = place->address;
    }
  });
}

dverg_error* dverg_space_of_process(const dverg_cache* cache, int32_t pid, dverg_space** space) {
  return guarded([&] {
    auto& made = output(space, "space");
    made = new dverg_space{AddressSpace::of_process(pid, required(cache, "cache").cache)};
  });
}

dverg_error* dverg_space_builder_new(const dverg_space_builder* parent,
                                     dverg_space_builder** builder) {
  return guarded([&] {
    auto& made = output(builder, "builder");
    made = parent != nullptr ? new dverg_space_builder(*parent) : new dverg_space_builder;
  });
}

void dverg_space_builder_free(dverg_space_builder* builder) { delete builder; }

dverg_error* dverg_space_builder_map(dverg_space_builder* builder, uint64_t begin, uint64_t end,
                                     uint64_t file_offset, const dverg_module* module) {
  return guarded([&] { builder_of(builder).map(begin, end, file_offset, module_of(module)); });
}

dverg_error* dverg_space_builder_map_anonymous(dverg_space_builder* builder, uint64_t begin,
                                               uint64_t end) {
  return guarded([&] { builder_of(builder).map_anonymous(begin, end); });
}

dverg_error* dverg_space_builder_unmap(dverg_space_builder* builder, uint64_t begin, uint64_t end) {
  return guarded([&] { builder_of(builder).unmap(begin, end); });
}

dverg_error* dverg_space_builder_snapshot(dverg_space_builder* builder, dverg_space** space) {
  return guarded([&] {
    auto& made = output(space, "space");
    made = new dverg_space{builder_of(builder).snapshot()};
  });
}

dverg_error* dverg_register_number(uint32_t architecture, const char* name, uint32_t* number) {
  return guarded([&] {
    const std::optional found = register_number(to_architecture(architecture), text(name, "name"));
    if (!found) throw Error(ErrorCode::not_found, std::string("there is no register ") + name);
    required(number, "number") = *found;
  });
}

dverg_string dverg_stack_end_name(uint32_t end) { return name_of(end, StackEnd::not_recorded); }

dverg_error* dverg_unwinder_new(dverg_unwinder** unwinder) {
  return guarded([&] {
    auto& made = output(unwinder, "unwinder");
    made = new dverg_unwinder;
  });
}

void dverg_unwinder_free(dverg_unwinder* unwinder) { delete unwinder; }

dverg_error* dverg_unwind(dverg_unwinder* unwinder, const dverg_space* space,
                          const dverg_thread* thread, size_t thread_size, const void* stack,
                          size_t stack_size, dverg_stack_frame* frames, size_t frame_size,
                          size_t capacity, size_t* count, uint32_t* end) {
  return guarded([&] {
    auto& walked = output(count, "count");
    auto& reason = required(end, "end");
    dverg_unwinder& own = required(unwinder, "unwinder");
    const AddressSpace& code = required(space, "space").space;
    const Slots slots(items(frames, capacity, "frames").data(), frame_size);
    const std::span copy = items(static_cast<const std::uint8_t*>(stack), stack_size, "stack");
    required(thread, "thread");

    const bool is_in_place = frame_size == sizeof *frames;
    if (!is_in_place) own.frames.resize(capacity);
    const std::span found(is_in_place ? reinterpret_cast<StackFrame*>(frames) : own.frames.data(),
                          capacity);
    const WalkResult result = thread_size == sizeof *thread
                                  ? walk(own, code, *thread, copy, found)
                                  : walk(own, code, read_struct(thread, thread_size), copy, found);
    for (std::size_t i = 0; !is_in_place && i < result.frames; ++i)
      slots.put(i, std::bit_cast<dverg_stack_frame>(found[i]));
    walked = result.frames;
    reason = static_cast<std::uint32_t>(result.end);
  });
}

dverg_error* dverg_unwinder_registers(const dverg_unwinder* unwinder, size_t frame,
                                      dverg_registers* registers) {
  return guarded([&] {
    auto& copy = output(registers, "registers");
    const std::vector<Registers>& recovered = required(unwinder, "unwinder").registers;
    if (frame >= recovered.size())
      refuse("frame", "is not one whose registers the last walk recovered");
    for (unsigned number = 0; number < Registers::capacity; ++number) {
      if (const std::optional value = recovered[frame].get(number)) {
        copy.known |= std::uint64_t{1} << number;
        copy.values[number] = *value;
      }
    }
  });
}
