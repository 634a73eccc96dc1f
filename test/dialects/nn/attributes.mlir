// RUN: ingot-opt %s --split-input-file --verify-diagnostics

// expected-error@+1 {{has the unknown attribute 'nn.pined'}}
func.func private @k() attributes {nn.pined}

// -----

// expected-error@+1 {{needs no value for 'nn.pinned'}}
func.func private @k() attributes {nn.pinned = 1}

// -----

// expected-error@+1 {{needs an integer for 'nn.concurrent'}}
func.func private @k() attributes {nn.concurrent}
