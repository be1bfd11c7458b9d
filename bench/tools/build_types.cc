// Does the same work with dverg's builder or libctf's, and prints the CPU seconds that it took.
#include <ctf-api.h>

#include <cstdio>
#include <ctime>
#include <stdexcept>
#include <string>
#include <vector>

#include "dverg/dictionary.h"

namespace {

using dverg::TypeId;

class Ours {
 public:
  TypeId add_int() { return types_.add_integer("int", {.size = 4, .is_signed = true}); }
  TypeId add_struct(const std::string& name) { return types_.add_struct(name); }
  TypeId add_pointer(TypeId to) { return types_.add_pointer(to); }
  TypeId add_const(TypeId of) { return types_.add_const(of); }
  TypeId add_typedef(const std::string& name, TypeId of) { return types_.add_typedef(name, of); }
  void add_member(TypeId to, const char* name, TypeId type) { types_.add_member(to, name, type); }
  TypeId copy(const Ours& source, TypeId id) { return types_.copy(source.types_, id); }

 private:
  dverg::Dictionary types_;
};

class Libctf {
 public:
  TypeId add_int() {
    const ctf_encoding_t encoding{CTF_INT_SIGNED, 0, 32};
    return checked(ctf_add_integer(types_, CTF_ADD_ROOT, "int", &encoding));
  }
  TypeId add_struct(const std::string& name) {
    return checked(ctf_add_struct(types_, CTF_ADD_ROOT, name.c_str()));
  }
  TypeId add_pointer(TypeId to) { return checked(ctf_add_pointer(types_, CTF_ADD_ROOT, to)); }
  TypeId add_const(TypeId of) { return checked(ctf_add_const(types_, CTF_ADD_ROOT, of)); }
  TypeId add_typedef(const std::string& name, TypeId of) {
    return checked(ctf_add_typedef(types_, CTF_ADD_ROOT, name.c_str(), of));
  }
  void add_member(TypeId to, const char* name, TypeId type) {
    checked(ctf_add_member(types_, to, name, type));
  }
  TypeId copy(const Libctf& source, TypeId id) {
    return checked(ctf_add_type(types_, source.types_, id));
  }

 private:
  TypeId checked(ctf_id_t result) {
    if (result == CTF_ERR) throw std::runtime_error(ctf_errmsg(ctf_errno(types_)));
    return static_cast<TypeId>(result);
  }

  int error_ = 0;
  ctf_dict_t* types_ = ctf_create(&error_);  // never closed, as that is not timed
};

// In groups of four: a struct of three members, a pointer, a qualifier and a typedef.
template <typename Builder>
TypeId add_types(Builder& types, unsigned count) {
  const TypeId number = types.add_int();
  TypeId last = number;
  for (unsigned group = 0; group < count / 4; ++group) {
    const TypeId record = types.add_struct("record_" + std::to_string(group));
    const TypeId pointer = types.add_pointer(record);
    types.add_member(record, "next", pointer);
    types.add_member(record, "key", number);
    types.add_member(record, "value", number);
    last = types.add_typedef("handle_" + std::to_string(group), types.add_const(pointer));
  }
  return last;
}

template <typename Builder>
void add_members(Builder& types, unsigned struct_count, unsigned count) {
  const TypeId number = types.add_int();
  std::vector<TypeId> records(struct_count);
  for (unsigned index = 0; index < struct_count; ++index)
    records[index] = types.add_struct("record_" + std::to_string(index));
  for (unsigned index = 0; index < count; ++index) {
    const std::string name = "member_" + std::to_string(index);
    for (const TypeId record : records) types.add_member(record, name.c_str(), number);
  }
}

template <typename Builder>
double seconds_for(const std::string& work, unsigned count) {
  Builder source;
  Builder types;
  const TypeId last = work == "copy" ? add_types(source, count) : 0;
  const std::clock_t start = std::clock();
  if (work == "add") {
    add_types(types, count);
  } else if (work == "copy") {
    for (TypeId id = 1; id <= last; ++id) types.copy(source, id);
  } else {
    add_members(types, work == "members" ? 1 : 8, count);
  }
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.size() != 3)
    throw std::runtime_error("usage: build_types dverg|libctf add|copy|members|in-turn COUNT");
  const auto measure = arguments[0] == "dverg" ? seconds_for<Ours> : seconds_for<Libctf>;
  std::printf("%.6f\n", measure(arguments[1], static_cast<unsigned>(std::stoul(arguments[2]))));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
