#include "dverg/address_index.h"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "module/address_index.h"
#include "support/index_check.h"
#include "support/modules.h"
#include "support/scratch_folder.h"

namespace dverg::test {
namespace {

namespace index_format = module::index_format;
using testing::IsEmpty;

// Keeps the user's indexes out of every test, and those of tests out of the user's folder.
class OwnCache : public testing::Environment {
 public:
  void SetUp() override { setenv("XDG_CACHE_HOME", folder_.emplace().path("cache").c_str(), 1); }
  void TearDown() override { folder_.reset(); }

 private:
  std::optional<ScratchFolder> folder_;
};
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): GoogleTest's way to register one.
const testing::Environment* const own_cache = testing::AddGlobalTestEnvironment(new OwnCache);

constexpr std::uint64_t code_start = 0x1000;
constexpr std::uint64_t code_size = 0x100;

// Units, functions, calls and sequences that overlap in every way.
std::string random_program(unsigned seed, std::size_t name_size = 1) {
  std::mt19937 random(seed);
  const auto range = [&] {
    const std::uint64_t begin = code_start + (random() % (code_size - 0x40));
    return std::pair(begin, begin + (random() % 0x40));
  };
  const auto placed = [&](EntryTree tree) {
    const auto [begin, end] = range();
    return tree.code(begin, end).declared_at(1, random() % 99).called_at(1, random() % 999);
  };
  const auto name = [&] { return std::string(name_size, 'n') + std::to_string(random() % 9999); };
  const auto call = [&] { return placed(inlined(name())); };
  std::vector<UnitTree> units;
  for (int unit = 0; unit < 3; ++unit) {
    std::vector<EntryTree> functions(4, compile_unit());
    for (EntryTree& function : functions) {
      function = placed(subprogram(name())).children({call().children({call(), call()}), call()});
    }
    functions.front().text(At::linkage_name, "_Z4boili");
    LineOps lines;
    for (unsigned sequence = 0; sequence < 4; ++sequence) {
      const auto [begin, end] = range();
      lines.sequence({{begin, 900 + sequence}, {begin, 7}, {(begin + end) / 2, 1 + sequence}}, end);
    }
    const auto [begin, end] = range();
    units.push_back({compile_unit()
                         .language(Language::C_plus_plus)
                         .code(begin, end + 0x40)
                         .children({entry(Tag::namespace_).name("pot").children(functions)}),
                     lines_of(name() + ".cc", lines)});
    if (random() % 2 == 0) units.back().aranges = {{code_start, end}};
  }
  return assemble(units).link().bytes();
}

std::vector<std::uint64_t> every_address() {
  std::vector<std::uint64_t> addresses(code_size + 0x20);
  std::iota(addresses.begin(), addresses.end(), code_start - 0x10);
  return addresses;
}

class Index : public testing::Test {
 protected:
  void TearDown() override { clear_indexes(); }

  void index(const std::string& program) { info_ = write_index(folder_.write("program", program)); }
  std::string read_index() const {
    return (std::ostringstream() << std::ifstream(info_.path).rdbuf()).str();
  }
  void overwrite_index(const std::string& bytes) const { std::ofstream(info_.path) << bytes; }
  Module open(bool use_index) const {
    return Module::open(folder_.path("program"), {.threads = 1, .use_index = use_index});
  }
  const IndexInfo& info() const { return info_; }

