# Run with -P. Writes OUTPUT, which defines a digest of the SOURCES. An index holds that digest, so
# a dverg whose answers could differ ignores it, even between two releases.
set(digests "")
foreach(source IN LISTS SOURCES)
  file(SHA256 ${source} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 digest "${digests}")
file(WRITE ${OUTPUT} "#include <string_view>
namespace dverg::module {
std::string_view source_digest() { return \"${digest}\"; }
}
")
