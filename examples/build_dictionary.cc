#include <iostream>

#include "dverg/dictionary.h"

int main() try {
  dverg::Dictionary types;
  const dverg::TypeId number = types.add_integer("int", {.size = 4, .is_signed = true});
  const dverg::TypeId node = types.add_struct("node");
  types.add_member(node, "next", types.add_pointer(node));
  types.add_bit_field(node, "colour", number, 2);
  types.add_bit_field(node, "depth", number, 6);

  const dverg::Snapshot snapshot = types.snapshot();
  types.add_member(node, "mistake", number);
  types.rollback(snapshot);
  types.write("node.ctf", {.compress_from = 4096});

  const dverg::Dictionary read = dverg::Dictionary::open("node.ctf");
  dverg::Dictionary other;
  const dverg::TypeId copy = other.copy(read, read.find("struct node").value());
  std::cout << other.spell(copy) << ": " << other.size(copy).value() << " bytes\n";
  for (const dverg::MemberInfo& member : other.members(copy))
    std::cout << member.name << " at bit " << member.bit_offset << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