 private:
  ScratchFolder folder_;
  IndexInfo info_;
};

TEST_F(Index, GivesTheSameAnswersWhereRangesOverlap) {
  const std::vector<SymbolizeOptions> options = every_option();
  for (unsigned seed = 0; seed < options.size(); ++seed) {
    index(random_program(seed));
    const Module indexed = open(true);
    const Module plain = open(false);
    for (const SymbolizeOptions& how : {options.front(), options[seed]}) {
      ASSERT_EQ(first_difference(indexed, plain, every_address(), how), "") << seed;
    }
    ASSERT_FALSE(has_read_units(indexed));
    ASSERT_TRUE(has_read_units(plain));
  }
}

TEST_F(Index, GivesTheSameAnswersAndWarningsForDamagedDwarf) {
  const std::string sound = random_program(1);
  const Module original = open_bytes(sound);
  const elf::File& file = original.state()->binary();
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const std::vector<SymbolizeOptions> options = every_option();
  int with_warnings = 0;
  for (std::size_t round = 0; round < 2 * options.size(); ++round) {
    const elf::Section& section =
        *file.find_section(round % 4 == 0 ? ".debug_line" : ".debug_info");
    std::string damaged = sound;
    for (int i = 0; i < 4; ++i) {
      damaged[section.offset + (random() % section.size)] = static_cast<char>(random());
    }
    index(damaged);
    const Module indexed = open(true);
    const Module plain = open(false);
    for (const SymbolizeOptions& how : {options.front(), options[round / 2]}) {
      ASSERT_EQ(first_difference(indexed, plain, every_address(), how), "") << round;
    }
    const std::vector<std::string> expected = warnings_of(plain);
    ASSERT_THAT(warnings_of(indexed), testing::IsSupersetOf(expected)) << round;
    with_warnings += expected.empty() ? 0 : 1;
  }
  EXPECT_GT(with_warnings, 50);
}

TEST_F(Index, IsIgnoredWhereverItIsDamaged) {
  index(random_program(2, 1000));
  const std::string sound = read_index();
  // Opening reads only the last page or two. Look-ups meet the damage in the others.
  ASSERT_GT(sound.size(), 3 * index_format::page_size);
  const Module plain = open(false);
  for (std::size_t at = 0; at < sound.size(); at += at < 64 || at + 64 > sound.size() ? 1 : 31) {
    std::string damaged = sound;
    damaged[at] = static_cast<char>(damaged[at] ^ 1 << at % 8);
    overwrite_index(damaged);
    ASSERT_EQ(first_difference(open(true), plain, every_address(), every_option().front()), "");
    ASSERT_NE(list_indexes().at(0).problem, "") << at;
  }
  for (const std::size_t size : {std::size_t{0}, std::size_t{39}, sound.size() - 1}) {
    overwrite_index(sound.substr(0, size));
    EXPECT_EQ(open(true).state()->address_index(), nullptr);
  }
}

void mend_checksums(std::string& bytes) {
  auto* const data = reinterpret_cast<std::uint8_t*>(bytes.data());
  constexpr std::size_t checked = offsetof(index_format::Header, checksum);
  store(data + checked, index_format::checksum({data, checked}));
  const Bytes body(data + sizeof(index_format::Header), load<index_format::Header>(data).body_size);
  std::uint8_t* sum = data + sizeof(index_format::Header) + body.size();
  for (std::size_t at = 0; at < body.size(); at += index_format::page_size, sum += 4) {
    const std::size_t size = std::min(index_format::page_size, body.size() - at);
    store(sum, index_format::checksum(body.subspan(at, size)));
  }
}

TEST_F(Index, OfAnotherVersionIsStale) {
  index(random_program(3));
  std::string bytes = read_index();
  const std::string maker = module::AddressIndex(as_bytes(bytes)).origin().maker;
  bytes[bytes.find(maker)] = '-';
  mend_checksums(bytes);
  overwrite_index(bytes);
  EXPECT_EQ(open(true).state()->address_index(), nullptr);
  EXPECT_EQ(open(true).debug_files().back().reason, "another version of dverg wrote it");
}

TEST_F(Index, ChecksOffsetsEvenWhereChecksumsMatch) {
  index(random_program(4));
  const std::string sound = read_index();
  const Module module = open(false);
  const std::size_t end = sound.size() - 4;
  int refused = 0;
  for (std::size_t at = offsetof(index_format::Header, groups); at < end; ++at) {
    std::string bytes = sound;
    bytes[at] = static_cast<char>(~bytes[at]);
    mend_checksums(bytes);
    const module::AddressIndex index(as_bytes(bytes));
    Arena storage;
    symbolize::Resolver resolver(*module.state(), {.declarations = true}, storage);
    for (std::uint64_t address = code_start; address < code_start + code_size; address += 5) {
      Location location;
      if (!resolver.describe(address, index, location)) break;
      for (const Frame& frame : location.frames) {
        ASSERT_TRUE(frame.file.empty() || bytes.find(frame.file) != std::string::npos);
      }
    }
    refused += index.attempt([&] { return !index.origin().maker.empty(); }) ? 0 : 1;
  }
  EXPECT_GT(refused, 100);
}

TEST_F(Index, IsNotTakenForAFileThatWasReplacedAfterItWasOpened) {
  const ScratchFolder folder;
  const auto program = [](const std::string& name) {
    const EntryTree root = compile_unit().code(0x1000, 0x1010);
    return assemble({{EntryTree(root).children({subprogram(name).code(0x1000, 0x1010)})}})
        .link()
        .bytes();
  };
  const std::string path = folder.write("program", program("old"));
  const Module before = Module::open(path);
  std::filesystem::rename(folder.write("next", program("new")), path);
  write_index(path);
  EXPECT_EQ(stack_at(before, 0x1000), "old");
  EXPECT_EQ(stack_at(Module::open(path), 0x1000), "new");
}

TEST_F(Index, ServesItsModuleAfterItIsCleared) {
  index(random_program(5));
  const Module indexed = open(true);
  ASSERT_NE(indexed.state()->address_index(), nullptr);
  EXPECT_EQ(clear_indexes().at(0).path, info().path);
  EXPECT_THAT(list_indexes(), IsEmpty());
  EXPECT_EQ(first_difference(indexed, open(false), every_address(), {}), "");
  EXPECT_FALSE(has_read_units(indexed));
}

}  // namespace
}  // namespace dverg::test
