#include "ctf/dictionary_reader.h"

#include <algorithm>

#include "base/format.h"
#include "base/hash_map.h"
#include "base/limits.h"
#include "elf/symbol_table.h"
#include "elf/zlib.h"
#include "types/soundness.h"

namespace dverg::ctf {

using types::Graph;
using types::Kind;
using types::Node;
using types::Role;
using types::Symbol;

std::optional<std::endian> order_of_dictionary(Bytes bytes) {
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    if (bytes.size() >= 2 && load<std::uint16_t>(bytes.data(), order) == dictionary_magic)
      return order;
  }
  return std::nullopt;
}

StoredDictionary::StoredDictionary(const Region& container, std::uint64_t offset,
                                   std::uint64_t length, const elf::File* file, std::uint64_t& room)
    : container_(&container), file_(file), start_(offset) {
  const Bytes bytes = container.bytes(offset, length);
  const std::optional order = order_of_dictionary(bytes);
  if (!order) fail(header_place(0), "no CTF dictionary starts here");
  if (bytes.size() < header_size) {
    fail(header_place(bytes.size()), "truncated: the dictionary ends inside its header",
         ErrorCode::truncated);
  }
  order_ = *order;
  const Region header({}, bytes, order_);
  read_header(Cursor(header, 2));

  const std::uint64_t size = bounds_.back();
  if ((flags_ & flag::compressed) != 0) {
    if (size > room) {
      fail(header_place(0),
           format("the dictionary claims to inflate to {} bytes, which is past the limit", size),
           ErrorCode::limit);
    }
    room -= size;
    inflated_ = std::make_unique<std::string>();
    end_ = elf::inflate(container, offset + header_size, length - header_size, elf::Wrapper::zlib,
                        size, *inflated_);
    body_ = as_bytes(*inflated_);
  } else {
    body_ = bytes.subspan(header_size, std::min(size, length - header_size));
    end_ = offset + header_size + size;
  }
  if (body_.size() != size) {
    fail({body_.size()},
         format("truncated: the dictionary has {} of its {} bytes", body_.size(), size),
         ErrorCode::truncated);
  }
  if (file_ != nullptr) find_symbol_table();
}

void StoredDictionary::read_header(Cursor header) {
  if (const std::uint8_t version = header.u8(); version != version_3) {
    fail(header_place(2),
         format("the version byte is {}, and only {} (GNU CTF 3) is read", version, version_3),
         ErrorCode::unsupported);
  }
  flags_ = header.u8();
  if ((flags_ & ~flag::all) != 0) {
    fail(header_place(3), format("unknown flags {:#x}", flags_), ErrorCode::unsupported);
  }
  header.skip(4);  // the parent's label
  parent_name_ = header.u32();
  unit_name_ = header.u32();
  for (std::size_t i = 0; i < part::count; ++i) {
    const Place place = header_place(header.offset());
    bounds_[i] = header.u32();
    if (bounds_[i] % 4 != 0 || (i != 0 && bounds_[i] < bounds_[i - 1])) {
      fail(place, "the parts of the dictionary overlap or are misaligned");
    }
  }
  bounds_.back() = bounds_[part::strings] + header.u32();
}

void StoredDictionary::find_symbol_table() {
  symbol_table_ =
      file_->find_section((flags_ & flag::dynamic_symbols) != 0 ? SHT_DYNSYM : SHT_SYMTAB);
  if (symbol_table_ == nullptr || symbol_table_->link >= file_->sections().size()) return;
  external_strings_ = as_text(file_->stored_bytes(file_->sections()[symbol_table_->link]));
}

std::string_view StoredDictionary::string(std::uint32_t reference, Place place) const {
  if (reference == 0) return {};
  const bool is_external = (reference & external_name) != 0;
  if (is_external && external_strings_.empty()) {
    fail(place, "a name is in the string table of an ELF file, which is missing",
         ErrorCode::missing_file);
  }
  const std::string_view table =
      is_external ? external_strings_ : as_text(body_.subspan(bounds_[part::strings]));
  const std::size_t offset = reference & ~external_name;
  const std::size_t end = table.find('\0', offset);
  if (end == std::string_view::npos) fail(place, "a name runs past the end of the string table");
  return table.substr(offset, end - offset);
}

void StoredDictionary::fail(Place place, std::string_view cause, ErrorCode code) const {
  container_->fail(code, start_ + header_size + place.offset,
                   inflated_ ? format("once inflated: {}", cause) : std::string(cause));
}

