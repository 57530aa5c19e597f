//go:build linux && bench

package tests

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tfout/tfout/internal/testkit"
)

// benchState is laid out as Terraform writes it, at about 3.2 kB an instance.
func benchState(outputs, instances int) string {
	var text strings.Builder
	text.WriteString("{\n  \"version\": 4,\n  \"terraform_version\": \"1.11.5\",\n  \"serial\": 1,\n" +
		"  \"lineage\": \"bench\",\n  \"outputs\": {")
	for i := range outputs {
		value, kind := fmt.Sprintf(`"vpc-%017x"`, i), `"string"`
		if i%5 == 0 {
			value, kind = fmt.Sprintf(`["10.0.%d.0/24", "10.1.%[1]d.0/24"]`, i%256), `["list", "string"]`
		}
		fmt.Fprintf(&text, "%s\n    \"output_%06d\": {\n      \"value\": %s,\n      \"type\": %s\n    }",
			map[bool]string{true: ","}[i > 0], i, value, kind)
	}

	text.WriteString("\n  },\n  \"resources\": [")
	var filler string
	for i := range 47 {
		filler += fmt.Sprintf("            \"setting_number_%02d\": %s,\n", i,
			[]string{`"some-typical-value"`, "null", "false", "[]", `"arn:aws:ec2:eu-west-1:123456789012:x"`}[i%5])
	}

	for i := range instances {
		tags := fmt.Sprintf("{\n              \"Name\": \"node-%d\",\n              \"Role\": \"role-%d\",\n"+
			"              \"Stage\": \"prod\"\n            }", i, i%7)
		fmt.Fprintf(&text, `%s
    {
      "mode": "managed",
      "type": "aws_instance",
      "name": "node_%d",
      "provider": "provider[\"registry.terraform.io/hashicorp/aws\"]",
      "instances": [
        {
          "schema_version": 1,
          "attributes": {
            "availability_zone": "eu-west-1a",
            "id": "i-%017[2]x",
            "primary_network_interface_id": "eni-%017[2]x",
            "private_ip": "10.0.%d.%d",
            "public_ip": "198.18.%[3]d.%[4]d",
%s            "tags": %s,
            "tags_all": %[6]s
          },
          "sensitive_attributes": []
        }
      ]
    }`, map[bool]string{true: ","}[i > 0], i, i/256, i%256, filler, tags)
	}
	return text.String() + "\n  ]\n}\n"
}

type job struct {
	*box
	args []string
}

func (b *box) job(args ...string) job { return job{b, args} }

// race times whole processes in turn, so that a busy moment slows all alike, and returns each one's median.
func race(rounds int, jobs ...job) []time.Duration {
	samples := make([][]time.Duration, len(jobs))
	for range rounds + 1 {
		for i, j := range jobs {
			command := j.command(context.Background(), j.args[0], j.args[1:]...)
			started := time.Now()
			if err := command.Run(); err != nil {
				j.t.Fatalf("%v: %s", err, j.run(j.args[0], j.args[1:]...))
			}
			samples[i] = append(samples[i], time.Since(started))
		}
	}

	medians := make([]time.Duration, len(jobs))
	for i, times := range samples {
		// The first round warms the caches.
		medians[i] = slices.Sorted(slices.Values(times[1:]))[rounds/2]
	}
	return medians
}

// peakMB asks GNU time, since a child of this large process would inherit its high-water mark. It is the median of
// three runs, since the peak depends on when the garbage collector starts.
func (j job) peakMB() float64 {
	var peaks []float64
	for range 3 {
		j.sh("'" + tool(j.t, "/usr/bin/time") + "' -f %M -o peak " + strings.Join(j.args, " ") + " >/dev/null").ok()
		peaks = append(peaks, must(strconv.ParseFloat(strings.TrimSpace(j.read("peak")), 64))*1024/1e6)
	}
	return slices.Sorted(slices.Values(peaks))[1]
}

