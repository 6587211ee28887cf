package sdk

import (
	"fmt"
	"strings"
)

// Dollars shows cents, and parts of one for an amount under a dollar.
func Dollars(amount float64) string {
	if amount >= 1 {
		return fmt.Sprintf("%.2f", amount)
	}
	return strings.TrimSuffix(strings.TrimSuffix(fmt.Sprintf("%.4f", amount), "0"), "0")
}
