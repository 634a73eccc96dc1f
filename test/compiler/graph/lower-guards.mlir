// RUN: ingot-opt %s --ingot-lower-guards | FileCheck %s

// CHECK-LABEL: nn.entry
// CHECK: %[[OK:.*]] = nn.read @ok
// CHECK: %[[NEW:.*]] = nn.constant
// CHECK: %[[OLD:.*]] = nn.read @w
// CHECK: %[[KEPT:.*]] = nn.select %[[OK]], %[[NEW]], %[[OLD]]
// CHECK: nn.write @w = %[[KEPT]] : tensor<f32>{{$}}
nn.global parameter @w : tensor<f32>
nn.global state @ok : tensor<i1>
nn.entry train {
  %ok = nn.read @ok : tensor<i1>
  %new = nn.constant dense<1.0> : tensor<f32>
  nn.write @w = %new if %ok : tensor<f32>, tensor<i1>
}
