// Finds a thread's copy of a module's thread-local variables, on x86-64.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "capture/thread_view.h"
#include "locals/code_site.h"

namespace dverg::locals {

struct ThreadBlock {
  std::uint64_t address = 0;
  std::string_view why{};  // there is none; empty if there is
};

ThreadBlock find_thread_block(const capture::ThreadView& thread, const CodeSite& site);

}  // namespace dverg::locals
