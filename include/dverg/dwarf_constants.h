// DWARF's numbers under the standard's names, without their DW_TAG_, DW_AT_, ... prefixes. A name
// that is a C++ keyword ends in an underscore. Files may hold numbers that are not listed here.
//
// Ownership: the caller owns the names.
// Threads: all may be used from any thread.
#pragma once

#include <cstdint>
#include <string>

// clang-format off
#define DVERG_DWARF_TAGS(X) \
  X(array_type, 0x01) X(class_type, 0x02) X(entry_point, 0x03) X(enumeration_type, 0x04) \
  X(formal_parameter, 0x05) X(imported_declaration, 0x08) X(label, 0x0a) X(lexical_block, 0x0b) \
  X(member, 0x0d) X(pointer_type, 0x0f) X(reference_type, 0x10) X(compile_unit, 0x11) \
  X(string_type, 0x12) X(structure_type, 0x13) X(subroutine_type, 0x15) X(typedef_, 0x16) \
  X(union_type, 0x17) X(unspecified_parameters, 0x18) X(variant, 0x19) X(common_block, 0x1a) \
  X(common_inclusion, 0x1b) X(inheritance, 0x1c) X(inlined_subroutine, 0x1d) X(module, 0x1e) \
  X(ptr_to_member_type, 0x1f) X(set_type, 0x20) X(subrange_type, 0x21) X(with_stmt, 0x22) \
  X(access_declaration, 0x23) X(base_type, 0x24) X(catch_block, 0x25) X(const_type, 0x26) \
  X(constant, 0x27) X(enumerator, 0x28) X(file_type, 0x29) X(friend_, 0x2a) X(namelist, 0x2b) \
  X(namelist_item, 0x2c) X(packed_type, 0x2d) X(subprogram, 0x2e) \
  X(template_type_parameter, 0x2f) X(template_value_parameter, 0x30) X(thrown_type, 0x31) \
  X(try_block, 0x32) X(variant_part, 0x33) X(variable, 0x34) X(volatile_type, 0x35) \
  X(dwarf_procedure, 0x36) X(restrict_type, 0x37) X(interface_type, 0x38) X(namespace_, 0x39) \
  X(imported_module, 0x3a) X(unspecified_type, 0x3b) X(partial_unit, 0x3c) \
  X(imported_unit, 0x3d) X(condition, 0x3f) X(shared_type, 0x40) X(type_unit, 0x41) \
  X(rvalue_reference_type, 0x42) X(template_alias, 0x43) X(coarray_type, 0x44) \
  X(generic_subrange, 0x45) X(dynamic_type, 0x46) X(atomic_type, 0x47) X(call_site, 0x48) \
  X(call_site_parameter, 0x49) X(skeleton_unit, 0x4a) X(immutable_type, 0x4b) \
  X(GNU_template_template_param, 0x4106) X(GNU_template_parameter_pack, 0x4107) \
  X(GNU_formal_parameter_pack, 0x4108) X(GNU_call_site, 0x4109) \
  X(GNU_call_site_parameter, 0x410a) X(LLVM_annotation, 0x6000) X(GNU_annotation, 0x6001)

