package compile

import (
	"strings"
	"testing"
)

func TestParserFlags(t *testing.T) {
	for nvcc, want := range map[string]string{
		`-DA=1,B -D C --define-macro=D=f(1\,2) -UE`:              "-D A=1 -D B -D C -D D=f(1,2) -U E",
		`-DPAIR="1,2",NEXT`:                                      "-D PAIR=1,2 -D NEXT",
		"-I a,b --pre-include c.h -isystem=d":                    "-I a -I b -include c.h -isystem d",
		"-Xcompiler -fopenmp,-Wall --compiler-options=-DA":       "-fopenmp -Wall -DA",
		"--extended-lambda --use_fast_math -Xptxas -O1 -G -O3 -": "-D __CUDACC_EXTENDED_LAMBDA__",
		"--restrict -DA -I":                                      "-D A",
	} {
		if got := strings.Join(ParserFlags(strings.Fields(nvcc)), " "); got != want {
			t.Errorf("%s gives %s; want %s", nvcc, got, want)
		}
	}
}
