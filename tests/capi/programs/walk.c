// Unwinds its own stack, and compares that with what the C library's backtrace() finds.
#define _GNU_SOURCE  // NOLINT(readability-identifier-naming)
#include <execinfo.h>
#include <link.h>
#include <ucontext.h>
#include <unistd.h>

#include "check.h"

enum { most_frames = 64 };

static dverg_unwinder* unwinder;
static dverg_thread thread;
static char* stack;
static size_t stack_size;
static const char* stack_end;
static void* truth[most_frames];
static size_t truth_count;
static void* callers_frame;

static void set_register(const char* name, greg_t value) {
  uint32_t number;
  OK(dverg_register_number(DVERG_X86_64, name, &number));
  thread.registers.known |= (uint64_t)1 << number;
  thread.registers.values[number] = (uint64_t)value;
}

__attribute__((noinline, no_sanitize("address"))) static void capture(void) {
  ucontext_t context;
  truth_count = (size_t)backtrace(truth, most_frames);
  getcontext(&context);
  const greg_t* saved = context.uc_mcontext.gregs;
  set_register("rip", saved[REG_RIP]);
  set_register("rsp", saved[REG_RSP]);
  set_register("rbp", saved[REG_RBP]);
  thread.stack_address = (uint64_t)saved[REG_RSP];
  stack_size = (uintptr_t)stack_end - thread.stack_address;
  stack = malloc(stack_size);
  const volatile char* original = stack_end - stack_size;
  for (size_t i = 0; i < stack_size; ++i) stack[i] = original[i];
}

static int compare(const void* one, const void* other) {
  if (!stack) {
    callers_frame = __builtin_frame_address(0);
    capture();
  }
  return *(const int*)one - *(const int*)other;
}

static bool read_copy(void* reads, uint64_t address, void* into, size_t size) {
  ++*(int*)reads;
  if (address < thread.stack_address || address + size > thread.stack_address + stack_size)
    return false;
  memcpy(into, stack + (address - thread.stack_address), size);
  return true;
}

static uint32_t walk(const dverg_space* space, size_t copied, size_t capacity) {
  dverg_stack_frame frames[most_frames];
  size_t count;
  uint32_t end;
  OK(dverg_unwind(unwinder, space, &thread, sizeof thread, stack, copied, frames, sizeof *frames,
                  capacity, &count, &end));
  CHECK(count <= capacity && frames[0].origin == DVERG_ORIGIN_REGISTERS);
  if (end != DVERG_END_ROOT) return end;
  // From the root, because a sanitizer's backtrace() has a frame of its own.
  CHECK(count > 5 && truth_count - count <= 1);
  for (size_t i = 1; i < count; ++i) {
    CHECK(frames[i].address == (uintptr_t)truth[truth_count - count + i]);
    CHECK(frames[i].is_return_address && frames[i].mapping != DVERG_UNMAPPED &&
          !frames[i].is_signal_return);
  }
  return end;
}

// With a later header's frames, which the library cannot fill in place.
static void check_wider_frames(const dverg_space* space) {
  struct {
    dverg_stack_frame known;
    uint64_t future;
  } frames[most_frames];
  size_t count;
  uint32_t end;
  memset(frames, 0x5a, sizeof frames);
  OK(dverg_unwind(unwinder, space, &thread, sizeof thread, stack, stack_size, &frames->known,
                  sizeof *frames, most_frames, &count, &end));
  CHECK(end == DVERG_END_ROOT && frames[count - 1].future == 0 && frames[count].future != 0);
  CHECK(frames[count - 1].known.address == (uintptr_t)truth[truth_count - 1]);
}

