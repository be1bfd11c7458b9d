#include "types/c_header.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "base/format.h"
#include "base/text.h"
#include "types/c_model.h"
#include "types/c_names.h"

namespace dverg::types {
namespace {

using c::Field;
using c::Form;
using c::Type;

// In the order of `c::Loss`.
constexpr std::array<std::string_view, c::loss_count> loss_texts{
    "names were changed to be valid and unique",
    "references became pointers",
    "member pointers became integers or bytes",
    "base classes became members",
    "empty base classes were left out",
    "virtual base classes became padding",
    "variants lost their discriminant values",
    "groups of overlapping members became unions",
    "members of incomplete types became bytes",
    "members that C cannot place were left out",
    "base types that C lacks became bytes",
    "enums became integers",
    "bit-fields got a plain integer type",
    "vectors became arrays",
    "qualifiers were left out",
    "BTF tags were left out",
    "types that C cannot write became incomplete",
    "pointers in cycles that C cannot declare became void pointers",
    "types lack members or enumerators that could not be read",
    "unnamed structs and unions that no type uses were left out",
};

// These warnings are about the original's own choices.
constexpr std::string_view opening = R"(#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-qualifiers"
#ifdef __clang__
#pragma clang diagnostic ignored "-Wgnu-variable-sized-type-not-at-end"
#pragma clang diagnostic ignored "-Wpragma-clang-attribute"
#else
#pragma GCC diagnostic ignored "-Wpacked-not-aligned"
#endif

#if defined(__bpf__) && defined(__clang__) && !defined(BPF_NO_PRESERVE_ACCESS_INDEX)
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
#endif

)";

constexpr std::string_view closing =
    R"(#if defined(__bpf__) && defined(__clang__) && !defined(BPF_NO_PRESERVE_ACCESS_INDEX)
#pragma clang attribute pop
#endif

#pragma GCC diagnostic pop
#endif
)";

// It recurses only through types without names, whose depth `order_for_c` has bounded.
class Printer {
 public:
  Printer(c::Model& model, Text& out)
      : model_(model),
        enumerators_(c::name_for_c(model)),
        is_declared_(model.types.size()),
        out_(out) {}

  void define(TypeId id) {
    const Type& type = model_[id];
    const bool is_hidden_from_c23 = c::is_built_into_c23(model_, id) && has_its_own_names(type);
    is_declared_[id] = true;
    text_.clear();
    comment(type);
    if (is_hidden_from_c23) text_.add("#if __STDC_VERSION__ < 202311L\n");
    if (!type.condition.empty()) {
      text_.add("#if ").add(type.condition).add("\ntypedef ").add(type.native).add(' ');
      text_.add(type.identifier);
      attributes({.aligned = type.alignment.least});
      text_.add(";\n#else\n");
    }
    if (type.form < Form::typedef_) {
      body(id, true, nullptr);
    } else {
      text_.add("typedef ");
      prefix_of_parts(id, 0);
      text_.add(type.identifier);
      suffix_of_parts(id, false);
      attributes(type);
    }
    text_.add(is_hidden_from_c23 || !type.condition.empty() ? ";\n#endif\n\n" : ";\n\n");
    out_.add(text_.view());
  }

  // Ahead of the definition that is being written, as a parameter list would be a scope of its own.
  void declare(TypeId id) {
    if (is_declared_[id]) return;
    is_declared_[id] = true;
    out_.add(name(model_[id].tag)).add(' ').add(model_[id].identifier).add(";\n\n");
  }

 private:
  bool has_its_own_names(const Type& type) const {
    if (type.form != Form::enum_) return type.identifier == type.name;
    return enumerators_.at((*model_.graph)[type.source].first_member) == "false";
  }

  // Without a slash, backslash or line break, no name can end it.
  void comment(const Type& type) {
    if (type.is_name_made_up || type.identifier.starts_with(type.name)) return;
    text_.add("/* ");
    for (const char byte : type.name) {
      if (byte < ' ' || byte > '~' || byte == '/' || byte == '\\') {
        text_.add(format("\\x{:02x}", static_cast<std::uint8_t>(byte)));
      } else {
        text_.add(byte);
      }
    }
    text_.add(" */\n");
  }

