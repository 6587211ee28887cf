package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

func processes() (pids []int) {
	own, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	for i := range own {
		pids = append(pids, int(own[i].Proc.P_pid))
	}
	return pids
}

// environOf returns a process's arguments and variables, each ended by NUL.
func environOf(pid int) []byte {
	environ, _ := unix.SysctlRaw("kern.procargs2", pid)
	return environ
}
