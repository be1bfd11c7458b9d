// Writes types in another format.
//
// Ownership: results borrow nothing. Threads: any function may be called from any thread.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/export.h"
#include "dverg/types.h"

namespace dverg {

struct ConvertedTypes {
  struct Lowered {
    std::string what;  // reads on from the count: "references became pointers"
    std::uint64_t count = 0;
  };

  std::string bytes{};
  std::uint64_t types = 0;
  std::uint64_t symbols = 0;
  std::uint64_t dictionaries = 0;  // of CTF; more than one make an archive
  // What the format cannot say, in a fixed order. Sizes and offsets stay true.
  std::vector<Lowered> lowered{};
};

struct CtfConversionOptions {
  std::optional<std::endian> order{};  // by default that of the first input
  // A dictionary of at least this many bytes is compressed: 0 for always, empty for never.
  std::optional<std::uint64_t> compress_from = 4096;
  bool gzip = false;     // wraps the whole, which then cannot be embedded
  unsigned threads = 0;  // one for each core; the bytes do not depend on it
};

struct BtfConversionOptions {
  std::optional<std::endian> order{};  // by default that of the base, or else of the first input
  // Raw BTF or an ELF file. The result is then split from it, as a module's is from the kernel's.
  std::string base{};
};

// Several inputs are linked. If a name then has several definitions, the result is an archive:
// those, and all that leads to them, go to children named after the inputs' paths. Each throws
// `Error` if there is no input, or if the sizes of their pointers differ.
DVERG_API ConvertedTypes convert_to_ctf(std::span<const Types> inputs,
                                        const CtfConversionOptions& options = {});
// Also throws `Error`, which names the type, for what the kernel would refuse or BTF cannot hold.
DVERG_API ConvertedTypes convert_to_btf(std::span<const Types> inputs,
                                        const BtfConversionOptions& options = {});
// A header that gcc and clang compile with the same layouts.
DVERG_API ConvertedTypes convert_to_c(std::span<const Types> inputs);

// Adds or replaces the `.ctf` section of an ELF file. If it throws `Error`, the file is unchanged.
DVERG_API void embed_ctf(const std::string& path, std::string_view ctf);
// Leaves the file as it is, and passes its changed copy to `write`, piece by piece.
DVERG_API void embed_ctf(const std::string& path, std::string_view ctf,
                         const std::function<void(std::string_view)>& write);
// The same for the `.BTF` section.
DVERG_API void embed_btf(const std::string& path, std::string_view btf);
DVERG_API void embed_btf(const std::string& path, std::string_view btf,
                         const std::function<void(std::string_view)>& write);

}  // namespace dverg
