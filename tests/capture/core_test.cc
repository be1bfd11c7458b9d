#include <elf.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "capture/core_file.h"
#include "capture/sources.h"
#include "support/byte_writer.h"
#include "support/errors.h"
#include "support/scratch_folder.h"

namespace dverg::capture {
namespace {

using test::ByteWriter;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::uint64_t page = 4096;

struct Machine {
  std::uint16_t number;
  unsigned word;
  // Of struct elf_prstatus.
  unsigned tid_offset;
  unsigned registers_offset;
  unsigned register_count;
  unsigned pc_index;
  unsigned sp_index;
};
constexpr Machine x86_64{EM_X86_64, 8, 32, 112, 27, 16, 19};
constexpr Machine x86_32{EM_386, 4, 24, 72, 17, 12, 15};
constexpr Machine aarch64{EM_AARCH64, 8, 32, 112, 34, 32, 31};

struct Segment {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::uint32_t flags = PF_R;
  std::string bytes{};
  std::uint32_t type = PT_LOAD;
};

struct MappedFile {
  std::uint64_t begin;
  std::uint64_t end;
  std::uint64_t first_page;
  std::string path;
};

// As the kernel lays out a core: headers, contents, and a section header if the count needs one.
std::string elf_file(const Machine& machine, std::uint16_t type,
                     const std::vector<Segment>& segments) {
  const bool wide = machine.word == 8;
  const bool is_many = segments.size() >= PN_XNUM;
  const std::uint64_t header_size = wide ? 64 : 52;
  const std::uint64_t entry_size = wide ? 56 : 32;
  const std::uint64_t start = header_size + (segments.size() * entry_size);
  ByteWriter table({machine.word});
  std::string contents;
  for (const Segment& segment : segments) {
    // A program's segments are only described here: each starts at the file's start.
    const bool is_whole = type != ET_CORE && segment.type == PT_LOAD;
    table.u32(segment.type).number(segment.flags, wide ? 4 : 0);
    table.address(is_whole ? 0 : start + contents.size()).address(segment.address).address(0);
    table.address(is_whole ? segment.size : segment.bytes.size()).address(segment.size);
    table.number(segment.flags, wide ? 0 : 4).address(4);
    contents += segment.bytes;
  }
  ByteWriter file({machine.word});
  file.raw(ELFMAG).u8(wide ? ELFCLASS64 : ELFCLASS32).u8(ELFDATA2LSB).u8(EV_CURRENT);
  file.raw(std::string(9, '\0')).u16(type).u16(machine.number).u32(EV_CURRENT);
  file.address(0).address(header_size).address(is_many ? start + contents.size() : 0);
  file.u32(0).u16(header_size).u16(entry_size).u16(is_many ? PN_XNUM : segments.size());
  file.u16(64).u16(is_many ? 1 : 0).u16(0).raw(table.bytes()).raw(contents);
  if (is_many) file.raw(std::string(44, '\0')).u32(segments.size()).raw(std::string(16, '\0'));
  return file.bytes();
}

std::string note(std::string_view owner, std::uint32_t type, const std::string& data) {
  ByteWriter writer;
  const auto pad = [&] { writer.number(0, static_cast<unsigned>(-writer.size() % 4)); };
  writer.u32(owner.size() + 1).u32(data.size()).u32(type).string(owner);
  pad();
  writer.raw(data);
  pad();
  return writer.bytes();
}

// As lld links a small one: constants, code and data all come from the file's first page.
std::string library(const std::string& build_id) {
  std::string bytes =
      elf_file(x86_64, ET_DYN,
               {{0, page, PF_R},
                {page, page, PF_R | PF_X},
                {2 * page, page, PF_R | PF_W},
                {.bytes = note("GNU", NT_GNU_BUILD_ID, build_id), .type = PT_NOTE}});
  bytes.resize(page, 'L');
  return bytes;
}

class CoreWriter {
 public:
  explicit CoreWriter(const Machine& machine = x86_64) : machine_(machine) {}

  CoreWriter& thread(std::int32_t tid, std::uint64_t pc = 0, std::uint64_t sp = 0) {
    ByteWriter status({machine_.word});
    status.raw(std::string(machine_.tid_offset, '\0')).u32(tid);
    status.raw(std::string(machine_.registers_offset - status.size(), '\0'));
    for (unsigned i = 0; i < machine_.register_count; ++i) {
      status.address(i == machine_.pc_index ? pc : i == machine_.sp_index ? sp : 0);
    }
    return add_note("CORE", NT_PRSTATUS, status.address(0).bytes());
  }
  CoreWriter& files(const std::vector<MappedFile>& files) {
    ByteWriter list({machine_.word});
    list.address(files.size()).address(page);
    for (const auto& file : files)
      list.address(file.begin).address(file.end).address(file.first_page);
    for (const auto& file : files) list.string(file.path);
    return add_note("CORE", NT_FILE, list.bytes());
  }
  CoreWriter& add_note(std::string_view owner, std::uint32_t type, const std::string& data) {
    segments_.front().bytes += note(owner, type, data);
    return *this;
  }
  CoreWriter& segment(Segment segment) {
    segments_.push_back(std::move(segment));
    return *this;
  }
  std::string bytes() const { return elf_file(machine_, ET_CORE, segments_); }

