package prune

import (
	"bytes"
	"strings"
)

// Names that the compiler looks up, or that generated code uses, though the source need not hold them.
const (
	rangeNames     = "begin end"
	bindingNames   = "get type value"
	coroutineNames = "coroutine_traits coroutine_handle promise_type get_return_object initial_suspend final_suspend " +
		"get_return_object_on_allocation_failure unhandled_exception return_void return_value yield_value " +
		"await_transform await_ready await_suspend await_resume from_address from_promise address nothrow"

	// Members of std.
	languageNames = "initializer_list type_info align_val_t nothrow_t destroying_delete_t byte tuple_size tuple_element " +
		"strong_ordering weak_ordering partial_ordering source_location terminate"
	// Members of those.
	languageMembers = "less equal equivalent greater unordered __impl"

	// Library functions that the compiler calls in place of others, some only if it has seen them declared.
	libraryNames = "memcpy memmove memset memcmp memchr mempcpy bcmp strlen strcpy stpcpy strchr strcmp puts putchar " +
		"fputs fputc fwrite malloc calloc free abort sincos sincosf sincosl exp10 exp10f exp2 exp2f"

	// What the code from cudafe++ and cicc, and the headers that it includes, take from the global namespace.
	cudaNames = "dim3 uint3 size_t ptrdiff_t atexit exit printf vprintf cudaError_t cudaError cudaSuccess cudaStream_t " +
		"cudaKernel_t cudaLaunchKernel cudaConfigureCall cudaSetupArgument cudaLaunch cudaGetParameterBuffer " +
		"cudaGetParameterBufferV2 cudaLaunchDevice cudaLaunchDeviceV2 textureReference surfaceReference " +
		"threadIdx blockIdx blockDim gridDim warpSize __nv_lambda_preheader_injection"
)

func (p *pruner) words(list string) []sym {
	var names []sym
	for word := range strings.FieldsSeq(list) {
		names = append(names, p.of(word))
	}
	return names
}

func (p *pruner) wantIn(s *scope, list string) {
	for _, name := range p.words(list) {
		p.signal(&p.info(name).mentioned)
		for _, e := range p.lookIn(nil, s, name) {
			p.use(e, anyUse)
		}
	}
}

// useImplicit keeps what is needed whatever the user's code says.
func (p *pruner) useImplicit() {
	p.useNamespace(p.global)
	p.wantIn(p.global, libraryNames)
	for _, std := range onlyKinds(p.lookIn(nil, p.global, p.of("std")), kindNamespace) {
		p.wantIn(std.inner, languageNames)
	}
	for _, name := range p.words(languageMembers) {
		p.useMember(name, named, false)
	}
	if !p.options.CUDA {
		return
	}
	p.wantIn(p.global, cudaNames)
	for _, d := range p.top {
		if d.scope == p.global && d.kind == kindFunction && d.name.isName() &&
			(bytes.HasPrefix(p.spelling[d.name], []byte("__cuda")) || p.isArithmeticPrototype(d)) {
			p.signal(&d.reached)
		}
	}
}

// isArithmeticPrototype reports whether d declares a function of built-in types alone. The host code ends by including
// the toolkit's versions of some mathematical functions, which are written in terms of the C library's.
func (p *pruner) isArithmeticPrototype(d *decl) bool {
	if d.body != 0 || !d.has(isExtern) || !d.has(isPlainType) || d.has(isOnDevice) {
		return false
	}
	params, _ := p.parameters(nil, d.params)
	for _, param := range params {
		if p.syms[param.typ.lo] != kwBuiltin {
			return false
		}
	}
	return len(params) > 0
}

// mayBeOnDevice reports whether d defines a constant that the device pass may see as __device__. The host code
// registers every such variable by name, and it cannot tell which they are.
func (p *pruner) mayBeOnDevice(d *decl) bool {
	return d.kind == kindVariable && !d.has(isTemplated|isSpecial|isInstantiation|isQualified) && d.has(isConst|isConstexpr) &&
		(d.has(hasValue) || !d.has(isExtern))
}
