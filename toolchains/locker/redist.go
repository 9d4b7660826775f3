package locker

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/lock"
	"rules_cudaext/toolchains/schema"
	"rules_cudaext/toolchains/toolkit"
)

// maxManifest bounds a manifest; NVIDIA's are about 50 KiB.
const maxManifest = 8 << 20

// Redist locks a CUDA release from the manifest of NVIDIA's redistributable archives at base.
func Redist(ctx context.Context, version, base string, platforms []toolchains.Platform) (*schema.Lock, error) {
	if len(toolchains.ParseVersion(version)) != 3 {
		return nil, fmt.Errorf("NVIDIA names its manifests by three numbers; write a version such as 12.9.1, and not %q", version)
	}
	address := strings.TrimSuffix(base, "/") + "/redistrib_" + version + ".json"
	manifest, err := getManifest(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w.\nCheck the version, or name a mirror with --redist-url", address, err)
	}
	result := &schema.Lock{FormatVersion: lock.FormatVersion, Version: version}
	for _, platform := range platforms {
		for _, c := range toolkit.Components {
			for _, name := range c.Redist {
				p, err := readArchive(manifest[name], platform)
				if err != nil {
					return nil, fmt.Errorf("%s: %s: %w", address, name, err)
				}
				if p != nil {
					p.Name, p.Component = name, c.Name
					result.Packages = append(result.Packages, p)
				}
			}
		}
		if len(lock.Select(result, platform, toolkit.Compiler)) == 0 {
			return nil, fmt.Errorf("%s has no compiler for %s; choose another with --platform", address, platform.Redist)
		}
	}
	return result, lock.Validate(result)
}

// readArchive returns nil if the manifest lacks the entry, or the entry lacks the platform.
func readArchive(entry json.RawMessage, platform toolchains.Platform) (*schema.Package, error) {
	if entry == nil {
		return nil, nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(entry, &fields); err != nil || fields[platform.Redist] == nil {
		return nil, err
	}
	p := &schema.Package{Platform: platform.Name(), Source: schema.Source_REDIST}
	if err := json.Unmarshal(fields["version"], &p.Version); err != nil {
		return nil, err
	}
	var archive struct {
		Path   string `json:"relative_path"`
		Sha256 string `json:"sha256"`
	}
	err := json.Unmarshal(fields[platform.Redist], &archive)
	p.File, p.Sha256 = archive.Path, archive.Sha256
	return p, err
}

func getManifest(ctx context.Context, address string) (map[string]json.RawMessage, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server says %s", response.Status)
	}
	var manifest map[string]json.RawMessage
	if err := json.NewDecoder(io.LimitReader(response.Body, maxManifest)).Decode(&manifest); err != nil {
		return nil, fmt.Errorf("not a manifest of at most %d MiB: %w", maxManifest>>20, err)
	}
	return manifest, nil
}
