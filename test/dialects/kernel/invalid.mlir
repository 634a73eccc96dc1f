// RUN: ingot-opt %s --split-input-file --verify-diagnostics

// expected-error@+1 {{takes only pointers}}
kernel.func @k groups 1 lanes 1 elements 1 {
^bb0(%n: i64):
}

// -----

kernel.func @k groups 1 lanes 1 elements 1 {
^bb0(%p: !kernel.ptr<f32>):
  %0 = kernel.group_id
  // expected-error@+1 {{the pointer is to the value's elements}}
  %1 = kernel.load %p[%0] : !kernel.ptr<f32> -> vector<4xi32>
}

// -----

kernel.func @k groups 1 lanes 1 elements 1 {
^bb0(%p: !kernel.ptr<f32>):
  %0 = kernel.group_id
  // expected-error@+1 {{the pointer is to the value's elements}}
  kernel.store %0, %p[%0] : i64, !kernel.ptr<f32>
}
