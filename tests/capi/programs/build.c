// Builds a dictionary of its own struct, and writes node.ctf, family.ctfa and node.btf.
#include "check.h"

#define ROOT DVERG_TYPE_ROOT

// NOLINTBEGIN(readability-identifier-naming): the dictionary has the same names.
enum colour { red = -1, black = 7 };
struct node {
  char tag;
  struct node* next;
  int depth : 6;
  enum colour colour;
  double weights[3];
  int (*visit)(const struct node*, ...);
};
// NOLINTEND(readability-identifier-naming)

static dverg_type_id add_integer(dverg_dictionary* types, const char* name, uint32_t size,
                                 uint32_t flags) {
  const dverg_integer integer = {.size = size, .flags = flags};
  dverg_type_id id;
  OK(dverg_dictionary_add_integer(types, name, &integer, sizeof integer, ROOT, &id));
  return id;
}

static dverg_type_id add_node(dverg_dictionary* types) {
  const dverg_type_id number = add_integer(types, "int", 4, DVERG_INTEGER_SIGNED);
  const dverg_type_id letter =
      add_integer(types, "char", 1, DVERG_INTEGER_SIGNED | DVERG_INTEGER_CHAR);
  dverg_type_id node;
  dverg_type_id id;
  OK(dverg_dictionary_add_forward(types, DVERG_KIND_STRUCT, "node", ROOT, &id));
  OK(dverg_dictionary_add_struct(types, "node", DVERG_NONE, ROOT, &node));
  CHECK(id == node);
  OK(dverg_dictionary_add_member(types, node, "tag", letter, DVERG_NONE));
  OK(dverg_dictionary_add_pointer(types, node, &id));
  OK(dverg_dictionary_add_member(types, node, "next", id, 8 * offsetof(struct node, next)));
  OK(dverg_dictionary_add_bit_field(types, node, "depth", number, 6, DVERG_NONE));

  OK(dverg_dictionary_add_enum(types, "colour", sizeof(enum colour), ROOT, &id));
  OK(dverg_dictionary_add_enumerator(types, id, "red", red));
  OK(dverg_dictionary_add_enumerator(types, id, "black", black));
  OK(dverg_dictionary_add_member(types, node, "colour", id, DVERG_NONE));

  dverg_array array = {.count = 1, .index = number};
  OK(dverg_dictionary_add_float(types, "double", 8, DVERG_FLOAT_DOUBLE, ROOT, &array.element));
  OK(dverg_dictionary_add_array(types, &array, sizeof array, &id));
  array.count = 3;
  OK(dverg_dictionary_set_array(types, id, &array, sizeof array));
  OK(dverg_dictionary_add_member(types, node, "weights", id, DVERG_NONE));

  dverg_type_id parameter;
  OK(dverg_dictionary_add_const(types, node, &id));
  OK(dverg_dictionary_add_pointer(types, id, &parameter));
  OK(dverg_dictionary_add_function(types, number, &parameter, 1, true, &id));
  OK(dverg_dictionary_add_symbol(types, DVERG_SYMBOL_FUNCTION, "walk", id));
  OK(dverg_dictionary_add_pointer(types, id, &id));
  OK(dverg_dictionary_add_member(types, node, "visit", id, DVERG_NONE));
  OK(dverg_dictionary_add_typedef(types, "node_t", node, ROOT, &id));
  OK(dverg_dictionary_add_symbol(types, DVERG_SYMBOL_VARIABLE, "root", id));
  return node;
}

static dverg_type get(const dverg_dictionary* types, dverg_type_id id) {
  dverg_type type;
  OK(dverg_dictionary_get(types, id, &type, sizeof type));
  return type;
}

static bool is_spelled(const dverg_dictionary* types, dverg_type_id id, const char* expected) {
  char* spelling;
  OK(dverg_dictionary_spell(types, id, &spelling));
  const bool same = strcmp(spelling, expected) == 0;
  dverg_free(spelling);
  return same;
}

