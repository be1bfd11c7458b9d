// Gives each type a form that C has, with the original's size.
#include <elf.h>

#include <algorithm>
#include <bit>

#include "types/c_model.h"
#include "types/measure.h"

namespace dverg::types::c {
namespace {

bool is_pointer_like(Kind kind) { return kind >= Kind::pointer && kind <= Kind::rvalue_reference; }
bool wraps(Kind kind) { return is_alias(kind) || kind == Kind::array; }

struct OptionalFloat {
  std::string_view name;
  std::string_view condition;
  std::string_view native;
  std::string_view complex_name{};
  std::string_view complex_native{};
};

std::optional<OptionalFloat> optional_float(std::string_view name, std::uint64_t size) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  const auto long_double = [](std::string_view condition) {
    return OptionalFloat{"__long_double", condition, "long double", "__complex_long_double",
                         "_Complex long double"};
  };
  if (size == 12) return long_double("__SIZEOF_LONG_DOUBLE__ == 12");
  if (size == 16 && (has("long double") || has("Float64x")))
    return long_double("__SIZEOF_LONG_DOUBLE__ == 16");
  if (size == 16 && (has("loat128") || name == "f128"))
    return OptionalFloat{"__quad_float", "defined(__SIZEOF_FLOAT128__)", "__float128"};
  if (size == 2 && (has("_Float16") || name == "f16"))
    return OptionalFloat{"__half_float", "defined(__FLT16_MAX__)", "_Float16"};
  return std::nullopt;
}

class Lowerer {
 public:
  explicit Lowerer(Model& model)
      : model_(model),
        graph_(*model.graph),
        alignments_(graph_),
        uses_(graph_.nodes.size()),
        states_(graph_.nodes.size()) {}

  void run() {
    find_uses();
    for (TypeId id = 0; id < graph_.nodes.size(); ++id) model_[id].core = id;
    for (TypeId id = 1; id < graph_.nodes.size(); ++id) {
      if (uses_[id] != 0) {
        lower_from(id);
      } else if (is_record(graph_[id].kind)) {
        model_.count(Loss::unused_unnamed);
      }
    }
  }

 private:
  enum Use : std::uint8_t { by_value = 1, by_pointer = 2 };
  enum class State : std::uint8_t { waiting, open, done };

  void find_uses() {
    std::vector<std::pair<TypeId, Use>> pending;
    const auto reach = [&](TypeId id, Use use) {
      if ((uses_[id] & use) == 0) pending.emplace_back(id, use);
      uses_[id] |= use;
    };
    for (TypeId id = 1; id < graph_.nodes.size(); ++id) {
      const Node& node = graph_[id];
      const bool has_own_name =
          is_record(node.kind) || node.kind == Kind::typedef_ || node.kind == Kind::forward;
      if (node.kind == Kind::enum_ || (has_own_name && !node.name.empty())) reach(id, by_value);
    }
    while (!pending.empty()) {
      const auto [id, use] = pending.back();
      pending.pop_back();
      const Node& node = graph_[id];
      const bool points = is_pointer_like(node.kind) || node.kind == Kind::function;
      const bool is_definition = node.kind == Kind::typedef_ && !node.name.empty();
      const Use next = points ? by_pointer : wraps(node.kind) && !is_definition ? use : by_value;
      if (points || wraps(node.kind)) reach(node.target, next);
      for (const Member& member : graph_.members_of(id)) reach(member.type, next);
    }
  }

  // Lowers what a type holds by value first. One that holds itself meets void there.
  void lower_from(TypeId root) {
    const auto push = [&](TypeId id) {
      if (states_[id] == State::waiting) stack_.push_back(id);
    };
    for (push(root); !stack_.empty();) {
      const TypeId id = stack_.back();
      const Node& node = graph_[id];
      if (states_[id] == State::waiting) {
        states_[id] = State::open;
        if (wraps(node.kind)) push(node.target);
        if (!is_record(node.kind)) continue;
        for (const Member& member : graph_.members_of(id)) push(member.type);
        continue;
      }
      stack_.pop_back();
      if (states_[id] == State::open && id != no_type) lower(id);
      states_[id] = State::done;
    }
  }

