//go:build linux && bench

package tests

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tfout/tfout/internal/testkit"
)

// TestBenchTerragrunt reads a fresh clone of a repository whose states are on MinIO.
func TestBenchTerragrunt(t *testing.T) {
	s := s3Store(t)
	newEstate := func(units int) *box {
		b, prefix := newBox(t).withS3(s.address), strconv.Itoa(units)
		settings := tfbackend(s.at(prefix + "/${local.env.name}/${basename(get_terragrunt_dir())}"))
		testkit.Unpack(b.dir, strings.Replace(fmt.Sprintf(estateRepository, settings),
			"${basename(get_terragrunt_dir())}\"\n}\ninputs", "dns\"\n}\ninputs", 1))
		b.write("live/prod/env.hcl", `locals { name = "prod" }`)
		b.sh("git init -q").ok()

		for i := range units {
			b.write(fmt.Sprintf("live/prod/u%d/terragrunt.hcl", i), `include { path = find_in_parent_folders("root.hcl") }`)
			s.put(fmt.Sprintf("%s/prod/u%d", prefix, i), testkit.LargeState(10, 0))
		}
		equal(t, len(b.values("live/prod/*")), units)
		return b
	}
	read := func(b *box) job { return b.job(binary, "vars", "live/prod/*") }

	fresh, large, initialised := newEstate(100), newEstate(1000), newEstate(100).withTerragrunt().in("live")
	initialised.sh("terragrunt run --all -- init").ok()
	theirs := race(3, initialised.job(tool(t, "terraform/bin/terragrunt"), "run", "--all", "--", "output", "-json"))[0]
	times := race(5, read(fresh), read(large))

	table := newTable(t, "Work", "tfout", "Compared with", "Result")
	table.row("`vars`, 100 units", ms(times[0]), "`terragrunt` "+ms(theirs),
		atLeast(t, ratio(theirs, times[0]), 50)+" as fast")
	table.row("`vars`, 1,000 units", ms(times[1]), "100 units", atMost(t, ratio(times[1], times[0]), 12, "x")+" the time")
}

// TestBenchDistantStates reads 100 states on MinIO, 50 ms away, under a role.
func TestBenchDistantStates(t *testing.T) {
	s3 := s3Store(t)
	forward, identity := forwardTo("http://"+s3.address), testkit.NewAWSIdentity(t)
	slow := serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(50 * time.Millisecond)
		forward(w, r)
	})
	b := newBox(t).withS3(slow.Address).with("AWS_ENDPOINT_URL_STS=" + identity.URL)
	role := []string{"--backend-config", "role_arn=arn:aws:iam::123456789012:role/reader"}
	var sources []string
	for i := range 100 {
		s3.put(strconv.Itoa(i), testkit.LargeState(50, 30))
		sources = append(sources, fmt.Sprintf("s%d=s3://%s/%[1]d", i, s3.name))
	}
	equal(t, len(b.values(append(role, sources...)...)), 100)
	equal(t, len(identity.Seen("")), 1)

	times := race(3, b.job(slices.Concat([]string{binary, "vars"}, role, sources)...),
		b.job("/bin/sh", "-ec",
			"for s in "+strings.Join(sources, " ")+"; do tfout vars $s "+strings.Join(role, " ")+"; done"))

	table := newTable(t, "Work", "tfout", "One after another", "As fast")
	table.row("100 states, one sign-in", ms(times[0]), ms(times[1]), atLeast(t, ratio(times[1], times[0]), 10))
}
