package profile

import (
	"bufio"
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/covey-mpi/covey/internal/launch/plan"
	"github.com/covey-mpi/covey/internal/observe/place"
	"github.com/covey-mpi/covey/internal/observe/trace"
)

const (
	// maxListedRanks is the most ranks that each get a row. Of more, the extremes do.
	maxListedRanks, extremeRanks = 32, 4
	listedSites                  = 20
)

//go:embed page.html
var layout string

func render(w io.Writer, p *page) error {
	functions := template.FuncMap{"duration": duration, "size": size, "count": count, "percent": percent}
	buffered := bufio.NewWriter(w)
	if err := template.Must(template.New("").Funcs(functions).Parse(layout)).Execute(buffered, p); err != nil {
		return err
	}
	return buffered.Flush()
}

// A page is the content of a report.
type page struct {
	Command, Outcome string
	Hosts            int
	Longest          int64 // of the ranks' times
	Time, Inside     int64 // summed over the ranks
	Calls, Cut       int64 // Cut counts the ranks that did not finalise

	Ranks, Listed []rankRow
	Sites         []*siteRow
	UnlistedSites int
	Sizes         []histogram
	Maps          []heatMap
}

type rankRow struct {
	Label, Host           string
	Time, Outside, Inside int64
	Calls                 int64
	Stopped               string // where, if it did not finalise
}

type siteRow struct {
	place.Place
	trace.Total
	Slowest     string // the rank that spent most time there
	SlowestTime int64
}

// Mean is the time of an average call.
func (s *siteRow) Mean() int64 { return s.Time / max(s.Calls, 1) }

type histogram struct {
	Route string
	Most  int64
	Bars  []bar
}

// A bar counts the sizes from Least up to twice that.
type bar struct{ Least, Count int64 }

var routeNames = [trace.Routes]string{trace.PointToPoint: "Messages", trace.OneSided: "One-sided", trace.Collective: "Collectives"}

func newPage(job *plan.Job, ranks []*rank, outcome string) *page {
	var commands []string
	for _, program := range job.Programs {
		commands = append(commands, plan.Quoted(program.Argv))
	}
	p := &page{Command: strings.Join(commands, " : "), Outcome: outcome}
	p.addRanks(ranks)
	p.addSites(ranks)
	for route := range trace.Routes {
		if h := newHistogram(ranks, route); len(h.Bars) > 0 {
			p.Sizes = append(p.Sizes, h)
		}
		if m := newHeatMap(len(job.Processes), ranks, route); m.Total > 0 {
			p.Maps = append(p.Maps, m)
		}
	}
	return p
}

func (p *page) addRanks(ranks []*rank) {
	hosts := map[*plan.Host]bool{}
	for _, r := range ranks {
		row := rankRow{Label: r.Label(), Host: r.Host.Name, Time: r.Now - r.Start, Inside: r.Inside, Calls: int64(len(r.Open))}
		row.Outside = row.Time - row.Inside
		for _, t := range r.Totals {
			row.Calls += t.Calls
		}
		if !r.Finished {
			p.Cut++
			if row.Stopped = "outside MPI"; len(r.Open) > 0 {
				row.Stopped = "in " + r.places[r.Open[0].Site].String()
			}
		}
		hosts[r.Host] = true
		p.Ranks, p.Longest = append(p.Ranks, row), max(p.Longest, row.Time)
		p.Time, p.Inside, p.Calls = p.Time+row.Time, p.Inside+row.Inside, p.Calls+row.Calls
	}
	if p.Hosts, p.Listed = len(hosts), p.Ranks; len(ranks) > maxListedRanks {
		busiest := slices.SortedStableFunc(slices.Values(p.Ranks), func(a, b rankRow) int { return cmp.Compare(b.Outside, a.Outside) })
		p.Listed = slices.Delete(busiest, extremeRanks, len(busiest)-extremeRanks)
	}
}

func add(sum *trace.Total, t trace.Total) {
	*sum = trace.Total{Calls: sum.Calls + t.Calls, Time: sum.Time + t.Time, Longest: max(sum.Longest, t.Longest), Bytes: sum.Bytes + t.Bytes}
}

// byPlace merges a rank's sites that read alike, and counts its open calls too.
func (r *rank) byPlace() map[place.Place]trace.Total {
	totals := map[place.Place]trace.Total{}
	note := func(where place.Place, t trace.Total) {
		add(&t, totals[where])
		totals[where] = t
	}
	for site, t := range r.Totals {
		note(r.places[site], t)
	}
	for _, e := range r.Open {
		note(r.places[e.Site], trace.Total{Calls: 1, Time: e.Duration, Longest: e.Duration, Bytes: e.Bytes})
	}
	return totals
}

func (p *page) addSites(ranks []*rank) {
	rows := map[place.Place]*siteRow{}
	for _, r := range ranks {
		for where, t := range r.byPlace() {
			row := cmp.Or(rows[where], &siteRow{Place: where, SlowestTime: -1})
			if rows[where] = row; t.Time > row.SlowestTime {
				row.Slowest, row.SlowestTime = r.Label(), t.Time
			}
			add(&row.Total, t)
		}
	}
	p.Sites = slices.SortedFunc(maps.Values(rows), func(a, b *siteRow) int { return cmp.Compare(b.Time, a.Time) })
	if len(p.Sites) > listedSites {
		p.Sites, p.UnlistedSites = p.Sites[:listedSites], len(p.Sites)-listedSites
	}
}

func newHistogram(ranks []*rank, route trace.Route) histogram {
	counts := map[int]int64{}
	for _, r := range ranks {
		for bits, n := range r.Traffic[route].Sizes {
			counts[max(bits, 0)] += n
		}
	}
	h := histogram{Route: routeNames[route]}
	for _, bits := range slices.Sorted(maps.Keys(counts)) {
		h.Bars, h.Most = append(h.Bars, bar{1 << bits >> 1, counts[bits]}), max(h.Most, counts[bits])
	}
	return h
}

// LastRank labels the right end of the chart of ranks.
func (p *page) LastRank() string { return p.Ranks[len(p.Ranks)-1].Label }
