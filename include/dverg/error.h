// The one exception type of the library. Absence is never an error: it is an empty optional.
//
// Ownership: an `Error` owns its text.
// Threads: it is a plain value.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "dverg/export.h"

namespace dverg {

// The numbers are stable: new codes are only appended.
enum class ErrorCode : std::uint8_t {
  io = 1,            // the system refused to open, read or write a file
  wrong_format,      // not the kind of file that was asked for
  truncated,         // the data ends before it should
  malformed,         // the data contradicts its format
  unsupported,       // valid, but not implemented
  limit,             // past one of the limits on input
  mismatch,          // a file belongs to another build
  missing_file,      // a file that the input refers to was not found
  not_found,         // the function, type or variable asked for does not exist
  invalid_argument,  // the caller's request makes no sense
};

DVERG_API std::string_view name(ErrorCode code);

// Where in the input a fault lies. Each part is empty where it does not apply.
struct ErrorPlace {
  std::string file{};
  std::string section{};
  std::optional<std::uint64_t> offset{};
};

class DVERG_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, std::string_view cause, ErrorPlace place = {});

  // what() is one line: "file: section+0xoffset: cause".
  ErrorCode code() const noexcept { return code_; }
  const ErrorPlace& place() const noexcept { return place_; }

 private:
  ErrorCode code_;
  ErrorPlace place_;
};

}  // namespace dverg
