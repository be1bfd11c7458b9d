#include "module/debug_data.h"

#include <ranges>

#include "base/format.h"
#include "dwarf/unit.h"

namespace dverg::module {
namespace {

dwarf::Sections sections_of(const elf::File& file, bool is_split, Warnings& warnings) {
  const auto find = [&](std::string_view name) -> const Region& {
    // A damaged section costs only the questions that need it.
    const Region* region = nullptr;
    return warnings.guard([&] { region = &file.contents(name); }) ? *region : file.contents("");
  };
  return {find, is_split};
}

}  // namespace

struct DebugData::Companion {
  std::unique_ptr<elf::File> elf;
  std::optional<dwarf::File> file;

  void read(const elf::File& from, bool is_split, const DebugData& owner) {
    file.emplace(sections_of(from, is_split, owner.warnings()), owner);
  }
  std::size_t memory_use() const {
    return sizeof *this + elf->memory_use() + (file ? file->memory_use() : 0);
  }
};

DebugData::DebugData(const elf::File& dwarf_file, Services services)
    : elf_(&dwarf_file),
      services_(services),
      code_(dwarf_file),
      file_(sections_of(dwarf_file, dwarf_file.find_section(".debug_info") == nullptr,
                        services.warnings),
            *this),
      unit_map_(file_) {}

DebugData::~DebugData() = default;

const dwarf::VariableIndex& DebugData::variables() const {
  return variables_.get([&] { return dwarf::VariableIndex(file_); });
}

void DebugData::map_source_path(std::string& path) const {
  for (const auto& [from, to] : std::views::reverse(services_.options.prefix_map)) {
    // A prefix is a run of whole components: /src does not match /src2.
    if (!path.starts_with(from)) continue;
    const bool ends_component = from.ends_with('/') || path[from.size()] == '/';
    if (!ends_component && path.size() != from.size()) continue;
    std::string_view rest = std::string_view(path).substr(from.size());
    if (rest.starts_with('/')) rest.remove_prefix(1);
    const bool needs_slash = !to.empty() && !to.ends_with('/') && !rest.empty();
    path = to + (needs_slash ? "/" : "") + std::string(rest);
    return;
  }
}

const dwarf::File* DebugData::find_alt_file() const {
  const auto& alt = alt_.get([&]() -> std::unique_ptr<Companion> {
    const std::optional<elf::AltLink> link = elf::alt_link(*elf_);
    if (!link) return nullptr;
    auto found = std::make_unique<Companion>();
    found->elf = services_.search.find_alt_file(*elf_, *link);
    if (found->elf) {
      found->read(*found->elf, false, *this);
      return found;
    }
    warnings().add({ErrorCode::missing_file,
                    format("its alt file {} was not found, so some names are unknown; "
                           "'dverg info' lists the places tried",
                           link->path),
                    {.file = elf_->path()}});
    return nullptr;
  });
  return alt && alt->file ? &*alt->file : nullptr;
}

std::unique_ptr<DebugData::Companion> DebugData::find_package() const {
  auto package = std::make_unique<Companion>();
  for (const std::string& path : services_.search.package_paths(*elf_)) {
    package->elf = services_.search.try_file(path, "package", [&](const elf::File& file) {
      if (file.find_section(".debug_cu_index") == nullptr) {
        throw Error(ErrorCode::wrong_format, "it has no unit index");
      }
      package->read(file, true, *this);
      return "its units are taken where their ids match";
    });
    if (package->elf) return package;
  }
  return nullptr;
}

const dwarf::Unit* DebugData::find_split_unit(const dwarf::SplitLink& link) const {
  const auto& package = package_.get([&] { return find_package(); });
  const dwarf::Unit* unit = nullptr;
  if (package && package->file)
    warnings().guard([&] { unit = package->file->split_unit(link.id); });
  if (unit != nullptr) return unit;

  for (const std::string& path : services_.search.split_file_paths(*elf_, link)) {
    auto split = std::make_unique<Companion>();
    split->elf = services_.search.try_file(path, "split unit", [&](const elf::File& file) {
      split->read(file, true, *this);
      unit = split->file->split_unit(link.id);
      if (unit != nullptr) return "its unit id matches";
      throw Error(ErrorCode::mismatch, format("it has no unit with the id {:#x}", link.id));
    });
    if (!split->elf) continue;
    const std::scoped_lock lock(split_files_mutex_);
    split_files_.push_back(std::move(split));
    return unit;
  }
  warnings().add(
      {ErrorCode::missing_file,
       format("split DWARF file {} is missing or of another build, so its types and inlined "
              "calls are unknown; 'dverg info' lists the places tried",
              link.path),
       {.file = elf_->path()}});
  return nullptr;
}

std::size_t DebugData::memory_use() const {
  std::size_t bytes = sizeof *this + file_.memory_use();
  if (const auto* variables = variables_.if_built()) bytes += variables->memory_use();
  for (const auto* companion : {alt_.if_built(), package_.if_built()}) {
    if (companion != nullptr && *companion) bytes += (*companion)->memory_use();
  }
  const std::scoped_lock lock(split_files_mutex_);
  for (const auto& split : split_files_) bytes += split->memory_use();
  return bytes;
}

}  // namespace dverg::module
