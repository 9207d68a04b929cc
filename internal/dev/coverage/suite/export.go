package suite

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/causal/causal/internal/output/sink"
)

// Export writes the samples of the plain adjustment designs to a folder as CSV, for a peer to estimate.
// sets.csv lists them, with each one's true effect and the oracle's estimate.
func Export(folder string, designs []Design, first, seeds int) error {
	index := []byte("design,file,estimand,truth,oracle\n")
	for _, d := range designs {
		if d.uptake != nil || d.before != nil || d.weight != nil || d.clusterRows > 0 {
			continue
		}
		truth := d.Truth()
		for seed := first; seed < first+seeds; seed++ {
			file := fmt.Sprintf("%s_%d.csv", d.Name, seed)
			oracle, err := d.export(filepath.Join(folder, file), seed)
			if err != nil {
				return err
			}
			index = fmt.Appendf(index, "%s,%s,%s,%v,%v\n", d.Name, file, d.estimand(), truth, oracle)
		}
	}
	return os.WriteFile(filepath.Join(folder, "sets.csv"), index, 0o600)
}

// export writes one sample, and returns the oracle's estimate.
func (d Design) export(path string, seed int) (float64, error) {
	drawn := d.sample(seed)
	data, err := d.table(drawn)
	if err != nil {
		return 0, err
	}
	var text bytes.Buffer
	if err := sink.CSV(&text, data); err != nil {
		return 0, err
	}
	oracle, err := d.oracle(drawn)
	if err != nil {
		return 0, err
	}
	return oracle.Estimate, os.WriteFile(path, text.Bytes(), 0o600)
}
