package prune

import (
	"bytes"
	"hash/maphash"
	"strings"

	"rules_cudaext/internal/cxx"
)

// A sym is a token reduced to a number: a punctuator's cxx.Op, a class of keyword, or an identifier.
type sym int32

const (
	scopeOp  = sym(cxx.Scope)
	arrow    = sym(cxx.Arrow)
	ellipsis = sym(cxx.Ellipsis)
	shr      = sym(cxx.Shr)
	andAnd   = sym(cxx.AndAnd)
	orOr     = sym(cxx.OrOr)
)

const (
	literal     sym = 256 + iota
	constructor     // the name of every constructor; destructors are '~' and conversion functions are kwOperator
	kwAccess
	kwAsm
	kwAttribute
	kwAuto
	kwBuiltin
	kwCatch
	kwClass
	kwConcept
	kwConst
	kwConstexpr
	kwCoroutine
	kwDecltype
	kwDelete
	kwEnum
	kwExplicit
	kwExtern
	kwFor
	kwFriend
	kwInline
	kwNamespace
	kwNew
	kwNoexcept
	kwOperator
	kwOther
	kwQualifier
	kwRequires
	kwStatic
	kwStaticAssert
	kwTemplate
	kwTry
	kwTypedef
	kwTypename
	kwUsing
	kwVirtual
	kwVoid
	kwVolatile
	firstName
)

var keywords = map[sym]string{
	literal:        "true false nullptr __null",
	andAnd:         "and",
	orOr:           "or",
	kwAccess:       "public protected private",
	kwAsm:          "asm __asm __asm__",
	kwAttribute:    "__attribute__ __attribute __declspec alignas _Alignas",
	kwAuto:         "auto",
	kwBuiltin:      "bool char char8_t char16_t char32_t wchar_t short int long signed __signed __signed__ unsigned float double __int128",
	kwCatch:        "catch",
	kwClass:        "class struct union",
	kwConcept:      "concept",
	kwConst:        "const __const __const__",
	kwConstexpr:    "constexpr consteval",
	kwCoroutine:    "co_await co_return co_yield",
	kwDecltype:     "decltype __decltype typeof __typeof __typeof__ __underlying_type",
	kwDelete:       "delete",
	kwEnum:         "enum",
	kwExplicit:     "explicit",
	kwExtern:       "extern",
	kwFor:          "for",
	kwFriend:       "friend",
	kwInline:       "inline __inline __inline__",
	kwNamespace:    "namespace",
	kwNew:          "new",
	kwNoexcept:     "noexcept throw",
	kwOperator:     "operator",
	kwQualifier:    "mutable register thread_local __thread constinit __extension__ __restrict __restrict__ _Complex __complex__",
	kwRequires:     "requires",
	kwStatic:       "static",
	kwStaticAssert: "static_assert _Static_assert",
	kwTemplate:     "template",
	kwTry:          "try",
	kwTypedef:      "typedef",
	kwTypename:     "typename",
	kwUsing:        "using",
	kwVirtual:      "virtual",
	kwVoid:         "void",
	kwVolatile:     "volatile __volatile __volatile__",
	kwOther: "alignof break case continue default do else export goto if return sizeof switch this typeid while " +
		"const_cast dynamic_cast reinterpret_cast static_cast not not_eq and_eq or_eq xor xor_eq bitand bitor compl",
}

func (s sym) isName() bool { return s >= firstName }

// isOperator reports whether a declared name is that of an operator function, other than a literal operator.
func (s sym) isOperator() bool { return s < firstName && s != constructor }

// symbols numbers identifiers. It is an open-addressed table because a Go map takes three times as long here.
type symbols struct {
	seed     maphash.Seed
	slots    []symbolSlot
	used     int
	spelling [][]byte // by sym
}

type symbolSlot struct {
	text []byte
	hash uint32
	sym  sym
}

func newSymbols() *symbols {
	t := &symbols{seed: maphash.MakeSeed(), slots: make([]symbolSlot, 1<<10), spelling: make([][]byte, firstName)}
	for s, words := range keywords {
		for word := range strings.FieldsSeq(words) {
			t.find([]byte(word)).sym = s
		}
	}
	return t
}

// find returns the slot of a word, and makes one if need be.
func (t *symbols) find(text []byte) *symbolSlot {
	if 2*t.used > len(t.slots) {
		t.grow()
	}
	hash := uint32(maphash.Bytes(t.seed, text))
	for i := int(hash); ; i++ {
		slot := &t.slots[i&(len(t.slots)-1)]
		if slot.text == nil {
			slot.text, slot.hash = text, hash
			t.used++
			return slot
		}
		if slot.hash == hash && bytes.Equal(slot.text, text) {
			return slot
		}
	}
}

func (t *symbols) grow() {
	old := t.slots
	t.slots = make([]symbolSlot, 4*len(old))
	mask := len(t.slots) - 1
	for _, slot := range old {
		if slot.text == nil {
			continue
		}
		i := int(slot.hash)
		for t.slots[i&mask].text != nil {
			i++
		}
		t.slots[i&mask] = slot
	}
}

func (t *symbols) intern(text []byte) sym {
	slot := t.find(text)
	if slot.sym == 0 {
		slot.sym = sym(len(t.spelling))
		t.spelling = append(t.spelling, text)
	}
	return slot.sym
}

func (t *symbols) of(word string) sym { return t.intern([]byte(word)) }

// literalOperator returns the name of the operator that a literal suffix calls.
func (t *symbols) literalOperator(suffix []byte) sym { return t.of(`""` + string(suffix)) }

// reserved reports whether a name starts with two underscores, and so may be a keyword of some compiler.
func (t *symbols) reserved(s sym) bool { return bytes.HasPrefix(t.spelling[s], []byte("__")) }
