package s3

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/minio/minio-go/v7"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/output/runfolder"
)

// foreign reports whether name is an object that no run wrote.
func (l *Location) foreign(ctx context.Context, name string) (bool, error) {
	info, err := l.stat(ctx, l.key(name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return info.UserMetadata[mark] == "", err
}

func (l *Location) refuseForeign(ctx context.Context, names []string) error {
	foreign := make([]string, len(names))
	err := num.Each(ctx, len(names), transfers, func(ctx context.Context, i int) error {
		is, err := l.foreign(ctx, names[i])
		if is {
			foreign[i] = names[i]
		}
		return err
	})
	if err != nil {
		return err
	}
	return runfolder.Foreign(l.String(), slices.DeleteFunc(foreign, func(name string) bool { return name == "" }))
}

// makeWay refuses the objects under names that no run wrote or, if moved is not
// nil, copies those that differ from their new contents to spare names.
func (l *Location) makeWay(
	ctx context.Context, names []string, contents []bytes.Buffer, moved func(from, to string),
) error {
	if moved == nil {
		return l.refuseForeign(ctx, names)
	}
	for i, name := range names {
		if foreign, err := l.foreign(ctx, name); err != nil {
			return err
		} else if !foreign {
			continue
		}
		found, err := l.get(ctx, l.key(name))
		if err == nil && !bytes.Equal(found, contents[i].Bytes()) {
			err = l.setAside(ctx, name, found, moved)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Location) setAside(ctx context.Context, name string, data []byte, moved func(from, to string)) (err error) {
	spare := runfolder.SpareName(name, func(name string) bool {
		_, err = l.stat(ctx, l.key(name))
		return err == nil
	})
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err = l.put(ctx, l.key(spare), data, minio.PutObjectOptions{}); err == nil {
		moved(name, spare)
	}
	return err
}
