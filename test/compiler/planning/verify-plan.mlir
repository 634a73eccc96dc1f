// RUN: ingot-opt %s --ingot-verify-plan --split-input-file --verify-diagnostics

// A temporary is reused while it is live.
exec.arena temporary 64
func.func private @k()
exec.commands train {
  exec.launch @k reads [] writes [#exec.slice<temporary 0 + 16 holds 1>] updates []
  exec.launch @k reads [] writes [#exec.slice<temporary 12 + 16 holds 2>] updates []
  // expected-error@+1 {{which is not there}}
  exec.launch @k reads [#exec.slice<temporary 0 + 16 holds 1>] writes [] updates []
}

// -----

// A temporary is read before it is written.
exec.arena temporary 64
func.func private @k()
exec.commands train {
  // expected-error@+1 {{which is not there}}
  exec.launch @k reads [#exec.slice<temporary 0 + 16 holds 0>] writes [] updates []
}

// -----

// A global's old value is read after its update.
exec.arena persistent 64
func.func private @k()
exec.commands train {
  exec.launch @k reads [#exec.slice<persistent 0 + 16 holds 0>] writes [] updates [#exec.slice<persistent 0 + 16 holds 1>]
  // expected-error@+1 {{which is not there}}
  exec.launch @k reads [#exec.slice<persistent 0 + 16 holds 0>] writes [] updates []
}

// -----

// A write runs past its arena.
exec.arena temporary 64
func.func private @k()
exec.commands train {
  // expected-error@+1 {{which is not its own}}
  exec.launch @k reads [] writes [#exec.slice<temporary 60 + 8 holds 1>] updates []
}

// -----

// The host owns the inputs.
exec.arena input 64
func.func private @k()
exec.commands train {
  // expected-error@+1 {{which is not its own}}
  exec.launch @k reads [] writes [#exec.slice<input 0 + 8 holds 1>] updates []
}

// -----

// An overwrite is not declared.
exec.arena persistent 64
func.func private @k()
exec.commands train {
  // expected-error@+1 {{holds 1> over}}
  exec.launch @k reads [#exec.slice<persistent 0 + 16 holds 0>] writes [#exec.slice<persistent 0 + 16 holds 1>] updates []
}

// -----

// A second operand aliases one that is updated.
exec.arena persistent 64
func.func private @k()
exec.commands train {
  // expected-error@+1 {{holds 1> over}}
  exec.launch @k reads [#exec.slice<persistent 0 + 16 holds 0>, #exec.slice<persistent 0 + 16 holds 0>] writes [] updates [#exec.slice<persistent 0 + 16 holds 1>]
}

// -----

// A write in the middle spoils the whole value, and neither of its neighbours.
exec.arena temporary 96
func.func private @k()
exec.commands train {
  exec.launch @k reads [] writes [#exec.slice<temporary 0 + 32 holds 1>, #exec.slice<temporary 32 + 32 holds 2>, #exec.slice<temporary 64 + 32 holds 3>] updates []
  exec.launch @k reads [] writes [#exec.slice<temporary 40 + 8 holds 4>] updates []
  exec.launch @k reads [#exec.slice<temporary 0 + 32 holds 1>, #exec.slice<temporary 40 + 8 holds 4>, #exec.slice<temporary 64 + 32 holds 3>] writes [] updates []
  // expected-error@+1 {{which is not there}}
  exec.launch @k reads [#exec.slice<temporary 32 + 32 holds 2>] writes [] updates []
}

// -----

// One write covers the end of one value and the start of another.
exec.arena temporary 96
func.func private @k()
exec.commands train {
  exec.launch @k reads [] writes [#exec.slice<temporary 0 + 32 holds 1>, #exec.slice<temporary 32 + 8 holds 2>, #exec.slice<temporary 40 + 32 holds 3>] updates []
  exec.launch @k reads [] writes [#exec.slice<temporary 28 + 16 holds 4>] updates []
  // expected-error@+1 {{which is not there}}
  exec.launch @k reads [#exec.slice<temporary 40 + 32 holds 3>] writes [] updates []
}

// -----

// A sum is read before the wait.
exec.arena persistent 64
func.func private @k()
exec.commands train {
  %token = exec.start all_reduce f32 <persistent 0 + 32 holds 0> to <persistent 0 + 32 holds 0> reads [] writes []
  // expected-error@+1 {{which is not there}}
  exec.launch @k reads [#exec.slice<persistent 16 + 16 holds 0>] writes [] updates []
  exec.wait %token
}

// -----

// A share is written while it is being sent.
exec.arena persistent 64
func.func private @k()
exec.commands train {
  %token = exec.start all_gather f32 <persistent 0 + 16 holds 0> to <persistent 32 + 32 holds 0> reads [] writes []
  // expected-error@+1 {{which is not its own}}
  exec.launch @k reads [] writes [#exec.slice<persistent 0 + 16 holds 1>] updates []
  exec.wait %token
}

// -----

exec.arena persistent 64
exec.commands train {
  %token = exec.start all_reduce f32 <persistent 0 + 32 holds 0> to <persistent 0 + 32 holds 0> reads [] writes []
  // expected-error@+1 {{exchanges memory that is not its own}}
  %other = exec.start all_reduce f32 <persistent 16 + 32 holds 0> to <persistent 16 + 32 holds 0> reads [] writes []
  exec.wait %token
}

// -----

exec.arena persistent 64
// expected-error@+1 {{ends with a collective in flight}}
exec.commands train {
  %token = exec.start all_reduce f32 <persistent 0 + 32 holds 0> to <persistent 0 + 32 holds 0> reads [] writes []
}

// -----

// A turn spoils what the next one reads.
exec.arena temporary 64
func.func private @k()
exec.commands train {
  exec.launch @k reads [] writes [#exec.slice<temporary 0 + 16 holds 1>] updates []
  exec.loop 2 carried [] next [] {
    // expected-error@+1 {{which is not there}}
    exec.launch @k reads [#exec.slice<temporary 0 + 16 holds 1>] writes [#exec.slice<temporary 16 + 16 holds 2>] updates []
    exec.launch @k reads [] writes [#exec.slice<temporary 0 + 16 holds 3>] updates []
  }
}

// -----

// The last turn writes past the arena.
exec.arena temporary 64
func.func private @k()
exec.commands train {
  exec.loop 5 carried [] next [] {
    // expected-error@+1 {{which is not its own}}
    exec.launch @k reads [] writes [#exec.slice<temporary 0 + 16 holds 1 steps 16>] updates []
  }
}

// -----

// No turn computes the next value.
exec.arena temporary 64
func.func private @k()
exec.commands train {
  exec.launch @k reads [] writes [#exec.slice<temporary 0 + 16 holds 1>] updates []
  // expected-error@+1 {{which is not there}}
  exec.loop 2 carried [#exec.slice<temporary 0 + 16 holds 1>] next [#exec.slice<temporary 0 + 16 holds 2>] {
  }
}