  void attributes(const Type& type) {
    static constexpr std::array<std::string_view, 4> modes{"QI", "HI", "SI", "DI"};
    bool has_any = false;
    const auto next = [&]() -> Text& {
      return text_.add(std::exchange(has_any, true) ? ", " : " __attribute__((");
    };
    if (type.is_packed) next().add("packed");
    if (type.mode_size != 0)
      next().add("mode(").add(modes[std::countr_zero(type.mode_size)]).add(')');
    if (type.vector_size != 0) next().add("vector_size(").decimal(type.vector_size).add(')');
    if (type.aligned != 0) next().add("aligned(").decimal(type.aligned).add(')');
    if (has_any) text_.add("))");
  }

  // An anonymous member's members are in its parent's `scope`.
  void body(TypeId id, bool with_tag, c::Scope* scope) {
    const Type& type = model_[id];
    text_.add(name(type.tag)).add(' ');
    if (with_tag && type.is_named()) text_.add(type.identifier).add(' ');
    text_.add("{\n");
    ++indent_;
    if (type.form == Form::enum_) {
      enumerators((*model_.graph)[type.source]);
    } else {
      c::Scope own;
      for (const Field& field : type.fields) member(field, scope != nullptr ? *scope : own);
    }
    text_.repeat('\t', --indent_).add('}');
    attributes(type);
  }

  void enumerators(const Node& node) {
    for (std::size_t index = node.first_member; index < node.first_member + node.member_count;
         ++index) {
      const std::uint64_t value = model_.graph->members[index].value;
      text_.repeat('\t', indent_).add(enumerators_.at(index)).add(" = ");
      if (value >> 63 == 0 || !node.is_signed) {
        text_.decimal(value).add(value >> 63 != 0 ? "ULL" : "");
      } else if (value << 1 == 0) {
        text_.add("-9223372036854775807 - 1");  // its magnitude is no signed literal
      } else {
        text_.decimal(static_cast<std::int64_t>(value));
      }
      text_.add(",\n");
    }
  }

  void member(const Field& field, c::Scope& scope) {
    text_.repeat('\t', indent_);
    if (field.name.empty() && field.bit_size == 0) {
      body(field.type, false, &scope);
    } else {
      prefix(field.type, 0);
      if (!field.name.empty()) {
        const std::string identifier = scope.take(field.name);
        const bool is_made_up = field.name == "__padding" || field.name == "__anon";
        if (identifier != field.name && !is_made_up) model_.count(c::Loss::renamed);
        text_.add(identifier);
      }
      suffix(field.type, field.is_flexible);
    }
    if (field.bit_size != 0) text_.add(field.name.empty() ? ": " : " : ").decimal(field.bit_size);
    if (field.aligned != 0) attributes({.aligned = field.aligned});
    text_.add(";\n");
  }

  void qualify(unsigned qualifiers) {
    if ((qualifiers & c::is_const) != 0) text_.add("const ");
    if ((qualifiers & c::is_volatile) != 0) text_.add("volatile ");
    if ((qualifiers & c::is_restrict) != 0) text_.add("__restrict ");
    if ((qualifiers & c::is_atomic) != 0) text_.add("_Atomic ");
  }

  static bool is_leaf(const Type& type) { return type.is_named() || type.form < Form::typedef_; }

  bool needs_parentheses(TypeId pointee) const {
    while (!is_leaf(model_[pointee]) && model_[pointee].form == Form::qualified)
      pointee = model_[pointee].target;
    return !is_leaf(model_[pointee]) && model_[pointee].form != Form::pointer;
  }

