// The reply formats of llvm-symbolizer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "address_batch.h"
#include "base/json.h"
#include "base/text.h"

namespace dverg::cli {

enum class LlvmStyle : std::uint8_t { llvm, gnu, json };
enum class LlvmVerb : std::uint8_t { code, data, frame };

struct LlvmFormat {
  LlvmStyle style = LlvmStyle::llvm;
  bool functions = true;
  bool inlines = true;
  bool addresses = false;
  bool pretty = false;
  bool verbose = false;
  bool base_names = false;
};

struct LlvmReply {
  LlvmVerb verb = LlvmVerb::code;
  std::string_view module_name{};
  std::optional<std::uint64_t> address{};  // as asked
  std::string_view symbol_name{};          // if that was asked in place of an address
  std::string_view error{};

  // For CODE: `count` answers in the batch, one for each address that the request stands for.
  const AddressBatch* batch = nullptr;
  std::size_t first = 0;
  std::size_t count = 0;

  // For DATA.
  SymbolMatch variable{};
  SourceLine declaration{};
};

void add_plain_reply(Text& text, const LlvmReply& reply, const LlvmFormat& format);
// One object, without a line end.
void add_json_reply(JsonWriter json, const LlvmReply& reply, const LlvmFormat& format);

}  // namespace dverg::cli
