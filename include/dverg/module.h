// A module is one ELF file together with its debug files.
//
// Ownership: `Module` is a cheap, shared handle. Views that it returns stay valid while any copy,
// or any object made from one, is alive.
// Threads: every method may be called from any thread at any time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/error.h"
#include "dverg/export.h"
#include "dverg/module_options.h"

namespace dverg {

namespace module {
class Module;
}

struct SectionInfo {
  std::string_view name;
  // In a relocatable file, .text is placed at 0 and the other loaded sections follow it.
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  bool loaded = false;
  bool executable = false;
  bool compressed = false;
};

struct SymbolInfo {
  std::string_view name;  // as stored, so mangled
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  bool code = false;
};

struct ModuleInfo {
  std::string build_id;       // lower-case hex; empty if there is none
  std::string machine;        // "x86-64", "aarch64", "i386", ...
  std::string_view kind;      // "executable", "shared object", "relocatable" or "core"
  unsigned address_size = 0;  // in bytes
  bool big_endian = false;
  std::string dwarf_file;    // the file whose DWARF is used; empty if there is none
  std::string symbols_file;  // the file whose symbol table is used; empty if there is none
};

class DVERG_API Module {
 public:
  // Reads only headers; all else is read when first needed. Throws `Error` if the file is
  // missing, truncated or not ELF. A file without debug info opens, with a warning.
  static Module open(const std::string& path, const ModuleOptions& options = {});

  const std::string& path() const;
  ModuleInfo info() const;
  std::vector<SectionInfo> sections() const;

  // Every debug file tried, in order. Also looks for the alt file and all split DWARF files.
  std::vector<DebugFileAttempt> debug_files() const;

  // The address at which the byte at this offset of the file is loaded.
  std::optional<std::uint64_t> address_of_file_offset(std::uint64_t offset) const;

  // The symbols of this name, at distinct addresses, lowest first. The name may be mangled,
  // demangled, or demangled without its parameters.
  std::vector<SymbolInfo> symbols_named(std::string_view name) const;
  // A few symbol names that are spelled nearly like `name`, nearest first.
  std::vector<std::string> symbols_near(std::string_view name) const;

  // The bytes that its tables and inflated sections take now. Mapped files do not count: the
  // kernel can drop their pages at any time.
  std::size_t memory_use() const;

  // Damage found and files missed since the last call, each once, in a fixed order. They did not
  // stop the work: a damaged unit costs only that unit. Cheap when there are none.
  std::vector<Error> take_warnings() const;

  // For the library's own use.
  explicit Module(std::shared_ptr<const module::Module> state) : state_(std::move(state)) {}
  const std::shared_ptr<const module::Module>& state() const { return state_; }

 private:
  std::shared_ptr<const module::Module> state_;
};

}  // namespace dverg
