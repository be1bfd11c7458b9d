#include "btf/btf.h"
#include "ctf/ctf.h"
#include "dverg/dictionary.h"
#include "dverg/layout.h"
#include "dverg/type_conversion.h"
#include "fuzz/questions.h"

namespace dverg::fuzz {
namespace {

// Some seeds have its types, so they differ or conflict once they are mutated.
const Types& sound_types() {
  static const Types types = Types::open("programs/stalls.o", {}, one_thread);
  return types;
}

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
  Layouts sound(sound_types());
  for (const TypeChange& change : layouts.changes_to(sound)) see(change.name);
}

void ask_ctf(const Types& types) {
  const std::vector both{types, sound_types()};
  for (const std::size_t count : {1, 2}) {
    read_back(convert_to_ctf(first_of(both, count), {.threads = 1}),
              [](const Region& bytes) { ctf::read(bytes); });
  }
}

void ask_btf(const Types& types) {
  static const btf::SharedFile base = btf::open(sound_base);
  for (const char* path : {"", sound_base}) {
    read_back(convert_to_btf({&types, 1}, {.base = path}),
              [](const Region& bytes) { btf::read(*btf::open(bytes, base)); });
  }
}

void ask_dictionaries(std::string_view ctf) {
  const DictionaryArchive archive = DictionaryArchive::from_bytes(ctf);
  for (const ArchiveMember& member : first_of(archive.members, 3)) {
    const Dictionary& dictionary = member.dictionary;
    Dictionary copy(dictionary.model());
    for (const std::vector ids = dictionary.types(); const TypeId id : first_of(ids, 32)) {
      attempt([&] {
        const std::string spelling = dictionary.spell(id);
        see(spelling);
        copy.copy(dictionary, id);
        dictionary.find(spelling);
      });
      attempt([&] {
        dictionary.size(id);
        dictionary.alignment(id);
        dictionary.integer_encoding(id);
        dictionary.find_member(id, "code");
      });
    }
    attempt([&] { copy.to_bytes(); });
  }
  archive.to_bytes();
}

void ask_c_header(const Types& types) {
  const ConvertedTypes header = convert_to_c({&types, 1});
  if (header.types != 0) see(header.bytes);
}

}  // namespace dverg::fuzz
