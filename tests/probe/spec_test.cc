#include "probe/spec.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace dverg::probe {
namespace {

std::string mistake(std::string_view text) {
  try {
    parse_spec(text);
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

TEST(Spec, HasNamesPointAndArguments) {
  const Spec spec = parse_spec(" fs:read=vfs_read@read_write.c:3  n=count:u32 m[1 ]\r\n");
  EXPECT_EQ(spec.group, "fs");
  EXPECT_EQ(spec.event, "read");
  EXPECT_EQ(spec.point.function.text, "vfs_read");
  EXPECT_EQ(spec.point.file.text, "read_write.c");
  EXPECT_EQ(spec.point.line, 3);
  EXPECT_THAT(spec.arguments, testing::ElementsAre(testing::FieldsAre("n=count:u32", 34),
                                                   testing::FieldsAre("m[1 ]", 46)));
}

TEST(Spec, TellsTheKindsOfPointApart) {
  EXPECT_EQ(parse_spec("f+0x10").point.offset, 16);
  EXPECT_TRUE(parse_spec("f%return").point.is_return);
  EXPECT_EQ(parse_spec("f;'x = *'").point.pattern.text, "x = *");
  EXPECT_EQ(parse_spec("f;x=*").point.function.text, "f");
  EXPECT_EQ(parse_spec("c++/12/vector:9").point.file.text, "c++/12/vector");
  EXPECT_EQ(parse_spec("'my file.c':9").point.file.text, "my file.c");
  EXPECT_EQ(parse_spec("main.run:9").point.function.text, "main.run");
  EXPECT_EQ(parse_spec("memcpy\\@GLIBC_2.2.5").point.function.text, "memcpy@GLIBC_2.2.5");
  for (const char* text : {"%sdt_libc:setjmp", "sdt_libc:setjmp", "%libc:setjmp"}) {
    EXPECT_EQ(parse_spec(text).point.provider.text, "libc");
    EXPECT_EQ(parse_spec(text).point.marker.text, "setjmp");
  }
}

TEST(Spec, TakesNamesAsTheSourceWritesThem) {
  for (const std::string name :
       {"ns::D::get", "get(const char*, int) const", "Box<unsigned long>::put", "D::operator=",
        "operator<<", "D::operator()(int)", "operator new[]", "(anonymous namespace)::f"}) {
    EXPECT_EQ(parse_spec(name + " x").point.function.text, name);
    EXPECT_EQ(parse_spec("e=" + name + ":2").point.function.text, name);
  }
}

TEST(Spec, PointsAtMistakes) {
  EXPECT_EQ(mistake("f:x y"), "expected a line number\n  f:x y\n    ^");
  EXPECT_THAT(mistake("my-event=f"), testing::EndsWith("\n  ^~~~~~~~"));
  for (const char* text :
       {"", "f:3%return", "f%ret", "f(int", "'f", "f@", "f;", "%", "f:9999999999"})
    EXPECT_THAT(mistake(text), testing::HasSubstr("^")) << text;
}

}  // namespace
}  // namespace dverg::probe
