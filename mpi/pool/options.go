package pool

// An Option changes how [Map] works. Only those of rank 0 count.
type Option func(*options)

type options struct {
	report  func(Progress)
	retries int
}

func optionsOf(opts []Option) options {
	o := options{report: func(Progress) {}, retries: 1}
	for _, apply := range opts {
		apply(&o)
	}
	return o
}

// Progress says how far a [Map] has come.
type Progress struct {
	// Finished counts the inputs that have a result or an error, even if that waits for its
	// turn to be yielded. Failed counts those that have an error.
	Finished, Failed int
	// Running counts the inputs that have been given out and have not finished.
	Running int
	// Workers counts the living ranks that take inputs.
	Workers int
}

// OnProgress has [Map] call report whenever an input has finished or a worker has died. The
// calls are made on rank 0, by the goroutine of the loop, and no input is given out meanwhile.
func OnProgress(report func(Progress)) Option { return func(o *options) { o.report = report } }

// Retries sets how many times an input goes to another rank after its worker has died, under
// "covey run --survive". The default is 1, so an input that kills its workers costs two.
func Retries(n int) Option { return func(o *options) { o.retries = n } }
