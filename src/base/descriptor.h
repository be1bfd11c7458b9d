#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "dverg/error.h"

namespace dverg {

// Owns a file descriptor, which may be -1.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

// The failure of a system call on this path.
inline Error io_error(const std::string& path, int number = errno) {
  return {number == ENOENT ? ErrorCode::missing_file : ErrorCode::io,
          std::generic_category().message(number),
          {.file = path}};
}

}  // namespace dverg
