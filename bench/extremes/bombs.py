"""Small files that inflate to gigabytes, and names that do."""

import lzma
import struct
import zlib

from bench.extremes.writer import (COMPRESSED, FUNCTION_SIZE, RELA, RELOCATABLE, TEXT, Dwarf,
                                   Section, Symbol, program)

MB, GB = 1 << 20, 1 << 30


def deflated_zeros(size: int, start: bytes = b"") -> bytes:
    """A raw stream of `start` and `size` zeros."""
    deflater = zlib.compressobj(wbits=-15)
    head = deflater.compress(start) + deflater.flush(zlib.Z_FULL_FLUSH)
    block = deflater.compress(bytes(MB)) + deflater.flush(zlib.Z_FULL_FLUSH)
    return head + block * (size // MB) + deflater.flush()


def zstd_repeats(size: int, start: bytes = b"", byte: int = 0) -> bytes:
    """A frame of `start`, stored, and `size` times `byte`, in blocks of four bytes."""
    block = 128 << 10
    return (b"\x28\xb5\x2f\xfd\0\x38" + (len(start) << 3).to_bytes(3, "little") + start
            + ((block << 3 | 2).to_bytes(3, "little") + bytes([byte])) * (size // block)
            + b"\1\0\0")


def _unit_of(size: int) -> tuple[bytes, list[Section]]:
    """The start of a unit that goes on for `size` more bytes, and the other sections."""
    info, *others = Dwarf().sections()
    return struct.pack("<I", len(info.data) - 4 + size) + info.data[4:], others


def _compressed(method: int, size: int, stream: bytes) -> Section:
    return Section(".debug_info", struct.pack("<I4xQQ", method, size, 1) + stream, flags=COMPRESSED)


def zlib_section() -> bytes:
    start, others = _unit_of(3 * GB)
    return program([_compressed(1, len(start) + 3 * GB,
                                b"\x78\x01" + deflated_zeros(3 * GB, start)), *others])


def zstd_section() -> bytes:
    """Padded, so that its ratio is that of zlib."""
    start, others = _unit_of(3 * GB)
    return program([_compressed(2, len(start) + 3 * GB,
                                zstd_repeats(3 * GB, start) + bytes(3 * MB)), *others])


def sections_of_one_stream() -> bytes:
    start, others = _unit_of(16 * MB)
    section = _compressed(1, len(start) + 16 * MB, b"\x78\x01" + deflated_zeros(16 * MB, start))
    return program([*[section] * 200, *others])


def sections_of_the_same_bytes() -> bytes:
    start, others = _unit_of(MB)
    return program([*[Section(".debug_info", start + bytes(MB))] * 3000, *others])


def relocations_of_the_same_bytes() -> bytes:
    table = Section(".rela.debug_info", bytes(24 * 100_000), RELA, link=2, info=4)
    return program([*Dwarf().sections(), *[table] * 30_000], kind=RELOCATABLE)


def mini_debug_info() -> bytes:
    """An xz stream of one block, repeated, and no index: decoding never comes that far."""
    stream = lzma.compress(bytes(16 * MB), check=lzma.CHECK_NONE, preset=0)
    index_size = 4 * (int.from_bytes(stream[-8:-4], "little") + 1)
    blocks = stream[:12] + stream[12:-12 - index_size] * 200
    return program([Section(".gnu_debugdata", blocks)], symbols=[])


def gzip_stream() -> bytes:
    return b"\x1f\x8b\x08\0\0\0\0\0\0\x03" + deflated_zeros(3 * GB)


def _ctf_dictionary(size: int) -> bytes:
    """Compressed, with no types and `size` bytes of empty strings."""
    checksum = struct.pack(">I", size % 65521 << 16 | 1)
    return (struct.pack("<HBB11II", 0xDFF2, 4, 3, *[0] * 11, size)
            + b"\x78\x01" + deflated_zeros(size) + checksum)


def ctf_dictionary() -> bytes:
    return _ctf_dictionary(3 * GB)


def ctf_archive() -> bytes:
    count, member = 200, _ctf_dictionary(16 * MB)
    member = struct.pack("<Q", 8 + len(member)) + member
    names = 40 + 16 * count
    return (struct.pack("<5Q", 0x8B47F2A4D7623EEB, 2, count, names, names + 8)
            + b"".join(struct.pack("<QQ", 0, index * len(member)) for index in range(count))
            + b"a".ljust(8, b"\0") + member * count + bytes(count))


def _base(number: int, digits: str) -> str:
    return (_base(number // len(digits), digits) if number >= len(digits) else "") + digits[
        number % len(digits)]


_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"


def _doubling_types(levels: int) -> str:
    """`a<int, int>`, then `a` of the type before and the type before, and so on."""
    return "1aIiiE" + "".join("S_IS{0}_S{0}_E".format(_base(level, _DIGITS[:36]).upper())
                              for level in range(levels))


def cpp_name(number: int = 0, levels: int = 60) -> str:
    return f"_Z8f{number:07}" + _doubling_types(levels)


def rust_name(number: int = 0, levels: int = 60) -> str:
    """Each argument is a tuple of the one before and the one before."""
    name = f"INvC1a8f{number:07}"
    last, name = len(name), name + "TuuE"
    for _ in range(levels):
        last, name = len(name), name + "TB{0}_B{0}_E".format(_base(last - 1, _DIGITS))
    return f"_R{name}E"


def named(names: list[str]) -> bytes:
    return program(symbols=[Symbol(name, TEXT + FUNCTION_SIZE * index)
                            for index, name in enumerate(names)])


def cpp_names() -> bytes:
    return named([cpp_name(number) for number in range(8000)])


def rust_names() -> bytes:
    return named([rust_name(number) for number in range(8000)])


def names_of_200_kb() -> bytes:
    return named([cpp_name(number, levels=12) for number in range(8000)])


def silent_name() -> bytes:
    """The demangler searches a pack expansion for its pack, and prints nothing meanwhile."""
    nested = "1aIiiE"
    for level in range(60):
        nested = f"S_I{nested}S{_base(level, _DIGITS[:36]).upper()}_E"
    return named(["_Z1f1aDp" + nested.replace("1aIiiE", "S_IiiE")])


def silent_rust_name() -> bytes:
    """The path of an `impl` is not printed, but its 62^10 lifetimes are counted through."""
    return named(["_RNvMINvC1a1fFGzzzzzzzzzz_EuEu1g"])


def deep_names() -> bytes:
    return named(["_Z1f" + "P" * 8000 + "i", "_Z1f" + "1aI" * 2000 + "i" + "E" * 2000,
                  "_RINvC1a1f" + "R" * 8000 + "uE", "_Z1f" + "P" * 100_000 + "i",
                  "_Z1f" + "F" * 4000 + "i" + "E" * 4000, "_Z1fIX" + "ng" * 4000 + "Li1EEEvv",
                  "_Z1fIiEv" + ("1aI" + "RT_S_IiE" * 30 + "E") * 33, "_RINvC1a1fRB7_E"])
