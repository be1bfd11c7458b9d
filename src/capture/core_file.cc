#include "capture/core_file.h"

#include <algorithm>

#include "base/format.h"
#include "base/search.h"
#include "capture/core_notes.h"
#include "module/module.h"

namespace dverg::capture {
namespace {

// `bytes_from` gives the bytes that start at an address, as far as they lie in one piece.
template <typename Source>
bool gather(std::uint64_t address, std::span<std::uint8_t> into, const Source& bytes_from) {
  while (!into.empty()) {
    const Bytes piece = bytes_from(address);
    if (piece.empty()) return false;
    const std::size_t count = std::min(piece.size(), into.size());
    std::ranges::copy(piece.first(count), into.begin());
    into = into.subspan(count);
    address += count;
  }
  return true;
}

const arch::CallingConvention& convention_of(const elf::File& core) {
  if (core.type() != ET_CORE) {
    throw Error(ErrorCode::wrong_format, "an ELF file, but not a core", {core.path()});
  }
  const arch::CallingConvention* convention = arch::find_convention(core.machine());
  if (convention == nullptr || convention->word_size != core.address_size() ||
      core.order() != std::endian::little) {
    throw Error(ErrorCode::unsupported, "only cores of x86-64, i386 and AArch64 can be read",
                {core.path()});
  }
  return *convention;
}

std::optional<Error> truncation_of(const elf::File& core) {
  const std::uint64_t size = core.whole().size();
  std::uint64_t needed = 0;
  for (const elf::Segment& segment : core.segments()) {
    if (segment.file_size != 0) needed = std::max(needed, segment.offset + segment.file_size);
  }
  if (needed <= size && !core.has_lost_sections()) return std::nullopt;
  return Error(ErrorCode::truncated,
               needed > size
                   ? format("truncated: the core has {} of at least {} bytes", size, needed)
                   : "truncated: the core has lost its section headers, but no memory",
               {core.path()});
}

// The area that the program starts in.
const MemoryArea& program_area(const CoreNotes& notes, const std::string& path) {
  const auto found = std::ranges::find_if(notes.files, [&](const MemoryArea& area) {
    return notes.entry >= area.begin && notes.entry < area.end;
  });
  if (found != notes.files.end()) return *found;
  throw Error(ErrorCode::missing_file, "the core does not say which file is its program", {path});
}

// The search for a file passes over one that does not fit, but the user has named this one.
void require_program(const std::string& executable, const module::Mapping* mapping,
                     module::ModuleFinder& finder) {
  if (mapping != nullptr) {
    const module::Module* taken = mapping->image->module();
    if (taken != nullptr && taken->binary().path() == executable) return;
    finder.open(executable, mapping->image->build_id());
  }
  throw Error(ErrorCode::mismatch, "it is not the program that the core is of", {executable});
}

}  // namespace

// Only what the core itself holds.
class CoreFile::Dump final : public Memory {
 public:
  explicit Dump(const std::string& path)
      : file_(path, Pages::of_file(path), elf::File::Extent::prefix) {
    for (const elf::Segment& segment : file_.segments()) {
      if (segment.type == PT_LOAD && segment.address + segment.memory_size > segment.address) {
        segments_.push_back(segment);
      }
    }
    std::ranges::sort(segments_, {}, &elf::Segment::address);
  }

  const elf::File& file() const { return file_; }

  const elf::Segment* segment_at(std::uint64_t address) const {
    const std::size_t count = count_at_most(
        std::span(segments_), address, [](const elf::Segment& segment) { return segment.address; });
    if (count == 0) return nullptr;
    const elf::Segment& segment = segments_[count - 1];
    return address - segment.address < segment.memory_size ? &segment : nullptr;
  }

  Bytes bytes_of(const elf::Segment& segment) const {
    const Bytes whole = file_.whole().bytes();
    const Bytes rest = whole.subspan(std::min<std::uint64_t>(segment.offset, whole.size()));
    return rest.first(
        std::min<std::uint64_t>({segment.file_size, segment.memory_size, rest.size()}));
  }

  Bytes bytes_from(std::uint64_t address) const {
    const elf::Segment* segment = segment_at(address);
    if (segment == nullptr) return {};
    const Bytes bytes = bytes_of(*segment);
    return bytes.subspan(std::min<std::uint64_t>(address - segment->address, bytes.size()));
  }

  bool read(std::uint64_t address, std::span<std::uint8_t> into) const override {
    return gather(address, into, [&](std::uint64_t from) { return bytes_from(from); });
  }

