package whatif_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// find returns the submatches of a pattern in a file.
func find(t *testing.T, file, pattern string) [][]string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1)
}

func mustFind(t *testing.T, pattern string) [][]string {
	t.Helper()
	found := find(t, "README.md", pattern)
	if len(found) == 0 {
		t.Fatalf("README.md has nothing like %s", pattern)
	}
	return found
}

func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", name, args, err, output)
	}
	return string(output)
}

func TestReadmeProgramPrintsWhatItSays(t *testing.T) {
	program := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(program, []byte(mustFind(t, "(?s)```go\n(.*?)```")[0][1]), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, want := run(t, "go", "run", program), mustFind(t, `Println\(.*\) // (.*\n)`)[0][1]; !strings.HasSuffix(got, want) {
		t.Errorf("it prints %q, want %q", got, want)
	}
}

func TestReadmeCommandsPrintWhatItSays(t *testing.T) {
	bin := t.TempDir()
	commands := mustFind(t, `\$ kubectl whatif (.*)\n(.*\n)`)
	if got := run(t, "make", "example", "BIN="+bin); !strings.Contains(got, commands[0][2]) {
		t.Errorf("make example prints:\n%s\nwant %q", got, commands[0][2])
	}
	for _, command := range commands {
		// The exit status is part of the verdict.
		got, _ := exec.CommandContext(t.Context(), filepath.Join(bin, "kubectl-whatif"), strings.Fields(command[1])...).Output()
		if !strings.HasPrefix(string(got), command[2]) {
			t.Errorf("%s prints:\n%s\nwant it to begin with %q", command[1], got, command[2])
		}
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md")
	for _, page := range append(pages, "README.md", "CONTRIBUTING.md") {
		for _, link := range find(t, page, `\]\(([^):#]+)(?:#[^)]*)?\)`) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
