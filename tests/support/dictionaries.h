#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "dverg/dictionary.h"

namespace dverg::test {

inline constexpr TargetModel lp64{.pointer_size = 8};

// A dictionary that starts with a few base types.
struct Basic : Dictionary {
  Basic() : Dictionary(lp64) {}

  TypeId char_type = add_integer("char", {.size = 1, .is_signed = true, .is_char = true});
  TypeId int_type = add_integer("int", {.size = 4, .is_signed = true});
  TypeId long_type = add_integer("long int", {.size = 8, .is_signed = true});
  TypeId float_type = add_float("float", 4, FloatFormat::single);

  TypeId add_struct_of(std::string_view name,
                       std::initializer_list<std::pair<std::string_view, TypeId>> fields) {
    const TypeId id = add_struct(name);
    for (const auto& [field, type] : fields) add_member(id, field, type);
    return id;
  }
};

// Expects `work` to be refused and to leave the dictionary as it was. Returns the message.
template <typename Work>
std::string expect_refusal(const Dictionary& dictionary, Refusal refusal, const Work& work) {
  const std::string before = dictionary.to_bytes();
  try {
    work();
  } catch (const DictionaryError& error) {
    EXPECT_EQ(error.refusal(), refusal) << error.what();
    EXPECT_TRUE(dictionary.to_bytes() == before) << error.what();
    return error.what();
  }
  ADD_FAILURE() << "expected refusal " << static_cast<int>(refusal);
  return {};
}

}  // namespace dverg::test

#define EXPECT_REFUSED(dictionary, refusal, call) \
  ::dverg::test::expect_refusal(dictionary, ::dverg::Refusal::refusal, [&] { (dictionary).call; })
