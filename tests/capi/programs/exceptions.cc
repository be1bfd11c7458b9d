// C++ catches the library's exceptions by type, and the C interface reports failed allocations.
#include <new>

#include "check.h"
#include "dverg/dictionary.h"
#include "dverg/module.h"

namespace {

long allocations_left = -1;
std::uint64_t address = 0;

template <typename Exception, typename Work>
Exception caught(const Work& work) {
  try {
    work();
  } catch (const Exception& error) {
    return error;
  }
  std::abort();
}

dverg_error* ask(const char* path) {
  dverg_module* module = nullptr;
  dverg_module_info* info = nullptr;
  dverg_error* error = dverg_module_open(path, nullptr, 0, &module);
  if (error == nullptr) error = dverg_module_describe(module, &info, sizeof *info);
  dverg_locations* locations = nullptr;
  if (error == nullptr) error = dverg_symbolize(module, &address, 1, nullptr, 0, &locations);
  dverg_types* types = nullptr;
  if (error == nullptr) error = dverg_types_of_module(module, nullptr, 0, &types);
  dverg_probes* probes = nullptr;
  dverg_probe_set* set = nullptr;
  if (error == nullptr) error = dverg_probes_new(module, nullptr, 0, &probes);
  if (error == nullptr) {
    error = dverg_probes_define(probes, "weigh $params", &set, sizeof *set,
                                sizeof(dverg_probe_definition), sizeof(dverg_probe_omission));
  }
  dverg_free(set);
  dverg_probes_free(probes);
  dverg_types_free(types);
  dverg_locations_free(locations);
  dverg_free(info);
  dverg_module_free(module);
  return error;
}

// Returns how many attempts ran out of memory.
long fail_each_allocation(const char* path, std::uint32_t final_code) {
  for (long allowed = 0;; ++allowed) {
    allocations_left = allowed;
    dverg_error* error = ask(path);
    allocations_left = -1;
    if (dverg_error_code(error) != DVERG_ERROR_NO_MEMORY) {
      FAILS(error, final_code);
      return allowed;
    }
    FAILS(error, DVERG_ERROR_NO_MEMORY);
  }
}

void check_that_no_failure_leaves_a_pin(const char* path) {
  for (long allowed = 0;; ++allowed) {
    dverg_cache* cache = nullptr;
    OK(dverg_cache_new(nullptr, 0, &cache));
    dverg_module* module = nullptr;
    allocations_left = allowed;
    dverg_error* error = dverg_cache_open(cache, path, nullptr, &module);
    dverg_module_free(module);
    allocations_left = -1;
    dverg_cache_usage usage{};
    OK(dverg_cache_set_memory_budget(cache, 0));
    OK(dverg_cache_get_usage(cache, &usage, sizeof usage));
    CHECK(usage.modules == 0 && usage.pinned_modules == 0 && usage.bytes == 0);
    dverg_cache_free(cache);
    if (error == nullptr) return;
    FAILS(error, DVERG_ERROR_NO_MEMORY);
  }
}

}  // namespace

void* operator new(std::size_t size) {
  if (allocations_left == 0) throw std::bad_alloc();
  if (allocations_left > 0) --allocations_left;
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

int main(int, char** words) try {
  CHECK(caught<dverg::Error>([] { dverg::Module::open("/no/such/file"); }).code() ==
        dverg::ErrorCode::missing_file);
  CHECK(caught<dverg::DictionaryError>([] { dverg::Dictionary().add_pointer(9); }).refusal() ==
        dverg::Refusal::bad_id);

  dverg_set_thread_limit(1);
  address = std::strtoull(words[2], nullptr, 0);
  CHECK(fail_each_allocation(words[1], 0) > 200);
  CHECK(fail_each_allocation("/no/such/file", DVERG_ERROR_MISSING_FILE) > 1);
  check_that_no_failure_leaves_a_pin(words[1]);
} catch (...) {
  return 1;
}
