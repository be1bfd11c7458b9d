// Where address indexes are kept, and the checks that one must pass.
//
// An index is named after the real path of its DWARF file, so that of a new build replaces the
// old. The name proves nothing: an index is taken only if its origin is this very file.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/address_index.h"
#include "module/index_format.h"
#include "module/module.h"

namespace dverg::module {

// Changes with the sources that answers depend on. The build generates it.
std::string_view source_digest();

// Empty if the environment names none.
std::string index_folder();
std::string index_path(const std::string& dwarf_file);
// Every index in the folder, sorted. With `unfinished`, also what interrupted writers left.
std::vector<std::string> index_paths(bool unfinished);

// Null unless the module has one that fits. Its warnings are added to the module's.
std::shared_ptr<const AddressIndex> open_index(const Module& module);
// These two read all of it. The first is empty if there is no such file.
std::optional<DebugFileAttempt> explain_index(const Module& module);
IndexInfo inspect_index(const std::string& path);

// Changes whenever the file does. Empty if there is no such file.
std::string stamp_of(const std::string& path);
// For a module with DWARF, once all its units have been read. Takes its warnings.
index_format::Origin take_origin(const Module& module);

// Makes the folder. Throws `Error` unless look-ups would trust what is written there.
void prepare_index_folder();
void store_index(const std::string& path, std::span<const std::string_view> parts);

}  // namespace dverg::module
