#include "types/c_names.h"

#include <algorithm>

#include "base/format.h"
#include "base/hash_map.h"
#include "base/limits.h"
#include "base/spelling.h"

namespace dverg::types::c {
namespace {

// The keywords of C23 and GNU C, and the types and macros that gcc and clang predefine.
constexpr std::string_view reserved_words =
    "alignas alignof asm auto bool break case char const constexpr continue default do double else "
    "enum extern false float for goto if inline int long nullptr register restrict return short "
    "signed sizeof static static_assert struct switch thread_local true typedef typeof "
    "typeof_unqual union unsigned void volatile while "
    "_Accum _Alignas _Alignof _Atomic _BitInt _Bool _Complex _Countof _Decimal128 _Decimal32 "
    "_Decimal64 _Decimal64x _Defer _ExtInt _Float128 _Float128x _Float16 _Float32 _Float32x "
    "_Float64 "
    "_Float64x _Fract _Generic _Imaginary _Maxof _Minof _Nonnull _Noreturn _Null_unspecified "
    "_Nullable "
    "_Nullable_result _Pragma _Sat _Static_assert _Thread_local "
    "__alignof __asm __attribute __auto_type __bf16 __cdecl __complex __const __declspec "
    "__fastcall "
    "__float128 __float80 __fp16 __funcref __ibm128 __ieee128 __imag __inline __int128 __int128_t "
    "__mfp8 "
    "__null __pascal __ptrauth __real __regcall __restrict __seg_fs __seg_gs __signed __stdcall "
    "__thiscall __thread __typeof __typeof_unqual __uint128_t __va_list __va_list_tag __vectorcall "
    "__volatile __GIMPLE __PHI __RTL __NSConstantString __NSConstantString_tag __objc_no "
    "__objc_yes "
    "__transaction_atomic __transaction_cancel __transaction_relaxed __nonnull __nullable "
    "__null_unspecified __vector __pixel __bool "
    "i386 linux mips powerpc sparc unix PPC _BIG_ENDIAN _ILP32 _LITTLE_ENDIAN _LP64 _STDC_PREDEF_H "
    "__amd64 __i386 __i686 __k8 __linux __mips __pentiumpro __powerpc __PPC __riscv __unix "
    "__x86_64 "
    "__SEG_FS __SEG_GS __ATOMIC_ACQUIRE __ATOMIC_ACQ_REL __ATOMIC_CONSUME __ATOMIC_HLE_ACQUIRE "
    "__ATOMIC_HLE_RELEASE __ATOMIC_RELAXED __ATOMIC_RELEASE __ATOMIC_SEQ_CST "
    "__has_attribute __has_builtin __has_c_attribute __has_cpp_attribute __has_declspec_attribute "
    "__has_embed __has_extension __has_feature __has_include __has_include_next __has_warning "
    "__is_identifier BPF_NO_PRESERVE_ACCESS_INDEX";

// Families of built-ins and macros. The suffix that makes a name unique also takes it out of them.
constexpr std::array<std::string_view, 12> reserved_prefixes{
    "__builtin_", "__is_target_", "__ARM_", "__BPF_FEATURE_",  "__CLANG_",  "__FPCLASS_",
    "__FP_FAST_", "__GCC_",       "__GXX_", "__MEMORY_SCOPE_", "__OPENCL_", "__PRAGMA_"};

bool is_reserved(std::string_view name) {
  static const HashSet<std::string_view> words = [] {
    HashSet<std::string_view> all;
    for (std::size_t at = 0; at < reserved_words.size();) {
      const std::size_t end = std::min(reserved_words.find(' ', at), reserved_words.size());
      all.insert(reserved_words.substr(at, end - at));
      at = end + 1;
    }
    return all;
  }();
  if (words.contains(name)) return true;
  return name.starts_with("__") &&
         (name.ends_with("__") || std::ranges::any_of(reserved_prefixes, [&](auto prefix) {
            return name.starts_with(prefix);
          }));
}

// What C++ and Rust write before an enumerator: its enum if that is scoped, else the enum's scope.
std::string_view enumerator_scope(const Node& node) {
  const std::string_view name = node.name.view();
  const std::size_t last = name.rfind("::");
  return node.is_class ? name : name.substr(0, last == std::string_view::npos ? 0 : last);
}

class Namer {
 public:
  explicit Namer(Model& model) : model_(model), graph_(*model.graph) {}

  HashMap<std::size_t, std::string> run() {
    for (const Round round : {Round::exact, Round::changed, Round::made_up}) {
      for (TypeId id = 0; id < model_.types.size(); ++id) {
        name_type(id, round);
        if (model_[id].form == Form::enum_ && round != Round::made_up) name_enumerators(id, round);
      }
    }
    return std::move(enumerators_);
  }

