package spec

import (
	"path"
	"strings"
)

var (
	systemHeaders = Set(`aio alloca assert byteswap complex cpuid ctype cxxabi dirent dlfcn elf endian err errno execinfo fcntl features fenv
		float fnmatch getopt glob grp iconv ifaddrs inttypes iso646 langinfo libgen limits link locale malloc math memory mqueue netdb
		omp poll pthread pwd regex sched search semaphore setjmp signal spawn stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib
		string strings syscall sysexits syslog termios tgmath threads time uchar ucontext unistd utime values wchar wctype
		arm_neon arm_sve windows Windows io direct process conio tchar crtdbg`)
	systemFolders = Set(`sys linux asm bits arpa net netinet mach mach-o experimental ext tr1 parallel`)
)

// IsPlatformHeader reports whether the compiler or the operating system has a header of this name.
func IsPlatformHeader(name string) bool {
	first, _, nested := strings.Cut(name, "/")
	if nested {
		return systemFolders[first]
	}
	stem, isH := strings.CutSuffix(name, ".h")
	return isH && (systemHeaders[stem] || strings.HasSuffix(stem, "intrin")) || path.Ext(name) == "" && strings.ToLower(name) == name
}
