// An image is what a mapping shows: a file, the vDSO, a JIT compiler's output, the kernel. A
// recording names hundreds that no sample touches, so an image is opened when it is first needed.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/lazy.h"
#include "dverg/error.h"

namespace dverg::module {

class Module;
class SymbolList;

// All methods may be called from any thread.
class Image {
 public:
  enum class Kind : std::uint8_t { file, anonymous, kernel };

  // Either part, or both, may be null.
  struct Contents {
    std::shared_ptr<const Module> module{};
    // Names what the module does not, by address in the process.
    std::shared_ptr<const SymbolList> symbols{};
    // Set where offsets are not into the file but count from this address, as the kernel's do.
    std::optional<std::uint64_t> base_address{};
    std::uint64_t code_size = ~std::uint64_t{0};  // where such offsets stop being of use
    // Why there is no module, or nothing at all, where there should be.
    std::optional<Error> failure{};
  };
  // Called at most once. An `Error` that it throws becomes the failure.
  using Opener = std::function<Contents()>;

  // `build_id` is what the source recorded, in hex, if anything.
  Image(Kind kind, std::string name, std::string build_id, Opener open)
      : kind_(kind),
        name_(std::move(name)),
        build_id_(std::move(build_id)),
        open_(std::move(open)) {}

  Kind kind() const { return kind_; }
  // As the process saw it: "/usr/bin/ls", "[vdso]", "[kernel.kallsyms]".
  const std::string& name() const { return name_; }
  // The recorded one, or else the module's.
  std::string build_id() const;

  const Contents& contents() const {
    return contents_.get([this] { return open(); });
  }
  // Generated code has none, and asking does not read its names, which may still be growing.
  const Module* module() const {
    return kind_ == Kind::anonymous ? nullptr : contents().module.get();
  }
  bool was_opened() const { return contents_.is_built(); }

  // The module's address for the code at this offset of the image.
  std::optional<std::uint64_t> code_address(std::uint64_t offset) const;

 private:
  Contents open() const;

  Lazy<Contents> contents_;
  Kind kind_;
  std::string name_;
  std::string build_id_;
  Opener open_;
};

}  // namespace dverg::module