static void check_walks(const dverg_space* space) {
  dverg_registers registers;
  int reads = 0;
  check_wider_frames(space);
  CHECK(walk(space, stack_size, most_frames) == DVERG_END_ROOT);
  INVALID(dverg_unwinder_registers(unwinder, 0, &registers));
  CHECK(walk(space, stack_size, 2) == DVERG_END_TOO_DEEP);
  CHECK(is(dverg_stack_end_name(walk(space, 0, most_frames)), "stack_dump_too_short"));

  thread.read_memory = read_copy;
  thread.context = &reads;
  thread.flags = DVERG_UNWIND_REGISTERS;
  CHECK(walk(space, 0, most_frames) == DVERG_END_ROOT && reads > 0);
  OK(dverg_unwinder_registers(unwinder, 1, &registers));
  CHECK(registers.known >> 6 & 1 && registers.values[6] == (uintptr_t)callers_frame);
  INVALID(dverg_unwinder_registers(unwinder, most_frames - 1, &registers));
  thread.read_memory = NULL;
  thread.flags = 0;
}

static int map_object(struct dl_phdr_info* object, size_t size, void* builder) {
  const char* path = *object->dlpi_name ? object->dlpi_name : "/proc/self/exe";
  dverg_module* module;
  if (size == 0 || *path != '/') return 0;
  OK(dverg_module_open(path, NULL, 0, &module));
  for (const ElfW(Phdr)* each = object->dlpi_phdr; each < object->dlpi_phdr + object->dlpi_phnum;
       ++each) {
    const uint64_t begin = object->dlpi_addr + each->p_vaddr;
    uint64_t address;
    if (each->p_type != PT_LOAD || !(each->p_flags & PF_X)) continue;
    OK(dverg_space_builder_map(builder, begin, begin + each->p_memsz, each->p_offset, module));
    OK(dverg_module_address_of_offset(module, each->p_offset, &address));
    CHECK(address == each->p_vaddr);
  }
  dverg_module_free(module);
  return 0;
}

static dverg_module* module_of_compare(const dverg_space* space) {
  dverg_module* module;
  uint64_t address;
  OK(dverg_space_locate(space, (uintptr_t)compare, &module, &address));
  return module;
}

static void with_builder(void) {
  dverg_space_builder* parent;
  dverg_space_builder* child;
  dverg_space* space;
  OK(dverg_space_builder_new(NULL, &parent));
  dl_iterate_phdr(map_object, parent);
  OK(dverg_space_builder_new(parent, &child));
  OK(dverg_space_builder_unmap(parent, 0, UINT64_MAX));
  OK(dverg_space_builder_map_anonymous(parent, (uintptr_t)compare, (uintptr_t)compare + 1));
  OK(dverg_space_builder_snapshot(parent, &space));
  CHECK(module_of_compare(space) == NULL && walk(space, stack_size, most_frames) != DVERG_END_ROOT);
  dverg_space_free(space);
  OK(dverg_space_builder_snapshot(child, &space));
  dverg_space_builder_free(parent);
  dverg_space_builder_free(child);
  check_walks(space);
  dverg_space_free(space);
}

static void with_processes(void) {
  dverg_cache* cache;
  dverg_space* spaces[2];
  OK(dverg_cache_new(NULL, 0, &cache));
  INVALID(dverg_space_of_process(cache, -1, &spaces[0]));
  for (int i = 0; i < 2; ++i) OK(dverg_space_of_process(cache, getpid(), &spaces[i]));
  dverg_cache_free(cache);
  check_walks(spaces[0]);
  dverg_module* modules[] = {module_of_compare(spaces[0]), module_of_compare(spaces[1])};
  CHECK(dverg_module_same(modules[0], modules[1]));
  for (int i = 0; i < 2; ++i) {
    dverg_space_free(spaces[i]);
    dverg_module_free(modules[i]);
  }
}

int main(int argc, char** argv) {
  int numbers[] = {argc, 3, 2};
  stack_end = (const char*)argv;
  qsort(numbers, 3, sizeof *numbers, compare);
  OK(dverg_unwinder_new(&unwinder));
  with_builder();
  with_processes();
  dverg_unwinder_free(unwinder);
  free(stack);
  return 0;
}
