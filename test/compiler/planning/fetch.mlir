// RUN: ingot-opt %s --ingot-fuse --ingot-order-writes --ingot-outline --ingot-fetch \
// RUN:   --ingot-schedule-collectives --ingot-plan-memory --ingot-verify-plan | FileCheck %s

// The weights are used as a, b, c, c, a, and the window holds one. So each comes while the one
// before it is used, c comes once and a twice. Only c is on the host.
// CHECK: exec.commands train
// CHECK-NEXT: %[[SHARE:.*]] = exec.start to_card f32 <host 0 + 2048
// CHECK-NEXT: %[[A:.*]] = exec.start all_gather f32 <persistent 0 + 2048
// CHECK-NEXT: %[[B:.*]] = exec.start all_gather f32 <persistent 2048 + 2048
// CHECK-NEXT: exec.wait %[[A]]
// CHECK-NEXT: exec.launch
// CHECK-NEXT: exec.wait %[[SHARE]]
// CHECK-NEXT: %[[C:.*]] = exec.start all_gather f32 <temporary
// CHECK-NEXT: exec.wait %[[B]]
// CHECK-NEXT: exec.launch
// CHECK-NEXT: %[[AGAIN:.*]] = exec.start all_gather f32 <persistent 0 + 2048
// CHECK-NEXT: exec.wait %[[C]]
// CHECK-NEXT: exec.launch
// CHECK-NEXT: exec.launch
// CHECK-NEXT: exec.wait %[[AGAIN]]
// CHECK-NEXT: exec.launch
// CHECK-NEXT: %[[OUT:.*]] = exec.start to_host f32 {{.*}} to <host
// CHECK-NEXT: exec.wait %[[OUT]]
!square = tensor<32x32xf32>
exec.settings shard full offload optimizer {replicas = 2, window = 4096}
nn.global parameter @a : tensor<512xf32> of !square
nn.global parameter @b : tensor<512xf32> of !square
nn.global parameter @c offloaded : tensor<512xf32> of !square
nn.global optimizer @optimizer$out offloaded : !square
nn.entry train {
  %a = nn.read @a : !square
  %b = nn.read @b : !square
  %c = nn.read @c : !square
  %0 = nn.matmul %a, %a : (!square, !square) -> !square
  %1 = nn.matmul %0, %b : (!square, !square) -> !square
  %2 = nn.matmul %1, %c : (!square, !square) -> !square
  %3 = nn.matmul %2, %c : (!square, !square) -> !square
  %4 = nn.matmul %3, %a : (!square, !square) -> !square
  nn.write @optimizer$out = %4 : !square
}
