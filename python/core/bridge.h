// Turns C++ functions into those of `dverg._core`, on which the package's classes are written.
//
// Results are copied into the package's own dataclasses, so they borrow nothing. A C++ object that
// Python holds lives in a capsule, which cannot be made, or left half made, from Python.
#pragma once

#include <cxxabi.h>
#include <pybind11/pybind11.h>
#include <structmember.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "dverg/location.h"

namespace dverg {
struct Access;
struct ModuleOptions;
class Error;
}  // namespace dverg

namespace dverg::python {

namespace py = pybind11;

void define_code(py::module_& core);
void define_stacks(py::module_& core);
void define_types(py::module_& core);

// The interpreter lock

// An exiting interpreter unwinds any daemon thread that asks for its lock, which would run our
// destructors without it. Such a thread sleeps instead.
template <class Work>
auto or_sleep_at_exit(const Work& work) {
  try {
    return work();
  } catch (const abi::__forced_unwind&) {
    while (true) pause();
  }
}

class WithoutGil {
 public:
  WithoutGil() { release(); }
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { acquire(); }

  void release() { state_ = PyEval_SaveThread(); }
  void acquire() {
    or_sleep_at_exit([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_ = nullptr;
};

template <class Work>
auto without_gil(const Work& work) {
  const WithoutGil released;
  return work();
}

// Objects and text

inline py::object checked(PyObject* made) {
  if (made == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(made);
}

inline py::object decode(std::string_view text) {
  return checked(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape"));
}

struct Bytes {
  std::string bytes;
};

// Any path-like object.
struct Path {
  std::string path;
};

// Any iterable of integers. A buffer of 64-bit words is copied in one piece.
struct Addresses {
  std::vector<std::uint64_t> values;
};

// The bytes of an object, which cannot be resized meanwhile.
class Buffer {
 public:
  explicit Buffer(py::handle object, int flags = PyBUF_SIMPLE);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&view_); }

  const Py_buffer& view() const { return view_; }
  std::span<const std::uint8_t> bytes() const {
    return {static_cast<const std::uint8_t*>(view_.buf), static_cast<std::size_t>(view_.len)};
  }

 private:
  Py_buffer view_{};
};

// A dataclass of the package, with slots. They are filled directly, which is ten times as quick
// as calling it.
class RecordClass {
 public:
  constexpr explicit RecordClass(const char* name) : name_(name) {}

  // In the order of the class's fields.
  template <class... Fields>
  py::object operator()(const Fields&... fields);

 private:
  static constexpr std::size_t max_fields = 20;
  void load(std::size_t fields);

  const char* name_;
  PyTypeObject* type_ = nullptr;
  std::array<Py_ssize_t, max_fields> offsets_{};
};

// Specialized for what is particular to a type.

template <class T>
py::object to_record(const T& value);
template <class T>
T parse(py::handle object);
// Of an enum that has no `name`, or that Python passes in: the names in order, between spaces.
template <class T>
inline constexpr std::string_view choices{};
template <class T>
void destroy(T* object) {
  delete object;
}

template <>
inline constexpr std::string_view choices<NameStyle> = "qualified linkage bare";
template <>
py::object to_record(const Access& value);
template <>
py::object to_record(const Error& value);
template <>
ModuleOptions parse(py::handle object);
template <>
Path parse(py::handle object);
template <>
Addresses parse(py::handle object);

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <class... Parts, template <class...> class Template>
inline constexpr bool is_a<Template<Parts...>, Template> = true;

// From C++ to Python

py::object nth_choice(std::string_view names, std::size_t index);

template <class T>
py::object to_python(const T& value);

// Results cannot be part of a cycle, so the garbage collector need not know them.
template <class Range, class Convert>
py::object tuple_of(const Range& range, const Convert& convert) {
  py::object tuple = checked(PyTuple_New(std::distance(range.begin(), range.end())));
  PyObject_GC_UnTrack(tuple.ptr());
  Py_ssize_t index = 0;
  for (const auto& each : range) {
    PyObject* item = convert(each).release().ptr();
    PyTuple_SET_ITEM(tuple.ptr(), index++, item);
  }
  return tuple;
}

template <class T>
py::object to_python(const T& value) {
  if constexpr (std::is_base_of_v<py::handle, T>) {
    return py::reinterpret_borrow<py::object>(value);
  } else if constexpr (std::is_same_v<T, bool>) {
    return py::bool_(value);
  } else if constexpr (std::is_unsigned_v<T>) {
    return checked(PyLong_FromUnsignedLong(value));
  } else if constexpr (std::is_integral_v<T>) {
    return checked(PyLong_FromLong(value));
  } else if constexpr (std::is_enum_v<T>) {
    if constexpr (choices<T>.empty()) {
      return decode(name(value));
    } else {
      return nth_choice(choices<T>, static_cast<std::size_t>(value));
    }
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return decode(value);
  } else if constexpr (std::is_same_v<T, Bytes>) {
    return py::bytes(value.bytes);
  } else if constexpr (is_a<T, std::optional> || is_a<T, std::shared_ptr> || std::is_pointer_v<T>) {
    if (!value) return py::none();
    return to_python(*value);
  } else if constexpr (is_a<T, std::pair>) {
    return py::make_tuple(to_python(value.first), to_python(value.second));
  } else if constexpr (requires { value.begin(); }) {
    return tuple_of(value, [](const auto& each) { return to_python(each); });
  } else {
    return to_record(value);
  }
}

template <class T>
py::object to_python(std::unique_ptr<T> object) {
  py::object capsule = checked(PyCapsule_New(object.get(), typeid(T).name(), [](PyObject* held) {
    destroy(static_cast<T*>(PyCapsule_GetPointer(held, typeid(T).name())));
  }));
  std::ignore = object.release();
  return capsule;
}

// None for the empty text or the zero with which C++ says that it does not know.
template <class T>
py::object known(const T& value) {
  if (value == T{}) return py::none();
  return to_python(value);
}

template <class... Fields>
py::object RecordClass::operator()(const Fields&... fields) {
  static_assert(sizeof...(Fields) <= max_fields);
  if (type_ == nullptr) load(sizeof...(Fields));
  std::array<py::object, sizeof...(Fields)> values{to_python(fields)...};
  py::object record = checked(PyObject_GC_New(PyObject, type_));
  for (std::size_t index = 0; index < values.size(); ++index) {
    auto* slot = reinterpret_cast<char*>(record.ptr()) + offsets_[index];
    *reinterpret_cast<PyObject**>(slot) = values[index].release().ptr();
  }
  return record;
}

// From Python to C++

std::string encode(py::handle text);
std::uint64_t to_unsigned(py::handle number, std::uint64_t most);
std::int64_t to_signed(py::handle number, std::int64_t most);
std::size_t find_choice(std::string_view names, py::handle choice);
// Refuses a string, which would pass for the list of its letters.
py::object items_of(py::handle iterable);

// A value, or a reference to what a capsule holds.
template <class T>
decltype(auto) from_python(py::handle object) {
  if constexpr (std::is_same_v<T, py::handle>) {
    return py::handle(object);
  } else if constexpr (std::is_same_v<T, bool>) {
    return static_cast<bool>(py::bool_(py::reinterpret_borrow<py::object>(object)));
  } else if constexpr (std::is_unsigned_v<T>) {
    return static_cast<T>(to_unsigned(object, std::numeric_limits<T>::max()));
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(to_signed(object, std::numeric_limits<T>::max()));
  } else if constexpr (std::is_enum_v<T>) {
    static_assert(!choices<T>.empty());
    return static_cast<T>(find_choice(choices<T>, object));
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return encode(object);
  } else if constexpr (is_a<T, std::optional>) {
    return object.is_none() ? T() : T(from_python<typename T::value_type>(object));
  } else if constexpr (is_a<T, std::vector>) {
    T items;
    for (const py::handle item : items_of(object)) {
      items.push_back(from_python<typename T::value_type>(item));
    }
    return items;
  } else if constexpr (std::is_aggregate_v<T>) {
    return parse<T>(object);
  } else {
    void* held = PyCapsule_GetPointer(object.ptr(), typeid(T).name());
    if (held == nullptr) throw py::error_already_set();
    return *static_cast<T*>(held);
  }
}

// Reads the attributes of a dataclass of options.
class Attributes {
 public:
  explicit Attributes(py::handle object) : object_(object) {}

  template <class T>
  void read(const char* name, T& into) const {
    into = from_python<T>(py::getattr(object_, name));
  }
  std::string path(const char* name) const;  // empty for None

 private:
  py::handle object_;
};

std::vector<std::string> paths_of(py::handle iterable);

// Functions

// What a function runs under. Its arguments and its result are converted outside of that.
struct WithGil {};

// Every function goes through one instance of pybind11's templates, which are slow to compile.
void add_function(py::module_& core, const char* name, std::size_t arity,
                  std::function<py::object(PyObject* const* arguments)> function);

template <class... Parameters, std::size_t... Indexes>
auto convert_arguments([[maybe_unused]] PyObject* const* given,
                       std::index_sequence<Indexes...> /*unused*/) {
  return std::tuple<decltype(from_python<Parameters>({}))...>{
      from_python<Parameters>(given[Indexes])...};
}

template <class Scope, class Result, class... Parameters, class Function>
void define_as(py::module_& core, const char* name, Function function) {
  add_function(core, name, sizeof...(Parameters), [function](PyObject* const* given) {
    auto arguments = convert_arguments<std::remove_cvref_t<Parameters>...>(
        given, std::index_sequence_for<Parameters...>());
    const auto call = [&] {
      [[maybe_unused]] const Scope scope{};
      return std::apply(function, arguments);
    };
    if constexpr (std::is_void_v<Result>) {
      call();
      return py::object(py::none());
    } else {
      return to_python(call());
    }
  });
}

template <class Scope, class Result, class... Parameters>
void define(py::module_& core, const char* name, Result (*function)(Parameters...)) {
  define_as<Scope, Result, Parameters...>(core, name, function);
}
template <class Scope, class Result, class Self, class... Parameters>
void define(py::module_& core, const char* name, Result (Self::*method)(Parameters...)) {
  define_as<Scope, Result, Self, Parameters...>(core, name, method);
}
template <class Scope, class Result, class Self, class... Parameters>
void define(py::module_& core, const char* name, Result (Self::*method)(Parameters...) const) {
  define_as<Scope, Result, Self, Parameters...>(core, name, method);
}

}  // namespace dverg::python
