// The truth for automatic layout is what compilers make of the same random declarations.
#include <ctf-api.h>
#include <elf.h>
#include <gtest/gtest.h>

#include <random>

#include "base/format.h"
#include "dverg/dictionary.h"
#include "elf/file.h"
#include "support/scratch_folder.h"

namespace dverg::test {
namespace {

// Declares each type both to a dictionary and in C.
class RandomRecords {
 public:
  explicit RandomRecords(TargetModel model) : types_(model) {
    const std::uint32_t word = model.pointer_size;
    for (const auto& [name, size] : {std::pair<const char*, std::uint32_t>{"char", 1},
                                     {"short", 2},
                                     {"int", 4},
                                     {"long", word},
                                     {"long long", 8}}) {
      integers_.push_back(types_.add_integer(name, {.size = size}));
    }
    integers_.push_back(types_.add_enum("e"));
    integers_.push_back(types_.add_typedef("half", integers_[1]));
    scalars_ = {types_.add_float("float", 4, FloatFormat::single),
                types_.add_float("double", 8, FloatFormat::double_),
                types_.add_float("long double", word == 4 ? 12 : 16, FloatFormat::long_double),
                types_.add_float("_Complex float", 8, FloatFormat::complex),
                types_.add_float("_Complex double", 16, FloatFormat::double_complex),
                types_.add_pointer(types_.add_void())};
    if (word == 8) scalars_.push_back(types_.add_integer("__int128", {.size = 16}));
    for (int count = 0; count < 300; ++count) add_record(format("r{}", count));
  }

  const Dictionary& types() const { return types_; }
  const std::string& source() const { return source_; }
  const std::vector<TypeId>& records() const { return records_; }
  // The section ".pN" holds a record in which only the Nth of these is set.
  const std::vector<MemberInfo>& bit_fields() const { return bit_fields_; }

 private:
  std::uint32_t below(std::size_t limit) { return static_cast<std::uint32_t>(random_() % limit); }
  TypeId pick(const std::vector<TypeId>& from) { return from[below(from.size())]; }
  TypeId open(const std::string& name) {
    return below(5) == 0 ? types_.add_union(name) : types_.add_struct(name);
  }
  std::string new_name() { return names_.emplace_back(format("m{}", names_.size())); }

  void add_record(const std::string& name) {
    names_.clear();
    const TypeId id = open(name);
    const std::string spelled = types_.spell(id);
    std::string body = add_members(id, 0);
    const bool is_flexible = types_.kind(id) == TypeKind::struct_ && below(6) == 0;
    if (is_flexible) {
      const TypeId element = pick(scalars_);
      types_.add_member(id, new_name(), types_.add_array({element}));
      body += format("{} {}[];", types_.spell(element), names_.back());
    }
    source_ += format("{0} {{ {1} }};\nIS(sizeof({0}), {2}); IS(_Alignof({0}), {3});\n", spelled,
                      body, *types_.size(id), *types_.alignment(id));
    for (const std::string& field : names_) {
      const MemberInfo member = *types_.find_member(id, field);
      if (member.bit_size == 0) {
        source_ +=
            format("IS(8 * __builtin_offsetof({}, {}), {});\n", spelled, field, member.bit_offset);
        continue;
      }
      source_ += format("{0} p{1} __attribute__((section(\".p{1}\"))) = {{.{2} = -1}};\n", spelled,
                        bit_fields_.size(), field);
      bit_fields_.push_back(member);
    }
    records_.push_back(id);
    if (!is_flexible && *types_.size(id) < 100) nestable_.push_back(id);
  }

  // The last is named, as C asks for one.
  std::string add_members(TypeId id, int depth) {
    std::string body;
    for (std::uint32_t left = 1 + below(7); left-- != 0;) body += add_member(id, depth, left == 0);
    if (below(4) == 0) body += add_bit_field(id, "");
    return body;
  }

  std::string add_member(TypeId id, int depth, bool needs_name) {
    const std::uint32_t choice = below(20);
    if (choice < 9) return add_bit_field(id, choice < 3 && !needs_name ? "" : new_name());
    if (choice == 9 && depth < 2) {
      const TypeId inner = open("");
      const std::string body = add_members(inner, depth + 1);
      types_.add_member(id, "", inner);
      return format("{} {{ {} }}; ", name(types_.kind(inner)), body);
    }
    TypeId type = pick(choice < 12 && !nestable_.empty() ? nestable_
                       : choice < 14                     ? scalars_
                                                         : integers_);
    const std::string element = types_.spell(type);
    std::string bounds;
    while (below(5) == 0) {
      const std::uint32_t count = 1 + below(3);
      type = types_.add_array({type, count});
      bounds.insert(0, format("[{}]", count));
    }
    types_.add_member(id, new_name(), type);
    return format("{} {}{}; ", element, names_.back(), bounds);
  }

