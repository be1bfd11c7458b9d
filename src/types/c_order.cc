// Orders definitions by what they need, and names what is too large to spell out at each use.
#include <algorithm>

#include "base/limits.h"
#include "types/c_model.h"

namespace dverg::types::c {
namespace {

// A type can be mentioned once the typedefs in it are defined. To be held by value it must also be
// complete, which takes the definitions of its records.
struct Need {
  TypeId id = no_type;
  bool is_complete = false;

  std::size_t index() const { return (2 * std::size_t{id}) + (is_complete ? 1 : 0); }
};

class Orderer {
 public:
  explicit Orderer(Model& model)
      : model_(model), facts_(model.types.size()), progress_(2 * model.types.size()) {}

  std::vector<TypeId> run() {
    for (TypeId id = 0; id < facts_.size(); ++id) count_uses(id);
    for (TypeId id = 0; id < facts_.size(); ++id) {
      if (model_[id].form == Form::enum_) place_enum(id);
    }
    for (TypeId id = 0; id < facts_.size(); ++id) {
      if (model_[id].is_named()) meet({id, model_[id].form == Form::record});
    }
    return std::move(order_);
  }

 private:
  enum class State : std::uint8_t { waiting, open, met };
  struct Progress {
    std::size_t blocked_by = 0;  // the open need that it was last seen to lead to
    std::uint32_t next = 0;
    State state = State::waiting;
  };
  struct Facts {
    // Of its spelling when written out: the types in it, and how deeply they nest.
    std::uint64_t weight = 1;
    std::uint32_t depth = 1;
    std::uint32_t uses = 0;
    TypeId user = no_type;
    bool is_anonymous_member = false;
  };

  static bool is_anonymous(const Type& owner, const Field& field) {
    return owner.form == Form::record && field.name.empty() && field.bit_size == 0;
  }

  void count_uses(TypeId id) {
    const Type& type = model_[id];
    const auto use = [&](TypeId used) -> Facts& {
      ++facts_[used].uses;
      facts_[used].user = id;
      return facts_[used];
    };
    use(type.target);
    for (const Field& field : type.fields)
      use(field.type).is_anonymous_member |= is_anonymous(type, field);
  }

  // Enumerators can be declared only once, so an unnamed enum stays with its user only if that is
  // the only one, and is itself written once.
  void place_enum(TypeId id) {
    Type& type = model_[id];
    if (!type.is_named() && facts_[id].uses != 0) {
      const TypeId user = facts_[id].user;
      const bool is_written_once = model_[user].is_named() && !facts_[user].is_anonymous_member;
      type.is_inline = facts_[id].uses == 1 && is_written_once;
      if (type.is_inline) return;
      type.make_up_name("__anon");
    }
    order_.push_back(id);
  }

  std::optional<Need> nth_need(Need need, std::size_t n) const {
    const Type& type = model_[need.id];
    if (type.form == Form::record) {
      if (need.is_complete)
        return n < type.fields.size() ? std::optional(Need{type.fields[n].type, true})
                                      : std::nullopt;
      return n == 0 && !type.is_named() ? std::optional(Need{need.id, true}) : std::nullopt;
    }
    if (need.is_complete) {
      const bool is_alias = type.form == Form::typedef_ || type.form == Form::qualified;
      if (n == 0) return Need{need.id, false};
      return n == 1 && is_alias ? std::optional(Need{type.target, true}) : std::nullopt;
    }
    if (n > type.fields.size() || type.form < Form::typedef_) return std::nullopt;
    if (n > 0) return Need{type.fields[n - 1].type, false};
    // gcc cannot lower the alignment of a record that is defined later.
    const bool lowers = type.aligned != 0 && type.aligned < model_[type.target].alignment.most;
    return Need{type.target, type.form == Form::array || lowers ||
                                 (type.qualifiers & Qualifier::is_atomic) != 0};
  }

  void meet(Need root) {
    while (progress_[root.index()].state != State::met) {
      if (stack_.empty()) open(root);
      const Need top = stack_.back();
      Progress& progress = progress_[top.index()];
      const std::optional<Need> next = nth_need(top, progress.next);
      if (!next) {
        finish(top);
        progress.state = State::met;
        stack_.pop_back();
        continue;
      }
      const Progress& other = progress_[next->index()];
      if (other.state == State::met) {
        ++progress.next;
      } else if (other.state == State::open) {
        cut_cycle(next->index());
      } else if (progress_[other.blocked_by].state == State::open && other.blocked_by != 0) {
        cut_cycle(other.blocked_by);
      } else {
        open(*next);
      }
    }
  }

  void open(Need need) {
    progress_[need.index()].state = State::open;
    stack_.push_back(need);
  }

  // C has no way to write `struct a { struct a (*pair)[2]; }`. Nothing holds itself by value, so
  // each cycle passes a pointer or a function, and the last of those gives way.
  void cut_cycle(std::size_t start) {
    for (;; stack_.pop_back()) {
      const Need top = stack_.back();
      Type& type = model_[top.id];
      if (!top.is_complete && (type.form == Form::pointer || type.form == Form::function)) {
        model_.count(Loss::cut_cycle);
        type.target = no_type;
        if (type.form == Form::function) type = {.core = top.id};
        return;
      }
      progress_[top.index()].state = State::waiting;
      progress_[top.index()].blocked_by = start;
    }
  }

  // C would read an array or function that is passed as a pointer, and cannot return one.
  bool is_callable(const Type& function) const {
    const auto is_passable = [&](TypeId id) {
      return model_.core_of(id).form != Form::array && model_.core_of(id).form != Form::function;
    };
    return is_passable(function.target) &&
           std::ranges::all_of(function.fields, [&](const Field& field) {
             const Type& core = model_.core_of(field.type);
             return is_passable(field.type) && (core.form != Form::word || core.size);
           });
  }

  static bool is_unwieldy(const Facts& facts) {
    return facts.depth >= limits::c_declaration_depth ||
           (facts.uses > 1 && facts.weight > limits::spelled_type);
  }

  void finish(Need need) {
    Type& type = model_[need.id];
    const bool is_record = type.form == Form::record;
    if (is_record ? !need.is_complete : need.is_complete || type.form < Form::typedef_) return;
    if (type.form == Form::function && !is_callable(type)) {
      model_.count(Loss::inexpressible);
      type = {.core = need.id};
      return;
    }
    Facts& facts = facts_[need.id];
    const auto add_part = [&](TypeId id, bool is_written_out) {
      facts.weight += is_written_out ? facts_[id].weight : 1;
      if (is_written_out) facts.depth = std::max(facts.depth, facts_[id].depth + 1);
    };
    add_part(type.target, !model_[type.target].is_named());
    for (Field& field : type.fields) {
      if (is_anonymous(type, field) && is_unwieldy(facts_[field.type])) {
        model_.count(Loss::renamed);
        field.name = "__anon";
      }
      add_part(field.type, is_anonymous(type, field) || !model_[field.type].is_named());
    }
    if (!type.is_named() && is_unwieldy(facts)) type.make_up_name(is_record ? "__anon" : "__type");
    if (type.is_named()) order_.push_back(need.id);
  }

  Model& model_;
  std::vector<Facts> facts_;
  std::vector<Progress> progress_;
  std::vector<Need> stack_;
  std::vector<TypeId> order_;
};

}  // namespace

std::vector<TypeId> order_for_c(Model& model) { return Orderer(model).run(); }

}  // namespace dverg::types::c
