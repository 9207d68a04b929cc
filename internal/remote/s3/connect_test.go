package s3

import (
	"crypto/sha1"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
)

// An account mocks S3 and the services that hand out keys, each of which gives a key of its own name.
type account struct {
	url       string
	signature atomic.Value // of the latest request to S3
}

// newAccount leaves the keys and the region to the profiles. A container's role stands by for any that falls through.
func newAccount(t *testing.T, config, credentials string) *account {
	a := new(account)
	a.url = serve(t, a.ServeHTTP)
	unset(t, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION")
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", a.url+"/container")
	t.Setenv("AWS_CONFIG_FILE", save(t, "config", strings.ReplaceAll(config, "$URL", a.url)))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", save(t, "credentials", credentials))
	return a
}

func save(t *testing.T, name, text string) string {
	home, err := os.UserHomeDir()
	must(t, err)
	path := filepath.Join(home, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

func (a *account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch action := r.FormValue("Action"); {
	case strings.HasSuffix(r.FormValue("RoleArn"), "denied"):
		w.WriteHeader(http.StatusForbidden)
	case action != "":
		fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%[1]s</AccessKeyId>"+
			"<SecretAccessKey>dummy</SecretAccessKey><SessionToken>dummy</SessionToken>"+
			"<Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></%[1]sResult></%[1]sResponse>", action)
	case r.URL.Path == "/container":
		fmt.Fprint(w, `{"AccessKeyId": "container", "SecretAccessKey": "dummy"}`)
	case r.URL.Path == "/token":
		fmt.Fprint(w, `{"accessToken": "refreshed", "expiresIn": 3600}`)
	case r.URL.Path == "/federation/credentials":
		fmt.Fprintf(w, `{"roleCredentials": {"accessKeyId": "sso-%s", "secretAccessKey": "dummy", `+
			`"sessionToken": "dummy", "expiration": 4102444800000}}`, r.Header.Get("X-Amz-Sso_bearer_token"))
	default:
		a.signature.Store(r.Header.Get("Authorization"))
		(&mockBucket{objects: map[string]string{"data": "x"}}).ServeHTTP(w, r)
	}
}

func (a *account) expect(t *testing.T, key, region string) {
	t.Helper()
	openFile(t)
	got, _ := a.signature.Load().(string)
	if !strings.Contains(got, "Credential="+key+"/") || !strings.Contains(got, "/"+region+"/") {
		t.Errorf("signed with %q, want the key %s in %s", got, key, region)
	}
}

const (
	role    = "role_arn = arn:aws:iam::123456789012:role/"
	ownKeys = "aws_access_key_id = own\naws_secret_access_key = dummy\n"
	sso     = "[default]\nsso_session = work\nsso_account_id = 123456789012\nsso_role_name = reader\n" +
		"[sso-session work]\nsso_region = us-east-1\nsso_start_url = $URL\n"
	bucketRegion = "eu-west-3"
)

func needShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the credential_process is a shell script")
	}
}

func TestEachSourceOfCredentialsSigns(t *testing.T) {
	t.Run("a named profile", func(t *testing.T) {
		a := newAccount(t, "[profile nightly]\nregion = eu-north-1\n"+ownKeys, "")
		t.Setenv("AWS_PROFILE", "nightly")
		a.expect(t, "own", "eu-north-1")
	})
	t.Run("a role in the credentials file", func(t *testing.T) {
		newAccount(t, "", "[default]\nsource_profile = base\n"+role+"reader\n[base]\n"+ownKeys).
			expect(t, "AssumeRole", bucketRegion)
	})
	t.Run("a pod's role", func(t *testing.T) {
		a := newAccount(t, "", "")
		t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", save(t, "token", "dummy"))
		t.Setenv("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/reader")
		a.expect(t, "AssumeRoleWithWebIdentity", bucketRegion)
	})
	t.Run("a container's role", func(t *testing.T) { newAccount(t, "", "").expect(t, "container", bucketRegion) })
	t.Run("an expired SSO token", func(t *testing.T) {
		a := newAccount(t, sso, "")
		save(t, fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte("work"))), `{"accessToken": "stale", `+
			`"expiresAt": "2001-01-01T00:00:00Z", "refreshToken": "dummy", `+
			`"clientId": "dummy", "clientSecret": "dummy"}`)
		a.expect(t, "sso-refreshed", bucketRegion)
	})
	for _, command := range []string{
		`$HOME/keys`, `"$HOME/keys"`, `"$HOME/my keys" --for us`, `$HOME/keys "two words"`, `env "$HOME/my keys" "a b"`,
	} {
		t.Run(command, func(t *testing.T) {
			needShell(t)
			a := newAccount(t, "[default]\ncredential_process = "+command, "")
			script := "#!/bin/sh\necho '{\"Version\": 1, \"AccessKeyId\": \"process\", \"SecretAccessKey\": \"dummy\"}'"
			save(t, "keys", script)
			save(t, "my keys", script)
			a.expect(t, "process", bucketRegion)
		})
	}
}

