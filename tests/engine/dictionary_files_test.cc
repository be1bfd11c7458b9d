#include <fcntl.h>

#include "base/descriptor.h"
#include "base/format.h"
#include "dverg/types.h"
#include "support/dictionaries.h"
#include "support/errors.h"
#include "support/scratch_folder.h"

namespace dverg::test {
namespace {

Basic sample() {
  Basic types;
  types.set_unit_name("sample.c");
  const TypeId id = types.add_struct_of("s", {{"a", types.add_array({types.char_type, 3})}});
  types.add_bit_field(id, "b", types.int_type, 5);
  types.add_variable("v", id);
  types.add_data_symbol("d", id);
  types.add_function_symbol("f", types.add_function({types.add_void(), {id}, true}));
  return types;
}

TEST(DictionaryFiles, EveryFormReadsBack) {
  const Basic types = sample();
  const ScratchFolder folder;
  const std::string plain = types.to_bytes();
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    for (const bool gzip : {false, true}) {
      for (const std::uint64_t threshold : {0, 1'000'000}) {
        types.write(folder.path("t"), {order, threshold, gzip});
        const bool is_plain = order == std::endian::native && !gzip && threshold != 0;
        EXPECT_EQ(folder.read("t") == plain, is_plain);
        const Dictionary read = Dictionary::open(folder.path("t"));
        EXPECT_TRUE(read.to_bytes() == plain);
        EXPECT_EQ(read.unit_name(), "sample.c");
        EXPECT_EQ(read.symbols(), types.symbols());
        EXPECT_EQ(read.find_symbol("f"), types.find_symbol("f"));
      }
    }
  }
}

TEST(DictionaryFiles, WritesToADescriptorThatStaysOpen) {
  const Basic types = sample();
  const ScratchFolder folder;
  const Descriptor file(open(folder.write("t", "").c_str(), O_WRONLY));
  types.write(file.get());
  types.write(file.get(), {.compress_from = 0});
  EXPECT_TRUE(folder.read("t") == types.to_bytes() + types.to_bytes({.compress_from = 0}));
  EXPECT_EQ(error_of([&] { types.write(-1); }), ErrorCode::io);
}

TEST(DictionaryFiles, AnOpenedDictionaryCanBeExtended) {
  Basic original = sample();
  const TypeId forward = original.add_forward(TypeKind::struct_, "later");
  const TypeId roomy = original.add_struct("roomy", 8);
  original.add_member(roomy, "a", original.char_type);
  Dictionary types = Dictionary::from_bytes(original.to_bytes());
  EXPECT_EQ(types.add_struct("later"), forward);
  types.add_member(forward, "s", *types.find("struct s"));
  EXPECT_EQ(types.alignment(forward), 4);
  types.add_member(roomy, "b", original.int_type);
  EXPECT_EQ(types.find_member(roomy, "b")->bit_offset, 32);
  EXPECT_REFUSED(types, duplicate_symbol, add_variable("v", roomy));
  types.discard();
  EXPECT_TRUE(types.to_bytes() == original.to_bytes());
}

TEST(DictionaryFiles, ArchivesKeepChildrenWithTheirParent) {
  Dictionary parent = sample();
  Dictionary child = Dictionary::child_of(parent);
  const TypeId pointer = child.add_pointer(*child.find("struct s"));
  const std::string alone = child.to_bytes();
  EXPECT_EQ(error_of([&] { Dictionary::from_bytes(alone); }), ErrorCode::missing_file);
  EXPECT_EQ(Dictionary::from_bytes(alone, {.parent = &parent}).spell(pointer), "struct s *");

  DictionaryArchive archive;
  archive.members.push_back({"shared", std::move(parent)});
  archive.members.push_back({"a.c", std::move(child)});
  const Dictionary& shared = archive.members[0].dictionary;
  expect_refusal(shared, Refusal::wrong_parent, [&] { archive.to_bytes(); });
  archive.members[1].dictionary.set_parent_name("shared");
  const std::string bytes = archive.to_bytes();
  EXPECT_EQ(Dictionary::from_bytes(bytes, {.member = "a.c"}).find("struct s *"), pointer);
  EXPECT_TRUE(DictionaryArchive::from_bytes(bytes).to_bytes() == bytes);
  expect_refusal(shared, Refusal::no_such_member,
                 [&] { Dictionary::from_bytes(bytes, {.member = "b.c"}); });
}

TEST(DictionaryFiles, TakesTypesFromGccsCtfAndFromDwarf) {
  const ScratchFolder folder;
  const std::string source =
      folder.write("p.c",
                   "struct s { char a; unsigned b:3; struct s *next; char tail[]; } v;"
                   "int main(int count, char **words) { return 0; }");
  const std::string program = folder.path("p");
  const std::string command = format("gcc -g -gctf {} -o {}", source, program);
  ASSERT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)
  Dictionary from_ctf = Dictionary::open(program);
  const Dictionary from_dwarf = Dictionary::from_types(Types::open(program));
  const TypeId id = from_ctf.find("struct s").value();
  EXPECT_EQ(from_ctf.find_member(id, "b"), (MemberInfo{"b", *from_ctf.find("unsigned"), 8, 3}));
  EXPECT_EQ(from_ctf.copy(from_dwarf, from_dwarf.find_symbol("v").value()), id);
  Dictionary written = Dictionary::from_bytes(from_dwarf.to_bytes());
  for (const TypeId each : from_dwarf.types()) {
    EXPECT_EQ(written.spell(each), from_dwarf.spell(each));
    written.copy(from_dwarf, each);
  }
  EXPECT_EQ(written.types(), from_dwarf.types());
}

}  // namespace
}  // namespace dverg::test