  // What a declaration has before its name.
  void prefix(TypeId id, unsigned qualifiers) {
    const Type& type = model_[id];
    if (!is_leaf(type)) {
      prefix_of_parts(id, qualifiers);
      return;
    }
    qualify(qualifiers);
    if (type.form == Form::word) {
      text_.add(type.size ? type.name : "void");
    } else if (!type.is_named()) {
      body(id, false, nullptr);
    } else if (type.form < Form::typedef_) {
      declare(id);
      text_.add(name(type.tag)).add(' ').add(type.identifier);
    } else {
      text_.add(type.identifier);
    }
    text_.add(' ');
  }

  void prefix_of_parts(TypeId id, unsigned qualifiers) {
    const Type& type = model_[id];
    const bool passes_on = type.form == Form::qualified || type.form == Form::array;
    prefix(type.target, passes_on ? qualifiers | type.qualifiers : 0);
    if (type.form != Form::pointer) return;
    text_.add(needs_parentheses(type.target) ? "(*" : "*");
    qualify(qualifiers);
  }

  // What it has after the name.
  void suffix(TypeId id, bool may_be_unbounded) {
    if (!is_leaf(model_[id])) suffix_of_parts(id, may_be_unbounded);
  }

  void suffix_of_parts(TypeId id, bool may_be_unbounded) {
    const Type& type = model_[id];
    if (type.form == Form::pointer && needs_parentheses(type.target)) text_.add(')');
    if (type.form == Form::array) {
      text_.add('[');
      if (!type.is_unbounded || !may_be_unbounded) text_.decimal(type.count);
      text_.add(']');
    }
    if (type.form == Form::function) parameters(type);
    suffix(type.target,
           type.form == Form::pointer || (type.form == Form::qualified && may_be_unbounded));
  }

  void parameters(const Type& function) {
    text_.add('(');
    for (const Field& parameter : function.fields) {
      if (&parameter != function.fields.data()) text_.add(", ");
      prefix(parameter.type, 0);
      if (text_.view().ends_with(' ')) text_.truncate(text_.size() - 1);
      suffix(parameter.type, false);
    }
    // Before C23, "(...)" is written "()".
    if (function.is_variadic != function.fields.empty())
      text_.add(function.is_variadic ? ", ..." : "void");
    text_.add(')');
  }

  Text text_;
  c::Model& model_;
  HashMap<std::size_t, std::string> enumerators_;
  std::vector<bool> is_declared_;
  Text& out_;
  std::size_t indent_ = 0;
};

// libbpf's headers test for the kernel's guard. Any other differs between programs, so that the
// headers of two can be included together.
std::string guard_of(const c::Model& model, std::span<const TypeId> order) {
  int kernel_structs = 0;
  std::uint64_t hash = 0;
  for (const TypeId id : order) {
    const Type& type = model[id];
    if (type.form == Form::record &&
        (type.identifier == "task_struct" || type.identifier == "pt_regs"))
      ++kernel_structs;
    for (const char byte : type.identifier) hash = (hash * 131) + static_cast<std::uint8_t>(byte);
  }
  return kernel_structs == 2 ? "__VMLINUX_H__" : format("__TYPES_{:016X}_H__", hash);
}

}  // namespace

CHeader write_c_header(const Graph& graph) {
  c::Model model = c::lower_to_c(graph);
  const std::vector<TypeId> order = c::order_for_c(model);
  Text out;
  Printer printer(model, out);
  out.add(
      format("#ifndef {0}\n#define {0}\n\n"
             "#if __SIZEOF_POINTER__ != {1} && !defined(__bpf__)\n"
             "#error \"these layouts are for pointers of {1} bytes\"\n#endif\n\n",
             guard_of(model, order), graph.model.pointer_size));
  out.add(opening);
  for (const TypeId id : order) printer.define(id);
  for (TypeId id = 0; id < model.types.size(); ++id) {
    if (model[id].form == Form::forward) printer.declare(id);
  }
  out.add(closing);

  CHeader header{.text = std::string(out.view()), .lowered = {}};
  for (std::size_t index = 0; index < c::loss_count; ++index) {
    if (model.losses[index] != 0)
      header.lowered.push_back({loss_texts[index], model.losses[index]});
  }
  return header;
}

}  // namespace dverg::types
