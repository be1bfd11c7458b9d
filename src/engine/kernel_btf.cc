#include "dverg/kernel_btf.h"

#include "btf/kernel.h"
#include "elf/section_writer.h"

namespace dverg {

KernelBtf make_kernel_btf(const Module& module, const KernelBtfOptions& options) {
  btf::Written written = btf::write_for_kernel(*module.state(), options);
  return {std::move(written.bytes), std::move(written.distilled_base)};
}

void embed_kernel_btf(const Module& module, const KernelBtf& btf,
                      const std::function<void(std::string_view)>& write) {
  const elf::File& binary = module.state()->binary();
  std::vector<elf::NewSection> sections{{btf::section_name, btf.bytes, ".BTF.loaded"}};
  if (!btf.distilled_base.empty()) {
    sections.push_back({btf::base_section_name, btf.distilled_base});
  } else if (binary.find_section(btf::base_section_name) != nullptr) {
    throw Error(ErrorCode::mismatch,
                "its .BTF.base would not fit the new BTF; ask for a distilled base again",
                {.file = binary.path()});
  }
  elf::copy_with_sections(binary, sections, write);
}

}  // namespace dverg
