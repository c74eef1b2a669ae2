//go:debug default=go1.26

// Go's side of the scheduler comparison. benchmarks.cpp does the same work on Weft.
package scheduler

import (
	"runtime"
	"sync"
	"testing"
)

func BenchmarkSpawnAndJoin(b *testing.B) {
	// Reused, since a WaitGroup for each iteration would cost Go a heap allocation.
	var group sync.WaitGroup
	child := func() { group.Done() }
	for range b.N {
		group.Add(1)
		go child()
		group.Wait()
	}
}

// An iteration is two switches: to the partner and back.
func BenchmarkYield(b *testing.B) {
	takeTurns := func() {
		for range b.N {
			runtime.Gosched()
		}
	}
	var partner sync.WaitGroup
	partner.Go(takeTurns)
	takeTurns()
	partner.Wait()
}

func BenchmarkChannelRoundTrip(b *testing.B) {
	there, back := make(chan int), make(chan int)
	var partner sync.WaitGroup
	partner.Go(func() {
		for value := range there {
			back <- value
		}
	})
	for range b.N {
		there <- 1
		<-back
	}
	close(there)
	partner.Wait()
}
