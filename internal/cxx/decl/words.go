package decl

import "bytes"

// A role is what a word does in a declaration.
type role uint8

const (
	plainName role = iota
	specifier
	builtinType
	attribute // it says nothing of the type, and may take parentheses
	typeOf    // it makes a type of what is in its parentheses
	classKey
	opener // it can only start a declaration
	operatorWord
)

type word struct {
	role  role
	flags Flags
}

var words = func() map[string]word {
	table := map[string]word{"operator": {role: operatorWord}}
	for text, flags := range map[string]Flags{
		"__global__": Global, "__device__": Device, "__host__": Host, "__constant__": Constant, "__shared__": Shared,
		"__managed__": Managed, "static": Static, "extern": Extern, "inline": Inline, "__inline": Inline,
		"__inline__": Inline, "__forceinline": Inline, "__forceinline__": Inline, "constexpr": Constexpr,
		"consteval": Constexpr, "const": Const, "virtual": Virtual, "friend": Friend, "typedef": Typedef,
		"volatile": 0, "__restrict": 0, "__restrict__": 0, "mutable": 0, "register": 0, "thread_local": 0,
		"constinit": 0, "typename": 0, "__noinline__": 0, "__extension__": 0, "__grid_constant__": 0, "__cdecl": 0,
		"__stdcall": 0, "__fastcall": 0,
	} {
		table[text] = word{specifier, flags}
	}
	for role, list := range map[role][]string{
		builtinType: {
			"void", "bool", "char", "wchar_t", "char8_t", "char16_t", "char32_t", "short", "int", "long", "signed",
			"unsigned", "float", "double", "auto", "__int64", "__int128",
		},
		attribute: {
			"__attribute__", "__attribute", "__declspec", "alignas", "__align__", "__launch_bounds__", "__maxnreg__",
			"__cluster_dims__", "explicit", "_Pragma", "__pragma", "noexcept", "throw", "asm", "__asm", "__asm__",
			"static_assert", "requires",
		},
		typeOf:   {"decltype", "typeof", "__typeof__"},
		classKey: {"class", "struct", "union", "enum"},
		opener:   {"namespace", "using", "template", "public", "protected", "private"},
	} {
		for _, text := range list {
			table[text] = word{role: role}
		}
	}
	return table
}()

// Specifier returns the flags of a specifier, a qualifier or an attribute keyword, and whether the word is one. Such a
// word names no type.
func Specifier(text string) (Flags, bool) {
	w := words[text]
	return w.flags, w.role == specifier || w.role == attribute
}

// LooksLikeMacro reports whether a name is in capitals or is reserved for the implementation.
func LooksLikeMacro(name []byte) bool {
	return bytes.HasPrefix(name, []byte("__")) ||
		len(name) > 1 && !bytes.ContainsFunc(name, func(r rune) bool { return 'a' <= r && r <= 'z' })
}
