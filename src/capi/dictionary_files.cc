// Making, reading and writing dictionaries and archives.
#include <deque>

#include "capi/dictionary.h"
#include "capi/handles.h"
#include "capi/result.h"

using namespace dverg;
using namespace dverg::capi;

namespace {

DictionaryOpenOptions open_options(const dverg_dictionary_options* options, std::size_t size) {
  const dverg_dictionary_options given = read_struct(options, size);
  if (given.pointer_size > UINT8_MAX) refuse_number("pointer_size", given.pointer_size);
  DictionaryOpenOptions known{.member = text_or_empty(given.member)};
  if (given.parent != nullptr) known.parent = &given.parent->types;
  if (given.pointer_size != 0) known.pointer_size = static_cast<std::uint8_t>(given.pointer_size);
  return known;
}

DictionaryWriteOptions write_options(const dverg_write_options* options, std::size_t size) {
  return ctf_options<DictionaryWriteOptions>(read_struct(options, size));
}

}  // namespace

dverg_error* dverg_dictionary_new(uint8_t pointer_size, uint16_t machine,
                                  dverg_dictionary** dictionary) {
  return guarded([&] {
    auto& made = output(dictionary, "dictionary");
    made = new dverg_dictionary{Dictionary({pointer_size, machine})};
  });
}

dverg_error* dverg_dictionary_new_child(dverg_dictionary* parent, dverg_dictionary** child) {
  return guarded([&] {
    auto& made = output(child, "child");
    made = new dverg_dictionary{Dictionary::child_of(required(parent, "parent").types)};
  });
}

dverg_error* dverg_dictionary_from_types(const dverg_types* types, dverg_dictionary** dictionary,
                                         dverg_lowered** lowered, size_t* count) {
  return guarded([&] {
    auto& made = output(dictionary, "dictionary");
    std::optional<ArrayOutput<dverg_lowered>> changes;
    if (lowered != nullptr || count != nullptr) changes.emplace(lowered, sizeof **lowered, count);
    LoweringCounts counts;
    auto handle = std::make_unique<dverg_dictionary>(
        dverg_dictionary{Dictionary::from_types(types_of(types), &counts)});
    if (changes) {
      changes->set(counts, [](Result& result, const LoweringCounts::value_type& each) {
        return dverg_lowered{each.second, result.text(each.first)};
      });
    }
    made = handle.release();
  });
}

void dverg_dictionary_free(dverg_dictionary* dictionary) { delete dictionary; }

dverg_error* dverg_dictionary_open(const char* path, const dverg_dictionary_options* options,
                                   size_t options_size, dverg_dictionary** dictionary) {
  return guarded([&] {
    auto& made = output(dictionary, "dictionary");
    made = new dverg_dictionary{
        Dictionary::open(text(path, "path"), open_options(options, options_size))};
  });
}

dverg_error* dverg_dictionary_from_bytes(const void* bytes, size_t size,
                                         const dverg_dictionary_options* options,
                                         size_t options_size, dverg_dictionary** dictionary) {
  return guarded([&] {
    auto& made = output(dictionary, "dictionary");
    made = new dverg_dictionary{
        Dictionary::from_bytes(bytes_of(bytes, size), open_options(options, options_size))};
  });
}

dverg_error* dverg_dictionary_write(const dverg_dictionary* dictionary, const char* path,
                                    const dverg_write_options* options, size_t options_size) {
  return guarded([&] {
    dictionary_of(dictionary).write(text(path, "path"), write_options(options, options_size));
  });
}

dverg_error* dverg_dictionary_to_bytes(const dverg_dictionary* dictionary,
                                       const dverg_write_options* options, size_t options_size,
                                       char** bytes, size_t* size) {
  return answer(dictionary, bytes, [&](const Dictionary& types) {
    auto& length = output(size, "size");
    const std::string written = types.to_bytes(write_options(options, options_size));
    length = written.size();
    return hand_over([&](Result& result) { return result.characters(written); });
  });
}

dverg_error* dverg_archive_open(const char* path, const dverg_dictionary_options* options,
                                size_t options_size, dverg_archive_member** members,
                                size_t* count) {
  return guarded([&] {
    const ArrayOutput listed(members, sizeof **members, count);
    const auto archive =
        DictionaryArchive::open(text(path, "path"), open_options(options, options_size));
    const auto handles = std::make_shared<std::deque<dverg_dictionary>>();
    listed.set(archive.members, [&](Result& result, const ArchiveMember& each) {
      result.keep(handles);
      handles->push_back({Dictionary(each.dictionary.state())});
      return dverg_archive_member{result.characters(each.name), &handles->back()};
    });
  });
}

dverg_error* dverg_archive_write(const dverg_archive_member* members, size_t count,
                                 const char* path, const dverg_write_options* options,
                                 size_t options_size) {
  return guarded([&] {
    DictionaryArchive archive;
    for (const dverg_archive_member& member : items(members, count, "members")) {
      archive.members.push_back(
          {text(member.name, "name"), Dictionary(dictionary_of(member.dictionary).state())});
    }
    archive.write(text(path, "path"), write_options(options, options_size));
  });
}
