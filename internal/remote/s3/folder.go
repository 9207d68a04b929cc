package s3

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"mime"
	"path"
	"slices"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/output/runfolder"
)

// A prefix is replaced as runfolder replaces a folder: under a lock, files are
// uploaded aside, a plan seals them, and then they are copied into place, with
// results.json gone first and back last. Whoever next takes the lock finishes a
// sealed plan. A run's objects carry a mark, which is lost if anyone overwrites them.
const (
	lockName     = ".causal/lock"
	manifestName = ".causal/objects.json"
	planName     = ".causal/plan.json"
	stagingName  = ".causal/staged/"
	mark         = "Causal-Artifact"
)

type plan struct {
	Staged []string `json:"staged"`
	Stale  []string `json:"stale"`
	All    []string `json:"all"` // the next manifest
}

// Check is runfolder.Check for a prefix.
func (l *Location) Check(ctx context.Context, names ...string) error {
	if len(names) == 0 {
		names = runfolder.Standard
	}
	// Only a read tells of a missing bucket: some servers create it on a write.
	if _, _, err := getJSON[[]string](ctx, l, manifestName); err != nil {
		return err
	}
	if err := l.refuseForeign(ctx, names); err != nil {
		return err
	}
	probe := l.key(".causal/probe")
	if _, err := l.put(ctx, probe, nil, minio.PutObjectOptions{}); err != nil {
		return err
	}
	return l.remove(ctx, probe)
}

// Read is runfolder.Read for a prefix.
func (l *Location) Read(ctx context.Context, name string) ([]byte, error) {
	data, err := l.get(ctx, l.key(name))
	if errors.Is(err, fs.ErrNotExist) {
		if _, planErr := l.stat(ctx, l.key(planName)); planErr == nil {
			if err := l.locked(ctx, l.commit); err != nil {
				return nil, err
			}
		}
		data, err = l.get(ctx, l.key(name))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, runfolder.NoRun(l.String(), name)
	}
	return data, err
}

// Write is runfolder.Write for a prefix.
func (l *Location) Write(ctx context.Context, files []runfolder.File) error {
	return l.write(ctx, files, nil)
}

// Update is runfolder.Update for a prefix.
func (l *Location) Update(ctx context.Context, files []runfolder.File, moved func(from, to string)) error {
	return l.write(ctx, files, moved)
}

// write is an update if moved is not nil.
func (l *Location) write(ctx context.Context, files []runfolder.File, moved func(from, to string)) error {
	names := num.Map(len(files), func(i int) string { return files[i].Name })
	contents := make([]bytes.Buffer, len(files))
	for i, file := range files {
		if err := file.Write(&contents[i]); err != nil {
			return err
		}
	}
	return l.locked(ctx, func(ctx context.Context) error {
		if err := l.commit(ctx); err != nil {
			return err
		}
		if err := l.makeWay(ctx, names, contents, moved); err != nil {
			return err
		}
		old, _, err := getJSON[[]string](ctx, l, manifestName)
		if err != nil {
			return err
		}
		stale := slices.DeleteFunc(old, func(name string) bool { return slices.Contains(names, name) })
		next := plan{Staged: names, All: names, Stale: stale}
		if moved != nil {
			next.All, next.Stale = slices.Concat(names, next.Stale), nil
		}
		err = num.Each(ctx, len(names), transfers, func(ctx context.Context, i int) error {
			options := minio.PutObjectOptions{
				ContentType:  mime.TypeByExtension(path.Ext(names[i])),
				UserMetadata: map[string]string{mark: "true"},
			}
			_, err := l.put(ctx, l.key(stagingName+names[i]), contents[i].Bytes(), options)
			return err
		})
		if err != nil {
			return err
		}
		ctx, cancel := lingering(ctx, time.Second)
		defer cancel()
		if err := putJSON(ctx, l, planName, next); err != nil {
			return err
		}
		return l.commit(ctx)
	})
}

// commit carries out the plan, if there is one, and deletes whatever is staged.
// It can be interrupted and repeated at any point.
func (l *Location) commit(ctx context.Context) error {
	next, sealed, err := getJSON[plan](ctx, l, planName)
	if err != nil {
		return err
	}
	if sealed {
		if err := l.carryOut(ctx, next); err != nil {
			return err
		}
		if err := l.remove(ctx, l.key(planName)); err != nil {
			return err
		}
	}
	staged, err := l.list(ctx, l.key(stagingName), true)
	if err != nil {
		return err
	}
	return num.Each(ctx, len(staged), transfers, func(ctx context.Context, i int) error {
		return l.remove(ctx, staged[i].Key)
	})
}

func (l *Location) carryOut(ctx context.Context, next plan) error {
	place := func(ctx context.Context, name string) error {
		return l.copy(ctx, l.key(stagingName+name), l.key(name))
	}
	marked := slices.Contains(next.Staged, runfolder.Marker)
	if marked {
		if err := l.remove(ctx, l.key(runfolder.Marker)); err != nil {
			return err
		}
	}
	names := slices.Concat(next.Staged, next.Stale)
	err := num.Each(ctx, len(names), transfers, func(ctx context.Context, i int) error {
		if names[i] == runfolder.Marker {
			return nil
		} else if i < len(next.Staged) {
			return place(ctx, names[i])
		}
		if foreign, err := l.foreign(ctx, names[i]); foreign || err != nil {
			return err
		}
		return l.remove(ctx, l.key(names[i]))
	})
	if err == nil {
		err = putJSON(ctx, l, manifestName, next.All)
	}
	if err == nil && marked {
		err = place(ctx, runfolder.Marker)
	}
	return err
}

// getJSON takes a damaged object for a missing one.
func getJSON[T any](ctx context.Context, l *Location, name string) (value T, found bool, err error) {
	data, err := l.get(ctx, l.key(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return value, false, err
	}
	found = json.Unmarshal(data, &value) == nil
	return value, found, nil
}

func putJSON[T any](ctx context.Context, l *Location, name string, value T) error {
	data, err := json.Marshal(value)
	if err == nil {
		_, err = l.put(ctx, l.key(name), data, minio.PutObjectOptions{})
	}
	return err
}

// lingering returns a context that ends a while after ctx.
func lingering(ctx context.Context, grace time.Duration) (context.Context, func()) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() {
		stop()
		cancel()
	}
}
