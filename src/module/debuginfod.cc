#include "module/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>

#include <cstdlib>
#include <memory>

#include "base/descriptor.h"

namespace dverg::module {
namespace {

// Linking the library, with the HTTP and TLS ones behind it, would add 5 ms to every start.
template <typename Function>
Function* client_function(const char* name) {
  static void* const library = ::dlopen("libdebuginfod.so.1", RTLD_LAZY);
  void* function = library != nullptr ? ::dlsym(library, name) : nullptr;
  if (function == nullptr) throw Error(ErrorCode::unsupported, "libdebuginfod is not installed");
  return reinterpret_cast<Function*>(function);
}
#define DVERG_CLIENT(name) client_function<decltype(name)>(#name)

}  // namespace

std::string fetch_debug_file(Bytes build_id) {
  const std::unique_ptr<debuginfod_client, decltype(&debuginfod_end)> client(
      DVERG_CLIENT(debuginfod_begin)(), DVERG_CLIENT(debuginfod_end));
  if (!client) throw Error(ErrorCode::io, "the debuginfod client did not start");
  char* path = nullptr;
  const int result = DVERG_CLIENT(debuginfod_find_debuginfo)(
      client.get(), build_id.data(), static_cast<int>(build_id.size()), &path);
  if (result == -ENOSYS) throw Error(ErrorCode::invalid_argument, "DEBUGINFOD_URLS is not set");
  if (result == -ENOENT) throw Error(ErrorCode::missing_file, "no server has it");
  if (result < 0) throw io_error({}, -result);
  const Descriptor file(result);
  const std::unique_ptr<char, decltype(&std::free)> owned(path, std::free);
  return path;
}

}  // namespace dverg::module