class StoredDictionary::Decoder {
 public:
  Decoder(const StoredDictionary& stored, Graph& graph)
      : stored_(&stored),
        graph_(&graph),
        name_budget_(limits::string_table_overlap *
                     (stored.body_.size() + stored.external_strings_.size())) {}

  void read_records() {
    for (open(part::records); at_ != end_;) {
      places_.push_back({at_});
      read_record();
    }
  }

  std::uint8_t infer_pointer_size() const {
    if (graph_->parent) return graph_->parent->model.pointer_size;
    const auto found =
        std::ranges::find_if(graph_->nodes, [](const Node& node) { return is_long(node); });
    return found == graph_->nodes.end() ? sizeof(void*) : static_cast<std::uint8_t>(found->size);
  }

  void check_records() const {
    if (const std::optional flaw = types::find_flaw(*graph_)) {
      stored_->fail(places_[flaw->type & ~Graph::child_bit],
                    format("type {:#x} {}", flaw->type, flaw->cause));
    }
  }

  void read_symbols() {
    for (open(part::variables); at_ != end_;) add_symbol(name(), Symbol::Kind::variable);
    read_symbols(part::data_types, part::data_names, Symbol::Kind::data);
    if ((stored_->flags_ & flag::typed_functions) != 0)
      read_symbols(part::function_types, part::function_names, Symbol::Kind::function);
  }

 private:
  void open(part::Part which) {
    at_ = stored_->bounds_[which];
    end_ = stored_->bounds_[which + 1];
  }

  std::uint32_t word() {
    if (at_ == end_) stored_->fail({at_}, "a record runs past the end of its table");
    at_ += 4;
    return load<std::uint32_t>(&stored_->body_[at_ - 4], stored_->order_);
  }

  types::Name name() {
    const Place place{at_};
    const std::uint32_t reference = word();
    if (reference == 0) return {};
    const auto [known, is_new] = names_.try_emplace(reference);
    if (is_new) known->second = intern(stored_->string(reference, place), place);
    return known->second;
  }

  // Names may share their ends, so a small table could otherwise spell a vast amount of text.
  types::Name intern(std::string_view text, Place place) {
    if (text.size() > name_budget_)
      stored_->fail(place, "the names overlap too much", ErrorCode::limit);
    name_budget_ -= text.size();
    return graph_->names->intern(text);
  }

  void read_record() {
    const Place place{at_};
    Node node{.name = name()};
    const std::uint32_t info = word();
    const std::uint32_t count = info & most_members;
    std::uint64_t size = word();
    const auto reference = static_cast<TypeId>(size);
    if (size == long_size) {
      size = std::uint64_t{word()} << 32;
      size |= word();
    }
    if (info >> kind_shift >= kinds.size()) {
      stored_->fail(place, format("unknown kind of type {}", info >> kind_shift));
    }
    node.kind = kinds[info >> kind_shift];
    node.is_hidden = (info & root_bit) == 0;
    members_.clear();

    switch (node.kind) {
      case Kind::integer:
      case Kind::floating:
        node.size = size;
        read_encoding(node, place);
        break;
      case Kind::array:
        node.target = word();
        node.second = word();
        node.size = word();
        break;
      case Kind::function:
        node.name = {};  // gcc names it after the first function that has it
        node.target = reference;
        read_parameters(node, count);
        break;
      case Kind::struct_:
      case Kind::union_:
        node.size = size;
        read_members(size >= large_struct, count);
        break;
      case Kind::enum_:
        node.size = size;
        node.is_signed = true;
        read_enumerators(count);
        break;
      case Kind::forward:
        node.declares =
            reference == 0 ? Kind::struct_ : kinds[reference < kinds.size() ? reference : 0];
        if (!types::has_tag(node.declares))
          stored_->fail(place, "a forward is of no struct, union or enum");
        break;
      case Kind::slice:
        node.size = size;
        read_slice(node);
        break;
      case Kind::unknown:
        node.size = size;
        break;
      default:
        node.target = reference;
    }
    graph_->add(node, members_);
  }

  void read_encoding(Node& node, Place place) {
    const std::uint32_t packed = word();
    const std::uint32_t encoding = packed >> 24;
    node.bit_offset = packed >> 16 & 0xff;
    node.bit_size = packed & 0xffff;
    if (node.kind == Kind::floating) {
      node.format = static_cast<FloatFormat>(encoding);
      if (node.format > FloatFormat::long_double_imaginary)
        stored_->fail(place, format("unknown format of float {}", encoding));
    } else if (node.bit_size == 0 && node.name.view() == "void") {
      node = {.name = node.name, .kind = Kind::void_, .is_hidden = node.is_hidden};
    } else {
      node.is_signed = (encoding & signed_integer) != 0;
      node.is_char = (encoding & char_integer) != 0;
      node.is_bool = (encoding & bool_integer) != 0;
    }
  }

