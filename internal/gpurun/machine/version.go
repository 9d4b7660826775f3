package machine

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
)

// Version is a CUDA version or a compute capability. The zero value stands for unknown.
type Version struct{ Major, Minor int }

var versionPattern = regexp.MustCompile(`^(\d{1,4})\.(\d{1,4})(\.\d+)*$`)

// ParseVersion reads "9.0" or "13.0.88".
func ParseVersion(text string) (Version, error) {
	match := versionPattern.FindStringSubmatch(text)
	if match == nil {
		return Version{}, fmt.Errorf("%q is not of the form MAJOR.MINOR, such as 8.0", text)
	}
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	return Version{major, minor}, nil
}

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// Less reports whether v is older than w.
func (v Version) Less(w Version) bool {
	return cmp.Or(cmp.Compare(v.Major, w.Major), cmp.Compare(v.Minor, w.Minor)) < 0
}

// Set and Type make a Version a command-line flag.
func (v *Version) Set(text string) (err error) {
	*v, err = ParseVersion(text)
	return err
}

// Type names the flag's value in help texts.
func (*Version) Type() string { return "MAJOR.MINOR" }