  // The files, and the segments that are no file's.
  std::vector<MemoryArea> areas(const CoreNotes& notes) const {
    std::vector<MemoryArea> areas = notes.files;
    std::vector<bool> is_file(segments_.size());
    for (MemoryArea& area : areas) {
      const elf::Segment* segment = segment_at(area.begin);
      if (segment == nullptr) continue;
      area.flags = segment->flags;
      is_file[segment - segments_.data()] = true;
    }
    for (std::size_t i = 0; i < segments_.size(); ++i) {
      if (is_file[i]) continue;
      const elf::Segment& segment = segments_[i];
      areas.push_back({.begin = segment.address,
                       .end = segment.address + segment.memory_size,
                       .flags = segment.flags,
                       .name = segment.address == notes.vdso ? "[vdso]" : ""});
    }
    std::ranges::sort(areas, {}, &MemoryArea::begin);
    return areas;
  }

 private:
  elf::File file_;
  std::vector<elf::Segment> segments_;
};

CoreFile::CoreFile(const std::string& path, module::ImageCache& images,
                   const std::string& executable)
    : dump_(std::make_shared<const Dump>(path)) {
  const elf::File& file = dump_->file();
  Warnings warnings;
  CoreNotes notes = read_core_notes(file, convention_of(file), warnings);
  const std::optional<Error> truncation = truncation_of(file);
  if (notes.threads.empty()) {
    throw truncation ? Error(ErrorCode::truncated,
                             format("{}, and no thread's registers are left", truncation->what()))
                     : Error(ErrorCode::malformed, "the core holds no thread's registers", {path});
  }
  if (truncation) warnings.add(*truncation);

  // Without the list, code that seems to be in no file may be any file's.
  using Kind = module::Image::Kind;
  const bool lists_files = !notes.files.empty();
  if (!lists_files) {
    warnings.add(Error(ErrorCode::missing_file, "the core has no list of mapped files", {path}));
  }
  const auto anonymous =
      std::make_shared<const module::Image>(lists_files ? Kind::anonymous : Kind::file,
                                            lists_files ? "[anon]" : "[unknown]", "", nullptr);
  const MemoryArea* program = executable.empty() ? nullptr : &program_area(notes, path);
  const auto first_paths = [&](const MemoryArea& area) {
    const bool is_program = program != nullptr && area.name == program->name;
    return std::vector<std::string>(is_program ? 1 : 0, executable);
  };
  map_ = map_process({dump_->areas(notes), dump_, images.add(anonymous), first_paths}, images);
  if (program != nullptr) {
    require_program(executable, map_.files->find(program->begin), *images.finder());
  }
  signal_ = notes.signal;
  pid_ = notes.pid;
  name_ = std::move(notes.name);
  threads_ = std::move(notes.threads);
  warnings_ = warnings.take();
}

std::optional<std::uint32_t> CoreFile::permissions_at(std::uint64_t address) const {
  const elf::Segment* segment = dump_->segment_at(address);
  return segment != nullptr ? std::optional(segment->flags) : std::nullopt;
}

ThreadState CoreFile::state_of(const Thread& thread) const {
  ThreadState state{
      .registers = thread.registers, .memory = this, .signature_bits = thread.signature_bits};
  // After an overflow, the stack pointer is below its stack.
  constexpr std::uint64_t overshoot = 64 << 10;
  const std::uint64_t stack_pointer = thread.registers.stack_pointer().value_or(0);
  for (const std::uint64_t address : {stack_pointer, stack_pointer + overshoot}) {
    const elf::Segment* segment = dump_->segment_at(address);
    if (segment == nullptr || (segment->flags & PF_W) == 0) continue;
    state.stack_address = segment->address;
    state.stack = dump_->bytes_of(*segment);
    break;
  }
  return state;
}

Bytes CoreFile::bytes_from(std::uint64_t address) const {
  if (const Bytes dumped = dump_->bytes_from(address); !dumped.empty()) return dumped;
  // The process may have changed what it could write, and what the dumper meant to keep.
  const elf::Segment* segment = dump_->segment_at(address);
  if (segment != nullptr &&
      ((segment->flags & PF_W) != 0 || address - segment->address < segment->file_size)) {
    return {};
  }
  const module::Mapping* mapping = map_.files->find(address);
  const module::Module* module = mapping != nullptr ? mapping->image->module() : nullptr;
  if (module == nullptr) return {};
  // The loader relocates data that it then protects, and gcore does not say what was writable.
  const std::uint64_t offset = mapping->offset_of(address);
  const auto is_data = [&](const elf::Segment& own) {
    return own.type == PT_LOAD && (own.flags & PF_W) != 0 && offset >= own.offset;
  };
  if (map_.code->find(address) == nullptr &&
      std::ranges::any_of(module->binary().segments(), is_data))
    return {};
  const Bytes whole = module->binary().whole().bytes();
  const Bytes rest = whole.subspan(std::min<std::uint64_t>(offset, whole.size()));
  return rest.first(std::min<std::uint64_t>(rest.size(), mapping->end - address));
}

bool CoreFile::read(std::uint64_t address, std::span<std::uint8_t> into) const {
  return gather(address, into, [&](std::uint64_t from) { return bytes_from(from); });
}

}  // namespace dverg::capture
