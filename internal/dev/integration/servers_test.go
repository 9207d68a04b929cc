//go:build unix

package integration

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/causal/causal/internal/dev/slow"
)

// The one account of the throwaway S3 server.
const accessKey, secretKey, bucket = "dummy-access-key", "dummy-secret-key", "causal"

var portsTaken sync.Map

// freePort returns a port that is free, as is the one 10,000 above it, which SeaweedFS also takes.
func freePort() string {
	free := func(port int) bool {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		return err == nil && listener.Close() == nil
	}
	for {
		port := 12000 + rand.IntN(10000) // Both are below the ports of outgoing connections.
		if _, taken := portsTaken.LoadOrStore(port, true); !taken && free(port) && free(port+10000) {
			return strconv.Itoa(port)
		}
	}
}

var (
	s3Port = sync.OnceValue(freePort)

	s3Once   sync.Once
	s3Client *minio.Client
)

func s3Address() string { return "127.0.0.1:" + s3Port() }

// needS3 starts the S3 server, if no test has yet, and returns a prefix of this test's own.
func needS3(t *testing.T) (url string) {
	t.Helper()
	weed := slow.Tool(t, "weed")
	s3Once.Do(func() {
		dir := filepath.Join(scratch, "s3")
		must(t, os.Mkdir(dir, 0o700))
		server, err := launch(weed, "server", "-dir="+dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
			"-master.telemetry=false",
			"-master.volumeSizeLimitMB=256", "-volume.max=32", "-volume.minFreeSpace=0",
			"-master.port="+freePort(), "-volume.port="+freePort(), "-filer.port="+freePort(),
			"-filer.localSocket="+filepath.Join(dir, "f"),
			"-s3", "-s3.port="+s3Port(), "-s3.port.iceberg=0", "-s3.localSocket="+filepath.Join(dir, "s"))
		must(t, err)
		atExit = append(atExit, server.kill)
		client, err := minio.New(s3Address(),
			&minio.Options{Creds: credentials.NewStaticV4(accessKey, secretKey, ""), Region: "us-east-1"})
		must(t, err)
		eventually(func() bool {
			_ = client.MakeBucket(context.Background(), bucket, minio.MakeBucketOptions{})
			_, err = client.PutObject(context.Background(), bucket, "ready", strings.NewReader("yes"), 3,
				minio.PutObjectOptions{})
			return err == nil || server.ended()
		})
		if err != nil {
			t.Fatalf("the S3 server did not start: %v\n%s", err, &server.stderr)
		}
		s3Client = client
	})
	if s3Client == nil {
		t.Fatal("the S3 server did not start")
	}
	return fmt.Sprintf("s3://%s/%s-%d", bucket, t.Name(), rand.Uint32())
}

func objectKey(url string) string { return strings.TrimPrefix(url, "s3://"+bucket+"/") }

func upload(ctx context.Context, url, contents string) error {
	_, err := s3Client.PutObject(ctx, bucket, objectKey(url), strings.NewReader(contents), int64(len(contents)),
		minio.PutObjectOptions{})
	return err
}

// download returns every object below url, by its name there.
func download(t *testing.T, url string) map[string]string {
	t.Helper()
	objects := map[string]string{}
	for info := range s3Client.ListObjectsIter(t.Context(), bucket, minio.ListObjectsOptions{
		Prefix: objectKey(url) + "/", Recursive: true,
	}) {
		must(t, info.Err)
		object, err := s3Client.GetObject(t.Context(), bucket, info.Key, minio.GetObjectOptions{})
		must(t, err)
		contents, err := io.ReadAll(object)
		must(t, errors.Join(err, object.Close()))
		objects[strings.TrimPrefix(info.Key, objectKey(url)+"/")] = string(contents)
	}
	return objects
}

// A temporalServer keeps its state in a file, so that it can be restarted.
type temporalServer struct {
	*process
	port, database string
}

func needTemporal(t *testing.T) *temporalServer {
	t.Helper()
	server := &temporalServer{port: freePort(), database: filepath.Join(t.TempDir(), "temporal.db")}
	server.start(t)
	return server
}

func (s *temporalServer) address() string { return "127.0.0.1:" + s.port }

func (s *temporalServer) start(t *testing.T) {
	t.Helper()
	program := slow.Tool(t, "temporal")
	s.process = start(t, program, "server", "start-dev", "--ip", "127.0.0.1", "--port", s.port, "--headless",
		"--log-level", "error",
		"--namespace", "studies", "--db-filename", s.database, "--sqlite-pragma", "synchronous=OFF")
	ready := func() bool {
		time.Sleep(200 * time.Millisecond)
		return s.ended() || strings.Contains(s.stdout.String(), s.port)
	}
	if !eventually(ready) || s.ended() {
		t.Fatalf("the Temporal server did not start:\n%s", &s.stderr)
	}
}
