package repo

import (
	"os"
	"path"
	"path/filepath"

	"rules_cudaext/toolchains/toolkit"
)

// sharedLibrary adds a cc_library that links the shared libraries under lib/ in files.
func (g *generator) sharedLibrary(name string, files toolkit.Files, deps []string, elfLinkopts ...string) {
	if !g.Platform.MSVC {
		g.build.add("cc_library", name, attrs{"srcs": under(files, "lib/"), "deps": deps, "linkopts": elfLinkopts})
		return
	}
	var loaded []string
	for _, dll := range under(files, "lib/") {
		switch library := toolkit.ImportLibrary(dll); {
		case files[library] != "":
			g.build.add("cc_import", path.Base(library), attrs{"interface_library": library, "shared_library": dll})
			deps = append(deps, ":"+path.Base(library))
		case library != "": // Another DLL loads it by name.
			loaded = append(loaded, dll)
		}
	}
	g.build.add("cc_library", name, attrs{"data": loaded, "deps": deps})
}

// runtimeLibraries adds the CUDA runtime in both forms, the device runtime and the driver.
func (g *generator) runtimeLibraries(layout toolkit.Layout) error {
	headers := []string{":headers"}
	static := attrs{"srcs": []string{layout.Archive("cudart_static")}, "deps": headers}
	if !g.Platform.MSVC {
		static["linkopts"] = []string{"-ldl", "-lpthread", "-lrt"}
	}
	g.build.add("cc_library", "cudart_static", static)
	g.sharedLibrary("cudart_shared", layout.Cudart(), headers)
	g.build.add("cc_library", "cudadevrt", attrs{"srcs": []string{layout.Archive("cudadevrt")}})

	g.build.add("cc_library", "driver", attrs{"deps": []string{":driver_stub", ":headers"}})
	g.build.alias("driver_headers", ":headers")
	if g.Platform.MSVC {
		g.build.add("cc_import", "driver_stub", attrs{"interface_library": layout.Archive("cuda"), "system_provided": true})
		return nil
	}
	return g.driverStub(layout)
}

// driverStub adds the driver's library, to link against. Wheels have no stub, so it is always made
// from cuda.h. Its file is not named as its soname is, so the loader can never take it for the driver.
func (g *generator) driverStub(layout toolkit.Layout) error {
	source, err := toolkit.DriverStub(layout)
	if err != nil {
		return err
	}
	g.build.add("cc_binary", "stubs/libcuda.so", attrs{
		"srcs": []string{"driver_stub.c"}, "linkshared": true, "linkopts": []string{"-Wl,-soname,libcuda.so.1"},
	})
	g.build.add("cc_import", "driver_stub", attrs{"interface_library": ":stubs/libcuda.so", "system_provided": true})
	return os.WriteFile(filepath.Join(g.dir, "driver_stub.c"), source, 0o644)
}

// pythonImportLibraries adds what a module links on Windows: python3.lib for the limited API, and
// that of the one release. They lie beside the folder of Python.h.
func (g *generator) pythonImportLibraries(include string) error {
	g.build.add("filegroup", "import_libraries", attrs{"srcs": glob{"libs/python3*.lib"}})
	if !g.Platform.MSVC {
		return nil
	}
	libs := filepath.Join(filepath.Dir(include), "libs")
	g.WatchEntries(libs)
	files := toolkit.Files{}
	entries, _ := os.ReadDir(libs) // python_extension says what an empty list lacks.
	for _, entry := range entries {
		files["libs/"+entry.Name()] = filepath.Join(libs, entry.Name())
	}
	return files.Link(g.dir)
}
