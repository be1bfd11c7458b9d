package main

var sink, uses uint32

func heat() {
	uses++ // The compiler gives the first instruction to the call.
	sink = 0x5ca1ab01 // @mark
}

//go:noinline
func boil() {
	heat() // @heat
}

func main() {
	boil()
}
