//go:build linux && bench

package tests

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

// TestBenchSecrets holds the search for copies to the sum of secrets and hosts, and not their product.
func TestBenchSecrets(t *testing.T) {
	b := newBox(t)
	inventoryOf := func(secrets, hosts int) job {
		values := object{}
		for i := range secrets {
			values[fmt.Sprint("secret_", i)] = fmt.Sprintf("%.16x", sha256.Sum256([]byte(fmt.Sprint(i))))
		}

		name := fmt.Sprint(secrets, "-", hosts)
		return b.job(binary, "inventory", b.write(name+".secrets", stateOf(values)), b.write(name, benchState(50, hosts)))
	}

	times := race(5, inventoryOf(1, 30_000), inventoryOf(1000, 3000), inventoryOf(10_000, 30_000))
	fmt.Printf("| `inventory`, 10,000 secrets and 30,000 hosts | %s | one secret %s | %.1fx a tenth of both |\n",
		ms(times[2]), ms(times[0]), ratio(times[2], times[1]))
	if ratio(times[2], times[1]) > 15 {
		t.Error("ten times the secrets and the hosts must cost at most fifteen times as much")
	}
}
