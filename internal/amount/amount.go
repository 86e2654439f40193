// Package amount words amounts of a node's resources. An amount is in the
// scheduler's unit: millicores for CPU, and otherwise bytes or pieces.
package amount

import (
	"math"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	v1helper "k8s.io/kubernetes/pkg/apis/core/v1/helper"
)

// Of returns a quantity as an amount.
func Of(name v1.ResourceName, quantity resource.Quantity) int64 {
	if name == v1.ResourceCPU {
		return quantity.MilliValue()
	}
	return quantity.Value()
}

// Format returns, for example, "250m", "1.5" or "7.63Gi".
func Format(name v1.ResourceName, amount int64) string {
	switch {
	case name == v1.ResourceCPU && amount > 0 && amount < 1000:
		return strconv.FormatInt(amount, 10) + "m"
	case name == v1.ResourceCPU:
		return strconv.FormatFloat(float64(amount)/1000, 'f', -1, 64)
	case name == v1.ResourceMemory || strings.HasSuffix(string(name), "storage") || v1helper.IsHugePageResourceName(name):
		value, units := float64(amount), []string{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}
		for value >= 1024 {
			value, units = value/1024, units[1:]
		}
		return strconv.FormatFloat(math.Round(value*100)/100, 'f', -1, 64) + units[0]
	}
	return strconv.FormatInt(amount, 10)
}

// Notable reports whether people size nodes by a resource: CPU, memory, and
// extended resources such as GPUs.
func Notable(name v1.ResourceName) bool {
	return name == v1.ResourceCPU || name == v1.ResourceMemory || v1helper.IsExtendedResourceName(name)
}
