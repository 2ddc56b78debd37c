package tcp

import (
	"container/list"
	"context"
	"sync"
	"time"
)

// evictionCheck is how often the first to wait at a gate looks for a handshake to evict.
const evictionCheck = 20 * time.Millisecond

// A gate bounds the handshakes in one direction, and admits them in order. While others wait,
// one that takes too long is evicted, since the other side may be stopped, or a stranger.
type gate struct {
	permits chan struct{}
	first   chan struct{} // held by the first of those that wait

	mu        sync.Mutex
	evictable list.List // of *permit, oldest first
}

// A permit is the right to one descriptor.
type permit struct {
	gate    *gate
	ctx     context.Context // ends at the eviction or the release
	cancel  context.CancelFunc
	safeFor time.Duration
	since   time.Time
	place   *list.Element
}

func newGate(size int) *gate {
	return &gate{permits: make(chan struct{}, size), first: make(chan struct{}, 1)}
}

// enter waits for a permit, which lasts for limit and is not evicted before safeFor has passed.
func (g *gate) enter(ctx context.Context, safeFor, limit time.Duration) (*permit, error) {
	select {
	case g.first <- struct{}{}:
		defer func() { <-g.first }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for admitted := false; !admitted; {
		if len(g.permits) == cap(g.permits) {
			g.evictOne()
		}
		select {
		case g.permits <- struct{}{}:
			admitted = true
		case <-time.After(evictionCheck):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	p := &permit{gate: g, safeFor: safeFor, since: time.Now()}
	p.ctx, p.cancel = context.WithTimeout(ctx, limit)
	g.mu.Lock()
	defer g.mu.Unlock()
	p.place = g.evictable.PushBack(p)
	return p, nil
}

func (g *gate) evictOne() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for place := g.evictable.Front(); place != nil; place = place.Next() {
		if p := place.Value.(*permit); time.Since(p.since) >= p.safeFor {
			g.evictable.Remove(place)
			p.cancel()
			return
		}
	}
}

// pin rules out an eviction, and reports whether it was in time.
func (p *permit) pin() bool {
	p.gate.mu.Lock()
	defer p.gate.mu.Unlock()
	p.gate.evictable.Remove(p.place)
	return p.ctx.Err() == nil
}

// release gives the permit back. It is called once.
func (p *permit) release() {
	p.pin()
	p.cancel()
	<-p.gate.permits
}
