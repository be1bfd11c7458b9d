// Spends its time in a function that has no frame, and in its caller, which has one.
package main

var total int

//go:noinline
func spin() {
	for i := 0; i < 1000000; i++ {
		total += i
	}
}

//go:noinline
func repeat() {
	for i := 0; i < 50; i++ {
		spin()
		for j := 0; j < 1000000; j++ {
			total += j
		}
	}
}

func main() {
	repeat()
}
