package portability

import (
	"cmp"
	_ "embed"
	"maps"
	"path"
	"slices"
	"sort"
	"strings"
	"sync"

	"rules_cudaext/internal/cxx"
	"rules_cudaext/internal/cxx/decl"
)

//go:embed known.inc
var knownText []byte

// known is seen from every unit, after the unit's own files.
var known = sync.OnceValue(func() *source {
	s := &source{language: header}
	s.parse(knownText)
	return s
})

// An entity is a declaration or a macro, with its file.
type entity struct {
	*decl.Decl // nil for a macro
	file       *source
	live       Platform
	macro      []cxx.Token // what follows a macro's name
}

func (e *entity) site() site {
	tokens, start := e.file.Tokens, e.Whole.Start
	if !e.TemplateParams.Empty() {
		start = e.TemplateParams.Start
	}
	return site{e.file, tokens[min(start, e.At)].Off, tokens[e.At].Off, tokens[max(e.At, e.Whole.End-1)].End}
}

func (e *entity) functionLike() bool {
	return len(e.macro) > 0 && e.macro[0].Op == '(' && !e.macro[0].SpaceBefore
}

// A project is all the files that were read, indexed by what they declare.
type project struct {
	Options
	macros     map[string][]*entity
	types      map[string][]*entity // by qualified name: records, aliases, using-declarations and namespace aliases
	functions  map[string][]*entity // by qualified name
	variables  map[string][]*entity // by qualified name
	opened     map[string][]*entity // the using-directives in each namespace
	namespaces map[string]bool
	typeWords  map[string]bool // the unqualified names in types and namespaces
	programs   map[string]bool // the folders that hold an entry file

	knownTypes    map[Platform]map[*entity]*ctype // the aliases of known, which nearly every signature uses
	linkageMacros map[string]bool                 // true for one that opens an extern "C" block, false for one that closes a block
}

func newProject(sources []*source, opt Options) *project {
	p := &project{
		Options: opt, macros: map[string][]*entity{}, types: map[string][]*entity{}, functions: map[string][]*entity{},
		variables: map[string][]*entity{}, opened: map[string][]*entity{}, namespaces: map[string]bool{},
		typeWords: map[string]bool{}, programs: map[string]bool{}, linkageMacros: map[string]bool{},
	}
	linkIncludes(sources, opt.Target)
	p.index(known())
	p.knownTypes = map[Platform]map[*entity]*ctype{Windows: p.aliases(Windows), Linux: p.aliases(Linux)}
	for _, s := range sources {
		p.index(s)
	}
	return p
}

// aliases returns the type of each alias in the index, unless it depends on another that varies with the platform.
func (p *project) aliases(platform Platform) map[*entity]*ctype {
	types := map[*entity]*ctype{}
	for _, entities := range p.types {
		for _, e := range entities {
			if v := (view{project: p, unit: known().unit(), platform: platform}); e.Kind == decl.Alias {
				if t := v.alias(e, nil); !v.varies {
					types[e] = t
				}
			}
		}
	}
	return types
}

func (p *project) index(s *source) {
	if s.entry {
		p.programs[path.Join(s.parts[:len(s.parts)-1]...)] = true
	}
	for _, d := range s.Lexed.Directives {
		if len(d.Tokens) > 1 && s.Lexed.Is(d.Tokens[0], "define") {
			name := s.Lexed.Text(d.Tokens[1])
			p.macros[name] = append(p.macros[name], &entity{file: s, live: s.live(d.Off), macro: d.Tokens[2:]})
			if body := d.Tokens[2:]; len(body) == 1 && body[0].Op == '}' || len(body) == 3 && s.Lexed.Is(body[1], `"C"`) && body[2].Op == '{' {
				p.linkageMacros[name] = len(body) == 3
			}
		}
	}
	entities := make([]entity, len(s.Decls))
	scopes := map[*decl.Scope]bool{nil: true}
	for i := range s.Decls {
		d, e := &s.Decls[i], &entities[i]
		*e = entity{Decl: d, file: s, live: s.live(s.Offset(d))}
		for scope := d.Scope; !scopes[scope]; scope = scope.Parent {
			scopes[scope] = true
			p.indexNamespace(s, scope)
		}
		switch name := d.QualifiedName(); d.Kind {
		case decl.Function:
			p.functions[name] = append(p.functions[name], e)
		case decl.Variable:
			p.variables[name] = append(p.variables[name], e)
		case decl.UsingNamespace:
			p.opened[scopeName(d.Scope)] = append(p.opened[scopeName(d.Scope)], e)
		case decl.Using:
			name = join(scopeName(d.Scope), d.Name)
			fallthrough
		case decl.Record, decl.Alias, decl.NamespaceAlias:
			p.types[name], p.typeWords[d.Name] = append(p.types[name], e), true
		}
	}
}

func (p *project) indexNamespace(s *source, scope *decl.Scope) {
	if scope.Class || scope.Name == "" {
		return
	}
	p.namespaces[scopeName(scope)], p.typeWords[scope.Name] = true, true
	if outer := scopeName(scope.Parent); scope.Inline {
		p.opened[outer] = append(p.opened[outer], &entity{Decl: &decl.Decl{Name: scope.Name, Scope: scope.Parent}, file: s, live: All})
	}
}

func scopeName(s *decl.Scope) string { return (&decl.Decl{Scope: s}).QualifiedName() }

