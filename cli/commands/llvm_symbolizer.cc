// Stands in for llvm-symbolizer. A request is "[CODE|DATA|FRAME] [FILE] ADDRESS", and each gets a
// reply, whatever is wrong with it: a client would otherwise wait for ever.

#include <unistd.h>

#include <map>
#include <string>

#include "address_batch.h"
#include "base/format.h"
#include "commands/llvm_replies.h"
#include "input.h"
#include "invocation.h"
#include "messages.h"
#include "named_address.h"
#include "words.h"

namespace dverg::cli {
namespace {

enum class FunctionNames : std::uint8_t { none, bare, linkage };

struct Settings {
  std::string file;  // if empty, each request names its own
  std::uint64_t adjustment = 0;
  FunctionNames functions = FunctionNames::linkage;
  bool demangle = true;
  LlvmFormat format;

  NameStyle symbol_names() const { return demangle ? NameStyle::qualified : NameStyle::linkage; }

  SymbolizeOptions symbolize_options() const {
    const bool from_symbols = functions == FunctionNames::linkage;
    // With --no-inlines LLVM names the outermost function only where it consults the symbols.
    return {.names = from_symbols ? symbol_names() : NameStyle::bare,
            .inlines = format.inlines || !from_symbols || format.style == LlvmStyle::gnu,
            .declarations = format.verbose || format.style == LlvmStyle::json};
  }
};

LlvmVerb take_verb(std::string_view& request) {
  std::string_view rest = request;
  const std::string_view word = take_word(rest);
  if (word != "CODE" && word != "DATA" && word != "FRAME") return LlvmVerb::code;
  request = rest;
  return word == "CODE" ? LlvmVerb::code : word == "DATA" ? LlvmVerb::data : LlvmVerb::frame;
}

std::string_view take_path(std::string_view& request) {
  if (!request.starts_with('"') && !request.starts_with('\'')) return take_word(request);
  const std::size_t end = request.find(request.front(), 1);
  if (end == std::string_view::npos) return take_word(request);
  const std::string_view path = request.substr(1, end - 1);
  request = trimmed(request.substr(end + 1));
  return path;
}

// The sanitizers may add ":ARCHITECTURE" to a path.
std::string without_architecture(const std::string& path) {
  const std::string shorter = path.substr(0, path.rfind(':'));
  return ::access(path.c_str(), F_OK) != 0 && ::access(shorter.c_str(), F_OK) == 0 ? shorter : path;
}

struct OpenFile {
  explicit OpenFile(const Module& module) : symbolizer(module), finder(module) {}

  Symbolizer symbolizer;
  AddressFinder finder;
  AddressBatch batch;
  bool quiet = false;
};

class LlvmSymbolizer {
 public:
  LlvmSymbolizer(const Settings& settings, Invocation& invocation)
      : settings_(&settings), invocation_(&invocation) {}

  void add(std::string_view line) {
    Request& request = requests_.emplace_back();
    request.verb = take_verb(line);
    request.module_name = settings_->file.empty() ? take_path(line) : settings_->file;
    if (line.empty()) return;
    request.file = &file_named(request.module_name);
    request.first_use = !std::exchange(request.file->used, true);

    std::string_view rest = line;
    request.address = parse_number(take_word(rest));
    if (!request.address) request.symbol_name = line;
    if (request.verb == LlvmVerb::code && request.file->open)
      add_code(request, *request.file->open);
  }

  // As one array, which is how LLVM prints the JSON replies to operands.
  void answer(bool as_array) {
    for (auto& [path, file] : files_) {
      if (file.open) {
        file.open->batch.symbolize(file.open->symbolizer, settings_->symbolize_options());
      }
    }
    invocation_->output().write_items(requests_.size(), [&](Text& text, std::size_t index) {
      const LlvmReply reply = reply_to(requests_[index]);
      if (settings_->format.style != LlvmStyle::json) {
        add_plain_reply(text, reply, settings_->format);
        return;
      }
      if (as_array) text.add(index == 0 ? '[' : ',');
      add_json_reply(JsonWriter(text), reply, settings_->format);
      if (!as_array || index + 1 == requests_.size()) text.add(as_array ? "]\n" : "\n");
    });
    requests_.clear();
    for (auto& [path, file] : files_) {
      if (file.open) end_batch(*file.open);
    }
  }

  bool can_open(std::string_view path) { return file_named(path).open.has_value(); }

 private:
  struct File {
    std::optional<OpenFile> open;
    std::string error;
    bool used = false;
  };

  struct Request {
    std::string_view module_name;
    std::string_view symbol_name;
    std::optional<std::uint64_t> address;
    File* file = nullptr;
    std::uint32_t first = 0;  // in the file's batch
    std::uint32_t count = 0;
    LlvmVerb verb = LlvmVerb::code;
    bool first_use = false;
  };

  File& file_named(std::string_view path) {
    if (const auto known = files_.find(path); known != files_.end()) return known->second;
    auto& [name, file] = *files_.try_emplace(std::string(path)).first;
    try {
      const Module module = invocation_->open_module(without_architecture(name));
      // A sanitizer asks about every library of a stack, and shares its stderr with us. Notes on
      // libraries that have no debug info would land in the middle of its report.
      file.open.emplace(module).quiet = settings_->file.empty() && module.info().dwarf_file.empty();
    } catch (const Error& error) {
      file.error = error.what();
      report(file.error);
    }
    return file;
  }

  void add_code(Request& request, OpenFile& file) const {
    request.first = static_cast<std::uint32_t>(file.batch.size());
    if (request.address) {
      file.batch.add(*request.address, *request.address - settings_->adjustment);
    } else {
      for (const auto address : file.finder.find(NamedAddress::parse(request.symbol_name))) {
        file.batch.add(address, address);
      }
    }
    request.count = static_cast<std::uint32_t>(file.batch.size()) - request.first;
  }

