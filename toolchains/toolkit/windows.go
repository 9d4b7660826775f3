package toolkit

import (
	"os"
	"path/filepath"
	"regexp"
)

// dllName takes a library's name from that of its DLL, such as cudart64_13.dll or nvJitLink_130_0.dll.
var dllName = regexp.MustCompile(`^(.+?)(?:64)?(?:_\d+)+\.dll$`)

// ImportLibrary is the name, among Files, of what the linker takes for a DLL; "" for any other file.
func ImportLibrary(dll string) string {
	if match := dllName.FindStringSubmatch(dll); match != nil {
		return match[1] + ".lib"
	}
	return ""
}

// dlls returns under lib/ the DLLs that match the patterns, from the first folder that has any, and
// the import library of each that has one.
func (l Layout) dlls(patterns ...string) Files {
	files := Files{}
	for _, dir := range l.DLL {
		entries, _ := os.ReadDir(dir) // An unreadable folder holds none.
		for _, entry := range entries {
			if match := dllName.FindStringSubmatch(entry.Name()); match != nil && matchesAny(patterns, match[1]) {
				files["lib/"+entry.Name()] = filepath.Join(dir, entry.Name())
				if name := ImportLibrary(entry.Name()); find(l.Lib, name) != "" {
					files["lib/"+name] = find(l.Lib, name)
				}
			}
		}
		if len(files) > 0 {
			break
		}
	}
	return files
}
