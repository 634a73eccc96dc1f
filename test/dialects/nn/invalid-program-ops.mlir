// RUN: ingot-opt %s --split-input-file --verify-diagnostics

nn.entry train {
  // expected-error@+1 {{names no global}}
  %0 = nn.read @w : tensor<f32>
}

// -----

nn.global parameter @w : tensor<2xf32>
nn.entry train {
  %0 = nn.constant dense<0.0> : tensor<f32>
  // expected-error@+1 {{does not match the global's type 'tensor<2xf32>'}}
  nn.write @w = %0 : tensor<f32>
}

// -----

nn.global parameter @w : tensor<f32>
nn.entry train {
  %0 = nn.read @w : tensor<f32>
  nn.write @w = %0 : tensor<f32>
  // expected-error@+1 {{writes @w a second time}}
  nn.write @w = %0 : tensor<f32>
}

// -----

func.func @f(%w: tensor<2xf32>, %seed: tensor<f32>) {
  // expected-error@+1 {{needs an objective like each seed}}
  %0:2 = nn.grad(%w) seeds(%seed) {
  ^bb0(%p: tensor<2xf32>):
    nn.yield %p : tensor<2xf32>
  } : (tensor<2xf32>, tensor<f32>) -> (tensor<2xf32>, tensor<2xf32>)
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error@+1 {{has operands that differ from the region's}}
  %0 = nn.fusion map(%x) {
  ^bb0(%a: tensor<f32>):
    nn.yield %a : tensor<f32>
  } : (tensor<2xf32>) -> tensor<f32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error@+1 {{has results that differ from those yielded}}
  %0 = nn.fusion map(%x) {
  ^bb0(%a: tensor<2xf32>):
    nn.yield %a : tensor<2xf32>
  } : (tensor<2xf32>) -> tensor<f32>
  return
}

// -----

// expected-error@+1 {{that no other overwrites}}
nn.routine map @twice overwrites [0, 0] {
^bb0(%a: tensor<2xf32>):
  %0 = nn.neg %a : tensor<2xf32>
  %1 = nn.abs %a : tensor<2xf32>
  nn.yield %0, %1 : tensor<2xf32>, tensor<2xf32>
}

// -----

nn.entry train {
  // expected-error@+1 {{names no routine}}
  %0 = nn.call @missing() : () -> tensor<f32>
}

// -----

func.func @merges(%x: tensor<f32>) {
  // expected-error@+1 {{needs one of sum, same and fault for each yielded value}}
  %0 = nn.grad() seeds() parts 2 merges ["product"] {
    nn.yield %x : tensor<f32>
  } : () -> tensor<f32>
  return
}

// -----

nn.entry train {
  %x = nn.constant dense<0.0> : tensor<4x2xf32>
  %0 = nn.loop 3 sliced(%x) {
    // expected-error@+1 {{does not match the loop's}}
    %1 = nn.read @sliced$0 : tensor<2xf32>
    nn.write @stacked$0 = %1 : tensor<2xf32>
  } : (tensor<4x2xf32>) -> tensor<3x2xf32>
}

// -----

nn.entry train {
  %x = nn.constant dense<0.0> : tensor<2xf32>
  %0 = nn.loop 3 carried(%x) {
    // expected-error@+1 {{names no variable that it may use so}}
    %1 = nn.read @fixed$0 : tensor<2xf32>
    nn.write @carried$0 = %1 : tensor<2xf32>
  } : (tensor<2xf32>) -> tensor<2xf32>
}

// -----

nn.entry train {
  %x = nn.constant dense<0.0> : tensor<2xf32>
  // expected-error@+1 {{needs one wait, in its own block}}
  %0 = nn.start all_reduce %x : tensor<2xf32>
}
