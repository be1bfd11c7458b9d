// Opens inputs as modules. Under AddressSanitizer, a read past the end of the file is a fault,
// although it lies in mapped pages.
#pragma once

#include "dverg/module.h"
#include "fuzz/fuzz.h"

namespace dverg::fuzz {

// Adds a segment for .text to a file that has none, as walks and probes need one.
std::string with_code_segment(std::string file);

Module open_elf(Bytes file);

// Links bare sections, so that a mutation may change the size of one and leave the others sound.
//
// The input is a byte that picks the machine, and then for each section: "\xfeSEC", a byte that
// picks the file (the binary, its .dwo, its .dwp, its alt file), the name and a NUL, two bytes of
// address, and the contents.
std::string link_sections(Bytes input);
// A read past the end of a section is a fault too.
Module open_sections(Bytes input);

}  // namespace dverg::fuzz