  void lower(TypeId id) {
    const Node& node = graph_[id];
    model_.count(Loss::annotation, node.annotation_count + (node.kind == Kind::type_tag ? 1 : 0));
    model_.count(Loss::partial, node.is_partial);
    const TypeId target = states_[node.target] == State::done ? node.target : no_type;
    if (wraps(node.kind) && target != node.target) model_.count(Loss::inexpressible);
    if (node.kind != Kind::array && node.size > largest_object()) {
      model_.count(Loss::inexpressible);
      if (is_record(node.kind)) declare(id, node.kind);
      return;
    }

    if (is_pointer_like(node.kind)) {
      lower_pointer(id);
    } else if (node.kind == Kind::typedef_ && !node.name.empty()) {
      lower_typedef(id, target);
    } else if (is_alias(node.kind)) {
      lower_qualifier(id, target);
    } else if (node.kind == Kind::array) {
      lower_array(id, target);
    } else if (is_record(node.kind)) {
      lay_out_record(model_, id);
      // Spelled out behind a pointer, it would be a new type each time.
      if ((uses_[id] & by_pointer) != 0 && node.name.empty()) model_[id].make_up_name("__anon");
    } else {
      lower_leaf(id);
    }
  }

  void lower_leaf(TypeId id) {
    const Node& node = graph_[id];
    Type& type = model_[id];
    switch (node.kind) {
      case Kind::integer:
        lower_integer(id);
        break;
      case Kind::floating:
        lower_float(id);
        break;
      case Kind::enum_:
        lower_enum(id);
        break;
      case Kind::forward:
        declare(id, has_tag(node.declares) ? node.declares : Kind::struct_);
        break;
      case Kind::function:
        type.form = Form::function;
        type.target = node.target;
        type.is_variadic = node.is_variadic;
        for (const Member& member : graph_.members_of(id))
          type.fields.push_back({.type = member.type});
        break;
      case Kind::member_pointer:
        model_.count(Loss::member_pointer);
        if (node.size == 0) {
          alias(id, model_.integer(graph_.model.pointer_size, true));
        } else {
          make_opaque(id, "__member_pointer");
        }
        break;
      case Kind::void_:
        break;
      default:
        model_.count(node.size != 0 ? Loss::opaque_scalar : Loss::inexpressible);
        if (node.size != 0) make_opaque(id, "__unknown");
    }
  }

  // Beyond it compilers refuse a type, or offsets in bits overflow.
  std::uint64_t largest_object() const {
    return (std::uint64_t{1} << (graph_.model.pointer_size == 8 ? 60 : 31)) - 1;
  }

  Type& alias(TypeId id, TypeId target, std::string_view name = {}) {
    const Type& inner = model_[target];
    return model_[id] = {.form = name.empty() ? Form::qualified : Form::typedef_,
                         .name = name,
                         .target = target,
                         .core = inner.core,
                         .size = inner.size,
                         .alignment = inner.alignment,
                         .has_atomic = inner.has_atomic};
  }

  void declare(TypeId id, Kind tag) {
    Type& type = model_[id];
    type.form = Form::forward;
    type.tag = tag;
    type.name = graph_[id].name.view();
    if (!type.is_named()) type.make_up_name("__anon");
  }

  void make_word(TypeId id, std::string_view word, std::uint64_t part_size) {
    Type& type = model_[id];
    type.name = word;
    type.size = graph_[id].size;
    type.alignment = model_.scalar_alignment(part_size);
  }

  Type& make_opaque(TypeId id, std::string_view fallback_name) {
    const Node& node = graph_[id];
    std::uint64_t alignment = alignments_.of(id).value_or(1);
    if (node.size % alignment != 0 || usable(StatedAlignment(alignment)) == 0) alignment = 1;
    const TypeId record = model_.add({.form = Form::record,
                                      .size = node.size,
                                      .alignment = {alignment, alignment},
                                      .fields = {{"bytes", model_.bytes(node.size)}},
                                      .aligned = alignment > 1 ? alignment : 0});
    Type& type = alias(id, record, node.name.empty() ? fallback_name : node.name.view());
    type.is_name_made_up = node.name.empty();
    return type;
  }

