// RUN: ingot-opt %s --ingot-offload | FileCheck %s
// RUN: ingot-opt %s --ingot-offload=has-card=false | FileCheck %s --check-prefix=CPU --implicit-check-not=offloaded

// CPU: offload none
// CHECK: @w : tensor
// CHECK: @optimizer$small : tensor
// CHECK: @optimizer$m offloaded :
// CHECK: @average$w offloaded :
exec.settings offload optimizer
nn.global parameter @w : tensor<1024xf32>
nn.global optimizer @optimizer$small : tensor<1023xf32>
nn.global optimizer @optimizer$m : tensor<1024xf32>
nn.global average @average$w : tensor<1024xf32>
