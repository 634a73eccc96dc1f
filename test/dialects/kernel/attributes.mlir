// RUN: ingot-opt %s --split-input-file --verify-diagnostics

// expected-error@+1 {{has the unknown attribute 'kernel.lunch'}}
func.func private @k() attributes {kernel.lunch}

// -----

// expected-error@+1 {{needs an integer for 'lanes' in 'kernel.launch'}}
func.func private @k() attributes {kernel.launch = {groups = 1, grain = 1, scratch = 0}}
