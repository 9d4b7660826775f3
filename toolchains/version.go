package toolchains

import (
	"regexp"
	"slices"
	"strconv"
)

// Version is the leading dotted numbers of a version string.
type Version []int

var (
	dottedNumbers = regexp.MustCompile(`^\d+(\.\d+)*`)
	number        = regexp.MustCompile(`\d+`)
)

// ParseVersion reads "2.11.0" from "2.11.0+cu130". Text that starts with no number gives nil.
func ParseVersion(text string) Version {
	var version Version
	for _, part := range number.FindAllString(dottedNumbers.FindString(text), -1) {
		n, _ := strconv.Atoi(part) // An overflow gives the largest int, which still sorts last.
		version = append(version, n)
	}
	return version
}

// Part returns the i-th number, or 0 past the end.
func (v Version) Part(i int) int {
	if i < len(v) {
		return v[i]
	}
	return 0
}

// Compare orders versions; missing numbers count as 0.
func (v Version) Compare(other Version) int {
	for i := range max(len(v), len(other)) {
		if d := v.Part(i) - other.Part(i); d != 0 {
			return d
		}
	}
	return 0
}

// Within reports whether v belongs to the series prefix, as 13.0.88 does to 13.0 and to 13.
func (v Version) Within(prefix Version) bool {
	return len(v) >= len(prefix) && slices.Equal(v[:len(prefix)], prefix)
}

// Release returns "major.minor".
func (v Version) Release() string {
	return strconv.Itoa(v.Part(0)) + "." + strconv.Itoa(v.Part(1))
}
