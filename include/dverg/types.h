// The types of a program, without duplicates, from whichever format it has them in.
//
// Ownership: `Types` is a cheap, shared handle. Views that it returns stay valid while any copy
// lives. Threads: it never changes, and may be used from any thread.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/export.h"
#include "dverg/module.h"
#include "dverg/type_kind.h"

namespace dverg {

namespace engine {
struct TypeSource;
}

enum class TypeFormat : std::uint8_t { dwarf, ctf, btf };

struct TypeOptions {
  // By default DWARF, as it says most, or else whatever the file has.
  std::optional<TypeFormat> format{};
  // Names or globs, such as "task_struct", "struct sock" and "std::vector<*>". If there are any,
  // only the types that they match, with all that those hold by value, need be read, which is much
  // quicker.
  std::vector<std::string> only{};
  // Also read the types of functions and variables.
  bool symbols = true;
  // For split BTF, such as a kernel module's: its base, as raw BTF or an ELF file.
  std::string base{};
};

struct TypeSummary {
  TypeKind kind = TypeKind::unknown;
  std::string_view name{};              // empty if it has none
  std::string spelling{};               // "struct node", "const char *"
  std::optional<std::uint64_t> size{};  // in bytes; empty if it is incomplete
};

class DVERG_API Types {
 public:
  // Both throw `Error` if the file is unusable or has no types. `open` takes an ELF file, raw BTF,
  // or CTF by itself: a dictionary or an archive, gzipped or not. Several dictionaries are merged.
  static Types open(const std::string& path, const TypeOptions& options = {},
                    const ModuleOptions& module_options = {});
  static Types of(const Module& module, const TypeOptions& options = {});

  const std::string& path() const;
  TypeFormat format() const;
  // Their ids run from 1 to this.
  TypeId count() const;
  // Throws `Error` if there is no such id.
  TypeSummary summary(TypeId id) const;
  // How many units of DWARF were damaged or missing. Their types may be lost.
  std::uint64_t damaged_units() const;
  // Damage that did not stop the reading, since the last call.
  std::vector<Error> take_warnings() const;

  // For the library's own use.
  explicit Types(std::shared_ptr<const engine::TypeSource> state) : state_(std::move(state)) {}
  const engine::TypeSource& state() const { return *state_; }

 private:
  std::shared_ptr<const engine::TypeSource> state_;
};

}  // namespace dverg
