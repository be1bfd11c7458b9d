#include "process.h"

#include <fcntl.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/format.h"
#include "module/address_space.h"
#include "module/module.h"
#include "support/scratch_folder.h"

namespace dverg::test {

Process::Process(pid_t pid, const Module& program, ModuleOptions options)
    : folder_(format("/proc/{}/", pid)),
      memory_(open((folder_ + "mem").c_str(), O_RDONLY | O_CLOEXEC)),
      program_(program),
      options_(std::move(options)),
      modules_{{program.path(), program}},
      space_(AddressSpaceBuilder().snapshot()) {
  if (!memory_) throw io_error(folder_ + "mem");
  read_mappings();
}

std::span<std::uint8_t> Process::read_some(std::uint64_t address,
                                           std::span<std::uint8_t> into) const {
  const ssize_t count = pread(memory_.get(), into.data(), into.size(), static_cast<off_t>(address));
  return into.first(std::max<ssize_t>(count, 0));
}

bool Process::read(std::uint64_t address, std::span<std::uint8_t> into) const {
  return read_some(address, into).size() == into.size();
}

std::uint64_t Process::number_at(std::uint64_t address, std::size_t size) const {
  std::uint64_t number = 0;
  read_some(address, {reinterpret_cast<std::uint8_t*>(&number), size});
  return number;
}

void Process::expect_code_at(std::uint64_t address) {
  if (space_.state().find(address) == nullptr) read_mappings();
}

bool Process::is_anonymous_code(std::uint64_t address) const {
  const module::Mapping* mapping = space_.state().find(address);
  return mapping != nullptr && mapping->image->module() == nullptr;
}

// QEMU does not execute the guest's pages, so any that cannot be written may be code.
void Process::read_mappings() {
  AddressSpaceBuilder builder;
  std::ifstream maps(folder_ + "maps");
  for (std::string line; std::getline(maps, line);) {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::uint64_t offset = 0;
    char dash = 0;
    std::string access;
    std::string unused;
    std::string path;
    std::istringstream fields(line);
    fields >> std::hex >> begin >> dash >> end >> access >> offset >> unused >> unused;
    std::getline(fields >> std::ws, path);

    const elf::File& program = program_.state()->binary();
    if (path == program.path() && entry_point_ == 0) {
      entry_point_ = program.entry_point() + (program.type() == ET_DYN ? begin : 0);
    }
    if (!access.starts_with(program.machine() == EM_AARCH64 ? "r-" : "r-x")) continue;
    if (path.empty()) {
      builder.map_anonymous(begin, end);
    } else if (const std::optional<Module>& module = module_at(path, begin, end)) {
      builder.map(begin, end, offset, *module);
    }
  }
  space_ = builder.snapshot();
}

// Empty unless it is code for the program's machine.
const std::optional<Module>& Process::module_at(const std::string& path, std::uint64_t begin,
                                                std::uint64_t end) {
  const auto [entry, is_new] = modules_.try_emplace(path);
  std::optional<Module>& module = entry->second;
  if (!is_new) return module;
  if (path == "[vdso]") {
    std::string bytes(end - begin, 0);
    read(begin, {reinterpret_cast<std::uint8_t*>(bytes.data()), bytes.size()});
    module = Module::open(ScratchFolder().write("vdso", bytes), options_);
  } else if (path.starts_with('/') && !path.ends_with("/ld.so.cache")) {
    module = Module::open(path, options_);
  }
  if (module && module->state()->binary().machine() != program_.state()->binary().machine()) {
    module.reset();
  }
  return module;
}

std::string Process::module_name(std::uint64_t address) const {
  const std::optional place = space_.locate(address);
  return place ? std::filesystem::path(place->module.path()).filename() : "";
}

std::string Process::describe(std::uint64_t address) const {
  const std::optional place = space_.locate(address);
  if (!place) return format("{:#x}", address);
  const auto symbols = place->module.state()->symbols().at(place->address);
  return format("{}+{:#x} {}", module_name(address), place->address,
                symbols.empty() ? "?" : symbols.front().name);
}

}  // namespace dverg::test
