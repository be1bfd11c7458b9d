"""Seeded random structs, and their layout as the compiler reports it.

    records = random_structs.generate(seed=1, count=40)
    header = random_structs.declarations(records)
    truth = random_structs.measure_c(workshop, "powerpc-linux-gnu-gcc", header, records)
    size, alignment, {path: (bit_offset, bit_size)} = truth[records[0].name]

The header may be any that declares the same structs.
"""

import random
from dataclasses import dataclass, field
from typing import NamedTuple

from support import elf

PRELUDE = """\
enum __attribute__((packed)) tiny { tiny_a, tiny_b = 3 };
enum colour { red = -1, green, blue };
typedef unsigned short word_t;
typedef int (*callback_t)(void *, ...);
"""
# Each with the most bits that a bit-field of it may have on any target.
INTEGERS = {"signed char": 8, "unsigned char": 8, "short": 16, "word_t": 16, "int": 32,
            "unsigned": 32, "long": 32, "unsigned long long": 64}
SCALARS = [*INTEGERS, "char", "char", "float", "double", "long double", "void *", "const char *",
           "callback_t", "enum tiny", "enum colour", "_Complex float"]


@dataclass
class Field:
    name: str  # empty for an anonymous member or an unnamed bit-field
    text: str
    paths: list = field(default_factory=list)  # (path, "bytes" | "bits" | "flexible" | "overlaid")


@dataclass
class Record:
    keyword: str
    name: str
    fields: list = field(default_factory=list)
    bases: list = field(default_factory=list)  # (Record, is virtual)
    extra: str = ""  # members that are no fields
    attributes: str = ""
    pack: int = 0
    # It or a part is packed or has an unnamed bit-field, which no format records.
    hides_something: bool = False
    has_alignment_attribute: bool = False  # it or a part
    is_flexible: bool = False

    @property
    def type(self):
        return f"{self.keyword} {self.name}"

    @property
    def paths(self):
        return [path for each in self.fields for path in each.paths]

    @property
    def text(self):
        bases = ", ".join("virtual " * virtual + base.name for base, virtual in self.bases)
        body = "".join(f"  {each.text}\n" for each in self.fields)
        text = f"{self.type}{bases and ' : '}{bases} {{\n{self.extra}{body}}}{self.attributes};\n"
        return f"#pragma pack({self.pack})\n{text}#pragma pack()\n" if self.pack else text


class Truth(NamedTuple):
    size: int
    alignment: int
    places: dict  # path: (bit offset, bit size); "(base NAME)": (bit offset, None)


