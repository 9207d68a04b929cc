package stream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/causal/causal/internal/base/build"
	"github.com/causal/causal/internal/input/load"
	"github.com/causal/causal/io/store"
	"github.com/causal/causal/nuisance"
)

// A Worker does the tasks that a run hands out. It is safe for concurrent use.
type Worker struct {
	Cache store.Store
	// Files returns the file system of a study's data, which is nil for this machine's.
	Files func(location string) (fs.FS, error)

	mu     sync.Mutex
	recent []opened
}

// An opened job has its data's headers read, which its tasks share.
type opened struct {
	key   string
	job   *job
	parts *load.Parts
}

const recentJobs = 2

// Do makes the outcome of the task of that key exist in the cache. If the
// job is not there, or the data is not as the run found it, the error is [store.ErrNotFound].
func (w *Worker) Do(ctx context.Context, key string) error {
	at := strings.LastIndex(key, "/")
	o, err := w.open(ctx, key[:at])
	if err != nil {
		return err
	}
	part, err := strconv.Atoi(key[at+1:])
	if err != nil || part < 0 || part >= len(o.job.Parts) {
		return store.ErrNotFound
	}
	// A worker that died may have got as far as putting the outcome.
	if _, err := w.Cache.Get(ctx, key); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	out, err := task{o.job, o.parts, part, func(kind string, block int, data []byte) error {
		return w.Cache.Put(ctx, blobKey(key, kind, block), data)
	}, func(int) {}}.do(ctx)
	if errors.Is(err, errChanged) {
		return errors.Join(store.ErrNotFound, err)
	} else if err != nil {
		return err
	}
	data, err := encode(out)
	if err != nil {
		return err
	}
	return w.Cache.Put(ctx, key, data)
}

func (w *Worker) open(ctx context.Context, key string) (o opened, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if k := slices.IndexFunc(w.recent, func(o opened) bool { return o.key == key }); k >= 0 {
		return w.recent[k], nil
	}
	sheet, err := w.Cache.Get(ctx, key)
	if err != nil {
		return o, err
	}
	if keyOf(sheet) != key {
		return o, store.ErrNotFound
	}
	o = opened{key: key, job: &job{}}
	if err := json.Unmarshal(sheet, o.job); err != nil || o.job.Build != build.Identity() {
		return o, fmt.Errorf("%w: it is %s, and the run is %s", nuisance.ErrOtherBuild, build.Identity(), o.job.Build)
	}
	if o.parts, err = w.openData(ctx, o.job); err != nil {
		// It is no fault of the data, which the run has opened.
		err = fmt.Errorf("%w: the data cannot be opened here: %s", store.ErrNotFound, err.Error())
		return o, cmp.Or(ctx.Err(), err)
	}
	w.recent = append(slices.Delete(w.recent, 0, max(0, len(w.recent)+1-recentJobs)), o)
	return o, nil
}

func (w *Worker) openData(ctx context.Context, j *job) (*load.Parts, error) {
	files, err := w.Files(j.Stated.Data)
	if err != nil {
		return nil, err
	}
	choose := func([]string) ([]string, error) { return j.Columns, nil }
	parts, err := load.Open(ctx, j.Stated, load.Options{FS: files, Names: j.Names, Choose: choose})
	if err != nil {
		return nil, err
	}
	if rows, _ := parts.Shape(); rows != j.Guessed || parts.Len() != len(j.Parts) {
		parts.Close()
		return nil, errors.New("it has another size than the run found")
	}
	return parts, nil
}
