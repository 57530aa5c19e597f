//go:build linux

package tests

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// halfOfOldState sends the start of a state that is about to be replaced, and then does something else.
func halfOfOldState(then http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		old := stateOf(object{"a": "old", "b": noise(3000), "c": "old"})
		w.Header().Set("Content-Length", strconv.Itoa(len(old)))
		_, _ = io.WriteString(w, old[:len(old)/2])
		_ = http.NewResponseController(w).Flush()
		then(w, r)
	}
}

func reset(w http.ResponseWriter, _ *http.Request) {
	conn, _, _ := http.NewResponseController(w).Hijack()
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}

func TestPassingFaultsAreRetried(t *testing.T) {
	t.Parallel()
	faults := map[string]http.HandlerFunc{
		"500": status(500), "503": status(503), "429": status(429), "reset": reset, "stall": hang,
		"cut short": halfOfOldState(func(http.ResponseWriter, *http.Request) {}), "stall in the body": halfOfOldState(hang),
	}

	for backend, scheme := range map[string]string{"http": "http", "s3": "http", "azurerm": "https", "gcs": "http",
		"consul": "http", "kubernetes": "https"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			s, want := stores[backend](t), object{"a": "new", "c": "new"}
			s.put("state", stateOf(want))
			forward := forwardTo(scheme + "://" + s.address)
			through := func(t *testing.T, fault http.HandlerFunc, times int64) (*server, []string) {
				var calls atomic.Int64
				front := serve(t, scheme, func(w http.ResponseWriter, r *http.Request) {
					if calls.Add(1) <= times {
						fault(w, r)
					} else {
						forward(w, r)
					}
				})
				return front, append(backendFlags(backend, s.settings(front.Address, "state", s.credential)), "--timeout", "7s")
			}

			for name, fault := range faults {
				// Each stall costs seconds, and these two backends cover both ways of making a client.
				if strings.HasPrefix(name, "stall") && backend != "http" && backend != "s3" {
					continue
				}
				t.Run(name, func(t *testing.T) {
					front, flags := through(t, fault, 1)
					equal(t, newBox(t).with("TFOUT_IF_LOCKED=ignore").values(flags...), want)
					equal(t, len(front.Seen("")), 2)

					// By default the fault hits the look at the lock, if there is one.
					if !strings.HasPrefix(name, "stall") {
						_, flags = through(t, fault, 1)
						equal(t, newBox(t).values(flags...), want)
					}
				})
			}

			front, flags := through(t, status(503), 100)
			newBox(t).tfout(append([]string{"vars"}, flags...)...).fails(1, "HTTP 503", "times in a row", "--timeout")
			equal(t, len(front.Seen("")) > 5, true)
			front, flags = through(t, status(403), 100)
			newBox(t).tfout(append([]string{"vars"}, flags...)...).fails(4, "access denied")
			equal(t, len(front.Seen("")) <= 2, true)
		})
	}
}

func TestTimeoutBoundsEverything(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	drip := serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			_, _ = io.WriteString(w, " ")
			_ = http.NewResponseController(w).Flush()
			time.Sleep(50 * time.Millisecond)
		}
	})

	for _, source := range []string{drip.URL, serve(t, "http", hang).URL} {
		b.tfout("vars", "--timeout", "0.5", source).fails(1, source, "timed out after 500ms").promptly()
	}
	b.sh("mkfifo fifo; tfout vars --timeout 300ms fifo").fails(1, "timed out").promptly()
	b.write("tfout.yml", "states: [{source: '"+drip.URL+"', timeout: 200ms}]")
	b.tfout("vars").fails(1, "timed out after 200ms")
	busy := serve(t, "http", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	b.tfout("vars", busy.URL).fails(1, "a wait of 10m").promptly()
}

func TestLocalStateInMidWriteIsReadAgain(t *testing.T) {
	t.Parallel()
	whole := stateOf(object{"a": "b"})
	for _, partial := range []string{"", whole[:len(whole)/2]} {
		b := newBox(t)
		path := b.write("terraform.tfstate", partial)
		time.AfterFunc(400*time.Millisecond, func() { check(os.WriteFile(path, []byte(whole), 0o600)) })
		b.tfout("get", "a").prints("b")
	}
}

func TestManyStatesAreReadAtOnce(t *testing.T) {
	t.Parallel()
	const count = 40
	var arrived atomic.Int64
	together := make(chan struct{})
	// Nothing is answered until every request is in flight.
	s := serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
		if arrived.Add(1) == count {
			close(together)
		}
		select {
		case <-together:
			fmt.Fprint(w, stateOf(object{r.URL.Path[1:]: true}))
		case <-r.Context().Done():
		}
	})

	var sources []string
	for i := range count {
		sources = append(sources, fmt.Sprintf("%s/s%d", s.URL, i))
	}
	equal(t, len(newBox(t).values(sources...)), count)
}

