#include "dverg/type_conversion.h"

#include "base/output_file.h"
#include "ctf/link.h"
#include "elf/section_writer.h"
#include "engine/type_source.h"
#include "types/c_header.h"
#include "types/merge.h"

namespace dverg {
namespace {

void require_some(std::span<const Types> inputs) {
  if (inputs.empty()) throw Error(ErrorCode::invalid_argument, "there are no types to convert");
}

void count_damage(std::span<const Types> inputs, ConvertedTypes& result) {
  std::uint64_t count = 0;
  for (const Types& input : inputs) count += input.state().damaged_units;
  if (count != 0)
    result.lowered.push_back({"units were damaged or missing, and lost types", count});
}

ConvertedTypes header_of(std::span<const Types> inputs, const types::Graph& graph) {
  types::CHeader header = types::write_c_header(graph);
  ConvertedTypes result{.bytes = std::move(header.text), .types = graph.nodes.size() - 1};
  for (const auto& [what, count] : header.lowered)
    result.lowered.push_back({std::string(what), count});
  count_damage(inputs, result);
  return result;
}

}  // namespace

ConvertedTypes convert_to_ctf(std::span<const Types> inputs, const CtfConversionOptions& options) {
  require_some(inputs);
  std::vector<ctf::LinkInput> named;
  for (const Types& input : inputs) named.push_back({input.path(), &input.state().graph});
  types::LoweringReport report;
  const std::vector<ctf::Dictionary> dictionaries = ctf::link(named, report);

  const types::Graph& parent = *dictionaries.front().graph;
  const ctf::WriteOptions how{options.order.value_or(parent.model.order), options.compress_from,
                              options.gzip, options.threads};
  ConvertedTypes result{.bytes = dictionaries.size() == 1 ? ctf::write(parent, how)
                                                          : write_archive(dictionaries, how),
                        .dictionaries = dictionaries.size()};
  for (const ctf::Dictionary& dictionary : dictionaries) {
    result.types += dictionary.graph->nodes.size() - 1;
    result.symbols += dictionary.graph->symbols.size();
  }
  for (const auto& [what, count] : report) result.lowered.push_back({std::string(what), count});
  count_damage(inputs, result);
  return result;
}

ConvertedTypes convert_to_c(std::span<const Types> inputs) {
  require_some(inputs);
  if (inputs.size() == 1) return header_of(inputs, inputs.front().state().graph);
  std::vector<const types::Graph*> graphs;
  for (const Types& input : inputs) graphs.push_back(&input.state().graph);
  return header_of(inputs, types::merge(graphs).graph);
}

void embed_ctf(const std::string& path, std::string_view ctf) {
  OutputFile file(path);
  embed_ctf(path, ctf, [&](std::string_view piece) { file.write(piece); });
  file.commit();
}

void embed_ctf(const std::string& path, std::string_view ctf,
               const std::function<void(std::string_view)>& write) {
  elf::copy_with_section(elf::File(path), ctf::section_name, ctf, write);
}

}  // namespace dverg