#define DVERG_DWARF_ATTRIBUTES(X) \
  X(sibling, 0x01) X(location, 0x02) X(name, 0x03) X(ordering, 0x09) X(byte_size, 0x0b) \
  X(bit_offset, 0x0c) X(bit_size, 0x0d) X(stmt_list, 0x10) X(low_pc, 0x11) X(high_pc, 0x12) \
  X(language, 0x13) X(discr, 0x15) X(discr_value, 0x16) X(visibility, 0x17) X(import, 0x18) \
  X(string_length, 0x19) X(common_reference, 0x1a) X(comp_dir, 0x1b) X(const_value, 0x1c) \
  X(containing_type, 0x1d) X(default_value, 0x1e) X(inline_, 0x20) X(is_optional, 0x21) \
  X(lower_bound, 0x22) X(producer, 0x25) X(prototyped, 0x27) X(return_addr, 0x2a) \
  X(start_scope, 0x2c) X(bit_stride, 0x2e) X(upper_bound, 0x2f) X(abstract_origin, 0x31) \
  X(accessibility, 0x32) X(address_class, 0x33) X(artificial, 0x34) X(base_types, 0x35) \
  X(calling_convention, 0x36) X(count, 0x37) X(data_member_location, 0x38) X(decl_column, 0x39) \
  X(decl_file, 0x3a) X(decl_line, 0x3b) X(declaration, 0x3c) X(discr_list, 0x3d) \
  X(encoding, 0x3e) X(external, 0x3f) X(frame_base, 0x40) X(friend_, 0x41) \
  X(identifier_case, 0x42) X(macro_info, 0x43) X(namelist_item, 0x44) X(priority, 0x45) \
  X(segment, 0x46) X(specification, 0x47) X(static_link, 0x48) X(type, 0x49) \
  X(use_location, 0x4a) X(variable_parameter, 0x4b) X(virtuality, 0x4c) \
  X(vtable_elem_location, 0x4d) X(allocated, 0x4e) X(associated, 0x4f) X(data_location, 0x50) \
  X(byte_stride, 0x51) X(entry_pc, 0x52) X(use_UTF8, 0x53) X(extension, 0x54) X(ranges, 0x55) \
  X(trampoline, 0x56) X(call_column, 0x57) X(call_file, 0x58) X(call_line, 0x59) \
  X(description, 0x5a) X(binary_scale, 0x5b) X(decimal_scale, 0x5c) X(small, 0x5d) \
  X(decimal_sign, 0x5e) X(digit_count, 0x5f) X(picture_string, 0x60) X(mutable_, 0x61) \
  X(threads_scaled, 0x62) X(explicit_, 0x63) X(object_pointer, 0x64) X(endianity, 0x65) \
  X(elemental, 0x66) X(pure, 0x67) X(recursive, 0x68) X(signature, 0x69) \
  X(main_subprogram, 0x6a) X(data_bit_offset, 0x6b) X(const_expr, 0x6c) X(enum_class, 0x6d) \
  X(linkage_name, 0x6e) X(string_length_bit_size, 0x6f) X(string_length_byte_size, 0x70) \
  X(rank, 0x71) X(str_offsets_base, 0x72) X(addr_base, 0x73) X(rnglists_base, 0x74) \
  X(dwo_name, 0x76) X(reference, 0x77) X(rvalue_reference, 0x78) X(macros, 0x79) \
  X(call_all_calls, 0x7a) X(call_all_source_calls, 0x7b) X(call_all_tail_calls, 0x7c) \
  X(call_return_pc, 0x7d) X(call_value, 0x7e) X(call_origin, 0x7f) X(call_parameter, 0x80) \
  X(call_pc, 0x81) X(call_tail_call, 0x82) X(call_target, 0x83) X(call_target_clobbered, 0x84) \
  X(call_data_location, 0x85) X(call_data_value, 0x86) X(noreturn, 0x87) X(alignment, 0x88) \
  X(export_symbols, 0x89) X(deleted, 0x8a) X(defaulted, 0x8b) X(loclists_base, 0x8c) \
  X(language_name, 0x90) X(language_version, 0x91) X(MIPS_linkage_name, 0x2007) \
  X(GNU_vector, 0x2107) X(GNU_odr_signature, 0x210f) X(GNU_template_name, 0x2110) \
  X(GNU_call_site_value, 0x2111) X(GNU_call_site_data_value, 0x2112) \
  X(GNU_call_site_target, 0x2113) X(GNU_call_site_target_clobbered, 0x2114) \
  X(GNU_tail_call, 0x2115) X(GNU_all_tail_call_sites, 0x2116) X(GNU_all_call_sites, 0x2117) \
  X(GNU_all_source_call_sites, 0x2118) X(GNU_macros, 0x2119) X(GNU_deleted, 0x211a) \
  X(GNU_dwo_name, 0x2130) X(GNU_dwo_id, 0x2131) X(GNU_ranges_base, 0x2132) \
  X(GNU_addr_base, 0x2133) X(GNU_pubnames, 0x2134) X(GNU_pubtypes, 0x2135) \
  X(GNU_discriminator, 0x2136) X(GNU_locviews, 0x2137) X(GNU_entry_view, 0x2138) \
  X(GNU_annotation, 0x2139) X(LLVM_stmt_sequence, 0x3e0c)