// TestLimits runs under a cap on memory and time. The inputs are gzip streams that would fill any machine.
func TestLimits(t *testing.T) {
	t.Parallel()
	const header = `{"version":4,"serial":1,"lineage":"l",`
	endless := func(start, filler string, mebibytes int) string {
		return gzipped(start) + strings.Repeat(gzipped(string(bytes.Repeat([]byte(filler), 1<<20/len(filler)))), mebibytes)
	}

	for name, c := range map[string]struct {
		input, message string
		capMB          int
	}{
		"one output":   {endless(header+`"outputs":{"a":{"value":"`, "x", 4000), "the outputs", 600},
		"many outputs": {endless(header+`"outputs":{`, `"a":{"value":1},`, 4000), "the outputs", 600},
		"white space":  {endless(`{`, " ", 4000), "is 64 MiB", 600},
		"whole state": {
			endless(header+`"resources":[`, `"`+strings.Repeat("x", 4093)+`",`, 4000), "a state is 2048 MiB", 300,
		},
		"envelope":  {endless(`{"encrypted_data":"`, "A", 4000), "read whole is 512 MiB", 3000},
		"resources": {endless(header+`"resources":`, "[", 100), "nested too deeply", 300},
		"nested value": {
			header + `"outputs":{"a":{"value":` + strings.Repeat("[", 101) + strings.Repeat("]", 101) + `}}}`,
			"the limit is 100 levels", 300,
		},
		"lists": {endless(header, `"k":[],`, 4000), "twice", 300},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			b.write("s", c.input)
			b.sh(fmt.Sprintf("ulimit -d %d; ulimit -t 40; tfout vars s", c.capMB<<10)).fails(1, c.message)
		})
	}
}

func TestDeepHCLIsRefused(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	for _, opening := range []string{"[", "!", "f("} {
		b.write("deep.tfbackend", "path = "+strings.Repeat(opening, 4_000_000))
		b.tfout("vars", "--backend", "local", "--backend-config", "deep.tfbackend").fails(2, "nested too deeply")
	}
}

func TestHugeConfigurationUnderAMemoryLimit(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	limited := func(args string) result { return b.sh("ulimit -v 2900000; ulimit -t 2; tfout " + args) }
	backend := func(path string) string { return "terraform {\nbackend \"local\" { path = " + path + " }\n}\n" }

	b.write("list.yml", "only: ["+strings.Repeat("a,", 7_500_000)+"]")
	limited("vars --config list.yml").fails(2, "list.yml is too large", "200000 keys and values")

	b.write("nots/main.tf", backend("("+strings.Repeat("!\n", 1_000_000)+"true)"))
	limited("vars nots").fails(1, "nested too deeply")

	b.write("dense/main.tf", backend("["+strings.Repeat("1,", 500_000)+"]"))
	b.sh("ulimit -v 2900000; tfout vars dense").fails(1, "too large")

	resource := "resource \"aws_instance\" \"a\" {\n  ami  = \"ami-1\"\n  tags = { By = \"terraform\" }\n}\n"
	b.write("large/main.tf", strings.Repeat(resource, 140_000)+backend(`"s"`))
	b.write("large/s", stateOf(object{"a": "b"}))
	limited("get a large").prints("b")
}

func TestEachStateHasItsOwnTimeout(t *testing.T) {
	t.Parallel()
	answerAfter := func(delay time.Duration) *server {
		return serve(t, "http", func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(delay)
			fmt.Fprint(w, stateOf(object{"a": "b"}))
		})
	}

	t.Run("a longer one", func(t *testing.T) {
		t.Parallel()
		b := newBox(t)
		b.write("tfout.yml", "timeout: 1s\nstates: [{source: '"+answerAfter(2500*time.Millisecond).URL+"', timeout: 30s}]")
		b.tfout("get", "a").prints("b")
	})
	t.Run("a shorter one beside it", func(t *testing.T) {
		t.Parallel()
		b, slow := newBox(t), answerAfter(2500*time.Millisecond)
		quick := "{source: '" + answerAfter(0).URL + "', timeout: 5s}, "
		b.write("tfout.yml", "states: ["+strings.Repeat(quick, 20)+slow.URL+", "+strings.Repeat(quick, 20)+"]")
		b.tfout("get", "a").prints("b")
		equal(t, len(slow.Seen("")), 1)
	})
}