  LlvmReply reply_to(const Request& request) const {
    LlvmReply reply{.verb = request.verb,
                    .module_name = request.module_name,
                    .address = request.address,
                    .symbol_name = NamedAddress::parse(request.symbol_name).name,
                    .first = request.first,
                    .count = request.count};
    if (request.first_use) reply.error = request.file->error;
    if (request.file == nullptr || !request.file->open) return reply;

    const OpenFile& file = *request.file->open;
    reply.batch = &file.batch;
    if (request.verb != LlvmVerb::data || !request.address) return reply;
    if (const auto variable = file.symbolizer.symbol_at(*request.address - settings_->adjustment,
                                                        settings_->symbol_names())) {
      reply.variable = *variable;
      reply.declaration =
          file.symbolizer.variable_declaration(variable->address).value_or(SourceLine{});
    }
    return reply;
  }

  static void end_batch(OpenFile& file) {
    file.batch.clear();
    if (file.quiet) {
      file.symbolizer.module().take_warnings();
    } else {
      report_warnings(file.symbolizer.module());
    }
  }

  const Settings* settings_;
  Invocation* invocation_;
  std::map<std::string, File, std::less<>> files_;
  std::vector<Request> requests_;
};

auto store_boolean(bool& target) {
  return [&target](std::string_view value) {
    target = value.empty() || choose<bool>("value", value, {{"true", true}, {"false", false}});
  };
}

Options options_for(Settings& settings, ModuleOptions& module_options) {
  LlvmFormat& shown = settings.format;
  const auto set_functions = [&](std::string_view value) {
    settings.functions = choose<FunctionNames>("kind of name", value.empty() ? "linkage" : value,
                                               {{"none", FunctionNames::none},
                                                {"short", FunctionNames::bare},
                                                {"linkage", FunctionNames::linkage}});
    shown.functions = settings.functions != FunctionNames::none;
  };
  const auto set_style = [&](std::string_view value) {
    shown.style = choose<LlvmStyle>(
        "output style", value,
        {{"LLVM", LlvmStyle::llvm}, {"GNU", LlvmStyle::gnu}, {"JSON", LlvmStyle::json}});
  };
  const auto set_adjustment = [&](std::string_view value) {
    const std::optional<std::uint64_t> offset = parse_number(value);
    if (!offset) {
      throw usage_error(llvm_symbolizer_command,
                        format("--adjust-vma needs a number, not '{}'", value));
    }
    settings.adjustment = *offset;
  };
  return {
      {"obj", 'e', "FILE", "the binary; requests then name none", store(settings.file)},
      {"exe", 0, "FILE", "", store(settings.file)},
      {"output-style", 0, "STYLE", "LLVM (the default), GNU or JSON", set_style},
      {"functions", 'f', "[=KIND]", "linkage (the default), short or none", set_functions},
      {"demangle", 'C', "[=BOOL]", "demangle names (the default)",
       store_boolean(settings.demangle)},
      {"no-demangle", 0, "", "print linkage names", set(settings.demangle, false)},
      {"inlines", 'i', "", "print the inline chain (the default)", set(shown.inlines, true)},
      {"inlining", 0, "[=BOOL]", "", store_boolean(shown.inlines)},
      {"no-inlines", 0, "", "print one frame", set(shown.inlines, false)},
      {"addresses", 'a', "", "print each address before its reply", set(shown.addresses, true)},
      {"print-address", 0, "", "", set(shown.addresses, true)},
      {"pretty-print", 'p', "", "print one line for each frame", set(shown.pretty, true)},
      {"verbose", 0, "", "also print where each function starts", set(shown.verbose, true)},
      {"basenames", 's', "", "leave out directories", set(shown.base_names, true)},
      {"adjust-vma", 0, "OFFSET", "the file was loaded OFFSET bytes higher", set_adjustment},
      {"debug-file-directory", 0, "DIR", "the same as --debug-dir",
       collect(module_options.debug_dirs)},
      {"no-debuginfod", 0, "", "", set(module_options.debuginfod, false)},
      // These two mean nothing for ELF files.
      {"default-arch", 0, "ARCH"},
      {"relative-address"},
  };
}

ExitCode run(Invocation& invocation) {
  Settings settings;
  const auto operands = invocation.parse(
      {options_for(settings, invocation.module_options()), invocation.debug_file_options()});
  LlvmSymbolizer symbolizer(settings, invocation);
  const bool usable = settings.file.empty() || symbolizer.can_open(settings.file);
  read_questions(
      operands, [&](std::string_view line) { symbolizer.add(line); },
      [&] { symbolizer.answer(!operands.empty()); });
  return usable ? ExitCode::success : ExitCode::failure;
}

}  // namespace

constexpr Command llvm_symbolizer_command{
    .name = "llvm-symbolizer",
    .summary = "Stand in for llvm-symbolizer",
    .examples = R"(  dverg llvm-symbolizer --obj=./app 0x1158
  dverg llvm-symbolizer --output-style=JSON 'DATA ./app 0x4010'
  echo 'CODE "./app" 0x1158' | dverg llvm-symbolizer
)",
    .operands = "[REQUEST...]",
    .details =
        R"(A REQUEST is [CODE|DATA|FRAME] [FILE] ADDRESS. An ADDRESS is decimal unless it starts with 0x,
or else SYMBOL+OFFSET. Without any, requests are read from stdin, one a line.
@FILE reads more arguments from FILE.
)",
    .syntax = OptionSyntax::llvm,
    .run = run,
};

}  // namespace dverg::cli
