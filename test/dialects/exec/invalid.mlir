// RUN: ingot-opt %s --split-input-file --verify-diagnostics

// expected-error@+1 {{needs either steps or epochs}}
exec.recipe {batch = 1, holdout = 0.0, shuffle = true}

// -----

exec.commands train {
  // expected-error@+1 {{names no kernel}}
  exec.launch @missing reads [] writes [] updates []
}