  void lower_pointer(TypeId id) {
    const Node& node = graph_[id];
    const std::uint64_t size = graph_.model.pointer_size;
    if (node.kind != Kind::pointer) model_.count(Loss::reference);
    if (node.size != 0 && node.size != size) {
      model_.count(Loss::opaque_scalar);
      make_opaque(id, "__wide_pointer");
      return;
    }
    model_[id] = {.form = Form::pointer,
                  .target = node.target,
                  .core = id,
                  .size = size,
                  .alignment = {size, size}};
  }

  void lower_integer(TypeId id) {
    const Node& node = graph_[id];
    const TypeId plain = model_.integer(node.size, node.is_signed);
    if (plain == no_type) {
      model_.count(Loss::opaque_scalar);
      make_opaque(id, "__integer");
      return;
    }
    const std::string_view name = node.name.view();
    std::string_view word = model_[plain].name;
    const std::size_t first_long = name.find("long");
    const bool is_long = first_long != std::string_view::npos && first_long == name.rfind("long");
    if (is_long && node.size == graph_.model.pointer_size)
      word = node.is_signed ? "long" : "unsigned long";
    if (node.size == 1 && name == "char") word = "char";
    if (node.size == 1 && node.is_bool) word = "_Bool";
    make_word(id, word, node.size);
    model_[id].is_integer = true;
    model_[id].is_signed = node.is_signed;
  }

  void lower_float(TypeId id) {
    const Node& node = graph_[id];
    using enum FloatFormat;
    const bool is_complex = node.format >= complex && node.format <= long_double_complex;
    const bool is_real =
        node.format == single || node.format == double_ || node.format == long_double;
    const std::uint64_t part = is_complex && node.size % 2 == 0 ? node.size / 2
                               : is_real                        ? node.size
                                                                : 0;
    if (part == 4 || part == 8) {
      const std::string_view word = part == 4 ? "_Complex float" : "_Complex double";
      make_word(id, is_complex ? word : word.substr(word.find(' ') + 1), part);
      return;
    }
    Type& type = make_opaque(id, "__float");
    const std::optional known = optional_float(node.name.view(), part);
    if (!known || (is_complex && known->complex_name.empty())) {
      model_.count(Loss::opaque_scalar);
      return;
    }
    type.make_up_name(is_complex ? known->complex_name : known->name);
    type.condition = known->condition;
    type.native = is_complex ? known->complex_native : known->native;
  }

  void lower_enum(TypeId id) {
    const Node& node = graph_[id];
    bool has_negative = false;
    std::uint64_t magnitudes = 0;
    for (const Member& enumerator : graph_.members_of(id)) {
      const bool is_negative = node.is_signed && enumerator.value >> 63 != 0;
      has_negative |= is_negative;
      magnitudes |= is_negative ? ~enumerator.value : enumerator.value;
    }
    const std::uint64_t bits = std::bit_width(magnitudes) + (has_negative ? 1U : 0U);
    const std::uint64_t needed = std::bit_ceil(round_up(bits, 8) / 8);
    Type type{.form = Form::enum_, .tag = Kind::enum_, .core = id, .source = id, .count = bits};
    if (node.member_count == 0 || node.size < needed || node.size > 8 ||
        !std::has_single_bit(node.size)) {
      model_.count(Loss::enum_as_integer);
      if (node.member_count != 0) model_.add(std::move(type));
      if (const TypeId plain = model_.integer(node.size, node.is_signed); plain != no_type) {
        alias(id, plain, node.name.view());
      } else {
        make_opaque(id, "__integer");
      }
      return;
    }
    type.name = node.name.view();
    type.size = node.size;
    type.alignment = model_.scalar_alignment(node.size);
    type.is_integer = true;
    type.is_signed = has_negative;
    type.is_packed = node.size < 4 && node.size == needed;
    if (node.size != 4 && node.size != needed)
      type.mode_size = static_cast<std::uint8_t>(node.size);
    model_[id] = std::move(type);
  }

