// What lies outside a function, with its types: the variables at addresses, and the functions that
// it calls.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>

#include "access/program.h"
#include "access/shapes.h"
#include "base/hash_map.h"

namespace dverg::access {

struct Object {
  std::int64_t address = 0;  // or the place in the frame
  ShapeId shape = 0;
  std::string_view name{};
};

// What a function's pointers point to, by the registers that carry them.
struct Signature {
  ShapeId result = 0;
  absl::InlinedVector<std::pair<code::Register, ShapeId>, 6> arguments{};
};

// For one thread, and the functions of one unit. It borrows what it is given. Results stay valid.
class Outside {
 public:
  Outside(const Program& program, const dwarf::Unit* unit, Shapes& shapes)
      : program_(&program), unit_(unit), shapes_(&shapes) {}

  // The variable that holds the byte. Null if none does; without a shape if it is only a symbol.
  const Object* object_at(std::int64_t address);

  // These give null if it is not known.
  const Signature* callee(const code::Instruction& call, const dwarf::Entry* stated);
  const Signature* of_function(const dwarf::Entry& function);
  const Signature* of_type(ShapeId function);
  const Signature* of_method(ShapeId record, std::int64_t vtable_offset);

 private:
  std::optional<Object> find_object(std::int64_t address);
  std::optional<Object> named_object(std::string_view name, std::int64_t address);
  std::optional<dwarf::Entry> declared(std::string_view linkage_name);
  std::optional<dwarf::Entry> find_method(ShapeId record, std::uint64_t slot);
  bool read_stated_registers(const dwarf::Entry& function, Signature& signature);
  void assign_registers(TypeId prototype, Signature& signature);

  const Program* program_;
  const dwarf::Unit* unit_;
  Shapes* shapes_;
  std::deque<Object> objects_;
  std::deque<Signature> signatures_;
  HashMap<std::int64_t, const Object*> by_address_;
  HashMap<std::uint64_t, const Signature*> by_target_;
  HashMap<const void*, const Signature*> by_entry_;
  HashMap<std::pair<ShapeId, std::int64_t>, const Signature*> by_shape_;
  std::optional<HashMap<std::string_view, dwarf::Entry>> declarations_;
  std::optional<dwarf::VariableIndex> own_variables_;
};

}  // namespace dverg::access
