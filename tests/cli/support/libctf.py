"""Asks GNU libctf about a dictionary or an archive, raw or in an ELF file."""

import ctypes
from ctypes import CFUNCTYPE, byref, c_char_p, c_int, c_long, c_uint, c_ulong, c_void_p

_LIBRARY = ctypes.CDLL("libctf.so.0")
_MemberVisitor = CFUNCTYPE(c_int, c_char_p, c_long, c_ulong, c_void_p)
_EnumeratorVisitor = CFUNCTYPE(c_int, c_char_p, c_int, c_void_p)


def _call(name, result, *arguments):
    function = getattr(_LIBRARY, f"ctf_{name}")
    function.restype = result
    return function(*arguments)


class Dictionary:
    def __init__(self, path, member=".ctf"):
        error = c_int()
        archive = _call("open", c_void_p, str(path).encode(), None, byref(error))
        assert archive, _call("errmsg", c_char_p, error)
        self._handle = c_void_p(
            _call("dict_open", c_void_p, c_void_p(archive), member.encode(), byref(error)))
        assert self._handle, _call("errmsg", c_char_p, error)

    def _ask(self, name, type_id, *more, result=c_long):
        return _call(name, result, self._handle, c_long(type_id), *more)

    def _look_up(self, how, name):
        found = _call(how, c_long, self._handle, name.encode())
        return None if found == -1 else found

    def find(self, name):
        return self._look_up("lookup_by_name", name)

    def search_symbol(self, name):
        """By bisection, which libctf does only in an ELF file."""
        return self._look_up("lookup_by_symbol_name", name)

    def symbol(self, wanted):
        found = {}
        for functions in (0, 1):
            state, name = c_void_p(), c_char_p()
            while (type_id := _call("symbol_next", c_long, self._handle, byref(state),
                                    byref(name), functions)) != -1:
                found[name.value.decode()] = type_id
        return found[wanted]

    def size(self, type_id):
        return self._ask("type_size", type_id)

    def target(self, type_id):
        return self._ask("type_reference", type_id)

    def spelling(self, type_id):
        return self._ask("type_aname", type_id, result=c_char_p).decode()

    def members(self, type_id):
        """Maps each name to (bit offset, type)."""
        found = {}

        def visit(name, member_type, offset, _):
            found[name.decode()] = (offset, member_type)
            return 0

        assert self._ask("member_iter", type_id, _MemberVisitor(visit), None, result=c_int) == 0
        return found

    def offsets(self, type_id):
        """In bytes, with the members of nameless members."""
        found = {}
        for name, (offset, member_type) in self.members(type_id).items():
            inner = {name: 0} if name else self.offsets(member_type)
            found.update({key: offset // 8 + value for key, value in inner.items()})
        return found

    def width(self, type_id):
        encoding = (c_uint * 3)()
        assert self._ask("type_encoding", type_id, encoding, result=c_int) == 0
        return encoding[2]

    def enumerators(self, type_id):
        found = {}

        def visit(name, value, _):
            found[name.decode()] = value
            return 0

        assert self._ask("enum_iter", type_id, _EnumeratorVisitor(visit), None, result=c_int) == 0
        return found
