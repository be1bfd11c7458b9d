#include "btf/btf.h"
#include "ctf/ctf.h"
#include "dverg/layout.h"
#include "dverg/type_conversion.h"
#include "fuzz/questions.h"

namespace dverg::fuzz {
namespace {

template <typename Read>
void read_back(const ConvertedTypes& converted, const Read& read) {
  if (converted.types != 0) see(converted.bytes);
  try {
    read(Region({.file = "the converted types"}, as_bytes(converted.bytes), std::endian::little));
  } catch (const Error& error) {
    fault(error.what());
  }
}

}  // namespace

void ask_layouts(const Types& types) {
  for (TypeId id = 1; id <= std::min<TypeId>(types.count(), 64); ++id)
    attempt([&] { see(types.summary(id).spelling); });
  Layouts layouts(types);
  for (const std::vector found = layouts.find("*"); const TypeId id : first_of(found, 12)) {
    attempt([&] { see(layouts.layout(id, /*expand=*/id % 2 == 0).name); });
    attempt([&] { see(layouts.reorder(id).obstacle); });
  }
  attempt([&] { layouts.waste(/*with_system_types=*/true); });
  Layouts same(types);
  for (const TypeChange& change : layouts.changes_to(same)) see(change.name);
}

void ask_ctf(const Types& types) {
  read_back(convert_to_ctf({&types, 1}, {.threads = 1}),
            [](const Region& bytes) { ctf::read(bytes); });
}

void ask_btf(const Types& types) {
  read_back(convert_to_btf({&types, 1}), [](const Region& bytes) { btf::read(*btf::open(bytes)); });
}

void ask_c_header(const Types& types) {
  const ConvertedTypes header = convert_to_c({&types, 1});
  if (header.types != 0) see(header.bytes);
}

}  // namespace dverg::fuzz
