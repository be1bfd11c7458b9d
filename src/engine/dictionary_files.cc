// Reading and writing dictionaries and archives.
#include <fcntl.h>

#include <algorithm>

#include "base/hash_map.h"
#include "base/output_file.h"
#include "ctf/ctf.h"
#include "ctf/lower.h"
#include "dverg/dictionary.h"
#include "engine/type_source.h"
#include "types/builder.h"

namespace dverg {
namespace {

using types::Builder;
using types::Graph;
using Stored = std::vector<ctf::Dictionary>;

ctf::ReadOptions for_codec(const DictionaryOpenOptions& options) {
  return {options.parent != nullptr ? options.parent->state()->shared_graph() : nullptr,
          options.pointer_size};
}

ctf::WriteOptions for_codec(const DictionaryWriteOptions& options) {
  return {.order = options.order, .compress_from = options.compress_from, .gzip = options.gzip};
}

Stored read_bytes(std::string_view bytes, const DictionaryOpenOptions& options) {
  return ctf::read(Region({}, as_bytes(bytes), std::endian::native), for_codec(options));
}

// Makes one builder of each graph, so that children share their parent.
class Adopter {
 public:
  explicit Adopter(const DictionaryOpenOptions& options) {
    if (const Dictionary* parent = options.parent)
      builders_[&parent->state()->graph()] = parent->state();
  }

  std::shared_ptr<Builder> adopt(const Graph* graph) {
    if (graph == nullptr) return nullptr;
    if (const auto known = builders_.find(graph); known != builders_.end()) return known->second;
    auto builder = std::make_shared<Builder>(*graph, adopt(graph->parent.get()));
    return builders_[graph] = std::move(builder);
  }

 private:
  HashMap<const Graph*, std::shared_ptr<Builder>> builders_;
};

Dictionary adopt_one(const Stored& stored, const DictionaryOpenOptions& options) {
  const std::string_view name = options.member.empty() ? ctf::default_name : options.member;
  auto found = std::ranges::find(stored, name, &ctf::Dictionary::name);
  if (found == stored.end() && options.member.empty()) found = stored.begin();
  if (found == stored.end())
    types::refuse(Refusal::no_such_member, "the archive has no dictionary `{}`", name);
  return Dictionary(Adopter(options).adopt(found->graph.get()));
}

DictionaryArchive adopt_all(const Stored& stored, const DictionaryOpenOptions& options) {
  Adopter adopter(options);
  DictionaryArchive archive;
  for (const auto& [name, graph] : stored)
    archive.members.push_back({name, Dictionary(adopter.adopt(graph.get()))});
  return archive;
}

// Readers attach a child to whichever member has the name that it gives.
void check_parents(const Stored& members) {
  HashMap<std::string, const Graph*> by_name;
  HashMap<const Graph*, std::string> names;
  for (const auto& [name, graph] : members) {
    by_name[name] = graph.get();
    names[graph.get()] = name;
  }
  for (const auto& [name, graph] : members) {
    if (!graph->is_child) continue;
    const auto named = by_name.find(graph->parent_name);
    if (named != by_name.end() ? named->second != graph->parent.get()
                               : names.contains(graph->parent.get())) {
      types::refuse(Refusal::wrong_parent, "the parent of `{}` is not the archive's `{}`", name,
                    graph->parent_name);
    }
  }
}

void save(std::string_view bytes, const std::string& path) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

void save(std::string_view bytes, int descriptor) {
  const std::string name = format("descriptor {}", descriptor);
  Descriptor own(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  if (!own) throw io_error(name);
  OutputFile file(std::move(own), name);
  file.write(bytes);
  file.commit();
}

}  // namespace

Dictionary Dictionary::open(const std::string& path, const DictionaryOpenOptions& options) {
  return adopt_one(ctf::read_file(path, for_codec(options)), options);
}

Dictionary Dictionary::from_bytes(std::string_view bytes, const DictionaryOpenOptions& options) {
  return adopt_one(read_bytes(bytes, options), options);
}

Dictionary Dictionary::from_types(const Types& source, LoweringCounts* lowered) {
  types::LoweringReport report;
  Graph graph = ctf::lower(source.state().graph, report).graph;
  ctf::make_names_unique(graph, report);
  // CTF does not keep these, and the dictionary should be the same before and after writing.
  for (types::Node& node : graph.nodes) {
    node.annotation_count = 0;
    node.is_unbounded = false;
  }
  for (types::Member& part : graph.members) {
    if (part.role == types::Role::parameter) part.name = {};
  }
  if (lowered != nullptr) *lowered = std::move(report);
  return Dictionary(std::make_shared<Builder>(std::move(graph), nullptr));
}

std::string Dictionary::to_bytes(const DictionaryWriteOptions& options) const {
  return ctf::write(state_->graph(), for_codec(options));
}

void Dictionary::write(const std::string& path, const DictionaryWriteOptions& options) const {
  save(to_bytes(options), path);
}

void Dictionary::write(int descriptor, const DictionaryWriteOptions& options) const {
  save(to_bytes(options), descriptor);
}

DictionaryArchive DictionaryArchive::open(const std::string& path,
                                          const DictionaryOpenOptions& options) {
  return adopt_all(ctf::read_file(path, for_codec(options)), options);
}

DictionaryArchive DictionaryArchive::from_bytes(std::string_view bytes,
                                                const DictionaryOpenOptions& options) {
  return adopt_all(read_bytes(bytes, options), options);
}

std::string DictionaryArchive::to_bytes(const DictionaryWriteOptions& options) const {
  Stored stored;
  for (const auto& [name, dictionary] : members)
    stored.push_back({name, dictionary.state()->shared_graph()});
  check_parents(stored);
  return ctf::write_archive(stored, for_codec(options));
}

void DictionaryArchive::write(const std::string& path,
                              const DictionaryWriteOptions& options) const {
  save(to_bytes(options), path);
}

void DictionaryArchive::write(int descriptor, const DictionaryWriteOptions& options) const {
  save(to_bytes(options), descriptor);
}

}  // namespace dverg
