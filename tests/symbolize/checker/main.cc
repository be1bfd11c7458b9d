// Usage: dverg_index_checker FILE [OLD NEW]
//
// Checks that the index of FILE gives DWARF's answers at every byte of code and at every symbol,
// with source paths under OLD mapped to NEW. Prints the counts as JSON, or the first difference.
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "support/index_check.h"

namespace dverg::test {
namespace {

std::vector<std::uint64_t> every_address(const Module& module) {
  constexpr std::uint64_t margin = 16;
  std::vector<std::uint64_t> addresses{0, ~std::uint64_t{0}};
  for (const SectionInfo& section : module.sections()) {
    for (std::uint64_t i = 0; section.executable && i < section.size + (2 * margin); ++i) {
      addresses.push_back(section.address + i - margin);
    }
  }
  for (const module::Symbol& symbol : module.state()->symbols().all()) {
    // A kernel has thousands of empty objects at one address, each an alias of all the others.
    if (symbol.address != addresses.back()) addresses.push_back(symbol.address);
  }
  return addresses;
}

void check(const std::string& path, ModuleOptions options) {
  const Module indexed = Module::open(path, options);
  options.use_index = false;
  const Module plain = Module::open(path, options);
  const auto compare = [&](std::span<const std::uint64_t> some, const SymbolizeOptions& how) {
    const std::string difference = first_difference(indexed, plain, some, how);
    if (!difference.empty()) throw std::runtime_error(difference);
  };

  constexpr std::size_t batch_size = 1 << 16;
  constexpr std::size_t sample_size = 500;
  const std::vector<std::uint64_t> addresses = every_address(plain);
  const std::vector<SymbolizeOptions> all = every_option();
  for (std::span rest(addresses); !rest.empty();) {
    const std::span batch = rest.first(std::min(rest.size(), batch_size));
    for (const SymbolizeOptions& how : std::span(all).first(3)) compare(batch, how);
    rest = rest.subspan(batch.size());
  }
  std::vector<std::uint64_t> sample;
  for (std::size_t i = 0; i < addresses.size(); i += 1 + (addresses.size() / sample_size)) {
    sample.push_back(addresses[i]);
  }
  for (const SymbolizeOptions& how : all) compare(sample, how);

  std::size_t variables = 0;
  for (const module::Symbol& symbol : plain.state()->symbols().all()) {
    const std::optional found = Symbolizer(indexed).variable_declaration(symbol.address);
    const std::optional expected = Symbolizer(plain).variable_declaration(symbol.address);
    if (found.has_value() != expected.has_value() ||
        (found && expected && (found->file != expected->file || found->line != expected->line)))
      throw std::runtime_error(format("the declarations of {} differ", symbol.name));
    variables += expected.has_value() ? 1 : 0;
  }
  std::puts(format(R"({{"addresses": {}, "variables": {}, "read_dwarf": {}}})", addresses.size(),
                   variables, has_read_units(indexed))
                .c_str());
}

}  // namespace
}  // namespace dverg::test

int main(int count, char** arguments) {
  try {
    if (count != 2 && count != 4) throw std::invalid_argument("expected FILE [OLD NEW]");
    dverg::ModuleOptions options;
    if (count == 4) options.prefix_map.emplace_back(arguments[2], arguments[3]);
    dverg::test::check(arguments[1], options);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
  }
}
