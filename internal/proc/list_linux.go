package proc

import (
	"fmt"
	"os"
	"strconv"
)

func processes() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// environOf returns a process's variables, each ended by NUL, or nothing if it is another user's.
func environOf(pid int) []byte {
	environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return environ
}
