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

// An update is of no operand.
exec.arena persistent 64
func.func private @k()
exec.commands train {
  // expected-error@+1 {{which it does not read}}
  exec.launch @k reads [] writes [] updates [#exec.slice<persistent 0 + 16 holds 1>]
}