class _Generator:
    def __init__(self, seed, cpp, plain):
        self.random = random.Random(seed)
        self.cpp = cpp
        self.plain = plain
        self.records = []
        self.names = 0

    def chance(self, share):
        return self.random.random() < share

    def attribute_chance(self, share):
        return not self.plain and self.chance(share)

    def new_name(self):
        self.names += 1
        return f"m{self.names}"

    def use_earlier(self, owner, candidates):
        inner = self.random.choice(candidates)
        owner.hides_something |= inner.hides_something
        owner.has_alignment_attribute |= inner.has_alignment_attribute
        return inner

    def bit_field(self, owner):
        name = self.new_name()
        integer, most = self.random.choice(list(INTEGERS.items()))
        width = self.random.randint(1, self.random.choice([3, most]))
        if self.attribute_chance(0.06):
            owner.hides_something = True
            return Field("", f"{integer} : {self.random.choice([0, width])};")
        return Field(name, f"{integer} {name} : {width};", [(name, "bits")])

    def nested(self, owner, depth):
        fields = [self.plain_field(owner, depth + 1), *self.fields(owner, 3, depth + 1)]
        name = self.new_name() if self.chance(0.4) else ""
        paths = [(f"{name}.{path}" if name else path, kind)
                 for each in fields for path, kind in each.paths]
        body = " ".join(each.text for each in fields)
        return Field(name, f"{self.random.choice(['struct', 'union'])} {{ {body} }} {name};",
                     paths + [(name, "bytes")] * bool(name))

    def plain_field(self, owner, depth):
        name = self.new_name()
        # Only the first few are held, which keeps the sizes small.
        held = [each for each in self.records[:12] if not each.is_flexible]
        is_record = held and self.chance(0.15) and not (self.cpp and depth)
        text = self.use_earlier(owner, held).type if is_record else self.random.choice(SCALARS)
        text += f" {name}"
        if self.chance(0.2):
            dimensions = 1 if is_record else self.random.randint(1, 3)
            text += "".join(f"[{self.random.randint(2, 4)}]" for _ in range(dimensions))
        if self.attribute_chance(0.05):
            owner.has_alignment_attribute = True
            text += f" __attribute__((aligned({self.random.choice([2, 4, 8, 16, 64])})))"
        elif self.attribute_chance(0.02) and not is_record:
            owner.hides_something = True
            text += " __attribute__((packed))"
        elif self.cpp and is_record and self.chance(0.5) and "[" not in text:
            text = f"[[no_unique_address]] {text}"
            return Field(name, f"{text};", [(name, "overlaid")])
        return Field(name, f"{text};", [(name, "bytes")])

    def fields(self, owner, most, depth):
        result = []
        for _ in range(self.random.randint(1, most)):
            if self.chance(0.15):
                result += [self.bit_field(owner) for _ in range(self.random.randint(1, 3))]
            elif depth < 2 and self.chance(0.1):
                result.append(self.nested(owner, depth))
            else:
                result.append(self.plain_field(owner, depth))
        return result

    def make_class(self, record):
        def lineage(each):
            return {each.name}.union(*(lineage(base) for base, _ in each.bases))

        structs = [each for each in self.records if each.keyword == "struct"]
        for _ in range(self.random.choice([0, 1, 1, 2]) if structs else 0):
            base = self.use_earlier(record, structs)
            if not lineage(base) & lineage(record):
                record.bases.append((base, self.chance(0.12)))
        # A constructor makes it no POD, whose tail padding derived classes reuse.
        if self.chance(0.6):
            record.extra += f"  {record.name}() {{}}\n"
        if self.chance(0.15):
            record.extra += f"  virtual void {self.new_name()}() {{}}\n"
        if self.chance(0.2):
            record.extra += f"  static long {self.new_name()};\n"
        if self.chance(0.15):
            record.fields = []

    def record(self):
        is_union = not self.cpp and self.chance(0.1)
        record = Record("union" if is_union else "struct", f"s{len(self.records)}")
        record.fields = [self.plain_field(record, 0), *self.fields(record, 7, 0)]
        self.random.shuffle(record.fields)
        if self.cpp:
            self.make_class(record)
        elif not is_union and self.chance(0.12):
            name = self.new_name()
            record.is_flexible = True
            record.fields.append(Field(name, f"{self.random.choice(SCALARS)} {name}[];",
                                       [(name, "flexible")]))
        if not self.cpp and self.attribute_chance(0.15):
            record.hides_something = True
            record.pack = self.random.choice([0, 0, 0, 1, 2, 4])
            record.attributes = "" if record.pack else " __attribute__((packed))"
        if self.attribute_chance(0.08):
            record.has_alignment_attribute = True
            record.attributes += f" __attribute__((aligned({self.random.choice([2, 8, 32])})))"
        self.records.append(record)


def generate(seed, count, cpp=False, plain=False):
    """`plain` leaves out attributes, packing and unnamed bit-fields."""
    generator = _Generator(seed, cpp, plain)
    for _ in range(count):
        generator.record()
    return generator.records


def declarations(records):
    return PRELUDE + "".join(record.text for record in records)