 private:
  enum class Round : std::uint8_t { exact, changed, made_up };

  bool take_keyword(std::string_view name) { return keywords_.insert(name).second; }

  void name_type(TypeId id, Round round) {
    Type& type = model_[id];
    if (round == Round::changed && type.form == Form::typedef_) lend_name(type);
    if (!type.is_named() || !type.identifier.empty() || type.form == Form::word) return;
    Scope& scope = type.form < Form::typedef_ ? tags_ : ordinary_;
    if (round == Round::made_up) {
      type.identifier = scope.take(type.name);
    } else if (type.is_name_made_up) {
      return;
    } else if (round == Round::changed) {
      type.identifier = scope.take(type.name);
      if (type.identifier != type.name) model_.count(Loss::renamed);
    } else if (type.form != Form::forward && !graph_[id].is_hidden) {
      if (is_built_into_c23(model_, id) ? take_keyword(type.name) : scope.take_exactly(type.name))
        type.identifier = type.name;
    }
  }

  // A tag that had to be made up is best that of a typedef.
  void lend_name(const Type& alias) {
    Type& target = model_[alias.target];
    if (target.is_name_made_up && target.name == "__anon") target.name = alias.name;
  }

  void name_enumerators(TypeId id, Round round) {
    const Node& node = graph_[model_[id].source];
    const std::string_view scope = enumerator_scope(node).substr(0, limits::c_made_identifier / 2);
    const bool is_keyword = round == Round::exact && is_built_into_c23(model_, id);
    for (std::size_t index = node.first_member; index < node.first_member + node.member_count;
         ++index) {
      const std::string_view name = graph_.members[index].name.view();
      if (round == Round::exact) {
        if (is_keyword ? take_keyword(name) : scope.empty() && ordinary_.take_exactly(name))
          enumerators_[index] = name;
      } else if (const auto [entry, is_new] = enumerators_.try_emplace(index); is_new) {
        entry->second = ordinary_.take(scope.empty() ? name : format("{}::{}", scope, name));
        model_.count(Loss::renamed);
      }
    }
  }

  Model& model_;
  const Graph& graph_;
  Scope tags_;
  Scope ordinary_;
  HashSet<std::string_view> keywords_;
  HashMap<std::size_t, std::string> enumerators_;
};

}  // namespace

std::string to_identifier(std::string_view name) {
  if (is_identifier(name)) return std::string(name);
  std::string result;
  std::string_view gap;
  for (const char byte : name) {
    if (is_word(byte)) {
      result.append(result.empty() ? "" : gap).push_back(byte);
      gap = "";
    } else if (byte == '*' || byte == '&') {
      result.append(result.empty() ? "" : "_").append(byte == '*' ? "ptr" : "ref");
      gap = "_";
    } else if (gap != "__") {
      gap = byte == ':' ? "__" : "_";
    }
  }
  // The ends name the template and what is nested in it; the middle is its arguments.
  constexpr std::size_t kept = limits::c_made_identifier / 2;
  if (result.size() > 2 * kept) result.replace(kept, result.size() - (2 * kept), "_");
  return result.empty() ? "__unit" : is_digit(result.front()) ? "_" + result : result;
}

bool Scope::take_exactly(std::string_view name) {
  return is_identifier(name) && !is_reserved(name) &&
         taken_.try_emplace(std::string(name), 1).second;
}

std::string Scope::take(std::string_view name) {
  std::string stem = to_identifier(name);
  const auto [entry, is_new] = taken_.try_emplace(stem, 1);
  if (is_new && !is_reserved(stem)) return stem;
  std::string result;
  do {
    result = format("{}___{}", stem, ++entry->second);
  } while (taken_.contains(result));
  taken_.try_emplace(result, 1);
  return result;
}

HashMap<std::size_t, std::string> name_for_c(Model& model) { return Namer(model).run(); }

bool is_built_into_c23(const Model& model, TypeId id) {
  const Type& type = model[id];
  if (type.form == Form::typedef_) {
    const Type& target = model[type.target];
    return type.name == "bool" && target.form == Form::word && target.name == "_Bool" &&
           type.aligned == 0;
  }
  const std::span<const Member> values = model.graph->members_of(type.source);
  return type.form == Form::enum_ && !type.is_named() && !type.is_inline && values.size() == 2 &&
         values[0].name.view() == "false" && values[0].value == 0 &&
         values[1].name.view() == "true" && values[1].value == 1;
}

}  // namespace dverg::types::c
