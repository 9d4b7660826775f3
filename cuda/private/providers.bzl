"""Providers that the rules pass to each other."""

CudaInfo = provider(
    doc = "What a CUDA target needs to know about its dependencies and `CcInfo` cannot carry.",
    fields = {
        "interface": "depset of the `cuda_dependency` records that are reached through `deps` alone. Their flags apply to dependents.",
        "linked": "depset of all `cuda_dependency` records, also those behind `implementation_deps`.",
        "libraries": """depset with a struct for each library that is compiled from source: `label`; `string_abi`; and, where a
`cuda_library` made it, `objects`, `cuda_objects` (those from `.cu` files), `archs`, `rdc` and `lto`.""",
        "sources": "depset of the sources and headers that the portability rules read, of the target and of all below it.",
    },
)

ResolutionInfo = provider(
    doc = "The toolkit and the host compiler of one configuration.",
    fields = {
        "clang": "Whether the host compiler, clang, compiles device code too.",
        "file": "The `Resolution` message, or None when CUDA is disabled.",
        "env": "The environment in which the host compiler runs.",
    },
)

PythonExtensionInfo = provider(
    doc = "A linked Python extension.",
    fields = {
        "cudart": "How it links the CUDA runtime: `static`, `shared`, `dependency` or `none`.",
        "file": "The shared object.",
        "kind": "`module`, or `library` for a file with no init function.",
        "limited_api": "The oldest Python whose limited API it keeps to, or an empty string.",
        "linking_context": "What it was linked against.",
        "module_name": "Its dotted import name.",
        "preload": "The Python modules to import before it, so that their libraries are loaded.",
        "toolkit_version": "The toolkit's version, or an empty string when CUDA is disabled.",
    },
)
