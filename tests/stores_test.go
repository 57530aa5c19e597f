//go:build linux

package tests

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tfout/tfout/internal/testkit/drivertest"
)

// store is one test's own corner of a backend's server.
type store struct {
	backend string
	// address is the server's, and name the bucket, container or schema.
	address, name string
	// settings reach the state called key through some address, with a credential.
	settings func(address, key, credential string) object
	// credential is the right one.
	credential string
	put        func(key, content string)
	// apply is set for a store that keeps history. See drivertest.Store.
	apply func(key string, saves ...string)
	// snapshot changes if anything is written.
	snapshot func() string
}

func (s store) at(key string) object { return s.settings(s.address, key, s.credential) }

// flags name a state by its settings alone.
func (s store) flags(key string) []string { return backendFlags(s.backend, s.at(key)) }

func backendFlags(backend string, settings object) []string {
	flags := []string{"--backend", backend}
	for name, value := range settings {
		text, isText := value.(string)
		if !isText {
			text = encode(value)
		}
		flags = append(flags, "--backend-config", name+"="+text)
	}
	return flags
}

var stores = map[string]func(testing.TB) store{
	"local": localStore, "s3": s3Store, "azurerm": azureStore, "gcs": gcsStore, "http": httpStore, "pg": pgStore,
	"consul":     consulStore,
	"kubernetes": kubeStore, "remote": func(t testing.TB) store { return hcpStore(t, "remote") },
	"cloud": func(t testing.TB) store { return hcpStore(t, "cloud") },
}

func localStore(t testing.TB) store {
	dir := t.TempDir()
	return store{
		backend: "local", name: dir,
		settings: func(_, key, _ string) object {
			return object{"path": filepath.Join(dir, key), "workspace_dir": filepath.Join(dir, key+".d")}
		},
		put:      func(key, content string) { check(os.WriteFile(filepath.Join(dir, key), []byte(content), 0o600)) },
		snapshot: func() string { return treeSnapshot(dir) },
	}
}

func s3Client(endpoint string) *s3.Client {
	return s3.New(s3.Options{
		BaseEndpoint: &endpoint, Region: "us-east-1", UsePathStyle: true,
		Credentials: credentials.NewStaticCredentialsProvider(minioUser, minioPassword, ""),
	})
}

func s3Store(t testing.TB) store { return s3Bucket(t, unique()) }

func s3Bucket(t testing.TB, bucket string) store {
	address := minio(t, false)
	client := s3Client("http://" + address)
	must(client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &bucket}))
	return store{
		backend: "s3", address: address, name: bucket, credential: minioPassword,
		settings: func(address, key, credential string) object {
			return object{
				"bucket": bucket, "key": key, "region": "us-east-1", "access_key": minioUser, "secret_key": credential,
				"endpoints": object{"s3": "http://" + address}, "use_path_style": true,
				"skip_credentials_validation": true, "skip_requesting_account_id": true, "skip_metadata_api_check": true,
			}
		},
		put: func(key, content string) {
			must(client.PutObject(context.Background(),
				&s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: strings.NewReader(content)}))
		},
		snapshot: func() string {
			return encode(must(client.ListObjectsV2(context.Background(), &s3.ListObjectsV2Input{Bucket: &bucket})).Contents)
		},
	}
}

// withS3 gives a box what the AWS SDK needs to reach MinIO through an address.
func (b *box) withS3(address string) *box {
	return b.with("AWS_ENDPOINT_URL_S3=http://"+address, "AWS_ACCESS_KEY_ID="+minioUser,
		"AWS_SECRET_ACCESS_KEY="+minioPassword)
}

func azureClient(address string) *azblob.Client {
	return must(azblob.NewClientWithSharedKeyCredential("https://"+address+"/"+azureAccount,
		must(azblob.NewSharedKeyCredential(azureAccount, azureKey)), nil))
}

func azureStore(t testing.TB) store {
	address, name := azurite(t), unique()
	client := azureClient(address)
	must(client.CreateContainer(t.Context(), name, nil))
	return store{
		backend: "azurerm", address: address, name: name, credential: azureKey,
		settings: func(address, key, credential string) object {
			if credential == canary {
				credential = base64.StdEncoding.EncodeToString([]byte(canary))
			}
			return object{
				"storage_account_name": azureAccount, "container_name": name, "key": key, "access_key": credential,
				"blob_endpoint": "https://" + address + "/" + azureAccount,
			}
		},
		put: func(key, content string) {
			must(client.UploadBuffer(context.Background(), name, key, []byte(content), nil))
		},
		snapshot: func() string {
			return encode(must(client.NewListBlobsFlatPager(name, nil).NextPage(context.Background())).Segment)
		},
	}
}

func gcsStore(t testing.TB) store { return gcsBucket(t, object{}) }

// gcsBucket puts a token check in front of fake-gcs-server, which has none.
func gcsBucket(t testing.TB, properties object) store {
	upstream, bucket := "http://"+fakeGCS(t), unique()
	properties["name"] = bucket
	call("POST", upstream+"/storage/v1/b?project=lab", encode(properties))
	forward := forwardTo(upstream)
	guard := serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer google-token" {
			http.Error(w, "refused "+r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		// It serves downloads only under its own name.
		r.Host = strings.TrimPrefix(upstream, "http://")
		forward(w, r)
	})

	return store{
		backend: "gcs", address: guard.Address, name: bucket, credential: "google-token",
		settings: func(address, key, credential string) object {
			return object{
				"bucket": bucket, "prefix": key, "access_token": credential,
				"storage_custom_endpoint": "http://" + address + "/storage/v1/",
			}
		},
		put:      func(key, content string) { putInGCS(t, bucket, key+"/default.tfstate", content) },
		snapshot: func() string { return call("GET", upstream+"/storage/v1/b/"+bucket+"/o", "") },
	}
}

