// Prints the frames of addresses.
//
//	go build symbolize.go && ./symbolize FILE ADDRESS...
package main

// #cgo LDFLAGS: -ldverg
// #include <dverg/dverg.h>
// #include <stdlib.h>
import "C"

import (
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"unsafe"
)

func check(err *C.dverg_error) {
	if err != nil {
		log.Fatal(C.GoString(C.dverg_error_message(err)))
	}
}

func text(s C.dverg_string) string { return C.GoStringN(s.data, C.int(s.size)) }

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: symbolize FILE ADDRESS...")
	}
	var addresses []C.uint64_t
	for _, word := range os.Args[2:] {
		address, err := strconv.ParseUint(strings.TrimPrefix(word, "0x"), 16, 64)
		if err != nil {
			log.Fatal(err)
		}
		addresses = append(addresses, C.uint64_t(address))
	}

	path := C.CString(os.Args[1])
	defer C.free(unsafe.Pointer(path))
	var module *C.dverg_module
	check(C.dverg_module_open(path, nil, 0, &module))
	defer C.dverg_module_free(module)
	var locations *C.dverg_locations
	total := C.size_t(len(addresses))
	check(C.dverg_symbolize(module, &addresses[0], total, nil, 0, &locations))
	defer C.dverg_locations_free(locations)

	// A call into C is dear, so each takes many frames.
	var frames [256]C.dverg_frame
	var count C.size_t
	for cursor := (C.dverg_cursor{}); cursor.index < total; {
		check(C.dverg_locations_frames(locations, &cursor, &frames[0], C.sizeof_dverg_frame,
			C.size_t(len(frames)), &count))
		for _, frame := range frames[:count] {
			fmt.Printf("%#x %s %s:%d\n", addresses[frame.index], text(frame.function),
				text(frame.file), frame.line)
		}
	}
}
