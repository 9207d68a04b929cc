package tally

// A Slot is embedded in an estimators.Sample, to hold its page.
// It has no exported field or method, so that streaming is no part of the public API.
type Slot struct{ page *Page }

func (s *Slot) attach(p *Page) { s.page = p }

// Attach makes an *estimators.Sample take its sums from p, or give them to it. With nil it adds up its own rows.
func Attach(sample interface{ attach(*Page) }, p *Page) { sample.attach(p) }

// In returns the page that was attached, or nil.
func In(s Slot) *Page { return s.page }
