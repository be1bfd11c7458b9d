#include "capture/kernel_images.h"

#include <algorithm>

#include "base/format.h"
#include "base/spelling.h"
#include "module/module.h"

namespace dverg::capture {
namespace {

using module::Image;
using module::SymbolList;

constexpr std::string_view kernel_name = "[kernel.kallsyms]";

// "/lib/modules/.../dm-mod.ko.xz" is "[dm_mod]" to kallsyms.
std::string owner_of(const std::string& path) {
  if (path.starts_with('[')) return path;
  std::string name(base_name(path));
  name.resize(std::min(name.size(), name.rfind(".ko")));
  std::ranges::replace(name, '-', '_');
  return "[" + name + "]";
}

// The kernel lays out a module's code in the order of its sections, but moves some elsewhere. Up
// to the first of those, offsets are the file's addresses.
std::uint64_t plainly_placed_size(const elf::File& file) {
  std::uint64_t size = 0;
  for (const elf::Section& section : file.sections()) {
    if (!section.is_code() || section.size == 0) continue;
    if (!section.name.starts_with(".text") ||
        section.address != align_up(size, section.alignment)) {
      break;
    }
    size = section.address + section.size;
  }
  return size;
}

std::optional<std::uint64_t> address_in(const module::Module& vmlinux, std::string_view name) {
  const elf::File* file = vmlinux.symbols_file();
  const elf::Section* section = file != nullptr ? file->find_section(SHT_SYMTAB) : nullptr;
  if (section == nullptr) return std::nullopt;
  const elf::SymbolTable symbols(*file, *section);
  for (std::size_t i = symbols.size(); i-- != 0;) {  // global symbols come last
    if (symbols[i].name == name) return symbols[i].value;
  }
  return std::nullopt;
}

}  // namespace

// Opens the images, on whichever thread first needs one.
class KernelImages::Names {
 public:
  Names(NamedFiles named, const RecordingFacts& facts, const MappingRecord& kernel,
        std::shared_ptr<module::ModuleFinder> finder)
      : facts_{.host = facts.host,
               .release = facts.release,
               .machine = facts.machine,
               .kernel_build_id =
                   kernel.file.build_id.empty() ? facts.kernel_build_id : kernel.file.build_id},
        finder_(std::move(finder)),
        reference_(kernel.file.path.substr(kernel_name.size())),
        reference_address_(kernel.offset),
        end_(kernel.end),
        named_(std::move(named)) {}

  const std::string& build_id() const { return facts_.kernel_build_id; }

  Image::Contents open_kernel() const {
    // The id may have come with the mapping, after the named file was opened.
    const auto vmlinux = named_.vmlinux ? finder_->open(named_.vmlinux->binary().path(), build_id())
                                        : find_by_id("", build_id(), vmlinux_paths());
    const auto stated = vmlinux ? address_in(*vmlinux, reference_) : std::nullopt;
    if (stated && reference_address_ != 0) {
      return {.module = vmlinux, .base_address = *stated - reference_address_};
    }
    if (const std::optional<std::uint64_t> distance = slide()) {
      return {.symbols = std::make_shared<SymbolList>(list()->functions("", *distance, end_))};
    }
    throw Error(
        ErrorCode::missing_file,
        reference_address_ == 0
            ? "the kernel's address was hidden from perf: name a copy of that boot's "
              "/proc/kallsyms with --kallsyms"
            : "no symbols of this kernel were found: name them with --vmlinux or --kallsyms",
        {.file = std::string(kernel_name)});
  }

  Image::Contents open_module(const MappingRecord& mapping) const {
    const std::string& path = mapping.file.path;
    Image::Contents contents{.base_address = 0};
    const std::string plain_path = path.substr(0, path.rfind(".ko")) + ".ko";
    contents.module = find_by_id(path, mapping.file.build_id, {"/usr/lib/debug" + plain_path});
    if (contents.module) contents.code_size = plainly_placed_size(contents.module->binary());

    // Each boot puts a module somewhere else, so the list must show it where the recording does.
    constexpr std::uint64_t page_size = 4096;
    if (slide() == 0U) {
      const auto functions = list()->functions(owner_of(path), 0, mapping.end);
      if (!functions.empty() && functions.front().address - mapping.begin < page_size) {
        contents.symbols = std::make_shared<SymbolList>(functions);
      }
    }
    if (contents.module || contents.symbols) return contents;
    throw Error(ErrorCode::missing_file,
                "no symbols of this module were found: name them with --kallsyms", {.file = path});
  }

