#include "dverg/types.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/format.h"
#include "base/json.h"
#include "dverg/type_conversion.h"
#include "invocation.h"
#include "messages.h"
#include "words.h"

namespace dverg::cli {
namespace {

enum class Target : std::uint8_t { list, ctf, btf, c };

bool is_binary(Target target) { return target == Target::ctf || target == Target::btf; }

struct Request {
  Target target = Target::list;
  TypeOptions input{};
  CtfConversionOptions ctf{};
  bool has_compression = false;
  bool embed = false;
};

Options own_options(Invocation& invocation, Request& request) {
  const auto set_target = [&](std::string_view word) {
    request.target = choose<Target>("format", word,
                                    {{"ctf", Target::ctf}, {"btf", Target::btf}, {"c", Target::c}});
  };
  const auto set_source = [&](std::string_view word) {
    request.input.format = choose<TypeFormat>(
        "format", word,
        {{"dwarf", TypeFormat::dwarf}, {"ctf", TypeFormat::ctf}, {"btf", TypeFormat::btf}});
  };
  const auto set_compression = [&](std::string_view word) {
    request.has_compression = true;
    request.ctf.gzip = word == "gzip";
    request.ctf.compress_from = word == "zlib" ? 0 : parse_number(word);
    if (!request.ctf.compress_from && word != "none" && word != "gzip") {
      invocation.reject(format("--compress needs none, zlib, gzip or a size, not '{}'", word));
    }
  };
  const auto set_order = [&](std::string_view word) {
    request.ctf.order = choose<std::endian>(
        "byte order", word, {{"little", std::endian::little}, {"big", std::endian::big}});
  };
  return {
      {"to", 0, "FORMAT", "convert to ctf or btf, or to a c header", set_target},
      {"from", 0, "FORMAT", "read dwarf, ctf or btf (default: the first that there is)",
       set_source},
      {"base", 0, "FILE", "read and write split BTF, such as a module's, on this base",
       [&](std::string_view path) { request.input.base = path; }},
      {"embed", 0, "", "put the result into FILE, as its .ctf or .BTF section",
       set(request.embed, true)},
      {"compress", 0, "HOW", "none, zlib, gzip, or the size from which to use zlib (default: 4096)",
       set_compression},
      {"byte-order", 0, "ORDER", "little or big (default: the input's)", set_order},
  };
}

// Also under another name, such as /dev/stdout.
bool is_stdout(const std::string& path) {
  struct stat named{};
  struct stat open{};
  return path.empty() || path == "-" ||
         (::stat(path.c_str(), &named) == 0 && ::fstat(STDOUT_FILENO, &open) == 0 &&
          named.st_dev == open.st_dev && named.st_ino == open.st_ino);
}

void check(Invocation& invocation, const Request& request, std::size_t files) {
  if (files == 0) invocation.reject("types needs a FILE");
  if (!is_binary(request.target) && (request.embed || request.ctf.order))
    invocation.reject("--embed and --byte-order need --to ctf or --to btf");
  if (request.target != Target::ctf && request.has_compression)
    invocation.reject("--compress needs --to ctf");
  if (request.embed) {
    if (files != 1) invocation.reject("--embed needs one FILE");
    if (request.ctf.gzip) invocation.reject("a section cannot be gzipped; use --compress zlib");
    if (!invocation.output_path().empty())
      invocation.reject("--embed changes FILE, and takes no -o");
  } else if (is_binary(request.target) && invocation.output().is_terminal()) {
    invocation.reject(
        format("{} is binary, so it is not written to a terminal; use -o FILE or --embed",
               request.target == Target::ctf ? "CTF" : "BTF"));
  }
}

void list(Invocation& invocation, const Types& types, bool with_file) {
  invocation.output().write_items(types.count(), [&](Text& text, std::size_t index) {
    constexpr std::size_t name_column = 12;
    const TypeSummary type = types.summary(static_cast<TypeId>(index + 1));
    if (type.name.empty()) return;
    if (invocation.json()) {
      JsonWriter json(text);
      json.begin_object().key("file").string(types.path()).key("kind").string(name(type.kind));
      json.key("name").string(type.name).key("type").string(type.spelling).key("size");
      (type.size ? json.number(*type.size) : json.null()).end_object().end_line();
      return;
    }
    if (with_file) text.name(types.path()).add(": ");
    const std::size_t start = text.size();
    (type.size ? text.decimal(*type.size) : text.add('-')).add(' ').pad_to(start + name_column);
    text.add(type.kind == TypeKind::typedef_ ? "typedef " : "").name(type.spelling).add('\n');
  });
}

void add_json(Text& text, const ConvertedTypes& result, Target target) {
  JsonWriter json(text);
  json.begin_object().key("format").string(target == Target::ctf   ? "ctf"
                                           : target == Target::btf ? "btf"
                                                                   : "c");
  json.key("types").number(result.types).key("symbols").number(result.symbols);
  json.key("dictionaries").number(result.dictionaries).key("bytes").number(result.bytes.size());
  json.key("lowered").begin_array();
  for (const auto& [what, count] : result.lowered) {
    json.begin_object().key("what").string(what).key("count").number(count).end_object();
  }
  json.end_array().end_object().end_line();
}

void add_lines(Text& text, const ConvertedTypes& result, Target target) {
  text.add("types:        ").decimal(result.types);
  if (is_binary(target)) text.add("\nsymbols:      ").decimal(result.symbols);
  if (target == Target::ctf) text.add("\ndictionaries: ").decimal(result.dictionaries);
  text.add("\nbytes:        ").decimal(result.bytes.size());
  text.add(result.lowered.empty() ? "\n" : "\nlowered:\n");
  for (const auto& [what, count] : result.lowered) text.add(format("{:>9}  {}\n", count, what));
}

void convert(Invocation& invocation, const Request& request, std::span<const Types> inputs) {
  const ConvertedTypes& result =
      invocation.keep(request.target == Target::ctf ? convert_to_ctf(inputs, request.ctf)
                      : request.target == Target::btf
                          ? convert_to_btf(inputs, {request.ctf.order, request.input.base})
                          : convert_to_c(inputs));
  const bool is_stdout_taken = !request.embed && is_stdout(invocation.output_path());
  if (request.embed) {
    const std::string& path = inputs.front().path();
    Output file(path == "-" ? "./-" : path);
    const auto write = [&](std::string_view piece) { file.write(piece); };
    request.target == Target::ctf ? embed_ctf(path, result.bytes, write)
                                  : embed_btf(path, result.bytes, write);
    file.finish();
  } else {
    invocation.output().write(result.bytes);
    invocation.output().finish();
  }
  Text summary;
  (invocation.json() ? add_json : add_lines)(summary, result, request.target);
  const int stream = is_stdout_taken ? STDERR_FILENO : STDOUT_FILENO;
  OutputFile(Descriptor(::dup(stream)), "the summary").write(summary.view());
}

ExitCode run(Invocation& invocation) {
  Request request;
  const auto operands =
      invocation.parse({own_options(invocation, request), invocation.output_options(),
                        invocation.debug_file_options()});
  if (request.embed && request.target == Target::list) request.target = Target::ctf;
  for (const std::string_view path : operands) invocation.protect_input(std::string(path));
  if (!request.input.base.empty()) invocation.protect_input(request.input.base);
  check(invocation, request, operands.size());
  request.ctf.threads = invocation.module_options().threads;
  request.input.symbols = is_binary(request.target);

  std::vector<Types>& inputs = invocation.keep(std::vector<Types>());
  for (const std::string_view path : operands) {
    inputs.push_back(Types::open(std::string(path), request.input, invocation.module_options()));
    for (const Error& warning : inputs.back().take_warnings()) report(warning.what());
  }
  if (request.target == Target::list) {
    for (const Types& input : inputs) list(invocation, input, inputs.size() > 1);
  } else {
    convert(invocation, request, inputs);
  }
  return ExitCode::success;
}

}  // namespace

constexpr Command types_command{
    .name = "types",
    .summary = "List a program's types, or convert them to CTF, BTF or a C header",
    .examples = R"(  dverg types ./app
  dverg types vmlinux --to ctf -o vmlinux.ctf
  dverg types ./app --embed
  dverg types a.o b.o lib.ctf --to ctf -o all.ctf
  dverg types module.ko --to btf --base vmlinux --embed
  dverg types /sys/kernel/btf/vmlinux --to c -o vmlinux.h
)",
    .operands = "FILE...",
    .details = R"(A FILE is ELF with DWARF, CTF or BTF, or CTF or BTF by itself. Several are linked.
A conversion prints counts, and what the format could not say: on stdout, or on stderr if
the result goes to stdout.
)",
    .run = run,
};

}  // namespace dverg::cli
