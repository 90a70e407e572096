// SPDX-License-Identifier: GPL-2.0
package main

func recurse(level int) int {
	if level == 0 {
		return 0
	}
	return recurse(level-1) + 1
}

func main() {
	println(recurse(100000))
}
