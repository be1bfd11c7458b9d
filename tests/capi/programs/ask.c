// Prints what the C interface answers, as rows of fields between tabs.
// Usage: ask QUESTION FILE [WORD...]
#include "check.h"

static const char* path;
static dverg_module* module;
static char** words;
static size_t word_count;

static uint64_t* parse_addresses(size_t first) {
  uint64_t* addresses = calloc(word_count, sizeof *addresses);
  for (size_t i = first; i < word_count; ++i) addresses[i - first] = strtoull(words[i], NULL, 0);
  return addresses;
}

static uint32_t number(size_t index) { return (uint32_t)strtoul(words[index], NULL, 0); }

// NAMES FLAGS ADDRESS...
static void symbolize(void) {
  const dverg_symbolize_options options = {.names = number(0), .flags = number(1)};
  uint64_t* addresses = parse_addresses(2);
  dverg_locations* locations;
  OK(dverg_symbolize(module, addresses, word_count - 2, &options, sizeof options, &locations));
  dverg_module_free(module);
  module = NULL;
  // So few that some chains are cut.
  dverg_frame frames[2];
  size_t count;
  for (dverg_cursor cursor = {0}; cursor.index < word_count - 2;) {
    OK(dverg_locations_frames(locations, &cursor, frames, sizeof *frames, 2, &count));
    for (const dverg_frame* frame = frames; frame < frames + count; ++frame) {
      printf("%u\t%.*s\t%.*s\t%u\t%u\t%d\n", frame->index, TEXT(frame->function), TEXT(frame->file),
             frame->line, frame->column, frame->inlined);
    }
  }
  dverg_locations_free(locations);
  free(addresses);
}

// SPEC
static void probe(void) {
  dverg_probes* probes;
  dverg_probe_set* set;
  OK(dverg_probes_new(module, NULL, 0, &probes));
  FAILS(dverg_probes_define(probes, "nowhere", &set, sizeof *set, sizeof *set->definitions,
                            sizeof *set->omissions),
        DVERG_ERROR_NOT_FOUND);
  OK(dverg_probes_define(probes, words[0], &set, sizeof *set, sizeof *set->definitions,
                         sizeof *set->omissions));
  dverg_probes_free(probes);
  CHECK(is(set->events_file, "uprobe_events") && set->is_served);
  for (size_t i = 0; i < set->definition_count; ++i)
    printf("%.*s\n", TEXT(set->definitions[i].text));
  dverg_free(set);
}

static bool print_accesses(void* context, const dverg_access* accesses, size_t count) {
  for (const dverg_access* access = accesses; access < accesses + count; ++access) {
    printf("%#lx\t%.*s\t%.*s\t%.*s\t%.*s\n", access->address,
           TEXT(dverg_access_kind_name(access->kind)), TEXT(dverg_evidence_name(access->evidence)),
           TEXT(access->type), TEXT(access->field_count ? access->fields[0] : access->variable));
  }
  return context == NULL;
}

static bool stop_at_once(void* calls, const dverg_access* accesses, size_t count) {
  CHECK(accesses && count > 0);
  ++*(int*)calls;
  return false;
}

// SCOPE NAME
static void visit(void) {
  dverg_accesses* accesses;
  int calls = 0;
  OK(dverg_accesses_new(module, &accesses));
  OK(dverg_accesses_visit(accesses, number(0), words[1], print_accesses, NULL,
                          sizeof(dverg_access)));
  OK(dverg_accesses_visit(accesses, number(0), words[1], stop_at_once, &calls,
                          sizeof(dverg_access)));
  CHECK(calls == 1);
  dverg_accesses_free(accesses);
}

// ADDRESS...
static void accesses_at(void) {
  uint64_t* addresses = parse_addresses(0);
  dverg_accesses* accesses;
  dverg_instruction* answers;
  OK(dverg_accesses_new(module, &accesses));
  OK(dverg_accesses_at(accesses, addresses, word_count, &answers, sizeof *answers,
                       sizeof(dverg_access)));
  dverg_accesses_free(accesses);
  for (size_t i = 0; i < word_count; ++i) {
    if (answers[i].absence == DVERG_ABSENCE_NO_FUNCTION) puts("no function");
    print_accesses(NULL, answers[i].accesses, answers[i].access_count);
  }
  dverg_free(answers);
  free(addresses);
}

static void print_members(const dverg_layout* layout) {
  for (size_t i = 0; i < layout->member_count; ++i) {
    const dverg_layout_member* member = &layout->members[i];
    printf("%.*s\t%lu\t%lu\n", TEXT(member->name), member->bit_offset, member->bit_size);
    if (member->inner) print_members(member->inner);
  }
}

