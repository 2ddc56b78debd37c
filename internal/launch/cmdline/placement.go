package cmdline

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/covey-mpi/covey/internal/launch/cpus"
	"github.com/covey-mpi/covey/internal/topology"
)

// placement is what --map-by and --bind-to say, until both have been read.
type placement struct {
	bindGiven bool
	perPart   int // of "ppr:N:PART"
	part      topology.Level
}

func parseLevel(name string) (topology.Level, error) {
	level, ok := topology.ParseLevel(name)
	if !ok && name != "none" {
		return level, fmt.Errorf("%q is not one of none, node, socket, numa, l3cache, l2cache, l1cache, core and hwthread", name)
	}
	return level, nil
}

// mapBy reads "slot", "node", "socket", "ppr:2:socket", "node:PE=4" and the like.
func (p *parser) mapBy(text string) error {
	words := strings.Split(strings.ReplaceAll(strings.ToLower(text), ",", ":"), ":")
	var err error
	p.perPart, p.part, p.spec.Policy.Cyclic = 0, topology.Machine, false
	if words[0] == "ppr" {
		if len(words) < 3 {
			return errors.New("write it as ppr:N:PART, such as ppr:2:socket")
		}
		if p.perPart, err = positive(words[1]); err != nil {
			return err
		}
		words = words[2:]
	}
	if words[0] != "slot" && words[0] != "" {
		if p.part, err = parseLevel(words[0]); err != nil {
			return err
		}
	}
	p.spec.Policy.Cyclic = words[0] == "node" && p.perPart == 0
	for _, modifier := range words[1:] {
		switch key, value, _ := strings.Cut(modifier, "="); key {
		case "pe":
			p.spec.Policy.Width, err = positive(value)
		case "nooversubscribe", "oversubscribe":
			p.spec.Policy.Strict = key == "nooversubscribe"
		case "span", "corecpus", "hwtcpus", "inherit", "noinherit":
		default:
			err = fmt.Errorf("unknown modifier %q", modifier)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// bindTo reads "none", "core", "socket", Hydra's "core:2" and the like.
func (p *parser) bindTo(text string) error {
	words := strings.Split(strings.ReplaceAll(strings.ToLower(text), ",", ":"), ":")
	var err error
	p.bindGiven = true
	if p.spec.Binding.To, err = parseLevel(words[0]); err != nil {
		return err
	}
	for _, modifier := range words[1:] {
		switch modifier {
		case "overload-allowed", "overload", "no-overload", "if-supported":
		case "report":
			p.spec.ShowBindings = true
		default:
			if p.spec.Binding.Width, err = positive(modifier); err != nil {
				return fmt.Errorf("unknown modifier %q", modifier)
			}
		}
	}
	return nil
}

// finishPlacement binds where a mapping would mean nothing without it.
func (p *parser) finishPlacement() {
	b, policy := &p.spec.Binding, &p.spec.Policy
	if p.perPart != 0 {
		policy.PerHost = p.perPart * max(len(cpus.Inherited().Parts(p.part)), 1)
	}
	small := func(level topology.Level) bool { return level == topology.Core || level == topology.Thread }
	b.Spread, b.Run = p.part, p.perPart
	if policy.Width != 0 && small(p.part) {
		b.Spread = topology.Machine // a rank spans several of them
	}
	if !p.bindGiven && policy.Width != 0 {
		b.To = topology.Core
	} else if !p.bindGiven && !small(p.part) {
		b.To = p.part
	}
	b.Default = !p.bindGiven && b.To == topology.Machine
	if small(b.To) {
		b.Width = cmp.Or(policy.Width, b.Width)
	}
	if b.Width > 1 && p.part == b.To {
		b.Spread = topology.Machine
	}
}
