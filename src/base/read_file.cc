#include "base/read_file.h"

#include <fcntl.h>

#include <array>

#include "base/bytes.h"
#include "base/descriptor.h"
#include "base/limits.h"

namespace dverg {

std::size_t read_some(int descriptor, const std::string& path, std::span<std::uint8_t> into) {
  const ssize_t count = TEMP_FAILURE_RETRY(::read(descriptor, into.data(), into.size()));
  if (count < 0) throw io_error(path);
  return static_cast<std::size_t>(count);
}

std::string read_file(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!file) throw io_error(path);
  std::string text;
  std::array<std::uint8_t, 16384> buffer;
  while (const std::size_t count = read_some(file.get(), path, buffer)) {
    if (text.size() > limits::text_file) throw Error(ErrorCode::limit, "it is too large", {path});
    text += as_text(Bytes(buffer).first(count));
  }
  return text;
}

}  // namespace dverg