 private:
  Machine machine_;
  std::vector<Segment> segments_{{.type = PT_NOTE}};
};

std::optional<std::string> text_at(const Memory& memory, std::uint64_t address, std::size_t size) {
  std::vector<std::uint8_t> bytes(size);
  if (!memory.read(address, bytes)) return std::nullopt;
  return std::string(bytes.begin(), bytes.end());
}

std::string warnings_of(const CoreFile& core) {
  std::string text;
  for (const Error& warning : core.warnings()) text += warning.what();
  return text;
}

class Core : public ::testing::Test {
 protected:
  CoreFile open(const std::string& bytes) {
    return {folder.write("core" + std::to_string(++count_), bytes), images};
  }

  // The library at 0x10000, as gcore dumps it: only its header, and data that has changed.
  static CoreWriter with_library(const std::string& path) {
    CoreWriter writer;
    writer.thread(1).files(
        {{0x10000, 0x11000, 0, path}, {0x11000, 0x12000, 0, path}, {0x12000, 0x13000, 0, path}});
    writer.segment({0x10000, page, PF_R, library("old!")});
    return writer.segment({0x12000, page, PF_R | PF_W, "data"});
  }

  test::ScratchFolder folder;
  module::ImageCache images{{}};

 private:
  int count_ = 0;
};

TEST_F(Core, HasEveryThreadOfEveryMachine) {
  for (const Machine& machine : {x86_64, x86_32, aarch64}) {
    CoreWriter writer(machine);
    writer.segment({0x8000, 5, PF_R | PF_W, "stack"});
    for (int tid = 100; tid > 0; --tid) writer.thread(tid, 0x1000 + tid, 0x8002);
    const auto source = open_core(
        std::make_shared<const CoreFile>(folder.write("threads", writer.bytes()), images));

    int tid = 100;
    for (SampleBatch batch; source->next(batch);) {
      for (const Sample& sample : batch.samples) {
        EXPECT_EQ(sample.tid, tid);
        EXPECT_EQ(sample.user_state->registers.program_counter(), 0x1000 + tid--);
        EXPECT_EQ(sample.user_state->registers.stack_pointer(), 0x8002);
        EXPECT_EQ(as_text(sample.user_state->stack), "stack");
      }
    }
    EXPECT_EQ(tid, 0);
  }
}

TEST_F(Core, GivesEachThreadItsPointerAuthenticationMask) {
  const std::string masks = ByteWriter().address(1).address(0x007f'0000'0000'0000).bytes();
  const CoreFile core = open(
      CoreWriter(aarch64).thread(1).add_note("LINUX", NT_ARM_PAC_MASK, masks).thread(2).bytes());
  EXPECT_EQ(core.architecture(), Architecture::aarch64);
  EXPECT_EQ(core.state_of(core.threads()[0]).signature_bits, 0x007f'0000'0000'0000);
  EXPECT_EQ(core.state_of(core.threads()[1]).signature_bits, 0);
}

TEST_F(Core, CountsFileOffsetsInPages) {
  CoreWriter writer(x86_32);
  writer.thread(1).files({{0x5000, 0x6000, 3, "/no/such/file (deleted)"}});
  const CoreFile core = open(writer.segment({0x5000, page, PF_R | PF_X}).bytes());
  const module::Mapping* mapping = core.code().find(0x5000);
  ASSERT_NE(mapping, nullptr);
  EXPECT_EQ(mapping->offset, 3 * page);
  EXPECT_EQ(mapping->image->name(), "/no/such/file");
  EXPECT_EQ(mapping->image->contents().failure->code(), ErrorCode::missing_file);
}

TEST_F(Core, FindsTheCodeThatTheDumperLeftOut) {
  const CoreFile core = open(with_library(folder.write("lib.so", library("old!"))).bytes());
  ASSERT_EQ(core.code().mappings().size(), 1);
  EXPECT_EQ(core.code().mappings()[0].begin, 0x11000);
  EXPECT_EQ(text_at(core, 0x11ffe, 6), "LLdata");
  EXPECT_EQ(text_at(core, 0x12004, 1), std::nullopt) << "writable, so the file may be stale";
}

TEST_F(Core, NeverReadsARebuiltFile) {
  const CoreFile core = open(with_library(folder.write("lib.so", library("new!"))).bytes());
  const module::Image& image = *core.code().find(0x11000)->image;
  EXPECT_EQ(image.build_id(), "6f6c6421");
  EXPECT_EQ(image.contents().failure->code(), ErrorCode::mismatch);
  EXPECT_EQ(text_at(core, 0x11ffe, 1), std::nullopt);
}

TEST_F(Core, TellsApartTwoBuildsWithOnePath) {
  const std::string path = folder.write("lib.so", library("new!")) + " (deleted)";
  CoreWriter writer;
  writer.thread(1).files({{0x10000, 0x11000, 0, path},
                          {0x11000, 0x12000, 0, path},
                          {0x20000, 0x21000, 0, path},
                          {0x21000, 0x22000, 0, path}});
  writer.segment({0x10000, page, PF_R, library("old!")});
  const CoreFile core = open(writer.segment({0x20000, page, PF_R, library("new!")}).bytes());
  EXPECT_EQ(core.code().find(0x11000)->image->module(), nullptr);
  EXPECT_NE(core.code().find(0x21000)->image->module(), nullptr);
}

TEST_F(Core, TellsMovedCodeFromGeneratedCode) {
  const std::string path = folder.write("lib.so", library("old!"));
  CoreWriter writer;
  writer.thread(1).files(
      {{0x10000, 0x11000, 0, path}, {0x30000, 0x31000, 0, "/memfd:a (deleted)"}});
  writer.segment({0x10000, page, PF_R, library("old!")});
  for (const std::uint64_t at : {0x11000, 0x20000, 0x30000}) writer.segment({at, page, PF_X});
  const CoreFile core = open(writer.bytes());
  std::vector<std::string> names;
  for (const auto& mapping : core.code().mappings()) names.push_back(mapping.image->name());
  EXPECT_THAT(names, ElementsAre(path, "[anon]", "[anon]"));
}

TEST_F(Core, HasMoreSegmentsThanTheHeaderCanCount) {
  constexpr std::uint64_t count = 66'000;
  CoreWriter writer;
  writer.thread(1).files({{0, page, 0, "/a"}});
  for (std::uint64_t i = 1; i <= count; ++i) writer.segment({i * page, page, PF_R, "x"});
  const std::string bytes = writer.bytes();

  const CoreFile whole = open(bytes);
  EXPECT_EQ(text_at(whole, count * page, 1), "x");
  EXPECT_EQ(warnings_of(whole), "");

  const CoreFile cut = open(bytes.substr(0, bytes.size() - sizeof(Elf64_Shdr) - 1));
  EXPECT_EQ(text_at(cut, (count - 1) * page, 1), "x");
  EXPECT_EQ(text_at(cut, count * page, 1), std::nullopt);
  EXPECT_THAT(warnings_of(cut), HasSubstr("truncated"));
}

TEST_F(Core, SaysSoWhereverItIsCut) {
  const std::string bytes = CoreWriter().thread(1).thread(2).segment({0, 3, PF_R, "abc"}).bytes();
  std::size_t most_threads = 0;
  for (std::size_t size = SELFMAG; size < bytes.size(); size += 3) {
    const auto error = test::error_of([&] {
      const CoreFile core = open(bytes.substr(0, size));
      EXPECT_THAT(warnings_of(core), HasSubstr("truncated"));
      EXPECT_LE(core.threads().size(), most_threads + 1);
      most_threads = core.threads().size();
    });
    EXPECT_EQ(error, most_threads == 0 ? std::optional(ErrorCode::truncated) : std::nullopt);
  }
  EXPECT_EQ(most_threads, 2);
}

TEST_F(Core, LosesOnlyTheDamagedNote) {
  CoreWriter writer;
  writer.add_note("CORE", NT_PRSTATUS, "short");
  writer.add_note("CORE", NT_FILE, ByteWriter().address(~0ULL).address(page).bytes());
  const CoreFile core = open(writer.thread(7).bytes());
  ASSERT_EQ(core.threads().size(), 1);
  EXPECT_EQ(core.threads()[0].tid, 7);
  EXPECT_THAT(warnings_of(core), HasSubstr("longer than its note"));
}

TEST_F(Core, RefusesWhatItCannotRead) {
  Machine x32 = x86_32;
  x32.number = EM_X86_64;
  EXPECT_EQ(test::error_of([&] { open(library("old!")); }), ErrorCode::wrong_format);
  EXPECT_EQ(test::error_of([&] { open(CoreWriter(x32).thread(1).bytes()); }),
            ErrorCode::unsupported);
  EXPECT_EQ(test::error_of([&] { open(CoreWriter().bytes()); }), ErrorCode::malformed);
}

TEST_F(Core, SurvivesRandomDamage) {
  const std::string bytes = with_library("/no/such/file").bytes();
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int opened = 0;
  for (int round = 0; round < 400; ++round) {
    std::string damaged = bytes;
    for (int i = 0; i < 4; ++i) damaged[random() % 1100] = static_cast<char>(random());
    opened += !test::error_of([&] {
      const CoreFile core = open(damaged);
      for (const auto& mapping : core.code().mappings()) text_at(core, mapping.begin, 2 * page);
      text_at(core, core.state_of(core.threads().front()).stack_address, page);
    });
  }
  EXPECT_GT(opened, 200);
}

}  // namespace
}  // namespace dverg::capture
