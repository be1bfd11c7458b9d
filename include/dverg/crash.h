// Why a process dumped core: the signal, and the access that faulted.
//
// Ownership and threads: these are plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "dverg/accesses.h"
#include "dverg/export.h"

namespace dverg {

enum class FaultAction : std::uint8_t {
  read,
  write,  // or both
  call,   // through a function pointer
  jump,   // or a return, or a call that could not be confirmed
};

// What is wrong with the address.
enum class FaultCause : std::uint8_t {
  null_pointer,
  near_null,  // a null pointer with an offset that is not known, or a small number
  unmapped,
  non_canonical,  // no address at all on this processor
  misaligned,
  read_only,
  inaccessible,  // mapped without permissions, as a guard page is
  not_executable,
  unbacked,  // mapped, but past the end of its file or not to be had from it
  stack_overflow,
};

// The enumerators' own names.
DVERG_API std::string_view name(FaultAction action);
DVERG_API std::string_view name(FaultCause cause);

// Only of x86-64 code, and only if the registers bear out what the kernel reported.
struct Fault {
  FaultAction action = FaultAction::read;
  FaultCause cause = FaultCause::unmapped;
  std::uint64_t address = 0;  // of the operand, or of the destination
  std::uint32_t size = 0;     // of a read or write
  // In the process, and in the assembler's syntax. Both are empty if a jump left no trace.
  std::optional<std::uint64_t> instruction_address{};
  std::string instruction{};
  // What it touches, if the debug info tells; of a call, where the function pointer came from.
  std::optional<Access> access{};
  // A signal handler took the fault, and the crash's signal came after that.
  bool was_handled = false;
  std::string description{};  // "writes struct Conn.bytes through a null pointer"
};

struct Crash {
  std::int32_t tid = -1;
  std::int32_t signal = 0;
  std::int32_t code = 0;      // si_code
  std::string signal_name{};  // "SIGSEGV"
  std::string reason{};       // the code in words: "address not mapped"
  // Each only if the code says that there is one.
  std::optional<std::uint64_t> fault_address{};
  std::optional<std::int32_t> sender{};  // a process id
  std::optional<Fault> fault{};
};

}  // namespace dverg