  void read_slice(Node& node) {
    node.target = word();
    std::uint32_t halves = word();
    if (stored_->order_ == std::endian::big) halves = std::rotl(halves, 16);
    node.bit_offset = halves & 0xffff;
    node.bit_size = static_cast<std::uint16_t>(halves >> 16);
  }

  void read_parameters(Node& node, std::uint32_t count) {
    for (std::uint32_t i = 0; i < count; ++i)
      members_.push_back({.type = word(), .role = Role::parameter});
    if (count % 2 != 0) word();
    node.is_variadic = count != 0 && members_.back().type == no_type;
    if (node.is_variadic) members_.pop_back();
  }

  void read_members(bool is_large, std::uint32_t count) {
    for (std::uint32_t i = 0; i < count; ++i) {
      types::Member member{.name = name(), .value = word(), .type = word()};
      if (is_large) member.value = member.value << 32 | word();
      members_.push_back(member);
    }
  }

  void read_enumerators(std::uint32_t count) {
    for (std::uint32_t i = 0; i < count; ++i) {
      members_.push_back({.name = name(),
                          .value = static_cast<std::uint64_t>(static_cast<std::int32_t>(word())),
                          .role = Role::enumerator});
    }
  }

  // Takes its type from the next word.
  void add_symbol(types::Name name, Symbol::Kind kind) {
    const Place place{at_};
    const TypeId type = word();
    if (!graph_->has(type)) {
      stored_->fail(place, format("a symbol has the type {:#x}, which does not exist", type));
    }
    graph_->symbols.push_back({.name = name, .type = type, .kind = kind});
  }

  void read_symbols(part::Part types, part::Part index, Symbol::Kind kind) {
    std::vector<types::Name> names;
    for (open(index); at_ != end_;) names.push_back(name());
    open(types);
    if (names.empty()) {
      read_unindexed_symbols(kind);
      return;
    }
    if (4 * names.size() != end_ - at_) {
      stored_->fail({at_}, "a table of symbols and its index differ in length");
    }
    for (const types::Name name : names) add_symbol(name, kind);
  }

  // They are in the order of the ELF symbols of their kind. Without those they have no names.
  void read_unindexed_symbols(Symbol::Kind kind) {
    if (stored_->symbol_table_ == nullptr || at_ == end_) return;
    const elf::SymbolTable table(*stored_->file_, *stored_->symbol_table_);
    const bool is_data = kind == Symbol::Kind::data;
    for (std::size_t i = 0; i < table.size() && at_ != end_; ++i) {
      const elf::Symbol symbol = table[i];
      if (symbol.type != (is_data ? STT_OBJECT : STT_FUNC) || !symbol.is_defined) continue;
      const std::string_view name = symbol.name;
      const bool names_a_version = is_data && symbol.section == nullptr && symbol.value == 0;
      if (name.empty() || name == "_START_" || name == "_END_" || names_a_version) continue;
      add_symbol(intern(name, {at_}), kind);
      if (graph_->symbols.back().type == no_type) graph_->symbols.pop_back();  // padding
    }
  }

  const StoredDictionary* stored_;
  Graph* graph_;
  std::uint64_t at_ = 0;
  std::uint64_t end_ = 0;
  std::uint64_t name_budget_;
  HashMap<std::uint32_t, types::Name> names_;
  std::vector<types::Member> members_;
  std::vector<Place> places_{Place{0}};  // by the index of a type
};

std::shared_ptr<const Graph> StoredDictionary::decode(
    std::shared_ptr<const Graph> parent, std::optional<std::uint8_t> pointer_size) const {
  auto graph = std::make_shared<Graph>();
  graph->parent_name = parent_name();
  graph->unit_name = string(unit_name_, header_place(12));
  graph->is_child = !graph->parent_name.empty();
  if (graph->is_child && (!parent || parent->is_child)) {
    fail(header_place(8),
         format("the dictionary is a child, and its parent '{}' is missing", graph->parent_name),
         ErrorCode::missing_file);
  }
  if (graph->is_child) graph->parent = std::move(parent);

  Decoder decoder(*this, *graph);
  decoder.read_records();
  graph->model = {pointer_size ? *pointer_size : decoder.infer_pointer_size(),
                  file_ != nullptr ? file_->machine() : std::uint16_t{0},
                  file_ != nullptr ? file_->order() : order_};
  decoder.check_records();
  decoder.read_symbols();
  return graph;
}

}  // namespace dverg::ctf
