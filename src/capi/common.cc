#include <system_error>

#include "capi/result.h"
#include "dverg/c/dictionary.h"
#include "dverg/dictionary_parts.h"
#include "dverg/file_access.h"
#include "dverg/threads.h"
#include "dverg/version.h"

struct dverg_error {
  std::uint32_t code;
  std::uint32_t refusal;
  std::string message;
};

namespace dverg::capi {
namespace {

static_assert(is_twin(DVERG_ERROR_INVALID_ARGUMENT, ErrorCode::invalid_argument));
static_assert(is_twin(DVERG_REFUSAL_WRONG_PARENT, Refusal::wrong_parent));

// Reporting this must not allocate. The message fits in the string itself.
dverg_error no_memory{DVERG_ERROR_NO_MEMORY, 0, "out of memory"};

dverg_error* describe_exception() {
  const auto make = [](auto code, const char* message, std::uint32_t refusal = 0) {
    return new dverg_error{static_cast<std::uint32_t>(code), refusal, message};
  };
  try {
    throw;
  } catch (const DictionaryError& error) {
    return make(error.code(), error.what(), static_cast<std::uint32_t>(error.refusal()));
  } catch (const Error& error) {
    return make(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return &no_memory;
  } catch (const std::length_error&) {
    return &no_memory;
  } catch (const std::system_error& error) {
    return make(DVERG_ERROR_IO, error.what());
  } catch (const std::exception& error) {
    return make(DVERG_ERROR_INTERNAL, error.what());
  } catch (...) {
    return make(DVERG_ERROR_INTERNAL, "an unknown exception");
  }
}

// It stands before each allocation of a `Result`.
struct alignas(std::max_align_t) Header {
  Result* owner;
};

}  // namespace

dverg_error* current_error() noexcept {
  try {
    return describe_exception();
  } catch (const std::bad_alloc&) {
    return &no_memory;
  }
}

void refuse(const char* argument, const char* fault) {
  throw Error(ErrorCode::invalid_argument, std::string(argument) + ' ' + fault);
}

void refuse_number(const char* argument, std::uint64_t number) {
  refuse(argument, ("cannot be " + std::to_string(number)).c_str());
}

std::vector<std::string> texts(const char* const* first, std::size_t count, const char* argument) {
  std::vector<std::string> copies;
  for (const char* each : items(first, count, argument)) {
    if (each == nullptr) refuse(argument, "holds NULL");
    copies.emplace_back(each);
  }
  return copies;
}

void copy_resized(void* to, std::size_t to_size, const void* from, std::size_t from_size) {
  const std::size_t shared = std::min(to_size, from_size);
  std::memcpy(to, from, shared);
  std::memset(static_cast<std::byte*>(to) + shared, 0, to_size - shared);
}

void read_resized(void* to, std::size_t to_size, const void* from, std::size_t from_size) {
  if (bytes_of(from, from_size).find_first_not_of('\0', to_size) != std::string_view::npos) {
    throw Error(ErrorCode::unsupported,
                "a struct sets a field that is newer than dverg " + std::string(version()));
  }
  copy_resized(to, to_size, from, from_size);
}

void* Result::allocate(std::size_t bytes) {
  return new (memory_.allocate(sizeof(Header) + bytes, alignof(Header))) Header{this} + 1;
}

Result* Result::owner_of(void* allocation) { return (static_cast<Header*>(allocation) - 1)->owner; }

char* Result::characters(std::string_view view) {
  char* copy = static_cast<char*>(allocate(view.size() + 1));
  *std::ranges::copy(view, copy).out = '\0';
  return copy;
}

dverg_warning to_warning(Result& result, const Error& error) {
  return {result.text(error.what()), static_cast<std::uint32_t>(error.code())};
}

}  // namespace dverg::capi

// The view is of a string literal.
const char* dverg_version() { return dverg::version().data(); }

void dverg_free(void* result) {
  if (result != nullptr) delete dverg::capi::Result::owner_of(result);
}

void dverg_set_thread_limit(uint32_t threads) { dverg::set_thread_limit(threads); }
uint32_t dverg_thread_limit() { return dverg::thread_limit(); }

void dverg_set_copies_files(bool copies) { dverg::set_copies_files(copies); }
bool dverg_copies_files() { return dverg::copies_files(); }

uint32_t dverg_error_code(const dverg_error* error) { return error != nullptr ? error->code : 0; }

const char* dverg_error_message(const dverg_error* error) {
  return error != nullptr ? error->message.c_str() : "";
}

uint32_t dverg_error_refusal(const dverg_error* error) {
  return error != nullptr ? error->refusal : 0;
}

void dverg_error_free(dverg_error* error) {
  if (error != &dverg::capi::no_memory) delete error;
}
