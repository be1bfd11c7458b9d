// What one type entry of DWARF means, as a node. How the nodes are linked and stored is left to a
// subclass.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dwarf/picker.h"
#include "types/dwarf_kinds.h"
#include "types/dwarf_names.h"
#include "types/graph.h"

namespace dverg::types {

// For one thread.
class DwarfDecoder {
 public:
  explicit DwarfDecoder(DwarfNames& names) : names_(&names) {}
  virtual ~DwarfDecoder() = default;

 protected:
  // How a type uses the one that it refers to.
  enum class Use : std::uint8_t {
    mentions,  // a pointer or function: the other need not be complete
    repeats,   // a typedef, qualifier or array: it is complete if the other is
    holds,     // a member or base
  };

  // `type` is the value of a DW_AT_type. Without one, the type is void.
  virtual TypeId refer(const dwarf::Unit& unit, const dwarf::Value& type, Use use) = 0;
  // For the nodes that have no entry of their own, such as the inner dimensions of an array.
  virtual TypeId add(const Node& node) = 0;

  // Calls `take(node, parts)` and returns its result. The node has the entry's bare name.
  template <typename Take>
  TypeId decode(const dwarf::Entry& entry, const Take& take) {
    const std::size_t first = parts_.size();
    Node node = entry.tag() == Tag::subprogram ? read_prototype(entry) : read_type(entry);
    const TypeId id = take(node, std::span<const Member>(parts_).subspan(first));
    parts_.resize(first);
    return id;
  }
  // After an exception.
  void reset() { parts_.clear(); }

  DwarfNames& names() const { return *names_; }

 private:
  Node read_type(const dwarf::Entry& entry);
  Node read_prototype(dwarf::Entry function);
  void read_members(const dwarf::Entry& record, const dwarf::Value& chain, Node& node);
  [[gnu::always_inline]] bool read_member(const dwarf::Entry& entry, Role role,
                                          dwarf::Value* chain = nullptr);
  void read_variants(const dwarf::Entry& part, Node& node);
  void read_enumerators(const dwarf::Entry& entry, const dwarf::Value& encoding, Node& node);
  void read_parameters(const dwarf::Entry& entry, bool with_names, Node& node);
  void read_dimensions(const dwarf::Entry& entry, Node& node);
  // `chain` is the entry's DW_AT_GNU_annotation.
  void add_declaration_tags(dwarf::Entry entry, dwarf::Value chain, std::uint64_t component,
                            Node& node);
  void put_annotations_last(std::size_t first, const Node& node);

  DwarfNames* names_;
  dwarf::Picker<At::name, At::type, At::byte_size, At::encoding, At::alignment, At::GNU_annotation>
      pick_type_;
  dwarf::Picker<At::name, At::type, At::data_member_location, At::data_bit_offset, At::bit_offset,
                At::bit_size, At::byte_size, At::alignment, At::virtuality, At::GNU_annotation>
      pick_member_;
  dwarf::Picker<At::name, At::type, At::GNU_annotation> pick_parameter_;
  dwarf::Picker<At::name, At::const_value> pick_enumerator_;
  std::vector<Member> parts_;  // a stack, as reading one type may need another
};

}  // namespace dverg::types