def program(records):
    """A whole program whose debug info has all the records."""
    variables = "".join(f"__attribute__((used)) {record.type} the_{record.name};\n"
                        for record in records)
    return f"{declarations(records)}{variables}int main(void) {{ return 0; }}\n"


def _set_bits(data, order):
    number = int.from_bytes(data, order)
    width = number.bit_count()
    return (number.bit_length() - width if order == "little"
            else 8 * len(data) - number.bit_length()), width


def measure_c(workshop, compiler, header, records):
    """Reads the truth from the data of an object file, so the target may be any."""
    section = '__attribute__((section(".truth")))'
    numbers, probes = [], []
    for record in records:
        numbers += [f"sizeof({record.type})", f"_Alignof({record.type})"]
        for index, (path, kind) in enumerate(record.paths):
            if kind == "bits":
                probes.append(f"{section} {record.type} {record.name}_{index} = {{.{path} = -1}};")
            else:
                numbers += [f"__builtin_offsetof({record.type}, {path})",
                            "0" if kind == "flexible" else f"sizeof((({record.type} *)0)->{path})"]
    probes.append(f"{section} unsigned numbers[] = {{{', '.join(numbers)}}};")
    (workshop / "truth.c").write_text(header + "\n".join(probes) + "\n")
    built = workshop.compile(f"{compiler} -w -c truth.c", "truth.o")

    order, symbols = elf.byte_order(built), elf.symbols(built)
    data = built.read_bytes()[elf.sections(built)[".truth"].offset:]
    values = (int.from_bytes(data[at:at + 4], order) for at in symbols["numbers"].addresses[::4])
    truths = {}
    for record in records:
        truth = truths[record.name] = Truth(next(values), next(values), {})
        for index, (path, kind) in enumerate(record.paths):
            if kind == "bits":
                start = symbols[f"{record.name}_{index}"].address
                truth.places[path] = _set_bits(data[start:start + truth.size], order)
            else:
                truth.places[path] = (8 * next(values), 8 * next(values))
    return truths


CPP_PROBES = r"""
extern "C" int printf(const char *, ...);
alignas(64) static unsigned char space[1 << 20];
#define AT(T) ((T *)space)
#define OFFSET(address) 8 * ((unsigned char *)(address) - space)
static void show_bits(const char *path, unsigned long size) {
  long first = -1, count = 0;
  for (unsigned long bit = 0; bit < 8 * size; ++bit)
    if (space[bit / 8] >> bit % 8 & 1 && count++ == 0) first = bit;
  __builtin_memset(space, 0, size);
  printf("%s,%ld,%ld\n", path, first, count);
}
"""


def measure_cpp(workshop, compiler, header, records):
    """Runs a program, as no constant expression gives the offset of a base."""
    lines = []
    for record in records:
        at = f"AT({record.type})"
        lines.append(f'printf("{record.name},%zu,%zu\\n", sizeof(*{at}), alignof({record.type}));')
        lines += [f'printf("(base {base.name}),%ld,\\n", OFFSET(static_cast<{base.name} *>({at})));'
                  for base, is_virtual in record.bases if not is_virtual]
        for path, kind in record.paths:
            if kind == "bits":
                lines.append(f'{at}->{path} = -1; show_bits("{path}", sizeof(*{at}));')
            else:
                size = "%zu" if kind == "bytes" else ""
                lines.append(f'printf("{path},%ld,{size}\\n", OFFSET(&{at}->{path}), '
                             f"8 * sizeof({at}->{path}));")
    (workshop / "truth.cc").write_text(f"{header}{CPP_PROBES}int main() {{{' '.join(lines)}}}\n")
    built = workshop.compile(f"{compiler} -std=c++20 -w truth.cc", "truth")

    truths = {}
    for line in workshop.run(str(built)).stdout.splitlines():
        name, first, second = line.split(",")
        if name.startswith("s"):
            truth = truths[name] = Truth(int(first), int(second), {})
        else:
            truth.places[name] = (int(first), int(second) if second else None)
    return truths