// FORMAT VIEW TYPE
static void layout(void) {
  const dverg_types_options options = {
      .only = (const char**)&words[2], .only_count = 1, .format = number(0)};
  dverg_types* types;
  uint32_t format;
  OK(dverg_types_of_module(module, &options, sizeof options, &types));
  OK(dverg_types_format(types, &format));
  CHECK(format == number(0));

  dverg_layouts* layouts;
  dverg_type_id* ids;
  size_t count;
  dverg_type_summary* summary;
  dverg_layout* found;
  OK(dverg_layouts_new(types, &layouts));
  OK(dverg_layouts_find(layouts, words[2], &ids, &count));
  CHECK(count == 1);
  OK(dverg_types_summarize(types, ids, 1, &summary, sizeof *summary));
  dverg_types_free(types);
  OK(dverg_layouts_get(layouts, *ids, number(1), &found, sizeof *found, sizeof *found->members));
  printf("%.*s\t%lu\t%zu\n", TEXT(summary->spelling), found->size, found->hole_count);
  print_members(found);

  dverg_waste* wastes;
  OK(dverg_layouts_waste(layouts, false, &wastes, sizeof *wastes, &count));
  CHECK(count > 0);
  printf("%.*s\t%lu\t%lu\n", TEXT(wastes->name), wastes->size, wastes->reordered_size);
  dverg_layouts_free(layouts);
  dverg_free(wastes);
  dverg_free(found);
  dverg_free(summary);
  dverg_free(ids);
}

// FORMAT OUTPUT [ELF_FILE]
static void convert(void) {
  dverg_types* types;
  dverg_converted* converted;
  const dverg_write_options options = {0};
  OK(dverg_types_of_module(module, NULL, 0, &types));
  OK(dverg_types_convert(&types, 1, number(0), &options, sizeof options, &converted,
                         sizeof *converted));
  dverg_types_free(types);
  const dverg_string bytes = converted->bytes;
  FILE* out = fopen(words[1], "wb");
  CHECK(out && fwrite(bytes.data, 1, bytes.size, out) == bytes.size && fclose(out) == 0);
  if (word_count > 2) OK(dverg_embed_types(words[2], number(0), bytes.data, bytes.size));
  dverg_free(converted);
}

static void describe(void) {
  dverg_module_info* info;
  dverg_symbol* symbols;
  dverg_warning* warnings;
  size_t count;
  OK(dverg_module_describe(module, &info, sizeof *info));
  printf("%s\t%.*s\t%.*s\n", dverg_version(), TEXT(info->build_id), TEXT(info->machine));
  OK(dverg_module_symbols_named(module, words[0], &symbols, sizeof *symbols, &count));
  for (size_t i = 0; i < count; ++i) printf("%lu\t%lu\n", symbols[i].address, symbols[i].size);
  OK(dverg_module_take_warnings(module, &warnings, sizeof *warnings, &count));
  for (size_t i = 0; i < count; ++i) printf("%.*s\n", TEXT(warnings[i].message));
  dverg_free(warnings);
  dverg_free(symbols);
  dverg_free(info);
}

static void print_index(dverg_index* index) {
  printf("%.*s\t%lu\t%.*s\n", TEXT(index->path), index->size, TEXT(index->build_id));
  dverg_free(index);
}

static void write_index(void) {
  dverg_index* index;
  OK(dverg_index_write(path, NULL, 0, &index, sizeof *index));
  print_index(index);
}

static void clear_index(void) {
  dverg_index* indexes;
  size_t count;
  OK(dverg_index_list(&indexes, sizeof *indexes, &count));
  CHECK(count == 1 && is(indexes->problem, ""));
  dverg_free(indexes);
  OK(dverg_index_clear(path, NULL, 0, &indexes, sizeof *indexes, &count));
  print_index(indexes);
  OK(dverg_index_clear_all(&indexes, sizeof *indexes, &count));
  CHECK(count == 0);
  dverg_free(indexes);
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*answer)(void);
  } questions[] = {{"symbolize", symbolize}, {"probe", probe},       {"visit", visit},
                   {"at", accesses_at},      {"layout", layout},     {"convert", convert},
                   {"describe", describe},   {"index", write_index}, {"unindex", clear_index}};
  const dverg_prefix prefix = {getenv("OLD_PREFIX"), "/new"};
  const dverg_module_options options = {.debug_file = getenv("DEBUG_FILE"),
                                        .prefix_map = &prefix,
                                        .prefix_count = prefix.from != NULL};
  path = argv[2];
  words = argv + 3;
  word_count = (size_t)argc - 3;
  OK(dverg_module_open(path, &options, sizeof options, &module));
  for (size_t i = 0; i < sizeof questions / sizeof *questions; ++i) {
    if (strcmp(argv[1], questions[i].name) == 0) questions[i].answer();
  }
  dverg_module_free(module);
  return 0;
}
