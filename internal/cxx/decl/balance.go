package decl

import (
	"cmp"
	"slices"

	"rules_cudaext/internal/cxx"
)

// A branch is the tokens under one #if, #elif or #else.
type branch struct {
	Range
	opens int  // how many more brackets it opens than it closes
	never bool // #if 0
}

// chooseBranches returns the tokens that File.Tokens describes.
func chooseBranches(f *cxx.File) []cxx.Token {
	var (
		open    [][]branch // the branches so far of each #if that has not ended
		dropped []Range
		next    int32
	)
	for _, d := range f.Directives {
		name := f.Name(d)
		begins := name == "if" || name == "ifdef" || name == "ifndef"
		continues := name == "else" || name == "elif" || name == "elifdef" || name == "elifndef"
		if !begins && (len(open) == 0 || !continues && name != "endif") {
			continue
		}
		if len(open) > 0 {
			current := last(*last(open))
			current.End = d.Next
			current.opens += opened(f.Tokens[next:d.Next])
		}
		next = d.Next
		b := branch{Range: Range{next, next}, never: len(d.Tokens) == 2 && f.Is(d.Tokens[1], "0")}
		switch {
		case begins:
			open = append(open, []branch{b})
		case continues:
			*last(open) = append(*last(open), b)
		default:
			opens, drop := choose(f.Tokens, *last(open))
			open, dropped = open[:len(open)-1], append(dropped, drop...)
			if len(open) > 0 {
				last(*last(open)).opens += opens
			}
		}
	}
	return without(f.Tokens, dropped)
}

func last[T any](list []T) *T { return &list[len(list)-1] }

func opened(tokens []cxx.Token) (n int) {
	for _, t := range tokens {
		switch t.Op {
		case '(', '{', '[':
			n++
		case ')', '}', ']':
			n--
		}
	}
	return n
}

// choose returns the branches of one #if that must go, and how many brackets the others leave open.
func choose(tokens []cxx.Token, branches []branch) (opens int, drop []Range) {
	var kept []branch
	balanced, complete := true, false
	for _, b := range branches {
		switch {
		case b.Empty():
		case b.never:
			drop = append(drop, b.Range)
		default:
			kept = append(kept, b)
			end := tokens[b.End-1].Op
			balanced, complete = balanced && b.opens == 0, complete || end == ';' || end == '}'
		}
	}
	if len(kept) == 0 || balanced && complete {
		return 0, drop
	}
	for _, b := range kept[1:] {
		drop = append(drop, b.Range)
	}
	return kept[0].opens, drop
}

func without(tokens []cxx.Token, dropped []Range) []cxx.Token {
	if len(dropped) == 0 {
		return tokens
	}
	slices.SortFunc(dropped, func(a, b Range) int { return cmp.Compare(a.Start, b.Start) })
	kept := make([]cxx.Token, 0, len(tokens))
	var next int32
	for _, r := range dropped {
		if r.Start > next {
			kept = append(kept, tokens[next:r.Start]...)
		}
		next = max(next, r.End)
	}
	return append(kept, tokens[next:]...)
}

// matchBrackets returns, at the index of each opening bracket, the index of its closer, and 0 elsewhere. Braces win
// over other brackets, so that a stray parenthesis harms only its own block.
func matchBrackets(tokens []cxx.Token) []int32 {
	closers := make([]int32, len(tokens))
	var open []int32
	for i, t := range tokens {
		switch t.Op {
		case '(', '[', '{':
			open = append(open, int32(i))
		case ')', ']':
			if len(open) > 0 && tokens[*last(open)].Op != '{' {
				closers[*last(open)], open = int32(i), open[:len(open)-1]
			}
		case '}':
			for len(open) > 0 && tokens[*last(open)].Op != '{' {
				open = open[:len(open)-1]
			}
			if len(open) > 0 {
				closers[*last(open)], open = int32(i), open[:len(open)-1]
			}
		}
	}
	for _, i := range open {
		if tokens[i].Op == '{' {
			closers[i] = int32(len(tokens) - 1)
		}
	}
	return closers
}
