#include "types/c_model.h"

#include <elf.h>

#include <bit>

namespace dverg::types::c {

std::uint64_t usable(StatedAlignment alignment) {
  constexpr std::uint64_t largest_in_gcc = std::uint64_t{1} << 28;
  return alignment.bytes() <= largest_in_gcc ? alignment.bytes() : 0;
}

TypeId Model::add(Type type) {
  type.core = static_cast<TypeId>(types.size());
  return types.emplace_back(std::move(type)).core;
}

TypeId Model::bytes(std::uint64_t count) {
  return add({.form = Form::array, .target = integer(1, false), .size = count, .count = count});
}

TypeId Model::integer(std::uint64_t size, bool is_signed) {
  static constexpr std::array<std::string_view, 10> words{
      "unsigned char",      "signed char", "unsigned short",    "short",   "unsigned int", "int",
      "unsigned long long", "long long",   "unsigned __int128", "__int128"};
  if (!std::has_single_bit(size) || size > (graph->model.pointer_size == 8 ? 16U : 8U))
    return no_type;
  const std::size_t index =
      (2 * static_cast<std::size_t>(std::countr_zero(size))) + (is_signed ? 1 : 0);
  if (integers_[index] == no_type) {
    integers_[index] = add({.name = words[index],
                            .size = size,
                            .alignment = scalar_alignment(size),
                            .is_signed = is_signed,
                            .is_integer = true});
  }
  return integers_[index];
}

Alignment Model::scalar_alignment(std::uint64_t size) const {
  const DataModel& model = graph->model;
  if (size <= model.pointer_size) return {size, size};
  switch (model.machine) {
    case EM_386:
      return {4, 4};
    case EM_X86_64:
    case EM_AARCH64:
    case EM_ARM:
    case EM_PPC:
    case EM_PPC64:
    case EM_RISCV:
      return {size, size};
    default:
      return {std::bit_floor<std::uint64_t>(model.pointer_size | 1U), size};
  }
}

}  // namespace dverg::types::c
