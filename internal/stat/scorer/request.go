package scorer

// A Request is embedded in a nuisance.Model, and a [Reply] in its Prediction. They have
// no exported field or method, so that asking for scorers is no part of the public API.
type Request struct{ asked bool }

func (r *Request) ask()         { r.asked = true }
func (r Request) isAsked() bool { return r.asked }

// Ask makes the fit of a *nuisance.Model keep its scorers. That changes no prediction.
func Ask(model interface{ ask() }) { model.ask() }

// Asked reports whether [Ask] was called on a nuisance.Model.
func Asked(model interface{ isAsked() bool }) bool { return model.isAsked() }

// A Reply carries a model.
type Reply struct{ model *Model }

// NewReply returns the reply that carries m.
func NewReply(m *Model) Reply { return Reply{m} }

func (r Reply) carried() *Model { return r.model }

// Of returns the model behind a nuisance.Prediction. It is nil
// if none was asked for, in a dry run, or if a learner has no scorer.
func Of(prediction interface{ carried() *Model }) *Model { return prediction.carried() }
