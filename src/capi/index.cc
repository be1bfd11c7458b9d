#include "dverg/c/index.h"

#include "capi/handles.h"
#include "capi/result.h"
#include "dverg/address_index.h"

using namespace dverg;
using namespace dverg::capi;

namespace {

dverg_index to_index(Result& result, const IndexInfo& info) {
  return {result.text(info.path), result.text(info.dwarf_file), result.text(info.build_id),
          result.text(info.problem), info.size};
}

}  // namespace

dverg_error* dverg_index_write(const char* path, const dverg_module_options* options,
                               size_t options_size, dverg_index** index, size_t index_size) {
  return guarded([&] {
    size_t count = 0;
    const ArrayOutput written(index, index_size, &count);
    written.set(std::vector{write_index(text(path, "path"), module_options(options, options_size))},
                to_index);
  });
}

dverg_error* dverg_index_list(dverg_index** indexes, size_t index_size, size_t* count) {
  return guarded([&] {
    const ArrayOutput listed(indexes, index_size, count);
    listed.set(list_indexes(), to_index);
  });
}

dverg_error* dverg_index_clear(const char* path, const dverg_module_options* options,
                               size_t options_size, dverg_index** removed, size_t index_size,
                               size_t* count) {
  return guarded([&] {
    const ArrayOutput listed(removed, index_size, count);
    listed.set(clear_index(text(path, "path"), module_options(options, options_size)), to_index);
  });
}

dverg_error* dverg_index_clear_all(dverg_index** removed, size_t index_size, size_t* count) {
  return guarded([&] {
    const ArrayOutput listed(removed, index_size, count);
    listed.set(clear_indexes(), to_index);
  });
}
