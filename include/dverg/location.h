// What is known about an address. An empty string or a zero line means "not known".
//
// Ownership: views borrow from whatever returned them, such as `Locations`.
// Threads: these are plain values.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace dverg {

enum class NameStyle : std::uint8_t {
  qualified,  // demangled, or else built from the enclosing scopes: ns::Pot::boil(int)
  linkage,    // the linkage name, or else the bare name: _ZN2ns3Pot4boilEi
  bare,       // the name in the declaration: boil
};

struct SymbolizeOptions {
  NameStyle names = NameStyle::qualified;
  // If false there is one frame: the function that holds the code, at the innermost line.
  bool inlines = true;
  // If false only functions are named, which is quicker: no frame has a file or a line.
  bool lines = true;
  // The addresses follow calls; describe the calls.
  bool return_addresses = false;
  // Fill in `declaration_file` and `declaration_line`, and `Location::function_address`.
  bool declarations = false;
  // Fill in `Location::aliases`.
  bool aliases = false;
};

struct Frame {
  std::string_view function;
  std::string_view file;
  std::string_view declaration_file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  std::uint32_t discriminator = 0;
  std::uint32_t declaration_line = 0;
  bool inlined = false;  // into the next frame
};

// The symbol that an address lies in.
struct SymbolMatch {
  std::string_view name;  // in the style asked for; empty if there is no match
  std::uint64_t address = 0;
  std::uint64_t size = 0;
};

struct Location {
  // Innermost first. Code that only a symbol covers has one frame, without a file. Empty for
  // data, and where nothing is known.
  std::span<const Frame> frames;
  // Set where DWARF names no function: for data, and for code without debug info.
  SymbolMatch symbol;
  // Other symbols that start where the outermost function does. The linker may have folded
  // identical functions, and then the address belongs to each of them just as well.
  std::span<const std::string_view> aliases;
  // The entry of the outermost function, or 0.
  std::uint64_t function_address = 0;
};

struct SourceLine {
  std::string_view file;
  std::uint32_t line = 0;
};

}  // namespace dverg