static void check_node(const dverg_dictionary* types) {
  dverg_type_id node;
  dverg_type_id id;
  dverg_member* members;
  size_t count;
  OK(dverg_dictionary_find(types, "struct node", &node));
  FAILS(dverg_dictionary_find(types, "struct other", &id), DVERG_ERROR_NOT_FOUND);
  CHECK(get(types, node).size == sizeof(struct node) && get(types, node).kind == DVERG_KIND_STRUCT);
  OK(dverg_dictionary_members(types, node, &members, sizeof *members, &count));
  CHECK(count == 6 && is(members[2].name, "depth") && members[2].bit_size == 6);
  CHECK(members[4].bit_offset == 8 * offsetof(struct node, weights));
  OK(dverg_dictionary_find_pointer(types, node, &id));
  CHECK(id == members[1].type);

  dverg_member member;
  dverg_integer integer;
  dverg_array array;
  OK(dverg_dictionary_find_member(types, node, "colour", &member, sizeof member));
  CHECK(member.bit_offset == 8 * offsetof(struct node, colour));
  OK(dverg_dictionary_integer(types, members[0].type, &integer, sizeof integer));
  CHECK(integer.size == 1 && integer.flags == (DVERG_INTEGER_SIGNED | DVERG_INTEGER_CHAR));
  OK(dverg_dictionary_array(types, members[4].type, &array, sizeof array));
  CHECK(array.count == 3 && get(types, array.element).float_format == DVERG_FLOAT_DOUBLE);

  dverg_enumerator* enumerators;
  int64_t value;
  OK(dverg_dictionary_enumerators(types, member.type, &enumerators, sizeof *enumerators, &count));
  OK(dverg_dictionary_find_enumerator(types, member.type, "red", &value));
  CHECK(count == 2 && is(enumerators[1].name, "black") && enumerators[1].value == black &&
        value == red);

  dverg_function* function;
  OK(dverg_dictionary_function(types, get(types, members[5].type).target, &function,
                               sizeof *function));
  CHECK(function->is_variadic && function->parameter_count == 1);
  CHECK(is_spelled(types, function->parameters[0], "const struct node *"));
  dverg_free(function);
  dverg_free(enumerators);
  dverg_free(members);
}

static void go_back(dverg_dictionary* types, dverg_type_id node) {
  dverg_snapshot snapshot;
  dverg_type_id id;
  dverg_type_id* ids;
  size_t counts[2];
  OK(dverg_dictionary_commit(types));
  OK(dverg_dictionary_types(types, &ids, &counts[0]));
  dverg_free(ids);
  REFUSED(dverg_dictionary_add_member(types, node, "tag", 1, DVERG_NONE),
          DVERG_REFUSAL_DUPLICATE_MEMBER);
  REFUSED(dverg_dictionary_add_pointer(types, 999, &id), DVERG_REFUSAL_BAD_ID);
  INVALID(dverg_dictionary_add_union(types, "either", DVERG_NONE, 2, &id));
  INVALID(dverg_dictionary_add_union(types, "either", DVERG_NONE, ROOT, NULL));
  OK(dverg_dictionary_types(types, &ids, &counts[1]));
  CHECK(counts[0] == counts[1] && ids[0] == 1);
  dverg_free(ids);

  OK(dverg_dictionary_add_union(types, NULL, 16, DVERG_TYPE_HIDDEN, &id));
  CHECK(get(types, id).visibility == DVERG_TYPE_HIDDEN && get(types, id).size == 16);
  OK(dverg_dictionary_add_void(types, &id));
  CHECK(get(types, id).size == DVERG_NONE);
  OK(dverg_dictionary_add_volatile(types, id, &id));
  OK(dverg_dictionary_add_pointer(types, id, &id));
  OK(dverg_dictionary_add_restrict(types, id, &id));
  CHECK(get(types, id).kind == DVERG_KIND_RESTRICT &&
        is_spelled(types, get(types, id).resolved, "volatile void *"));
  OK(dverg_dictionary_add_unknown(types, "odd", ROOT, &id));
  CHECK(is(get(types, id).name, "odd"));
  OK(dverg_dictionary_add_slice(types, 1, 3, 0, &id));
  CHECK(get(types, id).kind == DVERG_KIND_SLICE);

  OK(dverg_dictionary_snapshot(types, &snapshot));
  OK(dverg_dictionary_add_member(types, node, "mistake", 1, DVERG_NONE));
  OK(dverg_dictionary_rollback(types, &snapshot));
  check_node(types);
  OK(dverg_dictionary_discard(types));
  REFUSED(dverg_dictionary_spell(types, id, &(char*){NULL}), DVERG_REFUSAL_BAD_ID);
}

