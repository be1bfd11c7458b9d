"""Symbols, stacks, variables, probes, memory accesses and types from Linux debug info.

    module = dverg.Module("/usr/bin/server")
    for location in dverg.Symbolizer(module).symbolize(addresses):
        for frame in location.frames:
            print(frame.function, frame.file, frame.line)

What is not known is None. Unusable input raises `Error`. Any thread may use any object, and long
calls release the interpreter lock.
"""

from dverg import _core
from dverg._base import DictionaryError, Error, ErrorCode, NameStyle
from dverg._code import (Access, Accesses, AddressAccesses, CodeRange, DataMatch, FunctionAccesses,
                         PointVariables, ProbeDefinition, ProbeOmission, ProbeSet, Probes, Scope,
                         Variable, Variables)
from dverg._dictionary import (ArrayInfo, Dictionary, FloatFormat, FunctionInfo, IntegerEncoding,
                               Member, TypedSymbol)
from dverg._index import IndexInfo, clear_index, list_indexes, write_index
from dverg._modules import (CacheUsage, DebugFileAttempt, Module, ModuleCache, ModuleInfo,
                            ModuleOptions, Section, Symbol, copies_files, set_copies_files,
                            set_thread_limit, thread_limit)
from dverg._stacks import (Crash, Fault, FrameVariables, MappedModule, Stack, StackFrame,
                           StackSummary, Stacks, Value)
from dverg._symbolize import Frame, Location, Locations, Symbolizer
from dverg._types import (BitRange, ConvertedTypes, Enumerator, Layout, MemberLayout, Reordering,
                          TypeFormat, TypeKind, TypeSummary, Types, Waste)
from dverg._unwind import (AddressSpace, AddressSpaceBuilder, FrameOrigin, Machine,
                           StackEnd, UnwoundFrame, Walk)

__version__ = _core.version()
__all__ = ["Access", "Accesses", "AddressAccesses", "AddressSpace", "AddressSpaceBuilder",
           "ArrayInfo", "BitRange", "CacheUsage", "CodeRange", "ConvertedTypes", "Crash",
           "DataMatch", "DebugFileAttempt", "Dictionary", "DictionaryError", "Enumerator", "Error",
           "ErrorCode", "Fault", "FloatFormat", "Frame", "FrameOrigin", "FrameVariables",
           "FunctionAccesses", "FunctionInfo", "IndexInfo", "IntegerEncoding", "Layout", "Location",
           "Locations", "Machine", "MappedModule", "Member", "MemberLayout", "Module",
           "ModuleCache", "ModuleInfo", "ModuleOptions", "NameStyle", "PointVariables",
           "ProbeDefinition", "ProbeOmission", "ProbeSet", "Probes", "Reordering",
           "Scope", "Section", "Stack", "StackEnd", "StackFrame", "StackSummary", "Stacks",
           "Symbol", "Symbolizer", "TypeFormat", "TypeKind", "TypeSummary", "TypedSymbol", "Types",
           "UnwoundFrame", "Value", "Variable", "Variables", "Walk", "Waste", "clear_index",
           "copies_files", "list_indexes", "set_copies_files", "set_thread_limit", "thread_limit",
           "write_index"]
