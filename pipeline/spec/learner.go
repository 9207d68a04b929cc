package spec

// Learners names a learner for each role. In the file, one learner alone serves every role.
type Learners struct {
	Outcome    Learner `key:"outcome" doc:"Predicts the outcome."`
	Treatment  Learner `key:"treatment" doc:"Predicts the treatment."`
	Instrument Learner `key:"instrument" doc:"Predicts the instrument."`
	Mediator   Learner `key:"mediator" doc:"Predicts the mediator."`
	Censoring  Learner `key:"censoring" doc:"Predicts whether a row stays in follow-up."`
}

// A Learner is a kind of model with its options, or columns of predictions
// made elsewhere. An option left out takes the kind's default.
type Learner struct {
	Kind    string   `key:"kind" form:"short" doc:"auto, mean, linear, ridge, lasso, tree, forest, boost, mlp or stack."`
	Columns []string `key:"columns" doc:"Predictions made elsewhere: one column, or one for each arm with the control first."`
	Pooled  *bool    `key:"pooled" doc:"Fits one model to all arms, with the arm as a column."`

	Rounds    int     `key:"rounds" min:"1" max:"100000" doc:"boost and forest: the number of trees."`
	Leaves    int     `key:"leaves" min:"2" max:"100000" doc:"The most leaves in a tree."`
	Rate      float64 `key:"rate" min:"0.000001" max:"1" doc:"The learning rate."`
	Bins      int     `key:"bins" min:"2" max:"255" doc:"The most bins for a column."`
	MinLeaf   int     `key:"min_leaf" min:"1" doc:"The fewest rows in a leaf."`
	EarlyStop *bool   `key:"early_stop" doc:"Stops when held-back rows no longer improve."`

	Penalty float64 `key:"penalty" min:"0" doc:"ridge and lasso: the penalty; by default it is chosen from the data."`

	Members []Learner `key:"members" doc:"stack: the learners to combine."`

	Model string `key:"model" doc:"python: a record of the estimator that a Python program supplied. It is never run."`
}