func TestAProfileThatFailsIsAnErrorThatHoldsNoSecret(t *testing.T) {
	for name, files := range map[string][2]string{
		"a process that fails":   {"[default]\ncredential_process = exit 1"},
		"a process that garbles": {"[default]\ncredential_process = echo {SecretAccessKey: hush"},
		"a role that is denied":  {"", "[default]\nsource_profile = base\n" + role + "denied\n[base]\n" + ownKeys},
		"a source that is gone":  {"[default]\nsource_profile = gone\n" + role + "reader"},
		"no SSO login":           {sso},
		"half of a key":          {"", "[default]\naws_secret_access_key = hush"},
		"absent":                 {"[default]\n" + ownKeys},
	} {
		t.Run(name, func(t *testing.T) {
			newAccount(t, files[0], files[1])
			if name == "absent" {
				t.Setenv("AWS_PROFILE", name)
			}
			_, err := Open(t.Context(), "s3://bucket/data")
			if err == nil || strings.Contains(err.Error(), "hush") {
				t.Errorf("error: %v", err)
			}
		})
	}
}

func TestRequestsAreUnsignedOnlyIfTheURLSaysSo(t *testing.T) {
	a := newAccount(t, "", "")
	unset(t, "AWS_CONTAINER_CREDENTIALS_FULL_URI")
	_, err := Open(t.Context(), "s3://bucket/data")
	if err == nil || !strings.Contains(err.Error(), "?anonymous=true") {
		t.Errorf("with no credentials: %v", err)
	}
	data, err := open(t, "s3://bucket/data?anonymous=true").get(t.Context(), "data")
	if string(data) != "x" || a.signature.Load() != "" {
		t.Errorf("read %q, signed with %q: %v", data, a.signature.Load(), err)
	}
}

func TestEndpointsTakeTheOrderThatAWSDocuments(t *testing.T) {
	profile := "[default]\n" + ownKeys + "endpoint_url = http://127.0.0.1:5\n"
	newAccount(t, profile+"services = own\n[services own]\ns3 =\n  endpoint_url = http://127.0.0.1:4\n", "")
	t.Setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:3")
	t.Setenv("AWS_ENDPOINT_URL_S3", "http://127.0.0.1:2")
	expect := func(url, port string) { // Opening makes no request.
		t.Helper()
		if got := open(t, url).server.host; got != "127.0.0.1:"+port {
			t.Errorf("the endpoint is %s, want port %s", got, port)
		}
	}
	expect("s3://bucket?endpoint=http://127.0.0.1:1", "1")
	expect("s3://bucket", "2")
	unset(t, "AWS_ENDPOINT_URL_S3")
	expect("s3://bucket", "3")
	unset(t, "AWS_ENDPOINT_URL")
	expect("s3://bucket", "4")
	save(t, "config", profile)
	expect("s3://bucket", "5")
	save(t, "config", profile+"services = absent\n")
	expect("s3://bucket?endpoint=http://127.0.0.1:1", "1")
	if _, err := Open(t.Context(), "s3://bucket"); err == nil || !strings.Contains(err.Error(), "[services absent]") {
		t.Errorf("with a section that does not exist: %v", err)
	}
}

func TestAServerIsTrustedThroughTheBundle(t *testing.T) {
	a := newAccount(t, "[default]\n"+ownKeys, "")
	secure := httptest.NewTLSServer(a)
	defer secure.Close()
	t.Setenv("AWS_ENDPOINT_URL", secure.URL)
	bundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	t.Setenv("AWS_CA_BUNDLE", save(t, "bundle.pem", string(bundle)))
	a.expect(t, "own", bucketRegion)
}
