#include "dverg/address_index.h"

#include <unistd.h>

#include <chrono>
#include <thread>

#include "base/descriptor.h"
#include "module/index_store.h"
#include "symbolize/index_builder.h"

namespace dverg {
namespace {

std::vector<IndexInfo> remove_all(const std::vector<std::string>& paths) {
  std::vector<IndexInfo> removed;
  for (const std::string& path : paths) {
    IndexInfo info = module::inspect_index(path);
    if (::unlink(path.c_str()) == 0) {
      removed.push_back(std::move(info));
    } else if (errno != ENOENT) {
      throw io_error(path);
    }
  }
  return removed;
}

}  // namespace

std::string index_folder() { return module::index_folder(); }

IndexInfo write_index(const std::string& path, const ModuleOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  ModuleOptions plain = options;
  plain.prefix_map.clear();
  const module::Module module(std::make_unique<elf::File>(path), plain);
  if (module.debug() == nullptr) {
    const std::vector<Error> warnings = module.warnings().take();
    if (!warnings.empty()) throw Error(warnings.front());
    throw Error(ErrorCode::missing_file,
                "no debug info to index; 'dverg info' lists the places tried", {.file = path});
  }
  module::prepare_index_folder();

  const std::string& dwarf_file = module.debug()->elf().path();
  const std::string stamp = module::stamp_of(dwarf_file);
  module::IndexWriter writer;
  symbolize::build_index(module, writer);
  // Files are dated by the kernel's tick. A change that follows must not share that of the last.
  constexpr std::chrono::milliseconds longest_tick(10);
  std::this_thread::sleep_until(start + longest_tick);
  const module::index_format::Origin origin = module::take_origin(module);
  if (origin.dwarf_stamp != stamp) {
    throw Error(ErrorCode::mismatch, "it changed while it was indexed", {.file = dwarf_file});
  }

  IndexInfo info{.path = module::index_path(dwarf_file),
                 .dwarf_file = origin.dwarf_file,
                 .build_id = origin.build_id,
                 .warnings = origin.warnings};
  const std::vector<std::string_view> parts = writer.finish(origin);
  for (const std::string_view part : parts) info.size += part.size();
  module::store_index(info.path, parts);
  return info;
}

std::vector<IndexInfo> list_indexes() {
  std::vector<IndexInfo> all;
  for (const std::string& path : module::index_paths(false)) {
    all.push_back(module::inspect_index(path));
  }
  return all;
}

std::vector<IndexInfo> clear_indexes() { return remove_all(module::index_paths(true)); }

std::vector<IndexInfo> clear_index(const std::string& path, const ModuleOptions& options) {
  if (module::index_folder().empty()) return {};
  // A binary that was indexed before it was stripped has its own, beside that of its debug file.
  std::vector<std::string> paths{module::index_path(path)};
  try {
    const module::Module module(std::make_unique<elf::File>(path), options);
    if (module.debug() != nullptr)
      paths.push_back(module::index_path(module.debug()->elf().path()));
  } catch (const Error&) {
    // An index may outlive its file.
    if (module::stamp_of(paths.front()).empty()) throw;
  }
  return remove_all(paths);
}

}  // namespace dverg