static void through_bytes(const dverg_dictionary* types, dverg_type_id node) {
  const dverg_write_options options = {.order = DVERG_ORDER_BIG};
  char* bytes;
  size_t size;
  dverg_dictionary* read;
  dverg_dictionary* other;
  dverg_type_id id;
  dverg_typed_symbol* symbols;
  OK(dverg_dictionary_to_bytes(types, &options, sizeof options, &bytes, &size));
  CHECK(memcmp(bytes, "\xdf\xf2", 2) == 0);
  OK(dverg_dictionary_from_bytes(bytes, size, NULL, 0, &read));
  dverg_free(bytes);
  OK(dverg_dictionary_find_variable(read, "root", &id));
  CHECK(is(get(read, id).name, "node_t"));
  OK(dverg_dictionary_find_symbol(read, "walk", &id));
  CHECK(get(read, id).kind == DVERG_KIND_FUNCTION);
  OK(dverg_dictionary_symbols(read, &symbols, sizeof *symbols, &size));
  OK(dverg_dictionary_new(8, 0, &other));
  OK(dverg_dictionary_copy(other, read, node, &id));
  dverg_dictionary_free(read);
  CHECK(size == 2 && (is(symbols[0].name, "root") || is(symbols[1].name, "root")));
  check_node(other);
  dverg_dictionary_free(other);
  dverg_free(symbols);
}

static void through_archive(dverg_dictionary* parent, dverg_type_id node) {
  dverg_dictionary* child;
  dverg_type_id id;
  OK(dverg_dictionary_new_child(parent, &child));
  OK(dverg_dictionary_set_unit_name(child, "leaf.c"));
  OK(dverg_dictionary_set_parent_name(child, ".ctf"));
  OK(dverg_dictionary_add_typedef(child, "leaf_t", node, ROOT, &id));
  const dverg_archive_member family[] = {{".ctf", parent}, {"leaf", child}};
  OK(dverg_archive_write(family, 2, "family.ctfa", NULL, 0));
  dverg_dictionary_free(child);

  dverg_archive_member* members;
  size_t count;
  dverg_dictionary_info* info;
  OK(dverg_archive_open("family.ctfa", NULL, 0, &members, &count));
  CHECK(count == 2 && strcmp(members[1].name, "leaf") == 0);
  check_node(members[1].dictionary);
  dverg_free(members);
  const dverg_dictionary_options options = {.member = "leaf"};
  OK(dverg_dictionary_open("family.ctfa", &options, sizeof options, &child));
  OK(dverg_dictionary_describe(child, &info, sizeof *info));
  CHECK(info->is_child && is(info->unit_name, "leaf.c") && info->pointer_size == 8);
  dverg_dictionary_free(child);
  dverg_free(info);
}

static void to_btf(void) {
  dverg_types* types;
  dverg_converted* btf;
  OK(dverg_types_open("node.ctf", NULL, 0, &types));
  OK(dverg_types_convert(&types, 1, DVERG_FORMAT_BTF, NULL, 0, &btf, sizeof *btf));
  FILE* out = fopen("node.btf", "wb");
  CHECK(out && fwrite(btf->bytes.data, btf->bytes.size, 1, out) == 1 && fclose(out) == 0);
  dverg_free(btf);
  dverg_types_free(types);
}

// What the compiler says of the struct passes the same checks.
static void from_own_dwarf(const char* self) {
  dverg_types* source;
  dverg_dictionary* types;
  dverg_lowered* lowered;
  size_t count;
  OK(dverg_types_open(self, NULL, 0, &source));
  OK(dverg_dictionary_from_types(source, &types, &lowered, &count));
  dverg_types_free(source);
  check_node(types);
  dverg_free(lowered);
  dverg_dictionary_free(types);
}

static struct node example;

int main(int argc, char** argv) {
  const dverg_write_options options = {.compression = DVERG_COMPRESS_FROM_SIZE};
  dverg_dictionary* types;
  CHECK(argc == 1);
  OK(dverg_dictionary_new(sizeof(void*), 0, &types));
  const dverg_type_id node = add_node(types);
  go_back(types, node);
  OK(dverg_dictionary_write(types, "node.ctf", &options, sizeof options));
  through_bytes(types, node);
  through_archive(types, node);
  dverg_dictionary_free(types);
  to_btf();
  from_own_dwarf(argv[0]);
  printf("%zu %zu %zu\n", sizeof example, offsetof(struct node, weights),
         offsetof(struct node, visit));
  return 0;
}
