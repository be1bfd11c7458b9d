// An ELF file as one process has loaded it. Its first page, which even a core holds, tells which
// build it is and where its segments lie.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "capture/process_map.h"
#include "elf/file.h"

namespace dverg::capture {

class LoadedFile {
 public:
  // `first` is the file's lowest area.
  LoadedFile(MemoryArea first, std::shared_ptr<const Memory> memory, const ModuleOptions& options);

  const MemoryArea& first_area() const { return first_; }
  // False if it may be any kind of file.
  bool has_header() const { return header_ != nullptr; }

  // Whether the area belongs to this load of this file.
  bool owns(const MemoryArea& area) const;
  // For an area that it owns. If nothing tells, the area may be code.
  bool is_code(const MemoryArea& area) const;
  // The offset in the file of the code that belongs at this address.
  std::optional<std::uint64_t> code_offset(std::uint64_t address) const;

  // To the finder's search it adds what only the process's memory allows: it checks a file that
  // has no build id, and makes up for one that is gone.
  std::shared_ptr<const module::Image> image(std::shared_ptr<module::ModuleFinder> finder,
                                             std::vector<std::string> first_paths) const;

 private:
  bool places(const elf::Segment& segment, const MemoryArea& area) const;
  std::shared_ptr<const module::Module> find(module::ModuleFinder& finder,
                                             const std::vector<std::string>& first_paths) const;
  std::shared_ptr<const module::Module> open(module::ModuleFinder& finder,
                                             const std::vector<std::string>& first_paths) const;
  bool starts_like(const elf::File& file) const;
  std::unique_ptr<elf::File> copy_from_memory() const;

  MemoryArea first_;
  std::shared_ptr<const Memory> memory_;
  std::shared_ptr<const elf::File> header_;
  bool header_is_from_memory_ = false;
  bool may_be_elf_ = true;
  std::uint64_t bias_ = 0;  // from the file's addresses to the process's
  std::string path_;
  std::string build_id_;
};

}  // namespace dverg::capture