  void lower_typedef(TypeId id, TypeId target) {
    Type& type = alias(id, target, graph_[id].name.view());
    const std::uint64_t stated = usable(graph_[id].alignment);
    if (stated == 0 || !type.size) return;
    if (stated != type.alignment.least || stated != type.alignment.most) type.aligned = stated;
    type.alignment = {stated, stated};
  }

  void lower_qualifier(TypeId id, TypeId target) {
    Type& type = alias(id, target);
    const Form form = model_.core_of(target).form;
    const std::uint64_t size = type.size.value_or(0);
    const Kind kind = graph_[id].kind;
    if (!is_qualifier(kind)) return;
    const auto qualifier = static_cast<Qualifier>(
        1U << (static_cast<unsigned>(kind) - static_cast<unsigned>(Kind::const_)));
    // clang rounds the size of an atomic type up to a power of two, and gcc does not.
    const bool is_valid =
        qualifier == Qualifier::is_restrict
            ? form == Form::pointer &&
                  graph_[resolve(graph_, model_.core_of(target).target)].kind != Kind::function
        : qualifier == Qualifier::is_atomic
            ? form != Form::array && std::has_single_bit(size) && !type.has_atomic
            : form != Form::function;
    if (!is_valid) {
      model_.count(Loss::qualifier);
      return;
    }
    type.qualifiers = qualifier;
    if (qualifier != Qualifier::is_atomic) return;
    type.has_atomic = true;
    // Compilers align it to its size if the machine can load that at once.
    type.alignment.least = std::min(type.alignment.least, size);
    if (size <= 16) type.alignment.most = std::max(type.alignment.most, size);
    if (size <= graph_.model.pointer_size && type.alignment.most == size)
      type.alignment.least = size;
    // "_Atomic (" would start a type name, and a declarator may go on with a parenthesis.
    if (form == Form::pointer) type.make_up_name("__atomic_pointer");
  }

  void lower_array(TypeId id, TypeId target) {
    const Node& node = graph_[id];
    const Type& element = model_[target];
    std::uint64_t size = 0;
    if (!element.size || *element.size % element.alignment.most != 0 ||
        __builtin_mul_overflow(*element.size, node.size, &size) ||
        std::max(size, node.size) > largest_object()) {
      model_.count(Loss::inexpressible);
      return;
    }
    const Type& core = model_.core_of(target);
    constexpr std::uint64_t largest_vector = 1024;
    const bool is_number = core.form == Form::word && !core.name.starts_with('_');
    if (node.is_vector && is_number && std::has_single_bit(size) && size <= largest_vector) {
      Type& type = alias(id, element.core, "__vector_type");
      const bool is_capped = graph_.model.machine == EM_AARCH64;
      const std::uint64_t stated = usable(node.alignment);
      type.is_name_made_up = true;
      type.core = id;
      type.size = type.vector_size = size;
      type.aligned = stated != 0 ? stated : is_capped ? std::min<std::uint64_t>(size, 16) : size;
      type.alignment = {type.aligned, type.aligned};
      return;
    }
    model_.count(Loss::vector, node.is_vector);
    model_[id] = {.form = Form::array,
                  .target = target,
                  .core = id,
                  .size = size,
                  .alignment = element.alignment,
                  .count = node.size,
                  .is_unbounded = node.is_unbounded && node.size == 0};
  }

  Model& model_;
  const Graph& graph_;
  Alignments alignments_;
  std::vector<std::uint8_t> uses_;
  std::vector<State> states_;
  std::vector<TypeId> stack_;
};

}  // namespace

Model lower_to_c(const Graph& graph) {
  Model model(graph);
  Lowerer(model).run();
  return model;
}

}  // namespace dverg::types::c
