#include <algorithm>
#include <bit>
#include <utility>

#include "base/format.h"
#include "base/parallel.h"
#include "ctf/ctf.h"
#include "ctf/format.h"
#include "elf/zlib.h"
#include "types/string_table.h"

namespace dverg::ctf {
namespace {

using types::Graph;
using types::Kind;
using types::Member;
using types::Node;
using types::Role;
using types::Symbol;
using Words = std::vector<std::uint32_t>;

std::uint32_t low(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
std::uint32_t high(std::uint64_t value) { return low(value >> 32); }

std::string_view in_order(Words& words, std::endian order) {
  if (order != std::endian::native) {
    for (std::uint32_t& word : words) word = byte_swapped(word);
  }
  return {reinterpret_cast<const char*>(words.data()), 4 * words.size()};
}

// Readers search the tables by bisection. The keys spare most comparisons a visit to the names.
std::vector<const Symbol*> sorted_by_name(std::span<const Symbol> symbols) {
  struct Keyed {
    std::uint64_t first, second;
    const Symbol* symbol;
  };
  std::vector<Keyed> keyed;
  keyed.reserve(symbols.size());
  for (const Symbol& symbol : symbols) {
    std::array<std::uint8_t, 16> start{};
    std::ranges::copy(as_bytes(symbol.name.view().substr(0, start.size())), start.begin());
    keyed.push_back({load<std::uint64_t>(start.data(), std::endian::big),
                     load<std::uint64_t>(&start[8], std::endian::big), &symbol});
  }
  std::ranges::sort(keyed, [](const Keyed& a, const Keyed& b) {
    if (a.first != b.first) return a.first < b.first;
    if (a.second != b.second) return a.second < b.second;
    return std::pair(a.symbol->name.view(), a.symbol) < std::pair(b.symbol->name.view(), b.symbol);
  });
  std::vector<const Symbol*> sorted(keyed.size());
  std::ranges::transform(keyed, sorted.begin(), &Keyed::symbol);
  return sorted;
}

class DictionaryWriter {
 public:
  DictionaryWriter(const Graph& graph, const WriteOptions& options)
      : strings_(*graph.names, external_name), graph_(&graph), options_(&options) {}

  std::string write() {
    constexpr std::size_t worth_a_thread = 4096;
    std::vector<const Symbol*> symbols;
    parallel_for(2, graph_->symbols.size() < worth_a_thread ? 1 : options_->threads,
                 [&](std::size_t task, unsigned) {
                   if (task == 0) add_records();
                   if (task == 1) symbols = sorted_by_name(graph_->symbols);
                 });
    for (const Symbol* symbol : symbols) add_symbol(*symbol);
    return assemble();
  }

 private:
  void add_records() {
    parts_[part::records].reserve((4 * graph_->nodes.size()) + (3 * graph_->members.size()));
    for (std::size_t index = 1; index < graph_->nodes.size(); ++index) {
      id_ = graph_->id_at(index);
      add_record(graph_->nodes[index], graph_->members_of(id_));
    }
  }

  void require(bool holds, std::string_view what) const {
    if (holds) [[likely]]
      return;
    throw Error(ErrorCode::unsupported, format("type {:#x}: CTF cannot hold {}", id_, what));
  }

  std::uint32_t number_of(Kind kind) const {
    const auto* found = std::ranges::find(kinds, kind == Kind::void_ ? Kind::integer : kind);
    require(found != kinds.end(), "this kind of type");
    return low(found - kinds.begin());
  }

  template <typename... Word>
  void put(Word... words) {
    (parts_[part::records].push_back(words), ...);
  }

  void begin(const Node& node, std::size_t count = 0) {
    require(count <= most_members, "so many members");
    put(node.kind == Kind::void_ ? strings_.append("void") : strings_.add(node.name),
        number_of(node.kind) << kind_shift | (node.is_hidden ? 0 : root_bit) | low(count));
  }

  // libctf tells the form of a struct's members by the form of its size, so that is long as soon
  // as they are.
  void put_size(std::uint64_t size) {
    if (size < large_struct) {
      put(low(size));
      return;
    }
    put(long_size, high(size), low(size));
  }

  void add_record(const Node& node, std::span<const Member> members) {
    switch (node.kind) {
      case Kind::void_:
        begin(node);
        put(0U, signed_integer << 24);
        break;
      case Kind::integer:
      case Kind::floating:
        add_number(node);
        break;
      case Kind::array:
        require(high(node.size) == 0, "so long an array");
        begin(node);
        put(0U, node.target, node.second, low(node.size));
        break;
      case Kind::function:
        add_function(node, members);
        break;
      case Kind::struct_:
      case Kind::union_:
        add_struct(node, members);
        break;
      case Kind::enum_:
        add_enum(node, members);
        break;
      case Kind::forward:
        begin(node);
        put(number_of(node.declares));
        break;
      case Kind::slice:
        add_slice(node);
        break;
      case Kind::unknown:
        begin(node);
        put_size(node.size);
        break;
      default:
        require(node.kind != Kind::pointer || node.size == 0, "a pointer of another size");
        begin(node);
        put(node.target);
    }
  }

  void add_number(const Node& node) {
    require(node.bit_offset <= 0xff, "so large a bit offset");
    const std::uint32_t encoding = node.kind == Kind::floating
                                       ? static_cast<std::uint32_t>(node.format)
                                       : (node.is_signed ? signed_integer : 0) |
                                             (node.is_char ? char_integer : 0) |
                                             (node.is_bool ? bool_integer : 0);
    begin(node);
    put_size(node.size);
    put(encoding << 24 | low(node.bit_offset) << 16 | node.bit_size);
  }

  void add_slice(const Node& node) {
    const std::uint32_t offset = node.bit_offset;
    const std::uint32_t bits = node.bit_size;
    begin(node);
    // Two halves, whose order is not to change with that of the bytes.
    put(bits == 0 ? 0 : std::bit_ceil((bits + 7) / 8), node.target,
        options_->order == std::endian::little ? bits << 16 | offset : offset << 16 | bits);
  }

  void add_function(const Node& node, std::span<const Member> parameters) {
    require(node.is_variadic || parameters.empty() || parameters.back().type != no_type,
            "a last parameter without a type");
    const std::size_t count = parameters.size() + node.is_variadic;
    begin(node, count);
    put(node.target);
    for (const Member& parameter : parameters) put(parameter.type);
    if (node.is_variadic) put(no_type);
    if (count % 2 != 0) put(0U);
  }

  void add_struct(const Node& node, std::span<const Member> members) {
    begin(node, members.size());
    put_size(node.size);
    for (const Member& member : members) {
      require(member.role == Role::field && member.bit_size == 0, "this kind of member");
      if (node.size >= large_struct) {
        put(strings_.add(member.name), high(member.value), member.type, low(member.value));
      } else {
        require(high(member.value) == 0, "a member so far past the end");
        put(strings_.add(member.name), low(member.value), member.type);
      }
    }
  }

  void add_enum(const Node& node, std::span<const Member> enumerators) {
    begin(node, enumerators.size());
    put_size(node.size);
    for (const Member& enumerator : enumerators) {
      require(std::in_range<std::int32_t>(static_cast<std::int64_t>(enumerator.value)),
              "an enumerator beyond 32 signed bits");
      put(strings_.add(enumerator.name), low(enumerator.value));
    }
  }

  // Always with an index of names, so that the dictionary needs no ELF symbol table.
  void add_symbol(const Symbol& symbol) {
    const bool is_data = symbol.kind == Symbol::Kind::data;
    const bool is_variable = symbol.kind == Symbol::Kind::variable;
    const auto pick = [&](part::Part data, part::Part function) -> Words& {
      if (is_variable) return parts_[part::variables];
      return parts_[is_data ? data : function];
    };
    pick(part::data_names, part::function_names).push_back(strings_.add(symbol.name));
    pick(part::data_types, part::function_types).push_back(symbol.type);
  }

  std::string assemble() {
    const std::string_view parent =
        graph_->parent_name.empty() ? default_name : graph_->parent_name;
    Words header{0, strings_.append(graph_->is_child ? parent : ""),
                 strings_.append(graph_->unit_name)};
    std::vector<std::string_view> pieces;
    std::uint64_t size = 0;
    for (Words& words : parts_) {
      header.push_back(low(size));
      size += pieces.emplace_back(in_order(words, options_->order)).size();
    }
    header.insert(header.end(), {low(size), low(strings_.bytes().size())});
    size += pieces.emplace_back(strings_.bytes()).size();
    if (high(size) != 0) throw Error(ErrorCode::limit, "a CTF dictionary cannot pass 4 GB");

    const bool compress = options_->compress_from && header_size + size >= *options_->compress_from;
    std::array<std::uint8_t, 4> preamble{0, 0, version_3,
                                         flag::typed_functions | flag::sorted_indexes};
    store(preamble.data(), dictionary_magic, options_->order);
    if (compress) preamble[3] |= flag::compressed;
    std::string out(as_text(preamble));
    out += in_order(header, options_->order);
    if (compress) {
      elf::deflate(pieces, elf::Wrapper::zlib, options_->threads, out);
    } else {
      out.reserve(header_size + size);
      for (const std::string_view piece : pieces) out += piece;
    }
    return out;
  }

  types::StringTable strings_;
  const Graph* graph_;
  const WriteOptions* options_;
  std::array<Words, part::strings> parts_;
  TypeId id_ = no_type;  // for errors
};

std::string wrapped(std::string bytes, const WriteOptions& options) {
  if (!options.gzip) return bytes;
  std::string out;
  elf::deflate(std::array{std::string_view(bytes)}, elf::Wrapper::gzip, options.threads, out);
  return out;
}

void append_number(std::string& out, std::uint64_t number) {
  std::array<std::uint8_t, 8> bytes{};
  store(bytes.data(), number, std::endian::little);
  out += as_text(bytes);
}

}  // namespace

std::string write(const Graph& graph, const WriteOptions& options) {
  return wrapped(DictionaryWriter(graph, options).write(), options);
}

std::string write_archive(std::span<const Dictionary> members, const WriteOptions& options) {
  const std::uint8_t pointer_size =
      (members.empty() ? types::DataModel() : members.front().graph->model).pointer_size;
  std::vector<Dictionary> sorted(members.begin(), members.end());
  std::ranges::sort(sorted, {}, &Dictionary::name);
  if (const auto twin = std::ranges::adjacent_find(sorted, {}, &Dictionary::name);
      twin != sorted.end()) {
    throw Error(ErrorCode::invalid_argument, format("two dictionaries are named '{}'", twin->name));
  }

  std::string index;
  std::string dictionaries;
  std::string names;
  for (const Dictionary& member : sorted) {
    if (member.graph->model.pointer_size != pointer_size) {
      throw Error(ErrorCode::invalid_argument, "an archive has one size of pointer");
    }
    append_number(index, names.size());
    append_number(index, dictionaries.size());
    names.append(member.name).push_back('\0');
    const std::string bytes = DictionaryWriter(*member.graph, options).write();
    append_number(dictionaries, 8 + bytes.size());  // the length counts itself
    dictionaries += bytes;
    dictionaries.resize(align_up(dictionaries.size(), 8));
  }

  std::string out;
  append_number(out, archive_magic);
  append_number(out, pointer_size == 4 ? model_ilp32 : model_lp64);
  append_number(out, sorted.size());
  append_number(out, archive_header_size + index.size() + dictionaries.size());
  append_number(out, archive_header_size + index.size());
  out.append(index).append(dictionaries).append(names);
  return wrapped(std::move(out), options);
}

}  // namespace dverg::ctf
