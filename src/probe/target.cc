#include "probe/target.h"

#include <algorithm>
#include <filesystem>

#include "arch/machine.h"
#include "base/format.h"
#include "base/hash_map.h"

namespace dverg::probe {
namespace {

bool has_section(const elf::File& file, std::string_view name) {
  return std::ranges::count(file.sections(), name, &elf::Section::name) != 0;
}

elf::SymbolTable kernel_symbols(const module::Module& module) {
  const elf::File* file = module.symbols_file();
  const elf::Section* table = file != nullptr ? file->find_section(SHT_SYMTAB) : nullptr;
  if (table == nullptr) {
    throw Error(ErrorCode::unsupported, "a kprobe needs the symbol table, which was stripped",
                {module.binary().path()});
  }
  return {*file, *table};
}

// A definition has no quoting, so a name with any other character could end its word or its line.
bool is_plain_symbol(std::string_view name) {
  return !name.empty() && (name.front() < '0' || name.front() > '9') &&
         name.find_first_not_of(
             "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.") ==
             std::string_view::npos;
}

std::string stated_module_name(const elf::File& file) {
  const elf::Section* section = file.find_section(".modinfo");
  const std::string info = '\0' + std::string(section ? as_text(file.stored_bytes(*section)) : "");
  constexpr std::string_view key("\0name=", 6);
  const std::size_t at = info.find(key);
  if (at == std::string::npos) return {};
  return info.substr(at + key.size(), info.find('\0', at + 1) - at - key.size());
}

}  // namespace

Target::Target(const module::Module& module)
    : module_(&module),
      registers_(arch::find_probe_registers(module.binary().machine())),
      name_(std::filesystem::path(module.binary().path()).filename()) {
  const elf::File& file = module.binary();
  if (registers_ == nullptr || file.address_size() != 8 || file.order() != std::endian::little) {
    throw Error(ErrorCode::unsupported,
                format("probes are defined for 64-bit little-endian x86-64 and AArch64, and this "
                       "is {}-bit {}",
                       8 * file.address_size(), arch::machine_name(file.machine())),
                {file.path()});
  }
  if (file.is_relocatable()) {
    read_kernel_module();
  } else if (has_section(file, ".init.text") && has_section(file, ".init.data")) {
    read_kernel();
  } else {
    read_program();
  }
}

void Target::read_kernel() {
  kind_ = Kind::kernel;
  const elf::SymbolTable table = kernel_symbols(*module_);
  HashMap<std::string_view, std::uint64_t> marks;
  for (std::size_t index = 0; index < table.size(); ++index) {
    const elf::Symbol symbol = table[index];
    if (symbol.type == STT_NOTYPE && symbol.is_defined && symbol.name[0] == '_')
      marks[symbol.name] = symbol.value;
  }
  if (!marks.contains("_text"))
    throw Error(ErrorCode::unsupported, "this kernel has no symbol _text", {table.file().path()});
  const auto mark = [&](std::string_view name) -> std::uint64_t {
    const auto found = marks.find(name);
    return found != marks.end() ? found->second : 0;
  };
  text_ = mark("_text");
  for (const std::string_view name : {"noinstr", "kprobes", "entry"}) {
    const std::uint64_t begin = mark(format("__{}_text_start", name));
    forbidden_.push_back({name, begin, mark(format("__{}_text_end", name))});
  }
  // Each entry starts with the distance from itself to the instruction.
  for (const auto& [name, size] : {std::pair("__jump_table", 16U), {"static_call_sites", 8U}}) {
    const std::uint64_t begin = mark(format("__start_{}", name));
    const std::uint64_t length = mark(format("__stop_{}", name)) - begin;
    const Bytes bytes = module_->binary().loaded_bytes(begin);
    for (std::size_t at = 0; at + size <= std::min(length, bytes.size()); at += size)
      patched_.push_back(begin + at + static_cast<std::uint64_t>(load<std::int32_t>(&bytes[at])));
  }
  std::ranges::sort(patched_);
}

void Target::read_kernel_module() {
  kind_ = Kind::kernel_module;
  const elf::File& file = module_->binary();
  if (!has_section(file, ".gnu.linkonce.this_module")) {
    throw Error(ErrorCode::wrong_format, "an object file cannot be probed; give the linked program",
                {file.path()});
  }
  std::string stated = stated_module_name(file);
  name_ = stated.empty() ? name_.substr(0, name_.find('.')) : std::move(stated);
  std::ranges::replace(name_, '-', '_');
  // Unlike a symbol's, it may start with a digit.
  if (!is_plain_symbol('_' + name_))
    throw Error(ErrorCode::malformed, "the module's name is no identifier", {file.path()});

  const elf::SymbolTable table = kernel_symbols(*module_);
  HashMap<std::string_view, unsigned> uses;
  for (std::size_t index = 0; index < table.size(); ++index) ++uses[table[index].name];
  for (std::size_t index = 0; index < table.size(); ++index) {
    const elf::Symbol symbol = table[index];
    if (symbol.section == nullptr || !symbol.section->is_loaded() || uses[symbol.name] != 1 ||
        (symbol.type != STT_FUNC && symbol.type != STT_OBJECT) || !is_plain_symbol(symbol.name)) {
      continue;
    }
    anchors_.push_back({symbol.name, symbol.value, symbol.size, section_at(symbol.value),
                        symbol.binding == STB_GLOBAL});
  }
  std::ranges::stable_sort(anchors_, {}, &Anchor::address);
}

void Target::read_program() {
  const elf::File& file = module_->binary();
  if (std::ranges::any_of(file.sections(), [](const elf::Section& section) {
        return section.is_code() && section.type == SHT_NOBITS;
      })) {
    throw Error(ErrorCode::wrong_format,
                "this is a debug file, and a uprobe is set in the binary that runs; give that, and "
                "this one with --debug-file",
                {file.path()});
  }
  path_ = std::filesystem::absolute(module_->search().anchored(file.path()));
  for (std::size_t at = 0; (at = path_.find("/./", at)) != std::string::npos;) path_.erase(at, 2);
}

void Target::check_path() const {
  // The kernel counts Latin-1's no-break space as a blank, and `#` starts a comment.
  if (std::ranges::any_of(path_, [](unsigned char byte) {
        return byte <= ' ' || byte == '#' || byte == 0x7f || byte == 0xa0;
      })) {
    throw Error(ErrorCode::unsupported,
                "the kernel cannot take a path with a blank, a control character, '#' or the byte "
                "0xa0; give a symbolic link that has none",
                {path_});
  }
}

const elf::Section* Target::section_at(std::uint64_t address) const {
  for (const elf::Section& section : module_->binary().sections()) {
    if (section.is_loaded() && section.holds(address)) return &section;
  }
  return nullptr;
}

const Target::Anchor* Target::anchor_for(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(anchors_, address, {}, &Anchor::address);
  if (after == anchors_.begin()) return nullptr;
  const Anchor& anchor = *std::prev(after);
  return anchor.section == section_at(address) ? &anchor : nullptr;
}

std::uint64_t Target::file_offset(std::uint64_t address) const {
  for (const elf::Segment& segment : module_->binary().segments()) {
    if (segment.type == PT_LOAD && address - segment.address < segment.file_size)
      return segment.offset + (address - segment.address);
  }
  throw Refusal(format("needs the address {:#x}, which is not loaded from the file", address));
}

std::string_view Target::obstacle_at(std::uint64_t address) const {
  const elf::File& file = module_->binary();
  if (kind_ == Kind::user && registers_->refuses_uprobe(file.loaded_bytes(address)))
    return "is an instruction that uprobes refuse, as they do any with a lock or segment prefix";
  if (std::ranges::binary_search(patched_, address))
    return "is a jump label or a static call, which the kernel patches";
  if (kind_ == Kind::kernel && file.machine() == EM_X86_64 &&
      as_text(file.loaded_bytes(address)).starts_with("\x0f\x0b")) {
    return "is the trap of a BUG or WARN, where the kernel forbids probes";
  }
  return {};
}

std::string Target::place(const Site& site) const {
  if (const std::string_view obstacle = obstacle_at(site.address); !obstacle.empty())
    throw Refusal(obstacle);
  if (kind_ == Kind::user) {
    std::string place = format("{}:{:#x}", path_, file_offset(site.address));
    if (site.marker && site.marker->semaphore != 0)
      place += format("({:#x})", file_offset(site.marker->semaphore));
    return place;
  }

  const elf::Section* section = section_at(site.address);
  const std::string_view section_name = section != nullptr ? section->name : "";
  if (section_name.starts_with(".init"))
    throw Refusal("is in code that is freed after initialization");
  if (kind_ == Kind::kernel_module) {
    if (section_name == ".noinstr.text" || section_name == ".kprobes.text")
      throw Refusal(format("is in {}, where the kernel forbids probes", section_name));
    const Anchor* anchor = anchor_for(site.address);
    if (anchor == nullptr) throw Refusal("follows no symbol whose name is unique in the module");
    return format("{}:{}+{}", name_, anchor->name, site.address - anchor->address);
  }
  if (section_name != ".text" || site.address < text_)
    throw Refusal("is outside the kernel's lasting code");
  for (const ForbiddenCode& code : forbidden_) {
    if (site.address >= code.begin && site.address < code.end)
      throw Refusal(format("is in {} code, where the kernel forbids probes", code.name));
  }
  return format("_text+{}", site.address - text_);
}

std::string Target::kernel_data(std::uint64_t address) const {
  const elf::Section* section = section_at(address);
  if (section == nullptr) throw Refusal("lies outside the file's sections");
  if (section->name.starts_with(".data..percpu"))
    throw Refusal("is a per-CPU variable, whose address a probe cannot compute");
  if (section->name.starts_with(".init")) throw Refusal("is freed after initialization");
  if (kind_ == Kind::kernel && address >= text_) return format("_text+{}", address - text_);

  // A fetch cannot say which module it means, and takes the first symbol of the name.
  const Anchor* anchor = anchor_for(address);
  if (anchor == nullptr || address - anchor->address >= anchor->size)
    throw Refusal("has no symbol that a probe could name");
  if (!anchor->is_global) {
    throw Refusal(
        format("is static, and a probe would take any symbol of that name; if "
               "/proc/kallsyms has only one, write @{}+{}",
               anchor->name, address - anchor->address));
  }
  return format("{}+{}", anchor->name, address - anchor->address);
}

}  // namespace dverg::probe
