// A library that is loaded on first use, as each one that is linked adds to every start.
#pragma once

#include <dlfcn.h>

#include <string>
#include <utility>

#include "dverg/error.h"

namespace dverg {

// It stays loaded.
class SharedLibrary {
 public:
  explicit SharedLibrary(std::string name)
      : name_(std::move(name)), handle_(::dlopen(name_.c_str(), RTLD_LAZY)) {}

  // Throws `Error` if the library is missing.
  template <typename Function>
  Function* function(const char* name) const {
    void* found = handle_ != nullptr ? ::dlsym(handle_, name) : nullptr;
    if (found == nullptr) throw Error(ErrorCode::unsupported, name_ + " is not installed");
    return reinterpret_cast<Function*>(found);
  }

 private:
  std::string name_;
  void* handle_;
};

#define DVERG_FUNCTION_OF(library, name) (library).function<decltype(name)>(#name)

}  // namespace dverg
