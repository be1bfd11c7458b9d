#include "dverg/error.h"

#include "base/format.h"

namespace dverg {
namespace {

std::string describe(std::string_view cause, const ErrorPlace& place) {
  std::string text;
  if (!place.file.empty()) text += place.file + ": ";
  if (place.offset) {
    text += format("{}{}{:#x}: ", place.section, place.section.empty() ? "offset " : "+",
                   *place.offset);
  } else if (!place.section.empty()) {
    text += place.section + ": ";
  }
  return text += cause;
}

}  // namespace

Error::Error(ErrorCode code, std::string_view cause, ErrorPlace place)
    : std::runtime_error(describe(cause, place)), code_(code), place_(std::move(place)) {}

std::string_view name(ErrorCode code) {
  switch (code) {
    case ErrorCode::io:
      return "io";
    case ErrorCode::wrong_format:
      return "wrong_format";
    case ErrorCode::truncated:
      return "truncated";
    case ErrorCode::malformed:
      return "malformed";
    case ErrorCode::unsupported:
      return "unsupported";
    case ErrorCode::limit:
      return "limit";
    case ErrorCode::mismatch:
      return "mismatch";
    case ErrorCode::missing_file:
      return "missing_file";
    case ErrorCode::not_found:
      return "not_found";
    case ErrorCode::invalid_argument:
      return "invalid_argument";
  }
  return "unknown";
}

}  // namespace dverg
