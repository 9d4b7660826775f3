//go:build linux

package gpurun

import (
	"encoding/xml"
	"fmt"
	"os"
)

// sharded reports whether Bazel runs only a part of the test's cases in this process.
func sharded() bool { return os.Getenv("TEST_TOTAL_SHARDS") != "" }

// checkCasesRan refuses the pass of a test whose JUnit report shows that no case ran. A program
// that writes no such report, and a shard, which sees only its own cases, are taken at their word.
func checkCasesRan() error {
	text, err := os.ReadFile(os.Getenv("XML_OUTPUT_FILE"))
	if err != nil || sharded() {
		return nil
	}
	var report junitSuite
	if xml.Unmarshal(text, &report) != nil {
		return nil
	}
	if ran, all := report.count(); ran == 0 {
		return fmt.Errorf("no test case ran (%d skipped), and a GPU test that did not run does not pass.\nCheck the reasons for skipping above, and --test_filter", all)
	}
	return nil
}

type junitSuite struct {
	Suites []junitSuite `xml:"testsuite"`
	Cases  []struct {
		Status  string `xml:"status,attr"`
		Result  string `xml:"result,attr"`
		Skipped *struct {
			Type string `xml:"type,attr"`
		} `xml:"skipped"`
	} `xml:"testcase"`
}

func (s junitSuite) count() (ran, all int) {
	for _, c := range s.Cases {
		// GoogleTest marks a disabled case by its status. pytest files an expected failure as skipped.
		if c.Status != "notrun" && c.Result != "skipped" && (c.Skipped == nil || c.Skipped.Type == "pytest.xfail") {
			ran++
		}
	}
	all = len(s.Cases)
	for _, suite := range s.Suites {
		r, a := suite.count()
		ran, all = ran+r, all+a
	}
	return ran, all
}
