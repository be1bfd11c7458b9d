#include "module/symbol_search.h"

#include <algorithm>

#include "base/near_names.h"
#include "base/parallel.h"
#include "module/demangle.h"

namespace dverg::module {

const SymbolSearch::Table& SymbolSearch::stored_names() const {
  return stored_names_.get([&] {
    Table table;
    table.reserve(symbols_->all().size());
    for (const Symbol& symbol : symbols_->all()) {
      const std::string_view name = symbol.name;
      table[name].push_back(&symbol);
      if (name.find('@') != std::string_view::npos) {
        table[name.substr(0, name.find('@'))].push_back(&symbol);
      }
    }
    for (const Symbol& stub : symbols_->stubs()) table[stub.name].push_back(&stub);
    return table;
  });
}

const SymbolSearch::Table& SymbolSearch::source_names() const {
  return source_names_.get([&] {
    constexpr std::size_t per_task = 1024;
    const std::span all = symbols_->all();
    std::vector<std::string_view> names(all.size());
    parallel_for((all.size() + per_task - 1) / per_task, threads_, [&](std::size_t task, unsigned) {
      std::string text;
      for (std::size_t i = task * per_task; i < std::min(all.size(), (task + 1) * per_task); ++i) {
        const std::string_view name = all[i].name;
        text.clear();
        // An offset into a function does not count from its cold part.
        if (!name.ends_with(".cold") &&
            demangle(name.substr(0, name.find('@')), text, Detail::name_only)) {
          names[i] = arena_->copy_text(text);
        }
      }
    });
    Table table;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!names[i].empty()) table[names[i]].push_back(&all[i]);
    }
    return table;
  });
}

std::vector<Symbol> SymbolSearch::named(std::string_view name) const {
  std::vector<Symbol> found;
  const auto add = [&](const Table& table, std::string_view key, bool check_parameters) {
    const auto symbols = table.find(key);
    if (symbols == table.end()) return;
    for (const Symbol* symbol : symbols->second) {
      std::string full;
      if (!check_parameters || (demangle(symbol->name, full) && full == name)) {
        found.push_back(*symbol);
      }
    }
  };
  add(stored_names(), name, false);
  if (found.empty()) add(source_names(), name, false);
  // The parameters may start at any parenthesis, and a template's return type may come first.
  for (std::size_t end = name.find('('); found.empty() && end != std::string_view::npos;
       end = name.find('(', end + 1)) {
    for (std::size_t start = 0; start < end; start = std::min(name.find(' ', start), end) + 1) {
      add(source_names(), name.substr(start, end - start), true);
    }
  }
  std::ranges::stable_sort(found, {}, &Symbol::address);
  found.erase(std::ranges::unique(found, {}, &Symbol::address).begin(), found.end());
  return found;
}

std::vector<std::string> SymbolSearch::near(std::string_view name) const {
  NearNames nearest(name.substr(0, name.rfind('(')));
  for (const Table* table : {&stored_names(), &source_names()}) {
    for (const auto& [candidate, symbols] : *table) nearest.consider(candidate);
  }
  return nearest.take();
}

std::size_t SymbolSearch::memory_use() const {
  std::size_t bytes = 0;
  for (const Table* table : {stored_names_.if_built(), source_names_.if_built()}) {
    if (table != nullptr) bytes += table->bucket_count() * sizeof(Table::value_type);
  }
  return bytes;
}

}  // namespace dverg::module
