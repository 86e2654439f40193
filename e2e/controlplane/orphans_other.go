//go:build !linux

package controlplane

import "syscall"

// dieWithParent is possible only on Linux.
func dieWithParent() *syscall.SysProcAttr { return nil }
