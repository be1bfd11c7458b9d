#include "capture/read_recording.h"
#include "module/module.h"
#include "module/symbol_list.h"
#include "support/errors.h"

namespace dverg::test {
namespace {

constexpr std::uint16_t in_kernel = PERF_RECORD_MISC_KERNEL;
constexpr std::uint64_t linked = 0xffff'ffff'8100'0000;
constexpr std::uint64_t slid = linked + 0x2200'0000;
constexpr std::uint64_t module_start = 0xffff'ffff'c000'0000;

constexpr std::string_view kallsyms =
    "ffffffff81000000 T _text\r\n"
    "ffffffff81000100 t local_alias\r\n"
    "ffffffff81000100 T schedule\r\n"
    "ffffffff81000200 D some_data\r\n"
    "ffffffffc0000000 t dm_read\t[dm_mod]";

PerfWriter recording(std::uint64_t text) {
  PerfWriter writer;
  writer.listed_id("[kernel.kallsyms]", "kern", in_kernel);
  writer.map({0, text, text + 0x1000, "[kernel.kallsyms]_text", -1, text, in_kernel});
  writer.map({0, module_start, module_start + 0x1000, "/lib/dm-mod.ko.xz", -1, 0, in_kernel});
  return writer.sample({.time = 5, .mode = in_kernel});
}

std::string vmlinux(const std::string& id) {
  return elf_with_id(id)
      .code(linked, linked + 0x200)
      .symbols({{"_text", linked, 0, STT_NOTYPE}, {"from_file", linked + 0x100, 0x10}})
      .bytes();
}

std::string name_at(const ReadRecording& read, std::uint64_t address, std::size_t sample = 0) {
  const module::Mapping* mapping = read.samples.at(sample).kernel_space->find(address);
  if (mapping == nullptr) return "unmapped";
  const module::Image& image = *mapping->image;
  if (const auto in_file = image.code_address(mapping->offset_of(address))) {
    return image.module()->symbols().at(*in_file).at(0).name;
  }
  const auto* entry = image.contents().symbols ? image.contents().symbols->at(address) : nullptr;
  return entry != nullptr ? std::string(entry->name) : "";
}

TEST(KernelImages, KallsymsOfAnotherBootNamesTheKernelButNoModule) {
  const ScratchFolder folder;
  const capture::RecordingOptions options{.kallsyms = folder.write("kallsyms", kallsyms)};
  const ReadRecording other(recording(slid).file(), {}, options);
  EXPECT_EQ(name_at(other, slid + 0x1ff), "schedule");
  EXPECT_EQ(name_at(other, slid + 0x200), "");
  EXPECT_EQ(name_at(other, module_start + 4), "");
  EXPECT_EQ(name_at(ReadRecording(recording(linked).file(), {}, options), module_start + 4),
            "dm_read");
}

TEST(KernelImages, PerfsCacheHasAListForTheBuildId) {
  const ScratchFolder cache;
  std::filesystem::create_directories(cache.path(".build-id/6b/65726e"));
  cache.write(".build-id/6b/65726e/kallsyms", kallsyms);
  setenv("PERF_BUILDID_DIR", cache.path("").c_str(), /*replace=*/1);
  EXPECT_EQ(name_at(ReadRecording(recording(slid).file()), slid + 0x100), "schedule");
  unsetenv("PERF_BUILDID_DIR");
}

TEST(KernelImages, AHiddenAddressLeavesOnlyANamedList) {
  const ScratchFolder folder;
  const std::string bytes = recording(0).file();
  EXPECT_EQ(
      name_at(ReadRecording(bytes, {}, {.kallsyms = folder.write("k", kallsyms)}), linked + 0x100),
      "schedule");
  EXPECT_EQ(name_at(ReadRecording(bytes, {}, {.vmlinux = folder.write("v", vmlinux("kern"))}),
                    linked + 0x100),
            "");
}

TEST(KernelImages, VmlinuxIsMovedByTheSlide) {
  const ScratchFolder folder;
  std::filesystem::create_directories(folder.path(".build-id/6b"));
  const std::string path = folder.write(".build-id/6b/65726e.debug", vmlinux("kern"));
  const std::string bytes = recording(slid).file();
  EXPECT_EQ(name_at(ReadRecording(bytes, {}, {.vmlinux = path}), slid + 0x108), "from_file");
  EXPECT_EQ(name_at(ReadRecording(bytes, {.debug_dirs = {folder.path("")}}), slid + 0x108),
            "from_file");
}

TEST(KernelImages, NothingOfAnotherKernelIsUsed) {
  const ScratchFolder folder;
  const std::string bytes = recording(linked).file();
  EXPECT_EQ(name_at(ReadRecording(bytes), linked + 0x100), "");
  const auto refusal = [&](const capture::RecordingOptions& options) {
    return error_of([&] { const ReadRecording read(bytes, {}, options); });
  };
  EXPECT_EQ(refusal({.vmlinux = folder.write("v", vmlinux("else"))}), ErrorCode::mismatch);
  EXPECT_EQ(refusal({.kallsyms = folder.write("k", "0000000000000000 T _text\n")}),
            ErrorCode::wrong_format);
}

TEST(KernelImages, AModulesFileNamesOnlyItsPlainlyPlacedCode) {
  const ScratchFolder root;
  std::filesystem::create_directories(root.path("usr/lib/debug/lib"));
  root.write(
      "usr/lib/debug/lib/dm-mod.ko",
      elf_with_id("dmmo")
          .code(0, 0x100)
          .code(0x100, 0x200, ".init.text")
          .symbols({{"dm_open", 0x10, 0x10},
                    {.name = "dm_init", .address = 0x100, .size = 0x10, .section = ".init.text"}})
          .bytes());
  const ReadRecording read(recording(slid).listed_id("/lib/dm-mod.ko.xz", "dmmo", in_kernel).file(),
                           {.sysroot = root.path("")});
  EXPECT_EQ(name_at(read, module_start + 0x10), "dm_open");
  EXPECT_EQ(name_at(read, module_start + 0x100), "");
}

TEST(KernelImages, BpfProgramsComeAndGo) {
  const auto symbol = [](std::uint16_t flags) {
    return ByteWriter().address(0x9000).u32(0x20).u16(1).u16(flags).string("bpf_prog").bytes();
  };
  PerfWriter writer = recording(slid);
  writer.timed(1, PERF_RECORD_KSYMBOL, 0, symbol(0)).timed(6, PERF_RECORD_KSYMBOL, 0, symbol(1));
  const ReadRecording read(writer.sample({.time = 7}).file());
  EXPECT_EQ(name_at(read, 0x901f), "bpf_prog");
  EXPECT_EQ(name_at(read, 0x901f, 1), "unmapped");
}

}  // namespace
}  // namespace dverg::test