 private:
  std::vector<std::string> vmlinux_paths() const {
    const std::string& release = facts_.release;
    return {"/usr/lib/debug/boot/vmlinux-" + release,
            "/usr/lib/debug/lib/modules/" + release + "/vmlinux", "/boot/vmlinux-" + release,
            "/lib/modules/" + release + "/build/vmlinux"};
  }

  // Null if there is none. Without an id nothing shows that a file is the right one.
  std::shared_ptr<const module::Module> find_by_id(const std::string& path, const std::string& id,
                                                   std::vector<std::string> paths) const {
    if (id.size() < 4) return nullptr;
    const ModuleOptions& options = finder_->options();
    const std::string by_id = format("/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2));
    paths.push_back("/usr/lib/debug" + by_id);
    for (std::string& each : paths) each.insert(0, options.sysroot);
    for (const std::string& folder : options.debug_dirs) paths.push_back(folder + by_id);
    try {
      return finder_->find({.path = path, .build_id = id}, std::move(paths));
    } catch (const Error&) {
      return nullptr;
    }
  }

  // Null if there is none.
  const Kallsyms* list() const {
    const auto find = [&]() -> std::shared_ptr<const Kallsyms> {
      if (named_.list) return named_.list;
      for (const std::string& path :
           {std::string(facts_.is_from_running_kernel() ? "/proc/kallsyms" : ""),
            module::in_perf_cache(build_id(), "kallsyms")}) {
        try {
          if (path.empty()) continue;
          auto list = std::make_shared<const Kallsyms>(path);
          // Builds may share a release, so without an id the list must fit where it is.
          if (!build_id().empty() || list->address_of(reference_) == reference_address_)
            return list;
        } catch (const Error&) {
          continue;
        }
      }
      return nullptr;
    };
    return list_.get(find).get();
  }

  // From the list's addresses to the recording's. None if there is no list, or no way to tell.
  std::optional<std::uint64_t> slide() const {
    if (reference_address_ == 0)
      return named_.list ? std::optional<std::uint64_t>(0) : std::nullopt;
    const auto listed = list() != nullptr ? list()->address_of(reference_) : std::nullopt;
    return listed ? std::optional(reference_address_ - *listed) : std::nullopt;
  }

  RecordingFacts facts_;
  std::shared_ptr<module::ModuleFinder> finder_;
  std::string reference_;
  std::uint64_t reference_address_;  // 0 if perf was not allowed to see it
  std::uint64_t end_;
  NamedFiles named_;
  Lazy<std::shared_ptr<const Kallsyms>> list_;
};

KernelImages::KernelImages(const RecordingOptions& options, const RecordingFacts& facts,
                           module::ImageCache& images)
    : facts_(&facts), images_(&images) {
  if (!options.vmlinux.empty()) {
    named_.vmlinux = images.finder()->open(options.vmlinux, facts.kernel_build_id);
  }
  if (!options.kallsyms.empty()) named_.list = std::make_shared<const Kallsyms>(options.kallsyms);
}

void KernelImages::map(MappingRecord mapping) {
  module::FileIdentity& file = mapping.file;
  if (file.path.starts_with(kernel_name)) {
    if (mapping.offset == 0) {
      mapping.begin = 0;
      mapping.end = ~std::uint64_t{0};
    }
    names_ = std::make_shared<const Names>(named_, *facts_, mapping, images_->finder());
    auto image = std::make_shared<const Image>(Image::Kind::kernel, std::string(kernel_name),
                                               names_->build_id(),
                                               [names = names_] { return names->open_kernel(); });
    space_.map({mapping.begin, mapping.end, mapping.begin, images_->add(std::move(image))});
  } else if (names_ && mapping.begin != 0) {
    if (file.build_id.empty()) file.build_id = facts_->build_id_of(file.path);
    auto image = std::make_shared<const Image>(
        Image::Kind::kernel, file.path, file.build_id,
        [names = names_, mapping] { return names->open_module(mapping); });
    space_.map({mapping.begin, mapping.end, 0, images_->add(std::move(image))});
  }
}

void KernelImages::change_symbol(const Record& record) {
  Fields fields(record.body());
  const std::uint64_t address = fields.u64();
  const std::uint64_t size = std::min<std::uint64_t>(fields.u32(), ~address);
  fields.skip(2);  // what made it
  if ((fields.u16() & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) != 0) {
    space_.unmap(address, address + size);
    return;
  }
  const std::string name(fields.string());
  auto open = [=] {
    const SymbolList::Entry entry{address, size, name};
    return Image::Contents{.symbols = std::make_shared<SymbolList>(std::span(&entry, 1))};
  };
  auto image = std::make_shared<const Image>(Image::Kind::kernel, name, "", std::move(open));
  space_.map({address, address + size, 0, images_->add(std::move(image))});
}

}  // namespace dverg::capture
