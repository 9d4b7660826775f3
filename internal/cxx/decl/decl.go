// Package decl outlines a C, C++ or CUDA file that has not been preprocessed: what it declares at namespace and class
// scope, and where.
//
// It knows no types and expands no macros, so it goes by the shape of the text. It accepts any tokens, takes linear
// time, and after text that it cannot read carries on with the next declaration.
package decl

import (
	"slices"
	"strings"

	"rules_cudaext/internal/cxx"
)

// MaxDepth is how deeply namespaces, classes and linkage blocks may nest. What lies deeper is left out.
const MaxDepth = 256

// File is the outline of one file.
type File struct {
	Lexed *cxx.File
	// Tokens is what every index and Range refers to. It is Lexed.Tokens without "#if 0" blocks, and with only the
	// first branch of an #if whose branches are alternative parts of one construct. Other branches are all there.
	Tokens  []cxx.Token
	Decls   []Decl // in the order of the text
	TooDeep bool   // MaxDepth was passed

	closers []int32
}

// Range is File.Tokens[Start:End].
type Range struct{ Start, End int32 }

// Empty reports whether the range holds no token.
func (r Range) Empty() bool { return r.End <= r.Start }

// Kind is what a declaration declares.
type Kind uint8

// The kinds of declaration.
const (
	Function       Kind = iota
	Variable            // at namespace scope, a data member, or extern in a function
	Record              // a class, struct, union or enum; the token at Whole.Start says which
	Alias               // typedef, or using NAME = TYPE
	Using               // using Qualifier::Name
	UsingNamespace      // using namespace Qualifier::Name
	NamespaceAlias      // namespace Name = Qualifier
	MacroBlock          // NAME(arguments) { body }, such as PYBIND11_MODULE or TEST
)

// Flags are the specifiers of a declaration as they are spelled there, and facts about its form.
type Flags uint32

// The flags.
const (
	Global         Flags = 1 << iota // __global__
	Device                           // __device__
	Host                             // __host__
	Constant                         // __constant__
	Shared                           // __shared__
	Managed                          // __managed__
	Static                           // static
	Extern                           // extern
	Inline                           // inline, __forceinline__ and their kin, or a function defined inside its class
	Constexpr                        // constexpr or consteval
	Const                            // const comes before the name
	Virtual                          // virtual, override or final
	Friend                           // friend; the Scope is then the enclosing namespace
	Typedef                          // typedef
	CLinkage                         // extern "C", on the declaration or around it
	Template                         // template <parameters>, of the declaration or of the class that qualifies it
	Specialization                   // template <>
	Instantiation                    // an explicit instantiation; with Extern, extern template
	Defined                          // it has a body, is = default or = delete, or is a variable that is not extern
	Local                            // it stands in a function's body; the Scope is the function's
	Private                          // a private member
	Protected                        // a protected member
)

// Has reports whether any of the given flags is set.
func (f Flags) Has(flags Flags) bool { return f&flags != 0 }

// Scope is a namespace or a class. The global namespace is nil. A namespace that is opened twice is two Scopes.
type Scope struct {
	Parent         *Scope
	Name           string // "" if it has none
	Class          bool
	Inline         bool  // an inline namespace
	TemplateParams Range // of a class template
}

// Path returns the names from the outermost scope to this one.
func (s *Scope) Path() []string {
	var path []string
	for ; s != nil; s = s.Parent {
		path = append(path, s.Name)
	}
	slices.Reverse(path)
	return path
}

// Decl is one declared name. A declaration with several declarators gives several.
type Decl struct {
	Kind      Kind
	Flags     Flags
	Name      string   // unqualified, with no template arguments: "f", "~T", "operator+"
	Qualifier []string // a and b in "void a::b<T>::f()"; a leading :: gives a first ""
	Scope     *Scope   // where the declaration stands
	At        int32    // the index of the name's first token

	Whole          Range // from the first specifier to the end of this declarator, without initializer or body
	TemplateParams Range // between the angle brackets of the last template head
	Params         Range // between the parentheses
	Body           Range // between the braces
}

// QualifiedName returns the name with its scopes and its qualifier, as in "a::b::f". A scope with no name adds nothing.
func (d *Decl) QualifiedName() string {
	if d.Kind == NamespaceAlias {
		return (&Decl{Scope: d.Scope, Name: d.Name}).QualifiedName()
	}
	var path []string
	if len(d.Qualifier) == 0 || d.Qualifier[0] != "" {
		path = d.Scope.Path()
	}
	path = append(append(path, d.Qualifier...), d.Name)
	return strings.Join(slices.DeleteFunc(path, func(name string) bool { return name == "" }), "::")
}

// Internal reports whether no other translation unit can name the declaration: it is static and no member, or lies in
// a namespace with no name.
func (d *Decl) Internal() bool {
	for s := d.Scope; s != nil; s = s.Parent {
		if s.Name == "" && !s.Class {
			return true
		}
	}
	return d.Flags.Has(Static) && (d.Scope == nil || !d.Scope.Class)
}

// Parse outlines a lexed file.
func Parse(lexed *cxx.File) *File {
	f := &File{Lexed: lexed, Tokens: chooseBranches(lexed)}
	const tokensPerDecl, most = 16, 256 // Room for a file of prototypes, so that a short list seldom grows.
	f.Decls = make([]Decl, 0, min(len(f.Tokens)/tokensPerDecl+1, most))
	f.closers = matchBrackets(f.Tokens)
	p := parser{File: f}
	p.declarations(Range{0, int32(len(f.Tokens))}, context{})
	return f
}

// Offset returns where in the text a declaration's name starts.
func (f *File) Offset(d *Decl) int32 { return f.Tokens[d.At].Off }

// Closer returns the index of the bracket that closes the one at i, or i if that token opens nothing that is closed.
// A brace that is never closed ends at the last token.
func (f *File) Closer(i int32) int32 { return max(i, f.closers[i]) }

// Split returns the parts of a parameter or argument list. "(void)" has none.
func (f *File) Split(list Range) []Range {
	if list.Empty() || list.End-list.Start == 1 && f.Lexed.Is(f.Tokens[list.Start], "void") {
		return nil
	}
	p := parser{File: f}
	var parts []Range
	start := list.Start
	for i := list.Start; i < list.End; i = p.skip(i, list.End) {
		if f.Tokens[i].Op == ',' {
			parts, start = append(parts, Range{start, i}), i+1
		}
	}
	return append(parts, Range{start, list.End})
}

// SkipName returns the index after the word at i and the template arguments that follow it, looking no further than end.
func (f *File) SkipName(i, end int32) int32 {
	p := parser{File: f}
	return p.skip(i, end)
}
