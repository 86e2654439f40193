package split

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// itemType returns the type of the items of a list, or none if they state their own.
func itemType(list metav1.TypeMeta) metav1.TypeMeta {
	if kind, ok := strings.CutSuffix(list.Kind, "List"); ok && kind != "" && list.APIVersion != "" {
		return metav1.TypeMeta{APIVersion: list.APIVersion, Kind: kind}
	}
	return metav1.TypeMeta{}
}

// header is what a list says besides its items.
type header struct {
	metav1.TypeMeta
	Metadata struct {
		Continue string `json:"continue"`
	} `json:"metadata"`
	Error string `json:"Error"` // of a debugging snapshot
	// Items is what the splitter failed to take out.
	Items *jsontext.Value `json:"items"`
}

// item returns a piece of a list of which h has been read so far.
func (h *header) item(form Form, eventual *metav1.TypeMeta) Piece {
	if h.Kind != "" && h.APIVersion != "" {
		eventual = nil
	}
	return Piece{Form: form, Implied: itemType(h.TypeMeta), Eventual: eventual}
}

// check reports a list that is not whole. YAML has no closing bracket, but kubectl prints the kind last.
func (h *header) check(fromYAML bool) error {
	switch {
	case fromYAML && !strings.HasSuffix(h.Kind, "List"):
		return fmt.Errorf("%w: it has items but no \"kind: List\"", ErrTruncated)
	case h.Items != nil:
		return errors.New("the items are not indented alike")
	case h.Metadata.Continue != "":
		return fmt.Errorf("%w: it is one page of a longer list (metadata.continue is set)", ErrTruncated)
	case h.Error != "":
		return fmt.Errorf("the debugging snapshot failed: %q", h.Error)
	}
	return nil
}
