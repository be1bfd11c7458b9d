#include "access/program.h"

#include <algorithm>
#include <array>
#include <deque>

#include "arch/machine.h"
#include "base/format.h"
#include "base/parallel.h"
#include "dwarf/read_ahead.h"
#include "dwarf/traits.h"
#include "types/measure.h"
#include "types/unit_outline.h"

namespace dverg::access {
namespace {

constexpr std::array<code::Register, 6> x86_64_arguments{5, 4, 1, 2, 8, 9};
constinit const Abi x86_64_abi{
    .convention = &arch::x86_64_convention,
    .arguments = x86_64_arguments,
    .result = 0,
    .results = code::only(0) | code::only(1),
    .counter = 2,
    .frame_bases = code::only(7) | code::only(6) | code::only(3),
    .canary = 0x28,
};

Program::Area area_of(const elf::Section& section) {
  using enum Program::Area;
  if (section.is_code()) return code;
  if (section.name.starts_with(".got")) return linkage;
  if (section.name.starts_with(".data..percpu")) return per_cpu;
  const bool is_constant = (section.flags & SHF_WRITE) == 0 ||
                           section.name.starts_with(".rodata") ||
                           section.name.starts_with(".data.rel.ro");
  return is_constant ? constants : data;
}

// The named records that some units define. For one thread, whose cache of names serves them all.
struct RecordFinder {
  struct Record {
    types::Name name;
    dwarf::Entry entry;
    std::size_t unit_index;
    std::pair<std::uint64_t, std::uint64_t> mark;  // its size and line
    bool is_disputed = false;
  };

  explicit RecordFinder(types::NamePool& pool) : names(pool, ~std::uint64_t{0}) {}

  void add(const Record& record) {
    Record& known = records.try_emplace(record.name.id(), record).first->second;
    const bool is_disputed = known.is_disputed || record.is_disputed || known.mark != record.mark;
    if (record.unit_index < known.unit_index) known = record;
    known.is_disputed = is_disputed;
  }

  void read(const dwarf::Unit& unit, std::size_t index) {
    outline.read(unit, types::UnitOutline::Symbols::none);
    for (types::UnitOutline::Place place = 1; place <= outline.own_count(); ++place) {
      const dwarf::Entry entry = outline.entry(place);
      const Tag tag = entry.tag();
      if (!dwarf::is_record(tag) || entry.abbreviation().is_declaration) continue;
      const types::UnitOutline::Identity identity = outline.identify(place);
      if (identity.name.empty() || identity.is_local) continue;
      const auto [size, line] = pick(entry);
      add({identity.name, entry, index, {size.number, line.number}});
    }
  }

