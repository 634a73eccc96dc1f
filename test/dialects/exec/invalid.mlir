// RUN: ingot-opt %s --split-input-file --verify-diagnostics

// expected-error@+1 {{has the unknown attribute 'exec.speed'}}
func.func private @k() attributes {exec.speed = 1}

// -----

// expected-error@+1 {{needs an integer for 'exec.flops'}}
func.func private @k() attributes {exec.flops = "many"}

// -----

// expected-error@+1 {{needs either steps or epochs}}
exec.recipe {batch = 1, shuffle = true}

// -----

// expected-error@+1 {{needs a batch of at least 1}}
exec.recipe {batch = 0, steps = 1, shuffle = true}

// -----

// expected-error@+1 {{needs a micro_batch and replicas of at least 1}}
exec.settings {replicas = 0}

// -----

// expected-error@+1 {{needs a recomputed share from 0 to 1}}
exec.settings {recomputed = 1.5}

// -----

// expected-error@+1 {{needs an entry}}
exec.output "y" from [] {entries = 0} : tensor<f32>

// -----

// expected-error@+1 {{has a negative size}}
exec.arena temporary -1

// -----

// expected-error@+1 {{has data, but is not the constant arena}}
exec.arena temporary 4 = [1, 2]

// -----

// expected-error@+1 {{has more data than bytes}}
exec.arena constant 1 = [1, 2]

// -----

// expected-error@+1 {{a slice has no negative offset or size}}
exec.tensor parameter "w" at <persistent -4 + 4 holds 0> : tensor<f32>

// -----

// expected-error@+1 {{needs a slice of 12 bytes}}
exec.tensor parameter "w" at <persistent 0 + 8 holds 0> : tensor<3xf32>

// -----

exec.commands train {
  // expected-error@+1 {{needs a turn}}
  exec.loop 0 carried [] next [] {
  }
}

// -----

// expected-error@+1 {{needs routines, and a list of pointers for each}}
exec.merged @m runs [] on []

// -----

nn.routine map @k {
^bb0(%x: tensor<4xf32>):
  %0 = nn.neg %x : tensor<4xf32>
  nn.yield %0 : tensor<4xf32>
}
// expected-error@+1 {{gives a routine the wrong number of pointers}}
exec.merged @m runs [@k] on [array<i64: 0>]

// -----

nn.routine map @k {
^bb0(%x: tensor<4xf32>):
  %0 = nn.neg %x : tensor<4xf32>
  nn.yield %0 : tensor<4xf32>
}
exec.commands train {
  // expected-error@+1 {{needs a slice for each argument and result of its routine}}
  exec.launch @k reads [] writes [] updates []
}

// -----

// expected-error@+1 {{can run only map, row and column routines}}
exec.merged @m runs [@missing] on [array<i64: 0>]

// -----

exec.commands train {
  // expected-error@+1 {{is not a command}}
  %0 = arith.constant 1 : i32
}

// -----

exec.commands train {
  // expected-error@+1 {{names no kernel}}
  exec.launch @missing reads [] writes [] updates []
}

// -----

func.func private @k()
exec.commands train {
  // expected-error@+1 {{which it does not read}}
  exec.launch @k reads [] writes [] updates [#exec.slice<persistent 0 + 16 holds 1>]
}

// -----

#s = #exec.slice<temporary 0 + 16 holds 0>
exec.commands train {
  // expected-error@+1 {{multiplies only floats}}
  exec.gemm i32 [1, 2, 2, 2] then none {lhs = #s, rhs = #s, result = #s, workspace = #s,
      lhsStrides = array<i64: 4, 2, 1>, rhsStrides = array<i64: 4, 2, 1>}
}

// -----

#s = #exec.slice<temporary 0 + 16 holds 0>
exec.commands train {
  // expected-error@+1 {{needs positive sizes}}
  exec.gemm f32 [1, 2, 0, 2] then none {lhs = #s, rhs = #s, result = #s, workspace = #s,
      lhsStrides = array<i64: 4, 2, 1>, rhsStrides = array<i64: 4, 2, 1>}
}

// -----

#s = #exec.slice<temporary 0 + 16 holds 0>
exec.commands train {
  // expected-error@+1 {{needs three strides for each operand}}
  exec.gemm f32 [1, 2, 2, 2] then none {lhs = #s, rhs = #s, result = #s, workspace = #s,
      lhsStrides = array<i64: 2, 1>, rhsStrides = array<i64: 4, 2, 1>}
}

// -----

#s = #exec.slice<temporary 0 + 16 holds 0>
exec.commands train {
  // expected-error@+1 {{has a preactivation only for GELU}}
  exec.gemm f32 [1, 2, 2, 2] then none {lhs = #s, rhs = #s, result = #s, workspace = #s, preactivation = #s,
      lhsStrides = array<i64: 4, 2, 1>, rhsStrides = array<i64: 4, 2, 1>}
}

// -----

#s = #exec.slice<temporary 0 + 16 holds 0>
exec.commands train {
  // expected-error@+1 {{has a fallback just if it has a bias, sums or an activation}}
  exec.gemm f32 [1, 2, 2, 2] then relu {lhs = #s, rhs = #s, result = #s, workspace = #s,
      lhsStrides = array<i64: 4, 2, 1>, rhsStrides = array<i64: 4, 2, 1>}
}

// -----

#s = #exec.slice<temporary 0 + 16 holds 0>
exec.commands train {
  // expected-error@+1 {{convolves only floats}}
  exec.conv forward i32 [1, 2, 2, 1] by [1, 2, 2, 1] to [1, 2, 2, 1] {images = #s, filter = #s, features = #s,
      workspace = #s, stride = array<i64: 1, 1>, padding = array<i64: 0, 0>, dilation = array<i64: 1, 1>}
}

// -----

#s = #exec.slice<temporary 0 + 16 holds 0>
exec.commands train {
  // expected-error@+1 {{needs tensors of four axes that fill their slices}}
  exec.conv forward f32 [1, 2, 2, 2] by [1, 2, 2, 1] to [1, 2, 2, 1] {images = #s, filter = #s, features = #s,
      workspace = #s, stride = array<i64: 1, 1>, padding = array<i64: 0, 0>, dilation = array<i64: 1, 1>}
}

// -----

#s = #exec.slice<temporary 0 + 16 holds 0>
exec.commands train {
  // expected-error@+1 {{needs a stride, padding and dilation for two axes}}
  exec.conv forward f32 [1, 2, 2, 1] by [1, 2, 2, 1] to [1, 2, 2, 1] {images = #s, filter = #s, features = #s,
      workspace = #s, stride = array<i64: 1>, padding = array<i64: 0, 0>, dilation = array<i64: 1, 1>}
}

// -----

exec.commands train {
  // expected-error@+1 {{all-reduces only in place}}
  %0 = exec.start all_reduce f32 <persistent 0 + 16 holds 0> to <persistent 16 + 16 holds 0> reads [] writes []
}

// -----

exec.commands train {
  // expected-error@+1 {{sums only f32 and i64}}
  %0 = exec.start all_reduce f16 <persistent 0 + 16 holds 0> to <persistent 0 + 16 holds 0> reads [] writes []
}
