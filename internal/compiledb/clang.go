package compiledb

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rules_cudaext/internal/aquery"
	"rules_cudaext/internal/compile"
	"rules_cudaext/toolchains"
)

// translator turns actions into clang's command lines.
type translator struct {
	aquery.Places
	// system caches systemFlags.
	system map[string][]string
}

func (t *translator) translate(ctx context.Context, a aquery.Action) ([]string, error) {
	compiler, flags, cuda := a.Arguments[0], a.Arguments[1:], []string(nil)
	if byBuilder(a) {
		u, err := unitOf(a, t.Places)
		if err != nil {
			return nil, err
		}
		if flags, err = u.HostFlags(); err != nil {
			return nil, err
		}
		if compiler = u.Resolution.GetHostCompiler(); filepath.Ext(u.Source) == ".cu" {
			flags, cuda = append(flags, compile.ParserFlags(u.Copts)...), t.cudaFlags(u)
		}
	}
	driver, language := "clang++", "c++"
	if slices.Contains([]string{".c", ".s", ".S"}, filepath.Ext(sourceOf(a))) {
		driver, language = "clang", "c"
	}
	flags = t.portable(flags)
	system, err := t.systemFlags(ctx, t.FromWorkspace(compiler), language, flags)
	return slices.Concat([]string{driver}, cuda, flags, system, []string{"-Wno-unknown-warning-option"}), err
}

var (
	// valueFlag takes a value, joined to it or as the next word.
	valueFlag = regexp.MustCompile(`(?s)^(-[DUI]|-iquote|-isystem|-idirafter|-include|-imacros|--sysroot=?|--gcc-toolchain=)(.*)$`)
	// plainFlag matches the other flags that change how a source is parsed, and that clang knows.
	plainFlag = regexp.MustCompile(`^(-std=.*|-stdlib=.*|--target=.*|-nostdinc(\+\+)?|-pthread|-O.?|-w|-W[\w+-]+(=\d+)?|-m(arch=.*|32|64|(no-)?(avx|sse|ssse|fma|f16c|bmi|popcnt).*)|` +
		`-f(no-)?(exceptions|rtti|openmp|(un)?signed-char|char8_t|fast-math|PIC|pic))$`)
)

// portable keeps the flags that an editor needs, with paths that hold in the workspace. It lists those
// to keep, because each gcc has more that clang refuses.
func (t *translator) portable(flags []string) []string {
	var kept []string
	for i := 0; i < len(flags); i++ {
		match := valueFlag.FindStringSubmatch(flags[i])
		if match == nil {
			// clang has warnings that the real compiler lacks, so none may be an error.
			if plainFlag.MatchString(flags[i]) && !strings.HasPrefix(flags[i], "-Werror") {
				kept = append(kept, flags[i])
			}
			continue
		}
		option, value := match[1], match[2]
		if value == "" && i+1 < len(flags) {
			i++
			value = flags[i]
		}
		if option == "--sysroot" {
			option += "="
		}
		kept = append(kept, option+t.FromWorkspace(value))
	}
	return kept
}

var archNumber = regexp.MustCompile(`\d+`)

// cudaFlags make clang parse a file as nvcc's host pass does, which includes the bodies of kernels.
func (t *translator) cudaFlags(u *compile.Unit) []string {
	toolkit := filepath.Dir(filepath.Dir(t.FromWorkspace(u.Resolution.GetNvcc())))
	flags := []string{
		"-xcuda", "--cuda-host-only", "--cuda-path=" + toolkit, "--cuda-gpu-arch=sm_" + archNumber.FindString(u.Archs[0]),
		"-nocudalib", "--no-cuda-version-check", "-Wno-unknown-cuda-version", "-idirafter" + filepath.Join(toolkit, toolchains.ClangStandIns),
	}
	if u.RDC {
		flags = append(flags, "-fgpu-rdc")
	}
	return flags
}

var searchList = regexp.MustCompile(`(?s)#include <\.\.\.> search starts here:\n(.*)End of search list`)

// systemFlags give clang the host compiler's own standard library. clangd would otherwise take the
// machine's, for it runs no compiler that it is not told to trust.
func (t *translator) systemFlags(ctx context.Context, compiler, language string, flags []string) ([]string, error) {
	argv := []string{compiler, "-x" + language, "-E", "-v", os.DevNull}
	for _, flag := range flags {
		if strings.HasPrefix(flag, "--") || strings.HasPrefix(flag, "-stdlib=") || strings.HasPrefix(flag, "-nostdinc") {
			argv = append(argv, flag)
		}
	}
	key := strings.Join(argv, " ")
	if system, ok := t.system[key]; ok {
		return system, nil
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = t.Workspace, []string{"LC_ALL=C", "PATH=" + os.Getenv("PATH")}
	output, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("`%s` failed: %w\n%s", key, err, output)
	}
	match := searchList.FindSubmatch(output)
	if match == nil {
		return nil, fmt.Errorf("`%s` does not list the compiler's headers, as gcc and clang do:\n%s", key, output)
	}
	for line := range strings.Lines(string(match[1])) {
		// clang's wrappers must come before the C++ library, and its intrinsics before the compiler's.
		folder, option := strings.TrimSpace(line), "-idirafter"
		if strings.Contains(folder+"/", "/c++/") {
			option = "-stdlib++-isystem"
		}
		t.system[key] = append(t.system[key], option+folder)
	}
	return t.system[key], nil
}