func join(scope, name string) string {
	if scope == "" {
		return name
	}
	return scope + "::" + name
}

// outer returns the scope around a qualified name.
func outer(name string) string { return name[:max(0, strings.LastIndex(name, "::"))] }

// functionGroups returns the declarations of each name that has several. A function that is declared through a typedef
// of its type looks like a variable, so variables of that name are among them.
func (p *project) functionGroups() (groups [][]*entity) {
	for _, name := range slices.Sorted(maps.Keys(p.functions)) {
		if group := append(slices.Clip(p.functions[name]), p.variables[name]...); len(group) > 1 && name != "main" {
			groups = append(groups, group)
		}
	}
	return groups
}

// linkIncludes gives each include that was not found on disk the file whose path ends most like it, and of several the
// nearest. Unless the files are a target's, a name in angle brackets must match whole, since it may be a system's.
func linkIncludes(sources []*source, target bool) {
	byName := map[string][]*source{}
	for _, s := range sources {
		name := s.parts[len(s.parts)-1]
		byName[name] = append(byName[name], s)
	}
	for _, s := range sources {
		for i := range s.includes {
			include := &s.includes[i]
			if include.file == nil || include.file.File == nil {
				parts := pathParts(path.Clean(include.Path))
				include.file = s.bestMatch(parts, byName[parts[len(parts)-1]], include.Angled && !target)
			}
			if include.file != nil {
				include.file.includers = append(include.file.includers, s)
			}
		}
	}
}

func (s *source) bestMatch(parts []string, candidates []*source, whole bool) (best *source) {
	beside := pathParts("/" + path.Join(path.Join(s.parts[:len(s.parts)-1]...), path.Join(parts...)))
	bestSuffix := 0
	for _, c := range candidates {
		if slices.Equal(c.parts, beside) && c != s {
			return c
		}
		suffix := 1
		for suffix < min(len(parts), len(c.parts)) && parts[len(parts)-1-suffix] == c.parts[len(c.parts)-1-suffix] {
			suffix++
		}
		if c == s || whole && suffix < len(parts) {
			continue
		}
		if suffix > bestSuffix || suffix == bestSuffix && closeness(s, c) > closeness(s, best) {
			best, bestSuffix = c, suffix
		}
	}
	return best
}

// closeness counts the parts that two paths start with in common.
func closeness(a, b *source) (n int) {
	for n < min(len(a.parts), len(b.parts)) && a.parts[n] == b.parts[n] {
		n++
	}
	return n
}

// A unit is a file with all that it includes, as a compiler would read them.
type unit struct {
	root  *source
	start map[*source]int // where in order each file's stretches are
	order []int           // for each stretch of a file between its includes, when it is read
}

func (s *source) newUnit() *unit {
	u, clock := &unit{root: s, start: map[*source]int{}}, 0
	var visit func(*source)
	visit = func(file *source) {
		if _, seen := u.start[file]; seen || file == nil {
			return
		}
		start := len(u.order)
		u.start[file], u.order = start, append(u.order, make([]int, len(file.includes)+1)...)
		for i := range len(file.includes) + 1 {
			clock++
			if u.order[start+i] = clock; i < len(file.includes) {
				visit(file.includes[i].file)
			}
		}
	}
	visit(s)
	return u
}

func (u *unit) sees(s *source) bool {
	_, ok := u.start[s]
	return ok
}

// compare orders two declarations that the unit sees.
func (u *unit) compare(a, b *entity) int {
	when := func(e *entity) int {
		line, _ := e.file.Lexed.Position(e.file.Offset(e.Decl))
		return u.order[u.start[e.file]+sort.Search(len(e.file.includes), func(i int) bool { return e.file.includes[i].Line > line })]
	}
	if a.file == b.file {
		return cmp.Compare(a.At, b.At)
	}
	return cmp.Compare(when(a), when(b))
}

// findRoots returns the files that are compiled and include this one, or else the file itself.
func (s *source) findRoots() (roots []*source) {
	seen := map[*source]bool{s: true}
	for queue := []*source{s}; len(queue) > 0; queue = queue[1:] {
		file := queue[0]
		if file.language != header && len(file.includers) == 0 {
			roots = append(roots, file)
		}
		for _, includer := range file.includers {
			if !seen[includer] {
				seen[includer], queue = true, append(queue, includer)
			}
		}
	}
	if len(roots) == 0 {
		return []*source{s}
	}
	return roots
}

// program returns the nearest folder above a file that holds an entry file, or "".
func (p *project) program(s *source) string {
	for n := len(s.parts) - 1; n > 0; n-- {
		if folder := path.Join(s.parts[:n]...); p.programs[folder] {
			return folder + "/"
		}
	}
	return ""
}

// apart reports whether two files evidently belong to different programs: each is compiled only with an entry of its
// own, or each has one in a folder that does not hold the other's.
func (p *project) apart(a, b *source) bool {
	if p.Target {
		return false
	}
	entries := func(s *source) bool { return !slices.ContainsFunc(s.roots(), func(r *source) bool { return !r.entry }) }
	if slices.ContainsFunc(b.roots(), func(root *source) bool { return root.unit().sees(a) }) {
		return false
	}
	x, y := p.program(a), p.program(b)
	return entries(a) && entries(b) && (a.language != header || x != y) || !strings.HasPrefix(x, y) && !strings.HasPrefix(y, x)
}
