// Faults at the first instruction of a function, and waits for its input while it panics.
package main

import "syscall"

//go:noinline
func load(pointer *int) int {
	return *pointer
}

func wait() {
	recover()
	syscall.Write(1, []byte("ready\n"))
	syscall.Read(0, make([]byte, 1))
}

//go:noinline
func attempt() {
	defer wait()
	println(load(nil))
}

func main() {
	const setPtracer, anyProcess = 0x59616d61, ^uintptr(0)
	syscall.RawSyscall(syscall.SYS_PRCTL, setPtracer, anyProcess, 0)
	attempt()
}
