package main

func Example() {
	main()
	// Output: y = 3.00 x -2.00
}
