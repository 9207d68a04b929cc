package study

import (
	"reflect"
	"slices"

	"github.com/causal/causal/pipeline/spec"
)

// A Role is something that a learner predicts. It is a key of [spec.Learners].
type Role string

// The roles that most designs have. A design declares its others itself.
const (
	OutcomeRole   Role = "outcome"
	TreatmentRole Role = "treatment"
)

// CensoringRole predicts whether a row stays in follow-up. A design adds it to [Study.Roles] where rows are lost.
const CensoringRole Role = "censoring"

// Auto is the learner that a study gets if it names none.
const Auto = "auto"

// allRoles lists the roles of every design.
var allRoles = func() (roles []Role) {
	for field := range reflect.TypeFor[spec.Learners]().Fields() {
		roles = append(roles, Role(field.Tag.Get("key")))
	}
	return roles
}()

// Of returns the role's learner.
func (r Role) Of(l *spec.Learners) *spec.Learner {
	return reflect.ValueOf(l).Elem().Field(slices.Index(allRoles, r)).Addr().Interface().(*spec.Learner)
}

// Supplied reports whether the predictions for any of the roles were made elsewhere, and so cannot be refitted.
func (s Study) Supplied(roles ...Role) bool {
	return slices.ContainsFunc(roles, func(r Role) bool { return len(r.Of(&s.Spec.Learners).Columns) > 0 })
}

// AnySupplied is [Study.Supplied] for all roles.
func (s Study) AnySupplied() bool { return s.Supplied(allRoles...) }

// Singles reports whether the study chose a learner for this role in particular. Auto is no choice.
func (s Study) Singles(role Role) bool {
	l := role.Of(&s.Spec.Learners)
	return len(l.Columns) > 0 || l.Kind != Auto && s.Names(role)
}

// Names reports whether the study gives this role a learner of its own. One learner for all roles is
// known by its standing also under roles that the design lacks. Any design may take up censoring.
func (s Study) Names(role Role) bool {
	l := *role.Of(&s.Spec.Learners)
	forAll := slices.ContainsFunc(allRoles, func(other Role) bool {
		lacked := other != CensoringRole && !slices.Contains(s.Design.Roles, other)
		return lacked && reflect.DeepEqual(l, *other.Of(&s.Spec.Learners))
	})
	return l.Kind != "" && !forAll
}