  std::string add_bit_field(TypeId id, const std::string& name) {
    const TypeId type = pick(integers_);
    const std::uint32_t bits =
        name.empty() && below(2) == 0 ? 0 : 1 + below(8 * *types_.size(type));
    types_.add_bit_field(id, name, type, bits);
    return format("{} {}:{}; ", types_.spell(type), name, bits);
  }

  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed)
  Dictionary types_;
  std::vector<TypeId> integers_, scalars_, nestable_, records_;
  std::vector<std::string> names_;
  std::vector<MemberInfo> bit_fields_;
  std::string source_ =
      "#define IS(value, ours) _Static_assert(value == ours, #value)\n"
      "enum e { e0 }; typedef short half;\n";
};

void expect_agreement(const std::string& compiler, TargetModel model) {
  SCOPED_TRACE(compiler);
  const RandomRecords records(model);
  const ScratchFolder folder;
  const std::string command = format("{} -w -c {} -o {}", compiler,
                                     folder.write("r.c", records.source()), folder.path("r.o"));
  ASSERT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)
  const elf::File object(folder.path("r.o"));
  ASSERT_GT(records.bit_fields().size(), 300);
  for (std::size_t index = 0; index < records.bit_fields().size(); ++index) {
    const Bytes bytes = object.stored_bytes(*object.find_section(format(".p{}", index)));
    std::vector<std::uint64_t> set;
    for (std::uint64_t bit = 0; bit < 8 * bytes.size(); ++bit) {
      if ((bytes[bit / 8] >> bit % 8 & 1) != 0) set.push_back(bit);
    }
    ASSERT_EQ(set.size(), records.bit_fields()[index].bit_size) << index;
    ASSERT_EQ(set.front(), records.bit_fields()[index].bit_offset) << index;
  }
}

TEST(DictionaryLayout, AgreesOnAmd64) {
  expect_agreement("gcc", {8});
  expect_agreement("clang-22", {8});
}

TEST(DictionaryLayout, AgreesOnI386) {
  expect_agreement("i686-linux-gnu-gcc", {4});
  expect_agreement("clang-22 --target=i686-linux-gnu", {4});
}

TEST(DictionaryLayout, AgreesOnAarch64) {
  expect_agreement("aarch64-linux-gnu-gcc", {8, EM_AARCH64});
  expect_agreement("clang-22 --target=aarch64-linux-gnu", {8, EM_AARCH64});
}

std::vector<MemberInfo> members_by_libctf(ctf_dict_t* dictionary, TypeId record) {
  std::vector<MemberInfo> members;
  const auto add = [](const char* name, ctf_id_t type, unsigned long offset, void* to) {
    static_cast<decltype(&members)>(to)->push_back({name, static_cast<TypeId>(type), offset});
    return 0;
  };
  EXPECT_EQ(ctf_member_iter(dictionary, record, add, &members), 0);
  for (MemberInfo& member : members) {
    // libctf gives a slice the kind of its base, so a slice is what has an encoding and a target
    // but no name.
    const ctf_id_t base = ctf_type_reference(dictionary, member.type);
    const char* name = ctf_type_name_raw(dictionary, member.type);
    ctf_encoding_t bits{};
    if (base == CTF_ERR || (name != nullptr && *name != '\0') ||
        ctf_type_encoding(dictionary, member.type, &bits) != 0) {
      continue;
    }
    member = {member.name, static_cast<TypeId>(base), member.bit_offset + bits.cte_offset,
              bits.cte_bits};
  }
  return members;
}

TEST(DictionaryLayout, LibctfReadsTheSameOffsets) {
  const RandomRecords records({8});
  const Dictionary& types = records.types();
  for (const DictionaryWriteOptions& options :
       {DictionaryWriteOptions{}, {.order = std::endian::big, .compress_from = 0}}) {
    const std::string bytes = types.to_bytes(options);
    int error = 0;
    const std::unique_ptr<ctf_dict_t, decltype(&ctf_dict_close)> theirs(
        ctf_simple_open(bytes.data(), bytes.size(), nullptr, 0, 0, nullptr, 0, &error),
        ctf_dict_close);
    ASSERT_TRUE(theirs) << ctf_errmsg(error);
    for (const TypeId id : records.records()) {
      ASSERT_EQ(ctf_lookup_by_name(theirs.get(), types.spell(id).c_str()), id);
      EXPECT_EQ(ctf_type_size(theirs.get(), id), *types.size(id));
      EXPECT_EQ(members_by_libctf(theirs.get(), id), types.members(id));
    }
  }
}

}  // namespace
}  // namespace dverg::test
