// Package lock reads and writes locks: protobuf text for toolkits, compilers and interpreters,
// and pip's requirements format for Python packages.
package lock

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"rules_cudaext/cuda/locks"
	"rules_cudaext/internal/textfile"
	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/schema"
)

const (
	// FormatVersion is the layout that this program reads and writes.
	FormatVersion = 1
	// maxSize bounds a lock. One with a thousand packages for every platform is about 4 MiB.
	maxSize = 32 << 20
)

var (
	sha256Hex = regexp.MustCompile(`^[0-9a-f]{64}$`)
	// word is a name, a version or a file. These reach command lines, so none starts with a dash.
	word = regexp.MustCompile(`^\w[\w.+!/-]*$`)
	// padding is the space that the protobuf library adds at random after a field's name.
	padding = regexp.MustCompile(`(?m)^(\s*\w+:) +`)
)

// ReadText reads a file as editors save it, and returns UTF-8 with no byte order mark and with
// "\n" at the end of lines.
func ReadText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxSize {
		return "", fmt.Errorf("%s is larger than %d MiB, the limit for this kind of file", path, maxSize>>20)
	}
	text, err := textfile.Decode(data)
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), err
}

// Read reads the lock at path.
func Read(path string) (*schema.Lock, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

func parse(name, text string) (*schema.Lock, error) {
	const mend = "\nWrite it again with `cudaext lock`"
	lock := &schema.Lock{}
	// The version is read first, so that a newer layout is reported as such.
	if err := (prototext.UnmarshalOptions{DiscardUnknown: true, RecursionLimit: 10}).Unmarshal([]byte(text), lock); err != nil {
		return nil, fmt.Errorf("%s is not a lock: %w"+mend, name, err)
	}
	if lock.GetFormatVersion() != FormatVersion {
		return nil, fmt.Errorf("%s has format_version %d, and this rules_cudaext reads %d."+mend, name, lock.GetFormatVersion(), FormatVersion)
	}
	if err := prototext.Unmarshal([]byte(text), lock); err != nil {
		return nil, fmt.Errorf("%s is not a lock: %w"+mend, name, err)
	}
	if err := Validate(lock); err != nil {
		return nil, fmt.Errorf("%s: %w."+mend, name, err)
	}
	return lock, nil
}

// Validate checks that every package is complete.
func Validate(lock *schema.Lock) error {
	if len(lock.GetPackages()) == 0 {
		return fmt.Errorf("it names no package")
	}
	for _, p := range lock.GetPackages() {
		switch {
		case !word.MatchString(p.GetName()) || !word.MatchString(p.GetVersion()) || !word.MatchString(p.GetFile()) || !fs.ValidPath(p.GetFile()):
			return fmt.Errorf("package %q needs a plain name, version and file", p.GetName())
		case !sha256Hex.MatchString(p.GetSha256()):
			return fmt.Errorf("the sha256 of %s is not 64 hexadecimal digits", p.GetName())
		case p.GetSource() == schema.Source_SOURCE_UNSPECIFIED:
			return fmt.Errorf("%s has no source", p.GetName())
		}
	}
	return nil
}

// Format returns the lock's text. The same packages always give the same bytes.
func Format(lock *schema.Lock) []byte {
	slices.SortFunc(lock.GetPackages(), func(a, b *schema.Package) int {
		return cmp.Or(cmp.Compare(a.GetPlatform(), b.GetPlatform()), cmp.Compare(a.GetComponent(), b.GetComponent()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return append([]byte("# Written by `cudaext lock`.\n"), Text(lock)...)
}

// Text returns a message as protobuf text that is the same from every build of this program.
func Text(message proto.Message) []byte {
	return []byte(padding.ReplaceAllString(prototext.MarshalOptions{Multiline: true, Indent: "  "}.Format(message), "$1 "))
}

// Select returns the lock's packages for one platform and component.
func Select(lock *schema.Lock, platform toolchains.Platform, component string) []*schema.Package {
	return slices.DeleteFunc(slices.Clone(lock.GetPackages()), func(p *schema.Package) bool {
		return p.GetPlatform() != platform.Name() || p.GetComponent() != component
	})
}

// Kinds of shipped lock. A lock's file is named <kind>-<version>.lock.
const (
	Toolkit     = "cuda"
	Compiler    = "gcc"
	Interpreter = "python"
)

// ShippedVersions lists the versions of a kind whose locks ship with the rules, oldest first.
func ShippedVersions(kind string) []string {
	names, _ := fs.Glob(locks.Files, kind+"-*.lock") // Only a malformed pattern fails.
	for i, name := range names {
		names[i] = strings.TrimSuffix(strings.TrimPrefix(name, kind+"-"), ".lock")
	}
	slices.SortFunc(names, func(a, b string) int { return toolchains.ParseVersion(a).Compare(toolchains.ParseVersion(b)) })
	return names
}

// Shipped returns the newest shipped lock of a kind within the series version, such as "12" or "12.9".
func Shipped(kind, version string) (*schema.Lock, error) {
	versions := ShippedVersions(kind)
	want := toolchains.ParseVersion(version)
	for _, v := range slices.Backward(versions) {
		name := kind + "-" + v + ".lock"
		text, err := locks.Files.ReadFile(name)
		if err != nil {
			return nil, err
		}
		lock, err := parse(name, string(text))
		if err != nil || want != nil && toolchains.ParseVersion(lock.GetVersion()).Within(want) {
			return lock, err
		}
	}
	return nil, fmt.Errorf("no lock for %s %s ships with the rules; those for %s do.\nChoose one of them, or run `cudaext lock --%s=%s --out=%s.lock` and give the tag lock = \"//:%s.lock\"",
		kind, version, strings.Join(versions, ", "), kind, version, kind, kind)
}
