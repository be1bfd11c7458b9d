#include "module/call_frames.h"

#include <algorithm>

#include "elf/segments.h"
#include "module/module.h"

namespace dverg::module {
namespace {

using dwarf::FrameEntry;
using dwarf::FrameSection;
using dwarf::FrameTable;

constexpr std::string_view eh_frame_name = ".eh_frame";
constexpr std::string_view header_name = ".eh_frame_hdr";
constexpr std::string_view debug_frame_name = ".debug_frame";

dwarf::PointerReader pointers_at(const elf::File& binary, std::uint64_t address) {
  const auto start_of = [&](std::string_view name) -> std::optional<std::uint64_t> {
    const elf::Section* section = binary.find_section(name);
    return section != nullptr ? std::optional(section->address) : std::nullopt;
  };
  const std::optional got = start_of(".got.plt");
  return {.section_address = address,
          .address_size = binary.address_size(),
          .text = start_of(".text"),
          .data = got ? got : start_of(".got"),
          .binary = &binary};
}

}  // namespace

CallFrames::CallFrames(const Module& module) : module_(&module) {
  // A debug file keeps the section without its bytes, and may keep segments that point at others.
  if (std::ranges::count(module.binary().sections(), eh_frame_name, &elf::Section::name) != 0) {
    open_sections();
  } else {
    module.warnings().guard([&] { open_segment(); });
  }
}

void CallFrames::open_sections() {
  const elf::File& binary = module_->binary();
  Warnings& warnings = module_->warnings();
  // Sections of one name stay apart if their flags differ. A header cannot be right for just one.
  const bool is_single =
      std::ranges::count(binary.sections(), eh_frame_name, &elf::Section::name) == 1;
  const elf::Section* header = is_single ? binary.find_section(header_name) : nullptr;
  const Region* list = nullptr;
  if (header != nullptr) warnings.guard([&] { list = &binary.contents(*header); });

  for (const elf::Section& section : binary.sections()) {
    if (section.name != eh_frame_name || !section.has_bytes()) continue;
    warnings.guard([&] {
      add_table({binary.contents(section), FrameSection::Kind::eh_frame, binary.machine(),
                 pointers_at(binary, section.address)},
                list, header != nullptr ? header->address : 0);
    });
  }
}

void CallFrames::open_segment() {
  const elf::File& binary = module_->binary();
  const elf::Segment* segment = find_segment(binary, PT_GNU_EH_FRAME);
  if (segment == nullptr || segment->file_size == 0) return;
  const Bytes rest = binary.loaded_bytes(segment->address);
  const Region& header =
      loaded_header_.emplace(RegionName{binary.path(), header_name},
                             rest.first(std::min(rest.size(), segment->file_size)), binary.order());

  const std::uint64_t address =
      dwarf::FrameHeader::section_address(header, pointers_at(binary, segment->address));
  Bytes bytes = binary.loaded_bytes(address);
  if (bytes.empty()) header.fail(ErrorCode::malformed, 0, ".eh_frame is not where it says");
  if (segment->address - address < bytes.size()) bytes = bytes.first(segment->address - address);
  const Region& region =
      loaded_section_.emplace(RegionName{binary.path(), eh_frame_name}, bytes, binary.order());
  add_table({region, FrameSection::Kind::unsized_eh_frame, binary.machine(),
             pointers_at(binary, address)},
            &header, segment->address);
}

void CallFrames::add_table(const FrameSection& section, const Region* header,
                           std::uint64_t header_address) {
  std::optional<dwarf::FrameHeader> list;
  if (header != nullptr) {
    module_->warnings().guard(
        [&] { list.emplace(*header, pointers_at(module_->binary(), header_address)); });
  }
  const FrameTable::Services services{module_->code(), module_->arena(), module_->warnings()};
  eh_frames_.push_back(std::make_unique<FrameTable>(section, std::move(list), services));
}

const FrameTable* CallFrames::debug_frame() const {
  const auto open = [&] {
    DebugFrame found;
    module_->warnings().guard([&] {
      const elf::File& binary = module_->binary();
      const elf::File* file =
          binary.find_section(debug_frame_name) != nullptr ? &binary : module_->debug_file();
      if (file == nullptr || file->find_section(debug_frame_name) == nullptr) return;
      const FrameSection section(file->contents(debug_frame_name), FrameSection::Kind::debug_frame,
                                 binary.machine(), pointers_at(binary, 0));
      found.code = std::make_unique<elf::CodeMap>(*file);
      const FrameTable::Services services{*found.code, module_->arena(), module_->warnings()};
      found.table = std::make_unique<FrameTable>(section, std::nullopt, services);
    });
    return found;
  };
  return debug_frame_.get(open).table.get();
}

std::optional<FrameEntry> CallFrames::find(std::uint64_t address) const {
  for (const Table& table : eh_frames_) {
    if (std::optional<FrameEntry> entry = table->find(address)) return entry;
  }
  const FrameTable* table = debug_frame();
  return table != nullptr ? table->find(address) : std::nullopt;
}

std::size_t CallFrames::size() const {
  std::size_t count = debug_frame() != nullptr ? debug_frame()->size() : 0;
  for (const Table& table : eh_frames_) count += table->size();
  return count;
}

std::optional<FrameEntry> CallFrames::entry(std::size_t index) const {
  for (const Table& table : eh_frames_) {
    if (index < table->size()) return (*table)[index];
    index -= table->size();
  }
  const FrameTable* table = debug_frame();
  if (table == nullptr || index >= table->size()) return std::nullopt;
  return (*table)[index];
}

}  // namespace dverg::module