#define DVERG_DWARF_FORMS(X) \
  X(addr, 0x01) X(block2, 0x03) X(block4, 0x04) X(data2, 0x05) X(data4, 0x06) X(data8, 0x07) \
  X(string, 0x08) X(block, 0x09) X(block1, 0x0a) X(data1, 0x0b) X(flag, 0x0c) X(sdata, 0x0d) \
  X(strp, 0x0e) X(udata, 0x0f) X(ref_addr, 0x10) X(ref1, 0x11) X(ref2, 0x12) X(ref4, 0x13) \
  X(ref8, 0x14) X(ref_udata, 0x15) X(indirect, 0x16) X(sec_offset, 0x17) X(exprloc, 0x18) \
  X(flag_present, 0x19) X(strx, 0x1a) X(addrx, 0x1b) X(ref_sup4, 0x1c) X(strp_sup, 0x1d) \
  X(data16, 0x1e) X(line_strp, 0x1f) X(ref_sig8, 0x20) X(implicit_const, 0x21) X(loclistx, 0x22) \
  X(rnglistx, 0x23) X(ref_sup8, 0x24) X(strx1, 0x25) X(strx2, 0x26) X(strx3, 0x27) \
  X(strx4, 0x28) X(addrx1, 0x29) X(addrx2, 0x2a) X(addrx3, 0x2b) X(addrx4, 0x2c) \
  X(GNU_addr_index, 0x1f01) X(GNU_str_index, 0x1f02) X(GNU_ref_alt, 0x1f20) \
  X(GNU_strp_alt, 0x1f21) X(LLVM_addrx_offset, 0x2001)

#define DVERG_DWARF_LANGUAGES(X) \
  X(C89, 0x01) X(C, 0x02) X(Ada83, 0x03) X(C_plus_plus, 0x04) X(Cobol74, 0x05) X(Cobol85, 0x06) \
  X(Fortran77, 0x07) X(Fortran90, 0x08) X(Pascal83, 0x09) X(Modula2, 0x0a) X(Java, 0x0b) \
  X(C99, 0x0c) X(Ada95, 0x0d) X(Fortran95, 0x0e) X(PLI, 0x0f) X(ObjC, 0x10) \
  X(ObjC_plus_plus, 0x11) X(UPC, 0x12) X(D, 0x13) X(Python, 0x14) X(OpenCL, 0x15) X(Go, 0x16) \
  X(Modula3, 0x17) X(Haskell, 0x18) X(C_plus_plus_03, 0x19) X(C_plus_plus_11, 0x1a) \
  X(OCaml, 0x1b) X(Rust, 0x1c) X(C11, 0x1d) X(Swift, 0x1e) X(Julia, 0x1f) X(Dylan, 0x20) \
  X(C_plus_plus_14, 0x21) X(Fortran03, 0x22) X(Fortran08, 0x23) X(RenderScript, 0x24) \
  X(BLISS, 0x25) X(Kotlin, 0x26) X(Zig, 0x27) X(Crystal, 0x28) X(C_plus_plus_17, 0x2a) \
  X(C_plus_plus_20, 0x2b) X(C17, 0x2c) X(Fortran18, 0x2d) X(Ada2005, 0x2e) X(Ada2012, 0x2f) \
  X(HIP, 0x30) X(Assembly, 0x31) X(C_plus_plus_23, 0x3a) X(C23, 0x3e) X(Fortran23, 0x3f) \
  X(Mips_Assembler, 0x8001)

#define DVERG_DWARF_UNIT_TYPES(X) \
  X(compile, 0x01) X(type, 0x02) X(partial, 0x03) X(skeleton, 0x04) X(split_compile, 0x05) \
  X(split_type, 0x06)
// clang-format on

#include "dverg/export.h"

namespace dverg {

#define DVERG_ENUMERATOR(name, value) name = (value),
// NOLINTBEGIN(readability-identifier-naming): the names are the standard's.
enum class Tag : std::uint16_t { none, DVERG_DWARF_TAGS(DVERG_ENUMERATOR) };
enum class At : std::uint16_t { none, DVERG_DWARF_ATTRIBUTES(DVERG_ENUMERATOR) };
enum class Form : std::uint16_t { none, DVERG_DWARF_FORMS(DVERG_ENUMERATOR) };
enum class Language : std::uint16_t { none, DVERG_DWARF_LANGUAGES(DVERG_ENUMERATOR) };
enum class UnitType : std::uint8_t { DVERG_DWARF_UNIT_TYPES(DVERG_ENUMERATOR) };
// NOLINTEND(readability-identifier-naming)
#undef DVERG_ENUMERATOR

// "subprogram", "typedef", "C_plus_plus_14"; a number in hex where there is no name.
DVERG_API std::string name(Tag tag);
DVERG_API std::string name(At attribute);
DVERG_API std::string name(Form form);
DVERG_API std::string name(Language language);
DVERG_API std::string name(UnitType type);

}  // namespace dverg
