package locker

import (
	"context"
	"fmt"
	"net/url"
	"os/exec"
	"path"
	"strings"

	"github.com/BurntSushi/toml"

	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/schema"
	"rules_cudaext/toolchains/store"
)

// uv resolves Python packages. pip cannot list a release's hashes without downloading its files,
// and cannot resolve for another platform.
func uv(ctx context.Context, stdin string, args ...string) ([]byte, error) {
	store.Progress("resolving Python packages with uv")
	cmd := exec.CommandContext(ctx, "uv", append([]string{"pip", "compile", "--no-header", "--no-python-downloads", "--only-binary=:all:"}, args...)...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	output, err := cmd.Output()
	if cmd.Err != nil {
		return nil, fmt.Errorf("locking wheels needs uv on PATH; install it with `pip install uv`: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("uv pip compile: %w\n%s", err, strings.TrimSpace(stderr.String()))
	}
	return output, nil
}

// Requirements pins and hashes the packages in a requirements file, for Python oldest and later.
func Requirements(ctx context.Context, file, oldest string, platform toolchains.Platform) ([]byte, error) {
	text, err := uv(ctx, "", "--generate-hashes", "--no-annotate", "--python-version="+oldest, "--python-platform="+uvPlatform(platform), "--", file)
	return append([]byte("# Written by `cudaext lock`.\n"), text...), err
}

func uvPlatform(platform toolchains.Platform) string {
	if platform.OS == "windows" {
		return "x86_64-pc-windows-msvc"
	}
	return platform.Wheel + "-manylinux_2_28"
}

// solveWheels resolves NVIDIA's wheels, which suit every Python and so have one file a platform.
func solveWheels(ctx context.Context, platform toolchains.Platform, specs []string) ([]*schema.Package, error) {
	output, err := uv(ctx, strings.Join(specs, "\n"), "--format=pylock.toml", "--python-platform="+uvPlatform(platform), "-")
	if err != nil {
		return nil, err
	}
	var report struct {
		Packages []struct {
			Name, Version string
			Wheels        []struct {
				URL    string
				Hashes struct{ Sha256 string }
			}
		}
	}
	if err := toml.Unmarshal(output, &report); err != nil {
		return nil, fmt.Errorf("uv's answer: %w", err)
	}
	var packages []*schema.Package
	for _, p := range report.Packages {
		if len(p.Wheels) == 0 {
			return nil, fmt.Errorf("%s %s has no wheel for %s", p.Name, p.Version, platform.Name())
		}
		address, err := url.Parse(p.Wheels[0].URL)
		if err != nil {
			return nil, fmt.Errorf("uv's answer: %w", err)
		}
		packages = append(packages, &schema.Package{
			Name: p.Name, Version: p.Version, Platform: platform.Name(),
			File: path.Base(address.Path), Sha256: p.Wheels[0].Hashes.Sha256, Source: schema.Source_WHEELS,
		})
	}
	return packages, nil
}
