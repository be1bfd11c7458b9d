// Variables and their parts: what type each has, where it is, and what its value is made of.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/near_names.h"
#include "elf/interposition.h"
#include "types/type_importer.h"
#include "variables/locator.h"
#include "variables/path.h"

namespace dverg::variables {

struct Object {
  // As declared, in the importer's graph. It is complete, if it can be.
  TypeId type = no_type;
  // Of this object alone. A bit-field in memory starts `bit_offset` bits, fewer than 8, into the
  // byte at the piece's address, counted from the low bit on a little-endian machine.
  Storage storage{Piece{}};
  std::uint16_t bit_size = 0;  // of a bit-field
  bool ends_record = false;
};

// In bytes. Empty if the type is incomplete, or has a length that is known only at run time.
std::optional<std::uint64_t> fixed_size(const types::Graph& graph, TypeId type);

// Whether an array of it is a string. `signed char` and `unsigned char` hold bytes.
bool is_text(const types::Node& node);

// An object that cannot be read is no error: its terms are unknown, and say why. For one thread. It
// borrows what it is given; keep the importer for all the points of a module.
class Objects {
 public:
  // Without scopes, there are only globals.
  Objects(const module::Module& module, types::TypeImporter& types, const Scopes* scopes);

  const types::Graph& graph() const { return types_->graph(); }

  // Looks the variable up as the source would, and follows the steps. Wherever there is a
  // reference, it stands for what it refers to. Throws `PathError`.
  Object find(const Path& path);
  // Of a variable or parameter, such as one of `Scopes::locals`. References are followed.
  Object of(const dwarf::Entry& variable);
  // Just as the entry has it: a reference stays one, and no other unit is searched.
  Object declared(const dwarf::Entry& variable);
  // Throws `PathError`.
  Object follow(const Object& object, const Step& step);
  // One of `graph().members_of` the object's resolved type, or an element of an array. A reference
  // stays one.
  Object part(const Object& record, const types::Member& member);
  Object element(const Object& array, std::int64_t index);
  // What a pointer or reference points to.
  Object target(const Object& pointer);

  // Of an integer, enum, pointer or bit-field, extended to 64 bits as its type says, or the bits of
  // anything else of up to 8 bytes. What has no sign, lies in memory and is no bit-field is a plain
  // load; otherwise `Term::bits` is applied last, to a load, a register or a computed value.
  Term value(const Object& object) const;
  // Unknown unless all of it lies in one place in memory.
  Term address(const Object& object) const;

 private:
  const types::Node& node_of(TypeId type) const;
  Object look_up(const Path& path);
  Object past_reference(const Object& object);
  Object indexed(const Object& object, const Step& step);
  Object member(const Object& record, const Step& step);
  std::optional<Object> find_member(const Object& record, std::string_view name,
                                    std::size_t position, NearNames& near);
  Object virtual_base(const Object& record, const types::Member& base);
  Object pointed_at(const Object& pointer, std::int64_t index);
  Object nth(const Object& whole, std::int64_t start, TypeId type, std::int64_t index);
  Object within(const Object& whole, TypeId type, std::int64_t bytes, unsigned bits,
                std::uint16_t bit_size) const;

  const module::Module* module_;
  std::optional<elf::IndirectData> indirect_data_;
  types::TypeImporter* types_;
  const Scopes* scopes_;
  std::optional<Locator> locator_;
};

}  // namespace dverg::variables
