//go:build linux

package tests

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tfout/tfout/internal/testkit"
)

// Each real server starts on first use, is shared by every test, and stops when the tests do.

const (
	minioUser, minioPassword = testkit.AWSAccessKey, testkit.AWSSecretKey
	azureAccount             = testkit.AzureAccount
	consulToken              = "11111111-2222-3333-4444-555555555555"
	kubeToken                = "labtoken"
	vaultToken               = "lab-vault-token"
	pgPassword               = "labpassword"
)

var azureKey = testkit.AzureKey

var started sync.Map

// shared starts a server once, and returns its address.
func shared(t testing.TB, name string, start func(dir, port string) error) string {
	t.Helper()
	once, _ := started.LoadOrStore(name, sync.OnceValues(func() (string, error) {
		dir, port := filepath.Join(scratch, name), freePort()
		check(os.MkdirAll(dir, 0o700))
		if err := start(dir, port); err != nil {
			log, _ := os.ReadFile(filepath.Join(dir, "log"))
			return "", fmt.Errorf("starting %s: %w\n%s", name, err, log[max(0, len(log)-3000):])
		}
		return "127.0.0.1:" + port, nil
	}))

	address, err := once.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return address
}

func daemon(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Env, command.SysProcAttr = os.Environ(), &syscall.SysProcAttr{}
	return command
}

