// What a probe is set in: the kernel, one of its modules, or a program or library. That decides how
// a definition names an instruction, and how a fetch argument reaches a global.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "arch/probe_registers.h"
#include "elf/interposition.h"
#include "module/module.h"
#include "probe/site.h"

namespace dverg::probe {

// Something sound that the kernel cannot do. It costs one value or one site. The reason follows
// "it": "is in xmm0".
class Refusal : public Error {
 public:
  explicit Refusal(std::string_view reason) : Error(ErrorCode::unsupported, reason) {}
};

// It borrows the module. Any thread may use it.
class Target {
 public:
  enum class Kind : std::uint8_t { kernel, kernel_module, user };

  // Throws `Error` if the file cannot be probed.
  explicit Target(const module::Module& module);

  Kind kind() const { return kind_; }
  const module::Module& module() const { return *module_; }
  const arch::ProbeRegisters& registers() const { return *registers_; }
  // Of a kernel module, or else of the file.
  const std::string& name() const { return name_; }

  // Throws `Error` unless a definition can hold the file's path.
  void check_path() const;
  // Why no probe can be set on this very instruction; it follows "it". Empty if one can.
  std::string_view obstacle_at(std::uint64_t address) const;
  // "_text+4096", "ext4:ext4_sync_fs+5", "/usr/bin/app:0x1139(0x4028)". Throws `Refusal`.
  std::string place(const Site& site) const;
  // "_text+4096", for a fetch from the kernel or a module. Throws `Refusal`.
  std::string kernel_data(std::uint64_t address) const;
  const elf::IndirectData& indirect_data() const { return indirect_data_; }

 private:
  struct Anchor {
    std::string_view name;
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    const elf::Section* section = nullptr;
    bool is_global = false;
  };
  struct ForbiddenCode {
    std::string_view name;
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
  };

  void read_kernel();
  void read_kernel_module();
  void read_program();
  const elf::Section* section_at(std::uint64_t address) const;
  const Anchor* anchor_for(std::uint64_t address) const;
  std::uint64_t file_offset(std::uint64_t address) const;

  const module::Module* module_;
  const arch::ProbeRegisters* registers_;
  Kind kind_ = Kind::user;
  std::string name_;
  std::string path_;
  std::uint64_t text_ = 0;  // the address of `_text`
  std::vector<ForbiddenCode> forbidden_;
  std::vector<std::uint64_t> patched_;  // the kernel's jump labels and static calls
  std::vector<Anchor> anchors_;         // a module's symbols of unique names, by address
  elf::IndirectData indirect_data_{module_->binary()};
};

}  // namespace dverg::probe
