#include "bridge.h"

#include <ranges>

#include "dverg/dictionary_parts.h"
#include "dverg/module_options.h"

namespace dverg::python {

template <>
inline constexpr std::string_view choices<Refusal> =
    "none bad_id no_name bad_name duplicate_type duplicate_member duplicate_enumerator "
    "duplicate_symbol not_record not_enum not_array not_function not_tag not_scalar not_object "
    "incomplete bad_encoding slice_overflow value_overflow misplaced outside too_large cycle "
    "in_use in_parent not_child parent_is_child has_children stale_snapshot model_mismatch "
    "conflict no_such_member wrong_parent";

namespace {

py::object of_package(const char* name) { return py::module_::import("dverg").attr(name); }

[[noreturn]] void refuse(PyObject* exception, const char* format, py::handle culprit) {
  PyErr_Format(exception, format, culprit.ptr());
  throw py::error_already_set();
}

bool holds_words(const Py_buffer& view) {
  const std::string_view format = view.format != nullptr ? view.format : "B";
  return view.itemsize == sizeof(std::uint64_t) && (format == "Q" || format == "L") &&
         PyBuffer_IsContiguous(&view, 'C') != 0;
}

}  // namespace

Buffer::Buffer(py::handle object, int flags) {
  if (PyObject_GetBuffer(object.ptr(), &view_, flags) != 0) throw py::error_already_set();
}

void RecordClass::load(std::size_t fields) {
  py::object type = of_package(name_);
  const py::tuple names = type.attr("__slots__");
  // Anything else in the object would stay unset.
  if (!PyType_Check(type.ptr()) || names.size() != fields ||
      type.attr("__basicsize__").cast<std::size_t>() != sizeof(PyObject) + fields * sizeof(void*)) {
    refuse(PyExc_TypeError, "%R is not the class that dverg defined", type);
  }
  auto* const loaded = reinterpret_cast<PyTypeObject*>(type.ptr());
  for (std::size_t index = 0; index < fields; ++index) {
    const py::object slot = py::getattr(type, names[index]);
    if (!Py_IS_TYPE(slot.ptr(), &PyMemberDescr_Type) || PyDescr_TYPE(slot.ptr()) != loaded) {
      refuse(PyExc_TypeError, "%R is not the class that dverg defined", type);
    }
    offsets_[index] = reinterpret_cast<PyMemberDescrObject*>(slot.ptr())->d_member->offset;
  }
  type.release();
  type_ = loaded;
}

py::object nth_choice(std::string_view names, std::size_t index) {
  for (const auto word : std::views::split(names, ' ')) {
    if (index-- == 0) return decode({word.begin(), word.end()});
  }
  throw std::logic_error("an enumerator has no name");
}

std::size_t find_choice(std::string_view names, py::handle choice) {
  const std::string wanted = encode(choice);
  std::size_t index = 0;
  for (const auto word : std::views::split(names, ' ')) {
    if (std::ranges::equal(word, wanted)) return index;
    ++index;
  }
  refuse(PyExc_ValueError, ("%R is not one of: " + std::string(names)).c_str(), choice);
}

std::string encode(py::handle text) {
  if (!PyUnicode_Check(text.ptr())) refuse(PyExc_TypeError, "expected a str, not %.80R", text);
  return py::bytes(checked(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape")));
}

std::uint64_t to_unsigned(py::handle number, std::uint64_t most) {
  const py::object integer = checked(PyNumber_Index(number.ptr()));
  const std::uint64_t value = PyLong_AsUnsignedLong(integer.ptr());
  if (value > most || (value == UINT64_MAX && PyErr_Occurred() != nullptr)) {
    PyErr_Clear();
    refuse(PyExc_OverflowError, "%R is negative or too large", integer);
  }
  return value;
}

std::int64_t to_signed(py::handle number, std::int64_t most) {
  const std::int64_t value = PyLong_AsLong(number.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) throw py::error_already_set();
  if (value > most || value < -most - 1) refuse(PyExc_OverflowError, "%R is too large", number);
  return value;
}

py::object items_of(py::handle iterable) {
  if (PyUnicode_Check(iterable.ptr()) || PyBytes_Check(iterable.ptr()) ||
      PyByteArray_Check(iterable.ptr())) {
    refuse(PyExc_TypeError, "expected a list or another iterable, not %.80R", iterable);
  }
  // A copy, which no `__index__` or `__fspath__` can change under us.
  return checked(or_sleep_at_exit([&] { return PySequence_Tuple(iterable.ptr()); }));
}

template <>
Path parse(py::handle object) {
  PyObject* bytes = nullptr;
  PyUnicode_FSConverter(object.ptr(), static_cast<void*>(&bytes));
  return {py::bytes(checked(bytes))};
}

template <>
Addresses parse(py::handle object) {
  Addresses addresses;
  if (PyObject_CheckBuffer(object.ptr()) != 0) {
    const Buffer buffer(object, PyBUF_FULL_RO);
    if (holds_words(buffer.view())) {
      addresses.values.resize(buffer.bytes().size() / sizeof(std::uint64_t));
      std::ranges::copy(buffer.bytes(), reinterpret_cast<std::uint8_t*>(addresses.values.data()));
      return addresses;
    }
  }
  const py::tuple items = items_of(object);
  addresses.values.reserve(items.size());
  for (const py::handle item : items) addresses.values.push_back(to_unsigned(item, UINT64_MAX));
  return addresses;
}

std::vector<std::string> paths_of(py::handle iterable) {
  std::vector<std::string> paths;
  for (const py::handle item : items_of(iterable)) paths.push_back(parse<Path>(item).path);
  return paths;
}

std::string Attributes::path(const char* name) const {
  const py::object value = py::getattr(object_, name);
  return value.is_none() ? "" : parse<Path>(value).path;
}

template <>
ModuleOptions parse(py::handle object) {
  const Attributes given(object);
  ModuleOptions options{.debug_file = given.path("debug_file"),
                        .debug_dirs = paths_of(object.attr("debug_dirs")),
                        .sysroot = given.path("sysroot")};
  for (const py::handle item : items_of(object.attr("prefix_map").attr("items")())) {
    const std::vector<std::string> pair = paths_of(item);
    options.prefix_map.emplace_back(pair.at(0), pair.at(1));
  }
  given.read("debuginfod", options.debuginfod);
  given.read("threads", options.threads);
  given.read("use_index", options.use_index);
  return options;
}

template <>
py::object to_record(const Error& value) {
  const auto* refused = dynamic_cast<const DictionaryError*>(&value);
  py::object error =
      of_package(refused != nullptr ? "DictionaryError" : "Error")(decode(value.what()));
  error.attr("code") = to_python(value.code());
  error.attr("file") = known(value.place().file);
  error.attr("section") = known(value.place().section);
  error.attr("offset") = to_python(value.place().offset);
  if (refused != nullptr) error.attr("refusal") = to_python(refused->refusal());
  return error;
}

void add_function(py::module_& core, const char* name, std::size_t arity,
                  std::function<py::object(PyObject* const* arguments)> function) {
  core.def(name, [arity, function = std::move(function)](const py::args& arguments) {
    if (arguments.size() != arity) throw py::type_error("wrong number of arguments");
    try {
      return function(PySequence_Fast_ITEMS(arguments.ptr()));
    } catch (const Error& error) {
      const py::object raised = to_record(error);
      PyErr_SetObject(py::type::handle_of(raised).ptr(), raised.ptr());
      throw py::error_already_set();
    }
  });
}

}  // namespace dverg::python

// NOLINTNEXTLINE(readability-identifier-naming,misc-use-anonymous-namespace): the macro's names.
PYBIND11_MODULE(_core, core) {
  dverg::python::define_code(core);
  dverg::python::define_stacks(core);
  dverg::python::define_types(core);
}