// launch runs a server until the tests end, and waits until ready passes.
func launch(dir string, command *exec.Cmd, ready func() error) error {
	log := must(os.OpenFile(filepath.Join(dir, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600))
	command.Dir, command.Stdout, command.Stderr = dir, log, log
	command.SysProcAttr.Pdeathsig, command.SysProcAttr.Setpgid = syscall.SIGKILL, true
	running, exited := make(chan error), make(chan struct{})
	go func() {
		// Pdeathsig follows the thread that forked, which must therefore live as long as the server.
		runtime.LockOSThread()
		running <- command.Start()
		_ = command.Wait()
		close(exited)
	}()

	if err := <-running; err != nil {
		return err
	}
	atExit(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		<-exited
	})

	for deadline := time.Now().Add(2 * time.Minute); ; {
		err := ready()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		select {
		case <-exited:
			return fmt.Errorf("it exited: %w", err)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func listens(port string) func() error {
	return func() error {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

func answers(url string, header ...string) func() error {
	return func() error {
		request := must(http.NewRequest(http.MethodGet, url, nil))
		if header != nil {
			request.Header.Set(header[0], header[1])
		}

		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()

		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %s", response.Status, must(io.ReadAll(response.Body)))
		}
		return nil
	}
}

// minio has no TLS unless secure, which SSE-C needs.
func minio(t testing.TB, secure bool) string {
	program := tool(t, "minio/bin/minio")
	scheme := map[bool]string{false: "http", true: "https"}[secure]
	return shared(t, "minio-"+scheme, func(dir, port string) error {
		certs := map[bool]string{false: dir, true: filepath.Dir(certFile)}[secure]
		command := daemon(program, "server", "data", "--address", "127.0.0.1:"+port, "--certs-dir", certs)
		command.Env = append(command.Env, "MINIO_ROOT_USER="+minioUser, "MINIO_ROOT_PASSWORD="+minioPassword,
			"MINIO_BROWSER=off")
		return launch(dir, command, answers(scheme+"://127.0.0.1:"+port+"/minio/health/cluster"))
	})
}

func azurite(t testing.TB) string {
	node, program := tool(t, "node/bin/node"), tool(t, "azurite/node_modules/.bin/azurite-blob")
	return shared(t, "azurite", func(dir, port string) error {
		command := daemon(node, program, "--disableTelemetry", "--blobHost", "127.0.0.1", "--blobPort", port,
			"--inMemoryPersistence",
			"--oauth", "basic", "--cert", certFile, "--key", keyFile, "--skipApiVersionCheck", "--silent")
		command.Env = append(command.Env, "AZURITE_ACCOUNTS="+azureAccount+":"+azureKey)
		return launch(dir, command, listens(port))
	})
}

func moto(t testing.TB) string {
	program := tool(t, "moto/bin/moto_server")
	return shared(t, "moto", func(dir, port string) error {
		return launch(dir, daemon(program, "-H", "127.0.0.1", "-p", port), listens(port))
	})
}

func fakeGCS(t testing.TB) string {
	program := tool(t, "gcs/bin/fake-gcs-server")
	return shared(t, "gcs", func(dir, port string) error {
		return launch(dir,
			daemon(program, "-scheme", "http", "-host", "127.0.0.1", "-port", port, "-public-host", "127.0.0.1:"+port,
				"-external-url", "http://127.0.0.1:"+port, "-backend", "memory", "-data", dir), listens(port))
	})
}

func consul(t testing.TB) string {
	program := tool(t, "stores/bin/consul")
	return shared(t, "consul", func(dir, port string) error {
		settings := fmt.Sprintf(`disable_update_check=true ports { http=%s server=%s serf_lan=%s serf_wan=-1 dns=-1 grpc=-1 }
			primary_datacenter="dc1" acl { enabled=true default_policy="deny" tokens { master=%q agent=%[4]q } }`, port,
			freePort(), freePort(), consulToken)
		return launch(dir, daemon(program, "agent", "-dev", "-bind", "127.0.0.1", "-client", "127.0.0.1", "-log-level",
			"warn", "-hcl", settings),
			answers("http://127.0.0.1:"+port+"/v1/acl/token/self", "X-Consul-Token", consulToken))
	})
}

// vault has a transit engine with the key "state".
func vault(t testing.TB) string {
	program := tool(t, "vault/bin/vault")
	return shared(t, "vault", func(dir, port string) error {
		api := "http://127.0.0.1:" + port + "/v1/"
		command := daemon(program, "server", "-dev", "-dev-no-store-token", "-dev-root-token-id", vaultToken,
			"-dev-listen-address", "127.0.0.1:"+port)
		if err := launch(dir, command, answers(api+"sys/mounts/secret", "X-Vault-Token", vaultToken)); err != nil {
			return err
		}

		call("POST", api+"sys/mounts/transit", `{"type": "transit"}`, "X-Vault-Token", vaultToken)
		call("POST", api+"transit/keys/state", "", "X-Vault-Token", vaultToken)
		return nil
	})
}

func pgURL(user, password, address string) string {
	return "postgres://" + user + ":" + password + "@" + address + "/postgres?sslmode=disable"
}

func postgres(t testing.TB) string {
	initdb, program := tool(t, "stores/bin/initdb"), tool(t, "stores/bin/postgres")
	// PostgreSQL refuses to run as root. In a user namespace it is someone else, and can still reach root's files.
	asUser := func(command *exec.Cmd) *exec.Cmd {
		if os.Geteuid() == 0 {
			nobody := []syscall.SysProcIDMap{{ContainerID: 65534, HostID: 0, Size: 1}}
			command.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: nobody,
				GidMappings: nobody}
		}
		return command
	}

	return shared(t, "postgres", func(dir, port string) error {
		check(os.WriteFile(dir+"/password", []byte(pgPassword), 0o600))
		create := asUser(daemon(initdb, "-D", dir+"/data", "-U", "lab", "-A", "scram-sha-256", "--pwfile", dir+"/password",
			"-E", "UTF8", "-N"))
		if output, err := create.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}

		return launch(dir, asUser(
			daemon(program, "-D", dir+"/data", "-p", port, "-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories=",
				"-c", "ssl=on", "-c", "ssl_cert_file="+certFile, "-c", "ssl_key_file="+keyFile, "-c", "fsync=off", "-c",
				"dynamic_shared_memory_type=mmap")), func() error {
			conn, err := pgconn.Connect(context.Background(), pgURL("lab", pgPassword, "127.0.0.1:"+port))
			if err != nil {
				return err
			}
			return conn.Close(context.Background())
		})
	})
}

func kubeAPI(t testing.TB) string {
	etcd, program := tool(t, "stores/bin/etcd"), tool(t, "stores/bin/kube-apiserver")
	store := shared(t, "etcd", func(dir, port string) error {
		client, peer := "http://127.0.0.1:"+port, "http://127.0.0.1:"+freePort()
		return launch(dir,
			daemon(etcd, "--data-dir", "data", "--listen-client-urls", client, "--advertise-client-urls", client,
				"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer),
			listens(port))
	})

	return shared(t, "kube-apiserver", func(dir, port string) error {
		check(os.WriteFile(dir+"/tokens.csv", []byte(kubeToken+",admin,1,system:masters\nreadertoken,reader,2\n"), 0o600))
		flags := strings.Fields(
			fmt.Sprintf(`--etcd-servers http://%s --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port %s
			--endpoint-reconciler-type none --token-auth-file tokens.csv --authorization-mode RBAC
			--service-cluster-ip-range 10.0.0.0/24
			--service-account-issuer https://127.0.0.1:%[2]s`, store, port))
		flags = append(flags, "--tls-cert-file", certFile, "--tls-private-key-file", keyFile, "--client-ca-file", certFile,
			"--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile)
		return launch(dir, daemon(program, flags...),
			answers("https://127.0.0.1:"+port+"/readyz", "Authorization", "Bearer "+kubeToken))
	})
}

// sshd also returns the key that it accepts for the current user.
func sshd(t testing.TB) (address, key string) {
	program, keygen := tool(t, "shells/bin/sshd"), tool(t, "shells/bin/ssh-keygen")
	key = filepath.Join(scratch, "sshd", "key")
	return shared(t, "sshd", func(dir, port string) error {
		check(exec.Command(keygen, "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
		check(os.WriteFile(dir+"/config", fmt.Appendf(nil,
			"ListenAddress 127.0.0.1:%s\nListenAddress 127.0.0.2:%[1]s\nHostKey %s\nAuthorizedKeysFile %[2]s.pub\n"+
				"StrictModes no\nPidFile none\nPasswordAuthentication no\nSubsystem sftp internal-sftp\nPerSourcePenalties no\n"+
				"SetEnv HOME=%s\n", port, key, dir), 0o600))
		command := daemon(program, "-D", "-e", "-f", dir+"/config")
		if os.Geteuid() == 0 {
			// As root it needs a user called sshd and /var/empty, which a private view of the system supplies.
			const view = `mount --bind passwd /etc/passwd; mount -t tmpfs -o mode=755 none /var; mkdir /var/empty; exec "$@"`
			check(os.WriteFile(dir+"/passwd", append(must(os.ReadFile("/etc/passwd")), "sshd:x:65533:65534::/:/bin/false\n"...),
				0o600))
			command = daemon("unshare", append([]string{"-m", "sh", "-ec", view, "sh"}, command.Args...)...)
		}
		return launch(dir, command, listens(port))
	}), key
}