func ms(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

// TestBench prints the first table in docs/performance.md. A missed goal is reported, and is not a failure.
func TestBench(t *testing.T) {
	terraform, tofu := tool(t, "terraform/bin/terraform"), tool(t, "terraform/bin/tofu")
	fmt.Println("| Work | tfout | Compared with | Result | Goal | Met |\n|---|---|---|---|---|---|")
	row := func(work, ours, theirs, result, goal string, met bool) {
		fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", work, ours, theirs, result, goal,
			map[bool]string{true: "yes", false: "**no**"}[met])
	}
	faster := func(work string, ours, theirs time.Duration, who string, goal float64) {
		row(work, ms(ours), who+" "+ms(theirs), fmt.Sprintf("%.1fx as fast", ratio(theirs, ours)), fmt.Sprintf("%gx", goal),
			ratio(theirs, ours) >= goal)
	}
	memory := func(work string, j job, goal float64) {
		peak := j.peakMB()
		row(work, fmt.Sprintf("%.0f MB", peak), "", "", fmt.Sprintf("%g MB", goal), peak <= goal)
	}
	scaling := func(work string, small, large job) {
		times := race(5, small, large)
		slower, larger := ratio(times[1], times[0]), large.peakMB()/small.peakMB()
		row(work, ms(times[1]), "a tenth "+ms(times[0]), fmt.Sprintf("%.1fx the time, %.1fx the memory", slower, larger),
			"12x", max(slower, larger) <= 12)
	}

	s3 := s3Store(t)
	var sized []*box
	for i, instances := range []int{30, 3000, 30_000} {
		state, rounds := benchState(50, instances), []int{51, 11, 5}[i]
		size := fmt.Sprintf("%.1f MB", float64(len(state))/1e6)
		local, remote := newBox(t), newBox(t)
		local.write("terraform.tfstate", state)
		sized = append(sized, local)
		times := race(rounds, local.job(binary, "vars"), local.job(terraform, "output", "-json"),
			local.job(tofu, "output", "-json"))
		faster("`vars`, local, "+size, times[0], min(times[1], times[2]),
			map[bool]string{true: "`terraform`", false: "`tofu`"}[times[1] < times[2]], []float64{7, 20, 100}[i])

		remote.write("main.tf", "terraform {\nbackend \"s3\" {\n"+tfbackend(s3.at(size))+"}\n}")
		// Before the state is there, or init would fetch its provider.
		remote.run(tofu, "init").ok()
		s3.put(size, state)
		equal(t, remote.values(), valuesOf(remote.run(tofu, "output", "-json").ok().stdout))
		times = race(rounds, remote.job(binary, "vars"), remote.job(tofu, "output", "-json"))
		faster("`vars`, MinIO, "+size, times[0], times[1], "`tofu`", []float64{5, 20, 100}[i])
	}
	largest := sized[2]
	memory("Memory of `vars`, largest state", largest.job(binary, "vars"), 30)
	memory("The same with `--verify`", largest.job(binary, "vars", "--verify"), 30)
	b := newBox(t)
	scaling("`vars`, 100,000 outputs", b.job(binary, "vars", b.write("few", benchState(10_000, 0))),
		b.job(binary, "vars", b.write("many", benchState(100_000, 0))))

	forward, identity := forwardTo("http://"+s3.address), testkit.NewAWSIdentity(t)
	slow := serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(50 * time.Millisecond)
		forward(w, r)
	})
	b = b.withS3(slow.Address).with("AWS_ENDPOINT_URL_STS=" + identity.URL)
	role := []string{"--backend-config", "role_arn=arn:aws:iam::123456789012:role/reader"}
	var sources []string
	for i := range 100 {
		s3.put(strconv.Itoa(i), benchState(50, 30))
		sources = append(sources, fmt.Sprintf("s%d=s3://%s/%[1]d", i, s3.name))
	}
	equal(t, len(b.values(append(role, sources...)...)), 100)
	exchanges := len(identity.Seen(""))
	times := race(3, b.job(slices.Concat([]string{binary, "vars"}, role, sources)...),
		b.job("/bin/sh", "-ec",
			"for s in "+strings.Join(sources, " ")+"; do tfout vars $s "+strings.Join(role, " ")+"; done"))
	faster("100 states on MinIO, 50 ms away", times[0], times[1], "one after another", 10)
	row("Their credential exchanges", strconv.Itoa(exchanges), "", "", "1", exchanges == 1)

	for version := range strings.FieldsSeq(oldestAndNewest) {
		b = newBox(t).withAnsible(version)
		b.write("terraform.tfstate", benchState(50, 30))
		b.tfout("install").ok()
		play := func(name, task string) job {
			return b.job("/usr/bin/env", "ansible-playbook", "-i", b.localHosts(50),
				b.write(name, "- hosts: all\n  tasks: ["+task+"]"))
		}
		times = race(9, play("load.yml", "tfout.state.load_terraform_vars: {source: .}"),
			play("set.yml", "set_fact: "+encode(b.values())))
		row("Action plugin, 50 hosts, ansible-core "+version, ms(times[0]), "`set_fact` "+ms(times[1]),
			fmt.Sprintf("%.2fx the time", ratio(times[0], times[1])), "1.15x", ratio(times[0], times[1]) <= 1.15)
	}
	fmt.Printf("\nThe stripped binary has %.1f MB.\n", float64(must(os.Stat(binary)).Size())/1e6)
}
