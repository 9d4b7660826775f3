package linkcheck

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rules_cudaext/internal/testenv"
)

// workshop builds inputs with the real tools, in a folder that is the test's current one.
type workshop struct {
	*testing.T
	toolkit string
}

func newWorkshop(t *testing.T) workshop {
	b := workshop{t, testenv.Toolkit(t)}
	t.Chdir(t.TempDir())
	return b
}

func (b workshop) try(command string) (string, error) {
	cmd := exec.Command("sh", "-ec", command)
	cmd.Env = append(cmd.Environ(), "PATH="+b.toolkit+"/bin:"+os.Getenv("PATH"), "CUDA="+b.toolkit)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (b workshop) sh(command string) string {
	b.Helper()
	out, err := b.try(command)
	if err != nil {
		b.Fatalf("%s: %v\n%s", command, err, out)
	}
	return out
}

// compile writes a source file, and returns its object as a directly linked input.
func (b workshop) compile(name, flags, source string) Input {
	b.Helper()
	if err := os.WriteFile(name, []byte(source), 0o644); err != nil {
		b.Fatal(err)
	}
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	input := Input{Kind: Object, Label: "//:" + stem, Path: stem + ".o"}
	compiler := "gcc -fPIC"
	if filepath.Ext(name) == ".cu" {
		compiler, input.Copy = "nvcc -arch=sm_90 -Xcompiler=-fPIC", stem+".copy.o"
	}
	b.sh(compiler + " -c " + flags + " " + name + " -o " + input.Path)
	return input
}

func (b workshop) archive(name string, members ...Input) Input {
	for _, member := range members {
		b.sh("ar rcs lib" + name + ".a " + member.Path)
	}
	return Input{Kind: Archive, Label: "//:" + name, Path: "lib" + name + ".a"}
}

func (b workshop) shared(soname, flags string, object Input) Input {
	b.sh("g++ -shared -Wl,-soname," + soname + " -o " + soname + " " + object.Path + " " + flags)
	return Input{Kind: Shared, Label: object.Label, Path: soname}
}

func (b workshop) staticCudart() Input {
	return Input{Kind: Archive, Label: "@cuda//:cudart", Path: b.toolkit + "/lib/libcudart_static.a"}
}

func (b workshop) sharedCudart() Input {
	return Input{Kind: Shared, Label: "@cuda//:cudart", Path: b.toolkit + "/lib/libcudart.so.13"}
}

func as(kind Kind, input Input) Input {
	input.Kind = kind
	return input
}

func module(inputs ...Input) *Link {
	return &Link{Label: "//:out", Inputs: inputs, Library: true, Compiler: "gcc"}
}

func program(inputs ...Input) *Link { return &Link{Label: "//:out", Inputs: inputs, Compiler: "gcc"} }

func (b workshop) report(l *Link, findings []Finding, err error) string {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
	notes, err := l.Report(findings)
	if err != nil {
		return err.Error()
	}
	if notes != "" {
		return "only a note: " + notes
	}
	return ""
}

func (b workshop) prepare(l *Link) string {
	b.Helper()
	findings, err := l.Prepare()
	return b.report(l, findings, err)
}

// command links the prepared inputs into the file "out".
func command(l *Link) string {
	words := []string{"g++ -o out -Wl,--no-as-needed"}
	if l.Library {
		words = append(words, "-shared")
	}
	for _, input := range l.Inputs {
		switch {
		case input.Copy != "":
			words = append(words, input.Copy)
		case input.Kind == WholeArchive:
			words = append(words, "-Wl,--whole-archive", input.Path, "-Wl,--no-whole-archive")
		default:
			words = append(words, input.Path)
		}
	}
	return strings.Join(slices.Concat(words, l.Flags), " ")
}

// link runs all three steps, and returns what the last one reports.
func (b workshop) link(l *Link) string {
	b.Helper()
	b.expect(b.prepare(l))
	b.sh(command(l))
	findings, err := l.Check("out")
	return b.report(l, findings, err)
}

// refused checks that the linker agrees with what Prepare reports, and returns that.
func (b workshop) refused(l *Link) string {
	b.Helper()
	text := b.prepare(l)
	if _, err := b.try(command(l)); (err != nil) != (text != "") {
		b.Errorf("the linker gives %v, and Prepare %q", err, text)
	}
	return text
}

// expect checks that a report has all the parts, or is empty if there are none.
func (b workshop) expect(report string, parts ...string) {
	b.Helper()
	if len(parts) == 0 && report != "" {
		b.Errorf("false alarm: %s", report)
	}
	for _, part := range parts {
		if !strings.Contains(report, part) {
			b.Errorf("%q is not in the report %q", part, report)
		}
	}
}
