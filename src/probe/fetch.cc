#include "probe/fetch.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

#include "base/format.h"

namespace dverg::probe {
namespace {

using dwarf::Op;
using variables::Term;
using Kind = Term::Kind;

// Some bits of a term that is no shift or mask, and what stands above them.
struct Window {
  enum class Fill : std::uint8_t { none, zeros, sign };

  Term source;
  unsigned first = 0;
  unsigned count = 0;
  Fill fill = Fill::none;
};

bool has_constant_operand(const Term& term) {
  return term.kind() == Kind::operation && term.right().kind() == Kind::constant;
}

// Looks through the shifts and masks that only choose bits. Where it cannot, the source is
// computed.
Window find_window(const Term& term, unsigned first, unsigned count) {
  using enum Window::Fill;
  Window whole{term, first, count};
  const unsigned width = 8 * term.size();
  if (first >= width) return whole;
  if (term.kind() == Kind::load)
    return first + count > width ? Window{term, first, width - first, zeros} : whole;
  if (!has_constant_operand(term)) return whole;

  const std::uint64_t operand = term.right().number();
  unsigned from = first;
  unsigned kept = std::min(count, width - first);
  Window::Fill fill = zeros;
  if (term.op() == Op::shl && operand <= first) {
    from -= static_cast<unsigned>(operand);
  } else if ((term.op() == Op::shr || term.op() == Op::shra) && operand < width - first) {
    if (term.op() == Op::shra && kept < count) return whole;
    from += static_cast<unsigned>(operand);
    kept = std::min(kept, width - from);
    if (term.op() == Op::shra) fill = sign;
  } else if (term.op() == Op::and_) {
    const std::uint64_t mask = (operand >> first) & (~std::uint64_t{0} >> (64 - kept));
    if (mask == 0 || (mask & (mask + 1)) != 0) return whole;
    kept = std::popcount(mask);
  } else {
    return whole;
  }

  Window inner = find_window(term.left(), from, kept);
  if (kept == count) return inner;
  if (inner.fill == sign && fill == zeros) return whole;
  if (inner.fill == none) inner.fill = fill;
  return inner;
}

unsigned container_for(unsigned bit_count) { return std::max(8U, std::bit_ceil(bit_count)); }

// The first byte of the narrowest load that holds the window. An aligned one is preferred, as that
// cannot reach into the next page. It may start before the window's source does.
int first_byte_of(const Window& window) {
  const Term& address = window.source.left();
  const std::uint64_t offset =
      address.kind() == Kind::module_address ? address.number() : split_address(address).second;
  const auto byte = static_cast<int>(window.first / 8);
  const unsigned end = (window.first % 8) + window.count;
  if (end == window.count && end == container_for(end)) return byte;
  for (unsigned size = 1; size <= 8; size *= 2) {
    const auto before = static_cast<unsigned>((offset + byte) % size);
    if ((8 * before) + end <= 8 * size) return byte - static_cast<int>(before);
  }
  return byte;
}

std::size_t number_after(std::string_view text, std::size_t position, std::size_t otherwise) {
  if (position != std::string_view::npos)
    std::from_chars(text.data() + position + 1, text.data() + text.size(), otherwise);
  return otherwise;
}

}  // namespace

std::pair<Term, std::int64_t> split_address(const Term& address) {
  if (address.size() != 8) return {address, 0};
  return split_sum(address);
}

std::string load_from(std::int64_t offset, std::string_view base) {
  if (!std::in_range<std::int32_t>(offset))
    throw Refusal("lies at an offset past the kernel's limit of 32 bits");
  return format("{:+}({})", offset, base);
}

std::string Fetch::field_type() const {
  return type.starts_with('b') ? 'u' + type.substr(type.find('/') + 1) : type;
}

std::size_t Fetch::field_bytes() const {
  const std::string field = field_type();
  std::size_t bits = number_after(field, 0, 64);
  if (field.find("str") != std::string::npos) bits = 32;  // where the text lies in the record
  if (field.starts_with("char")) bits = 8;
  return bits / 8 * number_after(field, field.find('['), 1);
}

void Fetch::check_limits() const {
  if (std::cmp_greater(std::ranges::count(source, '('), kernel_limits::loads))
    throw Refusal(format("takes more than the kernel's {} loads", kernel_limits::loads));
  if (const std::size_t size = text().size(); size > kernel_limits::argument_text) {
    throw Refusal(format("takes {} characters to fetch, and the kernel allows {}", size,
                         kernel_limits::argument_text));
  }
}

Fetch FetchWriter::number(const Term& term, unsigned bit_count, Notation notation) const {
  const auto plain = [&](unsigned bits) {
    return format("{}{}", static_cast<char>(notation), bits);
  };
  const bool is_signed = notation == Notation::signed_;
  if (term.kind() == Kind::constant) {
    const std::uint64_t value = term.bits(0, bit_count, is_signed).number();
    return {is_signed ? format("\\{}", static_cast<std::int64_t>(value)) : format("\\{}", value),
            plain(container_for(bit_count))};
  }

  Window window = find_window(term, 0, bit_count);
  std::string source;
  if (window.source.kind() == Kind::load) {
    if (window.first >= 8 * window.source.size()) return {"\\0", plain(container_for(bit_count))};
    const int byte = first_byte_of(window);
    window.first -= 8 * byte;
    source = memory(window.source.left().plus(byte));
  } else {
    source = word(window.source);
  }

  const unsigned container = container_for(window.first + window.count);
  if (container > 64) throw Refusal("spans more than 8 bytes");
  const bool has_sign =
      window.fill == Window::Fill::sign || (is_signed && window.fill == Window::Fill::none);
  if (has_sign && !is_signed) throw Refusal("is widened with its sign, which a probe cannot do");
  if (window.count == container && has_sign == is_signed) return {source, plain(container)};
  if (has_sign) {
    throw Refusal(
        "is a signed part of a word, and a probe cannot extend its sign; ':u' gives its bits");
  }
  return {source, format("b{}@{}/{}", window.count, window.first, container)};
}

std::string FetchWriter::word(const Term& term) const {
  const arch::ProbeRegisters& registers = target_->registers();
  switch (term.kind()) {
    case Kind::constant:
      return format("\\{:#x}", term.number());
    case Kind::register_:
      if (is_return_ && term.number() == registers.result) return "$retval";
      if (term.number() >= registers.names.size()) break;
      return format("%{}", registers.names[term.number()]);
    case Kind::load:
      if (term.size() != 8) break;
      return memory(term.left());
    case Kind::module_address:
      if (target_->kind() != Target::Kind::user || target_->module().binary().type() != ET_EXEC)
        break;
      return format("\\{:#x}", term.number());
    default:
      break;
  }
  refuse(term);
}

std::string FetchWriter::memory(const Term& address) const {
  if (address.kind() == Kind::module_address) return global(address.number());
  if (address.kind() == Kind::constant) return format("@{:#x}", address.number());
  const auto [base, offset] = split_address(address);
  return load_from(offset, word(base));
}

std::string FetchWriter::global(std::uint64_t address) const {
  if (target_->kind() != Target::Kind::user) return '@' + target_->kernel_data(address);
  if (target_->module().binary().type() == ET_EXEC) return format("@{:#x}", address);
  // `@+OFFSET` would do, but most kernels add that offset twice.
  if (is_return_)
    throw Refusal("is a global, and a return probe does not know where the file is loaded");
  const std::string here = format("%{}", target_->registers().program_counter);
  const auto distance = [](std::uint64_t from, std::uint64_t to) {
    return static_cast<std::int64_t>(to - from);
  };
  const std::optional indirect = target_->indirect_data().find(address);
  if (!indirect) return load_from(distance(address_, address), here);
  return load_from(static_cast<std::int64_t>(indirect->offset),
                   load_from(distance(address_, indirect->slot), here));
}

void FetchWriter::refuse(const Term& term) const {
  const arch::ProbeRegisters& registers = target_->registers();
  constexpr unsigned named_vectors = 16;
  switch (term.kind()) {
    case Kind::unknown:
      throw Refusal(format("is {}", term.reason()));
    case Kind::register_: {
      const std::uint64_t vector = term.number() - registers.first_vector;
      throw Refusal(format("is in {}{}, which a probe cannot read",
                           vector < named_vectors ? registers.vector_name : "DWARF register ",
                           vector < named_vectors ? vector : term.number()));
    }
    case Kind::entry_register:
      throw Refusal("is known only from what a register held when the function was entered");
    case Kind::module_address:
      throw Refusal("is the address of a global, which depends on where the file is loaded");
    case Kind::thread_local_:
      throw Refusal("is thread-local, and a probe cannot find the thread's block");
    case Kind::operation:
      if (term.left().kind() == Kind::entry_register) refuse(term.left());
      [[fallthrough]];
    default:
      throw Refusal("has to be computed, which a probe cannot do");
  }
}

}  // namespace dverg::probe
