package prune

// kind is what a declaration declares. An entity has a set of them.
type kind uint16

const (
	kindUnknown kind = 1 << iota // not understood, and so kept with all that it might mean
	kindFixed                    // declares no name and stays with its scope: access labels, using-directives
	kindAssert                   // static_assert
	kindClass                    // with no declarator after it
	kindEnum                     // with no declarator after it
	kindAlias                    // typedef or alias
	kindUsing                    // using-declaration
	kindFunction
	kindVariable // data members, enumerators and concepts too
	kindGuide    // deduction guide
	kindNamespace
)

type flags uint64

const (
	isTemplate      flags = 1 << iota // has template parameters of its own
	isTemplated                       // is a template, or lies in one
	isSpecial                         // has template<>
	isPartial                         // is a partial specialisation
	isInstantiation                   // starts with template and no <
	isTypedef
	isFriend
	isStatic
	isExtern
	isInline
	isConstexpr
	isConst // the declared thing itself is
	isVirtual
	isExplicit
	isDeduced // its return type comes from its body
	isDeleted
	isIndirect  // its declarator has *, &, or an array bound
	isPointer   // its declarator has *
	isPlainType // its type is made of keywords
	isVoid      // void is among its specifiers
	isQualified // declares again something of another scope
	isMultiple  // has several declarators
	isPinned    // has an attribute that makes it matter though nothing names it
	isOnDevice  // __device__, __constant__, __managed__ or __shared__
	isKernel    // __global__
	isOwn       // has tokens from the user's files
	hasValue    // has an initialiser
	maybeValue  // looks like a function, but may be a variable with arguments for its constructor
	isProbed    // see effects.go
	isAnonymous // defines a class with no name
	isJudged    // isPassive has been worked out
	isPassive   // see isPassiveClass
	isDormant   // see abstract.go
	hasIdle     // the classes of its idle parameters are only declared
)

// extent says how much of a declaration goes into the output.
type extent uint8

const (
	dropped  extent = iota
	outline         // see scanOutline
	headOnly        // a function without its body
	whole
)

// A decl is one declaration in a namespace or a class.
type decl struct {
	span
	reached node
	kind    kind
	extent  extent
	fit     use  // see consider
	runs    bool // it was reached in the first round
	flags   flags

	header     span  // its template parameter lists
	typ        span  // the name of its type, or what an alias stands for
	value      span  // its initialiser
	specifiers int32 // what follows its template parameters and leading attributes
	nameFrom   int32 // where its first declarator's name starts, qualifiers included
	nameAt     int32 // where the last part of that name starts, or -1
	params     int32 // the ( of a function, or 0
	body       int32 // where a function's body or constructor initialisers start, or the { of a class, or 0
	name       sym

	scope    *scope // where the names in it are looked up
	inner    *scope // the scope of the class that it defines
	parent   *decl  // the class definition around it
	members  []*decl
	entities []*entity
	one      [1]*entity // room for entities
}

func (d *decl) has(f flags) bool { return d.flags&f != 0 }

func (d *decl) hasFunctionBody() bool { return d.kind == kindFunction && d.body != 0 && d.inner == nil }

// isUndefinedMember reports whether a variable is a field, or a static member whose definition is elsewhere.
func (d *decl) isUndefinedMember() bool {
	return d.parent != nil && (!d.has(isStatic) || !d.has(isInline))
}

func (d *decl) outermost() *decl {
	for d.parent != nil {
		d = d.parent
	}
	return d
}

// A block is the braces of a namespace or of extern "C".
type block struct {
	open   span // up to and with the {
	close  int32
	pinned bool // it stays though it be empty
}

func (d *decl) headLength() int32 {
	if d.body != 0 {
		return d.body - d.lo
	}
	return d.hi - d.lo
}
