package locker

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/lock"
)

func TestRedistManifest(t *testing.T) {
	entry := func(name, platform string) string {
		return fmt.Sprintf(`%q: {"name": "x", "license": "CUDA Toolkit", "version": "13.0.88", %q: {"relative_path": "%[1]s/%[2]s/%[1]s-%[2]s-13.0.88-archive.tar.xz", "sha256": %[3]q, "md5": "0", "size": "1"}}`,
			name, platform, strings.Repeat("a", 64))
	}
	manifest := `{"release_date": "2025-10-09", "release_label": "13.0.2", "release_product": "cuda", ` +
		entry("cuda_nvcc", "linux-x86_64") + "," + entry("libcublas", "linux-x86_64") + "," + entry("libcufft", "linux-sbsa") + "," + entry("nsight_compute", "linux-x86_64") + "}"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text, ok := map[string]string{"/redistrib_13.0.2.json": manifest, "/redistrib_13.0.1.json": manifest[:200]}[r.URL.Path]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write([]byte(text))
	}))
	defer server.Close()

	locked, err := Redist(t.Context(), "13.0.2", server.URL, toolchains.Platforms[:1])
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, p := range locked.GetPackages() {
		got = append(got, p.GetComponent()+":"+p.GetFile())
	}
	want := "compiler:cuda_nvcc/linux-x86_64/cuda_nvcc-linux-x86_64-13.0.88-archive.tar.xz cublas:libcublas/linux-x86_64/libcublas-linux-x86_64-13.0.88-archive.tar.xz"
	if strings.Join(got, " ") != want || strings.Contains(string(lock.Format(locked)), "127.0.0.1") {
		t.Errorf("got %s", lock.Format(locked))
	}
	for version, want := range map[string]string{"13.0": "three numbers", "13.0.1": "not a manifest", "13.0.0": "404", "13.0.2": "no compiler for linux-sbsa"} {
		if _, err := Redist(t.Context(), version, server.URL, toolchains.Platforms[:2]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", version, want, err)
		}
	}
}