func putInGCS(t testing.TB, bucket, name, content string) {
	call("POST", "http://"+fakeGCS(t)+"/upload/storage/v1/b/"+bucket+"/o?uploadType=media&name="+url.QueryEscape(name),
		content)
}

func httpStore(t testing.TB) store {
	var mutex sync.Mutex
	states, writes := map[string]string{}, 0
	put := func(key, content string) {
		mutex.Lock()
		defer mutex.Unlock()
		states[key] = content
		writes++
	}

	s := serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		content, found := states[r.URL.Path[1:]]
		mutex.Unlock()
		switch _, password, _ := r.BasicAuth(); {
		case password != "labpassword":
			http.Error(w, "refused "+password, http.StatusUnauthorized)
		case r.Method != http.MethodGet:
			put(r.URL.Path[1:], string(must(io.ReadAll(r.Body))))
		case !found:
			http.NotFound(w, r)
		default:
			_, _ = io.WriteString(w, content)
		}
	})

	return store{
		backend: "http", address: s.Address, credential: "labpassword", put: put,
		settings: func(address, key, credential string) object {
			return object{"address": "http://" + address + "/" + key, "username": "lab", "password": credential}
		},
		snapshot: func() string {
			mutex.Lock()
			defer mutex.Unlock()
			return fmt.Sprint(writes)
		},
	}
}

func sql(address, statement string, args ...[]byte) string {
	conn := must(pgconn.Connect(context.Background(), pgURL("lab", pgPassword, address)))
	defer conn.Close(context.Background())
	reply := conn.ExecParams(context.Background(), statement, args, nil, nil, nil).Read()
	check(reply.Err)
	return fmt.Sprintf("%s", reply.Rows)
}

// pgStore's schema names need quoting.
func pgStore(t testing.TB) store {
	address, name := postgres(t), unique()
	schema := func(key string) string { return name + ` "State" ` + key }
	quoted := func(key string) string { return `"` + strings.ReplaceAll(schema(key), `"`, `""`) + `"` }
	return store{
		backend: "pg", address: address, name: name, credential: pgPassword,
		settings: func(address, key, credential string) object {
			return object{"conn_str": pgURL("lab", credential, address), "schema_name": schema(key)}
		},
		put: func(key, content string) {
			sql(address, "CREATE SCHEMA "+quoted(key))
			sql(address, "CREATE TABLE "+quoted(key)+".states (id serial, name text, data text)")
			sql(address, "INSERT INTO "+quoted(key)+".states (name, data) VALUES ('default', $1)", []byte(content))
		},
		snapshot: func() string {
			return sql(address, `SELECT nspname, relname, CASE WHEN relkind = 'r' THEN
				md5(query_to_xml(format('SELECT xmin::text, * FROM %I.%I', nspname, relname), true, false, '')::text) END
				FROM pg_namespace n LEFT JOIN pg_class ON relnamespace = n.oid WHERE nspname LIKE $1 ORDER BY 1, 2`,
				[]byte(name+"%"))
		},
	}
}

func consulStore(t testing.TB) store {
	address, name := consul(t), unique()
	base := "http://" + address + "/v1/kv/" + name + "/"
	call("PUT", base+"marker", "x", "X-Consul-Token", consulToken)
	return store{
		backend: "consul", address: address, name: name, credential: consulToken,
		settings: func(address, key, credential string) object {
			return object{"address": address, "path": name + "/" + key, "access_token": credential, "lock": false}
		},
		put:      func(key, content string) { call("PUT", base+key, content, "X-Consul-Token", consulToken) },
		snapshot: func() string { return call("GET", base+"?recurse", "", "X-Consul-Token", consulToken) },
	}
}

func kube(address, method, path string, body any) string {
	return call(method, "https://"+address+path, encode(body), "Authorization", "Bearer "+kubeToken, "Content-Type",
		"application/json")
}

func kubeStore(t testing.TB) store {
	address, namespace := kubeAPI(t), unique()
	kube(address, "POST", "/api/v1/namespaces", object{"metadata": object{"name": namespace}})
	secrets := "/api/v1/namespaces/" + namespace + "/secrets"
	return store{
		backend: "kubernetes", address: address, name: namespace, credential: kubeToken,
		settings: func(address, key, credential string) object {
			return object{
				"host": "https://" + address, "token": credential, "namespace": namespace, "secret_suffix": key,
				"cluster_ca_certificate": certPEM,
				"config_path":            "/nonexistent",
			}
		},
		put: func(key, content string) {
			labels := object{
				"tfstate": "true", "tfstateSecretSuffix": key, "tfstateWorkspace": "default",
				"app.kubernetes.io/managed-by": "terraform",
			}
			kube(address, "POST", secrets, object{
				"metadata": object{"name": "tfstate-default-" + key, "labels": labels},
				"data":     object{"tfstate": []byte(gzipped(content))},
			})
		},
		snapshot: func() string {
			return encode(decodeObject(kube(address, "GET", secrets, nil))["items"]) +
				encode(decodeObject(
					kube(address, "GET", "/apis/coordination.k8s.io/v1/namespaces/"+namespace+"/leases", nil))["items"])
		},
	}
}

func hcpStore(t testing.TB, backend string) store {
	h := newHCP(t)
	return store{
		backend: backend, address: h.Address, credential: hcpToken, put: h.Put,
		settings: func(address, key, credential string) object {
			return object{"hostname": address, "organization": "acme", "token": credential, "workspaces": object{"name": key}}
		},
		snapshot: func() string { return drivertest.Writes(h.Server) },
	}
}
