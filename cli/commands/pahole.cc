// Stands in for pahole where it writes BTF. A kernel's build picks the flags by the version that
// it is told, and expects silence.

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>

#include "base/format.h"
#include "dverg/kernel_btf.h"
#include "invocation.h"
#include "messages.h"
#include "words.h"

namespace dverg::cli {
namespace {

using Switch = bool KernelBtfOptions::*;

struct Feature {
  std::string_view name;
  Switch target;  // null if dverg always behaves so
  bool is_default;
};

constexpr std::array features{
    Feature{"encode_force", nullptr, true},
    Feature{"var", &KernelBtfOptions::per_cpu_variables, true},
    Feature{"float", &KernelBtfOptions::floats, true},
    Feature{"decl_tag", &KernelBtfOptions::declaration_tags, true},
    Feature{"type_tag", &KernelBtfOptions::type_tags, true},
    Feature{"enum64", &KernelBtfOptions::enum64, true},
    Feature{"optimized_func", &KernelBtfOptions::optimized_functions, true},
    Feature{"consistent_func", &KernelBtfOptions::consistent_functions, true},
    Feature{"decl_tag_kfuncs", &KernelBtfOptions::kfunc_tags, true},
    Feature{"reproducible_build", nullptr, false},
    Feature{"distilled_base", &KernelBtfOptions::distilled_base, false},
    Feature{"global_var", &KernelBtfOptions::all_variables, false},
    Feature{"attributes", &KernelBtfOptions::attributes, false},
};

struct Request {
  // As pahole has them without --btf_features.
  KernelBtfOptions btf{.floats = false,
                       .optimized_functions = false,
                       .consistent_functions = false,
                       .kfunc_tags = false};
  bool has_features = false;
  bool in_place = false;
  std::string detached{};
};

std::vector<std::string_view> items_of(std::string_view list) {
  std::vector<std::string_view> items;
  for (const auto item : std::views::split(list, ',')) items.emplace_back(item.begin(), item.end());
  return items;
}

// The first list starts from nothing, and later ones add to it.
void add_features(Request& request, std::string_view list, bool is_strict) {
  const auto turn = [&](const Feature& feature, bool on) {
    if (feature.target != nullptr) request.btf.*feature.target = on;
  };
  const auto add = [&](std::string_view name) {
    bool is_known = false;
    for (const Feature& feature : features) {
      if (name == "default" ? !feature.is_default : name != feature.name) continue;
      turn(feature, true);
      is_known = true;
    }
    if (is_strict && !is_known)
      throw Error(ErrorCode::invalid_argument, format("unknown BTF feature '{}'", name));
  };
  if (!std::exchange(request.has_features, true)) {
    for (const Feature& feature : features) turn(feature, false);
  }
  if (list.starts_with('+')) {
    add("default");
    list.remove_prefix(1);
  }
  std::ranges::for_each(items_of(list), add);
}

[[noreturn]] void print_features_and_leave() {
  Text text;
  for (const Feature& feature : features)
    text.add(feature.name).add(&feature == &features.back() ? '\n' : ',');
  print_and_leave(text);
}

// pahole's names are DWARF's, in lower case, with "c++" and "asm".
Language language_named(std::string_view word) {
  constexpr std::uint16_t standard_languages = 0x100;
  if (word == "asm") return Language::Mips_Assembler;
  for (std::uint16_t number = 1; number < standard_languages; ++number) {
    std::string spelled = name(static_cast<Language>(number));
    if (const std::size_t at = spelled.find("_plus_plus"); at != std::string::npos)
      spelled.replace(at, std::string_view("_plus_plus_").size(), "++");
    if (std::ranges::equal(spelled, word, {}, [](unsigned char c) { return std::tolower(c); }))
      return static_cast<Language>(number);
  }
  throw Error(ErrorCode::invalid_argument, format("unknown language '{}'", word));
}

Options options_for(Invocation& invocation, Request& request) {
  KernelBtfOptions& btf = request.btf;
  const auto set_jobs = [&](std::string_view word) {
    constexpr unsigned most = 1024;
    const std::optional<std::uint64_t> jobs = word.empty() ? 0 : parse_number(word);
    if (!jobs) invocation.reject(format("-j needs a number, not '{}'", word));
    invocation.module_options().threads =
        static_cast<unsigned>(std::min<std::uint64_t>(*jobs, most));
  };
  const auto exclude = [&](std::string_view list) {
    for (const std::string_view word : items_of(list))
      btf.excluded_languages.push_back(language_named(word));
  };
  return {
      {"btf_encode", 'J', "", "put the BTF into FILE, as its .BTF section",
       set(request.in_place, true)},
      {"btf_encode_detached", 0, "OUT", "write it to OUT instead", store(request.detached)},
      {"btf_base", 0, "KERNEL", "FILE is a module: build on this BTF", store(btf.base)},
      {"btf_features", 0, "LIST", "use only these features; repeats add up",
       [&](std::string_view list) { add_features(request, list, false); }},
      {"btf_features_strict", 0, "LIST", "the same, but refuse unknown ones",
       [&](std::string_view list) { add_features(request, list, true); }},
      {"supported_btf_features", 0, "", "list the features",
       [](std::string_view) { print_features_and_leave(); }},
      {"lang_exclude", 0, "LIST", "leave out the units in these languages", exclude},
      {"jobs", 'j', "[=N]", "use at most N threads (default: one for each core)", set_jobs},
      {"btf_gen_floats", 0, "", "add the feature float", set(btf.floats, true)},
      {"btf_gen_all", 0, "", "", set(btf.floats, true)},
      {"btf_gen_optimized", 0, "", "add optimized_func", set(btf.optimized_functions, true)},
      {"skip_encoding_btf_inconsistent_proto", 0, "", "add consistent_func",
       set(btf.consistent_functions, true)},
      {"skip_encoding_btf_vars", 0, "", "remove var", set(btf.per_cpu_variables, false)},
      {"skip_encoding_btf_enum64", 0, "", "remove enum64", set(btf.enum64, false)},
      {"skip_encoding_btf_decl_tag", 0, "", "remove decl_tag", set(btf.declaration_tags, false)},
      {"skip_encoding_btf_type_tag", 0, "", "remove type_tag", set(btf.type_tags, false)},
      // It means the opposite of --lang_exclude, for which it would pass as an abbreviation.
      {"lang", 0, "LIST", "",
       [&](std::string_view) {
         invocation.reject(format("unsupported option '--lang'; {}", pahole_command.refusal));
       }},
      {"btf_encode_force"},
      {"reproducible_build"},
      {"version", 0, "", "print the version of pahole that this stands in for",
       [](std::string_view) { print_and_leave(Text().add("v1.30\n")); }},
      {"numeric_version", 0, "", "",
       [](std::string_view) { print_and_leave(Text().add("130\n")); }},
  };
}

ExitCode run(Invocation& invocation) {
  Request request;
  const auto operands = invocation.parse({options_for(invocation, request)});
  if (!request.in_place && request.detached.empty())
    invocation.reject(format("-J or --btf_encode_detached is needed; {}", pahole_command.refusal));
  if (operands.size() != 1) invocation.reject("pahole needs one FILE");
  const std::string path(operands.front());
  if (same_regular_file(request.detached, path) ||
      same_regular_file(request.detached, request.btf.base)) {
    invocation.reject(
        format("--btf_encode_detached would overwrite the input {}", request.detached));
  }
  // A raw file has no place for a distilled base.
  if (!request.detached.empty()) request.btf.distilled_base = false;

  const Module module = invocation.open_module(path);
  const KernelBtf& btf = invocation.keep(make_kernel_btf(module, request.btf));
  const std::string& target = request.detached.empty() ? path : request.detached;
  Output file(target == "-" ? "./-" : target);
  if (request.detached.empty()) {
    embed_kernel_btf(module, btf, [&](std::string_view piece) { file.write(piece); });
  } else {
    file.write(btf.bytes);
  }
  file.finish();
  return ExitCode::success;
}

}  // namespace

constexpr Command pahole_command{
    .name = "pahole",
    .summary = "Stand in for pahole, to write the BTF of a Linux kernel",
    .examples = R"(  make PAHOLE=/path/to/libexec/dverg/pahole
  dverg pahole -J --btf_features=default vmlinux
  dverg pahole -J --btf_features=default --btf_base vmlinux driver.ko
  dverg pahole --btf_encode_detached=vmlinux.btf vmlinux
)",
    .operands = "FILE",
    .syntax = OptionSyntax::argp,
    .refusal = "this pahole only writes BTF, and 'dverg layout' shows types",
    .run = run,
};

}  // namespace dverg::cli
