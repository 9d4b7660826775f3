package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rules_cudaext/internal/gpurun/machine"
	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/lock"
	"rules_cudaext/toolchains/schema"
	"rules_cudaext/toolchains/toolkit"
)

// Choice is one toolkit, chosen but not yet downloaded.
type Choice struct {
	// Version is nvcc's for an installed toolkit, and the release's for a locked one.
	Version string
	Origin  string
	Reasons toolchains.Reasons
	// Lock or Root is set.
	Lock *schema.Lock
	Root string
}

// Facts returns what is known of the toolkit before it is probed.
func (c *Choice) Facts() *schema.Toolkit {
	return &schema.Toolkit{Version: c.Version, Origin: c.Origin}
}

// is reports whether the toolkit has the version asked for, if any is. A release and its nvcc differ
// in the third number: 13.0.2 has nvcc 13.0.88.
func (c *Choice) is(version string) bool {
	want := toolchains.ParseVersion(version)
	return toolchains.ParseVersion(c.Version).Within(want[:min(len(want), 2)])
}

func (s *Setup) mendToolkit() string {
	if name, _, overridden := strings.Cut(s.Toolkits[0].From, "="); overridden {
		return "Set " + name + " to a toolkit's folder, such as /usr/local/cuda, or to a version to download, such as 13.0"
	}
	return fmt.Sprintf("To download one, write this in %s:\n    cuda.toolkit(version = %q)\nTo use an installed one, write:\n    cuda.toolkit(path = \"/usr/local/cuda\")", s.File, "13.0")
}

// ChooseToolkit settles the index-th requested toolkit.
func (s *Setup) ChooseToolkit(ctx context.Context, index int) (*Choice, error) {
	tag := s.Toolkits[index]
	from := tag.From
	if from == "" {
		from = "cuda.toolkit in " + s.File
	}
	if tag.Version != "" && !plainVersion.MatchString(tag.Version) {
		return nil, fmt.Errorf("%s asks for version %q; write numbers, as in version = \"13.0\"", from, tag.Version)
	}
	if given := slices.DeleteFunc([]bool{tag.Path != "", tag.Lock != "", tag.Installed}, func(set bool) bool { return !set }); len(given) > 1 {
		return nil, fmt.Errorf("%s has more than one of path, lock and installed; keep one", from)
	}
	var choice *Choice
	var err error
	switch {
	case tag.Path != "":
		if choice, err = s.installedAt(ctx, toolkit.Root(s.Abs(tag.Path)), from); err != nil {
			return nil, fmt.Errorf("no CUDA toolkit at %s (from %s): %w.\n%s", tag.Path, from, err, s.mendToolkit())
		}
		choice.Reasons.Add("toolkit", "CUDA "+choice.Version+" at "+choice.Root, "named by "+from)
	case tag.Lock != "":
		s.Watch(tag.Lock)
		locked, err := lock.Read(tag.Lock)
		if err != nil {
			return nil, err
		}
		choice = lockedChoice(locked, s.shown(tag.Lock)+", named by "+from)
	case tag.Version != "" && !tag.Installed:
		locked, err := lock.Shipped(lock.Toolkit, tag.Version)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", from, err)
		}
		choice = lockedChoice(locked, "asked for by "+from)
	default:
		if choice, err = s.chooseFreely(ctx, tag); err != nil {
			return nil, err
		}
	}
	if !choice.is(tag.Version) {
		return nil, fmt.Errorf("%s asks for version %s, but the toolkit is %s; change or remove the version", from, tag.Version, toolchains.DescribeToolkit(choice.Facts()))
	}
	if choice.Lock != nil && len(lock.Select(choice.Lock, s.Platform, toolkit.Compiler)) == 0 {
		return nil, fmt.Errorf("the lock of %s has no compiler for %s.\nRun `cudaext lock --cuda=%s --platform=%s --out=cuda.lock`, and write cuda.toolkit(lock = \"//:cuda.lock\")",
			toolchains.DescribeToolkit(choice.Facts()), s.Platform.Name(), choice.Version, s.Platform.Name())
	}
	return choice, nil
}

func lockedChoice(locked *schema.Lock, why string) *Choice {
	choice := &Choice{Version: locked.GetVersion(), Origin: "locked, " + why, Lock: locked}
	choice.Reasons.Add("toolkit", "CUDA "+choice.Version+", locked", why)
	return choice
}

