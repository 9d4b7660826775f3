package prune

import "slices"

// A scope is a namespace or a class. A class template shares one with all its specialisations.
type scope struct {
	parent  *scope
	id      int32
	depth   int32
	members []*entity

	// Namespaces only.
	usings     []*scope // what its using-directives nominate, and its inline and unnamed namespaces
	inlines    []*scope // its inline namespaces
	closure    []*scope // itself and all that usings lead to, as of version
	version    int32
	visit      int32 // the last call of closureOf that came by
	used       bool  // kept code lies in it, or sees into it
	associated bool  // kept code may have one of its types
	inline     bool
	unnamed    bool // it, or one around it, has no name

	// Classes only.
	class       *entity
	definition  *decl // the last
	bodies      int32 // how many definitions share the scope
	polymorphic bool  // it declares a virtual function
	inherits    bool  // it may have members that are not listed
}

func (s *scope) isClass() bool { return s.class != nil }

func (s *scope) namespace() *scope {
	for s.isClass() {
		s = s.parent
	}
	return s
}

// An entity is one name in one scope: a class with its specialisations, a whole overload set, a variable.
type entity struct {
	name    sym
	kinds   kind // of all its declarations
	scope   *scope
	inner   *scope // the scope of a class, or the namespace that the name stands for
	decls   []*decl
	alias   *decl     // a typedef, alias or using-declaration of this name
	targets []*entity // what its kept using-declarations name
	sibling *entity   // the next with the same name

	uses                         use
	roundUses                    use   // those of the present round
	appliedUses                  use   // those of them that are before parentheses
	lookedUpAt, givenArgumentsAt int32 // see mustDeclare

	present   node  // one of its declarations is kept
	converted *node // see pruner.converted

	static    bool    // one of its functions is a static member
	virtual   bool    // one of its functions may be virtual
	defined   bool    // one of its functions has a body
	inherited bool    // a using-declaration may take it from a base class
	active    bool    // it is a variable that may change, or whose use may run code
	doubtful  bool    // it may be a template argument that was taken for a declarator
	queued    bool    // see touch
	computes  verdict // see onlyNameTheirArguments
}

type verdict uint8

const (
	unjudged verdict = iota
	yes
	no
)

// nameInfo is what is known of an identifier, whatever its scope.
type nameInfo struct {
	entities  *entity
	mentioned node // kept code holds it

	memberUses, staticUses, argumentUses use // see use.go
	everywhere                           bool

	template       bool // some template has this name
	memberTemplate bool // some member function template has this name
	virtual        bool // some virtual function has this name
	memberType     bool // some class has a member of this name that is not a function
	inSpace        bool // some namespace has a member of this name
	space          bool // some namespace or namespace alias has this name
	localType      bool // a namespace's name that a type or a template parameter may have too
}

// table holds the scopes and what they declare.
type table struct {
	graph
	global   *scope
	entities map[uint64]*entity
	infos    []*nameInfo
	scopes   int32
	version  int32 // counts changes to usings
	visits   int32
	err      error // why the text cannot be pruned

	entityArena arena[entity]
	scopeArena  arena[scope]
	infoArena   arena[nameInfo]
}

func key(s *scope, name sym) uint64 { return uint64(s.id)<<32 | uint64(name) }

func (t *table) info(name sym) *nameInfo {
	for int(name) >= len(t.infos) {
		t.infos = append(t.infos, t.infoArena.new())
	}
	return t.infos[name]
}

func (t *table) newScope(parent *scope) *scope {
	s := t.scopeArena.new()
	t.scopes++
	s.id, s.parent = t.scopes, parent
	if parent != nil {
		s.unnamed, s.depth = parent.unnamed, parent.depth+1
	}
	return s
}

// declare returns the entity of a name in a scope, and makes it if need be.
func (t *table) declare(s *scope, name sym, k kind) *entity {
	info := t.info(name)
	e := t.entities[key(s, name)]
	if e == nil {
		e = t.entityArena.new()
		e.name, e.scope, e.sibling, info.entities = name, s, info.entities, e
		t.entities[key(s, name)] = e
		s.members = append(s.members, e)
		info.inSpace = info.inSpace || !s.isClass()
	}
	info.memberType = info.memberType || s.isClass() && k != kindFunction
	e.kinds |= k
	return e
}

// classScope returns the scope of an entity that is a class.
func (t *table) classScope(e *entity) *scope {
	if e.inner == nil || !e.inner.isClass() {
		e.inner = t.newScope(e.scope)
		e.inner.class = e
	}
	return e.inner
}

// nominate records that look-up in one namespace also finds the members of another.
func (t *table) nominate(in, other *scope) {
	if !slices.Contains(in.usings, other) {
		in.usings = append(in.usings, other)
		t.version++
	}
}

func (t *table) closureOf(s *scope) []*scope {
	if s.closure == nil || s.version != t.version {
		t.visits++
		s.closure, s.version, s.visit = append(s.closure[:0], s), t.version, t.visits
		for i := 0; i < len(s.closure); i++ {
			for _, u := range s.closure[i].usings {
				if u.visit != t.visits {
					s.closure, u.visit = append(s.closure, u), t.visits
				}
			}
		}
		if len(s.closure) > maxNesting {
			t.err, s.closure = errVisible, s.closure[:1]
		}
	}
	return s.closure
}

// lookIn adds to found what s::name may be. Base classes are not searched.
func (t *table) lookIn(found []*entity, s *scope, name sym) []*entity {
	info := t.info(name)
	if s.isClass() {
		if e := t.entities[key(s, name)]; e != nil {
			found = append(found, e)
		}
		return found
	}
	if !info.inSpace {
		return found
	}
	for _, visible := range t.closureOf(s) {
		e := info.entities
		if e.sibling != nil {
			e = t.entities[key(visible, name)]
		}
		if e != nil && e.scope == visible && !slices.Contains(found, e) {
			found = append(found, e)
		}
	}
	return found
}

// lookUp adds to found all that a plain name may be in s. No declaration hides another, and their order is ignored,
// so the result holds whatever the compiler finds outside base classes.
func (t *table) lookUp(found []*entity, s *scope, name sym) []*entity {
	for ; s != nil; s = s.parent {
		found = t.lookIn(found, s, name)
	}
	return found
}

// isDeclaredBefore reports whether a declaration of e ends before a token.
func (e *entity) isDeclaredBefore(i int32) bool { return len(e.decls) > 0 && e.decls[0].hi <= i }