  types::DwarfNames names;
  types::UnitOutline outline{names};
  dwarf::Picker<At::byte_size, At::decl_line> pick;
  HashMap<std::uint32_t, Record> records;
};

}  // namespace

Program::Program(const module::Module& module, Search search)
    : module_(&module), abi_(&x86_64_abi), search_(search) {
  const elf::File& binary = module.binary();
  if (binary.machine() != EM_X86_64 || binary.address_size() != 8) {
    throw Error(ErrorCode::unsupported,
                format("accesses are found only in x86-64 code, and this is {}",
                       arch::machine_name(binary.machine())),
                {.file = binary.path()});
  }
  bool has_code = false;
  for (const elf::Section& section : binary.sections()) {
    has_code |= section.is_code() && section.has_bytes();
    is_kernel_ |= section.name == "__ex_table" || section.name == ".modinfo";
    if (section.is_loaded() && section.size != 0 && (section.flags & SHF_TLS) == 0)
      areas_.push_back({section.address, section.address + section.size, area_of(section)});
  }
  if (!has_code) {
    throw Error(
        ErrorCode::wrong_format,
        "it holds no code; if it is a debug file, name its binary, and give it as --debug-file",
        {.file = binary.path()});
  }
  std::ranges::sort(areas_, {}, &Stretch::begin);
  // An executable's thread-local block ends at the thread's base.
  for (const elf::Segment& segment : binary.segments()) {
    if (segment.type != PT_TLS) continue;
    thread_block_size_ =
        types::round_up(segment.memory_size, std::max<std::uint64_t>(segment.alignment, 1)) % room;
    if (segment.address >= segment.memory_size)
      thread_block_image_ = static_cast<std::int64_t>(segment.address % room);
  }
}

bool Program::has_all_symbols() const {
  const elf::File* file = module_->symbols_file();
  return file != nullptr && file->find_section(".symtab") != nullptr;
}

Program::Area Program::area_at(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(areas_, address, {}, &Stretch::begin);
  return after != areas_.begin() && address < after[-1].end ? after[-1].area : Area::none;
}

bool Program::is_data_address(std::uint64_t number) const {
  constexpr std::uint64_t lowest = 0x10'0000;  // below it, offsets and sizes are far more common
  if (module_->binary().type() == ET_DYN || number < lowest) return false;
  const Area area = area_at(number);
  return area == Area::constants || area == Area::data;
}

std::optional<std::int64_t> Program::own_address(std::int64_t offset) const {
  if (is_kernel_) return offset;
  if (!thread_block_size_ || offset >= 0 || offset < -*thread_block_size_) return std::nullopt;
  return thread_locals + *thread_block_size_ + offset;
}

const std::vector<elf::ImportSlot>& Program::slots() const {
  return slots_.get([&] {
    std::vector<elf::ImportSlot> slots;
    module_->warnings().guard([&] { slots = elf::read_import_slots(module_->binary()); });
    std::erase_if(slots, [&](const auto& slot) { return area_at(slot.address) != Area::linkage; });
    return slots;
  });
}

std::optional<std::int64_t> Program::linked_address(std::uint64_t slot, bool is_pair) const {
  if (is_pair) slot += 8;  // the first word names the module
  const auto found = std::ranges::lower_bound(slots(), slot, {}, &elf::ImportSlot::address);
  if (found == slots().end() || found->address != slot) {
    const Bytes stored = module_->binary().contents_at(slot);
    if (stored.size() < 8) return std::nullopt;
    const auto word = load<std::int64_t>(stored.data(), module_->binary().order());
    return is_pair ? thread_locals + (word % room) : word < 0 ? own_address(word) : word;
  }
  if (!found->target.empty()) return imports + ((found - slots().begin()) * room) + (room / 2);
  const auto addend = static_cast<std::int64_t>(found->resolver);
  return found->type == R_X86_64_TPOFF64 ? thread_locals + (addend % room) : addend;
}

std::string_view Program::import_name(std::int64_t address) const {
  const auto index = static_cast<std::uint64_t>(address - imports) / room;
  return index < slots().size() ? slots()[index].target : std::string_view();
}

Program::Definitions Program::find_definitions() const {
  Definitions all;
  if (module_->debug() == nullptr) return all;
  const dwarf::File& file = module_->debug()->file();
  const dwarf::ReadAhead read_ahead(file, ~std::uint64_t{0});
  const auto slots = file.units();
  const unsigned threads = thread_count(module_->options().threads);
  std::deque<RecordFinder> finders;
  for (unsigned i = 0; i < threads; ++i) finders.emplace_back(*all.names);
  parallel_for(slots.size(), threads, [&](std::size_t index, unsigned worker) {
    if (slots[index]->header().is_type_unit()) return;
    module_->warnings().guard([&] { finders[worker].read(slots[index]->open().full(), index); });
  });
  RecordFinder& first = finders.front();
  for (std::size_t i = 1; i < finders.size(); ++i) {
    for (const auto& [name, record] : finders[i].records) first.add(record);
  }
  all.by_name.reserve(first.records.size());
  for (const auto& [name, record] : first.records) {
    if (!record.is_disputed) all.by_name.emplace(record.name.view(), record.entry);
  }
  return all;
}

std::optional<dwarf::Entry> Program::definition(std::string_view name) const {
  if (search_ == Search::nowhere) return std::nullopt;
  const auto& by_name = definitions_.get([&] { return find_definitions(); }).by_name;
  const auto found = by_name.find(name);
  return found != by_name.end() ? found->second : std::nullopt;
}

}  // namespace dverg::access