// chooseFreely follows torch where there is one, and otherwise takes what is installed.
func (s *Setup) chooseFreely(ctx context.Context, tag Toolkit) (*Choice, error) {
	torch, err := s.Torch(ctx)
	if err != nil {
		return nil, err
	}
	if tag.Installed || torch.GetCuda() == "" {
		return s.chooseInstalled(ctx, tag, torch)
	}
	why := fmt.Sprintf("torch %s (%s) was built with CUDA %s", torch.GetVersion(), torch.GetOrigin(), torch.GetCuda())
	want := toolchains.ParseVersion(torch.GetCuda())
	// The newest that is not newer than torch's runtime, which the extension will load; or else the oldest.
	best := ""
	for _, version := range lock.ShippedVersions(lock.Toolkit) {
		if v := toolchains.ParseVersion(version); v.Part(0) == want.Part(0) && (best == "" || v.Compare(want) <= 0) {
			best = version
		}
	}
	if best == "" {
		best = torch.GetCuda()
	}
	locked, err := lock.Shipped(lock.Toolkit, best)
	if err != nil {
		return nil, fmt.Errorf("%s, but %w", why, err)
	}
	return lockedChoice(locked, why), nil
}

func (s *Setup) installedAt(ctx context.Context, root, via string) (*Choice, error) {
	s.Watch(root, filepath.Join(root, "bin", s.Platform.Program("nvcc")))
	if _, err := os.Stat(root); err != nil {
		return nil, errors.New("there is no such folder")
	}
	layout := toolkit.ReadLayout(s.Platform, root)
	if _, err := layout.CompilerFiles(); err != nil {
		s.WatchEntries(slices.Concat(layout.Bin, layout.Include, layout.Lib)...)
		return nil, err
	}
	s.Watch(layout.Nvcc())
	facts, err := toolkit.Probe(ctx, layout, root+", from "+via)
	if err != nil {
		return nil, err
	}
	return &Choice{Version: facts.GetVersion(), Origin: facts.GetOrigin(), Root: root}, nil
}

// chooseInstalled takes the first installed toolkit that fits, but prefers torch's own release.
func (s *Setup) chooseInstalled(ctx context.Context, tag Toolkit, torch *schema.Torch) (*Choice, error) {
	var sites []string
	if environment := s.Environment(ctx); environment.Err == nil && environment.Requirements == nil && s.Python != nil {
		sites = environment.Sites
	}
	var compiler *schema.Compiler
	if s.Compiler == nil {
		// Without one, the action that checks Bazel's C++ toolchain has the last word.
		compiler, _ = toolchains.ProbeCompiler(ctx, s.InstalledCompiler(), "the machine's compiler", nil)
	}
	var fitting []*Choice
	var passed toolchains.Reasons
	for _, place := range toolkit.Places(s.Getenv, sites, s.System) {
		choice, err := s.installedAt(ctx, place.Root, place.Via)
		if err != nil && !place.Named && toolkit.ReadLayout(s.Platform, place.Root).Nvcc() == "" {
			continue
		}
		if err == nil {
			err = s.fits(ctx, choice, tag.Version, torch, compiler)
		}
		if err != nil {
			problem, _, _ := strings.Cut(err.Error(), "\n")
			passed.Add("passed over", place.Root+" ("+place.Via+")", strings.TrimSuffix(problem, "."))
			continue
		}
		fitting = append(fitting, choice)
	}
	if len(fitting) == 0 {
		text := "no CUDA toolkit is declared, and none is installed: looked in CUDA_HOME, CUDA_PATH, PATH, the active conda or Python environment, /usr/local/cuda*, /opt/cuda and /usr."
		if tag.Installed || passed != nil {
			text = "no installed CUDA toolkit fits."
		}
		for _, reason := range passed {
			text += "\n    " + reason.GetChoice() + ": " + reason.GetWhy()
		}
		return nil, errors.New(text + "\n" + s.mendToolkit())
	}
	best, why := 0, "the first installed toolkit that fits"
	if i := slices.IndexFunc(fitting, func(c *Choice) bool { return toolchains.ParseVersion(c.Version).Release() == torch.GetCuda() }); i >= 0 {
		best, why = i, "the first installed toolkit of the release that torch was built with"
	}
	choice := fitting[best]
	choice.Reasons.Add("toolkit", "CUDA "+choice.Version+" at "+choice.Origin, why)
	for _, other := range slices.Delete(fitting, best, best+1) {
		passed.Add("passed over", other.Origin, "CUDA "+other.Version+" would also do")
	}
	choice.Reasons = append(choice.Reasons, passed...)
	return choice, nil
}

