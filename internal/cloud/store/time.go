package store

import (
	"database/sql"
	"time"
)

// Time scans a column of Unix seconds into t, in UTC. NULL and 0 give the zero time.
func Time(t *time.Time) sql.Scanner { return (*unixTime)(t) }

type unixTime time.Time

func (t *unixTime) Scan(value any) error {
	var seconds sql.NullInt64
	err := seconds.Scan(value)
	if *t = (unixTime{}); seconds.Int64 != 0 {
		*t = unixTime(time.Unix(seconds.Int64, 0).UTC())
	}
	return err
}
