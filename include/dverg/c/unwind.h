// Address spaces, and walks of stacks, in the C interface. dverg/dverg.h has the rules.
#pragma once

#include "dverg/c/module.h"

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C.
DVERG_C_BEGIN

// The code of a process at one instant. It never changes. Threads: any, at any time.
typedef struct dverg_space dverg_space;

DVERG_API void dverg_space_free(dverg_space* space);
// The module at an address of the process, and the address as `dverg_symbolize` takes it. The
// caller frees the handle. Where no module is mapped, they are NULL and 0.
DVERG_API dverg_error* dverg_space_locate(const dverg_space* space, uint64_t address,
                                          dverg_module** module, uint64_t* module_address);

// The code of a running process now, with the vDSO. It is not stopped, may be in a container, and
// its files may have been replaced. Each is opened through the cache when it is first needed.
DVERG_API dverg_error* dverg_space_of_process(const dverg_cache* cache, int32_t pid,
                                              dverg_space** space);

// Follows a process's executable mappings. Each replaces what was in its range. Threads: one at a
// time.
typedef struct dverg_space_builder dverg_space_builder;

// It starts as a copy of `parent`, as after a fork, or empty if that is NULL.
DVERG_API dverg_error* dverg_space_builder_new(const dverg_space_builder* parent,
                                               dverg_space_builder** builder);
DVERG_API void dverg_space_builder_free(dverg_space_builder* builder);
DVERG_API dverg_error* dverg_space_builder_map(dverg_space_builder* builder, uint64_t begin,
                                               uint64_t end, uint64_t file_offset,
                                               const dverg_module* module);
// Code that has no file, such as a JIT compiler's. It is left by frame pointer.
DVERG_API dverg_error* dverg_space_builder_map_anonymous(dverg_space_builder* builder,
                                                         uint64_t begin, uint64_t end);
DVERG_API dverg_error* dverg_space_builder_unmap(dverg_space_builder* builder, uint64_t begin,
                                                 uint64_t end);
DVERG_API dverg_error* dverg_space_builder_snapshot(dverg_space_builder* builder,
                                                    dverg_space** space);

enum dverg_architecture { DVERG_X86_64, DVERG_AARCH64, DVERG_X86_32 };

// The general registers, by DWARF number. The program counter is 16 on x86-64, 32 on AArch64 and 8
// on i386.
typedef struct dverg_registers {
  uint64_t known;  // bit N says that `values[N]` is
  uint64_t values[64];
} dverg_registers;

// The DWARF number of a register such as "rsp" or "x29". Other names are DVERG_ERROR_NOT_FOUND.
DVERG_API dverg_error* dverg_register_number(uint32_t architecture, const char* name,
                                             uint32_t* number);

// Returns false unless all the bytes can be read. It is called on the thread that unwinds.
typedef bool (*dverg_memory_reader)(void* context, uint64_t address, void* into, size_t size);

enum dverg_unwind_flag {
  DVERG_UNWIND_REGISTERS = 1,  // recover each frame's registers, which is many times slower
};

typedef struct dverg_thread {
  dverg_registers registers;
  uint32_t architecture;   // a `dverg_architecture`
  uint32_t flags;          // of `dverg_unwind_flag`
  uint64_t stack_address;  // where the copy of the stack starts
  // The bits of a code pointer that AArch64's pointer authentication uses. If 0, they are taken to
  // be those above the highest mapping.
  uint64_t signature_bits;
  dverg_memory_reader read_memory;  // asked for whatever the copy lacks; may be NULL
  void* context;                    // passed to it
} dverg_thread;

enum dverg_frame_origin {
  DVERG_ORIGIN_REGISTERS,      // it is the innermost
  DVERG_ORIGIN_UNWIND_INFO,    // by its callee's call frame information
  DVERG_ORIGIN_SIGNAL,         // in the context that the kernel saved for a signal handler
  DVERG_ORIGIN_CALL_CHAIN,     // the kernel recorded it
  DVERG_ORIGIN_ENTRY_STATE,    // its callee is a stub, or had not yet touched the stack
  DVERG_ORIGIN_FRAME_POINTER,  // it is a guess: frames between it and its callee may be missing
};

#define DVERG_UNMAPPED UINT32_MAX

// Locate and symbolize `address - is_return_address`: a return address may lie past the end of the
// caller.
typedef struct dverg_stack_frame {
  uint64_t address;  // in the process
  uint32_t mapping;  // its index in the address space, or DVERG_UNMAPPED
  uint8_t origin;    // a `dverg_frame_origin`
  bool is_return_address;
  bool is_signal_return;  // the trampoline to which a signal handler returns
} dverg_stack_frame;

// Why a walk stopped. Only the first means that the stack is complete.
enum dverg_stack_end {
  DVERG_END_ROOT,
  DVERG_END_STACK_DUMP_TOO_SHORT,  // the next frame is in memory that was not captured
  DVERG_END_FILE_MISSING,          // the last frame's file is missing, or of another build
  DVERG_END_NO_UNWIND_INFO,        // and no frame pointer that passes the checks
  DVERG_END_STACK_SWITCHED,        // a runtime came from another stack, and does not say which
  DVERG_END_LOOP,                  // the stack pointer does not advance
  DVERG_END_BAD_RETURN_ADDRESS,    // it points to no code
  DVERG_END_TOO_DEEP,              // there is no room for more frames
  DVERG_END_CALL_CHAIN_ENDED,
  DVERG_END_NOT_RECORDED,
};

// "root", "loop", ...: static text. Empty for a number that is none.
DVERG_API dverg_string dverg_stack_end_name(uint32_t end);

// The scratch space of walks. Keep one for each thread: it remembers the rules that it has used.
// Threads: one at a time.
typedef struct dverg_unwinder dverg_unwinder;

DVERG_API dverg_error* dverg_unwinder_new(dverg_unwinder** unwinder);
DVERG_API void dverg_unwinder_free(dverg_unwinder* unwinder);

// Fills `frames`, innermost first. `stack` is a copy from about the stack pointer upwards. A walk
// that stops early is no error: `end` gets a `dverg_stack_end`.
DVERG_API dverg_error* dverg_unwind(dverg_unwinder* unwinder, const dverg_space* space,
                                    const dverg_thread* thread, size_t thread_size,
                                    const void* stack, size_t stack_size, dverg_stack_frame* frames,
                                    size_t frame_size, size_t capacity, size_t* count,
                                    uint32_t* end);
// Those of one frame of the last walk, which had DVERG_UNWIND_REGISTERS.
DVERG_API dverg_error* dverg_unwinder_registers(const dverg_unwinder* unwinder, size_t frame,
                                                dverg_registers* registers);

DVERG_C_END
// NOLINTEND(modernize-*,readability-identifier-naming)