func (s *Setup) fits(ctx context.Context, choice *Choice, version string, torch *schema.Torch, compiler *schema.Compiler) error {
	if !choice.is(version) {
		return fmt.Errorf("it is CUDA %s, and %s is asked for", choice.Version, version)
	}
	facts, err := toolkit.Probe(ctx, toolkit.ReadLayout(s.Platform, choice.Root), choice.Origin)
	if err != nil {
		return err
	}
	if _, err := toolchains.CheckTorch(facts, torch); err != nil {
		return err
	}
	return toolchains.CheckCompiler(facts, compiler)
}

// InstalledCompiler is the compiler that Bazel's own C++ toolchain takes.
func (s *Setup) InstalledCompiler() string {
	if cc := s.Getenv("CC"); cc != "" {
		return cc
	}
	return "gcc"
}

// Layout fetches one component of the toolkit, and says where its files are. Archives is as for
// the store's Packages.
func (s *Setup) Layout(ctx context.Context, choice *Choice, c toolkit.Component, archives string) (toolkit.Layout, error) {
	roots := []string{choice.Root}
	if choice.Lock != nil {
		var err error
		if roots, err = s.Store.Packages(ctx, s.Platform, lock.Select(choice.Lock, s.Platform, c.LockedAs()), archives); err != nil {
			return toolkit.Layout{}, err
		}
		s.Watch(roots...)
	} else if c.Name != toolkit.Compiler && filepath.Base(filepath.Dir(choice.Root)) == "nvidia" {
		roots = append(roots, filepath.Dir(filepath.Dir(choice.Root))) // The other wheels of its site-packages.
	}
	layout := toolkit.ReadLayout(s.Platform, roots...)
	if choice.Lock == nil {
		s.WatchEntries(slices.Concat(layout.Bin, layout.Include, layout.Lib)...)
	}
	return layout, nil
}

// SeparateLayout finds a library that is released apart from the toolkit, such as NCCL. The Python
// environment's copy comes first: it is the one that torch loads, and a process has room for one.
func (s *Setup) SeparateLayout(ctx context.Context, choice *Choice, c toolkit.Component, archives string) (toolkit.Layout, error) {
	site, err := s.site(ctx, fmt.Sprintf(c.Wheels[0], toolchains.ParseVersion(choice.Version).Part(0)))
	if err != nil || site != "" {
		return toolkit.ReadLayout(s.Platform, site), err
	}
	layout, err := s.Layout(ctx, choice, c, archives)
	if err == nil && choice.Lock == nil && layout.Header(c.Headers[0]) == "" {
		// NVIDIA's system packages put it here.
		layout = toolkit.ReadLayout(s.Platform, filepath.Join(s.System, "usr"))
		s.WatchEntries(layout.Include...)
	}
	return layout, err
}

// Probe fetches the toolkit's compiler, lays it out under dir, and asks it about itself.
func (s *Setup) Probe(ctx context.Context, choice *Choice, dir, archives string) (*schema.Toolkit, toolkit.Layout, error) {
	layout, err := s.Layout(ctx, choice, toolkit.Components[0], archives)
	if err != nil {
		return nil, layout, err
	}
	if _, err := layout.LinkCompiler(dir); err != nil {
		return nil, layout, fmt.Errorf("%s cannot be used: %w", toolchains.DescribeToolkit(choice.Facts()), err)
	}
	facts, err := toolkit.Probe(ctx, layout, choice.Origin)
	if err != nil {
		return nil, layout, err
	}
	facts.Reasons = choice.Reasons
	return facts, layout, nil
}

// NativeArchs returns the sm_ names of the driver's GPUs; none for a nil driver.
func NativeArchs(driver *machine.Driver) []string {
	if driver == nil {
		return nil
	}
	names := make([]string, len(driver.GPUs))
	for i, gpu := range driver.GPUs {
		names[i] = gpu.Arch()
	}
	return names
}
