#include <algorithm>
#include <array>

#include "arch/calling_convention.h"

namespace dverg::arch {
namespace {

using namespace std::string_view_literals;
constexpr std::int8_t other = other_register;

namespace wide {

enum : std::int8_t { ax, dx, cx, bx, si, di, bp, sp, r8, r9, r10, r11, r12, r13, r14, r15, ip };
constexpr std::string_view names[] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8",
                                      "r9",  "r10", "r11", "r12", "r13", "r14", "r15", "rip"};
constexpr std::int8_t perf[] = {ax, bx,    cx,    dx,    si,    di,    bp,    sp,
                                ip, other, other, other, other, other, other, other,
                                r8, r9,    r10,   r11,   r12,   r13,   r14,   r15};
constexpr std::int8_t thread[] = {r15, r14, r13, r12, bp, bx,    r11, r10,   r9,    r8,
                                  ax,  cx,  dx,  si,  di, other, ip,  other, other, sp};
constexpr std::int8_t signal[] = {r8, r9, r10, r11, r12, r13, r14, r15, di,
                                  si, bp, bx,  dx,  ax,  cx,  sp,  ip};

// mov $rt_sigreturn, %rax; syscall. The stack pointer is at a ucontext.
constexpr auto rt_sigreturn = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv;
constexpr SignalReturn signal_returns[] = {{rt_sigreturn, 0, 40}, {rt_sigreturn, 7, 40}};

// mov $clone or $clone3, %eax; syscall
constexpr std::string_view clone_calls[] = {"\xb8\x38\0\0\0\x0f\x05"sv,
                                            "\xb8\xb3\x01\0\0\x0f\x05"sv};

}  // namespace wide

namespace narrow {

enum : std::int8_t { ax, cx, dx, bx, sp, bp, si, di, ip };
constexpr std::string_view names[] = {"eax", "ecx", "edx", "ebx", "esp",
                                      "ebp", "esi", "edi", "eip"};
constexpr std::int8_t perf[] = {ax, bx, cx, dx, si, di, bp, sp, ip};
constexpr std::int8_t thread[] = {bx,    cx,    dx,    si,    di, bp,    ax,    other,
                                  other, other, other, other, ip, other, other, sp};
constexpr std::int8_t signal[] = {other, other, other, other, di,    si,    bp, sp,
                                  bx,    dx,    cx,    ax,    other, other, ip};

// mov $rt_sigreturn, %eax; int $0x80. Three arguments and a siginfo come before the ucontext.
constexpr auto rt_sigreturn = "\xb8\xad\0\0\0\xcd\x80"sv;
// pop %eax; mov $sigreturn, %eax; int $0x80. The signal's number comes before the registers.
constexpr auto sigreturn = "\x58\xb8\x77\0\0\0\xcd\x80"sv;
constexpr SignalReturn signal_returns[] = {
    {rt_sigreturn, 0, 160}, {rt_sigreturn, 5, 160}, {sigreturn, 0, 4},
    {sigreturn, 1, 0},      {sigreturn, 6, 0},
};

}  // namespace narrow

// Of `call *operand`, given its ModRM byte and the byte after that.
std::size_t indirect_call_length(std::uint8_t modrm, std::uint8_t sib) {
  const unsigned mode = modrm >> 6;
  if (mode == 3) return 2;
  const bool has_sib = (modrm & 7) == 4;
  const bool has_no_base = mode == 0 && ((has_sib ? sib : modrm) & 7) == 5;
  return 2 + (has_sib ? 1 : 0) + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

std::optional<CallInstruction> call_before(Bytes code) {
  for (std::size_t length = 2; length <= std::min<std::size_t>(7, code.size()); ++length) {
    const Bytes call = code.last(length);
    if (length == 5 && call[0] == 0xe8) {
      return CallInstruction{load<std::int32_t>(&call[1], std::endian::little)};
    }
    if (call[0] == 0xff && (call[1] >> 3 & 7) == 2 &&
        indirect_call_length(call[1], length > 2 ? call[2] : 0) == length) {
      return CallInstruction{};
    }
  }
  return std::nullopt;
}

std::size_t padding(Bytes code) {
  // NOLINTNEXTLINE(modernize-raw-string-literal): these are not text.
  const std::size_t prefixes = as_text(code).find_first_not_of("\x66\x2e");
  if (prefixes == std::string_view::npos) return 0;
  const Bytes nop = code.subspan(prefixes);
  if (nop[0] == 0x90) return prefixes + 1;
  if (nop.size() < 4 || nop[0] != 0x0f || nop[1] != 0x1f) return 0;
  return prefixes + 1 + indirect_call_length(nop[2], nop[3]);  // it has the same operand
}

template <std::uint8_t word>
constexpr std::string_view endbr = word == 8 ? "\xf3\x0f\x1e\xfa" : "\xf3\x0f\x1e\xfb";

template <std::uint8_t word>
std::size_t landing_pad(Bytes code) {
  return as_text(code).starts_with(endbr<word>) ? endbr<word>.size() : 0;
}

template <std::uint8_t word>
FrameShape function_shape(Bytes bytes, std::size_t position) {
  constexpr char push_bp = '\x55';
  constexpr std::string_view link = word == 8 ? "\x48\x89\xe5" : "\x89\xe5";  // mov %sp, %bp
  // A compiler may schedule other instructions before and between those two.
  constexpr std::size_t longest_prologue = 32;

  const std::string_view code = as_text(bytes);
  const std::size_t start = landing_pad<word>(bytes);
  if (position >= code.size()) return {};
  if (position <= start || code[position] == '\xc3') return {FrameShape::Kind::unlinked};
  if (position == start + 1 && code[start] == push_bp) return {FrameShape::Kind::unlinked, word};

  const std::size_t linked_at = code.substr(0, std::min(position, longest_prologue)).find(link);
  if (linked_at == std::string_view::npos) {
    // Quick ways out may come before the prologue, as in V8's built-ins, but they make no call.
    constexpr std::string_view prologue = word == 8 ? "\x55\x48\x89\xe5" : "\x55\x89\xe5";
    constexpr std::size_t latest_prologue = 1024;
    const bool has_linked = call_before(bytes.first(position)) &&
                            code.substr(0, std::min(position, latest_prologue)).find(prologue) !=
                                std::string_view::npos;
    return {has_linked ? FrameShape::Kind::linked : FrameShape::Kind::unknown};
  }
  const auto comes_first = [&](auto part) {
    return code.substr(0, linked_at).find(part) != std::string_view::npos;
  };
  // After a sub or an and on the stack pointer, the register points at something else.
  const bool has_moved =
      std::ranges::any_of(std::array{"\x83\xec", "\x81\xec", "\x83\xe4"}, comes_first);
  return {comes_first(push_bp) && !has_moved ? FrameShape::Kind::linked
                                             : FrameShape::Kind::unknown};
}

// Replays the pushes of the 16-byte slot that holds the position.
template <std::uint8_t word>
FrameShape stub_shape(Bytes bytes, std::size_t position) {
  struct Instruction {
    std::string_view opcode;
    std::uint8_t length;
    std::uint8_t pushes;
  };
  // NOLINTBEGIN(modernize-raw-string-literal): these are not text.
  // The table's header is entered with the index pushed (mold's pushes it itself), and pushes a
  // word of the GOT.
  static constexpr Instruction instructions[] = {
      {endbr<word>, 4, 0}, {"\xff\x25", 6, 0}, {"\xff\xa3", 6, 0}, {"\xf2\xff\x25", 7, 0},
      {"\x66\x90", 2, 0},  {"\x41\xbb", 6, 0}, {"\xb9", 5, 0},     {"\x68", 5, 1},
      {"\x41\x53", 2, 1},  {"\xff\x35", 6, 1}, {"\xff\xb3", 6, 1},
  };
  // NOLINTEND(modernize-raw-string-literal)
  if (position >= bytes.size()) return {};
  const std::string_view slot = as_text(bytes).substr(position / 16 * 16);
  unsigned words = slot.starts_with("\xff\x35") || slot.starts_with("\xff\xb3") ? 1 : 0;
  std::size_t at = 0;
  while (at < position % 16) {
    const auto* next = std::ranges::find_if(instructions, [&](const Instruction& instruction) {
      return slot.substr(at).starts_with(instruction.opcode);
    });
    if (next == std::end(instructions)) return {};
    at += next->length;
    words += next->pushes;
  }
  if (at != position % 16) return {};
  return {FrameShape::Kind::unlinked, static_cast<std::uint8_t>(words * word)};
}

}  // namespace

constinit const CallingConvention x86_64_convention{
    .architecture = Architecture::x86_64,
    .word_size = 8,
    .register_names = wide::names,
    .program_counter = wide::ip,
    .stack_pointer = wide::sp,
    .frame_pointer = wide::bp,
    .preserved = (1U << wide::bx) | (1U << wide::bp) | (0xfU << wide::r12),
    .red_zone = 128,
    .perf_registers = wide::perf,
    .thread_registers = wide::thread,
    .signal_registers = wide::signal,
    .signal_returns = wide::signal_returns,
    .clone_calls = wide::clone_calls,
    .call_before = call_before,
    .landing_pad = landing_pad<8>,
    .padding = padding,
    .function_shape = function_shape<8>,
    .stub_shape = stub_shape<8>,
};

constinit const CallingConvention i386_convention{
    .architecture = Architecture::x86_32,
    .word_size = 4,
    .register_names = narrow::names,
    .program_counter = narrow::ip,
    .stack_pointer = narrow::sp,
    .frame_pointer = narrow::bp,
    .preserved = (1U << narrow::bx) | (1U << narrow::bp) | (1U << narrow::si) | (1U << narrow::di),
    .perf_registers = narrow::perf,
    .thread_registers = narrow::thread,
    .signal_registers = narrow::signal,
    .signal_returns = narrow::signal_returns,
    .call_before = call_before,
    .landing_pad = landing_pad<4>,
    .padding = padding,
    .function_shape = function_shape<4>,
    .stub_shape = stub_shape<4>,
};

}  // namespace dverg::arch
