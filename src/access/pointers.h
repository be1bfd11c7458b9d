// What values point to: the object behind an address, and how two accounts of one value are
// reconciled.
#pragma once

#include <array>
#include <cstdint>

#include "access/fit.h"
#include "access/locals.h"
#include "access/value.h"

namespace dverg::access {

using Registers = std::array<Value, register_count>;

// Where the question is asked, as that decides which objects are in the frame.
struct Moment {
  std::uint32_t instruction;
  const Registers& registers;
};

// What an access touches.
struct Touch {
  AccessKind kind = AccessKind::unknown;
  AccessEvidence evidence = AccessEvidence::untyped;
  const Fit* fit = nullptr;
  const Fit* through = nullptr;  // the field that the pointer was loaded from
  std::string_view variable{};
  ShapeId spilled = 0;  // what the pointer in a spill slot points to
};

// For one function. It borrows what it is given.
class Pointers {
 public:
  Pointers(const Program& program, Outside& outside, Fits& fits, Shapes& shapes,
           const Locals& locals)
      : program_(&program), outside_(&outside), fits_(&fits), shapes_(&shapes), locals_(&locals) {}

  Touch touch(const Value& address, std::uint32_t size, bool is_floating, Moment moment);

  // Of a value that is also declared to be the pointer `stated`. It keeps an owner that it knows.
  Value refine(const Value& value, const Value& stated, Moment moment);
  Value refine(const Value& value, std::uint32_t statement, Moment moment);
  // Of a value that is one or the other. `fresh` names it if it is a number.
  Value join(const Value& left, const Value& right, const Value& fresh, Moment moment);
  // Of a pointer from which a constant has been taken, as `container_of` does.
  Value find_container(const Value& pointer, std::uint32_t size = 0);

  // Of each instruction that `Locals::is_anchor`.
  void note_anchor(Moment moment) { anchors_[moment.instruction] = moment.registers; }
  // The size of what a pointer into the frame can reach from there.
  std::int64_t extent_in_frame(const Value& address, Moment moment);

 private:
  struct Located {
    Value pointer{};  // a conflict if there is no object
    std::string_view name{};
    std::int64_t start = 0;
    ShapeId spilled = 0;
    bool is_in_doubt = false;
  };

  std::optional<std::int64_t> start_of(const FrameObject& object, std::uint32_t frame,
                                       Moment moment) const;
  Located locate(const Value& address, Moment moment);
  Located locate_in_frame(const Value& address, Moment moment);
  const Fit* fit(const Value& pointer, std::uint32_t size, bool is_floating);
  Touch touch_either(const Value& address, std::uint32_t size, bool is_floating);
  Touch touch_object(const Value& address, std::uint32_t size, bool is_floating, Moment moment);
  bool holds(const Value& outer, const Value& inner);
  bool steps_through_array(const Value& pointer);
  Value join_pointers(const Value& left, const Value& right);
  Value join_with_untyped(const Value& address, const Value& pointer);
  Value without_owner(const Value& pointer);

  const Program* program_;
  Outside* outside_;
  Fits* fits_;
  Shapes* shapes_;
  const Locals* locals_;
  HashMap<std::uint32_t, Registers> anchors_;
};

}  // namespace dverg::access
